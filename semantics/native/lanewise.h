/* Operations in scalar code, one lane at a time. Inputs are zero-extended. */
#ifndef SEM_NATIVE_LANEWISE_H
#define SEM_NATIVE_LANEWISE_H

#include "semantics/native/soft.h"

typedef struct lane_values {
    uint64_t in[4];
    uint64_t second; /* the output after the first */
} lane_values;

/* Returns the first output. */
typedef uint64_t lane_function(const sem_op *op, lane_values *lane);

lane_function gpusem_lane_saturate, gpusem_lane_saturated_dot, gpusem_lane_sad_windows, gpusem_lane_normalize,
    gpusem_lane_insert_byte, gpusem_lane_round_half_up, gpusem_lane_sixteenths;
lane_function gpusem_lane_mixed, gpusem_lane_lighting_mul, gpusem_lane_ldexp, gpusem_lane_frexp,
    gpusem_lane_fract, gpusem_lane_cube, gpusem_lane_two_over_pi;
lane_function gpusem_lane_division_scale, gpusem_lane_division_fma, gpusem_lane_division_fixup;

enum {
    TWO_OVER_PI_KNOWN_BITS = 1201
};

/* How many bits of 2 / pi lie before the segment of SEM_CODE_TWO_OVER_PI. */
static inline int skipped_bits(const uint64_t *in)
{
    const int field = (int)(in[0] >> 52 & 0x7ff);
    return 53 * (int)(in[1] & 31) + (field > 1077 ? field - 1077 : 0);
}

typedef struct lane_codes {
    uint64_t sign, infinity, min_normal, one;
} lane_codes;

static inline lane_codes lane_codes_of(unsigned type)
{
    const sem_format *format = sem_format_of(type);
    const uint64_t sign = UINT64_C(1) << (format->bits - 1);
    const uint64_t min_normal = UINT64_C(1) << format->fraction_bits;
    return (lane_codes){sign, sign - min_normal, min_normal, sign / 2 - min_normal};
}

static inline int exponent_field(unsigned type, uint64_t bits)
{
    return (int)(bits >> sem_format_of(type)->fraction_bits & sem_ones(sem_format_of(type)->exponent_bits));
}

#endif
