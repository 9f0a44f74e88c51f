/* Conversions between all types, in integer lanes: they never touch the host's floating-point state. */
#include "semantics/native/float_bits.h"
#include "semantics/native/rows.h"

/* What a conversion needs to know of a type, worked out once per call. */
typedef struct layout {
    sem_format format;
    float_codes codes;
    lane bias;
} layout;

/* significand * 2^(exponent - LANE_BITS + 1). The significand has its top bit set, or is zero. */
typedef struct number {
    vec negative, exponent, significand, infinite, nan;
} number;

INLINE layout layout_of(unsigned type)
{
    const sem_format *format = sem_format_of(type);
    return (layout){*format, codes_of(type), (lane)sem_bias(format)};
}

INLINE number from_magnitude(vec negative, vec magnitude)
{
    vec exponent = LANE_BITS - 1 - normalize(&magnitude);
    return (number){negative, exponent, magnitude, splat(0), splat(0)};
}

INLINE number from_integer(const layout *from, vec a)
{
    a = extend(a, from->format.bits, from->format.is_signed);
    vec negative = is_negative(a) & mask_if(from->format.is_signed);
    return from_magnitude(negative, negate_where(negative, a));
}

INLINE number from_float(const sem_op *op, const layout *from, vec a)
{
    unsigned fraction_bits = from->format.fraction_bits;
    vec magnitude = flush_input(op, from->codes, a) & from->codes.magnitude;
    vec field = magnitude >> fraction_bits;
    vec tiny = is_zero(field) & mask_if(fraction_bits != 0);
    number x = {
        .negative = ~is_zero(a & from->codes.sign),
        .exponent = field - tiny - from->bias,
        .significand = (magnitude << (LANE_BITS - 1 - fraction_bits) & ~TOP_BIT) | (~tiny & TOP_BIT),
        .infinite = less_signed(splat(from->codes.largest), magnitude),
        .nan = is_nan(from->codes, a),
    };
    if (from->format.specials == SEM_SPECIALS_FNUZ)
        x.nan = x.negative & is_zero(a & from->codes.magnitude);
    if (any(tiny & ~is_zero(magnitude)))
        x.exponent -= normalize(&x.significand);
    return x;
}

/* The significand without its low `drop` bits, rounded. `noise` has its random bits at the top. */
INLINE vec round_off(unsigned rounding, number x, vec drop, vec noise)
{
    vec kept = shift_right(x.significand, drop);
    vec far = less_signed(splat(LANE_BITS), drop) & ~is_zero(x.significand);
    vec rest = shift_left(x.significand, LANE_BITS - drop) | (far & 1);
    switch (rounding) {
    case SEM_ROUNDING_RN:
        return kept - less_unsigned(splat(TOP_BIT), rest | (kept & 1));
    case SEM_ROUNDING_RNA:
        return kept - is_negative(rest);
    case SEM_ROUNDING_RP:
        return kept - (~is_zero(rest) & ~x.negative);
    case SEM_ROUNDING_RM:
        return kept - (~is_zero(rest) & x.negative);
    case SEM_ROUNDING_RS:
        return kept - less_unsigned(~noise, rest | shift_right(x.significand, drop - LANE_BITS));
    default:
        return kept;
    }
}

/* The lanes where an overflow stops at the largest finite value. */
INLINE vec rounds_toward_zero(unsigned rounding, vec negative)
{
    return mask_if(rounding == SEM_ROUNDING_RZ) | (mask_if(rounding == SEM_ROUNDING_RP) & negative) |
           (mask_if(rounding == SEM_ROUNDING_RM) & ~negative);
}

/* The float's bits, before NaNs, clamping and padding. */
INLINE vec to_float(const sem_op *op, const layout *to, number x, vec noise)
{
    unsigned fraction_bits = to->format.fraction_bits;
    bool gradual = fraction_bits != 0 && !(op->flush & SEM_FLUSH_RESULT);
    x.negative &= mask_if(to->format.is_signed);

    /* The hidden bit adds one to the exponent field, and a carry out of the fraction another. */
    vec field = min_signed(x.exponent + to->bias - 1, splat(2 * to->bias + 1));
    vec lowest = max_signed(field, splat(gradual ? 0 : (lane)-2));
    vec drop = LANE_BITS - 1 - fraction_bits + ((lowest - field) & mask_if(gradual));
    vec code = (lowest << fraction_bits) + round_off(op->rounding, x, drop, noise);
    if (!gradual)
        code &= ~(is_negative(lowest) & less_signed(code, splat(to->codes.min_normal)));
    code &= ~is_zero(x.significand);

    vec stops = ((rounds_toward_zero(op->rounding, x.negative) | mask_if(op->stays_finite)) & ~x.infinite) |
                mask_if(op->finite);
    code = min_unsigned(code | x.infinite, to->codes.largest + 1 + stops);
    if (to->format.specials == SEM_SPECIALS_FNUZ)
        x.negative &= ~is_zero(code);
    return code | (x.negative & to->codes.sign);
}

INLINE vec converted_nan(const sem_op *op, const layout *from, const layout *to, vec a)
{
    if (to->format.specials == SEM_SPECIALS_FNUZ)
        return splat(to->codes.sign);
    if (op->nan == SEM_NAN_CANONICAL)
        return splat(to->codes.magnitude);
    if (op->nan == SEM_NAN_DEFAULT)
        return splat(to->codes.sign | (to->format.specials == SEM_SPECIALS_IEEE
                                           ? to->codes.last_number | to->codes.min_normal >> 1
                                           : to->codes.magnitude));
    if (op->keeps_signalling && op->a == op->d)
        return a;
    if (op->nan == SEM_NAN_WIDENED)
        a = splat(from->codes.magnitude);
    vec payload = a << (LANE_BITS - from->format.fraction_bits) >> (LANE_BITS - to->format.fraction_bits);
    vec nan = (~is_zero(a & from->codes.sign) & to->codes.sign) | to->codes.last_number | payload;
    return op->nan == SEM_NAN_BITS ? nan - op->finite : nan | to->codes.min_normal >> 1;
}

INLINE vec finish_float(const sem_op *op, const layout *from, const layout *to, vec a, vec nan, vec d)
{
    if (any(nan))
        d = choose(nan, converted_nan(op, from, to, a), d);
    return clamp_float(op, to->codes, d, nan) << to->format.pad;
}

INLINE vec saturate(const layout *to, vec negative, vec magnitude)
{
    lane highest = low_ones(to->format.bits - (unsigned)to->format.is_signed);
    vec limit = choose(negative, splat(to->format.is_signed ? highest + 1 : 0), splat(highest));
    return negate_where(negative, min_unsigned(magnitude, limit));
}

typedef vec conversion(const sem_op *op, const layout *from, const layout *to, vec a, vec noise);

INLINE vec float_to_float(const sem_op *op, const layout *from, const layout *to, vec a, vec noise)
{
    number x = from_float(op, from, a);
    return finish_float(op, from, to, a, x.nan, to_float(op, to, x, noise));
}

INLINE vec integer_to_float(const sem_op *op, const layout *from, const layout *to, vec a, vec noise)
{
    return clamp_float(op, to->codes, to_float(op, to, from_integer(from, a), noise), splat(0));
}

INLINE vec float_to_integer(const sem_op *op, const layout *from, const layout *to, vec a, vec noise)
{
    number x = from_float(op, from, a);
    vec drop = LANE_BITS - 1 - x.exponent;
    vec magnitude = round_off(op->rounding, x, drop, noise) | is_negative(drop) | x.infinite;
    lane for_nan = op->nan == SEM_NAN_TOP_BIT ? (lane)1 << (to->format.bits - 1) : 0;
    return choose(x.nan, splat(for_nan), saturate(to, x.negative, magnitude));
}

INLINE vec integer_to_integer(const sem_op *op, const layout *from, const layout *to, vec a, vec noise)
{
    (void)noise;
    a = extend(a, from->format.bits, from->format.is_signed);
    if (op->clamp != SEM_CLAMP_RANGE)
        return a;
    vec negative = is_negative(a) & mask_if(from->format.is_signed);
    return saturate(to, negative, negate_where(negative, a));
}

INLINE vec float_to_integral(const sem_op *op, const layout *from, const layout *to, vec a, vec noise)
{
    lane fraction_bits = from->format.fraction_bits;
    number x = from_float(op, from, a);
    vec whole = round_off(op->rounding, x, LANE_BITS - 1 - x.exponent, noise);
    /* From 1 up, the rounded integer goes back under the same exponent, and may carry into it. */
    vec exponent = max_signed(x.exponent, splat(0));
    vec code = ((exponent + from->bias - 1) << fraction_bits) + shift_left(whole, fraction_bits - exponent);
    vec d = (code & ~is_zero(whole)) | (a & from->codes.sign);
    return finish_float(op, from, to, a, x.nan, choose(less_signed(exponent, splat(fraction_bits)), d, a));
}

INLINE vec noise_for(const sem_op *op, vec random, unsigned index)
{
    if (op->noise == SEM_NOISE_HALVES13 || op->noise == SEM_NOISE_HALVES16) {
        unsigned bits = op->noise == SEM_NOISE_HALVES13 ? 13 : 16;
        return random >> (16 * index) << (LANE_BITS - bits);
    }
    unsigned pair = index / 2 + op->merges;
    vec shared = random >> (16 * pair) & 0xffff;
    if (op->noise == SEM_NOISE_PAIRED_BYTES)
        shared = (random >> (8 * pair) & 0xff) | (random >> (8 * pair + 8) & 0xff00);
    return index % 2 ? reverse_bits(shared) : shared << (LANE_BITS - 16);
}

INLINE void pack(sem_op op, const void *const *in, void *const *out, size_t count)
{
    const layout from = layout_of(op.a);
    const layout to = layout_of(op.d);
    const unsigned sources = op.inputs - (op.noise != SEM_NOISE_NONE || op.merges ? 1U : 0U);
    const size_t source_bytes = from.format.storage * (size_t)op.elements / 8;
    const unsigned packed_bits = to.format.storage * (unsigned)op.elements * sources;
    const size_t result_bytes = op.merges ? 4 : packed_bits / 8;
    for (size_t i = 0; i < count; i += LANES) {
        vec d = op.merges ? load_at(in[sources], i, 4) << packed_bits : splat(0);
        unsigned index = 0;
#pragma GCC unroll 2
        for (unsigned source = sources; source-- > 0;) {
            vec a = load_at(in[source], i, source_bytes);
#pragma GCC unroll 2
            for (unsigned element = 0; element < op.elements; element++, index++) {
                vec noise = op.noise ? noise_for(&op, load_at(in[sources], i, 4), index) : splat(0);
                vec bits = a >> (element * from.format.storage);
                const vec converted = sem_is_float(op.d) ? float_to_float(&op, &from, &to, bits, noise)
                                                         : float_to_integer(&op, &from, &to, bits, noise) &
                                                               low_ones(to.format.bits);
                d |= converted << (index * to.format.storage);
            }
        }
        store_at(out[0], i, result_bytes, d);
    }
}

static void pack_kernel(const sem_op *op, const void *const *in, void *const *out, size_t count)
{
    pack(*op, in, out, count);
}

INLINE void convert_each(sem_op op, const void *a, void *d, size_t count, conversion *function)
{
    const layout from = layout_of(op.a);
    const layout to = layout_of(op.d);
    const size_t a_bytes = bytes_of(op.a);
    const size_t d_bytes = bytes_of(op.d);
    for (size_t i = 0; i < count; i += LANES) {
        vec source = load_at(a, i, a_bytes);
        store_at(d, i, d_bytes, function(&op, &from, &to, source, splat(0)));
    }
}

#define CONVERSION_KERNEL(function)                                                                        \
    static void function##_kernel(const sem_op *op, const void *const *in, void *const *out, size_t count) \
    {                                                                                                      \
        convert_each(*op, in[0], out[0], count, function);                                                 \
    }

CONVERSION_KERNEL(float_to_float)
CONVERSION_KERNEL(integer_to_float)
CONVERSION_KERNEL(float_to_integer)
CONVERSION_KERNEL(integer_to_integer)
CONVERSION_KERNEL(float_to_integral)

/* The operation as a plain conversion between these types: no clamp, flush, random bits or merge. */
INLINE sem_op plain_conversion(sem_op op, uint8_t d, uint8_t a, uint8_t inputs, uint8_t elements)
{
    op.d = d;
    op.a = a;
    op.inputs = inputs;
    op.elements = elements;
    op.clamp = op.flush = op.noise = op.merges = 0;
    return op;
}

#define FIXED_CONVERSION(name, function, to, from)                                                     \
    FIXED_OPERATION(name, op = plain_conversion(op, to, from, 1, 1))                                   \
    static void name##_kernel(const sem_op *op, const void *const *in, void *const *out, size_t count) \
    {                                                                                                  \
        convert_each(name##_fixed(*op), in[0], out[0], count, function);                               \
    }

#define FIXED_PACKING(name, ...)                                                                       \
    FIXED_OPERATION(name, op = plain_conversion(op, __VA_ARGS__), op.rounding = SEM_ROUNDING_RN,       \
                    op.nan = SEM_NAN_CANONICAL)                                                        \
    static void name##_kernel(const sem_op *op, const void *const *in, void *const *out, size_t count) \
    {                                                                                                  \
        pack(name##_fixed(*op), in, out, count);                                                       \
    }

#if LANE_BITS == 32
/* Two f32 take two vectors of an array. */
INLINE void load_elements(const sem_op *op, const void *array, size_t index, vec *elements)
{
    const unsigned width = sem_format_of(op->a)->storage;
    if (op->elements * width == 64) {
        separate(load_at(array, 2 * index, 4), load_at(array, 2 * index + LANES, 4), elements);
        return;
    }
    elements[0] = load_at(array, index, (op->elements * width + 7) / 8);
    elements[1] = elements[0] >> width % LANE_BITS;
}

INLINE void store_elements(const sem_op *op, void *array, size_t index, const vec *elements)
{
    const unsigned width = sem_format_of(op->d)->storage;
    const unsigned bits = sem_result_floats(op) * width;
    if (bits < 64) {
        store_at(array, index, (bits + 7) / 8, elements[0] | elements[1] << width % LANE_BITS);
        return;
    }
    vec joined[2];
    interleave(elements[0], elements[1], joined);
    store_at(array, 2 * index, 4, joined[0]);
    store_at(array, 2 * index + LANES, 4, joined[1]);
}

static void small_float_kernel(const sem_op *operation, const void *const *in, void *const *out, size_t count)
{
    const sem_op op = *operation;
    const layout from = layout_of(op.a);
    const layout to = layout_of(op.d);
    const lane counted_noise = ~(ALL_ONES >> (23 - to.format.fraction_bits));
    for (size_t i = 0; i < count; i += LANES) {
        const vec field = load_at(in[2], i, 4);
        vec random = load_whole(op.inputs > 3 ? in[3] : NULL, i);
        vec a[2];
        vec d[2] = {0};
        load_elements(&op, in[0], i, a);
        a[1] = sem_is_float(op.b) ? load_at(in[1], i, 4) : a[1];
        for (unsigned k = 0; k < sem_result_floats(&op); k++, random = next_random(random)) {
            number x = from_float(&op, &from, a[k]);
            x.exponent += to.format.bits < from.format.bits ? 127 - field : field - 127;
            d[k] = finish_float(&op, &from, &to, a[k], x.nan | equal(field, splat(255)),
                                to_float(&op, &to, x, random & counted_noise));
        }
        store_elements(&op, out[0], i, d);
    }
}

FIXED_PACKING(to_f16x2, SEM_TYPE_F16, SEM_TYPE_F32, 2, 1)
FIXED_PACKING(to_bf16x2, SEM_TYPE_BF16, SEM_TYPE_F32, 2, 1)
FIXED_CONVERSION(from_signed, integer_to_float, SEM_TYPE_F32, SEM_TYPE_S32)
FIXED_CONVERSION(from_unsigned, integer_to_float, SEM_TYPE_F32, SEM_TYPE_U32)

static native_kernel *specialized_kernel(const sem_op *op)
{
    PREFER(to_f16x2);
    PREFER(to_bf16x2);
    PREFER(from_signed);
    PREFER(from_unsigned);
    return NULL;
}
#else
FIXED_CONVERSION(widen_signed, integer_to_integer, SEM_TYPE_S64, SEM_TYPE_S32)
FIXED_CONVERSION(widen_unsigned, integer_to_integer, SEM_TYPE_U64, SEM_TYPE_U32)
FIXED_CONVERSION(narrow, integer_to_integer, SEM_TYPE_U32, SEM_TYPE_U64)

static native_kernel *specialized_kernel(const sem_op *op)
{
    PREFER(widen_signed);
    PREFER(widen_unsigned);
    PREFER(narrow);
    return NULL;
}
#endif

native_kernel *NATIVE_BINDER(convert)(const sem_op *op)
{
    if (op->code == SEM_CODE_ROUND_INTEGRAL)
        return float_to_integral_kernel;
#if LANE_BITS == 32
    if (op->code == SEM_CODE_SMALL_FLOAT)
        return small_float_kernel;
#endif
    if (op->code != SEM_CODE_CONVERT)
        return NULL;
    if (specialized_kernel(op))
        return specialized_kernel(op);
    if (op->inputs > 1 || op->elements > 1)
        return LANE_BITS == 32 ? pack_kernel : NULL;
    if (sem_is_float(op->a))
        return sem_is_float(op->d) ? float_to_float_kernel : float_to_integer_kernel;
    return sem_is_float(op->d) ? integer_to_float_kernel : integer_to_integer_kernel;
}

#ifdef HAS_ROW_KERNELS
/* cvt.sat.f32.f32, which is part of expf. */
INLINE vec to_unit_interval(const sem_op *op, operands *x)
{
    return clamp_float(op, LANE_FLOAT, x->a, is_nan(LANE_FLOAT, x->a));
}
FIXED_ROW_KERNEL(saturated, to_unit_interval, 1, 0,
                 op = plain_conversion(op, SEM_TYPE_F32, SEM_TYPE_F32, 1, 1), op.clamp = SEM_CLAMP_UNIT,
                 op.finite = 0)

native_row_kernel *NATIVE_AT_LEVEL(convert_rows)(const sem_op *op)
{
    return op->code == SEM_CODE_CONVERT ? IF_FITS(saturated) : NULL;
}
#endif
