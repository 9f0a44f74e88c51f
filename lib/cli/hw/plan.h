/* Chooses the trials of a run, and shares them out between threads. */
#ifndef CLI_HW_PLAN_H
#define CLI_HW_PLAN_H

#include "trial.h"

/* In the order of the tables. A comment says what is left out. False, after a report, if a pattern picks
 * nothing that can run. */
bool plan_trials(const options *given, const rig *setup, trial_list *planned);

void run_plan(const options *given, const rig *setup, trial_list planned);

void free_plan(trial_list *planned);

#endif
