/* gpusem_device_launch(): checks a launch, sets it up, and takes it down. */
#include "run.h"

enum {
    MAX_JOBS = 1024,
    MAX_CLUSTER_BLOCKS = 16,
    MAX_LOCAL_BYTES = 1 << 20,
    MAX_RESIDENT_THREADS = 1 << 19, /* more than any GPU holds */
    USUAL_HEAP_BYTES = 8 << 20,
    WORKSPACE_BYTES = 64,
};

static gpusem_status check_clusters(run *launch, gpusem_error *error)
{
    const gpusem_function *kernel = &launch->kernel->shown;
    const uint32_t *own = kernel->cluster;
    uint32_t *sizes = launch->given.cluster;
    const bool is_given = sizes[0] || sizes[1] || sizes[2];
    launch->has_clusters = is_given || own[0];
    launch->cluster_blocks = 1;
    for (unsigned axis = 0; axis < 3; axis++) {
        sizes[axis] = is_given ? sizes[axis] : own[axis];
        sizes[axis] += !sizes[axis];
        if (own[0] && sizes[axis] != own[axis])
            return FAIL(error, GPUSEM_ERROR_ARGUMENT,
                        "the kernel needs clusters of %" PRIu32 ",%" PRIu32 ",%" PRIu32 " blocks", own[0],
                        own[1], own[2]);
        if (sizes[axis] > MAX_CLUSTER_BLOCKS / launch->cluster_blocks)
            return FAIL(error, GPUSEM_ERROR_LIMIT, "a cluster has at most %d blocks", MAX_CLUSTER_BLOCKS);
        launch->cluster_blocks *= sizes[axis];
        uint32_t *grid = &launch->given.grid[axis];
        *grid += !*grid;
        if (kernel->counts_clusters && __builtin_mul_overflow(*grid, sizes[axis], grid))
            return FAIL(error, GPUSEM_ERROR_LIMIT, "a grid has fewer than 2^32 blocks on each axis");
        if (*grid % sizes[axis])
            return FAIL(error, GPUSEM_ERROR_ARGUMENT,
                        "the grid's %" PRIu32 " blocks in %c are no multiple of the cluster's %" PRIu32,
                        *grid, "xyz"[axis], sizes[axis]);
        launch->cluster_grid[axis] = *grid / sizes[axis];
    }
    return launch->cluster_blocks == 1 || launch->chip.has_clusters
               ? GPUSEM_OK
               : FAIL(error, GPUSEM_ERROR_UNSUPPORTED, "%s has no clusters", launch->chip.chip);
}

static gpusem_status check_shape(run *launch, gpusem_error *error)
{
    gpusem_launch *given = &launch->given;
    uint64_t threads = 1;
    launch->block_count = 1;
    for (unsigned axis = 0; axis < 3; axis++) {
        given->block[axis] += !given->block[axis];
        threads *= given->block[axis];
        if (threads > MAX_THREADS)
            return FAIL(error, GPUSEM_ERROR_LIMIT, "a block has at most %d threads", MAX_THREADS);
        if (__builtin_mul_overflow(launch->block_count, given->grid[axis], &launch->block_count) ||
            launch->block_count > INT64_MAX)
            return FAIL(error, GPUSEM_ERROR_LIMIT, "a grid has fewer than 2^63 blocks");
    }
    launch->threads = (uint32_t)threads;
    launch->warp_count = (launch->threads + launch->chip.lanes - 1) / launch->chip.lanes;
    if (given->is_cooperative && launch->block_count > MAX_RESIDENT_THREADS / threads)
        return FAIL(error, GPUSEM_ERROR_LIMIT, "a cooperative launch has at most %d threads",
                    MAX_RESIDENT_THREADS);
    if (given->jobs > MAX_JOBS)
        return FAIL(error, GPUSEM_ERROR_LIMIT, "a launch has at most %d jobs", MAX_JOBS);
    launch->cluster_count = launch->block_count / launch->cluster_blocks;
    given->jobs =
        given->jobs > launch->cluster_count ? (uint32_t)launch->cluster_count : given->jobs + !given->jobs;
    given->limit = given->limit ? given->limit : UINT64_MAX;
    return GPUSEM_OK;
}

static bool calls_malloc(const gpusem_program *program)
{
    for (size_t i = 0; i < program->elf.symbol_count; i++) {
        if (strcmp(program->elf.symbols[i].name, "malloc") == 0)
            return true;
    }
    return program->module && gpusem_module_find(program->module, "malloc") != GPUSEM_NO_SYMBOL;
}

/* Jobs share the map of memory, so it must not change once they run. */
static gpusem_status add_runtime_memory(run *launch, gpusem_error *error)
{
    gpusem_device *device = launch->device;
    if (launch->given.is_cooperative &&
        !(launch->workspace = gpusem_add_memory(device, 0, WORKSPACE_BYTES, false)))
        return FAIL_MEMORY(error);
    if (device->heap.address || !calls_malloc(device->program))
        return GPUSEM_OK;
    return gpusem_heap_create(device, launch->given.heap_bytes ? launch->given.heap_bytes : USUAL_HEAP_BYTES,
                              error);
}

static gpusem_status set_up(run *launch, gpusem_error *error)
{
    const gpusem_program *program = launch->device->program;
    const gpusem_launch *given = &launch->given;
    if (given->kernel >= program->function_count || !program->functions[given->kernel].shown.is_kernel)
        return FAIL(error, GPUSEM_ERROR_ARGUMENT, "function %zu is not a kernel", given->kernel);
    if (given->argument_count && !given->arguments)
        return FAIL_NULL(error);
    if (!gpusem_engine_available(given->engine))
        return FAIL(error, GPUSEM_ERROR_UNSUPPORTED, "that engine is unsupported in this build");
    launch->kernel = &program->functions[given->kernel];
    launch->chip.size = sizeof launch->chip;
    gpusem_target_architecture(program->target, &launch->chip);
    if (launch->kernel->shown.shared_bytes > MAX_SHARED_BYTES || given->shared_bytes > MAX_SHARED_BYTES)
        return FAIL(error, GPUSEM_ERROR_LIMIT, "a block has at most 16 MiB of each kind of shared memory");
    if (launch->kernel->shown.local_bytes > MAX_LOCAL_BYTES || given->stack_bytes > MAX_LOCAL_BYTES)
        return FAIL(error, GPUSEM_ERROR_LIMIT,
                    "a thread has at most 1 MiB of local variables, and 1 MiB of stack");
    launch->device->launch_count++;
    if (given->is_late && launch->chip.isa == GPUSEM_ISA_AMDGPU)
        return FAIL(error, GPUSEM_ERROR_UNSUPPORTED, "only NVIDIA's asynchronous work can end late");
    gpusem_status status = check_clusters(launch, error);
    if (status == GPUSEM_OK)
        status = check_shape(launch, error);
    if (status == GPUSEM_OK)
        status = gpusem_pack_arguments(launch, error);
    if (status == GPUSEM_OK)
        status = add_runtime_memory(launch, error);
    if (status == GPUSEM_OK)
        status = driver_of(program)->prepare(launch, error);
    if (status == GPUSEM_OK)
        status = gpusem_speed_up(launch, error);
    if (status != GPUSEM_OK)
        return status;
    launch->entry = gpusem_code_index(launch->code, launch->kernel->entry);
    return launch->entry == SIZE_MAX
               ? FAIL_DAMAGED(error, program, "the kernel does not start at an instruction")
               : GPUSEM_OK;
}

static void take_down(run *launch)
{
    for (size_t i = 0; launch->buffers && i < launch->given.argument_count; i++)
        gpusem_release_memory(launch->device, launch->buffers[i]);
    const uint64_t own[] = {launch->packet, launch->scratch, launch->workspace};
    for (size_t i = 0; i < LENGTH(own); i++)
        gpusem_release_memory(launch->device, own[i]);
    for (size_t i = 0; i < BANKS; i++)
        free(launch->owns_bank[i] ? launch->banks[i].data : NULL);
    free(launch->ranges);
    free(launch->buffers);
    free(launch->parameters.data);
    pthread_cond_destroy(&launch->job_ended);
    pthread_mutex_destroy(&launch->lock);
    pthread_mutex_destroy(&launch->atomic_lock);
}

gpusem_status gpusem_device_launch(gpusem_device *device, const gpusem_launch *launch, gpusem_report *report,
                                   gpusem_error *error)
{
    run started = {.device = device,
                   .given.size = sizeof started.given,
                   .atomic_lock = PTHREAD_MUTEX_INITIALIZER,
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .job_ended = PTHREAD_COND_INITIALIZER,
                   .report.size = sizeof started.report,
                   .error = error};
    if (!device || gpusem_exchange(&started.given, launch) != GPUSEM_OK)
        return FAIL_NULL(error);
    started.status = set_up(&started, error);
    if (started.status == GPUSEM_OK)
        gpusem_run_grid(&started);
    take_down(&started);
    started.report.instructions = started.instructions;
    gpusem_exchange(report, &started.report);
    return started.status;
}
