/* Declares names, and resolves their uses. */
#include "lib/ptx/reader.h"

bool gpusem_ptx_find(const ptx_reader *reader, span name, binding *found)
{
    return gpusem_scope_find(&reader->inner, name, found) || gpusem_scope_find(&reader->outer, name, found);
}

static gpusem_status add_symbol(ptx_reader *reader, span name, module_symbol symbol, uint32_t index,
                                gpusem_error *error)
{
    gpusem_module *module = reader->module;
    if (index < module->symbols.count) {
        module_symbol *earlier = &module->symbols.items[index];
        if (earlier->shown.is_defined && symbol.shown.is_defined)
            return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "'%.*s' is defined twice", SPAN_ARGUMENTS(name));
        symbol.shown.name = earlier->shown.name;
        symbol.shown.initial = earlier->shown.initial;
        *earlier = symbol.shown.is_defined ? symbol : *earlier;
        return GPUSEM_OK;
    }
    symbol.shown.name = MAKE_ROOM(module->symbols, sizeof symbol) ? copy_of(name) : NULL;
    if (!symbol.shown.name)
        return FAIL_MEMORY(error);
    module->symbols.items[module->symbols.count++] = symbol;
    return GPUSEM_OK;
}

static gpusem_status number_register(ptx_reader *reader, const declared *what, binding *bound,
                                     gpusem_error *error)
{
    if (!what->type || what->dimension_count)
        return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "a register needs a type, and cannot be an array");
    uint32_t *used = what->type->bits == 1 ? &reader->predicates : &reader->words;
    const uint64_t more =
        (uint64_t)(what->run ? what->run : 1) * what->components * words_of_register(what->type->bits);
    if (*used + more > MAX_REGISTER_WORDS)
        return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "more than %d registers", MAX_REGISTER_WORDS);
    *bound = (binding){bound->depth, *used, what->run, (uint8_t)what->type->bits, what->components};
    *used += (uint32_t)more;
    return GPUSEM_OK;
}

gpusem_status gpusem_ptx_declare(ptx_reader *reader, span name, const declared *what, size_t depth,
                                 uint32_t *index, gpusem_error *error)
{
    scope_table *table = depth ? &reader->inner : &reader->outer;
    binding bound = {.depth = depth, .index = reader->symbol_count};
    binding earlier;
    const bool is_again = !what->is_register && gpusem_scope_find(table, name, &earlier) &&
                          earlier.depth == depth && !earlier.bits;
    module_symbol symbol = what->symbol;
    symbol.shown.size = sizeof symbol.shown;
    symbol.shown.owner = depth ? reader->function : GPUSEM_NO_SYMBOL;
    symbol.alias = GPUSEM_NO_SYMBOL;
    gpusem_status status = GPUSEM_OK;
    if (what->is_register)
        status = number_register(reader, what, &bound, error);
    else if (reader->module)
        status = add_symbol(reader, name, symbol, is_again ? earlier.index : bound.index, error);
    *index = is_again ? earlier.index : bound.index;
    if (status != GPUSEM_OK || is_again)
        return status;
    reader->symbol_count += !what->is_register;
    return gpusem_scope_declare(table, name, bound) ? GPUSEM_OK : FAIL_MEMORY(error);
}

/* Returns the components of a vector register that is named whole, or 0. */
static unsigned resolve_operand(const ptx_reader *reader, draft_operand *operand)
{
    span name = operand->name;
    const bool has_component = name.length > 2 && name.text[name.length - 2] == '.';
    name.length -= has_component ? 2 : 0;
    binding found;
    if (!name.text || !gpusem_ptx_find(reader, name, &found))
        return 0;
    static const char letters[] = "xyzwrgba";
    const unsigned component =
        has_component ? (unsigned)(strchr(letters, name.text[name.length + 1]) - letters) % 4 : 0;
    if (has_component && (found.components < 2 || component >= found.components))
        return 0;
    operand->kind = found.bits ? GPUSEM_OPERAND_REGISTER : GPUSEM_OPERAND_SYMBOL;
    operand->index = found.index + component * words_of_register(found.bits);
    operand->bits = found.bits;
    operand->is_settled = true;
    return has_component || found.components < 2 ? 0 : found.components;
}

static void expand_vector(draft *written, size_t at, unsigned components, writer *room)
{
    const draft_operand whole = written->operands[at];
    const unsigned opening = LAYOUT_OPENS_ADDRESS | LAYOUT_OPENS_LIST;
    if (written->operand_count + components > DRAFT_MAX_OPERANDS ||
        room->length + components * (whole.name.length + 3) > room->capacity)
        return;
    memmove(&written->operands[at + components], &written->operands[at + 1],
            (written->operand_count - at - 1) * sizeof whole);
    written->operand_count += components - 1;
    for (unsigned i = 0; i < components; i++) {
        draft_operand *operand = &written->operands[at + i];
        *operand = whole;
        operand->name = (span){room->buffer + room->length, whole.name.length + 2};
        gpusem_write(room, "%.*s.%c", (int)whole.name.length, whole.name.text, "xyzw"[i]);
        operand->index += i * words_of_register(whole.bits);
        operand->layout = (uint8_t)((i == 0 ? LAYOUT_OPENS | (whole.layout & opening) : 0) |
                                    (i + 1 == components ? LAYOUT_CLOSES | (whole.layout & ~opening) : 0));
    }
}

void gpusem_ptx_resolve(const ptx_reader *reader, draft *written)
{
    writer room = {written->room, sizeof written->room, 0};
    resolve_operand(reader, &written->guard);
    for (size_t i = written->operand_count; i-- > 0;) {
        const unsigned components = resolve_operand(reader, &written->operands[i]);
        if (components)
            expand_vector(written, i, components, &room);
    }
}

bool gpusem_ptx_refer(ptx_reader *reader, span name, uint32_t *index)
{
    char *copy = MAKE_ROOM(reader->references, sizeof(reference)) ? copy_of(name) : NULL;
    *index = GPUSEM_NO_SYMBOL;
    if (copy)
        reader->references.items[reader->references.count++] =
            (reference){copy, index, reader->depth, reader->line, reader->column};
    return copy != NULL;
}

/* The references from this scope are the last ones. Those that it does not declare pass to the one around it.
 */
static gpusem_status resolve_references(ptx_reader *reader, gpusem_error *error)
{
    reference *all = reader->references.items;
    size_t kept = reader->references.count;
    while (kept > 0 && all[kept - 1].depth >= reader->depth)
        kept--;
    for (size_t i = kept; i < reader->references.count; i++) {
        binding found;
        if (gpusem_ptx_find(reader, span_of(all[i].name), &found) && found.depth == reader->depth &&
            !found.bits) {
            *all[i].index = found.index;
            free(all[i].name);
        } else {
            all[i].depth -= all[i].depth > 0;
            all[kept++] = all[i];
        }
    }
    reader->references.count = kept;
    if (reader->depth > 0 || kept == 0)
        return GPUSEM_OK;
    reader->line = all->line;
    reader->column = all->column;
    return FAIL(error, GPUSEM_ERROR_UNKNOWN, 1, "'%.60s' is not declared", all->name);
}

gpusem_status gpusem_ptx_leave_scope(ptx_reader *reader, gpusem_error *error)
{
    gpusem_status status = resolve_references(reader, error);
    if (status == GPUSEM_OK && reader->depth == 1 && reader->module && reader->function != GPUSEM_NO_SYMBOL)
        status = gpusem_module_end_function(reader, error);
    if (reader->depth > 0)
        gpusem_scope_leave(&reader->inner, reader->depth--);
    reader->function = reader->depth ? reader->function : GPUSEM_NO_SYMBOL;
    return status;
}
