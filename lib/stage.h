/* The shared stages around a kernel: strides, split halves, lane masks, tails and immediates. */
#ifndef LIB_STAGE_H
#define LIB_STAGE_H

#include "lib/insn.h"

enum {
    STAGE_LANES = 64
};

/* Up to STAGE_LANES lanes of a call. */
typedef struct stage_batch {
    const gpusem_source *inputs;
    const gpusem_destination *outputs;
    size_t first;
    unsigned lanes;
    uint64_t active;
    bool masks_are_bits; /* otherwise a byte per lane */
} stage_batch;

/* For an instruction and an engine that are known to evaluate, and valid arrays. */
void gpusem_stage_run(const gpusem_insn *insn, gpusem_engine engine, const stage_batch *batch);

#endif
