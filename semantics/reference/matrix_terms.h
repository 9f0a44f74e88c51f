/* The terms of one element of a matrix product, and the ways to sum a block of them. */
#ifndef SEM_REFERENCE_MATRIX_TERMS_H
#define SEM_REFERENCE_MATRIX_TERMS_H

#include "semantics/matrix.h"
#include "semantics/reference/real.h"

/* The bits of one product's factors, and of their scales if the operation has any. */
typedef struct ref_factors {
    uint64_t a, b;
    uint8_t scale_a, scale_b;
} ref_factors;

/* A value, and the exponent that its encoding shows: a subnormal one has that of the smallest normal. A
 * product's is the sum of its factors'. */
typedef struct ref_term {
    ref_real real;
    long exponent;
} ref_term;

enum {
    REF_NO_EXPONENT = -(1 << 20) /* the largest among terms that are all zero */
};

void gpusem_ref_decode_term(ref_term *made, const sem_op *op, unsigned type, uint64_t bits);

/* Exact, and with its scales. */
void gpusem_ref_product(ref_term *made, const sem_op *op, ref_factors of);

/* The largest exponent of the terms that are finite and not zero, taking every `step`-th. */
long gpusem_ref_top_exponent(const ref_term *terms, unsigned count, unsigned step);

/* Sets `sum` to the sum of the terms that are infinite or NaN, and returns whether there are any. */
bool gpusem_ref_sum_of_specials(ref_real *sum, const ref_term *terms, unsigned count);

/* Rounds to a multiple of 2^unit. */
void gpusem_ref_quantize(mpfr_ptr value, long unit, mpfr_rnd_t direction);

/* The running sum after a block of `count` products. */
typedef uint64_t ref_block(const sem_op *op, const ref_factors *products, unsigned count, uint64_t sum);

ref_block gpusem_ref_exact_block, gpusem_ref_two_stage_block, gpusem_ref_complemented_block,
    gpusem_ref_floored_block;

#endif
