/* Finds the instructions in loose lines and in the listings of nvdisasm, cuobjdump and NVBit. */
#include "lib/lines.h"
#include "lib/sass/sass.h"

static bool take_word_of_encoding(char **text, uint64_t *word)
{
    return take_hex(text, "/* 0x", "*/", word);
}

/* Past an address, NVBit's "Instr 3 @ 0x30 (48) -", or a label. */
static char *statement_of(char *text, uint64_t *address)
{
    char *at = text;
    if (skip_text(&at, "Instr ") && (at = strchr(at, '@')) && take_hex(&at, "@ 0x", "(", address) &&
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
        if (skip_text(&text, *start))
            return true;
    }
    const bool is_comment = strncmp(text, "/*", 2) == 0 && strstr(text, "*/") == text + strlen(text) - 2;
    return *text == '\0' || is_comment || (*text >= 'a' && *text <= 'z' && strstr(text, " ="));
}

/* The architecture that the line announces, as a number; 0 if it announces none. */
static uint64_t announced_chip(char *text)
{
    const char *flag = skip_text(&text, ".headerflags") ? strstr(text, "EF_CUDA_SM") : NULL;
    const char *digits = flag ? flag + strlen("EF_CUDA_SM") : NULL;
    if (skip_text(&text, "code for sm_") || (skip_text(&text, ".target") && skip_text(&text, "sm_")))
        digits = text;
    uint64_t chip = 0;
    bool overflow = false;
    if (digits)
        gpusem_read_digits(digits, 10, &chip, &overflow);
    return chip;
}

static gpusem_status follow_chip(line_reader *reader, uint64_t chip, gpusem_error *error)
{
    char name[32];
    gpusem_write(&(writer){name, sizeof name, 0}, "sm_%llu", (unsigned long long)chip);
    return gpusem_lines_enter_chip(reader, span_of(name),
                                   strcmp(name, chip_name(reader->base.target->name)) == 0, error);
}

/* The low word ends the statement's line, and the high word is the next line. */
static gpusem_status take_encoding(line_reader *reader, char *statement, encoding *bits, gpusem_error *error)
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
    char *high = gpusem_lines_look_ahead(reader) ? reader->next->text : NULL;
    if (has_low && high && take_word_of_encoding(&high, &bits->words[1])) {
        reader->has_had_encoding = true;
        return GPUSEM_OK;
    }
    /* Lines that were picked out of a listing have only their text to go by. */
    if (has_low && !reader->has_had_encoding)
        return GPUSEM_END;
    return FAIL(error, GPUSEM_ERROR_SYNTAX, (size_t)(comment - statement) + 1, "the encoding is cut short");
}

static gpusem_status build(line_reader *reader, char *statement, uint64_t address, gpusem_insn **insn,
                           gpusem_error *error)
{
    const gpusem_target *target = reader->base.target;
    if (reader->current->length > MAX_LINE)
        return FAIL_LONG_LINE(error);
    encoding bits;
    draft written;
    variant chosen;
    gpusem_status status = take_encoding(reader, statement, &bits, error);
    if (status == GPUSEM_OK) {
        begin_draft(&written, target);
        written.code.address = address;
        written.verbatim = gpusem_sass_symbolic_text(statement);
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
    line_reader *reader = (line_reader *)any_reader;
    while (gpusem_lines_advance(reader)) {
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
