/* Steps GCN's control flow and cross-lane moves. Memory instructions are in step_memory.c and
 * step_shared.c. */
#include "lib/isa/amdgpu/step.h"

location gpusem_gcn_locate(const step_state *step, enum role role, unsigned *words)
{
    const gcn_view view = view_of_step(step);
    const table_parameter *parameter = parameter_in_role(view.form, role);
    const coded found = parameter && parameter_field(parameter)->kind == FIELD_CODED
                            ? gpusem_gcn_coded(&view, parameter)
                            : (coded){0};
    if (words)
        *words = found.kind == TAKES_NULL ? gpusem_gcn_register_count(&view, parameter) : found.count;
    if (found.count == 0)
        return (location){HOME_NONE, 64, 0,
                          parameter ? step->insn->operands[parameter - form_parameters(view.form)].value : 0};
    const location own = {found.kind == TAKES_VECTOR ? HOME_LANES : HOME_UNIFORM, found.count > 1 ? 64 : 32,
                          found.first, 0};
    if (found.kind != TAKES_STATUS)
        return own;
    const bool is_zero = gpusem_read_lane(step, own, 0) == 0;
    return (location){HOME_NONE, 64, 0, is_zero != (found.code == CODE_SCC)};
}

static void jump(step_state *step)
{
    const meaning *of = &step->insn->meaning;
    const gpusem_form *form = step->insn->chosen.form;
    const uint64_t target =
        gpusem_gcn_scalar(step, parameter_in_role(form, ROLE_TARGET) ? ROLE_TARGET : ROLE_A);
    if (of->condition &&
        (gpusem_gcn_scalar(step, form_parameters(form)[1].role) == 0) != (of->condition == CONDITION_ZERO))
        return;
    if (of->action == ACTION_CALL)
        gpusem_write_all(step, gpusem_gcn_locate(step, ROLE_D, NULL), step->outcome->next);
    gpusem_jump(step, of->action == ACTION_CALL ? GPUSEM_OUTCOME_CALL : GPUSEM_OUTCOME_BRANCH, NULL, target);
}

static unsigned reversed_in_half(unsigned lane)
{
    unsigned reversed = 0;
    for (unsigned bit = 0; bit < 5; bit++)
        reversed = reversed << 1 | (lane >> bit & 1);
    return reversed;
}

/* With its top bit, a pattern picks within each quad. Without, it masks, sets and flips within each half. The
 * FFT and rotate modes, which the gfx9 manual is the first to describe, also stay within a half, and leave
 * the masked bits of the lane's number alone. */
static unsigned swizzled_lane(const meaning *of, uint32_t pattern, unsigned lane)
{
    const unsigned mask = pattern & 31;
    const unsigned kept = lane & (32 | mask);
    if (of->rotates && pattern >= SWIZZLE_FFT)
        return kept | reversed_in_half(lane) >> __builtin_popcount(mask);
    if (of->rotates && pattern >= SWIZZLE_ROTATE) {
        const unsigned distance = pattern >> 5 & 31;
        return kept | ((pattern >> 10 & 1 ? lane - distance : lane + distance) & 31 & ~mask);
    }
    if (pattern & SWIZZLE_QUAD)
        return lane - lane % 4 + (pattern >> 2 * (lane % 4) & 3);
    return (lane & 32) | ((((lane & pattern) | pattern >> 5) ^ pattern >> 10) & 31);
}

/* An inactive lane gives zero, and so does a lane that nothing is pushed to. */
static void move_between_lanes(step_state *step)
{
    const unsigned action = step->insn->meaning.action;
    const uint32_t offset = setting_of(step, ROLE_OFFSET);
    if (setting_of(step, ROLE_GDS)) {
        unsupported(step);
        return;
    }
    lane_words addresses;
    lane_words values = {0};
    lane_words results = {0};
    gpusem_read_lanes(step, gpusem_gcn_locate(step, ROLE_A, NULL), addresses);
    const location from = gpusem_gcn_locate(step, action == ACTION_SWIZZLE ? ROLE_A : ROLE_B, NULL);
    EACH_LANE (lane, action == ACTION_PULL_ANY ? step->active : step->lanes)
        values[lane] = gpusem_read_lane(step, from, (unsigned)lane);
    const unsigned most = arch_of(step->insn)->permuted_lanes;
    const unsigned reach = most < step->warp->lanes ? most : step->warp->lanes;
    EACH_LANE (lane, step->lanes) {
        const uint64_t other = action == ACTION_SWIZZLE
                                   ? swizzled_lane(&step->insn->meaning, offset, (unsigned)lane)
                                   : lane - lane % reach + (addresses[lane] + offset) / 4 % reach;
        results[action == ACTION_PUSH ? other : lane] = values[action == ACTION_PUSH ? lane : other];
    }
    const location to = gpusem_gcn_locate(step, ROLE_D, NULL);
    EACH_LANE (lane, step->lanes)
        gpusem_write_lane(step, to, (unsigned)lane, results[lane]);
}

static void get_address(step_state *step)
{
    gpusem_write_all(step, gpusem_gcn_locate(step, ROLE_D, NULL), step->outcome->next);
}

static void get_clock(step_state *step)
{
    const gpusem_special clock = {sizeof clock,           form_mnemonic(step->insn->chosen.form),
                                  gpusem_gcn_type("u64"), true,
                                  GPUSEM_ROLE_CLOCK,      0,
                                  GPUSEM_ROLE_CLOCK};
    lane_words values;
    if (!gpusem_read_special(step, clock, values))
        return;
    /* s_getreg_b32 takes a field of one word. */
    const gcn_view view = view_of_step(step);
    const table_parameter *word = parameter_in_role(view.form, ROLE_G);
    if (word) {
        const uint32_t given = number_at(view.bits, parameter_field(word));
        const unsigned first = 32U * (name_of(parameter_field(word), given % 64)->clock_word - 1U);
        values[0] = (uint32_t)(values[0] >> first) >> (given >> 6 & 31) & sem_ones((given >> 11) + 1);
    }
    gpusem_write_all(step, gpusem_gcn_locate(step, ROLE_D, NULL), values[0]);
}

static void end(step_state *step)
{
    conclude(step, GPUSEM_OUTCOME_EXIT);
}

static void barrier(step_state *step)
{
    const location none = {.bits = 32};
    gpusem_step_barrier(step, none, none, none);
}

/* Only the workgroup's barrier, -1, is modelled, and it has the number 0 in an outcome. */
static void split_barrier(step_state *step)
{
    const insn_operand *named = step->insn->operands;
    const bool is_signal = step->insn->meaning.action == ACTION_SIGNAL;
    if (step->is_release) {
        step->warp->uniforms[GPUSEM_SCALAR_SCC] = step->threads == 0;
    } else if ((uint16_t)(is_signal ? gpusem_gcn_scalar(step, ROLE_LANE) : named->value) != UINT16_MAX) {
        unsupported(step);
    } else {
        barrier(step);
        step->outcome->kind = is_signal ? GPUSEM_OUTCOME_ARRIVE : GPUSEM_OUTCOME_BARRIER_WAIT;
    }
}

/* Each sets what it has operands for. s_set_gpr_idx_on has both and starts the indexing, and
 * s_set_gpr_idx_off has neither and ends it. */
static void set_indexing(step_state *step)
{
    uint32_t *words = step->warp->uniforms;
    const bool has_index = has_operand(step, ROLE_A);
    const bool has_operands = has_operand(step, ROLE_IMMEDIATE);
    const uint32_t replaced =
        (has_index ? INDEX_BITS : 0U) | (has_operands ? 15U << FIRST_INDEXED_OPERAND : 0);
    const uint64_t given = (gpusem_gcn_scalar(step, ROLE_A) & INDEX_BITS) |
                           gpusem_gcn_scalar(step, ROLE_IMMEDIATE) << FIRST_INDEXED_OPERAND;
    words[GPUSEM_SCALAR_M0] = (words[GPUSEM_SCALAR_M0] & ~replaced) | (uint32_t)given;
    if (has_index == has_operands)
        words[GPUSEM_SCALAR_MODE] =
            (words[GPUSEM_SCALAR_MODE] & ~(uint32_t)MODE_INDEXES) | (has_index ? MODE_INDEXES : 0U);
}

static void wait_for_counters(step_state *step)
{
    conclude(step, GPUSEM_OUTCOME_WAIT);
    step->outcome->count = has_operand(step, ROLE_WAITS) ? (uint32_t)gpusem_gcn_scalar(step, ROLE_WAITS) : 0;
}

void gpusem_gcn_act(step_state *step)
{
    static void (*const actions[])(step_state *) = {
        [ACTION_LOAD] = gpusem_gcn_access_memory,
        [ACTION_STORE] = gpusem_gcn_access_memory,
        [ACTION_ATOMIC] = gpusem_gcn_access_memory,
        [ACTION_COPY] = gpusem_gcn_access_memory,
        [ACTION_BRANCH] = jump,
        [ACTION_CALL] = jump,
        [ACTION_EXIT] = end,
        [ACTION_BARRIER] = barrier,
        [ACTION_SIGNAL] = split_barrier,
        [ACTION_AWAIT_SIGNALS] = split_barrier,
        [ACTION_INDEX] = set_indexing,
        [ACTION_WAIT] = wait_for_counters,
        [ACTION_GET_ADDRESS] = get_address,
        [ACTION_GET_CLOCK] = get_clock,
        [ACTION_SWIZZLE] = move_between_lanes,
        [ACTION_PULL] = move_between_lanes,
        [ACTION_PULL_ANY] = move_between_lanes,
        [ACTION_PUSH] = move_between_lanes,
    };
    actions[step->insn->meaning.action](step);
}
