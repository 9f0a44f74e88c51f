/* Prepares an instruction that computes: picks its kernel, and finds a row or a stage for each operand. */
#include "lib/eval/eval.h"
#include "lib/step/prepared.h"

/* A record while its rows are added. */
typedef struct binding {
    builder *of;
    record *made;
    unsigned rows;
    bool is_on_rows; /* the kernel is a native_row_kernel */
    bool fits;
} binding;

static void add_row(binding *to, uintptr_t row)
{
    to->fits &= row && to->rows < RECORD_ROWS;
    if (to->fits)
        to->made->rows[to->rows++] = row;
}

static unsigned rows_of(const binding *in, const insn_port *port)
{
    return in->is_on_rows && port->bits == 64 ? 2 : 1;
}

static void add_registers(binding *to, const insn_port *port)
{
    for (unsigned i = 0; i < rows_of(to, port); i++)
        add_row(to, register_row(to->of, port->number + i));
}

static void add_stage(binding *to, enum stage_kind kind, const insn_port *port)
{
    operation_record *own = &to->made->operation;
    to->fits &= own->stage_count < RECORD_STAGES && (rows_of(to, port) == 1 || kind != STAGE_PORT);
    if (to->fits)
        own->stages[own->stage_count++] =
            (stage){(uint8_t)kind, (uint8_t)to->rows, (uint8_t)(port - to->made->insn->inputs)};
}

/* False if the pool is full. */
static bool add_constant(binding *to, const insn_port *port, uint64_t value)
{
    const bool is_pair = rows_of(to, port) == 2;
    const uintptr_t first =
        gpusem_pool_row(to->of, is_pair ? value & UINT32_MAX : value, is_pair ? 4 : port->bytes);
    const uintptr_t second = is_pair ? gpusem_pool_row(to->of, value >> 32, 4) : first;
    for (unsigned i = 0; first && second && i < rows_of(to, port); i++)
        add_row(to, i ? second : first);
    return first && second;
}

/* Its modifiers come to (value & ~clear ^ flip) + addend, on a whole word. */
static bool has_only_signs(const insn_port *port)
{
    const unsigned signs =
        SEM_MODIFIER_ABSOLUTE | SEM_MODIFIER_NEGATE | SEM_MODIFIER_NEGATE_HIGH | SEM_MODIFIER_INVERT;
    const sem_operand *operand = &port->operand;
    return port->bits == 32 && port->slot_bits == 32 && !(operand->modifiers & ~signs) &&
           !(operand->select.first | operand->select.width | operand->field.first | operand->field.width);
}

static void add_symbol(binding *to, const insn_port *port)
{
    const gpusem_insn *insn = to->made->insn;
    const uint64_t address = insn->target->isa->symbol_address(insn->module, port->number, 0, 0);
    const bool varies = address != insn->target->isa->symbol_address(insn->module, port->number, 1,
                                                                     to->of->block->in_clusters);
    if (varies || !add_constant(to, port, port_input(port, address)))
        to->fits = false;
}

static void add_special(binding *to, const insn_port *port)
{
    const gpusem_special special = gpusem_special_of(to->made->insn, port);
    to->fits &= port->is_plain && port->bits == 32;
    add_stage(to, STAGE_SPECIAL, port);
    add_row(to, (uintptr_t)gpusem_pool_add(to->of, &special, sizeof special));
}

/* A row kernel takes a predicate as a mask. */
static void add_mask(binding *to, const insn_port *port)
{
    to->fits &= port->slot == NO_SLOT || port->access == ACCESS_MASK ||
                (port->access == ACCESS_UNIFORM && port->home == HOME_UNIFORM);
    if (port->slot != NO_SLOT)
        add_stage(to, port->access == ACCESS_MASK ? STAGE_MASK : STAGE_UNIFORM_MASK, port);
    add_row(to, gpusem_pool_row(to->of, port->slot == NO_SLOT && port->constant ? UINT8_MAX : 0, 1));
}

static bool is_in_first_bank(const insn_port *port)
{
    return port->home == HOME_BANK && port->number >> 24 == 0 && port->number % port->slot_bytes == 0;
}

static void add_scalar_words(binding *to, const insn_port *port)
{
    for (unsigned i = 0; i < rows_of(to, port); i++) {
        add_stage(to, port->home == HOME_BANK ? STAGE_BANK_WORD : STAGE_UNIFORM_WORD, port);
        add_row(to, (uintptr_t)port->number * (port->home == HOME_BANK ? 1 : 4) + 4 * (uintptr_t)(i + 1));
    }
}

/* A packed pair of f32 in registers: op_sel only picks the rows, and signs are staged row by row. */
static void add_halves(binding *to, const insn_port *port)
{
    const unsigned low = port->operand.select.first / 32U + has_modifier(port, SEM_MODIFIER_SWAP_HALVES);
    const unsigned high = has_modifier(port, SEM_MODIFIER_BOTH_HALVES) ? low : 1 - low;
    if (port->flip)
        add_stage(to, STAGE_PAIR_SIGNS, port);
    add_row(to, register_row(to->of, port->number + low));
    add_row(to, register_row(to->of, port->number + high));
}

static void add_source(binding *to, const insn_port *port)
{
    const bool is_words = port->bits == 32 * rows_of(to, port);
    if (to->is_on_rows && port->bits == 1) {
        add_mask(to, port);
        return;
    }
    if (port->slot == NO_SLOT && add_constant(to, port, port->constant))
        return;
    if (port->access == ACCESS_UNIFORM && is_words && port->is_plain &&
        (port->home != HOME_BANK || is_in_first_bank(port))) {
        add_scalar_words(to, port);
        return;
    }
    if (port->slot != NO_SLOT && (port->home == HOME_SYMBOL || port->home == HOME_SPECIAL)) {
        (port->home == HOME_SYMBOL ? add_symbol : add_special)(to, port);
        return;
    }
    if (port->access == ACCESS_MODIFIED && rows_of(to, port) == 2 && port->operand.floats == 2 &&
        port->slot_bits == 64 && !port->clear) {
        add_halves(to, port);
        return;
    }
    to->fits &= port->access != ACCESS_NONE;
    if (port->access == ACCESS_UNIFORM && is_words)
        add_stage(to, port->home == HOME_BANK ? STAGE_BANK : STAGE_UNIFORM, port);
    else if (port->access == ACCESS_MODIFIED && has_only_signs(port))
        add_stage(to, STAGE_SIGNS, port);
    else if (port->access != ACCESS_WORDS && !(port->access == ACCESS_PAIR && to->is_on_rows))
        add_stage(to, STAGE_PORT, port);
    /* A stage replaces the row of what is not in the register file. */
    for (unsigned i = 0; i < rows_of(to, port); i++)
        add_row(to, register_row(to->of, port->home == HOME_LANES ? port->number + i : 0));
}

/* A kernel on arrays may overwrite a source with its first result. */
static void add_array_results(binding *to, const sem_op *op)
{
    operation_record *own = &to->made->operation;
    const insn_port *const outputs = to->made->insn->outputs;
    own->inputs = (uint8_t)to->rows;
    own->in_place = outputs->access == ACCESS_WORDS;
    own->outputs = (uint8_t)(op->outputs - own->in_place);
    to->fits &= op->outputs <= RECORD_RESULTS;
    for (const insn_port *port = outputs; port < outputs + op->outputs; port++) {
        to->fits &= port->access != ACCESS_NONE && port->access != ACCESS_UNIFORM;
        add_row(to, register_row(to->of, port == outputs && own->in_place ? port->number : 0));
    }
}

static void add_row_results(binding *to, const sem_op *op)
{
    operation_record *own = &to->made->operation;
    for (uint8_t i = 0; i < op->outputs; i++) {
        const insn_port *port = &to->made->insn->outputs[i];
        if (port->access == ACCESS_MASK)
            own->flag = i + 1;
        else if (port->access == ACCESS_WORDS || port->access == ACCESS_PAIR)
            add_registers(to, port);
        else
            to->fits = false;
    }
    own->in_place = (uint8_t)to->rows;
}

/* The runner gives these their rows. */
static void add_uniform_results(binding *to, const sem_op *op)
{
    operation_record *own = &to->made->operation;
    for (uint8_t i = 0; i < op->outputs; i++) {
        const insn_port *port = &to->made->insn->outputs[i];
        to->fits &= port->access == ACCESS_UNIFORM && port->is_plain && (port->bits == 1 || i == 0);
        own->flag = port->bits == 1 ? i + 1 : own->flag;
        for (unsigned k = 0; k < port->bits / 32U; k++)
            add_row(to, register_row(to->of, 0));
    }
    own->in_place = (uint8_t)to->rows;
}

static bool bind_kernel(builder *of, record *made, const sem_op *op, native_row_kernel *on_rows)
{
    const gpusem_insn *insn = made->insn;
    native_kernel *scoped = gpusem_native_shortcuts(op, insn->target->level).scoped;
    made->operation =
        (operation_record){.op = insn->wave.mode ? gpusem_pool_add(of, op, sizeof *op) : &insn->simplified};
    made->needs = (scoped ? scope_bit(op) : 0) | (insn->wave.mode ? NEEDS_MODE : 0U);
    binding bound = {of, made, 0, on_rows, made->operation.op};
    if (on_rows) {
        made->operation.on_rows = on_rows;
        (runs_once(&insn->meaning) ? add_uniform_results : add_row_results)(&bound, op);
    } else {
        made->operation.on_arrays = scoped ? scoped : insn->kernel;
    }
    for (unsigned i = 0; bound.fits && i < op->inputs; i++)
        add_source(&bound, &insn->inputs[i]);
    if (!on_rows)
        add_array_results(&bound, op);
    for (unsigned i = bound.rows; i < RECORD_ROWS; i++)
        made->rows[i] = gpusem_pool_row(of, 0, 4);
    return bound.fits;
}

/* Such as ULDC, which is a move whose source is in a bank. */
static bool prepare_constant_load(record *made)
{
    const gpusem_insn *insn = made->insn;
    const insn_port *from = insn->inputs;
    const insn_port *to = insn->outputs;
    if (insn->simplified.code != SEM_CODE_MOVE || insn->port_counts[GPUSEM_INPUT] != 1 ||
        insn->port_counts[GPUSEM_OUTPUT] != 1 || from->home != HOME_BANK || !from->is_plain ||
        to->slot == NO_SLOT || !to->is_plain || to->bits < 32)
        return false;
    made->access = (access_record){.offset = from->number & 0xffffff,
                                   .bank = from->number >> 24,
                                   .to_uniform = to->number,
                                   .span = to->bytes,
                                   .space = SPACE_CONST,
                                   .alignment = to->bytes};
    return true;
}

/* An instruction without a register among its sources, such as IMAD.MOV or HFMA2 on RZ, only moves a number.
 */
static bool prepare_constant_move(builder *of, record *made)
{
    static const sem_op move = {.code = SEM_CODE_MOVE,
                                .inputs = 1,
                                .outputs = 1,
                                .elements = 1,
                                .d = SEM_TYPE_U32,
                                .a = SEM_TYPE_U32};
    const gpusem_insn *insn = made->insn;
    if (insn->slot_counts[GPUSEM_INPUT] || insn->slot_counts[GPUSEM_OUTPUT] != 1 ||
        insn->outputs->access != ACCESS_WORDS)
        return false;
    uint64_t value = 0;
    insn->one_lane(insn, NULL, &value);
    made->operation = (operation_record){
        .on_rows = gpusem_native_bind_rows(&move, insn->target->level), .op = &move, .in_place = 1};
    made->rows[0] = register_row(of, insn->outputs->number);
    made->rows[1] = gpusem_pool_row(of, value, 4);
    return made->operation.on_rows && made->rows[1];
}

static bool reads_result_of(const gpusem_insn *later, const gpusem_insn *earlier)
{
    bool found = false;
    for (const insn_port *port = later->inputs; port < later->outputs; port++)
        found |=
            port->slot != NO_SLOT && port->home == HOME_LANES && port->number == earlier->outputs->number;
    return found;
}

/* The halves run one after the other, in an order in which the first spoils no source of the second. */
/* NOLINTNEXTLINE(misc-no-recursion): a half has no halves */
static enum record_kind prepare_dual(builder *of, record *made)
{
    gpusem_insn *const *halves = made->insn->halves;
    const bool is_reversed = reads_result_of(halves[1], halves[0]);
    record own[2] = {{.insn = halves[is_reversed]}, {.insn = halves[!is_reversed]}};
    if (reads_result_of(own[1].insn, own[0].insn))
        return RECORD_GENERAL;
    uint32_t needs = 0;
    for (record *each = own; each < own + 2; each++) {
        each->kind = (uint8_t)gpusem_prepare_operation(of, each);
        if (each->kind != RECORD_ROWS_KERNEL && each->kind != RECORD_OPERATION)
            return RECORD_GENERAL;
        needs |= each->needs | (suits_inner_loop(each) ? 0 : NEEDS_MORE);
    }
    made->halves = gpusem_pool_add(of, own, sizeof own);
    made->needs = needs;
    return made->halves ? RECORD_DUAL : RECORD_GENERAL;
}

/* NOLINTNEXTLINE(misc-no-recursion): a half has no halves */
enum record_kind gpusem_prepare_operation(builder *of, record *made)
{
    const gpusem_insn *insn = made->insn;
    const bool is_once = runs_once(&insn->meaning);
    const enum record_kind otherwise = insn->step_path == STEP_GENERAL ? RECORD_GENERAL
                                       : is_once                       ? RECORD_ONCE
                                                                       : RECORD_FAST;
    if (insn->step_path == STEP_FAST_ONCE && prepare_constant_load(made))
        return RECORD_LOAD_ONCE;
    if (gpusem_prepare_scalar(made))
        return RECORD_SCALAR;
    if (insn->halves[0] && insn->kernel)
        return prepare_dual(of, made);
    if (!insn->steps_lanewise || insn->meaning.extra_outputs ||
        insn->outputs->declared_bits > insn->outputs->bits)
        return otherwise;
    if (prepare_constant_move(of, made))
        return RECORD_ROWS_KERNEL;
    sem_op op = insn->simplified;
    if (insn->wave.mode)
        gpusem_apply_mode(&op, of->block->mode);
    if (sem_has_finish(&op))
        return otherwise;
    native_row_kernel *const on_rows = gpusem_native_bind_rows(&op, insn->target->level);
    if (on_rows && bind_kernel(of, made, &op, on_rows))
        return is_once ? RECORD_ONCE_ON_ROWS : RECORD_ROWS_KERNEL;
    return !is_once && bind_kernel(of, made, &op, NULL) ? RECORD_OPERATION : otherwise;
}
