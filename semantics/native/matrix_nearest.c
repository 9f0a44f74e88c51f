/* TWO_STAGE, COMPLEMENTED and FLOORED, whose blocks end by rounding to nearest even. A vector holds adjacent
 * columns of one row of D, or the lanes of a dot product. A product has 24 bits of fraction. */
#include "semantics/native/two_stage.h"

enum {
    LONGEST_BLOCK = 16,
    FACTOR_POINT = 12,
};

/* Of every `step`-th term. */
INLINE vec top_exponent(const factors *terms, size_t count, size_t step)
{
    vec top = terms->exponent;
#pragma GCC unroll 8
    for (size_t i = step; i < count; i += step)
        top = max_signed(top, terms[i].exponent);
    return top;
}

INLINE factors flushed(factors of, unsigned point)
{
    const vec is_subnormal = is_zero(of.significand >> point);
    return (factors){of.significand & ~is_subnormal,
                     choose(is_subnormal, splat((lane)EXPONENT_OF_ZERO), of.exponent), of.negative};
}

static factors unpack_factor(const sem_op *op, unsigned type, vec codes)
{
    const factors made = unpack_floats(type, codes, FACTOR_POINT);
    const bool flushes = op->accumulation == SEM_ACCUMULATION_COMPLEMENTED && type == SEM_TYPE_BF16;
    return flushes ? flushed(made, FACTOR_POINT) : made;
}

/* Replaces the result where a term is infinite or NaN. */
static vec with_specials(const sem_op *op, const factors *terms, size_t count, vec c, vec result)
{
    const sem_format *format = sem_format_of(op->d);
    const bool is_two_stage = op->accumulation == SEM_ACCUMULATION_TWO_STAGE;
    const lane sign = (lane)1 << (format->bits - 1);
    const lane infinity = sign - ((lane)1 << format->fraction_bits);
    const lane quiet = (lane)1 << (format->fraction_bits - 1);
    const lane of_factor = op->d == SEM_TYPE_F32 ? 0xffc00a3d : op->d == SEM_TYPE_F16 ? 0xfe3d : 0xfffd;
    const lane invalid = !is_two_stage && bits_of(op->a) == 8 ? of_factor : sign | infinity | quiet;
    specials products = {0};
    for (size_t i = 0; i < count; i++) {
        factors term = terms[i];
        if (is_two_stage)
            term.exponent += less_signed(splat(127), term.exponent + (term.significand >> 25)) &
                             (EXPONENT_OF_INFINITY * 3 / 4) & ~is_special(term.exponent);
        note_special(&products, term);
    }
    specials all = products;
    note_special(&all, unpack_floats(op->d, c, 24));
    result = choose(all.positive | all.negative, (all.negative & sign) | infinity, result);
    result = choose(makes_nan(all), splat(invalid), result);
    if (is_two_stage)
        return result;
    result = choose(all.nan & ~makes_nan(products), c | quiet, result);
    return choose(products.nan, splat(of_factor), result);
}

/* Every `step`-th term, cut to units of 2^(top - 24). */
INLINE vec sum_toward_zero(const factors *terms, size_t count, size_t step, vec top)
{
    vec sum = splat(0);
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i += step)
        sum += negate_where(terms[i].negative, shift_right(terms[i].significand, top - terms[i].exponent));
    return sum;
}

INLINE vec two_stage_block(const sem_op *op, const factors *terms, size_t count, vec codes)
{
    const bool is_split = count == LONGEST_BLOCK;
    const vec p = top_exponent(terms, count, 1);
    vec sum = is_split ? splat(0) : sum_toward_zero(terms, count, 1, p);
    for (size_t first = 0; is_split && first < 2; first++) {
        const vec own = top_exponent(terms + first, count - first, 2);
        sum += shift_down(sum_toward_zero(terms + first, count - first, 2, own), p - own);
    }
    const vec result = second_stage(sum, p, codes, is_split);
    const vec is_huge = less_signed(splat(126), p) | equal(codes << 1 >> 24, splat(0xff));
    return any(is_huge) ? with_specials(op, terms, count, codes, result) : result;
}

/* The end of a block of COMPLEMENTED or FLOORED: total * 2^unit, negated where `flips`. */
INLINE vec finish(unsigned type, bool flushes, vec total, vec flips, vec unit)
{
    const bool is_half = type == SEM_TYPE_F16;
    const vec code = round_magnitude(is_half ? SEM_TYPE_F16 : SEM_TYPE_F32, true, flushes && !is_half,
                                     negate_where(is_negative(total), total), unit);
    const vec sign = (is_negative(total) ^ flips) & ~is_zero(code) & (is_half ? 0x8000 : TOP_BIT);
    return (code | sign) >> (type == SEM_TYPE_BF16 ? 16 : 0);
}

INLINE vec complemented_block(const sem_op *op, unsigned type, const factors *terms, size_t count, vec codes)
{
    const bool is_half = type == SEM_TYPE_F16;
    const factors c = is_half ? unpack_floats(type, codes, 26) : flushed(unpack_floats(type, codes, 26), 26);
    const vec p = top_exponent(terms, count, 1);
    const vec top = max_signed(p, c.exponent);
    const vec unit =
        max_signed(p - 24, (is_half ? max_signed(c.exponent, splat((lane)-14)) : c.exponent) - 26);
    vec total = shift_right(c.significand, unit + 26 - c.exponent);
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++)
        total +=
            shift_right(terms[i].significand, unit + 24 - terms[i].exponent) ^ terms[i].negative ^ c.negative;
    const vec result =
        finish(type, true, total & less_signed(splat((lane)(EXPONENT_OF_ZERO / 2)), top), c.negative, unit);
    return any(is_special(top)) ? with_specials(op, terms, count, codes, result) : result;
}

INLINE vec floored_block(const sem_op *op, unsigned type, const factors *terms, size_t count, size_t group,
                         vec codes)
{
    const factors c = unpack_floats(type, codes, 26);
    const vec least = splat((lane)(1 - sem_bias(sem_format_of(type))));
    const vec p = top_exponent(terms, count, 1);
    const vec unit = max_signed(p - 24, max_signed(c.exponent, least) - 26);
    const vec shift = unit + 26 - c.exponent;
    const vec is_dropped = is_zero(shift_right(c.significand, shift)) & less_signed(least, unit);
    vec total = shift_down(signed_significand(c), shift) & ~is_dropped;
#pragma GCC unroll 2
    for (size_t first = 0; first < count; first += group) {
        const vec own = top_exponent(terms + first, group, 1);
        vec sum = splat(0);
#pragma GCC unroll 4
        for (size_t i = first; i < first + group; i++)
            sum += shift_down(signed_significand(terms[i]), own - terms[i].exponent);
        total += shift_down(sum, unit + 24 - own);
    }
    const vec result = finish(type, false, total, splat(0), unit);
    return any(is_special(max_signed(p, c.exponent))) ? with_specials(op, terms, count, codes, result)
                                                      : result;
}

INLINE vec sum_block(const sem_op *op, unsigned accumulation, unsigned type, const factors *terms,
                     size_t count, vec c)
{
    if (accumulation == SEM_ACCUMULATION_TWO_STAGE)
        return two_stage_block(op, terms, count, c);
    if (accumulation == SEM_ACCUMULATION_COMPLEMENTED)
        return complemented_block(op, type, terms, count, c);
    return bits_of(op->a) == 8 ? floored_block(op, SEM_TYPE_F32, terms, count, 4, c)
                               : floored_block(op, type, terms, count, 2, c);
}

static vec sum_any_block(const sem_op *op, const factors *terms, size_t count, vec c)
{
    return sum_block(op, op->accumulation, op->d, terms, count, c);
}

/* LANES columns of D. */
typedef struct strip {
    const void *const *in;
    const unpacked_rows *a;
    factors b[SEM_MATRIX_MAX_FLOAT_K];
    vec sums[SEM_MATRIX_MAX_SIDE];
} strip;

/* An `accumulation` of 0 takes any operation. With another, A is dense and D is f32. */
INLINE void sum_strip(const sem_op *op, unsigned accumulation, size_t block, strip *of)
{
    const unsigned count = sem_products(op);
    for (unsigned first = 0; first < count; first += (unsigned)block) {
        for (unsigned row = 0; row < op->m; row++) {
            factors terms[LONGEST_BLOCK];
#pragma GCC unroll 8
            for (unsigned i = 0; i < block; i++)
                terms[i] = product_of(factor_at(of->a, row * count + first + i),
                                      of->b[accumulation ? first + i : sem_pick(op, of->in, row, first + i)]);
            of->sums[row] = accumulation
                                ? sum_block(op, accumulation, SEM_TYPE_F32, terms, block, of->sums[row])
                                : sum_any_block(op, terms, block, of->sums[row]);
        }
    }
}

static void matrix_kernel(const sem_op *op, const void *const *in, void *const *out, size_t unused)
{
    (void)unused;
    const size_t block = sem_products(op) < op->block ? sem_products(op) : op->block;
    const unsigned usual = IS_BEST_LEVEL && !op->sparse && op->d == SEM_TYPE_F32 ? op->accumulation : 0;
    unpacked_rows a;
    strip of;
    of.in = in;
    of.a = &a;
    for (size_t i = 0; i < (size_t)op->m * sem_products(op); i += LANES)
        store_factors(&a, i, unpack_factor(op, op->a, load_at(in[SEM_MATRIX_A], i, bytes_of(op->a))));
    for (size_t column = 0; column < op->n; column += LANES) {
        for (size_t k = 0; k < op->k; k++)
            of.b[k] = unpack_factor(
                op, op->b,
                column_at(in[SEM_MATRIX_B], column * op->k + k, op->k, sem_format_of(op->b)->storage));
        for (size_t row = 0; row < op->m; row++)
            of.sums[row] = load_at(in[SEM_MATRIX_C], row * op->n + column, bytes_of(op->d));
        if (usual == SEM_ACCUMULATION_TWO_STAGE && block == 8)
            sum_strip(op, SEM_ACCUMULATION_TWO_STAGE, 8, &of);
        else if (usual == SEM_ACCUMULATION_COMPLEMENTED && block == 2)
            sum_strip(op, SEM_ACCUMULATION_COMPLEMENTED, 2, &of);
        else if (usual == SEM_ACCUMULATION_FLOORED && block == 4)
            sum_strip(op, SEM_ACCUMULATION_FLOORED, 4, &of);
        else
            sum_strip(op, 0, block, &of);
        for (size_t row = 0; row < op->m; row++)
            store_at(out[0], row * op->n + column, bytes_of(op->d), of.sums[row]);
    }
}

static void dot_kernel(const sem_op *op, const void *const *in, void *const *out, size_t count)
{
    const unsigned bits = sem_format_of(op->a)->storage;
    for (size_t at = 0; at < count; at += LANES) {
        factors terms[LONGEST_BLOCK];
        for (unsigned i = 0; i < LANE_BITS / bits; i++)
            terms[i] = product_of(unpack_factor(op, op->a, load_at(in[0], at, sizeof(lane)) >> i * bits),
                                  unpack_factor(op, op->b, load_at(in[1], at, sizeof(lane)) >> i * bits));
        store_at(out[0], at, bytes_of(op->d),
                 sum_any_block(op, terms, LANE_BITS / bits, load_at(in[2], at, bytes_of(op->d))));
    }
}

native_kernel *NATIVE_AT_LEVEL(nearest_sums)(const sem_op *op)
{
    return op->code == SEM_CODE_MATRIX ? matrix_kernel : dot_kernel;
}
