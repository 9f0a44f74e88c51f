/* Runs the records of a prepared block. It is compiled for each CPU level. Whatever a record cannot do, such
 * as a fault, it leaves to the general step before it has changed anything. */
#include "lib/step/runner.h"
#include "lib/step/scalar.h"

INLINE void copy_pair(const runner *own, unsigned lanes, uint64_t active)
{
    for (size_t i = 0; i < lanes; i += LANES) {
        const vec low = load_at(own->rows[ROW_BASE_LOW], i, 4);
        const vec high = load_at(own->rows[ROW_BASE_HIGH], i, 4);
        store_some((lane *)own->rows[ROW_DATA] + i, 4, mask_of_bits(active >> i), low);
        store_some((lane *)own->rows[ROW_DATA + 1] + i, 4, mask_of_bits(active >> i), high);
    }
}

/* Of the executing lanes, those that take the branch. */
INLINE uint64_t lanes_taking(const branch_record *branch, const gpusem_warp *warp, uint64_t executing)
{
    const location *tested = &branch->condition;
    if (tested->home == HOME_MASK)
        return executing & (warp->predicates[tested->number] ^ -tested->value);
    const uint32_t *words = &warp->uniforms[tested->number];
    const bool holds = tested->home == HOME_UNIFORM && (words[0] || (tested->bits > 32 && words[1]));
    return (holds != tested->value) != branch->is_inverted ? executing : 0;
}

/* True if the run goes on. */
static __attribute__((noinline)) bool step_unprepared(runner *own, const record *each)
{
    step_state *step = &own->step;
    leave_scope(own);
    step->insn = each->insn;
    if (!each->insn) {
        step->status = GPUSEM_ERROR_ARGUMENT;
        return false;
    }
    if (each->kind != RECORD_GENERAL && each->insn->step_path != STEP_GENERAL &&
        NATIVE_AT_LEVEL(fast_step)(&each->insn, 1, step->warp))
        return true;
    gpusem_step_generally(step);
    const gpusem_outcome_kind kind = step->outcome->kind;
    return step->status == GPUSEM_OK &&
           (kind == GPUSEM_OUTCOME_NEXT || (passes_wait(own->block, each->insn) &&
                                            (kind == GPUSEM_OUTCOME_WAIT || kind == GPUSEM_OUTCOME_COMMIT)));
}

/* Its halves' stages cannot fail, since they read no bank and no special register. */
static __attribute__((noinline)) bool run_dual(runner *own, const gpusem_warp *warp, const record *each,
                                               uint64_t active)
{
    const register_file file = {warp->registers, warp->register_stride, warp, SEM_WARP};
    if ((each->needs & NEEDS_MODE) && warp->uniforms[GPUSEM_SCALAR_MODE] != own->block->mode)
        return false;
    for (const record *half = each->halves; half < each->halves + 2; half++) {
        find_rows(own, half, file);
        run_operation(own, file, half, active);
    }
    return true;
}

/* False if the record leaves it to the general step. Branches are not for this. */
INLINE bool run_record(runner *own, register_file file, const record *each, uint64_t active, bool has_exec)
{
    const gpusem_warp *warp = file.warp;
    find_rows(own, each, file);
    switch (each->kind) {
    case RECORD_ROWS_KERNEL:
    case RECORD_ONCE_ON_ROWS:
    case RECORD_OPERATION:
        return !(has_exec && (each->needs & NEEDS_MODE) &&
                 warp->uniforms[GPUSEM_SCALAR_MODE] != own->block->mode) &&
               run_operation(own, file, each, active);
    case RECORD_DUAL:
        return run_dual(own, warp, each, active);
    case RECORD_SCALAR:
        if (has_exec)
            run_scalar(&each->scalar, warp->uniforms);
        return true;
    case RECORD_ONCE:
        return run_once(own, warp, each->insn);
    case RECORD_LOAD_ONCE:
        if (each->access.to_uniform != UINT32_MAX || active == sem_ones(file.lanes))
            return load_once(&each->access, own->rows, warp, file.lanes);
        /* fall through */
    case RECORD_LOAD:
        return active && NATIVE_AT_LEVEL(load_lanes)(&each->access, own->rows, warp, active);
    case RECORD_STORE:
        return active && NATIVE_AT_LEVEL(store_lanes)(&each->access, own->rows, warp, active);
    case RECORD_COPY:
        copy_pair(own, file.lanes, active);
        return true;
    default:
        return each->kind == RECORD_IDLE || each->kind == RECORD_WAIT;
    }
}

/* The record_needs that do not hold. */
INLINE uint32_t unmet_needs(const runner *own, register_file file, uint64_t active, bool has_exec)
{
    const bool has_mode = !has_exec || file.warp->uniforms[GPUSEM_SCALAR_MODE] == own->block->mode;
    return ~(own->scope | (active == sem_ones(file.lanes) ? NEEDS_ALL_LANES : 0U) |
             (has_mode ? NEEDS_MODE : 0U) | (file.warp->memory ? NEEDS_MAPPING : 0U));
}

/* Runs records up to one whose needs are not met, or that is an irregular access, and returns that. It may
 * be the one after `last`. */
INLINE const record *run_inner_loop(runner *own, register_file file, const record *each, const record *last,
                                    uint32_t unmet, bool has_exec)
{
    for (; each <= last && !(each->needs & unmet); each++) {
        if (has_exec && !each->needs) {
            if (each->kind == RECORD_SCALAR)
                run_scalar(&each->scalar, file.warp->uniforms);
            continue;
        }
        if (has_exec && file.lanes == SEM_WARP && each->kind == RECORD_DUAL) {
            for (const record *half = each->halves; half < each->halves + 2; half++) {
                find_rows(own, half, file);
                half->operation.on_rows(half->operation.op, own->rows, file.lanes);
            }
            continue;
        }
        find_rows(own, each, file);
        if (each->kind == RECORD_ROWS_KERNEL)
            each->operation.on_rows(each->operation.op, own->rows, file.lanes);
        else if (!(each->kind == RECORD_LOAD
                       ? move_regular(own->shapes, &each->access, own->rows, file.warp, file.lanes, false)
                   : each->kind == RECORD_STORE
                       ? move_regular(own->shapes, &each->access, own->rows, file.warp, file.lanes, true)
                       : load_once(&each->access, own->rows, file.warp, file.lanes)))
            break;
    }
    return each;
}

INLINE void stop_as_recorded(gpusem_outcome *outcome, const record *each, uint64_t lanes)
{
    outcome->kind = each->stop.kind;
    outcome->next = address_after(each->insn);
    outcome->lanes = lanes;
    outcome->number = each->stop.number;
    outcome->count = each->stop.count;
    outcome->votes = each->stop.votes & lanes;
}

/* Returns the last record that it ran. */
INLINE const record *run_records(runner *own, register_file file, course given, bool has_exec)
{
    const gpusem_warp *warp = file.warp;
    gpusem_outcome *outcome = own->step.outcome;
    const record *const records = own->block->records;
    const record *const last = records + given.end - 1;
    const uint64_t present = has_exec ? sem_ones(file.lanes) : warp->active & sem_ones(file.lanes);
    const record *each = records + given.first;
    uint64_t branches = 0;
    uint64_t steps = -given.first; /* less the index of `each` */
    for (;; each++) {
        uint64_t active = !has_exec               ? present
                          : file.lanes > SEM_WARP ? exec_of(warp)
                                                  : warp->uniforms[GPUSEM_SCALAR_EXEC];
        const bool is_plain = !has_exec || !is_indexing(own->block->example, warp);
        each = run_inner_loop(own, file, each, last,
                              is_plain ? unmet_needs(own, file, active, has_exec) : UINT32_MAX, has_exec);
        if (each > last) {
            each = last;
            outcome->kind = GPUSEM_OUTCOME_NEXT;
            outcome->next = address_after(each->insn);
            break;
        }
        bool is_done = false;
        if (!has_exec && each->is_guarded) {
            active &= warp->predicates[each->guard] ^ -(uint64_t)each->is_guard_inverted;
            is_done = !active;
        }
        if (!is_done && each->kind == RECORD_BRANCH) {
            const uint64_t taking = lanes_taking(&each->branch, warp, has_exec ? present : active);
            if (taking == present && branches < given.branches && each->branch.target != SIZE_MAX) {
                steps += (uint64_t)(each - records) + 1 - each->branch.target;
                branches++;
                each = records + each->branch.target - 1;
                continue;
            }
            is_done = !taking;
        }
        if (each->kind == RECORD_STOP && present) {
            stop_as_recorded(outcome, each, present);
            break;
        }
        if (!is_done && !(present && is_plain && run_record(own, file, each, active, has_exec)) &&
            !step_unprepared(own, each))
            break;
    }
    outcome->steps = steps + (uint64_t)(each - records);
    outcome->branches = branches;
    return each;
}

gpusem_status NATIVE_AT_LEVEL(run_prepared)(const gpusem_prepared *block, course given,
                                            const gpusem_warp *warp, gpusem_outcome *outcome)
{
    runner own;
    own.block = block;
    own.scope = 0;
    for (size_t i = 0; i < BASE_SHAPES; i++)
        own.shapes[i].shift_after = 0;
    const gpusem_memory_range *bank = range_for(warp->memory, SPACE_CONST, 0, 0);
    own.first_bank = bank->host;
    own.first_bank_bytes = bank->address ? 0 : bank->bytes;
    own.step = (step_state){.engine = GPUSEM_ENGINE_NATIVE, .warp = warp, .outcome = outcome};
    const register_file narrow = {warp->registers, warp->register_stride, warp, SEM_WARP};
    const register_file wide = {warp->registers, warp->register_stride, warp, SEM_MAX_LANES};
    const record *last = NULL;
    if (!arch_of(block->example)->has_exec)
        last = run_records(&own, narrow, given, false);
    else
        last = warp->lanes > SEM_WARP ? run_records(&own, wide, given, true)
                                      : run_records(&own, narrow, given, true);
    leave_scope(&own);
    outcome->index = (size_t)(last - block->records);
    return own.step.status;
}
