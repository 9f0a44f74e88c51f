/* The registers, constants and memory that an instruction's operands reach. */
#include "lib/access.h"
#include "lib/sass/sass.h"

static void add_registers(access_list *list, unsigned file, uint32_t first, uint32_t count, uint32_t flags)
{
    if (first != gpusem_constant_register(file) && count > 0)
        add_access(list, gpusem_register_name(file, first), file, first, count, flags);
}

static void add_keyword(access_list *list, const gpusem_insn *insn, const table_parameter *parameter,
                        uint32_t flags)
{
    const uint32_t number = (uint32_t)get_field(&insn->code.bits, parameter->place->at);
    const char *name = insn->operands[list->operand].name;
    if (is_predicate_file(parameter->file)) {
        for (uint32_t i = 0; i < gpusem_constant_register(parameter->file); i++)
            add_registers(list, parameter->file, i, insn->meaning.op.table >> i & 1,
                          flags | GPUSEM_ACCESS_IMPLICIT);
    } else if (parameter->file != GPUSEM_FILE_GENERAL && strcmp(name, "SRZ") != 0) {
        add_access(list, name, parameter->file, number, 1, flags);
    }
}

static void add_second_register(access_list *list, const machine_code *code, const table_place *place)
{
    const bool is_hidden = place->shown && !has_bit(&code->bits, place->shown);
    const uint32_t flags = GPUSEM_ACCESS_READ | (is_hidden ? GPUSEM_ACCESS_IMPLICIT : 0);
    if (is_hidden && (code->hidden & HIDES_DESCRIPTOR))
        add_access(list, "UR?", GPUSEM_FILE_UNIFORM, 0, 2, flags | GPUSEM_ACCESS_UNKNOWN);
    else if (place->second.width)
        add_registers(list, GPUSEM_FILE_UNIFORM, (uint32_t)get_field(&code->bits, place->second),
                      place->flags & PLACE_IS_PAIR ? 2 : 1, flags);
}

size_t gpusem_sass_list_accesses(const gpusem_insn *insn, gpusem_access *accesses)
{
    const sass_view view = view_of(insn);
    access_list list = {accesses, 0, 0};
    for (; list.operand < insn->chosen.form->parameter_count; list.operand++) {
        const table_parameter *parameter = &insn->chosen.form->parameters[list.operand];
        const table_place *place = parameter->place;
        const uint32_t flags = (parameter->flags & GPUSEM_PARAMETER_READ ? GPUSEM_ACCESS_READ : 0) |
                               (parameter->flags & GPUSEM_PARAMETER_WRITE ? GPUSEM_ACCESS_WRITE : 0);
        if (place->kind == PLACE_KEYWORD)
            add_keyword(&list, insn, parameter, flags);
        else if (place->kind != PLACE_NUMBER && place->at.width)
            add_registers(&list, parameter->file, register_at(view.bits, place),
                          gpusem_sass_register_count(&view, parameter), flags);
        if (place->kind == PLACE_CONSTANT)
            add_access(&list, insn->operands[list.operand].name, GPUSEM_FILE_CONSTANT,
                       (uint32_t)get_field(view.bits, place->second),
                       (gpusem_sass_type(&view, parameter)->bits + 31U) / 32, flags);
        if (place->kind == PLACE_ADDRESS)
            add_second_register(&list, &insn->code, place);
        if (place->kind == PLACE_ADDRESS ||
            (place->kind == PLACE_KEYWORD && insn->meaning.space == SPACE_TEXTURE))
            gpusem_add_memory_access(&list, &insn->meaning, list.operand == 0);
    }
    return list.count;
}
