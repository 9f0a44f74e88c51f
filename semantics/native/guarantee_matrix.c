/* Which elements of a matrix result are guaranteed. NVIDIA's recordings have no infinity, NaN, overflow or
 * negative zero, and no sum small enough to meet the exponent floor, so those are not. AMD's captures have
 * them all. */
#include "semantics/matrix.h"
#include "semantics/native/matrix_scalar.h"
#include "semantics/native/scalar.h"

#include <limits.h>

enum {
    HIGH_FLOOR = 100,
    HIGH_HALF_FLOOR = 14,
};

/* What some terms have among them. A subnormal counts as reaching up to the least normal number, because that
 * is where a sum may align it. */
typedef struct extent {
    int lowest, highest; /* bit positions */
    unsigned terms;
    bool has_negative, has_special, has_subnormal;
} extent;

/* A product so far, and where its leading bit would be if no factor were subnormal. */
typedef struct term {
    soft value;
    int nominal;
} term;

static const term one = {{1, 0, SOFT_FINITE, false}, 0};

static term times(term product, unsigned type, uint64_t bits, extent *seen)
{
    const soft factor = unpack_element(type, bits);
    const int digits = sem_format_of(type)->fraction_bits;
    seen->has_special |= factor.kind >= SOFT_INFINITE;
    seen->has_subnormal |= factor.kind == SOFT_FINITE && !(factor.significand >> digits);
    product.value.significand *= factor.significand;
    product.value.exponent += factor.exponent;
    product.value.negative ^= factor.negative;
    product.nominal += factor.exponent + digits;
    return product;
}

static void include(extent *seen, term each)
{
    const uint128 significand = each.value.significand;
    seen->has_negative |= each.value.negative;
    if (significand == 0)
        return;
    const int lowest = each.value.exponent + soft_top_bit(significand & -significand);
    const int leading = each.value.exponent + soft_top_bit(significand);
    const int highest = leading > each.nominal ? leading : each.nominal;
    seen->lowest = lowest < seen->lowest ? lowest : seen->lowest;
    seen->highest = highest > seen->highest ? highest : seen->highest;
    seen->terms++;
}

/* Whether no order of summing rounds, overflows or underflows. */
static bool is_exact(const sem_op *op, extent seen)
{
    const bool has_halves = op->d == SEM_TYPE_F16;
    const int precision = op->result_bits && !has_halves ? op->result_bits
                          : op->d == SEM_TYPE_BF16       ? 8
                          : has_halves                   ? 11
                                                         : 23;
    const int highest = seen.highest + (seen.terms > 1 ? soft_top_bit(seen.terms - 1) + 1 : 0);
    return seen.terms == 0 || (highest - seen.lowest < precision &&
                               seen.lowest >= (has_halves ? -24 : -126) && (has_halves || highest < 128));
}

static bool float_is_guaranteed(const sem_op *op, const void *const *in, unsigned row, unsigned column,
                                uint64_t d)
{
    const soft result = unpack_element(op->d, d);
    /* MODE's FP16_OVFL makes an f16 sum saturate, which is not modelled. */
    if (op->accumulation >= SEM_ACCUMULATION_TWO_STAGE && !op->doubt)
        return op->d != SEM_TYPE_F16 || result.kind < SOFT_INFINITE;
    extent seen = {.lowest = INT_MAX, .highest = INT_MIN};
    const term c =
        times(one, op->c, sem_packed_element(in[SEM_MATRIX_C], row * op->n + column, op->c), &seen);
    include(&seen, c);
    for (unsigned i = 0; i < sem_products(op); i++) {
        const unsigned k = sem_pick(op, in, row, i);
        term product =
            times(one, op->a, sem_packed_element(in[SEM_MATRIX_A], row * sem_products(op) + i, op->a), &seen);
        product =
            times(product, op->b, sem_packed_element(in[SEM_MATRIX_B], column * op->k + k, op->b), &seen);
        if (op->scale_type) {
            product =
                times(product, op->scale_type, sem_scale_at(op, in[SEM_MATRIX_SCALES_A], row, k), &seen);
            product =
                times(product, op->scale_type, sem_scale_at(op, in[SEM_MATRIX_SCALES_B], column, k), &seen);
        }
        include(&seen, product);
    }
    const bool may_be_negative_zero =
        seen.terms ? seen.has_negative && seen.lowest < (op->d == SEM_TYPE_F16 ? -24 : -149)
                   : c.value.negative;
    const bool may_flush = (op->flush || op->doubt_subnormal) &&
                           (seen.has_subnormal || seen.lowest < 1 - sem_bias(sem_format_of(op->d)));
    return !seen.has_special && result.kind < SOFT_INFINITE && !may_flush &&
           !(result.kind == SOFT_ZERO && may_be_negative_zero) &&
           (op->doubt != SEM_DOUBT_INEXACT || is_exact(op, seen));
}

static int64_t integer_at(const void *array, size_t index, unsigned type)
{
    const uint64_t sign = (uint64_t)sem_format_of(type)->is_signed << (sem_format_of(type)->bits - 1);
    return (int64_t)((sem_packed_element(array, index, type) ^ sign) - sign);
}

/* A sum that leaves the range and comes back may have been clamped on its way. */
static bool integer_is_guaranteed(const sem_op *op, const void *const *in, unsigned row, unsigned column)
{
    const int64_t c = integer_at(in[SEM_MATRIX_C], row * op->n + column, op->c);
    int64_t gains = 0;
    int64_t losses = 0;
    for (unsigned i = 0; op->clamp && i < sem_products(op); i++) {
        const int64_t product =
            integer_at(in[SEM_MATRIX_A], row * sem_products(op) + i, op->a) *
            integer_at(in[SEM_MATRIX_B], column * op->k + sem_pick(op, in, row, i), op->b);
        *(product > 0 ? &gains : &losses) += product;
    }
    return !(losses && c + gains > INT32_MAX) && !(gains && c + losses < INT32_MIN);
}

void gpusem_native_matrix_guaranteed(const sem_op *op, const void *const *in, void *masks)
{
    uint64_t results[2][SEM_MATRIX_MAX_ELEMENTS];
    for (unsigned i = 0; i < 2; i++) {
        sem_op alternative = *op;
        alternative.floor = i ? HIGH_FLOOR : 0;
        alternative.half_floor = i ? HIGH_HALF_FLOOR : 0;
        gpusem_native_bind(&alternative, NATIVE_BASELINE)(&alternative, in, (void *const[]){results[i]}, 0);
    }
    for (unsigned i = 0; i < (unsigned)op->m * op->n; i++) {
        const uint64_t d = sem_packed_element(results[0], i, op->d);
        const bool is_guaranteed = sem_is_float(op->d) ? float_is_guaranteed(op, in, i / op->n, i % op->n, d)
                                                       : integer_is_guaranteed(op, in, i / op->n, i % op->n);
        sem_set_packed_element(masks, i, op->d,
                               is_guaranteed && op->doubt != SEM_DOUBT_EVERYTHING &&
                                       d == sem_packed_element(results[1], i, op->d)
                                   ? UINT64_MAX
                                   : 0);
    }
}

bool gpusem_native_dot_is_guaranteed(const sem_op *op, const uint64_t *in)
{
    const sem_op product = sem_dot_as_matrix(op);
    const uint64_t d = gpusem_native_once(op, in);
    /* No capture has the clamp set. */
    return !op->output_clamp &&
           float_is_guaranteed(&product, (const void *const[]){&in[0], &in[1], &in[2]}, 0, 0, d);
}
