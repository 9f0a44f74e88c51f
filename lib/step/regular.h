/* A prepared block's usual loads and stores in mapped memory, which its runner inlines. An access is regular
 * if all lanes take part, and either every vector of lanes has consecutive words or every one has a single
 * address. The functions return false, having changed nothing, for any other. */
#ifndef LIB_STEP_REGULAR_H
#define LIB_STEP_REGULAR_H

#include "lib/eval/simd/simd.h"
#include "lib/step/prepared.h"
#include "semantics/native/rows.h"

typedef uint32_t quad __attribute__((vector_size(16)));

INLINE vec lane_numbers(void)
{
    static const lane numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return load_at(numbers, 0, 4);
}

/* What is added to every lane's base. */
INLINE uint64_t common_offset(const access_record *access, const gpusem_warp *warp)
{
    const uint32_t *words = access->uniform_bits ? &warp->uniforms[access->uniform] : NULL;
    const uint64_t uniform = !words                      ? 0
                             : access->uniform_bits > 32 ? (uint64_t)words[1] << 32 | words[0]
                                                         : words[0];
    return access->offset + uniform + (access->is_in_frame ? warp->frame : 0);
}

/* What the values of a base register are like. Compilers put many accesses on one base, each with its own
 * offset, so a runner keeps the latest. It holds for as long as the register has these values. */
typedef struct base_shape {
    _Alignas(VECTOR_BYTES) lane lows[SEM_MAX_LANES];
    uint64_t firsts[SEM_MAX_LANES / LANES]; /* each vector's first base, less `lowest` */
    uint64_t lowest, spread;                /* from there to the highest lane's base */
    lane high;
    lane all_bits; /* of those first bases */
    bool are_consecutive;
    uint8_t shift_after; /* 1 + the shift that it is for, or 0 if it is empty */
} base_shape;

INLINE bool has_shape(const base_shape *shape, const access_record *access, void *const *rows, unsigned lanes)
{
    if (shape->shift_after != access->shift + 1)
        return false;
    vec changed = splat(0);
#pragma GCC unroll 16
    for (size_t i = 0; i < lanes; i += LANES)
        changed |= load_at(rows[ROW_BASE_LOW], i, 4) ^ load_at(shape->lows, i, 4);
    if (access->is_32_bit)
        return !shape->high && is_all_zero(changed);
#pragma GCC unroll 16
    for (size_t i = 0; i < lanes; i += LANES)
        changed |= load_at(rows[ROW_BASE_HIGH], i, 4) ^ shape->high;
    return is_all_zero(changed);
}

INLINE bool find_shape(base_shape *shape, const access_record *access, void *const *rows, unsigned lanes)
{
    const lane *const lows = rows[ROW_BASE_LOW];
    const lane high = access->is_32_bit ? 0 : (lane)element_load(rows[ROW_BASE_HIGH], 4);
    const vec consecutive = lane_numbers() * 4 >> access->shift;
    vec unequal = splat(0);
    vec irregular = splat(0);
    vec other_highs = splat(0);
    shape->shift_after = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < lanes; i += LANES) {
        const vec own = load_at(lows, i, 4);
        unequal |= own - own[0];
        irregular |= (own - own[0]) ^ consecutive;
        other_highs |= load_at(rows[ROW_BASE_HIGH], i, 4) ^ high;
        store_at(shape->lows, i, 4, own);
    }
    shape->are_consecutive = !is_all_zero(unequal);
    if ((shape->are_consecutive && (access->shift > 2 || !is_all_zero(irregular))) ||
        !is_all_zero(other_highs))
        return false;
    lane firsts[SEM_MAX_LANES / LANES];
    lane lowest = UINT32_MAX;
    lane highest = 0;
    shape->all_bits = 0;
#pragma GCC unroll 16
    for (size_t k = 0; k < lanes / LANES; k++) {
        firsts[k] = shape->lows[k * LANES] << access->shift;
        lowest = firsts[k] < lowest ? firsts[k] : lowest;
        highest = firsts[k] > highest ? firsts[k] : highest;
        shape->all_bits |= firsts[k];
    }
#pragma GCC unroll 16
    for (size_t k = 0; k < lanes / LANES; k++)
        shape->firsts[k] = firsts[k] - lowest;
    shape->high = high;
    shape->lowest = (uint64_t)high << 32 | lowest;
    shape->spread = (uint64_t)highest - lowest + (shape->are_consecutive ? 4 * (LANES - 1) : 0);
    /* Consecutive words that wrap round 2^32 are not consecutive addresses. */
    shape->shift_after = lowest + shape->spread <= UINT32_MAX ? access->shift + 1 : 0;
    return shape->shift_after;
}

/* The host's address of the lowest lane's bytes, or NULL. */
INLINE unsigned char *find_regular(const base_shape *shape, const access_record *access,
                                   const gpusem_warp *warp, bool is_store)
{
    const uint64_t common = common_offset(access, warp);
    const uint64_t first = access->is_32_bit ? (uint32_t)(shape->lowest + common) : shape->lowest + common;
    const uint64_t bytes = shape->spread + access->span;
    const gpusem_memory_range *range = &warp->memory->shared;
    if (access->space != SPACE_SHARED) {
        if (access->space == SPACE_GENERIC &&
            (gpusem_space_at(&warp->windows, first) != SPACE_GLOBAL ||
             gpusem_space_at(&warp->windows, first + shape->spread) != SPACE_GLOBAL))
            return NULL;
        range = range_for(warp->memory, SPACE_GLOBAL, 0, first);
    }
    if (!range_holds(range, first, bytes) || ((shape->all_bits | common) & (access->alignment - 1U)) ||
        (is_store && range->is_read_only) || (access->is_32_bit && first + bytes > UINT32_MAX) ||
        (access->ends_at_m0 && first + bytes > warp->uniforms[GPUSEM_SCALAR_M0]))
        return NULL;
    return host_address(range, first);
}

/* A lane's bytes are read at once, so that another thread's store cannot come between its words. */
INLINE void broadcast_words(const base_shape *shape, const unsigned char *host, void *const *rows,
                            unsigned lanes, size_t bytes)
{
    void *to[4];
    memcpy((void *)to, (const void *)rows, bytes / 4 * sizeof *to);
#pragma GCC unroll 16
    for (size_t k = 0; k < lanes / LANES; k++) {
        quad words = {0};
        memcpy(&words, host + shape->firsts[k], bytes);
#pragma GCC unroll 4
        for (size_t word = 0; word < bytes / 4; word++)
            store_at(to[word], k * LANES, 4, splat(words[word]));
    }
}

INLINE void copy_consecutive(const base_shape *shape, unsigned char *host, void *row, unsigned lanes,
                             bool is_store)
{
#pragma GCC unroll 16
    for (size_t k = 0; k < lanes / LANES; k++) {
        if (is_store)
            store_at(host + shape->firsts[k], 0, 4, load_at(row, k * LANES, 4));
        else
            store_at(row, k * LANES, 4, load_at(host + shape->firsts[k], 0, 4));
    }
}

/* For a record that has `may_be_regular`, and a warp that has mapped memory and all its lanes. */
INLINE bool move_regular(base_shape *shapes, const access_record *access, void *const *rows,
                         const gpusem_warp *warp, unsigned lanes, bool is_store)
{
    base_shape *const shape = &shapes[access->shape];
    if (!has_shape(shape, access, rows, lanes) && !find_shape(shape, access, rows, lanes))
        return false;
    unsigned char *host = find_regular(shape, access, warp, is_store);
    if (!host || (shape->are_consecutive ? access->part_bytes != 4 : is_store))
        return false;
    rows += ROW_DATA;
    if (is_store) {
        before_storing(warp->memory);
        copy_consecutive(shape, host, *rows, lanes, true);
        return true;
    }
    for (unsigned parts = access->parts;; host += access->part_step, rows += access->part_bytes / 4) {
        if (shape->are_consecutive)
            copy_consecutive(shape, host, *rows, lanes, false);
        else if (access->part_bytes == 4)
            broadcast_words(shape, host, rows, lanes, 4);
        else if (access->part_bytes == 8)
            broadcast_words(shape, host, rows, lanes, 8);
        else
            broadcast_words(shape, host, rows, lanes, 16);
        if (--parts == 0)
            break;
    }
    after_loading(warp->memory);
    return true;
}

INLINE void put_once(const access_record *access, void *const *rows, const gpusem_warp *warp, unsigned lanes,
                     size_t word, lane value)
{
    if (access->to_uniform != UINT32_MAX) {
        warp->uniforms[access->to_uniform + word] = value;
        return;
    }
    void *const row = rows[ROW_DATA + word];
    EACH_VECTOR (i, lanes)
        store_at(row, i, 4, splat(value));
}

/* A load from one address, into uniform registers or into all lanes. */
INLINE bool load_once(const access_record *access, void *const *rows, const gpusem_warp *warp, unsigned lanes)
{
    const uint64_t address = common_offset(access, warp) & sem_ones(access->is_32_bit ? 32 : 64);
    const gpusem_memory_range *range = range_for(warp->memory, access->space, access->bank, address);
    if (!range_holds(range, address, access->span) || (address & (access->alignment - 1U)))
        return false;
    const unsigned char *const host = host_address(range, address);
    size_t word = 0;
    /* Two words at once, so that another thread's store cannot come between them. */
    for (; 4 * word + 8 <= access->span; word += 2) {
        const uint64_t pair = element_load(host + 4 * word, 8);
        put_once(access, rows, warp, lanes, word, (lane)pair);
        put_once(access, rows, warp, lanes, word + 1, (lane)(pair >> 32));
    }
    if (4 * word < access->span)
        put_once(access, rows, warp, lanes, word, (lane)element_load(host + 4 * word, 4));
    after_loading(warp->memory);
    return true;
}

#endif
