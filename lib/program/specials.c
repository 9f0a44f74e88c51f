/* The special registers and the driver's constants, by their roles. The device has one multiprocessor,
 * and the clocks count the instructions that a job has run. */
#include "run.h"

enum {
    WARP_SLOTS = 64,
    WARP_IN_VIRTUAL_ID = 8, /* its first bit */
};

/* As an f32, rounded up: code multiplies a block's index by it, and cuts the product to an integer. */
static uint32_t inverse_of(uint32_t size)
{
    const unsigned exponent = size > 1 ? 32U - (unsigned)__builtin_clz(size - 1) : 0;
    return ((126 - exponent) << 23) + ((UINT32_C(1) << (23 + exponent)) + size - 1) / size;
}

bool gpusem_launch_value(const run *launch, const gpusem_special *special, uint64_t *value)
{
    /* Nearly every warp reads these, so they do not wait for the list to be built. */
    if (special->full_role == GPUSEM_ROLE_BLOCK_SIZE || special->full_role == GPUSEM_ROLE_GRID_SIZE) {
        *value = (special->full_role == GPUSEM_ROLE_GRID_SIZE ? launch->given.grid
                                                              : launch->given.block)[special->axis];
        return true;
    }
    const struct {
        gpusem_special_role role;
        uint64_t value;
    } known[] = {
        {GPUSEM_ROLE_ZERO, 0},
        {GPUSEM_ROLE_WARP_SIZE, launch->chip.lanes},
        {GPUSEM_ROLE_WARP_SLOTS, WARP_SLOTS},
        {GPUSEM_ROLE_PROCESSOR, 0},
        {GPUSEM_ROLE_PROCESSOR_COUNT, 1},
        {GPUSEM_ROLE_GRID_ID, launch->device->launch_count},
        {GPUSEM_ROLE_DYNAMIC_SHARED_SIZE, launch->given.shared_bytes},
        {GPUSEM_ROLE_SHARED_SIZE, launch->shared_bytes},
        {GPUSEM_ROLE_WORKSPACE_LOW, launch->workspace & UINT32_MAX},
        {GPUSEM_ROLE_WORKSPACE_HIGH, launch->workspace >> 32},
        {GPUSEM_ROLE_STACK_TOP, launch->local_bytes},
        {GPUSEM_ROLE_STACK_LIMIT, 0},
        {GPUSEM_ROLE_SHARED_WINDOW, launch->windows.shared},
        {GPUSEM_ROLE_LOCAL_WINDOW, launch->windows.local},
        {GPUSEM_ROLE_PARAMETER_BANK, launch->packet},
        {GPUSEM_ROLE_PARAMETERS_START, launch->packet + launch->kernel->shown.parameter_address},
        {GPUSEM_ROLE_PARAMETERS_END,
         launch->packet + launch->kernel->shown.parameter_address + launch->parameters.size},
        {GPUSEM_ROLE_PARAMETER_BANK_SIZE, launch->kernel->shown.parameter_address + launch->parameters.size},
        {GPUSEM_ROLE_CONSTANT_BANK, launch->device->program->constants},
        {GPUSEM_ROLE_GROUP_SCRATCH, GROUP_SCRATCH},
        {GPUSEM_ROLE_SHARED_WINDOW_HIGH, launch->windows.shared >> 32},
        {GPUSEM_ROLE_RESERVED_SHARED_SIZE, launch->kernel->shown.shared_bytes ? RESERVED_SHARED_BYTES : 0},
        {GPUSEM_ROLE_CLUSTER_SIZE, launch->given.cluster[special->axis]},
        {GPUSEM_ROLE_CLUSTER_SIZE_INVERSE, inverse_of(launch->given.cluster[special->axis])},
        {GPUSEM_ROLE_CLUSTER_COUNT, launch->cluster_grid[special->axis]},
        {GPUSEM_ROLE_CLUSTER_BLOCKS, launch->cluster_blocks},
        {GPUSEM_ROLE_HAS_CLUSTERS, launch->has_clusters},
    };
    for (size_t i = 0; i < LENGTH(known); i++) {
        *value = known[i].value;
        if (known[i].role == special->full_role)
            return true;
    }
    return false;
}

static bool value_in_warp(const warp *of, const gpusem_special *special, uint64_t *value)
{
    switch (special->full_role) {
    case GPUSEM_ROLE_BLOCK:
        *value = of->block->index[special->axis];
        return true;
    case GPUSEM_ROLE_CLUSTER:
        *value = of->block->index[special->axis] / of->block->run->given.cluster[special->axis];
        return true;
    case GPUSEM_ROLE_BLOCK_IN_CLUSTER:
        *value = of->block->index[special->axis] % of->block->run->given.cluster[special->axis];
        return true;
    case GPUSEM_ROLE_CLUSTER_RANK:
        *value = of->block->rank;
        return true;
    case GPUSEM_ROLE_WARP:
    case GPUSEM_ROLE_VIRTUAL_ID:
        *value = (uint64_t)of->number << (special->full_role == GPUSEM_ROLE_WARP ? 0 : WARP_IN_VIRTUAL_ID);
        return true;
    case GPUSEM_ROLE_CLOCK:
    case GPUSEM_ROLE_TIMER:
        *value = of->block->job->clock;
        return true;
    case GPUSEM_ROLE_CLOCK_HIGH:
    case GPUSEM_ROLE_TIMER_HIGH:
        *value = of->block->job->clock >> 32;
        return true;
    default:
        return gpusem_launch_value(of->block->run, special, value);
    }
}

bool gpusem_read_special_register(void *context, const gpusem_special *special, uint64_t *values)
{
    const warp *of = context;
    uint64_t value = 0;
    if (special->full_role != GPUSEM_ROLE_THREAD && !value_in_warp(of, special, &value))
        return false;
    const unsigned lanes = of->block->run->chip.lanes;
    const uint32_t *indices = &of->block->run->thread_indices[special->axis][(size_t)of->number * lanes];
    for (unsigned lane = 0; special->full_role == GPUSEM_ROLE_THREAD && lane < lanes; lane++)
        values[lane] = indices[lane];
    for (unsigned lane = 0; special->full_role != GPUSEM_ROLE_THREAD && lane < lanes; lane++)
        values[lane] = value;
    return true;
}
