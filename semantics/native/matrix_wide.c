/* GROUPED and EXACT, in scalar code. Both sum into f32. */
#include "semantics/matrix.h"
#include "semantics/native/element.h"
#include "semantics/native/matrix_scalar.h"

enum {
    SIGN_SHIFT = 31,
    F32_INFINITY = 0x7f800000,
    F32_QUIET = 0x00400000,
    GROUP = 16,
    /* Stand-in exponents, which mark any product that they are added into. */
    INFINITE_EXPONENT = 4096,
    NAN_EXPONENT = 4 * INFINITE_EXPONENT,
    /* An exact sum has a digit for each 32 bits, from 2^-LOWEST up. */
    LOWEST = 320,
    DIGITS = 2 * LOWEST / 32 + 1,
};

/* The value is significand * 2^exponent. */
typedef struct term {
    int32_t significand, exponent;
} term;

static inline term term_of(unsigned type, uint64_t bits, bool flushes)
{
    const soft value = unpack_element(type, bits);
    const bool is_flushed = flushes && !((uint32_t)value.significand >> sem_format_of(type)->fraction_bits);
    if (value.kind >= SOFT_INFINITE)
        return (term){value.negative ? -1 : 1, value.kind == SOFT_NAN ? NAN_EXPONENT : INFINITE_EXPONENT};
    const int32_t magnitude = is_flushed ? 0 : (int32_t)value.significand;
    return (term){value.negative ? -magnitude : magnitude, value.exponent};
}

static inline bool is_special(term of)
{
    return of.exponent > INFINITE_EXPONENT / 2;
}

enum seen {
    SEEN_POSITIVE = 1,
    SEEN_NEGATIVE = 2,
    SEEN_NAN = SEEN_POSITIVE | SEEN_NEGATIVE,
};

/* Of a term that is infinite or NaN. */
static unsigned seen_in(term special)
{
    if (special.exponent > 3 * INFINITE_EXPONENT || special.significand == 0)
        return SEEN_NAN;
    return special.significand < 0 ? SEEN_NEGATIVE : SEEN_POSITIVE;
}

static uint32_t special_result(unsigned seen, uint32_t nan)
{
    return seen == SEEN_NAN ? nan : (uint32_t)(seen == SEEN_NEGATIVE) << SIGN_SHIFT | F32_INFINITY;
}

static inline term product_of(term a, term b)
{
    return (term){a.significand * b.significand, a.exponent + b.exponent};
}

/* One row of A, or one column of B, with the scales in it. */
static void unpack_line(const sem_op *op, const void *const *in, bool is_a, size_t line, term *to)
{
    const unsigned type = is_a ? op->a : op->b;
    const size_t count = is_a ? sem_products(op) : op->k;
    const size_t run = op->scale_type ? count * op->scale_block / op->k : count;
    for (size_t first = 0; first < count; first += run) {
        term scale = {1, 0};
        if (op->scale_type)
            scale = term_of(op->scale_type,
                            sem_scale_at(op, in[is_a ? SEM_MATRIX_SCALES_A : SEM_MATRIX_SCALES_B], line,
                                         first / run * op->scale_block),
                            false);
        for (size_t i = first; i < first + run; i++) {
            const uint64_t bits =
                sem_packed_element(in[is_a ? SEM_MATRIX_A : SEM_MATRIX_B], line * count + i, type);
            to[i] = product_of(term_of(type, bits, op->flush & SEM_FLUSH_INPUTS), scale);
        }
    }
}

/* Rounds a sum to nearest even, and clears its digits. They are not carried yet, and `used` has a bit for
 * each that is not zero. */
static uint32_t round_exact(const sem_op *op, int64_t *digits, uint32_t used)
{
    if (!used)
        return 0;
    const int lowest = __builtin_ctz(used);
    int at = 32 - __builtin_clz(used);
    int64_t carry = 0;
    for (int i = lowest; i < at; i++) {
        carry += digits[i];
        digits[i] = (uint32_t)carry;
        carry >>= 32;
    }
    /* From the top down, until there are enough bits. The others make the last one odd. */
    int64_t total = carry;
    bool is_inexact = false;
    for (int i = at - 1; i >= lowest; i--) {
        if (total > -INT32_MAX && total < INT32_MAX) {
            total = total * (INT64_C(1) << 32) + digits[i];
            at = i;
        } else {
            is_inexact |= digits[i] != 0;
        }
        digits[i] = 0;
    }
    total |= is_inexact;
    if (total == 0)
        return 0;
    const sem_op rounding = {.d = SEM_TYPE_F32, .rounding = SEM_ROUNDING_RN, .flush = op->flush};
    return (uint32_t)(total < 0) << SIGN_SHIFT |
           (uint32_t)gpusem_soft_round(&rounding, (uint64_t)(total < 0 ? -total : total), 32 * at - LOWEST);
}

/* `picks` is NULL unless A is sparse. */
static uint32_t exact_block(const sem_op *op, const term *a, const term *b, const uint8_t *picks,
                            size_t count, uint32_t c, int64_t *digits)
{
    uint32_t used = 0;
    unsigned seen = 0;
    for (size_t i = 0; i <= count; i++) {
        const term each = i < count ? product_of(a[i], b[picks ? picks[i] : i])
                                    : term_of(SEM_TYPE_F32, c, op->flush & SEM_FLUSH_INPUTS);
        const unsigned position = (unsigned)(each.exponent + LOWEST);
        if (is_special(each)) {
            seen |= seen_in(each);
            continue;
        }
        digits[position / 32] += each.significand * (INT64_C(1) << position % 32);
        used |= (uint32_t)(each.significand != 0) << position / 32;
    }
    const uint32_t result = round_exact(op, digits, used);
    return seen ? special_result(seen, UINT32_C(1) << SIGN_SHIFT | F32_INFINITY | F32_QUIET) : result;
}

static void exact_kernel(const sem_op *op, const void *const *in, void *const *out, size_t unused)
{
    (void)unused;
    const size_t count = sem_products(op);
    const size_t block = count < op->block ? count : op->block;
    int64_t digits[DIGITS] = {0};
    term a[SEM_MATRIX_MAX_LONG_FACTORS];
    term b[SEM_MATRIX_MAX_LONG_K];
    for (size_t row = 0; row < op->m; row++)
        unpack_line(op, in, true, row, &a[row * count]);
    for (size_t column = 0; column < op->n; column++) {
        unpack_line(op, in, false, column, b);
        for (size_t row = 0; row < op->m; row++) {
            const size_t at = (row * op->n + column) * sizeof(uint32_t);
            uint32_t sum = (uint32_t)element_load((const char *)in[SEM_MATRIX_C] + at, sizeof sum);
            for (size_t i = row * count; i < (row + 1) * count; i += block)
                sum = op->sparse ? exact_block(op, &a[i], b, (const uint8_t *)in[SEM_MATRIX_PICKS] + i, block,
                                               sum, digits)
                                 : exact_block(op, &a[i], &b[i % count], NULL, block, sum, digits);
            element_store((char *)out[0] + at, sizeof sum, sum);
        }
    }
}

static void exact_dot_kernel(const sem_op *op, const void *const *in, void *const *out, size_t count)
{
    const sem_op product = sem_dot_as_matrix(op);
    for (size_t at = 0; at < count * sizeof(uint32_t); at += sizeof(uint32_t)) {
        const void *const own[] = {(const char *)in[0] + at, (const char *)in[1] + at,
                                   (const char *)in[2] + at};
        exact_kernel(&product, own, (void *const[]){(char *)out[0] + at}, 0);
    }
}

/* A line of e2m1 factors, doubled so that they are integers, and the scale of each group of products. */
typedef struct grouped_line {
    int16_t factors[SEM_MATRIX_MAX_LONG_K];
    term scales[SEM_MATRIX_MAX_SCALES];
} grouped_line;

static void unpack_grouped(const sem_op *op, const void *const *in, bool is_a, size_t line, grouped_line *to)
{
    static const int8_t doubled[] = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};
    const size_t count = is_a ? sem_products(op) : op->k;
    const uint8_t *pairs = (const uint8_t *)in[is_a ? SEM_MATRIX_A : SEM_MATRIX_B] + line * count / 2;
    for (size_t i = 0; i < count; i += 2) {
        to->factors[i] = (int16_t)doubled[pairs[i / 2] % 16];
        to->factors[i + 1] = (int16_t)doubled[pairs[i / 2] / 16];
    }
    for (size_t i = 0; i < sem_products(op) / GROUP; i++)
        to->scales[i] = term_of(op->scale_type,
                                sem_scale_at(op, in[is_a ? SEM_MATRIX_SCALES_A : SEM_MATRIX_SCALES_B], line,
                                             i * GROUP << op->sparse),
                                false);
}

/* In units of 2^unit, toward zero. */
static inline int64_t cut(term of, int unit)
{
    const int64_t magnitude = of.significand < 0 ? -of.significand : of.significand;
    const int shift = of.exponent - unit;
    const int64_t kept = magnitude == 0 || shift < -32 ? 0
                         : shift < 0                   ? magnitude >> -shift
                                                       : magnitude << shift;
    return of.significand < 0 ? -kept : kept;
}

/* `b` has the factors that meet those of `a`. */
static uint32_t grouped_sum(const sem_op *op, const grouped_line *a, const int16_t *b, const term *b_scales,
                            uint32_t c)
{
    const size_t groups = sem_products(op) / GROUP;
    const int scales_point = 2 * sem_format_of(op->scale_type)->fraction_bits;
    term terms[SEM_MATRIX_MAX_SCALES + 1];
    terms[groups] = term_of(SEM_TYPE_F32, c, false);
    unsigned seen = is_special(terms[groups]) ? seen_in(terms[groups]) : 0;
    int top = op->floor ? -op->floor : -INFINITE_EXPONENT;
    if (terms[groups].significand && terms[groups].exponent + 23 > top)
        top = terms[groups].exponent + 23;
    for (size_t i = 0; i < groups; i++) {
        const term scale = product_of(a->scales[i], b_scales[i]);
        int16_t sum = 0;
        int16_t any = 0;
        for (size_t k = 0; k < GROUP; k++) {
            const int16_t product = (int16_t)(a->factors[i * GROUP + k] * b[i * GROUP + k]);
            sum = (int16_t)(sum + product);
            any = (int16_t)(any | product);
        }
        seen |= is_special(scale) ? SEEN_NAN : 0;
        terms[i] = product_of((term){sum, -2}, scale);
        if (any && scale.significand && scale.exponent + scales_point > top)
            top = scale.exponent + scales_point;
    }
    if (seen)
        return special_result(seen, INT32_MAX);
    const int unit = top - op->kept_bits;
    int64_t total = 0;
    for (size_t i = 0; i <= groups; i++)
        total += cut(terms[i], unit);
    if (total == 0)
        return 0;
    const sem_op rounding = {.d = SEM_TYPE_F32, .rounding = SEM_ROUNDING_RZ};
    const uint64_t magnitude = (uint64_t)(total < 0 ? -total : total);
    const uint32_t code = soft_top_bit(magnitude) + unit >= 128
                              ? F32_INFINITY
                              : (uint32_t)gpusem_soft_round(&rounding, magnitude, unit);
    return (uint32_t)(total < 0 && code) << SIGN_SHIFT | code;
}

static void grouped_kernel(const sem_op *op, const void *const *in, void *const *out, size_t unused)
{
    (void)unused;
    grouped_line a[SEM_MATRIX_MAX_SIDE / 2];
    grouped_line b;
    for (size_t row = 0; row < op->m; row++)
        unpack_grouped(op, in, true, row, &a[row]);
    for (size_t column = 0; column < op->n; column++) {
        unpack_grouped(op, in, false, column, &b);
        for (unsigned row = 0; row < op->m; row++) {
            int16_t picked[SEM_MATRIX_MAX_LONG_K / 2];
            for (unsigned i = 0; op->sparse && i < sem_products(op); i++)
                picked[i] = b.factors[sem_pick(op, in, row, i)];
            const size_t at = ((size_t)row * op->n + column) * sizeof(uint32_t);
            const uint32_t c = (uint32_t)element_load((const char *)in[SEM_MATRIX_C] + at, sizeof c);
            element_store((char *)out[0] + at, sizeof c,
                          grouped_sum(op, &a[row], op->sparse ? picked : b.factors, b.scales, c));
        }
    }
}

native_kernel *gpusem_native_wide_sums(const sem_op *op)
{
    if (op->accumulation == SEM_ACCUMULATION_GROUPED)
        return grouped_kernel;
    return op->code == SEM_CODE_MATRIX ? exact_kernel : exact_dot_kernel;
}
