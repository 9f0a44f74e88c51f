/* Compares the engines on AMD's cross-lane instructions: on whole waves, under many values of EXEC. The waves
 * are cases of a vector file, so that `check` replays a mismatch as it was. */
#include "batch.h"
#include "case.h"
#include "compare.h"

#include <stdlib.h>
#include <string.h>

/* All lanes, the lowest or the highest few, or a scattered half. */
static uint64_t exec_of_wave(uint64_t number, unsigned lanes)
{
    const uint64_t noise = (number + 1) * UINT64_C(0x9e3779b97f4a7c15);
    const uint64_t masks[] = {UINT64_MAX, noise, low_bits((unsigned)(noise >> 58) % lanes),
                              ~low_bits((unsigned)(noise >> 58) % lanes)};
    return masks[number % 4] & low_bits(lanes);
}

static void set_word(case_register *to, unsigned lane, uint64_t value)
{
    if (!to)
        return;
    to->before.count = lane + 1;
    to->before.lanes[lane] = (wide_value){{value & UINT32_MAX, 0}};
}

static void set_pair(test_case *wave, const char *low, const char *high, unsigned lane, uint64_t value)
{
    set_word(find_register(wave, low), lane, value);
    set_word(high ? find_register(wave, high) : NULL, lane, value >> 32);
}

/* From one value per slot, lane after lane. A scalar register takes the first lane's. */
static void fill_wave(test_case *wave, const uint64_t *inputs, uint64_t exec)
{
    const size_t count = gpusem_insn_slot_count(wave->insn, GPUSEM_INPUT);
    wave->lanes = wave_lanes(wave->insn);
    for (size_t i = 0; i < count; i++) {
        const gpusem_slot slot = slot_of(wave->insn, GPUSEM_INPUT, i);
        uint64_t mask = 0;
        for (unsigned lane = 0; lane < (slot.kind == GPUSEM_SLOT_UNIFORM ? 1 : wave->lanes); lane++) {
            mask |= (inputs[lane * count + i] & 1) << lane;
            if (slot.kind != GPUSEM_SLOT_LANE_MASK)
                set_pair(wave, slot.name, slot.high_name, lane, inputs[lane * count + i]);
        }
        if (slot.kind == GPUSEM_SLOT_LANE_MASK)
            set_pair(wave, slot.name, slot.high_name, 0, mask);
    }
    set_pair(wave, "exec_lo", "exec_hi", 0, exec);
}

static void print_values(FILE *out, const test_case *wave, bool are_results)
{
    for (const case_register *each = wave->registers; each < wave->registers + wave->register_count; each++) {
        const unsigned count = !are_results         ? each->before.count
                               : !each->result_type ? 0
                               : each->is_shared    ? 1
                                                    : wave->lanes;
        for (unsigned lane = 0; lane < count; lane++) {
            fprintf(out, lane ? "," : " %s=", each->name);
            print_bits(out, are_results ? each->after[lane] : each->before.lanes[lane],
                       strcmp(each->name, "scc") ? 32 : 1);
        }
    }
}

static bool have_same_results(const test_case *left, const test_case *right)
{
    for (size_t i = 0; i < left->register_count && left->registers[i].result_type; i++) {
        if (memcmp(left->registers[i].after, right->registers[i].after, left->lanes * sizeof(wide_value)) !=
            0)
            return false;
    }
    return true;
}

bool is_amd_cross_lane(const gpusem_insn *insn)
{
    return gpusem_insn_attribute(insn, GPUSEM_ATTRIBUTE_CROSS_LANE) && runs_under_exec(insn);
}

char *compare_waves(const mismatch_place *place, const uint64_t *inputs, size_t count)
{
    test_case *by_engine = resize(NULL, 2, sizeof *by_engine);
    const size_t slots = gpusem_insn_slot_count(place->insn, GPUSEM_INPUT);
    const unsigned lanes = wave_lanes(place->insn);
    char *report = NULL;
    for (size_t first = 0; !report && first < count; first += lanes) {
        for (gpusem_engine engine = GPUSEM_ENGINE_NATIVE; engine <= GPUSEM_ENGINE_REFERENCE; engine++) {
            begin_case(&by_engine[engine], place->insn);
            fill_wave(&by_engine[engine], inputs + first * slots,
                      exec_of_wave((place->number + first) / lanes, lanes));
            run_case(&by_engine[engine], engine);
        }
        if (have_same_results(&by_engine[GPUSEM_ENGINE_NATIVE], &by_engine[GPUSEM_ENGINE_REFERENCE]))
            continue;
        size_t length = 0;
        FILE *out = begin_text(&report, &length);
        print_mismatch_head(out, place, first);
        print_values(out, &by_engine[GPUSEM_ENGINE_NATIVE], true);
        print_mismatch_insn(out, place);
        print_values(out, &by_engine[GPUSEM_ENGINE_REFERENCE], false);
        fputs(" ->", out);
        print_values(out, &by_engine[GPUSEM_ENGINE_REFERENCE], true);
        fputc('\n', out);
        end_text(out);
    }
    free(by_engine);
    return report;
}
