/* Decodes any number format into MPFR, and rounds, flushes and clamps back into it. The one rounding routine,
 * and the bits of NaN results. */
#include "semantics/reference/real.h"

#define HALF (UINT64_C(1) << 63)

static unsigned magnitude_bits(const sem_format *format)
{
    return (unsigned)format->exponent_bits + format->fraction_bits;
}

static uint64_t magnitude_of(const sem_format *format, uint64_t bits)
{
    return bits >> format->pad & sem_ones(magnitude_bits(format));
}

static bool is_negative(const sem_format *format, uint64_t bits)
{
    return format->is_signed && (bits >> (format->pad + format->bits - 1) & 1);
}

static uint64_t largest_finite(const sem_format *format)
{
    if (format->specials == SEM_SPECIALS_IEEE)
        return (sem_ones(format->exponent_bits) << format->fraction_bits) - 1;
    return sem_ones(magnitude_bits(format)) - (format->specials == SEM_SPECIALS_NAN_ONLY);
}

static uint64_t assemble(const sem_format *format, bool negative, uint64_t magnitude)
{
    uint64_t sign = sem_ones(magnitude_bits(format)) + 1;
    return (negative ? sign | magnitude : magnitude) << format->pad;
}

static void set_special(ref_real *real, int kind, bool negative)
{
    real->significand = 0;
    mpfr_custom_init_set(real->value, negative ? -kind : kind, 0, 64, &real->significand);
}

/* Sets `real` to integer * 2^scale. */
static void set_scaled(ref_real *real, bool negative, uint64_t integer, int scale)
{
    if (integer == 0) {
        set_special(real, MPFR_ZERO_KIND, negative);
        return;
    }
    int spare = __builtin_clzll(integer);
    real->significand = integer << spare;
    mpfr_custom_init_set(real->value, negative ? -MPFR_REGULAR_KIND : MPFR_REGULAR_KIND, scale + 64 - spare,
                         64, &real->significand);
}

void gpusem_ref_init(ref_real *real)
{
    set_special(real, MPFR_NAN_KIND, false);
}

bool gpusem_ref_is_subnormal(unsigned type, uint64_t bits)
{
    const sem_format *format = sem_format_of(type);
    uint64_t magnitude = magnitude_of(format, bits);
    return magnitude != 0 && magnitude <= sem_ones(format->fraction_bits);
}

static inline __attribute__((always_inline)) void decode(ref_real *real, const sem_op *op, unsigned type,
                                                         uint64_t bits)
{
    const sem_format *format = sem_format_of(type);
    bool negative = is_negative(format, bits);
    if (!sem_is_float(type)) {
        set_scaled(real, negative, (negative ? -bits : bits) & sem_ones(format->bits), 0);
        return;
    }

    uint64_t magnitude = magnitude_of(format, bits);
    uint64_t fraction = magnitude & sem_ones(format->fraction_bits);
    int field = (int)(magnitude >> format->fraction_bits);
    int scale = -sem_bias(format) - format->fraction_bits;
    if (format->specials == SEM_SPECIALS_FNUZ && negative && magnitude == 0) {
        gpusem_ref_init(real);
    } else if (magnitude > largest_finite(format)) {
        bool infinite = format->specials == SEM_SPECIALS_IEEE && fraction == 0;
        set_special(real, infinite ? MPFR_INF_KIND : MPFR_NAN_KIND, negative);
    } else if (field > 0 || format->fraction_bits == 0) {
        set_scaled(real, negative, fraction + (UINT64_C(1) << format->fraction_bits), field + scale);
    } else {
        set_scaled(real, negative, op->flush & SEM_FLUSH_INPUTS ? 0 : fraction, 1 + scale);
    }
}

/* f32 and f64, the commonest types, have their own copies with the format's constants folded. */
void gpusem_ref_decode(ref_real *real, const sem_op *op, unsigned type, uint64_t bits)
{
    if (type == SEM_TYPE_F32)
        decode(real, op, SEM_TYPE_F32, bits);
    else if (type == SEM_TYPE_F64)
        decode(real, op, SEM_TYPE_F64, bits);
    else
        decode(real, op, type, bits);
}

/* Whether a magnitude goes up. `dropped` is the fraction of a last place that is cut off. */
static bool rounds_up(unsigned rounding, bool negative, bool odd, uint64_t dropped, uint64_t noise)
{
    switch (rounding) {
    case SEM_ROUNDING_RN:
        return dropped > HALF || (dropped == HALF && odd);
    case SEM_ROUNDING_RNA:
        return dropped >= HALF;
    case SEM_ROUNDING_RP:
        return dropped != 0 && !negative;
    case SEM_ROUNDING_RM:
        return dropped != 0 && negative;
    case SEM_ROUNDING_RS:
        return dropped > UINT64_MAX - noise;
    default:
        return false;
    }
}

/* The magnitude code of a finite, non-zero number; above largest_finite() on overflow. */
static inline __attribute__((always_inline)) uint64_t round_magnitude(const sem_op *op,
                                                                      const sem_format *format,
                                                                      mpfr_srcptr number, bool negative,
                                                                      bool inexact, uint64_t noise)
{
    uint64_t significand = *(const mp_limb_t *)mpfr_custom_get_significand(number);
    long field = mpfr_get_exp(number) - 1 + sem_bias(format);
    if (field > (long)sem_ones(format->exponent_bits))
        return UINT64_MAX;
    if (field < 0 && format->fraction_bits == 0)
        return 0;

    bool unbounded = (op->flush & SEM_FLUSH_RESULT) || format->fraction_bits == 0;
    long drop = 63 - format->fraction_bits;
    if (field < 1 && !unbounded) {
        drop += 1 - field;
        field = 1;
    }
    uint64_t kept = 0;
    uint64_t dropped = 1;
    if (drop < 64) {
        kept = significand >> drop;
        dropped = significand << (64 - drop) | inexact;
    } else if (drop < 128) {
        bool lost = inexact || (significand & sem_ones((unsigned)drop - 64)) != 0;
        dropped = significand >> (drop - 64) | lost;
    }
    kept += rounds_up(op->rounding, negative, kept % 2, dropped, noise);

    uint64_t hidden = UINT64_C(1) << format->fraction_bits;
    if (kept == 2 * hidden) {
        kept = hidden;
        field++;
    }
    if (kept < hidden)
        return kept;
    return field < 1 ? 0 : (uint64_t)field << format->fraction_bits | (kept - hidden);
}

/* Every float result. Flushing after rounding and .sat on -0: ptxv. AMD's flush: rocjitsu. */
static inline __attribute__((always_inline)) uint64_t encode(const sem_op *op, const sem_format *format,
                                                             mpfr_srcptr number, bool inexact, uint64_t noise)
{
    bool negative = format->is_signed && mpfr_signbit(number);
    if (negative && (op->clamp == SEM_CLAMP_UNIT || op->clamp == SEM_CLAMP_RELU))
        return 0;

    uint64_t largest = largest_finite(format);
    uint64_t magnitude = 0;
    if (mpfr_inf_p(number)) {
        magnitude = largest + 1;
    } else if (!mpfr_zero_p(number)) {
        magnitude = round_magnitude(op, format, number, negative, inexact, noise);
        bool toward_zero =
            op->rounding == SEM_ROUNDING_RZ || op->rounding == (negative ? SEM_ROUNDING_RP : SEM_ROUNDING_RM);
        if (magnitude > largest)
            magnitude = toward_zero || op->stays_finite ? largest : largest + 1;
    }
    if (format->specials == SEM_SPECIALS_FNUZ && magnitude == 0)
        return 0;
    uint64_t limit = op->finite ? largest : UINT64_MAX;
    if (op->clamp == SEM_CLAMP_UNIT)
        limit = (uint64_t)sem_bias(format) << format->fraction_bits;
    return assemble(format, negative, magnitude < limit ? magnitude : limit);
}

uint64_t gpusem_ref_encode(const sem_op *op, mpfr_srcptr number, bool inexact, uint64_t noise)
{
    if (op->d == SEM_TYPE_F32)
        return encode(op, sem_format_of(SEM_TYPE_F32), number, inexact, noise);
    if (op->d == SEM_TYPE_F64)
        return encode(op, sem_format_of(SEM_TYPE_F64), number, inexact, noise);
    return encode(op, sem_format_of(op->d), number, inexact, noise);
}

uint64_t gpusem_ref_nan(const sem_op *op, const uint64_t *source)
{
    const sem_format *to = sem_format_of(op->d);
    const sem_format *from = sem_format_of(op->a);
    if (op->clamp == SEM_CLAMP_UNIT)
        return 0;
    if (to->specials == SEM_SPECIALS_FNUZ)
        return assemble(to, true, 0);
    if (op->nan == SEM_NAN_CANONICAL || (op->nan == SEM_NAN_DEFAULT && to->specials != SEM_SPECIALS_IEEE))
        return assemble(to, op->nan == SEM_NAN_DEFAULT, sem_ones(magnitude_bits(to)));

    uint64_t infinity = largest_finite(to) + 1;
    uint64_t quiet = UINT64_C(1) << (to->fraction_bits - 1);
    if (!source || op->nan == SEM_NAN_DEFAULT)
        return assemble(to, true, infinity | quiet);

    uint64_t bits = op->nan == SEM_NAN_WIDENED ? sem_ones(magnitude_bits(from)) : *source;
    uint64_t payload = bits << (64 - from->fraction_bits) >> (64 - to->fraction_bits);
    if (op->nan == SEM_NAN_BITS)
        return assemble(to, is_negative(from, bits), (infinity | payload) - op->finite);
    if (op->keeps_signalling && op->a == op->d)
        return bits;
    return assemble(to, is_negative(from, bits), infinity | quiet | payload);
}
