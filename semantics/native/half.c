/* f16 and bf16 add, sub, mul and fma at nearest even, on the host's f32 unit. Each is an fma whose product
 * is exact in f32. The sum is rounded to odd, which makes the second rounding harmless. */
#include "semantics/native/host_float.h"
#include "semantics/native/soft.h"

enum {
    F16_MIN_NORMAL = 0x38800000,           /* as f32 */
    F16_ROUNDS_TO_MIN_NORMAL = 0x387ff000, /* the least value that does so with an unbounded exponent */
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
    vec inexact = (vec)_mm256_cmp_ps(error, _mm256_setzero_ps(), _CMP_NEQ_OQ);
    vec toward_zero = (vec)sum + (is_negative((vec)sum ^ (vec)error) & inexact);
    return toward_zero | inexact >> 31;
}

INLINE vec has_fill(const void *const *in, size_t index)
{
    return equal(load_at(in[0], index, 2), splat(SEM_FILL_NAN)) |
           equal(load_at(in[1], index, 2), splat(SEM_FILL_NAN));
}

/* Clamping before the last rounding gives the same result as after it. */
INLINE vec settle(const sem_op *op, const void *const *in, size_t index, vec sum, lane canonical_nan)
{
    vec nan = host_is_nan((real_vec)sum);
    vec d = clamp_float(op, LANE_FLOAT, choose(nan, splat(canonical_nan), sum), nan);
    return op->zero_on_fill ? d & ~has_fill(in, index) : d;
}

INLINE void run_f16(sem_op op, const void *const *arrays, void *d, size_t count)
{
    const void *const in[3] = {arrays[0], arrays[1], op.code == SEM_CODE_FMA ? arrays[2] : NULL};
    uint32_t saved = enter_host(SEM_ROUNDING_RN, SEM_FLUSH_NONE);
    for (size_t i = 0; i < count * op.elements; i += LANES) {
        terms x = load_terms(op.code, SEM_TYPE_F16, in, i);
        if (op.flush & SEM_FLUSH_INPUTS) {
            x.a = flush_below(LANE_FLOAT, x.a, F16_MIN_NORMAL);
            x.b = flush_below(LANE_FLOAT, x.b, F16_MIN_NORMAL);
            x.c = flush_below(LANE_FLOAT, x.c, F16_MIN_NORMAL);
        }
        vec sum = add_to_odd((real_vec)x.a * (real_vec)x.b, (real_vec)x.c);
        if (op.flush & SEM_FLUSH_RESULT)
            sum = flush_below(LANE_FLOAT, sum, F16_ROUNDS_TO_MIN_NORMAL);
        store_f16(d, i, settle(&op, in, i, sum, LANE_FLOAT.magnitude));
    }
    leave_host(saved);
}

static void f16_kernel(const sem_op *op, const void *const *in, void *const *out, size_t count)
{
    run_f16(*op, in, out[0], count);
}

static void plain_f16_fma_kernel(const sem_op *op, const void *const *in, void *const *out, size_t count)
{
    run_f16((sem_op){.code = SEM_CODE_FMA, .elements = op->elements}, in, out[0], count);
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

static void bf16_kernel(const sem_op *operation, const void *const *in, void *const *out, size_t count)
{
    const sem_op op = *operation;
    uint32_t saved = enter_host(SEM_ROUNDING_RN, SEM_FLUSH_NONE);
    for (size_t i = 0; i < count * op.elements; i += LANES) {
        terms x = load_terms(op.code, SEM_TYPE_BF16, in, i);
        real_vec product = (real_vec)x.a * (real_vec)x.b;
        if (__builtin_expect(any(leaves_f32_range(x, (vec)product)), false)) {
            gpusem_soft_elements(operation, in, out[0], i, LANES);
            continue;
        }
        vec sum = settle(&op, in, i, add_to_odd(product, (real_vec)x.c), 0x7fff0000);
        store_at(out[0], i, 2, (sum + 0x7fff + (sum >> 16 & 1)) >> 16);
    }
    leave_host(saved);
}

native_kernel *NATIVE_BINDER(half)(const sem_op *op)
{
    if (op->code < SEM_CODE_FADD || op->code > SEM_CODE_FMA || op->rounding != SEM_ROUNDING_RN ||
        op->nan != SEM_NAN_CANONICAL || op->zero_wins)
        return NULL;
    if (op->d == SEM_TYPE_F16) {
        bool plain = op->code == SEM_CODE_FMA && !op->flush && !op->clamp && !op->zero_on_fill;
        return plain ? plain_f16_fma_kernel : f16_kernel;
    }
    return op->d == SEM_TYPE_BF16 && !op->flush ? bf16_kernel : NULL;
}
