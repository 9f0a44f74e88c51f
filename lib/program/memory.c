/* The loads and stores that the core asks for: atomics, what is out of range, and all of them where nothing
 * is mapped. */
#include "run.h"

static void copy(unsigned char *memory, unsigned char *data, size_t size, bool is_store)
{
    if (size == 4)
        memcpy(is_store ? memory : data, is_store ? data : memory, 4);
    else
        memcpy(is_store ? memory : data, is_store ? data : memory, size);
}

static bool copy_local(const warp *of, uint64_t lane, uint64_t address, unsigned char *data, size_t size,
                       bool is_store)
{
    const run *launch = of->block->run;
    if (address > launch->local_bytes || size > launch->local_bytes - address)
        return false;
    const size_t row = (size_t)4 * launch->chip.lanes;
    unsigned char *own = local_memory_of(of) + 4 * lane;
    for (uint64_t at = address, piece = 0; at < address + size; at += piece) {
        piece = address + size - at < 4 - at % 4 ? address + size - at : 4 - at % 4;
        copy(own + at / 4 * row + at % 4, data + (at - address), piece, is_store);
    }
    return true;
}

/* Code may add the rank to the address of the groups' scratch, or not. */
static unsigned char *find_shared(const block *of, const gpusem_transfer *request, uint64_t address)
{
    const uint64_t rank = address >> GPUSEM_RANK_SHIFT;
    const block *holder = request->space == GPUSEM_SPACE_CLUSTER && rank < of->run->cluster_blocks &&
                                  of->run->cluster_blocks > 1
                              ? &of->cluster->blocks[rank]
                              : of;
    const bytes scratch = {of->shared.data + of->shared.size,
                           of->run->chip.has_exec ? 0 : GROUP_SCRATCH_BYTES};
    unsigned char *found = within(holder->shared, address - shared_base(holder), request->bytes);
    if (!found)
        found = within(scratch, address - GROUP_SCRATCH, request->bytes);
    return found ? found : within(scratch, address - shared_base(of) - GROUP_SCRATCH, request->bytes);
}

/* NULL unless the access is allowed. */
static unsigned char *find_memory(const block *of, const gpusem_transfer *request, uint64_t address)
{
    const run *launch = of->run;
    const bool is_store = request->flags & GPUSEM_TRANSFER_STORE;
    if (request->space == GPUSEM_SPACE_SHARED || request->space == GPUSEM_SPACE_CLUSTER)
        return find_shared(of, request, address);
    if (request->space == GPUSEM_SPACE_GLOBAL) {
        const slot *holder = slot_at(launch->device, address);
        const bool is_scratch = launch->scratch && address / SLOT_BYTES == launch->scratch / SLOT_BYTES;
        if (holder->is_read_only && (request->flags & (GPUSEM_TRANSFER_STORE | GPUSEM_TRANSFER_ATOMIC)))
            return NULL;
        return within(is_scratch ? of->local : holder->memory, address % SLOT_BYTES, request->bytes);
    }
    const bytes constants =
        request->space == GPUSEM_SPACE_PARAM ? launch->parameters : launch->banks[request->bank % BANKS];
    return is_store ? NULL : within(constants, address, request->bytes);
}

/* Other jobs see global memory. Aligned words are loaded and stored whole and in order, which is what
 * volatile, acquire and release ask for. */
static void copy_between_jobs(unsigned char *memory, unsigned char *data, size_t size, bool is_store)
{
    if (size % 8 == 0 && (uintptr_t)memory % 8 == 0) {
        for (uint64_t at = 0, word = 0; at < size; at += 8) {
            if (is_store)
                __atomic_store_n((uint64_t *)(void *)(memory + at), *(uint64_t *)memcpy(&word, data + at, 8),
                                 __ATOMIC_RELEASE);
            else
                memcpy(data + at,
                       &(uint64_t){__atomic_load_n((uint64_t *)(void *)(memory + at), __ATOMIC_ACQUIRE)}, 8);
        }
    } else if (size == 4 && (uintptr_t)memory % 4 == 0) {
        uint32_t word = 0;
        if (is_store)
            __atomic_store_n((uint32_t *)(void *)memory, *(uint32_t *)memcpy(&word, data, 4),
                             __ATOMIC_RELEASE);
        else
            memcpy(data, &(uint32_t){__atomic_load_n((uint32_t *)(void *)memory, __ATOMIC_ACQUIRE)}, 4);
    } else {
        copy(memory, data, size, is_store);
    }
}

/* Atomics exclude each other by a lock, but plain stores do not take it. One that came since the atomic's
 * load counts as the later of the two, and stays: otherwise a lock that a plain store releases would be lost.
 */
static void finish_atomic(unsigned char *memory, unsigned char *loaded, const unsigned char *result,
                          size_t size)
{
    uint64_t words[2] = {0};
    if ((size != 4 && size != 8) || (uintptr_t)memory % size) {
        if (memcmp(loaded, result, size) != 0 && memcmp(memory, loaded, size) == 0)
            memcpy(memory, result, size);
        return;
    }
    memcpy(&words[0], loaded, size);
    memcpy(&words[1], result, size);
    if (size == 8)
        __atomic_compare_exchange_n((uint64_t *)(void *)memory, &words[0], words[1], false, __ATOMIC_SEQ_CST,
                                    __ATOMIC_SEQ_CST);
    else
        __atomic_compare_exchange_n((uint32_t *)(void *)memory, &(uint32_t){(uint32_t)words[0]},
                                    (uint32_t)words[1], false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

static void share_with_jobs(job *own, const gpusem_transfer *request, uint64_t lane, unsigned char *memory)
{
    unsigned char *data = (unsigned char *)request->data + lane * request->bytes;
    const bool is_store = request->flags & GPUSEM_TRANSFER_STORE;
    const bool is_atomic = (request->flags & GPUSEM_TRANSFER_ATOMIC) && request->bytes <= MAX_ATOMIC_BYTES;
    if (is_atomic && is_store) {
        finish_atomic(memory, own->loaded[lane], data, request->bytes);
        return;
    }
    copy_between_jobs(memory, data, request->bytes, is_store);
    if (is_atomic)
        memcpy(own->loaded[lane], data, request->bytes);
}

static uint64_t transfer(warp *of, const gpusem_transfer *request)
{
    job *own = of->block->job;
    const bool is_store = request->flags & GPUSEM_TRANSFER_STORE;
    const bool is_shared = own->run->given.jobs > 1 && request->space == GPUSEM_SPACE_GLOBAL;
    if (is_shared && (request->flags & GPUSEM_TRANSFER_ATOMIC) && !own->holds_atomic_lock) {
        pthread_mutex_lock(&own->run->atomic_lock);
        own->holds_atomic_lock = true;
    }
    uint64_t refused = 0;
    EACH_LANE (lane, request->mask) {
        unsigned char *data = (unsigned char *)request->data + lane * request->bytes;
        const uint64_t address = request->addresses[lane];
        unsigned char *memory =
            request->space == GPUSEM_SPACE_LOCAL ? NULL : find_memory(of->block, request, address);
        if (memory && is_shared)
            share_with_jobs(own, request, lane, memory);
        else if (memory)
            copy(memory, data, request->bytes, is_store);
        else if (request->space != GPUSEM_SPACE_LOCAL ||
                 !copy_local(of, lane, address, data, request->bytes, is_store))
            refused |= UINT64_C(1) << lane;
    }
    if (is_shared && is_store)
        end_atomic(own);
    return refused;
}

uint64_t gpusem_transfer_memory(void *context, const gpusem_transfer *request)
{
    warp *of = context;
    const gpusem_launch *given = &of->block->run->given;
    const uint64_t refused = transfer(of, request);
    if (given->on_access && !refused && !given->on_access(given->context, &of->event, request))
        gpusem_stop_at(of, first_lane(request->mask), GPUSEM_STOP_CANCELLED, "a hook stopped the launch");
    return refused;
}

bool gpusem_access_memory(warp *of, unsigned lane, gpusem_space space, uint64_t address, void *data,
                          uint32_t size, bool is_store)
{
    if (space == GPUSEM_SPACE_GENERIC)
        space = gpusem_resolve_generic(&of->block->run->windows, &address);
    if (space == GPUSEM_SPACE_LOCAL)
        return copy_local(of, lane, address, data, size, is_store);
    const gpusem_transfer request = {sizeof request, space, 0,        is_store ? GPUSEM_TRANSFER_STORE : 0,
                                     size,           1,     &address, data};
    return transfer(of, &request) == 0;
}

gpusem_space gpusem_resolve_generic(const gpusem_windows *windows, uint64_t *address)
{
    const uint64_t bases[] = {windows->shared, windows->local, windows->constant, windows->parameters};
    const gpusem_space spaces[] = {GPUSEM_SPACE_SHARED, GPUSEM_SPACE_LOCAL, GPUSEM_SPACE_CONST,
                                   GPUSEM_SPACE_PARAM};
    for (size_t i = 0; i < LENGTH(bases); i++) {
        if (bases[i] && *address - bases[i] < SLOT_BYTES) {
            *address -= bases[i];
            return spaces[i];
        }
    }
    return GPUSEM_SPACE_GLOBAL;
}
