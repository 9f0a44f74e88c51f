/* The lines of a listing, with one of look-ahead. */
#ifndef LIB_LINES_H
#define LIB_LINES_H

#include "lib/isa.h"
#include "lib/number.h"

#define BLANKS " \t\r\v\f"

enum {
    MAX_LINE = 65536
};

#define FAIL_LONG_LINE(error) \
    FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "the line is longer than %d bytes", MAX_LINE)

/* The text ends before any "//", and has no blanks at its end. */
typedef struct line {
    size_t length; /* it counts on past the room for it */
    char *comment; /* what came after the "//", or NULL */
    char text[MAX_LINE + 1];
} line;

typedef struct line_reader {
    gpusem_reader base;
    gpusem_read_function *read;
    void *context;
    size_t used, filled;
    bool exhausted;
    char buffer[16384];

    size_t number; /* of the current line */
    bool has_next; /* the other line has been read ahead */
    bool has_had_encoding;
    bool is_foreign;     /* in the code of another chip */
    const char *awaited; /* the text that ends the block being passed over, or NULL */
    line *current, *next;
    line lines[2];
} line_reader;

gpusem_reader *gpusem_lines_open(gpusem_read_function *read, void *context);
void gpusem_lines_free(gpusem_reader *reader);

/* Both are false at the end of the file. */
bool gpusem_lines_advance(line_reader *reader);
bool gpusem_lines_look_ahead(line_reader *reader);

/* One error stands for all of another chip's code. */
gpusem_status gpusem_lines_enter_chip(line_reader *reader, span name, bool is_own, gpusem_error *error);

static inline bool skip_text(char **text, const char *prefix)
{
    char *start = *text + strspn(*text, BLANKS);
    const bool is_there = strncmp(start, prefix, strlen(prefix)) == 0;
    *text = is_there ? start + strlen(prefix) : *text;
    return is_there;
}

/* Takes hex digits between two marks, if all of that is there. */
static inline bool take_hex(char **text, const char *before, const char *after, uint64_t *value)
{
    char *at = *text;
    bool overflow = false;
    uint64_t read = 0;
    const size_t digits = skip_text(&at, before) ? gpusem_read_digits(at, 16, &read, &overflow) : 0;
    at += digits;
    if (digits == 0 || overflow || !skip_text(&at, after))
        return false;
    *text = at;
    *value = read;
    return true;
}

#endif
