/* Comparison and selection, and the float operations that only pick an input or touch its sign. */
#include "semantics/native/float_bits.h"
#include "semantics/native/rows.h"

enum {
    ANY_ORDER = SEM_RELATION_LESS | SEM_RELATION_EQUAL | SEM_RELATION_GREATER
};

/* A signed integer that orders as the float does, with both zeros equal. */
INLINE vec order_key(const sem_op *op, float_codes codes, vec a)
{
    return negate_where(~is_zero(a & codes.sign), flush_input(op, codes, a) & codes.magnitude);
}

INLINE vec holds_between(const sem_op *op, vec a, vec b)
{
    if (!sem_is_float(op->a))
        return holds(op, a, b, is_signed_integer(op->a));
    float_codes codes = codes_of(op->a);
    return choose(is_nan(codes, a) | is_nan(codes, b), mask_if(op->relation & SEM_RELATION_UNORDERED),
                  holds(op, order_key(op, codes, a), order_key(op, codes, b), true));
}

INLINE lane true_value(const sem_op *op)
{
    return sem_is_float(op->d) ? codes_of(op->d).one : low_ones(bits_of(op->d));
}

INLINE vec compare(const sem_op *op, operands *x)
{
    vec outcome = holds_between(op, x->a, x->b);
    if (op->inputs > 3 && op->relation % ANY_ORDER != 0)
        outcome = choose(equal(x->a, x->b), -x->e, outcome);
    x->flag = combine(op, ~outcome, x->c);
    return combine(op, outcome, x->c) & true_value(op);
}
ELEMENT_KERNEL(compare, 4)

#define COMPARISON_KERNEL(name, type) \
    FIXED_KERNEL(name, compare, 3, op = shaped(op, 1, SEM_TYPE_PRED, type, type, op.c ? SEM_TYPE_PRED : 0, 0))
COMPARISON_KERNEL(compare_unsigned, UNSIGNED_LANE)
COMPARISON_KERNEL(compare_f16, SEM_TYPE_F16)
COMPARISON_KERNEL(compare_signed, SIGNED_LANE)
COMPARISON_KERNEL(compare_floats, (LANE_BITS == 32 ? SEM_TYPE_F32 : SEM_TYPE_F64))

INLINE vec compare_halves(const sem_op *op, operands *x)
{
    vec low = combine(op, holds_between(op, x->a, x->b), x->c);
    x->flag = combine(op, holds_between(op, x->a >> 16, x->b >> 16), x->c);
    return (low & true_value(op)) | (x->flag & true_value(op)) << 16;
}
WORD_KERNEL(compare_halves, 3)

/* The classes are in order of magnitude: 0 for zero, and one more for each bound passed. */
INLINE vec class_number(float_codes codes, vec a)
{
    vec magnitude = a & codes.magnitude;
    return -less_signed(splat(0), magnitude) - less_signed(splat(codes.min_normal - 1), magnitude) -
           less_signed(splat(codes.largest), magnitude) - is_nan(codes, a);
}

INLINE vec classify(const sem_op *op, operands *x)
{
    return shift_right(splat(op->classes), class_number(codes_of(op->a), x->a));
}
ELEMENT_KERNEL(classify, 1)

INLINE vec is_signalling(float_codes codes, vec a)
{
    return is_nan(codes, a) & is_zero(a & codes.min_normal >> 1);
}

INLINE vec class_mask(const sem_op *op, operands *x)
{
    float_codes codes = codes_of(op->a);
    vec position = 6 + (class_number(codes, x->a) ^ ~is_zero(x->a & codes.sign));
    return shift_right(x->b, choose(is_nan(codes, x->a), 1 + is_signalling(codes, x->a), position));
}
ELEMENT_KERNEL(class_mask, 2)

INLINE vec pick(const sem_op *op, operands *x)
{
    return choose(holds_between(op, x->a, x->b), x->a, x->b);
}
ELEMENT_KERNEL(pick, 2)

INLINE vec select_by(const sem_op *op, operands *x)
{
    if (op->code == SEM_CODE_SELECT)
        return choose(-x->c, x->a, x->b);
    if (!sem_is_float(op->c))
        return choose(is_negative(x->c), x->b, x->a);
    float_codes codes = codes_of(op->c);
    return choose(is_negative(order_key(op, codes, x->c)) | is_nan(codes, x->c), x->b, x->a);
}
ELEMENT_KERNEL(select_by, 3)
FIXED_KERNEL(plain_select, select_by, 3,
             op = shaped(op, 1, UNSIGNED_LANE, UNSIGNED_LANE, UNSIGNED_LANE, SEM_TYPE_PRED, 0),
             op.code = SEM_CODE_SELECT)

INLINE vec change_sign(const sem_op *op, operands *x)
{
    float_codes codes = codes_of(op->a);
    vec a = flush_input(op, codes, x->a);
    vec d = op->code == SEM_CODE_FABS ? a & codes.magnitude : a ^ codes.sign;
    return choose(is_nan(codes, a), nan_value(op, codes, a, x->b, x->c), d);
}
ELEMENT_KERNEL(change_sign, 1)

INLINE vec copy_sign(const sem_op *op, operands *x)
{
    float_codes codes = codes_of(op->a);
    return (x->a & codes.sign) | (x->b & codes.magnitude);
}
ELEMENT_KERNEL(copy_sign, 2)

/* With -0 below +0. */
INLINE vec is_below(float_codes codes, vec a, vec b)
{
    return less_signed((a & codes.magnitude) ^ ~is_zero(a & codes.sign),
                       (b & codes.magnitude) ^ ~is_zero(b & codes.sign));
}

INLINE vec compare_extreme(const sem_op *op, operands *x)
{
    float_codes codes = codes_of(op->a);
    vec a_wins =
        op->relation == SEM_RELATION_LESS ? is_below(codes, x->a, x->b) : is_below(codes, x->b, x->a);
    x->flag = combine(op, is_nan(codes, x->a) & is_nan(codes, x->b), x->c);
    return combine(op, (a_wins | is_nan(codes, x->b)) & ~is_nan(codes, x->a), x->c);
}
ELEMENT_KERNEL(compare_extreme, 3)

INLINE vec is_outside(vec value, lane lowest, lane highest)
{
    return less_unsigned(splat(highest - lowest), value - lowest);
}

/* On the biased exponents of two f32. */
INLINE vec check_division(const sem_op *op, operands *x)
{
    (void)op;
    vec above = x->a >> 23 & 0xff;
    vec below = x->b >> 23 & 0xff;
    return is_outside(above, 25, 254) | is_outside(below, 2, 251) |
           is_outside(above - below, (lane)-124, 126);
}
ELEMENT_KERNEL(check_division, 2)

/* The lesser of two floats, or the greater where the mask is set; a NaN only if both are. */
INLINE vec extreme_of(vec greater, float_codes codes, vec a, vec b)
{
    vec a_wins = is_below(codes, a, b) ^ greater;
    return choose((a_wins & ~is_nan(codes, a)) | is_nan(codes, b), a, b);
}

INLINE vec extreme(const sem_op *op, operands *x)
{
    float_codes codes = codes_of(op->a);
    lane compared = op->magnitude == SEM_MAGNITUDE_SIGNED ? ALL_ONES : codes.magnitude;
    const bool has_three = op->inputs - op->picks > 2;
    vec greater = op->picks ? is_zero(has_three ? x->e : x->c) : mask_if(op->code == SEM_CODE_FMAX);
    x->c &= mask_if(has_three);
    vec d = extreme_of(greater, codes, x->a & compared, x->b & compared);
    if (has_three)
        d = extreme_of(greater, codes, d, x->c & compared);
    /* Flushing keeps the order, so only the chosen value needs it. */
    d = flush_input(op, codes, d);
    if (op->magnitude == SEM_MAGNITUDE_XORSIGN)
        d |= (x->a ^ x->b) & codes.sign;
    vec nan = is_nan(codes, d);
    if (op->nan_wins)
        nan = is_nan(codes, x->a) | is_nan(codes, x->b) | is_nan(codes, x->c);
    return choose(nan, nan_value(op, codes, x->a, x->b, x->c), d);
}
ELEMENT_KERNEL(extreme, 4)

INLINE vec ranked_pair(const sem_op *op, bool greater, vec a, vec b)
{
    if (!sem_is_float(op->a))
        return choose(less(a, b, is_signed_integer(op->a)) ^ mask_if(greater), a, b);
    float_codes codes = codes_of(op->a);
    const lane quiet = op->keeps_signalling ? 0 : codes.min_normal >> 1;
    const vec a_nan = is_nan(codes, a);
    vec d = extreme_of(mask_if(greater), codes, a, b);
    if (op->nan_wins)
        return choose(a_nan | is_nan(codes, b), choose(a_nan, a, b) | quiet, d);
    if (op->passes_nans)
        return d | (is_nan(codes, d) & quiet);
    d = op->first_nan_stays ? d : choose(a_nan, b, d);
    if (op->keeps_signalling)
        return d;
    return choose(is_signalling(codes, a), a | quiet, choose(is_signalling(codes, b), b | quiet, d));
}

INLINE vec rank(const sem_op *op, operands *x)
{
    const float_codes codes = codes_of(op->a);
    const vec a = flush_input(op, codes, x->a);
    const vec b = flush_input(op, codes, x->b);
    const vec c = flush_input(op, codes, x->c);
    const vec of_two =
        ranked_pair(op, op->rank == SEM_RANK_GREATEST || op->rank == SEM_RANK_GREATEST_THEN_LEAST, a, b);
    if (op->inputs == 2)
        return of_two;
    const vec of_three =
        ranked_pair(op, op->rank == SEM_RANK_GREATEST || op->rank == SEM_RANK_LEAST_THEN_GREATEST, of_two, c);
    if (op->rank != SEM_RANK_MIDDLE)
        return of_three;
    const vec middle = ranked_pair(op, false, ranked_pair(op, true, a, b), ranked_pair(op, true, of_two, c));
    if (!sem_is_float(op->a))
        return middle;
    return choose(is_nan(codes, a) | is_nan(codes, b) | is_nan(codes, c), of_three, middle);
}
ELEMENT_KERNEL(rank, 3)

native_kernel *NATIVE_BINDER(select)(const sem_op *op)
{
    switch (op->code) {
    case SEM_CODE_COMPARE:
        PREFER(compare_unsigned);
        PREFER(compare_signed);
        PREFER(compare_floats);
        PREFER(compare_f16);
        return LANE_BITS == 32 && op->elements == 2 ? compare_halves_kernel : compare_kernel;
    case SEM_CODE_COMPARE_EXTREME:
        return compare_extreme_kernel;
    case SEM_CODE_CHECK_DIVISION:
        return check_division_kernel;
    case SEM_CODE_CLASSIFY:
        return classify_kernel;
    case SEM_CODE_CLASS_MASK:
        return class_mask_kernel;
    case SEM_CODE_PICK:
        return pick_kernel;
    case SEM_CODE_RANK:
        return rank_kernel;
    case SEM_CODE_SELECT:
    case SEM_CODE_SELECT_SIGN:
        PREFER(plain_select);
        return select_by_kernel;
    case SEM_CODE_FABS:
    case SEM_CODE_FNEG:
        return change_sign_kernel;
    case SEM_CODE_COPYSIGN:
        return copy_sign_kernel;
    case SEM_CODE_FMIN:
    case SEM_CODE_FMAX:
        return extreme_kernel;
    default:
        return NULL;
    }
}

#ifdef HAS_ROW_KERNELS
/* An integer comparison is one of these, or its inverse. */
#define RELATION_ROWS(name, type, tested)                                                                \
    static uint64_t name##_rows(const sem_op *op, void *const *rows, size_t lanes)                       \
    {                                                                                                    \
        const sem_op fixed = {.d = SEM_TYPE_PRED, .a = (type), .relation = (tested)};                    \
        const uint64_t inverse = -(uint64_t)((op->relation & ANY_ORDER) != (tested));                    \
        return combine_masks(op, map_rows(fixed, rows, lanes, 2, 0, relation_holds) ^ inverse, rows[2]); \
    }

INLINE vec relation_holds(const sem_op *op, operands *x)
{
    return holds_between(op, x->a, x->b);
}

INLINE uint64_t combine_masks(const sem_op *op, uint64_t mask, const void *predicate)
{
    const uint64_t other = element_load(predicate, sizeof other);
    return op->combine == SEM_COMBINE_AND  ? mask & other
           : op->combine == SEM_COMBINE_OR ? mask | other
                                           : mask ^ other;
}

RELATION_ROWS(equal, SEM_TYPE_U32, SEM_RELATION_EQUAL)
RELATION_ROWS(unsigned_less, SEM_TYPE_U32, SEM_RELATION_LESS)
RELATION_ROWS(unsigned_greater, SEM_TYPE_U32, SEM_RELATION_GREATER)
RELATION_ROWS(signed_less, SEM_TYPE_S32, SEM_RELATION_LESS)
RELATION_ROWS(signed_greater, SEM_TYPE_S32, SEM_RELATION_GREATER)

static uint64_t compare_floats_rows(const sem_op *op, void *const *rows, size_t lanes)
{
    return combine_masks(op, map_rows(compare_floats_fixed(*op), rows, lanes, 2, 0, relation_holds), rows[2]);
}

static native_row_kernel *comparison_rows(const sem_op *op)
{
    if (!compare_signed_fits(op) && !compare_unsigned_fits(op))
        return IF_FITS(compare_floats);
    const bool is_signed = is_signed_integer(op->a);
    switch (op->relation & ANY_ORDER) {
    case SEM_RELATION_EQUAL:
    case ANY_ORDER ^ SEM_RELATION_EQUAL:
        return equal_rows;
    case SEM_RELATION_LESS:
    case ANY_ORDER ^ SEM_RELATION_LESS:
        return is_signed ? signed_less_rows : unsigned_less_rows;
    case SEM_RELATION_GREATER:
    case ANY_ORDER ^ SEM_RELATION_GREATER:
        return is_signed ? signed_greater_rows : unsigned_greater_rows;
    default:
        return NULL;
    }
}

/* NVIDIA's f32 min and max of two values. In SASS a third input picks which. */
INLINE sem_op plain_extreme(sem_op op, bool picks)
{
    op = shaped(op, 1, SEM_TYPE_F32, SEM_TYPE_F32, SEM_TYPE_F32, picks ? SEM_TYPE_U32 : 0, 0);
    op.picks = picks;
    op.nan = SEM_NAN_CANONICAL;
    op.magnitude = SEM_MAGNITUDE_SIGNED;
    op.nan_wins = 0;
    return op;
}

FIXED_ROW_KERNEL(named_extreme, extreme, 2, 0, op = plain_extreme(op, false))
FIXED_ROW_KERNEL(picked_extreme, extreme, 3, 0, op = plain_extreme(op, true))
FIXED_ROW_KERNEL(plain_sign, change_sign, 1, 0, op = shaped(op, 1, SEM_TYPE_F32, SEM_TYPE_F32, 0, 0, 0),
                 op.nan = SEM_NAN_CANONICAL)
ROW_KERNEL(plain_select, select_by, 2, 1)
FIXED_ROW_KERNEL(rank_of_two, rank, 2, 0, op = shaped(op, 1, SEM_TYPE_F32, SEM_TYPE_F32, SEM_TYPE_F32, 0, 0),
                 op.nan_wins = 0)
FIXED_ROW_KERNEL(rank_of_three, rank, 3, 0,
                 op = shaped(op, 1, SEM_TYPE_F32, SEM_TYPE_F32, SEM_TYPE_F32, SEM_TYPE_F32, 0),
                 op.nan_wins = 0)

native_row_kernel *NATIVE_AT_LEVEL(select_rows)(const sem_op *op)
{
    if (op->code == SEM_CODE_FMIN || op->code == SEM_CODE_FMAX)
        return FIRST_FITTING(IF_FITS(named_extreme), IF_FITS(picked_extreme));
    if (op->code == SEM_CODE_RANK)
        return FIRST_FITTING(IF_FITS(rank_of_two), IF_FITS(rank_of_three));
    if (op->code == SEM_CODE_FNEG || op->code == SEM_CODE_FABS)
        return IF_FITS(plain_sign);
    return op->code == SEM_CODE_COMPARE ? comparison_rows(op) : IF_FITS(plain_select);
}
#endif
