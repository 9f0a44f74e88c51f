/* The product of plain matrices, tile by tile, on one thread. */
#ifndef LIB_EVAL_MATRIX_TILES_H
#define LIB_EVAL_MATRIX_TILES_H

#include "semantics/matrix.h"
#include "semantics/native/panels.h"

#include <gpusem/matrix.h>

typedef struct matrix_product {
    sem_op op; /* of one tile of PANEL_LINES x PANEL_LINES */
    gpusem_engine engine;
    native_kernel *kernel;
    const native_panel_kernels *fast;                  /* if any */
    gpusem_matrix matrices[GPUSEM_MATRIX_SCALE_B + 1]; /* by role. Scales without a base are all 1 */
    size_t rows, columns, depth;
} matrix_product;

/* PANEL_LINES rows of A or columns of B over a range of k: for the fast path, or else as the arrays of
 * semantics/matrix.h, one instruction after the other. */
typedef union matrix_panel {
    native_panel unpacked;
    struct {
        unsigned char elements[sizeof(float) * PANEL_LINES * PANEL_DEPTH];
        uint8_t picks[PANEL_LINES * SEM_MATRIX_MAX_LONG_K / 2];
        uint8_t scales[PANEL_LINES * SEM_MATRIX_MAX_SCALES];
    } packed;
} matrix_panel;

bool gpusem_is_sparse_enough(const matrix_product *work);

/* `panels` is room for B. That is read once, and A once for each `count` * PANEL_LINES columns. */
void gpusem_multiply_tiles(const matrix_product *work, matrix_panel *panels, size_t count);

#endif
