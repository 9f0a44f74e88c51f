/* The data that the generator emits from the .tbl files. docs/tables.md describes their language. */
#ifndef TABLES_TABLES_H
#define TABLES_TABLES_H

#include "semantics/vocabulary.h"

#include <gpusem/access.h>
#include <gpusem/grade.h>

enum {
    TABLE_MAX_TYPES = 3,
    TABLE_MAX_SUFFIXES = 8,
    TABLE_MAX_PARAMETERS = 8,
};

/* Bit i stands for target i of the instruction set. */
typedef uint64_t target_set;

enum literal_kind {
    LITERAL_INTEGER = 1,
    LITERAL_SINGLE = 2,
    LITERAL_DOUBLE = 4,
};

struct gpusem_type {
    const char *name;
    uint8_t kind; /* gpusem_type_kind */
    uint8_t bits;
    uint8_t element; /* sem_type */
    uint8_t elements;
    uint8_t literals; /* literal_kind */
};

/* All that a variant's attributes say. */
typedef struct meaning {
    sem_op op;
    uint8_t evidence; /* gpusem_evidence */
    uint8_t commutes;
    uint8_t ftz;
    uint8_t bound; /* the `group` of its error bounds, or 0 */
} meaning;

/* A word that can follow a mnemonic. */
typedef struct table_word {
    const char *text;
    const gpusem_type *type; /* NULL for a modifier */
    bool repeatable;
} table_word;

/* Sets one byte of a meaning. */
typedef struct table_patch {
    uint8_t offset;
    uint8_t value;
} table_patch;

typedef struct table_choice {
    const table_word *word;
    target_set targets;
    const table_patch *patches;
    uint8_t patch_count;
    uint8_t isa_version;
} table_choice;

/* One place in a row's spelling. */
typedef struct table_suffix {
    const table_choice *choices;
    uint8_t choice_count;
    bool optional;
    bool names_form; /* one fixed word, which is part of the form's name */
} table_suffix;

/* A set of a form's variants: every combination of one choice per suffix. */
typedef struct table_row {
    target_set targets;
    const meaning *meaning;
    const table_suffix *const *suffixes;
    uint8_t suffix_count;
    uint8_t isa_version;
    bool joined; /* the first suffix has to be written first */
} table_row;

/* The punctuation around an operand. */
enum layout_flags {
    LAYOUT_OPENS = 1,  /* `{` before it */
    LAYOUT_CLOSES = 2, /* `}` after it */
    LAYOUT_BAR = 4,    /* `|` before it, in place of a comma */
};

enum selector_class {
    SELECTOR_NONE,
    SELECTOR_PART,      /* b0 to b3, h0, h1 */
    SELECTOR_HALVES,    /* h00 to h33 */
    SELECTOR_BYTES,     /* b0000 to b7777 */
    SELECTOR_HALF_MASK, /* h0, h1, h10 */
    SELECTOR_BYTE_MASK, /* b0, b1, b10 ... b3210 */
};

typedef struct table_parameter {
    const char *name;
    const gpusem_type *type;
    uint16_t flags;   /* gpusem_parameter_flags */
    uint8_t layout;   /* layout_flags */
    uint8_t selector; /* selector_class */
    uint8_t file;     /* gpusem_register_file */
    bool is_byte;     /* an immediate must be 0 to 255 */
    bool is_table;    /* the immediate is the operation's `table`, not an input */
} table_parameter;

struct gpusem_form {
    const char *mnemonic;
    const char *name;
    const char *syntax;
    const gpusem_type *types[TABLE_MAX_TYPES];
    const table_parameter *parameters;
    const table_row *rows;
    target_set targets;
    uint32_t id;
    uint8_t parameter_count;
    uint8_t explicit_count;
    uint8_t row_count;
};

/* The structs that are looked up by name lead with it, and their arrays are sorted by it. */
typedef struct table_mnemonic {
    const char *text;
    const gpusem_form *forms;
    uint16_t form_count; /* 0 for an instruction that has no rows */
} table_mnemonic;

typedef struct table_special {
    const char *name;
    const gpusem_type *type;
    uint8_t narrowest; /* in bits */
} table_special;

typedef struct table_intrinsic {
    const char *name;
    const char *text;
} table_intrinsic;

typedef struct table_bound {
    uint8_t group;
    uint8_t measure; /* gpusem_bound_measure */
    double error, from, to;
} table_bound;

typedef struct isa_tables {
    const char *const *targets; /* such as "ptx:sm_86" */
    size_t target_count;
    const gpusem_form *forms;
    size_t form_count;
    const table_mnemonic *mnemonics;
    size_t mnemonic_count;
    const table_word *words;
    size_t word_count;
    const table_special *specials;
    size_t special_count;
    const table_intrinsic *intrinsics;
    size_t intrinsic_count;
    const table_bound *bounds;
    size_t bound_count;
    size_t first_sfu_target;
} isa_tables;

extern const isa_tables gpusem_ptx_tables;

#endif
