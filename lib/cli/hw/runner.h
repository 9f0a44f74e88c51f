/* The GPU and the library side by side, in one worker process, on the same cases. */
#ifndef CLI_HW_RUNNER_H
#define CLI_HW_RUNNER_H

#include "harness.h"

/* It lasts as long as its process. Where a call on it fails, `why` has the cause. */
typedef struct runner {
    const harness *setup;
    device gpu;
    columns inputs;
    columns found;    /* by the GPU */
    columns expected; /* by the library */
    failure_reason why;
} runner;

/* Runs an empty kernel too, so that no other is blamed for a GPU that runs nothing. */
bool open_runner(runner *at, const harness *setup, unsigned watchdog);

/* One kernel for each instruction, numbered from 0. NULL on failure. */
cuda_module compile(runner *at, const gpusem_insn *const *insns, size_t count);

/* Fills in `found` from `inputs`. */
bool run_on_gpu(runner *at, cuda_module module, size_t number, unsigned cluster_blocks, slot_list outputs);

#endif
