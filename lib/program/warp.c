/* Runs a warp. Each lane has its own position, and the lanes at one position run together. */
#include "groups.h"

enum {
    TURNS_PER_RUN = 1024,
    /* For so many turns of each run, other lanes go first, in case those in front spin on them. */
    FAIR_TURNS = 16,
    CACHE_LINE = 64,
};

bool gpusem_add_depth(warp *of)
{
    const run *launch = of->block->run;
    const size_t words = (size_t)launch->register_words * launch->chip.lanes;
    activation **grown = realloc(of->activations, (of->depths + 1) * sizeof(activation *));
    of->activations = grown ? grown : of->activations;
    activation *added = allocate(1, sizeof *added + launch->chip.lanes * sizeof(position));
    /* A vector that straddles two cache lines costs twice as much. */
    const size_t size = round_up((words + launch->predicate_count + 1) * sizeof(uint32_t), CACHE_LINE);
    uint32_t *registers = aligned_alloc(CACHE_LINE, size);
    if (!grown || !added || !registers) {
        free(added);
        free(registers);
        return false;
    }
    added->registers = memset(registers, 0, size);
    added->predicates = registers + words;
    grown[of->depths++] = added;
    return true;
}

void gpusem_begin_warp(warp *begun)
{
    const run *launch = begun->block->run;
    const uint32_t left = launch->threads - begun->number * launch->chip.lanes;
    begun->live = UINT64_MAX >> (64 - (left < launch->chip.lanes ? left : launch->chip.lanes));
    begun->yielded = begun->arrived = begun->released = 0;
    begun->commits[GPUSEM_QUEUE_WARPGROUP][0] = 0;
    begun->has_signalled = false;
    uint32_t *const stack = begun->activations[0]->stack;
    const uint32_t top = (uint32_t)launch->local_bytes;
    for (unsigned lane = 0; lane < MAX_LANES; lane++)
        stack[lane] = top;
    const driver *own = driver_of(launch->device->program);
    if (own->start_warp)
        own->start_warp(begun);
    begun->groups[0] = (group){begun->live, {(uint32_t)launch->entry, 0, 0}};
    begun->group_count = 1;
}

gpusem_warp gpusem_view_of(warp *of, position at, uint64_t active)
{
    const run *launch = of->block->run;
    const uint32_t peer = of->block->rank ^ 1;
    activation *own = of->activations[at.depth];
    return (gpusem_warp){
        .size = sizeof(gpusem_warp),
        .lanes = launch->chip.lanes,
        .active = active,
        .live = of->live,
        .yielded = of->is_stuck ? of->live & ~of->paused : of->yielded,
        .registers = own->registers,
        .register_stride = register_stride_of(launch),
        .lane_stride = lane_stride_of(launch),
        .predicates = own->predicates,
        .uniforms = of->uniforms,
        .frame = at.frame,
        .windows = launch->windows,
        .transfer = gpusem_transfer_memory,
        .special = gpusem_read_special_register,
        .context = of,
        .stack = own->stack,
        .memory = launch->ranges ? &of->memory : NULL,
        .number = of->number,
        .rank = of->block->rank,
        .cluster_blocks = launch->cluster_blocks,
        .tensor_memory = of->block->tensor_memory,
        .peer_tensor_memory =
            peer < launch->cluster_blocks ? of->block->cluster->blocks[peer].tensor_memory : NULL,
        .defer = launch->given.is_late ? gpusem_keep_work : NULL,
    };
}

/* The deepest and then the earliest, so that lanes catch up with each other. */
static group choose(const warp *of, uint64_t ready)
{
    if (of->group_count == 1)
        return of->groups[0];
    const unsigned favoured = (unsigned)(of->turns / TURNS_PER_RUN % of->block->run->chip.lanes);
    if (of->turns % TURNS_PER_RUN >= TURNS_PER_RUN - FAIR_TURNS && (ready >> favoured & 1))
        return group_of(of, favoured);
    group best = group_of(of, first_lane(ready));
    for (const group *each = of->groups; each < of->groups + of->group_count; each++) {
        if ((each->lanes & ready) && (each->at.depth > best.at.depth ||
                                      (each->at.depth == best.at.depth && each->at.insn < best.at.insn)))
            best = *each;
    }
    return best;
}

static bool has_hooks(const gpusem_launch *given)
{
    return given->before || given->after || given->on_access;
}

/* Up to where other lanes stand, so that they can join. */
static size_t block_length(const warp *of, position at)
{
    const run *launch = of->block->run;
    size_t length = has_hooks(&launch->given) ? 1 : launch->code->count - at.insn;
    for (const group *each = of->groups; each < of->groups + of->group_count; each++) {
        if (each->at.insn > at.insn && each->at.insn - at.insn < length)
            length = each->at.insn - at.insn;
    }
    return length;
}

static void describe_event(warp *of, const gpusem_warp *view)
{
    const run *launch = of->block->run;
    uint64_t exec = 0;
    memcpy(&exec, &of->uniforms[GPUSEM_SCALAR_EXEC], launch->chip.lanes / 8);
    of->event = (gpusem_event){.size = sizeof of->event,
                               .warp_number = of->number,
                               .lanes = launch->chip.has_exec ? exec : view->active,
                               .warp = view,
                               .insn = launch->code->insns[of->stepping]};
    memcpy(of->event.block, of->block->index, sizeof of->event.block);
}

static void call_hook(warp *of, gpusem_instruction_hook *hook, const gpusem_warp *view)
{
    describe_event(of, view);
    if (hook && of->event.insn && !hook(of->block->run->given.context, &of->event))
        gpusem_stop_at(of, first_lane(view->active), GPUSEM_STOP_CANCELLED, "a hook stopped the launch");
}

void gpusem_finish_in_warp(warp *of, position at, const gpusem_work *work)
{
    const run *launch = of->block->run;
    const uint32_t stepping = of->stepping;
    const gpusem_warp view = gpusem_view_of(of, at, UINT64_C(1) << work->lane);
    gpusem_outcome outcome = {.size = sizeof outcome};
    /* A turn may have followed branches to the instruction. */
    for (of->stepping = at.insn; launch->code->insns[of->stepping] != work->insn;)
        of->stepping = (uint32_t)((of->stepping + 1) % launch->code->count);
    describe_event(of, &view);
    const gpusem_status status = gpusem_step_finish(work, launch->given.engine, &view, &outcome);
    end_atomic(of->block->job);
    gpusem_check_step(of, view.active, status, &outcome);
    of->stepping = stepping;
}

/* How many branches a turn may follow, each of which counts as a turn. None where other lanes could join, or
 * where the launch could pass its limit unseen. */
static uint64_t branches_allowed(const warp *of, uint64_t active, uint64_t turns_left)
{
    const run *launch = of->block->run;
    const job *own = of->block->job;
    if (active != of->live || of->yielded || has_hooks(&launch->given))
        return 0;
    const uint64_t used = own->clock + own->others;
    const uint64_t left = used < launch->given.limit ? launch->given.limit - used : 0;
    return left >= turns_left * launch->code->count ? turns_left : left / launch->code->count;
}

/* Leaves the outcome's index in the whole code, and its count of steps. */
static gpusem_status step_from(const warp *of, position at, uint64_t branches, const gpusem_warp *view,
                               gpusem_outcome *outcome)
{
    const run *launch = of->block->run;
    if (launch->prepared)
        return branches
                   ? gpusem_prepared_run(launch->prepared, at.insn, branches, view, outcome)
                   : gpusem_prepared_step(launch->prepared, at.insn, block_length(of, at), view, outcome);
    const gpusem_status status = gpusem_step_block(&launch->code->insns[at.insn], block_length(of, at),
                                                   launch->given.engine, view, outcome);
    outcome->steps = outcome->index;
    outcome->index += at.insn;
    return status;
}

/* False if the lanes only found that they have to wait. `turn` counts those of this run. */
static bool take_turn(warp *of, group chosen, unsigned *turn)
{
    run *launch = of->block->run;
    job *own = of->block->job;
    position at = chosen.at;
    const uint64_t active = chosen.lanes & (chosen.lanes & of->met ? of->met : ~of->at_barrier);
    const gpusem_warp view = gpusem_view_of(of, at, active);
    gpusem_outcome outcome = {.size = sizeof outcome, .index = at.insn};
    of->stalled &= ~active;
    of->at_sync &= ~active;
    of->alone = 0;
    of->stepping = at.insn;
    of->turn_start = at;
    if (has_hooks(&launch->given))
        call_hook(of, launch->given.before, &view);
    const gpusem_status status =
        active & of->met
            ? gpusem_step_exchange(of, launch->code->insns[at.insn], &view)
            : step_from(of, at, branches_allowed(of, active, TURNS_PER_RUN - 1 - *turn), &view, &outcome);
    end_atomic(own);
    of->stepping = at.insn = (uint32_t)outcome.index;
    of->turns += outcome.branches;
    *turn += (unsigned)outcome.branches;
    if (launch->given.after && status == GPUSEM_OK)
        call_hook(of, launch->given.after, &view);
    if (status != GPUSEM_OK || outcome.kind == GPUSEM_OUTCOME_FAULT) {
        own->clock += status == GPUSEM_OK ? outcome.steps + 1 : 0;
        gpusem_check_step(of, active, status, &outcome);
        return true;
    }
    move(of, active, at_index(at, at.insn + 1));
    const bool is_held = !gpusem_follow_outcome(of, at, &outcome);
    const uint64_t done = outcome.steps + !(is_held || (of->stalled & active));
    own->clock += done;
    if (own->clock + own->others > launch->given.limit)
        gpusem_stop_at(of, first_lane(active), GPUSEM_STOP_LIMIT,
                       "the limit of %" PRIu64 " instructions is reached", launch->given.limit);
    return done > 0;
}

static void move_on(warp *of, uint64_t lanes)
{
    while (lanes) {
        const group first = group_of(of, first_lane(lanes));
        move(of, first.lanes & lanes, at_index(first.at, first.at.insn + 1));
        lanes &= ~first.lanes;
    }
}

/* Lanes at a warp sync meet those of its mask at any other warp sync, if that waits for no further lanes. */
static bool meet(warp *of)
{
    const uint64_t meeting = gpusem_find_meeting(of, of->at_sync);
    move_on(of, meeting);
    return meeting || gpusem_begin_exchange(of);
}

/* With no lane ready, those that wait try again. If that changes nothing, they try with all lanes counted as
 * yielded, which ends the wait at a BSYNC. Whoever still waits after that is at a warp sync, or at PTX's shfl
 * or its like. */
static bool wake(warp *of)
{
    const bool is_retried = of->has_moved || !of->is_stuck;
    of->is_stuck = !of->has_moved && !of->is_stuck;
    of->has_moved = false;
    if (!is_retried && !meet(of))
        return false;
    of->stalled = of->at_sync = 0;
    return true;
}

enum progress gpusem_run_warp(warp *running)
{
    const atomic_bool *is_stopped = &running->block->run->is_stopped;
    bool has_moved = false;
    unsigned turn = 0;
    running->paused = 0;
    running->has_failed_test = false;
    for (; turn < TURNS_PER_RUN && !atomic_load_explicit(is_stopped, memory_order_relaxed); turn++) {
        uint64_t ready = running->live & ~running->at_barrier & ~running->stalled & ~running->paused;
        if (!(ready & ~running->yielded) || turn == TURNS_PER_RUN - 1)
            running->yielded = 0;
        ready = running->alone ? running->alone : ready & ~running->yielded;
        if (!ready && !(running->stalled && wake(running)))
            break;
        running->turns += ready != 0;
        if (ready && take_turn(running, choose(running, ready), &turn)) {
            has_moved = running->has_moved = true;
            running->is_stuck = false;
        }
    }
    return !has_moved                                ? PROGRESS_NONE
           : running->paused && turn < TURNS_PER_RUN ? PROGRESS_SPINNING
                                                     : PROGRESS_SOME;
}

void gpusem_release_warp(warp *waiting, uint32_t threads, uint32_t votes)
{
    for (const group *each = waiting->groups; each < waiting->groups + waiting->group_count; each++) {
        const gpusem_warp view = gpusem_view_of(waiting, each->at, each->lanes);
        gpusem_step_release(waiting->block->run->code->insns[each->at.insn], &view, threads, votes);
    }
    move_on(waiting, waiting->at_barrier);
    waiting->at_barrier = waiting->arriving = waiting->votes = 0;
}
