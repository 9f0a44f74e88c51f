/* The lists of VOP3P: op_sel, op_sel_hi, neg_lo and neg_hi. What they mean depends on the row's `packing`. */
#include "lib/isa/amdgpu/gcn.h"

static bool is_listed(const gcn_view *view, enum role list, const table_parameter *source)
{
    return gpusem_gcn_setting(view, list) >> (source->role - ROLE_A) & 1;
}

static bool is_source(const table_parameter *parameter)
{
    return parameter->role >= ROLE_A && parameter->role <= ROLE_C;
}

/* The manuals give an inline constant only one half. A second half of zero is known, from compiled code, for
 * 16 bits. */
static bool takes_unknown_half(const gcn_view *view, const table_parameter *source)
{
    const coded found = gpusem_gcn_coded(view, source);
    if (found.kind != TAKES_INLINE || found.code == CODE_ZERO)
        return false;
    const bool is_high = is_listed(view, ROLE_OP_SEL, source);
    const bool has_second = is_listed(view, ROLE_OP_SEL_HI, source);
    if (view->meaning->packing == PACKING_MIXED)
        return is_high && has_second;
    return parameter_type(source)->bits == 64 &&
           (is_high || (has_second && view->meaning->packing == PACKING_PAIRS));
}

void gpusem_gcn_plan_packing(const gcn_view *view, sem_op *op)
{
    const enum packing packing = view->meaning->packing;
    uint32_t negations = gpusem_gcn_setting(view, ROLE_NEG_LO);
    if (packing == PACKING_MIXED)
        op->table = (uint8_t)gpusem_gcn_setting(view, ROLE_OP_SEL_HI);
    if (packing == PACKING_SIGNS) {
        op->a = negations & 1 ? signed_type(op->a) : op->a;
        op->b = negations & 2 ? signed_type(op->b) : op->b;
        negations &= ~3U;
    }
    /* The manuals allow negation only of floats. */
    if (!sem_is_float(op->a) && (negations || gpusem_gcn_setting(view, ROLE_NEG_HI)))
        op->doubt = SEM_DOUBT_EVERYTHING;
    for (size_t i = 0; i < view->form->parameter_count && parameter_in_role(view->form, ROLE_OP_SEL_HI);
         i++) {
        const table_parameter *each = &form_parameters(view->form)[i];
        if (is_source(each) && takes_unknown_half(view, each))
            op->doubt = SEM_DOUBT_EVERYTHING;
    }
}

static void unpack_pair(const gcn_view *view, const table_parameter *source, sem_operand *operand)
{
    const bool low = is_listed(view, ROLE_OP_SEL, source);
    const bool high =
        !parameter_in_role(view->form, ROLE_OP_SEL_HI) || is_listed(view, ROLE_OP_SEL_HI, source);
    const bool negates_low = is_listed(view, ROLE_NEG_LO, source);
    const unsigned width = parameter_type(source)->bits / 2U;
    set_float_signs(operand, negates_low ? GPUSEM_OPERAND_NEGATE : 0, width, 2);
    /* NEGATE takes both halves, so NEGATE_HIGH may have to undo one. */
    if (negates_low != is_listed(view, ROLE_NEG_HI, source))
        operand->modifiers |= SEM_MODIFIER_NEGATE_HIGH;
    operand->modifiers |= low == high ? SEM_MODIFIER_BOTH_HALVES : low ? SEM_MODIFIER_SWAP_HALVES : 0;
    operand->select.first = (uint8_t)(low && high ? width : 0);
}

/* An inline constant is then an f16 too. */
static void unpack_mixed_half(const gcn_view *view, const table_parameter *source, unsigned flags,
                              insn_port *port)
{
    const coded found = gpusem_gcn_coded(view, source);
    if (found.kind == TAKES_INLINE)
        port->operand.value = gpusem_gcn_constant(gpusem_gcn_type("f16"), found.code, 0);
    port->type = gpusem_gcn_type("f16");
    port->operand.select = (bit_field){is_listed(view, ROLE_OP_SEL, source) ? 16 : 0, 16};
    set_float_signs(&port->operand, flags, 16, 1);
}

void gpusem_gcn_unpack_source(const gcn_view *view, const table_parameter *parameter, unsigned flags,
                              insn_port *port)
{
    const enum packing packing = view->meaning->packing;
    if (!is_source(parameter))
        return;
    if (packing == PACKING_PAIRS && parameter_type(parameter)->elements == 2)
        unpack_pair(view, parameter, &port->operand);
    else if (view->meaning->op.code == SEM_CODE_FLOAT_DOT && parameter->role == ROLE_C && !flags)
        /* neg_hi is the magnitude in v_dot4, and does nothing in v_dot2, where LLVM sets it to negate. */
        set_float_signs(&port->operand,
                        (is_listed(view, ROLE_NEG_LO, parameter) ? GPUSEM_OPERAND_NEGATE : 0) |
                            (is_listed(view, ROLE_NEG_HI, parameter) && packing != PACKING_PAIRS
                                 ? GPUSEM_OPERAND_ABSOLUTE
                                 : 0),
                        parameter_type(parameter)->bits, 1);
    else if (packing == PACKING_WORDS)
        port->operand.select = (bit_field){is_listed(view, ROLE_OP_SEL, parameter) ? 32 : 0, 32};
    else if (packing == PACKING_MIXED && is_listed(view, ROLE_OP_SEL_HI, parameter))
        unpack_mixed_half(view, parameter, flags, port);
}
