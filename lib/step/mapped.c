/* Makes one transfer, lane by lane, in mapped memory or through the caller's function. */
#include "lib/step/step.h"

/* A GPU moves up to 16 bytes of a lane at once, and code that passes flags between blocks relies on it. */
static void copy_whole(void *to, const void *from, size_t bytes)
{
    if (bytes == 4)
        memcpy(to, from, 4);
    else if (bytes == 8)
        memcpy(to, from, 8);
    else if (bytes == 16)
        memcpy(to, from, 16);
    else
        memcpy(to, from, bytes);
}

static void copy_local(const gpusem_warp *warp, const gpusem_transfer *transfer, size_t lane)
{
    const bool is_store = transfer->flags & GPUSEM_TRANSFER_STORE;
    const uint64_t address = transfer->addresses[lane];
    for (uint64_t at = 0, piece = 0; at < transfer->bytes; at += piece) {
        unsigned char *data = (unsigned char *)transfer->data + lane * transfer->bytes + at;
        unsigned char *memory = local_address(&warp->memory->local, address + at, warp->lanes) + 4 * lane;
        piece = 4 - (address + at) % 4;
        piece = piece < transfer->bytes - at ? piece : transfer->bytes - at;
        copy_whole(is_store ? memory : data, is_store ? data : memory, piece);
    }
}

/* Returns the lanes that are not mapped. */
static uint64_t copy_mapped(const gpusem_warp *warp, const gpusem_transfer *transfer)
{
    const bool is_store = transfer->flags & GPUSEM_TRANSFER_STORE;
    const size_t bytes = transfer->bytes;
    const gpusem_memory_range *range = range_for(NULL, SPACE_NONE, 0, 0);
    uint64_t left = 0;
    if (is_store)
        before_storing(warp->memory);
    EACH_LANE (lane, transfer->mask) {
        const uint64_t address = transfer->addresses[lane];
        unsigned char *data = (unsigned char *)transfer->data + lane * bytes;
        if (!range_holds(range, address, bytes))
            range = range_for(warp->memory, transfer->space, transfer->bank, address);
        if (!range_holds(range, address, bytes) || (is_store && range->is_read_only) ||
            (transfer->space == GPUSEM_SPACE_LOCAL && lane >= warp->lanes))
            left |= UINT64_C(1) << lane;
        else if (transfer->space == GPUSEM_SPACE_LOCAL)
            copy_local(warp, transfer, lane);
        else if (is_store)
            copy_whole(host_address(range, address), data, bytes);
        else
            copy_whole(data, host_address(range, address), bytes);
    }
    after_loading(warp->memory);
    return left;
}

uint64_t gpusem_make_transfer(const gpusem_warp *warp, const gpusem_transfer *transfer)
{
    gpusem_transfer rest = *transfer;
    if (warp->memory && !(warp->transfer && (transfer->flags & GPUSEM_TRANSFER_ATOMIC)))
        rest.mask = copy_mapped(warp, transfer);
    return rest.mask && warp->transfer ? rest.mask & warp->transfer(warp->context, &rest) : rest.mask;
}
