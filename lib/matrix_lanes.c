/* The stage that makes matrices of a warp's fragments, and fragments of the result. */
#include "lib/fragments.h"
#include "lib/stage.h"
#include "semantics/matrix.h"
#include "semantics/native/element.h"

enum {
    MAX_RESULT_REGISTERS = 8,
    QUAD_BYTES = 256, /* of each of the four small products' matrices */
};

typedef struct matrices {
    _Alignas(32) unsigned char of[4][SEM_MATRIX_MAX_FACTOR_BYTES]; /* by gpusem_matrix_role */
    uint8_t picks[SEM_MATRIX_MAX_FACTOR_BYTES / 2];
} matrices;

/* The byte of an element that has whole bytes, or else of the first one in a register. */
static size_t offset_of(const sem_op *op, gpusem_matrix_role role, gpusem_place place)
{
    const size_t length = role == GPUSEM_MATRIX_A ? sem_products(op) : op->n;
    const size_t index = role == GPUSEM_MATRIX_B ? (size_t)place.column * op->k + place.row
                                                 : place.row * length + place.column;
    return (size_t)place.product * QUAD_BYTES + index * sem_format_of(element_type_of(op, role))->storage / 8;
}

static void copy(void *fragment, void *matrix, size_t bytes, bool is_result)
{
    if (bytes == 16)
        memcpy(is_result ? fragment : matrix, is_result ? matrix : fragment, 16);
    else if (bytes == 32)
        memcpy(is_result ? fragment : matrix, is_result ? matrix : fragment, 32);
    else
        element_store(is_result ? fragment : matrix, bytes,
                      element_load(is_result ? matrix : fragment, bytes));
}

/* Between one register of 32 lanes and its matrix: into the register for D, and else out of it. */
static void exchange(const meaning *of, gpusem_matrix_role role, unsigned index, unsigned char *lanes,
                     matrices *all)
{
    const sem_op *op = &of->op;
    const unsigned packed = elements_per_register(op, role);
    const size_t bytes = sem_format_of(element_type_of(op, role))->storage * packed / 8;
    const bool is_result = role == GPUSEM_MATRIX_D;
    if (of->fragments == FRAGMENTS_QUADS ||
        (of->fragments == FRAGMENTS_TRANSPOSED && role >= GPUSEM_MATRIX_C)) {
        for (unsigned i = 0; i < SEM_WARP * packed; i++) {
            const gpusem_place place =
                gpusem_fragment_place(of, role, i / packed, index * packed + i % packed);
            copy(lanes + i * bytes / packed, all->of[role] + offset_of(op, role, place), bytes / packed,
                 is_result);
        }
        return;
    }
    const size_t first = offset_of(op, role, gpusem_fragment_place(of, role, 0, index * packed));
    const size_t row =
        offset_of(op, role, role == GPUSEM_MATRIX_B ? (gpusem_place){0, 0, 1} : (gpusem_place){0, 1, 0});
    unsigned char *const tile = all->of[role] + first;
    if (role <= GPUSEM_MATRIX_B || packed == 2) {
        for (size_t quad = 0; quad < 8; quad++)
            copy(lanes + quad * 4 * bytes, tile + quad * row, 4 * bytes, is_result);
        return;
    }
    for (size_t lane = 0; lane < SEM_WARP; lane++)
        copy(lanes + lane * bytes, tile + lane / 4 * row + lane % 4 * 2 * bytes, bytes, is_result);
}

/* One warp of a port, with zeros for the lanes that are not there. */
static unsigned char *gather_warp(const insn_port *port, const stage_batch *batch, unsigned first,
                                  buffer *spare)
{
    const unsigned char *lanes = gpusem_stage_gather(port, batch, spare);
    const size_t used = (size_t)batch->lanes * port->bytes;
    if (batch->lanes < first + SEM_WARP) {
        memmove(spare->bytes, lanes, used);
        memset(spare->bytes + used, 0, sizeof *spare - used);
        lanes = spare->bytes;
    }
    return (unsigned char *)lanes + (size_t)first * port->bytes;
}

/* Returns the rows whose metadata is illegal. */
static uint32_t gather_matrices(const gpusem_insn *insn, const stage_batch *batch, unsigned first,
                                matrices *all)
{
    const meaning *of = &insn->meaning;
    const insn_port *port = insn->inputs;
    buffer spare;
    for (gpusem_matrix_role role = GPUSEM_MATRIX_A; role <= GPUSEM_MATRIX_C; role++) {
        const unsigned count = gpusem_distinct_registers(of, role);
        for (unsigned i = 0; i < count; i++)
            exchange(of, role, i, gather_warp(port + i, batch, first, &spare), all);
        port += gpusem_fragment_registers(of, role);
    }
    return of->op.sparse ? gpusem_read_metadata(of, gather_warp(port, batch, first, &spare), all->picks) : 0;
}

void gpusem_matrix_stage(const gpusem_insn *insn, const stage_batch *batch, matrix_function *function,
                         const void *context)
{
    const meaning *of = &insn->meaning;
    const unsigned count = insn->port_counts[GPUSEM_OUTPUT];
    buffer results[MAX_RESULT_REGISTERS];
    for (unsigned first = 0; first < batch->lanes; first += SEM_WARP) {
        matrices all;
        const uint32_t illegal_rows = gather_matrices(insn, batch, first, &all);
        for (size_t at = 0; at < (of->fragments == FRAGMENTS_QUADS ? 4 * QUAD_BYTES : 1); at += QUAD_BYTES) {
            const void *const in[] = {all.of[GPUSEM_MATRIX_A] + at, all.of[GPUSEM_MATRIX_B] + at,
                                      all.of[GPUSEM_MATRIX_C] + at, all.picks};
            function(insn, context, in, all.of[GPUSEM_MATRIX_D] + at, illegal_rows);
        }
        for (unsigned i = 0; i < count; i++)
            exchange(of, GPUSEM_MATRIX_D, i, results[i].bytes + (size_t)first * insn->outputs->bytes, &all);
    }
    for (unsigned i = 0; i < count; i++) {
        if (insn->outputs[i].slot != NO_SLOT)
            gpusem_stage_scatter(&insn->outputs[i], batch, &results[i]);
    }
}

static void multiply(const gpusem_insn *insn, const void *engine, const void *const *in, void *d,
                     uint32_t illegal_rows)
{
    (void)illegal_rows;
    gpusem_multiply(&insn->meaning.op, insn->kernel, *(const gpusem_engine *)engine, in, d);
}

void gpusem_matrix_run(const gpusem_insn *insn, gpusem_engine engine, const stage_batch *batch)
{
    gpusem_matrix_stage(insn, batch, multiply, &engine);
}
