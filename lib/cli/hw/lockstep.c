/* The memory, special registers and stepping loop of lockstep.h. */
#include "lockstep.h"

#include <stdlib.h>
#include <string.h>

/* NULL if there is none. */
static unsigned char *memory_at(const lockstep_warp *of, const gpusem_transfer *request, uint64_t address)
{
    unsigned char *global = NULL;
    memcpy(&global, &address, sizeof global);
    if (request->space == GPUSEM_SPACE_GLOBAL)
        return global;
    if (request->space == GPUSEM_SPACE_PARAM)
        return (unsigned char *)of->all->arguments + address;
    const uint64_t rank = address >> GPUSEM_RANK_SHIFT;
    const uint64_t offset = address - (rank << GPUSEM_RANK_SHIFT);
    return rank < of->all->cluster_blocks && offset + request->bytes <= LOCKSTEP_SHARED_BYTES
               ? &of->all->shared[rank][offset]
               : NULL;
}

static uint64_t transfer(void *context, const gpusem_transfer *request)
{
    const bool is_store = request->flags & GPUSEM_TRANSFER_STORE;
    for (size_t lane = 0; lane < LOCKSTEP_LANES; lane++) {
        if (!(request->mask >> lane & 1))
            continue;
        unsigned char *memory = memory_at(context, request, request->addresses[lane]);
        unsigned char *data = (unsigned char *)request->data + lane * request->bytes;
        if (!memory)
            return UINT64_C(1) << lane;
        if (request->bytes == sizeof(uint32_t)) /* the usual size, for which the copy is inlined */
            memcpy(is_store ? memory : data, is_store ? data : memory, sizeof(uint32_t));
        else
            memcpy(is_store ? memory : data, is_store ? data : memory, request->bytes);
    }
    return 0;
}

static bool read_special(void *context, const gpusem_special *special, uint64_t *values)
{
    const lockstep_warp *of = context;
    for (uint32_t lane = 0; lane < LOCKSTEP_LANES; lane++) {
        switch (special->role) {
        case GPUSEM_ROLE_THREAD:
            values[lane] = of->view.number * LOCKSTEP_LANES + lane;
            break;
        case GPUSEM_ROLE_BLOCK:
            values[lane] = of->all->cluster * of->all->cluster_blocks + of->view.rank;
            break;
        default:
            return false;
        }
    }
    return true;
}

static size_t read_text(void *context, char *buffer, size_t capacity)
{
    const char **rest = context;
    const size_t length = strnlen(*rest, capacity);
    memcpy(buffer, *rest, length);
    *rest += length;
    return length;
}

lockstep *open_lockstep(const gpusem_target *target, const char *ptx, unsigned threads)
{
    lockstep *all = calloc(1, sizeof *all);
    if (!all)
        return NULL;
    const uint32_t in_block = threads / LOCKSTEP_LANES;
    all->cluster_blocks = strstr(ptx, ".reqnctapercluster 2") ? 2 : 1;
    all->warp_count = all->cluster_blocks * in_block;
    if (all->warp_count > LOCKSTEP_WARPS ||
        gpusem_module_read(target, NULL, read_text, &ptx, &all->module, NULL) != GPUSEM_OK ||
        gpusem_module_insn(all->module, LOCKSTEP_INSNS)) {
        close_lockstep(all);
        return NULL;
    }
    while ((all->insns[all->count] = gpusem_module_insn(all->module, all->count + 1)))
        all->count++;
    for (uint32_t i = 0; i < all->warp_count; i++) {
        lockstep_warp *each = &all->warps[i];
        each->all = all;
        each->view = (gpusem_warp){
            .size = sizeof each->view,
            .lanes = LOCKSTEP_LANES,
            .active = UINT32_MAX,
            .live = UINT32_MAX,
            .registers = each->registers,
            .register_stride = sizeof each->registers[0],
            .lane_stride = sizeof(uint32_t),
            .predicates = each->predicates,
            .windows.shared = UINT64_C(1) << 62,
            .transfer = transfer,
            .special = read_special,
            .context = each,
            .number = i % in_block,
            .rank = i / in_block,
            .cluster_blocks = all->cluster_blocks,
        };
    }
    return all;
}

void close_lockstep(lockstep *ended)
{
    if (ended)
        gpusem_module_free(ended->module);
    free(ended);
}

bool run_in_lockstep(lockstep *all, size_t first, size_t end)
{
    gpusem_outcome outcome = {.size = sizeof outcome};
    for (; first < end; first += outcome.index + 1) {
        const size_t count = all->warp_count == 1 ? end - first : 1;
        for (const lockstep_warp *each = all->warps; each < all->warps + all->warp_count; each++) {
            if (gpusem_step_block(&all->insns[first], count, GPUSEM_ENGINE_NATIVE, &each->view, &outcome) !=
                    GPUSEM_OK ||
                outcome.kind == GPUSEM_OUTCOME_FAULT || outcome.kind == GPUSEM_OUTCOME_BRANCH)
                return false;
        }
    }
    return true;
}
