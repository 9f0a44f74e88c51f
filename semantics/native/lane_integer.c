/* Scalar code for AMD's integer clamp, qsad, and its special conversions between floats and integers. */
#include "semantics/native/lanewise.h"

__extension__ typedef __int128 int128;

static int128 value_of(unsigned type, uint64_t bits)
{
    const sem_format *format = sem_format_of(type);
    const int128 sign = (int128)format->is_signed << (format->bits - 1);
    return ((bits & sem_ones(format->bits)) ^ sign) - sign;
}

static uint64_t clamped(unsigned type, int128 value)
{
    const sem_format *format = sem_format_of(type);
    const int128 highest = sem_ones((unsigned)format->bits - format->is_signed);
    const int128 lowest = format->is_signed ? ~highest : 0;
    return (uint64_t)(value > highest ? highest : value < lowest ? lowest : value) & sem_ones(format->bits);
}

uint64_t gpusem_lane_saturate(const sem_op *op, lane_values *lane)
{
    const uint64_t *in = lane->in;
    const int128 a = value_of(op->a, in[0]);
    const int128 b = value_of(op->b, in[1]);
    int128 exact = a + b + in[2];
    if (op->code == SEM_CODE_ISUB)
        exact = a - b - (op->carry_in && !in[2]);
    if (op->code == SEM_CODE_IMAD)
        exact = a * b + value_of(op->d, in[2]);
    if (op->flag == SEM_FLAG_NEGATIVE)
        lane->second = exact < 0;
    else
        lane->second = op->code == SEM_CODE_ISUB ? exact >= 0 : exact > sem_ones(sem_format_of(op->d)->bits);
    return clamped(op->d, exact);
}

uint64_t gpusem_lane_saturated_dot(const sem_op *op, lane_values *lane)
{
    const uint64_t *in = lane->in;
    int128 sum = value_of(op->d, in[2]);
    for (unsigned shift = 0; shift < 32; shift += sem_format_of(op->a)->bits)
        sum += value_of(op->a, in[0] >> shift) * value_of(op->b, in[1] >> shift);
    return clamped(op->d, sum);
}

uint64_t gpusem_lane_sad_windows(const sem_op *op, lane_values *lane)
{
    const uint64_t *in = lane->in;
    const unsigned width = sem_format_of(op->piece)->bits;
    const uint128 bases = (uint128)in[3] << 64 | in[2];
    uint128 sums = 0;
    for (unsigned window = 0; window < 4; window++) {
        uint64_t sum = (uint64_t)(bases >> window * width) & sem_ones(width);
        for (unsigned shift = 0; shift < 32; shift += 8) {
            const uint8_t a = (uint8_t)(in[0] >> (shift + 8 * window));
            const uint8_t b = (uint8_t)(in[1] >> shift);
            sum += (uint64_t)(op->skips_zero && b == 0 ? 0 : a > b ? a - b : b - a);
        }
        sums |= (uint128)(op->clamp == SEM_CLAMP_EXACT ? clamped(op->piece, sum) : sum & sem_ones(width))
                << window * width;
    }
    lane->second = (uint64_t)(sums >> 64);
    return (uint64_t)sums;
}

/* In units of 2^-64, with the lowest bit set if that is inexact. An f32 times 16 bits fits, or is far out of
 * range. */
static int128 fixed_point(soft x)
{
    int128 magnitude = 0;
    if (x.kind == SOFT_INFINITE || (x.kind == SOFT_FINITE && x.exponent > 16))
        magnitude = (int128)1 << 120;
    else if (x.kind == SOFT_FINITE)
        magnitude = x.exponent < -64 ? 1 : (int128)(x.significand << (64 + x.exponent));
    return x.negative ? -magnitude : magnitude;
}

static int128 rounded(int128 fixed, unsigned rounding)
{
    const int128 half = (int128)1 << 63;
    if (rounding == SEM_ROUNDING_RN)
        return (fixed + half - 1 + (fixed >> 64 & 1)) >> 64;
    const bool goes_up = rounding == SEM_ROUNDING_RP || (rounding == SEM_ROUNDING_RZ && fixed < 0);
    return (fixed + (goes_up ? 2 * half - 1 : 0)) >> 64;
}

uint64_t gpusem_lane_normalize(const sem_op *op, lane_values *lane)
{
    const uint64_t *in = lane->in;
    const sem_format *piece = sem_format_of(op->piece);
    const int64_t largest = (int64_t)sem_ones((unsigned)piece->bits - piece->is_signed);
    uint64_t packed = 0;
    for (unsigned i = 0; i < 2; i++) {
        soft x = gpusem_soft_unpack(op, in[i]);
        x.significand *= (uint64_t)largest;
        const int128 value = rounded(fixed_point(x), op->rounding);
        packed = packed << piece->bits | clamped(op->piece, value < -largest ? -largest : value);
    }
    return packed;
}

uint64_t gpusem_lane_insert_byte(const sem_op *op, lane_values *lane)
{
    const uint64_t *in = lane->in;
    const unsigned shift = 8 * (in[1] & 3);
    const uint64_t byte =
        clamped(SEM_TYPE_U8, rounded(fixed_point(gpusem_soft_unpack(op, in[0])), op->rounding));
    return (in[2] & ~(UINT64_C(0xff) << shift)) | byte << shift;
}

uint64_t gpusem_lane_round_half_up(const sem_op *op, lane_values *lane)
{
    const uint64_t *in = lane->in;
    return clamped(op->d, (fixed_point(gpusem_soft_unpack(op, in[0])) + ((int128)1 << 63)) >> 64);
}

uint64_t gpusem_lane_sixteenths(const sem_op *op, lane_values *lane)
{
    const uint64_t *in = lane->in;
    const int128 a = value_of(op->a, in[0]);
    return gpusem_soft_pack(op, (soft){(uint128)(a < 0 ? -a : a), -4, a ? SOFT_FINITE : SOFT_ZERO, a < 0}, 0);
}
