/* Groups of asynchronous work, and the waits for them. In a late launch the work is kept until something
 * waits for it, so that a kernel which does not wait finds it undone. */
#include "run.h"

enum {
    /* Work ends by itself after so many rounds, for code that waits in some way that is not seen here. */
    LONGEST_DELAY = 4096,
    SHORT_DELAY = 2,
    MOST_PENDING = 1 << 14, /* in a cluster. Beyond that the oldest ends, since each wait looks at all */
    GROUP_WARPS = 4,
};

struct pending_work {
    gpusem_work work;
    warp *owner;
    position at;    /* its depth and frame */
    uint32_t group; /* how many its thread had committed before */
    uint64_t round;
};

/* Whose queue the work is in: that thread's in PTX, and otherwise the warp's, which is lane 0's. */
static uint64_t queue_lanes(const warp *of, gpusem_queue queue, uint64_t lanes)
{
    return of->block->run->device->program->module && queue != GPUSEM_QUEUE_WARPGROUP ? lanes : 1;
}

static unsigned queue_lane(const pending_work *of)
{
    return first_lane(queue_lanes(of->owner, of->work.queue, UINT64_C(1) << of->work.lane));
}

void gpusem_keep_work(void *context, const gpusem_work *work)
{
    warp *of = context;
    cluster *own = of->block->cluster;
    if (own->pending_count == own->pending_capacity) {
        pending_work *grown = realloc(own->pending, (2 * own->pending_capacity + 64) * sizeof *grown);
        if (!grown) {
            gpusem_stop_run(own->run, GPUSEM_ERROR_MEMORY, "out of memory");
            return;
        }
        own->pending = grown;
        own->pending_capacity = 2 * own->pending_capacity + 64;
    }
    pending_work *added = &own->pending[own->pending_count++];
    *added = (pending_work){*work, of, of->turn_start, 0, own->rounds};
    if (work->queue <= GPUSEM_QUEUE_WARPGROUP)
        added->group = of->commits[work->queue][queue_lane(added)];
}

typedef bool work_test(const pending_work *each, const void *wanted);

/* In the order in which it began. */
static void finish_work(cluster *of, work_test *is_due, const void *wanted)
{
    size_t kept = 0;
    for (const pending_work *each = of->pending; each < of->pending + of->pending_count; each++) {
        if (!is_due(each, wanted))
            of->pending[kept++] = *each;
        else if (!atomic_load_explicit(&of->run->is_stopped, memory_order_relaxed))
            gpusem_finish_in_warp(each->owner, each->at, &each->work);
    }
    of->pending_count = kept;
}

static bool is_older(const pending_work *each, const void *round)
{
    return each->round < *(const uint64_t *)round;
}

void gpusem_finish_all_work(cluster *of)
{
    if (of->pending_count)
        finish_work(of, is_older, &(uint64_t){UINT64_MAX});
}

static bool is_before(const pending_work *each, const void *place)
{
    return each < (const pending_work *)place;
}

/* Before sm_90, machine code tests an mbarrier with a plain load, which does not show as a wait. */
static bool has_unseen_tests(const cluster *of)
{
    if (of->run->device->program->module || of->run->chip.has_clusters)
        return false;
    for (const pending_work *each = of->pending; each < of->pending + of->pending_count; each++) {
        if (each->work.signals)
            return true;
    }
    return false;
}

void gpusem_age_work(cluster *of)
{
    if (of->pending_count > MOST_PENDING)
        finish_work(of, is_before, of->pending + of->pending_count - MOST_PENDING / 2);
    const uint64_t delay = has_unseen_tests(of) ? SHORT_DELAY : LONGEST_DELAY;
    if (++of->rounds - of->pending->round > delay)
        finish_work(of, is_older, &(uint64_t){of->rounds - delay});
}

typedef struct queue_head {
    const pending_work *place; /* in the list, as it was */
    pending_work last;
} queue_head;

static bool is_up_to(const pending_work *each, const void *wanted)
{
    const queue_head *head = wanted;
    const pending_work *last = &head->last;
    if (each >= head->place || each->work.queue != last->work.queue || last->work.queue == GPUSEM_QUEUE_NONE)
        return each == head->place;
    return last->work.queue == GPUSEM_QUEUE_TENSOR_CORE
               ? each->owner->block == last->owner->block
               : each->owner == last->owner && queue_lane(each) == queue_lane(last);
}

/* One work for each test, since the phase may end before all that signal the mbarrier have. */
void gpusem_finish_work_for(cluster *of, uint64_t mbarrier)
{
    const uint32_t offset = (UINT32_C(1) << GPUSEM_RANK_SHIFT) - 1;
    for (const pending_work *each = of->pending; each && each < of->pending + of->pending_count; each++) {
        if (each->work.signals && ((each->work.mbarrier ^ mbarrier) & offset) == 0) {
            finish_work(of, is_up_to, &(queue_head){each, *each});
            return;
        }
    }
}

typedef struct group_wait {
    const warp *waiter;
    gpusem_queue queue;
    uint64_t lanes;
    uint32_t count;
} group_wait;

static bool is_awaited(const pending_work *each, const void *wanted)
{
    const group_wait *wait = wanted;
    const bool is_in_reach = wait->queue == GPUSEM_QUEUE_WARPGROUP
                                 ? each->owner->block == wait->waiter->block &&
                                       each->owner->number / GROUP_WARPS == wait->waiter->number / GROUP_WARPS
                                 : each->owner == wait->waiter;
    return is_in_reach && each->work.queue == wait->queue && (wait->lanes >> queue_lane(each) & 1) &&
           wait->waiter->commits[wait->queue][queue_lane(each)] > (uint64_t)each->group + wait->count;
}

void gpusem_commit_group(warp *of, const gpusem_outcome *outcome)
{
    EACH_LANE (lane, queue_lanes(of, outcome->queue, outcome->lanes))
        of->commits[outcome->queue][lane]++;
}

/* A GPU's four warps multiply together, and kernels rely on it: after its own wait, one thread lets the next
 * tile into the memory that all four were reading. */
static bool has_warpgroup_caught_up(const warp *of, uint32_t count)
{
    const unsigned first = of->number - of->number % GROUP_WARPS;
    for (unsigned i = first; i < first + GROUP_WARPS && i < of->block->run->warp_count; i++) {
        const warp *other = &of->block->warps[i];
        if (other->live && (uint64_t)other->commits[GPUSEM_QUEUE_WARPGROUP][0] + count <
                               of->commits[GPUSEM_QUEUE_WARPGROUP][0])
            return false;
    }
    return true;
}

bool gpusem_wait_for_groups(warp *of, const gpusem_outcome *outcome)
{
    if (outcome->queue == GPUSEM_QUEUE_WARPGROUP && !has_warpgroup_caught_up(of, outcome->count))
        return false;
    if (outcome->commits)
        gpusem_commit_group(of, outcome);
    if (of->block->cluster->pending_count)
        finish_work(of->block->cluster, is_awaited,
                    &(group_wait){of, outcome->queue, queue_lanes(of, outcome->queue, outcome->lanes),
                                  outcome->count});
    return true;
}
