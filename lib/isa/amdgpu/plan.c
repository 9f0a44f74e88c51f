/* What an instruction's operands and its chip add to the operation of its row, before it has ports. */
#include "lib/isa/amdgpu/gcn.h"

/* s_getreg_b32 and its kin, which have effects, take MODE as data. */
bool gpusem_gcn_takes_mode(const gcn_view *view)
{
    const table_parameter *mode = parameter_in_role(view->form, ROLE_MODE);
    return mode && gpusem_gcn_is_in_use(view, mode) && !(view->meaning->effects & EFFECT_OTHER);
}

/* The instructions that swap have both registers among their sources. */
bool gpusem_gcn_takes_old(const gcn_view *view)
{
    const sem_op *op = &view->meaning->op;
    return !(op->code == SEM_CODE_MOVE && op->outputs == 2) &&
           gpusem_gcn_survives(view, form_parameters(view->form));
}

const enum role *gpusem_gcn_lane_roles(const gcn_view *view)
{
    static const enum role one[] = {ROLE_LANE, ROLE_NONE};
    static const enum role by_lane[] = {ROLE_B, ROLE_NONE};
    static const enum role by_row[] = {ROLE_B, ROLE_C, ROLE_NONE};
    const meaning *of = view->meaning;
    if (of->lane_pattern == SEM_DPP_SELECT_IN_ROW || of->lane_pattern == SEM_DPP_SELECT_ACROSS_ROWS)
        return parameter_in_role(view->form, ROLE_C) ? by_row : by_lane;
    return of->crossing == SEM_CROSSING_READ || of->crossing == SEM_CROSSING_WRITE ? one : one + 1;
}

static void plan_result(const gcn_view *view, meaning *result)
{
    sem_op *op = &result->op;
    const table_parameter *factor = parameter_in_role(view->form, ROLE_OMOD);
    const bool clamps = gpusem_gcn_setting(view, ROLE_CLAMP);
    if (sem_is_float(op->d)) {
        op->output_power =
            factor ? name_of(parameter_field(factor), number_at(view->bits, parameter_field(factor)))->power
                   : 0;
        op->output_clamp = clamps;
    } else if (clamps && result->saturable) {
        op->clamp = SEM_CLAMP_EXACT;
    }
    /* Nothing says what clamp does to other integers, to an SDWA part of one, or to converted pairs and small
     * floats. */
    const bool is_part = parameter_in_role(view->form, ROLE_DST_SEL) &&
                         gpusem_gcn_selection(view, form_parameters(view->form)).width;
    const bool is_pair = (op->code == SEM_CODE_CONVERT && op->inputs > 1) || op->code == SEM_CODE_SMALL_FLOAT;
    if ((clamps && !sem_is_float(op->a) && !sem_is_float(op->d) && (is_part || !result->saturable)) ||
        (is_pair && sem_has_finish(op)))
        op->doubt = SEM_DOUBT_EVERYTHING;
}

/* An inline constant of 16 bits is only known where it is a float's, or an integer, and in the low half. SDWA
 * is only known to pick whole small floats. */
static bool is_in_doubt(const gcn_view *view, const table_parameter *parameter, coded found)
{
    const gpusem_type *type = parameter_type(parameter);
    const sem_op *op = &view->meaning->op;
    /* LLVM and the manuals differ on whether a dot product repeats a constant in both halves. */
    if (op->code == SEM_CODE_FLOAT_DOT && type->elements > 1)
        return found.kind == TAKES_INLINE && found.code != CODE_ZERO;
    if (found.kind == TAKES_INLINE && type->bits == 16)
        return (is_inline_float(found.code) && type->kind != GPUSEM_TYPE_FLOAT) ||
               (found.code != CODE_ZERO && gpusem_gcn_selection(view, parameter).first >= 16);
    if (view->meaning->packing != PACKING_SMALL || parameter->role != ROLE_A)
        return false;
    const unsigned width = gpusem_gcn_selection(view, parameter).width;
    return width && width != op->elements * sem_format_of(op->a)->storage;
}

static void count_ports(const gcn_view *view, const table_argument *arguments, meaning *result)
{
    unsigned inputs = (unsigned)gpusem_gcn_takes_mode(view) + gpusem_gcn_takes_old(view);
    for (const enum role *role = gpusem_gcn_lane_roles(view); *role; role++)
        inputs++;
    for (unsigned i = 0; i < result->op.inputs; i++)
        inputs += gpusem_gcn_ports_of(view, &arguments[i]) - 1;
    result->extra_inputs = (uint8_t)inputs;
    result->extra_outputs += (uint8_t)(gpusem_gcn_ports_of(view, &arguments[result->op.inputs]) - 1);
}

/* Some hardware registers and messages step, though they compute nothing. */
static void plan_by_name(const gcn_view *view, const table_field *field, meaning *result)
{
    if (field->style != STYLE_HWREG && field->style != STYLE_MESSAGE_ID)
        return;
    const uint32_t given = number_at(view->bits, field);
    const table_name *named = name_of(field, field->style == STYLE_HWREG ? given % 64 : given);
    const bool has_result = form_parameters(view->form)->flags & GPUSEM_PARAMETER_WRITE;
    if (named && has_result && named->clock_word)
        result->action = ACTION_GET_CLOCK;
    else if (named && !has_result && named->is_idle && (field->style == STYLE_HWREG || result->action))
        result->action = ACTION_IDLE;
    else
        result->action = ACTION_NONE;
}

void gpusem_gcn_plan(const gcn_view *view, const table_argument *arguments, meaning *result)
{
    sem_op *op = &result->op;
    for (const table_parameter *each = form_parameters(view->form);
         each < form_parameters(view->form) + view->form->parameter_count; each++) {
        const coded found =
            parameter_field(each)->kind == FIELD_CODED ? gpusem_gcn_coded(view, each) : (coded){0};
        result->effects |= found.kind == TAKES_LDS ? EFFECT_LOAD : EFFECT_NONE;
        if (found.kind == TAKES_LDS || (!gpusem_gcn_is_in_use(view, each) && !result->mode_for_omod))
            op->code = SEM_CODE_NONE;
        if (parameter_field(each)->kind == FIELD_NUMBER)
            plan_by_name(view, parameter_field(each), result);
        /* gpusem_warp does not model XNACK_MASK, which the hardware sets when an access has to be replayed,
         * nor the order of pixels. */
        if (found.kind == TAKES_SCALAR &&
            (found.first / 2 == GPUSEM_SCALAR_XNACK_MASK / 2 || found.first == GPUSEM_SCALAR_POPS_WAVE)) {
            op->code = SEM_CODE_NONE;
            result->action = ACTION_NONE;
        }
        if (is_in_doubt(view, each, found))
            op->doubt = SEM_DOUBT_EVERYTHING;
    }
    /* The ports move a source between lanes, or count the lanes below, but not both. */
    if (result->crossing == SEM_CROSSING_POSITION && result->words == 3)
        op->code = SEM_CODE_NONE;
    if (op->code == SEM_CODE_NONE) {
        op->inputs = op->outputs = result->extra_outputs = 0;
        return;
    }
    if (op->code == SEM_CODE_MATRIX) {
        gpusem_gcn_plan_matrix(view, result);
        return;
    }
    op->has_overflow_mode = view->arch->has_overflow_mode;
    op->lacks_ieee_mode = view->arch->lacks_ieee_mode;
    if (parameter_in_role(view->form, ROLE_BITOP3))
        op->table = (uint8_t)gpusem_gcn_setting(view, ROLE_BITOP3);
    gpusem_gcn_plan_packing(view, op);
    plan_result(view, result);
    if (view->code->hidden & HIDES_VALUE)
        op->doubt = SEM_DOUBT_EVERYTHING;
    count_ports(view, arguments, result);
}
