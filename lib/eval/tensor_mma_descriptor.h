/* tcgen05.mma's instruction descriptor. */
#ifndef LIB_EVAL_TENSOR_MMA_DESCRIPTOR_H
#define LIB_EVAL_TENSOR_MMA_DESCRIPTOR_H

#include "tables/read.h"

#include <gpusem/matrix.h>

/* The pairs are for A and B. */
typedef struct mma_shape {
    sem_op op;
    unsigned rows, columns; /* of D, in the whole CTA group */
    bool is_negated[2], is_transposed[2];
    uint8_t selector;     /* of the metadata's column */
    uint8_t scale_ids[2]; /* the first byte of a word of scales that is used */
} mma_shape;

/* Returns what is invalid, or NULL. */
const char *gpusem_read_instruction_descriptor(const meaning *of, uint32_t bits, mma_shape *shape);

/* The operation of a descriptor that says what the options name. False if no valid one does. */
bool gpusem_name_instruction_descriptor(const meaning *of, const gpusem_matrix_options *named, sem_op *op);

#endif
