/* Cuts a statement's operands apart, and respells each without blanks and with its expressions as decimal
 * numbers. Which parameter an operand is for is decided later. */
#include "lib/isa/amdgpu/gcn.h"

#include <inttypes.h>

typedef struct parser {
    const char *start; /* of the text, for columns */
    span rest;
    const symbol_table *symbols;
    draft *written;
    writer room;
    gpusem_error *error;
    gpusem_status status;   /* of the first error */
    int64_t old_formats[2]; /* dfmt and nfmt; negative if not given */
    size_t old_format_column;
} parser;

static size_t column_of(parser *state)
{
    skip_blanks(&state->rest);
    return (size_t)(state->rest.text - state->start) + 1;
}

static bool expect(parser *state, const char *mark)
{
    if (state->status == GPUSEM_OK && !take_mark(&state->rest, mark))
        state->status = FAIL(state->error, GPUSEM_ERROR_SYNTAX, column_of(state), "expected '%s'", mark);
    return state->status == GPUSEM_OK;
}

/* Takes the word and the parenthesis after it, if both are there. */
static bool take_opening(parser *state, const char *word)
{
    span rest = state->rest;
    const bool is_there = take_mark(&rest, word) && take_mark(&rest, "(");
    state->rest = is_there ? rest : state->rest;
    return is_there;
}

static int64_t take_value(parser *state)
{
    if (state->status != GPUSEM_OK)
        return 0;
    const size_t column = column_of(state);
    const expression found = gpusem_gcn_take_expression(&state->rest, state->symbols);
    state->status = gpusem_gcn_need_value(found, column, state->error);
    return found.value;
}

static void put_value(parser *state, int64_t value)
{
    gpusem_write(&state->room, "%" PRId64, value);
}

/* Words that mean something to the instruction come before symbols of the same name. */
static bool is_word_of(const draft *written, span word, bool (*test)(span, const table_parameter *))
{
    for (const gpusem_form *form = written->forms; form < written->forms + written->form_count; form++) {
        for (size_t i = 0; i < form->explicit_count; i++) {
            if (test(word, &form_parameters(form)[i]))
                return true;
        }
    }
    return false;
}

static void copy_argument(parser *state)
{
    span rest = state->rest;
    skip_blanks(&rest);
    const bool is_string = first_of(rest) == '"';
    const span word = is_string ? take_bytes(&rest, quoted_length(rest)) : take_word(&rest);
    if (is_string ||
        (is_letter(first_of(word)) && is_word_of(state->written, word, gpusem_gcn_is_argument))) {
        gpusem_write_span(&state->room, word);
        state->rest = rest;
    } else {
        put_value(state, take_value(state));
    }
}

/* After the opening bracket. */
static void copy_arguments(parser *state, const char *opening, const char *closing)
{
    put(&state->room, opening);
    if (!take_mark(&state->rest, closing)) {
        copy_argument(state);
        while (state->status == GPUSEM_OK && take_mark(&state->rest, ",")) {
            put(&state->room, ",");
            copy_argument(state);
        }
        expect(state, closing);
    }
    put(&state->room, closing);
}

/* After the colon. */
static void copy_setting(parser *state, span name)
{
    gpusem_write_span(&state->room, name);
    put(&state->room, ":");
    skip_blanks(&state->rest);
    if (span_is(name, "dim") && is_digit(first_of(state->rest))) {
        put(&state->room, "SQ_RSRC_IMG_");
        gpusem_write_span(&state->room, take_word(&state->rest));
        return;
    }
    if (take_mark(&state->rest, "["))
        copy_arguments(state, "[", "]");
    else if (take_opening(state, "swizzle"))
        copy_arguments(state, "swizzle(", ")");
    else
        copy_argument(state);
}

/* "dfmt:4, nfmt:7" is the older spelling of "format:". */
static void take_old_format(parser *state, span name, size_t column)
{
    const bool is_number_format = name.text[0] == 'n';
    int64_t *part = &state->old_formats[is_number_format];
    const int64_t value = take_value(state);
    if (state->status == GPUSEM_OK && (*part >= 0 || value < 0 || value > (is_number_format ? 7 : 15)))
        state->status = FAIL(state->error, GPUSEM_ERROR_OPERAND, column, "%.*s is %s", SPAN_ARGUMENTS(name),
                             *part >= 0 ? "given twice" : "out of range");
    *part = value;
    state->old_format_column = column;
}

static bool starts_call(span text)
{
    return is_letter(first_of(text)) && !is_among(take_word(&text), " max or alignto ") &&
           take_mark(&text, "(");
}

/* The counters of s_waitcnt are one operand, and so are the parts of s_delay_alu. */
static void copy_counters(parser *state)
{
    while (state->status == GPUSEM_OK && starts_call(state->rest)) {
        gpusem_write_span(&state->room, take_word(&state->rest));
        expect(state, "(");
        copy_arguments(state, "(", ")");
        if (take_mark(&state->rest, "&") || take_mark(&state->rest, ",") || take_mark(&state->rest, "|"))
            skip_blanks(&state->rest);
    }
}

static bool is_range(span word, span rest)
{
    return is_among(word, " v s ttmp a acc ") && take_mark(&rest, "[");
}

static bool starts_register(span text)
{
    named_registers unused;
    const span word = take_word(&text);
    return word.length ? is_range(word, text) || gpusem_gcn_read_registers(word, &unused)
                       : first_of(text) == '[';
}

static void copy_register(parser *state)
{
    const span word = take_word(&state->rest);
    gpusem_write_span(&state->room, word);
    if (!is_range(word, state->rest) || !expect(state, "["))
        return;
    put(&state->room, "[");
    put_value(state, take_value(state));
    if (take_mark(&state->rest, ":")) {
        put(&state->room, ":");
        put_value(state, take_value(state));
    }
    put(&state->room, "]");
    expect(state, "]");
}

static void copy_registers(parser *state)
{
    if (!take_mark(&state->rest, "[")) {
        copy_register(state);
        return;
    }
    const char *lead = "[";
    do {
        if (!starts_register(state->rest))
            state->status = FAIL(state->error, GPUSEM_ERROR_SYNTAX, column_of(state), "expected a register");
        put(&state->room, lead);
        copy_register(state);
        lead = ",";
    } while (state->status == GPUSEM_OK && take_mark(&state->rest, ","));
    put(&state->room, "]");
    expect(state, "]");
}

/* A float is no part of an expression, and keeps its digits until its type is known. An expression without a
 * value stays as it is written, and is returned. Between bars, '|' cannot be an operator. */
static span copy_constant(parser *state, bool is_between_bars)
{
    const size_t column = column_of(state);
    const span start = state->rest;
    span digits = start;
    const bool is_negative = skip(&digits, "-");
    skip_blanks(&digits);
    uint64_t bits = 0;
    const size_t real = gpusem_gcn_float_length(digits, &bits);
    if (real) {
        /* Hex is exact, and short however many digits there were. */
        const int exponent = (int)(bits >> 52);
        gpusem_write(&state->room, "%s0x%d.%013" PRIx64 "p%d", is_negative ? "-" : "", exponent > 0,
                     bits & sem_ones(52), exponent - 1023 + (exponent == 0));
        take_bytes(&digits, real);
        state->rest = digits;
        return (span){0};
    }
    const expression found =
        (is_between_bars ? gpusem_gcn_take_term : gpusem_gcn_take_expression)(&state->rest, state->symbols);
    if (found.unknown.text)
        return trimmed((span){start.text, start.length - state->rest.length});
    state->status = gpusem_gcn_need_value(found, column, state->error);
    put_value(state, found.value);
    return (span){0};
}

/* Before anything but a register, a magnitude or lit(), a minus belongs to the number. */
static bool take_minus(parser *state)
{
    span rest = state->rest;
    if (!take_mark(&rest, "-"))
        return false;
    span next = rest;
    const bool is_modifier = starts_register(rest) || take_mark(&next, "|") ||
                             (is_among(take_word(&next), " abs lit ") && take_mark(&next, "("));
    state->rest = is_modifier ? rest : state->rest;
    return is_modifier;
}

static void copy_source(parser *state, draft_operand *operand)
{
    const bool has_sext = take_opening(state, "sext");
    const bool has_minus = take_minus(state);
    const bool has_neg = !has_minus && take_opening(state, "neg");
    const bool has_abs = take_opening(state, "abs");
    const bool has_bars = !has_abs && take_mark(&state->rest, "|");
    operand->flags =
        (uint8_t)(has_sext * GPUSEM_OPERAND_EXTEND | (has_minus || has_neg) * GPUSEM_OPERAND_NEGATE |
                  (has_abs || has_bars) * GPUSEM_OPERAND_ABSOLUTE);
    if (starts_register(state->rest)) {
        copy_registers(state);
    } else if (take_opening(state, "lit")) {
        put(&state->room, "lit(");
        const span start = state->rest;
        if (copy_constant(state, false).text) {
            state->rest = start;
            take_value(state);
        }
        put(&state->room, ")");
        expect(state, ")");
    } else {
        operand->name = copy_constant(state, has_bars);
    }
    if (has_bars)
        expect(state, "|");
    for (int open = has_sext + has_neg + has_abs; open > 0; open--)
        expect(state, ")");
}

static void copy_operand(parser *state, draft_operand *operand)
{
    const gpusem_form *form = state->written->forms;
    span rest = state->rest;
    const span word = take_word(&rest);
    const bool is_word = is_letter(first_of(word));
    const table_parameter *first = form_parameters(form);
    const unsigned style = form->parameter_count ? parameter_field(first)->style : STYLE_HEX;
    span colons = rest;
    if (style == STYLE_VERSION && gpusem_gcn_is_keyword(trimmed(state->rest), first)) {
        operand->name = trimmed(take_bytes(&state->rest, state->rest.length));
    } else if (is_word && !take_mark(&colons, "::") && take_mark(&rest, ":")) {
        state->rest = rest;
        if (is_among(word, " dfmt nfmt "))
            take_old_format(state, word, operand->column);
        else
            copy_setting(state, word);
    } else if ((style == STYLE_WAITS || style == STYLE_DEPENDENCIES || style == STYLE_DELAY) &&
               starts_call(state->rest)) {
        copy_counters(state);
    } else if (first_of(rest) == '(' && is_among(word, " hwreg sendmsg gpr_idx ")) {
        take_bytes(&rest, 1);
        state->rest = rest;
        gpusem_write_span(&state->room, word);
        copy_arguments(state, "(", ")");
    } else if (is_word && !starts_register(state->rest) &&
               is_word_of(state->written, word, gpusem_gcn_is_keyword)) {
        state->rest = rest;
        operand->name = word;
    } else {
        copy_source(state, operand);
    }
}

/* Its text is what the room has from `start`, unless it has some already. */
static void add_operand(parser *state, draft_operand operand, size_t start)
{
    draft *written = state->written;
    if (state->status != GPUSEM_OK)
        return;
    if (state->room.length >= state->room.capacity) {
        state->status =
            FAIL(state->error, GPUSEM_ERROR_OPERAND, operand.column,
                 "the operands have more than %d bytes, even without their expressions", DRAFT_ROOM);
        return;
    }
    if (!operand.name.text)
        operand.name = (span){written->room + start, state->room.length - start};
    state->room.length++; /* keeps the NUL, where the readers of numbers stop */
    /* Flat addresses have no offset before gfx9, but LLVM lets it be written. */
    if (operand.name.length == 0 ||
        (span_is(operand.name, "offset:0") && strncmp(form_mnemonic(written->forms), "flat_", 5) == 0))
        return;
    if (written->operand_count == TABLE_MAX_FIELDS)
        state->status = FAIL(state->error, GPUSEM_ERROR_OPERAND, operand.column,
                             "wrong operand count: more than %d", TABLE_MAX_FIELDS);
    else
        written->operands[written->operand_count++] = operand;
}

gpusem_status gpusem_gcn_parse_operands(const char *start, span operands, const symbol_table *symbols,
                                        draft *written, gpusem_error *error)
{
    parser state = {start, operands,  symbols,  written, {written->room, sizeof written->room, 0},
                    error, GPUSEM_OK, {-1, -1}, 0};
    for (size_t column = column_of(&state); state.status == GPUSEM_OK && state.rest.length > 0;
         column = column_of(&state)) {
        if (first_of(state.rest) == ',')
            return FAIL(error, GPUSEM_ERROR_SYNTAX, column, "expected an operand");
        draft_operand operand = {.column = column};
        /* The second mnemonic of a dual instruction is part of its form's name. */
        if (strchr(form_name(written->forms), ':') && take_mark(&state.rest, "::")) {
            take_word(&state.rest);
            operand = (draft_operand){.column = column_of(&state), .layout = LAYOUT_BAR};
        }
        const size_t used = state.room.length;
        copy_operand(&state, &operand);
        add_operand(&state, operand, used);
        take_mark(&state.rest, ",");
    }
    if (state.old_format_column) {
        const size_t used = state.room.length;
        const int64_t *parts = state.old_formats;
        put(&state.room, "format:");
        put_value(&state, (parts[0] < 0 ? 1 : parts[0] % 16) + (parts[1] < 0 ? 0 : parts[1] % 8 * 16));
        add_operand(&state, (draft_operand){.column = state.old_format_column}, used);
    }
    written->end_column = state.status == GPUSEM_OK ? column_of(&state) : 0;
    return state.status;
}
