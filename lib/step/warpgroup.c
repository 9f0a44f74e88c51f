/* wgmma. Each of the four warps computes its own 16 rows, since no register crosses between them. */
#include "lib/core/fragments.h"
#include "lib/eval/product.h"
#include "lib/step/factors.h"

enum {
    WARP_ROWS = 16,
    GROUP_WARPS = 4,
    A_REGISTERS = 4,
    COLUMNS_AT_ONCE = B_BYTES / MAX_DEPTH,
};

/* Four lanes of a register, which are one row of a tile. */
typedef uint32_t quad __attribute__((vector_size(16), aligned(4), may_alias));

enum {
    QUADS = SEM_WARP / 4
};

static __attribute__((noinline)) quad *gather(const step_state *step, location from, quad *spare)
{
    for (unsigned lane = 0; lane < SEM_WARP; lane++)
        spare[lane / 4][lane % 4] = (uint32_t)gpusem_read_lane(step, from, lane);
    return spare;
}

static __attribute__((noinline)) void scatter(const step_state *step, location to, const quad *spare)
{
    for (unsigned lane = 0; lane < SEM_WARP; lane++)
        gpusem_write_lane(step, to, lane, spare[lane / 4][lane % 4]);
}

/* The 32 lanes of a register: in place if they are consecutive, and otherwise in `spare`. */
static inline quad *lanes_of(const step_state *step, register_list list, unsigned index, quad *spare)
{
    quad *const row = (quad *)lanes_in_place(step, register_in(step, list, index));
    return __builtin_expect(row != NULL, true) ? row : gather(step, register_in(step, list, index), spare);
}

/* Between the lanes of two registers and `rows`, which are `length` quads apart. With 32-bit sums the
 * registers have the even and the odd words of 8 rows of 8. Otherwise the second has the 8 rows below the
 * first's. */
static inline void move_tile(quad *even, quad *odd, bool is_split, bool writes, quad *rows, size_t length)
{
#pragma GCC unroll 8
    for (unsigned row = 0; row < QUADS; row++, rows += length) {
        quad *const second = rows + (is_split ? 1 : QUADS * length);
        const quad a = writes ? *rows : even[row];
        const quad b = writes ? *second : odd[row];
        *(writes ? &even[row] : rows) = !is_split ? a
                                        : writes  ? (quad){a[0], a[2], b[0], b[2]}
                                                  : (quad){a[0], b[0], a[1], b[1]};
        *(writes ? &odd[row] : second) = !is_split ? b
                                         : writes  ? (quad){a[1], a[3], b[1], b[3]}
                                                   : (quad){a[2], b[2], a[3], b[3]};
    }
}

/* Reads an even count of registers into a matrix of 16 rows, or writes them from it. Tiles go down, and then
 * across. */
static inline __attribute__((always_inline)) void
move_tiles(const step_state *step, register_list list, unsigned count, bool is_split, bool writes, quad *rows)
{
    const size_t length = count / 2;
    for (unsigned i = 0; i < count; i += 2) {
        quad spares[2][QUADS];
        quad *even = lanes_of(step, list, i, spares[0]);
        quad *odd = lanes_of(step, list, i + 1, spares[1]);
        if (is_split)
            move_tile(even, odd, true, writes, rows + i / 2 % 2 * length * QUADS + (size_t)i / 4 * 2, length);
        else
            move_tile(even, odd, false, writes, rows + i / 2, length);
        if (writes && even == spares[0])
            scatter(step, register_in(step, list, i), even);
        if (writes && odd == spares[1])
            scatter(step, register_in(step, list, i + 1), odd);
    }
}

static factor factor_of(const step_state *step, const warpgroup_work *mma, gpusem_matrix_role role)
{
    const sem_op *op = &step->insn->meaning.op;
    return (factor){.type = role == GPUSEM_MATRIX_A ? op->a : op->b,
                    .is_negated = mma->is_negated[role],
                    .depth = role == GPUSEM_MATRIX_A ? (unsigned)op->k >> op->sparse : op->k,
                    .descriptor = mma->descriptors[role],
                    .is_transposed = mma->is_transposed[role],
                    .rank = step->warp->rank};
}

static bool read_a(step_state *step, const warpgroup_work *mma, unsigned char (*rooms)[A_BYTES],
                   gpusem_matrix *found)
{
    const sem_op *op = &step->insn->meaning.op;
    factor a = factor_of(step, mma, GPUSEM_MATRIX_A);
    a.lines = WARP_ROWS;
    a.first_line = step->warp->number % GROUP_WARPS * WARP_ROWS;
    if (mma->has_a_in_registers) {
        quad rows[A_REGISTERS * QUADS];
        move_tiles(step, mma->a, A_REGISTERS, false, false, rows);
        *found = gpusem_take_factor(&a, rows, sizeof rows / WARP_ROWS, rooms[0]);
    } else if (!gpusem_read_factor(step, &a, rooms[0], found)) {
        return false;
    }
    if (op->sparse) {
        quad spare[QUADS];
        *found = gpusem_expand_factor(op, found, 0, (const uint32_t *)gather(step, mma->metadata, spare),
                                      mma->selector, rooms[1]);
    }
    return true;
}

bool gpusem_finish_warpgroup(step_state *step, const work *begun)
{
    const warpgroup_work *mma = &begun->warpgroup;
    sem_op op = step->insn->meaning.op;
    op.code = SEM_CODE_MATRIX;
    op.d = op.c;
    const unsigned bytes = sem_format_of(op.d)->storage / 8U;
    _Alignas(64) unsigned char a[2][A_BYTES];
    _Alignas(64) unsigned char b_room[B_BYTES];
    _Alignas(64) quad sums[2 * COLUMNS_AT_ONCE * WARP_ROWS / 4];
    const size_t row_bytes = (size_t)mma->columns * bytes;
    const unsigned registers = mma->columns * bytes / 8;
    gpusem_matrix matrices[GPUSEM_MATRIX_D + 1];
    if (!read_a(step, mma, a, &matrices[GPUSEM_MATRIX_A]))
        return false;
    if (mma->c.home)
        move_tiles(step, mma->c, registers, bytes == 4, false, sums);
    else
        memset(sums, 0, WARP_ROWS * row_bytes);
    factor b = factor_of(step, mma, GPUSEM_MATRIX_B);
    for (; b.first_line < mma->columns; b.first_line += b.lines) {
        b.lines =
            mma->columns - b.first_line < COLUMNS_AT_ONCE ? mma->columns - b.first_line : COLUMNS_AT_ONCE;
        if (!gpusem_read_factor(step, &b, b_room, &matrices[GPUSEM_MATRIX_B]))
            return false;
        matrices[GPUSEM_MATRIX_B] = transposed(matrices[GPUSEM_MATRIX_B]);
        matrices[GPUSEM_MATRIX_C] = matrices[GPUSEM_MATRIX_D] =
            (gpusem_matrix){(char *)sums + (size_t)b.first_line * bytes, (ptrdiff_t)row_bytes, bytes};
        step->status =
            gpusem_multiply(step->insn->target, &op, step->engine, matrices, WARP_ROWS, b.lines, op.k);
        if (step->status != GPUSEM_OK)
            return false;
    }
    move_tiles(step, mma->d, registers, bytes == 4, true, sums);
    return true;
}

void gpusem_step_warpgroup(step_state *step, const work *begun)
{
    const meaning *of = &step->insn->meaning;
    if (!step->lanes || !gpusem_have_converged(step, UINT64_MAX, GPUSEM_OUTCOME_CONVERGE))
        return;
    if (step->lanes != UINT32_MAX)
        invalid(step, "wgmma needs all 32 lanes of a warp");
    else if (of->op.sparse && begun->warpgroup.selector >= gpusem_selector_count(&of->op))
        invalid(step, "the sparsity selector is too high for the type");
    /* ptxas commits an empty group by a multiplication into RZ. */
    else if ((!begun->warpgroup.d.home || gpusem_start_work(step, 0, begun)) && of->commits)
        conclude(step, GPUSEM_OUTCOME_COMMIT);
}
