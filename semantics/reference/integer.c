/* Integer arithmetic: sums and carries, products, division, min and max, absolute differences and dot
 * products. */
#include "semantics/reference/operations.h"

static void load_pair(ref_context *z, const uint64_t *in)
{
    ref_load(z->a, in[0], z->op->a);
    ref_load(z->b, in[1], z->op->b);
}

static uint64_t store_clamped(mpz_t value, unsigned type)
{
    ref_clamp(value, ref_width(type), sem_format_of(type)->is_signed);
    return ref_wrap(value, ref_width(type));
}

/* x + y + carry in type d. The carry out is that of the unsigned sum, whatever the type. */
static void sum(ref_context *z, uint64_t x, uint64_t y, uint64_t carry, uint64_t *out)
{
    const sem_op *op = z->op;
    ref_load(z->a, x, op->d);
    ref_load(z->b, y, op->d);
    mpz_add(z->d, z->a, z->b);
    mpz_add_ui(z->d, z->d, carry);
    const int sign = mpz_sgn(z->d);
    mpz_set(z->scratch, z->d);
    out[0] = ref_store(op, z->d);
    ref_load(z->d, out[0], op->d);
    if (op->flag != SEM_FLAG_CARRY) {
        out[1] = op->flag == SEM_FLAG_NEGATIVE ? sign < 0 : mpz_cmp(z->d, z->scratch) != 0;
    } else if (op->carry_out) {
        mpz_set_ui(z->d, x);
        mpz_add_ui(z->d, z->d, y);
        mpz_add_ui(z->d, z->d, carry);
        out[1] = (uint64_t)mpz_tstbit(z->d, ref_width(op->d));
    }
}

/* add, sub, addc, subc; v_add, v_sub, v_addc, v_subb and their s_ forms. PTX 9.7.1.1-2 and 9.7.2; Vega 12.
 * PTX's flag after a subtraction is 1 for no borrow, where the manual speaks of a borrow: ptx_tests and
 * ptxas's code. */
void gpusem_ref_add(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const sem_op *op = z->op;
    if (op->code == SEM_CODE_IADD)
        sum(z, in[0], in[1], op->carry_in ? in[2] : 0, out);
    else
        sum(z, in[0], ~in[1] & sem_ones(ref_width(op->b)), op->carry_in ? in[2] : 1, out);
    if (op->clamp != SEM_CLAMP_EXACT)
        return;
    load_pair(z, in);
    (op->code == SEM_CODE_IADD ? mpz_add : mpz_sub)(z->d, z->a, z->b);
    if (op->carry_in && op->code == SEM_CODE_IADD)
        mpz_add_ui(z->d, z->d, in[2]);
    else if (op->carry_in)
        mpz_sub_ui(z->d, z->d, 1 - in[2]);
    out[0] = store_clamped(z->d, op->d);
}

/* mul, mad, madc, mul24, mad24; IMAD; the integer v_mul, v_mad and s_mul. PTX 9.7.1.3-6 and 9.7.2.5-6; Vega
 * 12. The flag of v_mad_i64_i32: the CDNA4 manual. */
void gpusem_ref_multiply_add(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const sem_op *op = z->op;
    load_pair(z, in);
    mpz_mul(z->d, z->a, z->b);
    if (op->part == SEM_PART_HIGH)
        mpz_fdiv_q_2exp(z->d, z->d, 2 * ref_width(op->a) - ref_width(op->d));
    uint64_t product = ref_wrap(z->d, ref_width(op->d));
    sum(z, product, op->inputs > 2 ? in[2] : 0, op->carry_in ? in[3] : 0, out);
    if (op->clamp != SEM_CLAMP_EXACT)
        return;
    load_pair(z, in);
    ref_load(z->d, op->inputs > 2 ? in[2] : 0, op->d);
    mpz_addmul(z->d, z->a, z->b);
    out[0] = store_clamped(z->d, op->d);
}

/* IADD3. Inferred from ptxas's code. */
void gpusem_ref_add3(ref_context *z, const uint64_t *in, uint64_t *out)
{
    mpz_set_ui(z->d, 0);
    for (unsigned i = 0; i < z->op->inputs; i++)
        mpz_add_ui(z->d, z->d, in[i]);
    out[1] = mpz_sizeinbase(z->d, 2) > 32;
    out[2] = mpz_sizeinbase(z->d, 2) > 33;
    out[0] = ref_wrap(z->d, ref_width(z->op->d));
}

/* LEA. Inferred from ptxas's code. */
void gpusem_ref_shift_add(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const sem_op *op = z->op;
    ref_load(z->a, in[0], op->a);
    mpz_set_ui(z->d, in[2]);
    mpz_mul_2exp(z->d, z->d, 32);
    mpz_add(z->d, z->d, z->a);
    mpz_mul_2exp(z->d, z->d, in[3] % 32);
    if (op->part == SEM_PART_HIGH)
        mpz_fdiv_q_2exp(z->d, z->d, 32);
    if (op->negate_product)
        mpz_com(z->d, z->d);
    mpz_fdiv_r_2exp(z->d, z->d, 32);
    mpz_add_ui(z->d, z->d, in[1] + in[4]);
    out[1] = (uint64_t)mpz_tstbit(z->d, 32);
    out[0] = ref_wrap(z->d, 32);
}

/* div and rem on integers. PTX 9.7.1.8-9. All ones for a zero divisor is inferred from ptxas's code. */
void gpusem_ref_divide(ref_context *z, const uint64_t *in, uint64_t *out)
{
    load_pair(z, in);
    if (mpz_sgn(z->b) == 0)
        mpz_set_si(z->d, -1);
    else if (z->op->code == SEM_CODE_IDIV)
        mpz_tdiv_q(z->d, z->a, z->b);
    else
        mpz_tdiv_r(z->d, z->a, z->b);
    out[0] = ref_store(z->op, z->d);
}

/* abs and neg on integers; IABS; s_abs_i32, s_absdiff_i32. PTX 9.7.1.10-11; Vega 12. */
void gpusem_ref_integer_sign(ref_context *z, const uint64_t *in, uint64_t *out)
{
    ref_load(z->a, z->op->inputs > 1 ? in[0] - in[1] : in[0], z->op->a);
    if (z->op->code == SEM_CODE_IABS)
        mpz_abs(z->d, z->a);
    else
        mpz_neg(z->d, z->a);
    out[0] = ref_store(z->op, z->d);
}

/* min and max on integers; IMNMX; v_min, v_max, s_min, s_max. PTX 9.7.1.12-13; Vega 12. */
void gpusem_ref_integer_extreme(ref_context *z, const uint64_t *in, uint64_t *out)
{
    load_pair(z, in);
    bool least = z->op->picks ? in[2] != 0 : z->op->code == SEM_CODE_IMIN;
    bool take_a = (mpz_cmp(z->a, z->b) < 0) == least;
    out[1] = take_a && mpz_cmp(z->a, z->b) != 0;
    out[0] = ref_store(z->op, take_a ? z->a : z->b);
}

static void keep_extreme(mpz_t kept, const mpz_t other, bool least)
{
    if ((mpz_cmp(other, kept) < 0) == least)
        mpz_set(kept, other);
}

/* VIADD, VIADDMNMX, VIMNMX3. Inferred from ptxas's code. */
void gpusem_ref_dpx(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const sem_op *op = z->op;
    load_pair(z, in);
    if (op->negate_product)
        mpz_neg(z->a, z->a);
    if (op->negate_addend)
        mpz_neg(z->b, z->b);
    if (op->function == SEM_FUNCTION_ADD)
        mpz_add(z->a, z->a, z->b);
    else
        keep_extreme(z->a, z->b, in[3] != 0);
    if (op->inputs > 2) {
        ref_load(z->a, ref_wrap(z->a, ref_width(op->d)), op->d);
        ref_load(z->c, in[2], op->c);
        keep_extreme(z->a, z->c, in[3] != 0);
    }
    out[0] = ref_store(op, z->a);
}

/* sad; VABSDIFF. PTX 9.7.1.7. */
void gpusem_ref_sad(ref_context *z, const uint64_t *in, uint64_t *out)
{
    load_pair(z, in);
    mpz_sub(z->d, z->a, z->b);
    mpz_abs(z->d, z->d);
    mpz_add_ui(z->d, z->d, in[2]);
    out[0] = ref_store(z->op, z->d);
}

/* `base` + the differences of the words' elements, as type `result`. */
static uint64_t add_differences(ref_context *z, uint64_t a, uint64_t b, unsigned width, uint64_t base,
                                unsigned result)
{
    const sem_op *op = z->op;
    mpz_set_ui(z->d, 0);
    for (unsigned i = 0; i < 32 / width; i++) {
        mpz_set_ui(z->a, ref_element(a, i, width));
        mpz_sub_ui(z->a, z->a, ref_element(b, i, width));
        mpz_abs(z->a, z->a);
        if (!op->skips_zero || ref_element(b, i, width) != 0)
            mpz_add(z->d, z->d, z->a);
    }
    mpz_mul_2exp(z->d, z->d, op->scale);
    mpz_add_ui(z->d, z->d, base);
    return op->clamp == SEM_CLAMP_EXACT ? store_clamped(z->d, result) : ref_wrap(z->d, ref_width(result));
}

/* v_sad_u8, v_sad_hi_u8, v_sad_u16, v_sad_u32, v_msad_u8. Vega 12; that v_sad_u32 is unsigned is ACO's
 * correction. */
void gpusem_ref_sad_elements(ref_context *z, const uint64_t *in, uint64_t *out)
{
    out[0] = add_differences(z, in[0], in[1], ref_width(z->op->piece), in[2], z->op->d);
}

/* v_qsad_pk_u16_u8, v_mqsad_pk_u16_u8, v_mqsad_u32_u8. Vega 12; that a packed sum wraps is from the RDNA3
 * manual. */
void gpusem_ref_sad_windows(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const unsigned width = ref_width(z->op->piece);
    for (unsigned window = 0; window < 4; window++) {
        const unsigned word = window * width / 64;
        const unsigned index = window % (64 / width);
        const uint64_t base = ref_element(in[2 + word], index, width);
        out[word] |= add_differences(z, in[0] >> 8 * window, in[1], 8, base, z->op->piece) << index * width;
    }
}

/* v_lerp_u8. Vega 12. */
void gpusem_ref_average(ref_context *z, const uint64_t *in, uint64_t *out)
{
    for (unsigned i = 0; i < 4; i++) {
        mpz_set_ui(z->d, ref_element(in[0], i, 8) + ref_element(in[1], i, 8) + ref_element(in[2], i, 8) % 2);
        mpz_fdiv_q_2exp(z->d, z->d, 1);
        out[0] |= ref_wrap(z->d, 8) << 8 * i;
    }
}

/* dp4a, dp2a; IDP; v_dot2, v_dot4 and v_dot8 on integers. PTX 9.7.1.23-24; CDNA3 12.10. */
void gpusem_ref_dot(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const sem_op *op = z->op;
    unsigned first_of_b = op->part == SEM_PART_HIGH ? op->elements : 0;
    ref_load(z->d, in[2], op->c);
    for (unsigned i = 0; i < op->elements; i++) {
        ref_load(z->a, ref_element(in[0], i, ref_width(op->a)), op->a);
        ref_load(z->b, ref_element(in[1], first_of_b + i, ref_width(op->b)), op->b);
        mpz_addmul(z->d, z->a, z->b);
    }
    out[0] = op->clamp == SEM_CLAMP_EXACT ? store_clamped(z->d, op->d) : ref_store(op, z->d);
}

/* cvt.pack; I2IP; v_cvt_pk_u16_u32, v_cvt_pk_i16_i32. PTX 9.7.9.22; Vega 12. */
void gpusem_ref_pack_saturate(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const sem_op *op = z->op;
    load_pair(z, in);
    mpz_set_ui(z->d, op->inputs > 2 ? in[2] : 0);
    mpz_mul_2exp(z->d, z->d, ref_width(op->d));
    mpz_add_ui(z->d, z->d, ref_store(op, z->a));
    mpz_mul_2exp(z->d, z->d, ref_width(op->d));
    mpz_add_ui(z->d, z->d, ref_store(op, z->b));
    out[0] = ref_wrap(z->d, 32);
}

static void apply_step(const sem_op *op, unsigned function, mpz_t value, mpz_srcptr other)
{
    if (function == SEM_FUNCTION_SHL) {
        const unsigned long count = mpz_fdiv_ui(other, ref_width(op->d));
        mpz_mul_2exp(value, value, op->scale && count > op->scale ? 0 : count);
    } else {
        (function == SEM_FUNCTION_ADD  ? mpz_add
         : function == SEM_FUNCTION_OR ? mpz_ior
                                       : mpz_xor)(value, value, other);
    }
}

/* v_add3_u32, v_xad_u32, v_add_lshl_u32, v_lshl_add_u32, v_lshl_or_b32, s_lshl1_add_u32 and its kin: Vega 12.
 * v_lshl_add_u64: CDNA3 12.11. */
void gpusem_ref_two_steps(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const sem_op *op = z->op;
    load_pair(z, in);
    ref_load(z->c, in[2], op->c);
    apply_step(op, op->function, z->a, z->b);
    apply_step(op, op->secondary, z->a, z->c);
    out[1] = mpz_sizeinbase(z->a, 2) > ref_width(op->d);
    out[0] = ref_store(op, z->a);
}

/* v_sat_pk_u8_i16: Vega 12. v_ashr_pk_i8_i32, v_ashr_pk_u8_i32: CDNA4 12.11. */
void gpusem_ref_shift_pack(ref_context *z, const uint64_t *in, uint64_t *out)
{
    for (unsigned i = 0; i < 2; i++) {
        ref_load(z->d, in[i], z->op->a);
        mpz_fdiv_q_2exp(z->d, z->d, in[2] % 32);
        out[0] |= store_clamped(z->d, z->op->piece) << i * ref_width(z->op->piece);
    }
}
