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

typedef struct buffer {
    _Alignas(32) unsigned char bytes[STAGE_LANES * sizeof(uint64_t)];
} buffer;

/* The port's lanes as a kernel takes them: in place if they already are, or else in the buffer. */
const void *gpusem_stage_gather(const insn_port *shared_port, const stage_batch *batch, buffer *to);

/* Stores the batch's active lanes in the port's slot. */
void gpusem_stage_scatter(const insn_port *port, const stage_batch *batch, const buffer *from);

/* Runs `op`, which is the instruction's own or that with MODE applied. */
void gpusem_stage_compute(const gpusem_insn *insn, const sem_op *op, gpusem_engine engine,
                          const void *const *in, void *const *out, unsigned count);

/* The same as gpusem_stage_run(), for an instruction that `needs_wave`. */
void gpusem_wave_run(const gpusem_insn *insn, gpusem_engine engine, const stage_batch *batch);

/* The operation as that value of MODE makes it. */
sem_op gpusem_apply_mode(const meaning *of, uint32_t mode);

/* For an instruction and an engine that are known to evaluate, and valid arrays. */
void gpusem_stage_run(const gpusem_insn *insn, gpusem_engine engine, const stage_batch *batch);

#endif
