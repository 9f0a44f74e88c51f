/* Macros that turn a function on vectors into a kernel on arrays, by adding the loads, sign extension and
 * stores. */
#ifndef SEM_NATIVE_KERNEL_H
#define SEM_NATIVE_KERNEL_H

#include "semantics/native/vector.h"

INLINE unsigned bits_of(unsigned type)
{
    return sem_format_of(type)->bits;
}

INLINE size_t bytes_of(unsigned type)
{
    return (sem_format_of(type)->storage + 7U) / 8;
}

INLINE bool is_signed_integer(unsigned type)
{
    return sem_format_of(type)->is_signed && !sem_is_float(type);
}

INLINE vec load_at(const void *array, size_t index, size_t bytes)
{
    return load_bytes((const char *)array + index * bytes, bytes);
}

INLINE void store_at(void *array, size_t index, size_t bytes, vec a)
{
    store_bytes((char *)array + index * bytes, bytes, a);
}

/* The inputs of one vector of elements. Signed integers are sign-extended; absent inputs are zero. A
 * function may set `flag`, a mask, which becomes the second output. */
typedef struct operands {
    vec a, b, c, e, flag;
    vec f; /* a fifth input, which only SASS's adders have */
} operands;

typedef vec vector_function(const sem_op *op, operands *x);

typedef struct input_array {
    const void *array;
    size_t bytes;
    lane mask, sign;
} input_array;

INLINE input_array input_array_of(const sem_op *op, const void *const *in, unsigned index, unsigned type)
{
    if (index >= op->inputs)
        return (input_array){0};
    lane sign = is_signed_integer(type) ? (lane)1 << (bits_of(type) - 1) : 0;
    return (input_array){in[index], bytes_of(type), low_ones(bits_of(type)), sign};
}

INLINE vec load_input(input_array from, size_t index)
{
    if (from.bytes == 0)
        return splat(0);
#if LANE_BITS == 64 && defined(NATIVE_USES_AVX2)
    if (__builtin_constant_p(from.sign) && from.sign == UINT64_C(1) << 31)
        return (vec)_mm256_cvtepi32_epi64(
            _mm_loadu_si128((const void *)((const char *)from.array + 4 * index)));
#endif
    return ((load_at(from.array, index, from.bytes) & from.mask) ^ from.sign) - from.sign;
}

/* `layout` gives the types in memory. `ports` is a constant bound on the inputs that the function reads. */
INLINE void map(sem_op op, sem_op layout, const void *const *in, void *const *out, size_t count,
                unsigned ports, vector_function *function)
{
    const input_array none = {0};
    const input_array a = input_array_of(&layout, in, 0, layout.a);
    const input_array b = ports > 1 ? input_array_of(&layout, in, 1, layout.b) : none;
    const input_array c = ports > 2 ? input_array_of(&layout, in, 2, layout.c) : none;
    const input_array e = ports > 3 ? input_array_of(&layout, in, 3, layout.e) : none;
    void *const d = out[0];
    void *const flags = op.outputs > 1 ? out[1] : NULL;
    const size_t d_bytes = bytes_of(layout.d);
    const lane d_mask = low_ones(bits_of(layout.d));
    for (size_t i = 0; i < count * layout.elements; i += LANES) {
        operands x = {
            .a = load_input(a, i), .b = load_input(b, i), .c = load_input(c, i), .e = load_input(e, i)};
        store_at(d, i, d_bytes, function(&op, &x) & d_mask);
        if (flags)
            store_at(flags, i, 1, x.flag & 1);
    }
}

/* Whether every operand fills its lane, so that nothing needs widening or narrowing. */
INLINE bool fills_lanes(const sem_op *op)
{
    const uint32_t words = 1U << SEM_TYPE_U32 | 1U << SEM_TYPE_S32 | 1U << SEM_TYPE_F32;
    const uint32_t doubles = 1U << SEM_TYPE_U64 | 1U << SEM_TYPE_S64 | 1U << SEM_TYPE_F64;
    const uint32_t types = (LANE_BITS == 32 ? words : doubles) | 1U << SEM_TYPE_NONE;
    return op->outputs == 1 &&
           (types >> op->d & types >> op->a & types >> op->b & types >> op->c & types >> op->e & 1);
}

INLINE vec load_whole(const void *array, size_t index)
{
    return array ? load_at(array, index, sizeof(lane)) : splat(0);
}

/* The same as map(), without its set-up, which would outweigh the work on a warp. */
INLINE void map_whole(sem_op op, const void *const *in, void *d, size_t count, unsigned ports,
                      vector_function *function)
{
    const void *const b = ports > 1 && op.inputs > 1 ? in[1] : NULL;
    const void *const c = ports > 2 && op.inputs > 2 ? in[2] : NULL;
    const void *const e = ports > 3 && op.inputs > 3 ? in[3] : NULL;
    const void *const a = in[0];
    for (size_t i = 0; i < count * op.elements; i += LANES) {
        operands x = {.a = load_at(a, i, sizeof(lane)),
                      .b = load_whole(b, i),
                      .c = load_whole(c, i),
                      .e = load_whole(e, i)};
        store_at(d, i, sizeof(lane), function(&op, &x));
    }
}

/* Defines FUNCTION_kernel, which applies the function to each element. */
#define ELEMENT_KERNEL(function, ports)                                                                    \
    static void function##_kernel(const sem_op *op, const void *const *in, void *const *out, size_t count) \
    {                                                                                                      \
        if (fills_lanes(op))                                                                               \
            map_whole(*op, in, out[0], count, ports, function);                                            \
        else                                                                                               \
            map(*op, *op, in, out, count, ports, function);                                                \
    }

/* Defines NAME_kernel, a copy that is specialised on some attributes. The statements after `ports` set them,
 * so the compiler folds them; the rest are read at run time. NAME_fits() says whether an operation already
 * has those values. It compares the fields before `m`, which have no padding. */
#define FIXED_KERNEL(name, function, ports, ...)                                                       \
    FIXED_OPERATION(name, __VA_ARGS__)                                                                 \
    static void name##_kernel(const sem_op *op, const void *const *in, void *const *out, size_t count) \
    {                                                                                                  \
        map(name##_fixed(*op), name##_fixed(*op), in, out, count, ports, function);                    \
    }

#define FIXED_OPERATION(name, ...)                                            \
    INLINE sem_op name##_fixed(sem_op op)                                     \
    {                                                                         \
        __VA_ARGS__;                                                          \
        return op;                                                            \
    }                                                                         \
    INLINE bool name##_fits(const sem_op *op)                                 \
    {                                                                         \
        const sem_op fixed = name##_fixed(*op);                               \
        return IS_BEST_LEVEL && memcmp(&fixed, op, offsetof(sem_op, m)) == 0; \
    }

/* In a binder: returns the specialised kernel if it fits `op`. */
#define PREFER(name)     \
    if (name##_fits(op)) \
    return name##_kernel

#define UNSIGNED_LANE (LANE_BITS == 32 ? SEM_TYPE_U32 : SEM_TYPE_U64)
#define SIGNED_LANE (LANE_BITS == 32 ? SEM_TYPE_S32 : SEM_TYPE_S64)

/* The operation on one element of these types, with no clamp and a carry as its flag. An input of type NONE
 * is absent. */
INLINE sem_op shaped(sem_op op, uint8_t outputs, uint8_t d, uint8_t a, uint8_t b, uint8_t c, uint8_t e)
{
    op.inputs = e ? 4 : c ? 3 : b ? 2 : 1;
    op.outputs = outputs;
    op.elements = 1;
    op.d = d;
    op.a = a;
    op.b = b;
    op.c = c;
    op.e = e;
    op.clamp = SEM_CLAMP_NONE;
    op.flag = SEM_FLAG_CARRY;
    return op;
}

/* The operation with `inputs` sources and one result, all unsigned and as wide as a lane. */
INLINE sem_op of_lanes(sem_op op, unsigned inputs)
{
    op.carry_out = 0;
    return shaped(op, 1, UNSIGNED_LANE, UNSIGNED_LANE, inputs > 1 ? UNSIGNED_LANE : 0,
                  inputs > 2 ? UNSIGNED_LANE : 0, 0);
}

INLINE sem_op as_words(sem_op op)
{
    op.elements = 1;
    op.a = op.b = SEM_TYPE_U32;
    if (op.d != SEM_TYPE_PRED)
        op.d = SEM_TYPE_U32;
    return op;
}

/* As ELEMENT_KERNEL, but the function gets a, b and d as whole 32-bit words, and unpacks them itself. */
#define WORD_KERNEL(function, ports)                                                                       \
    static void function##_kernel(const sem_op *op, const void *const *in, void *const *out, size_t count) \
    {                                                                                                      \
        map(*op, as_words(*op), in, out, count, ports, function);                                          \
    }

/* A shift count, position or length, from 0 to `width`. */
INLINE vec amount(const sem_op *op, vec count, unsigned width)
{
    const lane counted = op->amount == SEM_AMOUNT_WRAP   ? width - 1
                         : op->amount == SEM_AMOUNT_BYTE ? 0xff
                                                         : ALL_ONES;
    return min_unsigned(count & counted, splat(width));
}

/* SEM_CODE_NEXT_RANDOM, on 32-bit lanes. */
INLINE vec next_random(vec a)
{
    return a << 1 ^ (is_negative(a) & 0xc5);
}

/* A mask combined with a predicate input. */
INLINE vec combine(const sem_op *op, vec mask, vec predicate)
{
    if (op->combine == SEM_COMBINE_AND)
        return mask & -predicate;
    return op->combine == SEM_COMBINE_OR ? mask | -predicate : mask ^ -predicate;
}

/* The lanes where the operation's relation holds between a and b. Neither may be NaN. */
INLINE vec holds(const sem_op *op, vec a, vec b, bool is_signed)
{
    return (less(a, b, is_signed) & mask_if(op->relation & SEM_RELATION_LESS)) |
           (equal(a, b) & mask_if(op->relation & SEM_RELATION_EQUAL)) |
           (less(b, a, is_signed) & mask_if(op->relation & SEM_RELATION_GREATER));
}

#endif
