/* Steps PTX's memory, control-flow and barrier instructions: finds their operands, and calls lib/step. */
#include "lib/isa/ptx/step.h"

#include "lib/core/fragments.h"
#include "lib/isa/ptx/module.h"
#include "lib/isa/ptx/ptx.h"
#include "semantics/matrix.h"

static const module_symbol *symbol_of(const step_state *step, size_t operand)
{
    const insn_operand *own = &step->insn->operands[operand];
    return own->kind == GPUSEM_OPERAND_SYMBOL ? &step->insn->module->symbols.items[own->index] : NULL;
}

location gpusem_ptx_locate(const step_state *step, size_t operand)
{
    if (operand >= step->insn->operand_count)
        return (location){.bits = 32};
    const insn_operand *own = &step->insn->operands[operand];
    const gpusem_type *type = parameter_type(parameter_behind(step->insn, operand));
    if (own->kind == GPUSEM_OPERAND_SYMBOL)
        return (location){HOME_NONE, 64, 0, symbol_address(step, own->index) + own->value};
    const unsigned bits = own->bits ? own->bits : type->bits;
    return (location){ptx_home_of(own, type), (uint8_t)(bits < 64 ? bits : 64), own->index,
                      own->value + (own->flags & GPUSEM_OPERAND_NOT ? 1 : 0)};
}

static size_t address_operand(const gpusem_insn *insn)
{
    size_t at = 0;
    while (!(parameter_behind(insn, at)->flags & GPUSEM_PARAMETER_ADDRESS))
        at++;
    return at;
}

static address_form address_at(const step_state *step, size_t operand)
{
    const location base = gpusem_ptx_locate(step, operand);
    return (address_form){.base = base, .is_32_bit = base.bits == 32};
}

/* A function's parameters are in its frame. */
unsigned gpusem_ptx_space_at(const step_state *step, size_t operand, unsigned space)
{
    const module_symbol *symbol = symbol_of(step, operand);
    if (symbol && symbol->shown.is_in_frame)
        return SPACE_LOCAL;
    return symbol && space == SPACE_GENERIC ? symbol->shown.space : space;
}

/* Returns the space. */
static unsigned read_address(const step_state *step, size_t operand, unsigned space, uint64_t *addresses)
{
    const address_form form = address_at(step, operand);
    gpusem_read_addresses(step, &form, addresses);
    return gpusem_ptx_space_at(step, operand, space);
}

/* The operands from `first` that are elements of one vector. */
static pieces pieces_at(const step_state *step, size_t first, size_t count)
{
    const gpusem_type *type = parameter_type(parameter_behind(step->insn, first));
    pieces made;
    made.count = 0;
    made.bytes = type->bits < 64 ? type->bits / 8U : 8;
    made.extends = type->kind == GPUSEM_TYPE_SIGNED;
    for (size_t i = first; i < first + count; i++) {
        const location whole = gpusem_ptx_locate(step, i);
        made.of[made.count++] = whole;
        if (type->bits > 64)
            made.of[made.count++] = (location){whole.home, 64, whole.number + 2, 0};
    }
    return made;
}

static size_t vector_length(const gpusem_insn *insn, size_t first)
{
    size_t length = 1;
    while ((parameter_behind(insn, first)->layout & LAYOUT_OPENS) &&
           !(parameter_behind(insn, first + length - 1)->layout & LAYOUT_CLOSES))
        length++;
    return length;
}

/* The data operands, which come before the address in a load and after it in a store. */
static pieces data_of(const step_state *step, size_t address)
{
    return address ? pieces_at(step, 0, address) : pieces_at(step, 1, vector_length(step->insn, 1));
}

/* A sink's bytes must not be stored, and half of a wider register has no known value. */
static bool can_move(const gpusem_insn *insn, size_t address, const pieces *registers)
{
    for (const insn_operand *each = insn->operands; each < insn->operands + insn->operand_count; each++) {
        if (address ? each->bits > 64 && registers->count == address : each->kind == GPUSEM_OPERAND_SINK)
            return false;
    }
    return true;
}

static void move_data(step_state *step)
{
    const size_t address = address_operand(step->insn);
    const pieces registers = data_of(step, address);
    const bool has_rows = step->insn->meaning.action == ACTION_ROWS;
    if (!can_move(step->insn, address, &registers)) {
        unsupported(step);
        return;
    }
    memory_access access;
    begin_access(step, &access, SPACE_NONE, has_rows ? 16 : registers.count * registers.bytes);
    access.space = read_address(step, address, step->insn->meaning.space, access.addresses);
    (has_rows ? gpusem_step_rows : gpusem_move_data)(step, &access, &registers);
}

static void update_memory(step_state *step)
{
    const meaning *of = &step->insn->meaning;
    const size_t address = address_operand(step->insn);
    update what = {.op = of->op, .source_count = of->op.inputs / of->op.outputs - 1U};
    for (size_t i = 0; i < what.source_count; i++)
        what.sources[i] = pieces_at(step, address + 1 + i, of->atomic_count);
    what.result = address ? pieces_at(step, 0, address) : (pieces){.bytes = 1};
    memory_access access;
    begin_access(step, &access, SPACE_NONE, what.sources->count * what.sources->bytes);
    access.space = read_address(step, address, of->space, access.addresses);
    gpusem_step_update(step, &access, &what);
}

static void copy(step_state *step)
{
    const gpusem_insn *insn = step->insn;
    const unsigned bytes = (unsigned)insn->operands[2].value;
    const bool has_length =
        insn->operand_count > 3 && (parameter_behind(insn, 3)->traits & TRAIT_OR_PREDICATE);
    const location length = gpusem_ptx_locate(step, has_length ? 3 : 2);
    lane_words destinations;
    lane_words lengths;
    memory_access from;
    begin_access(step, &from, SPACE_GLOBAL, bytes);
    read_address(step, 0, SPACE_SHARED, destinations);
    read_address(step, 1, SPACE_GLOBAL, from.addresses);
    gpusem_read_lanes(step, length, lengths);
    EACH_LANE (lane, length.bits == 1 ? step->lanes : 0)
        lengths[lane] = lengths[lane] ? 0 : bytes;
    gpusem_step_copy(step, &from, destinations, lengths);
}

/* Between a lane's registers and a tile whose lines, which are its rows or columns, have `length` elements.
 */
static void exchange_fragment(const step_state *step, gpusem_matrix_role role, const pieces *registers,
                              unsigned length, unsigned char *tile)
{
    const meaning *of = &step->insn->meaning;
    const unsigned type = element_type_of(&of->op, role);
    const unsigned packed = elements_per_register(&of->op, role);
    const unsigned bits = sem_format_of(type)->storage;
    EACH_LANE (lane, step->lanes) {
        for (unsigned i = 0; i < registers->count; i++) {
            uint64_t word =
                role == GPUSEM_MATRIX_D ? gpusem_read_lane(step, registers->of[i], (unsigned)lane) : 0;
            for (unsigned k = 0; k < packed; k++) {
                const gpusem_place place = gpusem_fragment_place(of, role, (unsigned)lane, i * packed + k);
                const size_t index =
                    of->column_major ? place.column * length + place.row : place.row * length + place.column;
                if (role == GPUSEM_MATRIX_D)
                    sem_set_packed_element(tile, index, type, word >> k * bits);
                else
                    word |= sem_packed_element(tile, index, type) << k * bits;
            }
            if (role != GPUSEM_MATRIX_D)
                gpusem_write_lane(step, registers->of[i], (unsigned)lane, word);
        }
    }
}

static void move_tile(step_state *step)
{
    const meaning *of = &step->insn->meaning;
    const size_t address = address_operand(step->insn);
    const pieces registers = data_of(step, address);
    const gpusem_matrix_role role = of->op.a   ? GPUSEM_MATRIX_A
                                    : of->op.b ? GPUSEM_MATRIX_B
                                    : of->op.c ? GPUSEM_MATRIX_C
                                               : GPUSEM_MATRIX_D;
    if (of->fragments == FRAGMENTS_UNKNOWN)
        unsupported(step);
    if (step->status != GPUSEM_OK || !step->lanes ||
        !gpusem_have_converged(step, UINT64_MAX, GPUSEM_OUTCOME_CONVERGE))
        return;
    const unsigned sides[] = {role == GPUSEM_MATRIX_B ? of->op.k : of->op.m,
                              role == GPUSEM_MATRIX_A ? of->op.k : of->op.n};
    const unsigned length = sides[!of->column_major];
    const unsigned bits = sem_format_of(element_type_of(&of->op, role))->storage;
    const unsigned leader = first_lane(step->lanes);
    const uint64_t stride = step->insn->operand_count > registers.count + 1
                                ? gpusem_read_lane(step, gpusem_ptx_locate(step, registers.count + 1), leader)
                                : length;
    memory_access access;
    begin_access(step, &access, SPACE_NONE, length * bits / 8);
    access.space = read_address(step, address, of->space, access.addresses);
    access.alignment = access.bytes < 16 ? access.bytes : 16;
    access.mask = sem_ones(sides[of->column_major]);
    const uint64_t start = access.addresses[leader];
    EACH_LANE (line, access.mask)
        access.addresses[line] = start + line * stride * bits / 8;
    memset(access.data, 0, sizeof access.data);
    if (role != GPUSEM_MATRIX_D && !gpusem_transfer_data(step, &access, 0))
        return;
    exchange_fragment(step, role, &registers, length, access.data);
    if (role == GPUSEM_MATRIX_D)
        gpusem_transfer_data(step, &access, GPUSEM_TRANSFER_STORE);
}

static void convert_address(step_state *step)
{
    const meaning *of = &step->insn->meaning;
    const gpusem_windows *windows = &step->warp->windows;
    const module_symbol *symbol = symbol_of(step, 1);
    const unsigned space = symbol && symbol->shown.is_in_frame ? SPACE_LOCAL
                           : of->space == SPACE_CLUSTER        ? SPACE_SHARED
                                                               : of->space;
    const uint64_t base = window_of(windows, space);
    if (space != SPACE_GLOBAL && !base && of->action != ACTION_IS_IN_SPACE) {
        unsupported(step);
        return;
    }
    const location from = gpusem_ptx_locate(step, 1);
    const location to = gpusem_ptx_locate(step, 0);
    EACH_LANE (lane, step->lanes) {
        const uint64_t address = gpusem_read_lane(step, from, (unsigned)lane);
        const uint64_t converted = of->action == ACTION_TO_GENERIC ? address + base : address - base;
        /* The window of kernel parameters lies inside the global one. */
        const bool is_inside = is_in_space(step->warp, address, of->space) ||
                               (of->space == SPACE_GLOBAL && is_in_space(step->warp, address, SPACE_PARAM));
        gpusem_write_lane(step, to, (unsigned)lane, of->action == ACTION_IS_IN_SPACE ? is_inside : converted);
    }
}

static void branch(step_state *step)
{
    const module_symbol *goal = symbol_of(step, step->insn->operand_count - 1U);
    if (step->insn->operand_count == 1) {
        gpusem_jump(step, GPUSEM_OUTCOME_BRANCH, NULL, goal->shown.address);
        return;
    }
    lane_words targets;
    gpusem_read_lanes(step, gpusem_ptx_locate(step, 0), targets);
    EACH_LANE (lane, step->lanes) {
        if (!goal->targets || targets[lane] >= goal->shown.length) {
            gpusem_fault_at(step, GPUSEM_FAULT_TARGET, UINT64_C(1) << lane, SPACE_NONE, targets[lane]);
            return;
        }
        targets[lane] = step->insn->module->symbols.items[goal->targets[targets[lane]]].shown.address;
    }
    gpusem_jump(step, GPUSEM_OUTCOME_BRANCH, targets, 0);
}

static void call(step_state *step)
{
    const gpusem_module *module = step->insn->module;
    const size_t callee = callee_operand(step->insn);
    lane_words targets;
    gpusem_read_lanes(step, gpusem_ptx_locate(step, callee), targets);
    gpusem_jump(step, GPUSEM_OUTCOME_CALL, targets, 0);
    gpusem_outcome *outcome = step->outcome;
    const gpusem_insn *entry = gpusem_module_insn(module, outcome->target);
    outcome->frame += module->symbols.items[step->insn->function].shown.frame_bytes;
    outcome->symbol = entry                     ? entry->function
                      : symbol_of(step, callee) ? step->insn->operands[callee].index
                                                : GPUSEM_NO_SYMBOL;
    const gpusem_symbol *function =
        outcome->symbol == GPUSEM_NO_SYMBOL ? NULL : &module->symbols.items[outcome->symbol].shown;
    if (step->lanes &&
        (!function || function->kind != GPUSEM_SYMBOL_FUNCTION || function->address != outcome->target))
        gpusem_fault_at(step, GPUSEM_FAULT_TARGET, outcome->lanes, SPACE_NONE, outcome->target);
}

static void barrier(step_state *step)
{
    const size_t reduces = step->insn->meaning.reduction != TALLY_NONE;
    const size_t count = step->insn->operand_count;
    if (step->is_release)
        gpusem_write_all(step, gpusem_ptx_locate(step, 0), tally_of(step));
    else
        gpusem_step_barrier(step, gpusem_ptx_locate(step, reduces),
                            gpusem_ptx_locate(step, count - 2 * reduces > 1 ? reduces + 1 : count),
                            gpusem_ptx_locate(step, count - reduces));
}

static void sync_lanes(step_state *step)
{
    gpusem_sync_lanes(step, gpusem_ptx_locate(step, 0), false);
}

static void give_handle(step_state *step)
{
    gpusem_write_all(step, gpusem_ptx_locate(step, 0), 0);
}

static void go_back(step_state *step)
{
    gpusem_jump(step, GPUSEM_OUTCOME_RETURN, NULL, 0);
}

static void end(step_state *step)
{
    conclude(step, GPUSEM_OUTCOME_EXIT);
}

static void wait_for_copies(step_state *step)
{
    conclude(step, GPUSEM_OUTCOME_WAIT);
    step->outcome->count = (uint32_t)gpusem_ptx_locate(step, 0).value;
}

/* The operands are any result, the address, and any count, state or parity. pending_count has no address. */
static void use_mbarrier(step_state *step)
{
    const meaning *of = &step->insn->meaning;
    const bool has_address = of->mbarrier != MBARRIER_PENDING_COUNT;
    const size_t before = has_address ? address_operand(step->insn) : 0;
    const location once = {HOME_NONE, 32, 0, 1};
    memory_access access;
    begin_access(step, &access, SPACE_NONE, sizeof(uint64_t));
    if (has_address)
        access.space = read_address(step, before, of->space, access.addresses);
    gpusem_step_mbarrier(step, &access,
                         before + 1 < step->insn->operand_count ? gpusem_ptx_locate(step, before + 1) : once,
                         before || !has_address ? gpusem_ptx_locate(step, 0) : (location){.bits = 32});
}

/* Faults before any lane's pointer moves, if one would reach into the function's frame. */
static void allocate_on_stack(step_state *step)
{
    const gpusem_insn *insn = step->insn;
    const uint64_t usual_alignment = 8;
    const uint64_t alignment = insn->operand_count > 2 ? insn->operands[2].value : usual_alignment;
    const uint64_t lowest = step->warp->frame + insn->module->symbols.items[insn->function].shown.frame_bytes;
    lane_words pointers;
    gpusem_read_lanes(step, gpusem_ptx_locate(step, 1), pointers);
    EACH_LANE (lane, step->lanes) {
        const bool fits = pointers[lane] <= step->warp->stack[lane];
        pointers[lane] = (step->warp->stack[lane] - pointers[lane]) & -alignment;
        if (!fits || pointers[lane] < lowest) {
            gpusem_fault_at(step, GPUSEM_FAULT_REFUSED, UINT64_C(1) << lane, SPACE_LOCAL, pointers[lane]);
            return;
        }
    }
    EACH_LANE (lane, step->lanes) {
        step->warp->stack[lane] = (uint32_t)pointers[lane];
        gpusem_write_lane(step, gpusem_ptx_locate(step, 0), (unsigned)lane, pointers[lane]);
    }
}

static void use_stack(step_state *step)
{
    const unsigned action = step->insn->meaning.action;
    if (!step->warp->stack) {
        unsupported(step);
    } else if (action == ACTION_ALLOCA) {
        allocate_on_stack(step);
    } else {
        EACH_LANE (lane, step->lanes) {
            if (action == ACTION_SAVE_STACK)
                gpusem_write_lane(step, gpusem_ptx_locate(step, 0), (unsigned)lane, step->warp->stack[lane]);
            else
                step->warp->stack[lane] =
                    (uint32_t)gpusem_read_lane(step, gpusem_ptx_locate(step, 0), (unsigned)lane);
        }
    }
}

void gpusem_ptx_act(step_state *step)
{
    static void (*const actions[])(step_state *) = {
        [ACTION_OPAQUE] = give_handle,
        [ACTION_LOAD] = move_data,
        [ACTION_STORE] = move_data,
        [ACTION_ATOMIC] = update_memory,
        [ACTION_COPY] = copy,
        [ACTION_ROWS] = move_data,
        [ACTION_TILE] = move_tile,
        [ACTION_TO_GENERIC] = convert_address,
        [ACTION_FROM_GENERIC] = convert_address,
        [ACTION_IS_IN_SPACE] = convert_address,
        [ACTION_BRANCH] = branch,
        [ACTION_CALL] = call,
        [ACTION_RETURN] = go_back,
        [ACTION_EXIT] = end,
        [ACTION_BARRIER] = barrier,
        [ACTION_ARRIVE] = barrier,
        [ACTION_SYNC] = sync_lanes,
        [ACTION_WAIT] = wait_for_copies,
        [ACTION_MBARRIER] = use_mbarrier,
        [ACTION_SAVE_STACK] = use_stack,
        [ACTION_RESTORE_STACK] = use_stack,
        [ACTION_ALLOCA] = use_stack,
    };
    const unsigned action = step->insn->meaning.action;
    (is_async_action(action) ? gpusem_ptx_act_async : actions[action])(step);
}

static void describe_access(const step_state *step, plain_action *plain)
{
    const size_t address = address_operand(step->insn);
    plain->registers = data_of(step, address);
    plain->address = address_at(step, address);
    plain->space = gpusem_ptx_space_at(step, address, step->insn->meaning.space);
    plain->alignment = plain->registers.count * plain->registers.bytes;
    plain->kind = can_move(step->insn, address, &plain->registers) ? PLAIN_ACCESS : PLAIN_NONE;
    for (size_t i = 0; i < step->insn->operand_count; i++) {
        const bool is_in_frame = symbol_of(step, i) && symbol_of(step, i)->shown.is_in_frame;
        if (i == address)
            plain->is_in_frame = is_in_frame;
        else if (is_in_frame ||
                 (symbol_of(step, i) && symbol_of(step, i)->shown.space == GPUSEM_SPACE_SHARED))
            plain->kind = PLAIN_NONE;
    }
}

void gpusem_ptx_describe_action(const step_state *step, plain_action *plain)
{
    const meaning *of = &step->insn->meaning;
    if (of->action == ACTION_LOAD || of->action == ACTION_STORE) {
        describe_access(step, plain);
    } else if (of->action == ACTION_BRANCH && step->insn->operand_count == 1) {
        plain->kind = PLAIN_BRANCH;
        plain->condition = (location){HOME_NONE, 1, 0, 1};
        plain->target = symbol_of(step, 0)->shown.address;
    } else if ((of->action == ACTION_TO_GENERIC || of->action == ACTION_FROM_GENERIC) &&
               of->space == SPACE_GLOBAL && !symbol_of(step, 1)) {
        plain->kind = PLAIN_COPY;
        plain->address.base = gpusem_ptx_locate(step, 1);
        plain->registers.of[0] = gpusem_ptx_locate(step, 0);
    }
}
