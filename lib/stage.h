/* The shared stages around a kernel: strides, split halves, lane masks, tails and immediates. */
#ifndef LIB_STAGE_H
#define LIB_STAGE_H

#include "lib/insn.h"

#include <gpusem/step.h>

enum {
    STAGE_LANES = 64
};

/* Up to STAGE_LANES lanes of a call. */
struct stage_batch {
    const gpusem_source *inputs;
    const gpusem_destination *outputs;
    size_t first;
    unsigned lanes;
    uint64_t active;
    bool masks_are_bits; /* otherwise a byte per lane */
    bool has_words;      /* a lane's value that is narrower than 32 bits has all of them */
};

typedef struct buffer {
    _Alignas(32) unsigned char bytes[STAGE_LANES * sizeof(uint64_t)];
} buffer;

/* Those of one CPU level. */
struct stages {
    /* The port's lanes as a kernel takes them: in place if they already are, or else in the buffer. */
    const void *(*gather)(const insn_port *port, const stage_batch *batch, buffer *to);
    /* Stores the batch's active lanes in the port's slot. */
    void (*scatter)(const insn_port *port, const stage_batch *batch, const void *from);
    stage_function *run;
    /* As gpusem_eval(), where `is_scalar` holds. */
    void (*evaluate_one)(const gpusem_insn *insn, gpusem_engine engine, const uint64_t *inputs,
                         uint64_t *outputs);
    /* Steps up to the first instruction that needs more, and counts them. The first has to suit the warp,
     * whose lanes are 32 or 64 consecutive words. */
    size_t (*step_quickly)(const gpusem_insn *const *insns, size_t count, const gpusem_warp *warp);
};

extern const stages gpusem_native_stages_baseline, gpusem_native_stages_avx2;

static inline const sem_op *operation_for(const gpusem_insn *insn, gpusem_engine engine)
{
    return engine == GPUSEM_ENGINE_NATIVE ? &insn->lean : &insn->meaning.op;
}

/* Runs `op`, which is the instruction's own or that with MODE applied. */
void gpusem_stage_compute(const gpusem_insn *insn, const sem_op *op, gpusem_engine engine,
                          const void *const *in, void *const *out, unsigned count);

stage_function gpusem_wave_run, gpusem_matrix_run, gpusem_update_run;

/* Finds each register's place in its matrix. */
void gpusem_plan_tiles(gpusem_insn *insn);

/* Fills in D from the arrays of semantics/matrix.h. */
typedef void matrix_function(const gpusem_insn *insn, const void *context, const void *const *in, void *d,
                             uint32_t illegal_rows);

/* Calls the function on each warp's matrices, and stores D. */
void gpusem_matrix_stage(const gpusem_insn *insn, const stage_batch *batch, matrix_function *function,
                         const void *context);

void gpusem_multiply(const sem_op *op, native_kernel *kernel, gpusem_engine engine, const void *const *in,
                     void *d);

/* The lanes of its own warp that take part with this one, given its mask operand if there is one. */
static inline uint32_t members_of(const meaning *of, uint64_t active, unsigned lane, uint64_t operand)
{
    const uint64_t named = of->crossing == CROSSING_MEMBERS ? operand : UINT64_MAX;
    return (uint32_t)(named & active >> (lane - lane % SEM_WARP)) | UINT32_C(1) << lane % SEM_WARP;
}

/* The checks that every way of evaluating has. */
static inline gpusem_status check_call(const gpusem_insn *insn, gpusem_engine engine, const void *inputs,
                                       const void *outputs)
{
    if (!insn || (unsigned)engine > GPUSEM_ENGINE_REFERENCE || (!inputs && insn->slot_counts[GPUSEM_INPUT]) ||
        (!outputs && insn->slot_counts[GPUSEM_OUTPUT]))
        return GPUSEM_ERROR_ARGUMENT;
    return insn->kernel && gpusem_engine_available(engine) ? GPUSEM_OK : GPUSEM_ERROR_UNSUPPORTED;
}

/* From one value per slot, to one for each of `count` ports. */
static inline void values_to_ports(const insn_port *first, unsigned count, const uint64_t *values,
                                   uint64_t *ports)
{
    for (unsigned i = 0; i < count; i++)
        ports[i] = port_input(&first[i], first[i].slot == NO_SLOT ? 0 : values[first[i].slot]);
}

static inline void ports_to_values(const insn_port *first, unsigned count, const uint64_t *ports,
                                   uint64_t *values)
{
    for (unsigned i = 0; i < count; i++) {
        if (first[i].slot != NO_SLOT)
            values[first[i].slot] = port_output(&first[i], ports[i]);
    }
}

/* Makes of the instruction's operation what that value of MODE does. */
void gpusem_apply_mode(const meaning *of, uint32_t mode, sem_op *op);

#endif
