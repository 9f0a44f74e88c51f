/* One GCN statement into a draft: the forms of its mnemonic, and its operands. */
#include "lib/isa/amdgpu/gcn.h"

/* Up to any comment. */
static span code_of(const char *text)
{
    span rest = span_of(text);
    while (rest.length > 0 && rest.text[0] != ';' && !(rest.text[0] == '/' && rest.text[1] == '/')) {
        const size_t quoted = quoted_length(rest);
        take_bytes(&rest, quoted ? quoted : rest.text[0] == '"' ? rest.length : 1);
    }
    return (span){text, (size_t)(rest.text - text)};
}

/* LLVM takes "_e32" on anything but a vector ALU instruction. Before gfx8, it also takes gfx9's names for the
 * long encodings of the additions with a carry. */
static span usual_name(span name, const architecture *arch)
{
    static const char *const later_names[][2] = {
        {"v_add_co_u32", "v_add_i32_e64"},
        {"v_sub_co_u32", "v_sub_i32_e64"},
        {"v_subrev_co_u32", "v_subrev_i32_e64"},
    };
    for (size_t i = 0; arch->has_carry_aliases && i < sizeof later_names / sizeof *later_names; i++) {
        span suffix = name;
        if (skip(&suffix, later_names[i][0]) && (suffix.length == 0 || span_is(suffix, "_e64")))
            return span_of(later_names[i][1]);
    }
    if (name.text[0] != 'v' && name.length > 4 && memcmp(name.text + name.length - 4, "_e32", 4) == 0)
        name.length -= 4;
    return name;
}

/* The name without its encoding, or without the second half of a dual instruction. */
static span stem_of(span name)
{
    static const char *const endings[] = {"_e64_dpp", "_e32", "_e64", "_sdwa", "_dpp"};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        const size_t length = strlen(endings[i]);
        if (name.length > length && memcmp(name.text + name.length - length, endings[i], length) == 0)
            return (span){name.text, name.length - length};
    }
    return cut_at(&name, ":");
}

/* Sets the draft's forms: those of the mnemonic, or those with the ending. Returns the targets that have any.
 */
static target_set choose_forms(const table_mnemonic *mnemonic, span ending, draft *written)
{
    target_set targets = 0;
    written->form_count = 0;
    for (size_t i = 0; mnemonic && i < mnemonic->form_count; i++) {
        const gpusem_form *form = &mnemonic_forms(mnemonic)[i];
        if (ending.length == 0 || span_is(ending, form_name(form) + strlen(form_mnemonic(form)))) {
            written->forms = written->form_count ? written->forms : form;
            written->form_count = (size_t)(form - written->forms) + 1;
            targets |= form->targets;
        }
    }
    return targets;
}

/* A chip that has renamed an instruction still takes the name that it had last. The form's id is the same. */
static const table_mnemonic *later_name(const gpusem_target *target, const table_mnemonic *older)
{
    const gpusem_form *first = mnemonic_forms(older);
    target_set earlier = 0;
    for (size_t i = 0; i < older->form_count; i++)
        earlier |= first[i].targets & (target->bit - 1);
    for (size_t i = 0; earlier && i < older->form_count; i++) {
        const bool is_last = first[i].targets >> (63 - __builtin_clzll(earlier)) & 1;
        const gpusem_form *same = is_last ? gpusem_target_form_by_id(target, first[i].id) : NULL;
        if (same)
            return FIND_NAMED(span_of(form_mnemonic(same)), target->tables->mnemonics,
                              target->tables->mnemonic_count);
    }
    return NULL;
}

static gpusem_status find_forms(span name, draft *written, gpusem_error *error)
{
    const gpusem_target *target = written->target;
    const isa_tables *tables = target->tables;
    const span stem = stem_of(name);
    const span ending = {name.text + stem.length, name.length - stem.length};
    const table_mnemonic *mnemonic = FIND_NAMED(stem, tables->mnemonics, tables->mnemonic_count);
    const target_set targets = choose_forms(mnemonic, ending, written);
    if ((targets & target->bit) ||
        (mnemonic && (choose_forms(later_name(target, mnemonic), ending, written) & target->bit)))
        return GPUSEM_OK;
    if (!targets)
        return FAIL(error, GPUSEM_ERROR_UNKNOWN, written->column,
                    "unknown mnemonic '%.*s'; the nearest is '%s'", SPAN_ARGUMENTS(name),
                    NEAREST_NAMED(name, tables->mnemonics, tables->mnemonic_count));
    writer out = gpusem_error_begin(error, written->column);
    gpusem_write(&out, "%.*s is not on %s, only on", SPAN_ARGUMENTS(name), target->arch->chip);
    gpusem_write_chips(&out, tables, targets);
    return GPUSEM_ERROR_TARGET;
}

/* Appends the next word in lower case, as far as there is room. Returns where it ends. */
static const char *take_mnemonic(const char *at, writer *name)
{
    for (; is_letter(*at) || is_digit(*at) || *at == '_'; at++) {
        if (name->length + 1 < name->capacity)
            name->buffer[name->length++] = to_lower(*at);
    }
    return at;
}

gpusem_status gpusem_gcn_parse_statement(const gpusem_target *target, const char *text,
                                         const symbol_table *symbols, draft *written, gpusem_error *error)
{
    char lower[80];
    const char *const blanks = " \t\n\v\f\r";
    const char *at = text + strspn(text, blanks);
    begin_draft(written, target);
    written->column = (size_t)(at - text) + 1;
    writer name = {lower, sizeof lower - 2, 0};
    const span operands = code_of(take_mnemonic(at, &name));
    if (name.length == 0)
        return FAIL(error, GPUSEM_ERROR_SYNTAX, written->column, "expected a mnemonic");
    const char *colons = strncmp(lower, "v_dual_", name.length < 7 ? name.length : 7) == 0
                             ? strstr(operands.text, "::")
                             : NULL;
    if (colons && colons < operands.text + operands.length) {
        lower[name.length++] = ':';
        lower[name.length++] = ':';
        take_mnemonic(colons + 2 + strspn(colons + 2, blanks), &name);
    }
    const gpusem_status status =
        find_forms(usual_name((span){lower, name.length}, target->arch), written, error);
    return status == GPUSEM_OK ? gpusem_gcn_parse_operands(text, operands, symbols, written, error) : status;
}

gpusem_status gpusem_gcn_parse(const gpusem_target *target, const char *text, draft *written,
                               gpusem_error *error)
{
    return gpusem_gcn_parse_statement(target, text, NULL, written, error);
}
