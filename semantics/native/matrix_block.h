/* One block of SEM_ACCUMULATION_ALIGNED on the host's floating-point unit, which has to round toward zero.
 * Products are exact in f32, and so is scaling them, so a conversion to an integer truncates them as the
 * tensor core does. A vector is adjacent columns of one row. */
#ifndef SEM_NATIVE_MATRIX_BLOCK_H
#define SEM_NATIVE_MATRIX_BLOCK_H

#include "semantics/native/host_float.h"
#include "semantics/native/panels.h"

enum {
    /* Within these exponents nothing leaves f32's range, and no floor of an f32 sum matters. */
    FACTOR_REACH = 50,
    SUM_REACH = 2 * FACTOR_REACH,
    /* A factor's exponent e is kept as e * EXPONENT_ONE + HALF_BIAS in 16 bits, so that the sum of two is the
     * upper half of an f32. A zero's puts any product below SUM_REACH. */
    EXPONENT_ONE = 1 << 7,
    HALF_BIAS = 127 * EXPONENT_ONE / 2,
    ZERO_EXPONENT = -163 * EXPONENT_ONE + HALF_BIAS,
    HALVES_MAX_K = 16,
    LONGEST_RUN = 16, /* of products whose sum fits a lane */
};

typedef int16_t shorts __attribute__((vector_size(VECTOR_BYTES)));

/* A block's factors, by k. The exponents of two neighbouring k share a lane. */
typedef struct block_factors {
    const float *a;
    const lane *a_exponents;
    size_t a_step, a_jump; /* from k to k, and in the exponents from four pairs to the next four */
    const real_vec *b;
    const vec *b_exponents;
    size_t b_step;
    unsigned count;
} block_factors;

/* Those of a row of one panel and LANES columns of another, from k on. */
INLINE block_factors factors_in(const native_panel *a, const native_panel *b, size_t k, size_t row,
                                size_t column, unsigned count)
{
    return (block_factors){&a->values[k][row],
                           &a->exponents[k / 2][row],
                           PANEL_LINES,
                           (size_t)4 * PANEL_LINES,
                           (const void *)&b->values[k][column],
                           (const void *)&b->exponents[k / 2][column],
                           PANEL_LINES / LANES,
                           count};
}

/* The block, 8 or 16, of a dense instruction from f16 or bf16 into f32. 0 for any other. */
INLINE unsigned block_of_halves(const sem_op *op)
{
    const unsigned block = op->k < op->block ? op->k : op->block;
    const bool fits = (op->a == SEM_TYPE_F16 || op->a == SEM_TYPE_BF16) && op->c == SEM_TYPE_F32 &&
                      op->d == SEM_TYPE_F32 && op->accumulation == SEM_ACCUMULATION_ALIGNED && !op->sparse &&
                      !op->result_bits && op->k <= HALVES_MAX_K && block >= 8;
    return fits ? block : 0;
}

/* The exponents of twice LANES factors. Flags in `out_of_range` those that are infinite, NaN or beyond
 * FACTOR_REACH. */
INLINE vec exponents_of(vec codes, bool is_bfloat, vec *out_of_range)
{
    const shorts magnitude = (shorts)codes & 0x7fff;
    const shorts field = (is_bfloat ? magnitude : magnitude >> 3) & -EXPONENT_ONE;
    const shorts exponent = (shorts)max_signed_halves((vec)field, (vec)((shorts){0} + EXPONENT_ONE)) +
                            (int16_t)(HALF_BIAS - (is_bfloat ? 127 : 15) * EXPONENT_ONE);
    const shorts is_nothing = magnitude == 0;
    *out_of_range |=
        (vec)(is_bfloat ? (exponent > HALF_BIAS + FACTOR_REACH * EXPONENT_ONE) |
                              ((exponent < HALF_BIAS - FACTOR_REACH * EXPONENT_ONE) & ~is_nothing)
                        : field == 31 * EXPONENT_ONE);
    return choose((vec)is_nothing, (vec)((shorts){0} + ZERO_EXPONENT), (vec)exponent);
}

/* The values of the f16 or bf16 in the low halves, and then of those in the high halves. */
INLINE void widen_pairs(vec pairs, bool is_bfloat, real_vec *values)
{
    if (is_bfloat) {
        values[0] = (real_vec)(pairs << 16);
        values[1] = (real_vec)(pairs & 0xffff0000);
    } else {
        widen_f16_pairs(pairs, values);
    }
}

/* Reads eight f16 or bf16 from each of LANES columns of B, into eight vectors of values and four of
 * exponents. */
INLINE void read_columns(const void *const *columns, bool is_bfloat, real_vec *values, vec *exponents,
                         vec *out_of_range)
{
    vec pairs[4];
    load_transposed(columns, pairs);
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        widen_pairs(pairs[i], is_bfloat, &values[2 * i]);
        exponents[i] = exponents_of(pairs[i], is_bfloat, out_of_range);
    }
}

/* The magnitudes of the sums so far. The least is one short, so that zero does not count. */
typedef struct sum_range {
    vec least, greatest;
} sum_range;

#define NO_SUMS ((sum_range){splat(ALL_ONES), splat(0)})

INLINE void include_sum(sum_range *range, vec sum)
{
    const vec magnitude = sum & LANE_FLOAT.magnitude;
    *range = (sum_range){min_unsigned(range->least, magnitude - 1), max_signed(range->greatest, magnitude)};
}

INLINE vec is_beyond_reach(sum_range range)
{
    return less_unsigned(range.least, splat((127 - SUM_REACH) << 23)) |
           less_signed(splat((127 + SUM_REACH) << 23), range.greatest);
}

/* The greatest exponent of the even products in the low half, and of the odd ones in the high half. */
INLINE vec top_of_pairs(block_factors of)
{
    vec top = splat(0);
#pragma GCC unroll 16
    for (size_t i = 0; i < of.count / 2; i++) {
        const shorts a = (shorts)splat(of.a_exponents[i % 4 * of.a_step + i / 4 * of.a_jump]);
        const vec products = (vec)(a + (shorts)of.b_exponents[i * of.b_step]);
        top = i ? max_signed_halves(top, products) : products;
    }
    return top;
}

/* The greatest exponent of the products and the sum, as an f32's exponent field. The low half is junk. */
INLINE vec top_exponent(block_factors of, vec sum)
{
    const vec top = top_of_pairs(of);
    return max_signed_halves(max_signed_halves(top, sum & LANE_FLOAT.last_number), top << 16);
}

/* The value of the last bit that a block keeps, as an f32. It may be zero if every term is. */
INLINE vec unit_of(vec top, unsigned kept_bits)
{
    return subtract_halves_to_zero(top, splat(kept_bits << 23 | 0xffff));
}

/* Of a power of two. That of zero is finite. */
INLINE real_vec inverse_of(vec unit)
{
    return (real_vec)(2 * LANE_FLOAT.one - unit);
}

/* The sum and the products as one integer, in units of `unit`, which is a power of two. Sets the top bit of
 * `out_of_range` if that overflows a lane. */
INLINE vec add_block(block_factors of, vec unit, real_vec sum, vec *out_of_range)
{
    const real_vec scale = inverse_of(unit);
    vec total = host_truncate(sum * scale);
#pragma GCC unroll 2
    for (size_t first = 0; first < of.count; first += LONGEST_RUN) {
        vec run = splat(0);
#pragma GCC unroll 16
        for (size_t i = first; i < first + (of.count < LONGEST_RUN ? of.count : LONGEST_RUN); i++)
            run += host_truncate(of.b[i * of.b_step] * of.a[i * of.a_step] * scale);
        if (of.count >= LONGEST_RUN)
            *out_of_range |= ((total + run) ^ run) & ((total + run) ^ total);
        total += run;
    }
    return total;
}

/* The `multiply` of panels.h for the accumulations other than ALIGNED and SPLIT, on usual panels. */
bool NATIVE_AT_LEVEL(sum_panels)(const sem_op *op, const native_panel *a, const native_panel *b, size_t depth,
                                 const void *c, void *d);

#endif
