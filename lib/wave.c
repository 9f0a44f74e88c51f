/* The stages for what is more than a kernel between slots: MODE, other lanes, and old values that survive. */
#include "lib/stage.h"
#include "semantics/native/element.h"

typedef struct wave {
    const gpusem_insn *insn;
    stage_batch batch;
    uint64_t computed; /* the active lanes that get a result; the others keep their old value */
    const void *in[SEM_MAX_INPUTS];
    buffer sources[SEM_MAX_INPUTS];
    buffer routed;
    buffer results[SEM_MAX_OUTPUTS];
} wave;

static uint64_t lane_of(const void *array, const insn_port *port, size_t lane)
{
    return element_load((const char *)array + lane * port->bytes, port->bytes);
}

static uint64_t input_of(const wave *now, const insn_port *port, size_t lane)
{
    return lane_of(now->in[port - now->insn->inputs], port, lane);
}

static void gather_inputs(wave *now)
{
    for (unsigned i = 0; i < SEM_MAX_INPUTS; i++)
        now->in[i] = &now->sources[i];
    for (unsigned i = 0; i < now->insn->port_counts[GPUSEM_INPUT]; i++) {
        const insn_port *port = &now->insn->inputs[i];
        now->in[i] = now->insn->stages->gather(port, &now->batch, &now->sources[i]);
        for (unsigned lane = 0; (port->treatment & PORT_LANES_BELOW) && lane < now->batch.lanes; lane++)
            element_store(now->sources[i].bytes + (size_t)lane * port->bytes, port->bytes,
                          sem_ones(lane) >> port->part.first);
    }
}

/* The lane that the operand a comes from. It may be one that is not there. */
static unsigned origin_of(const wave *now, unsigned lane)
{
    const gpusem_insn *insn = now->insn;
    if (insn->meaning.crossing == CROSSING_PICK)
        return input_of(now, insn->wave.lane, lane) % WAVE_LANES;
    if (insn->meaning.crossing == CROSSING_FIRST)
        return now->batch.active ? (unsigned)__builtin_ctzll(now->batch.active) : 0;
    const unsigned origin = insn->wave.origins[lane];
    return origin != NO_LANE && (now->batch.active >> origin & 1) ? origin : NO_LANE;
}

static void move_between_lanes(wave *now)
{
    const gpusem_insn *insn = now->insn;
    const insn_port *port = insn->inputs;
    while (port < insn->inputs + insn->meaning.op.inputs - 1 &&
           insn->chosen.form->parameters[port->parameter].name[0] != 'a')
        port++;
    memset(&now->routed, 0, sizeof now->routed);
    for (unsigned lane = 0; lane < now->batch.lanes; lane++) {
        const unsigned origin = origin_of(now, lane);
        const bool is_there = origin < now->batch.lanes;
        element_store(now->routed.bytes + (size_t)lane * port->bytes, port->bytes,
                      is_there ? input_of(now, port, origin) : port_input(port, 0));
        if (!is_there && insn->wave.origins && !insn->wave.reads_zero)
            now->computed &= ~(UINT64_C(1) << lane);
    }
    now->in[port - insn->inputs] = &now->routed;
}

static void find_members(wave *now)
{
    const unsigned last = now->insn->meaning.op.inputs - 1U;
    for (unsigned lane = 0; lane < now->batch.lanes; lane++) {
        const uint64_t operand = input_of(now, &now->insn->inputs[last], lane);
        element_store(now->routed.bytes + (size_t)4 * lane, 4,
                      members_of(&now->insn->meaning, now->batch.active, lane, operand));
    }
    now->in[last] = &now->routed;
}

static void cross_lanes(wave *now)
{
    const unsigned crossing = now->insn->meaning.crossing;
    now->computed = crossing == CROSSING_ROUTE ? now->insn->wave.enabled : UINT64_MAX;
    if (crossing >= CROSSING_ACTIVE) {
        find_members(now);
        return;
    }
    if (crossing == CROSSING_PUT) {
        now->computed = 0;
        for (unsigned lane = 0; lane < now->batch.lanes; lane++)
            now->computed |= (uint64_t)(input_of(now, now->insn->wave.lane, lane) % WAVE_LANES == lane)
                             << lane;
    } else if (crossing > CROSSING_POSITION) {
        move_between_lanes(now);
    }
    if (crossing > CROSSING_ROUTE)
        now->batch.active = sem_ones(now->batch.lanes);
}

static uint64_t slot_value(const wave *now, unsigned output, unsigned lane)
{
    const gpusem_insn *insn = now->insn;
    const insn_port *port = &insn->outputs[output];
    const uint64_t old = output == 0 && insn->wave.old ? input_of(now, insn->wave.old, lane) : 0;
    if (!(now->computed >> lane & 1))
        return old;
    const void *array =
        port->treatment & PORT_FROM_INPUT ? now->in[port->source] : &now->results[port->source];
    const uint64_t value = port_output(port, lane_of(array, port, lane));
    return port->treatment & PORT_KEEPS ? value | (old & ~(sem_ones(port->part.width) << port->part.first))
                                        : value;
}

/* Every value is made before any is stored, since a destination may be a source. */
static void store_outputs(wave *now, uint64_t lanes)
{
    const gpusem_insn *insn = now->insn;
    const unsigned count = insn->port_counts[GPUSEM_OUTPUT];
    stage_batch chosen = now->batch;
    chosen.active = lanes;
    buffer values[SEM_MAX_OUTPUTS];
    const bool is_simple = !insn->meaning.extra_outputs && !insn->wave.old;
    for (unsigned i = 0; !is_simple && i < count; i++) {
        const size_t bytes = insn->outputs[i].slot_bytes;
        for (unsigned lane = 0; lane < WAVE_LANES; lane++)
            element_store(values[i].bytes + lane * bytes, bytes,
                          (lanes >> lane & 1) && insn->outputs[i].slot != NO_SLOT ? slot_value(now, i, lane)
                                                                                  : 0);
    }
    for (unsigned i = count; i-- > 0;) {
        const insn_port *port = &insn->outputs[i];
        const insn_port as_stored = {.slot = port->slot,
                                     .bits = port->slot_bits,
                                     .bytes = port->slot_bytes,
                                     .slot_bits = port->slot_bits,
                                     .slot_bytes = port->slot_bytes,
                                     .treatment = port->treatment,
                                     .is_plain = true,
                                     .is_uniform = port->is_uniform};
        if (port->slot != NO_SLOT)
            insn->stages->scatter(is_simple ? port : &as_stored, &chosen,
                                  is_simple ? &now->results[i] : &values[i]);
    }
}

/* A warp has one MODE, but each element of an array has its own. */
static uint64_t lanes_with_mode(const wave *now, uint64_t left, uint32_t *mode)
{
    const insn_port *port = now->insn->wave.mode;
    *mode = port && left ? (uint32_t)input_of(now, port, (size_t)__builtin_ctzll(left)) : 0;
    for (unsigned lane = 0; port && !now->batch.masks_are_bits && lane < now->batch.lanes; lane++)
        left &= ~((uint64_t)(input_of(now, port, lane) != *mode) << lane);
    return left;
}

void gpusem_wave_run(const gpusem_insn *insn, gpusem_engine engine, const stage_batch *batch)
{
    wave now;
    now.insn = insn;
    now.batch = *batch;
    gather_inputs(&now);
    cross_lanes(&now);
    void *out[SEM_MAX_OUTPUTS];
    for (unsigned i = 0; i < SEM_MAX_OUTPUTS; i++)
        out[i] = &now.results[i];
    uint64_t left = now.batch.active;
    do {
        uint32_t mode = 0;
        const uint64_t lanes = lanes_with_mode(&now, left, &mode);
        sem_op op = *operation_for(insn, engine);
        if (insn->wave.mode)
            gpusem_apply_mode(&insn->meaning, mode, &op);
        gpusem_stage_compute(insn, &op, engine, now.in, out, batch->lanes);
        store_outputs(&now, lanes);
        left &= ~lanes;
    } while (left);
}
