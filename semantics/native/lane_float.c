/* Scalar code for AMD's float helpers: mixed products, mullit, ldexp, frexp, fract, cube, trig_preop and the
 * division steps. */
#include "semantics/native/lanewise.h"

static uint64_t step(sem_op op, unsigned code, uint64_t a, uint64_t b)
{
    op.code = (uint8_t)code;
    op.b = op.a;
    return gpusem_soft_arithmetic(&op, a, b, 0);
}

static uint64_t scaled(const sem_op *op, uint64_t a, int power)
{
    soft x = gpusem_soft_unpack(op, a);
    x.exponent += power;
    return gpusem_soft_pack(op, x, a);
}

static uint64_t widened(const sem_op *op, uint64_t half)
{
    const sem_op exact = {.d = SEM_TYPE_F32,
                          .a = SEM_TYPE_F16,
                          .flush = op->flushes_halves ? SEM_FLUSH_INPUTS : SEM_FLUSH_NONE};
    const soft x = gpusem_soft_unpack(&exact, half);
    return x.kind == SOFT_NAN ? (half & 0x8000) << 16 | 0x7fc00000 | (half & 0x3ff) << 13
                              : gpusem_soft_pack(&exact, x, 0);
}

uint64_t gpusem_lane_mixed(const sem_op *op, lane_values *lane)
{
    uint64_t in[3];
    for (unsigned i = 0; i < 3; i++)
        in[i] = op->table >> i & 1 ? widened(op, lane->in[i]) : lane->in[i];
    sem_op last = *op;
    last.d = SEM_TYPE_F32;
    last.stays_finite = 0;
    last.code = op->code == SEM_CODE_MIXED_FMA ? SEM_CODE_FMA : SEM_CODE_FADD;
    if (op->code == SEM_CODE_MIXED_MAD) {
        in[0] = step(last, SEM_CODE_FMUL, in[0], in[1]);
        in[1] = in[2];
    }
    const uint64_t single = gpusem_soft_arithmetic(&last, in[0], in[1], in[2]);
    if (op->d == SEM_TYPE_F32)
        return single;
    if (gpusem_soft_unpack(op, single).kind == SOFT_NAN)
        return (single >> 16 & 0x8000) | 0x7e00 | (single >> 13 & 0x3ff);
    last.d = op->d;
    last.stays_finite = op->stays_finite;
    return gpusem_soft_arithmetic(&last, in[0], in[1], in[2]);
}

uint64_t gpusem_lane_lighting_mul(const sem_op *op, lane_values *lane)
{
    const uint64_t *in = lane->in;
    const lane_codes codes = lane_codes_of(op->a);
    const uint64_t lowest = codes.sign | (codes.infinity - 1);
    const soft c = gpusem_soft_unpack(op, in[2]);
    const bool is_dark = c.negative || c.kind == SOFT_ZERO || c.kind == SOFT_NAN || in[1] >= lowest ||
                         (in[1] & ~codes.sign) > codes.infinity;
    return is_dark ? lowest : step(*op, SEM_CODE_FMUL, in[0], in[1]);
}

uint64_t gpusem_lane_ldexp(const sem_op *op, lane_values *lane)
{
    const uint64_t *in = lane->in;
    const int far = 1 << 12;
    const int power = op->a == SEM_TYPE_F16 ? (int16_t)in[1] : (int32_t)in[1];
    return scaled(op, in[0], power > far ? far : power < -far ? -far : power);
}

uint64_t gpusem_lane_frexp(const sem_op *op, lane_values *lane)
{
    const uint64_t *in = lane->in;
    const soft x = gpusem_soft_unpack(op, in[0]);
    const int exponent = x.kind == SOFT_FINITE ? x.exponent + soft_top_bit(x.significand) + 1 : 0;
    return sem_is_float(op->d) ? scaled(op, in[0], -exponent) : (uint64_t)exponent;
}

uint64_t gpusem_lane_fract(const sem_op *op, lane_values *lane)
{
    const uint64_t *in = lane->in;
    const lane_codes codes = lane_codes_of(op->a);
    soft x = gpusem_soft_unpack(op, in[0]);
    if (x.kind == SOFT_FINITE && x.exponent > -64)
        x.significand &= sem_ones(x.exponent < 0 ? (unsigned)-x.exponent : 0);
    if (x.kind != SOFT_FINITE || x.significand == 0)
        return step(*op, SEM_CODE_FSUB, in[0], in[0]);
    if (!x.negative)
        return gpusem_soft_pack(op, x, 0);
    sem_op exact = *op;
    exact.flush = SEM_FLUSH_NONE;
    const uint64_t complement = step(exact, SEM_CODE_FADD, codes.one, gpusem_soft_pack(&exact, x, 0));
    return complement - (complement == codes.one);
}

uint64_t gpusem_lane_cube(const sem_op *op, lane_values *lane)
{
    const uint64_t *in = lane->in;
    const lane_codes codes = lane_codes_of(op->a);
    uint64_t size[3];
    for (unsigned i = 0; i < 3; i++)
        size[i] = (in[i] & codes.infinity) ? in[i] & ~codes.sign : 0;
    /* A NaN has the largest magnitude code, so only the winning axis needs a test for it. */
    const unsigned axis = size[2] <= codes.infinity && size[2] >= size[0] && size[2] >= size[1]
                              ? 2
                              : size[1] <= codes.infinity && size[1] >= size[0];
    const uint64_t minus = size[axis] - 1 < codes.infinity ? in[axis] & codes.sign : 0;
    switch (op->coordinate) {
    case SEM_COORDINATE_FACE:
        return gpusem_soft_pack(
            op, (soft){2 * axis + (minus != 0), 0, axis || minus ? SOFT_FINITE : SOFT_ZERO, false}, 0);
    case SEM_COORDINATE_S:
        return axis == 0 ? in[2] ^ codes.sign ^ minus : in[0] ^ (axis == 2 ? minus : 0);
    case SEM_COORDINATE_T:
        return axis == 1 ? in[2] ^ minus : in[1] ^ codes.sign;
    default:
        return size[axis] || op->rounding == SEM_ROUNDING_RM ? scaled(op, in[axis], 1) : 0;
    }
}

uint64_t gpusem_lane_two_over_pi(const sem_op *op, lane_values *lane)
{
    /* The bits of 2 / pi after the binary point, and zeros after TWO_OVER_PI_KNOWN_BITS. */
    static const uint64_t fraction[20] = {
        0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
        0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
        0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
        0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000};
    const uint64_t *in = lane->in;
    const int skipped = skipped_bits(in);
    if (skipped >= TWO_OVER_PI_KNOWN_BITS)
        return 0;
    const uint128 window = (uint128)fraction[skipped / 64] << 64 | fraction[skipped / 64 + 1];
    const uint128 segment = window << skipped % 64 >> (128 - 53);
    const int exponent = (exponent_field(op->a, in[0]) >= 1968 ? 128 : 0) - 53 - skipped;
    return segment ? gpusem_soft_round(op, (uint64_t)segment, exponent) : 0;
}

uint64_t gpusem_lane_division_scale(const sem_op *op, lane_values *lane)
{
    const uint64_t *in = lane->in;
    const bool is_wide = op->a == SEM_TYPE_F64;
    const int below = exponent_field(op->a, in[1]);
    const int above = exponent_field(op->a, in[2]);
    const int apart = is_wide ? 768 : 96;
    const int lead = (above - below >= apart) - (below - above >= apart);
    int power = lead < 0 ? 0 : lead > 0 || below == 0 || above <= (is_wide ? 53 : 24);
    if (lead <= 0 && below >= (is_wide ? 2045 : 253))
        power = -1;
    /* So far this is the denominator's power. The numerator's also makes up for a quotient that would be far
     * from 1. */
    power -= in[0] == in[1] ? 0 : lead;
    lane->second = lead != 0;
    if (gpusem_soft_unpack(op, in[1]).kind == SOFT_ZERO || gpusem_soft_unpack(op, in[2]).kind == SOFT_ZERO)
        return gpusem_soft_pack(op, soft_special(SOFT_NAN, false), 0);
    return gpusem_soft_unpack(op, in[0]).kind == SOFT_NAN ? in[0]
                                                          : scaled(op, in[0], power * (is_wide ? 128 : 64));
}

uint64_t gpusem_lane_division_fma(const sem_op *op, lane_values *lane)
{
    const uint64_t *in = lane->in;
    sem_op fused = *op;
    fused.code = SEM_CODE_FMA;
    const int power = in[3] ? 2 * sem_format_of(op->a)->bits : 0;
    const bool is_large = in[2] & lane_codes_of(op->a).sign / 2;
    return gpusem_soft_scaled(&fused, in[0], in[1], in[2], is_large ? power : -power);
}

uint64_t gpusem_lane_division_fixup(const sem_op *op, lane_values *lane)
{
    const uint64_t *in = lane->in;
    const lane_codes codes = lane_codes_of(op->a);
    sem_op quieting = *op;
    quieting.keeps_signalling = 0;
    if (gpusem_soft_unpack(op, in[1]).kind != SOFT_FINITE ||
        gpusem_soft_unpack(op, in[2]).kind != SOFT_FINITE)
        return step(quieting, SEM_CODE_FDIV, in[2], in[1]);
    const uint64_t sign = (in[1] ^ in[2]) & codes.sign;
    const uint64_t quotient = in[0] & ~codes.sign;
    const bool underflows =
        exponent_field(op->a, in[1]) - exponent_field(op->a, in[2]) > (op->a == SEM_TYPE_F64 ? 1075 : 150);
    if (op->a == SEM_TYPE_F16 || (!underflows && quotient < codes.infinity))
        return sign | quotient;
    return gpusem_soft_pack(op, (soft){1, underflows ? -4096 : 4096, SOFT_FINITE, sign != 0}, 0);
}
