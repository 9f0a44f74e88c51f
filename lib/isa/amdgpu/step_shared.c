/* The updates of shared memory that do not take one address and one value from each lane. */
#include "lib/isa/amdgpu/step.h"

/* ds_append and ds_consume count the active lanes once, and give each the old value. M0 is the counter's
 * address here, and no limit. */
static void count_lanes(step_state *step)
{
    const unsigned first = first_lane(step->lanes);
    const location count = {HOME_NONE, 32, 0, (uint64_t)__builtin_popcountll(step->lanes)};
    update what = {.sources = {gpusem_pieces_from(count, 1, &step->insn->meaning)}, .source_count = 1};
    memory_access access;
    begin_access(step, &access, SPACE_SHARED, 4);
    access.mask &= UINT64_C(1) << first;
    access.addresses[first] = gpusem_gcn_shared_base(step) + setting_of(step, ROLE_OFFSET);
    gpusem_gcn_update(step, &access, &what);
    if (step->outcome->kind != GPUSEM_OUTCOME_FAULT)
        gpusem_write_all(step, gpusem_gcn_locate(step, ROLE_D, NULL),
                         element_load(access.data + (size_t)4 * first, 4));
}

/* No register is written before both exchanges are made, since the result may overlap the sources. */
static void exchange_twice(step_state *step)
{
    const meaning *of = &step->insn->meaning;
    const pieces result = gpusem_gcn_pieces(step, ROLE_D);
    const unsigned words = result.count / 2;
    memory_access halves[2];
    for (unsigned i = 0; i < 2; i++) {
        update what = {.sources = {gpusem_gcn_pieces(step, i ? ROLE_C : ROLE_B)}, .source_count = 1};
        if (gpusem_gcn_begin_access(step, &halves[i], 4 * words, 4 * words * i))
            gpusem_gcn_update(step, &halves[i], &what);
        if (step->outcome->kind == GPUSEM_OUTCOME_FAULT)
            return;
    }
    for (unsigned i = 0; i < 2; i++) {
        const pieces half = gpusem_pieces_from(result.of[(size_t)i * words], words, of);
        gpusem_data_to_registers(step, &halves[i], &half);
    }
}

/* The source is in memory too, a signed 15-bit number of words away. That number is in the offset, or, if the
 * offset's top bit is set, above the 17 bits of the address. */
static void update_from_memory(step_state *step)
{
    const meaning *of = &step->insn->meaning;
    const uint32_t offset = setting_of(step, ROLE_OFFSET);
    const uint64_t limit = gpusem_gcn_shared_limit(step);
    const unsigned bytes = 4U * of->source_words;
    memory_access updated;
    memory_access source;
    begin_access(step, &updated, SPACE_SHARED, bytes);
    begin_access(step, &source, SPACE_SHARED, bytes);
    EACH_LANE (lane, step->lanes) {
        const uint64_t given = gpusem_read_lane(step, gpusem_gcn_locate(step, ROLE_A, NULL), (unsigned)lane);
        const uint64_t distance = ((offset >> 15 ? given >> 17 : offset) ^ 0x4000) - 0x4000;
        updated.addresses[lane] = offset >> 15 ? given & sem_ones(17) : given;
        source.addresses[lane] = (uint32_t)(updated.addresses[lane] + 4 * distance);
        keep_if(&updated, lane, updated.addresses[lane] + bytes <= limit);
        keep_if(&source, lane, source.addresses[lane] + bytes <= limit);
    }
    if (!gpusem_transfer_data(step, &source, 0))
        return;
    /* An update takes its source from registers, so what was loaded poses as a register file. */
    gpusem_warp loaded = *step->warp;
    loaded.registers = source.data;
    loaded.register_stride = 4;
    loaded.lane_stride = bytes;
    step_state on_loaded = *step;
    on_loaded.warp = &loaded;
    const location first = {HOME_LANES, 32, 0, 0};
    update what = {.sources = {gpusem_pieces_from(first, of->source_words, of)}, .source_count = 1};
    gpusem_gcn_update(&on_loaded, &updated, &what);
}

void gpusem_gcn_update_shared(step_state *step)
{
    (step->insn->meaning.stride  ? exchange_twice
     : has_operand(step, ROLE_A) ? update_from_memory
                                 : count_lanes)(step);
}
