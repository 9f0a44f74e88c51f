/* Float arithmetic: add, multiply, fma, divide, square root, signs, min and max. */
#include "semantics/reference/real.h"

static void decode_inputs(const sem_op *op, const uint64_t *in, ref_real x[3])
{
    const unsigned types[3] = {op->a, op->b, op->c};
    for (unsigned i = 0; i < 3; i++) {
        if (i < op->inputs)
            gpusem_ref_decode(&x[i], op, types[i], in[i]);
        else
            gpusem_ref_init(&x[i]);
    }
}

static uint64_t nan_result(const sem_op *op, const uint64_t *in, const ref_real x[3])
{
    const bool is_invalid = (mpfr_zero_p(x[0].value) && mpfr_inf_p(x[1].value)) ||
                            (mpfr_inf_p(x[0].value) && mpfr_zero_p(x[1].value));
    if (op->invalid_first && is_invalid)
        return gpusem_ref_nan(op, NULL);
    unsigned first = op->nan == SEM_NAN_BCA ? 1 : 0;
    for (unsigned step = 0; step < 3; step++) {
        unsigned i = (first + step) % 3;
        if (i >= op->inputs || !mpfr_nan_p(x[i].value))
            continue;
        const uint64_t sign = i == 1 && op->negates_nan ? sem_ones(ref_width(op->b)) / 2 + 1 : 0;
        return gpusem_ref_nan(op, &(uint64_t){in[i] ^ sign});
    }
    return gpusem_ref_nan(op, NULL);
}

/* The same as mpfr_fma, but quicker where the product is exact. */
static int multiply_add(mpfr_ptr d, const ref_real x[3], mpfr_rnd_t rounding)
{
    ref_real product;
    gpusem_ref_init(&product);
    if (mpfr_mul(product.value, x[0].value, x[1].value, rounding) == 0)
        return mpfr_add(d, product.value, x[2].value, rounding);
    return mpfr_fma(d, x[0].value, x[1].value, x[2].value, rounding);
}

static int compute(unsigned code, mpfr_ptr d, const ref_real x[3], mpfr_rnd_t rounding)
{
    switch (code) {
    case SEM_CODE_FADD:
        return mpfr_add(d, x[0].value, x[1].value, rounding);
    case SEM_CODE_FSUB:
        return mpfr_sub(d, x[0].value, x[1].value, rounding);
    case SEM_CODE_FMUL:
        return mpfr_mul(d, x[0].value, x[1].value, rounding);
    case SEM_CODE_FMA:
        return multiply_add(d, x, rounding);
    case SEM_CODE_FDIV:
        return mpfr_div(d, x[0].value, x[1].value, rounding);
    case SEM_CODE_RCP:
        return mpfr_ui_div(d, 1, x[0].value, rounding);
    default:
        return mpfr_sqrt(d, x[0].value, rounding);
    }
}

uint64_t gpusem_ref_scaled_float(const sem_op *op, const uint64_t *in, long scale)
{
    if (op->zero_on_fill && (in[0] == SEM_FILL_NAN || in[1] == SEM_FILL_NAN))
        return 0;
    ref_real x[3];
    ref_real d;
    decode_inputs(op, in, x);
    gpusem_ref_init(&d);
    if (op->zero_wins && (mpfr_zero_p(x[0].value) || mpfr_zero_p(x[1].value))) {
        mpfr_set_zero(x[0].value, 1);
        mpfr_set_zero(x[1].value, 1);
    }
    if (op->power)
        mpfr_mul_2si(x[0].value, x[0].value, sem_exponent_of(op->power), MPFR_RNDZ);
    bool inexact = compute(op->code, d.value, x, MPFR_RNDZ) != 0;
    /* The sign of an exact zero sum is the one thing that cutting toward zero does not keep. */
    if (mpfr_zero_p(d.value) && op->rounding == SEM_ROUNDING_RM)
        compute(op->code, d.value, x, MPFR_RNDD);
    if (scale)
        mpfr_mul_2si(d.value, d.value, scale, MPFR_RNDZ);
    return mpfr_nan_p(d.value) ? nan_result(op, in, x) : gpusem_ref_encode(op, d.value, inexact, 0);
}

uint64_t gpusem_ref_float(const sem_op *op, const uint64_t *in)
{
    return gpusem_ref_scaled_float(op, in, 0);
}

uint64_t gpusem_ref_step(const sem_op *op, unsigned code, uint64_t a, uint64_t b)
{
    sem_op arithmetic = *op;
    arithmetic.code = (uint8_t)code;
    arithmetic.inputs = 2;
    arithmetic.b = op->a;
    arithmetic.zero_wins &= code == SEM_CODE_FMUL;
    return gpusem_ref_float(&arithmetic, (const uint64_t[]){a, b, 0});
}

/* add, sub, mul, fma, mad, and div, rcp and sqrt with a rounding mode; FADD, FMUL, FFMA and their D and H
 * forms; v_add, v_sub, v_mul, v_fma. IEEE 754's correctly rounded operations (PTX 9.7.3). NaN bits and order:
 * ptxv for NVIDIA, rocjitsu for AMD. That RDNA negates a NaN subtrahend is what pantheonsim recorded. */
void gpusem_ref_arithmetic(ref_context *z, const uint64_t *in, uint64_t *out)
{
    out[0] = gpusem_ref_float(z->op, in);
}

/* abs and neg on floats. ptxas's code adds -0, so a NaN comes out as from an addition. */
void gpusem_ref_float_sign(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const sem_op *op = z->op;
    ref_real a;
    gpusem_ref_decode(&a, op, op->a, in[0]);
    if (op->code == SEM_CODE_FABS)
        mpfr_abs(a.value, a.value, MPFR_RNDZ);
    else
        mpfr_neg(a.value, a.value, MPFR_RNDZ);
    out[0] = mpfr_nan_p(a.value) ? gpusem_ref_nan(op, in) : gpusem_ref_encode(op, a.value, false, 0);
}

/* copysign. PTX 9.7.3.2. */
void gpusem_ref_copysign(ref_context *z, const uint64_t *in, uint64_t *out)
{
    uint64_t magnitude = sem_ones(ref_width(z->op->d) - 1);
    out[0] = (in[0] & ~magnitude) | (in[1] & magnitude);
}

/* min and max on floats; FMNMX, FMNMX3, HMNMX2. PTX 9.7.3.11-12; NaN bits from ptxv. */
void gpusem_ref_float_extreme(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const sem_op *op = z->op;
    ref_real x[3];
    ref_real d;
    decode_inputs(op, in, x);
    gpusem_ref_init(&d);
    bool any_nan = false;
    /* MPFR's min and max pass over a NaN and put -0 below +0. */
    for (unsigned i = 0; i + op->picks < op->inputs; i++) {
        any_nan |= mpfr_nan_p(x[i].value) != 0;
        if (op->magnitude != SEM_MAGNITUDE_SIGNED)
            mpfr_abs(x[i].value, x[i].value, MPFR_RNDZ);
        if (op->picks ? in[op->inputs - 1] != 0 : op->code == SEM_CODE_FMIN)
            mpfr_min(d.value, d.value, x[i].value, MPFR_RNDZ);
        else
            mpfr_max(d.value, d.value, x[i].value, MPFR_RNDZ);
    }
    if (op->magnitude == SEM_MAGNITUDE_XORSIGN)
        mpfr_setsign(d.value, d.value, (in[0] ^ in[1]) >> (ref_width(op->a) - 1) != 0, MPFR_RNDZ);
    bool is_nan = mpfr_nan_p(d.value) || (any_nan && op->nan_wins);
    out[0] = is_nan ? nan_result(op, in, x) : gpusem_ref_encode(op, d.value, false, 0);
}
