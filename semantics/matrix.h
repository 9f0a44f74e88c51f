/* The arrays that a matrix multiplication (SEM_CODE_MATRIX) takes. Each is row-major, with the elements
 * packed from the low bits up. */
#ifndef SEM_MATRIX_H
#define SEM_MATRIX_H

#include "semantics/vocabulary.h"

/* The output, D, is laid out like C. */
enum sem_matrix_input {
    SEM_MATRIX_A,     /* m rows, with an element for each product */
    SEM_MATRIX_B,     /* transposed: n rows of k */
    SEM_MATRIX_C,     /* m rows of n, which is a multiple of 8 */
    SEM_MATRIX_PICKS, /* if A is sparse: a byte for each stored element of A, giving its k */
    /* If the operation is scaled: a byte for each block of each of the m rows of A, and of the n of B. */
    SEM_MATRIX_SCALES_A,
    SEM_MATRIX_SCALES_B,
};

enum {
    SEM_MATRIX_MAX_SIDE = 32,
    SEM_MATRIX_MAX_ELEMENTS = 256, /* of D */
    SEM_MATRIX_MAX_FLOAT_K = 64,
    /* EXACT and GROUPED may be longer. */
    SEM_MATRIX_MAX_LONG_K = 192,
    SEM_MATRIX_MAX_LONG_FACTORS = 1024, /* in A */
    SEM_MATRIX_MAX_SCALES = 8,          /* in a row */
    SEM_MATRIX_MAX_FACTOR_BYTES = 2048, /* of A or B */
};

/* How many products go into an element of D. */
static inline unsigned sem_products(const sem_op *op)
{
    return (unsigned)op->k >> op->sparse;
}

/* The type of the running sum. */
static inline unsigned sem_sum_type(const sem_op *op)
{
    return op->c == SEM_TYPE_F16 && op->d != SEM_TYPE_F16 ? op->d : op->c;
}

/* How many scales a row has in one operation. */
static inline unsigned sem_scales(const sem_op *op)
{
    return op->scale_type ? op->k / op->scale_block : 0;
}

/* The scale that goes with k in a row of SEM_MATRIX_SCALES_A or SEM_MATRIX_SCALES_B, without a sign bit. */
static inline uint8_t sem_scale_at(const sem_op *op, const void *scales, size_t row, size_t k)
{
    const uint8_t code = ((const uint8_t *)scales)[row * sem_scales(op) + k / op->scale_block];
    return sem_format_of(op->scale_type)->is_signed ? code & 0x7f : code;
}

/* SEM_CODE_FLOAT_DOT as the product of one row and one column. Its inputs are then the arrays above. */
static inline sem_op sem_dot_as_matrix(const sem_op *op)
{
    sem_op product = *op;
    product.sparse = 0;
    product.scale_type = SEM_TYPE_NONE;
    product.m = 1;
    product.n = 1;
    product.k = product.block = 32 / sem_format_of(op->a)->storage;
    return product;
}

static inline uint64_t sem_packed_element(const void *array, size_t index, unsigned type)
{
    const unsigned bits = sem_format_of(type)->storage;
    const unsigned char *bytes = (const unsigned char *)array + index * bits / 8;
    uint64_t value = 0;
    for (unsigned i = 0; 8 * i < bits; i++)
        value |= (uint64_t)bytes[i] << 8 * i;
    return value >> index * bits % 8 & sem_ones(bits);
}

static inline void sem_set_packed_element(void *array, size_t index, unsigned type, uint64_t value)
{
    const unsigned bits = sem_format_of(type)->storage;
    unsigned char *bytes = (unsigned char *)array + index * bits / 8;
    const uint64_t field = sem_ones(bits) << index * bits % 8;
    value = value << index * bits % 8 & field;
    for (unsigned i = 0; 8 * i < bits; i++)
        bytes[i] = (unsigned char)((bytes[i] & ~field >> 8 * i) | value >> 8 * i);
}

/* The k index of one product in a row of A. */
static inline unsigned sem_pick(const sem_op *op, const void *const *in, unsigned row, unsigned product)
{
    return op->sparse ? ((const uint8_t *)in[SEM_MATRIX_PICKS])[row * sem_products(op) + product] : product;
}

#endif
