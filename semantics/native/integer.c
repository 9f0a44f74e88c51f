/* Integer arithmetic. */
#include "semantics/native/rows.h"

__extension__ typedef unsigned __int128 uint128;

/* Carry and overflow are read off the top bit of type d, so the lanes may be wider than it. */
INLINE vec sum(const sem_op *op, vec a, vec b, vec carry, vec *carry_out)
{
    unsigned spare = LANE_BITS - bits_of(op->d);
    vec d = a + b + carry;
    if (op->carry_out)
        *carry_out = is_negative(((a & b) | ((a | b) & ~d)) << spare);
    if (op->clamp != SEM_CLAMP_RANGE && op->flag == SEM_FLAG_CARRY)
        return d;
    vec overflow = is_negative((~(a ^ b) & (a ^ d)) << spare);
    if (op->flag != SEM_FLAG_CARRY) {
        *carry_out = overflow ^ (is_negative(d << spare) & mask_if(op->flag == SEM_FLAG_NEGATIVE));
        return d;
    }
    return choose(overflow, is_negative(a << spare) ^ (ALL_ONES >> 1 >> spare), d);
}

INLINE vec add(const sem_op *op, operands *x)
{
    return sum(op, x->a, x->b, x->c, &x->flag);
}
ELEMENT_KERNEL(add, 3)
FIXED_KERNEL(plain_add, add, 2, op = of_lanes(op, 2))
FIXED_KERNEL(carrying_add, add, 3,
             op = shaped(op, 2, UNSIGNED_LANE, UNSIGNED_LANE, UNSIGNED_LANE, op.c ? SEM_TYPE_PRED : 0, 0),
             op.carry_out = 1)

INLINE vec subtract(const sem_op *op, operands *x)
{
    return sum(op, x->a, ~x->b, op->carry_in ? x->c : splat(1), &x->flag);
}
ELEMENT_KERNEL(subtract, 3)
FIXED_KERNEL(plain_subtract, subtract, 2, op = of_lanes(op, 2), op.carry_in = 0)

INLINE vec multiply_low(const sem_op *op, operands *x)
{
    return sum(op, x->a * x->b, x->c, x->e, &x->flag);
}
ELEMENT_KERNEL(multiply_low, 4)
FIXED_KERNEL(plain_multiply, multiply_low, 2, op = of_lanes(op, 2))
FIXED_KERNEL(plain_multiply_add, multiply_low, 3, op = of_lanes(op, 3))
FIXED_KERNEL(carrying_multiply_add, multiply_low, 4,
             op = shaped(op, 1, UNSIGNED_LANE, UNSIGNED_LANE, UNSIGNED_LANE, UNSIGNED_LANE, SEM_TYPE_PRED),
             op.carry_out = 0)

INLINE vec multiply_wide(const sem_op *op, operands *x)
{
    return multiply_halves(x->a, x->b, is_signed_integer(op->a)) + x->c;
}
FIXED_KERNEL(signed_wide, multiply_wide, 3,
             op = shaped(op, 1, SEM_TYPE_U64, SEM_TYPE_S32, SEM_TYPE_S32, op.c ? SEM_TYPE_U64 : 0, 0))
FIXED_KERNEL(unsigned_wide, multiply_wide, 3,
             op = shaped(op, 1, SEM_TYPE_U64, SEM_TYPE_U32, SEM_TYPE_U32, op.c ? SEM_TYPE_U64 : 0, 0))

INLINE vec multiply_high(const sem_op *op, operands *x)
{
    if (bits_of(op->a) < LANE_BITS)
        return sum(op,
                   multiply_halves(x->a, x->b, is_signed_integer(op->a)) >>
                       (2 * bits_of(op->a) - bits_of(op->d)),
                   x->c, x->e, &x->flag);
    vec high = splat(0);
    for (size_t i = 0; i < LANES; i++)
        high[i] = (lane)((uint128)x->a[i] * x->b[i] >> LANE_BITS);
    if (is_signed_integer(op->a))
        high -= (is_negative(x->a) & x->b) + (is_negative(x->b) & x->a);
    return sum(op, high, x->c, x->e, &x->flag);
}
ELEMENT_KERNEL(multiply_high, 4)

/* On magnitudes, so that the host never sees a zero divisor or an overflow. */
INLINE vec divide(const sem_op *op, operands *x)
{
    vec a_negative = is_negative(x->a) & mask_if(is_signed_integer(op->a));
    vec b_negative = is_negative(x->b) & mask_if(is_signed_integer(op->a));
    vec by_zero = is_zero(x->b);
    vec divisor = negate_where(b_negative, x->b) | by_zero;
    vec quotient = negate_where(a_negative ^ b_negative, negate_where(a_negative, x->a) / divisor);
    return (op->code == SEM_CODE_IDIV ? quotient : x->a - quotient * x->b) | by_zero;
}
ELEMENT_KERNEL(divide, 2)

INLINE vec negate(const sem_op *op, operands *x)
{
    vec a = x->a - x->b;
    return negate_where(is_negative(a) | mask_if(op->code == SEM_CODE_INEG), a);
}
ELEMENT_KERNEL(negate, 2)

INLINE vec extreme(const sem_op *op, operands *x)
{
    vec take_a = less(x->a, x->b, is_signed_integer(op->a)) ^
                 (op->picks ? is_zero(x->c) : mask_if(op->code == SEM_CODE_IMAX));
    x->flag = take_a & ~equal(x->a, x->b);
    vec d = choose(take_a, x->a, x->b);
    return op->clamp == SEM_CLAMP_RELU && is_signed_integer(op->a) ? d & ~is_negative(d) : d;
}
ELEMENT_KERNEL(extreme, 3)

/* A sum that is clamped needs lanes that are wider than its type. */
INLINE vec dpx(const sem_op *op, operands *x)
{
    const bool is_signed = is_signed_integer(op->d);
    const vec greater = is_zero(x->e);
    vec d = choose(less(x->a, x->b, is_signed) ^ greater, x->a, x->b);
    if (op->function == SEM_FUNCTION_ADD)
        d = negate_where(mask_if(op->negate_product), x->a) + negate_where(mask_if(op->negate_addend), x->b);
    if (op->clamp == SEM_CLAMP_RANGE)
        return clamp_to_width(d, bits_of(op->d), is_signed);
    d = extend(d, bits_of(op->d), is_signed);
    if (op->inputs > 2)
        d = choose(less(d, x->c, is_signed) ^ greater, d, x->c);
    return op->clamp == SEM_CLAMP_RELU && is_signed ? d & ~is_negative(d) : d;
}
ELEMENT_KERNEL(dpx, 4)

INLINE vec add_wide(const sem_op *op, operands *x)
{
    (void)op;
    return x->a + x->b + x->c;
}
ELEMENT_KERNEL(add_wide, 3)

INLINE vec sad(const sem_op *op, operands *x)
{
    return negate_where(less(x->a, x->b, is_signed_integer(op->a)), x->a - x->b) + x->c;
}
ELEMENT_KERNEL(sad, 3)

INLINE vec sad_elements(const sem_op *op, operands *x)
{
    const unsigned bits = bits_of(op->piece);
    vec total = splat(0);
    for (unsigned shift = 0; shift < 32; shift += bits) {
        vec a = x->a >> shift & low_ones(bits);
        vec b = x->b >> shift & low_ones(bits);
        total += negate_where(less_unsigned(a, b), a - b) & ~(is_zero(b) & mask_if(op->skips_zero));
    }
    vec d = x->c + (total << op->scale);
    return d | (less_unsigned(d, x->c) & mask_if(op->clamp == SEM_CLAMP_EXACT));
}
ELEMENT_KERNEL(sad_elements, 3)

INLINE vec average(const sem_op *op, operands *x)
{
    (void)op;
    const lane low_bits = 0x01010101;
    vec differing = x->a ^ x->b;
    return (x->a & x->b) + ((differing & ~low_bits) >> 1) + (differing & x->c & low_bits);
}
ELEMENT_KERNEL(average, 3)

INLINE vec dot(const sem_op *op, operands *x)
{
    vec a = x->a;
    vec b = op->part == SEM_PART_HIGH ? x->b >> 16 : x->b;
    vec d = x->c;
    for (unsigned i = 0; i < op->elements; i++) {
        d += extend(a, bits_of(op->a), is_signed_integer(op->a)) *
             extend(b, bits_of(op->b), is_signed_integer(op->b));
        a >>= bits_of(op->a);
        b >>= bits_of(op->b);
    }
    return d;
}
WORD_KERNEL(dot, 3)

INLINE vec pack_saturate(const sem_op *op, operands *x)
{
    unsigned bits = bits_of(op->d);
    if (!is_signed_integer(op->a))
        return min_unsigned(x->a, splat(low_ones(bits))) << bits | min_unsigned(x->b, splat(low_ones(bits)));
    vec a = clamp_to_width(x->a, bits, is_signed_integer(op->d)) & low_ones(bits);
    vec b = clamp_to_width(x->b, bits, is_signed_integer(op->d)) & low_ones(bits);
    return (x->c << bits | a) << bits | b;
}
WORD_KERNEL(pack_saturate, 3)

INLINE vec shift_pack(const sem_op *op, operands *x)
{
    const unsigned bits = bits_of(op->piece);
    const vec low = clamp_to_width(shift_right_as(x->a, x->c & 31, true), bits, is_signed_integer(op->piece));
    const vec high =
        clamp_to_width(shift_right_as(x->b, x->c & 31, true), bits, is_signed_integer(op->piece));
    return high << bits | (low & low_ones(bits));
}
ELEMENT_KERNEL(shift_pack, 3)

INLINE vec one_step(const sem_op *op, unsigned function, vec a, vec b)
{
    const vec count = b & (LANE_BITS - 1);
    if (function == SEM_FUNCTION_SHL)
        return shift_left(a, op->scale ? count & ~less_signed(splat(op->scale), count) : count);
    return function == SEM_FUNCTION_ADD ? a + b : function == SEM_FUNCTION_OR ? a | b : a ^ b;
}

INLINE vec two_steps(const sem_op *op, operands *x)
{
    const vec d = one_step(op, op->secondary, one_step(op, op->function, x->a, x->b), x->c);
    if (op->carry_out)
        x->flag = less_unsigned(d, x->c) | ~is_zero(shift_right(x->a, LANE_BITS - (x->b & (LANE_BITS - 1))));
    return d;
}
ELEMENT_KERNEL(two_steps, 3)

static native_kernel *low_product_kernel(const sem_op *op)
{
    PREFER(plain_multiply);
    PREFER(plain_multiply_add);
    PREFER(carrying_multiply_add);
    if (LANE_BITS == 64) {
        PREFER(signed_wide);
        PREFER(unsigned_wide);
    }
    return multiply_low_kernel;
}

native_kernel *NATIVE_BINDER(integer)(const sem_op *op)
{
    switch (op->code) {
    case SEM_CODE_IADD:
        PREFER(plain_add);
        PREFER(carrying_add);
        return add_kernel;
    case SEM_CODE_ISUB:
        PREFER(plain_subtract);
        return subtract_kernel;
    case SEM_CODE_IMAD:
        return op->part == SEM_PART_HIGH ? multiply_high_kernel : low_product_kernel(op);
    case SEM_CODE_IDIV:
    case SEM_CODE_IREM:
        return divide_kernel;
    case SEM_CODE_IABS:
    case SEM_CODE_INEG:
        return negate_kernel;
    case SEM_CODE_IMIN:
    case SEM_CODE_IMAX:
        return extreme_kernel;
    case SEM_CODE_DPX:
        return dpx_kernel;
    case SEM_CODE_ADD3:
        return LANE_BITS == 64 ? add_wide_kernel : NULL;
    case SEM_CODE_TWO_STEPS:
        return two_steps_kernel;
    case SEM_CODE_SHIFT_PACK:
        return shift_pack_kernel;
    case SEM_CODE_SAD:
        return sad_kernel;
    case SEM_CODE_SAD_ELEMENTS:
        return sad_elements_kernel;
    case SEM_CODE_AVERAGE:
        return average_kernel;
    case SEM_CODE_DOT:
        return LANE_BITS == 32 ? dot_kernel : NULL;
    case SEM_CODE_PACK_SATURATE:
        return LANE_BITS == 32 ? pack_saturate_kernel : NULL;
    default:
        return NULL;
    }
}

#ifdef HAS_ROW_KERNELS
ROW_KERNEL(plain_add, add, 2, 0)
ROW_KERNEL(carrying_add, add, 2, 1)
FIXED_ROW_KERNEL(last_add, add, 2, 1,
                 op = shaped(op, 1, UNSIGNED_LANE, UNSIGNED_LANE, UNSIGNED_LANE, SEM_TYPE_PRED, 0))
ROW_KERNEL(plain_subtract, subtract, 2, 0)
ROW_KERNEL(plain_multiply, multiply_low, 2, 0)
ROW_KERNEL(plain_multiply_add, multiply_low, 3, 0)
ROW_KERNEL(carrying_multiply_add, multiply_low, 3, 1)

#define TWO_STEP_ROWS(name, first, second)                                               \
    FIXED_ROW_KERNEL(name, two_steps, 3, 0, op = of_lanes(op, 3), op.function = (first), \
                     op.secondary = (second), op.scale = 0)

TWO_STEP_ROWS(add_add, SEM_FUNCTION_ADD, SEM_FUNCTION_ADD)
TWO_STEP_ROWS(xor_add, SEM_FUNCTION_XOR, SEM_FUNCTION_ADD)
TWO_STEP_ROWS(add_shift, SEM_FUNCTION_ADD, SEM_FUNCTION_SHL)
TWO_STEP_ROWS(shift_add, SEM_FUNCTION_SHL, SEM_FUNCTION_ADD)
TWO_STEP_ROWS(shift_or, SEM_FUNCTION_SHL, SEM_FUNCTION_OR)

native_row_kernel *NATIVE_AT_LEVEL(integer_rows)(const sem_op *op)
{
    if (op->code == SEM_CODE_TWO_STEPS)
        return FIRST_FITTING(IF_FITS(add_add), IF_FITS(xor_add), IF_FITS(add_shift), IF_FITS(shift_add),
                             IF_FITS(shift_or));
    if (op->code == SEM_CODE_IMAD && op->part == SEM_PART_LOW)
        return FIRST_FITTING(IF_FITS(plain_multiply), IF_FITS(plain_multiply_add),
                             IF_FITS(carrying_multiply_add));
    if (op->code == SEM_CODE_IADD)
        return FIRST_FITTING(IF_FITS(plain_add), IF_FITS(carrying_add), IF_FITS(last_add));
    return op->code == SEM_CODE_ISUB ? IF_FITS(plain_subtract) : NULL;
}
#endif
