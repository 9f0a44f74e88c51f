/* The sums of a block that end by rounding to nearest even. No step here needs more than a ref_real's 64
 * bits, apart from the exact sum. */
#include "semantics/reference/matrix_terms.h"

#include <stdlib.h>

enum {
    LONGEST_FIXED_BLOCK = 16
};

static long larger(long a, long b)
{
    return a > b ? a : b;
}

/* The products, and after them the running sum. */
static void decode_block(ref_term *terms, const sem_op *op, const ref_factors *products, unsigned count,
                         uint64_t sum)
{
    for (unsigned i = 0; i < count; i++)
        gpusem_ref_product(&terms[i], op, products[i]);
    gpusem_ref_decode_term(&terms[count], op, op->d, sum);
}

static uint64_t infinity_or_nan(const sem_op *op, mpfr_srcptr special)
{
    const sem_op plain = {.d = op->d, .nan = SEM_NAN_ABC};
    return mpfr_nan_p(special) ? gpusem_ref_nan(&plain, NULL) : gpusem_ref_encode(&plain, special, false, 0);
}

static uint64_t nearest(unsigned type, unsigned flush, mpfr_srcptr value, bool inexact)
{
    const sem_op rounding = {.d = (uint8_t)type, .rounding = SEM_ROUNDING_RN, .flush = (uint8_t)flush};
    return mpfr_zero_p(value) ? 0 : gpusem_ref_encode(&rounding, value, inexact, 0);
}

/* gfx908's MFMA, after MMA-Sim. It also stands in wherever no model is known. */
uint64_t gpusem_ref_exact_block(const sem_op *op, const ref_factors *products, unsigned count, uint64_t sum)
{
    ref_term terms[SEM_MATRIX_MAX_LONG_K + 1];
    mpfr_ptr values[SEM_MATRIX_MAX_LONG_K + 1];
    ref_real total;
    decode_block(terms, op, products, count, sum);
    if (gpusem_ref_sum_of_specials(&total, terms, count + 1))
        return infinity_or_nan(op, total.value);
    for (unsigned i = 0; i <= count; i++)
        values[i] = terms[i].real.value;
    const bool inexact = mpfr_sum(total.value, values, count + 1, MPFR_RNDZ) != 0;
    return nearest(op->d, op->flush, total.value, inexact);
}

/* Rounds every `step`-th term to 24 bits after the largest exponent among them, and adds them up. The sum
 * gets that exponent. */
static void sum_aligned(ref_term *sum, ref_term *terms, unsigned count, unsigned step, mpfr_rnd_t direction)
{
    gpusem_ref_init(&sum->real);
    mpfr_set_zero(sum->real.value, 1);
    sum->exponent = gpusem_ref_top_exponent(terms, count, step);
    for (unsigned i = 0; i < count; i += step) {
        gpusem_ref_quantize(terms[i].real.value, sum->exponent - 24, direction);
        mpfr_add(sum->real.value, sum->real.value, terms[i].real.value, MPFR_RNDZ);
    }
}

static void add_rounded_down(mpfr_ptr total, mpfr_ptr term, long unit)
{
    gpusem_ref_quantize(term, unit, MPFR_RNDD);
    mpfr_add(total, total, term, MPFR_RNDZ);
}

/* gfx942's MFMA and SMFMAC, after MMA-Sim and rocjitsu's captures. */
uint64_t gpusem_ref_two_stage_block(const sem_op *op, const ref_factors *products, unsigned count,
                                    uint64_t sum)
{
    ref_term terms[LONGEST_FIXED_BLOCK + 1];
    ref_real total;
    decode_block(terms, op, products, count, sum);
    for (unsigned i = 0; i < count; i++) {
        if (mpfr_regular_p(terms[i].real.value) && mpfr_get_exp(terms[i].real.value) > 128)
            mpfr_set_inf(terms[i].real.value, mpfr_sgn(terms[i].real.value));
    }
    if (gpusem_ref_sum_of_specials(&total, terms, count + 1))
        return infinity_or_nan(op, total.value);

    const unsigned passes = sem_format_of(op->a)->storage == 8 ? 2 : 1;
    const long p = gpusem_ref_top_exponent(terms, count, 1);
    for (unsigned first = 0; first < passes; first++) {
        ref_term part;
        sum_aligned(&part, terms + first, count - first, passes, MPFR_RNDZ);
        add_rounded_down(total.value, part.real.value, p - 24);
    }
    ref_term *c = &terms[count];
    const long m = larger(p, c->exponent);
    gpusem_ref_quantize(total.value, m - 32, MPFR_RNDD);
    if (passes == 1 || c->exponent >= m - 25)
        add_rounded_down(total.value, c->real.value, m - 24);
    if (!mpfr_zero_p(total.value))
        gpusem_ref_quantize(total.value, larger(mpfr_get_exp(total.value) - 32, -157), MPFR_RNDD);
    return nearest(op->d, SEM_FLUSH_NONE, total.value, false);
}

static bool is_nan(const sem_op *op, unsigned type, uint64_t bits)
{
    ref_real value;
    gpusem_ref_decode(&value, op, type, bits);
    return mpfr_nan_p(value.value);
}

/* The result of COMPLEMENTED and FLOORED where a term is infinite or NaN. */
static uint64_t special_result(const sem_op *op, const ref_factors *products, const ref_term *terms,
                               unsigned count, uint64_t sum)
{
    const uint64_t of_factor = op->d == SEM_TYPE_F32 ? 0xffc00a3d : op->d == SEM_TYPE_F16 ? 0xfe3d : 0xfffd;
    for (unsigned i = 0; i < count; i++) {
        if (is_nan(op, op->a, products[i].a) || is_nan(op, op->b, products[i].b))
            return of_factor;
    }
    ref_real total;
    gpusem_ref_sum_of_specials(&total, terms, count);
    if (!mpfr_nan_p(total.value) && mpfr_nan_p(terms[count].real.value))
        return sum | UINT64_C(1) << (sem_format_of(op->d)->fraction_bits - 1);
    gpusem_ref_sum_of_specials(&total, terms, count + 1);
    return mpfr_nan_p(total.value) && sem_format_of(op->a)->storage == 8 ? of_factor
                                                                         : infinity_or_nan(op, total.value);
}

/* The last step of COMPLEMENTED and FLOORED. `flush` is for an f32. */
static uint64_t nearest_or_top_half(const sem_op *op, unsigned flush, mpfr_srcptr total)
{
    if (op->d == SEM_TYPE_F16) {
        const uint64_t half = nearest(SEM_TYPE_F16, SEM_FLUSH_NONE, total, false);
        return half == 0x8000 ? 0 : half;
    }
    const uint64_t single = nearest(SEM_TYPE_F32, flush, total, false);
    return single == 0x80000000 ? 0 : single >> (op->d == SEM_TYPE_BF16 ? 16 : 0);
}

/* gfx11's v_dot2 and WMMA, after rocjitsu's captures. */
uint64_t gpusem_ref_complemented_block(const sem_op *op, const ref_factors *products, unsigned count,
                                       uint64_t sum)
{
    ref_term terms[LONGEST_FIXED_BLOCK + 1];
    ref_term *c = &terms[count];
    sem_op flushing = *op;
    flushing.flush = op->a == SEM_TYPE_F16 ? SEM_FLUSH_NONE : SEM_FLUSH_INPUTS;
    decode_block(terms, &flushing, products, count, sum);
    flushing.flush = op->d == SEM_TYPE_F16 ? SEM_FLUSH_NONE : SEM_FLUSH_INPUTS;
    gpusem_ref_decode_term(c, &flushing, op->d, sum);
    ref_real total;
    if (gpusem_ref_sum_of_specials(&total, terms, count + 1))
        return special_result(op, products, terms, count, sum);
    if (gpusem_ref_top_exponent(terms, count + 1, 1) == REF_NO_EXPONENT)
        return 0;

    const bool is_counted = op->d == SEM_TYPE_F16 || !mpfr_zero_p(c->real.value);
    const long unit = larger(gpusem_ref_top_exponent(terms, count, 1) - 24,
                             is_counted ? c->exponent - 26 : REF_NO_EXPONENT);
    const bool is_c_negative = mpfr_signbit(c->real.value);
    long units = 0;
    for (unsigned i = 0; i <= count; i++) {
        mpfr_mul_2si(total.value, terms[i].real.value, -unit, MPFR_RNDZ);
        const long n = labs(mpfr_get_si(total.value, MPFR_RNDZ));
        units += (bool)mpfr_signbit(total.value) == is_c_negative ? n : -n - 1;
    }
    mpfr_set_si_2exp(total.value, is_c_negative ? -units : units, unit, MPFR_RNDZ);
    return nearest_or_top_half(op, SEM_FLUSH_RESULT, total.value);
}

/* gfx12's v_dot2, v_dot4, WMMA and SWMMAC, after rocjitsu's captures. */
uint64_t gpusem_ref_floored_block(const sem_op *op, const ref_factors *products, unsigned count, uint64_t sum)
{
    ref_term terms[LONGEST_FIXED_BLOCK + 1];
    ref_term *c = &terms[count];
    ref_real total;
    decode_block(terms, op, products, count, sum);
    if (gpusem_ref_sum_of_specials(&total, terms, count + 1))
        return special_result(op, products, terms, count, sum);

    const long unit = larger(gpusem_ref_top_exponent(terms, count, 1) - 24, c->exponent - 26);
    const unsigned group = 32U / sem_format_of(op->a)->storage;
    for (unsigned first = 0; first < count; first += group) {
        ref_term part;
        sum_aligned(&part, terms + first, group, 1, MPFR_RNDD);
        add_rounded_down(total.value, part.real.value, unit);
    }
    const bool is_below_unit = mpfr_regular_p(c->real.value) && mpfr_get_exp(c->real.value) <= unit;
    if (!is_below_unit || unit <= 1 - sem_bias(sem_format_of(op->d)))
        add_rounded_down(total.value, c->real.value, unit);
    return nearest_or_top_half(op, SEM_FLUSH_NONE, total.value);
}
