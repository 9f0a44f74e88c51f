/* Exact products, and what the ways of summing them have in common. */
#include "semantics/reference/matrix_terms.h"

void gpusem_ref_decode_term(ref_term *made, const sem_op *op, unsigned type, uint64_t bits)
{
    const sem_format *format = sem_format_of(type);
    const long lowest = (format->fraction_bits > 0) - sem_bias(format);
    gpusem_ref_decode(&made->real, op, type, bits);
    const long own = mpfr_regular_p(made->real.value) ? mpfr_get_exp(made->real.value) - 1 : lowest;
    made->exponent = own > lowest ? own : lowest;
}

static void multiply(ref_term *product, const sem_op *op, unsigned type, uint64_t bits)
{
    ref_term factor;
    gpusem_ref_decode_term(&factor, op, type, bits);
    mpfr_mul(product->real.value, product->real.value, factor.real.value, MPFR_RNDZ);
    product->exponent += factor.exponent;
}

void gpusem_ref_product(ref_term *made, const sem_op *op, ref_factors of)
{
    gpusem_ref_decode_term(made, op, op->a, of.a);
    multiply(made, op, op->b, of.b);
    if (op->scale_type) {
        multiply(made, op, op->scale_type, of.scale_a);
        multiply(made, op, op->scale_type, of.scale_b);
    }
}

long gpusem_ref_top_exponent(const ref_term *terms, unsigned count, unsigned step)
{
    long top = REF_NO_EXPONENT;
    for (unsigned i = 0; i < count; i += step) {
        if (mpfr_regular_p(terms[i].real.value) && terms[i].exponent > top)
            top = terms[i].exponent;
    }
    return top;
}

bool gpusem_ref_sum_of_specials(ref_real *sum, const ref_term *terms, unsigned count)
{
    gpusem_ref_init(sum);
    mpfr_set_zero(sum->value, 1);
    for (unsigned i = 0; i < count; i++) {
        if (!mpfr_number_p(terms[i].real.value))
            mpfr_add(sum->value, sum->value, terms[i].real.value, MPFR_RNDZ);
    }
    return !mpfr_zero_p(sum->value);
}

void gpusem_ref_quantize(mpfr_ptr value, long unit, mpfr_rnd_t direction)
{
    mpfr_mul_2si(value, value, -unit, MPFR_RNDZ);
    mpfr_rint(value, value, direction);
    mpfr_mul_2si(value, value, unit, MPFR_RNDZ);
}
