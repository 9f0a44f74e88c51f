/* gpusem_prepared_step() and gpusem_prepared_run(): their checks. */
#include "lib/step/prepared.h"

static gpusem_status run(const gpusem_prepared *block, course given, const gpusem_warp *warp,
                         gpusem_outcome *outcome)
{
    static prepared_function *const by_level[NATIVE_LEVELS] = NATIVE_BY_LEVEL(run_prepared);
    if (given.first >= given.end || given.end > block->count || !HAS_MEMBER(warp, defer) ||
        !HAS_MEMBER(outcome, cause) || !is_valid_warp(block->example, warp) || warp->lanes != block->lanes ||
        warp->register_stride != block->register_stride || warp->lane_stride != block->lane_stride ||
        (warp->rank && !block->in_clusters))
        return GPUSEM_ERROR_ARGUMENT;
    return by_level[block->example->target->level](block, given, warp, outcome);
}

gpusem_status gpusem_prepared_step(const gpusem_prepared *block, size_t first, size_t count,
                                   const gpusem_warp *warp, gpusem_outcome *outcome)
{
    return block ? run(block, (course){first, first + count, 0}, warp, outcome) : GPUSEM_ERROR_ARGUMENT;
}

gpusem_status gpusem_prepared_run(const gpusem_prepared *block, size_t first, uint64_t branches,
                                  const gpusem_warp *warp, gpusem_outcome *outcome)
{
    return block ? run(block, (course){first, block->count, branches}, warp, outcome) : GPUSEM_ERROR_ARGUMENT;
}
