/* A prepared block's loads and stores in mapped memory, for any lanes and addresses: one range check for the
 * warp, and one move for each vector of lanes that is contiguous. It is compiled for each CPU level. */
#include "lib/step/regular.h"

/* Where a warp's lanes are on the host. */
typedef struct found_lanes {
    _Alignas(VECTOR_BYTES) uint32_t offsets[SEM_MAX_LANES]; /* an idle lane repeats the first active one */
    unsigned char *host;
    bool is_local; /* then `host` is lane 0's first word, and there are no offsets */
} found_lanes;

INLINE bool are_equal(vec a, vec b)
{
    return is_all_zero(a ^ b);
}

INLINE uint64_t least_of(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* The first lane's address is `start` + `word`, and each other lane differs only in its word. The range
 * allows an interval of words, so one unsigned comparison checks a lane. */
INLINE bool find_lanes(const access_record *access, void *const *rows, const gpusem_warp *warp,
                       uint64_t active, unsigned lanes, bool is_store, found_lanes *found)
{
    const unsigned first = (unsigned)__builtin_ctzll(active);
    const uint64_t common = common_offset(access, warp);
    const uint32_t high = (uint32_t)element_load((const lane *)rows[ROW_BASE_HIGH] + first, 4);
    const uint32_t added = access->is_32_bit ? (uint32_t)common : 0;
    const uint64_t start = access->is_32_bit ? 0 : ((uint64_t)high << 32) + common;
    const uint32_t word =
        ((uint32_t)element_load((const lane *)rows[ROW_BASE_LOW] + first, 4) << access->shift) + added;
    const bool is_generic = access->space == SPACE_GENERIC;
    const unsigned space = is_generic ? gpusem_space_at(&warp->windows, start + word) : access->space;
    const uint64_t address = start + word - (is_generic ? window_of(&warp->windows, space) : 0);
    const gpusem_memory_range *range = range_for(warp->memory, space, access->bank, address);
    if (!range_holds(range, address, access->span) || (is_store && range->is_read_only) ||
        ((start + word) & (access->alignment - 1U)))
        return false;

    found->is_local = space == SPACE_LOCAL;
    uint64_t after = least_of(range->bytes - access->span - (address - range->address), UINT32_MAX - word);
    if (access->ends_at_m0) {
        if (address + access->span > warp->uniforms[GPUSEM_SCALAR_M0])
            return false;
        after = least_of(after, warp->uniforms[GPUSEM_SCALAR_M0] - access->span - address);
    }
    const uint32_t before = found->is_local ? 0 : (uint32_t)least_of(address - range->address, word);
    after = found->is_local ? 0 : after;
    if (is_generic && (gpusem_space_at(&warp->windows, start + word - before) != space ||
                       gpusem_space_at(&warp->windows, start + word + after) != space))
        return false;
    found->host =
        found->is_local ? local_address(range, address, lanes) : host_address(range, address - before);

    const vec widest = splat(before + (uint32_t)after);
    vec wrong = splat(0);
    vec low_bits = splat(0);
#pragma GCC unroll 4
    for (size_t i = 0; i < lanes; i += LANES) {
        vec offsets = (load_at(rows[ROW_BASE_LOW], i, 4) << access->shift) + (added - (word - before));
        vec highs = load_at(rows[ROW_BASE_HIGH], i, 4) ^ high;
        if (active != sem_ones(lanes)) {
            offsets = choose(mask_of_bits(active >> i), offsets, splat(before));
            highs &= mask_of_bits(active >> i);
        }
        wrong |= highs | (min_unsigned(offsets, widest) ^ offsets);
        low_bits |= offsets ^ before;
        store_at(found->offsets, i, 4, offsets);
    }
    return are_equal(wrong | (low_bits & (access->alignment - 1U)), splat(0)) &&
           (!found->is_local || (access->part_bytes >= 4 && access->part_step == access->part_bytes));
}

INLINE void put(void *row, size_t index, uint64_t active, bool is_whole, vec words)
{
    if (is_whole)
        store_at(row, index, 4, words);
    else
        store_some((lane *)row + index, 4, mask_of_bits(active >> index), words);
}

/* Loads `bytes` for each lane of one vector, as up to four vectors of words. */
INLINE void load_vector(const unsigned char *host, const uint32_t *offsets, size_t bytes, vec *words)
{
    const vec distances = load_at(offsets, 0, 4) - offsets[0];
    if (bytes <= 4 && are_equal(distances, lane_numbers() * (lane)bytes)) {
        words[0] = load_bytes(host + offsets[0], bytes);
    } else if (are_equal(distances, splat(0))) {
        quad all = {0};
        memcpy(&all, host + offsets[0], bytes);
        for (size_t k = 0; k < (bytes + 3) / 4; k++)
            words[k] = splat(bytes < 4 ? (lane)element_load(&all, bytes) : all[k]);
    } else if (bytes <= 4) {
        vec gathered = splat(0);
#pragma GCC unroll 8
        for (size_t k = 0; k < LANES; k++)
            gathered[k] = (lane)element_load(host + offsets[k], bytes);
        words[0] = gathered;
    } else if (bytes == 8) {
        doubles lower = {0};
        doubles upper = {0};
#pragma GCC unroll 4
        for (size_t k = 0; k < LANES / 2; k++) {
            lower[k] = element_load(host + offsets[k], 8);
            upper[k] = element_load(host + offsets[k + LANES / 2], 8);
        }
        separate((vec)lower, (vec)upper, words);
    } else {
        const void *each[LANES];
#pragma GCC unroll 8
        for (size_t k = 0; k < LANES; k++)
            each[k] = host + offsets[k];
        load_transposed(each, words);
    }
}

INLINE void load_parts(const access_record *access, const found_lanes *found, void *const *rows,
                       unsigned lanes, uint64_t active, size_t bytes)
{
    const lane sign = bytes < 4 ? (lane)access->extends << (8 * bytes - 1) : 0;
    const size_t count = (bytes + 3) / 4;
    const unsigned first = 16U * access->is_high_half;
    const lane untouched = access->keeps_other_half ? ~(access->kept << first) : 0;
    for (size_t part = 0; part < access->parts; part++, rows += count) {
        const unsigned char *const host = found->host + part * access->part_step;
        for (size_t i = 0; i < lanes; i += LANES) {
            vec words[4];
            load_vector(host, found->offsets + i, bytes, words);
            if (bytes < 4)
                words[0] = (((words[0] ^ sign) - sign) & access->kept) << first |
                           (load_at(rows[0], i, 4) & untouched);
#pragma GCC unroll 4
            for (size_t k = 0; k < count; k++)
                put(rows[k], i, active, active == sem_ones(lanes), words[k]);
        }
    }
}

INLINE void store_lane(unsigned char *to, void *const *rows, size_t index, size_t bytes, unsigned first)
{
    quad words = {0};
#pragma GCC unroll 4
    for (size_t k = 0; k < (bytes + 3) / 4; k++)
        words[k] = (lane)element_load((const lane *)rows[k] + index, 4);
    if (bytes < 4)
        element_store(to, bytes, words[0] >> first);
    else
        memcpy(to, &words, bytes);
}

INLINE void store_parts(const access_record *access, const found_lanes *found, void *const *rows,
                        unsigned lanes, uint64_t active, size_t bytes)
{
    const unsigned first = bytes < 4 ? 16U * access->is_high_half : 0;
    for (size_t part = 0; part < access->parts; part++, rows += (bytes + 3) / 4) {
        unsigned char *const host = found->host + part * access->part_step;
        for (size_t i = 0; i < lanes; i += LANES) {
            const uint32_t *offsets = found->offsets + i;
            const uint64_t own = active >> i & sem_ones(LANES);
            if (bytes <= 4 && own == sem_ones(LANES) &&
                are_equal(load_at(offsets, 0, 4) - offsets[0], lane_numbers() * (lane)bytes)) {
                store_bytes(host + offsets[0], bytes, load_at(rows[0], i, 4) >> first);
                continue;
            }
            EACH_LANE (k, own)
                store_lane(host + offsets[k], rows, i + k, bytes, first);
        }
    }
}

INLINE bool move_lanes(const access_record *access, void *const *rows, const gpusem_warp *warp,
                       uint64_t active, unsigned lanes, bool is_store)
{
    found_lanes found;
    if (!find_lanes(access, rows, warp, active, lanes, is_store, &found))
        return false;
    rows += ROW_DATA;
    if (found.is_local) {
        for (size_t k = 0; k < access->span / 4; k++) {
            char *const in_memory = (char *)found.host + 4 * k * lanes;
            store_words(is_store ? in_memory : rows[k], lanes, active, is_store ? rows[k] : in_memory);
        }
        return true;
    }
    if (is_store)
        before_storing(warp->memory);
#define MOVE_PARTS(bytes) (is_store ? store_parts : load_parts)(access, &found, rows, lanes, active, bytes)
    if (access->part_bytes == 4)
        MOVE_PARTS(4);
    else if (access->part_bytes == 16)
        MOVE_PARTS(16);
    else if (access->part_bytes == 8)
        MOVE_PARTS(8);
    else if (is_store && access->part_bytes == 12)
        MOVE_PARTS(12);
    else if (access->part_bytes == 2)
        MOVE_PARTS(2);
    else
        MOVE_PARTS(1);
    if (!is_store)
        after_loading(warp->memory);
    return true;
}

bool NATIVE_AT_LEVEL(load_lanes)(const access_record *access, void *const *rows, const gpusem_warp *warp,
                                 uint64_t active)
{
    return warp->lanes == SEM_WARP ? move_lanes(access, rows, warp, active, SEM_WARP, false)
                                   : move_lanes(access, rows, warp, active, SEM_MAX_LANES, false);
}

bool NATIVE_AT_LEVEL(store_lanes)(const access_record *access, void *const *rows, const gpusem_warp *warp,
                                  uint64_t active)
{
    return move_lanes(access, rows, warp, active, warp->lanes, true);
}
