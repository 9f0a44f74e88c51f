/* The GPU and the library side by side: which target matches the chip, and running both on the same cases. */
#ifndef CLI_HW_RIG_H
#define CLI_HW_RIG_H

#include "device.h"
#include "kernel.h"

typedef struct rig {
    device gpu;
    char target_name[32];
    ptx_dialect dialect;
    gpusem_target *target;
} rig;

/* Opens the GPU, unless only PTX is wanted, and the target. False after a report. */
bool open_rig(const options *given, rig *made);
void close_rig(rig *made);

/* Comment lines that name the chip, the driver, its ptxas and the library. */
void print_origin(FILE *out, const rig *setup);

/* One kernel for each instruction, numbered from 0. NULL on failure. */
cuda_module compile(const rig *setup, const gpusem_insn *const *insns, size_t count, complaint *why);

/* What one thread needs to run cases. Start from all zeros but for `setup`. */
typedef struct station {
    const rig *setup;
    device_memory memory;
    columns inputs;
    columns found;    /* by the GPU */
    columns expected; /* by the library */
    complaint why;
} station;

void close_station(station *at);

/* Fills in `found` from `inputs`. */
bool run_on_gpu(station *at, cuda_module module, size_t number, slot_list outputs);

#endif
