/* A case of a GCN instruction: one wave, with its scalar registers, under EXEC. */
#include "case.h"
#include "describe.h"

void begin_wave_case(test_case *made)
{
    const name_list scalars =
        accessed_names(made->insn, GPUSEM_ACCESS_READ | GPUSEM_ACCESS_WRITE, 1U << GPUSEM_FILE_SCALAR);
    for (size_t i = 0; i < scalars.count; i++) {
        case_register *added = add_register(made, scalars.names[i]);
        const bool is_high_mask =
            added->is_word && !added->high && added->source_type && gpusem_type_bits(added->source_type) == 1;
        added->is_shared = true;
        added->is_word |= strcmp(added->name, "scc") != 0;
        added->is_optional =
            is_high_mask || strcmp(added->name, "mode") == 0 || strncmp(added->name, "exec", 4) == 0;
    }
}

wide_value value_before(const test_case *current, const case_register *of, unsigned lane)
{
    if (of->before.count > 0 || !of->is_shared)
        return value_in_lane(&of->before, lane);
    const uint64_t active = low_bits(current->lanes);
    if (strncmp(of->name, "exec", 4) == 0)
        return (wide_value){{strcmp(of->name, "exec_lo") == 0 ? active & UINT32_MAX : active >> 32, 0}};
    return (wide_value){{strcmp(of->name, "mode") == 0 ? GPUSEM_USUAL_MODE : 0, 0}};
}

/* A word for each lane, or in the first a mask or a scalar. */
typedef uint64_t column[MAX_LANES];

static ptrdiff_t load(test_case *current, const gpusem_slot *slot, column words)
{
    for (unsigned lane = 0; lane < MAX_LANES; lane++)
        words[lane] = value_of_slot(current, slot, lane);
    return slot->kind == GPUSEM_SLOT_PER_LANE ? sizeof *words : 0;
}

static void store(test_case *current, const gpusem_slot *slot, const column words)
{
    case_register *low = find_register(current, slot->name);
    case_register *high = slot->high_name ? find_register(current, slot->high_name) : NULL;
    for (unsigned lane = 0; lane < current->lanes; lane++) {
        const uint64_t word = words[slot->kind == GPUSEM_SLOT_PER_LANE ? lane : 0];
        low->after[lane] = (wide_value){{word & UINT32_MAX, 0}};
        if (high)
            high->after[lane] = (wide_value){{word >> 32, 0}};
    }
}

void run_wave_case(test_case *current, gpusem_engine engine)
{
    const gpusem_insn *insn = current->insn;
    const gpusem_slot exec = {.name = "exec_lo", .high_name = wave_lanes(insn) > 32 ? "exec_hi" : NULL};
    const bool is_masked = gpusem_insn_attribute(insn, GPUSEM_ATTRIBUTE_SCHEDULE) != GPUSEM_SCHEDULE_SCALAR &&
                           find_register(current, exec.name) &&
                           (!exec.high_name || find_register(current, exec.high_name));
    column inputs[MAX_SLOTS];
    column outputs[MAX_SLOTS];
    gpusem_source sources[MAX_SLOTS];
    gpusem_destination destinations[MAX_SLOTS];
    for (size_t i = 0; i < gpusem_insn_slot_count(insn, GPUSEM_INPUT); i++) {
        const gpusem_slot slot = slot_of(insn, GPUSEM_INPUT, i);
        sources[i] = (gpusem_source){inputs[i], load(current, &slot, inputs[i]), NULL};
    }
    const size_t output_count = gpusem_insn_slot_count(insn, GPUSEM_OUTPUT);
    for (size_t i = 0; i < output_count; i++) {
        const gpusem_slot slot = slot_of(insn, GPUSEM_OUTPUT, i);
        destinations[i] = (gpusem_destination){outputs[i], load(current, &slot, outputs[i]), NULL};
    }
    const uint64_t mask = is_masked ? value_of_slot(current, &exec, 0) : UINT64_MAX;
    gpusem_eval_lanes(insn, engine, sources, destinations, wave_lanes(insn), mask);
    current->active = slot_of(insn, GPUSEM_OUTPUT, 0).kind == GPUSEM_SLOT_PER_LANE ? mask : UINT64_MAX;
    for (size_t i = 0; i < output_count; i++) {
        const gpusem_slot slot = slot_of(insn, GPUSEM_OUTPUT, i);
        store(current, &slot, outputs[i]);
    }
}
