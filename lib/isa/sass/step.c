/* Steps SASS's memory, control-flow and barrier instructions: finds their operands, and calls lib/step. */
#include "lib/isa/sass/step.h"

static location in_file(const step_state *step, unsigned file, uint32_t number, unsigned bits)
{
    const bool is_constant = number == arch_of(step->insn)->zero_registers[file];
    return (location){is_constant ? HOME_NONE : home_of_file(file), (uint8_t)bits,
                      number_in_home(file, number), is_constant && bits == 1};
}

location gpusem_sass_locate(const step_state *step, const table_parameter *parameter)
{
    if (!parameter)
        return (location){.bits = 32};
    const insn_operand *operand = &step->insn->operands[parameter - form_parameters(step->insn->chosen.form)];
    const table_field *field = parameter_field(parameter);
    if (field->kind == FIELD_NUMBER || field->kind == FIELD_TARGET)
        return (location){HOME_NONE, 64, 0, operand->value};
    const unsigned bits = is_predicate_file(parameter->file) ? 1 : words_of(step, parameter) > 1 ? 64 : 32;
    location found = in_file(step, parameter->file, register_at(&step->insn->code.bits, field), bits);
    found.value ^= bits == 1 && (operand->flags & GPUSEM_OPERAND_NOT);
    return found;
}

static pieces pieces_of(const step_state *step, enum role role)
{
    const table_parameter *parameter = in_role(step, role);
    return gpusem_pieces_from(gpusem_sass_locate(step, parameter), words_of(step, parameter),
                              &step->insn->meaning);
}

static bool is_idle(const step_state *step, enum role role)
{
    const sass_view view = view_of(step->insn);
    return !in_role(step, role) || gpusem_sass_is_idle(&view, in_role(step, role));
}

/* A descriptor says how to cache, and is no part of the address. */
static address_form address_of(const step_state *step, const table_parameter *parameter, bool is_far)
{
    const encoding *bits = &step->insn->code.bits;
    const table_field *field = parameter_field(parameter);
    const table_name *part = name_at(bits, field);
    const location base = gpusem_sass_locate(step, parameter);
    const bool has_uniform = field->kind == FIELD_ADDRESS && field->second.width && !has_descriptor(field);
    const unsigned uniform_bits = is_far && (field->flags & FIELD_IS_PAIR) ? 64 : 32;
    const uint64_t offset = field->kind == FIELD_CONSTANT && base.home == HOME_NONE
                                ? get_field(bits, field->offset)
                                : (uint64_t)offset_at(bits, field);
    location uniform = has_uniform ? in_file(step, GPUSEM_FILE_UNIFORM,
                                             (uint32_t)get_field(bits, field->second), uniform_bits)
                                   : (location){0};
    uniform.value = offset;
    return (address_form){base, uniform, part ? part->shift : 0, base.bits != 64 && uniform.bits != 64};
}

void gpusem_sass_read_address(const step_state *step, const table_parameter *parameter, bool is_far,
                              uint64_t *addresses)
{
    const address_form form = address_of(step, parameter, is_far);
    gpusem_read_addresses(step, &form, addresses);
}

/* False where a predicate has a meaning that is not known. */
static bool begin(step_state *step, memory_access *access, unsigned bytes)
{
    const unsigned space = step->insn->meaning.space;
    const table_parameter *address = in_role(step, space == SPACE_CONST ? ROLE_B : ROLE_A);
    if ((!is_idle(step, ROLE_PREDICATE_RESULT) && step->insn->meaning.action != ACTION_ATOMIC) ||
        !is_idle(step, ROLE_PREDICATE)) {
        unsupported(step);
        return false;
    }
    if (step->insn->meaning.uniform)
        step->lanes = step->lanes != 0;
    begin_access(step, access, space, bytes);
    access->bank = space == SPACE_CONST
                       ? (uint32_t)get_field(&step->insn->code.bits, parameter_field(address)->second)
                       : 0;
    gpusem_sass_read_address(step, address, space == SPACE_GLOBAL || space == SPACE_GENERIC,
                             access->addresses);
    return true;
}

/* Each half of a 256-bit access has a register for each word that it moves. False if a store leaves some out.
 */
static bool spread_over_words(const step_state *step, pieces *registers)
{
    const sass_view view = view_of(step->insn);
    const unsigned mask = gpusem_sass_word_mask(&view);
    const pieces halves[] = {*registers, pieces_of(step, ROLE_E)};
    unsigned taken[] = {0, 0};
    *registers = (pieces){.count = 8, .bytes = 4};
    for (unsigned i = 0; i < registers->count; i++)
        registers->of[i] = mask >> i & 1 ? halves[i / 4].of[taken[i / 4]++] : (location){.bits = 32};
    return step->insn->meaning.action != ACTION_STORE || mask == sem_ones(registers->count);
}

static void move_data(step_state *step)
{
    const unsigned action = step->insn->meaning.action;
    pieces registers = pieces_of(step, step->insn->meaning.effects & EFFECT_STORE ? ROLE_B : ROLE_D);
    if (step->insn->meaning.layout == TEXTURE_MASKED && !spread_over_words(step, &registers)) {
        unsupported(step);
        return;
    }
    memory_access access;
    if (begin(step, &access, action == ACTION_ROWS ? 16 : registers.count * registers.bytes))
        (action == ACTION_ROWS ? gpusem_step_rows : gpusem_move_data)(step, &access, &registers);
}

/* ATOM's predicate says whether the update was made. It is not in local memory, nor in the block's own shared
 * memory if ATOMS lacks the operation; ptxas tests it, and then does the work in other instructions. */
static uint64_t lanes_served(const step_state *step, const memory_access *access, bool is_made_in_shared)
{
    uint64_t lanes = step->lanes;
    EACH_LANE (lane, access->space == SPACE_GENERIC ? step->lanes : 0) {
        const unsigned space = gpusem_space_at(&step->warp->windows, access->addresses[lane]);
        const bool is_made = space == SPACE_SHARED
                                 ? is_made_in_shared || is_remote(step->warp, access->addresses[lane])
                                 : space == SPACE_GLOBAL;
        lanes &= ~((uint64_t)!is_made << lane);
    }
    return lanes;
}

static void update_and_tell(step_state *step, memory_access *access, const update *what)
{
    const uint64_t lanes = step->lanes;
    const bool is_in_atoms =
        what->op.code == SEM_CODE_SWAP || (!sem_is_float(what->op.d) && access->bytes == 4);
    access->mask = step->lanes = lanes_served(step, access, is_in_atoms);
    gpusem_step_update(step, access, what);
    EACH_LANE (lane, step->outcome->kind == GPUSEM_OUTCOME_FAULT ? 0 : lanes)
        gpusem_write_lane(step, gpusem_sass_locate(step, in_role(step, ROLE_PREDICATE_RESULT)),
                          (unsigned)lane, step->lanes >> lane & 1);
}

static void update_memory(step_state *step)
{
    const meaning *of = &step->insn->meaning;
    const sass_view view = view_of(step->insn);
    const gpusem_type *type = gpusem_sass_type(&view, in_role(step, in_role(step, ROLE_B) ? ROLE_B : ROLE_D));
    update what = {of->op,
                   {pieces_of(step, ROLE_B), pieces_of(step, ROLE_C)},
                   pieces_of(step, ROLE_D),
                   in_role(step, ROLE_C) ? 2 : 1};
    /* ATOMS.CAST may tell its success in a predicate. */
    if (of->tells_success && !in_role(step, ROLE_D))
        what.result = (pieces){{gpusem_sass_locate(step, in_role(step, ROLE_PREDICATE_RESULT))}, 1, 4, false};
    /* ATOMS.POPC.INC counts the lanes. */
    if (!in_role(step, ROLE_B))
        what.sources[0] = gpusem_pieces_from((location){.value = 1}, 1, of);
    sem_op *op = &what.op;
    op->code = type->kind == GPUSEM_TYPE_FLOAT && of->atomic == SEM_CODE_IADD ? SEM_CODE_FADD : of->atomic;
    op->d = op->a = op->b = type->element;
    op->c = what.source_count > 1 ? type->element : SEM_TYPE_NONE;
    const unsigned repeats = of->repeats ? of->repeats : 1;
    /* A vector's words are updated one by one, and 128 bits are exchanged as two halves. */
    op->elements = type->elements;
    op->outputs = type->bits > 64 ? 2 : 1;
    op->inputs = (uint8_t)((what.source_count + 1) * op->outputs);
    memory_access access;
    /* No compiler emits the other pairs of operation and type, so what they compute is not known. */
    const bool wraps = of->atomic == SEM_CODE_INCREMENT || of->atomic == SEM_CODE_DECREMENT;
    if ((type->kind == GPUSEM_TYPE_FLOAT && of->atomic != SEM_CODE_IADD && !of->repeats) ||
        (type->bits > 64 && of->atomic != SEM_CODE_SWAP) ||
        (wraps && (type->kind == GPUSEM_TYPE_SIGNED || type->bits != 32)) ||
        (!in_role(step, ROLE_B) && !is_idle(step, ROLE_D)))
        unsupported(step);
    else if (begin(step, &access, type->bits * repeats / 8U))
        (is_idle(step, ROLE_PREDICATE_RESULT) || !in_role(step, ROLE_D)
             ? gpusem_step_update
             : update_and_tell)(step, &access, &what);
}

static void use_mbarrier(step_state *step)
{
    const meaning *of = &step->insn->meaning;
    const unsigned space = of->space;
    const location tells = gpusem_sass_locate(step, in_role(step, ROLE_PREDICATE_RESULT));
    const uint64_t lanes = step->lanes;
    memory_access access;
    begin_access(step, &access, space, sizeof(uint64_t));
    gpusem_sass_read_address(step, in_role(step, ROLE_A), space == SPACE_GENERIC, access.addresses);
    if (tells.home && space == SPACE_GENERIC)
        step->lanes = lanes_served(step, &access, true);
    const bool is_test = of->mbarrier == MBARRIER_TEST_TOP;
    const location once = {HOME_NONE, 32, 0, 1};
    gpusem_step_mbarrier(step, &access,
                         in_role(step, ROLE_B) && !of->once ? gpusem_sass_locate(step, in_role(step, ROLE_B))
                                                            : once,
                         is_test ? tells : gpusem_sass_locate(step, in_role(step, ROLE_D)));
    EACH_LANE (lane, step->outcome->kind == GPUSEM_OUTCOME_FAULT || is_test ? 0 : lanes)
        gpusem_write_lane(step, tells, (unsigned)lane, step->lanes >> lane & 1);
}

static void copy(step_state *step)
{
    const meaning *of = &step->insn->meaning;
    const unsigned bytes = numbered_type(step->insn->target->tables, of->types[2])->bits / 8U;
    const uint64_t reads = gpusem_read_mask(step, gpusem_sass_locate(step, in_role(step, ROLE_PREDICATE)));
    lane_words destinations;
    lane_words lengths;
    memory_access from;
    begin_access(step, &from, SPACE_GLOBAL, bytes);
    gpusem_sass_read_address(step, in_role(step, ROLE_E), false, destinations);
    gpusem_sass_read_address(step, in_role(step, ROLE_A), true, from.addresses);
    EACH_LANE (lane, step->lanes) {
        const uint64_t unread = of->zero_fill ? from.addresses[lane] % bytes : 0;
        from.addresses[lane] -= unread;
        lengths[lane] = reads >> lane & 1 ? bytes - unread : 0;
    }
    gpusem_step_copy(step, &from, destinations, lengths);
}

static void test_space(step_state *step)
{
    if (!is_idle(step, ROLE_D)) {
        unsupported(step);
        return;
    }
    lane_words addresses;
    gpusem_sass_read_address(step, in_role(step, ROLE_A), true, addresses);
    EACH_LANE (lane, step->lanes)
        gpusem_write_lane(step, gpusem_sass_locate(step, in_role(step, ROLE_PREDICATE_RESULT)),
                          (unsigned)lane,
                          is_in_space(step->warp, addresses[lane], step->insn->meaning.space));
}

/* .DIV and .CONV ask whether the lanes of a mask are all here and pass the guard. All go the same way. */
static void jump(step_state *step)
{
    static const uint8_t kinds[] = {[ACTION_BRANCH] = GPUSEM_OUTCOME_BRANCH,
                                    [ACTION_CALL] = GPUSEM_OUTCOME_CALL,
                                    [ACTION_RETURN] = GPUSEM_OUTCOME_RETURN};
    const meaning *of = &step->insn->meaning;
    const table_parameter *base = in_role(step, ROLE_A);
    const table_parameter *goal = in_role(step, ROLE_TARGET);
    const bool has_mask = base && words_of(step, base) == 1;
    uint64_t mask = has_mask ? gpusem_read_lane(step, gpusem_sass_locate(step, base), 0) : UINT64_MAX;
    mask ^= has_mask && has_bit(&step->insn->code.bits, parameter_field(base)->neg) ? UINT64_MAX : 0;
    const bool is_diverged = (mask & step->warp->live & sem_ones(step->warp->lanes) & ~step->lanes) != 0;
    if (in_role(step, ROLE_B))
        step->lanes &= gpusem_read_mask(step, gpusem_sass_locate(step, in_role(step, ROLE_B)));
    if (of->condition == CONDITION_ANY)
        step->lanes = step->lanes ? step->active : 0;
    else if (of->condition)
        step->lanes = is_diverged == (of->condition == CONDITION_DIVERGED) ? step->active : 0;
    const uint64_t target =
        gpusem_sass_locate(step, goal).value +
        (of->action == ACTION_BRANCH && parameter_field(goal)->kind == FIELD_NUMBER ? step->outcome->next
                                                                                    : 0);
    lane_words targets;
    location from = gpusem_sass_locate(step, has_mask ? NULL : base);
    from.value = target;
    gpusem_read_lanes(step, from, targets);
    gpusem_jump(step, (gpusem_outcome_kind)kinds[of->action], targets, target);
}

/* Where one register holds both, the count is above the barrier's number. */
static void barrier(step_state *step)
{
    if (step->is_release) {
        gpusem_write_all(step, (location){HOME_UNIFORM, 64, GPUSEM_UNIFORM_TALLY, 0},
                         (uint64_t)(tally_of(step) != 0) << 32 | tally_of(step));
        return;
    }
    const location number = gpusem_sass_locate(step, in_role(step, ROLE_A));
    const location threads = gpusem_sass_locate(step, in_role(step, ROLE_B));
    gpusem_step_barrier(step, number, threads, gpusem_sass_locate(step, in_role(step, ROLE_PREDICATE)));
    /* Where both are in a register, ptxas puts the count into its high half. */
    step->outcome->count = (step->outcome->count >> (number.home && threads.home ? 16 : 0)) & 0xfff;
    step->outcome->number %= 16;
}

static void sync_lanes(step_state *step)
{
    const location all = {HOME_NONE, 32, 0, UINT32_MAX};
    gpusem_sync_lanes(step, in_role(step, ROLE_B) ? gpusem_sass_locate(step, in_role(step, ROLE_B)) : all,
                      false);
}

static void sync_apart(step_state *step)
{
    gpusem_sync_lanes(step, gpusem_sass_locate(step, in_role(step, ROLE_B)), true);
}

/* Lanes that yielded stay in the barrier, to meet among themselves. */
static void end_region(step_state *step)
{
    const location region = gpusem_sass_locate(step, in_role(step, ROLE_A));
    const uint64_t members = gpusem_read_lane(step, region, 0);
    if (gpusem_have_converged(step, members & ~step->warp->yielded, GPUSEM_OUTCOME_SYNC))
        gpusem_write_all(step, region, members & ~step->lanes);
}

static void give_way(step_state *step)
{
    conclude(step, GPUSEM_OUTCOME_YIELD);
    step->outcome->space = (gpusem_space)SPACE_NONE;
}

/* A convergence barrier holds the lanes that are to meet again. */
static void change_region(step_state *step)
{
    const meaning *of = &step->insn->meaning;
    const location to = gpusem_sass_locate(step, in_role(step, ROLE_D));
    if (of->action != ACTION_MOVE_REGION) {
        gpusem_write_all(step, to,
                         of->action == ACTION_BEGIN_REGION ? step->lanes
                                                           : gpusem_read_lane(step, to, 0) & ~step->lanes);
        return;
    }
    const location from = gpusem_sass_locate(step, in_role(step, in_role(step, ROLE_A) ? ROLE_A : ROLE_B));
    gpusem_write_all(step, to, gpusem_read_lane(step, from, first_lane(step->lanes)));
    if (of->clears)
        gpusem_write_all(step, from, 0);
}

/* R2UR's predicate holds in the lanes whose value is not the first's, and under .OR also where it held
 * before. */
static void read_first(step_state *step)
{
    const location from = gpusem_sass_locate(step, in_role(step, ROLE_A));
    const uint64_t first = gpusem_read_lane(step, from, first_lane(step->lanes));
    EACH_LANE (lane, is_idle(step, ROLE_PREDICATE_RESULT) ? 0 : step->lanes) {
        const bool differs = gpusem_read_lane(step, from, (unsigned)lane) != first;
        if (differs || step->insn->meaning.op.combine != SEM_COMBINE_OR)
            gpusem_write_lane(step, gpusem_sass_locate(step, in_role(step, ROLE_PREDICATE_RESULT)),
                              (unsigned)lane, differs);
    }
    gpusem_write_all(step, gpusem_sass_locate(step, in_role(step, ROLE_D)), first);
}

static void get_address(step_state *step)
{
    gpusem_write_all(step, gpusem_sass_locate(step, in_role(step, ROLE_D)),
                     in_role(step, ROLE_TARGET) ? gpusem_sass_locate(step, in_role(step, ROLE_TARGET)).value
                                                : step->insn->code.address);
}

static void grant(step_state *step)
{
    gpusem_write_all(step, gpusem_sass_locate(step, in_role(step, ROLE_PREDICATE_RESULT)), 1);
}

static void get_tally(step_state *step)
{
    gpusem_write_all(step, gpusem_sass_locate(step, in_role(step, ROLE_D)),
                     step->warp->uniforms[GPUSEM_UNIFORM_TALLY]);
    gpusem_write_all(step, gpusem_sass_locate(step, in_role(step, ROLE_PREDICATE_RESULT)),
                     step->warp->uniforms[GPUSEM_UNIFORM_TALLY + 1]);
}

static void end(step_state *step)
{
    conclude(step, GPUSEM_OUTCOME_EXIT);
}

static void wait_for_copies(step_state *step)
{
    conclude(step, GPUSEM_OUTCOME_WAIT);
    step->outcome->count = (uint32_t)gpusem_sass_locate(step, in_role(step, ROLE_B)).value;
}

/* Whether it has no operands but those of these roles. */
static bool has_only(const step_state *step, const uint8_t *roles, size_t count)
{
    const gpusem_form *form = step->insn->chosen.form;
    for (size_t i = 0; i < form->parameter_count; i++) {
        if (!memchr(roles, form_parameters(form)[i].role, count))
            return false;
    }
    return true;
}

static void describe_access(const step_state *step, plain_action *plain)
{
    static const uint8_t roles[] = {ROLE_D, ROLE_A, ROLE_B, ROLE_PREDICATE, ROLE_PREDICATE_RESULT};
    if (!has_only(step, roles, sizeof roles) || !is_idle(step, ROLE_PREDICATE_RESULT) ||
        !is_idle(step, ROLE_PREDICATE))
        return;
    const unsigned space = step->insn->meaning.space;
    const table_parameter *address = in_role(step, space == SPACE_CONST ? ROLE_B : ROLE_A);
    plain->kind = PLAIN_ACCESS;
    plain->space = space;
    plain->bank = space == SPACE_CONST
                      ? (uint32_t)get_field(&step->insn->code.bits, parameter_field(address)->second)
                      : 0;
    plain->address = address_of(step, address, space == SPACE_GLOBAL || space == SPACE_GENERIC);
    plain->registers = pieces_of(step, step->insn->meaning.action == ACTION_STORE ? ROLE_B : ROLE_D);
    plain->alignment = plain->registers.count * plain->registers.bytes;
}

void gpusem_sass_describe_action(const step_state *step, plain_action *plain)
{
    static const uint8_t branch_roles[] = {ROLE_PREDICATE, ROLE_B, ROLE_TARGET};
    const meaning *of = &step->insn->meaning;
    if (of->action == ACTION_LOAD || of->action == ACTION_STORE) {
        describe_access(step, plain);
    } else if (of->action == ACTION_BRANCH && !of->condition &&
               has_only(step, branch_roles, sizeof branch_roles) &&
               parameter_field(in_role(step, ROLE_TARGET))->kind == FIELD_TARGET) {
        /* BRA.U tests a uniform predicate, and seldom an ordinary one as well. */
        const table_parameter *uniform = in_role(step, ROLE_B);
        const table_parameter *tested = uniform ? uniform : in_role(step, ROLE_PREDICATE);
        plain->kind = !uniform || is_idle(step, ROLE_PREDICATE) ? PLAIN_BRANCH : PLAIN_NONE;
        plain->condition = tested ? gpusem_sass_locate(step, tested) : (location){HOME_NONE, 1, 0, 1};
        plain->target = gpusem_sass_locate(step, in_role(step, ROLE_TARGET)).value;
    }
}

void gpusem_sass_act(step_state *step)
{
    static void (*const actions[])(step_state *) = {
        [ACTION_LOAD] = move_data,
        [ACTION_STORE] = move_data,
        [ACTION_ATOMIC] = update_memory,
        [ACTION_COPY] = copy,
        [ACTION_ROWS] = move_data,
        [ACTION_IS_IN_SPACE] = test_space,
        [ACTION_BRANCH] = jump,
        [ACTION_CALL] = jump,
        [ACTION_RETURN] = jump,
        [ACTION_EXIT] = end,
        [ACTION_BARRIER] = barrier,
        [ACTION_ARRIVE] = barrier,
        [ACTION_SYNC] = sync_lanes,
        [ACTION_WAIT] = wait_for_copies,
        [ACTION_GET_ADDRESS] = get_address,
        [ACTION_READ_FIRST] = read_first,
        [ACTION_SYNC_APART] = sync_apart,
        [ACTION_GET_TALLY] = get_tally,
        [ACTION_BEGIN_REGION] = change_region,
        [ACTION_LEAVE_REGION] = change_region,
        [ACTION_MOVE_REGION] = change_region,
        [ACTION_END_REGION] = end_region,
        [ACTION_YIELD] = give_way,
        [ACTION_MBARRIER] = use_mbarrier,
        [ACTION_GRANT] = grant,
    };
    /* Control flow has a second guard, which comes first among its operands. */
    const gpusem_form *form = step->insn->chosen.form;
    if (form->parameter_count && form_parameters(form)->role == ROLE_PREDICATE)
        step->lanes &= gpusem_read_mask(step, gpusem_sass_locate(step, form_parameters(form)));
    const unsigned action = step->insn->meaning.action;
    (is_async_action(action) ? gpusem_sass_act_async : actions[action])(step);
}
