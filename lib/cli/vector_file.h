/* Reads a vector file line by line. docs/vectors.md describes the format. */
#ifndef CLI_VECTOR_FILE_H
#define CLI_VECTOR_FILE_H

#include "case.h"
#include "digest.h"

typedef struct vector_line {
    const char *path;
    size_t number;
    const char *text;            /* as written, without its line break */
    test_case *parsed;           /* NULL if the line is no case */
    size_t arrow;                /* of a case: the offset of its "->" */
    const char *comment;         /* of a case: from its '#', or empty */
    const gpusem_insn *digested; /* NULL if the line is no digest */
    digest stored;
} vector_line;

typedef void vector_visitor(void *context, const vector_line *line);

/* Visits each good line, and reports and counts each bad one. Returns an exit status. */
int read_vector_file(const char *path, const options *given, vector_visitor *visit, void *context,
                     size_t *bad_lines);

#endif
