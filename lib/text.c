#include "lib/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool gpusem_equal_in_any_case(const char *left, const char *right)
{
    for (; *left && to_lower(*left) == to_lower(*right); left++)
        right++;
    return *left == *right;
}

static void write_list(writer *out, const char *format, va_list arguments)
{
    size_t room = out->length < out->capacity ? out->capacity - out->length : 0;
    int length = vsnprintf(room ? out->buffer + out->length : NULL, room, format, arguments);
    out->length += length > 0 ? (size_t)length : 0;
}

void gpusem_write(writer *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_list(out, format, arguments);
    va_end(arguments);
}

writer gpusem_error_begin(gpusem_error *error, size_t column)
{
    if (!usable_error(error))
        return (writer){0};
    error->line = column ? 1 : 0;
    error->column = column;
    if (!error->message || error->capacity == 0)
        return (writer){0};
    error->message[0] = '\0';
    return (writer){error->message, error->capacity, 0};
}

void gpusem_error_set(gpusem_error *error, size_t column, const char *format, ...)
{
    writer out = gpusem_error_begin(error, column);
    va_list arguments;
    va_start(arguments, format);
    write_list(&out, format, arguments);
    va_end(arguments);
}

gpusem_status gpusem_copy_sized(void *to, const void *from)
{
    if (!to || !from)
        return GPUSEM_ERROR_ARGUMENT;
    size_t to_size = *(const size_t *)to;
    size_t from_size = *(const size_t *)from;
    size_t common = to_size < from_size ? to_size : from_size;
    if (common <= sizeof(size_t))
        return GPUSEM_ERROR_ARGUMENT;
    memcpy((char *)to + sizeof(size_t), (const char *)from + sizeof(size_t), common - sizeof(size_t));
    return GPUSEM_OK;
}

static int compare_name(const void *key, const void *entry)
{
    const span *name = key;
    const char *text = *(const char *const *)entry;
    int order = strncmp(name->text, text, name->length);
    return order != 0 ? order : -(text[name->length] != '\0');
}

const void *gpusem_find_named(span name, const void *array, size_t count, size_t size)
{
    return count ? bsearch(&name, array, count, size, compare_name) : NULL;
}

enum {
    LONGEST_COMPARED = 63
};

static unsigned least(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

/* Insertions, deletions, replacements and swaps of neighbours; letter case is free. */
static unsigned edit_distance(span typed, const char *known)
{
    size_t length = typed.length < LONGEST_COMPARED ? typed.length : LONGEST_COMPARED;
    unsigned rows[3][LONGEST_COMPARED + 1] = {0};
    for (size_t j = 0; j <= length; j++)
        rows[0][j] = (unsigned)j;
    size_t i = 0;
    for (; known[i]; i++) {
        const unsigned *above = rows[i % 3];
        unsigned *row = rows[(i + 1) % 3];
        row[0] = above[0] + 1;
        for (size_t j = 0; j < length; j++) {
            unsigned replaced = above[j] + (to_lower(known[i]) != to_lower(typed.text[j]));
            row[j + 1] = least(replaced, least(above[j + 1], row[j]) + 1);
            if (i > 0 && j > 0 && known[i] == typed.text[j - 1] && known[i - 1] == typed.text[j])
                row[j + 1] = least(row[j + 1], rows[(i + 2) % 3][j - 1] + 1);
        }
    }
    return rows[i % 3][length];
}

const char *gpusem_nearest_named(span name, const void *array, size_t count, size_t size)
{
    const char *nearest = "";
    unsigned best = UINT32_MAX;
    for (size_t i = 0; i < count; i++) {
        const char *known = *(const char *const *)((const char *)array + i * size);
        /* Between equally near names, the one that starts the same way is the likelier. */
        unsigned distance = 2 * edit_distance(name, known) + (to_lower(name.text[0]) != to_lower(known[0]));
        if (distance < best) {
            best = distance;
            nearest = known;
        }
    }
    return nearest;
}
