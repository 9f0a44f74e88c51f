/* The functions that the special-function unit approximates, correctly rounded, on the host's floating-point
 * unit. Each is evaluated in f64 to better than 2^-41 of its value. Where everything within DOUBT of that
 * rounds alike, the result is known; the other lanes, about one in 10,000, take the scalar code of ideal.c.
 */
#include "semantics/native/host_float.h"

#define DOUBT 0x1p-38
#define NARROW_DOUBT 0x1p-21 /* for 16-bit types, so that it survives the rounding to f32 */

#define PI 0x1.921fb54442d18p+1
#define PI_REST 0x1.1a62633145c07p-53
#define LN_2 0x1.62e42fefa39efp-1
#define LOG2_E 0x1.71547652b82fep+0

/* Adding this rounds to an integer, and leaves it in the low bits. */
#define ROUNDER 0x1.8p52

enum {
    F32_EX2_LIMIT = 0x43480000,     /* 200: every type has overflowed or underflowed by then */
    F32_TANH_LIMIT = 0x41a00000,    /* 20: the result has long been 1 */
    F32_RADIANS_LIMIT = 0x4e800000, /* 2^30: two f64 of pi are enough up to here */
    F32_TURNS_LIMIT = 0x43800000,   /* 256, for `limits_turns` */
    F32_ROOT_HALF = 0x3f3504f3,
};

typedef uint64_t double_bits __attribute__((vector_size(VECTOR_BYTES)));

INLINE double_vec all(double value)
{
    return value - (double_vec){0};
}

/* The coefficients start with the constant term. Even and odd terms are two chains, which overlap. */
#define POLYNOMIAL(x, coefficients) polynomial(x, coefficients, sizeof(coefficients) / sizeof *(coefficients))
INLINE double_vec polynomial(double_vec x, const double *coefficients, size_t count)
{
    const double_vec square = x * x;
    double_vec even = all(coefficients[count - 2]);
    double_vec odd = all(coefficients[count - 1]);
#pragma GCC unroll 8
    for (size_t i = count - 2; i > 0; i -= 2) {
        even = double_fma(even, square, all(coefficients[i - 2]));
        odd = double_fma(odd, square, all(coefficients[i - 1]));
    }
    return double_fma(odd, x, even);
}

/* 2^x as power * (1 + excess), which keeps the digits of 2^x - 1 too. */
typedef struct exponential {
    double_vec power, excess;
} exponential;

INLINE exponential exponential_of(double_vec x)
{
    static const double series[] = {1,           1. / 2,       1. / 6,        1. / 24,
                                    1. / 120,    1. / 720,     1. / 5040,     1. / 40320,
                                    1. / 362880, 1. / 3628800, 1. / 39916800, 1. / 479001600};
    const double_vec rounded = x + ROUNDER;
    const double_vec t = (x - (rounded - ROUNDER)) * LN_2;
    return (exponential){(double_vec)(((double_bits)rounded + 1023) << 52), t * POLYNOMIAL(t, series)};
}

/* sin(angle + n pi), for an angle within pi / 2, and with n in the low bits of `rounded`. */
INLINE double_vec sine_of(double_vec angle, double_vec rounded)
{
    static const double series[] = {1,
                                    -1. / 6,
                                    1. / 120,
                                    -1. / 5040,
                                    1. / 362880,
                                    -1. / 39916800,
                                    1. / 6227020800,
                                    -1. / 1307674368000,
                                    1. / 355687428096000,
                                    -1. / 121645100408832000.};
    const double_vec y = angle * POLYNOMIAL(angle * angle, series);
    return (double_vec)((double_bits)y ^ (double_bits)rounded << 63);
}

/* `extra` is lg2's exponent, and for the sine the half turns that make it a cosine. */
INLINE double_vec estimate(unsigned curve, bool in_turns, double_vec x, double_vec extra)
{
    if (curve == SEM_CURVE_RSQ)
        return 1 / double_sqrt(x);
    if (curve == SEM_CURVE_EX2) {
        const exponential e = exponential_of(x);
        return double_fma(e.power, e.excess, e.power);
    }
    if (curve == SEM_CURVE_TANH) {
        const exponential e = exponential_of(x * (2 * LOG2_E));
        const double_vec less_one = double_fma(e.power, e.excess, e.power - 1);
        return less_one / (less_one + 2);
    }
    if (curve == SEM_CURVE_LG2) {
        static const double atanh_series[] = {1, 1. / 3, 1. / 5, 1. / 7, 1. / 9, 1. / 11, 1. / 13, 1. / 15};
        const double_vec z = (x - 1) / (x + 1);
        return double_fma(z * (2 * LOG2_E), POLYNOMIAL(z * z, atanh_series), extra);
    }
    const double_vec rounded = double_fma(x, all(in_turns ? 2 : 1 / PI), extra) + ROUNDER;
    const double_vec half_turns = extra - (rounded - ROUNDER);
    if (in_turns)
        return sine_of(double_fma(x, all(2), half_turns) * PI, rounded);
    return sine_of(double_fma(half_turns, all(PI_REST), double_fma(half_turns, all(PI), x)), rounded);
}

/* f32 bits. The true value rounds to something from `low` to `high`, unless the lane is `unsure`. */
typedef struct bounds {
    vec low, high, unsure;
} bounds;

INLINE bounds bracket(unsigned curve, bool in_turns, double doubt, vec x, real_vec extra)
{
    const double_vec y[] = {
        estimate(curve, in_turns, to_doubles((real_vec)x, false), to_doubles(extra, false)),
        estimate(curve, in_turns, to_doubles((real_vec)x, true), to_doubles(extra, true))};
    return (bounds){(vec)from_doubles(y[0] * (1 - doubt), y[1] * (1 - doubt)),
                    (vec)from_doubles(y[0] * (1 + doubt), y[1] * (1 + doubt)), splat(0)};
}

INLINE bounds replace(bounds y, vec mask, vec value)
{
    return (bounds){choose(mask, value, y.low), choose(mask, value, y.high), y.unsure};
}

INLINE bounds with_sign(bounds y, vec sign)
{
    return (bounds){y.low ^ sign, y.high ^ sign, y.unsure};
}

INLINE bounds logarithm(double doubt, vec a)
{
    const vec is_subnormal = less_signed(a, splat(LANE_FLOAT.min_normal));
    const vec normal = choose(is_subnormal, (vec)real_of_integer(a), a);
    const vec exponent = (vec)((signed_vec)(normal - F32_ROOT_HALF) >> 23);
    const bounds y = bracket(SEM_CURVE_LG2, false, doubt, normal - (exponent << 23),
                             real_of_integer(exponent - (is_subnormal & 149)));
    const vec is_special = ~less_unsigned(a - 1, splat(LANE_FLOAT.largest));
    return replace(y, is_special,
                   choose(is_zero(a << 1), splat(TOP_BIT | LANE_FLOAT.last_number), a | is_negative(a)));
}

INLINE bounds sine(const sem_op *op, bool in_turns, double doubt, vec a)
{
    const bool is_cosine = op->curve == SEM_CURVE_COS;
    const vec is_finite = less_signed(a & LANE_FLOAT.magnitude, splat(LANE_FLOAT.last_number));
    if (op->limits_turns)
        a &= ~(less_signed(splat(F32_TURNS_LIMIT), a & LANE_FLOAT.magnitude) & is_finite);
    real_vec x = (real_vec)(a & LANE_FLOAT.magnitude);
    if (in_turns)
        x -= host_floor(x);
    bounds y = bracket(SEM_CURVE_SIN, in_turns, doubt, (vec)x, (real_vec){0} + (is_cosine ? 0.5F : 0));
    y = replace(y, is_zero(y.high << 1), splat(0));
    if (!in_turns)
        y.unsure = less_signed(splat(F32_RADIANS_LIMIT), (vec)x) & is_finite;
    return with_sign(y, a & (is_cosine ? 0 : TOP_BIT));
}

/* f32 has more than twice the digits of a 16-bit type, so a quotient or a root may be rounded twice. */
INLINE bounds rounded_once(real_vec y)
{
    return (bounds){(vec)y, (vec)y, splat(0)};
}

INLINE bounds evaluate(const sem_op *op, unsigned curve, double doubt, vec a, vec b)
{
    const vec magnitude = a & LANE_FLOAT.magnitude;
    const vec nan = host_is_nan((real_vec)a);
    const real_vec none = {0};
    switch (curve) {
    case SEM_CURVE_RCP:
        return rounded_once(op->code == SEM_CODE_SFU_DIVIDE ? (real_vec)a / (real_vec)b : 1 / (real_vec)a);
    case SEM_CURVE_SQRT:
        return rounded_once(host_sqrt((real_vec)a));
    case SEM_CURVE_RSQ:
        return bracket(curve, false, doubt, a, none);
    case SEM_CURVE_EX2:
        return bracket(curve, false, doubt, min_signed(magnitude, splat(F32_EX2_LIMIT)) | (a & TOP_BIT) | nan,
                       none);
    case SEM_CURVE_LG2:
        return logarithm(doubt, a);
    case SEM_CURVE_TANH:
        return with_sign(
            bracket(curve, false, doubt, min_signed(magnitude, splat(F32_TANH_LIMIT)) | nan, none),
            a & TOP_BIT);
    default:
        return op->code == SEM_CODE_SFU ? sine(op, true, doubt, a) : sine(op, false, doubt, a);
    }
}

INLINE vec widen(unsigned type, vec codes)
{
    real_vec halves[2];
    if (type != SEM_TYPE_F16)
        return type == SEM_TYPE_BF16 ? codes << 16 : codes;
    widen_f16_pairs(codes, halves);
    return (vec)halves[0];
}

/* To nearest even; anything for a NaN. */
INLINE vec narrow(unsigned type, vec a)
{
    uint16_t halves[LANES];
    if (type != SEM_TYPE_F16)
        return type == SEM_TYPE_BF16 ? (a + 0x7fff + (a >> 16 & 1)) >> 16 : a;
    store_f16(halves, 0, a);
    return load_bytes(halves, sizeof *halves);
}

static __attribute__((noinline, cold)) vec settle(const sem_op *op, vec unsure, vec a, vec b, vec d)
{
    for (size_t i = 0; i < LANES; i++) {
        if (unsure[i])
            d[i] = (lane)gpusem_soft_ideal(op, a[i], b[i]);
    }
    return d;
}

INLINE void run(const sem_op *op, const void *const *in, void *out, size_t count, unsigned type,
                unsigned curve)
{
    const float_codes codes = codes_of(type);
    const size_t bytes = bytes_of(type);
    const size_t total = count * op->elements;
    const void *const a_array = in[0];
    const void *const b_array = curve == SEM_CURVE_RCP && op->inputs > 1 ? in[1] : NULL;
    const host_state saved = enter_host(SEM_ROUNDING_RN, SEM_FLUSH_NONE);
    for (size_t i = 0; i < total; i += LANES) {
        const vec a = load_at(a_array, i, bytes);
        const vec b = b_array ? load_at(b_array, i, bytes) : splat(0);
        const bounds y =
            evaluate(op, curve, type == SEM_TYPE_F32 ? DOUBT : NARROW_DOUBT,
                     widen(type, flush_input(op, codes, a)), widen(type, flush_input(op, codes, b)));
        const vec nan = host_is_nan((real_vec)y.low);
        vec d = narrow(type, y.low);
        vec unsure = ~equal(d, narrow(type, y.high));
        if (op->flush & SEM_FLUSH_RESULT) {
            /* With an unbounded exponent, the least normal number might have been something less. */
            unsure |= equal(d & codes.magnitude, splat(codes.min_normal));
            d = flush_below(codes, d, codes.min_normal);
        } else if (type == SEM_TYPE_BF16) {
            /* A subnormal f32 is too coarse to keep NARROW_DOUBT. */
            unsure |= less_unsigned((y.low & LANE_FLOAT.magnitude) - 1, splat(LANE_FLOAT.min_normal));
        }
        if (type == SEM_TYPE_F16 && op->stays_finite)
            unsure |= equal(d & codes.magnitude, splat(codes.last_number));
        unsure = (unsure & ~nan) | y.unsure;
        if (__builtin_expect(any(nan | unsure), false))
            d = settle(op, unsure, a, b, choose(nan, nan_value(op, codes, a, b, splat(0)), d));
        store_at(out, i, bytes, d);
    }
    leave_host(saved);
}

#define F32_KERNEL(name, curve)                                                                        \
    static void name##_kernel(const sem_op *op, const void *const *in, void *const *out, size_t count) \
    {                                                                                                  \
        run(op, in, out[0], count, SEM_TYPE_F32, curve);                                               \
    }

F32_KERNEL(rcp, SEM_CURVE_RCP)
F32_KERNEL(rsq, SEM_CURVE_RSQ)
F32_KERNEL(sqrt, SEM_CURVE_SQRT)
F32_KERNEL(ex2, SEM_CURVE_EX2)
F32_KERNEL(lg2, SEM_CURVE_LG2)
F32_KERNEL(sine, SEM_CURVE_SIN)
F32_KERNEL(tanh, SEM_CURVE_TANH)

static void half_kernel(const sem_op *op, const void *const *in, void *const *out, size_t count)
{
    run(op, in, out[0], count, op->a == SEM_TYPE_F16 ? SEM_TYPE_F16 : SEM_TYPE_BF16, op->curve);
}

native_kernel *NATIVE_BINDER(ideal)(const sem_op *op)
{
    static native_kernel *const f32_kernels[] = {
        [SEM_CURVE_RCP] = rcp_kernel,  [SEM_CURVE_RSQ] = rsq_kernel,   [SEM_CURVE_SQRT] = sqrt_kernel,
        [SEM_CURVE_EX2] = ex2_kernel,  [SEM_CURVE_LG2] = lg2_kernel,   [SEM_CURVE_SIN] = sine_kernel,
        [SEM_CURVE_COS] = sine_kernel, [SEM_CURVE_TANH] = tanh_kernel,
    };
    if (!sem_uses_sfu(op) || op->clamp || op->d != op->a)
        return NULL;
    if (op->a == SEM_TYPE_F32)
        return f32_kernels[op->curve];
    return op->a == SEM_TYPE_F16 || op->a == SEM_TYPE_BF16 ? half_kernel : NULL;
}
