/* Conversions between all types. */
#include "semantics/reference/real.h"

static mpfr_rnd_t integer_rounding(const sem_op *op)
{
    switch (op->rounding) {
    case SEM_ROUNDING_RN:
        return MPFR_RNDN;
    case SEM_ROUNDING_RM:
        return MPFR_RNDD;
    case SEM_ROUNDING_RP:
        return MPFR_RNDU;
    default:
        return MPFR_RNDZ;
    }
}

uint64_t gpusem_ref_to_integer(ref_context *z, const sem_op *op, mpfr_srcptr number)
{
    if (mpfr_nan_p(number))
        return op->nan == SEM_NAN_TOP_BIT ? UINT64_C(1) << (ref_width(op->d) - 1) : 0;
    if (mpfr_inf_p(number)) {
        mpz_set_si(z->d, mpfr_sgn(number));
        mpz_mul_2exp(z->d, z->d, 64);
    } else {
        mpfr_get_z(z->d, number, integer_rounding(op));
    }
    return ref_store(op, z->d);
}

/* The random bits of result element `index`, at the top of the word. */
static uint64_t noise_for(const sem_op *op, uint64_t random, unsigned index)
{
    if (op->noise == SEM_NOISE_HALVES13)
        return ref_element(random, index, 16) << (64 - 13);
    if (op->noise == SEM_NOISE_HALVES16)
        return ref_element(random, index, 16) << (64 - 16);

    unsigned pair = index / 2;
    uint64_t shared = ref_element(random, pair, 16);
    if (op->noise == SEM_NOISE_PAIRED_BYTES)
        shared = ref_element(random, pair + 2, 8) << 8 | ref_element(random, pair, 8);
    if (index % 2 == 0)
        return shared << (64 - 16);
    uint64_t reversed = 0;
    for (unsigned i = 0; i < 16; i++)
        reversed |= ref_element(shared, i, 1) << (63 - i);
    return reversed;
}

static uint64_t convert_element(ref_context *z, uint64_t bits, uint64_t noise)
{
    const sem_op *op = z->op;
    ref_real a;
    gpusem_ref_decode(&a, op, op->a, bits);
    if (!sem_is_float(op->d))
        return gpusem_ref_to_integer(z, op, a.value);
    return mpfr_nan_p(a.value) ? gpusem_ref_nan(op, &bits) : gpusem_ref_encode(op, a.value, false, noise);
}

/* cvt; F2F, F2I, I2F, I2I, F2FP, F2IP; most of v_cvt. PTX 9.7.9.21; Vega 12. NVIDIA's NaN results: ptxv and
 * ptxas's code. */
void gpusem_ref_convert(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const sem_op *op = z->op;
    bool stochastic = op->noise != SEM_NOISE_NONE;
    unsigned sources = op->inputs - (unsigned)(stochastic || op->merges);
    unsigned index = 0;
    for (unsigned source = sources; source-- > 0;) {
        for (unsigned element = 0; element < op->elements; element++, index++) {
            uint64_t bits = ref_element(in[source], element, sem_format_of(op->a)->storage);
            uint64_t noise = stochastic ? noise_for(op, in[sources], index + 2U * op->merges) : 0;
            out[0] |= convert_element(z, bits, noise) << (index * sem_format_of(op->d)->storage);
        }
    }
    if (op->merges)
        out[0] |= (uint32_t)(in[sources] << (index * sem_format_of(op->d)->storage));
}

/* The conversions of fp8, bf8, fp6, bf6 and fp4, and the stochastic ones to f16 and bf16. CDNA4 7.3 and RDNA4
 * 7.6. The NaNs, which random bits count, and that infinity never saturates in 8 bits: rocjitsu on gfx1201.
 */
void gpusem_ref_small_float(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const sem_op *op = z->op;
    const sem_format *from = sem_format_of(op->a);
    const sem_format *to = sem_format_of(op->d);
    const long scale = (long)in[2] - 127;
    const unsigned random_bits = 23U - to->fraction_bits;
    uint64_t random = op->rounding == SEM_ROUNDING_RS ? in[3] : 0;
    for (unsigned i = 0; i < sem_result_floats(op); i++) {
        const uint64_t bits = i < op->elements ? ref_element(in[0], i, from->storage) : in[1];
        ref_real x;
        gpusem_ref_decode(&x, op, op->a, bits);
        mpfr_mul_2si(x.value, x.value, to->bits < from->bits ? -scale : scale, MPFR_RNDZ);
        const uint64_t noise = random << 32 & ~sem_ones(64 - random_bits);
        out[0] |= (mpfr_nan_p(x.value) || in[2] == 255 ? gpusem_ref_nan(op, &bits)
                                                       : gpusem_ref_encode(op, x.value, false, noise))
                  << i * to->storage;
        gpusem_ref_next_random(z, &random, &random);
    }
}

/* cvt.rni, .rzi, .rmi and .rpi within one float type; FRND; v_rndne, v_trunc, v_floor, v_ceil. PTX 9.7.9.21;
 * Vega 12. */
void gpusem_ref_round_integral(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const sem_op *op = z->op;
    ref_real a;
    gpusem_ref_decode(&a, op, op->a, in[0]);
    mpfr_rint(a.value, a.value, integer_rounding(op));
    out[0] = mpfr_nan_p(a.value) ? gpusem_ref_nan(op, in) : gpusem_ref_encode(op, a.value, false, 0);
}

static uint64_t round_and_clamp(ref_context *z, unsigned type, unsigned rounding, mpfr_srcptr number)
{
    const sem_op op = {
        .d = (uint8_t)type, .rounding = (uint8_t)rounding, .clamp = SEM_CLAMP_RANGE, .nan = SEM_NAN_ZERO};
    return gpusem_ref_to_integer(z, &op, number);
}

/* v_cvt_pknorm_i16_f32, v_cvt_pknorm_u16_f32. Vega 12. */
void gpusem_ref_normalize(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const sem_op *op = z->op;
    const unsigned width = ref_width(op->piece);
    for (unsigned i = 0; i < 2; i++) {
        ref_real x;
        gpusem_ref_decode(&x, op, op->a, in[i]);
        if (!mpfr_nan_p(x.value) && mpfr_cmp_si(x.value, -1) < 0)
            mpfr_set_si(x.value, -1, MPFR_RNDZ);
        mpfr_mul_ui(x.value, x.value, sem_ones(width - sem_format_of(op->piece)->is_signed), MPFR_RNDZ);
        out[0] = out[0] << width | round_and_clamp(z, op->piece, op->rounding, x.value);
    }
}

/* v_cvt_pk_u8_f32, v_cvt_pkaccum_u8_f32. They round and saturate, as ACO and CLRX have it; the manuals'
 * pseudocode masks. */
void gpusem_ref_insert_byte(ref_context *z, const uint64_t *in, uint64_t *out)
{
    ref_real a;
    gpusem_ref_decode(&a, z->op, z->op->a, in[0]);
    for (unsigned i = 0; i < 4; i++)
        out[0] |= (i == in[1] % 4 ? round_and_clamp(z, SEM_TYPE_U8, z->op->rounding, a.value)
                                  : ref_element(in[2], i, 8))
                  << 8 * i;
}

/* v_cvt_rpi_i32_f32. Vega 12. */
void gpusem_ref_round_half_up(ref_context *z, const uint64_t *in, uint64_t *out)
{
    MPFR_DECL_INIT(half, 2);
    ref_real a;
    gpusem_ref_decode(&a, z->op, z->op->a, in[0]);
    mpfr_set_ui_2exp(half, 1, -1, MPFR_RNDZ);
    mpfr_add(a.value, a.value, half, MPFR_RNDD);
    out[0] = round_and_clamp(z, z->op->d, SEM_ROUNDING_RM, a.value);
}

/* v_cvt_off_f32_i4. Vega 12. */
void gpusem_ref_sixteenths(ref_context *z, const uint64_t *in, uint64_t *out)
{
    ref_real a;
    gpusem_ref_decode(&a, z->op, z->op->a, in[0]);
    mpfr_div_2ui(a.value, a.value, 4, MPFR_RNDZ);
    out[0] = gpusem_ref_encode(z->op, a.value, false, 0);
}
