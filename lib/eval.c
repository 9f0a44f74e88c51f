/* The three shapes of evaluation: their checks, and the short path straight to a kernel. */
#include "lib/stage.h"

bool gpusem_engine_available(gpusem_engine engine)
{
#ifdef GPUSEM_WITH_REFERENCE
    if (engine == GPUSEM_ENGINE_REFERENCE)
        return true;
#endif
    return engine == GPUSEM_ENGINE_NATIVE;
}

static __attribute__((noinline)) gpusem_status run_as_one_lane(const gpusem_insn *insn, gpusem_engine engine,
                                                               const uint64_t *inputs, uint64_t *outputs)
{
    if (insn->meaning.crossing)
        return GPUSEM_ERROR_UNSUPPORTED;
    uint64_t values[2 * MAX_PORTS] = {0};
    uint64_t *const results = values + MAX_PORTS;
    gpusem_source sources[MAX_PORTS];
    gpusem_destination destinations[MAX_PORTS];
    for (unsigned i = 0; i < insn->slot_counts[GPUSEM_INPUT]; i++) {
        values[i] = inputs[i] & sem_ones(gpusem_insn_port(insn, GPUSEM_INPUT, i)->slot_bits);
        sources[i] = (gpusem_source){&values[i], 0, NULL};
    }
    for (unsigned i = 0; i < insn->slot_counts[GPUSEM_OUTPUT]; i++)
        destinations[i] = (gpusem_destination){&results[i], 0, NULL};
    insn->run(insn, engine, &(stage_batch){sources, destinations, 0, 1, 1, false, false});
    if (outputs)
        memcpy(outputs, results, insn->slot_counts[GPUSEM_OUTPUT] * sizeof *outputs);
    return GPUSEM_OK;
}

static __attribute__((noinline)) gpusem_status run_scalar(const gpusem_insn *insn, gpusem_engine engine,
                                                          const uint64_t *inputs, uint64_t *outputs)
{
    gpusem_status status = check_call(insn, engine, inputs, outputs);
    if (status != GPUSEM_OK)
        return status;
    if (!insn->is_scalar)
        return run_as_one_lane(insn, engine, inputs, outputs);
    insn->stages->evaluate_one(insn, engine, inputs, outputs);
    return GPUSEM_OK;
}

gpusem_status gpusem_eval(const gpusem_insn *insn, gpusem_engine engine, const uint64_t *inputs,
                          uint64_t *outputs)
{
    if (!insn || !insn->shortcuts.scalar || engine != GPUSEM_ENGINE_NATIVE || !inputs || !outputs)
        return run_scalar(insn, engine, inputs, outputs);
    insn->shortcuts.scalar(&insn->lean, inputs, outputs);
    return GPUSEM_OK;
}

static inline bool is_packed(const void *base, ptrdiff_t stride, const void *high, uint8_t bytes)
{
    return base && (((uintptr_t)stride ^ bytes) | (uintptr_t)high) == 0;
}

/* Runs the kernel on the caller's own arrays, if they are all contiguous. `count` is whole blocks. */
static inline __attribute__((always_inline)) bool run_in_place(const gpusem_insn *insn, gpusem_engine engine,
                                                               const gpusem_source *inputs,
                                                               const gpusem_destination *outputs,
                                                               size_t count)
{
    if (!insn || !insn->direct_inputs || engine != GPUSEM_ENGINE_NATIVE || !inputs || !outputs ||
        !is_packed(outputs->base, outputs->stride, outputs->high, insn->direct_bytes[0]))
        return false;
    const void *in[MAX_DIRECT_INPUTS];
#pragma GCC unroll 3
    for (unsigned i = 0; i < MAX_DIRECT_INPUTS; i++) {
        if (i > 0 && i == insn->direct_inputs)
            break;
        in[i] = inputs[i].base;
        if (!is_packed(in[i], inputs[i].stride, inputs[i].high, insn->direct_bytes[1 + i]))
            return false;
    }
    insn->kernel(&insn->lean, in, &outputs->base, count);
    return true;
}

static gpusem_status check_arrays(const gpusem_insn *insn, gpusem_engine engine, const stage_batch *batch,
                                  size_t count)
{
    gpusem_status status = check_call(insn, engine, batch->inputs, batch->outputs);
    if (status != GPUSEM_OK || count == 0)
        return status;
    for (const insn_port *port = insn->inputs; port < insn->inputs + insn->port_counts[GPUSEM_INPUT];
         port++) {
        if (port->slot == NO_SLOT)
            continue;
        const gpusem_source *from = &batch->inputs[port->slot];
        if (!from->base || (from->high && port->slot_bits != 64))
            return GPUSEM_ERROR_ARGUMENT;
    }
    for (const insn_port *port = insn->outputs; port < insn->outputs + insn->port_counts[GPUSEM_OUTPUT];
         port++) {
        if (port->slot == NO_SLOT)
            continue;
        const gpusem_destination *to = &batch->outputs[port->slot];
        bool lanes_collide = to->stride == 0 && count > 1 &&
                             !(batch->masks_are_bits && (port->slot_bits == 1 || port->is_uniform));
        if (!to->base || (to->high && port->slot_bits != 64) || lanes_collide)
            return GPUSEM_ERROR_ARGUMENT;
    }
    return GPUSEM_OK;
}

static gpusem_status run_lanes_staged(const gpusem_insn *insn, gpusem_engine engine,
                                      const gpusem_source *inputs, const gpusem_destination *outputs,
                                      unsigned lanes, uint64_t mask)
{
    if (lanes > STAGE_LANES)
        return GPUSEM_ERROR_ARGUMENT;
    const stage_batch batch = {inputs, outputs, 0, lanes, mask & sem_ones(lanes), true, false};
    gpusem_status status = check_arrays(insn, engine, &batch, lanes);
    if (status == GPUSEM_OK && (batch.active || (insn->runs_without_lanes && lanes > 0)))
        insn->run(insn, engine, &batch);
    return status;
}

static inline bool are_whole_blocks(unsigned lanes, uint64_t mask)
{
    return lanes - 1 < STAGE_LANES && lanes % NATIVE_BLOCK == 0 && ~mask << (64 - lanes) == 0;
}

/* Not inlined, so that the shortest path needs no frame. */
static __attribute__((noinline)) gpusem_status run_lanes(const gpusem_insn *insn, gpusem_engine engine,
                                                         const gpusem_source *inputs,
                                                         const gpusem_destination *outputs, unsigned lanes,
                                                         uint64_t mask)
{
    if (are_whole_blocks(lanes, mask) && run_in_place(insn, engine, inputs, outputs, lanes))
        return GPUSEM_OK;
    return run_lanes_staged(insn, engine, inputs, outputs, lanes, mask);
}

gpusem_status gpusem_eval_lanes(const gpusem_insn *insn, gpusem_engine engine, const gpusem_source *inputs,
                                const gpusem_destination *outputs, unsigned lanes, uint64_t mask)
{
    if (!insn || !insn->shortcuts.direct || engine != GPUSEM_ENGINE_NATIVE || !inputs || !outputs ||
        lanes != SEM_WARP || (uint32_t)mask != UINT32_MAX)
        return run_lanes(insn, engine, inputs, outputs, lanes, mask);
    /* All its operands have one size. The last stands in for any that it lacks. */
    const uint8_t bytes = insn->direct_bytes[0];
    const gpusem_source *last = &inputs[insn->direct_inputs - 1];
    const gpusem_source *second = inputs + (last != inputs);
    if (!is_packed(inputs->base, inputs->stride, inputs->high, bytes) ||
        !is_packed(second->base, second->stride, second->high, bytes) ||
        !is_packed(last->base, last->stride, last->high, bytes) ||
        !is_packed(outputs->base, outputs->stride, outputs->high, bytes))
        return run_lanes(insn, GPUSEM_ENGINE_NATIVE, inputs, outputs, SEM_WARP, UINT32_MAX);
    return (gpusem_status)insn->shortcuts.direct(&insn->lean, inputs->base, second->base, last->base,
                                                 outputs->base, SEM_WARP);
}

gpusem_status gpusem_eval_array(const gpusem_insn *insn, gpusem_engine engine, const gpusem_source *inputs,
                                const gpusem_destination *outputs, size_t count)
{
    stage_batch batch = {.inputs = inputs, .outputs = outputs};
    size_t whole_blocks = count - count % NATIVE_BLOCK;
    if (whole_blocks > 0 && run_in_place(insn, engine, inputs, outputs, whole_blocks)) {
        batch.first = whole_blocks;
    } else {
        gpusem_status status = check_arrays(insn, engine, &batch, count);
        if (status != GPUSEM_OK)
            return status;
    }
    for (; batch.first < count; batch.first += batch.lanes) {
        batch.lanes = count - batch.first < STAGE_LANES ? (unsigned)(count - batch.first) : STAGE_LANES;
        batch.active = sem_ones(batch.lanes);
        insn->run(insn, engine, &batch);
    }
    return GPUSEM_OK;
}
