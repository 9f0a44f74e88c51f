/* f16 and bf16 add, sub, mul and fma at nearest even, on the host's f32 unit. Each is an fma whose product
 * is exact in f32. The sum is rounded to odd, which makes the second rounding harmless. */
#include "semantics/native/host_float.h"
#include "semantics/native/soft.h"

enum {
    F16_MIN_NORMAL = 0x38800000,           /* as f32 */
    F16_ROUNDS_TO_MIN_NORMAL = 0x387ff000, /* the least that rounds up to it with an unbounded exponent */
    F32_SAFE_FROM_OVERFLOW = 0x7e000000,   /* 2^125 */
};

typedef struct terms {
    vec a, b, c;
} terms;

INLINE terms load_terms(unsigned code, unsigned type, const void *const *in, size_t index)
{
    vec a = load_widened(in[0], index, type);
    vec b = load_widened(in[1], index, type);
    if (code == SEM_CODE_FMA)
        return (terms){a, b, load_widened(in[2], index, type)};
    if (code == SEM_CODE_FMUL)
        return (terms){a, b, splat(TOP_BIT)};
    return (terms){a, splat(LANE_FLOAT.one), code == SEM_CODE_FSUB ? b ^ TOP_BIT : b};
}

/* TwoSum gives the exact error of the rounded sum. It is NaN where the sum is not finite. */
INLINE vec add_to_odd(real_vec x, real_vec y)
{
    real_vec sum = x + y;
    real_vec y_part = sum - x;
    real_vec error = (x - (sum - y_part)) + (y - y_part);
    vec inexact = host_is_nonzero(error);
    vec toward_zero = (vec)sum + (is_negative((vec)sum ^ (vec)error) & inexact);
    return toward_zero | inexact >> 31;
}

INLINE vec has_fill(const void *const *in, size_t index)
{
    return equal(load_at(in[0], index, 2), splat(SEM_FILL_NAN)) |
           equal(load_at(in[1], index, 2), splat(SEM_FILL_NAN));
}

/* Clamping before the last rounding gives the same result as after it. */
INLINE vec fix_nans_and_clamp(const sem_op *op, const void *const *in, size_t index, vec sum,
                              lane canonical_nan)
{
    vec nan = host_is_nan((real_vec)sum);
    vec d = clamp_float(op, LANE_FLOAT, choose(nan, splat(canonical_nan), sum), nan);
    return op->zero_on_fill ? d & ~has_fill(in, index) : d;
}

INLINE terms flushed(const sem_op *op, terms x)
{
    if (!(op->flush & SEM_FLUSH_INPUTS))
        return x;
    return (terms){flush_below(LANE_FLOAT, x.a, F16_MIN_NORMAL), flush_below(LANE_FLOAT, x.b, F16_MIN_NORMAL),
                   flush_below(LANE_FLOAT, x.c, F16_MIN_NORMAL)};
}

INLINE vec flushed_result(const sem_op *op, vec sum)
{
    return op->flush & SEM_FLUSH_RESULT ? flush_below(LANE_FLOAT, sum, F16_ROUNDS_TO_MIN_NORMAL) : sum;
}

static void f16_kernel(const sem_op *operation, const void *const *arrays, void *const *out, size_t count)
{
    const sem_op op = *operation;
    const void *const in[3] = {arrays[0], arrays[1], arrays[op.code == SEM_CODE_FMA ? 2 : 1]};
    void *const d = out[0];
    const host_state saved = enter_host(SEM_ROUNDING_RN, SEM_FLUSH_NONE);
    for (size_t i = 0; i < count * op.elements; i += LANES) {
        const terms x = flushed(&op, load_terms(op.code, SEM_TYPE_F16, in, i));
        const vec sum = flushed_result(&op, add_to_odd((real_vec)x.a * (real_vec)x.b, (real_vec)x.c));
        store_f16(d, i, fix_nans_and_clamp(&op, in, i, sum, LANE_FLOAT.magnitude));
    }
    leave_host(saved);
}

/* Rounding twice can go wrong only where the f32 result ends in twelve zeros, as every NaN here does too. */
static void plain_f16_fma_kernel(const sem_op *op, const void *const *arrays, void *const *out, size_t count)
{
    const void *const in[] = {arrays[0], arrays[1], arrays[2]};
    void *const d = out[0];
    const size_t total = count * op->elements;
    const host_state saved = enter_host(SEM_ROUNDING_RN, SEM_FLUSH_NONE);
    for (size_t i = 0; i < total; i += LANES) {
        const terms x = load_terms(SEM_CODE_FMA, SEM_TYPE_F16, in, i);
        vec sum = (vec)host_fma((real_vec)x.a, (real_vec)x.b, (real_vec)x.c);
        if (__builtin_expect(any(is_zero(sum << 20)), false))
            sum = fix_nans_and_clamp(&(sem_op){0}, in, i,
                                     add_to_odd((real_vec)x.a * (real_vec)x.b, (real_vec)x.c),
                                     LANE_FLOAT.magnitude);
        store_f16(d, i, sum);
    }
    leave_host(saved);
}

/* f16 whose rounding and flushing may differ from call to call, as under AMD's MODE. A rounding other than to
 * nearest, FP16_OVFL, or a vector with a NaN, takes the scalar code. */
static void general_f16_kernel(const sem_op *operation, const void *const *in, void *const *out, size_t count)
{
    const sem_op op = *operation;
    const unsigned code = op.code == SEM_CODE_MAD ? SEM_CODE_FMA : op.code;
    const host_state saved = enter_host(SEM_ROUNDING_RN, SEM_FLUSH_NONE);
    for (size_t i = 0; i < count * op.elements; i += LANES) {
        terms x = flushed(&op, load_terms(code, SEM_TYPE_F16, in, i));
        real_vec product = (real_vec)x.a * (real_vec)x.b;
        if (op.zero_wins)
            product = (real_vec)((vec)product & ~(is_zero(x.a << 1) | is_zero(x.b << 1)));
        if (op.code == SEM_CODE_MAD)
            product = (real_vec)round_to_f16(flushed_result(&op, (vec)product));
        const vec sum = flushed_result(&op, add_to_odd(product, (real_vec)x.c));
        if (__builtin_expect(
                op.rounding != SEM_ROUNDING_RN || op.stays_finite || any(host_is_nan((real_vec)sum)), false))
            gpusem_soft_elements(operation, in, out[0], i, LANES);
        else
            store_f16(out[0], i, clamp_float(&op, LANE_FLOAT, sum, splat(0)));
    }
    leave_host(saved);
}

/* Where the product is not exact in f32, or TwoSum could overflow. */
INLINE vec leaves_f32_range(terms x, vec product)
{
    const lane magnitude = LANE_FLOAT.magnitude;
    vec zero_factor = is_zero(x.a & magnitude) | is_zero(x.b & magnitude);
    vec larger = max_signed(product & magnitude, x.c & magnitude);
    return (less_signed(product & magnitude, splat(LANE_FLOAT.min_normal)) & ~zero_factor) |
           less_signed(splat(F32_SAFE_FROM_OVERFLOW), larger);
}

INLINE vec is_tiny(vec a)
{
    return less_unsigned((a & LANE_FLOAT.magnitude) - 1, splat(LANE_FLOAT.min_normal));
}

INLINE void run_bf16(const sem_op *operation, sem_op op, const void *const *arrays, void *d, size_t count)
{
    const void *const in[3] = {arrays[0], arrays[1], arrays[op.code == SEM_CODE_FMA ? 2 : 1]};
    const host_state saved = enter_host(SEM_ROUNDING_RN, SEM_FLUSH_NONE);
    for (size_t i = 0; i < count * op.elements; i += LANES) {
        terms x = load_terms(op.code, SEM_TYPE_BF16, in, i);
        real_vec product = (real_vec)x.a * (real_vec)x.b;
        vec sum;
        if (op.zero_wins)
            product = (real_vec)((vec)product & ~(is_zero(x.a << 1) | is_zero(x.b << 1)));
        if (op.code == SEM_CODE_FADD || op.code == SEM_CODE_FSUB) {
            /* f32 has more than twice the digits, so a sum may be rounded twice. */
            sum = (vec)((real_vec)x.a + (real_vec)x.c);
        } else if (__builtin_expect(any(leaves_f32_range(x, (vec)product)), false)) {
            gpusem_soft_elements(operation, arrays, d, i, LANES);
            continue;
        } else {
            sum = op.code == SEM_CODE_FMUL ? (vec)product : add_to_odd(product, (real_vec)x.c);
        }
        if (op.flush && any(is_tiny(x.a) | is_tiny(x.b) | is_tiny(x.c) | is_tiny(sum))) {
            gpusem_soft_elements(operation, arrays, d, i, LANES);
            continue;
        }
        sum = fix_nans_and_clamp(&op, in, i, sum, 0x7fff0000);
        store_at(d, i, 2, (sum + 0x7fff + (sum >> 16 & 1)) >> 16);
    }
    leave_host(saved);
}

static void bf16_kernel(const sem_op *op, const void *const *in, void *const *out, size_t count)
{
    run_bf16(op, *op, in, out[0], count);
}

#define PLAIN_BF16_KERNEL(name, its_code)                                                              \
    static void name##_kernel(const sem_op *op, const void *const *in, void *const *out, size_t count) \
    {                                                                                                  \
        run_bf16(op, (sem_op){.code = (its_code), .elements = op->elements}, in, out[0], count);       \
    }

PLAIN_BF16_KERNEL(bf16_add, SEM_CODE_FADD)
PLAIN_BF16_KERNEL(bf16_subtract, SEM_CODE_FSUB)
PLAIN_BF16_KERNEL(bf16_multiply, SEM_CODE_FMUL)
PLAIN_BF16_KERNEL(bf16_fma, SEM_CODE_FMA)

native_kernel *NATIVE_BINDER(half)(const sem_op *op)
{
    static native_kernel *const plain_bf16[] = {bf16_add_kernel, bf16_subtract_kernel, bf16_multiply_kernel,
                                                bf16_fma_kernel};
    if ((op->code < SEM_CODE_FADD || op->code > SEM_CODE_FMA) && op->code != SEM_CODE_MAD)
        return NULL;
    const bool is_nearest_canonical =
        op->rounding == SEM_ROUNDING_RN && op->nan == SEM_NAN_CANONICAL && op->code != SEM_CODE_MAD;
    const bool is_plain = !op->flush && !op->clamp && !op->zero_on_fill && !op->zero_wins;
    if (op->d == SEM_TYPE_BF16 && is_nearest_canonical)
        return is_plain ? plain_bf16[op->code - SEM_CODE_FADD] : bf16_kernel;
    if (op->d != SEM_TYPE_F16)
        return NULL;
    if (!is_nearest_canonical || op->zero_wins)
        return op->zero_on_fill ? NULL : general_f16_kernel;
    return is_plain && op->code == SEM_CODE_FMA ? plain_f16_fma_kernel : f16_kernel;
}
