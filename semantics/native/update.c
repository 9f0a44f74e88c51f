/* The operations that only atomics have: wrapping increment and decrement, exchange, and compare-and-swap. */
#include "semantics/native/element.h"
#include "semantics/native/families.h"

static void count_kernel(const sem_op *op, const void *const *in, void *const *out, size_t count)
{
    const size_t bytes = sem_format_of(op->d)->storage / 8U;
    for (size_t at = 0; at < bytes * count; at += bytes) {
        const uint64_t a = element_load((const char *)in[0] + at, bytes);
        const uint64_t b = element_load((const char *)in[1] + at, bytes);
        const uint64_t up = a < b ? a + 1 : 0;
        element_store((char *)out[0] + at, bytes,
                      op->code == SEM_CODE_INCREMENT           ? up
                      : op->code == SEM_CODE_SUBTRACT_IF_ABOVE ? (a < b ? a : a - b)
                      : a - 1 < b                              ? a - 1
                                                               : b);
    }
}

static void swap_kernel(const sem_op *op, const void *const *in, void *const *out, size_t count)
{
    const size_t bytes = sem_format_of(op->d)->storage / 8U;
    const unsigned words = op->outputs;
    for (size_t at = 0; at < bytes * count; at += bytes) {
        uint64_t values[SEM_MAX_INPUTS] = {0};
        for (unsigned i = 0; i < op->inputs; i++)
            values[i] = element_load((const char *)in[i] + at, bytes);
        const bool differs = values[0] != values[words] || values[words - 1] != values[2 * words - 1];
        const unsigned source = op->inputs == 2 * words ? words : differs ? 0 : 2 * words;
        for (unsigned i = 0; i < words; i++)
            element_store((char *)out[i] + at, bytes, values[source + i]);
    }
}

native_kernel *gpusem_native_update(const sem_op *op)
{
    if (op->code >= SEM_CODE_INCREMENT && op->code <= SEM_CODE_SUBTRACT_IF_ABOVE)
        return count_kernel;
    return op->code == SEM_CODE_SWAP ? swap_kernel : NULL;
}
