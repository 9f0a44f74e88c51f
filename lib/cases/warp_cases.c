/* Test inputs for warp-wide and matrix instructions: consistent member masks, and fragments drawn from
 * several distributions. */
#include "lib/cases/warp_cases.h"

#include "lib/cases/edges.h"
#include "lib/core/wave_fragments.h"
#include "lib/util/random.h"
#include "semantics/matrix.h"

static uint64_t state_of(uint64_t seed, uint64_t number)
{
    uint64_t state = random_word(&seed) ^ number;
    return random_word(&state);
}

void gpusem_shape_warp_case(const gpusem_insn *insn, uint64_t seed, uint64_t index, uint64_t *inputs)
{
    const sem_op *op = &insn->meaning.op;
    const unsigned lane = index % SEM_WARP;
    uint64_t warp = state_of(~seed, index / SEM_WARP);
    uint64_t own = state_of(seed, ~index);
    const uint32_t group = random_below(&warp, 2) ? UINT32_MAX : (uint32_t)random_word(&warp);
    const insn_port *mask = &insn->inputs[op->inputs - 1];
    if (mask->slot != NO_SLOT)
        inputs[mask->slot] = group >> lane & 1 ? group : (uint32_t)~group;
    const unsigned sameness = random_below(&warp, 4);
    const uint64_t common = random_word(&warp);
    if (op->inputs > 1 && insn->inputs->slot != NO_SLOT && op->code <= SEM_CODE_MATCH &&
        op->code != SEM_CODE_SHUFFLE && sameness > 0)
        inputs[insn->inputs->slot] = (common ^ (sameness > 1 && random_below(&own, 8) == 0
                                                    ? UINT64_C(1) << random_below(&own, insn->inputs->bits)
                                                    : 0)) &
                                     sem_ones(insn->inputs->bits);
    if (op->code == SEM_CODE_SHUFFLE && insn->inputs[2].slot != NO_SLOT && sameness > 0)
        inputs[insn->inputs[2].slot] =
            (SEM_WARP - (1U << common % 6)) << 8 | (op->route == SEM_ROUTE_UP ? 0 : 31);
}

/* How the elements of one warp's matrices are drawn. */
enum distribution {
    VALUES_ORDINARY, /* close in size, as in real work, so that every term shows */
    VALUES_SPREAD,   /* far apart, so that terms are cut */
    VALUES_INTEGRAL, /* small integers, whose sums are exact and cancel */
    VALUES_TINY,
    VALUES_HUGE,
    VALUES_EDGES, /* ordinary, with a few edge values */
    VALUES_RANDOM_BITS,
    DISTRIBUTIONS,
};

static uint64_t float_element(const sem_format *format, unsigned distribution, bool is_sum, uint64_t *state)
{
    const unsigned bias = (unsigned)sem_ones(format->exponent_bits - 1U);
    const unsigned spread = distribution == VALUES_SPREAD ? 12 : 2;
    const unsigned reach = is_sum ? bias : bias / 2 + 1;
    const unsigned middle = distribution == VALUES_TINY   ? bias - reach
                            : distribution == VALUES_HUGE ? bias + reach - 2
                                                          : bias;
    const unsigned raised = middle + random_below(state, 2 * spread + 1);
    const unsigned field = raised < spread ? 0 : raised - spread > 2 * bias ? 2 * bias : raised - spread;
    const uint64_t noise = random_word(state);
    const uint64_t magnitude =
        (uint64_t)field << format->fraction_bits |
        (distribution == VALUES_INTEGRAL ? 0 : noise & sem_ones(format->fraction_bits));
    const uint64_t kept = random_below(state, 16) ? magnitude : 0;
    const bool has_sign = format->is_signed && (kept || format->specials != SEM_SPECIALS_FNUZ);
    return ((noise >> 63 & has_sign) << (format->bits - 1) | kept) << format->pad;
}

static uint64_t matrix_element(unsigned type, const edge_list *edges, unsigned distribution, bool is_sum,
                               uint64_t *state)
{
    if (distribution == VALUES_EDGES && random_below(state, 64) == 0)
        return edges->values[random_below(state, edges->count < 24 ? edges->count : 24)];
    if (sem_is_float(type) && distribution != VALUES_RANDOM_BITS)
        return float_element(sem_format_of(type), distribution, is_sum, state);
    /* Near the ends of the range, where a sum is clamped. */
    if (is_sum && !sem_is_float(type) && distribution % 2)
        return (UINT64_C(1) << 31) + random_below(state, 1U << 4 * distribution) -
               (1U << (4 * distribution - 1));
    return random_word(state);
}

static uint64_t legal_metadata(const sem_op *op, uint64_t *state)
{
    static const uint8_t nibbles[] = {0x4, 0xe, 0x8, 0x9, 0xc, 0xd};
    uint64_t word = 0;
    for (unsigned i = 0; i < 8; i++)
        word = word << 4 | nibbles[random_below(state, op->a == SEM_TYPE_TF32 ? 2 : sizeof nibbles)];
    return word;
}

/* Mostly near 1, so that the products of several blocks show in one sum. */
static uint64_t scale_element(unsigned type, unsigned distribution, uint64_t *state)
{
    const sem_format *format = sem_format_of(type);
    if (distribution == VALUES_EDGES && random_below(state, 32) == 0)
        return (uint64_t[]){0, 1, 0x7e, 0x7f, 0xfe, 0xff}[random_below(state, 6)];
    if (distribution == VALUES_RANDOM_BITS)
        return random_word(state);
    return float_element(format, distribution, false, state) &
           sem_ones((unsigned)format->exponent_bits + format->fraction_bits);
}

/* What a port of a matrix instruction holds. */
typedef struct content {
    gpusem_matrix_role role; /* GPUSEM_MATRIX_D stands for the metadata */
    const insn_port *model;  /* whose values it gets */
    unsigned slot;
    unsigned distinct_lanes; /* which the others repeat */
} content;

static void fill_slot(const gpusem_insn *insn, content of, uint64_t seed, uint64_t first, size_t count,
                      uint64_t *inputs)
{
    const sem_op *op = &insn->meaning.op;
    const bool is_metadata = of.role == GPUSEM_MATRIX_D;
    const unsigned type = element_type_of(op, of.role);
    const unsigned width = sem_format_of(type)->storage;
    const unsigned lanes = arch_of(insn)->lanes;
    edge_list edges = {.count = 1};
    if (sem_is_float(type) && of.role < GPUSEM_MATRIX_D)
        gpusem_list_edges(op, type, &edges);
    for (size_t i = 0; of.slot != NO_SLOT && i < count; i++) {
        const unsigned distribution = (unsigned)((first + i) / lanes % DISTRIBUTIONS);
        uint64_t state = state_of(seed + (size_t)(of.model - insn->inputs),
                                  (first + i) & ~(uint64_t)(lanes - of.distinct_lanes));
        uint64_t value = is_metadata ? legal_metadata(op, &state) : 0;
        for (unsigned shift = 0; !is_metadata && shift < of.model->slot_bits; shift += width) {
            const uint64_t element =
                of.role > GPUSEM_MATRIX_D
                    ? scale_element(type, distribution, &state)
                    : matrix_element(type, &edges, distribution, of.role == GPUSEM_MATRIX_C, &state);
            value |= (element & sem_ones(width)) << shift;
        }
        inputs[i * insn->slot_counts[GPUSEM_INPUT] + of.slot] = value;
    }
}

/* Legal ones, which all lanes of a warp share. In SASS they are fields of one slot. */
static void fill_selectors(const gpusem_insn *insn, const insn_port *ports, uint64_t seed, uint64_t index,
                           uint64_t *inputs)
{
    const unsigned count = insn->meaning.op.k / insn->meaning.op.scale_block;
    uint64_t state = state_of(~seed, index / SEM_WARP);
    for (unsigned i = 0; i < 4; i++) {
        const insn_port *port = &ports[i / 2 * SCALE_PORTS + SCALE_BYTE + i % 2];
        const uint64_t value = i % 2 ? random_below(&state, i + 1) : random_below(&state, 4 / count) * count;
        const unsigned shift = port->operand.select.first;
        if (port->slot != NO_SLOT)
            inputs[port->slot] = (shift ? inputs[port->slot] : 0) | value << shift;
    }
}

/* Of one of AMD's instructions. A sparse one adds onto D, and has its indices in place of C. */
static content content_in_wave(const gpusem_insn *insn, const insn_port *port)
{
    const enum role role = form_parameters(insn->chosen.form)[port->parameter].role;
    content found = {GPUSEM_MATRIX_C, port, port->slot, arch_of(insn)->lanes};
    if (role == ROLE_A || role == ROLE_B) {
        found.role = role == ROLE_A ? GPUSEM_MATRIX_A : GPUSEM_MATRIX_B;
        found.distinct_lanes =
            gpusem_wave_fragment(&insn->meaning, found.distinct_lanes, found.role).distinct_lanes;
    } else if (role == ROLE_F || role == ROLE_G) {
        found.role = GPUSEM_MATRIX_SCALE_A;
    } else if (role == ROLE_C && insn->meaning.op.sparse) {
        found.role = GPUSEM_MATRIX_D;
    }
    return found;
}

void gpusem_matrix_cases(const gpusem_insn *insn, uint64_t seed, uint64_t first, size_t count,
                         uint64_t *inputs)
{
    if (has_wave_fragments(&insn->meaning)) {
        for (const insn_port *port = insn->inputs; port < insn->outputs; port++)
            fill_slot(insn, content_in_wave(insn, port), seed, first, count, inputs);
        return;
    }
    const insn_port *ports = insn->inputs;
    for (gpusem_matrix_role role = GPUSEM_MATRIX_A; role <= GPUSEM_MATRIX_D; role++) {
        const bool is_metadata = role == GPUSEM_MATRIX_D;
        const unsigned registers =
            is_metadata ? insn->meaning.op.sparse : gpusem_fragment_registers(&insn->meaning, role);
        for (unsigned i = 0; i < registers; i++) {
            /* Registers that repeat an element of the fragment get equal values. */
            const insn_port *model =
                &ports[is_metadata ? i : i % gpusem_distinct_registers(&insn->meaning, role)];
            fill_slot(insn, (content){role, model, ports[i].slot, SEM_WARP}, seed, first, count, inputs);
        }
        ports += registers;
    }
    if (!insn->meaning.op.scale_type)
        return;
    for (unsigned i = 0; i < 2; i++) {
        const insn_port *port = &ports[i * SCALE_PORTS + SCALE_DATA];
        fill_slot(insn, (content){GPUSEM_MATRIX_SCALE_A + i, port, port->slot, SEM_WARP}, seed, first, count,
                  inputs);
    }
    for (size_t i = 0; i < count; i++)
        fill_selectors(insn, ports, seed, first + i, inputs + i * insn->slot_counts[GPUSEM_INPUT]);
}
