#include "batch.h"

#include <stdlib.h>

slot_list slots_of(const gpusem_insn *insn, gpusem_direction direction)
{
    slot_list list = {.count = gpusem_insn_slot_count(insn, direction)};
    for (size_t i = 0; i < list.count; i++)
        list.slots[i] = slot_of(insn, direction, i);
    return list;
}

void shape_columns(columns *made, slot_list of, size_t cases)
{
    made->of = of;
    made->cases = (cases + WARP - 1) / WARP * WARP;
    made->stride = made->cases * sizeof(uint64_t);
    if (made->capacity < of.count * made->stride) {
        made->capacity = of.count * made->stride;
        made->bytes = memset(resize(made->bytes, made->capacity, 1), 0, made->capacity);
    }
}

void get_case(const columns *table, size_t index, uint64_t *values)
{
    for (size_t slot = 0; slot < table->of.count; slot++)
        values[slot] = get_cell(table, slot, index);
}

void set_case(const columns *table, size_t index, const uint64_t *values)
{
    for (size_t slot = 0; slot < table->of.count; slot++)
        set_cell(table, slot, index, values[slot]);
}

static void evaluate_warp(const gpusem_insn *insn, gpusem_engine engine, const columns *inputs,
                          const columns *results, size_t first)
{
    gpusem_source sources[MAX_SLOTS];
    gpusem_destination destinations[MAX_SLOTS];
    uint32_t source_masks[MAX_SLOTS] = {0};
    uint32_t result_masks[MAX_SLOTS] = {0};
    for (size_t i = 0; i < inputs->of.count; i++) {
        const gpusem_slot *slot = &inputs->of.slots[i];
        const unsigned char *lanes = cell(inputs, i, first);
        for (unsigned lane = 0; slot->bits == 1 && lane < WARP; lane++)
            source_masks[i] |= (uint32_t)lanes[lane] << lane;
        sources[i] = (gpusem_source){slot->bits == 1 ? (const void *)&source_masks[i] : lanes,
                                     (ptrdiff_t)slot_bytes(slot), NULL};
    }
    for (size_t i = 0; i < results->of.count; i++) {
        const gpusem_slot *slot = &results->of.slots[i];
        destinations[i] =
            (gpusem_destination){slot->bits == 1 ? (void *)&result_masks[i] : cell(results, i, first),
                                 (ptrdiff_t)slot_bytes(slot), NULL};
    }
    gpusem_status status = gpusem_eval_lanes(insn, engine, sources, destinations, WARP, UINT32_MAX);
    if (status != GPUSEM_OK)
        exit(input_error("cannot evaluate '%s': %s", gpusem_insn_text(insn), gpusem_status_text(status)));
    for (size_t i = 0; i < results->of.count; i++) {
        for (unsigned lane = 0; results->of.slots[i].bits == 1 && lane < WARP; lane++)
            *cell(results, i, first + lane) = result_masks[i] >> lane & 1;
    }
}

void evaluate_columns(const gpusem_insn *insn, gpusem_engine engine, const columns *inputs, columns *results)
{
    shape_columns(results, slots_of(insn, GPUSEM_OUTPUT), inputs->cases);
    for (size_t first = 0; first < inputs->cases; first += WARP)
        evaluate_warp(insn, engine, inputs, results, first);
}
