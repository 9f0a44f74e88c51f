/* One instruction, lane by lane: read the sources, from whichever lane; compute; write the results. */
#include "semantics/reference/instruction.h"

#include "semantics/reference/reference.h"

enum {
    NO_LANE = -1
};

static bool is_active(const ref_instruction *insn, int lane)
{
    return lane != NO_LANE && (insn->active >> lane & 1);
}

uint64_t gpusem_ref_own_source(const ref_instruction *insn, unsigned index, unsigned lane)
{
    return gpusem_ref_source(&insn->sources[index], insn->sources[index].lanes[lane], lane);
}

static unsigned place_in_wave(const ref_instruction *insn, unsigned lane)
{
    return insn->wave->lanes ? lane % insn->wave->lanes : lane;
}

/* The lane operand of v_readlane and v_writelane, which counts modulo the size of the wave. */
static int named_lane(const ref_instruction *insn, unsigned lane)
{
    const uint64_t named = gpusem_ref_own_source(insn, insn->wave->lane, lane);
    return (int)(lane - place_in_wave(insn, lane) + named % insn->wave->lanes);
}

/* The four bits with which v_permlane16 and its kin pick a lane of a row. */
static int selected_place(const ref_instruction *insn, unsigned lane)
{
    const sem_wave *wave = insn->wave;
    if (!wave->lane)
        return 0;
    const uint64_t low = gpusem_ref_own_source(insn, wave->lane, lane);
    if (!wave->high_lanes)
        return (int)(low % 16);
    const uint64_t places = gpusem_ref_own_source(insn, wave->high_lanes, lane) << 32 | low;
    return (int)(places >> 4 * (lane % 16) & 15);
}

static bool has_dpp(const ref_instruction *insn)
{
    return insn->crossing == SEM_CROSSING_DPP || insn->crossing == SEM_CROSSING_SWAP;
}

static int dpp_partner(const ref_instruction *insn, unsigned lane)
{
    return gpusem_ref_dpp_source(&insn->wave->dpp, (int)lane, selected_place(insn, lane));
}

/* The lane that the moved source comes from. The Vega and RDNA4 manuals on each instruction. DPP takes
 * nothing from an inactive lane unless fi is set, while v_readlane ignores EXEC. */
static int source_lane(const ref_instruction *insn, unsigned lane)
{
    int from = (int)lane;
    if (has_dpp(insn)) {
        from = dpp_partner(insn, lane);
        if (!insn->wave->dpp.fetches_inactive && !is_active(insn, from))
            return NO_LANE;
    }
    if (insn->crossing == SEM_CROSSING_READ)
        from = named_lane(insn, lane);
    if (insn->crossing == SEM_CROSSING_FIRST) {
        const int first = (int)(lane - place_in_wave(insn, lane));
        from = first;
        for (int each = first + insn->wave->lanes - 1; each >= first; each--)
            from = is_active(insn, each) ? each : from;
    }
    return from < (int)insn->lane_count ? from : NO_LANE;
}

/* v_permlane16_swap_b32, v_permlane32_swap_b32. CDNA4 12.8. A source lane that is missing counts as under
 * DPP. */
static uint64_t swapped_source(const ref_instruction *insn, unsigned index, unsigned lane)
{
    const unsigned replaced = dpp_partner(insn, lane) < (int)lane ? 0 : 1;
    const int from = source_lane(insn, lane);
    if (index != replaced || (from == NO_LANE && !insn->wave->dpp.bound_ctrl))
        return gpusem_ref_own_source(insn, index, lane);
    return from == NO_LANE ? 0 : gpusem_ref_own_source(insn, 1 - index, (unsigned)from);
}

/* NVIDIA's warp-wide instructions: the active lanes of this warp that the mask names, and this lane. */
static uint64_t members(const ref_instruction *insn, unsigned lane, uint64_t mask)
{
    const unsigned own = lane % SEM_WARP;
    uint64_t found = 0;
    for (unsigned i = 0; i < SEM_WARP; i++) {
        const bool is_named = insn->crossing == SEM_CROSSING_ACTIVE || (mask >> i & 1);
        if (i == own || (is_named && is_active(insn, (int)(lane - own + i))))
            found |= UINT64_C(1) << i;
    }
    return found;
}

static uint64_t read_source(const ref_instruction *insn, unsigned index, unsigned lane)
{
    if (insn->crossing == SEM_CROSSING_NONE)
        return gpusem_ref_own_source(insn, index, lane);
    if (insn->crossing == SEM_CROSSING_ACTIVE || insn->crossing == SEM_CROSSING_MEMBERS) {
        const uint64_t value = gpusem_ref_own_source(insn, index, lane);
        return index + 1 == insn->op->inputs ? members(insn, lane, value) : value;
    }
    if (insn->crossing == SEM_CROSSING_SWAP)
        return swapped_source(insn, index, lane);
    /* Modifiers apply after the move, even to the zero that stands in for a missing lane. */
    const ref_register *source = &insn->sources[index];
    const int from = insn->wave->moved >> index & 1 ? source_lane(insn, lane) : (int)lane;
    return gpusem_ref_source(source, from == NO_LANE ? 0 : source->lanes[from], place_in_wave(insn, lane));
}

/* False for a lane that keeps its old value, though EXEC does not leave it out. */
static bool gets_result(const ref_instruction *insn, unsigned lane)
{
    const sem_dpp *dpp = &insn->wave->dpp;
    if (insn->crossing == SEM_CROSSING_DPP)
        return gpusem_ref_dpp_enables(dpp, place_in_wave(insn, lane)) &&
               (dpp->bound_ctrl || source_lane(insn, lane) != NO_LANE);
    return insn->crossing != SEM_CROSSING_WRITE || named_lane(insn, lane) == (int)lane;
}

/* A wave has one MODE, but each element of an array has its own. */
static void compute(const ref_instruction *insn, ref_lane *lanes)
{
    if (!insn->wave->mode) {
        gpusem_ref_evaluate(insn->op, lanes, insn->lane_count);
        return;
    }
    const uint64_t *modes = insn->sources[insn->wave->mode].lanes;
    for (unsigned first = 0, end = 0; first < insn->lane_count; first = end) {
        while (end < insn->lane_count && modes[end] == modes[first])
            end++;
        const sem_op op = gpusem_ref_under_mode(insn->op, modes[first]);
        gpusem_ref_evaluate(&op, lanes + first, end - first);
    }
}

/* Most operands are whole registers of their own lane, without a modifier. */
static bool is_bare(const ref_instruction *insn, const ref_register *of)
{
    const sem_operand *operand = of->operand;
    return insn->crossing == SEM_CROSSING_NONE && of->register_bits == of->value_bits &&
           !operand->modifiers && !operand->value &&
           !(operand->select.first | operand->select.width | operand->field.first | operand->field.width);
}

/* Leaves each output of this repeat, still bare, in the results that take it. */
static void run_operation(ref_instruction *insn, unsigned repeat)
{
    const sem_op *op = insn->op;
    ref_lane lanes[SEM_MAX_LANES];
    const unsigned read = sem_is_warp_wide(op) ? SEM_MAX_LANES : insn->lane_count;
    const unsigned count = insn->lane_count;
    for (unsigned i = 0; i < op->inputs; i++) {
        const unsigned index = repeat * op->inputs + i;
        const unsigned copied = is_bare(insn, &insn->sources[index]) ? count : 0;
        for (unsigned lane = 0; lane < copied; lane++)
            lanes[lane].in[i] = insn->sources[index].lanes[lane];
        for (unsigned lane = copied; lane < read; lane++)
            lanes[lane].in[i] = lane < count ? read_source(insn, index, lane) : 0;
    }
    compute(insn, lanes);
    for (ref_register *result = insn->results; result < insn->results + insn->result_count; result++) {
        const unsigned output = result->operand->from - repeat * op->outputs;
        if (output >= op->outputs || (result->operand->modifiers & SEM_MODIFIER_FROM_SOURCE))
            continue;
        for (unsigned lane = 0; lane < insn->lane_count; lane++)
            result->lanes[lane] = lanes[lane].out[output];
    }
}

static void write_result(const ref_instruction *insn, ref_register *result)
{
    const sem_operand *operand = result->operand;
    const bool ignores_exec = insn->crossing == SEM_CROSSING_FIRST || insn->crossing == SEM_CROSSING_READ ||
                              insn->crossing == SEM_CROSSING_WRITE;
    const bool has_old = insn->wave->old && result == insn->results;
    const uint64_t all = sem_ones(insn->lane_count);
    const uint64_t active = ignores_exec ? all : insn->active;
    result->written = operand->modifiers & SEM_MODIFIER_CLEARS_INACTIVE ? all : active;
    if (is_bare(insn, result)) {
        for (unsigned lane = 0; lane < insn->lane_count; lane++)
            result->lanes[lane] &= sem_ones(result->value_bits);
        return;
    }
    for (unsigned lane = 0; lane < insn->lane_count; lane++) {
        const uint64_t old = has_old ? gpusem_ref_own_source(insn, insn->wave->old, lane) : 0;
        const uint64_t value = operand->modifiers & SEM_MODIFIER_FROM_SOURCE
                                   ? read_source(insn, operand->from, lane)
                                   : result->lanes[lane];
        if (!(active >> lane & 1))
            result->lanes[lane] = 0;
        else
            result->lanes[lane] = gets_result(insn, lane) ? gpusem_ref_result(result, value, old) : old;
    }
}

void gpusem_ref_execute(ref_instruction *insn)
{
    for (unsigned repeat = 0; repeat < insn->repeats; repeat++)
        run_operation(insn, repeat);
    for (unsigned i = 0; i < insn->result_count; i++)
        write_result(insn, &insn->results[i]);
}
