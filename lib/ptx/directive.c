/* Directives: declarations of variables, registers and functions, and those that are passed over. */
#include "lib/number.h"
#include "lib/ptx/reader.h"
#include "lib/ptx/scanner.h"

typedef struct parameter {
    char *name;
    declared what;
} parameter;

typedef struct header {
    ARRAY_OF(parameter) parameters;
    char *name;
} header;

static int next_character(ptx_reader *reader)
{
    while (!at_statement_end(reader) && is_space((char)reader->in.current))
        gpusem_stream_advance(&reader->in);
    return reader->in.current;
}

static bool take_character(ptx_reader *reader, int wanted)
{
    const bool is_there = next_character(reader) == wanted;
    if (is_there)
        gpusem_stream_advance(&reader->in);
    return is_there;
}

/* A directive's name, an identifier or a number; empty if something else comes next. */
static span read_word(ptx_reader *reader)
{
    const int first = next_character(reader);
    reader->length = 0;
    if (first == '.' || first == '%')
        keep(reader);
    while (continues_name((char)reader->in.current))
        keep(reader);
    return kept_text(reader);
}

static bool read_number(ptx_reader *reader, uint64_t *value)
{
    const span word = read_word(reader);
    constant number = {0};
    scanner in = {word.text, word.text, NULL};
    const bool is_read =
        gpusem_ptx_read_constant(&in, &number) == GPUSEM_OK && number.kind == LITERAL_INTEGER;
    *value = number.bits;
    return is_read && *in.at == '\0';
}

static gpusem_status expected(const char *what, gpusem_error *error)
{
    return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "expected %s in this declaration", what);
}

static bool is_one_of(span word, const char *const *words)
{
    while (*words && !span_is(word, *words))
        words++;
    return *words != NULL;
}

static void skip_parentheses(ptx_reader *reader)
{
    size_t open = 0;
    while (!at_statement_end(reader) && (next_character(reader) == '(' || open > 0)) {
        open += reader->in.current == '(';
        open -= reader->in.current == ')';
        gpusem_stream_advance(&reader->in);
    }
}

static unsigned space_named(span word)
{
    static const char *const names[] = {
        [SPACE_GLOBAL] = ".global", [SPACE_SHARED] = ".shared", [SPACE_LOCAL] = ".local",
        [SPACE_TEXTURE] = ".tex",   [SPACE_CONST] = ".const",   [SPACE_PARAM] = ".param"};
    for (unsigned space = 0; space < sizeof names / sizeof *names; space++) {
        if (names[space] && span_is(word, names[space]))
            return space;
    }
    return SPACE_NONE;
}

/* One word of those before a name. What follows .ptr is about the memory that is pointed at. */
static gpusem_status read_qualifier(ptx_reader *reader, span word, declared *what, bool *is_pointer,
                                    gpusem_error *error)
{
    static const char *const idle[] = {".visible",    ".weak",    ".common", ".texref",
                                       ".samplerref", ".surfref", NULL};
    const isa_tables *tables = reader->base.target->tables;
    const table_word *known =
        FIND_NAMED(((span){word.text + 1, word.length - 1}), tables->words, tables->word_count);
    uint64_t alignment = 0;
    if (known && known->type) {
        what->type = known->type;
    } else if (space_named(word)) {
        what->symbol.shown.space = *is_pointer ? what->symbol.shown.space : (gpusem_space)space_named(word);
    } else if (span_is(word, ".align")) {
        if (!read_number(reader, &alignment) || alignment > 1U << 30 || (alignment & (alignment - 1)))
            return expected("a power of two after .align", error);
        what->symbol.alignment = *is_pointer ? what->symbol.alignment : (uint32_t)alignment;
    } else if (span_is(word, ".v2") || span_is(word, ".v4")) {
        what->components = (uint8_t)digit_value(word.text[2]);
    } else if (span_is(word, ".attribute")) {
        skip_parentheses(reader);
    } else if (span_is(word, ".reg") || span_is(word, ".ptr")) {
        *(span_is(word, ".reg") ? &what->is_register : is_pointer) = true;
    } else if (span_is(word, ".extern")) {
        what->symbol.shown.is_defined = false;
    } else if (span_is(word, ".entry") || span_is(word, ".func")) {
        what->symbol.shown.kind = span_is(word, ".entry") ? GPUSEM_SYMBOL_KERNEL : GPUSEM_SYMBOL_FUNCTION;
        reader->in_module = true;
    } else if (!is_one_of(word, idle)) {
        return FAIL(error, GPUSEM_ERROR_UNKNOWN, 1, "unknown directive '%.*s'", SPAN_ARGUMENTS(word));
    }
    return GPUSEM_OK;
}

static gpusem_status read_qualifiers(ptx_reader *reader, span first, declared *what, gpusem_error *error)
{
    *what = (declared){.symbol.shown.is_defined = true, .components = 1};
    bool is_pointer = false;
    if (first.text[0] != '.')
        return expected("a state space", error);
    gpusem_status status = read_qualifier(reader, first, what, &is_pointer, error);
    while (status == GPUSEM_OK && next_character(reader) == '.')
        status = read_qualifier(reader, read_word(reader), what, &is_pointer, error);
    return status;
}

/* A name with its <N> or its dimensions. The caller frees the name. */
static gpusem_status read_declarator(ptx_reader *reader, declared *what, char **name, gpusem_error *error)
{
    const span word = read_word(reader);
    if (!span_is(word, "_") && (word.length == 0 || name_length(word.text) != word.length))
        return expected("a name", error);
    *name = copy_of(word);
    if (!*name)
        return FAIL_MEMORY(error);
    uint64_t number = 0;
    if (take_character(reader, '<') &&
        !(read_number(reader, &number) && number <= MAX_REGISTER_WORDS && take_character(reader, '>')))
        return expected("a count of registers and '>'", error);
    what->run = (uint32_t)number;
    const uint32_t element = what->type ? (what->type->bits + 7U) / 8 * what->components : 8;
    uint64_t *length = &what->symbol.shown.length;
    *length = element;
    what->symbol.alignment = what->symbol.alignment ? what->symbol.alignment : element;
    while (take_character(reader, '[')) {
        number = 0;
        const bool is_open = what->dimension_count == 0 && next_character(reader) == ']';
        if (what->dimension_count == MAX_DIMENSIONS || !(is_open || read_number(reader, &number)) ||
            !take_character(reader, ']'))
            return expected("a length and ']'", error);
        if (__builtin_mul_overflow(*length, is_open ? 1 : number, length) || *length > MAX_VARIABLE_BYTES)
            return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "'%.60s' is too large", *name);
        what->dimensions[what->dimension_count++] = number;
    }
    *length = what->dimension_count && what->dimensions[0] == 0 ? 0 : *length;
    return GPUSEM_OK;
}

static void skip_initial(ptx_reader *reader)
{
    for (size_t open = 0; !at_statement_end(reader) && (open > 0 || reader->in.current != ',');
         gpusem_stream_advance(&reader->in)) {
        open += reader->in.current == '{';
        open -= open > 0 && reader->in.current == '}';
    }
}

static gpusem_status read_variables(ptx_reader *reader, const declared *common, gpusem_error *error)
{
    gpusem_status status = GPUSEM_OK;
    do {
        declared what = *common;
        char *name = NULL;
        uint32_t index = 0;
        status = read_declarator(reader, &what, &name, error);
        if (status == GPUSEM_OK)
            status = gpusem_ptx_declare(reader, span_of(name), &what, reader->depth, &index, error);
        free(name);
        if (status != GPUSEM_OK || !take_character(reader, '='))
            continue;
        if (reader->module && what.type && !what.is_register)
            status = gpusem_ptx_read_initial(reader, &what, index, error);
        else
            skip_initial(reader);
    } while (status == GPUSEM_OK && take_character(reader, ','));
    return status == GPUSEM_OK && next_character(reader) && !at_statement_end(reader)
               ? expected("',' or ';'", error)
               : status;
}

static gpusem_status read_parameters(ptx_reader *reader, header *read, gpusem_error *error)
{
    if (!take_character(reader, '(') || take_character(reader, ')'))
        return GPUSEM_OK;
    gpusem_status status = GPUSEM_OK;
    do {
        if (!MAKE_ROOM(read->parameters, sizeof(parameter)))
            return FAIL_MEMORY(error);
        parameter *added = &read->parameters.items[read->parameters.count++];
        added->name = NULL;
        status = read_qualifiers(reader, read_word(reader), &added->what, error);
        added->what.symbol.is_parameter = true;
        if (status == GPUSEM_OK)
            status = read_declarator(reader, &added->what, &added->name, error);
    } while (status == GPUSEM_OK && take_character(reader, ','));
    return status == GPUSEM_OK && !take_character(reader, ')') ? expected("',' or ')'", error) : status;
}

/* Up to the body or the semicolon, past the directives that tune a kernel. */
static gpusem_status read_header(ptx_reader *reader, header *read, gpusem_error *error)
{
    declared unused = {0};
    gpusem_status status = read_parameters(reader, read, error);
    if (status == GPUSEM_OK)
        status = read_declarator(reader, &unused, &read->name, error);
    if (status == GPUSEM_OK)
        status = read_parameters(reader, read, error);
    while (status == GPUSEM_OK && next_character(reader) != '{' && !at_statement_end(reader)) {
        const span word = read_word(reader);
        if (span_is(word, ".pragma"))
            skip_past(&reader->in, ';');
        else if (word.length == 0)
            gpusem_stream_advance(&reader->in);
    }
    return status;
}

static gpusem_status read_function(ptx_reader *reader, declared *what, gpusem_error *error)
{
    header read = {0};
    gpusem_status status = read_header(reader, &read, error);
    if (status == GPUSEM_OK && reader->depth > 0)
        status = FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "a function begins before the last one's '}'");
    const bool has_body = reader->in.current == '{';
    what->symbol.shown.is_defined = has_body;
    what->symbol.shown.address = has_body && reader->module ? reader->module->insns.count + 1 : 0;
    uint32_t index = 0;
    if (status == GPUSEM_OK)
        status = gpusem_ptx_declare(reader, span_of(read.name), what, 0, &index, error);
    if (status == GPUSEM_OK && has_body) {
        reader->function = index;
        reader->words = 0;
        reader->predicates = 1;
    }
    for (size_t i = 0; i < read.parameters.count; i++) {
        parameter *each = &read.parameters.items[i];
        if (status == GPUSEM_OK && has_body)
            status = gpusem_ptx_declare(reader, span_of(each->name), &each->what, 1, &index, error);
        free(each->name);
    }
    free(read.parameters.items);
    free(read.name);
    return status;
}

/* The label before it becomes the name of a list. Only a branch's targets are kept. */
static gpusem_status read_list(ptx_reader *reader, bool has_labels, gpusem_error *error)
{
    reader->length = 0;
    while (!at_statement_end(reader))
        keep(reader);
    if (!reader->module)
        return GPUSEM_OK;
    if (reader->label == GPUSEM_NO_SYMBOL || reader->length > MAX_STATEMENT)
        return expected("a label before a list of at most 64 KiB", error);
    module_symbol *list = &reader->module->symbols.items[reader->label];
    list->shown.kind = GPUSEM_SYMBOL_LIST;
    list->shown.address = 0;
    scanner in = {reader->text, kept_text(reader).text, error};
    list->targets = has_labels ? calloc(reader->length / 2 + 1, sizeof *list->targets) : NULL;
    for (bool more = has_labels; more; more = take(&in, ",")) {
        peek(&in);
        const span name = {in.at, name_length(in.at)};
        in.at += name.length;
        if (name.length == 0)
            return expected("a label", error);
        if (!list->targets || !gpusem_ptx_refer(reader, name, &list->targets[list->shown.length++]))
            return FAIL_MEMORY(error);
    }
    return GPUSEM_OK;
}

static gpusem_status read_alias(ptx_reader *reader, gpusem_error *error)
{
    binding alias;
    binding meant;
    if (!gpusem_ptx_find(reader, read_word(reader), &alias) || !take_character(reader, ',') ||
        !gpusem_ptx_find(reader, read_word(reader), &meant) || alias.bits || meant.bits)
        return expected("two declared functions", error);
    if (reader->module)
        reader->module->symbols.items[alias.index].alias = meant.index;
    return GPUSEM_OK;
}

gpusem_status gpusem_ptx_read_directive(ptx_reader *reader, gpusem_error *error)
{
    static const char *const one_liners[] = {".version", ".target", ".address_size", ".file", ".loc", NULL};
    static const char *const lists[] = {".branchtargets", ".calltargets", ".callprototype", NULL};
    const span word = read_word(reader);
    reader->in_module |= span_is(word, ".version");
    if (is_one_of(word, one_liners) || span_is(word, ".section")) {
        skip_past(&reader->in, span_is(word, ".section") ? '}' : '\n');
        return GPUSEM_OK;
    }
    if (is_one_of(word, lists))
        return read_list(reader, span_is(word, lists[0]), error);
    declared what;
    gpusem_status status = GPUSEM_OK;
    const size_t line = reader->in.line;
    if (span_is(word, ".alias")) {
        status = read_alias(reader, error);
    } else if (!span_is(word, ".pragma")) {
        status = read_qualifiers(reader, word, &what, error);
        if (status == GPUSEM_OK)
            status = what.symbol.shown.kind ? read_function(reader, &what, error)
                                            : read_variables(reader, &what, error);
    }
    /* An unknown directive may well have no semicolon. */
    if (status == GPUSEM_ERROR_UNKNOWN && reader->in.line == line)
        skip_past(&reader->in, '\n');
    else if (reader->in.current != '{')
        skip_statement(reader);
    return status;
}
