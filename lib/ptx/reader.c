/* Cuts a PTX file into statements. Until a module or function begins, a line break ends one too, so that
 * loose lines need no semicolons and a bad one spoils no other. */
#include "lib/ptx/ptx.h"
#include "lib/ptx/scanner.h"
#include "lib/ptx/stream.h"
#include "lib/ptx/symbols.h"

#include <stdlib.h>

enum {
    MAX_STATEMENT = 65536
};

typedef struct ptx_reader {
    gpusem_reader base;
    stream in;
    symbol_table symbols;
    size_t depth;
    bool in_module;
    size_t length; /* of the text; it counts on past the room for it */
    char text[MAX_STATEMENT + 1];
} ptx_reader;

gpusem_reader *gpusem_ptx_open_reader(gpusem_read_function *read, void *context)
{
    ptx_reader *reader = calloc(1, sizeof *reader);
    if (reader)
        gpusem_stream_open(&reader->in, read, context);
    return (gpusem_reader *)reader;
}

void gpusem_ptx_free_reader(gpusem_reader *reader)
{
    gpusem_symbols_free(&((ptx_reader *)reader)->symbols);
    free(reader);
}

/* Moves the current character into the text. A NUL would end the text early, so it becomes DEL. */
static void keep(ptx_reader *reader)
{
    if (reader->length < MAX_STATEMENT)
        reader->text[reader->length] = (char)(reader->in.current ? reader->in.current : 0x7f);
    reader->length++;
    gpusem_stream_advance(&reader->in);
}

static span kept_text(ptx_reader *reader)
{
    size_t length = reader->length < MAX_STATEMENT ? reader->length : MAX_STATEMENT;
    reader->text[length] = '\0';
    return (span){reader->text, length};
}

/* A directive's name, an identifier or a number. */
static span read_word(ptx_reader *reader)
{
    reader->length = 0;
    do
        keep(reader);
    while (continues_name((char)reader->in.current));
    return kept_text(reader);
}

static void skip_past(stream *in, int last)
{
    while (in->current != STREAM_END && (in->current != last || (in->in_string && last != '\n')))
        gpusem_stream_advance(in);
    gpusem_stream_advance(in);
}

static bool at_statement_end(const ptx_reader *reader)
{
    const stream *in = &reader->in;
    return in->current == STREAM_END || (in->current == ';' && !in->in_string) ||
           (in->current == '\n' && !reader->in_module);
}

static bool is_one_of(span word, const char *const *words)
{
    while (*words && !span_is(word, *words))
        words++;
    return *words != NULL;
}

/* The rest of a declaration or of a function's header, from just after its first word. */
static bool read_declaration(ptx_reader *reader, span word)
{
    static const char *const functions[] = {".entry", ".func", NULL};
    stream *in = &reader->in;
    bool in_parameters = false;
    bool is_register = false;
    bool has_memory = true;
    for (;;) {
        reader->in_module |= is_one_of(word, functions);
        is_register = span_is(word, ".reg") || (is_register && !span_is(word, ".param"));
        if (word.length > 0 && name_length(word.text) > 0)
            has_memory &=
                gpusem_symbols_declare(&reader->symbols, word, reader->depth + in_parameters, is_register);

        word = (span){"", 0};
        if (at_statement_end(reader) || (!in->in_string && (in->current == '{' || in->current == '=')))
            break;
        if (!in->in_string &&
            (continues_name((char)in->current) || in->current == '.' || in->current == '%')) {
            word = read_word(reader);
            continue;
        }
        if (!in->in_string && (in->current == '(' || in->current == ')')) {
            in_parameters = in->current == '(';
            is_register = false;
        }
        gpusem_stream_advance(in);
    }
    if (in->current == '{')
        return has_memory;
    while (!at_statement_end(reader))
        gpusem_stream_advance(in);
    gpusem_symbols_leave(&reader->symbols, reader->depth + 1);
    return has_memory;
}

static gpusem_status read_directive(ptx_reader *reader, gpusem_error *error)
{
    static const char *const one_liners[] = {".version", ".target", ".address_size", ".file", ".loc", NULL};
    static const char *const declarations[] = {
        ".alias",
        ".align",
        ".branchtargets",
        ".callprototype",
        ".calltargets",
        ".common",
        ".const",
        ".entry",
        ".extern",
        ".func",
        ".global",
        ".local",
        ".maxclusterrank",
        ".maxnctapersm",
        ".maxnreg",
        ".maxntid",
        ".minnctapersm",
        ".noreturn",
        ".param",
        ".pragma",
        ".reg",
        ".reqnctapercluster",
        ".reqntid",
        ".explicitcluster",
        ".blocksareclusters",
        ".shared",
        ".tex",
        ".visible",
        ".weak",
        NULL,
    };
    span word = read_word(reader);
    reader->in_module |= span_is(word, ".version");
    if (is_one_of(word, declarations))
        return read_declaration(reader, word) ? GPUSEM_OK : FAIL_MEMORY(error);
    bool is_section = span_is(word, ".section");
    skip_past(&reader->in, is_section ? '}' : '\n');
    if (is_section || is_one_of(word, one_liners))
        return GPUSEM_OK;
    return FAIL(error, GPUSEM_ERROR_UNKNOWN, 1, "unknown directive '%.*s'", SPAN_ARGUMENTS(word));
}

static bool kept_label(ptx_reader *reader)
{
    span text = kept_text(reader);
    size_t length = name_length(text.text);
    return length > 0 && length + strspn(text.text + length, " \t") == text.length;
}

/* Gathers a statement into the text. False if it turns out to be a label or a line of debug data. */
static bool read_statement(ptx_reader *reader)
{
    stream *in = &reader->in;
    size_t open_braces = 0;
    reader->length = 0;
    while (!at_statement_end(reader) && (in->current != '}' || open_braces > 0)) {
        if (in->current == ':' && kept_label(reader)) {
            gpusem_stream_advance(in);
            return false;
        }
        if (in->current == '@' && reader->length == 1 && reader->text[0] == '@') {
            skip_past(in, '\n');
            return false;
        }
        open_braces += in->current == '{';
        open_braces -= in->current == '}';
        keep(reader);
    }
    return true;
}

static gpusem_status build(ptx_reader *reader, gpusem_insn **insn, gpusem_error *error)
{
    if (reader->length > MAX_STATEMENT)
        return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "the statement is longer than %d bytes", MAX_STATEMENT);
    draft written;
    variant chosen;
    gpusem_status status = gpusem_ptx_parse(reader->base.target, kept_text(reader).text, &written, error);
    if (status == GPUSEM_OK)
        status = gpusem_draft_match(&written, &chosen, error);
    if (status != GPUSEM_OK)
        return status;
    /* In a module, registers that the text does not name would be made up. */
    if (written.operand_count == 0 && reader->in_module)
        return FAIL(error, GPUSEM_ERROR_OPERAND, written.end_column, "wrong operand count (0): %s takes '%s'",
                    chosen.form->name, chosen.form->syntax);
    for (size_t i = 0; i < written.operand_count; i++) {
        draft_operand *operand = &written.operands[i];
        if ((chosen.form->parameters[i].flags & GPUSEM_PARAMETER_SYMBOL) && operand->name.text &&
            gpusem_symbols_has(&reader->symbols, operand->name))
            operand->kind = GPUSEM_OPERAND_SYMBOL;
    }
    gpusem_error_begin(error, 1);
    return gpusem_draft_instantiate(&written, &chosen, insn, error);
}

static gpusem_status end_of_file(stream *in, gpusem_error *error)
{
    if (in->open_comment_line == 0)
        return GPUSEM_END;
    gpusem_error_set(error, 1, "the comment never ends");
    gpusem_locate("", in->open_comment_line, in->open_comment_column, error);
    in->open_comment_line = 0;
    return GPUSEM_ERROR_SYNTAX;
}

static void follow_scope(ptx_reader *reader)
{
    if (reader->in.current == '{')
        reader->depth++;
    if (reader->in.current == '}' && reader->depth > 0)
        gpusem_symbols_leave(&reader->symbols, reader->depth--);
}

gpusem_status gpusem_ptx_read_next(gpusem_reader *any_reader, gpusem_insn **insn, gpusem_error *error)
{
    ptx_reader *reader = (ptx_reader *)any_reader;
    stream *in = &reader->in;
    while (in->current != STREAM_END) {
        size_t line = in->line;
        size_t column = in->column;
        if (is_space((char)in->current) || in->current == ';' || in->current == '{' || in->current == '}') {
            follow_scope(reader);
            gpusem_stream_advance(in);
        } else if (in->current == '#') {
            skip_past(in, '\n');
        } else if (in->current == '.') {
            gpusem_status status = read_directive(reader, error);
            if (status != GPUSEM_OK) {
                gpusem_locate("", line, column, error);
                return status;
            }
        } else if (read_statement(reader)) {
            gpusem_status status = build(reader, insn, error);
            gpusem_locate(reader->text, line, column, error);
            return status;
        }
    }
    return end_of_file(in, error);
}
