/* The matrix products that are made of ordinary arithmetic. Each step is one operation on all of D. */
#include "semantics/matrix.h"
#include "semantics/native/element.h"
#include "semantics/native/matrix_scalar.h"

typedef struct elements {
    uint64_t of[SEM_MATRIX_MAX_ELEMENTS];
} elements;

static void run(const sem_op *op, enum native_level level, sem_op step, const void *const *in, void *d)
{
    step.outputs = step.elements = 1;
    step.rounding = op->rounding ? op->rounding : SEM_ROUNDING_RN;
    step.flush = op->flush;
    gpusem_native_bind(&step, level)(&step, in, (void *const[]){d}, (size_t)op->m * op->n);
}

void gpusem_native_apply_to_all(const sem_op *op, enum native_level level, unsigned code, unsigned type,
                                const void *const *in, void *d)
{
    const uint8_t all = (uint8_t)type;
    const bool is_fma = code == SEM_CODE_FMA;
    const sem_op step = {.code = (uint8_t)code,
                         .inputs = is_fma ? 3 : 2,
                         .d = all,
                         .a = all,
                         .b = all,
                         .c = is_fma ? all : 0,
                         .nan = op->nan};
    run(op, level, step, in, d);
}

const void *gpusem_native_convert_all(const sem_op *op, enum native_level level, unsigned to, unsigned from,
                                      const void *given, void *spare)
{
    if (to == from)
        return given;
    const sem_op step = {.code = SEM_CODE_CONVERT,
                         .inputs = 1,
                         .d = (uint8_t)to,
                         .a = (uint8_t)from,
                         .nan = SEM_NAN_CANONICAL};
    run(op, level, step, (const void *const[]){given}, spare);
    return spare;
}

/* For each element of D, its factors at k. */
static inline __attribute__((always_inline)) void spread(const sem_op *op, const void *const *in, size_t k,
                                                         size_t bytes, elements *a, elements *b)
{
    const size_t depth = op->k;
    const size_t width = op->n;
    for (size_t column = 0; column < width; column++)
        memcpy((char *)b + column * bytes, (const char *)in[SEM_MATRIX_B] + (column * depth + k) * bytes,
               bytes);
    for (size_t row = 0, rows = op->m; row < rows; row++) {
        const uint64_t own = element_load((const char *)in[SEM_MATRIX_A] + (row * depth + k) * bytes, bytes);
        for (size_t first = 0; first < width; first += 8) {
            const size_t at = (row * width + first) * bytes;
            memmove((char *)b + at, (char *)b + first * bytes, 8 * bytes);
#pragma GCC unroll 8
            for (size_t i = 0; i < 8; i++)
                element_store((char *)a + at + i * bytes, bytes, own);
        }
    }
}

/* d = the products at k + c, in `type`. */
static void multiply_add(const sem_op *op, enum native_level level, const void *const *in, size_t k,
                         unsigned type, const void *c, void *d)
{
    elements given[2];
    uint32_t wide[2][SEM_MATRIX_MAX_ELEMENTS];
    if (op->a == SEM_TYPE_F64)
        spread(op, in, k, sizeof(uint64_t), &given[0], &given[1]);
    else if (op->a == SEM_TYPE_F32)
        spread(op, in, k, sizeof(uint32_t), &given[0], &given[1]);
    else
        spread(op, in, k, sizeof(uint16_t), &given[0], &given[1]);
    const void *const step[] = {gpusem_native_convert_all(op, level, type, op->a, &given[0], wide[0]),
                                gpusem_native_convert_all(op, level, type, op->b, &given[1], wide[1]), c};
    gpusem_native_apply_to_all(op, level, SEM_CODE_FMA, type, step, d);
}

static void add(const sem_op *op, enum native_level level, const void *a, const void *b, void *d)
{
    gpusem_native_apply_to_all(op, level, SEM_CODE_FADD, SEM_TYPE_F32, (const void *const[]){a, b}, d);
}

/* The sum of one block of PARTS or PAIRWISE, in parts[0]. */
static void sum_block(const sem_op *op, enum native_level level, const void *const *in, size_t first,
                      uint32_t (*parts)[SEM_MATRIX_MAX_ELEMENTS])
{
    const bool is_pairwise = op->accumulation == SEM_ACCUMULATION_PAIRWISE;
    for (size_t i = 0; i < op->block; i++) {
        uint32_t *const part = parts[is_pairwise ? i : 0];
        if (is_pairwise || i == 0)
            memset(part, 0, sizeof *part * op->m * op->n);
        multiply_add(op, level, in, first + i, SEM_TYPE_F32, part, part);
    }
    for (size_t count = op->block; is_pairwise && count > 1; count /= 2) {
        for (size_t i = 0; i < count / 2; i++)
            add(op, level, parts[2 * i], parts[2 * i + 1], parts[i]);
    }
}

void gpusem_native_multiply_stepwise(const sem_op *op, enum native_level level, const void *const *in,
                                     void *d)
{
    const bool is_chain = op->accumulation == SEM_ACCUMULATION_CHAIN;
    const unsigned type = is_chain ? op->d : SEM_TYPE_F32;
    elements sums;
    const void *sum = gpusem_native_convert_all(op, level, type, op->c, in[SEM_MATRIX_C], &sums);
    for (size_t k = 0; k < op->k; k += is_chain ? 1 : op->block, sum = &sums) {
        uint32_t parts[4][SEM_MATRIX_MAX_ELEMENTS];
        if (is_chain) {
            multiply_add(op, level, in, k, type, sum, &sums);
            continue;
        }
        sum_block(op, level, in, k, parts);
        add(op, level, parts[0], sum, &sums);
    }
    if (gpusem_native_convert_all(op, level, op->d, type, sum, d) != d)
        memcpy(d, sum, (size_t)op->m * op->n * sem_format_of(type)->storage / 8);
}
