/* A trial is one variant's run on the GPU: its samples, their cases, and what came of them. */
#ifndef CLI_HW_TRIAL_H
#define CLI_HW_TRIAL_H

#include "../variants.h"
#include "verdict.h"

enum {
    MOST_SAMPLES = 16
};

typedef struct trial {
    gpusem_insn *samples[MOST_SAMPLES]; /* the plain one, then others with selectors, negations or tables */
    size_t sample_count;
    bool takes_all_inputs; /* after its usual cases */
    verdict_counts counts;
    char *differences; /* vector text, or NULL */
    char *recording;   /* the same */
} trial;

typedef struct trial_list {
    trial *items;
    size_t count;
} trial_list;

trial begin_trial(const gpusem_target *target, const picked_variant *variant, uint64_t seed);
void free_trial(trial *done);

/* Runs the usual cases of a few trials, from one module if that compiles. */
void run_trials(station *at, const options *given, trial_list group);

/* Runs the whole counted sequence of the plain sample, on every thread. */
void run_all_inputs(const rig *setup, const options *given, trial *current);

#endif
