/* Vector kernels for ldexp, frexp, fract, AMD's division steps and its mixed fma, on normal numbers well
 * within range. A vector with any other value falls back on lane_float.c. */
#include "semantics/native/host_float.h"

#define OWN_TYPE (LANE_BITS == 32 ? SEM_TYPE_F32 : SEM_TYPE_F64)
#define DIGITS (LANE_BITS == 32 ? 23 : 52)
#define BIAS (LANE_FLOAT.one >> DIGITS)

/* Each operation below sets `flag` in the lanes that need the scalar code. */
INLINE vec field_of(vec a)
{
    return (a & LANE_FLOAT.magnitude) >> DIGITS;
}

INLINE vec is_abnormal(vec field)
{
    return ~less_unsigned(field - 1, splat(2 * BIAS));
}

INLINE vec is_far_from_one(vec a)
{
    return ~less_unsigned(field_of(a) - (BIAS - BIAS / 3), splat(2 * (BIAS / 3)));
}

INLINE vec scale(const sem_op *op, operands *x)
{
    (void)op;
    const vec power = extend(x->b, 32, true);
    x->flag = is_abnormal(field_of(x->a)) | is_abnormal(field_of(x->a) + power);
    return x->a + (power << DIGITS);
}

INLINE vec split(const sem_op *op, operands *x)
{
    const vec exponent = field_of(x->a) - (BIAS - 1);
    x->flag = is_abnormal(field_of(x->a));
    return sem_is_float(op->d) ? x->a - (exponent << DIGITS) : exponent;
}

INLINE vec fraction(const sem_op *op, operands *x)
{
    (void)op;
    const vec d = (vec)((real_vec)x->a - host_floor((real_vec)x->a));
    x->flag = is_abnormal(field_of(x->a));
    return d + equal(d, splat(LANE_FLOAT.one));
}

INLINE vec division_scale(const sem_op *op, operands *x)
{
    (void)op;
    x->flag = is_far_from_one(x->a) | is_far_from_one(x->b) | is_far_from_one(x->c);
    return x->a;
}

INLINE vec division_fma(const sem_op *op, operands *x)
{
    const vec d = host_step(op->rounding, op->flush, SEM_CODE_FMA, x->a, x->b, x->c);
    x->flag = ~is_zero(x->e) | host_is_nan((real_vec)d);
    return d;
}

INLINE vec division_fixup(const sem_op *op, operands *x)
{
    division_scale(op, x);
    return (x->a & LANE_FLOAT.magnitude) | ((x->b ^ x->c) & TOP_BIT);
}

#if LANE_BITS == 32
enum {
    F16_MIN_NORMAL = 0x38800000 /* as f32 */
};

INLINE vec mixed_source(const sem_op *op, unsigned index, vec bits)
{
    if (!(op->table >> index & 1))
        return bits;
    uint16_t halves[LANES];
    store_bytes(halves, sizeof *halves, bits & 0xffff);
    return flush_below(LANE_FLOAT, load_f16(halves), op->flushes_halves ? F16_MIN_NORMAL : 0);
}

/* An f16 result is rounded twice here, which is harmless unless the f32 is on a tie or is tiny. */
INLINE vec mixed_fma(const sem_op *op, operands *x)
{
    const vec d = host_step(op->rounding, op->flush, SEM_CODE_FMA, mixed_source(op, 0, x->a),
                            mixed_source(op, 1, x->b), mixed_source(op, 2, x->c));
    x->flag = host_is_nan((real_vec)d);
    if (op->d == SEM_TYPE_F32)
        return d;
    x->flag |= equal(d & 0x1fff, splat(0x1000)) |
               less_unsigned((d & LANE_FLOAT.magnitude) - 1, splat(F16_MIN_NORMAL)) |
               mask_if(op->rounding != SEM_ROUNDING_RN || op->stays_finite);
    uint16_t halves[LANES];
    store_f16(halves, 0, d);
    return load_bytes(halves, sizeof *halves);
}
#endif

static void run_scalar(const sem_op *op, const void *const *in, void *const *out, size_t first, size_t count)
{
    const uint8_t types[] = {op->a, op->b, op->c, op->e};
    const void *sources[4] = {0};
    for (size_t i = 0; i < op->inputs && i < 4; i++)
        sources[i] = (const char *)in[i] + first * bytes_of(types[i]);
    void *const results[] = {(char *)out[0] + first * bytes_of(op->d),
                             op->outputs > 1 ? (char *)out[1] + first : NULL};
    gpusem_native_lanewise(op)(op, sources, results, count);
}

/* A second output is always zero on the vector path. */
INLINE void run(const sem_op *op, const void *const *in, void *const *out, size_t count, unsigned ports,
                bool rounds, vector_function *function)
{
    const host_state saved = rounds ? enter_host(op->rounding, op->flush) : (host_state){0};
    for (size_t i = 0; i < count; i += LANES) {
        operands x = {.a = load_at(in[0], i, sizeof(lane)),
                      .b = ports > 1 ? load_at(in[1], i, ports == 2 ? 4 : sizeof(lane)) : splat(0),
                      .c = ports > 2 ? load_at(in[2], i, sizeof(lane)) : splat(0),
                      .e = ports > 3 ? load_at(in[3], i, 1) : splat(0)};
        const vec d = function(op, &x);
        if (__builtin_expect(any(x.flag), false)) {
            run_scalar(op, in, out, i, count - i < LANES ? count - i : LANES);
            continue;
        }
        store_at(out[0], i, bytes_of(op->d), d);
        if (op->outputs > 1)
            memset((char *)out[1] + i, 0, LANES);
    }
    if (rounds)
        leave_host(saved);
}

#define PARTS_KERNEL(function, ports, rounds)                                                              \
    static void function##_kernel(const sem_op *op, const void *const *in, void *const *out, size_t count) \
    {                                                                                                      \
        run(op, in, out, count, ports, rounds, function);                                                  \
    }

PARTS_KERNEL(scale, 2, false)
PARTS_KERNEL(split, 1, false)
PARTS_KERNEL(fraction, 1, true)
PARTS_KERNEL(division_scale, 3, false)
PARTS_KERNEL(division_fma, 4, true)
PARTS_KERNEL(division_fixup, 3, false)
#if LANE_BITS == 32
PARTS_KERNEL(mixed_fma, 3, true)
#endif

native_kernel *NATIVE_BINDER(float_parts)(const sem_op *op)
{
    static native_kernel *const kernels[] = {
        [SEM_CODE_LDEXP] = scale_kernel,
        [SEM_CODE_FREXP] = split_kernel,
        [SEM_CODE_FRACT] = fraction_kernel,
        [SEM_CODE_DIVISION_SCALE] = division_scale_kernel,
        [SEM_CODE_DIVISION_FMA] = division_fma_kernel,
        [SEM_CODE_DIVISION_FIXUP] = division_fixup_kernel,
#if LANE_BITS == 32
        [SEM_CODE_MIXED_FMA] = mixed_fma_kernel,
#endif
    };
    return op->a == OWN_TYPE && op->code < sizeof kernels / sizeof *kernels ? kernels[op->code] : NULL;
}
