/* Lists the registers and memory that a GCN instruction reads and writes. */
#include "lib/core/access.h"

#include "lib/isa/amdgpu/gcn.h"

static uint32_t flags_of(const gcn_view *view, const table_parameter *parameter, coded found)
{
    const table_field *field = parameter_field(parameter);
    const bool is_written = (parameter->flags & GPUSEM_PARAMETER_WRITE) &&
                            (!(field->flags & FIELD_IS_RETURNS) || gpusem_gcn_returns(view));
    const bool survives = (parameter->flags & GPUSEM_PARAMETER_WRITE) && gpusem_gcn_survives(view, parameter);
    const bool is_masked = found.kind == TAKES_VECTOR && view->meaning->crossing < SEM_CROSSING_FIRST;
    return ((parameter->flags & GPUSEM_PARAMETER_READ) || survives ? GPUSEM_ACCESS_READ : 0) |
           (is_written ? GPUSEM_ACCESS_WRITE : 0) | (is_masked ? GPUSEM_ACCESS_CONDITIONAL : 0) |
           (is_written && (survives || (field->flags & FIELD_IS_PARTIAL)) ? GPUSEM_ACCESS_PARTIAL : 0) |
           ((parameter->flags & GPUSEM_PARAMETER_IMPLICIT) || found.kind == TAKES_LDS ? GPUSEM_ACCESS_IMPLICIT
                                                                                      : 0) |
           (field->flags & FIELD_IS_INDIRECT ? GPUSEM_ACCESS_INDIRECT : 0);
}

static gpusem_access access_to(const gcn_view *view, uint32_t index, coded found)
{
    return (gpusem_access){gpusem_gcn_name(view->arch, found, 0),
                           (gpusem_register_file)file_of(found),
                           found.first % FIRST_ACCUMULATOR,
                           found.count,
                           index,
                           flags_of(view, &form_parameters(view->form)[index], found)};
}

static size_t list_image_addresses(const gcn_view *view, uint32_t index, gpusem_access *accesses)
{
    coded members[MAX_IMAGE_ADDRESSES];
    const unsigned count =
        gpusem_gcn_image_list(view, parameter_field(&form_parameters(view->form)[index]), members);
    for (unsigned i = 0; i < count; i++) {
        accesses[i] = access_to(view, index, members[i]);
        /* The ray's origin and direction. */
        accesses[i].flags |= view->meaning->ray > RAY_USUAL && i / 2 == 1 ? GPUSEM_ACCESS_WRITE : 0;
    }
    return count;
}

size_t gpusem_gcn_list_operands(const gcn_view *view, const coded *operands, gpusem_access *accesses)
{
    access_list list = {accesses, 0, 0};
    size_t count = 0;
    for (uint32_t i = 0; i < view->form->parameter_count; i++) {
        const table_parameter *parameter = &form_parameters(view->form)[i];
        const coded found = operands[i];
        if (found.count == 0)
            continue;
        const bool may_be_idle = found.first == GPUSEM_SCALAR_MODE || found.first == GPUSEM_SCALAR_M0;
        if (parameter_field(parameter)->counted == COUNTED_IMAGE_LIST)
            count += list_image_addresses(view, i, accesses + count);
        else if (!may_be_idle || gpusem_gcn_is_in_use(view, parameter))
            accesses[count++] = access_to(view, i, found);
        if (found.kind == TAKES_LDS) {
            list = (access_list){accesses, count, i};
            gpusem_add_space_access(&list, SPACE_SHARED, EFFECT_LOAD);
            count = list.count;
        }
    }
    if (updates_by_mode(view->meaning))
        accesses[count++] = (gpusem_access){"mode",
                                            GPUSEM_FILE_SCALAR,
                                            GPUSEM_SCALAR_MODE,
                                            1,
                                            0,
                                            GPUSEM_ACCESS_READ | GPUSEM_ACCESS_IMPLICIT};
    list = (access_list){accesses, count, 0};
    if (view->meaning->space == SPACE_GLOBAL_TO_SHARED && parameter_in_role(view->form, ROLE_FLAT_SCRATCH))
        gpusem_add_space_access(&list, SPACE_LOCAL, EFFECT_LOAD);
    else if (view->meaning->space)
        gpusem_add_memory_access(&list, view->meaning, false);
    if (view->meaning->space >= SPACE_GLOBAL_TO_SHARED)
        gpusem_add_memory_access(&list, view->meaning, true);
    return list.count;
}

size_t gpusem_gcn_list_accesses(const gpusem_insn *insn, gpusem_access *accesses)
{
    const gcn_view view = view_of(insn);
    coded operands[TABLE_MAX_FIELDS];
    size_t unused = 0;
    gpusem_gcn_read_operands(&view, operands, &unused, &unused);
    return gpusem_gcn_list_operands(&view, operands, accesses);
}

void gpusem_gcn_take_apart(const gpusem_insn *insn, size_t index, gpusem_operand_parts *parts)
{
    static const struct {
        enum role role;
        gpusem_address_part part;
    } roles[] = {
        {ROLE_A, GPUSEM_ADDRESS_BASE},
        {ROLE_RESOURCE, GPUSEM_ADDRESS_RESOURCE},
        {ROLE_SCALAR_OFFSET, GPUSEM_ADDRESS_OFFSET},
        {ROLE_IMMEDIATE, GPUSEM_ADDRESS_OFFSET},
        {ROLE_OFFSET, GPUSEM_ADDRESS_OFFSET},
        {ROLE_OFFSET0, GPUSEM_ADDRESS_OFFSET},
        {ROLE_OFFSET1, GPUSEM_ADDRESS_OFFSET},
    };
    for (size_t i = 0; insn->meaning.space && i < sizeof roles / sizeof *roles; i++) {
        if (parameter_in_role(insn->chosen.form, roles[i].role) == parameter_behind(insn, index))
            parts->address_part = roles[i].part;
    }
}
