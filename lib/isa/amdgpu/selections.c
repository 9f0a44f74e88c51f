/* The parts of registers that operands are: SDWA's selections, 16-bit halves, and the bytes of small floats.
 */
#include "lib/isa/amdgpu/gcn.h"

enum {
    UNUSED_PRESERVE = 2
};

bool gpusem_gcn_is_high(const gcn_view *view, const table_parameter *parameter)
{
    const table_field *field = parameter_field(parameter);
    return has_bit(view->bits, field->half) &&
           (!has_half_in_number(field) || gpusem_gcn_coded(view, parameter).kind == TAKES_VECTOR);
}

static const table_parameter *sdwa_selector(const gcn_view *view, const table_parameter *parameter)
{
    const enum role role = parameter->role == ROLE_D   ? ROLE_DST_SEL
                           : parameter->role == ROLE_A ? ROLE_SRC0_SEL
                           : parameter->role == ROLE_B ? ROLE_SRC1_SEL
                                                       : ROLE_NONE;
    return role && view->meaning->words == 2 ? parameter_in_role(view->form, role) : NULL;
}

/* A source's place is in the low entries of op_sel, and a result's in the high ones. */
static bit_field small_floats_in(const gcn_view *view, bool is_result)
{
    const sem_op *op = &view->meaning->op;
    const unsigned width =
        is_result ? (op->elements + (unsigned)sem_is_float(op->b)) * sem_format_of(op->d)->storage
                  : op->elements * sem_format_of(op->a)->storage;
    const table_parameter *op_sel = parameter_in_role(view->form, ROLE_OP_SEL);
    const unsigned places = 32 / width;
    unsigned place = gpusem_gcn_setting(view, ROLE_BYTE_SEL);
    if (op_sel && !parameter_in_role(view->form, ROLE_BYTE_SEL)) {
        const uint32_t entries = number_at(view->bits, parameter_field(op_sel));
        place = is_result ? entries * places >> number_width(parameter_field(op_sel)) : entries % places;
    }
    return (bit_field){(uint8_t)(place * width), (uint8_t)width};
}

bit_field gpusem_gcn_selection(const gcn_view *view, const table_parameter *parameter)
{
    const table_field *field = parameter_field(parameter);
    const table_parameter *selector = sdwa_selector(view, parameter);
    if (selector) {
        const table_name *chosen =
            name_of(parameter_field(selector), number_at(view->bits, parameter_field(selector)));
        return chosen ? chosen->bits : (bit_field){0};
    }
    const bool is_high = gpusem_gcn_is_high(view, parameter);
    const bool keeps = field->flags & FIELD_IS_KEEPS;
    if (is_high || (field->half && (parameter->flags & GPUSEM_PARAMETER_WRITE)))
        return (bit_field){is_high ? 16 : 0, 16};
    const bool is_small_source =
        parameter->role == ROLE_A && sem_format_of(view->meaning->op.a)->storage <= 8;
    if (view->meaning->packing == PACKING_SMALL && !field->half && (keeps || is_small_source))
        return small_floats_in(view, keeps);
    return keeps ? (bit_field){view->meaning->high_half ? 16 : 0, 16} : (bit_field){0};
}

bool gpusem_gcn_survives(const gcn_view *view, const table_parameter *parameter)
{
    const table_field *field = parameter_field(parameter);
    const meaning *of = view->meaning;
    if (!(parameter->flags & GPUSEM_PARAMETER_WRITE) || parameter->file != GPUSEM_FILE_VECTOR)
        return false;
    if (of->words == 3 && of->schedule < GPUSEM_SCHEDULE_SCALAR)
        return true; /* DPP, though the row may cross lanes in a way of its own */
    /* v_permlane64_b32 writes every active lane. */
    if ((field->flags & FIELD_IS_KEEPS) || field->half || of->crossing == SEM_CROSSING_WRITE ||
        (of->crossing == SEM_CROSSING_DPP && of->lane_pattern != SEM_DPP_OTHER_HALF))
        return true;
    return of->words == 2 && gpusem_gcn_setting(view, ROLE_DST_UNUSED) == UNUSED_PRESERVE &&
           gpusem_gcn_selection(view, parameter).width;
}
