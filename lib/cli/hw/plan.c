/* Picks the variants to run, ranks them, and lists their tasks. */
#include "plan.h"

#include "../digest.h"
#include "ranking.h"
#include "units.h"

#include <stdlib.h>

enum {
    MAX_SAMPLES = 16,
    MAX_COUNTED_BITS = 32,
    CASES_PER_SWEEP = 1 << 26,
};

static bool is_evaluated_variant(const picked_variant *variant)
{
    return gpusem_insn_attribute(variant->plain, GPUSEM_ATTRIBUTE_GRADE) != GPUSEM_GRADE_DESCRIBED;
}

/* Marks, among all variants, the evaluated ones that the pattern picks. Both lists have the tables' order. */
static bool mark_picked(const gpusem_target *target, const char *pattern, variant_list all, bool *marks)
{
    variant_list picked = pick_variants(target, pattern);
    bool has_marked = false;
    for (size_t i = 0, next = 0; i < all.count && next < picked.count; i++) {
        if (all.items[i].form != picked.items[next].form || all.items[i].index != picked.items[next].index)
            continue;
        next++;
        marks[i] = is_evaluated_variant(&all.items[i]);
        has_marked |= marks[i];
    }
    free_variants(&picked);
    if (!has_marked)
        usage_error("no evaluated variant of %s matches '%s'", gpusem_target_name(target), pattern);
    return has_marked;
}

/* A variant uses the special-function unit if it is only `bounded` on a target without a coefficient
 * table. */
static bool uses_sfu(const gpusem_target *without_table, const picked_variant *variant)
{
    gpusem_insn *insn = sample_variant(without_table, variant, 0);
    bool is_bounded = gpusem_insn_attribute(insn, GPUSEM_ATTRIBUTE_GRADE) == GPUSEM_GRADE_BOUNDED;
    gpusem_insn_free(insn);
    return is_bounded;
}

static void add_trials(const harness *setup, variant_list all, const bool *marks, plan *made)
{
    const gpusem_target_options no_table = {.size = sizeof no_table, .sfu_table = ""};
    gpusem_target *without_table = NULL;
    gpusem_target_open(gpusem_target_name(setup->target), &no_table, &without_table, NULL);
    made->trials = resize(NULL, all.count, sizeof *made->trials);
    for (const picked_variant *variant = all.items; variant < all.items + all.count; variant++) {
        if (!marks[variant - all.items])
            continue;
        if (gpusem_insn_attribute(variant->plain, GPUSEM_ATTRIBUTE_ISA_VERSION) > setup->dialect.version)
            made->too_new++;
        else if (!has_kernel(variant->plain))
            made->remote++;
        else
            made->trials[made->trial_count++] = (trial){.variant = {variant->form, variant->index, NULL},
                                                        .uses_sfu = uses_sfu(without_table, variant)};
    }
    gpusem_target_free(without_table);
}

static bool pick_trials(const options *given, const harness *setup, plan *made)
{
    if (given->questions && given->argument_count == 0)
        return true;
    variant_list all = pick_variants(setup->target, NULL);
    bool *marks = resize(NULL, all.count, sizeof *marks);
    for (size_t i = 0; i < all.count; i++)
        marks[i] = given->argument_count == 0 && is_evaluated_variant(&all.items[i]);
    bool is_good = true;
    for (int i = 0; is_good && i < given->argument_count; i++)
        is_good = mark_picked(setup->target, given->arguments[i], all, marks);
    if (is_good)
        add_trials(setup, all, marks, made);
    free(marks);
    free_variants(&all);
    return is_good;
}

static void add_task(plan *made, task added)
{
    /* The array doubles whenever its length is a power of two. */
    if ((made->task_count & (made->task_count - 1)) == 0)
        made->tasks = resize(made->tasks, 2 * made->task_count + 1, sizeof *made->tasks);
    made->tasks[made->task_count++] = added;
}

static void add_questions(const harness *setup, const question *list, plan *made)
{
    for (const question *asked = list; asked->topic; asked++) {
        if (can_ask(setup, asked))
            add_task(made, (task){TASK_QUESTION, .asked = asked});
    }
}

static void add_samples(const options *given, const harness *setup, trial *of, plan *made)
{
    /* The variants of a form differ in their samples, so few each are enough where there are many. */
    const size_t tries = 2 + (MAX_SAMPLES - 2) / gpusem_form_variant_count(of->variant.form, setup->target);
    const uint64_t own_seed =
        (given->seed << 32 | gpusem_form_id(of->variant.form)) * 1009 + of->variant.index;
    gpusem_insn *tried[MAX_SAMPLES];
    of->samples.first = made->task_count;
    for (size_t i = 0; i < tries; i++) {
        const task added = {TASK_SAMPLE, .of = of, .seed = i ? own_seed * MAX_SAMPLES + i : 0};
        tried[i] = instruction_of(setup, &added);
        size_t same = 0;
        while (same < i && strcmp(gpusem_insn_text(tried[same]), gpusem_insn_text(tried[i])) != 0)
            same++;
        if (same == i)
            add_task(made, added);
    }
    of->samples.end = made->task_count;
    for (size_t i = 0; i < tries; i++)
        gpusem_insn_free(tried[i]);
}

static void add_sweeps(const options *given, const harness *setup, trial *of, plan *made)
{
    const bool verifies = given->recover && !given->has_cases && of->uses_sfu;
    gpusem_insn *plain = sample_variant(setup->target, &of->variant, 0);
    const unsigned bits = counted_bits(plain);
    gpusem_insn_free(plain);
    const uint64_t total =
        (given->exhaustive || verifies) && bits <= MAX_COUNTED_BITS ? UINT64_C(1) << bits : 0;
    const uint64_t count = total < CASES_PER_SWEEP ? total : CASES_PER_SWEEP;
    of->sweeps.first = made->task_count;
    for (uint64_t first = 0; first < total; first += count)
        add_task(made, (task){TASK_SWEEP, .of = of, .first = first, .count = count});
    of->sweeps.end = made->task_count;
}

typedef struct ranked_trial {
    size_t rank;
    trial *of;
} ranked_trial;

/* The variants that verify a recovered table come before the most used. */
static size_t rank_of(const options *given, const harness *setup, const trial *of)
{
    if (given->recover && of->uses_sfu)
        return 0;
    gpusem_insn *plain = sample_variant(setup->target, &of->variant, 0);
    const char *text = gpusem_insn_text(plain);
    const size_t length = strcspn(text, " ");
    const char *const *used = most_used_variants;
    while (*used && (strncmp(*used, text, length) != 0 || (*used)[length] != '\0'))
        used++;
    gpusem_insn_free(plain);
    return 1 + (size_t)(used - most_used_variants);
}

static int compare_ranks(const void *left, const void *right)
{
    const ranked_trial *a = left;
    const ranked_trial *b = right;
    return a->rank != b->rank ? (a->rank > b->rank) - (a->rank < b->rank) : (a->of > b->of) - (a->of < b->of);
}

bool make_plan(const options *given, const harness *setup, plan *made)
{
    *made = (plan){0};
    if (!pick_trials(given, setup, made))
        return false;
    if (given->recover)
        add_task(made, (task){.kind = TASK_TABLE});
    if (given->questions || given->argument_count == 0) {
        add_questions(setup, questions, made);
        add_questions(setup, unit_questions, made);
    }
    ranked_trial *order = resize(NULL, made->trial_count, sizeof *order);
    for (size_t i = 0; i < made->trial_count; i++)
        order[i] = (ranked_trial){rank_of(given, setup, &made->trials[i]), &made->trials[i]};
    qsort(order, made->trial_count, sizeof *order, compare_ranks);
    for (size_t i = 0; i < made->trial_count; i++)
        add_samples(given, setup, order[i].of, made);
    for (size_t i = 0; i < made->trial_count; i++)
        add_sweeps(given, setup, order[i].of, made);
    free(order);
    return true;
}

void free_plan(plan *made)
{
    free(made->trials);
    free(made->tasks);
}

gpusem_insn *instruction_of(const harness *setup, const task *current)
{
    return sample_variant(setup->target, &current->of->variant, current->seed);
}

void write_kernels(FILE *out, const harness *setup, const plan *planned)
{
    size_t number = 0;
    write_module_head(out, setup->dialect);
    for (const trial *each = planned->trials; each < planned->trials + planned->trial_count; each++) {
        for (size_t i = each->samples.first; i < each->samples.end; i++) {
            gpusem_insn *insn = instruction_of(setup, &planned->tasks[i]);
            write_instruction_kernel(out, number++, insn);
            gpusem_insn_free(insn);
        }
    }
    for (size_t i = 0; i < planned->task_count; i++) {
        if (planned->tasks[i].kind == TASK_QUESTION)
            write_question_kernel(out, setup, number++, planned->tasks[i].asked);
    }
}
