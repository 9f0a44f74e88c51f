/* Finds addresses in the memory that the caller has mapped. */
#ifndef LIB_STEP_MAPPED_H
#define LIB_STEP_MAPPED_H

#include "tables/read.h"

#include <gpusem/step.h>
#include <stdatomic.h>

/* The only range that may hold the address. It has no bytes if there is none. */
static inline const gpusem_memory_range *range_for(const gpusem_memory *memory, unsigned space, uint32_t bank,
                                                   uint64_t address)
{
    static const gpusem_memory_range none;
    if (!memory)
        return &none;
    if (space == SPACE_SHARED || space == SPACE_CLUSTER)
        return &memory->shared;
    if (space == SPACE_CONST)
        return bank < memory->bank_count ? &memory->banks[bank] : &none;
    if (space != SPACE_GLOBAL || memory->global_count == 0)
        return space == SPACE_PARAM ? &memory->parameters : space == SPACE_LOCAL ? &memory->local : &none;
    const gpusem_memory_range *first = memory->global;
    for (size_t count = memory->global_count; count > 1; count -= count / 2)
        first += first[count / 2].address <= address ? count / 2 : 0;
    return first;
}

static inline bool range_holds(const gpusem_memory_range *range, uint64_t address, uint64_t bytes)
{
    return bytes <= range->bytes && address - range->address <= range->bytes - bytes;
}

/* Not for local memory. */
static inline unsigned char *host_address(const gpusem_memory_range *range, uint64_t address)
{
    return (unsigned char *)range->host + (address - range->address);
}

/* Where lane 0 has this byte of local memory. */
static inline unsigned char *local_address(const gpusem_memory_range *range, uint64_t address, size_t lanes)
{
    return (unsigned char *)range->host + (address - range->address - address % 4) * lanes + address % 4;
}

/* These two cost nothing on x86. Other hosts need them for a GPU's locks and flags to work between threads.
 */
static inline void before_storing(const gpusem_memory *memory)
{
    if (memory->is_concurrent)
        atomic_thread_fence(memory_order_release);
}

static inline void after_loading(const gpusem_memory *memory)
{
    if (memory->is_concurrent)
        atomic_thread_fence(memory_order_acquire);
}

/* Makes the transfer of each lane that is mapped, and calls back for the others. Returns the refused lanes.
 */
uint64_t gpusem_make_transfer(const gpusem_warp *warp, const gpusem_transfer *transfer);

#endif
