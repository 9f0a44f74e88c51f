/* .macro, .rept, .irp and .irpc: storing their lines, and giving them back with the arguments filled in. */
#include "lib/isa/amdgpu/assembler.h"

#include <inttypes.h>

/* Expansions may add up to FREE_BYTES, and GROWTH times what has been read of the file. */
enum {
    FREE_BYTES = 16 << 20,
    GROWTH = 256,
    LEAST_LINE_BYTES = 64,
    MAX_PARAMETERS = 256,
};

static void free_macro(macro *unused)
{
    for (size_t i = 0; i < unused->lines.count; i++)
        free(unused->lines.items[i].text);
    free(unused->lines.items);
    free(unused->parameters.items);
    free(unused->heading);
    free(unused);
}

static void clear_expansion(expansion *done, bool owns_macro)
{
    if (done->of && owns_macro)
        free_macro(done->of);
    free(done->arguments);
    free(done->values.items);
    *done = (expansion){0};
}

static void leave_expansion(assembler *state)
{
    expansion *top = &state->expansions[--state->depth];
    clear_expansion(top, top->of->name.length == 0);
}

void gpusem_gcn_free_macros(assembler *state)
{
    while (state->depth > 0)
        leave_expansion(state);
    clear_expansion(&state->recording, true);
    for (size_t i = 0; i < state->macros.count; i++)
        free_macro(state->macros.items[i]);
    free(state->macros.items);
    gpusem_gcn_free_symbols(&state->macro_names);
}

macro *gpusem_gcn_find_macro(const assembler *state, span name)
{
    const symbol *found = gpusem_gcn_find_symbol(&state->macro_names, name);
    return found && found->has_value ? state->macros.items[found->value] : NULL;
}

position gpusem_gcn_position(const assembler *state, const char *place)
{
    for (size_t i = 0; i < state->depth; i++) {
        if (state->expansions[i].of->name.length)
            return state->expansions[i].origin;
    }
    return (position){state->number, (size_t)(place - state->text) + 1};
}

static void close_conditions(assembler *state, const expansion *left)
{
    if (state->conditions.count > left->conditions)
        state->conditions.count = left->conditions;
}

/* Leaves all expansions, since the rest of a runaway one would only repeat the error. */
static void abandon(assembler *state)
{
    if (state->depth == 0)
        return;
    state->blamed = state->expansions[0].origin;
    close_conditions(state, &state->expansions[0]);
    clear_expansion(&state->recording, true);
    state->metadata = NULL;
    while (state->depth > 0)
        leave_expansion(state);
}

static uint64_t bytes_left(const assembler *state)
{
    return FREE_BYTES + GROWTH * state->bytes_read - state->bytes_expanded;
}

static gpusem_status refuse_size(assembler *state, gpusem_error *error)
{
    abandon(state);
    return FAIL(error, GPUSEM_ERROR_UNSUPPORTED, 1,
                "macros and repetitions expand to more than %d MiB and %d times the file", FREE_BYTES >> 20,
                GROWTH);
}

/* The expansion is the reader's from now on. */
static gpusem_status enter(assembler *state, expansion *entered, gpusem_error *error)
{
    const size_t lines = entered->of->lines.count;
    const bool is_empty = lines == 0 || entered->rounds == 0;
    const bool is_too_long = !is_empty && entered->rounds > bytes_left(state) / LEAST_LINE_BYTES / lines;
    if (!is_empty && !is_too_long && state->depth < MAX_EXPANSIONS) {
        entered->conditions = state->conditions.count;
        state->expansions[state->depth++] = *entered;
        *entered = (expansion){0};
        return GPUSEM_OK;
    }
    if (!is_empty && state->depth == 0)
        state->blamed = entered->origin;
    clear_expansion(entered, entered->of->name.length == 0);
    if (is_empty)
        return GPUSEM_OK;
    if (is_too_long)
        return refuse_size(state, error);
    abandon(state);
    return FAIL(error, GPUSEM_ERROR_UNSUPPORTED, 1, "macros and repetitions are nested more than %d deep",
                MAX_EXPANSIONS);
}

static bool starts_with_operator(span text)
{
    const bool is_lone_dot = first_of(text) == '.' && (text.length == 1 || !is_name_character(text.text[1]));
    return is_lone_dot || (text.length > 0 && strchr("+-~/*=|^&!<>", text.text[0]));
}

/* An argument ends at a comma, or at a blank that is not next to an operator, outside parentheses. It loses
 * its quotes and those blanks, so it is moved up within `owner`, the text that it is part of. */
static span take_argument(char *owner, span *text)
{
    skip_blanks(text);
    char *const start = owner + (text->text - owner);
    size_t length = 0;
    for (size_t depth = 0; text->length > 0 && (depth > 0 || first_of(*text) != ',');) {
        if (depth == 0 && is_space(first_of(*text))) {
            skip_blanks(text);
            if (!starts_with_operator(*text))
                break;
        }
        const char first = first_of(*text);
        const bool joins = depth == 0 && starts_with_operator(*text);
        const size_t quoted = quoted_length(*text);
        span piece = is_name_character(first) ? take_word(text) : take_bytes(text, quoted ? quoted : 1);
        if (quoted && first == '"')
            piece = (span){piece.text + 1, quoted - 2};
        memmove(start + length, piece.text, piece.length);
        length += piece.length;
        depth += first == '(';
        depth -= depth > 0 && first == ')';
        if (joins)
            skip_blanks(text);
    }
    return (span){start, length};
}

static size_t parameter_named(const macro *of, span name)
{
    size_t i = 0;
    while (i < of->parameters.count && !spans_match(of->parameters.items[i].name, name))
        i++;
    return i;
}

static bool add_value(expansion *to, span value)
{
    if (!MAKE_ROOM(to->values, sizeof(span)))
        return false;
    to->values.items[to->values.count++] = value;
    return true;
}

static gpusem_status read_arguments(expansion *call, gpusem_error *error)
{
    const macro *of = call->of;
    span rest = span_of(call->arguments);
    bool has_named = false;
    for (size_t place = 0; (rest = trimmed(rest)).length > 0; place++, take_mark(&rest, ",")) {
        span after = rest;
        const span name = take_word(&after);
        const bool is_named = name.length > 0 && take_mark(&after, "=") && first_of(after) != '=';
        const size_t index = is_named ? parameter_named(of, name) : place;
        if (is_named && index == of->parameters.count)
            return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "macro '%.*s' has no parameter '%.*s'",
                        SPAN_ARGUMENTS(of->name), SPAN_ARGUMENTS(name));
        if (place >= of->parameters.count || (has_named && !is_named))
            return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "macro '%.*s' is given %s", SPAN_ARGUMENTS(of->name),
                        place >= of->parameters.count ? "too many arguments"
                                                      : "an argument by position after one by name");
        has_named |= is_named;
        rest = is_named ? trimmed(after) : rest;
        const bool is_quoted = first_of(rest) == '"';
        const span value = of->parameters.items[place].takes_rest ? take_bytes(&rest, rest.length)
                                                                  : take_argument(call->arguments, &rest);
        if (value.length > 0 || is_quoted)
            call->values.items[index] = value;
    }
    for (size_t i = 0; i < of->parameters.count; i++) {
        if (!call->values.items[i].text)
            return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "macro '%.*s' needs a value for '%.*s'",
                        SPAN_ARGUMENTS(of->name), SPAN_ARGUMENTS(of->parameters.items[i].name));
    }
    return GPUSEM_OK;
}

gpusem_status gpusem_gcn_call_macro(assembler *state, macro *called, span rest, gpusem_error *error)
{
    expansion call = {
        .of = called, .arguments = copy_of(rest), .rounds = 1, .origin = statement_position(state)};
    bool has_memory = call.arguments;
    for (size_t i = 0; has_memory && i < called->parameters.count; i++) {
        const macro_parameter *each = &called->parameters.items[i];
        has_memory = add_value(&call, each->is_required ? (span){0} : each->fallback);
    }
    const gpusem_status status = has_memory ? read_arguments(&call, error) : FAIL_MEMORY(error);
    if (status != GPUSEM_OK) {
        clear_expansion(&call, false);
        return status;
    }
    call.serial = state->calls++;
    call.call = called->calls++;
    return enter(state, &call, error);
}

gpusem_status gpusem_gcn_exit_macro(assembler *state, gpusem_error *error)
{
    if (state->depth == 0)
        return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, ".exitm is outside a macro");
    close_conditions(state, &state->expansions[state->depth - 1]);
    leave_expansion(state);
    return GPUSEM_OK;
}

static gpusem_status add_parameter(macro *of, span *rest, bool takes_options, gpusem_error *error)
{
    macro_parameter added = {.name = take_word(rest), .fallback = span_of("")};
    const size_t count = of->parameters.count;
    if (count == MAX_PARAMETERS)
        return FAIL(error, GPUSEM_ERROR_UNSUPPORTED, 1, "the macro has more than %d parameters",
                    MAX_PARAMETERS);
    if (added.name.length == 0 || is_digit(added.name.text[0]) || parameter_named(of, added.name) < count ||
        (count > 0 && of->parameters.items[count - 1].takes_rest))
        return FAIL(error, GPUSEM_ERROR_SYNTAX, 1,
                    "expected the name of a new parameter, and none after :vararg");
    if (takes_options && take_mark(rest, ":")) {
        const span qualifier = take_word(rest);
        added.is_required = span_is(qualifier, "req");
        added.takes_rest = span_is(qualifier, "vararg");
        if (!added.is_required && !added.takes_rest)
            return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "expected :req or :vararg");
    }
    if (takes_options && take_mark(rest, "="))
        added.fallback = take_argument(of->heading, rest);
    if (!MAKE_ROOM(of->parameters, sizeof added))
        return FAIL_MEMORY(error);
    of->parameters.items[of->parameters.count++] = added;
    take_mark(rest, ",");
    return GPUSEM_OK;
}

static gpusem_status read_macro_heading(assembler *state, span rest, gpusem_error *error)
{
    macro *of = state->recording.of;
    of->name = take_name(&rest);
    if (of->name.length == 0)
        return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, ".macro needs a name");
    if (gpusem_gcn_find_macro(state, of->name))
        return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "macro '%.*s' is already defined",
                    SPAN_ARGUMENTS(of->name));
    take_mark(&rest, ",");
    gpusem_status status = GPUSEM_OK;
    while (status == GPUSEM_OK && (rest = trimmed(rest)).length > 0)
        status = add_parameter(of, &rest, true, error);
    state->recording.rounds = status == GPUSEM_OK;
    return status;
}

static gpusem_status read_list_heading(expansion *block, bool by_character, span rest, gpusem_error *error)
{
    const gpusem_status status = add_parameter(block->of, &rest, false, error);
    size_t used = 0; /* LLVM drops empty values at the end */
    for (; status == GPUSEM_OK && (rest = trimmed(rest)).length > 0; take_mark(&rest, ",")) {
        const bool is_quoted = first_of(rest) == '"';
        span value = take_argument(block->of->heading, &rest);
        if (by_character && rest.length > 0)
            return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, ".irpc takes one word or string");
        const bool counts = value.length > 0 || (is_quoted && !by_character);
        do {
            if (!add_value(block, take_bytes(&value, by_character && value.length ? 1 : value.length)))
                return FAIL_MEMORY(error);
        } while (value.length > 0);
        used = counts ? block->values.count : used;
    }
    block->rounds = used;
    return status;
}

gpusem_status gpusem_gcn_begin_block(assembler *state, span name, span rest, gpusem_error *error)
{
    expansion *block = &state->recording;
    *block = (expansion){
        .of = calloc(1, sizeof(macro)), .origin = statement_position(state), .serial = state->calls};
    state->records_macro = span_is(name, ".macro");
    state->recorded_nesting = 0;
    state->recording_depth = state->depth;
    if (!block->of || !(block->of->heading = copy_of(rest)))
        return FAIL_MEMORY(error);
    rest.text = block->of->heading;
    if (state->records_macro)
        return read_macro_heading(state, rest, error);
    if (is_among(name, " .irp .irpc "))
        return read_list_heading(block, span_is(name, ".irpc"), rest, error);
    int64_t count = 0;
    const gpusem_status status = gpusem_gcn_directive_value(state, name, rest, &count, error);
    if (status == GPUSEM_OK && count < 0)
        return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "%.*s has a negative count", SPAN_ARGUMENTS(name));
    block->rounds = status == GPUSEM_OK ? (uint64_t)count : 0;
    return status;
}

static gpusem_status end_block(assembler *state, gpusem_error *error)
{
    expansion *block = &state->recording;
    if (!state->records_macro)
        return enter(state, block, error);
    const bool is_wanted = block->rounds > 0;
    symbol *entry = is_wanted && MAKE_ROOM(state->macros, sizeof(macro *))
                        ? gpusem_gcn_add_symbol(&state->macro_names, block->of->name)
                        : NULL;
    if (entry) {
        entry->has_value = true;
        entry->value = (int64_t)state->macros.count;
        state->macros.items[state->macros.count++] = block->of;
    }
    clear_expansion(block, !entry);
    return entry || !is_wanted ? GPUSEM_OK : FAIL_MEMORY(error);
}

/* As in LLVM, only a line's first word opens or closes a block, and only in lower case. */
static gpusem_status record_line(assembler *state, gpusem_error *error)
{
    span rest = span_of(state->text);
    const span word = take_word(&rest);
    if (is_among(word, state->records_macro ? " .macro " : " .rep .rept .irp .irpc "))
        state->recorded_nesting++;
    /* The expansion is refused well before it gets here, and each level on the way would copy these lines. */
    const bool is_unreachable = !state->records_macro && state->recorded_nesting > (size_t)2 * MAX_EXPANSIONS;
    if (is_among(word, state->records_macro ? " .endm .endmacro " : " .endr ") &&
        state->recorded_nesting-- == 0) {
        if (trimmed(rest).length == 0)
            return end_block(state, error);
        clear_expansion(&state->recording, true);
        return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "%.*s has text after it", SPAN_ARGUMENTS(word));
    }
    if (state->is_cut)
        return FAIL_LONG_LINE(error);
    if (*state->text == '\0' || is_unreachable)
        return GPUSEM_OK;
    macro *of = state->recording.of;
    char *copy = MAKE_ROOM(of->lines, sizeof(body_line)) ? copy_of(span_of(state->text)) : NULL;
    if (!copy)
        return FAIL_MEMORY(error);
    of->lines.items[of->lines.count++] = (body_line){state->number, copy};
    return GPUSEM_OK;
}

static void substitute(writer *out, const expansion *top, span text)
{
    const macro *of = top->of;
    const bool is_rept = of->name.length == 0 && of->parameters.count == 0;
    while (text.length > 0) {
        gpusem_write_span(out, take_bytes(&text, strcspn(text.text, "\\")));
        if (skip(&text, "\\()") || text.length == 0)
            continue;
        if (!is_rept && skip(&text, "\\@")) {
            gpusem_write(out, "%" PRIu64, top->serial);
        } else if (skip(&text, "\\+")) {
            gpusem_write(out, "%" PRIu64, top->call + top->round);
        } else {
            size_t length = 1;
            while (is_name_character(text.text[length]) && text.text[length] != '?')
                length++;
            const span written = take_bytes(&text, length);
            const size_t i = parameter_named(of, (span){written.text + 1, length - 1});
            gpusem_write_span(out, i < of->parameters.count
                                       ? top->values.items[top->round * of->parameters.count + i]
                                       : written);
        }
    }
}

static gpusem_status expand_line(assembler *state, expansion *top, gpusem_error *error)
{
    const body_line *stored = &top->of->lines.items[top->next_line++];
    const span text = span_of(stored->text);
    writer out = {state->expanded, sizeof state->expanded, 0};
    state->expanded[0] = '\0';
    substitute(&out, top, text);
    state->text = state->expanded;
    state->number = stored->number;
    state->is_cut = out.length > MAX_LINE;
    size_t bytes = state->is_cut ? MAX_LINE : out.length;
    bytes = bytes > text.length ? bytes : text.length;
    bytes = bytes > LEAST_LINE_BYTES ? bytes : LEAST_LINE_BYTES;
    if (bytes > bytes_left(state))
        return refuse_size(state, error);
    state->bytes_expanded += bytes;
    return GPUSEM_OK;
}

static gpusem_status refuse_open_block(assembler *state, gpusem_error *error)
{
    state->blamed = state->recording.origin;
    clear_expansion(&state->recording, true);
    return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "%s",
                state->records_macro ? ".macro has no .endm" : ".rept or .irp has no .endr");
}

static gpusem_status fetch_line(assembler *state, gpusem_error *error)
{
    while (state->depth > 0) {
        expansion *top = &state->expansions[state->depth - 1];
        if (top->next_line < top->of->lines.count)
            return expand_line(state, top, error);
        if (++top->round < top->rounds) {
            top->next_line = 0;
            continue;
        }
        const bool is_open = state->recording.of && state->recording_depth == state->depth;
        leave_expansion(state);
        if (is_open)
            return refuse_open_block(state, error);
    }
    if (!gpusem_lines_advance(&state->lines))
        return state->recording.of ? refuse_open_block(state, error) : GPUSEM_END;
    line *read = state->lines.current;
    state->text = read->text;
    state->number = read->number;
    state->is_cut = read->length > MAX_LINE;
    state->bytes_read += read->raw_length + 1;
    return GPUSEM_OK;
}

gpusem_status gpusem_gcn_next_line(assembler *state, gpusem_error *error)
{
    gpusem_status status = fetch_line(state, error);
    while (status == GPUSEM_OK && state->recording.of) {
        status = record_line(state, error);
        status = status == GPUSEM_OK ? fetch_line(state, error) : status;
    }
    return status;
}
