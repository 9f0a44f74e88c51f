/* The fenv contender: what a simulator does without this library. */
#include "contenders.h"

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdint.h>

static float flush(float value)
{
    return fabsf(value) < FLT_MIN ? copysignf(0, value) : value;
}

/* These two take only the normal, positive values that the benchmark uses. */
static double from_half(uint32_t bits)
{
    return ldexp((bits & 0x3ff) + 0x400, (int)(bits >> 10 & 0x1f) - 25);
}

static uint32_t to_half(double value)
{
    int exponent = 0;
    double fraction = frexp(value, &exponent);
    return ((uint32_t)(exponent + 13) << 10) + (uint32_t)nearbyint(fraction * 0x800);
}

static uint32_t half_fma(uint32_t a, uint32_t b, uint32_t c)
{
    return to_half(fma(from_half(a), from_half(b), from_half(c)));
}

/* The volatile accesses stop the compiler from moving the arithmetic across the mode switches. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type */
#define CONTENDER(name, type, mode, expression)                                                    \
    void fenv_##name(const void *a_array, const void *b_array, const void *c_array, void *d_array, \
                     size_t count)                                                                 \
    {                                                                                              \
        const volatile type *const in[] = {a_array, b_array, c_array};                             \
        for (size_t i = 0; i < count; i++) {                                                       \
            int saved = fegetround();                                                              \
            fesetround(mode);                                                                      \
            const type x[] = {in[0][i], in[1][i], in[2][i]};                                       \
            ((volatile type *)d_array)[i] = (expression);                                          \
            fesetround(saved);                                                                     \
        }                                                                                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

CONTENDER(fma_rn_f32, float, FE_TONEAREST, fmaf(x[0], x[1], x[2]))
CONTENDER(fma_rz_ftz_f32, float, FE_TOWARDZERO, flush(fmaf(flush(x[0]), flush(x[1]), flush(x[2]))))
CONTENDER(add_rm_f64, double, FE_DOWNWARD, x[0] + x[1])
CONTENDER(fma_rp_f64, double, FE_UPWARD, fma(x[0], x[1], x[2]))
CONTENDER(div_rn_f32, float, FE_TONEAREST, x[0] / x[1])
CONTENDER(fma_rn_f16x2, uint32_t, FE_TONEAREST,
          half_fma(x[0], x[1], x[2]) | half_fma(x[0] >> 16, x[1] >> 16, x[2] >> 16) << 16)
CONTENDER(add_rn_f32, float, FE_TONEAREST, x[0] + x[1])
CONTENDER(mul_rp_ftz_f32, float, FE_UPWARD, flush(flush(x[0]) * flush(x[1])))
CONTENDER(mul_rn_f64, double, FE_TONEAREST, x[0] * x[1])
CONTENDER(div_rz_f64, double, FE_TOWARDZERO, x[0] / x[1])
