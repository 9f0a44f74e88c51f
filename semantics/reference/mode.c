/* AMD's MODE register. */
#include "semantics/reference/instruction.h"

/* What MODE says of one precision. */
typedef struct float_mode {
    uint8_t rounding; /* sem_rounding */
    bool flushes_inputs, flushes_result;
} float_mode;

static bool bit(uint64_t mode, unsigned position)
{
    return mode >> position & 1;
}

/* FP_ROUND is bits 0 to 3 and FP_DENORM bits 4 to 7. In each, f32 has the lower two bits, and f64 and f16
 * share the upper two. A set bit of FP_DENORM allows subnormals: the first in inputs, the second in results.
 */
static float_mode mode_of(uint64_t mode, unsigned type)
{
    const unsigned at = type == SEM_TYPE_F64 || type == SEM_TYPE_F16 ? 2 : 0;
    float_mode found = {.flushes_inputs = !bit(mode, 4 + at), .flushes_result = !bit(mode, 5 + at)};
    if (bit(mode, at + 1))
        found.rounding = bit(mode, at) ? SEM_ROUNDING_RZ : SEM_ROUNDING_RM;
    else
        found.rounding = bit(mode, at) ? SEM_ROUNDING_RP : SEM_ROUNDING_RN;
    return found;
}

/* Every instruction on floats. The Vega manual, 3.5 and 6.4; RDNA4 7.2.3. */
sem_op gpusem_ref_under_mode(const sem_op *op, uint64_t mode)
{
    const float_mode source = mode_of(mode, op->a);
    const float_mode result = mode_of(mode, op->d);
    const bool dx10_clamp = op->lacks_ieee_mode || bit(mode, 8);
    const bool ieee = op->lacks_ieee_mode || bit(mode, 9);
    sem_op decided = *op;

    /* A conversion to or from f64 or f16 rounds by their field. */
    if (op->rounding == SEM_ROUNDING_MODE)
        decided.rounding = op->a == SEM_TYPE_F64 || op->a == SEM_TYPE_F16 ? source.rounding : result.rounding;
    decided.output_rounding = result.rounding;

    const bool flushes_inputs =
        (op->flush & SEM_FLUSH_INPUTS) || ((op->flush & SEM_FLUSH_MODE_INPUTS) && source.flushes_inputs);
    const bool flushes_result =
        (op->flush & SEM_FLUSH_RESULT) || ((op->flush & SEM_FLUSH_MODE_RESULT) && result.flushes_result);
    decided.flush = (flushes_inputs ? SEM_FLUSH_INPUTS : 0) | (flushes_result ? SEM_FLUSH_RESULT : 0);

    if (sem_is_mixed(op))
        decided.flushes_halves = (op->flush & SEM_FLUSH_INPUTS) || mode_of(mode, SEM_TYPE_F16).flushes_inputs;

    /* FP16_OVFL is for results of 16 bits and fewer. */
    decided.stays_finite = op->has_overflow_mode && bit(mode, 23) && sem_format_of(op->d)->bits <= 16;

    /* Only in IEEE mode is a signalling NaN quieted, and only under DX10_CLAMP does clamp make a NaN zero. */
    decided.keeps_signalling = !ieee;
    decided.clamp_keeps_nan = !dx10_clamp;
    if (!op->lacks_ieee_mode && (ieee || !result.flushes_result))
        decided.output_power = SEM_POWER_NONE;
    return decided;
}
