/* The reference engine's operations, and the helpers that they share for loading, wrapping and clamping
 * integers. */
#ifndef SEM_REFERENCE_OPERATIONS_H
#define SEM_REFERENCE_OPERATIONS_H

#include "semantics/reference/reference.h"

#include <gmp.h>
#include <mpfr.h>

_Static_assert(GMP_NUMB_BITS == 64 && sizeof(long) == 8, "the reference engine needs 64-bit limbs and longs");

/* The operation, and integers that live for a whole batch so that a lane allocates nothing. */
typedef struct ref_context {
    const sem_op *op;
    mpz_t a, b, c, d, scratch;
} ref_context;

typedef void ref_operation(ref_context *context, const uint64_t *in, uint64_t *out);

ref_operation gpusem_ref_add, gpusem_ref_multiply_add, gpusem_ref_divide, gpusem_ref_integer_sign,
    gpusem_ref_integer_extreme, gpusem_ref_dpx, gpusem_ref_sad, gpusem_ref_dot, gpusem_ref_pack_saturate;
ref_operation gpusem_ref_logic, gpusem_ref_count_bits, gpusem_ref_find_nth, gpusem_ref_reverse,
    gpusem_ref_extract, gpusem_ref_insert, gpusem_ref_extend, gpusem_ref_mask, gpusem_ref_shift,
    gpusem_ref_funnel, gpusem_ref_permute, gpusem_ref_move;
ref_operation gpusem_ref_select, gpusem_ref_compare, gpusem_ref_classify;
ref_operation gpusem_ref_arithmetic, gpusem_ref_float_sign, gpusem_ref_copysign, gpusem_ref_float_extreme;
ref_operation gpusem_ref_convert, gpusem_ref_round_integral;
ref_operation gpusem_ref_add3, gpusem_ref_shift_add, gpusem_ref_logic_pair, gpusem_ref_gather_bits,
    gpusem_ref_spread_bits, gpusem_ref_shift_pair, gpusem_ref_compare_extreme, gpusem_ref_check_division;
ref_operation gpusem_ref_sad_elements, gpusem_ref_sad_windows, gpusem_ref_average, gpusem_ref_popcount,
    gpusem_ref_quads, gpusem_ref_permute_bytes;
ref_operation gpusem_ref_class_mask, gpusem_ref_pick, gpusem_ref_rank;
ref_operation gpusem_ref_mad, gpusem_ref_lighting_mul, gpusem_ref_ldexp, gpusem_ref_frexp, gpusem_ref_fract,
    gpusem_ref_cube, gpusem_ref_two_over_pi;
ref_operation gpusem_ref_division_scale, gpusem_ref_division_fma, gpusem_ref_division_fixup;
ref_operation gpusem_ref_normalize, gpusem_ref_insert_byte, gpusem_ref_round_half_up, gpusem_ref_sixteenths;
ref_operation gpusem_ref_two_steps, gpusem_ref_shift_pack, gpusem_ref_double_bits, gpusem_ref_next_random,
    gpusem_ref_screen_partition, gpusem_ref_mixed, gpusem_ref_small_float;
ref_operation gpusem_ref_approximate, gpusem_ref_ideal;
ref_operation gpusem_ref_video, gpusem_ref_video_mad, gpusem_ref_video_simd;
ref_operation gpusem_ref_count, gpusem_ref_swap;

void gpusem_ref_across_warp(ref_context *z, const ref_lane *warp, unsigned lane, uint64_t *out);
void gpusem_ref_multiply_matrices(ref_context *z, const void *const *in, void *d);
ref_operation gpusem_ref_float_dot;

/* One element of FADD, FSUB, FMUL, FMA, FDIV, RCP or SQRT. */
uint64_t gpusem_ref_float(const sem_op *op, const uint64_t *in);

/* The same, times 2^scale before it is rounded. */
uint64_t gpusem_ref_scaled_float(const sem_op *op, const uint64_t *in, long scale);

/* An operation on two floats, with the other attributes of `op`. */
uint64_t gpusem_ref_step(const sem_op *op, unsigned code, uint64_t a, uint64_t b);

/* Applies `infinity`, `output_power` and `output_clamp` to the first output. */
uint64_t gpusem_ref_finish(const sem_op *op, uint64_t result);

/* One element through the bare special-function unit, on the operation's curve. */
uint64_t gpusem_ref_unit(ref_context *z, unsigned type, uint64_t bits);

/* A sem_curve cut toward zero, with angles in radians. Returns MPFR's ternary value. */
int gpusem_ref_true_curve(mpfr_ptr y, mpfr_srcptr x, unsigned curve);

/* Element `index` of a value made of `width`-bit elements. */
static inline uint64_t ref_element(uint64_t bits, unsigned index, unsigned width)
{
    return bits >> (index * width) & sem_ones(width);
}

static inline unsigned ref_width(unsigned type)
{
    return sem_format_of(type)->bits;
}

/* The integer that the low `width` bits stand for. */
static inline void ref_load_bits(mpz_t value, uint64_t bits, unsigned width, bool is_signed)
{
    bits &= sem_ones(width);
    if (is_signed && bits > sem_ones(width - 1)) {
        mpz_set_ui(value, ~bits & sem_ones(width));
        mpz_com(value, value);
    } else {
        mpz_set_ui(value, bits);
    }
}

static inline void ref_load(mpz_t value, uint64_t bits, unsigned type)
{
    ref_load_bits(value, bits, ref_width(type), sem_format_of(type)->is_signed);
}

/* The low `width` bits of the value's two's complement. Overwrites `value`. */
static inline uint64_t ref_wrap(mpz_t value, unsigned width)
{
    mpz_fdiv_r_2exp(value, value, width);
    return mpz_get_ui(value);
}

static inline void ref_clamp(mpz_t value, unsigned width, bool is_signed)
{
    uint64_t highest = sem_ones(is_signed ? width - 1 : width);
    long lowest = is_signed ? -(long)highest - 1 : 0;
    if (mpz_cmp_ui(value, highest) > 0)
        mpz_set_ui(value, highest);
    if (mpz_cmp_si(value, lowest) < 0)
        mpz_set_si(value, lowest);
}

/* An integer result as type d, clamped if the operation says so. Overwrites `value`. */
static inline uint64_t ref_store(const sem_op *op, mpz_t value)
{
    if (op->clamp == SEM_CLAMP_RANGE)
        ref_clamp(value, ref_width(op->d), sem_format_of(op->d)->is_signed);
    if (op->clamp == SEM_CLAMP_RELU && mpz_sgn(value) < 0)
        mpz_set_ui(value, 0);
    return ref_wrap(value, ref_width(op->d));
}

/* A shift count, position or length, from 0 to `width`. */
static inline unsigned ref_amount(const sem_op *op, uint64_t amount, unsigned width)
{
    if (op->amount == SEM_AMOUNT_WRAP)
        amount &= width - 1;
    if (op->amount == SEM_AMOUNT_BYTE)
        amount %= 256;
    return amount < width ? (unsigned)amount : width;
}

/* The sem_relation that a cmp function's result stands for. */
static inline unsigned ref_relation(int order)
{
    if (order == 0)
        return SEM_RELATION_EQUAL;
    return order < 0 ? SEM_RELATION_LESS : SEM_RELATION_GREATER;
}

static inline bool ref_combine(const sem_op *op, bool value, bool predicate)
{
    switch (op->combine) {
    case SEM_COMBINE_AND:
        return value && predicate;
    case SEM_COMBINE_OR:
        return value || predicate;
    case SEM_COMBINE_XOR:
        return value != predicate;
    default:
        return value;
    }
}

#endif
