/* Applies AMD's MODE register to an operation's attributes, for the native engine and for guarantees. */
#include "lib/eval/eval.h"

enum {
    KEEPS_INPUTS = 1,
    KEEPS_RESULTS = 2,
    DX10_CLAMP = 1 << 8,
    IEEE = 1 << 9,
    FP16_OVFL = 1 << 23,
};

/* f32 has the lower of each pair of fields, and f16 and f64 share the other. */
static bool uses_upper_field(unsigned type)
{
    return type == SEM_TYPE_F16 || type == SEM_TYPE_F64;
}

static uint8_t rounding_field(uint32_t mode, bool is_upper)
{
    static const uint8_t roundings[] = {SEM_ROUNDING_RN, SEM_ROUNDING_RP, SEM_ROUNDING_RM, SEM_ROUNDING_RZ};
    return roundings[mode >> (is_upper ? 2 : 0) & 3];
}

static unsigned subnormal_field(uint32_t mode, unsigned type)
{
    return mode >> (uses_upper_field(type) ? 6 : 4) & 3;
}

void gpusem_apply_mode(sem_op *op, uint32_t mode)
{
    const unsigned by_mode = op->flush;
    const bool keeps_results = subnormal_field(mode, op->d) & KEEPS_RESULTS;
    if (op->rounding == SEM_ROUNDING_MODE)
        op->rounding = rounding_field(mode, uses_upper_field(op->a) || uses_upper_field(op->d));
    op->output_rounding = rounding_field(mode, uses_upper_field(op->d));
    op->flush &= SEM_FLUSH_BOTH;
    if ((by_mode & SEM_FLUSH_MODE_INPUTS) && !(subnormal_field(mode, op->a) & KEEPS_INPUTS))
        op->flush |= SEM_FLUSH_INPUTS;
    if ((by_mode & SEM_FLUSH_MODE_RESULT) && !keeps_results)
        op->flush |= SEM_FLUSH_RESULT;
    if (sem_is_mixed(op))
        op->flushes_halves =
            (by_mode & SEM_FLUSH_INPUTS) || !(subnormal_field(mode, SEM_TYPE_F16) & KEEPS_INPUTS);
    op->stays_finite = (mode & FP16_OVFL) && op->has_overflow_mode && sem_format_of(op->d)->storage < 32;
    if (op->lacks_ieee_mode)
        return;
    op->keeps_signalling = !(mode & IEEE);
    op->clamp_keeps_nan = !(mode & DX10_CLAMP);
    if (keeps_results || (mode & IEEE))
        op->output_power = SEM_POWER_NONE;
}

void gpusem_apply_mode_with_doubts(const meaning *of, sem_op *op, uint32_t mode)
{
    gpusem_apply_mode(op, mode);
    if (of->doubt_rounding)
        op->other_rounding = rounding_field(mode, !uses_upper_field(op->a) && !uses_upper_field(op->d));
    op->doubt_subnormal = of->doubt_flush && subnormal_field(mode, op->a) != (KEEPS_INPUTS | KEEPS_RESULTS);
    /* Some sources have omod apply wherever the result is flushed. */
    const bool is_flushed = !(subnormal_field(mode, op->d) & KEEPS_RESULTS) || (op->flush & SEM_FLUSH_RESULT);
    if (of->op.output_power && !op->output_power && is_flushed)
        op->doubt = SEM_DOUBT_EVERYTHING;
}
