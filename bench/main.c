/* Times the library's public calls beside their rivals. Times are the thread's CPU time: the least of many
 * short, interleaved runs, so that a busy machine slows all contenders alike. */
#include "contenders.h"

#include <gpusem/gpusem.h>

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

enum {
    MOST_LANES = 4096,
    ROUNDS = 60,
    RUN_NANOSECONDS = 100000,
};

enum role {
    GPUSEM,
    BASELINE,
    REFERENCE,
    RAW,
    GUARDED,
    FENV,
    ROLE_COUNT
};

static const char *const role_names[] = {"gpusem", "baseline", "reference", "raw", "guarded", "fenv"};

typedef struct bench_case {
    const char *text;
    contender *rivals[ROLE_COUNT];
} bench_case;

#ifdef __x86_64__
#define CASE(name, text) {text, {[RAW] = raw_##name, [GUARDED] = guarded_##name, [FENV] = fenv_##name}},
#else
#define CASE(name, text) {text, {[FENV] = fenv_##name}},
#endif
static const bench_case cases[] = {BENCH_CASES(CASE)};

typedef struct arena {
    /* The padding keeps the arrays from falling on the same cache sets. */
    _Alignas(64) uint64_t arrays[4][MOST_LANES + 40];
    const bench_case *timed;
    gpusem_insn *insns[REFERENCE + 1];
    size_t lanes;
    size_t bytes;
} arena;

/* Ordinary operands: random values from 0.5 to 2. */
static void fill(arena *data, const gpusem_type *type)
{
    uint64_t low = 0;
    uint64_t high = 0;
    gpusem_value_parse(type, "0.5", &low, NULL);
    gpusem_value_parse(type, "2", &high, NULL);
    /* The difference is one bit per element, and the mask is every bit below it. */
    uint64_t ones = gpusem_type_elements(type) == 2 ? 0x10001 : 1;
    uint64_t state = 1;
    for (size_t i = 0; i < (size_t)3 * MOST_LANES; i++) {
        state = state * UINT64_C(6364136223846793005) + 1;
        uint64_t value = low + (state >> 10 & (high - low - ones));
        memcpy((char *)data->arrays[i % 3] + i / 3 * data->bytes, &value, data->bytes);
    }
}

static void run_library(arena *data, enum role role, long calls)
{
    const gpusem_insn *insn = data->insns[role];
    const gpusem_engine engine = role == REFERENCE ? GPUSEM_ENGINE_REFERENCE : GPUSEM_ENGINE_NATIVE;
    const ptrdiff_t stride = (ptrdiff_t)data->bytes;
    const gpusem_source in[] = {
        {data->arrays[0], stride, NULL}, {data->arrays[1], stride, NULL}, {data->arrays[2], stride, NULL}};
    const gpusem_destination out = {data->arrays[3], stride, NULL};
    const uint64_t scalars[] = {data->arrays[0][0], data->arrays[1][0], data->arrays[2][0]};
    const size_t lanes = data->lanes;
    for (long i = 0; lanes == 1 && i < calls; i++)
        gpusem_eval(insn, engine, scalars, data->arrays[3]);
    for (long i = 0; lanes > 1 && lanes <= 64 && i < calls; i++)
        gpusem_eval_lanes(insn, engine, in, &out, (unsigned)lanes, UINT64_MAX);
    for (long i = 0; lanes > 64 && i < calls; i++)
        gpusem_eval_array(insn, engine, in, &out, lanes);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

static double run(arena *data, enum role role, long calls)
{
    double start = now();
    if (role <= REFERENCE)
        run_library(data, role, calls);
    for (long i = 0; role > REFERENCE && i < calls; i++)
        data->timed->rivals[role](data->arrays[0], data->arrays[1], data->arrays[2], data->arrays[3],
                                  data->lanes);
    return now() - start;
}

static bool takes_part(enum role role)
{
    if (role == RAW || role == GUARDED)
        return gpusem_cpu_available(GPUSEM_CPU_AVX2);
    return role != REFERENCE || gpusem_engine_available(GPUSEM_ENGINE_REFERENCE);
}

/* All but raw, which ignores the rounding mode, and guarded on f16, which rounds twice. */
static bool results_agree(arena *data)
{
    static uint64_t expected[MOST_LANES];
    size_t size = data->lanes * data->bytes;
    run(data, FENV, 1);
    memcpy(expected, data->arrays[3], size);
    for (enum role role = GPUSEM; role < FENV; role++) {
        if (!takes_part(role) || role == RAW || (role == GUARDED && strstr(data->timed->text, "f16")))
            continue;
        memset(data->arrays[3], 0, size);
        run(data, role, 1);
        if (memcmp(expected, data->arrays[3], size) != 0) {
            fprintf(stderr, "%s/%zu: %s disagrees with fenv\n", data->timed->text, data->lanes,
                    role_names[role]);
            return false;
        }
    }
    return true;
}

static void measure(arena *data, double nanoseconds[ROLE_COUNT])
{
    long calls[ROLE_COUNT];
    for (enum role role = GPUSEM; role < ROLE_COUNT; role++) {
        nanoseconds[role] = INFINITY;
        for (calls[role] = 1; takes_part(role) && run(data, role, calls[role]) < (double)RUN_NANOSECONDS;)
            calls[role] *= 2;
    }
    for (int round = 0; round < ROUNDS; round++) {
        for (enum role role = GPUSEM; role < ROLE_COUNT; role++) {
            if (takes_part(role))
                nanoseconds[role] =
                    fmin(nanoseconds[role], run(data, role, calls[role]) / (double)calls[role]);
        }
    }
}

static void report(const arena *data, const double nanoseconds[ROLE_COUNT], bool tsv)
{
    char name[64];
    snprintf(name, sizeof name, "%s/%zu", data->timed->text, data->lanes);
    if (!tsv)
        printf("%-20s", name);
    for (enum role role = GPUSEM; role < ROLE_COUNT; role++) {
        if (takes_part(role) && tsv)
            printf("%s\t%s\t%.2f\n", name, role_names[role], nanoseconds[role]);
        else if (takes_part(role))
            printf("%11.1f", nanoseconds[role]);
    }
    if (!tsv)
        printf("%13.1f\n", nanoseconds[FENV] / nanoseconds[GPUSEM]);
}

static void print_heading(void)
{
    printf("%-20s", "ns per call");
    for (enum role role = GPUSEM; role < ROLE_COUNT; role++) {
        if (takes_part(role))
            printf("%11s", role_names[role]);
    }
    printf("%13s\n", "fenv/gpusem");
}

enum mode {
    TABLE,
    TSV,
    CHECK_ONLY
};

static bool run_case(arena *data, gpusem_target *const *targets, enum mode mode)
{
    static const size_t lane_counts[] = {1, 32, MOST_LANES};
    bool is_good = true;
    for (enum role role = GPUSEM; role <= REFERENCE; role++)
        is_good &= gpusem_insn_parse(targets[role == BASELINE], data->timed->text, &data->insns[role],
                                     NULL) == GPUSEM_OK;
    gpusem_slot slot = {.size = sizeof slot};
    gpusem_insn_slot(data->insns[GPUSEM], GPUSEM_OUTPUT, 0, &slot);
    data->bytes = slot.bits / 8;
    fill(data, slot.type);
    for (size_t i = 0; is_good && i < LENGTH(lane_counts); i++) {
        data->lanes = lane_counts[i];
        is_good = results_agree(data);
        if (is_good && mode != CHECK_ONLY) {
            double nanoseconds[ROLE_COUNT];
            measure(data, nanoseconds);
            report(data, nanoseconds, mode == TSV);
        }
    }
    for (enum role role = GPUSEM; role <= REFERENCE; role++)
        gpusem_insn_free(data->insns[role]);
    return is_good;
}

int main(int argc, char **argv)
{
    const char *option = argc == 2 ? argv[1] : "";
    enum mode mode = strcmp(option, "--tsv") == 0 ? TSV : TABLE;
    mode = strcmp(option, "--check") == 0 ? CHECK_ONLY : mode;
    if (argc > 1 && mode == TABLE) {
        bool wants_help = strcmp(option, "--help") == 0;
        fputs("Usage: gpusem-bench [--tsv | --check]\n"
              "  --tsv    print case, contender and nanoseconds per call, separated by tabs\n"
              "  --check  only check that the contenders agree\n",
              wants_help ? stdout : stderr);
        return wants_help ? 0 : 2;
    }
    const gpusem_target_options baseline = {.size = sizeof baseline, .cpu = GPUSEM_CPU_BASELINE};
    gpusem_target *targets[2] = {NULL, NULL};
    bool is_good = gpusem_target_open("ptx:sm_86", NULL, &targets[0], NULL) == GPUSEM_OK &&
                   gpusem_target_open("ptx:sm_86", &baseline, &targets[1], NULL) == GPUSEM_OK;
    if (mode == TABLE)
        print_heading();
    static arena data;
    for (size_t i = 0; is_good && i < LENGTH(cases); i++) {
        data.timed = &cases[i];
        is_good = run_case(&data, targets, mode);
    }
    gpusem_target_free(targets[0]);
    gpusem_target_free(targets[1]);
    return is_good ? 0 : 1;
}
