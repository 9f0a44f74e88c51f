/* gpusem_step() and gpusem_step_block(): finds the executing lanes, picks the fast or the general step, and
 * reports branches, barriers and faults. */
#include "lib/step/step.h"

#include "lib/eval/eval.h"

static void find_lanes(step_state *step)
{
    const gpusem_insn *insn = step->insn;
    const gpusem_warp *warp = step->warp;
    if (arch_of(insn)->has_exec) {
        const unsigned unit = insn->meaning.schedule;
        step->active = sem_ones(warp->lanes);
        const bool names_lane =
            insn->meaning.crossing == SEM_CROSSING_READ || insn->meaning.crossing == SEM_CROSSING_WRITE;
        step->lanes = names_lane || (unit >= GPUSEM_SCHEDULE_SCALAR && unit <= GPUSEM_SCHEDULE_SCALAR_MEMORY)
                          ? step->active
                          : exec_of(warp);
        return;
    }
    step->active = warp->active & sem_ones(warp->lanes);
    step->lanes = insn->guard.name ? step->active & guard_of(insn, warp) : step->active;
}

void gpusem_step_generally(step_state *step)
{
    const gpusem_insn *insn = step->insn;
    gpusem_outcome *outcome = step->outcome;
    find_lanes(step);
    outcome->kind = GPUSEM_OUTCOME_NEXT;
    outcome->next = address_after(insn);
    outcome->queue = (gpusem_queue)insn->meaning.queue;
    outcome->commits = insn->meaning.commits;
    outcome->cause = NULL;
    if (insn->code.hidden & HIDES_VALUE) {
        unsupported(step);
        return;
    }
    switch (insn->meaning.action) {
    case ACTION_NONE:
        gpusem_step_operation(step);
        break;
    case ACTION_IDLE:
        break;
    case ACTION_TRAP:
        conclude(step, GPUSEM_OUTCOME_TRAP);
        break;
    case ACTION_COMMIT:
        conclude(step, GPUSEM_OUTCOME_COMMIT);
        break;
    case ACTION_CLUSTER_ARRIVE:
        conclude(step, GPUSEM_OUTCOME_CLUSTER_ARRIVE);
        break;
    case ACTION_CLUSTER_WAIT:
        conclude(step, GPUSEM_OUTCOME_CLUSTER_WAIT);
        break;
    case ACTION_FENCE:
        conclude(step, GPUSEM_OUTCOME_FENCE);
        break;
    default:
        insn->target->isa->act(step);
    }
}

static fast_step_function *fast_step_of(const gpusem_target *target)
{
    static fast_step_function *const steps[NATIVE_LEVELS] = NATIVE_BY_LEVEL(fast_step);
    return steps[target->level];
}

/* For a warp and an outcome that have all of this release's members. */
static gpusem_status step_block(const gpusem_insn *const *insns, size_t count, gpusem_engine engine,
                                const gpusem_warp *warp, gpusem_outcome *outcome)
{
    outcome->index = 0;
    if (engine != GPUSEM_ENGINE_NATIVE && !gpusem_engine_available(engine))
        return GPUSEM_ERROR_UNSUPPORTED;
    step_state step = {.engine = engine, .warp = warp, .outcome = outcome};
    const bool allows_fast_step =
        engine == GPUSEM_ENGINE_NATIVE && warp->lane_stride == sizeof(uint32_t) && warp->lanes >= SEM_WARP;
    for (size_t i = 0; i < count && step.status == GPUSEM_OK; i++) {
        step.insn = insns[i];
        outcome->index = i;
        if (!is_valid_warp(step.insn, warp))
            return GPUSEM_ERROR_ARGUMENT;
        const size_t done = allows_fast_step && step.insn->step_path != STEP_GENERAL
                                ? fast_step_of(step.insn->target)(insns + i, count - i, warp)
                                : 0;
        if (done) {
            outcome->index = i += done - 1;
            outcome->kind = GPUSEM_OUTCOME_NEXT;
            outcome->next = address_after(insns[i]);
            continue;
        }
        gpusem_step_generally(&step);
        if (outcome->kind != GPUSEM_OUTCOME_NEXT)
            break;
    }
    return step.status;
}

/* The members that an older caller's warp lacks are zero. */
static gpusem_warp whole_warp(const gpusem_warp *given)
{
    gpusem_warp whole = {.size = sizeof whole};
    copy_sized(&whole, given);
    return whole;
}

static __attribute__((noinline)) gpusem_status step_on_copies(const gpusem_insn *const *insns, size_t count,
                                                              gpusem_engine engine, const gpusem_warp *warp,
                                                              gpusem_outcome *outcome)
{
    const gpusem_warp own_warp = whole_warp(warp);
    gpusem_outcome own_outcome = {.size = sizeof own_outcome};
    copy_sized(&own_outcome, outcome);
    const gpusem_status status = step_block(insns, count, engine, &own_warp, &own_outcome);
    copy_sized(outcome, &own_outcome);
    return status;
}

gpusem_status gpusem_step_block(const gpusem_insn *const *insns, size_t count, gpusem_engine engine,
                                const gpusem_warp *warp, gpusem_outcome *outcome)
{
    if (!insns || count == 0 || !HAS_MEMBER(warp, context) || !HAS_MEMBER(outcome, address) ||
        (unsigned)engine > GPUSEM_ENGINE_REFERENCE)
        return GPUSEM_ERROR_ARGUMENT;
    if (warp->size < sizeof *warp || outcome->size < sizeof *outcome)
        return step_on_copies(insns, count, engine, warp, outcome);
    return step_block(insns, count, engine, warp, outcome);
}

gpusem_status gpusem_step(const gpusem_insn *insn, gpusem_engine engine, const gpusem_warp *warp,
                          gpusem_outcome *outcome)
{
    return gpusem_step_block(&insn, 1, engine, warp, outcome);
}

gpusem_status gpusem_step_release(const gpusem_insn *insn, const gpusem_warp *warp, uint32_t threads,
                                  uint32_t votes)
{
    if (!HAS_MEMBER(warp, context))
        return GPUSEM_ERROR_ARGUMENT;
    gpusem_warp own_warp;
    if (warp->size < sizeof *warp) {
        own_warp = whole_warp(warp);
        warp = &own_warp;
    }
    if (!is_valid_warp(insn, warp) || !is_released(insn->meaning.action) || votes > threads)
        return GPUSEM_ERROR_ARGUMENT;
    if (!insn->meaning.reduction && !insn->meaning.tells_first)
        return GPUSEM_OK;
    gpusem_outcome unused;
    step_state step = {.insn = insn,
                       .warp = warp,
                       .outcome = &unused,
                       .is_release = true,
                       .threads = threads,
                       .votes = votes};
    find_lanes(&step);
    insn->target->isa->act(&step);
    return step.status;
}

bool gpusem_have_converged(step_state *step, uint64_t needed, gpusem_outcome_kind kind)
{
    const uint64_t awaited = needed & step->warp->live & ~step->active & sem_ones(step->warp->lanes);
    if (!awaited || !step->lanes)
        return true;
    step->outcome->kind = kind;
    step->outcome->lanes = step->active;
    step->outcome->awaited = awaited;
    return false;
}

/* Lanes that name each other with different masks are at different syncs of the source, which share one
 * subroutine. This gives the lanes whose partners all have their mask: the others' partners have yet to come.
 */
static uint64_t find_agreeing_lanes(const step_state *step, const uint64_t *masks)
{
    uint64_t agreeing = 0;
    for (uint64_t left = step->lanes; left;) {
        const uint64_t mask = masks[first_lane(left)];
        uint64_t alike = 0;
        EACH_LANE (lane, left)
            alike |= (uint64_t)(masks[lane] == mask) << lane;
        agreeing |= mask & step->lanes & ~alike ? 0 : alike;
        left &= ~alike;
    }
    return agreeing ? agreeing : step->lanes;
}

void gpusem_sync_lanes(step_state *step, location mask, bool is_exclusive)
{
    lane_words masks;
    uint64_t needed = 0;
    gpusem_read_lanes(step, mask, masks);
    EACH_LANE (lane, step->lanes)
        needed |= masks[lane];
    if (!step->lanes || !gpusem_have_converged(step, needed, GPUSEM_OUTCOME_SYNC))
        return;
    uint64_t going = find_agreeing_lanes(step, masks);
    if (is_exclusive)
        going &= masks[first_lane(going)] | (going & -going);
    if (going == step->lanes)
        return;
    step->outcome->again = step->lanes & ~going;
    step->lanes = going;
    conclude(step, GPUSEM_OUTCOME_SPLIT);
}

void gpusem_jump(step_state *step, gpusem_outcome_kind kind, const uint64_t *targets, uint64_t target)
{
    gpusem_outcome *outcome = step->outcome;
    conclude(step, kind);
    outcome->target = targets && step->lanes ? targets[first_lane(step->lanes)] : target;
    outcome->symbol = GPUSEM_NO_SYMBOL;
    outcome->frame = step->warp->frame;
    outcome->again = 0;
    EACH_LANE (lane, targets ? step->lanes : 0)
        outcome->again |= (uint64_t)(targets[lane] != outcome->target) << lane;
    outcome->lanes &= ~outcome->again;
}

void gpusem_step_barrier(step_state *step, location number, location threads, location vote)
{
    conclude(step,
             step->insn->meaning.action == ACTION_ARRIVE ? GPUSEM_OUTCOME_ARRIVE : GPUSEM_OUTCOME_BARRIER);
    step->outcome->number = (uint32_t)gpusem_read_lane(step, number, first_lane(step->lanes));
    step->outcome->count = (uint32_t)gpusem_read_lane(step, threads, first_lane(step->lanes));
    step->outcome->votes = gpusem_read_mask(step, vote) & step->lanes;
}

bool gpusem_fault_at(step_state *step, gpusem_fault fault, uint64_t lanes, unsigned space, uint64_t address)
{
    gpusem_outcome *outcome = step->outcome;
    outcome->kind = GPUSEM_OUTCOME_FAULT;
    outcome->lanes = lanes;
    outcome->fault = fault;
    outcome->lane = first_lane(lanes);
    outcome->space = (gpusem_space)space;
    outcome->address = address;
    return false;
}
