/* Operand modifiers and the parts of registers, one value at a time. */
#include "semantics/reference/instruction.h"

static bool has(const ref_register *of, enum sem_modifier modifier)
{
    return of->operand->modifiers & modifier;
}

static uint64_t extract(uint64_t value, bit_field field)
{
    return field.width ? value >> field.first & sem_ones(field.width) : value >> field.first;
}

static uint64_t sign_extend(uint64_t value, unsigned bits)
{
    const bool is_negative = value > sem_ones(bits) / 2;
    return is_negative ? value | ~sem_ones(bits) : value;
}

static bool is_f64_nan(uint64_t value)
{
    return extract(value, (bit_field){52, 11}) == 0x7ff && extract(value, (bit_field){0, 52}) != 0;
}

/* |a| and -a on floats change only sign bits, and the bars come first: -|a| is negative. */
static uint64_t change_signs(const ref_register *source, uint64_t value)
{
    if (has(source, SEM_MODIFIER_KEEPS_NAN_SIGN) && is_f64_nan(value))
        return value;
    for (unsigned i = 1; i <= source->operand->floats; i++) {
        const uint64_t sign = UINT64_C(1) << (i * source->operand->float_bits - 1);
        if (has(source, SEM_MODIFIER_ABSOLUTE))
            value &= ~sign;
        if (has(source, SEM_MODIFIER_NEGATE))
            value ^= sign;
    }
    return value;
}

static uint64_t apply_modifiers(const ref_register *source, uint64_t value)
{
    if (has(source, SEM_MODIFIER_SIGN_EXTEND))
        value = sign_extend(value, source->operand->select.width);
    const unsigned half = sem_half_bits(source->operand);
    if (has(source, SEM_MODIFIER_BOTH_HALVES))
        value = (value & sem_ones(half)) << half | (value & sem_ones(half));
    if (has(source, SEM_MODIFIER_SWAP_HALVES))
        value = (value & sem_ones(half)) << half | value >> half;
    if (source->operand->float_bits)
        value = change_signs(source, value);
    else if (has(source, SEM_MODIFIER_NEGATE))
        value = -value;
    if (has(source, SEM_MODIFIER_NEGATE_HIGH))
        value ^= UINT64_C(1) << (2 * half - 1);
    if (has(source, SEM_MODIFIER_INVERT))
        value = ~value & sem_ones(source->register_bits);
    if (has(source, SEM_MODIFIER_PREDICATE_MASK))
        value = value ? UINT64_MAX : 0;
    if (has(source, SEM_MODIFIER_ALL_ONES))
        value = UINT64_MAX;
    return value;
}

/* Every source of every instruction. SDWA's src0_sel and src1_sel with sext(), then abs and neg: the Vega
 * manual, 13.3.7. VOP3P's op_sel and neg_hi: Vega 6.7. SASS's -a, |a|, ~a, !p and .H0_H0: as ptxas uses them.
 */
uint64_t gpusem_ref_source(const ref_register *source, uint64_t content, unsigned lane)
{
    const sem_operand *operand = source->operand;
    uint64_t value = has(source, SEM_MODIFIER_LANES_BELOW) ? sem_ones(lane) : content + operand->value;
    value = extract(has(source, SEM_MODIFIER_IS_ZERO) ? value == 0 : value, operand->select);
    if (operand->modifiers)
        value = apply_modifiers(source, value);
    return extract(value, operand->field) & sem_ones(source->value_bits);
}

/* Every result. SDWA's dst_sel puts the low bits in one part of the register. dst_unused pads the rest with
 * zeros, or extends the sign upward and has zeros below, or preserves it: the Vega manual, 13.3.7. */
uint64_t gpusem_ref_result(const ref_register *result, uint64_t value, uint64_t old)
{
    const bit_field part = result->operand->select;
    value &= sem_ones(result->value_bits);
    if (has(result, SEM_MODIFIER_NOT_ZERO))
        return value != 0;
    value = extract(value, result->operand->field);
    if (part.width)
        value &= sem_ones(part.width);
    if (has(result, SEM_MODIFIER_SIGN_EXTEND))
        value = sign_extend(value, part.width ? part.width : result->value_bits);
    value <<= part.first;
    if (has(result, SEM_MODIFIER_PRESERVE))
        value |= old & ~(sem_ones(part.width) << part.first);
    if (has(result, SEM_MODIFIER_INVERT))
        value = ~value;
    return value & sem_ones(result->register_bits);
}
