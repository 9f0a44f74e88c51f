/* mma's layouts are the manual's, and wmma's are read off ptxas's code. In both, a register of all 32 lanes
 * is a tile: 8 rows of A or columns of B, each in 4 lanes. */
#include "lib/core/fragments.h"

#include "lib/core/insn.h"
#include "lib/core/wave_fragments.h"
#include "semantics/matrix.h"
#include "semantics/native/element.h"

enum {
    GROUP_ROWS = 64, /* of wgmma, whose four warps have 16 each */
    QUAD_PRODUCTS = 4,
};

static unsigned rows_of_a_warp(const sem_op *op)
{
    return op->m == GROUP_ROWS ? 16 : op->m;
}

unsigned gpusem_distinct_registers(const meaning *of, gpusem_matrix_role role)
{
    const sem_op *op = &of->op;
    const unsigned across = role == GPUSEM_MATRIX_B ? op->k : rows_of_a_warp(op);
    const unsigned elements = across * (role == GPUSEM_MATRIX_A ? sem_products(op) : op->n);
    return elements * (of->fragments == FRAGMENTS_QUADS ? QUAD_PRODUCTS : 1) / SEM_WARP /
           elements_per_register(op, role);
}

unsigned gpusem_fragment_registers(const meaning *of, gpusem_matrix_role role)
{
    return of->padded && role <= GPUSEM_MATRIX_B ? 8 : gpusem_distinct_registers(of, role);
}

static gpusem_place place_in_quads(const meaning *of, gpusem_matrix_role role, unsigned lane,
                                   unsigned element)
{
    const unsigned product = lane % 16 / 4;
    const unsigned upper = lane / 16 * 4;
    if (role <= GPUSEM_MATRIX_B) {
        const bool runs_along_k = !(role == GPUSEM_MATRIX_A ? of->a_by_columns : of->b_by_rows);
        const unsigned side = upper + (runs_along_k ? lane % 4 : element);
        const unsigned k = runs_along_k ? element : lane % 4;
        return role == GPUSEM_MATRIX_A ? (gpusem_place){product, side, k} : (gpusem_place){product, k, side};
    }
    if (element_type_of(&of->op, role) == SEM_TYPE_F16)
        return (gpusem_place){product, upper + lane % 4, element};
    return (gpusem_place){product, upper + (lane & 1) + (element & 2), (element & 5) + (lane & 2)};
}

/* The row is the place along m or n, and the column is k. The first factor's tiles go in pairs of rows. */
static gpusem_place place_in_factor(const meaning *of, gpusem_matrix_role role, unsigned lane,
                                    unsigned element)
{
    const sem_op *op = &of->op;
    const bool is_a = role == GPUSEM_MATRIX_A;
    const unsigned packed = elements_per_register(op, role);
    const unsigned tiles_along_k = (is_a ? sem_products(op) : op->k) / packed / 4;
    const unsigned stacked =
        is_a != (of->fragments == FRAGMENTS_TRANSPOSED) && (is_a ? op->m : op->n) > 8 ? 2 : 1;
    const unsigned tile = element / packed % gpusem_distinct_registers(of, role);
    const unsigned side = tile % stacked + tile / stacked / tiles_along_k * stacked;
    return (gpusem_place){0, 8 * side + lane / 4,
                          (tile / stacked % tiles_along_k * 4 + lane % 4) * packed + element % packed};
}

gpusem_place gpusem_fragment_place(const meaning *of, gpusem_matrix_role role, unsigned lane,
                                   unsigned element)
{
    if (of->fragments == FRAGMENTS_QUADS)
        return place_in_quads(of, role, lane, element);
    const bool is_transposed = of->fragments == FRAGMENTS_TRANSPOSED;
    const unsigned stacked = (is_transposed ? of->op.n : rows_of_a_warp(&of->op)) / 8U;
    const unsigned own = lane % SEM_WARP;
    gpusem_place place = {0, element / 2 % stacked * 8 + own / 4,
                          element / 2 / stacked * 8 + own % 4 * 2 + element % 2};
    if (role <= GPUSEM_MATRIX_B)
        place = place_in_factor(of, role, own, element);
    if (role == GPUSEM_MATRIX_B || (role >= GPUSEM_MATRIX_C && is_transposed))
        place = (gpusem_place){0, place.column, place.row};
    place.row += lane / SEM_WARP * 16;
    return place;
}

/* A nibble picks two of four cells. A cell is an element, a pair of 4-bit ones, or half of a tf32. */
static unsigned products_per_nibble(const sem_op *op)
{
    const unsigned bits = sem_format_of(op->a)->storage;
    return bits == 32 ? 1 : bits == 4 ? 4 : 2;
}

unsigned gpusem_selector_count(const sem_op *op)
{
    return 16 * products_per_nibble(op) / sem_products(op);
}

static unsigned nibble_of(const meaning *of, const void *metadata, unsigned row, unsigned index)
{
    const bool rows_share_lanes = sem_format_of(of->op.a)->storage >= 16;
    const unsigned first = row % 8 * 4 + of->selector * 4 / gpusem_selector_count(&of->op);
    const size_t lane = first + (rows_share_lanes ? index / 4 : row / 8 + index / 8 * 2);
    const unsigned position = rows_share_lanes ? row / 8 * 4 + index % 4 : index % 8;
    return element_load((const char *)metadata + 4 * lane, 4) >> 4 * position & 15;
}

uint32_t gpusem_read_metadata(const meaning *of, const void *metadata, uint8_t *picks)
{
    const sem_op *op = &of->op;
    const unsigned each = products_per_nibble(op);
    uint32_t illegal = 0;
    for (unsigned row = 0; row < op->m; row++) {
        for (unsigned i = 0; i < sem_products(op); i++) {
            const unsigned nibble = nibble_of(of, metadata, row, i / each);
            const unsigned cell = nibble >> (i % each * 2 / each * 2) & 3;
            *picks++ = (uint8_t)(i / each * 2 * each + cell * each / 2 + (each == 4 ? i % 2 : 0));
            illegal |= (uint32_t)(each == 1 ? nibble != 4 && nibble != 14 : nibble % 4 >= nibble / 4) << row;
        }
    }
    return illegal;
}

/* One lane of each quad has the scales of a column. Two have those of a row and of the row 8 below it. */
bool gpusem_read_scales(const sem_op *op, gpusem_matrix_role role, const void *const ports[SCALE_PORTS],
                        uint8_t *scales)
{
    const bool is_a = role == GPUSEM_MATRIX_SCALE_A;
    const size_t count = op->k / op->scale_block;
    const size_t byte = element_load(ports[SCALE_BYTE], 2);
    const size_t thread = element_load(ports[SCALE_THREAD], 2);
    const size_t threads = is_a ? 2 : 4;
    for (size_t line = 0; line < (is_a ? op->m : op->n); line++) {
        const size_t lane = line % 8 * 4 + thread % threads * (4 / threads) + line / 8;
        memcpy(scales + line * count, (const char *)ports[SCALE_DATA] + 4 * lane + byte % 4 / count * count,
               count);
    }
    bool is_legal = byte < 4 && byte % count == 0 && thread < threads;
    for (size_t lane = 1; lane < SEM_WARP; lane++)
        is_legal &= element_load((const char *)ports[SCALE_BYTE] + 2 * lane, 2) == byte &&
                    element_load((const char *)ports[SCALE_THREAD] + 2 * lane, 2) == thread;
    return is_legal;
}

void gpusem_plan_matrix_ports(meaning *result)
{
    const sem_op *op = &result->op;
    if (result->fragments == FRAGMENTS_UNKNOWN || op->m == GROUP_ROWS ||
        (op->sparse && result->selector >= gpusem_selector_count(op)))
        return;
    result->extra_inputs = (uint8_t)(op->sparse + (op->scale_type ? 2 * SCALE_PORTS : 0));
    for (gpusem_matrix_role role = GPUSEM_MATRIX_A; role <= GPUSEM_MATRIX_C; role++)
        result->extra_inputs += (uint8_t)gpusem_fragment_registers(result, role);
    result->extra_outputs = (uint8_t)gpusem_fragment_registers(result, GPUSEM_MATRIX_D);
}

static const gpusem_type *type_with(const isa_tables *tables, unsigned element, unsigned elements,
                                    unsigned bits)
{
    const gpusem_type *type = tables->types;
    while (type->element != element || type->elements != elements || type->bits < bits)
        type++;
    return type;
}

const gpusem_type *gpusem_fragment_type(const isa_tables *tables, const sem_op *op, gpusem_matrix_role role)
{
    return type_with(tables, element_type_of(op, role), elements_per_register(op, role), 32);
}

static void describe_wave_fragment(const gpusem_insn *insn, gpusem_matrix_role role,
                                   gpusem_fragment *described)
{
    const wave_fragment own = gpusem_wave_fragment(&insn->meaning, described->lanes, role);
    const unsigned packed = own.element_bits == 6 ? 16 : (32 + own.element_bits - 1) / own.element_bits;
    described->type = type_with(insn->target->tables, element_type_of(&insn->meaning.op, role), packed, 0);
    described->products = own.products;
    described->elements = own.elements;
}

static bool is_in_registers(const gpusem_insn *insn, gpusem_matrix_role role)
{
    const gpusem_form *form = insn->chosen.form;
    if (role > GPUSEM_MATRIX_D || has_wave_fragments(&insn->meaning))
        return false;
    if (insn->meaning.op.m != GROUP_ROWS)
        return insn->meaning.fragments != FRAGMENTS_UNKNOWN;
    return role >= GPUSEM_MATRIX_C ||
           (role == GPUSEM_MATRIX_A && (form_parameters(form)[1].layout & LAYOUT_OPENS));
}

gpusem_status gpusem_insn_fragment(const gpusem_insn *insn, gpusem_matrix_role role,
                                   gpusem_fragment *fragment)
{
    if (!insn || (unsigned)role > GPUSEM_MATRIX_SCALE_B)
        return GPUSEM_ERROR_ARGUMENT;
    const meaning *of = &insn->meaning;
    const sem_op *op = &of->op;
    if (!of->fragments || !op->m || element_type_of(op, role) == SEM_TYPE_NONE)
        return GPUSEM_ERROR_UNSUPPORTED;
    const uint32_t rows[] = {op->m, op->k, op->m, op->m, op->m, sem_scales(op)};
    const uint32_t columns[] = {sem_products(op), op->n, op->n, op->n, sem_scales(op), op->n};
    gpusem_fragment described = {
        .size = sizeof described,
        .rows = rows[role],
        .columns = columns[role],
        .products = of->fragments == FRAGMENTS_QUADS ? QUAD_PRODUCTS : 1,
        .lanes = op->m == GROUP_ROWS ? 4 * SEM_WARP : arch_of(insn)->lanes,
        .elements = is_in_registers(insn, role)
                        ? gpusem_fragment_registers(of, role) * elements_per_register(op, role)
                        : 0,
    };
    if (has_wave_fragments(of) && role <= GPUSEM_MATRIX_D)
        describe_wave_fragment(insn, role, &described);
    else
        described.type = gpusem_fragment_type(insn->target->tables, op, role);
    return copy_sized(fragment, &described);
}

gpusem_status gpusem_insn_place(const gpusem_insn *insn, gpusem_matrix_role role, unsigned lane,
                                unsigned element, gpusem_place *place)
{
    gpusem_fragment fragment = {.size = sizeof fragment};
    const gpusem_status status = gpusem_insn_fragment(insn, role, &fragment);
    if (status != GPUSEM_OK || fragment.elements == 0)
        return status != GPUSEM_OK ? status : GPUSEM_ERROR_UNSUPPORTED;
    if (!place || lane >= fragment.lanes || element >= fragment.elements)
        return GPUSEM_ERROR_ARGUMENT;
    if (has_wave_fragments(&insn->meaning)) {
        const wave_fragment own = gpusem_wave_fragment(&insn->meaning, fragment.lanes, role);
        *place = gpusem_wave_place(&own, lane, element);
    } else {
        *place = gpusem_fragment_place(&insn->meaning, role, lane, element);
    }
    return GPUSEM_OK;
}
