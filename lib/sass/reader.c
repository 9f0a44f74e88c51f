/* Finds the instructions in loose lines and in the listings of nvdisasm, cuobjdump and NVBit. */
#include "lib/number.h"
#include "lib/sass/sass.h"

#include <stdlib.h>

#define BLANKS " \t\r\v\f"

enum {
    MAX_LINE = 65536
};

typedef struct line {
    size_t length; /* it counts on past the room for it */
    char text[MAX_LINE + 1];
} line;

typedef struct sass_reader {
    gpusem_reader base;
    gpusem_read_function *read;
    void *context;
    size_t used, filled;
    bool exhausted;
    char buffer[16384];

    size_t number;   /* of the current line */
    bool has_next;   /* the other line has been read ahead */
    bool is_foreign; /* in the code of another architecture */
    line *current, *next;
    line lines[2];
} sass_reader;

gpusem_reader *gpusem_sass_open_reader(gpusem_read_function *read, void *context)
{
    sass_reader *reader = calloc(1, sizeof *reader);
    if (reader) {
        reader->read = read;
        reader->context = context;
        reader->current = &reader->lines[0];
        reader->next = &reader->lines[1];
    }
    return (gpusem_reader *)reader;
}

static bool has_more(sass_reader *reader)
{
    if (reader->used == reader->filled && !reader->exhausted) {
        reader->used = 0;
        reader->filled = reader->read(reader->context, reader->buffer, sizeof reader->buffer);
        reader->exhausted = reader->filled == 0 || reader->filled > sizeof reader->buffer;
    }
    return !reader->exhausted;
}

/* Without any comment from "//" on. A NUL would end the text early, so it becomes DEL. */
static bool read_line(sass_reader *reader, line *to)
{
    const bool is_there = has_more(reader);
    to->length = 0;
    while (has_more(reader)) {
        const char c = reader->buffer[reader->used++];
        if (c == '\n')
            break;
        if (to->length < MAX_LINE)
            to->text[to->length] = (char)(c ? c : 0x7f);
        to->length++;
    }
    to->text[to->length < MAX_LINE ? to->length : MAX_LINE] = '\0';
    char *comment = strstr(to->text, "//");
    if (comment)
        to->length = (size_t)(comment - to->text);
    while (to->length > 0 && to->length <= MAX_LINE && is_space(to->text[to->length - 1]))
        to->length--;
    if (to->length <= MAX_LINE)
        to->text[to->length] = '\0';
    return is_there;
}

static bool look_ahead(sass_reader *reader)
{
    reader->has_next = reader->has_next || read_line(reader, reader->next);
    return reader->has_next;
}

static bool advance(sass_reader *reader)
{
    if (!look_ahead(reader))
        return false;
    line *const former = reader->current;
    reader->current = reader->next;
    reader->next = former;
    reader->has_next = false;
    reader->number++;
    return true;
}

static bool skip(char **text, const char *prefix)
{
    char *start = *text + strspn(*text, BLANKS);
    const bool is_there = strncmp(start, prefix, strlen(prefix)) == 0;
    *text = is_there ? start + strlen(prefix) : *text;
    return is_there;
}

/* Takes hex digits between two marks, if all of that is there. */
static bool take_hex(char **text, const char *before, const char *after, uint64_t *value)
{
    char *at = *text;
    bool overflow = false;
    uint64_t read = 0;
    const size_t digits = skip(&at, before) ? gpusem_read_digits(at, 16, &read, &overflow) : 0;
    at += digits;
    if (digits == 0 || overflow || !skip(&at, after))
        return false;
    *text = at;
    *value = read;
    return true;
}

static bool take_word_of_encoding(char **text, uint64_t *word)
{
    return take_hex(text, "/* 0x", "*/", word);
}

/* Past an address, NVBit's "Instr 3 @ 0x30 (48) -", or a label. */
static char *statement_of(char *text, uint64_t *address)
{
    skip(&text, "\xef\xbb\xbf");
    char *at = text;
    if (skip(&at, "Instr ") && (at = strchr(at, '@')) && take_hex(&at, "@ 0x", "(", address) &&
        (at = strstr(at, ") -")))
        text = at + strlen(") -");
    text += strspn(text, BLANKS);
    const size_t label = strcspn(text, BLANKS ":;[");
    text += text[label] == ':' ? label + 1 : 0;
    take_hex(&text, "/*", "*/", address);
    return text + strspn(text, BLANKS);
}

/* Directives, comments, and what cuobjdump says of a file. */
static bool is_no_instruction(char *text)
{
    static const char *const starts[] = {
        ".", "#", "=", "Function :", "Fatbin ", "member ", "compressed", "has debug info", NULL};
    for (const char *const *start = starts; *start; start++) {
        if (skip(&text, *start))
            return true;
    }
    const bool is_comment = strncmp(text, "/*", 2) == 0 && strstr(text, "*/") == text + strlen(text) - 2;
    return *text == '\0' || is_comment || (*text >= 'a' && *text <= 'z' && strstr(text, " ="));
}

/* The architecture that the line announces, as a number; 0 if it announces none. */
static uint64_t announced_chip(char *text)
{
    const char *flag = skip(&text, ".headerflags") ? strstr(text, "EF_CUDA_SM") : NULL;
    const char *digits = flag ? flag + strlen("EF_CUDA_SM") : NULL;
    if (skip(&text, "code for sm_") || (skip(&text, ".target") && skip(&text, "sm_")))
        digits = text;
    uint64_t chip = 0;
    bool overflow = false;
    if (digits)
        gpusem_read_digits(digits, 10, &chip, &overflow);
    return chip;
}

/* One error stands for all of another architecture's code. */
static gpusem_status follow_chip(sass_reader *reader, uint64_t chip, gpusem_error *error)
{
    char name[32];
    gpusem_write(&(writer){name, sizeof name, 0}, "sm_%llu", (unsigned long long)chip);
    const bool was_foreign = reader->is_foreign;
    reader->is_foreign = strcmp(name, chip_name(reader->base.target->name)) != 0;
    if (!reader->is_foreign || was_foreign)
        return GPUSEM_OK;
    return FAIL(error, GPUSEM_ERROR_TARGET, 1, "this code is for %s, not %s, and is passed over", name,
                chip_name(reader->base.target->name));
}

/* The low word ends the statement's line, and the high word is the next line. */
static gpusem_status take_encoding(sass_reader *reader, char *statement, encoding *bits, gpusem_error *error)
{
    char *comment = strstr(statement, "/*");
    char *low = comment;
    if (!comment)
        return GPUSEM_END;
    const bool has_low = take_word_of_encoding(&low, &bits->words[0]);
    const bool is_closed = strstr(comment, "*/") != NULL;
    *comment = '\0';
    if (!has_low && is_closed)
        return GPUSEM_END;
    char *high = look_ahead(reader) ? reader->next->text : NULL;
    if (has_low && high && take_word_of_encoding(&high, &bits->words[1]))
        return GPUSEM_OK;
    return FAIL(error, GPUSEM_ERROR_SYNTAX, (size_t)(comment - statement) + 1, "the encoding is cut short");
}

static gpusem_status build(sass_reader *reader, char *statement, uint64_t address, gpusem_insn **insn,
                           gpusem_error *error)
{
    const gpusem_target *target = reader->base.target;
    if (reader->current->length > MAX_LINE)
        return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "the line is longer than %d bytes", MAX_LINE);
    encoding bits;
    draft written;
    variant chosen;
    gpusem_status status = take_encoding(reader, statement, &bits, error);
    if (status == GPUSEM_OK) {
        written = (draft){
            .target = target, .code = {.address = address}, .verbatim = gpusem_sass_symbolic_text(statement)};
        status = gpusem_sass_decode(&bits, sizeof bits, &written, &chosen, error);
        /* The linker fills in a symbol's value later. */
        if (status == GPUSEM_OK && written.verbatim.length && !(chosen.row->meaning->effects & ~EFFECT_LOAD))
            written.code.hidden = HIDES_VALUE;
    } else if (status == GPUSEM_END) {
        status = gpusem_sass_parse(target, statement, &written, error);
        written.code.address = address;
        status = status == GPUSEM_OK ? gpusem_draft_match(&written, &chosen, error) : status;
    }
    if (status != GPUSEM_OK)
        return status;
    gpusem_error_begin(error, 1);
    return gpusem_draft_instantiate(&written, &chosen, insn, error);
}

gpusem_status gpusem_sass_read_next(gpusem_reader *any_reader, gpusem_insn **insn, gpusem_error *error)
{
    sass_reader *reader = (sass_reader *)any_reader;
    while (advance(reader)) {
        uint64_t address = 0;
        char *statement = statement_of(reader->current->text, &address);
        const uint64_t chip = announced_chip(statement);
        gpusem_status status = chip ? follow_chip(reader, chip, error) : GPUSEM_OK;
        if (status == GPUSEM_OK && (chip || reader->is_foreign || is_no_instruction(statement)))
            continue;
        if (status == GPUSEM_OK)
            status = build(reader, statement, address, insn, error);
        gpusem_locate(statement, reader->number, (size_t)(statement - reader->current->text) + 1, error);
        return status;
    }
    return GPUSEM_END;
}
