/* One GCN statement into a draft: its mnemonic, and its operands cut apart but not yet understood. */
#include "lib/gcn/gcn.h"

static const char *past_blanks(const char *text)
{
    while (is_space(*text))
        text++;
    return text;
}

static bool is_end(const char *text)
{
    return *text == '\0' || *text == ';' || strncmp(text, "//", 2) == 0;
}

/* Up to a comma or blank outside brackets. Blanks after a colon and around an operator do not count. */
static span cut_token(const char *text)
{
    size_t length = 0;
    for (size_t depth = 0; !is_end(text + length); length++) {
        const char c = text[length];
        depth += c == '(' || c == '[';
        depth -= depth > 0 && (c == ')' || c == ']');
        if (depth > 0 || (c != ',' && !is_space(c)))
            continue;
        const char *next = past_blanks(text + length);
        if (c == ',' || length == 0 || is_end(next) ||
            !(strchr(":+&", text[length - 1]) || strchr("+&", *next)))
            break;
        length = (size_t)(next - text) - 1;
    }
    return (span){text, length};
}

static draft_operand operand_of(span text, size_t column)
{
    unsigned flags = unwrap(&text, "sext(", ')') ? GPUSEM_OPERAND_EXTEND : 0;
    const bool is_number = text.length > 1 && (is_digit(text.text[1]) || text.text[1] == '.');
    if (unwrap(&text, "neg(", ')') || (!is_number && text.length > 1 && skip(&text, "-")))
        flags |= GPUSEM_OPERAND_NEGATE;
    if (unwrap(&text, "abs(", ')') || unwrap(&text, "|", '|'))
        flags |= GPUSEM_OPERAND_ABSOLUTE;
    return (draft_operand){.name = text, .column = column, .flags = (uint8_t)flags};
}

/* The forms of the mnemonic, or those with the encoding that its suffix names. */
static gpusem_status find_forms(span name, draft *written, gpusem_error *error)
{
    const isa_tables *tables = written->target->tables;
    span stem = name;
    const table_mnemonic *mnemonic = FIND_NAMED(name, tables->mnemonics, tables->mnemonic_count);
    while (!mnemonic && stem.length > 0 && stem.text[--stem.length] != '_')
        continue;
    mnemonic = mnemonic ? mnemonic : FIND_NAMED(stem, tables->mnemonics, tables->mnemonic_count);
    target_set targets = 0;
    for (size_t i = 0; mnemonic && i < mnemonic->form_count; i++) {
        if (stem.length == name.length || span_is(name, mnemonic->forms[i].name)) {
            written->forms = written->form_count++ ? written->forms : &mnemonic->forms[i];
            targets |= mnemonic->forms[i].targets;
        }
    }
    if (!targets)
        return FAIL(error, GPUSEM_ERROR_UNKNOWN, written->column,
                    "unknown mnemonic '%.*s'; the nearest is '%s'", SPAN_ARGUMENTS(name),
                    NEAREST_NAMED(name, tables->mnemonics, tables->mnemonic_count));
    if (targets & written->target->bit)
        return GPUSEM_OK;
    writer out = gpusem_error_begin(error, written->column);
    gpusem_write(&out, "%.*s is not on %s, only on", SPAN_ARGUMENTS(name), chip_name(written->target->name));
    for (size_t i = 0; i < tables->target_count; i++) {
        if (targets >> i & 1)
            gpusem_write(&out, " %s", chip_name(tables->targets[i]));
    }
    return GPUSEM_ERROR_TARGET;
}

static gpusem_status read_operands(const char *start, const char *at, draft *written, gpusem_error *error)
{
    /* The counters of s_waitcnt are one operand. */
    const bool is_one =
        written->forms->parameter_count && written->forms->parameters->place->style == STYLE_WAITS;
    for (bool is_awaited = false; is_awaited || !is_end(at);) {
        span token = cut_token(at);
        const size_t column = (size_t)(at - start) + 1;
        if (token.length == 0)
            return FAIL(error, GPUSEM_ERROR_SYNTAX, column, "expected an operand");
        if (written->operand_count == TABLE_MAX_PLACES)
            return FAIL(error, GPUSEM_ERROR_OPERAND, column, "wrong operand count: more than %d",
                        TABLE_MAX_PLACES);
        at = past_blanks(at + token.length);
        is_awaited = *at == ',';
        at = past_blanks(at + is_awaited);
        if (is_one && written->operand_count)
            written->operands->name.length =
                (size_t)(token.text - written->operands->name.text) + token.length;
        else
            written->operands[written->operand_count++] = operand_of(token, column);
    }
    written->end_column = (size_t)(at - start) + 1;
    return GPUSEM_OK;
}

gpusem_status gpusem_gcn_parse(const gpusem_target *target, const char *text, draft *written,
                               gpusem_error *error)
{
    char lower[64];
    const char *at = past_blanks(text);
    begin_draft(written, target);
    written->column = (size_t)(at - text) + 1;
    span name = {lower, 0};
    for (; is_letter(*at) || is_digit(*at) || *at == '_'; at++) {
        if (name.length < sizeof lower)
            lower[name.length++] = to_lower(*at);
    }
    if (name.length == 0)
        return FAIL(error, GPUSEM_ERROR_SYNTAX, written->column, "expected a mnemonic");
    const gpusem_status status = find_forms(name, written, error);
    return status == GPUSEM_OK ? read_operands(text, past_blanks(at), written, error) : status;
}
