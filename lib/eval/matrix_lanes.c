/* Assembles a warp's fragments into matrices, and splits the result into fragments. */
#include "lib/core/fragments.h"
#include "lib/eval/eval.h"
#include "semantics/matrix.h"
#include "semantics/native/element.h"

enum {
    QUAD_BYTES = 256, /* of one matrix in each of m8n8k4's four products */
};

typedef struct matrices {
    _Alignas(32) unsigned char of[4][SEM_MATRIX_MAX_FACTOR_BYTES]; /* by gpusem_matrix_role */
    uint8_t picks[SEM_MATRIX_MAX_FACTOR_BYTES / 2];
    uint8_t scales[2][SEM_MATRIX_MAX_SIDE * SEM_MATRIX_MAX_SCALES];
} matrices;

/* An element's byte offset. One narrower than a byte has to be the first in its register. */
static size_t offset_of(const sem_op *op, gpusem_matrix_role role, gpusem_place place)
{
    const size_t length = role == GPUSEM_MATRIX_A ? sem_products(op) : op->n;
    const size_t index = role == GPUSEM_MATRIX_B ? (size_t)place.column * op->k + place.row
                                                 : place.row * length + place.column;
    return (size_t)place.product * QUAD_BYTES + index * sem_format_of(element_type_of(op, role))->storage / 8;
}

static size_t bytes_of_row(const sem_op *op, gpusem_matrix_role role)
{
    return offset_of(op, role, role == GPUSEM_MATRIX_B ? (gpusem_place){0, 0, 1} : (gpusem_place){0, 1, 0});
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

/* Copies one register of 32 lanes to its matrix, or for D from its matrix. */
static void exchange(const meaning *of, gpusem_matrix_role role, unsigned index, size_t first,
                     unsigned char *lanes, matrices *all)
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
    const size_t row = bytes_of_row(op, role);
    unsigned char *const tile = all->of[role] + first;
    if (role <= GPUSEM_MATRIX_B || packed == 2) {
        for (size_t i = 0; i < 8; i++)
            copy(lanes + i * 4 * bytes, tile + i * row, 4 * bytes, is_result);
        return;
    }
    for (size_t lane = 0; lane < SEM_WARP; lane++)
        copy(lanes + lane * bytes, tile + lane / 4 * row + lane % 4 * 2 * bytes, bytes, is_result);
}

/* Pads each input with zeros to a whole number of warps. */
static void fill_warps(const gpusem_insn *insn, lane_arrays *arrays, unsigned lanes)
{
    for (size_t i = 0; i < insn->port_counts[GPUSEM_INPUT]; i++) {
        const size_t used = (size_t)lanes * insn->inputs[i].bytes;
        arrays->in[i] = memmove(arrays->sources[i].bytes, arrays->in[i], used);
        memset(arrays->sources[i].bytes + used, 0, sizeof(buffer) - used);
    }
}

static inline void *warp_of(const gpusem_insn *insn, const lane_arrays *arrays, const insn_port *port,
                            unsigned first)
{
    return (unsigned char *)arrays->in[port - insn->inputs] + (size_t)first * port->bytes;
}

/* Two neighbouring registers of 32-bit sums are eight whole rows of eight. */
static bool has_pairs_of_words(const meaning *of, gpusem_matrix_role role)
{
    return role >= GPUSEM_MATRIX_C && of->fragments == FRAGMENTS_USUAL &&
           sem_format_of(element_type_of(&of->op, role))->storage == 32;
}

typedef uint32_t quad __attribute__((vector_size(16), aligned(1), may_alias));

static void quads_to_rows(const quad *lanes, unsigned char *tile, size_t row_bytes)
{
    for (size_t i = 0; i < 8; i++)
        *(quad *)(tile + i * row_bytes) = lanes[i];
}

static void pair_to_rows(const quad *even, const quad *odd, unsigned char *tile, size_t row_bytes)
{
    for (size_t i = 0; i < 8; i++) {
        quad *row = (quad *)(tile + i * row_bytes);
        const quad a = even[i];
        const quad b = odd[i];
        row[0] = (quad){a[0], b[0], a[1], b[1]};
        row[1] = (quad){a[2], b[2], a[3], b[3]};
    }
}

static void rows_to_pair(const unsigned char *tile, size_t row_bytes, quad *even, quad *odd)
{
    for (size_t i = 0; i < 8; i++) {
        const quad a = ((const quad *)(tile + i * row_bytes))[0];
        const quad b = ((const quad *)(tile + i * row_bytes))[1];
        even[i] = (quad){a[0], a[2], b[0], b[2]};
        odd[i] = (quad){a[1], a[3], b[1], b[3]};
    }
}

void gpusem_plan_tiles(gpusem_insn *insn)
{
    const meaning *of = &insn->meaning;
    insn_port *port = insn->inputs;
    for (gpusem_matrix_role role = GPUSEM_MATRIX_A; role <= GPUSEM_MATRIX_D; role++) {
        port = role == GPUSEM_MATRIX_D ? insn->outputs : port;
        insn->distinct_registers[role] = (uint8_t)gpusem_distinct_registers(of, role);
        for (unsigned i = 0; i < gpusem_fragment_registers(of, role); i++)
            port++->tile = (uint16_t)offset_of(
                &of->op, role, gpusem_fragment_place(of, role, 0, i * elements_per_register(&of->op, role)));
    }
}

/* Returns the rows whose metadata or scale selectors are illegal. */
static uint32_t gather_matrices(const gpusem_insn *insn, const lane_arrays *arrays, unsigned first,
                                matrices *all)
{
    const meaning *of = &insn->meaning;
    const insn_port *port = insn->inputs;
    for (gpusem_matrix_role role = GPUSEM_MATRIX_A; role <= GPUSEM_MATRIX_C; role++) {
        const unsigned count = insn->distinct_registers[role];
        const bool has_pairs = has_pairs_of_words(of, role);
        const bool has_quads =
            role != GPUSEM_MATRIX_C && of->fragments != FRAGMENTS_QUADS && port->bytes == 4;
        const size_t row_bytes = has_quads ? bytes_of_row(&of->op, role) : 0;
        for (unsigned i = 0; i < count; i += 1U + has_pairs) {
            void *lanes = warp_of(insn, arrays, port + i, first);
            if (has_quads)
                quads_to_rows(lanes, all->of[role] + port[i].tile, row_bytes);
            else if (has_pairs)
                pair_to_rows(lanes, warp_of(insn, arrays, port + i + 1, first), all->of[role] + port[i].tile,
                             (size_t)4 * of->op.n);
            else
                exchange(of, role, i, port[i].tile, lanes, all);
        }
        port += of->padded && role != GPUSEM_MATRIX_C ? gpusem_fragment_registers(of, role) : count;
    }
    uint32_t illegal =
        of->op.sparse ? gpusem_read_metadata(of, warp_of(insn, arrays, port++, first), all->picks) : 0;
    for (unsigned i = 0; of->op.scale_type && i < 2; i++, port += SCALE_PORTS) {
        const void *const ports[] = {warp_of(insn, arrays, port + SCALE_DATA, first),
                                     warp_of(insn, arrays, port + SCALE_BYTE, first),
                                     warp_of(insn, arrays, port + SCALE_THREAD, first)};
        if (!gpusem_read_scales(&of->op, GPUSEM_MATRIX_SCALE_A + i, ports, all->scales[i]))
            illegal = (uint32_t)sem_ones(of->op.m);
    }
    return illegal;
}

void gpusem_multiply_fragments(const gpusem_insn *insn, lane_arrays *arrays, unsigned lanes,
                               matrix_function *function)
{
    const meaning *of = &insn->meaning;
    if (lanes % SEM_WARP)
        fill_warps(insn, arrays, lanes);
    for (unsigned first = 0; first < lanes; first += SEM_WARP) {
        matrices all;
        const uint32_t illegal_rows = gather_matrices(insn, arrays, first, &all);
        for (size_t at = 0; at < (of->fragments == FRAGMENTS_QUADS ? 4 * QUAD_BYTES : 1); at += QUAD_BYTES) {
            const void *const in[] = {all.of[GPUSEM_MATRIX_A] + at,
                                      all.of[GPUSEM_MATRIX_B] + at,
                                      all.of[GPUSEM_MATRIX_C] + at,
                                      all.picks,
                                      all.scales[0],
                                      all.scales[1]};
            function(insn, in, all.of[GPUSEM_MATRIX_D] + at, illegal_rows);
        }
        const size_t start = (size_t)first * insn->outputs->bytes;
        const bool has_pairs = has_pairs_of_words(of, GPUSEM_MATRIX_D);
        for (unsigned i = 0; i < insn->result_count; i += 1U + has_pairs) {
            void *const to = (unsigned char *)arrays->out[i] + start;
            if (has_pairs)
                rows_to_pair(all.of[GPUSEM_MATRIX_D] + insn->outputs[i].tile, (size_t)4 * of->op.n, to,
                             (void *)((unsigned char *)arrays->out[i + 1] + start));
            else
                exchange(of, GPUSEM_MATRIX_D, i, insn->outputs[i].tile, to, &all);
        }
    }
}
