/* The product of plain matrices, tile by tile. The range of k is cut into slices, and D holds the running
 * sums between them. */
#include "lib/eval/matrix_tiles.h"

#include "lib/core/fragments.h"
#include "semantics/native/element.h"

#ifdef GPUSEM_WITH_REFERENCE
#include "semantics/reference/reference.h"
#endif

enum {
    SIDE = PANEL_LINES
};

/* A whole number of instructions along k. */
typedef struct slice {
    size_t first, depth;
} slice;

typedef struct tile {
    _Alignas(32) unsigned char bytes[sizeof(uint64_t) * SIDE * SIDE];
} tile;

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t bytes_of(unsigned type)
{
    return (sem_format_of(type)->storage + 7U) / 8;
}

static char *cell_of(const matrix_product *work, gpusem_matrix_role role, size_t row, size_t column)
{
    const gpusem_matrix *matrix = &work->matrices[role];
    return (char *)matrix->base + (ptrdiff_t)row * matrix->row_stride +
           (ptrdiff_t)column * matrix->column_stride;
}

/* Zero outside the matrix. */
static uint64_t element_of(const matrix_product *work, gpusem_matrix_role role, size_t row, size_t column)
{
    const unsigned type = element_type_of(&work->op, role);
    const sem_format *format = sem_format_of(type);
    if (row >= (role == GPUSEM_MATRIX_B ? work->depth : work->rows) ||
        column >= (role == GPUSEM_MATRIX_A ? work->depth : work->columns))
        return 0;
    const uint64_t value = element_load(cell_of(work, role, row, column), bytes_of(type));
    return format->bits < 8 ? (value & sem_ones(format->bits)) << format->pad : value;
}

/* The scale that goes with k in a row of A or a column of B. It is 1 outside the matrix. */
static uint8_t scale_of(const matrix_product *work, bool is_a, size_t line, size_t k)
{
    const gpusem_matrix_role role = is_a ? GPUSEM_MATRIX_SCALE_A : GPUSEM_MATRIX_SCALE_B;
    const sem_format *format = sem_format_of(work->op.scale_type);
    const size_t block = k / work->op.scale_block;
    if (!work->matrices[role].base || k >= work->depth || line >= (is_a ? work->rows : work->columns))
        return (uint8_t)(sem_bias(format) << format->fraction_bits);
    return *(const uint8_t *)cell_of(work, role, is_a ? line : block, is_a ? block : line);
}

/* Compresses one row of a sparse A. Half of each group of cells is kept: the non-zero ones, and then the
 * first of the others. False if more than half are non-zero. */
static bool pick_row(const matrix_product *work, size_t row, size_t first, uint8_t *picks)
{
    const sem_format *format = sem_format_of(work->op.a);
    const unsigned cell = format->storage == 4 && !work->op.sparse_singly ? 2 : 1;
    const unsigned cells = format->storage == 32 ? 2 : 4;
    const bool has_negative_zero = sem_is_float(work->op.a) && format->specials != SEM_SPECIALS_FNUZ;
    const uint64_t significant = sem_ones(format->bits - (unsigned)has_negative_zero) << format->pad;
    for (unsigned group = 0; group < work->op.k; group += cell * cells) {
        unsigned kept = 0;
        for (unsigned i = 0; i < cell * cells; i++)
            kept |= (unsigned)((element_of(work, GPUSEM_MATRIX_A, row, first + group + i) & significant) != 0)
                    << i / cell;
        if ((unsigned)__builtin_popcount(kept) > cells / 2)
            return false;
        while ((unsigned)__builtin_popcount(kept) < cells / 2)
            kept |= kept + 1;
        for (unsigned i = 0; i < cell * cells; i++) {
            if (kept >> i / cell & 1)
                *picks++ = (uint8_t)(group + i);
        }
    }
    return true;
}

bool gpusem_is_sparse_enough(const matrix_product *work)
{
    uint8_t picks[SEM_MATRIX_MAX_FACTOR_BYTES / 2];
    for (size_t row = 0; work->op.sparse && row < work->rows; row++) {
        for (size_t first = 0; first < work->depth; first += work->op.k) {
            if (!pick_row(work, row, first, picks))
                return false;
        }
    }
    return true;
}

/* Of one instruction's share of a packed panel. */
static size_t step_bytes(const sem_op *op, gpusem_matrix_role role)
{
    const size_t count = role == GPUSEM_MATRIX_A ? sem_products(op) : op->k;
    return count * SIDE * sem_format_of(element_type_of(op, role))->storage / 8;
}

static void pack(const matrix_product *work, gpusem_matrix_role role, size_t line, slice of, matrix_panel *to)
{
    const sem_op *op = &work->op;
    const bool is_a = role == GPUSEM_MATRIX_A;
    const unsigned type = element_type_of(op, role);
    const size_t count = is_a ? sem_products(op) : op->k;
    size_t at = 0;
    uint8_t *scales = to->packed.scales;
    memset(to->packed.elements, 0, of.depth / op->k * step_bytes(op, role));
    for (size_t first = of.first; first < of.first + of.depth; first += op->k) {
        for (size_t own = line; own < line + SIDE; own++) {
            for (size_t i = 0; i < sem_scales(op); i++)
                *scales++ = scale_of(work, is_a, own, first + i * op->scale_block);
            if (is_a && op->sparse)
                pick_row(work, own, first, to->packed.picks + at);
            for (size_t i = 0; i < count; i++, at++) {
                const size_t k = first + (is_a && op->sparse ? to->packed.picks[at] : i);
                const uint64_t value = element_of(work, role, is_a ? own : k, is_a ? k : own);
                if (sem_format_of(type)->storage < 8)
                    sem_set_packed_element(to->packed.elements, at, type, value);
                else
                    element_store(to->packed.elements + at * bytes_of(type), bytes_of(type), value);
            }
        }
    }
}

static void read_panel(const matrix_product *work, gpusem_matrix_role role, size_t line, slice of,
                       matrix_panel *to)
{
    if (!work->fast) {
        pack(work, role, line, of, to);
        return;
    }
    const gpusem_matrix *matrix = &work->matrices[role];
    const size_t depth = least(of.depth, work->depth - of.first);
    const bool is_a = role == GPUSEM_MATRIX_A;
    uint8_t scales[SIDE * SEM_MATRIX_MAX_SCALES];
    for (size_t i = 0; work->op.scale_type && i < of.depth / work->op.scale_block * SIDE; i++)
        scales[i] = scale_of(work, is_a, line + i % SIDE, of.first + i / SIDE * work->op.scale_block);
    const panel_source from = is_a ? (panel_source){cell_of(work, role, line, of.first),
                                                    matrix->row_stride,
                                                    matrix->column_stride,
                                                    work->rows - line,
                                                    depth,
                                                    scales}
                                   : (panel_source){cell_of(work, role, of.first, line),
                                                    matrix->column_stride,
                                                    matrix->row_stride,
                                                    work->columns - line,
                                                    depth,
                                                    scales};
    work->fast->unpack(&work->op, element_type_of(&work->op, role), &from, of.depth, &to->unpacked);
}

/* The rows of C or D that one row of tiles covers. */
typedef struct band {
    gpusem_matrix matrix;
    size_t rows, columns, bytes;
} band;

static band band_of(const matrix_product *work, gpusem_matrix_role role, size_t top)
{
    band found = {work->matrices[role], least(SIDE, work->rows - top), work->columns,
                  bytes_of(element_type_of(&work->op, role))};
    found.matrix.base = cell_of(work, role, top, 0);
    return found;
}

/* Reads a tile of sums, with zeros outside the matrix, or writes it. */
static inline __attribute__((always_inline)) void move_tile(const band *in, size_t left, tile *sums,
                                                            bool writes)
{
    const gpusem_matrix matrix = in->matrix;
    const size_t bytes = in->bytes;
    const size_t rows = in->rows;
    const size_t columns = least(SIDE, in->columns - left);
    char *const corner = (char *)matrix.base + (ptrdiff_t)left * matrix.column_stride;
    if (bytes == sizeof(float) && rows * columns == (size_t)SIDE * SIDE &&
        matrix.column_stride == sizeof(float)) {
#pragma GCC unroll 8
        for (size_t row = 0; row < SIDE; row++) {
            char *const cells = corner + (ptrdiff_t)row * matrix.row_stride;
            char *const own = (char *)sums->bytes + row * SIDE * sizeof(float);
            memcpy(writes ? cells : own, writes ? own : cells, SIDE * sizeof(float));
        }
        return;
    }
    if (!writes && rows * columns < (size_t)SIDE * SIDE)
        *sums = (tile){0};
    for (size_t row = 0; row < rows; row++) {
        char *const cells = corner + (ptrdiff_t)row * matrix.row_stride;
        char *const own = (char *)sums->bytes + row * SIDE * bytes;
        for (size_t i = 0; i < columns; i++) {
            char *const cell = cells + (ptrdiff_t)i * matrix.column_stride;
            element_store(writes ? cell : own + i * bytes, bytes,
                          element_load(writes ? own + i * bytes : cell, bytes));
        }
    }
}

/* Runs the slice's instructions on sums[0], with two tiles taking turns. Returns the one with the result. */
static tile *run_packed(const matrix_product *work, const matrix_panel *a, const matrix_panel *b, slice of,
                        tile *sums)
{
    sem_op op = work->op;
    const size_t steps = of.depth / op.k;
    for (size_t i = 0; i < steps; i++) {
        op.c = of.first || i ? op.d : op.c;
        const void *const in[] = {a->packed.elements + i * step_bytes(&op, GPUSEM_MATRIX_A),
                                  b->packed.elements + i * step_bytes(&op, GPUSEM_MATRIX_B),
                                  &sums[i % 2],
                                  a->packed.picks + (op.sparse ? i * SIDE * sem_products(&op) : 0),
                                  a->packed.scales + i * SIDE * sem_scales(&op),
                                  b->packed.scales + i * SIDE * sem_scales(&op)};
        void *const d = &sums[1 - i % 2];
#ifdef GPUSEM_WITH_REFERENCE
        if (work->engine == GPUSEM_ENGINE_REFERENCE) {
            gpusem_ref_matrix(&op, in, d);
            continue;
        }
#endif
        work->kernel(&op, in, &d, 0);
    }
    return &sums[steps % 2];
}

/* For a tile whose values the fast path does not cover. */
static __attribute__((noinline)) tile *run_unusual(const matrix_product *work, size_t top, size_t left,
                                                   slice of, tile *sums)
{
    matrix_panel a;
    matrix_panel b;
    pack(work, GPUSEM_MATRIX_A, top, of, &a);
    pack(work, GPUSEM_MATRIX_B, left, of, &b);
    return run_packed(work, &a, &b, of, sums);
}

/* One row of tiles, against `width` panels of B. */
static void run_tiles(const matrix_product *work, const matrix_panel *b, size_t width, size_t top,
                      size_t left, slice of)
{
    const band from = band_of(work, of.first ? GPUSEM_MATRIX_D : GPUSEM_MATRIX_C, top);
    const band to = band_of(work, GPUSEM_MATRIX_D, top);
    matrix_panel a;
    read_panel(work, GPUSEM_MATRIX_A, top, of, &a);
    for (const matrix_panel *end = b + width; b < end; b++, left += SIDE) {
        tile sums[2];
        tile *result = &sums[1];
        move_tile(&from, left, sums, false);
        if (!work->fast)
            result = run_packed(work, &a, b, of, sums);
        else if (!work->fast->multiply(&work->op, &a.unpacked, &b->unpacked, of.depth, sums, result))
            result = run_unusual(work, top, left, of, sums);
        move_tile(&to, left, result, true);
    }
}

typedef struct tiling {
    const matrix_product *work;
    matrix_panel *panels;
    size_t count;
} tiling;

static void run_tiling(void *context)
{
    const tiling all = *(const tiling *)context;
    const matrix_product *work = all.work;
    const size_t k = work->op.k;
    const size_t longest = k > PANEL_DEPTH ? k : work->op.a == SEM_TYPE_F64 ? PANEL_DEPTH / 2 : PANEL_DEPTH;
    /* Zeros fill the last instruction, and there is at least one. */
    const size_t depth = work->depth ? (work->depth + k - 1) / k * k : k;
    for (size_t left = 0; left < work->columns; left += all.count * SIDE) {
        const size_t width = least(all.count, (work->columns - left + SIDE - 1) / SIDE);
        for (size_t first = 0; first < depth; first += longest) {
            const slice of = {first, least(longest, depth - first)};
            for (size_t i = 0; i < width; i++)
                read_panel(work, GPUSEM_MATRIX_B, left + i * SIDE, of, &all.panels[i]);
            for (size_t top = 0; top < work->rows; top += SIDE)
                run_tiles(work, all.panels, width, top, left, of);
        }
    }
}

void gpusem_multiply_tiles(const matrix_product *work, matrix_panel *panels, size_t count)
{
    tiling all = {work, panels, count};
    if (work->fast)
        work->fast->in_scope(run_tiling, &all);
    else
        run_tiling(&all);
}
