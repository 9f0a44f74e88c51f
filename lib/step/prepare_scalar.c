/* Finds the scalar instructions that scalar.h runs, and fills in their records. */
#include "lib/step/prepared.h"

static bool is_words(const insn_port *port)
{
    return port->slot != NO_SLOT && port->home == HOME_UNIFORM && !port->displacement.width &&
           port->bits >= 32 && port->bits == port->slot_bits;
}

static bool is_scc(const insn_port *port)
{
    return port->slot != NO_SLOT && port->number == GPUSEM_SCALAR_SCC && !port->flip;
}

/* False for an operation that has no kind. Only logic and shifts have SCC say whether the result is zero. */
static bool find_kind(const sem_op *op, scalar_record *made)
{
    const bool is_word = sem_format_of(op->a)->storage == 32;
    const bool overflows = op->flag == SEM_FLAG_OVERFLOW;
    made->is_signed = sem_format_of(op->a)->is_signed;
    switch (op->code) {
    case SEM_CODE_MOVE:
        made->kind = SCALAR_MOVE;
        return op->inputs == 1;
    case SEM_CODE_IADD:
    case SEM_CODE_ISUB:
        made->kind = overflows ? SCALAR_SIGNED_ADD : SCALAR_ADD;
        made->detail = overflows ? op->code == SEM_CODE_ISUB : op->carry_in;
        return overflows ? is_word && !op->carry_in
                         : op->code == SEM_CODE_IADD && (is_word || !op->carry_out);
    case SEM_CODE_IMAD:
        made->kind = SCALAR_MULTIPLY;
        return op->inputs == 2 && op->part == SEM_PART_LOW;
    case SEM_CODE_SELECT:
        made->kind = SCALAR_SELECT;
        return true;
    case SEM_CODE_COMPARE:
        made->kind = SCALAR_COMPARE;
        made->detail = op->relation;
        return is_word || !made->is_signed;
    case SEM_CODE_LOGIC:
        made->kind = SCALAR_LOGIC;
        made->detail = op->table;
        return true;
    case SEM_CODE_SHIFT_LEFT:
    case SEM_CODE_SHIFT_RIGHT:
        made->kind = op->code == SEM_CODE_SHIFT_LEFT ? SCALAR_SHIFT_LEFT : SCALAR_SHIFT_RIGHT;
        return op->amount == SEM_AMOUNT_WRAP;
    default:
        return false;
    }
}

static bool add_sources(const gpusem_insn *insn, scalar_record *made)
{
    bool fits = true;
    for (unsigned i = 0; i < insn->port_counts[GPUSEM_INPUT]; i++) {
        const insn_port *port = &insn->inputs[i];
        if (i >= 2) {
            fits &= is_scc(port) && (made->kind == SCALAR_ADD || made->kind == SCALAR_SELECT);
        } else if (port->slot == NO_SLOT) {
            made->constants[i] = port->constant & sem_ones(port->bits);
        } else {
            fits &= is_words(port) && port->is_plain;
            made->sources[i] = (uint8_t)port->number;
            made->source_words[i] = port->bits / 32;
        }
    }
    return fits;
}

static bool add_results(const gpusem_insn *insn, scalar_record *made)
{
    bool fits = true;
    for (const insn_port *port = insn->outputs; port < insn->outputs + insn->port_counts[GPUSEM_OUTPUT];
         port++) {
        if (is_scc(port)) {
            made->sets_scc = true;
            fits &= has_modifier(port, SEM_MODIFIER_NOT_ZERO) == (made->kind >= SCALAR_LOGIC);
        } else if (has_modifier(port, SEM_MODIFIER_FROM_SOURCE)) {
            /* s_and_saveexec and its kin, unless they save EXEC to itself. */
            fits &= is_words(port) && port->operand.from == 1 && port->number < GPUSEM_SCALAR_EXEC;
            made->saved = (uint8_t)port->number;
            made->saved_words = port->bits / 32;
        } else {
            fits &= is_words(port) && port->is_plain && port == insn->outputs;
            made->result = (uint8_t)port->number;
            made->result_words = port->bits / 32;
        }
    }
    return fits;
}

bool gpusem_prepare_scalar(record *made)
{
    const gpusem_insn *insn = made->insn;
    const sem_op *op = &insn->meaning.op;
    made->scalar = (scalar_record){0};
    return arch_of(insn)->has_exec && insn->step_path == STEP_FAST_ONCE && !sem_is_float(op->a) &&
           !op->clamp && find_kind(op, &made->scalar) && add_sources(insn, &made->scalar) &&
           add_results(insn, &made->scalar);
}
