/* gpusem_eval_matrix() and gpusem_eval_matrix_with(): their checks, their memory and their threads. */
#include "lib/eval/eval.h"
#include "lib/eval/matrix_tiles.h"
#include "lib/eval/product.h"
#include "lib/eval/tensor_mma_descriptor.h"
#include "lib/util/sized.h"
#include "lib/util/text.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    STACK_PANELS = 8,
    HEAP_PANELS = 512, /* 1.5 MB */
    MAX_JOBS = 1024,
    LEAST_PRODUCTS = 1 << 18, /* that are worth starting a thread for */
};

/* Whether the kernels take these attributes together. A table's rows always fit, but a descriptor may not. */
static bool is_supported(const sem_op *op)
{
    const bool is_grouped = op->accumulation == SEM_ACCUMULATION_GROUPED;
    if (op->code != SEM_CODE_MATRIX || op->k == 0 || !op->a || !op->b || !op->c || !op->d ||
        sem_is_float(op->a) != (op->accumulation != SEM_ACCUMULATION_INTEGER))
        return false;
    if (op->accumulation == SEM_ACCUMULATION_ALIGNED && (op->block == 0 || op->k > SEM_MATRIX_MAX_FLOAT_K))
        return false;
    if (!op->scale_type)
        return !is_grouped;
    if (op->scale_block < 16 || op->k % op->scale_block || sem_scales(op) > SEM_MATRIX_MAX_SCALES ||
        op->d != SEM_TYPE_F32)
        return false;
    if (!is_grouped)
        return op->scale_type == SEM_TYPE_UE8M0;
    return op->a == SEM_TYPE_E2M1 && op->b == SEM_TYPE_E2M1 && op->scale_block >= op->block << op->sparse &&
           sem_products(op) <= SEM_MATRIX_MAX_LONG_K / 2;
}

/* Leaves a product that is empty without rows and columns, and any other without scales. */
static gpusem_status plan(const gpusem_target *target, const sem_op *op, gpusem_engine engine,
                          const gpusem_matrix *matrices, size_t rows, size_t columns, size_t depth,
                          matrix_product *work, gpusem_error *error)
{
    *work = (matrix_product){0};
    if (!matrices)
        return FAIL_NULL(error);
    if ((unsigned)engine > GPUSEM_ENGINE_REFERENCE)
        return FAIL(error, GPUSEM_ERROR_ARGUMENT, 0, "there is no such engine");
    if (!is_supported(op))
        return FAIL(error, GPUSEM_ERROR_UNSUPPORTED, 0,
                    "the instruction is no matrix product whose arithmetic is known");
    if (!gpusem_engine_available(engine))
        return FAIL(error, GPUSEM_ERROR_UNSUPPORTED, 0,
                    "the reference engine is unsupported in a build without MPFR");
    if (rows == 0 || columns == 0)
        return GPUSEM_OK;
    for (gpusem_matrix_role role = depth ? GPUSEM_MATRIX_A : GPUSEM_MATRIX_C; role <= GPUSEM_MATRIX_D;
         role++) {
        if (!matrices[role].base)
            return FAIL(error, GPUSEM_ERROR_ARGUMENT, 0, "matrix %c has no base", "ABCD"[role]);
    }
    *work = (matrix_product){.op = *op, .engine = engine, .rows = rows, .columns = columns, .depth = depth};
    memcpy(work->matrices, matrices, sizeof *matrices * (GPUSEM_MATRIX_D + 1));
    work->op.m = PANEL_LINES;
    work->op.n = PANEL_LINES;
    work->kernel = gpusem_native_bind(&work->op, target->level);
    if (engine == GPUSEM_ENGINE_NATIVE && depth > 0)
        work->fast = gpusem_native_panels(&work->op, target->level);
    return gpusem_is_sparse_enough(work)
               ? GPUSEM_OK
               : FAIL(error, GPUSEM_ERROR_ARGUMENT, 0, "A lacks the zeros that a sparse instruction needs");
}

static __attribute__((noinline)) void run_on_stack(const matrix_product *work)
{
    matrix_panel panels[STACK_PANELS];
    gpusem_multiply_tiles(work, panels, STACK_PANELS);
}

gpusem_status gpusem_multiply(const gpusem_target *target, const sem_op *op, gpusem_engine engine,
                              const gpusem_matrix *matrices, size_t rows, size_t columns, size_t depth)
{
    matrix_product work;
    const gpusem_status status = plan(target, op, engine, matrices, rows, columns, depth, &work, NULL);
    if (status != GPUSEM_OK || work.rows == 0)
        return status;
    if (op->scale_type)
        memcpy(work.matrices, matrices, sizeof work.matrices);
    run_on_stack(&work);
    return GPUSEM_OK;
}

gpusem_status gpusem_eval_matrix(const gpusem_insn *insn, gpusem_engine engine, const gpusem_matrix *matrices,
                                 size_t rows, size_t columns, size_t depth)
{
    if (!insn)
        return GPUSEM_ERROR_ARGUMENT;
    matrix_product work;
    const gpusem_status status =
        plan(insn->target, &insn->meaning.op, engine, matrices, rows, columns, depth, &work, NULL);
    if (status == GPUSEM_OK && work.rows > 0)
        run_on_stack(&work);
    return status;
}

static size_t tiles_in(size_t length)
{
    return (length + PANEL_LINES - 1) / PANEL_LINES;
}

static void run_on_heap(const matrix_product *work)
{
    const size_t count = tiles_in(work->columns) < HEAP_PANELS ? tiles_in(work->columns) : HEAP_PANELS;
    const size_t alignment = _Alignof(matrix_panel);
    char *const room = count > STACK_PANELS ? malloc(count * sizeof(matrix_panel) + alignment) : NULL;
    if (room)
        gpusem_multiply_tiles(work, (void *)(room + -(uintptr_t)room % alignment), count);
    else
        run_on_stack(work);
    free(room);
}

typedef struct share {
    matrix_product work;
    size_t jobs;
} share;

static void advance(matrix_product *work, gpusem_matrix_role role, bool by_rows, size_t count)
{
    gpusem_matrix *matrix = &work->matrices[role];
    if (matrix->base && (role == GPUSEM_MATRIX_C || role == GPUSEM_MATRIX_D || work->depth > 0))
        matrix->base =
            (char *)matrix->base + (ptrdiff_t)count * (by_rows ? matrix->row_stride : matrix->column_stride);
}

/* Cuts D across its longer side and gives one part to a new thread, until each part has one job. A part whose
 * thread cannot be started runs on this one. */
static void *run_share(void *given) /* NOLINT(misc-no-recursion): each call halves the jobs */
{
    share own = *(const share *)given;
    const bool by_rows = own.work.rows >= own.work.columns;
    size_t *const length = by_rows ? &own.work.rows : &own.work.columns;
    if (own.jobs < 2 || tiles_in(*length) < 2) {
        run_on_heap(&own.work);
        return NULL;
    }
    share other = {own.work, own.jobs / 2};
    const size_t kept = tiles_in(*length) * (own.jobs - other.jobs) / own.jobs * PANEL_LINES;
    *(by_rows ? &other.work.rows : &other.work.columns) -= kept;
    advance(&other.work, by_rows ? GPUSEM_MATRIX_A : GPUSEM_MATRIX_B, by_rows, kept);
    advance(&other.work, by_rows ? GPUSEM_MATRIX_SCALE_A : GPUSEM_MATRIX_SCALE_B, by_rows, kept);
    advance(&other.work, GPUSEM_MATRIX_C, by_rows, kept);
    advance(&other.work, GPUSEM_MATRIX_D, by_rows, kept);
    *length = kept;
    own.jobs -= other.jobs;
    pthread_t thread;
    const bool is_started = pthread_create(&thread, NULL, run_share, &other) == 0;
    run_share(&own);
    if (is_started)
        pthread_join(thread, NULL);
    else
        run_share(&other);
    return NULL;
}

static gpusem_status read_operation(const meaning *of, const gpusem_matrix_options *options, sem_op *op,
                                    gpusem_error *error)
{
    *op = of->op;
    if (!options)
        return GPUSEM_OK;
    if (!HAS_MEMBER(options, saturates))
        return FAIL(error, GPUSEM_ERROR_ARGUMENT, 0, "the size of the options is not set");
    if (of->mma_kind && !gpusem_name_instruction_descriptor(of, options, op))
        return FAIL(error, GPUSEM_ERROR_ARGUMENT, 0,
                    "this kind of tcgen05.mma does not take the options' types, k or saturation");
    if (!of->mma_kind && (options->a_type || options->b_type || options->d_type || options->scale_type ||
                          options->k || options->saturates))
        return FAIL(error, GPUSEM_ERROR_ARGUMENT, 0,
                    "only tcgen05.mma takes types, k and saturation from the options");
    return GPUSEM_OK;
}

gpusem_status gpusem_eval_matrix_with(const gpusem_insn *insn, gpusem_engine engine,
                                      const gpusem_matrix *matrices, size_t rows, size_t columns,
                                      size_t depth, const gpusem_matrix_options *options, gpusem_error *error)
{
    if (!insn)
        return FAIL_NULL(error);
    sem_op op;
    share all = {.jobs = 1};
    gpusem_status status = read_operation(&insn->meaning, options, &op, error);
    if (status == GPUSEM_OK)
        status = plan(insn->target, &op, engine, matrices, rows, columns, depth, &all.work, error);
    if (status != GPUSEM_OK)
        return status;
    if (options) {
        if (!op.scale_type && (options->scale_a.base || options->scale_b.base))
            return FAIL(error, GPUSEM_ERROR_ARGUMENT, 0, "the instruction takes no block scales");
        all.jobs = options->jobs;
        all.work.matrices[GPUSEM_MATRIX_SCALE_A] = options->scale_a;
        all.work.matrices[GPUSEM_MATRIX_SCALE_B] = options->scale_b;
    }
    size_t products = 0;
    if (__builtin_mul_overflow(rows * columns, depth, &products))
        products = SIZE_MAX;
    all.jobs = all.jobs < products / LEAST_PRODUCTS ? all.jobs : products / LEAST_PRODUCTS;
    all.jobs = all.jobs < MAX_JOBS ? all.jobs : MAX_JOBS;
    if (all.work.rows > 0)
        run_share(&all);
    return GPUSEM_OK;
}
