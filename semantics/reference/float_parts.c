/* Operations that take a float apart, or that are made of several rounded steps. */
#include "semantics/reference/real.h"

enum {
    BEYOND_ANY_RANGE = 2200, /* a power of two that takes every f64 out of range */
    TWO_OVER_PI_BITS = 1201,
};

static uint64_t sign_bit(const sem_op *op)
{
    return UINT64_C(1) << (ref_width(op->d) - 1);
}

static uint64_t small_integer(const sem_op *op, uint64_t value)
{
    ref_real number;
    gpusem_ref_decode(&number, op, SEM_TYPE_U8, value);
    return gpusem_ref_encode(op, number.value, false, 0);
}

/* v_mad, v_mac, v_madak and v_madmk on floats. They round twice: the GCN3 and Vega manuals, and CLRX. The
 * legacy forms: rocjitsu. */
void gpusem_ref_mad(ref_context *z, const uint64_t *in, uint64_t *out)
{
    out[0] =
        gpusem_ref_step(z->op, SEM_CODE_FADD, gpusem_ref_step(z->op, SEM_CODE_FMUL, in[0], in[1]), in[2]);
}

static uint64_t half_as_single(ref_context *z, uint64_t half)
{
    const sem_op widening = {.d = SEM_TYPE_F32,
                             .a = SEM_TYPE_F16,
                             .flush = z->op->flushes_halves ? SEM_FLUSH_INPUTS : SEM_FLUSH_NONE,
                             .nan = SEM_NAN_ABC};
    ref_real x;
    gpusem_ref_decode(&x, &widening, SEM_TYPE_F16, half);
    return mpfr_nan_p(x.value) ? gpusem_ref_nan(&widening, &half)
                               : gpusem_ref_encode(&widening, x.value, false, 0);
}

/* v_fma_mix_f32, v_fma_mixlo_f16, v_fma_mixhi_f16, and gfx900's v_mad_mix. RDNA3 7.5. That an f16 result is
 * rounded only once is how rocjitsu has it; LLVM takes it to be rounded twice. */
void gpusem_ref_mixed(ref_context *z, const uint64_t *in, uint64_t *out)
{
    uint64_t singles[3];
    for (unsigned i = 0; i < 3; i++)
        singles[i] = z->op->table >> i & 1 ? half_as_single(z, in[i] & 0xffff) : in[i];
    sem_op step = *z->op;
    if (step.code == SEM_CODE_MIXED_FMA) {
        step.code = SEM_CODE_FMA;
        out[0] = gpusem_ref_float(&step, singles);
        return;
    }
    step.d = SEM_TYPE_F32;
    step.stays_finite = 0;
    const uint64_t product = gpusem_ref_step(&step, SEM_CODE_FMUL, singles[0], singles[1]);
    out[0] = gpusem_ref_step(z->op, SEM_CODE_FADD, product, singles[2]);
}

/* v_mullit_f32. The conditions of the RDNA3 manual and of CLRX together, since the two differ. */
void gpusem_ref_lighting_mul(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const sem_op *op = z->op;
    const uint64_t lowest_bits = 0xff7fffff;
    ref_real lowest;
    ref_real b;
    ref_real c;
    gpusem_ref_decode(&lowest, op, op->a, lowest_bits);
    gpusem_ref_decode(&b, op, op->a, in[1]);
    gpusem_ref_decode(&c, op, op->a, in[2]);
    const bool is_lit =
        mpfr_greater_p(b.value, lowest.value) && !mpfr_nan_p(c.value) && mpfr_sgn(c.value) > 0;
    out[0] = is_lit ? gpusem_ref_step(op, SEM_CODE_FMUL, in[0], in[1]) : lowest_bits;
}

/* v_ldexp. Vega 12. */
void gpusem_ref_ldexp(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const sem_op *op = z->op;
    ref_real a;
    gpusem_ref_decode(&a, op, op->a, in[0]);
    ref_load(z->b, in[1], op->a == SEM_TYPE_F16 ? SEM_TYPE_S16 : op->b);
    if (mpz_cmpabs_ui(z->b, BEYOND_ANY_RANGE) > 0)
        mpz_set_si(z->b, (long)BEYOND_ANY_RANGE * mpz_sgn(z->b));
    mpfr_mul_2si(a.value, a.value, mpz_get_si(z->b), MPFR_RNDZ);
    out[0] = mpfr_nan_p(a.value) ? gpusem_ref_nan(op, in) : gpusem_ref_encode(op, a.value, false, 0);
}

/* v_frexp_mant, v_frexp_exp. Vega 12. */
void gpusem_ref_frexp(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const sem_op *op = z->op;
    ref_real a;
    gpusem_ref_decode(&a, op, op->a, in[0]);
    mpz_set_si(z->d, mpfr_regular_p(a.value) ? mpfr_get_exp(a.value) : 0);
    mpfr_div_2si(a.value, a.value, mpz_get_si(z->d), MPFR_RNDZ);
    if (!sem_is_float(op->d))
        out[0] = ref_store(op, z->d);
    else
        out[0] = mpfr_nan_p(a.value) ? gpusem_ref_nan(op, in) : gpusem_ref_encode(op, a.value, false, 0);
}

/* v_fract. Vega 12; that the result stays below 1 is inferred from LLVM's constant folder. */
void gpusem_ref_fract(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const sem_op *op = z->op;
    ref_real floor;
    gpusem_ref_decode(&floor, op, op->a, in[0]);
    mpfr_floor(floor.value, floor.value);
    const uint64_t whole = mpfr_nan_p(floor.value) ? 0 : gpusem_ref_encode(op, floor.value, false, 0);
    out[0] = gpusem_ref_step(op, SEM_CODE_FSUB, in[0], whole);
    if (out[0] == small_integer(op, 1))
        out[0]--;
}

static bool is_at_least(const ref_real *left, const ref_real *right)
{
    return !mpfr_unordered_p(left->value, right->value) && mpfr_cmpabs(left->value, right->value) >= 0;
}

/* v_cubeid_f32, v_cubesc_f32, v_cubetc_f32, v_cubema_f32. Vega 12; zeros and subnormals from rocjitsu. */
void gpusem_ref_cube(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const sem_op *op = z->op;
    ref_real v[3];
    for (unsigned i = 0; i < 3; i++)
        gpusem_ref_decode(&v[i], op, op->a, in[i]);
    const unsigned axis =
        is_at_least(&v[2], &v[0]) && is_at_least(&v[2], &v[1]) ? 2 : is_at_least(&v[1], &v[0]);
    const bool is_negative = !mpfr_nan_p(v[axis].value) && mpfr_sgn(v[axis].value) < 0;
    const uint64_t minus = sign_bit(op);
    const uint64_t flip = is_negative ? minus : 0;
    const uint64_t by_axis[][3] = {
        [SEM_COORDINATE_S] = {in[2] ^ minus ^ flip, in[0], in[0] ^ flip},
        [SEM_COORDINATE_T] = {in[1] ^ minus, in[2] ^ flip, in[1] ^ minus},
    };
    if (op->coordinate == SEM_COORDINATE_FACE)
        out[0] = small_integer(op, 2 * axis + is_negative);
    else if (op->coordinate != SEM_COORDINATE_MAJOR)
        out[0] = by_axis[op->coordinate][axis];
    else if (mpfr_zero_p(v[axis].value))
        out[0] = op->rounding == SEM_ROUNDING_RM ? in[axis] & minus : 0;
    else
        out[0] = gpusem_ref_step(op, SEM_CODE_FADD, in[axis], in[axis]);
}

/* v_trig_preop_f64. AMD's manuals, which LLVM's constant folder follows except near the end of the table. */
void gpusem_ref_two_over_pi(ref_context *z, const uint64_t *in, uint64_t *out)
{
    MPFR_DECL_INIT(constant, TWO_OVER_PI_BITS + 64);
    const long field = (long)ref_element(in[0] >> 52, 0, 11);
    const long last = 53 * (long)(in[1] % 32 + 1) + (field > 1077 ? field - 1077 : 0);
    mpfr_const_pi(constant, MPFR_RNDN);
    mpfr_ui_div(constant, 2, constant, MPFR_RNDN);
    mpfr_mul_2ui(constant, constant, TWO_OVER_PI_BITS, MPFR_RNDZ);
    mpfr_trunc(constant, constant);
    mpfr_mul_2si(constant, constant, last - TWO_OVER_PI_BITS, MPFR_RNDZ);
    mpfr_get_z(z->d, constant, MPFR_RNDZ);
    ref_real segment;
    gpusem_ref_decode(&segment, z->op, SEM_TYPE_U64, ref_wrap(z->d, 53));
    mpfr_mul_2si(segment.value, segment.value, (field >= 1968 ? 128 : 0) - last, MPFR_RNDZ);
    out[0] = gpusem_ref_encode(z->op, segment.value, false, 0);
}

static uint64_t finish_element(const sem_op *op, uint64_t bits)
{
    sem_op last = {.d = op->d,
                   .rounding = op->output_rounding,
                   .stays_finite = op->stays_finite,
                   .flush = op->output_power ? SEM_FLUSH_BOTH : SEM_FLUSH_NONE};
    ref_real x;
    gpusem_ref_decode(&x, &last, op->d, bits);
    if (mpfr_nan_p(x.value))
        return op->output_clamp && !op->clamp_keeps_nan ? 0 : bits;
    if (mpfr_inf_p(x.value) && op->infinity != SEM_INFINITY_KEPT)
        gpusem_ref_decode(&x, &last, op->d,
                          op->infinity == SEM_INFINITY_ZERO ? bits & sign_bit(op) : bits - 1);
    if (op->output_power && mpfr_zero_p(x.value))
        return 0;
    mpfr_mul_2si(x.value, x.value, sem_exponent_of(op->output_power), MPFR_RNDZ);
    last.clamp = op->output_clamp ? SEM_CLAMP_UNIT : SEM_CLAMP_NONE;
    return gpusem_ref_encode(&last, x.value, false, 0);
}

/* AMD's omod and clamp, and the _clamp and _legacy forms of v_rcp, v_rsq and v_log. For omod and clamp: Vega
 * and rocjitsu. */
uint64_t gpusem_ref_finish(const sem_op *op, uint64_t result)
{
    const unsigned width = ref_width(op->d);
    uint64_t finished = 0;
    for (unsigned i = 0; i < sem_result_floats(op); i++)
        finished |= finish_element(op, ref_element(result, i, width)) << i * width;
    return finished;
}
