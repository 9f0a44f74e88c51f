/* Writes the report and the recording as tasks finish. */
#include "report.h"

#include "../digest.h"

#include <inttypes.h>
#include <stdlib.h>

static bool is_done(const schedule *work, task_range range)
{
    return count_done(work, range) == range.end - range.first;
}

static void add_counts(const schedule *work, task_range range, verdict_counts *sum)
{
    for (const task_state *each = &work->states[range.first]; each < &work->states[range.end]; each++) {
        for (verdict kind = VERDICT_IDENTICAL; each->is_done && kind <= VERDICT_NOT_RUN; kind++)
            sum->of[kind] += each->found.counts.of[kind];
    }
}

static verdict_counts counts_of(const schedule *work, const trial *of)
{
    verdict_counts sum = {0};
    add_counts(work, of->samples, &sum);
    add_counts(work, of->sweeps, &sum);
    return sum;
}

static verdict verdict_of(const schedule *work, const trial *of)
{
    const verdict_counts counts = counts_of(work, of);
    return worst_verdict(&counts);
}

static bool has_all_inputs(const schedule *work, const trial *of)
{
    return of->sweeps.end > of->sweeps.first && is_done(work, of->sweeps) &&
           verdict_of(work, of) != VERDICT_NOT_RUN;
}

static void add_trial(totals *sum, const schedule *work, const trial *of)
{
    const verdict_counts counts = counts_of(work, of);
    const verdict worst = worst_verdict(&counts);
    /* One sample is enough to fail, but it takes all to pass. */
    if (!is_done(work, of->samples) && worst < VERDICT_WRONG)
        return;
    sum->variants[worst]++;
    sum->with_all_inputs += worst == VERDICT_IDENTICAL && has_all_inputs(work, of);
    for (verdict each = VERDICT_IDENTICAL; each < VERDICT_NOT_RUN; each++)
        sum->cases += counts.of[each];
}

totals count_variants(const schedule *work, bool only_sfu)
{
    totals sum = {0};
    for (size_t i = 0; i < work->planned->trial_count; i++) {
        if (!only_sfu || work->planned->trials[i].uses_sfu)
            add_trial(&sum, work, &work->planned->trials[i]);
    }
    return sum;
}

static size_t variants_in(const totals *sum)
{
    size_t count = 0;
    for (verdict each = VERDICT_IDENTICAL; each <= VERDICT_NOT_RUN; each++)
        count += sum->variants[each];
    return count;
}

void print_totals(FILE *out, const totals *sum)
{
    fprintf(out, "%" PRIu64 " cases; variants:", sum->cases);
    const char *separator = " ";
    for (verdict each = VERDICT_IDENTICAL; each <= VERDICT_NOT_RUN; each++) {
        if (sum->variants[each] == 0)
            continue;
        fprintf(out, "%s%zu %s", separator, sum->variants[each], verdict_text(each));
        if (each == VERDICT_IDENTICAL && sum->with_all_inputs)
            fprintf(out, " (%zu on all inputs)", sum->with_all_inputs);
        separator = ", ";
    }
    fputc('\n', out);
}

static void print_insn_line(FILE *out, const schedule *work, size_t number)
{
    gpusem_insn *insn = instruction_of(work->setup, &work->planned->tasks[number]);
    fprintf(out, "insn %s  # form %" PRIu32 "\n", gpusem_insn_text(insn),
            gpusem_form_id(gpusem_insn_form(insn)));
    gpusem_insn_free(insn);
}

/* Under the task's `insn` line, if it is a variant's. */
static void print_lines(FILE *out, const schedule *work, size_t number, const char *lines)
{
    if (!lines || !*lines)
        return;
    if (work->planned->tasks[number].of)
        print_insn_line(out, work, number);
    fputs(lines, out);
}

static void print_differences(const schedule *work, const trial *of)
{
    for (size_t i = of->samples.first; i < of->samples.end; i++) {
        if (work->states[i].is_done)
            print_lines(stdout, work, i, work->states[i].found.report);
    }
    /* Each part of a sweep has its own examples, so a part is shown only if its verdict is worse than those
     * before. */
    verdict shown = VERDICT_IDENTICAL;
    for (size_t i = of->sweeps.first; i < of->sweeps.end; i++) {
        const result *found = &work->states[i].found;
        if (work->states[i].is_done && worst_verdict(&found->counts) > shown) {
            shown = worst_verdict(&found->counts);
            print_lines(stdout, work, i, found->report);
        }
    }
}

static void print_digests(FILE *out, const schedule *work, const trial *of)
{
    for (size_t i = of->samples.first; i < of->samples.end; i++)
        print_lines(out, work, i, work->states[i].found.recording);
    if (!has_all_inputs(work, of))
        return;
    digest whole = {.inputs = SEQUENCE_COUNTED};
    for (size_t i = of->sweeps.first; i < of->sweeps.end; i++) {
        whole.count += work->planned->tasks[i].count;
        whole.sum += work->states[i].found.sum;
    }
    print_insn_line(out, work, of->sweeps.first);
    print_digest(out, &whole);
}

/* A recording takes only what replays. */
static void record_trial(const report *out, const trial *of)
{
    if (out->recording && is_done(out->work, of->samples) && verdict_of(out->work, of) == VERDICT_IDENTICAL)
        print_digests(out->recording, out->work, of);
}

/* The trials of one form, by their numbers. */
typedef struct form_range {
    size_t first, end;
    bool is_finished;
} form_range;

static form_range form_around(const report *out, size_t number)
{
    const plan *planned = out->work->planned;
    const gpusem_form *form = planned->trials[number].variant.form;
    while (number > 0 && planned->trials[number - 1].variant.form == form)
        number--;
    form_range found = {number, number, true};
    for (; found.end < planned->trial_count && planned->trials[found.end].variant.form == form; found.end++)
        found.is_finished &= out->is_finished[found.end];
    return found;
}

/* The digests that the recording does not take go with their differences, so that a mended library can be
 * held against them without the GPU. */
static void report_form(const report *out, form_range form)
{
    const trial *trials = out->work->planned->trials;
    totals sum = {0};
    for (size_t i = form.first; i < form.end; i++)
        add_trial(&sum, out->work, &trials[i]);
    if (variants_in(&sum) == 0)
        return;
    const gpusem_form *named = trials[form.first].variant.form;
    printf("# %s %s: ", gpusem_form_name(named), gpusem_form_syntax(named));
    print_totals(stdout, &sum);
    for (size_t i = form.first; i < form.end; i++) {
        print_differences(out->work, &trials[i]);
        if (out->recording && verdict_of(out->work, &trials[i]) != VERDICT_IDENTICAL)
            print_digests(stdout, out->work, &trials[i]);
    }
}

static void report_trial(report *out, const trial *of)
{
    const size_t number = (size_t)(of - out->work->planned->trials);
    if (out->is_finished[number] || !is_done(out->work, of->samples) || !is_done(out->work, of->sweeps))
        return;
    out->is_finished[number] = true;
    record_trial(out, of);
    const form_range form = form_around(out, number);
    if (form.is_finished)
        report_form(out, form);
}

void report_task(report *out, size_t number)
{
    const task *done = &out->work->planned->tasks[number];
    const result *found = &out->work->states[number].found;
    if (done->of)
        report_trial(out, done->of);
    if (done->kind == TASK_QUESTION)
        print_lines(stdout, out->work, number, found->report);
    if (done->kind == TASK_QUESTION && out->recording)
        print_lines(out->recording, out->work, number, found->recording);
}

static void print_head(FILE *file, const report *out)
{
    const char *table =
        out->work->given->sfu_source ? out->work->given->sfu_source : "the built-in one, if any";
    print_origin(file, out->work->setup);
    fprintf(file, "# special-function table: %s\ntarget %s\n",
            out->has_recovered ? "recovered in this run" : table,
            gpusem_target_name(out->work->setup->target));
}

report begin_report(const schedule *work, bool has_recovered, FILE *recording)
{
    const plan *planned = work->planned;
    report out = {work, has_recovered, recording, resize(NULL, planned->trial_count, sizeof(bool))};
    memset(out.is_finished, 0, planned->trial_count * sizeof(bool));
    if (planned->remote)
        printf("# Left out: %zu reductions whose end no kernel can wait for\n", planned->remote);
    if (planned->too_new)
        printf("# Left out: %zu variants that need a newer PTX than the driver's\n", planned->too_new);
    print_head(stdout, &out);
    if (recording)
        print_head(recording, &out);
    for (size_t i = 0; i < planned->task_count; i++) {
        if (work->states[i].is_done)
            report_task(&out, i);
    }
    return out;
}

void print_what_is_left(FILE *out, const schedule *work)
{
    const size_t all = work->planned->task_count;
    const size_t left = all - count_done(work, (task_range){0, all});
    if (left)
        fprintf(out, "# Unfinished: %zu of %zu tasks are left\n", left, all);
}

void write_recording(const report *out)
{
    const plan *planned = out->work->planned;
    print_head(out->recording, out);
    for (size_t i = 0; i < planned->trial_count; i++)
        record_trial(out, &planned->trials[i]);
    for (size_t i = 0; i < planned->task_count; i++) {
        if (planned->tasks[i].kind == TASK_QUESTION)
            print_lines(out->recording, out->work, i, out->work->states[i].found.recording);
    }
    print_what_is_left(out->recording, out->work);
}

size_t end_report(report *out)
{
    const plan *planned = out->work->planned;
    for (form_range form = {0}; form.end < planned->trial_count;) {
        form = form_around(out, form.end);
        if (!form.is_finished)
            report_form(out, form);
    }
    free(out->is_finished);
    size_t unsettled = 0;
    for (size_t i = 0; i < planned->task_count; i++) {
        const task_state *state = &out->work->states[i];
        const task_kind kind = planned->tasks[i].kind;
        unsettled +=
            kind == TASK_QUESTION && state->is_done && worst_verdict(&state->found.counts) >= VERDICT_WRONG;
        if (kind != TASK_TABLE && !state->is_done && state->priority == PRIORITY_SUSPECT) {
            puts("# This has failed once, and is yet to be tried alone:");
            print_lines(stdout, out->work, i, state->found.report);
        }
    }
    const totals sum = count_variants(out->work, false);
    const size_t failed = sum.variants[VERDICT_WRONG] + sum.variants[VERDICT_NOT_RUN];
    print_what_is_left(stdout, out->work);
    if (variants_in(&sum)) {
        fputs("# In all: ", stdout);
        print_totals(stdout, &sum);
    }
    if (unsettled)
        printf("# %zu questions contradict the library or could not be asked\n", unsettled);
    printf("%zu passed, %zu failed\n", variants_in(&sum) - failed, failed + unsettled);
    return failed + unsettled;
}
