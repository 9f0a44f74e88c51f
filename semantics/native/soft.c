/* Software floating point on 128-bit integers: add, multiply, fma, divide, square root, and rounding. */
#include "semantics/native/soft.h"

static const soft one = {1, 0, SOFT_FINITE, false};
static const soft invalid = {0, 0, SOFT_NAN, false};

static inline uint64_t sign_bit(const sem_format *format)
{
    return UINT64_C(1) << (format->bits - 1);
}

static inline uint64_t hidden_bit(const sem_format *format)
{
    return UINT64_C(1) << format->fraction_bits;
}

static inline uint64_t infinity(const sem_format *format)
{
    return sign_bit(format) - hidden_bit(format);
}

static inline int bias(const sem_format *format)
{
    return (1 << (format->exponent_bits - 1)) - 1;
}

static inline soft unpack(const sem_op *op, unsigned type, uint64_t bits)
{
    const sem_format *format = sem_format_of(type);
    bool negative = (bits & sign_bit(format)) != 0;
    uint64_t magnitude = bits & (sign_bit(format) - 1);
    if (magnitude >= infinity(format))
        return soft_special(magnitude == infinity(format) ? SOFT_INFINITE : SOFT_NAN, negative);
    int field = (int)(magnitude >> format->fraction_bits);
    if (field == 0 && (magnitude == 0 || (op->flush & SEM_FLUSH_INPUTS)))
        return soft_special(SOFT_ZERO, negative);
    int above_subnormal = field > 0 ? field - 1 : 0;
    return (soft){magnitude - ((uint64_t)above_subnormal << format->fraction_bits),
                  above_subnormal + 1 - bias(format) - format->fraction_bits, SOFT_FINITE, negative};
}

/* The same value with the significand's top bit raised to `position`. */
static inline soft raised(soft x, int position)
{
    int shift = position - soft_top_bit(x.significand);
    x.significand <<= shift;
    x.exponent -= shift;
    return x;
}

static inline uint128 shift_right_sticky(uint128 value, int count)
{
    if (count >= 128)
        return value != 0;
    return value >> count | (value >> count << count != value);
}

static inline soft multiply(soft a, soft b)
{
    bool negative = a.negative != b.negative;
    if (a.kind == SOFT_FINITE && b.kind == SOFT_FINITE) {
        uint128 product = (uint128)(uint64_t)a.significand * (uint64_t)b.significand;
        return (soft){product, a.exponent + b.exponent, SOFT_FINITE, negative};
    }
    enum soft_kind kind = a.kind > b.kind ? a.kind : b.kind;
    return kind == SOFT_INFINITE && (a.kind == SOFT_ZERO || b.kind == SOFT_ZERO)
               ? invalid
               : soft_special(kind, negative);
}

static inline soft add(soft a, soft b, unsigned rounding)
{
    const soft cancelled = soft_special(SOFT_ZERO, rounding == SEM_ROUNDING_RM);
    if (a.kind == b.kind && a.kind != SOFT_FINITE && a.negative != b.negative)
        return a.kind == SOFT_ZERO ? cancelled : invalid;
    if (a.kind >= SOFT_INFINITE || b.kind >= SOFT_INFINITE)
        return a.kind > b.kind ? a : b;
    if (a.kind == SOFT_ZERO || b.kind == SOFT_ZERO)
        return a.kind == SOFT_ZERO ? b : a;

    /* A product has at most 106 bits, so a term that loses bits here cannot cancel the other. */
    a = raised(a, 125);
    b = raised(b, 125);
    bool swap = b.exponent > a.exponent || (b.exponent == a.exponent && b.significand > a.significand);
    soft large = swap ? b : a;
    soft small = swap ? a : b;
    uint128 aligned = shift_right_sticky(small.significand, large.exponent - small.exponent);
    large.significand += a.negative == b.negative ? aligned : -aligned;
    return large.significand ? large : cancelled;
}

static inline soft divide(soft a, soft b)
{
    if (a.kind != SOFT_FINITE || b.kind != SOFT_FINITE) {
        static const enum soft_kind inverse[] = {SOFT_FINITE, SOFT_INFINITE, SOFT_ZERO, SOFT_NAN};
        b.kind = inverse[b.kind];
        return multiply(a, b);
    }
    a = raised(a, 126);
    b = raised(b, 63);
    uint128 quotient = a.significand / b.significand;
    bool inexact = quotient * b.significand != a.significand;
    return (soft){quotient | inexact, a.exponent - b.exponent, SOFT_FINITE, a.negative != b.negative};
}

/* Digit by digit, to a few more bits than the format holds. */
static inline soft square_root(soft a, const sem_format *format)
{
    if (a.kind != SOFT_ZERO && a.negative)
        return invalid;
    if (a.kind != SOFT_FINITE)
        return a;
    int digits = format->fraction_bits + 4;
    a = raised(a, 2 * digits - 2);
    if (a.exponent % 2 != 0)
        a = raised(a, 2 * digits - 1);
    uint64_t root = 0;
    uint64_t remainder = 0;
    for (int digit = digits - 1; digit >= 0; digit--) {
        remainder = remainder << 2 | ((uint64_t)(a.significand >> (2 * digit)) & 3);
        uint64_t trial = root << 2 | 1;
        uint64_t fits = remainder >= trial;
        remainder -= trial & -fits;
        root = root << 1 | fits;
    }
    return (soft){root | (remainder != 0), a.exponent / 2, SOFT_FINITE, false};
}

static inline uint64_t round_finite(const sem_op *op, const sem_format *format, soft x)
{
    bool away = op->rounding == (x.negative ? SEM_ROUNDING_RM : SEM_ROUNDING_RP);
    bool nearest = op->rounding == SEM_ROUNDING_RN;
    uint64_t overflow = infinity(format) - (op->stays_finite || !(nearest || away));
    x = raised(x, 127);
    int field = x.exponent + 127 + bias(format);
    if (field > 2 * bias(format))
        return overflow;

    bool flushes = op->flush & SEM_FLUSH_RESULT;
    if (flushes && field < 0)
        return 0;
    int denormalize = field < 1 && !flushes ? 1 - field : 0;
    uint64_t with_two_more =
        (uint64_t)shift_right_sticky(x.significand, 125 - format->fraction_bits + denormalize);
    uint64_t increment = nearest ? 1 + (with_two_more >> 2 & 1) : 3 * (uint64_t)away;
    uint64_t code = ((with_two_more + increment) >> 2) - hidden_bit(format) +
                    ((uint64_t)(field + denormalize) << format->fraction_bits);
    if (flushes && code < hidden_bit(format))
        return 0;
    return code >= infinity(format) ? overflow : code;
}

uint64_t gpusem_soft_round(const sem_op *op, uint64_t significand, int exponent)
{
    return round_finite(op, sem_format_of(op->d), (soft){significand, exponent, SOFT_FINITE, false});
}

static uint64_t nan_result(const sem_op *op, const sem_format *format, uint64_t a, uint64_t b, uint64_t c)
{
    if (op->nan == SEM_NAN_CANONICAL)
        return sign_bit(format) - 1;
    b ^= op->negates_nan ? sign_bit(format) : 0;
    const uint64_t abc[] = {a, b, c};
    const uint64_t bca[] = {b, c, a};
    const uint64_t *order = op->nan == SEM_NAN_BCA ? bca : abc;
    uint64_t quiet = hidden_bit(format) >> 1;
    for (int i = 0; i < 3; i++) {
        if ((order[i] & ~sign_bit(format)) > infinity(format))
            return op->keeps_signalling ? order[i] : order[i] | quiet;
    }
    return sign_bit(format) | infinity(format) | quiet;
}

static inline soft compute(const sem_op *op, uint64_t a_bits, uint64_t b_bits, uint64_t c_bits)
{
    soft a = unpack(op, op->a, a_bits);
    if (op->code == SEM_CODE_SQRT)
        return square_root(a, sem_format_of(op->d));
    if (op->code == SEM_CODE_RCP)
        return divide(one, a);
    soft b = unpack(op, op->b, b_bits);
    if (op->code == SEM_CODE_FDIV)
        return divide(a, b);
    if (op->zero_wins && (a.kind == SOFT_ZERO || b.kind == SOFT_ZERO))
        a = b = soft_special(SOFT_ZERO, false);
    a.exponent += sem_exponent_of(op->power);
    if (op->code == SEM_CODE_FMUL)
        return multiply(a, b);
    if (op->code == SEM_CODE_FMA) {
        a = multiply(a, b);
        b = unpack(op, op->c, c_bits);
    }
    b.negative ^= op->code == SEM_CODE_FSUB;
    return add(a, b, op->rounding);
}

static inline uint64_t pack(const sem_op *op, soft x, uint64_t a, uint64_t b, uint64_t c)
{
    const sem_format *format = sem_format_of(op->d);
    if (x.kind == SOFT_NAN)
        return op->clamp == SEM_CLAMP_UNIT ? 0 : nan_result(op, format, a, b, c);
    if (x.negative && op->clamp != SEM_CLAMP_NONE)
        return 0;

    uint64_t magnitude = x.kind == SOFT_INFINITE ? infinity(format) : 0;
    if (x.kind == SOFT_FINITE)
        magnitude = round_finite(op, format, x);
    uint64_t unit = (uint64_t)bias(format) << format->fraction_bits;
    if (op->clamp == SEM_CLAMP_UNIT && magnitude > unit)
        return unit;
    return x.negative ? magnitude | sign_bit(format) : magnitude;
}

uint64_t gpusem_soft_scaled(const sem_op *op, uint64_t a, uint64_t b, uint64_t c, int scale)
{
    soft result = compute(op, a, b, c);
    result.exponent += scale;
    if (result.kind != SOFT_NAN || !(op->invalid_first || op->zero_wins))
        return pack(op, result, a, b, c);
    /* Some inputs are out of the running for the NaN's bits. */
    const soft factors[] = {unpack(op, op->a, a), unpack(op, op->b, b)};
    if (op->zero_wins && (factors[0].kind == SOFT_ZERO || factors[1].kind == SOFT_ZERO))
        a = b = 0;
    else if (op->invalid_first && multiply(factors[0], factors[1]).kind == SOFT_NAN)
        c = 0;
    return pack(op, result, a, b, c);
}

uint64_t gpusem_soft_arithmetic(const sem_op *op, uint64_t a, uint64_t b, uint64_t c)
{
    if (op->zero_on_fill && (a == SEM_FILL_NAN || b == SEM_FILL_NAN))
        return 0;
    if (op->code != SEM_CODE_MAD)
        return gpusem_soft_scaled(op, a, b, c, 0);
    sem_op step = *op;
    step.code = SEM_CODE_FMUL;
    step.inputs = 2;
    const uint64_t product = gpusem_soft_scaled(&step, a, b, 0, 0);
    step.code = SEM_CODE_FADD;
    step.zero_wins = 0;
    return gpusem_soft_scaled(&step, product, c, 0, 0);
}

soft gpusem_soft_unpack(const sem_op *op, uint64_t a)
{
    return unpack(op, op->a, a);
}

uint64_t gpusem_soft_pack(const sem_op *op, soft result, uint64_t a)
{
    return pack(op, result, a, 0, 0);
}
