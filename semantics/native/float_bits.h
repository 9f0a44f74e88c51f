/* IEEE-style floats as bit patterns in integer lanes. */
#ifndef SEM_NATIVE_FLOAT_BITS_H
#define SEM_NATIVE_FLOAT_BITS_H

#include "semantics/native/kernel.h"
#include "semantics/native/soft.h"

/* Bit patterns of a format's special values, without its padding. */
typedef struct float_codes {
    lane sign; /* 0 for an unsigned format */
    lane magnitude;
    lane min_normal;
    lane one;
    lane largest;
    lane last_number; /* infinity, if there is one */
} float_codes;

INLINE float_codes codes_of(unsigned type)
{
    const sem_format *format = sem_format_of(type);
    lane magnitude = low_ones((unsigned)format->exponent_bits + format->fraction_bits);
    lane min_normal = (lane)1 << format->fraction_bits;
    bool has_infinity = format->specials == SEM_SPECIALS_IEEE;
    lane largest = magnitude - (has_infinity ? min_normal : format->specials == SEM_SPECIALS_NAN_ONLY);
    return (float_codes){
        .sign = format->is_signed ? magnitude + 1 : 0,
        .magnitude = magnitude,
        .min_normal = min_normal,
        .one = (lane)sem_bias(format) << format->fraction_bits,
        .largest = largest,
        .last_number = largest + has_infinity,
    };
}

/* The same for the float as wide as a lane, known at compile time. */
#if LANE_BITS == 32
#define LANE_FLOAT ((float_codes){TOP_BIT, ~TOP_BIT, 0x00800000, 0x3f800000, 0x7f7fffff, 0x7f800000})
#else
#define LANE_FLOAT                                                                                \
    ((float_codes){TOP_BIT, ~TOP_BIT, 0x0010000000000000, 0x3ff0000000000000, 0x7fefffffffffffff, \
                   0x7ff0000000000000})
#endif

INLINE vec is_nan(float_codes codes, vec a)
{
    return less_signed(splat(codes.last_number), a & codes.magnitude);
}

/* Magnitudes below `bound` become zero. */
INLINE vec flush_below(float_codes codes, vec a, lane bound)
{
    return a & ~(less_signed(a & codes.magnitude, splat(bound)) & codes.magnitude);
}

INLINE vec flush_input(const sem_op *op, float_codes codes, vec a)
{
    return op->flush & SEM_FLUSH_INPUTS ? flush_below(codes, a, codes.min_normal) : a;
}

/* Applies .sat or .relu to a result whose NaNs already have their final bits. */
INLINE vec clamp_float(const sem_op *op, float_codes codes, vec a, vec nan)
{
    if (op->clamp == SEM_CLAMP_NONE)
        return a;
    vec positive = is_zero(a & codes.sign);
    if (op->clamp == SEM_CLAMP_RELU)
        return a & (positive | nan);
    return min_signed(a & positive & ~nan, splat(codes.one));
}

/* The bits of a NaN result. Absent inputs must not be NaN. */
INLINE vec nan_value(const sem_op *op, float_codes codes, vec a, vec b, vec c)
{
    if (op->nan == SEM_NAN_CANONICAL)
        return splat(codes.magnitude);
    const lane quiet = codes.min_normal >> 1;
    vec value = splat(codes.sign | codes.last_number | quiet);
    value = choose(is_nan(codes, a), a, value);
    value = choose(is_nan(codes, c), c, value);
    value = choose(is_nan(codes, b), b, value);
    if (op->nan == SEM_NAN_ABC)
        value = choose(is_nan(codes, a), a, value);
    return op->keeps_signalling ? value : value | quiet;
}

/* One operation on floats as wide as a lane, in scalar integer code. A NaN result is the canonical one. */
static inline __attribute__((cold)) vec soft_step(unsigned rounding, unsigned flush, unsigned code, vec a,
                                                  vec b, vec c)
{
    const uint8_t type = LANE_BITS == 32 ? SEM_TYPE_F32 : SEM_TYPE_F64;
    const sem_op op = {.code = (uint8_t)code,
                       .d = type,
                       .a = type,
                       .b = type,
                       .c = type,
                       .rounding = (uint8_t)rounding,
                       .flush = (uint8_t)flush,
                       .nan = SEM_NAN_CANONICAL};
    for (size_t i = 0; i < LANES; i++)
        a[i] = (lane)gpusem_soft_arithmetic(&op, a[i], b[i], c[i]);
    return a;
}

#endif
