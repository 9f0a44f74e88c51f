/* GCN's loads, stores and atomics. What is out of range loads zero, and stores nothing. */
#include "lib/isa/amdgpu/step.h"

pieces gpusem_gcn_pieces(const step_state *step, enum role role)
{
    unsigned words = 0;
    const location first = gpusem_gcn_locate(step, role, &words);
    return gpusem_pieces_from(first, words, &step->insn->meaning);
}

pieces gpusem_gcn_data(const step_state *step)
{
    const bool is_store = step->insn->meaning.action == ACTION_STORE;
    pieces all = gpusem_gcn_pieces(step, is_store && !has_operand(step, ROLE_D) ? ROLE_B : ROLE_D);
    const pieces second = gpusem_gcn_pieces(step, ROLE_C);
    for (unsigned i = 0; i < second.count; i++)
        all.of[all.count++] = second.of[i];
    return all;
}

/* Loads or stores in parts of a fixed size, each with addresses of its own. */
static bool transfer_in_parts(step_state *step, memory_access *whole, uint32_t flags, uint32_t bytes)
{
    const bool is_store = flags & GPUSEM_TRANSFER_STORE;
    for (uint32_t at = 0; at < whole->bytes; at += bytes) {
        memory_access part;
        if (!gpusem_gcn_begin_access(step, &part, bytes, at))
            return false;
        EACH_LANE (lane, is_store ? step->lanes : 0)
            memcpy(part.data + lane * bytes, whole->data + lane * whole->bytes + at, bytes);
        if (!gpusem_transfer_data(step, &part, flags))
            return false;
        EACH_LANE (lane, is_store ? 0 : step->lanes)
            memcpy(whole->data + lane * whole->bytes + at, part.data + lane * bytes, bytes);
    }
    return true;
}

/* Each word of a buffer is swizzled, and is in range or not, by itself. So is each byte of a word that may be
 * misaligned, and is. */
static uint32_t size_of_parts(const step_state *step, const memory_access *access)
{
    const meaning *of = &step->insn->meaning;
    const uint32_t word = access->bytes < 4 ? access->bytes : 4;
    if (of->stride)
        return access->bytes / 2;
    if (!gpusem_gcn_is_swizzled(step))
        return of->space != SPACE_SHARED && access->mask != step->lanes ? word : access->bytes;
    uint64_t all_bits = 0;
    EACH_LANE (lane, access->alignment == 1 ? step->lanes : 0)
        all_bits |= access->addresses[lane];
    return all_bits % word ? 1 : word;
}

/* False after a fault. */
static bool transfer(step_state *step, memory_access *access, uint32_t flags)
{
    const uint32_t bytes = size_of_parts(step, access);
    return bytes < access->bytes ? transfer_in_parts(step, access, flags, bytes)
                                 : gpusem_transfer_data(step, access, flags);
}

/* A narrow element that was loaded, as a word. */
static uint32_t widened(const meaning *of, const memory_access *access, uint64_t lane)
{
    const uint64_t sign = (uint64_t)of->extends << (8 * of->narrow - 1);
    return (uint32_t)((element_load(access->data + lane * of->narrow, of->narrow) ^ sign) - sign);
}

static void load_half(const step_state *step, const memory_access *access, location to)
{
    const meaning *of = &step->insn->meaning;
    const unsigned first = 16U * of->high_half;
    const uint32_t kept = keeps_other_half(step) ? ~(0xffffU << first) : 0;
    EACH_LANE (lane, step->lanes) {
        const uint64_t old = kept ? gpusem_read_lane(step, to, (unsigned)lane) & kept : 0;
        gpusem_write_lane(step, to, (unsigned)lane, old | (widened(of, access, lane) & 0xffff) << first);
    }
}

/* Each 16 lanes have loaded a matrix of 16 columns, row by row, and each of them gets one column. */
static void transpose(const step_state *step, memory_access *access)
{
    const unsigned bits = step->insn->meaning.transposes;
    const unsigned rows = 64 / bits;
    lane_words loaded;
    memcpy(loaded, access->data, sizeof loaded);
    EACH_LANE (lane, step->lanes) {
        uint64_t column = 0;
        for (unsigned row = 0; row < rows; row++) {
            const uint64_t element = UINT64_C(16) * row + lane % 16;
            const uint64_t holder = loaded[lane - lane % 16 + element / rows];
            column |= (holder >> element % rows * bits & sem_ones(bits)) << row * bits;
        }
        element_store(access->data + 8 * lane, 8, column);
    }
}

static void load(step_state *step)
{
    const meaning *of = &step->insn->meaning;
    const pieces registers = gpusem_gcn_data(step);
    memory_access access;
    if (!gpusem_gcn_begin_access(step, &access, registers.count * registers.bytes, 0) ||
        !transfer(step, &access, 0))
        return;
    if (of->transposes)
        transpose(step, &access);
    if (of->fills_half)
        load_half(step, &access, registers.of[0]);
    else
        gpusem_data_to_registers(step, &access, &registers);
}

static void store(step_state *step)
{
    const meaning *of = &step->insn->meaning;
    const pieces registers = gpusem_gcn_data(step);
    memory_access access;
    if (!gpusem_gcn_begin_access(step, &access, registers.count * registers.bytes, 0))
        return;
    gpusem_registers_to_data(step, &access, &registers);
    EACH_LANE (lane, of->high_half ? step->lanes : 0)
        element_store(access.data + lane * of->narrow, of->narrow,
                      gpusem_read_lane(step, registers.of[0], (unsigned)lane) >> 16);
    transfer(step, &access, GPUSEM_TRANSFER_STORE);
}

/* The lanes write words, or else 16 bytes apart, from M0 plus the offset. What is out of range writes zeros.
 */
static void load_into_shared(step_state *step)
{
    const meaning *of = &step->insn->meaning;
    const uint32_t bytes = 4U * of->source_words;
    memory_access loaded;
    memory_access stored;
    if (!gpusem_gcn_begin_access(step, &loaded, of->narrow ? of->narrow : bytes, 0) ||
        !transfer(step, &loaded, GPUSEM_TRANSFER_ASYNC))
        return;
    begin_access(step, &stored, SPACE_SHARED, bytes);
    stored.alignment = 1;
    const uint64_t first = gpusem_gcn_shared_base(step) + gpusem_gcn_scalar(step, ROLE_OFFSET);
    EACH_LANE (lane, step->lanes) {
        stored.addresses[lane] = (uint32_t)(first + (bytes > 4 ? 16 : 4) * lane);
        if (of->narrow)
            element_store(stored.data + lane * bytes, bytes, widened(of, &loaded, lane));
        else
            memcpy(stored.data + lane * bytes, loaded.data + lane * bytes, bytes);
    }
    gpusem_transfer_data(step, &stored, GPUSEM_TRANSFER_STORE | GPUSEM_TRANSFER_ASYNC);
}

static uint8_t element_of(const meaning *of, unsigned words)
{
    if (of->op.piece)
        return of->op.piece;
    if (of->atomic == SEM_CODE_FADD || of->atomic == SEM_CODE_RANK)
        return words == 1 ? SEM_TYPE_F32 : SEM_TYPE_F64;
    return (uint8_t)((words == 1 ? SEM_TYPE_U32 : SEM_TYPE_U64) + of->extends);
}

void gpusem_gcn_update(step_state *step, memory_access *access, update *what)
{
    const meaning *of = &step->insn->meaning;
    sem_op *op = &what->op;
    *op = of->op;
    op->code = of->atomic;
    op->d = op->a = op->b = element_of(of, access->bytes / 4);
    op->c = what->source_count > 1 ? op->d : SEM_TYPE_NONE;
    op->inputs = (uint8_t)(what->source_count + 1);
    op->outputs = 1;
    op->elements = of->op.piece ? 2 : 1;
    op->piece = SEM_TYPE_NONE;
    op->nan = SEM_NAN_ABC;
    if (updates_by_mode(of))
        gpusem_step_under_mode(step, op);
    gpusem_step_update(step, access, what);
}

/* A buffer's or a scalar atomic's data is also where its result goes. A swap's two sources may share an
 * operand. */
static void update_memory(step_state *step)
{
    const meaning *of = &step->insn->meaning;
    const gcn_view view = view_of_step(step);
    const bool is_in_place = !has_operand(step, ROLE_B);
    update what = {of->op,
                   {gpusem_gcn_pieces(step, is_in_place ? ROLE_D : ROLE_B), gpusem_gcn_pieces(step, ROLE_C)},
                   gpusem_gcn_pieces(step, ROLE_D),
                   1};
    if (of->atomic == SEM_CODE_SWAP && of->reversed && !what.sources[1].count) {
        what.sources[0].count /= 2;
        what.sources[1] =
            gpusem_pieces_from(what.sources[0].of[what.sources[0].count], what.sources[0].count, of);
    }
    const unsigned words = what.sources[0].count;
    what.source_count += what.sources[1].count > 0;
    what.result.count = is_in_place ? words * gpusem_gcn_returns(&view) : what.result.count;
    memory_access access;
    if (gpusem_gcn_begin_access(step, &access, 4 * words, 0))
        gpusem_gcn_update(step, &access, &what);
}

void gpusem_gcn_access_memory(step_state *step)
{
    const meaning *of = &step->insn->meaning;
    if (of->schedule == GPUSEM_SCHEDULE_SCALAR_MEMORY)
        step->lanes = 1;
    /* The manual does not say what a transposing load gives unless all lanes are active. */
    if (setting_of(step, ROLE_GDS) || setting_of(step, ROLE_TFE) ||
        (of->action == ACTION_ATOMIC && !of->atomic) || (of->transposes && step->lanes && ~step->lanes))
        unsupported(step);
    else if (of->action != ACTION_ATOMIC)
        (of->action == ACTION_LOAD ? load : of->action == ACTION_STORE ? store : load_into_shared)(step);
    else if (of->space == SPACE_SHARED && (of->stride || !has_operand(step, ROLE_B)))
        gpusem_gcn_update_shared(step);
    else
        update_memory(step);
}
