/* f32 and f64 arithmetic on the host's floating-point unit, in the host's own rounding modes. */
#include "semantics/native/host_float.h"
#include "semantics/native/rows.h"
#include "semantics/native/soft.h"

INLINE vec load_source(const void *array, size_t index, unsigned type, bool plain)
{
#if LANE_BITS == 32
    if (!plain && type != SEM_TYPE_F32)
        return load_widened(array, index, type);
#endif
    (void)type, (void)plain;
    return load_at(array, index, sizeof(lane));
}

INLINE vec with_nans(const sem_op *op, vec a, vec b, vec c, vec d)
{
    c &= op->invalid_first ? ~host_is_nan(host_input(op->flush, a) * host_input(op->flush, b))
                           : splat(ALL_ONES);
    return choose(host_is_nan((real_vec)d),
                  nan_value(op, LANE_FLOAT, a, op->negates_nan ? b ^ TOP_BIT : b, c), d);
}

/* What a kernel knows at compile time. `plain` means no clamp and no narrow source. */
typedef struct specialization {
    unsigned code, inputs;
    bool plain, is_canonical, is_scoped;
} specialization;

INLINE vec compute(const sem_op *op, specialization known, vec a, vec b, vec c)
{
    vec d = host_step(op->rounding, op->flush, known.code, a, b, c);
    const vec nan = host_is_nan((real_vec)d);
    if (known.is_canonical)
        return choose(nan, splat(LANE_FLOAT.magnitude), d);
    if (__builtin_expect(any(nan), false))
        d = with_nans(op, a, b, c, d);
    return known.plain ? d : clamp_float(op, LANE_FLOAT, d, nan);
}

INLINE void run(const sem_op *op, const void *const *in, void *const *out, size_t total, specialization known)
{
    const void *const a_array = in[0];
    const void *const b_array = known.inputs > 1 ? in[1] : NULL;
    const void *const c_array = known.inputs > 2 ? in[2] : NULL;
    void *const d_array = out[0];
    const host_state saved = known.is_scoped ? (host_state){0} : enter_host(op->rounding, op->flush);
    for (size_t i = 0; i < total; i += LANES) {
        vec a = load_source(a_array, i, op->a, known.plain);
        vec b = known.inputs > 1 ? load_source(b_array, i, op->b, known.plain) : splat(0);
        vec c = known.inputs > 2 ? load_source(c_array, i, op->c, known.plain) : splat(0);
        store_at(d_array, i, sizeof(lane), compute(op, known, a, b, c));
    }
    if (!known.is_scoped)
        leave_host(saved);
}

INLINE void run_one(const sem_op *op, const uint64_t *in, uint64_t *out, specialization known)
{
    const host_state saved = enter_host(op->rounding, op->flush);
    *out = compute(op, known, splat((lane)in[0]), splat(known.inputs > 1 ? (lane)in[1] : 0),
                   splat(known.inputs > 2 ? (lane)in[2] : 0))[0];
    leave_host(saved);
}

/* NVIDIA's f32 has one canonical NaN, so its kernels need no branch. */
#define PLAIN_KERNELS(name, code, inputs)                                                                 \
    static void name##_kernel(const sem_op *op, const void *const *in, void *const *out, size_t count)    \
    {                                                                                                     \
        run(op, in, out, count * op->elements, (specialization){code, inputs, true, false, false});       \
    }                                                                                                     \
    static void name##_canonical(const sem_op *op, const void *const *in, void *const *out, size_t count) \
    {                                                                                                     \
        run(op, in, out, count * op->elements, (specialization){code, inputs, true, true, false});        \
    }                                                                                                     \
    static void name##_scoped(const sem_op *op, const void *const *in, void *const *out, size_t count)    \
    {                                                                                                     \
        if (LANE_BITS == 32 && op->nan == SEM_NAN_CANONICAL)                                              \
            run(op, in, out, count, (specialization){code, inputs, true, true, true});                    \
        else                                                                                              \
            run(op, in, out, count * op->elements, (specialization){code, inputs, true, false, true});    \
    }                                                                                                     \
    static unsigned name##_direct(const sem_op *op, const void *a, const void *b, const void *c, void *d, \
                                  size_t count)                                                           \
    {                                                                                                     \
        run(op, (const void *const[]){a, b, c}, &d, count,                                                \
            (specialization){code, inputs, true, LANE_BITS == 32, false});                                \
        return 0;                                                                                         \
    }                                                                                                     \
    static void name##_scalar(const sem_op *op, const uint64_t *in, uint64_t *out)                        \
    {                                                                                                     \
        run_one(op, in, out, (specialization){code, inputs, true, LANE_BITS == 32, false});               \
    }

PLAIN_KERNELS(add, SEM_CODE_FADD, 2)
PLAIN_KERNELS(subtract, SEM_CODE_FSUB, 2)
PLAIN_KERNELS(multiply, SEM_CODE_FMUL, 2)
PLAIN_KERNELS(fma, SEM_CODE_FMA, 3)
PLAIN_KERNELS(divide, SEM_CODE_FDIV, 2)
PLAIN_KERNELS(reciprocal, SEM_CODE_RCP, 1)
PLAIN_KERNELS(sqrt, SEM_CODE_SQRT, 1)

#define ROW(name)                                                          \
    {                                                                      \
        name##_kernel, LANE_BITS == 32 ? name##_canonical : name##_kernel, \
        {                                                                  \
            name##_scalar, name##_direct, name##_scoped                    \
        }                                                                  \
    }

static const struct {
    native_kernel *any_nan, *canonical;
    native_shortcuts shortcuts;
} plain_kernels[] = {ROW(add),    ROW(subtract),   ROW(multiply), ROW(fma),
                     ROW(divide), ROW(reciprocal), ROW(sqrt)};

static void general_kernel(const sem_op *operation, const void *const *in, void *const *out, size_t count)
{
    const sem_op op = *operation;
    run(&op, in, out, count * op.elements, (specialization){op.code, op.inputs, false, false, false});
}

/* Products that are scaled, rounded before their sum, or zero whatever the other factor. A vector with a NaN,
 * or with a factor that scaling would round, takes the scalar code. */
static void product_kernel(const sem_op *operation, const void *const *in, void *const *out, size_t count)
{
    const sem_op op = *operation;
    const vec scale = splat(LANE_FLOAT.one + (lane)sem_exponent_of(op.power) * LANE_FLOAT.min_normal);
    const host_state saved = enter_host(op.rounding, op.flush);
    for (size_t i = 0; i < count; i += LANES) {
        const real_vec given = host_input(op.flush, load_at(in[0], i, sizeof(lane)));
        const real_vec factor = host_input(op.flush, load_at(in[1], i, sizeof(lane)));
        const vec c = load_whole(op.inputs > 2 ? in[2] : NULL, i);
        const vec is_kept = op.zero_wins ? (vec)((given != 0) & (factor != 0)) : splat(ALL_ONES);
        const vec b = (vec)factor & is_kept;
        vec a = (vec)given;
        a = (op.power ? host_step(op.rounding, op.flush, SEM_CODE_FMUL, a, scale, scale) : a) & is_kept;
        vec d = op.code == SEM_CODE_FMA ? host_step(op.rounding, op.flush, SEM_CODE_FMA, a, b, c)
                                        : host_step(op.rounding, op.flush, SEM_CODE_FMUL, a, b, b);
        if (op.code == SEM_CODE_MAD)
            d = host_step(op.rounding, op.flush, SEM_CODE_FADD, d, c, c);
        const vec was_rounded =
            op.power ? (vec)(host_input(op.flush, a) / (real_vec)scale != given) : splat(0);
        if (__builtin_expect(any(host_is_nan((real_vec)d) | was_rounded), false))
            gpusem_soft_elements(operation, in, out[0], i, LANES);
        else
            store_at(out[0], i, sizeof(lane), clamp_float(&op, LANE_FLOAT, d, splat(0)));
    }
    leave_host(saved);
}

static void general_scoped(const sem_op *operation, const void *const *in, void *const *out, size_t count)
{
    const sem_op op = *operation;
    run(&op, in, out, count, (specialization){op.code, op.inputs, false, false, true});
}

static bool is_own(const sem_op *op)
{
    return sem_is_arithmetic(op) && bits_of(op->d) == LANE_BITS && !op->zero_wins && !op->power;
}

static bool is_plain(const sem_op *op)
{
    return op->clamp == SEM_CLAMP_NONE && op->a == op->d;
}

native_kernel *NATIVE_BINDER(arithmetic)(const sem_op *op)
{
    const bool is_product = LANE_BITS == 32 && (op->code == SEM_CODE_FMUL || op->code == SEM_CODE_FMA ||
                                                op->code == SEM_CODE_MAD);
    if (!is_own(op))
        return is_product && op->d == SEM_TYPE_F32 && op->a == op->d && op->elements == 1 ? product_kernel
                                                                                          : NULL;
    if (!is_plain(op))
        return general_kernel;
    const size_t row = op->code - (size_t)SEM_CODE_FADD;
    return op->nan == SEM_NAN_CANONICAL ? plain_kernels[row].canonical : plain_kernels[row].any_nan;
}

native_shortcuts NATIVE_BINDER(shortcuts)(const sem_op *op)
{
    if (!is_own(op) || (op->elements != 1 && (!is_plain(op) || op->nan == SEM_NAN_CANONICAL)))
        return (native_shortcuts){0};
    if (!is_plain(op))
        return (native_shortcuts){.scoped = general_scoped};
    const native_shortcuts all = plain_kernels[op->code - SEM_CODE_FADD].shortcuts;
    return LANE_BITS == 64 || op->nan == SEM_NAN_CANONICAL ? all : (native_shortcuts){.scoped = all.scoped};
}

#ifdef HAS_ROW_KERNELS
/* With NVIDIA's NaN, the same with .sat, and with a NaN that comes from an input. */
#define FLOAT_ROWS(name, code, inputs)                                                                      \
    INLINE vec name##_step(const sem_op *op, operands *x)                                                   \
    {                                                                                                       \
        const vec d = compute(op, (specialization){code, inputs, true, op->nan == SEM_NAN_CANONICAL, true}, \
                              x->a, x->b, x->c);                                                            \
        return clamp_float(op, LANE_FLOAT, d, is_nan(LANE_FLOAT, d));                                       \
    }                                                                                                       \
    FIXED_ROW_KERNEL(name##_usual, name##_step, inputs, 0,                                                  \
                     op = on_floats(op, SEM_NAN_CANONICAL, SEM_CLAMP_NONE))                                 \
    FIXED_ROW_KERNEL(name##_saturated, name##_step, inputs, 0,                                              \
                     op = on_floats(op, SEM_NAN_CANONICAL, SEM_CLAMP_UNIT))                                 \
    FIXED_ROW_KERNEL(name##_passing, name##_step, inputs, 0,                                                \
                     op = on_floats(op, op.nan == SEM_NAN_BCA ? SEM_NAN_BCA : SEM_NAN_ABC, SEM_CLAMP_NONE))

#define FLOAT_CANDIDATES(name) \
    FIRST_FITTING(IF_FITS(name##_usual), IF_FITS(name##_saturated), IF_FITS(name##_passing))

INLINE sem_op on_floats(sem_op op, uint8_t nan, uint8_t clamp)
{
    op.outputs = op.elements = 1;
    op.d = op.a = op.b = SEM_TYPE_F32;
    op.nan = nan;
    op.clamp = clamp;
    return op;
}

FLOAT_ROWS(add, SEM_CODE_FADD, 2)
FLOAT_ROWS(subtract, SEM_CODE_FSUB, 2)
FLOAT_ROWS(multiply, SEM_CODE_FMUL, 2)
FLOAT_ROWS(fma, SEM_CODE_FMA, 3)

/* AMD's packed f32, whose operands are two rows each. op_sel may make a row of the result a source of the
 * other, so both are computed before either is stored. */
INLINE uint64_t on_pairs(sem_op op, void *const *rows, size_t lanes, unsigned code, unsigned inputs)
{
    const void *in[6] = {0};
    void *const out[] = {rows[0], rows[1]};
#pragma GCC unroll 6
    for (unsigned k = 0; k < 2 * inputs; k++)
        in[k] = rows[2 + k];
    EACH_VECTOR (i, lanes) {
        vec d[2];
#pragma GCC unroll 2
        for (unsigned half = 0; half < 2; half++)
            d[half] =
                compute(&op, (specialization){code, inputs, true, false, true}, load_at(in[half], i, 4),
                        load_at(in[2 + half], i, 4), inputs > 2 ? load_at(in[4 + half], i, 4) : splat(0));
        store_at(out[0], i, 4, d[0]);
        store_at(out[1], i, 4, d[1]);
    }
    return 0;
}

#define PAIR_ROWS(name, code, inputs)                                                      \
    static uint64_t name##_pairs_scoped(const sem_op *op, void *const *rows, size_t lanes) \
    {                                                                                      \
        return on_pairs(*op, rows, lanes, code, inputs);                                   \
    }

PAIR_ROWS(add, SEM_CODE_FADD, 2)
PAIR_ROWS(multiply, SEM_CODE_FMUL, 2)
PAIR_ROWS(fma, SEM_CODE_FMA, 3)

native_row_kernel *NATIVE_AT_LEVEL(arithmetic_rows)(const sem_op *op)
{
    if (op->elements == 2 && is_own(op) && is_plain(op) && op->nan == SEM_NAN_ABC)
        return op->code == SEM_CODE_FADD   ? add_pairs_scoped
               : op->code == SEM_CODE_FMUL ? multiply_pairs_scoped
               : op->code == SEM_CODE_FMA  ? fma_pairs_scoped
                                           : NULL;
    switch (is_own(op) ? op->code : SEM_CODE_NONE) {
    case SEM_CODE_FADD:
        return FLOAT_CANDIDATES(add);
    case SEM_CODE_FSUB:
        return FLOAT_CANDIDATES(subtract);
    case SEM_CODE_FMUL:
        return FLOAT_CANDIDATES(multiply);
    case SEM_CODE_FMA:
        return FLOAT_CANDIDATES(fma);
    default:
        return NULL;
    }
}
#endif
