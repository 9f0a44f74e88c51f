/* Assembles a wave's fragments into matrices, multiplies those, and distributes the result. Everything is
 * read before anything is written, because D may overlap any source. */
#include "lib/eval/matrix_wave.h"

#include "lib/eval/product.h"
#include "semantics/matrix.h"
#include "semantics/native/panels.h"
#include "semantics/native/scalar.h"

#ifdef GPUSEM_WITH_REFERENCE
#include "semantics/reference/reference.h"
#endif

enum {
    MOST_REGISTERS = 32,
    MOST_SUMS = MOST_REGISTERS * SEM_MAX_LANES,
    LEAST_COLUMNS = 8, /* that a kernel takes; a product of 4 x 4 gets zeros for the rest */
};

typedef enum task {
    TASK_NATIVE = GPUSEM_ENGINE_NATIVE,
    TASK_REFERENCE = GPUSEM_ENGINE_REFERENCE,
    TASK_GUARANTEE, /* D becomes the masks of its guaranteed bits */
} task;

typedef struct wave {
    /* The arrays of semantics/matrix.h, for one product after the other. */
    _Alignas(32) unsigned char factors[2][SEM_MATRIX_MAX_FACTOR_BYTES];
    uint32_t sums[MOST_SUMS], results[MOST_SUMS];
    uint8_t picks[SEM_MATRIX_MAX_LONG_FACTORS], scales[2][SEM_MAX_LANES];

    const gpusem_insn *insn;
    const lane_batch *batch;
    size_t first;                                  /* among the batch's lanes */
    unsigned lanes;                                /* that the caller has given; any others are zero */
    sem_op op;                                     /* with at least LEAST_COLUMNS */
    uint32_t words[MOST_REGISTERS][SEM_MAX_LANES]; /* of the operand in hand */
    uint32_t doubtful_rows;
} wave;

static void read_word(const wave *of, const char *base, ptrdiff_t stride, uint32_t *to)
{
    const char *const from = base + (ptrdiff_t)(of->batch->first + of->first) * stride;
    if (stride == sizeof *to)
        memcpy(to, from, of->lanes * sizeof *to);
    for (ptrdiff_t lane = 0; stride != sizeof *to && lane < of->lanes; lane++)
        memcpy(&to[lane], from + lane * stride, sizeof *to);
    memset(to + of->lanes, 0, (arch_of(of->insn)->lanes - of->lanes) * sizeof *to);
}

/* Fills in `words`. A constant is in each of the first `count`, or in each pair of them. */
static void read_operand(wave *of, enum role role, unsigned count)
{
    const gpusem_insn *insn = of->insn;
    for (const insn_port *port = insn->inputs; port < insn->outputs; port++) {
        if (form_parameters(insn->chosen.form)[port->parameter].role != role)
            continue;
        for (size_t i = 0; port->slot == NO_SLOT && i < count; i++)
            read_word(of, (const char *)&port->constant + i % 2 * sizeof(uint32_t), 0, of->words[i]);
        if (port->slot == NO_SLOT)
            return;
        const gpusem_source *from = &of->batch->inputs[port->slot];
        read_word(of, from->base, from->stride, of->words[2 * (size_t)port->element]);
        if (port->slot_bits == 64)
            read_word(of, from->high ? from->high : (const char *)from->base + sizeof(uint32_t), from->stride,
                      of->words[2 * port->element + 1]);
    }
}

static void write_word(const wave *of, char *base, ptrdiff_t stride, const uint32_t *from)
{
    char *const to = base + (ptrdiff_t)(of->batch->first + of->first) * stride;
    if (stride == sizeof *from)
        memcpy(to, from, of->lanes * sizeof *from);
    for (ptrdiff_t lane = 0; stride != sizeof *from && lane < of->lanes; lane++)
        memcpy(to + lane * stride, &from[lane], sizeof *from);
}

static void write_result(const wave *of)
{
    for (size_t i = 0; i < of->insn->port_counts[GPUSEM_OUTPUT]; i++) {
        const gpusem_destination *to = &of->batch->outputs[i];
        write_word(of, to->base, to->stride, of->words[2 * i]);
        write_word(of, to->high ? to->high : (char *)to->base + sizeof(uint32_t), to->stride,
                   of->words[2 * i + 1]);
    }
}

/* Where an element is in its array: the sum of its lane's part and its own. */
typedef struct indices {
    wave_fragment fragment;
    uint16_t of_lane[SEM_MAX_LANES], of_element[SEM_MAX_LANES];
} indices;

static unsigned index_of(const wave *of, const wave_fragment *fragment, unsigned lane, unsigned element)
{
    const sem_op *op = &of->op;
    const gpusem_place place = gpusem_wave_place(fragment, lane, element);
    if (fragment->role == GPUSEM_MATRIX_B)
        return (place.product * op->n + place.column) * op->k + place.row;
    return (place.product * op->m + place.row) *
               (fragment->role == GPUSEM_MATRIX_A ? sem_products(op) : op->n) +
           place.column;
}

static void find_indices(const wave *of, gpusem_matrix_role role, indices *found)
{
    found->fragment = gpusem_wave_fragment(&of->insn->meaning, arch_of(of->insn)->lanes, role);
    for (unsigned which = 0; which < 2; which++) {
        uint16_t *const parts = which ? found->of_element : found->of_lane;
        parts[0] = 0;
        for (unsigned bit = 1; bit < (which ? found->fragment.elements : found->fragment.distinct_lanes);
             bit *= 2) {
            const unsigned step = index_of(of, &found->fragment, which ? 0 : bit, which ? bit : 0);
            for (unsigned i = 0; i < bit; i++)
                parts[bit + i] = (uint16_t)(parts[i] + step);
        }
    }
}

static unsigned registers_of(const wave_fragment *fragment)
{
    return fragment->elements * fragment->element_bits / 32;
}

/* Between the words and an array, in units of `bytes`. Two 4-bit elements are neighbours in both. */
static inline __attribute__((always_inline)) void move_units(wave *of, const indices *at, size_t bytes,
                                                             unsigned char *array, bool is_result)
{
    const size_t width = at->fragment.element_bits;
    const size_t step = width == 4 ? 2 : 1;
    /* Of a 16-bit sum that has a word to itself. */
    const size_t half = width == 32 && bytes == 2 ? 2U * of->insn->meaning.selector : 0;
    const size_t lanes = at->fragment.distinct_lanes;
    for (size_t element = 0; element < at->fragment.elements; element += step) {
        unsigned char *const words =
            (unsigned char *)of->words[element * width / 32] + element * width % 32 / 8 + half;
        unsigned char *const first = array + (at->of_element[element] * bytes >> (step - 1));
        for (size_t lane = 0; lane < lanes; lane++) {
            unsigned char *const cell = first + (at->of_lane[lane] * bytes >> (step - 1));
            for (size_t part = 0; part * sizeof(uint32_t) < bytes; part++) {
                unsigned char *const own = words + part * sizeof of->words[0] + lane * sizeof(uint32_t);
                unsigned char *const other = cell + part * sizeof(uint32_t);
                memcpy(is_result ? own : other, is_result ? other : own,
                       bytes < sizeof(uint32_t) ? bytes : sizeof(uint32_t));
            }
        }
    }
}

static inline __attribute__((always_inline)) void move(wave *of, const indices *at, void *array,
                                                       bool is_result)
{
    switch (sem_format_of(element_type_of(&of->op, at->fragment.role))->storage) {
    case 64:
        move_units(of, at, 8, array, is_result);
        break;
    case 32:
        move_units(of, at, 4, array, is_result);
        break;
    case 16:
        move_units(of, at, 2, array, is_result);
        break;
    default:
        move_units(of, at, 1, array, is_result);
    }
}

static void gather(wave *of, const indices *at, void *array)
{
    if (at->fragment.element_bits != 6) {
        move(of, at, array, false);
        return;
    }
    for (size_t element = 0; element < at->fragment.elements; element++) {
        const uint32_t *low = of->words[element * 6 / 32];
        const uint32_t *high = of->words[(element * 6 + 5) / 32];
        for (size_t lane = 0; lane < at->fragment.lanes; lane++)
            ((uint8_t *)array)[at->of_element[element] + at->of_lane[lane]] =
                ((uint64_t)high[lane] << 32 | low[lane]) >> element * 6 % 32 & 63;
    }
}

/* The lane that cbsz and abid make a lane of A read, or blgp one of B. */
static unsigned source_lane(const meaning *of, gpusem_matrix_role role, unsigned lane)
{
    /* For each 16 lanes, which 16 they read. */
    static const uint8_t groups[][4] = {{0, 1, 2, 3}, {0, 1, 0, 1}, {2, 3, 2, 3}, {1, 2, 3, 0},
                                        {0, 0, 0, 0}, {1, 1, 1, 1}, {2, 2, 2, 2}, {3, 3, 3, 3}};
    if (role == GPUSEM_MATRIX_B)
        return groups[of->blgp][lane / 16] * 16U + lane % 16;
    const unsigned shared = ((1U << of->cbsz) - 1) * of->op.m;
    return (lane & ~shared) | (of->selector * (unsigned)of->op.m & shared);
}

static void permute(wave *of, const wave_fragment *fragment)
{
    for (size_t i = 0; i < registers_of(fragment); i++) {
        uint32_t before[SEM_MAX_LANES];
        memcpy(before, of->words[i], sizeof before);
        for (unsigned lane = 0; lane < SEM_MAX_LANES; lane++)
            of->words[i][lane] = before[source_lane(&of->insn->meaning, fragment->role, lane)];
    }
}

/* `cleared` and `flipped` have a bit for the even elements' signs, and one for the odd ones'. */
static void change_signs(wave *of, const wave_fragment *fragment, unsigned cleared, unsigned flipped)
{
    const unsigned bits = sem_format_of(element_type_of(&of->op, fragment->role))->storage;
    const uint32_t odd = UINT32_C(1) << 31;
    const uint32_t even = bits == 16 ? odd >> 16 : odd;
    const uint32_t clear = (cleared & 1 ? even : 0) | (cleared & 2 ? odd : 0);
    const uint32_t flip = (flipped & 1 ? even : 0) | (flipped & 2 ? odd : 0);
    for (size_t i = bits / 64; (clear | flip) && i < registers_of(fragment); i += 1 + bits / 64) {
        for (size_t lane = 0; lane < fragment->lanes; lane++)
            of->words[i][lane] = (of->words[i][lane] & ~clear) ^ flip;
    }
}

static bool are_copies_equal(const wave *of, const wave_fragment *fragment)
{
    const size_t repeated = fragment->lanes - fragment->distinct_lanes;
    bool are_equal = true;
    for (size_t i = 0; i < registers_of(fragment); i++)
        are_equal &=
            memcmp(of->words[i], of->words[i] + fragment->distinct_lanes, repeated * sizeof(uint32_t)) == 0;
    return are_equal;
}

/* Each stored element of A has two bits in its lane's index register, for its place among four k. Those of a
 * pair have to ascend. */
static void read_picks(wave *of, const indices *at)
{
    const unsigned count = sem_products(&of->op);
    const unsigned bits = 2 * at->fragment.elements;
    read_operand(of, ROLE_C, 1);
    for (size_t lane = 0; lane < at->fragment.distinct_lanes; lane++) {
        uint32_t places = of->words[0][lane] >> of->insn->meaning.selector * bits % 32;
        for (size_t element = 0; element < at->fragment.elements; element++, places >>= 2) {
            const unsigned index = at->of_lane[lane] + at->of_element[element];
            of->picks[index] = (uint8_t)((index & (count - 1)) / 2 * 4 + places % 4);
            if (element % 2 == 0 && places % 4 >= places / 4 % 4)
                of->doubtful_rows |= UINT32_C(1) << index / count;
        }
    }
}

/* Each group of lanes has the scales of one block, in the byte that the port selects. */
static void read_scales(wave *of, enum role role, uint8_t *scales)
{
    const insn_port *port = of->insn->outputs - 1 - (role == ROLE_F);
    const size_t count = sem_scales(&of->op);
    read_operand(of, role, 1);
    for (size_t block = 0; block < count; block++) {
        for (size_t line = 0; line < of->op.m; line++)
            scales[line * count + block] =
                (uint8_t)(of->words[0][block * of->op.m + line] >> port->operand.select.first);
    }
}

static void read_factor(wave *of, gpusem_matrix_role role, task wanted)
{
    const meaning *settings = &of->insn->meaning;
    const bool is_a = role == GPUSEM_MATRIX_A;
    indices at;
    find_indices(of, role, &at);
    read_operand(of, is_a ? ROLE_A : ROLE_B, 0);
    if (wanted == TASK_GUARANTEE && settings->fragments == FRAGMENTS_REPEATED &&
        !are_copies_equal(of, &at.fragment))
        of->doubtful_rows = UINT32_MAX;
    if (is_a ? settings->cbsz : settings->blgp)
        permute(of, &at.fragment);
    if (is_a)
        change_signs(of, &at.fragment, 0, settings->negated_products);
    gather(of, &at, of->factors[role]);
    if (is_a && of->op.sparse)
        read_picks(of, &at);
    if (of->op.scale_type)
        read_scales(of, is_a ? ROLE_F : ROLE_G, of->scales[role]);
}

static void compute(const gpusem_insn *insn, const sem_op *op, task wanted, const void *const *in, void *d)
{
#ifdef GPUSEM_WITH_REFERENCE
    if (wanted == TASK_REFERENCE) {
        gpusem_ref_matrix(op, in, d);
        return;
    }
#endif
    if (wanted == TASK_GUARANTEE)
        gpusem_native_matrix_guaranteed(op, in, d);
    else
        insn->kernel(op, in, &d, 0);
}

/* The matrix call is faster than the instruction's kernel, where it has panels for the operation. */
static bool multiply_on_panels(wave *of)
{
    const sem_op *op = &of->op;
    const ptrdiff_t bytes = sem_format_of(op->a)->storage / 8;
    const ptrdiff_t scales = sem_scales(op);
    if (op->sparse || of->insn->meaning.blocks || sem_format_of(op->b)->storage != 8 * bytes ||
        !gpusem_native_panels(op, of->insn->target->level))
        return false;
    const gpusem_matrix matrices[] = {
        {of->factors[0], op->k * bytes, bytes},
        {of->factors[1], bytes, op->k * bytes},
        {of->sums, op->n * (ptrdiff_t)sizeof(float), sizeof(float)},
        {of->results, op->n * (ptrdiff_t)sizeof(float), sizeof(float)},
        {of->scales[0], scales, 1},
        {of->scales[1], 1, scales},
    };
    return gpusem_multiply(of->insn->target, op, GPUSEM_ENGINE_NATIVE, matrices, op->m, op->n, op->k) ==
           GPUSEM_OK;
}

/* As many rows at a time as a kernel takes. `rows` counts those of all products. */
static void multiply(wave *of, size_t rows, task wanted)
{
    sem_op op = of->op;
    const size_t count = sem_products(&op);
    const size_t row_bytes = (size_t)op.n * sem_format_of(op.d)->storage / 8;
    while (op.m * op.n > SEM_MATRIX_MAX_ELEMENTS || op.m * count > SEM_MATRIX_MAX_LONG_FACTORS)
        op.m /= 2;
    for (size_t row = 0; row < rows; row += op.m) {
        const void *const in[] = {
            of->factors[0] + row * count * sem_format_of(op.a)->storage / 8,
            of->factors[1] + row / of->op.m * op.n * op.k * sem_format_of(op.b)->storage / 8,
            (const char *)of->sums + row * row_bytes,
            of->picks + (op.sparse ? row * count : 0),
            of->scales[0] + row * sem_scales(&op),
            of->scales[1],
        };
        compute(of->insn, &op, wanted, in, (char *)of->results + row * row_bytes);
    }
    for (size_t row = 0; wanted == TASK_GUARANTEE && row < of->op.m; row++) {
        if (of->doubtful_rows >> row & 1)
            memset((char *)of->results + row * row_bytes, 0, row_bytes);
    }
}

static void run_wave(wave *of, task wanted)
{
    const meaning *settings = &of->insn->meaning;
    if (settings->op.n < LEAST_COLUMNS) {
        memset(of->factors[GPUSEM_MATRIX_B], 0, sizeof of->factors[0]);
        memset(of->sums, 0, sizeof of->sums);
    }
    of->doubtful_rows = 0;
    read_factor(of, GPUSEM_MATRIX_A, wanted);
    read_factor(of, GPUSEM_MATRIX_B, wanted);
    indices at;
    find_indices(of, GPUSEM_MATRIX_C, &at);
    read_operand(of, of->op.sparse ? ROLE_D : ROLE_C, registers_of(&at.fragment));
    change_signs(of, &at.fragment, settings->addend_signs & GPUSEM_OPERAND_ABSOLUTE ? 3 : 0,
                 settings->addend_signs & GPUSEM_OPERAND_NEGATE ? 3 : 0);
    gather(of, &at, of->sums);
    if (wanted != TASK_NATIVE || !multiply_on_panels(of))
        multiply(of, (size_t)at.fragment.products * of->op.m, wanted);
    /* The other half of each word stays as it was. */
    if (at.fragment.element_bits > sem_format_of(of->op.d)->storage) {
        read_operand(of, ROLE_D, 0);
        if (wanted == TASK_GUARANTEE)
            memset(of->words, 0xff, sizeof of->words);
    }
    move(of, &at, of->results, true);
    write_result(of);
}

static void run(const gpusem_insn *insn, const lane_batch *batch, task wanted)
{
    const unsigned lanes = arch_of(insn)->lanes;
    wave of;
    memset(of.words, 0, sizeof of.words);
    of.insn = insn;
    of.batch = batch;
    of.op = insn->meaning.op;
    of.op.n = of.op.n < LEAST_COLUMNS ? LEAST_COLUMNS : of.op.n;
    for (unsigned first = 0; first < batch->lanes; first += lanes) {
        of.first = first;
        of.lanes = batch->lanes - first < lanes ? batch->lanes - first : lanes;
        run_wave(&of, wanted);
    }
}

void gpusem_multiply_wave(const gpusem_insn *insn, gpusem_engine engine, lane_batch *batch)
{
    run(insn, batch, (task)engine);
}

void gpusem_guarantee_wave(const gpusem_insn *insn, const uint64_t *inputs, uint64_t *masks, unsigned lanes,
                           uint64_t active)
{
    const size_t input_count = insn->slot_counts[GPUSEM_INPUT];
    const size_t output_count = insn->slot_counts[GPUSEM_OUTPUT];
    const unsigned whole = lanes - lanes % arch_of(insn)->lanes;
    gpusem_source sources[SEM_MAX_OPERANDS];
    gpusem_destination destinations[SEM_MAX_OPERANDS];
    for (size_t i = 0; i < input_count; i++)
        sources[i] = (gpusem_source){&inputs[i], (ptrdiff_t)(input_count * sizeof *inputs), NULL};
    for (size_t i = 0; i < output_count; i++)
        destinations[i] = (gpusem_destination){&masks[i], (ptrdiff_t)(output_count * sizeof *masks), NULL};
    run(insn, &(lane_batch){.inputs = sources, .outputs = destinations, .lanes = whole}, TASK_GUARANTEE);
    for (size_t lane = 0; lane < whole; lane++) {
        if (!(active >> lane & 1))
            memset(&masks[lane * output_count], 0, output_count * sizeof *masks);
    }
}
