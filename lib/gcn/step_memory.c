/* GCN's loads, stores and atomics. What is out of range loads zero, and stores nothing. */
#include "lib/gcn/step.h"

enum {
    BUFFER_ADDRESS_BITS = 48 /* LLVM relies on the wrap, with bases that are negative */
};

/* The four words that describe a buffer. */
typedef struct resource {
    uint64_t base;
    uint32_t stride, records, element_bytes, index_stride;
    bool is_swizzled, adds_lane;
} resource;

/* Fills in the addresses and the mask for the `bytes` from this byte of each lane's data. */
typedef void addressing(const stepping *now, memory_access *access, uint32_t at);

static resource read_resource(const stepping *now, const char *name)
{
    const uint32_t *words = &now->warp->uniforms[gpusem_gcn_locate(now, name, NULL).number];
    return (resource){.base = (uint64_t)(words[1] & 0xffff) << 32 | words[0],
                      .stride = words[1] >> 16 & 0x3fff,
                      .records = words[2],
                      .element_bytes = 2U << (words[3] >> 19 & 3),
                      .index_stride = 8U << (words[3] >> 21 & 3),
                      .is_swizzled = words[1] >> 31,
                      .adds_lane = words[3] >> 23 & 1};
}

static void keep_if(memory_access *access, uint64_t lane, bool is_in_range)
{
    access->mask &= ~((uint64_t)!is_in_range << lane);
}

/* Before gfx8, an offset that is a number counts words. */
static void address_scalar(const stepping *now, memory_access *access, uint32_t at)
{
    unsigned words = 0;
    const location base = gpusem_gcn_locate(now, "a", &words);
    const location given = gpusem_gcn_locate(now, "o", NULL);
    const unsigned scale = given.home == HOME_NONE && generation_of(now->insn->target) < GFX8 ? 4 : 1;
    const uint64_t offset = (gpusem_read_lane(now, given, 0) * scale & ~UINT64_C(3)) + at;
    access->addresses[0] = (gpusem_read_lane(now, base, 0) & ~UINT64_C(3)) + offset;
    if (words < 4)
        return;
    const resource buffer = read_resource(now, "a");
    const bool counts_records = buffer.stride && generation_of(now->insn->target) < GFX8;
    access->addresses[0] = (buffer.base & ~UINT64_C(3)) + offset;
    keep_if(access, 0,
            offset + access->bytes <= (uint64_t)buffer.records * (counts_records ? buffer.stride : 1));
}

static uint64_t offset_in_buffer(const resource *buffer, uint64_t index, uint64_t offset)
{
    if (!buffer->is_swizzled)
        return index * buffer->stride + offset;
    const uint64_t within = offset % buffer->element_bytes;
    return (index / buffer->index_stride * buffer->stride + offset - within) * buffer->index_stride +
           index % buffer->index_stride * buffer->element_bytes + within;
}

/* gfx8 counts a buffer's bytes unless it is swizzled and has a stride; the others count records if it has
 * one. */
static void address_buffer(const stepping *now, memory_access *access, uint32_t at)
{
    const resource buffer = read_resource(now, "r");
    const uint32_t has_index = setting_of(now, "idxen");
    const bool has_offset = setting_of(now, "offen");
    const bool is_far = setting_of(now, "addr64");
    const uint32_t fixed = setting_of(now, "offset") + at;
    const location given = gpusem_gcn_locate(now, "a", NULL);
    const uint64_t scalar = gpusem_read_lane(now, gpusem_gcn_locate(now, "o", NULL), 0) & UINT32_MAX;
    const bool counts_records =
        buffer.stride && (buffer.is_swizzled || generation_of(now->insn->target) < GFX8);
    EACH_LANE (lane, now->lanes) {
        const uint64_t own = gpusem_read_lane(now, given, (unsigned)lane);
        const uint64_t index = (has_index ? own & UINT32_MAX : 0) + (buffer.adds_lane ? lane : 0);
        const uint64_t offset = (uint32_t)((has_offset ? own >> 32 * has_index : 0) + fixed);
        const uint64_t sum =
            buffer.base + scalar + (is_far ? own + fixed : offset_in_buffer(&buffer, index, offset));
        access->addresses[lane] = sum & sem_ones(BUFFER_ADDRESS_BITS);
        if (counts_records && !is_far)
            keep_if(access, lane,
                    index < buffer.records &&
                        (!(has_index || buffer.adds_lane) || offset + access->bytes <= buffer.stride));
        else if (!is_far)
            keep_if(access, lane, index * buffer.stride + offset + scalar + access->bytes <= buffer.records);
    }
}

/* M0 is the size of the shared memory. With two offsets, the second is that of the second half of the data.
 */
static void address_shared(const stepping *now, memory_access *access, uint32_t at)
{
    const uint32_t unit = now->insn->meaning.stride * access->bytes;
    const uint32_t offset =
        unit ? unit * setting_of(now, at ? "offset1" : "offset0") : setting_of(now, "offset") + at;
    gpusem_read_lanes(now, gpusem_gcn_locate(now, "a", NULL), access->addresses);
    EACH_LANE (lane, now->lanes) {
        access->addresses[lane] = (uint32_t)(access->addresses[lane] + offset);
        keep_if(access, lane,
                access->addresses[lane] + access->bytes <= now->warp->uniforms[GPUSEM_SCALAR_M0]);
    }
}

static void address_flat(const stepping *now, memory_access *access, uint32_t at)
{
    location base = gpusem_gcn_locate(now, "a", NULL);
    base.value = at;
    gpusem_read_lanes(now, base, access->addresses);
}

static addressing *addressing_of(const meaning *of)
{
    if (of->schedule == GPUSEM_SCHEDULE_SCALAR_MEMORY)
        return address_scalar;
    return of->space == SPACE_SHARED    ? address_shared
           : of->space == SPACE_GENERIC ? address_flat
                                        : address_buffer;
}

/* Only shared memory and atomics need more alignment than a word's. */
static void begin(const stepping *now, memory_access *access, unsigned bytes, uint32_t at)
{
    const meaning *of = &now->insn->meaning;
    begin_access(now, access, of->space, bytes);
    if (bytes > 4 && of->action != ACTION_UPDATE)
        access->alignment = of->space != SPACE_SHARED ? 4 : bytes == 12 ? 16 : bytes;
    addressing_of(of)(now, access, at);
}

static pieces pieces_of(const stepping *now, const char *name)
{
    unsigned words = 0;
    const location first = gpusem_gcn_locate(now, name, &words);
    return gpusem_pieces_from(first, words, &now->insn->meaning);
}

static pieces data_of(const stepping *now)
{
    const bool is_store = now->insn->meaning.action == ACTION_STORE;
    pieces all = pieces_of(now, is_store && !gpusem_gcn_parameter(now->insn->chosen.form, "d") ? "b" : "d");
    const pieces second = pieces_of(now, "c");
    for (unsigned i = 0; i < second.count; i++)
        all.of[all.count++] = second.of[i];
    return all;
}

/* In parts of so many bytes, each with addresses of its own. */
static void move_in_parts(stepping *now, memory_access *whole, const pieces *registers, uint32_t bytes)
{
    const bool is_store = now->insn->meaning.action == ACTION_STORE;
    if (is_store)
        gpusem_registers_to_data(now, whole, registers);
    for (uint32_t at = 0; at < whole->bytes; at += bytes) {
        memory_access part;
        begin(now, &part, bytes, at);
        EACH_LANE (lane, is_store ? now->lanes : 0)
            memcpy(part.data + lane * bytes, whole->data + lane * whole->bytes + at, bytes);
        if (!gpusem_transfer_data(now, &part, is_store ? GPUSEM_TRANSFER_STORE : 0))
            return;
        EACH_LANE (lane, is_store ? 0 : now->lanes)
            memcpy(whole->data + lane * whole->bytes + at, part.data + lane * bytes, bytes);
    }
    if (!is_store)
        gpusem_data_to_registers(now, whole, registers);
}

static void move_data(stepping *now)
{
    const meaning *of = &now->insn->meaning;
    const pieces registers = data_of(now);
    memory_access access;
    begin(now, &access, registers.count * registers.bytes, 0);
    /* Each word of a buffer is swizzled, and is in range or not, by itself. */
    const bool is_swizzled = addressing_of(of) == address_buffer && read_resource(now, "r").is_swizzled;
    if (of->stride)
        move_in_parts(now, &access, &registers, access.bytes / 2);
    else if (registers.count > 1 && of->space != SPACE_SHARED && (is_swizzled || access.mask != now->lanes))
        move_in_parts(now, &access, &registers, 4);
    else
        gpusem_move_data(now, &access, &registers);
}

static uint8_t element_of(const meaning *of, unsigned words)
{
    if (of->update == SEM_CODE_FADD || of->update == SEM_CODE_RANK)
        return words == 1 ? SEM_TYPE_F32 : SEM_TYPE_F64;
    return (uint8_t)((words == 1 ? SEM_TYPE_U32 : SEM_TYPE_U64) + of->extends);
}

/* A buffer's data is also where its result goes. A swap's two sources may share an operand. */
static void update_memory(stepping *now)
{
    const meaning *of = &now->insn->meaning;
    const bool is_buffer = addressing_of(of) == address_buffer;
    update what = {
        of->op, {pieces_of(now, is_buffer ? "d" : "b"), pieces_of(now, "c")}, pieces_of(now, "d"), 1};
    if (of->update == SEM_CODE_SWAP && of->reversed) {
        what.sources[0].count /= 2;
        what.sources[1] =
            gpusem_pieces_from(what.sources[0].of[what.sources[0].count], what.sources[0].count, of);
    }
    const unsigned words = what.sources[0].count;
    what.source_count += what.sources[1].count > 0;
    what.result.count = is_buffer ? words * setting_of(now, "glc") : what.result.count;
    sem_op *op = &what.op;
    op->code = of->update;
    op->d = op->a = op->b = element_of(of, words);
    op->c = what.source_count > 1 ? op->d : SEM_TYPE_NONE;
    op->inputs = (uint8_t)(what.source_count + 1);
    op->outputs = op->elements = 1;
    op->nan = SEM_NAN_ABC;
    memory_access access;
    begin(now, &access, 4 * words, 0);
    gpusem_step_update(now, &access, &what);
}

void gpusem_gcn_access_memory(stepping *now)
{
    const meaning *of = &now->insn->meaning;
    if (of->schedule == GPUSEM_SCHEDULE_SCALAR_MEMORY)
        now->lanes = 1;
    if (setting_of(now, "gds") || setting_of(now, "tfe") || (of->action == ACTION_UPDATE && !of->update))
        unsupported(now);
    else
        (of->action == ACTION_UPDATE ? update_memory : move_data)(now);
}
