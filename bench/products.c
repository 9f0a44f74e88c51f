/* Times the matrix call on one thread, beside an earlier release of the library and a BLAS, if the
 * environment names them. */
#define _GNU_SOURCE /* NOLINT: for RTLD_DEEPBIND, which keeps the earlier release's calls inside it */
#include "bench.h"

#include <dlfcn.h>
#include <math.h>

#ifndef RTLD_DEEPBIND
#define RTLD_DEEPBIND 0
#endif

enum {
    SIDE = 256,
    ELEMENTS = SIDE * SIDE,
    CHECKED_ROWS = 8, /* against the reference engine, which is slow */
    CBLAS_ROW_MAJOR = 101,
    CBLAS_NO_TRANSPOSE = 111,
};

typedef void sgemm_function(int order, int transpose_a, int transpose_b, int m, int n, int k, float alpha,
                            const float *a, int lda, const float *b, int ldb, float beta, float *c, int ldc);

typedef struct product_call {
    __typeof__(gpusem_eval_matrix) *function;
    gpusem_insn *insn;
} product_call;

static unsigned char factors[2][2 * ELEMENTS];
static float numbers[2][ELEMENTS], c[ELEMENTS], d[ELEMENTS], expected[ELEMENTS];
static gpusem_matrix matrices[4];
static sgemm_function *sgemm;

static gpusem_status with_one_job(const gpusem_insn *insn, gpusem_engine engine, const gpusem_matrix *given,
                                  size_t rows, size_t columns, size_t depth)
{
    return gpusem_eval_matrix_with(insn, engine, given, rows, columns, depth, NULL, NULL);
}

static void run_library(void *context, long calls)
{
    const product_call *call = context;
    while (calls-- > 0)
        call->function(call->insn, GPUSEM_ENGINE_NATIVE, matrices, SIDE, SIDE, SIDE);
}

static void run_blas(void *unused, long calls)
{
    (void)unused;
    while (calls-- > 0)
        sgemm(CBLAS_ROW_MAJOR, CBLAS_NO_TRANSPOSE, CBLAS_NO_TRANSPOSE, SIDE, SIDE, SIDE, 1, numbers[0], SIDE,
              numbers[1], SIDE, 0, d, SIDE);
}

/* Sets a function pointer from the library that a variable names. False if it names none. */
static bool find(const char *variable, const char *symbol, void *pointer)
{
    const char *path = getenv(variable); /* NOLINT(concurrency-mt-unsafe): there is one thread */
    if (!path)
        return false;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
    void *found = library ? dlsym(library, symbol) : NULL;
    require(found, "cannot load it", path);
    memcpy(pointer, &found, sizeof found);
    return true;
}

static product_call old_call(const char *name, const char *text)
{
    __typeof__(gpusem_target_open) *open_old = NULL;
    __typeof__(gpusem_insn_parse) *parse_old = NULL;
    product_call call = {0};
    gpusem_target *target = NULL;
    if (find("GPUSEM_BENCH_OLD", "gpusem_target_open", &open_old) &&
        find("GPUSEM_BENCH_OLD", "gpusem_insn_parse", &parse_old) &&
        find("GPUSEM_BENCH_OLD", "gpusem_eval_matrix", &call.function))
        require(open_old(name, NULL, &target, NULL) == GPUSEM_OK &&
                    parse_old(target, text, &call.insn, NULL) == GPUSEM_OK,
                "the earlier release refuses it", text);
    return call;
}

static void fill(const gpusem_insn *insn)
{
    gpusem_fragment fragment = {.size = sizeof fragment};
    gpusem_insn_fragment(insn, GPUSEM_MATRIX_A, &fragment);
    const size_t bytes = gpusem_type_bits(fragment.type) / gpusem_type_elements(fragment.type) / 8;
    uint64_t state = 1;
    for (size_t i = 0; i < (size_t)2 * ELEMENTS; i++) {
        const uint64_t value = ordinary_value(fragment.type, &state) ^ (next_random(&state) >> 40 & 1)
                                                                           << (8 * bytes - 1);
        memcpy(&factors[i % 2][i / 2 * bytes], &value, bytes);
        numbers[i % 2][i / 2] = (float)gpusem_value_number(fragment.type, value, 0);
    }
    for (size_t i = 0; i < 2; i++) {
        matrices[i] = (gpusem_matrix){factors[i], (ptrdiff_t)(SIDE * bytes), (ptrdiff_t)bytes};
        matrices[2 + i] = (gpusem_matrix){i ? d : c, SIDE * sizeof(float), sizeof(float)};
    }
}

static void check(const char *name, const contender *all, size_t count, const gpusem_insn *insn)
{
    for (const contender *each = all; each < all + count; each++) {
        if (!each->run)
            continue;
        memset(d, 0, sizeof d);
        each->run(each->context, 1);
        if (each == all) {
            memcpy(expected, d, sizeof d);
            gpusem_eval_matrix(insn, GPUSEM_ENGINE_REFERENCE, matrices, CHECKED_ROWS, SIDE, SIDE);
        }
        /* A BLAS rounds otherwise, and keeps more bits than sm_89 does for fp8. */
        for (size_t i = 0; i < ELEMENTS; i++)
            require(fabsf(d[i] - expected[i]) <= (each->run == run_blas ? 0.5F : 0), each->name, name);
    }
}

void time_products(void)
{
    static const char *const cases[][3] = {
        {"ptx:sm_86", "f16", "16"},  {"ptx:sm_86", "bf16", "16"}, {"ptx:sm_89", "e4m3", "32"},
        {"ptx:sm_90", "bf16", "16"}, {"ptx:sm_90", "e4m3", "32"},
    };
    find("GPUSEM_BENCH_BLAS", "cblas_sgemm", &sgemm);
    for (size_t i = 0; i < LENGTH(cases); i++) {
        char text[80];
        char name[80];
        snprintf(text, sizeof text, "mma.sync.aligned.m16n8k%s.row.col.f32.%s.%s.f32", cases[i][2],
                 cases[i][1], cases[i][1]);
        snprintf(name, sizeof name, "256x256x256 %s on %s", cases[i][1], cases[i][0]);
        gpusem_target *target = open_target(cases[i][0], GPUSEM_CPU_BEST);
        gpusem_insn *insn = parse(target, text);
        product_call calls[] = {
            {gpusem_eval_matrix, insn}, {with_one_job, insn}, old_call(cases[i][0], text)};
        contender all[] = {{.name = "gpusem", .run = run_library, .context = &calls[0]},
                           {.name = "allocating", .run = run_library, .context = &calls[1]},
                           {.name = "old", .run = calls[2].insn ? run_library : NULL, .context = &calls[2]},
                           {.name = "sgemm", .run = sgemm ? run_blas : NULL}};
        fill(insn);
        check(name, all, LENGTH(all), insn);
        time_and_print(name, all, LENGTH(all));
        goal_faster(&all[0], 8, &all[2]);
        if (mode == MODE_TABLE && sgemm)
            printf("            gpusem takes %.1f x sgemm\n", all[0].nanoseconds / all[3].nanoseconds);
        gpusem_insn_free(insn);
        gpusem_target_free(target);
    }
}
