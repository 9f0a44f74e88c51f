/* The 64-bit integer operations that compute addresses, on rows of low and high words. They spare a
 * register file from joining its pairs and splitting them again. */
#include "semantics/native/rows.h"

typedef struct pair {
    vec low, high;
} pair;

INLINE vec words_at(const void *const *in, size_t array, size_t index)
{
    return load_at(in[array], index, sizeof(lane));
}

INLINE pair pair_at(const void *const *in, size_t array, size_t index)
{
    return (pair){words_at(in, array, index), words_at(in, array + 1, index)};
}

INLINE pair add_pairs(pair a, pair b)
{
    return (pair){a.low + b.low, a.high + b.high - less_unsigned(a.low + b.low, a.low)};
}

INLINE pair product_of(vec a, vec b, bool is_signed)
{
    pair made;
    made.low = multiply_whole(a, b, is_signed, &made.high);
    return made;
}

/* `value` is the result for the vector at `i`. It may use `arrays`, and the operation as `op`. */
#define PAIR_KERNEL(name, inputs, value)                                                       \
    static uint64_t name##_kernel(const sem_op *operation, void *const *rows, size_t lanes)    \
    {                                                                                          \
        const sem_op copy = *operation;                                                        \
        const sem_op *const op = &copy;                                                        \
        const void *arrays[inputs];                                                            \
        void *const low = rows[0];                                                             \
        void *const high = rows[1];                                                            \
        (void)op;                                                                              \
        _Pragma("GCC unroll 6") for (size_t k = 0; k < (inputs); k++) arrays[k] = rows[2 + k]; \
        EACH_VECTOR (i, lanes) {                                                               \
            const pair result = (value);                                                       \
            store_at(low, i, sizeof(lane), result.low);                                        \
            store_at(high, i, sizeof(lane), result.high);                                      \
        }                                                                                      \
        return 0;                                                                              \
    }

#define WORDS(array) words_at(arrays, array, i)
#define PAIR(array) pair_at(arrays, array, i)

INLINE pair subtract_pairs(pair a, pair b)
{
    return (pair){a.low - b.low, a.high - b.high + less_unsigned(a.low, b.low)};
}

INLINE pair multiply_pairs(pair a, pair b)
{
    const pair of_lows = product_of(a.low, b.low, false);
    return (pair){of_lows.low, of_lows.high + a.low * b.high + a.high * b.low};
}

/* A shift by a count that wrapped below zero gives zero. */
INLINE pair shift_up(const sem_op *op, pair a, vec given)
{
    const vec count = amount(op, given, 64);
    return (pair){shift_left(a.low, count),
                  shift_left(a.high, count) | shift_right(a.low, 32 - count) | shift_left(a.low, count - 32)};
}

INLINE pair shift_down(const sem_op *op, pair a, vec given)
{
    const vec count = amount(op, given, 64);
    const vec fill = is_negative(a.high) & mask_if(op->a == SEM_TYPE_S64);
    const vec high = a.high ^ fill;
    return (pair){
        (shift_right(a.low ^ fill, count) | shift_left(high, 32 - count) | shift_right(high, count - 32)) ^
            fill,
        shift_right(high, count) ^ fill};
}

INLINE pair extended(vec a, bool is_signed)
{
    return (pair){a, is_negative(a) & mask_if(is_signed)};
}

/* The first step of v_lshl_add_u64. */
INLINE pair shift_a_little(const sem_op *op, pair a, vec given)
{
    const vec count = given & 63;
    return shift_up(op, a, count & ~less_signed(splat(op->scale), count));
}

PAIR_KERNEL(add, 4, add_pairs(PAIR(0), PAIR(2)))
PAIR_KERNEL(subtract, 4, subtract_pairs(PAIR(0), PAIR(2)))
PAIR_KERNEL(multiply, 4, multiply_pairs(PAIR(0), PAIR(2)))
PAIR_KERNEL(multiply_add, 6, add_pairs(multiply_pairs(PAIR(0), PAIR(2)), PAIR(4)))
PAIR_KERNEL(signed_wide, 2, product_of(WORDS(0), WORDS(1), true))
PAIR_KERNEL(unsigned_wide, 2, product_of(WORDS(0), WORDS(1), false))
PAIR_KERNEL(signed_wide_add, 4, add_pairs(product_of(WORDS(0), WORDS(1), true), PAIR(2)))
PAIR_KERNEL(unsigned_wide_add, 4, add_pairs(product_of(WORDS(0), WORDS(1), false), PAIR(2)))
PAIR_KERNEL(shift_up, 3, shift_up(op, PAIR(0), WORDS(2)))
PAIR_KERNEL(shift_down, 3, shift_down(op, PAIR(0), WORDS(2)))
PAIR_KERNEL(shift_add, 5, add_pairs(shift_a_little(op, PAIR(0), WORDS(2)), PAIR(3)))
PAIR_KERNEL(signed_extend, 1, extended(WORDS(0), true))
PAIR_KERNEL(unsigned_extend, 1, extended(WORDS(0), false))
PAIR_KERNEL(move, 2, PAIR(0))

#ifdef HAS_ROW_KERNELS
/* v_mad_u64_u32, whose carry has to go somewhere before gfx10. */
static uint64_t carrying_wide_add_kernel(const sem_op *op, void *const *rows, size_t lanes)
{
    const void *const arrays[] = {rows[2], rows[3], rows[4], rows[5]};
    uint64_t carries = 0;
    (void)op;
    EACH_VECTOR (i, lanes) {
        const pair product = product_of(WORDS(0), WORDS(1), false);
        const pair addend = PAIR(2);
        const pair sum = add_pairs(product, addend);
        carries |= top_bits((product.high & addend.high) | ((product.high | addend.high) & ~sum.high)) << i;
        store_at(rows[0], i, sizeof(lane), sum.low);
        store_at(rows[1], i, sizeof(lane), sum.high);
    }
    return carries;
}
#endif

static uint64_t low_word_kernel(const sem_op *op, void *const *rows, size_t lanes)
{
    void *const d = rows[0];
    const void *const low = rows[1];
    (void)op;
    EACH_VECTOR (i, lanes)
        store_at(d, i, sizeof(lane), load_at(low, i, sizeof(lane)));
    return 0;
}

static bool is_integer(unsigned type, unsigned bits)
{
    return !sem_is_float(type) && bits_of(type) == bits;
}

static native_row_kernel *product_kernel(const sem_op *op)
{
    const bool adds = op->inputs == 3;
    if (op->part != SEM_PART_LOW || op->inputs > 3 || op->a != op->b || (adds && !is_integer(op->c, 64)))
        return NULL;
    if (op->a == SEM_TYPE_S32)
        return adds ? signed_wide_add_kernel : signed_wide_kernel;
    if (op->a == SEM_TYPE_U32)
        return adds ? unsigned_wide_add_kernel : unsigned_wide_kernel;
    return !is_integer(op->a, 64) ? NULL : adds ? multiply_add_kernel : multiply_kernel;
}

static native_row_kernel *kernel_for_pair(const sem_op *op)
{
    const bool takes_two = op->inputs == 2 && is_integer(op->a, 64);
    switch (op->code) {
    case SEM_CODE_IADD:
        return takes_two && is_integer(op->b, 64) ? add_kernel : NULL;
    case SEM_CODE_ISUB:
        return takes_two && is_integer(op->b, 64) && !op->carry_in ? subtract_kernel : NULL;
    case SEM_CODE_IMAD:
        return product_kernel(op);
    case SEM_CODE_TWO_STEPS:
        return op->function == SEM_FUNCTION_SHL && op->secondary == SEM_FUNCTION_ADD && op->scale
                   ? shift_add_kernel
                   : NULL;
    case SEM_CODE_SHIFT_LEFT:
        return takes_two && is_integer(op->b, 32) ? shift_up_kernel : NULL;
    case SEM_CODE_SHIFT_RIGHT:
        return takes_two && is_integer(op->b, 32) ? shift_down_kernel : NULL;
    case SEM_CODE_CONVERT:
        return op->inputs > 1 || !is_integer(op->a, 32) ? NULL
               : op->a == SEM_TYPE_S32                  ? signed_extend_kernel
                                                        : unsigned_extend_kernel;
    default:
        return NULL;
    }
}

native_row_kernel *NATIVE_AT_LEVEL(pair_rows)(const sem_op *op)
{
    if (op->elements != 1 || op->clamp != SEM_CLAMP_NONE)
        return NULL;
    if (op->code == SEM_CODE_MOVE)
        return op->inputs * bits_of(op->a) == 64 && bits_of(op->a) >= 32 && bits_of(op->d) >= 32 ? move_kernel
                                                                                                 : NULL;
#ifdef HAS_ROW_KERNELS
    if (op->code == SEM_CODE_IMAD && op->outputs == 2 && op->flag == SEM_FLAG_CARRY && is_integer(op->d, 64))
        return product_kernel(op) == unsigned_wide_add_kernel ? carrying_wide_add_kernel : NULL;
#endif
    if (op->outputs != 1)
        return NULL;
    if (op->code == SEM_CODE_CONVERT && op->inputs == 1 && is_integer(op->a, 64) && is_integer(op->d, 32))
        return low_word_kernel;
    return is_integer(op->d, 64) ? kernel_for_pair(op) : NULL;
}
