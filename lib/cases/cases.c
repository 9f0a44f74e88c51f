/* The sequence of test cases: combinations of edge values, and random cases that aim at hard spots. */
#include "lib/cases/edges.h"
#include "lib/cases/warp_cases.h"
#include "lib/core/insn.h"
#include "lib/util/random.h"
#include "semantics/native/soft.h"

#include <gpusem/cases.h>

enum {
    COMBINATION_BUDGET = 2048,
    CASES_PER_MODE = 32,
    FP16_OVFL = 1 << 23,
    SCRAMBLE = 1000003, /* a prime above any count of structured cases */
};

/* Structured cases are the product of each slot's first `radix` edge values, then one pass in which each
 * slot goes through all of its own. */
typedef struct plan {
    const sem_op *op;
    size_t slot_count; /* without MODE, which is the last */
    bool has_mode, has_overflow_mode;
    unsigned elements;
    uint64_t combinations;
    uint64_t structured;
    struct {
        const gpusem_type *type;
        unsigned elements, width; /* a narrow operand is repeated to fill its register */
        unsigned radix;
        edge_list edges;
    } slots[SEM_MAX_INPUTS];
} plan;

/* A conversion of 32 elements plans only for the last pair of its registers. The pairs before take their
 * cases from elsewhere in the sequence. */
static size_t slots_skipped(const gpusem_insn *insn)
{
    const sem_op *op = &insn->meaning.op;
    return insn->meaning.packing == PACKING_BLOCK && insn->kernel ? sem_format_of(op->a)->bits / 2U - 1 : 0;
}

/* A vector atomic plans for one element. The others take their cases from elsewhere in the sequence. */
static size_t slot_count_of(const gpusem_insn *insn)
{
    const size_t count = insn->slot_counts[GPUSEM_INPUT];
    return insn->meaning.atomic_count > 1 && count > 2 ? 2 : count - slots_skipped(insn);
}

static void make_plan(const gpusem_insn *insn, plan *made)
{
    made->op = &insn->meaning.op;
    made->has_mode = insn->wave.mode != 0;
    made->has_overflow_mode = arch_of(insn)->has_overflow_mode;
    made->slot_count = slot_count_of(insn) - made->has_mode;
    made->elements = 1;
    made->combinations = 1;
    unsigned longest = 0;
    for (size_t i = 0; i < made->slot_count; i++) {
        const insn_port *port = gpusem_insn_port(insn, GPUSEM_INPUT, slots_skipped(insn) + i);
        const gpusem_type *type = port->type;
        made->slots[i].type = type;
        made->slots[i].radix = 1;
        gpusem_list_edges(made->op, type->element, &made->slots[i].edges);
        longest = made->slots[i].edges.count > longest ? made->slots[i].edges.count : longest;
        made->slots[i].width = (unsigned)type->bits / type->elements;
        made->slots[i].elements =
            type->bits < port->slot_bits ? (unsigned)port->slot_bits / type->bits : type->elements;
        made->elements = made->slots[i].elements > made->elements ? made->slots[i].elements : made->elements;
    }
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = 0; i < made->slot_count; i++) {
            unsigned radix = made->slots[i].radix;
            uint64_t wider = made->combinations / radix * (radix + 1);
            if (radix < made->slots[i].edges.count && wider <= COMBINATION_BUDGET) {
                made->slots[i].radix++;
                made->combinations = wider;
                grew = true;
            }
        }
    }
    made->structured = made->combinations + (made->slot_count > 1 ? longest : 0);
}

static void structured_case(const plan *cases, uint64_t number, uint64_t *values)
{
    bool is_combination = number < cases->combinations;
    for (size_t i = 0; i < cases->slot_count; i++) {
        const edge_list *edges = &cases->slots[i].edges;
        if (is_combination) {
            values[i] = edges->values[number % cases->slots[i].radix];
            number /= cases->slots[i].radix;
        } else {
            values[i] = edges->values[(number + 7 * i) % edges->count];
        }
    }
}

static uint64_t nudge(uint64_t value, uint64_t *state)
{
    return value + random_below(state, 5) - 2;
}

/* Long runs of ones or zeros make carries travel, and put results on ties. */
static uint64_t runs(unsigned bits, uint64_t *state)
{
    uint64_t value = -(uint64_t)random_below(state, 2);
    for (unsigned count = random_below(state, 4); count > 0; count--)
        value ^= UINT64_MAX << random_below(state, bits);
    return value & sem_ones(bits);
}

static uint64_t shaped_float(const sem_format *format, uint64_t near, uint64_t *state)
{
    unsigned digits = format->fraction_bits;
    uint64_t field = random_below(state, 2) ? near >> digits : sem_ones(format->exponent_bits - 1U);
    field += (uint64_t)random_below(state, 2 * digits + 7) - (digits + 3);
    uint64_t fraction = random_below(state, 2) ? runs(digits + 1, state) : random_word(state);
    return (uint64_t)random_below(state, 2) << (format->bits - 1) ^ field << digits ^
           (fraction & sem_ones(digits));
}

static uint64_t shaped_integer(const sem_format *format, uint64_t *state)
{
    static const uint64_t bytes[] = {0x00, 0x01, 0x7f, 0x80, 0xff};
    uint64_t value = 0;
    switch (random_below(state, 4)) {
    case 0:
        return random_below(state, format->bits + 3U);
    case 1:
        return runs(format->bits, state);
    case 2:
        value = (random_word(state) & sem_ones(format->bits)) >> random_below(state, format->bits);
        return random_below(state, 2) ? value : -value;
    default:
        for (unsigned bit = 0; bit < format->bits; bit += 8)
            value |= bytes[random_below(state, 5)] << bit;
        return value;
    }
}

static uint64_t random_edge(const edge_list *edges, uint64_t *state)
{
    /* Drawn twice, so that the values at the front of the list come up most. */
    return edges->values[random_below(state, 1 + random_below(state, edges->count))];
}

static uint64_t random_value(const plan *cases, size_t slot, const uint64_t *earlier, uint64_t *state)
{
    unsigned type = cases->slots[slot].type->element;
    const sem_format *format = sem_format_of(type);
    uint64_t edge = random_edge(&cases->slots[slot].edges, state);
    uint64_t near = slot > 0 && cases->slots[0].type->element == type ? earlier[0] : edge;
    switch (random_below(state, 8)) {
    case 0:
    case 1:
        return random_word(state);
    case 2:
        return edge;
    case 3:
        return nudge(random_below(state, 2) ? near : edge, state);
    default:
        return sem_is_float(type) ? shaped_float(format, near, state) : shaped_integer(format, state);
    }
}

/* Solves for one input so that the result lands within a few units of an edge value. That finds the total
 * cancellations and the borders of flushing and overflow, which chance does not. */
static void aim(const plan *cases, uint64_t *values, uint64_t *state)
{
    const sem_op *op = cases->op;
    if (op->code == SEM_CODE_DIVISION_SCALE && cases->slot_count == 3)
        values[0] = values[1 + random_below(state, 2)];
    if (op->code == SEM_CODE_SWAP && cases->slot_count == (size_t)3 * op->outputs)
        memcpy(values + op->outputs, values, (1 + random_below(state, op->outputs)) * sizeof *values);
    if (!sem_is_arithmetic(op) || op->a != op->d || cases->slot_count != op->inputs)
        return;
    sem_op solver = {.d = op->d,
                     .a = op->d,
                     .b = op->d,
                     .c = op->d,
                     .rounding = SEM_ROUNDING_RN,
                     .nan = SEM_NAN_CANONICAL};
    const uint64_t sign = UINT64_C(1) << (sem_format_of(op->d)->bits - 1);
    const uint64_t goal = random_edge(&cases->slots[0].edges, state);
    const uint64_t a = values[0];
    bool through_product = op->code == SEM_CODE_FMUL || (op->code == SEM_CODE_FMA && random_below(state, 2));
    if (through_product || op->code == SEM_CODE_FDIV) {
        solver.code = SEM_CODE_FDIV;
        values[1] =
            nudge(gpusem_soft_arithmetic(&solver, through_product ? goal : a, through_product ? a : goal, 0),
                  state);
    } else if (op->code == SEM_CODE_FMA) {
        solver.code = SEM_CODE_FMA;
        values[2] = nudge(gpusem_soft_arithmetic(&solver, a ^ sign, values[1], goal), state);
    } else if (op->inputs == 2) {
        solver.code = SEM_CODE_FSUB;
        values[1] = nudge(gpusem_soft_arithmetic(&solver, goal, a, 0), state) ^
                    (op->code == SEM_CODE_FSUB ? sign : 0);
    } else {
        solver.code = op->code == SEM_CODE_SQRT ? SEM_CODE_FMUL : SEM_CODE_RCP;
        values[0] = nudge(gpusem_soft_arithmetic(&solver, op->code == SEM_CODE_SQRT ? a : goal, a, 0), state);
    }
}

static uint64_t element_mask(const plan *cases, size_t slot)
{
    return sem_ones(cases->slots[slot].width);
}

static void random_case(const plan *cases, uint64_t *values, uint64_t *state)
{
    for (size_t i = 0; i < cases->slot_count; i++)
        values[i] = random_value(cases, i, values, state) & element_mask(cases, i);
    if (random_below(state, 3) == 0)
        aim(cases, values, state);
}

static void make_case(const plan *cases, uint64_t seed, uint64_t index, uint64_t *inputs)
{
    const uint64_t start = random_word(&seed);
    /* MODE stays the same for a run of cases, so that kernels see whole vectors. */
    uint64_t state = start - index / CASES_PER_MODE;
    if (cases->has_mode)
        inputs[cases->slot_count] =
            index < CASES_PER_MODE ? GPUSEM_USUAL_MODE : random_below(&state, 1 << 10);
    if (cases->has_mode && cases->has_overflow_mode && index >= CASES_PER_MODE &&
        random_below(&state, 4) == 0)
        inputs[cases->slot_count] |= FP16_OVFL;
    state = start ^ index;
    state = random_word(&state);
    for (size_t i = 0; i < cases->slot_count; i++)
        inputs[i] = 0;
    for (unsigned element = 0; element < cases->elements; element++) {
        uint64_t values[SEM_MAX_INPUTS] = {0};
        /* Scrambled, so that a short run still spreads over the combinations. */
        if (index % 2 == 0 && index / 2 < cases->structured)
            structured_case(cases, (index / 2 + 101 * (uint64_t)element) * SCRAMBLE % cases->structured,
                            values);
        else
            random_case(cases, values, &state);
        for (size_t i = 0; i < cases->slot_count; i++) {
            if (element < cases->slots[i].elements)
                inputs[i] |= (values[i] & element_mask(cases, i)) << (element * cases->slots[i].width);
        }
    }
}

gpusem_status gpusem_cases(const gpusem_insn *insn, uint64_t seed, uint64_t first, size_t count,
                           uint64_t *inputs)
{
    if (!insn)
        return GPUSEM_ERROR_ARGUMENT;
    if (count == 0 || insn->slot_counts[GPUSEM_INPUT] == 0)
        return GPUSEM_OK;
    if (!inputs)
        return GPUSEM_ERROR_ARGUMENT;
    const size_t slots = insn->slot_counts[GPUSEM_INPUT];
    if (insn->meaning.op.code == SEM_CODE_MATRIX) {
        gpusem_matrix_cases(insn, seed, first, count, inputs);
        return GPUSEM_OK;
    }
    plan cases;
    make_plan(insn, &cases);
    for (size_t i = 0; i < count; i++) {
        uint64_t *values = inputs + i * slots;
        const size_t skipped = slots_skipped(insn);
        for (size_t slot = 0; slot <= skipped; slot++)
            make_case(&cases, seed, first + i + (skipped - slot) * 37, values + slot);
        for (size_t slot = 2; insn->meaning.atomic_count > 1 && slot < slots; slot += 2) {
            uint64_t pair[2];
            make_case(&cases, seed, first + i + slot * 37, pair);
            memcpy(values + slot, pair, (slots - slot < 2 ? 1 : 2) * sizeof *pair);
        }
        if (sem_is_warp_wide(cases.op))
            gpusem_shape_warp_case(insn, seed, first + i, values);
    }
    return GPUSEM_OK;
}

uint64_t gpusem_case_count(const gpusem_insn *insn)
{
    if (!insn)
        return 0;
    if (insn->meaning.op.code == SEM_CODE_MATRIX)
        return 0;
    plan cases;
    make_plan(insn, &cases);
    return 2 * cases.structured;
}
