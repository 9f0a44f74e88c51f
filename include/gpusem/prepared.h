/* Prepared blocks: instructions that are bound once to a register layout, and then step several
 * times as fast as through gpusem_step_block(), with the same results. They use the native engine. No machine
 * code is generated. A block is immutable, so threads may share it, and stepping it allocates nothing. */
#ifndef GPUSEM_PREPARED_H
#define GPUSEM_PREPARED_H

#include <gpusem/step.h>

typedef struct gpusem_prepared gpusem_prepared;

typedef struct gpusem_prepare_options {
    size_t size;
    /* As in the warps that will step the block. It is fast if they have all 32 or 64 lanes, and a lane_stride
     * of 4. */
    uint32_t lanes;
    ptrdiff_t register_stride, lane_stride;
    /* AMD: the MODE to be fast under, such as GPUSEM_USUAL_MODE. Any other gives the right results too. */
    uint32_t mode;
    /* Do not stop at a WAIT or a COMMIT, for a caller that delays no transfer. Their outcome becomes NEXT,
     * unless they are of GPUSEM_QUEUE_WARPGROUP. */
    bool passes_waits;
    bool in_clusters; /* without it, a warp's `rank` has to be 0 */
} gpusem_prepare_options;

/* A block may be a whole function or module. Its instructions are of one target, and of one module if they
 * are PTX. They have to outlive it, but the array need not. An entry may be NULL, for a gap: to step it is
 * GPUSEM_ERROR_ARGUMENT. Fails only for a wrong argument, or for lack of memory. Since 1.1. */
GPUSEM_API gpusem_status gpusem_prepare(const gpusem_insn *const *insns, size_t count,
                                        const gpusem_prepare_options *options, gpusem_prepared **block);

/* Takes NULL too. Since 1.1. */
GPUSEM_API void gpusem_prepared_free(gpusem_prepared *block);

/* The memory that it holds, which is at most 256 bytes for each instruction, and twice that for one of AMD's
 * dual instructions. Since 1.1. */
GPUSEM_API size_t gpusem_prepared_bytes(const gpusem_prepared *block);

#define GPUSEM_NO_INDEX SIZE_MAX

/* The index of the instruction at an address, such as an outcome's `next` or `target`. GPUSEM_NO_INDEX if
 * there is none, or if the block's addresses do not ascend: those of parsed lines are all 0. Since 1.1. */
GPUSEM_API size_t gpusem_prepared_find(const gpusem_prepared *block, uint64_t address);

/* As gpusem_step_block() on `count` instructions from `first`, except that the outcome's `index` counts from
 * the start of the block. A warp of another layout is GPUSEM_ERROR_ARGUMENT. Since 1.1. */
GPUSEM_API gpusem_status gpusem_prepared_step(const gpusem_prepared *block, size_t first, size_t count,
                                              const gpusem_warp *warp, gpusem_outcome *outcome);

/* The same from `first` to the end of the block, but it follows up to `branches` branches by itself, so that
 * a loop runs without the caller. It follows only one that all the active lanes take, to a fixed target that
 * gpusem_prepared_find() finds. Any other ends the run with its usual outcome. Since 1.1. */
GPUSEM_API gpusem_status gpusem_prepared_run(const gpusem_prepared *block, size_t first, uint64_t branches,
                                             const gpusem_warp *warp, gpusem_outcome *outcome);

#endif
