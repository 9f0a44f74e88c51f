#include "plan.h"

#include "../digest.h"
#include "../progress.h"
#include "../workers.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    MOST_COUNTED_BITS = 32,
    TRIALS_PER_MODULE = 32,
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

/* Whether it is only bounded on the target that has no coefficients. */
static bool uses_sfu(const gpusem_target *without_table, const picked_variant *variant)
{
    gpusem_insn *insn = sample_variant(without_table, variant, 0);
    bool is_bounded = gpusem_insn_attribute(insn, GPUSEM_ATTRIBUTE_GRADE) == GPUSEM_GRADE_BOUNDED;
    gpusem_insn_free(insn);
    return is_bounded;
}

static void add_trials(const options *given, const rig *setup, variant_list all, const bool *marks,
                       trial_list *planned)
{
    const gpusem_target_options no_table = {.size = sizeof no_table, .sfu_table = ""};
    gpusem_target *without_table = NULL;
    gpusem_target_open(setup->target_name, &no_table, &without_table, NULL);
    size_t too_new = 0;
    size_t remote = 0;
    planned->items = resize(NULL, all.count, sizeof *planned->items);
    for (const picked_variant *variant = all.items; variant < all.items + all.count; variant++) {
        if (!marks[variant - all.items])
            continue;
        if (gpusem_insn_attribute(variant->plain, GPUSEM_ATTRIBUTE_ISA_VERSION) > setup->dialect.version) {
            too_new++;
            continue;
        }
        if (!has_kernel(variant->plain)) {
            remote++;
            continue;
        }
        trial *added = &planned->items[planned->count++];
        *added = begin_trial(setup->target, variant, given->seed);
        bool verifies = given->recover && !given->has_cases && uses_sfu(without_table, variant);
        added->takes_all_inputs =
            (given->exhaustive || verifies) && counted_bits(variant->plain) <= MOST_COUNTED_BITS;
    }
    gpusem_target_free(without_table);
    if (remote && !given->ptx)
        printf("# Left out: %zu reductions whose end one block cannot wait for\n", remote);
    if (too_new)
        printf("# Left out: %zu variants that need a newer PTX than the driver's\n", too_new);
}

bool plan_trials(const options *given, const rig *setup, trial_list *planned)
{
    *planned = (trial_list){0};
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
        add_trials(given, setup, all, marks, planned);
    free(marks);
    free_variants(&all);
    return is_good;
}

typedef struct queue {
    const options *given;
    const rig *setup;
    pthread_mutex_t lock; /* guards all that follows */
    trial_list left;
    progress bar;
} queue;

static void *work(void *context)
{
    queue *shared = context;
    station at = {.setup = shared->setup};
    pthread_mutex_lock(&shared->lock);
    while (shared->left.count > 0) {
        trial_list group = shared->left;
        group.count = group.count < TRIALS_PER_MODULE ? group.count : TRIALS_PER_MODULE;
        shared->left = (trial_list){group.items + group.count, shared->left.count - group.count};
        pthread_mutex_unlock(&shared->lock);
        run_trials(&at, shared->given, group);
        pthread_mutex_lock(&shared->lock);
        progress_advance(&shared->bar, group.count);
    }
    pthread_mutex_unlock(&shared->lock);
    close_station(&at);
    return NULL;
}

void run_plan(const options *given, const rig *setup, trial_list planned)
{
    queue shared = {given, setup, PTHREAD_MUTEX_INITIALIZER, planned, progress_begin(planned.count)};
    run_workers(given->jobs, work, &shared);
    progress_hide(&shared.bar);
    for (trial *each = planned.items; each < planned.items + planned.count; each++) {
        if (each->takes_all_inputs && worst_verdict(&each->counts) != VERDICT_NOT_RUN)
            run_all_inputs(setup, given, each);
    }
}

void free_plan(trial_list *planned)
{
    while (planned->count > 0)
        free_trial(&planned->items[--planned->count]);
    free(planned->items);
}
