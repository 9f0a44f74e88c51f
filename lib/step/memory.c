/* Loads, stores, cp.async, ldmatrix and stmatrix, on any registers and in any space. */
#include "lib/step/async.h"

static bool transfer_in_space(step_state *step, const memory_access *access, const gpusem_transfer *transfer)
{
    const uint64_t refused = gpusem_make_transfer(step->warp, transfer);
    return !refused || gpusem_fault_at(step, GPUSEM_FAULT_REFUSED, refused, access->space,
                                       access->addresses[first_lane(refused)]);
}

/* One transfer for each space that the addresses are in. */
static bool transfer_generic(step_state *step, const memory_access *access, gpusem_transfer transfer)
{
    const gpusem_windows *windows = &step->warp->windows;
    lane_words offsets;
    uint64_t in_space[SPACE_TENSOR + 1] = {0};
    EACH_LANE (lane, access->mask) {
        const unsigned space = gpusem_space_at(windows, access->addresses[lane]);
        in_space[space == SPACE_SHARED && is_remote(step->warp, access->addresses[lane]) ? SPACE_CLUSTER
                                                                                         : space] |=
            UINT64_C(1) << lane;
        offsets[lane] = access->addresses[lane] - window_of(windows, space);
    }
    transfer.addresses = offsets;
    for (transfer.space = GPUSEM_SPACE_GLOBAL; transfer.space <= GPUSEM_SPACE_CLUSTER; transfer.space++) {
        transfer.mask = in_space[transfer.space];
        if (transfer.mask && !transfer_in_space(step, access, &transfer))
            return false;
    }
    return true;
}

bool gpusem_transfer_data(step_state *step, memory_access *access, uint32_t flags)
{
    uint64_t misaligned = 0;
    EACH_LANE (lane, access->mask)
        misaligned |= (uint64_t)((access->addresses[lane] & (access->alignment - 1)) != 0) << lane;
    if (misaligned)
        return gpusem_fault_at(step, GPUSEM_FAULT_MISALIGNED, misaligned, access->space,
                               access->addresses[first_lane(misaligned)]);
    EACH_LANE (lane, flags & GPUSEM_TRANSFER_STORE ? 0 : step->lanes & ~access->mask)
        memset(access->data + lane * access->bytes, 0, access->bytes);
    const gpusem_transfer transfer = {
        sizeof transfer, (gpusem_space)access->space, access->bank, flags, access->bytes,
        access->mask,    access->addresses,           access->data};
    if (!access->mask)
        return true;
    return access->space == SPACE_GENERIC ? transfer_generic(step, access, transfer)
                                          : transfer_in_space(step, access, &transfer);
}

void gpusem_move_data(step_state *step, memory_access *access, const pieces *registers)
{
    if (step->insn->meaning.effects & EFFECT_STORE) {
        gpusem_registers_to_data(step, access, registers);
        gpusem_transfer_data(step, access, GPUSEM_TRANSFER_STORE);
    } else if (gpusem_transfer_data(step, access, 0)) {
        gpusem_data_to_registers(step, access, registers);
    }
}

/* A shorter read takes a call of its own, so that nothing past its end is asked for. */
void gpusem_step_copy(step_state *step, memory_access *from, const uint64_t *to, const uint64_t *lengths)
{
    memory_access stored;
    const uint32_t bytes = from->bytes;
    if (step->warp->defer) {
        work begun = {0};
        EACH_LANE (lane, step->lanes) {
            begun.copy = (copy_work){.to = to[lane],
                                     .from = from->addresses[lane],
                                     .bytes = bytes,
                                     .read_bytes = (uint32_t)lengths[lane]};
            gpusem_start_work(step, (unsigned)lane, &begun);
        }
        return;
    }
    begin_access(step, &stored, SPACE_SHARED, bytes);
    uint64_t by_length[17] = {0};
    EACH_LANE (lane, step->lanes) {
        by_length[lengths[lane] < bytes ? lengths[lane] : bytes] |= UINT64_C(1) << lane;
        stored.addresses[lane] = to[lane];
        memset(stored.data + lane * bytes, 0, bytes);
    }
    for (from->bytes = 1; from->bytes <= bytes; from->bytes++) {
        from->mask = by_length[from->bytes];
        if (from->mask && !gpusem_transfer_data(step, from, GPUSEM_TRANSFER_ASYNC))
            return;
        EACH_LANE (lane, from->mask)
            memcpy(stored.data + lane * bytes, from->data + lane * from->bytes, from->bytes);
    }
    gpusem_transfer_data(step, &stored, GPUSEM_TRANSFER_STORE | GPUSEM_TRANSFER_ASYNC);
}

void gpusem_unpack_elements(unsigned char *elements, size_t count, unsigned bits)
{
    for (size_t i = count; i-- > 0;) {
        const unsigned char *first = elements + i * bits / 8;
        const unsigned pair = *first | (i * bits % 8 + bits > 8 ? (unsigned)first[1] << 8 : 0);
        elements[i] = (unsigned char)(pair >> i * bits % 8 & sem_ones(bits));
    }
}

/* Where a byte of a lane's register is among transposed rows. The manual only draws the shapes of bytes, so
 * these are CUTLASS's. */
static inline size_t offset_in_rows(unsigned tile, size_t index, size_t lane, size_t byte)
{
    const size_t across = lane / 4;
    const size_t along = lane % 4;
    if (tile == TILE_M16N16)
        return 256 * (index / 2) + 16 * (4 * along + byte) + 8 * (index % 2) + across;
    if (tile == TILE_M16N8)
        return 128 * index + 16 * (2 * along + byte % 2) + 8 * (byte / 2) + across;
    return 128 * index + 16 * (2 * along + byte / 2) + 2 * across + byte % 2;
}

/* Between the rows and the 32 words of one register. */
static inline __attribute__((always_inline)) void exchange(unsigned tile, bool is_store, unsigned char *rows,
                                                           size_t index, unsigned char *words)
{
    const size_t bytes = tile == TILE_M8N8 ? 2 : 1;
    for (size_t at = 0; at < sizeof(uint32_t) * SEM_WARP; at += bytes) {
        unsigned char *in_rows = rows + offset_in_rows(tile, index, at / 4, at % 4);
        memcpy(is_store ? in_rows : words + at, is_store ? words + at : in_rows, bytes);
    }
}

static void exchange_register(const meaning *of, unsigned char *rows, size_t index, void *words)
{
    const bool is_store = of->effects & EFFECT_STORE;
    const size_t bytes = sizeof(uint32_t) * SEM_WARP;
    if (of->tile == TILE_M16N16 || of->tile == TILE_M16N8)
        exchange(of->tile, is_store, rows, index, words);
    else if (!of->column_major)
        memcpy(is_store ? rows + bytes * index : words, is_store ? words : rows + bytes * index, bytes);
    else if (is_store)
        exchange(TILE_M8N8, true, rows, index, words);
    else
        exchange(TILE_M8N8, false, rows, index, words);
}

void gpusem_step_rows(step_state *step, memory_access *access, const pieces *registers)
{
    const meaning *of = &step->insn->meaning;
    const bool is_store = of->effects & EFFECT_STORE;
    if (!step->lanes || !gpusem_have_converged(step, UINT64_MAX, GPUSEM_OUTCOME_CONVERGE))
        return;
    access->mask &= sem_ones(8 * registers->count);
    memset(access->data, 0, (size_t)128 * registers->count);
    if (!is_store && !gpusem_transfer_data(step, access, 0))
        return;
    EACH_LANE (row, of->packed_bits ? access->mask : 0)
        gpusem_unpack_elements(access->data + 16 * row, 16, of->packed_bits);
    for (size_t i = 0; i < registers->count; i++) {
        const location place = registers->of[i];
        uint32_t spare[SEM_WARP] = {0};
        uint32_t *const row = step->lanes == UINT32_MAX ? lanes_in_place(step, place) : NULL;
        EACH_LANE (lane, is_store && !row ? step->lanes : 0)
            spare[lane] = (uint32_t)gpusem_read_lane(step, place, (unsigned)lane);
        exchange_register(of, access->data, i, row ? row : spare);
        EACH_LANE (lane, is_store || row ? 0 : step->lanes)
            gpusem_write_lane(step, place, (unsigned)lane, spare[lane]);
    }
    if (is_store)
        gpusem_transfer_data(step, access, GPUSEM_TRANSFER_STORE);
}
