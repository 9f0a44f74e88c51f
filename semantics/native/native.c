/* Chooses a kernel for an operation. */
#include "semantics/native/families.h"
#include "semantics/native/panels.h"

static const native_kernels *const levels[NATIVE_LEVELS] = NATIVE_BY_LEVEL(kernels);

#ifdef __x86_64__
#include <cpuid.h>

static bool has_x86_level(enum native_level level)
{
    const unsigned needed = bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C;
    const bool is_512 = level == NATIVE_AVX512;
    /* The system has to save the registers too. */
    const unsigned saved = is_512 ? 0xe6 : 0x6;
    const unsigned extensions =
        bit_AVX2 |
        (is_512 ? bit_AVX512F | bit_AVX512DQ | bit_AVX512CD | bit_AVX512BW | (unsigned)bit_AVX512VL : 0);
    unsigned eax = 0;
    unsigned ebx = 0;
    unsigned ecx = 0;
    unsigned edx = 0;
    if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || (ecx & needed) != needed)
        return false;
    __asm__("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0));
    if ((eax & saved) != saved)
        return false;
    return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && (ebx & extensions) == extensions;
}
#endif

bool gpusem_native_has_level(enum native_level level)
{
#ifdef __x86_64__
    if (level == NATIVE_AVX2 || level == NATIVE_AVX512)
        return has_x86_level(level);
#endif
    /* Every AArch64 CPU has NEON. */
    return levels[level];
}

/* Skylake and Cascade Lake lower their clock for 512-bit vectors, which slows the caller's own code too, and
 * by more than a warp gains. VBMI2 marks the later CPUs. */
bool gpusem_native_gains_from(enum native_level level)
{
#ifdef __x86_64__
    unsigned words[4] = {0};
    if (level == NATIVE_AVX512 &&
        !(__get_cpuid_count(7, 0, words, words + 1, words + 2, words + 3) && (words[2] & bit_AVX512VBMI2)))
        return false;
#endif
    return gpusem_native_has_level(level);
}

static bool needs_wide_lanes(const sem_op *op)
{
    if (op->code == SEM_CODE_VIDEO || op->code == SEM_CODE_VIDEO_MAD)
        return true;
    if (op->code == SEM_CODE_DPX)
        return op->clamp == SEM_CLAMP_RANGE;
    if (op->code == SEM_CODE_IMAD && op->part == SEM_PART_HIGH)
        return sem_format_of(op->a)->bits > 16;
    return sem_format_of(op->d)->storage == 64 || sem_format_of(op->a)->storage == 64;
}

native_kernel *gpusem_native_bind(const sem_op *op, enum native_level level)
{
    if (op->code == SEM_CODE_MATRIX || op->code == SEM_CODE_FLOAT_DOT)
        return levels[level]->matrix(op);
    if (op->code >= SEM_CODE_INCREMENT)
        return sem_is_warp_wide(op) ? gpusem_native_warp(op) : gpusem_native_update(op);
    const native_width *width = &levels[level]->widths[needs_wide_lanes(op)];
    native_kernel *const lanewise = gpusem_native_lanewise(op);
    if (lanewise)
        return width->float_parts && width->float_parts(op) ? width->float_parts(op) : lanewise;
    for (native_binder *const *binder = width->binders; *binder; binder++) {
        native_kernel *kernel = (*binder)(op);
        if (kernel)
            return kernel;
    }
    return gpusem_native_soft_arithmetic(op);
}

native_register_kernel *gpusem_native_matrix_in_registers(enum native_level level)
{
    return levels[level]->matrix_in_registers;
}

const native_panel_kernels *gpusem_native_panels(const sem_op *op, enum native_level level)
{
    const native_panel_kernels *panels = levels[level]->panels;
    return panels && panels->covers(op) ? panels : NULL;
}

native_row_kernel *gpusem_native_bind_rows(const sem_op *op, enum native_level level)
{
    native_row_kernel *kernel = NULL;
    for (native_row_binder *const *binder = levels[level]->row_binders; *binder && !kernel; binder++)
        kernel = (*binder)(op);
    return kernel;
}

native_shortcuts gpusem_native_shortcuts(const sem_op *op, enum native_level level)
{
    native_shortcut_binder *const binder = levels[level]->widths[needs_wide_lanes(op)].shortcuts;
    native_shortcuts found = binder ? binder(op) : (native_shortcuts){0};
    /* One lane gains nothing from a wider vector, and its division takes longer. */
    if (level == NATIVE_AVX512)
        found.scalar = levels[NATIVE_AVX2]->widths[needs_wide_lanes(op)].shortcuts(op).scalar;
    return found;
}
