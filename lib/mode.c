/* What GCN's MODE register makes of an operation's attributes. */
#include "lib/stage.h"

enum {
    KEEPS_INPUTS = 1,
    KEEPS_RESULTS = 2,
    DX10_CLAMP = 1 << 8,
    IEEE = 1 << 9,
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

void gpusem_apply_mode(const meaning *of, uint32_t mode, sem_op *op)
{
    const bool is_upper = uses_upper_field(op->a) || uses_upper_field(op->d);
    const bool keeps_results = subnormal_field(mode, op->d) & KEEPS_RESULTS;
    if (op->rounding == SEM_ROUNDING_MODE)
        op->rounding = rounding_field(mode, is_upper);
    op->output_rounding = rounding_field(mode, uses_upper_field(op->d));
    op->rival_rounding = of->doubt_rounding ? rounding_field(mode, !is_upper) : SEM_ROUNDING_NONE;
    op->flush &= SEM_FLUSH_BOTH;
    if ((of->op.flush & SEM_FLUSH_MODE_INPUTS) && !(subnormal_field(mode, op->a) & KEEPS_INPUTS))
        op->flush |= SEM_FLUSH_INPUTS;
    if ((of->op.flush & SEM_FLUSH_MODE_RESULT) && !keeps_results)
        op->flush |= SEM_FLUSH_RESULT;
    op->doubt_subnormal = of->doubt_flush && subnormal_field(mode, op->a) != (KEEPS_INPUTS | KEEPS_RESULTS);
    op->keeps_signalling = !(mode & IEEE);
    op->clamp_keeps_nan = !(mode & DX10_CLAMP);
    if (op->output_power && (keeps_results || (mode & IEEE))) {
        /* Some apply it wherever the result is flushed. */
        op->output_power = SEM_POWER_NONE;
        op->doubt = !keeps_results || (op->flush & SEM_FLUSH_RESULT) ? SEM_DOUBT_EVERYTHING : op->doubt;
    }
}
