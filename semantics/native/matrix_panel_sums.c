/* The accumulations other than ALIGNED and SPLIT on the host's floating-point unit, for a tile of f32 sums.
 * Factors and sums are within reach (matrix_block.h), so products are exact in f32, but for CHAIN's, and
 * nothing overflows or is subnormal. Each function is one block for LANES columns of one row. */
#include "semantics/native/matrix_block.h"
#include "semantics/native/two_stage.h"

enum {
    GROUP = 16, /* of GROUPED */
};

INLINE real_vec a_at(block_factors of, size_t k)
{
    return (real_vec)splat((lane)element_load(&of.a[k * of.a_step], sizeof(float)));
}

INLINE real_vec product_at(block_factors of, size_t k)
{
    return a_at(of, k) * of.b[k * of.b_step];
}

/* `count` of the products, from the even `first`, which is below 8. */
INLINE block_factors part_of(block_factors of, size_t first, unsigned count)
{
    of.a += first * of.a_step;
    of.a_exponents += first / 2 * of.a_step;
    of.b += first * of.b_step;
    of.b_exponents += first / 2 * of.b_step;
    of.count = count;
    return of;
}

INLINE real_vec chain(block_factors of, size_t first, size_t count, real_vec sum)
{
#pragma GCC unroll 16
    for (size_t k = first; k < first + count; k++)
        sum = host_fma(a_at(of, k), of.b[k * of.b_step], sum);
    return sum;
}

INLINE real_vec pairwise(block_factors of, real_vec sum)
{
    const real_vec first = chain(of, 0, 2, (real_vec){0});
    return (of.count == 2 ? first : first + chain(of, 2, 2, (real_vec){0})) + sum;
}

/* In f64, which nearly always has enough bits. A sum was exact if taking either term from it gives the other.
 */
INLINE real_vec exact(block_factors of, real_vec sum, vec *rounded)
{
    double_vec totals[] = {to_doubles(sum, false) + 0.0, to_doubles(sum, true) + 0.0};
    for (size_t k = 0; k < of.count; k++) {
        const real_vec products = product_at(of, k);
#pragma GCC unroll 2
        for (size_t half = 0; half < 2; half++) {
            const double_vec term = to_doubles(products, half);
            const double_vec total = totals[half] + term;
            *rounded |= (vec)(total - term != totals[half]) | (vec)(total - totals[half] != term);
            totals[half] = total;
        }
    }
    return from_doubles(totals[0], totals[1]);
}

/* The unit has to round toward zero. */
INLINE real_vec grouped(const sem_op *op, block_factors of, real_vec sum)
{
    const vec top = top_exponent(of, (vec)sum) & ~low_ones(23);
    const real_vec units_in_one = (real_vec)splat((127U + op->kept_bits) << 23);
    double_vec totals[2] = {{0}, {0}};
#pragma GCC unroll 5
    for (size_t k = 0; k <= of.count; k += GROUP) {
        const real_vec term = k < of.count ? chain(of, k, GROUP, (real_vec){0}) : sum;
        const vec units = (vec)(term * inverse_of(top) * units_in_one);
        const vec whole = (vec)host_floor((real_vec)(units & ~TOP_BIT)) | (units & TOP_BIT);
        totals[0] += to_doubles((real_vec)whole, false);
        totals[1] += to_doubles((real_vec)whole, true);
    }
    return from_doubles(totals[0], totals[1]) * inverse_of((vec)units_in_one) * (real_vec)top;
}

INLINE real_vec two_stage(block_factors of, real_vec sum)
{
    const bool is_split = of.count == 16;
    const vec pairs = max_signed_halves(top_of_pairs(of), splat(0));
    const vec top = max_signed_halves(pairs, pairs << 16);
    vec total = splat(0);
#pragma GCC unroll 2
    for (size_t first = 0; first < 1U + is_split; first++) {
        const vec own = !is_split ? top : first ? pairs : pairs << 16;
        const real_vec scale = inverse_of(unit_of(own, 24));
        vec part = splat(0);
#pragma GCC unroll 8
        for (size_t k = first; k < of.count; k += 1U + is_split)
            part += host_truncate(product_at(of, k) * scale);
        total += is_split ? shift_down(part, (top >> 23) - (own >> 23)) : part;
    }
    return (real_vec)second_stage(total, (top >> 23) - 127, (vec)sum, is_split);
}

/* Of COMPLEMENTED and FLOORED. It is zero if every term is. */
INLINE vec common_unit(block_factors of, real_vec sum)
{
    return max_signed(unit_of(top_exponent(of, splat(0)), 24),
                      unit_of((vec)sum & LANE_FLOAT.last_number, 26));
}

INLINE real_vec complemented(block_factors of, real_vec sum)
{
    const vec unit = common_unit(of, sum);
    const real_vec scale = inverse_of(unit);
    vec total = host_truncate(sum * scale);
    vec opposing = splat(0);
#pragma GCC unroll 2
    for (size_t k = 0; k < of.count; k++) {
        total += host_truncate(product_at(of, k) * scale);
        opposing += is_negative((vec)product_at(of, k) ^ (vec)sum);
    }
    return host_fma(real_of_integer(total + negate_where(is_negative((vec)sum), opposing)), (real_vec)unit,
                    (real_vec){0});
}

/* A block is two groups. */
INLINE real_vec floored(block_factors of, real_vec sum)
{
    const vec unit = common_unit(of, sum);
    const real_vec c = sum * inverse_of(unit);
    vec total = host_truncate(host_floor(c)) & ~is_zero(host_truncate(c));
#pragma GCC unroll 2
    for (size_t first = 0; first < of.count; first += of.count / 2) {
        const block_factors group = part_of(of, first, of.count / 2);
        const vec own = unit_of(top_exponent(group, splat(0)), 24);
        vec part = splat(0);
#pragma GCC unroll 4
        for (size_t k = 0; k < group.count; k++) {
            const vec units = host_truncate(host_floor(product_at(group, k) * inverse_of(own)));
            /* Scaled, a negative product may underflow to zero. */
            part += units | ((vec)(product_at(group, k) < 0) & is_zero(units));
        }
        total += shift_down(part, (unit - own) >> 23);
    }
    return real_of_integer(total) * (real_vec)unit;
}

/* Has the top bit set where the result does not hold. */
INLINE vec sum_columns(const sem_op *op, unsigned accumulation, unsigned block, const native_panel *a,
                       const native_panel *b, size_t depth, size_t column, real_vec *sums)
{
    vec rounded = splat(0);
    sum_range range = NO_SUMS;
    for (size_t k = 0; k < depth; k += block) {
        for (size_t row = 0; row < PANEL_LINES; row++) {
            const block_factors of = factors_in(a, b, k, row, column, block);
            const real_vec sum = sums[row];
            include_sum(&range, (vec)sum);
            sums[row] = accumulation == SEM_ACCUMULATION_CHAIN          ? chain(of, 0, block, sum)
                        : accumulation == SEM_ACCUMULATION_PAIRWISE     ? pairwise(of, sum)
                        : accumulation == SEM_ACCUMULATION_EXACT        ? exact(of, sum, &rounded)
                        : accumulation == SEM_ACCUMULATION_GROUPED      ? grouped(op, of, sum)
                        : accumulation == SEM_ACCUMULATION_TWO_STAGE    ? two_stage(of, sum)
                        : accumulation == SEM_ACCUMULATION_COMPLEMENTED ? complemented(of, sum)
                                                                        : floored(of, sum);
        }
    }
    return rounded | is_beyond_reach(range);
}

static vec sum_any_columns(const sem_op *op, const native_panel *a, const native_panel *b, size_t depth,
                           size_t column, real_vec *sums)
{
    const unsigned span = (unsigned)op->block << op->sparse;
    const unsigned block = op->k < span ? op->k : span;
#define SUM(accumulation, block) \
    sum_columns(op, SEM_ACCUMULATION_##accumulation, block, a, b, depth, column, sums)
    switch (op->accumulation) {
    case SEM_ACCUMULATION_CHAIN:
        return SUM(CHAIN, 2);
    case SEM_ACCUMULATION_PAIRWISE:
        return SUM(PAIRWISE, block);
    case SEM_ACCUMULATION_EXACT:
        return SUM(EXACT, block);
    case SEM_ACCUMULATION_GROUPED:
        return SUM(GROUPED, PANEL_DEPTH);
    case SEM_ACCUMULATION_TWO_STAGE:
        return block == 16 ? SUM(TWO_STAGE, 16) : block == 8 ? SUM(TWO_STAGE, 8) : SUM(TWO_STAGE, 4);
    case SEM_ACCUMULATION_COMPLEMENTED:
        return SUM(COMPLEMENTED, 2);
    default:
        return block == 8 ? SUM(FLOORED, 8) : SUM(FLOORED, 4);
    }
#undef SUM
}

bool NATIVE_AT_LEVEL(sum_panels)(const sem_op *op, const native_panel *a, const native_panel *b, size_t depth,
                                 const void *c, void *d)
{
    vec refused = splat(0);
    const host_state saved = enter_host(
        op->accumulation == SEM_ACCUMULATION_GROUPED ? SEM_ROUNDING_RZ : SEM_ROUNDING_RN, SEM_FLUSH_NONE);
    for (size_t column = 0; column < PANEL_LINES; column += LANES) {
        real_vec sums[PANEL_LINES];
        for (size_t row = 0; row < PANEL_LINES; row++)
            sums[row] = (real_vec)load_at(c, row * PANEL_LINES + column, sizeof(float));
        refused |= sum_any_columns(op, a, b, depth, column, sums);
        for (size_t row = 0; row < PANEL_LINES; row++)
            store_at(d, row * PANEL_LINES + column, sizeof(float), (vec)sums[row]);
    }
    /* `refused` has to be known before the state is restored. */
    const volatile bool holds = !any(is_negative(refused));
    leave_host(saved);
    return holds;
}
