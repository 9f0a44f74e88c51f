/* What the kernel files of one CPU level export. Each family of kernels is one source file, compiled once per
 * level and lane width. Its binder returns NULL for an operation of another family. */
#ifndef SEM_NATIVE_LEVEL_H
#define SEM_NATIVE_LEVEL_H

#define PORTABLE_BINDERS(width)                                                                    \
    NATIVE_AT_WIDTH(integer, width), NATIVE_AT_WIDTH(bits, width), NATIVE_AT_WIDTH(select, width), \
        NATIVE_AT_WIDTH(convert, width), NATIVE_AT_WIDTH(video, width), NATIVE_AT_WIDTH(approximate, width)

native_binder PORTABLE_BINDERS(32), PORTABLE_BINDERS(64), NATIVE_AT_WIDTH(carries, 32),
    NATIVE_AT_WIDTH(fp8, 32);

/* These use the host's floating-point unit. The baseline has only `arithmetic`, in integer code. */
native_binder NATIVE_AT_WIDTH(arithmetic, 32), NATIVE_AT_WIDTH(arithmetic, 64), NATIVE_AT_WIDTH(half, 32),
    NATIVE_AT_WIDTH(float_parts, 32), NATIVE_AT_WIDTH(float_parts, 64), NATIVE_AT_WIDTH(ideal, 32);
native_shortcut_binder NATIVE_AT_WIDTH(shortcuts, 32), NATIVE_AT_WIDTH(shortcuts, 64);

/* The bare special-function unit, on `count` elements of a type of up to 32 bits. */
void NATIVE_AT_LEVEL(unit)(const sem_op *op, unsigned type, const void *a, void *d, size_t count);

/* The baseline has only the first. */
#define ROW_BINDERS                                                                                 \
    NATIVE_AT_LEVEL(pair_rows), NATIVE_AT_LEVEL(integer_rows), NATIVE_AT_LEVEL(bits_rows),          \
        NATIVE_AT_LEVEL(select_rows), NATIVE_AT_LEVEL(carries_rows), NATIVE_AT_LEVEL(convert_rows), \
        NATIVE_AT_LEVEL(arithmetic_rows)
native_row_binder ROW_BINDERS;

native_binder NATIVE_AT_LEVEL(matrix), NATIVE_AT_LEVEL(nearest_sums);
extern const struct native_panel_kernels NATIVE_AT_LEVEL(panel_kernels);

/* The matrix fast path. Returns false, leaving D undefined, for an operation or a value that it does not
 * cover. D must not be C. */
bool NATIVE_AT_LEVEL(matrix_on_host)(const sem_op *op, const void *const *in, void *d);

native_register_kernel NATIVE_AT_LEVEL(matrix_in_registers);

#endif
