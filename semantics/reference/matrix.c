/* D = A x B + C, one element at a time. */
#include "semantics/reference/matrix_terms.h"

/* The products of one element of D. */
typedef struct dot_product {
    unsigned count;
    ref_factors of[256];
} dot_product;

static uint64_t integer_sum(ref_context *z, const dot_product *terms, uint64_t c)
{
    const sem_op *op = z->op;
    ref_load(z->d, c, op->c);
    for (unsigned i = 0; i < terms->count; i++) {
        ref_load(z->a, terms->of[i].a, op->a);
        ref_load(z->b, terms->of[i].b, op->b);
        if (op->combine == SEM_COMBINE_NONE)
            mpz_addmul(z->d, z->a, z->b);
        else
            mpz_add_ui(z->d, z->d, ref_combine(op, terms->of[i].a, terms->of[i].b));
    }
    return ref_store(op, z->d);
}

static uint64_t converted(unsigned to, unsigned from, uint64_t bits)
{
    const sem_op op = {
        .d = (uint8_t)to, .a = (uint8_t)from, .rounding = SEM_ROUNDING_RN, .nan = SEM_NAN_CANONICAL};
    ref_real value;
    gpusem_ref_decode(&value, &op, from, bits);
    return mpfr_nan_p(value.value) ? gpusem_ref_nan(&op, NULL)
                                   : gpusem_ref_encode(&op, value.value, false, 0);
}

static uint64_t arithmetic(const sem_op *op, unsigned code, unsigned type, const uint64_t *in)
{
    const uint8_t all = (uint8_t)type;
    const sem_op step = {.code = (uint8_t)code,
                         .inputs = code == SEM_CODE_FMA ? 3 : 2,
                         .outputs = 1,
                         .elements = 1,
                         .d = all,
                         .a = all,
                         .b = all,
                         .c = all,
                         .nan = op->nan,
                         .flush = op->flush,
                         .rounding = op->rounding ? op->rounding : SEM_ROUNDING_RN};
    return gpusem_ref_float(&step, in);
}

static uint64_t round_block(const sem_op *op, unsigned type, mpfr_ptr sum)
{
    const bool is_half = type == SEM_TYPE_F16;
    const sem_op rounding = {.d = (uint8_t)type, .rounding = is_half ? SEM_ROUNDING_RN : SEM_ROUNDING_RZ};
    if (mpfr_regular_p(sum) && mpfr_get_exp(sum) > 128)
        mpfr_set_inf(sum, mpfr_sgn(sum));
    uint64_t bits = gpusem_ref_encode(&rounding, sum, false, 0);
    if (!is_half && op->result_bits)
        bits &= ~sem_ones(23U - op->result_bits);
    return bits << (65 - sem_format_of(type)->bits) == 0 ? 0 : bits;
}

/* Steps 2 to 4 of SEM_ACCUMULATION_ALIGNED, on `count` terms and the running sum, which is put after them.
 * `top` is the largest exponent among those terms. */
static uint64_t align(const sem_op *op, ref_term *terms, unsigned count, long top, uint64_t sum)
{
    const unsigned type = sem_sum_type(op);
    const sem_op plain = {.d = (uint8_t)type, .nan = SEM_NAN_CANONICAL};
    ref_real total;
    gpusem_ref_decode_term(&terms[count], op, type, sum);
    if (gpusem_ref_sum_of_specials(&total, terms, count + 1))
        return mpfr_nan_p(total.value) ? gpusem_ref_nan(&plain, NULL)
                                       : gpusem_ref_encode(&plain, total.value, false, 0);

    const long floor = type == SEM_TYPE_F16 ? op->half_floor : op->floor;
    if (!mpfr_zero_p(terms[count].real.value) && terms[count].exponent > top)
        top = terms[count].exponent;
    if (floor && -floor > top)
        top = -floor;
    for (unsigned i = 0; i <= count; i++) {
        gpusem_ref_quantize(terms[i].real.value, top - op->kept_bits, MPFR_RNDZ);
        mpfr_add(total.value, total.value, terms[i].real.value, MPFR_RNDZ);
    }
    return round_block(op, type, total.value);
}

static uint64_t aligned_block(const sem_op *op, const ref_factors *products, unsigned count, uint64_t sum)
{
    ref_term terms[SEM_MATRIX_MAX_FLOAT_K + 1];
    for (unsigned i = 0; i < count; i++)
        gpusem_ref_product(&terms[i], op, products[i]);
    return align(op, terms, count, gpusem_ref_top_exponent(terms, count, 1), sum);
}

static uint64_t by_blocks(const sem_op *op, ref_block *block, const dot_product *terms, uint64_t sum)
{
    for (unsigned first = 0; first < terms->count; first += op->block) {
        const unsigned left = terms->count - first;
        sum = block(op, terms->of + first, left < op->block ? left : op->block, sum);
    }
    return sum;
}

/* MXFP4 and NVFP4: ptxv's fit to its recordings. */
static uint64_t grouped_sum(const sem_op *op, const dot_product *terms, uint64_t c)
{
    ref_term groups[SEM_MATRIX_MAX_SCALES + 1];
    long top = REF_NO_EXPONENT;
    unsigned count = 0;
    for (const ref_factors *first = terms->of; first < terms->of + terms->count;
         first += op->block, count++) {
        ref_term scales[2];
        gpusem_ref_decode_term(&scales[0], op, op->scale_type, first->scale_a);
        gpusem_ref_decode_term(&scales[1], op, op->scale_type, first->scale_b);
        gpusem_ref_decode_term(&groups[count], op, SEM_TYPE_F32, 0);
        for (unsigned i = 0; i < op->block; i++) {
            ref_term product;
            gpusem_ref_product(&product, op, first[i]);
            mpfr_add(groups[count].real.value, groups[count].real.value, product.real.value, MPFR_RNDZ);
            if (mpfr_regular_p(product.real.value) && scales[0].exponent + scales[1].exponent > top)
                top = scales[0].exponent + scales[1].exponent;
        }
    }
    return align(op, groups, count, top, c);
}

static uint64_t split_sum(ref_context *z, const dot_product *terms, uint64_t c)
{
    sem_op widened = *z->op;
    widened.a = widened.b = SEM_TYPE_F16;
    uint64_t sum = 0;
    for (unsigned pass = 0; pass < 2; pass++) {
        dot_product half = {0};
        for (unsigned i = 0; i < terms->count; i++) {
            if (i % 4 / 2 != pass)
                continue;
            half.of[half.count].a = converted(SEM_TYPE_F16, z->op->a, terms->of[i].a);
            half.of[half.count++].b = converted(SEM_TYPE_F16, z->op->b, terms->of[i].b);
        }
        sum = by_blocks(&widened, aligned_block, &half, sum);
    }
    return arithmetic(z->op, SEM_CODE_FADD, sem_sum_type(z->op), (const uint64_t[]){sum, c, 0});
}

static uint64_t sum_of_parts(const sem_op *op, const dot_product *terms, uint64_t c)
{
    uint64_t sum = converted(SEM_TYPE_F32, op->c, c);
    uint64_t part = 0;
    for (unsigned i = 0; i < terms->count; i++) {
        const uint64_t in[] = {converted(SEM_TYPE_F32, op->a, terms->of[i].a),
                               converted(SEM_TYPE_F32, op->b, terms->of[i].b), part};
        part = arithmetic(op, SEM_CODE_FMA, SEM_TYPE_F32, in);
        if ((i + 1) % op->block == 0) {
            sum = arithmetic(op, SEM_CODE_FADD, SEM_TYPE_F32, (const uint64_t[]){part, sum, 0});
            part = 0;
        }
    }
    return converted(op->d, SEM_TYPE_F32, sum);
}

static uint64_t widened_factor(const sem_op *op, unsigned type, uint64_t bits)
{
    const bool is_flushed = (op->flush & SEM_FLUSH_INPUTS) && gpusem_ref_is_subnormal(type, bits);
    return converted(SEM_TYPE_F32, type, is_flushed ? 0 : bits);
}

/* gfx90a's MFMA, after MMA-Sim. A block has 2 or 4 products. */
static uint64_t pairwise_block(const sem_op *op, const ref_factors *products, unsigned count, uint64_t sum)
{
    uint64_t parts[4] = {0};
    for (unsigned i = 0; i < count; i++) {
        const uint64_t in[] = {widened_factor(op, op->a, products[i].a),
                               widened_factor(op, op->b, products[i].b), 0};
        parts[i] = arithmetic(op, SEM_CODE_FMA, SEM_TYPE_F32, in);
    }
    for (; count > 1; count /= 2) {
        for (size_t i = 0; i < count / 2; i++)
            parts[i] = arithmetic(op, SEM_CODE_FADD, SEM_TYPE_F32,
                                  (const uint64_t[]){parts[2 * i], parts[2 * i + 1], 0});
    }
    return arithmetic(op, SEM_CODE_FADD, SEM_TYPE_F32, (const uint64_t[]){parts[0], sum, 0});
}

static uint64_t accumulate(ref_context *z, const dot_product *terms, uint64_t c)
{
    const sem_op *op = z->op;
    switch (op->accumulation) {
    case SEM_ACCUMULATION_INTEGER:
        return integer_sum(z, terms, c);
    case SEM_ACCUMULATION_ALIGNED:
        return converted(op->d, sem_sum_type(op),
                         by_blocks(op, aligned_block, terms, converted(sem_sum_type(op), op->c, c)));
    case SEM_ACCUMULATION_SPLIT:
        return split_sum(z, terms, c);
    case SEM_ACCUMULATION_CHAIN:
        for (unsigned i = 0; i < terms->count; i++)
            c = arithmetic(op, SEM_CODE_FMA, op->d, (const uint64_t[]){terms->of[i].a, terms->of[i].b, c});
        return c;
    case SEM_ACCUMULATION_PARTS:
        return sum_of_parts(op, terms, c);
    case SEM_ACCUMULATION_GROUPED:
        return grouped_sum(op, terms, c);
    case SEM_ACCUMULATION_EXACT:
        return by_blocks(op, gpusem_ref_exact_block, terms, c);
    case SEM_ACCUMULATION_PAIRWISE:
        return by_blocks(op, pairwise_block, terms, c);
    case SEM_ACCUMULATION_TWO_STAGE:
        return by_blocks(op, gpusem_ref_two_stage_block, terms, c);
    case SEM_ACCUMULATION_COMPLEMENTED:
        return by_blocks(op, gpusem_ref_complemented_block, terms, c);
    default:
        return by_blocks(op, gpusem_ref_floored_block, terms, c);
    }
}

/* mma, wmma.mma, wgmma, tcgen05.mma; HMMA, IMMA, BMMA, DMMA, QMMA, OMMA; MFMA, SMFMAC, WMMA, SWMMAC. PTX
 * 9.7.14. How NVIDIA's floats are summed follows the dot products that Khattak and Mikaitis recorded
 * (docs/tensor-cores.md); special values and scales follow ptxv. The fp8 split is inferred from ptxas's code.
 */
void gpusem_ref_multiply_matrices(ref_context *z, const void *const *in, void *d)
{
    const sem_op *op = z->op;
    dot_product terms;
    terms.count = sem_products(op);
    for (unsigned row = 0; row < op->m; row++) {
        for (unsigned column = 0; column < op->n; column++) {
            for (unsigned i = 0; i < terms.count; i++) {
                const unsigned k = sem_pick(op, in, row, i);
                terms.of[i] = (ref_factors){
                    sem_packed_element(in[SEM_MATRIX_A], row * terms.count + i, op->a),
                    sem_packed_element(in[SEM_MATRIX_B], column * op->k + k, op->b),
                    op->scale_type ? sem_scale_at(op, in[SEM_MATRIX_SCALES_A], row, k) : 0,
                    op->scale_type ? sem_scale_at(op, in[SEM_MATRIX_SCALES_B], column, k) : 0,
                };
            }
            const uint64_t c = sem_packed_element(in[SEM_MATRIX_C], row * op->n + column, op->c);
            sem_set_packed_element(d, row * op->n + column, op->d, accumulate(z, &terms, c));
        }
    }
}

/* v_dot2_f32_f16, v_dot2_bf16_bf16, v_dot4_f32_fp8_bf8 and their kin: one block of that chip's matrix sums.
 */
void gpusem_ref_float_dot(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const sem_op *op = z->op;
    const sem_op product = sem_dot_as_matrix(op);
    z->op = &product;
    gpusem_ref_multiply_matrices(z, (const void *const[]){&in[0], &in[1], &in[2]}, out);
    z->op = op;
}
