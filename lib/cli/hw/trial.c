#include "trial.h"

#include "../digest.h"
#include "../progress.h"
#include "../workers.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    ALWAYS_COUNTED_BITS = 16,
    EXTRA_RANDOM_CASES = 1024,
    DIGESTED_CASES = 1024,
    RECORDED_CASES = 2,
    CASES_PER_LAUNCH = 1 << 20,
};

trial begin_trial(const gpusem_target *target, const picked_variant *variant, uint64_t seed)
{
    /* The variants of a form differ in their samples, so few each are enough where there are many. */
    size_t tries = 2 + (MOST_SAMPLES - 2) / gpusem_form_variant_count(variant->form, target);
    uint64_t own_seed = (seed << 32 | gpusem_form_id(variant->form)) * 1009 + variant->index;
    trial made = {0};
    for (size_t i = 0; i < tries; i++) {
        gpusem_insn *sample = sample_variant(target, variant, i ? own_seed * MOST_SAMPLES + i : 0);
        size_t same = 0;
        while (same < made.sample_count &&
               strcmp(gpusem_insn_text(made.samples[same]), gpusem_insn_text(sample)) != 0)
            same++;
        if (same == made.sample_count)
            made.samples[made.sample_count++] = sample;
        else
            gpusem_insn_free(sample);
    }
    return made;
}

void free_trial(trial *done)
{
    while (done->sample_count > 0)
        gpusem_insn_free(done->samples[--done->sample_count]);
    free(done->differences);
    free(done->recording);
}

/* One sample's kernel, and what its cases have shown so far. */
typedef struct sample_run {
    const gpusem_insn *insn;
    cuda_module module;
    size_t kernel;
    verdict_counts counts;
    FILE *differences, *recording;
    char *texts[2];
    size_t lengths[2];
} sample_run;

static void begin_run(sample_run *run, const gpusem_insn *insn, cuda_module module, size_t kernel)
{
    *run = (sample_run){.insn = insn, .module = module, .kernel = kernel};
    run->differences = begin_text(&run->texts[0], &run->lengths[0]);
    run->recording = begin_text(&run->texts[1], &run->lengths[1]);
}

/* Moves the lines to the end of the text, under their `insn` line. */
static void append(char **text, const gpusem_insn *insn, char *lines)
{
    if (*lines) {
        char *joined = NULL;
        size_t length = 0;
        FILE *out = begin_text(&joined, &length);
        fprintf(out, "%sinsn %s  # form %" PRIu32 "\n%s", *text ? *text : "", gpusem_insn_text(insn),
                gpusem_form_id(gpusem_insn_form(insn)), lines);
        end_text(out);
        free(*text);
        *text = joined;
    }
    free(lines);
}

static void end_run(sample_run *run, trial *current)
{
    end_text(run->differences);
    end_text(run->recording);
    append(&current->differences, run->insn, run->texts[0]);
    append(&current->recording, run->insn, run->texts[1]);
    for (verdict each = VERDICT_IDENTICAL; each <= VERDICT_NOT_RUN; each++)
        current->counts.of[each] += run->counts.of[each];
}

static bool give_up(sample_run *run, const char *step, const complaint *why)
{
    fprintf(run->differences, "# It fails to %s: %s\n", step, why->text);
    run->counts.of[VERDICT_NOT_RUN]++;
    return false;
}

static bool run_cases(station *at, sample_run *run, size_t count)
{
    if (!run_on_gpu(at, run->module, run->kernel, slots_of(run->insn, GPUSEM_OUTPUT)))
        return give_up(run, "run", &at->why);
    judge_cases(at, run->insn, count, &run->counts, run->differences);
    return true;
}

/* The cases of `diff`. */
static bool run_edge_cases(station *at, const options *given, sample_run *run)
{
    const slot_list inputs = slots_of(run->insn, GPUSEM_INPUT);
    const uint64_t total =
        given->has_cases ? given->cases : gpusem_case_count(run->insn) + EXTRA_RANDOM_CASES;
    for (uint64_t first = 0; first < total; first += CASES_PER_LAUNCH) {
        size_t count = total - first < CASES_PER_LAUNCH ? total - first : CASES_PER_LAUNCH;
        shape_columns(&at->inputs, inputs, count);
        uint64_t *values = resize(NULL, at->inputs.cases * inputs.count, sizeof *values);
        gpusem_cases(run->insn, given->seed, first, at->inputs.cases, values);
        for (size_t i = 0; i < at->inputs.cases; i++)
            set_case(&at->inputs, i, &values[i * inputs.count]);
        free(values);
        if (!run_cases(at, run, count))
            return false;
    }
    return true;
}

/* Adds the cases from number `first` to the digest's sum. */
static bool run_sequence(station *at, sample_run *run, uint64_t first, size_t count, digest *made)
{
    shape_columns(&at->inputs, slots_of(run->insn, GPUSEM_INPUT), count);
    fill_sequence(made->inputs, first, &at->inputs);
    if (!run_cases(at, run, count))
        return false;
    made->sum += digest_share(&at->found, first, count);
    return true;
}

static void run_sample(station *at, const options *given, sample_run *run)
{
    digest made = {SEQUENCE_MIXED, DIGESTED_CASES, 0};
    if (!given->has_cases && counted_bits(run->insn) <= ALWAYS_COUNTED_BITS)
        made = (digest){SEQUENCE_COUNTED, UINT64_C(1) << counted_bits(run->insn), 0};
    if (!run_edge_cases(at, given, run) || !run_sequence(at, run, 0, made.count, &made))
        return;
    for (size_t i = 1; i <= RECORDED_CASES && lanes_together(run->insn) == 1; i++)
        print_case(run->recording, at, run->insn, made.count * i / (RECORDED_CASES + 1));
    print_digest(run->recording, &made);
}

/* With no module, each sample is compiled alone, so that one that fails does not take the others along. */
static void run_trial(station *at, const options *given, trial *current, cuda_module module,
                      size_t first_kernel)
{
    for (size_t i = 0; i < current->sample_count; i++) {
        cuda_module own =
            module ? NULL : compile(at->setup, (const gpusem_insn *[]){current->samples[i]}, 1, &at->why);
        sample_run run;
        begin_run(&run, current->samples[i], module ? module : own, module ? first_kernel + i : 0);
        if (run.module)
            run_sample(at, given, &run);
        else
            give_up(&run, "compile", &at->why);
        end_run(&run, current);
        if (own)
            at->setup->gpu.cuModuleUnload(own);
    }
}

void run_trials(station *at, const options *given, trial_list group)
{
    const gpusem_insn **samples = resize(NULL, group.count * MOST_SAMPLES, sizeof(gpusem_insn *));
    size_t count = 0;
    for (const trial *each = group.items; each < group.items + group.count; each++) {
        for (size_t i = 0; i < each->sample_count; i++)
            samples[count++] = each->samples[i];
    }
    cuda_module module = compile(at->setup, samples, count, &at->why);
    free(samples);
    for (size_t i = 0, kernel = 0; i < group.count; kernel += group.items[i++].sample_count)
        run_trial(at, given, &group.items[i], module, kernel);
    if (module)
        at->setup->gpu.cuModuleUnload(module);
}

typedef struct sweep {
    const rig *setup;
    cuda_module module;
    pthread_mutex_t lock; /* guards all that follows */
    trial *current;
    uint64_t next;
    digest made;
    progress bar;
} sweep;

static void *sweep_on_thread(void *context)
{
    sweep *shared = context;
    station at = {.setup = shared->setup};
    digest share = {.inputs = SEQUENCE_COUNTED};
    sample_run run;
    pthread_mutex_lock(&shared->lock);
    begin_run(&run, shared->current->samples[0], shared->module, 0);
    for (bool is_good = true; is_good && shared->next < shared->made.count;) {
        uint64_t first = shared->next;
        size_t count =
            shared->made.count - first < CASES_PER_LAUNCH ? shared->made.count - first : CASES_PER_LAUNCH;
        shared->next += count;
        pthread_mutex_unlock(&shared->lock);
        is_good = run_sequence(&at, &run, first, count, &share);
        pthread_mutex_lock(&shared->lock);
        progress_advance(&shared->bar, count);
    }
    shared->made.sum += share.sum;
    end_run(&run, shared->current);
    pthread_mutex_unlock(&shared->lock);
    close_station(&at);
    return NULL;
}

void run_all_inputs(const rig *setup, const options *given, trial *current)
{
    complaint why;
    const uint64_t total = UINT64_C(1) << counted_bits(current->samples[0]);
    sweep shared = {setup,
                    compile(setup, (const gpusem_insn *[]){current->samples[0]}, 1, &why),
                    PTHREAD_MUTEX_INITIALIZER,
                    current,
                    0,
                    {SEQUENCE_COUNTED, total, 0},
                    progress_begin(total)};
    sample_run run;
    begin_run(&run, current->samples[0], shared.module, 0);
    if (shared.module) {
        run_workers(given->jobs, sweep_on_thread, &shared);
        setup->gpu.cuModuleUnload(shared.module);
        progress_hide(&shared.bar);
        if (worst_verdict(&current->counts) != VERDICT_NOT_RUN)
            print_digest(run.recording, &shared.made);
    } else {
        give_up(&run, "compile", &why);
    }
    end_run(&run, current);
}
