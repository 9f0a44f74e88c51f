/* The registers, constants and memory that an instruction's operands reach. */
#include "lib/sass/sass.h"

typedef struct access_list {
    gpusem_access *items;
    size_t count;
    uint32_t operand;
} access_list;

static void add(access_list *list, const char *name, unsigned file, uint32_t first, uint32_t count,
                uint32_t flags)
{
    list->items[list->count++] =
        (gpusem_access){name, (gpusem_register_file)file, first, count, list->operand, flags};
}

static void add_registers(access_list *list, unsigned file, uint32_t first, uint32_t count, uint32_t flags)
{
    if (first != gpusem_constant_register(file) && count > 0)
        add(list, gpusem_register_name(file, first), file, first, count, flags);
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
        add(list, name, parameter->file, number, 1, flags);
    }
}

static void add_second_register(access_list *list, const machine_code *code, const table_place *place)
{
    const bool is_hidden = place->shown && !has_bit(&code->bits, place->shown);
    const uint32_t flags = GPUSEM_ACCESS_READ | (is_hidden ? GPUSEM_ACCESS_IMPLICIT : 0);
    if (is_hidden && (code->hidden & HIDES_DESCRIPTOR))
        add(list, "UR?", GPUSEM_FILE_UNIFORM, 0, 2, flags | GPUSEM_ACCESS_UNKNOWN);
    else if (place->second.width)
        add_registers(list, GPUSEM_FILE_UNIFORM, (uint32_t)get_field(&code->bits, place->second),
                      place->flags & PLACE_IS_PAIR ? 2 : 1, flags);
}

static void add_memory(access_list *list, const meaning *of, bool is_first_address)
{
    static const char *const names[] = {
        [SPACE_GLOBAL] = "global",   [SPACE_SHARED] = "shared",   [SPACE_LOCAL] = "local",
        [SPACE_GENERIC] = "generic", [SPACE_TEXTURE] = "texture", [SPACE_SURFACE] = "surface",
    };
    const uint32_t store = GPUSEM_ACCESS_WRITE | GPUSEM_ACCESS_PARTIAL;
    uint32_t flags =
        (of->effects & EFFECT_LOAD ? GPUSEM_ACCESS_READ : 0) | (of->effects & EFFECT_STORE ? store : 0);
    unsigned space = of->space;
    if (space == SPACE_GLOBAL_TO_SHARED) {
        space = is_first_address ? SPACE_SHARED : SPACE_GLOBAL;
        flags = is_first_address ? store : GPUSEM_ACCESS_READ;
    }
    if (space != SPACE_NONE)
        add(list, names[space], GPUSEM_FILE_MEMORY, 0, 1, flags);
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
            add(&list, insn->operands[list.operand].name, GPUSEM_FILE_CONSTANT,
                (uint32_t)get_field(view.bits, place->second),
                (gpusem_sass_type(&view, parameter)->bits + 31U) / 32, flags);
        if (place->kind == PLACE_ADDRESS)
            add_second_register(&list, &insn->code, place);
        if (place->kind == PLACE_ADDRESS ||
            (place->kind == PLACE_KEYWORD && insn->meaning.space == SPACE_TEXTURE))
            add_memory(&list, &insn->meaning, list.operand == 0);
    }
    return list.count;
}
