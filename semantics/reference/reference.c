/* The reference engine's entry points: finds each operation's function, splits packed values into elements,
 * and saves and restores the caller's MPFR state. */
#include "semantics/reference/operations.h"

#include <string.h>

/* Room for the product and the quotient of any two f64 values. */
enum {
    EXPONENT_RANGE = 4096
};

static const struct {
    ref_operation *function;
    bool by_element; /* the function takes one element of a packed value at a time */
} operations[] = {
    [SEM_CODE_IADD] = {gpusem_ref_add, true},
    [SEM_CODE_ISUB] = {gpusem_ref_add, true},
    [SEM_CODE_IMAD] = {gpusem_ref_multiply_add, true},
    [SEM_CODE_ADD3] = {gpusem_ref_add3, false},
    [SEM_CODE_SHIFT_ADD] = {gpusem_ref_shift_add, false},
    [SEM_CODE_IDIV] = {gpusem_ref_divide, true},
    [SEM_CODE_IREM] = {gpusem_ref_divide, true},
    [SEM_CODE_IABS] = {gpusem_ref_integer_sign, true},
    [SEM_CODE_INEG] = {gpusem_ref_integer_sign, true},
    [SEM_CODE_IMIN] = {gpusem_ref_integer_extreme, true},
    [SEM_CODE_IMAX] = {gpusem_ref_integer_extreme, true},
    [SEM_CODE_DPX] = {gpusem_ref_dpx, true},
    [SEM_CODE_SAD] = {gpusem_ref_sad, true},
    [SEM_CODE_DOT] = {gpusem_ref_dot, false},
    [SEM_CODE_FLOAT_DOT] = {gpusem_ref_float_dot, false},
    [SEM_CODE_PACK_SATURATE] = {gpusem_ref_pack_saturate, false},
    [SEM_CODE_LOGIC] = {gpusem_ref_logic, false},
    [SEM_CODE_LOGIC_PAIR] = {gpusem_ref_logic_pair, false},
    [SEM_CODE_GATHER_BITS] = {gpusem_ref_gather_bits, false},
    [SEM_CODE_SPREAD_BITS] = {gpusem_ref_spread_bits, false},
    [SEM_CODE_IS_ZERO] = {gpusem_ref_count_bits, false},
    [SEM_CODE_POPCOUNT] = {gpusem_ref_popcount, false},
    [SEM_CODE_CLZ] = {gpusem_ref_count_bits, false},
    [SEM_CODE_FIND_TOP] = {gpusem_ref_count_bits, false},
    [SEM_CODE_FIND_NTH] = {gpusem_ref_find_nth, false},
    [SEM_CODE_REVERSE] = {gpusem_ref_reverse, false},
    [SEM_CODE_EXTRACT] = {gpusem_ref_extract, false},
    [SEM_CODE_INSERT] = {gpusem_ref_insert, false},
    [SEM_CODE_EXTEND] = {gpusem_ref_extend, false},
    [SEM_CODE_MASK] = {gpusem_ref_mask, false},
    [SEM_CODE_SHIFT_LEFT] = {gpusem_ref_shift, true},
    [SEM_CODE_SHIFT_RIGHT] = {gpusem_ref_shift, true},
    [SEM_CODE_FUNNEL_LEFT] = {gpusem_ref_funnel, false},
    [SEM_CODE_FUNNEL_RIGHT] = {gpusem_ref_funnel, false},
    [SEM_CODE_PAIR_LEFT] = {gpusem_ref_shift_pair, false},
    [SEM_CODE_PAIR_RIGHT] = {gpusem_ref_shift_pair, false},
    [SEM_CODE_PERMUTE] = {gpusem_ref_permute, false},
    [SEM_CODE_MOVE] = {gpusem_ref_move, false},
    [SEM_CODE_SELECT] = {gpusem_ref_select, false},
    [SEM_CODE_SELECT_SIGN] = {gpusem_ref_select, false},
    [SEM_CODE_COMPARE] = {gpusem_ref_compare, false},
    [SEM_CODE_COMPARE_EXTREME] = {gpusem_ref_compare_extreme, false},
    [SEM_CODE_CHECK_DIVISION] = {gpusem_ref_check_division, false},
    [SEM_CODE_CLASSIFY] = {gpusem_ref_classify, false},
    [SEM_CODE_FADD] = {gpusem_ref_arithmetic, true},
    [SEM_CODE_FSUB] = {gpusem_ref_arithmetic, true},
    [SEM_CODE_FMUL] = {gpusem_ref_arithmetic, true},
    [SEM_CODE_FMA] = {gpusem_ref_arithmetic, true},
    [SEM_CODE_FDIV] = {gpusem_ref_arithmetic, true},
    [SEM_CODE_RCP] = {gpusem_ref_arithmetic, true},
    [SEM_CODE_SQRT] = {gpusem_ref_arithmetic, true},
    [SEM_CODE_FABS] = {gpusem_ref_float_sign, true},
    [SEM_CODE_FNEG] = {gpusem_ref_float_sign, true},
    [SEM_CODE_COPYSIGN] = {gpusem_ref_copysign, true},
    [SEM_CODE_FMIN] = {gpusem_ref_float_extreme, true},
    [SEM_CODE_FMAX] = {gpusem_ref_float_extreme, true},
    [SEM_CODE_SFU] = {gpusem_ref_approximate, true},
    [SEM_CODE_SFU_SCALED] = {gpusem_ref_approximate, true},
    [SEM_CODE_SFU_RADIANS] = {gpusem_ref_approximate, true},
    [SEM_CODE_SFU_DIVIDE] = {gpusem_ref_approximate, true},
    [SEM_CODE_SFU_REFINED] = {gpusem_ref_approximate, true},
    [SEM_CODE_CONVERT] = {gpusem_ref_convert, false},
    [SEM_CODE_ROUND_INTEGRAL] = {gpusem_ref_round_integral, true},
    [SEM_CODE_SAD_ELEMENTS] = {gpusem_ref_sad_elements, false},
    [SEM_CODE_SAD_WINDOWS] = {gpusem_ref_sad_windows, false},
    [SEM_CODE_AVERAGE] = {gpusem_ref_average, false},
    [SEM_CODE_FIND_LOW] = {gpusem_ref_count_bits, false},
    [SEM_CODE_WHOLE_QUADS] = {gpusem_ref_quads, false},
    [SEM_CODE_QUAD_MASK] = {gpusem_ref_quads, false},
    [SEM_CODE_PERMUTE_BYTES] = {gpusem_ref_permute_bytes, false},
    [SEM_CODE_CLASS_MASK] = {gpusem_ref_class_mask, false},
    [SEM_CODE_PICK] = {gpusem_ref_pick, false},
    [SEM_CODE_RANK] = {gpusem_ref_rank, true},
    [SEM_CODE_MAD] = {gpusem_ref_mad, false},
    [SEM_CODE_LIGHTING_MUL] = {gpusem_ref_lighting_mul, false},
    [SEM_CODE_LDEXP] = {gpusem_ref_ldexp, false},
    [SEM_CODE_FREXP] = {gpusem_ref_frexp, false},
    [SEM_CODE_FRACT] = {gpusem_ref_fract, false},
    [SEM_CODE_CUBE] = {gpusem_ref_cube, false},
    [SEM_CODE_DIVISION_SCALE] = {gpusem_ref_division_scale, false},
    [SEM_CODE_DIVISION_FMA] = {gpusem_ref_division_fma, false},
    [SEM_CODE_DIVISION_FIXUP] = {gpusem_ref_division_fixup, false},
    [SEM_CODE_TWO_OVER_PI] = {gpusem_ref_two_over_pi, false},
    [SEM_CODE_NORMALIZE] = {gpusem_ref_normalize, false},
    [SEM_CODE_INSERT_BYTE] = {gpusem_ref_insert_byte, false},
    [SEM_CODE_ROUND_HALF_UP] = {gpusem_ref_round_half_up, false},
    [SEM_CODE_SIXTEENTHS] = {gpusem_ref_sixteenths, false},
    [SEM_CODE_TWO_STEPS] = {gpusem_ref_two_steps, false},
    [SEM_CODE_SHIFT_PACK] = {gpusem_ref_shift_pack, false},
    [SEM_CODE_DOUBLE_BITS] = {gpusem_ref_double_bits, false},
    [SEM_CODE_NEXT_RANDOM] = {gpusem_ref_next_random, false},
    [SEM_CODE_SCREEN_PARTITION] = {gpusem_ref_screen_partition, false},
    [SEM_CODE_MIXED_FMA] = {gpusem_ref_mixed, false},
    [SEM_CODE_MIXED_MAD] = {gpusem_ref_mixed, false},
    [SEM_CODE_SMALL_FLOAT] = {gpusem_ref_small_float, false},
    [SEM_CODE_VIDEO] = {gpusem_ref_video, false},
    [SEM_CODE_VIDEO_MAD] = {gpusem_ref_video_mad, false},
    [SEM_CODE_VIDEO_SIMD] = {gpusem_ref_video_simd, false},
    [SEM_CODE_INCREMENT] = {gpusem_ref_count, false},
    [SEM_CODE_DECREMENT] = {gpusem_ref_count, false},
    [SEM_CODE_SUBTRACT_IF_ABOVE] = {gpusem_ref_count, false},
    [SEM_CODE_SWAP] = {gpusem_ref_swap, false},
};

static void evaluate_lane(ref_context *context, ref_lane *lane)
{
    const sem_op *op = context->op;
    ref_operation *function = operations[op->code].function;
    if (op->elements == 1 || !operations[op->code].by_element) {
        function(context, lane->in, lane->out);
        return;
    }
    unsigned width = sem_format_of(op->a)->storage;
    for (unsigned element = 0; element < op->elements; element++) {
        ref_lane part = {0};
        for (unsigned i = 0; i < op->inputs; i++)
            part.in[i] = ref_element(lane->in[i], element, width);
        function(context, part.in, part.out);
        lane->out[0] |= part.out[0] << (element * width);
    }
}

/* What the caller had set in MPFR. */
typedef struct callers_state {
    mpfr_flags_t flags;
    mpfr_exp_t emin, emax;
} callers_state;

static bool is_narrow(callers_state state)
{
    return state.emin > -EXPONENT_RANGE || state.emax < EXPONENT_RANGE;
}

/* Setting up the context's integers would be much of a one-lane call that uses only MPFR. */
static bool needs_integers(const sem_op *op)
{
    if (op->code == SEM_CODE_CONVERT)
        return !sem_is_float(op->d);
    return !sem_is_arithmetic(op);
}

static callers_state enter(ref_context *context, const sem_op *op)
{
    const callers_state state = {mpfr_flags_save(), mpfr_get_emin(), mpfr_get_emax()};
    if (is_narrow(state)) {
        mpfr_set_emin(-EXPONENT_RANGE);
        mpfr_set_emax(EXPONENT_RANGE);
    }
    context->op = op;
    if (needs_integers(op))
        mpz_inits(context->a, context->b, context->c, context->d, context->scratch, NULL);
    return state;
}

static void leave(ref_context *context, callers_state state)
{
    if (needs_integers(context->op))
        mpz_clears(context->a, context->b, context->c, context->d, context->scratch, NULL);
    /* MPFR keeps pi and log 2 for each thread, and would leak them when the thread ends. */
    if (sem_uses_sfu(context->op) || context->op->code == SEM_CODE_TWO_OVER_PI)
        mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE);
    if (is_narrow(state)) {
        mpfr_set_emin(state.emin);
        mpfr_set_emax(state.emax);
    }
    mpfr_flags_restore(state.flags, MPFR_FLAGS_ALL);
}

void gpusem_ref_evaluate(const sem_op *op, ref_lane *lanes, size_t count)
{
    ref_context context;
    const callers_state state = enter(&context, op);
    for (size_t i = 0; i < count; i++) {
        memset(lanes[i].out, 0, sizeof lanes[i].out);
        if (sem_is_warp_wide(op))
            gpusem_ref_across_warp(&context, lanes + i - i % SEM_WARP, i % SEM_WARP, lanes[i].out);
        else
            evaluate_lane(&context, &lanes[i]);
        if (sem_has_finish(op))
            lanes[i].out[0] = gpusem_ref_finish(op, lanes[i].out[0]);
    }
    leave(&context, state);
}

void gpusem_ref_matrix(const sem_op *op, const void *const *in, void *d)
{
    ref_context context;
    const callers_state state = enter(&context, op);
    gpusem_ref_multiply_matrices(&context, in, d);
    leave(&context, state);
}
