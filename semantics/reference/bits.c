/* Logic, bit fields, shifts and moves. */
#include "semantics/reference/operations.h"

#define NOT_FOUND UINT32_MAX

static unsigned bit(uint64_t value, unsigned index)
{
    return value >> index & 1;
}

/* and, or, xor, not, lop3; LOP3; v_bfi_b32 and AMD's vector and scalar logic. All are truth tables, as in PTX
 * 9.7.8.6. */
void gpusem_ref_logic(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const sem_op *op = z->op;
    uint64_t b = op->inputs > 1 ? in[1] : 0;
    uint64_t c = op->inputs > 2 ? in[2] : 0;
    for (unsigned i = 0; i < ref_width(op->d); i++)
        out[0] |= (uint64_t)bit(op->table, 4 * bit(in[0], i) + 2 * bit(b, i) + bit(c, i)) << i;
    if (op->outputs > 1)
        out[1] = ref_combine(op, out[0] != 0, in[3]);
}

/* PLOP3. Inferred from ptxas's code. */
void gpusem_ref_logic_pair(ref_context *z, const uint64_t *in, uint64_t *out)
{
    unsigned row = 4 * bit(in[0], 0) + 2 * bit(in[1], 0) + bit(in[2], 0);
    out[0] = bit(z->op->table, row);
    out[1] = bit(z->op->second_table, row);
}

/* P2R, UP2UR. Inferred from how compiled code uses them. */
void gpusem_ref_gather_bits(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const sem_op *op = z->op;
    mpz_set_ui(z->d, in[0]);
    for (unsigned i = 0; i + 1 < op->inputs; i++) {
        if (bit(op->table, i))
            (in[1 + i] ? mpz_setbit : mpz_clrbit)(z->d, op->scale + i);
    }
    out[0] = ref_wrap(z->d, 32);
}

/* R2P, UR2UP. Inferred from how compiled code uses them. */
void gpusem_ref_spread_bits(ref_context *z, const uint64_t *in, uint64_t *out)
{
    for (unsigned i = 0; i < z->op->outputs; i++)
        out[i] = bit(in[0], i);
}

/* SHF. Inferred from ptxas's code. */
void gpusem_ref_shift_pair(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const sem_op *op = z->op;
    ref_load_bits(z->d, in[2] << 32 | in[0], 64, sem_format_of(op->pair)->is_signed);
    unsigned count = ref_amount(op, in[1], ref_width(op->pair));
    (op->code == SEM_CODE_PAIR_LEFT ? mpz_mul_2exp : mpz_fdiv_q_2exp)(z->d, z->d, count);
    mpz_fdiv_q_2exp(z->d, z->d, op->part == SEM_PART_HIGH ? 32 : 0);
    out[0] = ref_wrap(z->d, 32);
}

/* cnot, clz, bfind; FLO; v_ffbh, v_ffbl, s_flbit, s_ff0, s_ff1. PTX 9.7.8.5 and 9.7.1.15-16; Vega 12. */
void gpusem_ref_count_bits(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const sem_op *op = z->op;
    unsigned width = ref_width(op->a);
    ref_load(z->a, in[0], op->a);
    if (mpz_sgn(z->a) < 0)
        mpz_com(z->a, z->a);
    size_t length = mpz_sgn(z->a) ? mpz_sizeinbase(z->a, 2) : 0;

    if (op->code == SEM_CODE_IS_ZERO)
        out[0] = in[0] == 0;
    else if (op->code == SEM_CODE_FIND_LOW)
        out[0] = length ? mpz_scan1(z->a, 0) : NOT_FOUND;
    else if (op->code == SEM_CODE_CLZ)
        out[0] = width - length;
    else if (length == 0)
        out[0] = NOT_FOUND;
    else
        out[0] = op->from_top ? width - length : length - 1;
    out[1] = length != 0;
}

/* popc; POPC; v_bcnt, v_mbcnt, s_bcnt0, s_bcnt1. PTX 9.7.1.14; Vega 12. */
void gpusem_ref_popcount(ref_context *z, const uint64_t *in, uint64_t *out)
{
    mpz_set_ui(z->a, z->op->inputs > 2 ? in[0] & in[2] : in[0]);
    mpz_set_ui(z->d, mpz_popcount(z->a));
    mpz_add_ui(z->d, z->d, z->op->inputs > 1 ? in[1] : 0);
    out[0] = ref_store(z->op, z->d);
}

/* s_wqm, s_quadmask. Vega 12. */
void gpusem_ref_quads(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const unsigned width = z->op->code == SEM_CODE_WHOLE_QUADS ? 4 : 1;
    for (unsigned quad = 0; quad < ref_width(z->op->a) / 4; quad++)
        out[0] |= ref_element(in[0], quad, 4) ? sem_ones(width) << quad * width : 0;
}

/* fns. PTX 9.7.1.17. */
void gpusem_ref_find_nth(ref_context *z, const uint64_t *in, uint64_t *out)
{
    ref_load(z->c, in[2], z->op->c);
    long offset = mpz_get_si(z->c);
    /* ptxas's code overflows as it negates the lowest offset. */
    out[0] = offset == INT32_MIN ? 0 : NOT_FOUND;
    if (in[1] > 31)
        return;
    if (offset == 0 && bit(in[0], (unsigned)in[1]))
        out[0] = in[1];
    int step = offset > 0 ? 1 : -1;
    for (int position = (int)in[1]; offset != 0 && position >= 0 && position <= 31; position += step) {
        if (bit(in[0], (unsigned)position))
            offset -= step;
        if (offset == 0)
            out[0] = (uint64_t)position;
    }
}

/* brev; BREV; v_bfrev_b32, s_brev. PTX 9.7.1.18; Vega 12. */
void gpusem_ref_reverse(ref_context *z, const uint64_t *in, uint64_t *out)
{
    for (unsigned i = 0; i < ref_width(z->op->a); i++)
        out[0] = out[0] << 1 | bit(in[0], i);
}

/* The low `length` bits of z->a, extended as type d says. */
static uint64_t extend_field(ref_context *z, unsigned length)
{
    if (length == 0)
        return 0;
    ref_load_bits(z->d, ref_wrap(z->a, length), length, sem_format_of(z->op->d)->is_signed);
    return ref_store(z->op, z->d);
}

/* bfe; v_bfe, s_bfe, s_bitcmp, s_getreg_b32. PTX 9.7.1.19, but the 64-bit forms read all 32 bits of position
 * and length: ptx_tests and ptxas's code. v_bfe: CLRX and LLVM's constant folder. */
void gpusem_ref_extract(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const sem_op *op = z->op;
    ref_load(z->a, in[0], op->a);
    mpz_fdiv_q_2exp(z->a, z->a, ref_amount(op, in[1], ref_width(op->a)));
    out[0] = extend_field(z, ref_amount(op, in[2], ref_width(op->a)));
}

/* szext; SGXT; s_sext_i32_i8, s_sext_i32_i16. PTX 9.7.1.21; Vega 12. */
void gpusem_ref_extend(ref_context *z, const uint64_t *in, uint64_t *out)
{
    ref_load(z->a, in[0], z->op->a);
    out[0] = extend_field(z, ref_amount(z->op, in[1], ref_width(z->op->a)));
}

/* `base` with the field's low bits written over it. Bits beyond the width fall away. */
static uint64_t insert_field(ref_context *z, uint64_t field, uint64_t base, uint64_t start, uint64_t length)
{
    unsigned width = ref_width(z->op->d);
    unsigned position = ref_amount(z->op, start, width);
    mpz_set_ui(z->d, base);
    for (unsigned i = 0; i < ref_amount(z->op, length, width); i++) {
        if (bit(field, i))
            mpz_setbit(z->d, position + i);
        else
            mpz_clrbit(z->d, position + i);
    }
    return ref_store(z->op, z->d);
}

/* bfi; s_bitset0, s_bitset1, s_setreg. PTX 9.7.1.20, but bfi.b64 reads all 32 bits of position and length:
 * ptx_tests. Vega 12. */
void gpusem_ref_insert(ref_context *z, const uint64_t *in, uint64_t *out)
{
    out[0] = insert_field(z, in[0], in[1], in[2], in[3]);
}

/* bmsk; BMSK; v_bfm_b32, s_bfm. PTX 9.7.1.22; Vega 12. */
void gpusem_ref_mask(ref_context *z, const uint64_t *in, uint64_t *out)
{
    out[0] = insert_field(z, UINT64_MAX, 0, in[0], in[1]);
}

/* shl, shr; v_lshl, v_lshr, v_ashr and their rev and s_ forms. PTX 9.7.8.8-9; Vega 12. PTX clamps the count
 * (ptx_tests), and AMD wraps it. */
void gpusem_ref_shift(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const sem_op *op = z->op;
    unsigned count = ref_amount(op, in[1], ref_width(op->a));
    ref_load(z->a, in[0], op->a);
    if (op->code == SEM_CODE_SHIFT_LEFT)
        mpz_mul_2exp(z->d, z->a, count);
    else
        mpz_fdiv_q_2exp(z->d, z->a, count);
    out[0] = ref_store(op, z->d);
}

/* shf; v_alignbit_b32. PTX 9.7.8.7; AMD's agrees with LLVM's fshr. */
void gpusem_ref_funnel(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const sem_op *op = z->op;
    unsigned width = ref_width(op->a);
    unsigned count = ref_amount(op, in[2], width);
    mpz_set_ui(z->d, in[1]);
    mpz_mul_2exp(z->d, z->d, width);
    mpz_add_ui(z->d, z->d, in[0]);
    mpz_fdiv_q_2exp(z->d, z->d, op->code == SEM_CODE_FUNNEL_LEFT ? width - count : count);
    out[0] = ref_store(op, z->d);
}

/* prmt; PRMT; v_alignbyte_b32. PTX 9.7.9.7. v_alignbyte reads two bits of its count, as ACO, CLRX and the
 * RDNA3 manual have it; Vega has five. */
void gpusem_ref_permute(ref_context *z, const uint64_t *in, uint64_t *out)
{
    unsigned pattern = z->op->pattern;
    uint64_t control = pattern == SEM_PATTERN_NIBBLES ? in[2] : gpusem_sem_permutations[pattern][in[2] % 4];
    for (unsigned i = 0; i < 4; i++) {
        unsigned choice = (unsigned)ref_element(control, i, 4);
        uint64_t byte = ref_element(in[1] << 32 | in[0], choice % 8, 8);
        if (choice >= 8)
            byte = bit(byte, 7) ? 0xff : 0;
        out[0] |= byte << (8 * i);
    }
}

/* v_perm_b32. Vega 12. */
void gpusem_ref_permute_bytes(ref_context *z, const uint64_t *in, uint64_t *out)
{
    (void)z;
    const uint64_t pair = in[1] << 32 | in[0];
    for (unsigned i = 0; i < 4; i++) {
        const unsigned choice = (unsigned)ref_element(in[2], i, 8);
        const bool is_ones = choice > 12 || (choice >= 8 && choice < 12 && bit(pair, 16 * (choice - 8) + 15));
        out[0] |= (choice < 8 ? ref_element(pair, choice, 8) : is_ones ? 0xff : 0) << (8 * i);
    }
}

/* mov, which also packs and unpacks vectors; MOV, S2R, R2UR; v_mov_b32, s_mov, v_readlane_b32 and the other
 * moves. PTX 9.7.9.3-4. */
void gpusem_ref_move(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const sem_op *op = z->op;
    mpz_set_ui(z->d, 0);
    for (unsigned i = op->inputs; i-- > 0;) {
        mpz_mul_2exp(z->d, z->d, ref_width(op->a));
        mpz_add_ui(z->d, z->d, in[i]);
    }
    for (unsigned i = 0; i < op->outputs; i++) {
        mpz_fdiv_q_2exp(z->scratch, z->d, (mp_bitcnt_t)i * ref_width(op->d));
        out[i] = ref_wrap(z->scratch, ref_width(op->d));
    }
}

/* s_bitreplicate_b64_b32. Vega 12. */
void gpusem_ref_double_bits(ref_context *z, const uint64_t *in, uint64_t *out)
{
    for (unsigned i = 0; i < ref_width(z->op->d); i++)
        out[0] |= ref_element(in[0], i / 2, 1) << i;
}

void gpusem_ref_screen_partition(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const uint64_t first_x = in[0] >> 4 & 3;
    const uint64_t first_y = in[0] >> 6 & 3;
    (void)z;
    uint64_t engines = 0;
    for (uint64_t x = first_x; x <= first_x + (in[0] - first_x) % 4; x++) {
        for (uint64_t y = first_y; y <= first_y + (in[0] / 4 - first_y) % 4; y++)
            engines |= 1U << ((x + y / 2) % 2 + (y + x / 2) % 2 * 2);
    }
    out[0] = engines;
}

/* v_prng_b32: a product with x, modulo the polynomial. CDNA4 12.8. */
void gpusem_ref_next_random(ref_context *z, const uint64_t *in, uint64_t *out)
{
    const uint64_t polynomial = UINT64_C(1) << 32 | 1U << 7 | 1U << 6 | 1U << 2 | 1U;
    const uint64_t product = in[0] << 1;
    (void)z;
    out[0] = product >> 32 ? product ^ polynomial : product;
}
