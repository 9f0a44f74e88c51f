/* What a launch works out once, so that its warps need not: the prepared block, the map of memory, and the
 * threads' indices. */
#include "run.h"

static void list_thread_indices(run *launch)
{
    const uint32_t *size = launch->given.block;
    for (uint32_t thread = 0; thread < launch->warp_count * launch->chip.lanes; thread++) {
        launch->thread_indices[0][thread] = thread % size[0];
        launch->thread_indices[1][thread] = thread / size[0] % size[1];
        launch->thread_indices[2][thread] = thread / size[0] / size[1] % size[2];
    }
}

/* The code keeps its block, since the next launch is likely to have the same layout. */
static gpusem_status prepare_code(run *launch)
{
    code *own = launch->code;
    const gpusem_prepare_options options = {.size = sizeof options,
                                            .lanes = launch->chip.lanes,
                                            .register_stride = register_stride_of(launch),
                                            .lane_stride = lane_stride_of(launch),
                                            .mode = launch->mode,
                                            .passes_waits = !launch->given.is_late,
                                            .in_clusters = launch->cluster_blocks > 1};
    gpusem_status status = GPUSEM_OK;
    if (!own->prepared || own->options.lanes != options.lanes ||
        own->options.lane_stride != options.lane_stride ||
        own->options.register_stride != options.register_stride || own->options.mode != options.mode ||
        own->options.passes_waits != options.passes_waits ||
        own->options.in_clusters != options.in_clusters) {
        gpusem_prepared_free(own->prepared);
        own->options = options;
        status = gpusem_prepare(own->insns, own->count, &options, &own->prepared);
    }
    launch->prepared = own->prepared;
    /* Code of nothing but gaps has no block, and its first step says so. */
    return status == GPUSEM_ERROR_MEMORY ? status : GPUSEM_OK;
}

static gpusem_status list_ranges(run *launch)
{
    const gpusem_device *device = launch->device;
    launch->ranges = allocate(BANKS + device->slot_count, sizeof *launch->ranges);
    if (!launch->ranges)
        return GPUSEM_ERROR_MEMORY;
    for (size_t i = 0; i < BANKS; i++)
        launch->ranges[i] = (gpusem_memory_range){0, launch->banks[i].size, launch->banks[i].data, true};
    for (size_t i = 0; i < device->slot_count; i++) {
        const slot *each = &device->slots[i];
        if (each->memory.size && each->use != SLOT_CONTINUED)
            launch->ranges[BANKS + launch->global_count++] = (gpusem_memory_range){
                i * SLOT_BYTES, each->memory.size, each->memory.data, each->is_read_only};
    }
    return GPUSEM_OK;
}

/* The reference engine takes neither shortcut, so that a run on it checks both. */
gpusem_status gpusem_speed_up(run *launch, gpusem_error *error)
{
    list_thread_indices(launch);
    if (launch->given.engine != GPUSEM_ENGINE_NATIVE)
        return GPUSEM_OK;
    const bool has_room =
        prepare_code(launch) == GPUSEM_OK && (launch->given.on_access || list_ranges(launch) == GPUSEM_OK);
    return has_room ? GPUSEM_OK : FAIL_MEMORY(error);
}

void gpusem_map_memory(warp *of)
{
    const run *launch = of->block->run;
    if (!launch->ranges)
        return;
    of->memory = (gpusem_memory){
        .size = sizeof of->memory,
        .global = launch->ranges + BANKS,
        .global_count = launch->global_count,
        .banks = launch->ranges,
        .bank_count = BANKS,
        .shared = {shared_base(of->block), of->block->shared.size, of->block->shared.data, false},
        .parameters = {0, launch->parameters.size, launch->parameters.data, true},
        .local = {0, launch->local_bytes, local_memory_of(of), false},
        .is_concurrent = launch->given.jobs > 1,
    };
}
