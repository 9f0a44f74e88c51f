/* gpusem_prepare(): lays a block out, and keeps its pool. */
#include "lib/step/prepared.h"

#include <stdlib.h>

enum {
    BYTES_PER_INSN = 256,
    ALIGNMENT = _Alignof(record),
};

_Static_assert(sizeof(gpusem_prepared) + sizeof(record) <= BYTES_PER_INSN, "a block of one instruction fits");

const void *gpusem_pool_add(builder *to, const void *data, size_t bytes)
{
    uint64_t hash = bytes;
    for (size_t at = 0; at + sizeof hash <= bytes; at += sizeof hash)
        hash = (hash + element_load((const char *)data + at, sizeof hash)) * UINT64_C(0x9e3779b97f4a7c15);
    const size_t index = (hash >> 32) % POOL_CACHE;
    if (to->cached_bytes[index] == bytes && memcmp(to->cache[index], data, bytes) == 0)
        return to->cache[index];
    const size_t taken = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (taken > (size_t)(to->end - to->free))
        return NULL;
    to->cache[index] = memcpy(to->free, data, bytes);
    to->cached_bytes[index] = bytes;
    to->free += taken;
    return to->cache[index];
}

uintptr_t gpusem_pool_row(builder *to, uint64_t value, size_t bytes)
{
    static const _Alignas(record) lane_words zeros;
    if (value == 0)
        return (uintptr_t)zeros;
    lane_words row;
    for (size_t lane = 0; lane < to->block->lanes; lane++)
        element_store((char *)row + lane * bytes, bytes, value);
    return (uintptr_t)gpusem_pool_add(to, row, to->block->lanes * bytes);
}

static enum record_kind prepare_one(builder *of, record *made)
{
    const gpusem_prepared *block = of->block;
    const gpusem_insn *insn = made->insn;
    const bool is_fast_layout = block->lane_stride == sizeof(uint32_t) && block->register_stride % 2 == 0 &&
                                (block->lanes == SEM_WARP || block->lanes == SEM_MAX_LANES);
    if (!insn || !is_fast_layout || (insn->code.hidden & HIDES_VALUE))
        return RECORD_GENERAL;
    if (insn->guard.name) {
        if (insn->meaning.uniform ||
            insn->guard.index >= arch_of(insn)->zero_registers[GPUSEM_FILE_PREDICATE])
            return insn->step_path == STEP_GENERAL ? RECORD_GENERAL : RECORD_FAST;
        made->is_guarded = true;
        made->guard = insn->guard.index;
        made->is_guard_inverted = insn->guard.flags & GPUSEM_OPERAND_NOT;
    }
    return (insn->meaning.action ? gpusem_prepare_action : gpusem_prepare_operation)(of, made);
}

/* Any instruction that is not NULL, if all are of one target and one module. */
static const gpusem_insn *find_example(const gpusem_insn *const *insns, size_t count)
{
    const gpusem_insn *example = NULL;
    for (size_t i = 0; i < count; i++) {
        example = example ? example : insns[i];
        if (insns[i] && (insns[i]->target != example->target || insns[i]->module != example->module))
            return NULL;
    }
    return example;
}

/* A dual instruction counts as two, which makes room for the records of its halves. */
static size_t bytes_for(const gpusem_insn *const *insns, size_t count)
{
    size_t bytes = count * BYTES_PER_INSN;
    for (size_t i = 0; i < count; i++)
        bytes += insns[i] && insns[i]->halves[0] ? BYTES_PER_INSN : 0;
    return bytes;
}

static uint64_t address_of(const record *of)
{
    return of->insn ? of->insn->code.address : of->address_before;
}

size_t gpusem_prepared_find(const gpusem_prepared *block, uint64_t address)
{
    if (!block || !block->ascends)
        return GPUSEM_NO_INDEX;
    size_t first = 0;
    for (size_t count = block->count; count > 0; count /= 2) {
        if (address_of(&block->records[first + count / 2]) < address) {
            first += count / 2 + 1;
            count--;
        }
    }
    while (first < block->count && !block->records[first].insn)
        first++;
    return first < block->count && address_of(&block->records[first]) == address ? first : GPUSEM_NO_INDEX;
}

static void fill(builder *of, const gpusem_insn *const *insns)
{
    gpusem_prepared *block = of->block;
    of->free = (unsigned char *)&block->records[block->count];
    of->end = (unsigned char *)block + gpusem_prepared_bytes(block);
    const gpusem_insn *before = NULL;
    block->ascends = true;
    for (size_t i = 0; i < block->count; i++) {
        block->records[i] = (record){.insn = insns[i]};
        if (insns[i]) {
            block->ascends &= !before || before->code.address < insns[i]->code.address;
            before = insns[i];
        } else if (before) {
            block->records[i].address_before = before->code.address;
        }
    }
    for (record *each = block->records; each < block->records + block->count; each++) {
        each->kind = (uint8_t)prepare_one(of, each);
        /* Some actions do something even where their guard is false. */
        each->is_guarded &= each->kind != RECORD_GENERAL;
        each->needs |= suits_inner_loop(each) ? NEEDS_ALL_LANES : NEEDS_MORE;
        each->needs = needs_nothing(each) ? 0 : each->needs;
    }
}

gpusem_status gpusem_prepare(const gpusem_insn *const *insns, size_t count,
                             const gpusem_prepare_options *options, gpusem_prepared **block)
{
    if (block)
        *block = NULL;
    const gpusem_insn *example = insns ? find_example(insns, count) : NULL;
    if (!example || !block || !HAS_MEMBER(options, in_clusters) ||
        options->lanes - 1 >= arch_of(example)->lanes)
        return GPUSEM_ERROR_ARGUMENT;
    const size_t bytes = bytes_for(insns, count);
    gpusem_prepared *made = aligned_alloc(ALIGNMENT, bytes);
    if (!made)
        return GPUSEM_ERROR_MEMORY;
    *made = (gpusem_prepared){.example = example,
                              .count = count,
                              .bytes = bytes,
                              .register_stride = options->register_stride,
                              .lane_stride = options->lane_stride,
                              .lanes = options->lanes,
                              .mode = options->mode,
                              .in_clusters = options->in_clusters,
                              .passes_waits = options->passes_waits};
    fill(&(builder){.block = made}, insns);
    *block = made;
    return GPUSEM_OK;
}

void gpusem_prepared_free(gpusem_prepared *block)
{
    free(block);
}

size_t gpusem_prepared_bytes(const gpusem_prepared *block)
{
    return block ? block->bytes : 0;
}
