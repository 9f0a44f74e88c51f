/* Steps an instruction that computes: its slots are the warp's registers, in place. */
#include "lib/eval/eval.h"
#include "lib/step/step.h"
#include "semantics/native/element.h"

enum {
    MAX_FETCHED = 4 /* special registers, constants and symbols */
};

typedef struct binding {
    gpusem_source sources[SEM_MAX_OPERANDS];
    gpusem_destination destinations[SEM_MAX_OPERANDS];
    lane_words fetched[MAX_FETCHED];
    unsigned fetch_count;
} binding;

static bool is_indexed(const step_state *step)
{
    return arch_of(step->insn)->has_exec && is_indexing(step->insn, step->warp) &&
           !runs_once(&step->insn->meaning);
}

/* Of a move, whose source is the first of the four operands that can be indexed, and its result the last. */
static uint32_t index_of(const step_state *step, const insn_port *port)
{
    const uint32_t m0 = step->warp->uniforms[GPUSEM_SCALAR_M0];
    const unsigned operand = port < step->insn->outputs ? 0 : 3;
    return port->home == HOME_LANES && (m0 >> (FIRST_INDEXED_OPERAND + operand) & 1) ? m0 & INDEX_BITS : 0;
}

/* False if M0-relative indexing goes past the register file. */
static bool find_register(const step_state *step, const insn_port *port, gpusem_destination *found)
{
    const gpusem_warp *warp = step->warp;
    const bit_field by = port->displacement;
    const uint64_t added = by.width ? warp->uniforms[GPUSEM_SCALAR_M0] >> by.first & sem_ones(by.width)
                           : is_indexed(step) ? index_of(step, port)
                                              : 0;
    const uint64_t number = port->number + added;
    const bool is_wide = port->slot_bits > 32;
    if (added && number + is_wide >= (port->home == HOME_LANES ? 256 : GPUSEM_SCALAR_FLAT_SCRATCH))
        return false;
    if (port->home == HOME_LANES)
        *found = (gpusem_destination){word_at(warp, (uint32_t)number), warp->lane_stride,
                                      is_wide ? word_at(warp, (uint32_t)number + 1) : NULL};
    else
        *found = (gpusem_destination){&(port->home == HOME_MASK ? warp->predicates : warp->uniforms)[number],
                                      0, NULL};
    return true;
}

gpusem_special gpusem_special_of(const gpusem_insn *insn, const insn_port *port)
{
    const isa_tables *tables = insn->target->tables;
    const table_special *known = FIND_NAMED(span_of(port->name), tables->specials, tables->special_count);
    const gpusem_special other = {
        .size = sizeof other, .name = port->name, .type = port->type, .changes = insn->meaning.effects != 0};
    return known ? describe_special(known) : other;
}

static bool fetch_special(step_state *step, const insn_port *port, uint64_t *values)
{
    if (!gpusem_read_special(step, gpusem_special_of(step->insn, port), values))
        return false;
    if (step->insn->meaning.uniform)
        values[0] = values[first_lane(step->lanes)];
    uint64_t mask = 0;
    for (unsigned lane = 0; port->slot_bits == 1 && lane < step->warp->lanes; lane++)
        mask |= (values[lane] & 1) << lane;
    values[0] = port->slot_bits == 1 ? mask : values[0];
    return true;
}

static bool fetch_constant(step_state *step, const insn_port *port, uint64_t *value)
{
    const uint64_t address = port->number & 0xffffff;
    return fetch_from_bank(step->warp, port, value) ||
           gpusem_fault_at(step, address % port->slot_bytes ? GPUSEM_FAULT_MISALIGNED : GPUSEM_FAULT_REFUSED,
                           step->lanes, SPACE_CONST, address);
}

static bool bind_input(step_state *step, const insn_port *port, binding *bound)
{
    gpusem_source *source = &bound->sources[port->slot];
    if (port->home <= HOME_UNIFORM) {
        gpusem_destination found;
        if (!find_register(step, port, &found)) {
            unsupported(step);
            return false;
        }
        *source = (gpusem_source){found.base, found.stride, found.high};
        return true;
    }
    uint64_t *values = bound->fetched[bound->fetch_count++ % MAX_FETCHED];
    *source = (gpusem_source){values, port->home == HOME_SPECIAL ? sizeof *values : 0, NULL};
    if (port->home == HOME_SYMBOL)
        *values = symbol_address(step, port->number);
    return port->home == HOME_SYMBOL ||
           (port->home == HOME_BANK ? fetch_constant : fetch_special)(step, port, values);
}

static bool bind(step_state *step, binding *bound)
{
    const gpusem_insn *insn = step->insn;
    bound->fetch_count = 0;
    for (unsigned i = 0; i < insn->port_counts[GPUSEM_INPUT]; i++) {
        if (insn->inputs[i].slot != NO_SLOT && !bind_input(step, &insn->inputs[i], bound))
            return false;
    }
    for (unsigned i = 0; i < insn->port_counts[GPUSEM_OUTPUT]; i++) {
        const insn_port *port = &insn->outputs[i];
        if (port->slot != NO_SLOT && !find_register(step, port, &bound->destinations[port->slot])) {
            unsupported(step);
            return false;
        }
    }
    return true;
}

/* The lanes that have to execute the instruction together. */
static uint64_t members_needed(const step_state *step, const binding *bound)
{
    const gpusem_insn *insn = step->insn;
    if (insn->meaning.crossing != SEM_CROSSING_MEMBERS)
        return insn->meaning.op.code == SEM_CODE_MATRIX || insn->meaning.op.code == SEM_CODE_TRANSPOSE
                   ? UINT64_MAX
                   : 0;
    const insn_port *port = &insn->inputs[insn->meaning.op.inputs - 1];
    if (port->slot == NO_SLOT)
        return port->constant;
    const gpusem_source *masks = &bound->sources[port->slot];
    uint64_t needed = 0;
    EACH_LANE (lane, step->lanes)
        needed |=
            port_input(port, element_load((const char *)masks->base + (ptrdiff_t)lane * masks->stride, 4));
    return needed;
}

/* PTX fills a register that is wider than the result with its sign, or with zeros. */
static void widen(const step_state *step, const insn_port *port)
{
    const uint64_t sign = (uint64_t)(port->type->kind == GPUSEM_TYPE_SIGNED) << (port->slot_bits - 1);
    const location narrow = {HOME_LANES, port->slot_bits, port->number, 0};
    EACH_LANE (lane, step->lanes) {
        const uint64_t value = (gpusem_read_lane(step, narrow, (unsigned)lane) ^ sign) - sign;
        gpusem_write_lane(step, (location){HOME_LANES, port->declared_bits, port->number, 0}, (unsigned)lane,
                          value);
        if (port->declared_bits > 64)
            gpusem_write_lane(step, (location){HOME_LANES, 64, port->number + 2, 0}, (unsigned)lane,
                              sign ? -(value >> 63) : 0);
    }
}

void gpusem_step_operation(step_state *step)
{
    const gpusem_insn *insn = step->insn;
    binding bound;
    /* Compilers index only moves. The manuals number other instructions' operands irregularly. */
    const bool is_move = insn->meaning.op.code == SEM_CODE_MOVE && insn->port_counts[GPUSEM_INPUT] == 1 &&
                         !insn->meaning.crossing;
    if (!insn->kernel || insn->meaning.atomic_count || (!is_move && is_indexed(step))) {
        unsupported(step);
        return;
    }
    if ((!step->lanes && !arch_of(insn)->has_exec) || !bind(step, &bound))
        return;
    if (insn->meaning.crossing && !arch_of(insn)->has_exec &&
        !gpusem_have_converged(step, members_needed(step, &bound), GPUSEM_OUTCOME_CONVERGE))
        return;
    lane_batch batch = {.inputs = bound.sources,
                        .outputs = bound.destinations,
                        .lanes = runs_once(&insn->meaning) ? 1 : step->warp->lanes,
                        .active = runs_once(&insn->meaning) ? 1 : step->lanes,
                        .masks_are_bits = true,
                        .has_words = true};
    if (batch.active || insn->runs_without_lanes)
        evaluate_batch(insn, step->engine, &batch);
    if (insn->outputs->declared_bits && insn->outputs->declared_bits > insn->outputs->type->bits)
        widen(step, insn->outputs);
}
