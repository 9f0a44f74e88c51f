/* The registers and memory that an instruction reaches. */
#include "lib/access.h"

#include "lib/gcn/gcn.h"

static uint32_t flags_of(const gcn_view *view, const table_parameter *parameter, coded found)
{
    const table_place *place = parameter->place;
    const bool is_written = (parameter->flags & GPUSEM_PARAMETER_WRITE) &&
                            (!(place->flags & PLACE_IS_RETURNS) || gpusem_gcn_setting(view, "glc"));
    const bool survives = gpusem_gcn_survives(view, parameter);
    const bool is_masked = found.kind == TAKES_VECTOR && view->meaning->crossing < CROSSING_FIRST;
    return ((parameter->flags & GPUSEM_PARAMETER_READ) || survives ? GPUSEM_ACCESS_READ : 0) |
           (is_written ? GPUSEM_ACCESS_WRITE : 0) | (is_masked ? GPUSEM_ACCESS_CONDITIONAL : 0) |
           (is_written && (survives || (place->flags & PLACE_IS_PARTIAL)) ? GPUSEM_ACCESS_PARTIAL : 0) |
           ((parameter->flags & GPUSEM_PARAMETER_IMPLICIT) || found.kind == TAKES_LDS ? GPUSEM_ACCESS_IMPLICIT
                                                                                      : 0) |
           (place->flags & PLACE_IS_INDIRECT ? GPUSEM_ACCESS_INDIRECT : 0);
}

size_t gpusem_gcn_list_accesses(const gpusem_insn *insn, gpusem_access *accesses)
{
    const gcn_view view = view_from(insn->target, &insn->chosen, &insn->code.bits);
    access_list list = {accesses, 0, 0};
    for (; list.operand < view.form->parameter_count; list.operand++) {
        const table_parameter *parameter = &view.form->parameters[list.operand];
        const coded found =
            parameter->place->kind == PLACE_CODED ? gpusem_gcn_coded(&view, parameter) : (coded){0};
        const unsigned file = found.kind == TAKES_VECTOR ? GPUSEM_FILE_VECTOR : GPUSEM_FILE_SCALAR;
        if (found.count > 0 && gpusem_gcn_is_in_use(&view, parameter))
            add_access(&list, gpusem_register_name(file, found.first), file, found.first, found.count,
                       flags_of(&view, parameter, found));
        if (found.kind == TAKES_LDS)
            gpusem_add_space_access(&list, SPACE_SHARED, EFFECT_LOAD);
    }
    list.operand = 0;
    gpusem_add_memory_access(&list, &insn->meaning, false);
    if (insn->meaning.space >= SPACE_GLOBAL_TO_SHARED)
        gpusem_add_memory_access(&list, &insn->meaning, true);
    return list.count;
}
