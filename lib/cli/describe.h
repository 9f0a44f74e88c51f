/* Prints what is known of an instruction, as text or as JSON. */
#ifndef CLI_DESCRIBE_H
#define CLI_DESCRIBE_H

#include "cli.h"

/* Writes named values: as the members of a JSON object, or one to a line. */
typedef struct record {
    bool json;
    bool has_members;
} record;

record record_begin(bool json);
void record_end(const record *out);

/* Starts a member whose value the caller prints. */
void record_key(record *out, const char *key);

/* NULL is JSON's null, and leaves the line out of text. */
void record_text(record *out, const char *key, const char *value);
void record_number(record *out, const char *key, unsigned long value);

/* 0, 1, GPUSEM_BY_MODE or GPUSEM_NOT_APPLICABLE. */
void record_flag(record *out, const char *key, int value);

/* Names, each once, in the order of their first appearance. */
typedef struct name_list {
    size_t count;
    const char *names[320]; /* more than the 256 operands of PTX, a guard and the implicit registers */
} name_list;

void add_name(name_list *list, const char *name);
void print_names(const name_list *list, bool json);
void record_names(record *out, const char *key, const name_list *list);

/* The files that `regs` lists, a bit for each. */
#define REGISTER_FILES                                                                            \
    (1U << GPUSEM_FILE_GENERAL | 1U << GPUSEM_FILE_PREDICATE | 1U << GPUSEM_FILE_FLAG |           \
     1U << GPUSEM_FILE_UNIFORM | 1U << GPUSEM_FILE_UNIFORM_PREDICATE | 1U << GPUSEM_FILE_VECTOR | \
     1U << GPUSEM_FILE_SCALAR | 1U << GPUSEM_FILE_ACCUMULATOR)

/* The names of the registers whose access has any of the flags, in the files whose bits are set. */
name_list accessed_names(const gpusem_insn *insn, unsigned flags, unsigned files);

const char *grade_name(int grade);
const char *evidence_name(int evidence);

/* Grade, evidence, rounding and the other attributes. */
void record_attributes(record *out, const gpusem_insn *insn);

#endif
