/* The functions that CUDA's driver supplies to kernels: printf, assert, malloc, free, and some loads. */
#include "run.h"

#include <fnmatch.h>

static bool serve_malloc(warp *caller, unsigned lane, const uint64_t *arguments, uint64_t *result)
{
    (void)lane;
    run *launch = caller->block->run;
    pthread_mutex_lock(&launch->lock);
    *result = gpusem_heap_allocate(&launch->device->heap, arguments[0]);
    pthread_mutex_unlock(&launch->lock);
    return true;
}

static bool serve_free(warp *caller, unsigned lane, const uint64_t *arguments, uint64_t *result)
{
    run *launch = caller->block->run;
    pthread_mutex_lock(&launch->lock);
    *result = arguments[0] == 0 || gpusem_heap_free(&launch->device->heap, arguments[0]);
    pthread_mutex_unlock(&launch->lock);
    if (!*result)
        gpusem_stop_at(caller, lane, GPUSEM_STOP_BAD_FREE, "0x%" PRIx64 " is freed, but is not allocated",
                       arguments[0]);
    return *result;
}

/* Takes the condition, the file, the line and the function. */
static bool serve_assert(warp *caller, unsigned lane, const uint64_t *arguments, uint64_t *result)
{
    char condition[256];
    char path[256];
    *result = 0;
    if (gpusem_read_string(caller, lane, arguments[0], condition, sizeof condition) &&
        gpusem_read_string(caller, lane, arguments[1], path, sizeof path))
        gpusem_stop_at(caller, lane, GPUSEM_STOP_ASSERT, "the assertion '%s' of %s:%" PRIu64 " fails",
                       condition, path, arguments[2]);
    return false;
}

static const runtime_call functions[] = {
    {"vprintf", 4, {8, 8}, gpusem_serve_printf},
    {"malloc", 8, {8}, serve_malloc},
    {"free", 0, {8}, serve_free},
    {"__assertfail", 0, {8, 8, 4, 8, 8}, serve_assert},
    {"__cuda_syscall_cp_async_bulk_[mu]*cast", 0, {8, 8, 4, 4, 8}, NULL},
    {"__cuda_syscall_cp_async_bulk_tensor_[1-5]d_tile_[mu]*cast", 0, {8, 8, 4, 4, 4, 4, 4, 4, 8}, NULL},
};

static bool serve_lane(warp *caller, const char *name, const runtime_call *callee, const gpusem_outcome *call,
                       unsigned lane)
{
    const driver *own = driver_of(caller->block->run->device->program);
    uint64_t arguments[MAX_RUNTIME_ARGUMENTS] = {0};
    uint64_t result = 0;
    bool fits = true;
    for (int i = 0; fits && callee->argument_bytes[i]; i++)
        fits = own->pass(caller, call, callee, lane, i, &arguments[i]);
    if (fits && !(callee->serve ? callee->serve(caller, lane, arguments, &result)
                                : gpusem_serve_bulk_load(caller, lane, name, arguments)))
        return false;
    if (fits && (!callee->result_bytes || own->pass(caller, call, callee, lane, -1, &result)))
        return true;
    gpusem_stop_at_access(caller, lane, GPUSEM_STOP_OUT_OF_RANGE, GPUSEM_SPACE_LOCAL, call->frame);
    return false;
}

void gpusem_call_runtime(warp *caller, const char *name, const gpusem_outcome *call)
{
    const runtime_call *callee = functions;
    while (callee < functions + LENGTH(functions) && fnmatch(callee->name, name, 0) != 0)
        callee++;
    if (callee == functions + LENGTH(functions)) {
        gpusem_stop_at(caller, first_lane(call->lanes), GPUSEM_STOP_UNSUPPORTED,
                       "the kernel calls %s, which the file only declares,", name);
        return;
    }
    EACH_LANE (lane, call->lanes) {
        if (!serve_lane(caller, name, callee, call, (unsigned)lane))
            break;
    }
}
