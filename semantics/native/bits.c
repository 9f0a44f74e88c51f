/* Logic, bit fields, shifts and moves. */
#include "semantics/native/rows.h"

/* In algebraic normal form, any truth table costs seven ANDs and seven XORs. */
INLINE vec logic(const sem_op *op, operands *x)
{
    unsigned terms = op->table;
    terms ^= (terms & 0x55) << 1;
    terms ^= (terms & 0x33) << 2;
    terms ^= (terms & 0x0f) << 4;
    vec with_c[4];
#pragma GCC unroll 4
    for (unsigned i = 0; i < 4; i++)
        with_c[i] = mask_if(terms >> (2 * i) & 1) ^ (mask_if(terms >> (2 * i + 1) & 1) & x->c);
    vec d = with_c[0] ^ (with_c[1] & x->b) ^ ((with_c[2] ^ (with_c[3] & x->b)) & x->a);
    if (op->outputs > 1)
        x->flag = combine(op, ~is_zero(d), x->e);
    return d;
}
ELEMENT_KERNEL(logic, 4)
FIXED_KERNEL(logic_of_two, logic, 2, op = of_lanes(op, 2))
FIXED_KERNEL(logic_of_three, logic, 3, op = of_lanes(op, 3))

INLINE vec logical_not(const sem_op *op, operands *x)
{
    (void)op;
    return is_zero(x->a) & 1;
}
ELEMENT_KERNEL(logical_not, 1)

INLINE vec count_ones(vec a)
{
#pragma GCC unroll 6
    for (unsigned width = 1; width < LANE_BITS; width *= 2)
        a = (a & stripes(width)) + (a >> width & stripes(width));
    return a;
}

INLINE vec popcount(const sem_op *op, operands *x)
{
    return count_ones(op->inputs > 2 ? x->a & x->c : x->a) + x->b;
}
ELEMENT_KERNEL(popcount, 3)

INLINE vec find_low(const sem_op *op, operands *x)
{
    (void)op;
    return count_ones(~x->a & (x->a - 1)) | is_zero(x->a);
}
ELEMENT_KERNEL(find_low, 1)

INLINE vec quads(const sem_op *op, operands *x)
{
    vec any_of_two = x->a | x->a >> 1;
    vec firsts = (any_of_two | any_of_two >> 2) & ALL_ONES / 15;
    if (op->code == SEM_CODE_WHOLE_QUADS)
        return (firsts << 4) - firsts;
    vec d = splat(0);
    for (unsigned quad = 0; quad < LANE_BITS / 4; quad++)
        d |= firsts >> 3 * quad & (lane)1 << quad;
    return d;
}
ELEMENT_KERNEL(quads, 1)

/* For a type as wide as the lane. */
INLINE vec find_top(const sem_op *op, operands *x)
{
    vec a = x->a ^ (is_negative(x->a) & mask_if(is_signed_integer(op->a)));
    vec none = is_zero(a);
    vec leading = normalize(&a);
    x->flag = ~none;
    if (op->code == SEM_CODE_CLZ)
        return leading - none;
    return (op->from_top ? leading : LANE_BITS - 1 - leading) | none;
}
ELEMENT_KERNEL(find_top, 1)

/* A downward search is an upward one in the reversed word. */
INLINE vec find_nth(const sem_op *op, operands *x)
{
    (void)op;
    vec down = is_negative(x->c);
    vec start = x->b ^ (down & (LANE_BITS - 1));
    vec candidates = choose(down, reverse_bits(x->a), x->a) & shift_left(splat(ALL_ONES), start);
    vec only_start = is_zero(x->c);
    candidates &= ~only_start | shift_left(splat(1), start);
    vec wanted = negate_where(down, x->c) - only_start;

    vec position = splat(0);
    for (unsigned step = LANE_BITS / 2; step > 0; step /= 2) {
        vec below = candidates & ~shift_left(splat(ALL_ONES), position + step);
        position += less_unsigned(count_ones(below), wanted) & step;
    }
    return (position ^ (down & (LANE_BITS - 1))) | less_signed(count_ones(candidates), wanted);
}
ELEMENT_KERNEL(find_nth, 3)

INLINE vec reverse(const sem_op *op, operands *x)
{
    return reverse_bits(x->a) >> (LANE_BITS - bits_of(op->a));
}
ELEMENT_KERNEL(reverse, 1)

INLINE vec field_mask(const sem_op *op, vec length)
{
    return ~shift_left(splat(ALL_ONES), amount(op, length, bits_of(op->d)));
}

INLINE vec extend_field(const sem_op *op, vec a, vec length)
{
    vec mask = field_mask(op, length);
    vec sign = (mask ^ mask >> 1) & mask_if(is_signed_integer(op->d));
    return ((a & mask) ^ sign) - sign;
}

INLINE vec shift_down(const sem_op *op, operands *x)
{
    return shift_right_as(x->a, amount(op, x->b, bits_of(op->a)), is_signed_integer(op->a));
}
ELEMENT_KERNEL(shift_down, 2)
FIXED_KERNEL(unsigned_down, shift_down, 2,
             op = shaped(op, 1, UNSIGNED_LANE, UNSIGNED_LANE, SEM_TYPE_U32, 0, 0))
FIXED_KERNEL(signed_down, shift_down, 2, op = shaped(op, 1, SIGNED_LANE, SIGNED_LANE, SEM_TYPE_U32, 0, 0))

INLINE vec shift_up(const sem_op *op, operands *x)
{
    return shift_left(x->a, amount(op, x->b, bits_of(op->a)));
}
ELEMENT_KERNEL(shift_up, 2)
FIXED_KERNEL(plain_up, shift_up, 2, op = shaped(op, 1, UNSIGNED_LANE, UNSIGNED_LANE, SEM_TYPE_U32, 0, 0))

INLINE vec extract(const sem_op *op, operands *x)
{
    return extend_field(op, shift_down(op, x), x->c);
}
ELEMENT_KERNEL(extract, 3)

INLINE vec extend_low(const sem_op *op, operands *x)
{
    return extend_field(op, x->a, x->b);
}
ELEMENT_KERNEL(extend_low, 2)

INLINE vec insert(const sem_op *op, operands *x)
{
    vec start = amount(op, x->c, bits_of(op->d));
    vec mask = shift_left(field_mask(op, x->e), start);
    return (shift_left(x->a, start) & mask) | (x->b & ~mask);
}
ELEMENT_KERNEL(insert, 4)

INLINE vec make_mask(const sem_op *op, operands *x)
{
    return shift_left(field_mask(op, x->b), amount(op, x->a, bits_of(op->d)));
}
ELEMENT_KERNEL(make_mask, 2)

INLINE vec funnel(const sem_op *op, operands *x)
{
    lane bits = bits_of(op->a);
    vec count = amount(op, x->c, bits_of(op->a));
    vec down = op->code == SEM_CODE_FUNNEL_LEFT ? bits - count : count;
    return shift_right(x->a, down) | shift_left(x->b, bits - down);
}
ELEMENT_KERNEL(funnel, 3)

INLINE vec permute(const sem_op *op, operands *x)
{
    vec control = x->c;
    if (op->pattern != SEM_PATTERN_NIBBLES) {
        const uint16_t *rows = gpusem_sem_permutations[op->pattern];
        vec even = is_zero(x->c & 1);
        control = choose(is_zero(x->c & 2), choose(even, splat(rows[0]), splat(rows[1])),
                         choose(even, splat(rows[2]), splat(rows[3])));
    }
    vec d = splat(0);
#pragma GCC unroll 4
    for (unsigned i = 0; i < 4; i++, control >>= 4) {
        vec byte = shift_right(choose(is_zero(control & 4), x->a, x->b), (control & 3) * 8);
        byte = choose(is_zero(control & 8), byte, ~is_zero(byte & 0x80));
        d |= (byte & 0xff) << (8 * i);
    }
    return d;
}
ELEMENT_KERNEL(permute, 3)

INLINE vec permute_bytes(const sem_op *op, operands *x)
{
    (void)op;
    vec d = splat(0);
#pragma GCC unroll 4
    for (unsigned i = 0; i < 4; i++) {
        vec choice = x->c >> 8 * i & 0xff;
        vec is_sign = equal(choice >> 2, splat(2));
        vec index = choose(is_sign, 2 * choice + 1, choice);
        vec byte = shift_right(choose(is_zero(index & 4), x->a, x->b), (index & 3) * 8);
        byte = choose(is_sign, ~is_zero(byte & 0x80), byte);
        byte = choose(less_signed(splat(11), choice), less_signed(splat(12), choice), byte);
        d |= (byte & 0xff) << 8 * i;
    }
    return d;
}
ELEMENT_KERNEL(permute_bytes, 3)

INLINE vec double_bits(const sem_op *op, operands *x)
{
    (void)op;
    vec spread = x->a;
#pragma GCC unroll 5
    for (unsigned width = LANE_BITS / 4; width > 0; width /= 2)
        spread = (spread | spread << width) & stripes(width);
    return spread | spread << 1;
}
ELEMENT_KERNEL(double_bits, 1)

INLINE vec step_random(const sem_op *op, operands *x)
{
    (void)op;
    return next_random(x->a);
}
ELEMENT_KERNEL(step_random, 1)

/* Four bits, set from `first` up to `last` and around. */
INLINE vec wrapped_run(vec first, vec last)
{
    const vec run = shift_left(shift_left(splat(2), (last - first) & 3) - 1, first & 3);
    return (run | run >> 4) & 15;
}

INLINE vec screen_partition(const sem_op *op, operands *x)
{
    static const uint16_t tiles_of_engine[] = {0x8241, 0x4182, 0x2814, 0x1428};
    const vec rows = wrapped_run(x->a >> 6, x->a >> 2);
    const vec tiles = wrapped_run(x->a >> 4, x->a) * ((rows | rows << 3 | rows << 6 | rows << 9) & 0x1111);
    vec engines = splat(0);
    (void)op;
    for (unsigned i = 0; i < 4; i++)
        engines |= ~is_zero(tiles & tiles_of_engine[i]) & 1U << i;
    return engines;
}
ELEMENT_KERNEL(screen_partition, 1)

/* Loads every input before it stores, since a vector move may swap registers. */
static void move_kernel(const sem_op *op, const void *const *in, void *const *out, size_t count)
{
    const size_t from = bytes_of(op->a);
    const size_t to = bytes_of(op->d);
    const size_t piece = from < to ? from : to;
    const size_t total = op->inputs * from;
    const int from_log = __builtin_ctzll(from);
    const int to_log = __builtin_ctzll(to);
    for (size_t i = 0; i < count; i += LANES) {
        vec d[SEM_MAX_OUTPUTS] = {0};
        for (size_t at = 0; at < total; at += piece)
            d[at >> to_log] |= load_at(in[at >> from_log], i, from) >> (at & (from - 1)) * 8
                                                                           << (at & (to - 1)) * 8;
        for (size_t k = 0; k < op->outputs; k++)
            store_at(out[k], i, to, d[k]);
    }
}

INLINE vec copy(const sem_op *op, operands *x)
{
    (void)op;
    return x->a;
}
ELEMENT_KERNEL(copy, 1)
FIXED_KERNEL(plain_copy, copy, 1, op = of_lanes(op, 1))

/* SHF, on 32-bit lanes. The result is the 32 bits of c:a from bit `start`, with zeros or sign bits beyond its
 * ends. A shift by a negative count gives zero. */
INLINE vec shift_pair(const sem_op *op, operands *x)
{
    const vec count = amount(op, x->b, bits_of(op->pair));
    const vec start =
        (op->code == SEM_CODE_PAIR_LEFT ? -count : count) + (op->part == SEM_PART_HIGH ? 32 : 0);
    const vec fill =
        is_negative(x->c) & mask_if(op->code == SEM_CODE_PAIR_RIGHT && is_signed_integer(op->pair));
    const vec low = x->a ^ fill;
    const vec high = x->c ^ fill;
    return (shift_right(low, start) | shift_left(low, -start) | shift_left(high, 32 - start) |
            shift_right(high, start - 32)) ^
           fill;
}
ELEMENT_KERNEL(shift_pair, 3)

static native_kernel *specialized_kernel(const sem_op *op)
{
    if (op->code == SEM_CODE_LOGIC) {
        PREFER(logic_of_two);
        PREFER(logic_of_three);
    } else if (op->code == SEM_CODE_SHIFT_RIGHT) {
        PREFER(unsigned_down);
        PREFER(signed_down);
    } else if (op->code == SEM_CODE_SHIFT_LEFT) {
        PREFER(plain_up);
    } else if (op->code == SEM_CODE_MOVE) {
        PREFER(plain_copy);
    }
    return NULL;
}

native_kernel *NATIVE_BINDER(bits)(const sem_op *op)
{
    if (specialized_kernel(op))
        return specialized_kernel(op);
    switch (op->code) {
    case SEM_CODE_LOGIC:
        return logic_kernel;
    case SEM_CODE_IS_ZERO:
        return logical_not_kernel;
    case SEM_CODE_POPCOUNT:
        return popcount_kernel;
    case SEM_CODE_CLZ:
    case SEM_CODE_FIND_TOP:
        return find_top_kernel;
    case SEM_CODE_FIND_LOW:
        return find_low_kernel;
    case SEM_CODE_WHOLE_QUADS:
    case SEM_CODE_QUAD_MASK:
        return quads_kernel;
    case SEM_CODE_PERMUTE_BYTES:
        return permute_bytes_kernel;
    case SEM_CODE_DOUBLE_BITS:
        return double_bits_kernel;
    case SEM_CODE_NEXT_RANDOM:
        return step_random_kernel;
    case SEM_CODE_SCREEN_PARTITION:
        return screen_partition_kernel;
    case SEM_CODE_FIND_NTH:
        return find_nth_kernel;
    case SEM_CODE_REVERSE:
        return reverse_kernel;
    case SEM_CODE_EXTRACT:
        return extract_kernel;
    case SEM_CODE_INSERT:
        return insert_kernel;
    case SEM_CODE_EXTEND:
        return extend_low_kernel;
    case SEM_CODE_MASK:
        return make_mask_kernel;
    case SEM_CODE_SHIFT_LEFT:
        return shift_up_kernel;
    case SEM_CODE_SHIFT_RIGHT:
        return shift_down_kernel;
    case SEM_CODE_FUNNEL_LEFT:
    case SEM_CODE_FUNNEL_RIGHT:
        return funnel_kernel;
    case SEM_CODE_PAIR_LEFT:
    case SEM_CODE_PAIR_RIGHT:
        return LANE_BITS == 32 ? shift_pair_kernel : NULL;
    case SEM_CODE_PERMUTE:
        return permute_kernel;
    case SEM_CODE_MOVE:
        return op->inputs == 1 && op->outputs == 1 ? copy_kernel : move_kernel;
    default:
        return NULL;
    }
}

#ifdef HAS_ROW_KERNELS
/* Without c, only the even bits of a truth table count. */
enum {
    TABLE_OF_TWO = 0x55,
    TABLE_AND = 0x40,
    TABLE_OR = 0x54,
    TABLE_XOR = 0x14,
};

#define LOGIC_ROWS(name, operator)                 \
    INLINE vec name(const sem_op *op, operands *x) \
    {                                              \
        (void)op;                                  \
        return x->a operator x->b;                 \
    }                                              \
    FIXED_ROW_KERNEL(name, name, 2, 0, op = of_lanes(op, 2))

LOGIC_ROWS(both, &)
LOGIC_ROWS(either, |)
LOGIC_ROWS(differing, ^)
ROW_KERNEL(logic_of_two, logic, 2, 0)
ROW_KERNEL(logic_of_three, logic, 3, 0)
ROW_KERNEL(unsigned_down, shift_down, 2, 0)
ROW_KERNEL(signed_down, shift_down, 2, 0)
ROW_KERNEL(plain_up, shift_up, 2, 0)
ROW_KERNEL(plain_copy, copy, 1, 0)

/* Compilers write a plain shift as one of these two cases of SHF. */
INLINE vec shift_high_down(const sem_op *op, operands *x)
{
    return shift_right_as(x->c, amount(op, x->b, bits_of(op->pair)), is_signed_integer(op->pair));
}

INLINE vec shift_low_up(const sem_op *op, operands *x)
{
    return shift_left(x->a, amount(op, x->b, bits_of(op->pair)));
}

FIXED_ROW_KERNEL(unsigned_high_down, shift_high_down, 3, 0, op.code = SEM_CODE_PAIR_RIGHT,
                 op.part = SEM_PART_HIGH, op.pair = SEM_TYPE_U32, op.d = SEM_TYPE_U32, op.outputs = 1)
FIXED_ROW_KERNEL(signed_high_down, shift_high_down, 3, 0, op.code = SEM_CODE_PAIR_RIGHT,
                 op.part = SEM_PART_HIGH, op.pair = SEM_TYPE_S32, op.d = SEM_TYPE_U32, op.outputs = 1)
FIXED_ROW_KERNEL(low_up, shift_low_up, 2, 0, op.code = SEM_CODE_PAIR_LEFT, op.part = SEM_PART_LOW,
                 op.pair = SEM_TYPE_U32, op.d = SEM_TYPE_U32, op.outputs = 1)

native_row_kernel *NATIVE_AT_LEVEL(bits_rows)(const sem_op *op)
{
    const unsigned table = op->table & TABLE_OF_TWO;
    switch (op->code) {
    case SEM_CODE_LOGIC:
        return FIRST_FITTING(
            table == TABLE_AND ? IF_FITS(both) : NULL, table == TABLE_OR ? IF_FITS(either) : NULL,
            table == TABLE_XOR ? IF_FITS(differing) : NULL, IF_FITS(logic_of_two), IF_FITS(logic_of_three));
    case SEM_CODE_SHIFT_RIGHT:
        return FIRST_FITTING(IF_FITS(unsigned_down), IF_FITS(signed_down));
    case SEM_CODE_SHIFT_LEFT:
        return IF_FITS(plain_up);
    case SEM_CODE_MOVE:
        return IF_FITS(plain_copy);
    default:
        return FIRST_FITTING(IF_FITS(unsigned_high_down), IF_FITS(signed_high_down), IF_FITS(low_up));
    }
}
#endif
