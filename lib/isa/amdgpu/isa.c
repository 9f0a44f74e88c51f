/* Takes a GCN draft from its operands to its bits, and back to operands in their one spelling. */
#include "lib/isa/amdgpu/gcn.h"

const gpusem_type *gpusem_gcn_type(const char *name)
{
    const gpusem_type *type = gpusem_gcn_tables.types;
    while (strcmp(type->name, name) != 0)
        type++;
    return type;
}

static gpusem_status check_part(const gpusem_target *target, const draft_operand *operand,
                                gpusem_error *error)
{
    (void)target;
    if (operand->kind == GPUSEM_OPERAND_SINK || operand->selector.text ||
        (operand->flags & (GPUSEM_OPERAND_NOT | GPUSEM_OPERAND_REUSE)))
        return FAIL(error, GPUSEM_ERROR_OPERAND, 0, "GCN has no sinks, selectors, inversions or reuse");
    if (operand->kind == GPUSEM_OPERAND_REGISTER && operand->value != 0)
        return FAIL(error, GPUSEM_ERROR_OPERAND, 0, "a GCN register takes no offset");
    return GPUSEM_OK;
}

static bool fits(const draft *written, const variant *chosen, misfit *where)
{
    machine_code unused;
    return gpusem_gcn_encode(written, chosen, &unused, where);
}

static gpusem_status complete(draft *written, const variant *chosen, meaning *result, gpusem_error *error)
{
    if (written->guard.name.text)
        return FAIL(error, GPUSEM_ERROR_OPERAND, 0, "GCN has no guards");
    misfit unused;
    if (!written->is_encoded)
        gpusem_gcn_encode(written, chosen, &written->code, &unused);
    for (size_t i = 0;
         (written->code.hidden & HIDES_VALUE) && !written->verbatim.length && i < written->operand_count; i++)
        written->verbatim =
            gpusem_gcn_is_symbol(written->operands[i].name) ? written->operands[i].name : (span){0};
    const gcn_view view = view_from(written->target, chosen, &written->code);
    written->code.size = gpusem_gcn_size(&view);
    gpusem_gcn_spell_operands(written, &view);
    gpusem_gcn_plan(&view, row_arguments(chosen->row), result);
    return result->packing == PACKING_DUAL ? gpusem_gcn_build_halves(written, &view, result, error)
                                           : GPUSEM_OK;
}

const isa gpusem_gcn_isa = {
    .tables = &gpusem_gcn_tables,
    .parse = gpusem_gcn_parse,
    .check_part = check_part,
    .decode = gpusem_gcn_decode,
    .scan = gpusem_gcn_scan,
    .sample = gpusem_gcn_sample,
    .fits = fits,
    .complete = complete,
    .print = gpusem_gcn_print,
    .connect = gpusem_gcn_connect,
    .list_accesses = gpusem_gcn_list_accesses,
    .take_apart = gpusem_gcn_take_apart,
    .field = gpusem_gcn_field,
    .act = gpusem_gcn_act,
    .describe_action = gpusem_gcn_describe_action,
    .open_reader = gpusem_gcn_open_reader,
    .read_next = gpusem_gcn_read_next,
    .free_reader = gpusem_gcn_free_reader,
};
