/* Tensor memory: allocation, tcgen05.ld and st, tcgen05.cp and shift. The manual only draws their layouts, so
 * these are the ones that CUTLASS states. */
#include "lib/eval/eval.h"
#include "lib/step/factors.h"

enum {
    UNIT_COLUMNS = 32,
    UNITS = GPUSEM_TENSOR_COLUMNS / UNIT_COLUMNS,
    QUARTER = SEM_WARP, /* the lanes that one warp reaches */
    SHIFTED_COLUMNS = 8,
};

static unsigned lane_of(uint32_t address)
{
    return (address >> 16) % GPUSEM_TENSOR_LANES;
}

static bool has_tensor_memory(step_state *step, const gpusem_tensor_memory *memory)
{
    return HAS_MEMBER(memory, words) ||
           unsupported_mode(step, memory ? "the size of the tensor memory is not set"
                                         : "the warp has no tensor memory");
}

unsigned gpusem_find_group(step_state *step, group_member *members)
{
    const gpusem_warp *warp = step->warp;
    const bool is_pair = step->insn->meaning.paired;
    if (!has_tensor_memory(step, warp->tensor_memory))
        return 0;
    if (is_pair && !warp->peer_tensor_memory) {
        invalid(step, "cta_group::2 needs a cluster with a second block for the pair");
        return 0;
    }
    if (is_pair && !has_tensor_memory(step, warp->peer_tensor_memory))
        return 0;
    const group_member own = {warp->rank, warp->tensor_memory};
    const group_member peer = {warp->rank ^ 1, warp->peer_tensor_memory};
    const bool is_second = is_pair && warp->rank % 2;
    members[0] = is_second ? peer : own;
    members[1] = is_second ? own : peer;
    return 1U + is_pair;
}

uint32_t *gpusem_find_columns(step_state *step, gpusem_tensor_memory *memory, unsigned lane, uint32_t address,
                              unsigned columns)
{
    const uint32_t first = address & 0xffff;
    const uint32_t last = first + columns - 1;
    if (last >= GPUSEM_TENSOR_COLUMNS ||
        (sem_ones(last / UNIT_COLUMNS + 1) & ~sem_ones(first / UNIT_COLUMNS) & ~memory->allocated)) {
        invalid(step, "those columns of tensor memory are not allocated");
        step->outcome->space = GPUSEM_SPACE_TENSOR;
        step->outcome->address = address;
        return NULL;
    }
    return &memory->words[lane][first];
}

/* In SASS one block of a pair allocates for both. In PTX each does so for itself, and they get the same
 * columns as long as they ask in the same order. */
bool gpusem_allocate_columns(step_state *step, uint32_t units, uint32_t *first_unit)
{
    group_member members[2];
    unsigned count = gpusem_find_group(step, members);
    if (count == 0)
        return false;
    if (!is_encoded(arch_of(step->insn))) {
        members[0].memory = step->warp->tensor_memory;
        count = 1;
    }
    if (units - 1 >= UNITS || (units & (units - 1)))
        return invalid(step, "tensor memory is allocated in 32, 64, 128, 256 or 512 columns");
    if (step->warp->tensor_memory->is_relinquished)
        return invalid(step, "the block has relinquished its permit to allocate tensor memory");
    const uint32_t taken = members[0].memory->allocated | members[count - 1].memory->allocated;
    for (*first_unit = 0; *first_unit < UNITS && (taken >> *first_unit & sem_ones(units));)
        *first_unit += units;
    if (*first_unit == UNITS) {
        step->outcome->kind = GPUSEM_OUTCOME_RETRY;
        step->outcome->lanes = step->active;
        return false;
    }
    for (const group_member *each = members; each < members + count; each++) {
        each->memory->allocated |= (uint32_t)sem_ones(units) << *first_unit;
        for (unsigned lane = 0; lane < GPUSEM_TENSOR_LANES; lane++)
            memset(&each->memory->words[lane][(size_t)*first_unit * UNIT_COLUMNS], 0,
                   sizeof(uint32_t) * UNIT_COLUMNS * units);
    }
    return true;
}

bool gpusem_free_columns(step_state *step, uint32_t units_mask)
{
    gpusem_tensor_memory *memory = step->warp->tensor_memory;
    if (!has_tensor_memory(step, memory))
        return false;
    if (units_mask & ~memory->allocated)
        return invalid(step, "those columns of tensor memory are freed, but are not allocated");
    memory->allocated &= ~units_mask;
    return true;
}

void gpusem_relinquish(step_state *step)
{
    if (step->lanes && has_tensor_memory(step, step->warp->tensor_memory))
        step->warp->tensor_memory->is_relinquished = true;
}

typedef struct cell {
    unsigned lane, column;
} cell;

/* Where a thread's register is, from the instruction's address. */
static inline cell cell_of(unsigned tile, unsigned thread, unsigned index)
{
    switch (tile) {
    case TILE_32X32B:
        return (cell){thread, index};
    case TILE_16X64B:
        return (cell){thread / 4 + thread % 2 * 8, 2 * index + thread / 2 % 2};
    case TILE_16X128B:
        return (cell){thread / 4 + index % 2 * 8, index / 2 * 4 + thread % 4};
    case TILE_16X256B:
        return (cell){thread / 4 + index / 2 % 2 * 8, index / 4 * 8 + thread % 4 * 2 + index % 2};
    default:
        return (cell){thread % 16, index};
    }
}

static void reduce_registers(const step_state *step, register_list registers, unsigned count,
                             location reduced)
{
    const meaning *of = &step->insn->meaning;
    const sem_op op = gpusem_reduction_of(of, of->op.d);
    buffer values[2] = {0};
    for (unsigned i = 0; i < count; i++) {
        EACH_LANE (lane, step->lanes)
            element_store(values[i > 0].bytes + 4 * lane, 4,
                          gpusem_read_lane(step, register_in(step, registers, i), (unsigned)lane));
        if (i > 0)
            gpusem_combine(step, &op, values, SEM_WARP);
    }
    EACH_LANE (lane, step->lanes)
        gpusem_write_lane(step, reduced, (unsigned)lane, element_load(values[0].bytes + 4 * lane, 4));
}

static void move_register(const step_state *step, uint32_t *const *halves, location place, unsigned index)
{
    const meaning *of = &step->insn->meaning;
    const bool packs = of->packs_halves;
    EACH_LANE (thread, step->lanes) {
        const cell at = cell_of(of->tile, (unsigned)thread, index);
        uint32_t *word = halves[thread / 16] + (size_t)at.lane * GPUSEM_TENSOR_COLUMNS + (at.column << packs);
        if (!(of->effects & EFFECT_STORE)) {
            gpusem_write_lane(step, place, (unsigned)thread,
                              packs ? word[1] << 16 | (word[0] & 0xffff) : *word);
            continue;
        }
        const uint32_t value = (uint32_t)gpusem_read_lane(step, place, (unsigned)thread);
        word[packs] = value >> 16;
        word[0] = packs ? value & 0xffff : value;
    }
}

/* A warp reaches the quarter of the lanes that its number gives, whichever the address names. DeepGEMM relies
 * on that. */
void gpusem_move_tensor(step_state *step, uint32_t address, uint32_t offset, register_list registers,
                        unsigned count, location reduced)
{
    const meaning *of = &step->insn->meaning;
    gpusem_tensor_memory *memory = step->warp->tensor_memory;
    if (!step->lanes || !gpusem_have_converged(step, UINT64_MAX, GPUSEM_OUTCOME_CONVERGE) ||
        !has_tensor_memory(step, memory))
        return;
    if (of->op.magnitude && of->op.d != SEM_TYPE_F32) {
        unsupported_mode(step, "no compiler emits a reduction of integers' magnitudes");
        return;
    }
    const cell last = cell_of(of->tile, SEM_WARP - 1, count - 1);
    const unsigned lane = lane_of(address) % QUARTER;
    if (lane % (last.lane + 1)) {
        invalid(step, "the address's lane in tensor memory is not a multiple of the shape's lanes");
        return;
    }
    uint32_t *halves[2];
    for (unsigned i = 0; i < 2; i++) {
        halves[i] = gpusem_find_columns(step, memory, step->warp->number % 4 * QUARTER + lane,
                                        address + i * offset, (last.column + 1) << of->packs_halves);
        if (!halves[i])
            return;
    }
    step->lanes &= of->tile == TILE_LOW_HALF ? 0xffff : of->tile == TILE_HIGH_HALF ? 0xffff0000 : UINT32_MAX;
    for (unsigned i = 0; i < count; i++)
        move_register(step, halves, register_in(step, registers, i), i);
    if (of->atomic)
        reduce_registers(step, registers, count, reduced);
}

/* The first of the lines that a quarter of the lanes gets. */
static unsigned first_line_of(unsigned tile, unsigned quarter)
{
    switch (tile) {
    case TILE_4X256B:
        return quarter;
    case TILE_64X128B_02_13:
        return quarter % 2 * QUARTER;
    case TILE_64X128B_01_23:
        return quarter / 2 * QUARTER;
    case TILE_32X128B:
        return 0;
    default:
        return quarter * QUARTER;
    }
}

/* Each block of a pair copies from its own shared memory (ptxv). */
bool gpusem_finish_fill(step_state *step, const work *begun)
{
    const meaning *of = &step->insn->meaning;
    const unsigned lane = lane_of(begun->fill.address);
    factor source = {.type = of->packed_bits == 4   ? SEM_TYPE_E2M1_BYTE
                             : of->packed_bits == 6 ? SEM_TYPE_E3M2
                                                    : SEM_TYPE_U8,
                     .lines = of->tile == TILE_4X256B ? 1 : QUARTER,
                     .depth = of->tile == TILE_128X256B || of->tile == TILE_4X256B ? 2 * CHUNK : CHUNK,
                     .descriptor = begun->fill.descriptor};
    group_member members[2];
    const unsigned count = gpusem_find_group(step, members);
    if (count && lane + source.lines > QUARTER)
        return invalid(step, "the copy runs past the last lane of tensor memory");
    for (unsigned i = 0; i < 4 * count; i++) {
        unsigned char lines[QUARTER * 2 * CHUNK];
        gpusem_matrix unused;
        source.rank = members[i / 4].rank;
        source.first_line = first_line_of(of->tile, i % 4);
        uint32_t *to = gpusem_find_columns(step, members[i / 4].memory, i % 4 * QUARTER + lane,
                                           begun->fill.address, source.depth / 4);
        if (!to || !gpusem_read_factor(step, &source, lines, &unused))
            return false;
        /* Unpacked elements take the places that the tensor cores read them from. */
        for (size_t at = 0; at < (size_t)source.lines * source.depth; at++)
            lines[at] = (unsigned char)(lines[at] << sem_format_of(source.type)->pad);
        for (size_t line = 0; line < source.lines; line++)
            memcpy(to + line * GPUSEM_TENSOR_COLUMNS, lines + line * source.depth, source.depth);
    }
    return count;
}

/* In each quarter a lane takes the words of the next, and the last keeps its own. That is the lane which
 * CUTLASS then refills with the shape 4x256b. */
bool gpusem_finish_shift(step_state *step, const work *begun)
{
    group_member members[2];
    const unsigned count = gpusem_find_group(step, members);
    if (count && lane_of(begun->fill.address) % QUARTER)
        return invalid(step, "the address's lane in tensor memory is not a multiple of 32");
    for (unsigned i = 0; i < count * GPUSEM_TENSOR_LANES; i++) {
        uint32_t *words = gpusem_find_columns(step, members[i / GPUSEM_TENSOR_LANES].memory,
                                              i % GPUSEM_TENSOR_LANES, begun->fill.address, SHIFTED_COLUMNS);
        if (!words)
            return false;
        if (i % QUARTER < QUARTER - 1)
            memcpy(words, words + GPUSEM_TENSOR_COLUMNS, sizeof *words * SHIFTED_COLUMNS);
    }
    return count;
}
