/* The fast path for large matrices. A panel is some rows of A or columns of B over a range of k, unpacked
 * once for the many tiles of D that use it. */
#ifndef SEM_NATIVE_PANELS_H
#define SEM_NATIVE_PANELS_H

#include "semantics/native/native.h"

enum {
    PANEL_LINES = 8,
    PANEL_DEPTH = 64, /* a multiple of every float instruction's k */
};

/* Where the elements are. Those past `lines` or `depth` are zero, and are not read. */
typedef struct panel_source {
    const char *base;
    ptrdiff_t line_stride, k_stride;
    size_t lines, depth;
    const uint8_t
        *scales; /* if the operation is scaled: those of all PANEL_LINES, for one block after the other */
} panel_source;

typedef struct native_panel {
    _Alignas(32) float values[PANEL_DEPTH][PANEL_LINES];
    uint32_t exponents[PANEL_DEPTH / 2][PANEL_LINES];
    bool is_usual; /* nothing in it is infinite, NaN, or very far from 1 */
} native_panel;

typedef struct native_panel_kernels {
    bool (*covers)(const sem_op *op);
    /* Calls `body` with the host's floating-point state that the two kernels below need. Setting it for each
     * tile would cost a stepped wgmma a twentieth of its time. */
    void (*in_scope)(void (*body)(void *), void *context);
    /* Here and below, `depth` is a multiple of the operation's k. A sparse A is given in full. */
    void (*unpack)(const sem_op *op, unsigned type, const panel_source *from, size_t depth, native_panel *to);
    /* Chains the operation over a row-major tile of PANEL_LINES x PANEL_LINES. Returns false, leaving D
     * undefined, for values that it does not cover. D must not be C. */
    bool (*multiply)(const sem_op *op, const native_panel *a, const native_panel *b, size_t depth,
                     const void *c, void *d);
} native_panel_kernels;

/* NULL if the level has none for this operation. */
const native_panel_kernels *gpusem_native_panels(const sem_op *op, enum native_level level);

#endif
