/* The factors of wgmma and tcgen05.mma, gathered into plain matrices for gpusem_multiply(). A line is a row
 * of A or a column of B. */
#ifndef LIB_STEP_FACTORS_H
#define LIB_STEP_FACTORS_H

#include "lib/step/async.h"

enum {
    MAX_DEPTH = 256,
    A_LINES = 32,
    A_BYTES = A_LINES * MAX_DEPTH,
    B_BYTES = 32768,
    SPARSE_LINES = 16, /* that share a warp's metadata */
};

typedef struct factor {
    uint8_t type; /* sem_type */
    bool is_negated;
    unsigned lines, depth; /* the depth counts the elements that are stored */
    /* In shared memory. */
    uint64_t descriptor;
    bool is_transposed; /* its lines, and not its k, are consecutive */
    uint32_t rank;
    unsigned first_line;
} factor;

/* Each of these gives a matrix in `room` with a row for each line, and a byte or more for each element.
 * Narrower ones are in its low bits. */
bool gpusem_read_factor(step_state *step, const factor *what, unsigned char *room, gpusem_matrix *found);

/* From lines as registers or tensor memory have them. */
gpusem_matrix gpusem_take_factor(const factor *what, const void *lines, size_t stride, unsigned char *room);

/* Puts the zeros into 16 lines of a sparse A, from `first`. The metadata is laid out as a warp has it for
 * mma.sp. */
gpusem_matrix gpusem_expand_factor(const sem_op *op, const gpusem_matrix *stored, unsigned first,
                                   const uint32_t *metadata, unsigned selector, unsigned char *room);

static inline gpusem_matrix transposed(gpusem_matrix matrix)
{
    return (gpusem_matrix){matrix.base, matrix.column_stride, matrix.row_stride};
}

#endif
