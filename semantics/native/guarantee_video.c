/* Where ptxas's expansion of a scalar video instruction is known to give what the manual says. */
#include "semantics/native/scalar.h"

static int64_t part(unsigned type, unsigned selector, uint64_t word)
{
    unsigned bits = SEM_PART_BITS(selector);
    int64_t sign = sem_format_of(type)->is_signed ? INT64_C(1) << (bits - 1) : 0;
    return ((int64_t)(word >> SEM_PART_OFFSET(selector) & sem_ones(bits)) ^ sign) - sign;
}

/* ptxas multiplies and adds as signed, which shows only above the low 32 bits. */
static bool multiply_add_agrees(const sem_op *op, const uint64_t *in)
{
    if (op->clamp == SEM_CLAMP_NONE && op->scale == 0)
        return true;
    bool unsigned_sum = op->a == SEM_TYPE_U32 && op->b == SEM_TYPE_U32 && !op->negate_product;
    return part(op->a, op->select_a, in[0]) <= INT32_MAX && part(op->b, op->select_b, in[1]) <= INT32_MAX &&
           !(unsigned_sum && in[2] > INT32_MAX);
}

/* The function's result, saturated to a signed word. */
static int32_t intermediate(const sem_op *op, const uint64_t *in)
{
    sem_op probe = *op;
    probe.d = SEM_TYPE_S32;
    probe.clamp = SEM_CLAMP_RANGE;
    probe.secondary = SEM_FUNCTION_NONE;
    probe.select_d = 0;
    return (int32_t)gpusem_native_once(&probe, in);
}

/* Whether a left shift to `shifted` lost no bits at the top. */
static bool shift_is_whole(const sem_op *op, const uint64_t *in, int32_t shifted)
{
    int64_t count = part(op->b, op->select_b, in[1]);
    count = op->amount == SEM_AMOUNT_WRAP ? count % 32 : count;
    return (count < 32 ? shifted >> count : 0) == part(op->a, op->select_a, in[0]);
}

/* ptxas saturates and compares rightly while the intermediate value fits a signed word, and is not
 * negative unless the destination is a signed word. It does not saturate a shift to a byte or half. */
static bool function_agrees(const sem_op *op, const uint64_t *in)
{
    bool compares = op->secondary == SEM_FUNCTION_MIN || op->secondary == SEM_FUNCTION_MAX;
    if (op->clamp == SEM_CLAMP_NONE && !compares)
        return true;
    if (op->function == SEM_FUNCTION_COMPARE)
        return in[2] <= INT32_MAX;
    bool is_signed = op->d == SEM_TYPE_S32;
    bool to_signed_word = is_signed && op->select_d == 0;
    if (to_signed_word && op->clamp == SEM_CLAMP_RANGE)
        return true;

    int32_t value = intermediate(op, in);
    bool shifts = op->function == SEM_FUNCTION_SHL || op->function == SEM_FUNCTION_SHR;
    int64_t bound =
        shifts && op->select_d ? INT64_C(1) << (SEM_PART_BITS(op->select_d) - is_signed) : INT32_MAX;
    if (op->function == SEM_FUNCTION_SHL && !shift_is_whole(op, in, value))
        return false;
    return value < bound && value > (to_signed_word ? INT32_MIN : -1);
}

uint64_t gpusem_native_video_guaranteed(const sem_op *op, const uint64_t *in)
{
    if (op->code == SEM_CODE_VIDEO_MAD)
        return multiply_add_agrees(op, in) ? UINT64_MAX : 0;
    /* For .h1, ptxas merges the value's upper half, not its lower one. */
    if (op->select_d != SEM_PART_SELECTOR(16, 16) && function_agrees(op, in))
        return UINT64_MAX;
    return ~(sem_ones(SEM_PART_BITS(op->select_d)) << SEM_PART_OFFSET(op->select_d));
}
