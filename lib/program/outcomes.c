/* What a warp does about a step's outcome: branches, calls, exits, barriers and waits. */
#include "groups.h"

/* False once it has stopped the launch. */
static bool find_target(warp *of, const gpusem_outcome *outcome, position *at)
{
    const size_t index = gpusem_code_index(of->block->run->code, outcome->target);
    /* A kernel of a cubin starts at 0, but nothing may call it. */
    const bool is_there = index != SIZE_MAX && (outcome->target || outcome->kind != GPUSEM_OUTCOME_CALL);
    if (!is_there)
        gpusem_stop_at(of, first_lane(outcome->lanes), GPUSEM_STOP_BAD_TARGET, "no such target: 0x%" PRIx64,
                       outcome->target);
    at->insn = (uint32_t)index;
    return is_there;
}

static void jump(warp *of, position at, const gpusem_outcome *outcome)
{
    if (find_target(of, outcome, &at))
        move(of, outcome->lanes, at);
}

/* Frames grow up from 0, and alloca's memory grows down from the top. */
static void call_with_frame(warp *of, position from, const gpusem_outcome *outcome)
{
    run *launch = of->block->run;
    gpusem_symbol callee = {.size = sizeof callee};
    gpusem_module_symbol(launch->device->program->module, outcome->symbol, &callee);
    position entry = {0, from.depth + 1, outcome->frame};
    if (entry.depth == MAX_CALL_DEPTH) {
        gpusem_stop_at(of, first_lane(outcome->lanes), GPUSEM_STOP_OUT_OF_RANGE, "calls nest deeper than %d",
                       MAX_CALL_DEPTH);
        return;
    }
    if (entry.depth == of->depths && !gpusem_add_depth(of)) {
        gpusem_stop_run(launch, GPUSEM_ERROR_MEMORY, "out of memory");
        return;
    }
    EACH_LANE (lane, outcome->lanes) {
        const uint32_t stack = of->activations[from.depth]->stack[lane];
        if (entry.frame + callee.frame_bytes > stack)
            gpusem_stop_at_access(of, (unsigned)lane, GPUSEM_STOP_OUT_OF_RANGE, GPUSEM_SPACE_LOCAL,
                                  entry.frame + callee.frame_bytes);
        of->activations[entry.depth]->stack[lane] = stack;
        of->activations[entry.depth]->callers[lane] = at_index(from, from.insn + 1);
    }
    if (find_target(of, outcome, &entry))
        move(of, outcome->lanes, entry);
}

static void call(warp *of, position from, const gpusem_outcome *outcome)
{
    const run *launch = of->block->run;
    const driver *own = driver_of(launch->device->program);
    const char *undefined = own->undefined_callee ? own->undefined_callee(launch, outcome) : NULL;
    if (undefined)
        gpusem_call_runtime(of, undefined, outcome);
    else
        (launch->device->program->module ? call_with_frame : jump)(of, from, outcome);
}

static void end_lanes(warp *of, uint64_t lanes)
{
    of->live &= ~lanes;
    leave_groups(of, lanes);
}

static void go_back(warp *of, position at, const gpusem_outcome *outcome)
{
    if (!of->block->run->device->program->module) {
        jump(of, at, outcome);
    } else if (at.depth == 0) {
        end_lanes(of, outcome->lanes);
    } else {
        EACH_LANE (lane, outcome->lanes)
            move(of, UINT64_C(1) << lane, of->activations[at.depth]->callers[lane]);
    }
}

static void come_to_barrier(warp *of, position at, const gpusem_outcome *outcome)
{
    barrier *own = &of->block->barriers[outcome->number % BARRIERS];
    own->threads = outcome->count;
    of->arriving |= outcome->kind == GPUSEM_OUTCOME_ARRIVE ? outcome->lanes : 0;
    of->barrier = outcome->number % BARRIERS;
    of->at_barrier |= outcome->lanes;
    of->votes |= outcome->votes;
    move(of, outcome->lanes, at);
}

/* AMD's waves go on at once, and are counted by the barrier when one of them comes to wait there. */
static void signal_barrier(warp *of, position at, const gpusem_outcome *outcome)
{
    const run *launch = of->block->run;
    uint32_t earlier = 0;
    for (const warp *each = of->block->warps; each < of->block->warps + launch->warp_count; each++)
        earlier += each->has_signalled ? launch->chip.lanes : 0;
    of->has_signalled = true;
    const gpusem_warp view = gpusem_view_of(of, at, outcome->lanes);
    gpusem_step_release(launch->code->insns[at.insn], &view, earlier, 0);
}

static void stall(warp *of, position at, const gpusem_outcome *outcome)
{
    of->stalled |= outcome->lanes;
    of->at_sync |= outcome->kind == GPUSEM_OUTCOME_SYNC ? outcome->lanes : 0;
    EACH_LANE (lane, outcome->lanes)
        of->awaited[lane] = outcome->awaited;
    move(of, outcome->lanes, at);
}

/* Lanes that spin on an mbarrier are still awaited at a BSYNC, since ptxas takes the warp to be whole there.
 */
static void give_way(warp *of, position at, const gpusem_outcome *outcome)
{
    if (!outcome->space) {
        of->yielded |= outcome->lanes;
        of->stalled = of->at_sync = 0;
        return;
    }
    of->paused |= outcome->lanes;
    of->has_failed_test = true;
    of->test_insn = at.insn;
    of->tested = outcome->address;
    of->pending_arrivals = outcome->count;
    of->pending_bytes = outcome->pending_bytes;
    gpusem_finish_work_for(of->block->cluster, outcome->address);
}

static bool may_go_on(warp *of, const gpusem_outcome *outcome)
{
    switch (outcome->kind) {
    case GPUSEM_OUTCOME_WAIT:
        return gpusem_wait_for_groups(of, outcome);
    case GPUSEM_OUTCOME_CLUSTER_WAIT:
        return gpusem_pass_cluster_barrier(of, outcome->lanes);
    default:
        return outcome->kind != GPUSEM_OUTCOME_RETRY;
    }
}

static void follow(warp *of, position at, const gpusem_outcome *outcome)
{
    switch (outcome->kind) {
    case GPUSEM_OUTCOME_BRANCH:
    case GPUSEM_OUTCOME_CALL:
    case GPUSEM_OUTCOME_RETURN:
        move(of, outcome->again, at);
        (outcome->kind == GPUSEM_OUTCOME_BRANCH ? jump
         : outcome->kind == GPUSEM_OUTCOME_CALL ? call
                                                : go_back)(of, at, outcome);
        break;
    case GPUSEM_OUTCOME_SPLIT:
        move(of, outcome->again, at);
        of->alone = outcome->lanes;
        break;
    case GPUSEM_OUTCOME_EXIT:
        end_lanes(of, outcome->lanes);
        break;
    case GPUSEM_OUTCOME_YIELD:
        give_way(of, at, outcome);
        break;
    case GPUSEM_OUTCOME_ARRIVE:
        (of->block->run->chip.has_exec ? signal_barrier : come_to_barrier)(of, at, outcome);
        break;
    case GPUSEM_OUTCOME_BARRIER_WAIT:
        if (of->has_signalled)
            come_to_barrier(of, at, outcome);
        break;
    case GPUSEM_OUTCOME_BARRIER:
        come_to_barrier(of, at, outcome);
        break;
    case GPUSEM_OUTCOME_CONVERGE:
    case GPUSEM_OUTCOME_SYNC:
        stall(of, at, outcome);
        break;
    case GPUSEM_OUTCOME_FENCE:
        atomic_thread_fence(memory_order_seq_cst);
        break;
    case GPUSEM_OUTCOME_COMMIT:
        gpusem_commit_group(of, outcome);
        break;
    case GPUSEM_OUTCOME_CLUSTER_ARRIVE:
        of->arrived |= outcome->lanes;
        break;
    case GPUSEM_OUTCOME_TRAP:
        gpusem_stop_at(of, first_lane(outcome->lanes), GPUSEM_STOP_TRAP, "the kernel traps");
        break;
    default:
        break;
    }
}

bool gpusem_follow_outcome(warp *of, position at, const gpusem_outcome *outcome)
{
    const bool is_held = !may_go_on(of, outcome);
    if (is_held) {
        move(of, outcome->lanes, at);
        of->paused |= outcome->lanes;
    }
    follow(of, at, outcome);
    return !is_held;
}
