/* f32 and f64 arithmetic on the host's unit, in the host's own rounding modes. */
#include "semantics/native/host_float.h"

INLINE vec load_source(const void *array, size_t index, unsigned type, bool plain)
{
#if LANE_BITS == 32
    if (!plain && type != SEM_TYPE_F32)
        return load_widened(array, index, type);
#endif
    (void)type, (void)plain;
    return load_at(array, index, sizeof(lane));
}

/* `plain` is a constant that promises no clamp, no narrow source, and for f32 the canonical NaN. */
INLINE void run(const sem_op *op, const void *const *in, void *const *out, size_t count, unsigned code,
                unsigned inputs, bool plain)
{
    const void *const a_array = in[0];
    const void *const b_array = inputs > 1 ? in[1] : NULL;
    const void *const c_array = inputs > 2 ? in[2] : NULL;
    void *const d_array = out[0];
    const size_t total = count * op->elements;
    uint32_t saved = enter_host(op->rounding, op->flush);
    for (size_t i = 0; i < total; i += LANES) {
        vec a = load_source(a_array, i, op->a, plain);
        vec b = inputs > 1 ? load_source(b_array, i, op->b, plain) : splat(0);
        vec c = inputs > 2 ? load_source(c_array, i, op->c, plain) : splat(0);
        vec d = (vec)host_arithmetic(code, (real_vec)a, (real_vec)b, (real_vec)c);
        vec nan = host_is_nan((real_vec)d);
        if (plain && LANE_BITS == 32)
            d = choose(nan, splat(LANE_FLOAT.magnitude), d);
        else if (__builtin_expect(any(nan), false))
            d = choose(nan,
                       nan_value(op, LANE_FLOAT, a, b,
                                 op->invalid_first ? c & ~host_is_nan((real_vec)a * (real_vec)b) : c),
                       d);
        store_at(d_array, i, sizeof(lane), plain ? d : clamp_float(op, LANE_FLOAT, d, nan));
    }
    leave_host(saved);
}

#define PLAIN_KERNEL(name, code, inputs)                                                               \
    static void name##_kernel(const sem_op *op, const void *const *in, void *const *out, size_t count) \
    {                                                                                                  \
        run(op, in, out, count, code, inputs, true);                                                   \
    }

PLAIN_KERNEL(add, SEM_CODE_FADD, 2)
PLAIN_KERNEL(subtract, SEM_CODE_FSUB, 2)
PLAIN_KERNEL(multiply, SEM_CODE_FMUL, 2)
PLAIN_KERNEL(fma, SEM_CODE_FMA, 3)
PLAIN_KERNEL(divide, SEM_CODE_FDIV, 2)
PLAIN_KERNEL(reciprocal, SEM_CODE_RCP, 1)
PLAIN_KERNEL(sqrt, SEM_CODE_SQRT, 1)

static void general_kernel(const sem_op *operation, const void *const *in, void *const *out, size_t count)
{
    const sem_op op = *operation;
    run(&op, in, out, count, op.code, op.inputs, false);
}

native_kernel *NATIVE_BINDER(arithmetic)(const sem_op *op)
{
    static native_kernel *const plain_kernels[] = {
        [SEM_CODE_FADD] = add_kernel,  [SEM_CODE_FSUB] = subtract_kernel, [SEM_CODE_FMUL] = multiply_kernel,
        [SEM_CODE_FMA] = fma_kernel,   [SEM_CODE_FDIV] = divide_kernel,   [SEM_CODE_RCP] = reciprocal_kernel,
        [SEM_CODE_SQRT] = sqrt_kernel,
    };
    if (op->code < SEM_CODE_FADD || op->code > SEM_CODE_SQRT || bits_of(op->d) != LANE_BITS ||
        op->zero_wins || op->power)
        return NULL;
    bool plain =
        op->clamp == SEM_CLAMP_NONE && op->a == op->d && (LANE_BITS == 64 || op->nan == SEM_NAN_CANONICAL);
    return plain ? plain_kernels[op->code] : general_kernel;
}
