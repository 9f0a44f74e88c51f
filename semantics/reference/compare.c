/* Comparison, classification and selection. */
#include "semantics/reference/real.h"

static unsigned relate(const sem_op *op, unsigned type, uint64_t left, uint64_t right)
{
    ref_real a;
    ref_real b;
    gpusem_ref_decode(&a, op, type, left);
    gpusem_ref_decode(&b, op, type, right);
    if (mpfr_unordered_p(a.value, b.value))
        return SEM_RELATION_UNORDERED;
    return ref_relation(mpfr_cmp(a.value, b.value));
}

static uint64_t true_value(const sem_op *op)
{
    if (!sem_is_float(op->d))
        return sem_ones(ref_width(op->d));
    ref_real one;
    gpusem_ref_decode(&one, op, SEM_TYPE_U8, 1);
    return gpusem_ref_encode(op, one.value, false, 0);
}

/* set, setp; ISETP, FSET, FSETP, DSETP, HSET2, HSETP2; v_cmp, v_cmpx, s_cmp, s_cmpk. PTX 9.7.6.1-2; Vega 12.
 * The fourth input, of ISETP.EX, is inferred from ptxas's code. */
void gpusem_ref_compare(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const sem_op *op = z->op;
    unsigned width = ref_width(op->a);
    const unsigned any_order = SEM_RELATION_LESS | SEM_RELATION_EQUAL | SEM_RELATION_GREATER;
    bool predicate = op->inputs > 2 && in[2];
    for (unsigned i = 0; i < op->elements; i++) {
        bool holds =
            op->relation & relate(op, op->a, ref_element(in[0], i, width), ref_element(in[1], i, width));
        bool is_constant = op->relation == 0 || op->relation == any_order;
        if (op->inputs > 3 && in[0] == in[1] && !is_constant)
            holds = in[3];
        bool result = ref_combine(op, holds, predicate);
        if (op->d == SEM_TYPE_PRED)
            out[i] = result;
        else if (result)
            out[0] |= true_value(op) << (i * ref_width(op->d));
        if (op->elements == 1 && op->outputs == 2)
            out[1] = ref_combine(op, !holds, predicate);
    }
}

/* DSETP.MIN, DSETP.MAX. Inferred from ptxas's code for min.f64 and max.f64. */
void gpusem_ref_compare_extreme(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const sem_op *op = z->op;
    ref_real a;
    ref_real b;
    gpusem_ref_decode(&a, op, op->a, in[0]);
    gpusem_ref_decode(&b, op, op->a, in[1]);
    unsigned order = relate(op, op->a, in[0], in[1]);
    if (order == SEM_RELATION_EQUAL)
        order = ref_relation((mpfr_signbit(b.value) != 0) - (mpfr_signbit(a.value) != 0));
    bool takes_a = !mpfr_nan_p(a.value) && (mpfr_nan_p(b.value) || order == op->relation);
    out[0] = ref_combine(op, takes_a, in[2]);
    out[1] = ref_combine(op, mpfr_nan_p(a.value) && mpfr_nan_p(b.value), in[2]);
}

/* FCHK. The limits are those that ptxv recorded on a GB300. */
void gpusem_ref_check_division(ref_context *z, const uint64_t *in, uint64_t *out)
{
    ref_real a;
    ref_real b;
    gpusem_ref_decode(&a, z->op, z->op->a, in[0]);
    gpusem_ref_decode(&b, z->op, z->op->a, in[1]);
    out[0] = 1;
    if (!mpfr_regular_p(a.value) || !mpfr_regular_p(b.value))
        return;
    long above = mpfr_get_exp(a.value) - 1;
    long below = mpfr_get_exp(b.value) - 1;
    out[0] = above < -102 || below < -125 || below > 124 || above - below < -124 || above - below > 126;
}

static unsigned class_of(const sem_op *op, uint64_t bits)
{
    ref_real a;
    gpusem_ref_decode(&a, op, op->a, bits);
    if (mpfr_nan_p(a.value))
        return SEM_CLASS_NAN;
    if (mpfr_inf_p(a.value))
        return SEM_CLASS_INFINITE;
    if (mpfr_zero_p(a.value))
        return SEM_CLASS_ZERO;
    return gpusem_ref_is_subnormal(op->a, bits) ? SEM_CLASS_SUBNORMAL : SEM_CLASS_NORMAL;
}

/* testp. PTX 9.7.3.1. */
void gpusem_ref_classify(ref_context *z, const uint64_t *in, uint64_t *out)
{
    out[0] = (z->op->classes & class_of(z->op, in[0])) != 0;
}

static bool is_signalling(const sem_op *op, uint64_t bits)
{
    return class_of(op, bits) == SEM_CLASS_NAN &&
           !ref_element(bits, sem_format_of(op->a)->fraction_bits - 1U, 1);
}

static bool has_sign(const sem_op *op, uint64_t bits)
{
    return ref_element(bits, ref_width(op->a) - 1, 1);
}

/* v_cmp_class, v_cmpx_class. Vega 12. */
void gpusem_ref_class_mask(ref_context *z, const uint64_t *in, uint64_t *out)
{
    static const unsigned from_zero[] = {
        [SEM_CLASS_ZERO] = 0, [SEM_CLASS_SUBNORMAL] = 1, [SEM_CLASS_NORMAL] = 2, [SEM_CLASS_INFINITE] = 3};
    const unsigned class = class_of(z->op, in[0]);
    unsigned position = !is_signalling(z->op, in[0]);
    if (class != SEM_CLASS_NAN)
        position = has_sign(z->op, in[0]) ? 5 - from_zero[class] : 6 + from_zero[class];
    out[0] = ref_element(in[1], position, 1);
}

/* v_min_legacy_f32, v_max_legacy_f32. A comparison and a select, inferred from LLVM's code. */
void gpusem_ref_pick(ref_context *z, const uint64_t *in, uint64_t *out)
{
    out[0] = z->op->relation & relate(z->op, z->op->a, in[0], in[1]) ? in[0] : in[1];
}

/* The lesser of a and b if `wanted` is SEM_RELATION_LESS, and otherwise the greater. */
static uint64_t extreme_of(const sem_op *op, unsigned wanted, uint64_t a, uint64_t b)
{
    unsigned order = relate(op, op->a, a, b);
    if (order == SEM_RELATION_EQUAL)
        order = ref_relation(has_sign(op, b) - has_sign(op, a));
    if (order != SEM_RELATION_UNORDERED)
        return order == wanted ? a : b;
    const bool a_is_nan = class_of(op, a) == SEM_CLASS_NAN;
    const bool both_are = a_is_nan && class_of(op, b) == SEM_CLASS_NAN;
    if (op->nan_wins || (op->passes_nans && both_are))
        return gpusem_ref_nan(op, a_is_nan ? &a : &b);
    if (!op->keeps_signalling && !op->passes_nans && (is_signalling(op, a) || is_signalling(op, b)))
        return gpusem_ref_nan(op, is_signalling(op, a) ? &a : &b);
    return !a_is_nan || (both_are && op->first_nan_stays) ? a : b;
}

static uint64_t flushed(const sem_op *op, uint64_t bits)
{
    const bool is_zero = (op->flush & SEM_FLUSH_INPUTS) && class_of(op, bits) == SEM_CLASS_ZERO;
    return is_zero ? bits & ~sem_ones(ref_width(op->a) - 1) : bits;
}

/* v_min and v_max on floats; v_min3, v_max3, v_med3, v_minmax, v_maxmin; their _num, minimum and maximum
 * forms. The GCN3, Vega, RDNA3 and RDNA4 manuals; the order of zeros in v_med3_f32 is inferred from LLVM. */
void gpusem_ref_rank(ref_context *z, const uint64_t *in, uint64_t *out)
{
    static const uint8_t steps[][2] = {
        [SEM_RANK_LEAST] = {SEM_RELATION_LESS, SEM_RELATION_LESS},
        [SEM_RANK_MIDDLE] = {SEM_RELATION_LESS, SEM_RELATION_LESS},
        [SEM_RANK_GREATEST] = {SEM_RELATION_GREATER, SEM_RELATION_GREATER},
        [SEM_RANK_GREATEST_THEN_LEAST] = {SEM_RELATION_GREATER, SEM_RELATION_LESS},
        [SEM_RANK_LEAST_THEN_GREATEST] = {SEM_RELATION_LESS, SEM_RELATION_GREATER},
    };
    const sem_op *op = z->op;
    const uint64_t a = flushed(op, in[0]);
    const uint64_t b = flushed(op, in[1]);
    out[0] = extreme_of(op, steps[op->rank][0], a, b);
    if (op->inputs == 2)
        return;
    const uint64_t c = flushed(op, in[2]);
    if (op->rank != SEM_RANK_MIDDLE ||
        ((relate(op, op->a, a, b) | relate(op, op->a, b, c)) & SEM_RELATION_UNORDERED)) {
        out[0] = extreme_of(op, steps[op->rank][1], out[0], c);
        return;
    }
    const uint64_t greater = extreme_of(op, SEM_RELATION_GREATER, a, b);
    out[0] = extreme_of(op, SEM_RELATION_GREATER, out[0], extreme_of(op, SEM_RELATION_LESS, greater, c));
}

/* selp, slct; SEL, FSEL; v_cndmask_b32, s_cselect, s_cmov. PTX 9.7.6.3-4; Vega 12. */
void gpusem_ref_select(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const sem_op *op = z->op;
    bool take_a = in[2] != 0;
    if (op->code == SEM_CODE_SELECT_SIGN)
        take_a = relate(op, op->c, in[2], 0) & (SEM_RELATION_GREATER | SEM_RELATION_EQUAL);
    out[0] = take_a ? in[0] : in[1];
}
