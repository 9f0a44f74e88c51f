#include "lib/lines.h"

#include <stdlib.h>

gpusem_reader *gpusem_lines_open(gpusem_read_function *read, void *context)
{
    line_reader *reader = calloc(1, sizeof *reader);
    if (reader) {
        reader->read = read;
        reader->context = context;
        reader->current = &reader->lines[0];
        reader->next = &reader->lines[1];
    }
    return (gpusem_reader *)reader;
}

void gpusem_lines_free(gpusem_reader *reader)
{
    free(reader);
}

static bool has_more(line_reader *reader)
{
    if (reader->used == reader->filled && !reader->exhausted) {
        reader->used = 0;
        reader->filled = reader->read(reader->context, reader->buffer, sizeof reader->buffer);
        reader->exhausted = reader->filled == 0 || reader->filled > sizeof reader->buffer;
    }
    return !reader->exhausted;
}

static void trim(line *read)
{
    if (strncmp(read->text, "\xef\xbb\xbf", 3) == 0)
        memset(read->text, ' ', 3);
    read->comment = strstr(read->text, "//");
    if (read->comment) {
        read->length = (size_t)(read->comment - read->text);
        read->comment += 2;
    }
    while (read->length > 0 && read->length <= MAX_LINE && is_space(read->text[read->length - 1]))
        read->length--;
    if (read->length <= MAX_LINE)
        read->text[read->length] = '\0';
}

/* A line ends with LF, CR or both. A NUL would end the text early, so it becomes DEL. */
static bool read_line(line_reader *reader, line *to)
{
    const bool is_there = has_more(reader);
    to->length = 0;
    while (has_more(reader)) {
        const char c = reader->buffer[reader->used++];
        if (c == '\r' && has_more(reader) && reader->buffer[reader->used] == '\n')
            continue;
        if (c == '\n' || c == '\r')
            break;
        if (to->length < MAX_LINE)
            to->text[to->length] = (char)(c ? c : 0x7f);
        to->length++;
    }
    to->text[to->length < MAX_LINE ? to->length : MAX_LINE] = '\0';
    trim(to);
    return is_there;
}

bool gpusem_lines_look_ahead(line_reader *reader)
{
    reader->has_next = reader->has_next || read_line(reader, reader->next);
    return reader->has_next;
}

bool gpusem_lines_advance(line_reader *reader)
{
    if (!gpusem_lines_look_ahead(reader))
        return false;
    line *const former = reader->current;
    reader->current = reader->next;
    reader->next = former;
    reader->has_next = false;
    reader->number++;
    return true;
}

gpusem_status gpusem_lines_enter_chip(line_reader *reader, span name, bool is_own, gpusem_error *error)
{
    const bool was_foreign = reader->is_foreign;
    reader->is_foreign = !is_own;
    if (is_own || was_foreign)
        return GPUSEM_OK;
    return FAIL(error, GPUSEM_ERROR_TARGET, 1, "this code is for %.*s, not %s, and is passed over",
                SPAN_ARGUMENTS(name), chip_name(reader->base.target->name));
}
