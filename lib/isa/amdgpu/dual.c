/* VOPD: which two instructions may go together, and the two that a dual instruction is evaluated as. */
#include "lib/isa/amdgpu/gcn.h"

enum {
    MOST_INPUTS = 7, /* three of each half, and MODE */
    TEXT_BYTES = 256,
};

static size_t index_in_role(const gpusem_form *form, enum role role)
{
    const table_parameter *parameter = parameter_in_role(form, role);
    return parameter ? (size_t)(parameter - form_parameters(form)) : SIZE_MAX;
}

/* The addend is the result's register, if that is read. */
static size_t addend_of(const gpusem_form *form, enum role result, enum role addend)
{
    const bool is_read = parameter_in_role(form, result)->flags & GPUSEM_PARAMETER_READ;
    return index_in_role(form, is_read ? result : addend);
}

const char *gpusem_gcn_dual_fault(const gcn_view *view, const coded *operands, size_t *index)
{
    const gpusem_form *form = view->form;
    const size_t pairs[][3] = {
        {index_in_role(form, ROLE_A), index_in_role(form, ROLE_F), 4},
        {index_in_role(form, ROLE_B), index_in_role(form, ROLE_G), 4},
        {addend_of(form, ROLE_D, ROLE_C), addend_of(form, ROLE_E, ROLE_H), 2},
    };
    const bool are_moves = form->explicit_count == 4;
    for (size_t i = 0; i < 3 && !(are_moves && view->arch->dual_moves_share_banks); i++) {
        if (pairs[i][0] == SIZE_MAX || pairs[i][1] == SIZE_MAX)
            continue;
        const coded x = operands[pairs[i][0]];
        const coded y = operands[pairs[i][1]];
        *index = pairs[i][1];
        const bool is_shared = x.first == y.first && view->arch->dual_moves_share_banks;
        if (x.kind == TAKES_VECTOR && y.kind == TAKES_VECTOR && !is_shared &&
            x.first % pairs[i][2] == y.first % pairs[i][2])
            return i < 2 ? "is in the bank of the first half's source: their numbers have to differ modulo 4"
                         : "is in the bank of the first half's addend: one has to be even and one odd";
    }
    return NULL;
}

/* The half as an instruction of its own. Only gfx11 has a dot2acc, and only for f16, so that becomes the dot
 * product with an addend, whose op_sel_hi repeats an inline constant as dot2acc does. */
static void write_half(writer *out, const draft *written, span name, size_t first, size_t end)
{
    skip(&name, "v_dual_");
    const bool is_dot = skip(&name, "dot2acc");
    put(out, is_dot ? "v_dot2" : "v_");
    gpusem_write_span(out, name);
    for (size_t i = first; i < end; i++) {
        put(out, i == first ? " " : ", ");
        gpusem_write_span(out, written->operands[i].spelling);
    }
    if (!is_dot)
        return;
    const draft_operand *source = &written->operands[first + 1];
    const bool is_inline = source->kind == GPUSEM_OPERAND_IMMEDIATE &&
                           !memchr(source->spelling.text, 'x', source->spelling.length);
    put(out, ", ");
    gpusem_write_span(out, written->operands[first].spelling);
    put(out, is_inline ? " op_sel_hi:[0,1,1]" : "");
}

gpusem_status gpusem_gcn_build_halves(draft *written, const gcn_view *view, meaning *result,
                                      gpusem_error *error)
{
    const size_t bounds[] = {0, index_in_role(view->form, ROLE_E), view->form->explicit_count};
    span names = span_of(form_name(view->form));
    for (size_t i = 0; i < 2 && !(written->code.hidden & HIDES_VALUE); i++, skip(&names, "::")) {
        char text[TEXT_BYTES];
        write_half(&(writer){text, sizeof text, 0}, written, cut_at(&names, ":"), bounds[i], bounds[i + 1]);
        const gpusem_status status = gpusem_insn_parse(written->target, text, &written->halves[i], error);
        if (status != GPUSEM_OK) {
            gpusem_insn_free(written->halves[0]);
            return status;
        }
    }
    if (written->halves[0] && written->halves[0]->kernel && written->halves[1]->kernel) {
        result->extra_inputs = MOST_INPUTS;
        result->extra_outputs = 2;
        const sem_op *ops[] = {&written->halves[0]->meaning.op, &written->halves[1]->meaning.op};
        result->op.rounding = ops[0]->rounding ? ops[0]->rounding : ops[1]->rounding;
        result->op.flush = ops[0]->flush | ops[1]->flush;
    }
    return GPUSEM_OK;
}

/* The whole's parameter for a half's. Its implicit registers come after both halves' operands. */
static uint8_t parameter_in_whole(const gpusem_insn *insn, size_t half, const insn_port *port)
{
    const gpusem_form *form = insn->chosen.form;
    const table_parameter *own = &form_parameters(insn->halves[half]->chosen.form)[port->parameter];
    const size_t second = index_in_role(form, ROLE_E);
    const size_t count = half ? form->explicit_count - second : second;
    if (own->role == ROLE_MODE || own->role == ROLE_PREDICATE)
        return (uint8_t)index_in_role(form, own->role == ROLE_MODE ? ROLE_MODE : ROLE_VCC);
    return (uint8_t)(half * second + (port->parameter < count ? port->parameter : 0));
}

/* The slots are those of the first half, then those of the second, and last the MODE of both. */
void gpusem_gcn_connect_halves(gpusem_insn *insn)
{
    if (!insn->port_counts[GPUSEM_OUTPUT])
        return;
    insn_port *next = insn->inputs;
    insn_port mode = {.slot = NO_SLOT};
    uint8_t slots = 0;
    for (size_t half = 0; half < 2; half++) {
        const gpusem_insn *own = insn->halves[half];
        for (size_t i = 0; i < own->port_counts[GPUSEM_INPUT]; i++) {
            insn_port *port = i > 0 && i == own->wave.mode ? &mode : next++;
            *port = own->inputs[i];
            port->parameter = parameter_in_whole(insn, half, port);
            port->slot = port->slot == NO_SLOT ? NO_SLOT : (uint8_t)(port->slot + slots);
        }
        slots = (uint8_t)(slots + own->slot_counts[GPUSEM_INPUT] - (own->wave.mode != 0));
    }
    if (mode.slot != NO_SLOT) {
        mode.slot = slots++;
        insn->wave.mode = (uint8_t)(next - insn->inputs);
        *next++ = mode;
    }
    insn->port_counts[GPUSEM_INPUT] = (uint8_t)(next - insn->inputs);
    insn->slot_counts[GPUSEM_INPUT] = slots;
    insn->slot_counts[GPUSEM_OUTPUT] = 2;
    insn->outputs = next;
    for (uint8_t half = 0; half < 2; half++) {
        next[half] = *insn->halves[half]->outputs;
        next[half].parameter = parameter_in_whole(insn, half, &next[half]);
        next[half].slot = half;
    }
}
