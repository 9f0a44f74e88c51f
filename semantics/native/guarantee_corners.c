/* AMD's corner cases: the inputs on which manuals, compilers and measurements of later chips disagree, or say
 * nothing. */
#include "semantics/native/lanewise.h"
#include "semantics/native/scalar.h"

static uint64_t magnitude_of(const sem_op *op, uint64_t bits)
{
    return bits & ~lane_codes_of(op->a).sign;
}

static bool is_nan(const sem_op *op, uint64_t bits)
{
    return magnitude_of(op, bits) > lane_codes_of(op->a).infinity;
}

static bool is_tiny(const sem_op *op, uint64_t bits)
{
    return exponent_field(op->a, bits) == 0;
}

static bool is_subnormal(const sem_op *op, uint64_t bits)
{
    return is_tiny(op, bits) && magnitude_of(op, bits) != 0;
}

static bool is_signalling(const sem_op *op, uint64_t bits)
{
    return is_nan(op, bits) && !(bits & lane_codes_of(op->a).min_normal >> 1);
}

static unsigned count_inputs(const sem_op *op, const uint64_t *in, bool (*is)(const sem_op *, uint64_t))
{
    unsigned count = 0;
    for (unsigned i = 0; i < op->inputs; i++)
        count += is(op, in[i]);
    return count;
}

static uint64_t result_of(const sem_op *op, const uint64_t *in)
{
    return gpusem_native_once(op, in) & sem_ones(sem_format_of(op->d)->bits);
}

static bool differs_from(const sem_op *op, sem_op alternative, const uint64_t *in)
{
    return result_of(op, in) != result_of(&alternative, in);
}

static bool rank_is_disputed(const sem_op *op, const uint64_t *in)
{
    /* The manuals have minimum and maximum prefer a signalling NaN and always quiet it; gfx1201 takes the
     * first. */
    if (op->nan_wins)
        return count_inputs(op, in, is_signalling) > 0 &&
               (count_inputs(op, in, is_nan) > 1 || op->keeps_signalling);
    if (op->rank != SEM_RANK_MIDDLE)
        return false;
    /* Some sources treat the zeros as equal, and some give the greater of a and b for a NaN c. */
    const bool has_both_zeros = count_inputs(op, in, is_tiny) - count_inputs(op, in, is_subnormal) > 1 &&
                                magnitude_of(op, result_of(op, in)) == 0;
    return has_both_zeros || (op->keeps_signalling && is_nan(op, in[2]));
}

/* Later manuals differ in two rows of v_div_scale's rule, and a has to equal b or c. */
static bool scaling_is_disputed(const sem_op *op, const uint64_t *in)
{
    const bool is_wide = op->a == SEM_TYPE_F64;
    const int below = exponent_field(op->a, in[1]);
    const int above = exponent_field(op->a, in[2]);
    return (in[0] != in[1] && in[0] != in[2]) || (!is_wide && above == 24) ||
           (in[0] == in[1] && below >= (is_wide ? 2045 : 253) && below - above >= (is_wide ? 768 : 96));
}

/* Some sources leave the addend unchanged after a zero factor. */
static bool addend_is_disputed(const sem_op *op, const uint64_t *in)
{
    return (is_tiny(op, in[0]) || is_tiny(op, in[1])) && (is_tiny(op, in[2]) || is_nan(op, in[2]));
}

static uint64_t narrowed(const sem_op *op, uint64_t single)
{
    sem_op conversion = *op;
    conversion.code = SEM_CODE_CONVERT;
    conversion.inputs = 1;
    return result_of(&conversion, &single);
}

/* Sources differ on whether an f16 result is rounded once or twice, and are silent on which field of MODE
 * flushes an f16 source. */
static bool mixing_is_disputed(const sem_op *op, const uint64_t *in)
{
    const sem_op of_halves = {.a = SEM_TYPE_F16};
    for (unsigned i = 0; i < 3; i++) {
        const bool is_half = op->table >> i & 1;
        if (is_half && is_subnormal(&of_halves, in[i]) &&
            (op->flushes_halves || (op->flush & SEM_FLUSH_INPUTS)))
            return true;
        if (op->keeps_signalling && is_signalling(is_half ? &of_halves : op, in[i]))
            return true;
    }
    sem_op alternative = *op;
    alternative.invalid_first = alternative.stays_finite = 0;
    alternative.d = SEM_TYPE_F32;
    const uint64_t single = result_of(&alternative, in);
    return result_of(op, in) != (op->d == SEM_TYPE_F32 ? single : narrowed(op, single));
}

/* Of one element. The manuals saturate infinity under FP16_OVFL and keep a NaN's sign, where gfx1201 does
 * neither. They also have two rules for stochastic rounding, so only a result that needs none is certain. */
static bool small_float_is_disputed(const sem_op *op, const uint64_t *in)
{
    sem_op to_single = {.code = SEM_CODE_CONVERT,
                        .inputs = 1,
                        .outputs = 1,
                        .elements = 1,
                        .d = SEM_TYPE_F32,
                        .a = op->a,
                        .nan = SEM_NAN_CANONICAL};
    const uint64_t magnitude = result_of(&to_single, in) & 0x7fffffff;
    if (magnitude > 0x7f800000 || in[2] == 255)
        return sem_format_of(op->d)->specials != SEM_SPECIALS_FNUZ;
    sem_op alternative = *op;
    alternative.finite |= op->stays_finite;
    /* Only the flushing of f32 is specified. */
    alternative.flush = op->a == SEM_TYPE_F32 ? op->flush : SEM_FLUSH_NONE;
    if (differs_from(op, alternative, in))
        return true;
    if (op->rounding != SEM_ROUNDING_RS)
        return false;
    alternative = *op;
    alternative.rounding = SEM_ROUNDING_RZ;
    sem_op outward = *op;
    outward.rounding = in[0] & lane_codes_of(op->a).sign ? SEM_ROUNDING_RM : SEM_ROUNDING_RP;
    return differs_from(&outward, alternative, in);
}

static bool result_is_disputed(const sem_op *op, const uint64_t *in)
{
    sem_op alternative = *op;
    switch (op->code) {
    case SEM_CODE_FSUB:
        /* RDNA negates a NaN subtrahend, and no earlier chip was seen either to do so or not to. */
        return is_nan(op, in[1]);
    case SEM_CODE_FMA:
        alternative.invalid_first = 0;
        return differs_from(op, alternative, in) || (op->zero_wins && addend_is_disputed(op, in));
    case SEM_CODE_MIXED_FMA:
    case SEM_CODE_MIXED_MAD:
        return mixing_is_disputed(op, in);
    case SEM_CODE_SMALL_FLOAT:
        return small_float_is_disputed(op, in);
    case SEM_CODE_DOT:
        /* The RDNA4 manual has clamp ignored, though compilers rely on it. */
        alternative.clamp = SEM_CLAMP_NONE;
        return differs_from(op, alternative, in);
    case SEM_CODE_SAD_WINDOWS: {
        lane_values ours = {{in[0], in[1], in[2], in[3]}, 0};
        lane_values theirs = ours;
        alternative.clamp = SEM_CLAMP_EXACT;
        return gpusem_lane_sad_windows(op, &ours) != gpusem_lane_sad_windows(&alternative, &theirs) ||
               ours.second != theirs.second;
    }
    case SEM_CODE_LDEXP:
        alternative.flush = SEM_FLUSH_BOTH;
        return op->a == SEM_TYPE_F16 ? op->b != SEM_TYPE_S16 && (int16_t)in[1] != (int32_t)in[1]
                                     : differs_from(op, alternative, in);
    case SEM_CODE_CONVERT:
        alternative.flush = SEM_FLUSH_INPUTS;
        return is_nan(op, in[0]) || differs_from(op, alternative, in);
    case SEM_CODE_MAD:
        return addend_is_disputed(op, in);
    case SEM_CODE_RANK:
        return rank_is_disputed(op, in);
    case SEM_CODE_PICK:
        return count_inputs(op, in, is_tiny) == 2 && in[0] != in[1];
    case SEM_CODE_CUBE:
        return count_inputs(op, in, is_nan) > 0 || count_inputs(op, in, is_tiny) == 3;
    case SEM_CODE_TWO_OVER_PI:
        return skipped_bits(in) + 2 * 64 > TWO_OVER_PI_KNOWN_BITS || is_nan(op, in[0]);
    case SEM_CODE_DIVISION_SCALE:
        return scaling_is_disputed(op, in);
    case SEM_CODE_DIVISION_FIXUP:
        return op->a == SEM_TYPE_F16 && (is_nan(op, in[0]) || exponent_field(op->a, in[0]) == 31);
    default:
        return false;
    }
}

static bool is_corner(const sem_op *op, const uint64_t *in)
{
    sem_op alternative = *op;
    alternative.rounding = op->other_rounding;
    if (op->other_rounding && differs_from(op, alternative, in))
        return true;
    if (op->doubt_subnormal && count_inputs(op, in, is_subnormal) > 0 &&
        is_tiny(op, gpusem_native_once(op, in)))
        return true;
    if (op->doubt == SEM_DOUBT_NOT_FINITE)
        return magnitude_of(op, in[0]) >= lane_codes_of(op->a).infinity;
    return (op->doubt == SEM_DOUBT_CORNERS || op->doubt == SEM_DOUBT_FLAG) && result_is_disputed(op, in);
}

bool gpusem_native_is_corner(const sem_op *op, const uint64_t *in)
{
    const unsigned count = sem_result_floats(op);
    if (count == 1 || op->code == SEM_CODE_CONVERT)
        return is_corner(op, in);
    const unsigned width = sem_format_of(op->a)->storage;
    const bool is_small = op->code == SEM_CODE_SMALL_FLOAT;
    sem_op single = *op;
    single.elements = 1;
    single.b = is_small ? SEM_TYPE_U32 : op->b;

    for (unsigned i = 0; i < count; i++) {
        uint64_t own[SEM_MAX_INPUTS] = {0};
        for (unsigned k = 0; k < op->inputs; k++)
            own[k] = is_small && k > 0 ? in[k] : in[k] >> i % op->elements * width & sem_ones(width);
        own[0] = i < op->elements ? own[0] : in[1];
        if (is_corner(&single, own))
            return true;
    }
    return false;
}
