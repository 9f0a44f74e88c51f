/* Runs one instruction's edge cases, digest cases and sweeps on the GPU. */
#include "trial.h"

#include "../digest.h"

#include <stdlib.h>

enum {
    ALWAYS_COUNTED_BITS = 16,
    EXTRA_RANDOM_CASES = 1024,
    DIGESTED_CASES = 1024,
    RECORDED_CASES = 2,
    CASES_PER_LAUNCH = 1 << 20,
};

static bool run_cases(runner *at, sample run, size_t count, findings *found)
{
    if (!run_on_gpu(at, run.module, run.kernel, cluster_blocks_of(run.insn),
                    slots_of(run.insn, GPUSEM_OUTPUT)))
        return false;
    judge_cases(at, run.insn, count, &found->counts, found->report);
    return true;
}

static bool run_edge_cases(runner *at, const options *given, sample run, findings *found)
{
    const slot_list inputs = slots_of(run.insn, GPUSEM_INPUT);
    const uint64_t total = given->has_cases ? given->cases : gpusem_case_count(run.insn) + EXTRA_RANDOM_CASES;
    for (uint64_t first = 0; first < total; first += CASES_PER_LAUNCH) {
        size_t count = total - first < CASES_PER_LAUNCH ? total - first : CASES_PER_LAUNCH;
        shape_columns(&at->inputs, inputs, count);
        uint64_t *values = resize(NULL, at->inputs.cases * inputs.count, sizeof *values);
        gpusem_cases(run.insn, given->seed, first, at->inputs.cases, values);
        for (size_t i = 0; i < at->inputs.cases; i++)
            set_case(&at->inputs, i, &values[i * inputs.count]);
        free(values);
        if (!run_cases(at, run, count, found))
            return false;
    }
    return true;
}

/* Adds the cases from number `first` to the sum. */
static bool run_sequence(runner *at, sample run, sequence which, uint64_t first, size_t count,
                         findings *found)
{
    shape_columns(&at->inputs, slots_of(run.insn, GPUSEM_INPUT), count);
    fill_sequence(which, first, &at->inputs);
    if (!run_cases(at, run, count, found))
        return false;
    found->sum += digest_share(&at->found, first, count);
    return true;
}

bool run_usual_cases(runner *at, const options *given, sample run, findings *found)
{
    digest made = {SEQUENCE_MIXED, DIGESTED_CASES, 0};
    if (!given->has_cases && counted_bits(run.insn) <= ALWAYS_COUNTED_BITS)
        made = (digest){SEQUENCE_COUNTED, UINT64_C(1) << counted_bits(run.insn), 0};
    if (!run_edge_cases(at, given, run, found) || !run_sequence(at, run, made.inputs, 0, made.count, found))
        return false;
    for (size_t i = 1; i <= RECORDED_CASES && lanes_together(run.insn) == 1; i++)
        print_case(found->recording, at, run.insn, made.count * i / (RECORDED_CASES + 1));
    made.sum = found->sum;
    print_digest(found->recording, &made);
    return true;
}

bool run_sweep(runner *at, sample run, uint64_t first, uint64_t count, findings *found)
{
    for (const uint64_t end = first + count; first < end; first += CASES_PER_LAUNCH) {
        const size_t launched = end - first < CASES_PER_LAUNCH ? end - first : CASES_PER_LAUNCH;
        if (!run_sequence(at, run, SEQUENCE_COUNTED, first, launched, found))
            return false;
    }
    return true;
}
