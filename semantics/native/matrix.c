/* Matrix multiplication, D = A x B + C: the choice of a kernel, and those for INTEGER, ALIGNED and SPLIT. A
 * vector holds adjacent columns of one row. */
#include "semantics/native/matrix_factors.h"
#include "semantics/native/matrix_scalar.h"

enum {
    MAX_INTEGER_K = 128
};

/* A product has 26 bits of fraction. Widened to f16, every subnormal e4m3 is a normal number. */
INLINE factors unpack_factor(const sem_op *op, unsigned type, vec codes)
{
    factors made = unpack_floats(type, codes, 13);
    if (op->accumulation != SEM_ACCUMULATION_SPLIT || type != SEM_TYPE_E4M3)
        return made;
    for (unsigned i = 0; i < sem_format_of(type)->fraction_bits; i++) {
        const vec is_short = is_zero(made.significand >> 13) & ~is_zero(made.significand);
        made.significand += made.significand & is_short;
        made.exponent += is_short;
    }
    return made;
}

/* A scale is a power of two or NaN. */
INLINE vec scaled_exponent(vec exponent, vec scales)
{
    return choose(equal(scales, splat(UINT8_MAX)), splat(EXPONENT_OF_NAN), exponent + scales - 127);
}

/* A row of A, from its element `first`, and the LANES columns of B that each of its elements meets. */
typedef struct products {
    const unpacked_rows *a;
    size_t first;
    const factors *b[SEM_MATRIX_MAX_FLOAT_K];
} products;

INLINE factors product_at(const products *terms, unsigned index)
{
    return product_of(factor_at(terms->a, terms->first + index), *terms->b[index]);
}

/* The result where a term is infinite or NaN. */
static vec special_sum(const products *terms, const uint8_t *order, unsigned count, factors sum, bool is_half)
{
    specials seen = {0};
    note_special(&seen, sum);
    for (unsigned i = 0; i < count; i++)
        note_special(&seen, product_at(terms, order[i]));
    const lane sign = is_half ? 0x8000 : TOP_BIT;
    return choose(makes_nan(seen), splat(sign - 1), (seen.negative & sign) | (is_half ? 0x7c00 : 0x7f800000));
}

INLINE vec aligned_block(const sem_op *op, const products *terms, const uint8_t *order, unsigned count,
                         vec codes, bool is_half)
{
    const unsigned type = is_half ? SEM_TYPE_F16 : SEM_TYPE_F32;
    const factors sum = unpack_floats(type, codes, 26);
    const unsigned floor = is_half ? op->half_floor : op->floor;
    vec top = max_signed(sum.exponent, splat(floor ? -floor : (lane)(EXPONENT_OF_ZERO / 2)));
    for (unsigned i = 0; i < count; i++)
        top = max_signed(top, product_at(terms, order[i]).exponent);

    /* The sum of 32 terms needs all 32 bits, so the signs are kept apart. */
    const vec base = top + (26U - op->kept_bits);
    vec all = shift_right(sum.significand, base - sum.exponent);
    vec negative = all & sum.negative;
    for (unsigned i = 0; i < count; i++) {
        const factors product = product_at(terms, order[i]);
        const vec term = shift_right(product.significand, base - product.exponent);
        all += term;
        negative += term & product.negative;
    }
    const vec is_below = less_unsigned(all - negative, negative);
    vec result = round_magnitude(type, is_half, false, negate_where(is_below, all - 2 * negative),
                                 top - op->kept_bits);
    if (!is_half && op->result_bits)
        result &= ~low_ones(23U - op->result_bits);
    result |= is_below & ~is_zero(result) & (is_half ? 0x8000 : TOP_BIT);
    return any(is_special(top))
               ? choose(is_special(top), special_sum(terms, order, count, sum, is_half), result)
               : result;
}

/* Converts as many elements as D has. Returns `spare`, or `elements` if the types are the same. */
static const void *convert(const sem_op *op, unsigned to, unsigned from, const void *elements, void *spare)
{
    return gpusem_native_convert_all(op, NATIVE_OWN_LEVEL, to, from, elements, spare);
}

/* Lists the order in which the products are summed. Returns the length of one pass; no block spans two
 * passes. */
static unsigned list_order(const sem_op *op, uint8_t *order)
{
    const unsigned count = sem_products(op);
    const bool is_split = op->accumulation == SEM_ACCUMULATION_SPLIT;
    for (unsigned i = 0; i < count; i++)
        order[is_split ? i % 4 / 2 * (count / 2) + i / 4 * 2 + i % 2 : i] = (uint8_t)i;
    return count >> is_split;
}

/* LANES consecutive elements of a row. */
INLINE vec factors_at(const void *array, size_t index, unsigned type)
{
    return sem_format_of(type)->storage < 8 ? column_at(array, index, 1, 4)
                                            : load_at(array, index, bytes_of(type));
}

/* `first` is the sums to start from, or NULL for zeros. */
INLINE void align(const sem_op *op, const void *const *in, const void *first, void *sums, bool is_half)
{
    const unsigned count = sem_products(op);
    unpacked_rows a;
    for (size_t i = 0; i < (size_t)op->m * count; i += LANES) {
        factors some = unpack_factor(op, op->a, factors_at(in[SEM_MATRIX_A], i, op->a));
        if (op->scale_type)
            some.exponent = scaled_exponent(
                some.exponent,
                splat(sem_scale_at(op, in[SEM_MATRIX_SCALES_A], i / count, i % count << op->sparse)));
        store_factors(&a, i, some);
    }
    uint8_t order[SEM_MATRIX_MAX_FLOAT_K];
    const unsigned run = list_order(op, order);
    const unsigned block = run < op->block ? run : op->block;
    factors b[SEM_MATRIX_MAX_FLOAT_K];
    for (size_t column = 0; column < op->n; column += LANES) {
        for (size_t k = 0; k < op->k; k++) {
            b[k] = unpack_factor(
                op, op->b,
                column_at(in[SEM_MATRIX_B], column * op->k + k, op->k, sem_format_of(op->b)->storage));
            if (op->scale_type)
                b[k].exponent =
                    scaled_exponent(b[k].exponent, column_at(in[SEM_MATRIX_SCALES_B],
                                                             column * sem_scales(op) + k / op->scale_block,
                                                             sem_scales(op), 8));
        }
        for (unsigned row = 0; row < op->m; row++) {
            products terms;
            terms.a = &a;
            terms.first = (size_t)row * count;
            for (unsigned i = 0; i < count; i++)
                terms.b[i] = &b[sem_pick(op, in, row, i)];
            const size_t at = (size_t)row * op->n + column;
            vec sum = first ? load_at(first, at, is_half ? 2 : 4) : splat(0);
            for (unsigned i = 0; i < count; i += block)
                sum = aligned_block(op, &terms, order + i, block, sum, is_half);
            store_at(sums, at, is_half ? 2 : 4, sum);
        }
    }
}

static void aligned_kernel(const sem_op *op, const void *const *in, void *const *out, size_t unused)
{
    (void)unused;
#ifdef NATIVE_USES_FLOATS
    if (NATIVE_AT_LEVEL(matrix_on_host)(op, in, out[0]))
        return;
#endif
    const unsigned type = sem_sum_type(op);
    const bool is_split = op->accumulation == SEM_ACCUMULATION_SPLIT;
    uint32_t spare[SEM_MATRIX_MAX_ELEMENTS];
    const void *first = is_split ? NULL : convert(op, type, op->c, in[SEM_MATRIX_C], spare);
    void *sums = is_split || type != op->d ? spare : out[0];
    if (type == SEM_TYPE_F16)
        align(op, in, first, sums, true);
    else
        align(op, in, first, sums, false);
    if (is_split)
        gpusem_native_apply_to_all(op, NATIVE_OWN_LEVEL, SEM_CODE_FADD, type,
                                   (const void *const[]){sums, in[SEM_MATRIX_C]}, out[0]);
    else
        convert(op, op->d, type, sums, out[0]);
}

static void stepwise_kernel(const sem_op *op, const void *const *in, void *const *out, size_t unused)
{
    (void)unused;
    gpusem_native_multiply_stepwise(op, NATIVE_OWN_LEVEL, in, out[0]);
}

INLINE vec count_ones(vec a)
{
    for (unsigned width = 1; width < LANE_BITS; width *= 2)
        a = (a & stripes(width)) + (a >> width & stripes(width));
    return a;
}

/* One-bit elements are taken 32 at a time. The products alone cannot overflow, only their sum with c. */
static void integer_kernel(const sem_op *op, const void *const *in, void *const *out, size_t unused)
{
    (void)unused;
    const unsigned bits = op->combine ? 32 : bits_of(op->a);
    const unsigned depth = op->combine ? op->k / 32U : op->k;
    const unsigned count = depth >> op->sparse;
    vec b[MAX_INTEGER_K];
    for (size_t column = 0; column < op->n; column += LANES) {
        for (size_t k = 0; k < depth; k++)
            b[k] = extend(column_at(in[SEM_MATRIX_B], column * depth + k, depth, bits), bits,
                          is_signed_integer(op->b));
        for (unsigned row = 0; row < op->m; row++) {
            vec sum = splat(0);
            for (unsigned i = 0; i < count; i++) {
                const vec a = extend(splat(element_at(in[SEM_MATRIX_A], row * count + i, bits)), bits,
                                     is_signed_integer(op->a));
                const vec other = b[sem_pick(op, in, row, i)];
                sum += op->combine ? count_ones(op->combine == SEM_COMBINE_AND ? a & other : a ^ other)
                                   : a * other;
            }
            const vec c = load_at(in[SEM_MATRIX_C], (size_t)row * op->n + column, sizeof(lane));
            const vec overflows =
                is_negative(~(c ^ sum) & (c ^ (c + sum))) & mask_if(op->clamp == SEM_CLAMP_RANGE);
            store_at(out[0], (size_t)row * op->n + column, sizeof(lane),
                     choose(overflows, is_negative(c) ^ (TOP_BIT - 1), c + sum));
        }
    }
}

native_kernel *NATIVE_AT_LEVEL(matrix)(const sem_op *op)
{
    switch (op->accumulation) {
    case SEM_ACCUMULATION_INTEGER:
        return integer_kernel;
    case SEM_ACCUMULATION_ALIGNED:
    case SEM_ACCUMULATION_SPLIT:
        return aligned_kernel;
    case SEM_ACCUMULATION_CHAIN:
    case SEM_ACCUMULATION_PARTS:
    case SEM_ACCUMULATION_PAIRWISE:
        return stepwise_kernel;
    case SEM_ACCUMULATION_GROUPED:
    case SEM_ACCUMULATION_EXACT:
        return gpusem_native_wide_sums(op);
    default:
        return NATIVE_AT_LEVEL(nearest_sums)(op);
    }
}
