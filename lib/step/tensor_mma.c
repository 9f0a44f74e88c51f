/* tcgen05.mma. Each quarter of a block's tensor memory computes one part of D, and reads whatever else it has
 * in tensor memory from its own lanes: A, the metadata and the scales. The layouts are those that CUTLASS
 * states, and that meta-pytorch/ptxv measured for pairs and scales. */
#include "lib/eval/tensor_mma_descriptor.h"

#include "lib/eval/product.h"
#include "lib/step/factors.h"

enum {
    QUARTER = 32,
    HALF_QUARTER = 16,
    MAX_COLUMNS = 256,
    MAX_SCALES = 6, /* of a line */
    LANE_BYTES = GPUSEM_TENSOR_COLUMNS * sizeof(uint32_t),
};

/* The part of D that one quarter has. */
typedef struct part {
    group_member block;
    unsigned lane; /* the first */
    unsigned first_row, rows;
    unsigned first_column, columns;
} part;

typedef struct multiplication {
    step_state *step;
    const tensor_mma_work *mma;
    mma_shape shape;
    gpusem_matrix b; /* the columns from `first_column`, which one block's shared memory has */
    unsigned first_column, columns;
    _Alignas(64) unsigned char a_rooms[2][A_BYTES], b_room[B_BYTES];
    uint8_t scales[2][MAX_COLUMNS][MAX_SCALES];
} multiplication;

/* With 64 or 32 rows, either half of each quarter is idle, or the quarters share out the columns. */
static part part_of(const multiplication *all, group_member block, unsigned quarter)
{
    const meaning *of = &all->step->insn->meaning;
    const unsigned rows = all->shape.rows >> of->paired;
    if (rows == 64 && !of->stationary && (!of->paired || all->shape.op.sparse))
        return (part){block,
                      quarter * QUARTER + (all->mma->d >> 16 & HALF_QUARTER),
                      quarter * HALF_QUARTER,
                      HALF_QUARTER,
                      0,
                      all->shape.columns};
    const unsigned stacked = rows / QUARTER;
    const unsigned columns = all->shape.columns * stacked / 4;
    return (part){block,   quarter * QUARTER,           quarter % stacked * QUARTER,
                  QUARTER, quarter / stacked * columns, columns};
}

static uint32_t *find_words(const multiplication *all, const part *own, uint32_t address, unsigned columns)
{
    if ((address >> 16) % GPUSEM_TENSOR_LANES == own->lane % QUARTER)
        return gpusem_find_columns(all->step, own->block.memory, own->lane, address, columns);
    invalid(all->step, "D, A and the metadata start at lane 0 of tensor memory, or all at 16 if M is half");
    return NULL;
}

static factor factor_of(const multiplication *all, gpusem_matrix_role role, uint32_t rank)
{
    const sem_op *op = &all->shape.op;
    return (factor){.type = role == GPUSEM_MATRIX_A ? op->a : op->b,
                    .is_negated = all->shape.is_negated[role],
                    .depth = role == GPUSEM_MATRIX_A ? (unsigned)op->k >> op->sparse : op->k,
                    .descriptor = all->mma->descriptors[role],
                    .is_transposed = all->shape.is_transposed[role],
                    .rank = rank};
}

/* Each row has two words of metadata if its elements are bytes or less. Otherwise rows r and r + 8 share a
 * word, and have the first half of k in lane r and the second in lane r + 8. */
static bool expand_a(multiplication *all, const part *own, gpusem_matrix *a)
{
    const bool has_two_words = sem_format_of(all->shape.op.a)->storage <= 8;
    const uint32_t *words =
        find_words(all, own, all->mma->metadata + all->shape.selector, 1U + has_two_words);
    const gpusem_matrix stored = *a;
    for (unsigned first = 0; words && first < own->rows; first += SPARSE_LINES) {
        uint32_t of_warp[SEM_WARP] = {0};
        for (unsigned i = 0; i < (unsigned)SPARSE_LINES << has_two_words; i++)
            of_warp[i % 8 * 4 + i / 8] =
                words[(first + i % SPARSE_LINES) * GPUSEM_TENSOR_COLUMNS + i / SPARSE_LINES];
        *a = gpusem_expand_factor(&all->shape.op, &stored, first, of_warp, 0, all->a_rooms[1]);
    }
    return words;
}

static bool read_a(multiplication *all, const part *own, gpusem_matrix *found)
{
    factor a = factor_of(all, GPUSEM_MATRIX_A, own->block.rank);
    a.lines = own->rows;
    a.first_line = own->first_row;
    if (all->mma->has_a_in_tensor_memory) {
        if (a.is_transposed)
            return invalid(all->step, "the instruction descriptor transposes an A that is in tensor memory");
        const uint32_t *words =
            find_words(all, own, all->mma->a, a.depth * sem_format_of(a.type)->storage / 32);
        if (!words)
            return false;
        *found = gpusem_take_factor(&a, words, LANE_BYTES, all->a_rooms[0]);
    } else if (!gpusem_read_factor(all->step, &a, all->a_rooms[0], found)) {
        return false;
    }
    return !all->shape.op.sparse || expand_a(all, own, found);
}

/* Each 32 lines have a column of scales, which every quarter repeats. With K = 96 they may run on into a
 * second such set of columns. `first` counts rows in the block, and columns in the part. */
static bool read_scales(multiplication *all, const part *own, gpusem_matrix_role role, unsigned first,
                        unsigned lines, gpusem_matrix *found)
{
    const sem_op *op = &all->shape.op;
    const unsigned set = role == GPUSEM_MATRIX_B && own->columns > 4 * QUARTER ? 8 : 4;
    for (unsigned line = first; line < first + lines; line++) {
        for (unsigned i = 0; i < op->k / op->scale_block; i++) {
            const unsigned byte = all->shape.scale_ids[role] + i;
            const uint32_t *word =
                gpusem_find_columns(all->step, own->block.memory, own->lane + line % QUARTER,
                                    all->mma->scales[role] + line / QUARTER + byte / 4 * set, 1);
            if (!word)
                return false;
            all->scales[role][line - first][i] = (uint8_t)(*word >> byte % 4 * 8);
        }
    }
    *found = (gpusem_matrix){all->scales[role], MAX_SCALES, 1};
    return true;
}

/* Exact unless the result is subnormal. No source says how that rounds; here it is cut. */
static uint32_t halved(uint32_t bits, const sem_format *format, unsigned times)
{
    const uint32_t one = UINT32_C(1) << format->fraction_bits;
    const uint32_t sign = one << format->exponent_bits;
    const uint32_t exponent = (bits & (sign - 1)) / one;
    if (exponent == sign / one - 1)
        return bits;
    if (exponent > times)
        return bits - times * one;
    const uint32_t significand = (bits & (one - 1)) | (exponent ? one : 0);
    return (bits & ~(sign - 1)) | significand >> (exponent ? times + 1 - exponent : times);
}

/* Replaces D with what is added to the product. */
static void prepare_sums(const multiplication *all, uint32_t *words, unsigned rows, unsigned columns)
{
    const tensor_mma_work *mma = all->mma;
    for (uint32_t *row = words; row < words + (size_t)rows * GPUSEM_TENSOR_COLUMNS;
         row += GPUSEM_TENSOR_COLUMNS) {
        if (!mma->accumulates)
            memset(row, 0, columns * sizeof *row);
        for (unsigned i = 0; mma->input_shift && i < columns; i++)
            row[i] = halved(row[i], sem_format_of(all->shape.op.d), mma->input_shift);
    }
}

static void skip_rows(gpusem_matrix *matrices, unsigned rows)
{
    static const uint8_t roles[] = {GPUSEM_MATRIX_A, GPUSEM_MATRIX_C, GPUSEM_MATRIX_D, GPUSEM_MATRIX_SCALE_A};
    for (size_t i = 0; i < sizeof roles; i++) {
        gpusem_matrix *each = &matrices[roles[i]];
        each->base = each->base ? (char *)each->base + rows * each->row_stride : NULL;
    }
}

/* Multiplies each run of rows whose lanes are not disabled. */
static bool multiply_rows(multiplication *all, const part *own, gpusem_matrix *matrices, unsigned columns)
{
    step_state *step = all->step;
    const unsigned block = step->insn->meaning.paired ? own->block.rank % 2 : 0;
    uint64_t enabled = ~all->mma->disabled_lanes[4 * block + own->lane / QUARTER] >> own->lane % QUARTER &
                       sem_ones(own->rows);
    while (enabled && step->status == GPUSEM_OK) {
        skip_rows(matrices, first_lane(enabled));
        enabled >>= first_lane(enabled);
        const unsigned rows = first_lane(~enabled);
        prepare_sums(all, matrices[GPUSEM_MATRIX_D].base, rows, columns);
        step->status = gpusem_multiply(step->insn->target, &all->shape.op, step->engine, matrices, rows,
                                       columns, all->shape.op.k);
        enabled &= ~sem_ones(rows);
    }
    return step->status == GPUSEM_OK;
}

/* The columns of the part that B has just now. */
static bool multiply_part(multiplication *all, const part *own)
{
    const unsigned first = own->first_column > all->first_column ? own->first_column : all->first_column;
    const unsigned ends[] = {own->first_column + own->columns, all->first_column + all->columns};
    const unsigned end = ends[ends[1] < ends[0]];
    if (first >= end)
        return true;
    gpusem_matrix matrices[GPUSEM_MATRIX_SCALE_B + 1] = {[GPUSEM_MATRIX_B] = transposed(all->b)};
    uint32_t *sums = find_words(all, own, all->mma->d, own->columns);
    if (!sums || !read_a(all, own, &matrices[GPUSEM_MATRIX_A]))
        return false;
    if (all->shape.op.scale_type && (!read_scales(all, own, GPUSEM_MATRIX_A, own->first_row, own->rows,
                                                  &matrices[GPUSEM_MATRIX_SCALE_A]) ||
                                     !read_scales(all, own, GPUSEM_MATRIX_B, first - own->first_column,
                                                  end - first, &matrices[GPUSEM_MATRIX_SCALE_B])))
        return false;
    matrices[GPUSEM_MATRIX_SCALE_B] = transposed(matrices[GPUSEM_MATRIX_SCALE_B]);
    matrices[GPUSEM_MATRIX_B].base = (char *)all->b.base + (first - all->first_column) * all->b.row_stride;
    matrices[GPUSEM_MATRIX_C] = matrices[GPUSEM_MATRIX_D] =
        (gpusem_matrix){sums + first - own->first_column, LANE_BYTES, sizeof *sums};
    return multiply_rows(all, own, matrices, end - first);
}

/* The zero-column mask (9.7.16.4.3): spans of used and of zeroed columns take turns, in each part apart. */
static void zero_columns(const multiplication *all)
{
    const uint64_t mask = all->mma->zero_columns;
    const unsigned zeroed = (unsigned)(mask >> 40 & 0xff) + 1;
    const unsigned used = (unsigned)(mask >> 48 & 0xff) + 1;
    const unsigned width = all->columns * all->shape.rows / GPUSEM_TENSOR_LANES;
    const size_t bytes = (sem_format_of(all->shape.op.b)->storage + 7U) / 8;
    for (unsigned column = 0; (mask >> 39 & 1) && column < all->columns; column++) {
        const unsigned index = column / width;
        const unsigned start = (unsigned)(mask >> 8 * index & 0xff) + (mask >> (32 + index) & 1 ? used : 0);
        for (unsigned k = 0; (column % width + start) % (used + zeroed) >= used && k < all->shape.op.k; k++)
            memset((char *)all->b.base + column * all->b.row_stride + k * all->b.column_stride, 0, bytes);
    }
}

bool gpusem_finish_tensor_mma(step_state *step, const work *begun)
{
    multiplication all;
    group_member members[2];
    const unsigned count = gpusem_find_group(step, members);
    if (count == 0)
        return false;
    all.step = step;
    all.mma = &begun->mma;
    const char *cause =
        gpusem_read_instruction_descriptor(&step->insn->meaning, all.mma->instruction, &all.shape);
    if (cause)
        return invalid(step, cause);
    all.columns = all.shape.columns / count;
    for (unsigned half = 0; half < count; half++) {
        factor b = factor_of(&all, GPUSEM_MATRIX_B, members[half].rank);
        b.lines = all.columns;
        b.first_line = all.mma->zero_columns >> 56 & 63;
        all.first_column = half * all.columns;
        if (!gpusem_read_factor(step, &b, all.b_room, &all.b))
            return false;
        zero_columns(&all);
        for (unsigned i = 0; i < 4 * count; i++) {
            const part own = part_of(&all, members[i / 4], i % 4);
            if (!multiply_part(&all, &own))
                return false;
        }
    }
    return !step->insn->meaning.shifts_a || gpusem_finish_shift(step, &(work){.fill.address = all.mma->a});
}
