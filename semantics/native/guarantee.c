/* Works out which bits of a result are guaranteed for given inputs, from the operation's sem_doubt. */
#include "semantics/native/scalar.h"

static uint64_t element_of(uint64_t value, unsigned type, unsigned index)
{
    unsigned width = sem_format_of(type)->storage;
    return value >> (index * width) & sem_ones(width);
}

static bool is_in(unsigned classes, unsigned type, uint64_t bits)
{
    const sem_op test = {.code = SEM_CODE_CLASSIFY,
                         .inputs = 1,
                         .outputs = 1,
                         .elements = 1,
                         .d = SEM_TYPE_PRED,
                         .a = (uint8_t)type,
                         .classes = (uint8_t)classes};
    return gpusem_native_once(&test, &bits) & 1;
}

static unsigned count_nan_inputs(const sem_op *op, const uint64_t *in, unsigned element)
{
    unsigned count = 0;
    for (unsigned i = 0; i < op->inputs; i++)
        count += is_in(SEM_CLASS_NAN, op->a, element_of(in[i], op->a, element));
    return count;
}

/* The unguaranteed bits of one element of a result that may depend on a NaN. */
static uint64_t nan_doubt(const sem_op *op, const uint64_t *in, unsigned element)
{
    const sem_format *format = sem_format_of(op->d);
    unsigned nan_inputs = count_nan_inputs(op, in, element);
    if (nan_inputs < (op->doubt == SEM_DOUBT_NAN_CHOICE ? 2U : 1U))
        return 0;
    if (op->doubt == SEM_DOUBT_NAN_INPUT)
        return sem_ones(format->storage);
    if (op->clamp == SEM_CLAMP_UNIT)
        return 0;
    uint64_t sign = UINT64_C(1) << (format->bits - 1);
    bool surely_quiet = op->doubt == SEM_DOUBT_NAN_CHOICE;
    return sign | sem_ones(format->fraction_bits - (unsigned)surely_quiet);
}

/* The elements that were flushed, but are normal numbers when rounded the IEEE way. */
static uint64_t underflow_doubt(const sem_op *op, const uint64_t *in)
{
    const sem_format *format = sem_format_of(op->d);
    sem_op gradual = *op;
    gradual.flush = SEM_FLUSH_INPUTS;
    uint64_t flushed = gpusem_native_once(op, in);
    uint64_t differences = flushed ^ gpusem_native_once(&gradual, in);
    uint64_t doubt = 0;
    for (unsigned i = 0; i < op->elements; i++)
        doubt |= differences & UINT64_C(1) << (format->fraction_bits + i * format->storage);
    return doubt;
}

static bool division_is_defined(const sem_op *op, const uint64_t *in)
{
    const sem_format *format = sem_format_of(op->a);
    bool overflows =
        format->is_signed && in[1] == sem_ones(format->bits) && in[0] == sem_ones(format->bits - 1U) + 1;
    return in[1] != 0 && !overflows;
}

static bool has_zero_factor(const sem_op *op, const uint64_t *in)
{
    bool found = false;
    for (unsigned i = 0; i < 2U * op->elements; i++)
        found |= is_in(SEM_CLASS_ZERO | SEM_CLASS_SUBNORMAL, op->a, element_of(in[i % 2], op->a, i / 2));
    return found;
}

static bool inputs_are_defined(const sem_op *op, const uint64_t *in)
{
    switch (op->doubt) {
    case SEM_DOUBT_DIVISION:
        return division_is_defined(op, in);
    case SEM_DOUBT_SEARCH:
        return in[1] < 32 && in[2] != UINT32_C(1) << 31;
    case SEM_DOUBT_FIELD:
        return (in[op->inputs - 2] | in[op->inputs - 1]) < 256;
    case SEM_DOUBT_ZERO_FACTOR:
        return !has_zero_factor(op, in);
    default:
        return op->doubt != SEM_DOUBT_EVERYTHING && !gpusem_native_is_corner(op, in);
    }
}

/* Without the unit's coefficients, only what the manual lists for zero, infinity and NaN is known. */
static uint64_t sfu_guaranteed(const sem_op *op, const uint64_t *in)
{
    const unsigned listed = SEM_CLASS_ZERO | SEM_CLASS_INFINITE | SEM_CLASS_NAN;
    const unsigned width = sem_format_of(op->a)->storage;
    if (op->segments)
        return op->folded ? 0 : UINT64_MAX;
    uint64_t known = 0;
    for (unsigned shift = 0; op->inputs == 1 && shift < width * op->elements && shift < 64; shift += width) {
        if (is_in(listed, width == 64 ? SEM_TYPE_F64 : op->a, in[0] >> shift & sem_ones(width)))
            known |= sem_ones(width) << shift;
    }
    return known;
}

/* PTX for an early target also runs on later chips, so the guarantee is the same on every target. */
static uint64_t video_guaranteed(const sem_op *op, const uint64_t *in)
{
    sem_op alternative = *op;
    alternative.expansion = sem_is_expanded(op) ? SEM_EXPANSION_NONE : SEM_EXPANSION_ALWAYS;
    if ((uint32_t)gpusem_native_once(op, in) == (uint32_t)gpusem_native_once(&alternative, in))
        return UINT64_MAX;
    return ~(sem_ones(SEM_PART_BITS(op->select_d)) << SEM_PART_OFFSET(op->select_d));
}

uint64_t gpusem_native_guaranteed(const sem_op *op, const uint64_t *in)
{
    if (op->doubt == SEM_DOUBT_VIDEO)
        return video_guaranteed(op, in);
    if (!inputs_are_defined(op, in))
        return 0;
    if (op->code == SEM_CODE_FLOAT_DOT)
        return gpusem_native_dot_is_guaranteed(op, in) ? UINT64_MAX : 0;
    if (sem_uses_sfu(op))
        return sfu_guaranteed(op, in);
    uint64_t doubt = op->doubt_underflow ? underflow_doubt(op, in) : 0;
    if (op->doubt >= SEM_DOUBT_NAN_PAYLOAD && op->doubt <= SEM_DOUBT_NAN_INPUT) {
        for (unsigned i = 0; i < op->elements; i++)
            doubt |= nan_doubt(op, in, i) << (i * sem_format_of(op->d)->storage);
    }
    return ~doubt;
}
