/* The names that a file's declarations have in scope, so that `mov d, name` can tell a variable's address
 * from a register. */
#ifndef LIB_PTX_SYMBOLS_H
#define LIB_PTX_SYMBOLS_H

#include "lib/text.h"

typedef struct symbol_table {
    struct symbol *entries; /* outermost scope first */
    size_t count;
    size_t capacity;
} symbol_table;

/* False if memory runs out. */
bool gpusem_symbols_declare(symbol_table *table, span name, size_t depth, bool is_register);

/* Forgets what was declared at `depth` or deeper. */
void gpusem_symbols_leave(symbol_table *table, size_t depth);

/* Whether the innermost declaration of the name is something other than a register. */
bool gpusem_symbols_has(const symbol_table *table, span name);

void gpusem_symbols_free(symbol_table *table);

#endif
