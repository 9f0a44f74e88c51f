/* The state of reading a PTX file. Without a module it keeps only the names in scope. */
#ifndef LIB_PTX_READER_H
#define LIB_PTX_READER_H

#include "lib/ptx/module.h"
#include "lib/ptx/ptx.h"
#include "lib/ptx/scope.h"
#include "lib/ptx/stream.h"

enum {
    MAX_STATEMENT = 65536,
    MAX_DIMENSIONS = 8,
    MAX_REGISTER_WORDS = 1 << 24,
};

#define MAX_VARIABLE_BYTES (UINT64_C(1) << 40)

/* A use of a label or function, which is resolved when the scope that declares it ends. */
typedef struct reference {
    char *name;
    uint32_t *index;
    size_t depth;
    size_t line, column;
} reference;

typedef struct ptx_reader {
    gpusem_reader base;
    stream in;
    gpusem_module *module;    /* or NULL */
    scope_table outer, inner; /* at depth 0, and deeper */
    ARRAY_OF(reference) references;
    size_t depth;
    bool in_module;
    size_t line, column; /* where the statement starts */
    uint32_t symbol_count;
    uint32_t function;          /* whose body this is, or GPUSEM_NO_SYMBOL */
    uint32_t label;             /* that stands straight before this statement, or GPUSEM_NO_SYMBOL */
    uint32_t words, predicates; /* that the function's registers take so far */
    size_t length;              /* of the text; it counts on past the room for it */
    char text[MAX_STATEMENT + 1];
} ptx_reader;

/* What a declaration says of one name. */
typedef struct declared {
    module_symbol symbol;
    bool is_register;
    const gpusem_type *type; /* NULL for a texture, sampler or surface */
    uint8_t components;
    uint32_t run;
    unsigned dimension_count;
    uint64_t dimensions[MAX_DIMENSIONS]; /* the first is 0 if it is left open */
} declared;

/* Moves the current character into the text. A NUL would end the text early, so it becomes DEL. */
static inline void keep(ptx_reader *reader)
{
    if (reader->length < MAX_STATEMENT)
        reader->text[reader->length] = (char)(reader->in.current ? reader->in.current : 0x7f);
    reader->length++;
    gpusem_stream_advance(&reader->in);
}

static inline span kept_text(ptx_reader *reader)
{
    size_t length = reader->length < MAX_STATEMENT ? reader->length : MAX_STATEMENT;
    reader->text[length] = '\0';
    return (span){reader->text, length};
}

/* Until a module or function begins, a line break ends a statement too. */
static inline bool at_statement_end(const ptx_reader *reader)
{
    const stream *in = &reader->in;
    return in->current == STREAM_END || (in->current == ';' && !in->in_string) ||
           (in->current == '\n' && !reader->in_module);
}

static inline void skip_past(stream *in, int last)
{
    while (in->current != STREAM_END && (in->current != last || (in->in_string && last != '\n')))
        gpusem_stream_advance(in);
    gpusem_stream_advance(in);
}

static inline void skip_statement(ptx_reader *reader)
{
    while (!at_statement_end(reader))
        gpusem_stream_advance(&reader->in);
}

/* From its dot. */
gpusem_status gpusem_ptx_read_directive(ptx_reader *reader, gpusem_error *error);

/* From just after the `=`, into the module's symbol of that index. */
gpusem_status gpusem_ptx_read_initial(ptx_reader *reader, const declared *variable, uint32_t index,
                                      gpusem_error *error);

/* Binds the name at that depth, and adds a symbol to the module if it is no register. A symbol that is
 * declared again at depth 0 keeps its index. */
gpusem_status gpusem_ptx_declare(ptx_reader *reader, span name, const declared *what, size_t depth,
                                 uint32_t *index, gpusem_error *error);

bool gpusem_ptx_find(const ptx_reader *reader, span name, binding *found);

/* Tells each operand what its name is declared as. */
void gpusem_ptx_resolve(const ptx_reader *reader, draft *written);

/* False if memory runs out. */
bool gpusem_ptx_refer(ptx_reader *reader, span name, uint32_t *index);

/* Ends the innermost scope, or at depth 0 the file. */
gpusem_status gpusem_ptx_leave_scope(ptx_reader *reader, gpusem_error *error);

/* Takes the instruction, even on failure. */
gpusem_status gpusem_module_add(ptx_reader *reader, gpusem_insn *insn, gpusem_error *error);

gpusem_status gpusem_module_end_function(ptx_reader *reader, gpusem_error *error);

#endif
