/* The functions that the special-function unit approximates, correctly rounded, in scalar integer code.
 *
 * The series are good to more than 70 bits of the result. The hardest f32 arguments need about 60. */
#include "semantics/native/soft.h"

#define WIDE(high, low) ((uint128)UINT64_C(high) << 64 | UINT64_C(low))

/* Fixed point, unless said otherwise. */
enum {
    POINT = 126
};
#define ONE ((uint128)1 << POINT)
#define HALF_PI WIDE(0x6487ed5110b4611a, 0x62633145c06e0e68)
#define LN_2 WIDE(0x2c5c85fdf473de6a, 0xf278ece600fcbdab)
#define LOG2_E WIDE(0x5c551d94ae0bf85d, 0xdf43ff68348e9f44)

/* Below 2^SMALL, sin x and tanh x round to x. */
enum {
    SMALL = -20
};

static uint128 product(uint128 a, uint128 b)
{
    uint128 cross = (a >> 64) * (uint64_t)b / 4 + (b >> 64) * (uint64_t)a / 4;
    return (a >> 64) * (b >> 64) * 4 + (cross >> 60);
}

/* a / b, for a below b and b below 2^127. */
static uint128 quotient(uint128 a, uint128 b)
{
    uint128 result = 0;
    for (int bit = 0; bit < POINT; bit++) {
        a *= 2;
        result = 2 * result + (a >= b);
        a -= a >= b ? b : 0;
    }
    return result;
}

static uint128 shifted(uint128 value, int left)
{
    if (left <= -128 || left >= 128)
        return 0;
    return left < 0 ? value >> -left : value << left;
}

/* The exponent of the top bit. */
static int order_of(soft x)
{
    return x.exponent + soft_top_bit(x.significand);
}

static soft inexact(uint128 value, int exponent, bool negative)
{
    return (soft){value | 1, exponent, SOFT_FINITE, negative};
}

static soft unit_value(bool negative)
{
    return (soft){1, 0, SOFT_FINITE, negative};
}

/* 2^f, for f in [0, 1]. */
static uint128 power_of_fraction(uint128 f)
{
    const uint128 y = product(f, LN_2);
    uint128 sum = ONE;
    for (unsigned n = 24; n > 0; n--)
        sum = ONE + product(sum, y) / n;
    return sum;
}

/* 2^(magnitude * 2^-112), or its reciprocal. */
static soft power_of_two(uint128 magnitude, bool negative)
{
    uint128 argument = negative ? -magnitude : magnitude;
    uint128 fraction = argument << 16 >> 2;
    int whole = (int16_t)(argument >> 112);
    return (soft){power_of_fraction(fraction) | (fraction != 0), whole - POINT, SOFT_FINITE, false};
}

static soft ex2(soft x)
{
    if (x.kind == SOFT_ZERO)
        return unit_value(false);
    if (x.kind == SOFT_INFINITE)
        return soft_special(x.negative ? SOFT_ZERO : SOFT_INFINITE, false);
    /* Far out of range, but finite, so that it overflows as the operation says. */
    if (order_of(x) > 8)
        return (soft){1, x.negative ? -4096 : 4096, SOFT_FINITE, false};
    return power_of_two(shifted(x.significand, x.exponent + 112), x.negative);
}

/* log2 m = 2 log2(e) atanh((m - 1) / (m + 1)), with m from 0.75 to 1.5. */
static soft lg2(soft x)
{
    if (x.kind != SOFT_FINITE)
        return soft_special(SOFT_INFINITE, x.kind == SOFT_ZERO);
    const uint128 one = ONE / 4;
    uint128 m = x.significand << (POINT - 2 - soft_top_bit(x.significand));
    bool halved = m >= one + one / 2;
    int whole = order_of(x) + halved;
    m >>= halved;
    uint128 z = quotient(halved ? one - m : m - one, m + one);
    uint128 z_squared = product(z, z);
    uint128 sum = 0;
    for (int n = 39; n > 0; n -= 2)
        sum = ONE / (unsigned)n + product(sum, z_squared);
    uint128 fraction = product(product(sum, z), LOG2_E) >> 9;
    uint128 total = ((uint128)whole << 116) + (halved ? -fraction : fraction);
    bool negative = total >> 127;
    if (total == 0)
        return soft_special(SOFT_ZERO, false);
    return (soft){(negative ? -total : total) | (z != 0), -116, SOFT_FINITE, negative};
}

/* |x| / 2 pi modulo 1, with the point at bit 128. */
static uint128 turns_of_radians(soft x)
{
    static const uint64_t inverse_two_pi[] = {
        0, 0x28be60db9391054a, 0x7f09d5f47d4d3770, 0x36d8a5664f10e410, 0x7f9458eaf7aef158,
    };
    /* The digits above these give whole turns. */
    unsigned first = (unsigned)(x.exponent + 64);
    const uint64_t *digits = &inverse_two_pi[first / 64];
    uint128 window = ((uint128)digits[0] << 64 | digits[1]) << first % 64;
    return (window | (uint128)digits[2] >> (64 - first % 64)) * x.significand;
}

/* sin(angle) / angle, up to pi / 2. */
static uint128 sine_ratio(uint128 angle)
{
    const uint128 square = product(angle, angle);
    uint128 sum = ONE;
    for (unsigned n = 32; n > 0; n -= 2)
        sum = ONE - product(sum, square) / ((uint128)n * (n + 1));
    return sum;
}

static soft sine(soft x, bool cosine, bool in_turns)
{
    if (x.kind == SOFT_INFINITE)
        return soft_special(SOFT_NAN, false);
    if (x.kind == SOFT_ZERO || order_of(x) < (in_turns ? 2 * SMALL : SMALL)) {
        if (in_turns && x.kind == SOFT_FINITE)
            x = inexact(x.significand * (HALF_PI >> 28), x.exponent + 30 - POINT, x.negative);
        return cosine ? unit_value(false) : x;
    }
    uint128 turns =
        (in_turns ? shifted(x.significand, x.exponent + 128) : turns_of_radians(x)) + (cosine ? ONE : 0);
    uint128 quarter = turns & ONE ? ONE - turns % ONE : turns % ONE;
    if (quarter == 0)
        return soft_special(SOFT_ZERO, x.negative && !cosine);
    uint128 angle = product(quarter, HALF_PI);
    return inexact(product(angle, sine_ratio(angle)), -POINT, (turns >> 127) != (x.negative && !cosine));
}

/* (1 - t) / (1 + t) for t = exp(-2 |x|). */
static soft hyperbolic_tangent(soft x)
{
    if (x.kind == SOFT_ZERO || (x.kind == SOFT_FINITE && order_of(x) < SMALL))
        return x;
    if (x.kind == SOFT_INFINITE || order_of(x) > 3)
        return unit_value(x.negative);
    soft power = power_of_two(product(shifted(x.significand, x.exponent + 113), LOG2_E), true);
    uint128 t = shifted(power.significand, power.exponent + POINT);
    return inexact(quotient(ONE - t, ONE + t), -POINT, x.negative);
}

/* The root of a quotient cut to twice the digits is the true root, cut. */
static soft reciprocal_root(soft x)
{
    if (x.kind != SOFT_FINITE)
        return soft_special(x.kind == SOFT_ZERO ? SOFT_INFINITE : SOFT_ZERO, x.negative);
    int top = soft_top_bit(x.significand);
    int half = (order_of(x) - (order_of(x) & 1)) / 2;
    uint128 m = x.significand << (64 - top + (order_of(x) & 1));
    if (m == (uint128)1 << 64)
        return (soft){1, -half, SOFT_FINITE, false};
    uint128 square = quotient((uint128)1 << 64, m);
    uint64_t root = 0;
    for (uint64_t bit = UINT64_C(1) << 62; bit; bit /= 2)
        root |= (uint128)(root | bit) * (root | bit) <= square ? bit : 0;
    return inexact(root, -half - POINT / 2, false);
}

static soft evaluate(const sem_op *op, soft x)
{
    bool needs_positive = op->curve == SEM_CURVE_RSQ || op->curve == SEM_CURVE_LG2;
    if (x.kind == SOFT_NAN || (needs_positive && x.negative && x.kind != SOFT_ZERO))
        return soft_special(SOFT_NAN, false);
    switch (op->curve) {
    case SEM_CURVE_RSQ:
        return reciprocal_root(x);
    case SEM_CURVE_EX2:
        return ex2(x);
    case SEM_CURVE_LG2:
        return lg2(x);
    case SEM_CURVE_TANH:
        return hyperbolic_tangent(x);
    default:
        if (op->limits_turns && x.kind == SOFT_FINITE && order_of(x) >= 8 &&
            (order_of(x) > 8 || (x.significand & (x.significand - 1))))
            x = soft_special(SOFT_ZERO, false);
        return sine(x, op->curve == SEM_CURVE_COS, op->code == SEM_CODE_SFU);
    }
}

uint64_t gpusem_soft_ideal(const sem_op *operation, uint64_t a, uint64_t b)
{
    const unsigned pad = sem_format_of(operation->a)->pad;
    sem_op op = *operation;
    op.rounding = SEM_ROUNDING_RN;
    a >>= pad;
    if (op.curve != SEM_CURVE_RCP && op.curve != SEM_CURVE_SQRT)
        return gpusem_soft_pack(&op, evaluate(&op, gpusem_soft_unpack(&op, a)), a) << pad;
    op.code = op.curve == SEM_CURVE_RCP ? SEM_CODE_RCP : SEM_CODE_SQRT;
    if (operation->code == SEM_CODE_SFU_DIVIDE)
        op.code = SEM_CODE_FDIV;
    return gpusem_soft_arithmetic(&op, a, b, 0) << pad;
}
