#include "lib/ptx/symbols.h"

#include <stdlib.h>

struct symbol {
    char *name;
    size_t length;
    size_t depth;
    bool is_register;
};

bool gpusem_symbols_declare(symbol_table *table, span name, size_t depth, bool is_register)
{
    if (table->count == table->capacity) {
        size_t capacity = 2 * table->capacity + 16;
        struct symbol *entries = realloc(table->entries, capacity * sizeof *entries);
        if (!entries)
            return false;
        table->entries = entries;
        table->capacity = capacity;
    }
    char *copy = malloc(name.length);
    if (!copy)
        return false;
    memcpy(copy, name.text, name.length);
    /* A function's name follows its return parameters, which belong to a deeper scope. */
    size_t place = table->count++;
    for (; place > 0 && table->entries[place - 1].depth > depth; place--)
        table->entries[place] = table->entries[place - 1];
    table->entries[place] = (struct symbol){copy, name.length, depth, is_register};
    return true;
}

void gpusem_symbols_leave(symbol_table *table, size_t depth)
{
    while (table->count > 0 && table->entries[table->count - 1].depth >= depth)
        free(table->entries[--table->count].name);
}

bool gpusem_symbols_has(const symbol_table *table, span name)
{
    for (size_t i = table->count; i-- > 0;) {
        const struct symbol *entry = &table->entries[i];
        if (entry->length == name.length && memcmp(entry->name, name.text, name.length) == 0)
            return !entry->is_register;
    }
    return false;
}

void gpusem_symbols_free(symbol_table *table)
{
    gpusem_symbols_leave(table, 0);
    free(table->entries);
}
