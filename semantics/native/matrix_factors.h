/* The factors, products and sums of a matrix multiplication in integer vectors. */
#ifndef SEM_NATIVE_MATRIX_FACTORS_H
#define SEM_NATIVE_MATRIX_FACTORS_H

#include "semantics/matrix.h"
#include "semantics/native/element.h"
#include "semantics/native/kernel.h"

/* Stand-in exponents. Added up, they make a product with a zero sort below any other, and one with an
 * infinity or a NaN above. */
enum {
    EXPONENT_OF_ZERO = -4096,
    EXPONENT_OF_INFINITY = 16384,
    EXPONENT_OF_NAN = 4 * EXPONENT_OF_INFINITY,
};

/* The value is significand * 2^(exponent - point), for a point that its user knows. */
typedef struct factors {
    vec significand, exponent, negative;
} factors;

INLINE lane element_at(const void *array, size_t index, unsigned bits)
{
    if (bits >= 8)
        return (lane)element_load((const char *)array + index * bits / 8, bits / 8);
    return (lane)(((const uint8_t *)array)[index * bits / 8] >> index * bits % 8) & low_ones(bits);
}

/* One element from each of LANES rows. */
INLINE vec column_at(const void *array, size_t index, size_t row_length, unsigned bits)
{
    vec codes = splat(0);
    for (size_t i = 0; i < LANES; i++)
        codes[i] = element_at(array, index + i * row_length, bits);
    return codes;
}

INLINE factors unpack_floats(unsigned type, vec codes, unsigned point)
{
    const sem_format *format = sem_format_of(type);
    const unsigned digits = format->fraction_bits;
    const lane all = low_ones(format->exponent_bits + digits);
    const vec magnitude = codes >> format->pad & all;
    const vec negative = is_negative(codes << (LANE_BITS - format->pad - format->bits));
    const vec field = magnitude >> digits;
    const vec is_subnormal = is_zero(field);
    const bool has_infinity = format->specials == SEM_SPECIALS_IEEE;
    const lane last_number =
        has_infinity ? all & ~low_ones(digits) : all - (format->specials == SEM_SPECIALS_NAN_ONLY);
    const vec is_nan = format->specials == SEM_SPECIALS_FNUZ ? is_zero(magnitude) & negative
                                                             : less_signed(splat(last_number), magnitude);
    vec exponent = choose(is_zero(magnitude), splat((lane)EXPONENT_OF_ZERO),
                          field - is_subnormal - (lane)sem_bias(format));
    if (has_infinity)
        exponent = choose(equal(magnitude, splat(last_number)), splat(EXPONENT_OF_INFINITY), exponent);
    return (factors){((magnitude & low_ones(digits)) | (~is_subnormal & (lane)1 << digits))
                         << (point - digits),
                     choose(is_nan, splat(EXPONENT_OF_NAN), exponent), negative};
}

INLINE vec signed_significand(factors of)
{
    return negate_where(of.negative, of.significand);
}

INLINE vec shift_down(vec a, vec count)
{
    return shift_right_as(a, count, true);
}

INLINE factors product_of(factors a, factors b)
{
    return (factors){a.significand * b.significand, a.exponent + b.exponent, a.negative ^ b.negative};
}

/* Whether a term with this exponent is infinite or NaN. */
INLINE vec is_special(vec exponent)
{
    return less_signed(splat(EXPONENT_OF_INFINITY / 2), exponent);
}

/* Masks of what has been seen among some terms. */
typedef struct specials {
    vec nan, zero_times_infinity, positive, negative;
} specials;

INLINE void note_special(specials *seen, factors term)
{
    const vec counts = is_special(term.exponent);
    seen->nan |= less_signed(splat(3 * EXPONENT_OF_INFINITY), term.exponent);
    seen->zero_times_infinity |= counts & is_zero(term.significand);
    seen->positive |= counts & ~term.negative;
    seen->negative |= counts & term.negative;
}

INLINE vec makes_nan(specials seen)
{
    return seen.nan | seen.zero_times_infinity | (seen.positive & seen.negative);
}

/* The magnitude code of magnitude * 2^scale in f16 or f32. An overflow is infinite. `flushes` rounds with an
 * unbounded exponent, and makes zero of what is then subnormal. */
INLINE vec round_magnitude(unsigned type, bool is_nearest, bool flushes, vec magnitude, vec scale)
{
    const unsigned digits = sem_format_of(type)->fraction_bits;
    const lane bias = (lane)sem_bias(sem_format_of(type));
    const vec is_nothing = is_zero(magnitude);
    const vec field = scale + (LANE_BITS - 1) - normalize(&magnitude) + bias;
    const vec normal_field = max_signed(field, splat(flushes ? ALL_ONES : 1));
    const vec drop = normal_field - field + (LANE_BITS - 1 - digits);
    vec code = ((normal_field - 1) << digits) + shift_right(magnitude, drop);
    if (is_nearest)
        code -= less_unsigned(TOP_BIT - (code & 1), shift_left(magnitude, LANE_BITS - drop));
    if (flushes)
        code &= ~less_signed(code, splat((lane)1 << digits));
    return choose(less_signed(splat(2 * bias), field), splat((2 * bias + 1) << digits), code) & ~is_nothing;
}

/* The stored elements of A, row by row. */
typedef struct unpacked_rows {
    lane significands[SEM_MATRIX_MAX_FACTOR_BYTES / 4];
    lane exponents[SEM_MATRIX_MAX_FACTOR_BYTES / 4];
    lane negatives[SEM_MATRIX_MAX_FACTOR_BYTES / 4];
} unpacked_rows;

INLINE void store_factors(unpacked_rows *rows, size_t index, factors some)
{
    store_at(rows->significands, index, sizeof(lane), some.significand);
    store_at(rows->exponents, index, sizeof(lane), some.exponent);
    store_at(rows->negatives, index, sizeof(lane), some.negative);
}

/* One of them in every lane. */
INLINE factors factor_at(const unpacked_rows *rows, size_t index)
{
    return (factors){splat(rows->significands[index]), splat(rows->exponents[index]),
                     splat(rows->negatives[index])};
}

#endif
