/* The native engine's DPP, v_permlane, v_readlane, v_writelane, v_mbcnt and member masks, and the old values
 * that survive them and a result that is part of its register. */
#include "lib/eval/eval.h"

static uint64_t lane_of(const void *array, const insn_port *port, size_t lane)
{
    return element_load((const char *)array + lane * port->bytes, port->bytes);
}

static uint64_t input_of(const gpusem_insn *insn, const lane_arrays *arrays, unsigned index, size_t lane)
{
    return lane_of(arrays->in[index], &insn->inputs[index], lane);
}

static unsigned first_of_wave(const gpusem_insn *insn, unsigned lane)
{
    return lane & -(unsigned)insn->wave.lanes;
}

static unsigned named_lane(const gpusem_insn *insn, const lane_arrays *arrays, unsigned lane)
{
    return first_of_wave(insn, lane) |
           ((unsigned)input_of(insn, arrays, insn->wave.lane, lane) & (insn->wave.lanes - 1U));
}

/* What v_permlane16 and its kin add to the first lane of a row. */
static unsigned selected_in_row(const gpusem_insn *insn, const lane_arrays *arrays, unsigned lane)
{
    const sem_wave *wave = &insn->wave;
    if (!wave->high_lanes)
        return wave->lane ? input_of(insn, arrays, wave->lane, lane) & 15 : 0;
    return input_of(insn, arrays, lane & 8 ? wave->high_lanes : wave->lane, lane) >> 4 * (lane & 7) & 15;
}

/* Replaces one input with `lanes` values, padded with zeros because kernels read whole warps. */
static void set_input(const gpusem_insn *insn, lane_arrays *arrays, unsigned index, const uint64_t *values,
                      unsigned lanes)
{
    const size_t bytes = insn->inputs[index].bytes;
    for (size_t lane = 0; lane < SEM_MAX_LANES; lane++)
        element_store(arrays->sources[index].bytes + lane * bytes, bytes, lane < lanes ? values[lane] : 0);
    arrays->in[index] = &arrays->sources[index];
}

/* The lane that the moved source comes from. It may be NO_LANE, or past the last lane. */
static unsigned origin_of(const gpusem_insn *insn, const lane_arrays *arrays, uint64_t active, unsigned lane)
{
    if (insn->meaning.crossing == SEM_CROSSING_READ)
        return named_lane(insn, arrays, lane);
    if (insn->meaning.crossing == SEM_CROSSING_FIRST) {
        const uint64_t own = active >> first_of_wave(insn, lane) & sem_ones(insn->wave.lanes);
        return first_of_wave(insn, lane) + (own ? (unsigned)__builtin_ctzll(own) : 0);
    }
    const unsigned origin = insn->dpp_sources[lane] + selected_in_row(insn, arrays, lane);
    return origin != NO_LANE && (insn->wave.dpp.fetches_inactive || (active >> origin & 1)) ? origin
                                                                                            : NO_LANE;
}

/* The usual case: whole words, in a whole wave or two. */
static void move_words(const gpusem_insn *insn, const lane_batch *batch, unsigned moved, lane_arrays *arrays)
{
    uint32_t words[SEM_MAX_LANES + 1];
    buffer *const to = &arrays->sources[moved];
    const uint64_t readable =
        (insn->wave.dpp.fetches_inactive ? UINT64_MAX : batch->active) & sem_ones(batch->lanes);
    const unsigned lanes = batch->lanes;
    const uint8_t *origins = insn->dpp_sources;
    uint8_t selected[SEM_MAX_LANES];
    if (insn->wave.lane) {
        for (unsigned lane = 0; lane < lanes; lane++)
            selected[lane] = (uint8_t)(origins[lane] + selected_in_row(insn, arrays, lane));
        origins = selected;
    }
    memcpy(words, arrays->in[moved], lanes * sizeof *words);
    words[SEM_MAX_LANES] = (uint32_t)port_input(&insn->inputs[moved], 0);
    uint64_t found = 0;
    for (unsigned lane = 0; lane < lanes; lane++) {
        const unsigned origin = origins[lane];
        const bool is_there = (origin < SEM_MAX_LANES) & readable >> origin % SEM_MAX_LANES;
        element_store(to->bytes + lane * sizeof *words, sizeof *words,
                      words[is_there ? origin : SEM_MAX_LANES]);
        found |= (uint64_t)is_there << lane;
    }
    arrays->computed &= insn->wave.dpp.bound_ctrl ? UINT64_MAX : found;
    arrays->in[moved] = to;
}

static void move_source(const gpusem_insn *insn, const lane_batch *batch, unsigned moved, lane_arrays *arrays)
{
    uint64_t values[SEM_MAX_LANES];
    const bool is_dpp = insn->meaning.crossing == SEM_CROSSING_DPP;
    if (is_dpp && insn->inputs[moved].bytes == 4 && batch->lanes % SEM_WARP == 0) {
        move_words(insn, batch, moved, arrays);
        return;
    }
    for (unsigned lane = 0; lane < batch->lanes; lane++) {
        const unsigned origin = origin_of(insn, arrays, batch->active, lane);
        const bool is_there = origin < batch->lanes;
        values[lane] = is_there ? input_of(insn, arrays, moved, origin) : port_input(&insn->inputs[moved], 0);
        if (!is_there && is_dpp && !insn->wave.dpp.bound_ctrl)
            arrays->computed &= ~(UINT64_C(1) << lane);
    }
    set_input(insn, arrays, moved, values, batch->lanes);
}

static void move_between_lanes(const gpusem_insn *insn, const lane_batch *batch, lane_arrays *arrays)
{
    for (unsigned left = insn->wave.moved; left; left &= left - 1)
        move_source(insn, batch, (unsigned)__builtin_ctz(left), arrays);
}

static void swap_between_lanes(const gpusem_insn *insn, const lane_batch *batch, lane_arrays *arrays)
{
    uint64_t values[2][SEM_MAX_LANES];
    for (unsigned lane = 0; lane < batch->lanes; lane++) {
        const unsigned origin = origin_of(insn, arrays, batch->active, lane);
        const bool is_lower = lane < insn->dpp_sources[lane];
        values[0][lane] = input_of(insn, arrays, 0, lane);
        values[1][lane] = input_of(insn, arrays, 1, lane);
        if (origin < batch->lanes || insn->wave.dpp.bound_ctrl)
            values[is_lower][lane] = origin < batch->lanes ? input_of(insn, arrays, !is_lower, origin) : 0;
    }
    set_input(insn, arrays, 0, values[0], batch->lanes);
    set_input(insn, arrays, 1, values[1], batch->lanes);
}

static void find_members(const gpusem_insn *insn, const lane_batch *batch, lane_arrays *arrays)
{
    const unsigned last = insn->meaning.op.inputs - 1U;
    uint64_t values[SEM_MAX_LANES];
    for (unsigned lane = 0; lane < batch->lanes; lane++)
        values[lane] = members_of(&insn->meaning, batch->active, lane, input_of(insn, arrays, last, lane));
    set_input(insn, arrays, last, values, batch->lanes);
}

static void count_lanes_below(const gpusem_insn *insn, unsigned lanes, lane_arrays *arrays)
{
    for (unsigned i = 0; i < insn->meaning.op.inputs; i++) {
        if (!has_modifier(&insn->inputs[i], SEM_MODIFIER_LANES_BELOW))
            continue;
        uint64_t values[SEM_MAX_LANES];
        for (unsigned lane = 0; lane < lanes; lane++)
            values[lane] = sem_ones(lane - first_of_wave(insn, lane)) >> insn->inputs[i].operand.field.first;
        set_input(insn, arrays, i, values, lanes);
    }
}

void gpusem_permute(const gpusem_insn *insn, lane_batch *batch, lane_arrays *arrays)
{
    arrays->computed = UINT64_MAX;
    switch ((enum sem_crossing)insn->meaning.crossing) {
    case SEM_CROSSING_NONE:
    case SEM_CROSSING_WARP:
        break;
    case SEM_CROSSING_POSITION:
        count_lanes_below(insn, batch->lanes, arrays);
        break;
    case SEM_CROSSING_DPP:
        arrays->computed = insn->dpp_enabled;
        move_between_lanes(insn, batch, arrays);
        break;
    case SEM_CROSSING_SWAP:
        swap_between_lanes(insn, batch, arrays);
        break;
    case SEM_CROSSING_FIRST:
    case SEM_CROSSING_READ:
        move_between_lanes(insn, batch, arrays);
        batch->active = sem_ones(batch->lanes);
        break;
    case SEM_CROSSING_WRITE:
        arrays->computed = 0;
        for (unsigned lane = 0; lane < batch->lanes; lane++)
            arrays->computed |= (uint64_t)(named_lane(insn, arrays, lane) == lane) << lane;
        batch->active = sem_ones(batch->lanes);
        break;
    case SEM_CROSSING_ACTIVE:
    case SEM_CROSSING_MEMBERS:
        find_members(insn, batch, arrays);
        break;
    }
}

static uint64_t old_value(const gpusem_insn *insn, const insn_port *port, const lane_arrays *arrays,
                          size_t lane)
{
    return port == insn->outputs && insn->wave.old ? input_of(insn, arrays, insn->wave.old, lane) : 0;
}

void gpusem_merge_old(const gpusem_insn *insn, const insn_port *port, const lane_arrays *arrays,
                      unsigned lanes, buffer *merged)
{
    const bit_field part = port->operand.select;
    const uint64_t preserved =
        has_modifier(port, SEM_MODIFIER_PRESERVE) ? ~(sem_ones(part.width) << part.first) : 0;
    if (port->is_plain && port->bits == 32 && !preserved && lanes % SEM_WARP == 0) {
        memcpy(merged, arrays->out[port->operand.from], lanes * sizeof(uint32_t));
        for (uint64_t left = ~arrays->computed & sem_ones(lanes); left; left &= left - 1) {
            const size_t lane = (size_t)__builtin_ctzll(left);
            element_store(merged->bytes + lane * sizeof(uint32_t), sizeof(uint32_t),
                          old_value(insn, port, arrays, lane));
        }
        return;
    }
    memset(merged, 0, sizeof *merged);
    for (size_t lane = 0; lane < lanes; lane++) {
        uint64_t value = old_value(insn, port, arrays, lane);
        if (arrays->computed >> lane & 1)
            value =
                (value & preserved) | port_output(port, lane_of(arrays->out[port->operand.from], port, lane));
        element_store(merged->bytes + lane * port->slot_bytes, port->slot_bytes, value);
    }
}
