/* The end of a block of SEM_ACCUMULATION_TWO_STAGE, for the integer kernel and the one on panels. */
#ifndef SEM_NATIVE_TWO_STAGE_H
#define SEM_NATIVE_TWO_STAGE_H

#include "semantics/native/matrix_factors.h"

/* The magnitude of a signed `high` with the byte `low` after its point, but for that byte. */
INLINE vec high_magnitude(vec high, vec low)
{
    return (high ^ is_negative(high)) - (is_negative(high) & is_zero(low));
}

/* Adds the products' `sum`, in units of 2^(p - 24), to the finite f32 `codes`. */
INLINE vec second_stage(vec sum, vec p, vec codes, bool drops_far_sum)
{
    const factors c = unpack_floats(SEM_TYPE_F32, codes, 24);
    const vec m = max_signed(max_signed(p, c.exponent), splat((lane)-126));
    const vec is_dropped = less_signed(splat(25), m - c.exponent) & mask_if(drops_far_sum);

    /* The total is high + low / 256, in units of 2^(m - 24). */
    const vec shift = m - p;
    const vec high =
        shift_down(sum, shift) + (shift_down(signed_significand(c), m - c.exponent) & ~is_dropped);
    vec low =
        choose(less_signed(shift, splat(8)), shift_left(sum, 8 - shift), shift_down(sum, shift - 8)) & 0xff;
    const vec excess = max_signed(8 - leading_zeros(high_magnitude(high, low) | 1), (lane)-125 - m);
    low &= shift_left(splat(ALL_ONES), max_signed(excess, splat(0)));

    /* 32 bits of its magnitude, of which the last may stand for several. */
    const vec top = high_magnitude(high, low);
    const vec rest = negate_where(is_negative(high), low) & 0xff;
    const vec is_short = is_zero(top >> 24);
    const vec magnitude =
        choose(is_short, top << 8 | rest, top << 2 | rest >> 6 | (~is_zero(rest & 0x3f) & 1));
    return round_magnitude(SEM_TYPE_F32, true, false, magnitude, m - 26 - (is_short & 6)) | (high & TOP_BIT);
}

#endif
