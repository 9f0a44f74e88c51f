/* What the settings of MFMA, SMFMAC, WMMA and SWMMAC mean, and how many ports their operands have. */
#include "lib/core/wave_fragments.h"
#include "lib/isa/amdgpu/gcn.h"

enum {
    LISTS_A = 1, /* the bits of a list such as neg_lo */
    LISTS_B = 2,
    LISTS_C = 4,
};

unsigned gpusem_gcn_matrix_ports(const gcn_view *view, const table_parameter *parameter)
{
    if (parameter_field(parameter)->kind != FIELD_CODED || (parameter->flags & GPUSEM_PARAMETER_IMPLICIT))
        return 0;
    const unsigned count = gpusem_gcn_coded(view, parameter).count;
    return count ? (count + 1) / 2 : 1;
}

/* The forms whose A has no type of its own take both types from cbsz and blgp. */
static void plan_types(const gcn_view *view, sem_op *op)
{
    static const uint8_t types[] = {SEM_TYPE_E4M3, SEM_TYPE_E5M2, SEM_TYPE_E2M3, SEM_TYPE_E3M2,
                                    SEM_TYPE_E2M1};
    const uint32_t a = gpusem_gcn_setting(view, ROLE_CBSZ);
    const uint32_t b = gpusem_gcn_setting(view, ROLE_BLGP);
    if (a >= sizeof types || b >= sizeof types) {
        op->code = SEM_CODE_NONE;
        return;
    }
    op->a = types[a];
    op->b = types[b];
}

/* Nothing says what values do that the manuals do not allow. */
static void plan_broadcasts(const gcn_view *view, meaning *result)
{
    const uint32_t cbsz = gpusem_gcn_setting(view, ROLE_CBSZ);
    const uint32_t abid = gpusem_gcn_setting(view, ROLE_ABID);
    const uint32_t blgp = gpusem_gcn_setting(view, ROLE_BLGP);
    const bool broadcasts = 1U << cbsz <= result->blocks && result->op.a != SEM_TYPE_F64;
    result->cbsz = broadcasts ? (uint8_t)cbsz : 0;
    result->selector = (uint8_t)abid;
    result->blgp = result->permutes_b ? (uint8_t)blgp : 0;
    if (result->cbsz != cbsz || abid >> cbsz || result->blgp != blgp)
        result->op.doubt = SEM_DOUBT_EVERYTHING;
}

/* neg_lo is for the even products' factors and neg_hi for the odd ones', but for C they negate it and take
 * its magnitude. f64's neg is for all. gfx1201 was seen to ignore both with 8-bit floats. */
static void plan_signs(const gcn_view *view, meaning *result)
{
    sem_op *op = &result->op;
    const uint32_t all = gpusem_gcn_setting(view, ROLE_NEG);
    const uint32_t low = all | gpusem_gcn_setting(view, ROLE_NEG_LO);
    const uint32_t high = gpusem_gcn_setting(view, ROLE_NEG_HI);
    if (!sem_is_float(op->a)) {
        op->a = low & LISTS_A ? signed_type(op->a) : op->a;
        op->b = low & LISTS_B ? signed_type(op->b) : op->b;
        op->clamp = gpusem_gcn_setting(view, ROLE_CLAMP) ? SEM_CLAMP_RANGE : SEM_CLAMP_NONE;
    } else if (sem_format_of(op->a)->storage > 8) {
        result->negated_products = (uint8_t)(__builtin_parity(low & (LISTS_A | LISTS_B)) |
                                             __builtin_parity((high | all) & (LISTS_A | LISTS_B)) << 1);
        result->addend_signs =
            (low & LISTS_C ? GPUSEM_OPERAND_NEGATE : 0) | (high & LISTS_C ? GPUSEM_OPERAND_ABSOLUTE : 0);
    } else if (low | high) {
        op->doubt = SEM_DOUBT_EVERYTHING;
    }
}

void gpusem_gcn_plan_matrix(const gcn_view *view, meaning *result)
{
    sem_op *op = &result->op;
    op->n = op->m;
    op->c = op->d;
    op->inputs = op->outputs = 0;
    if (!op->a)
        plan_types(view, op);
    else if (result->fragments == FRAGMENTS_REPEATED)
        result->selector = gpusem_gcn_setting(view, ROLE_OP_SEL) & LISTS_C ? 1 : 0;
    else if (result->fragments == FRAGMENTS_SHARED)
        result->selector = (uint8_t)gpusem_gcn_setting(view, ROLE_INDEX_KEY);
    else if (op->sparse) /* abid picks a set of indices, unless cbsz is set */
        result->selector =
            gpusem_gcn_setting(view, ROLE_CBSZ) % 4 ? 0 : (uint8_t)gpusem_gcn_setting(view, ROLE_ABID);
    else
        plan_broadcasts(view, result);
    if (op->code == SEM_CODE_NONE)
        return;
    plan_signs(view, result);
    for (size_t i = 0; i < view->form->parameter_count; i++) {
        const table_parameter *each = &form_parameters(view->form)[i];
        const uint8_t ports = (uint8_t)gpusem_gcn_matrix_ports(view, each);
        if (each->flags & GPUSEM_PARAMETER_READ)
            result->extra_inputs += ports;
        if (each->flags & GPUSEM_PARAMETER_WRITE)
            result->extra_outputs += ports;
        /* No source confirms which bits of a constant are the scale. */
        if (each->role >= ROLE_F && each->role <= ROLE_G && gpusem_gcn_coded(view, each).kind == TAKES_INLINE)
            op->doubt = SEM_DOUBT_EVERYTHING;
    }
}

/* Plain bits, where no type fills the slot with these elements. */
static const gpusem_type *type_in_slot(const insn_port *port, unsigned element)
{
    const bool is_pair = port->slot_bits == 64;
    return gpusem_gcn_type(element == SEM_TYPE_F64    ? "f64"
                           : element == SEM_TYPE_F32  ? (is_pair ? "f32x2" : "f32")
                           : element == SEM_TYPE_F16  ? (is_pair ? "f16x4" : "f16x2")
                           : element == SEM_TYPE_BF16 ? (is_pair ? "bf16x4" : "bf16x2")
                                                      : (is_pair ? "b64" : "b32"));
}

void gpusem_gcn_shape_matrix_port(const gcn_view *view, const sem_op *op, insn_port *port)
{
    const enum role role = form_parameters(view->form)[port->parameter].role;
    const unsigned sum_bits = sem_format_of(op->d)->storage;
    port->bits = port->slot_bits;
    if (role == ROLE_F || role == ROLE_G) {
        /* op_sel and op_sel_hi pick a register's byte. A constant is an f32, whose exponent is the scale. */
        const unsigned low = gpusem_gcn_setting(view, ROLE_OP_SEL) >> (role - ROLE_F) & 1;
        const unsigned high = gpusem_gcn_setting(view, ROLE_OP_SEL_HI) >> (role - ROLE_F) & 1;
        port->type = gpusem_gcn_type("ue8m0x4");
        if (port->slot == NO_SLOT)
            port->operand.value >>= 23;
        else
            port->operand.select = (bit_field){(uint8_t)(8 * low + 16 * high), 8};
    } else if (port->slot == NO_SLOT && sum_bits < 64) {
        /* A constant C is in every element. */
        port->operand.value = (port->operand.value & sem_ones(sum_bits)) * (UINT64_MAX / sem_ones(sum_bits));
    } else if (port->slot != NO_SLOT && !(role == ROLE_C && op->sparse)) {
        port->type = type_in_slot(port, role == ROLE_A ? op->a : role == ROLE_B ? op->b : op->d);
    }
}
