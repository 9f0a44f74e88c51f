/* Runs a block's warps in turn, and keeps its barriers. */
#include "run.h"

bool gpusem_create_block(block *made, cluster *holder, uint32_t rank, job *owner)
{
    run *launch = owner->run;
    const size_t local_size = launch->local_bytes * launch->warp_count * launch->chip.lanes;
    *made =
        (block){.run = launch,
                .job = owner,
                .cluster = holder,
                .rank = rank,
                .tensor_memory = launch->chip.has_tensor_memory ? malloc(sizeof *made->tensor_memory) : NULL,
                .shared = {allocate(launch->shared_bytes + GROUP_SCRATCH_BYTES, 1), launch->shared_bytes},
                .local = {allocate(local_size, 1), local_size},
                .warps = allocate(launch->warp_count, sizeof *made->warps)};
    bool has_room = made->shared.data && made->local.data && made->warps &&
                    (made->tensor_memory || !launch->chip.has_tensor_memory);
    if (made->tensor_memory)
        made->tensor_memory->size = sizeof *made->tensor_memory;
    for (unsigned i = 0; has_room && i < launch->warp_count; i++) {
        made->warps[i].block = made;
        made->warps[i].number = i;
        gpusem_map_memory(&made->warps[i]);
        has_room = gpusem_add_depth(&made->warps[i]);
    }
    return has_room;
}

void gpusem_free_block(block *done)
{
    for (warp *each = done->warps; each && each < done->warps + done->run->warp_count; each++) {
        while (each->depths > 0) {
            free(each->activations[--each->depths]->registers);
            free(each->activations[each->depths]);
        }
        free(each->activations);
    }
    free(done->warps);
    free(done->tensor_memory);
    free(done->local.data);
    free(done->shared.data);
}

/* Shared memory starts as zeros, so that no result depends on which blocks a job ran before. */
void gpusem_begin_block(block *begun, const uint32_t *index)
{
    const driver *own = driver_of(begun->run->device->program);
    memcpy(begun->index, index, sizeof begun->index);
    memset(begun->shared.data, 0, begun->shared.size + GROUP_SCRATCH_BYTES);
    memset(begun->barriers, 0, sizeof begun->barriers);
    begun->is_running = true;
    if (begun->tensor_memory)
        begun->tensor_memory->allocated = begun->tensor_memory->is_relinquished = 0;
    if (own->start_block)
        own->start_block(begun);
    for (unsigned i = 0; i < begun->run->warp_count; i++)
        gpusem_begin_warp(&begun->warps[i]);
}

static bool waits_at(const warp *each, unsigned number)
{
    return each->live && each->at_barrier == each->live && each->barrier == number;
}

/* The usual masks need no library call, which is what counting is on plain x86-64. */
static uint32_t count_lanes(uint64_t lanes)
{
    return !lanes ? 0 : lanes == UINT32_MAX ? 32 : (uint32_t)__builtin_popcountll(lanes);
}

/* A barrier counts whole warps, and one that has exited no longer holds the others up. */
static bool try_release(block *owner, unsigned number)
{
    warp *const end = owner->warps + owner->run->warp_count;
    barrier *own = &owner->barriers[number];
    unsigned arrivals = own->arrivals;
    unsigned running = 0;
    /* Warps come in order, so this spares the count for all but the last. */
    if (!own->threads && !arrivals && end[-1].live && !end[-1].has_signalled && !waits_at(end - 1, number))
        return false;
    for (const warp *each = owner->warps; each < end; each++) {
        running += each->live != 0;
        arrivals += waits_at(each, number) || (each->live && each->has_signalled);
    }
    if (arrivals == 0 || arrivals < (own->threads ? own->threads / owner->run->chip.lanes : running))
        return false;
    uint32_t threads = 0;
    uint32_t votes = 0;
    for (const warp *each = owner->warps; each < end; each++) {
        threads += waits_at(each, number) ? count_lanes(each->live) : 0;
        votes += waits_at(each, number) ? count_lanes(each->votes) : 0;
    }
    for (warp *each = owner->warps; each < end; each++) {
        each->has_signalled = false;
        if (waits_at(each, number))
            gpusem_release_warp(each, threads, votes);
    }
    *own = (barrier){0};
    return true;
}

enum progress gpusem_advance_block(block *running)
{
    enum progress most = PROGRESS_NONE;
    bool has_moved = false;
    running->is_running = false;
    for (warp *each = running->warps; each < running->warps + running->run->warp_count; each++) {
        const enum progress own = gpusem_run_warp(each);
        most = own > most ? own : most;
        running->is_running |= each->live != 0;
        if (!each->at_barrier)
            continue;
        if (each->arriving == each->live) {
            running->barriers[each->barrier].arrivals++;
            gpusem_release_warp(each, 0, 0);
            has_moved = true;
        }
        has_moved |= try_release(running, each->barrier);
    }
    return has_moved ? PROGRESS_SOME : most;
}
