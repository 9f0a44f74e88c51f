/* An instruction as a caller wrote it, before it is checked against the tables. Every way of building one
 * fills in a draft, so that all are checked alike. A column of 0 means that there was no text. */
#ifndef LIB_ISA_DRAFT_H
#define LIB_ISA_DRAFT_H

#include "lib/core/isa.h"

enum {
    DRAFT_MAX_WORDS = 16,
    DRAFT_MAX_OPERANDS = MAX_OPERANDS,
    DRAFT_ROOM = 1024,
};

typedef struct draft_word {
    const table_word *word;
    size_t column;
} draft_word;

struct draft_operand {
    span name;
    span selector;
    span spelling; /* of a SASS number or target; once complete, empty for any operand that is left out */
    uint64_t value;
    size_t column;
    uint32_t index; /* as in gpusem_operand */
    uint8_t bits;
    bool is_settled; /* a declaration or the caller has said whether its name is a register's */
    bool is_indexed; /* PTX's array[value], until a declaration turns the value into bytes */
    uint8_t kind;    /* gpusem_operand_kind */
    uint8_t flags;   /* gpusem_operand_flags */
    uint8_t layout;  /* layout_flags */
    uint8_t
        literal; /* the literal_kind that an immediate was written as; 0 if it is bits of the right type */
};

struct draft {
    const gpusem_target *target;
    const gpusem_form *forms; /* the candidates */
    size_t form_count;
    bool form_is_given;      /* so its name and its punctuation need not be spelt */
    bool slots_by_name;      /* input slots are sorted by name, not by operand */
    bool takes_any_operands; /* the first row that has its words is the one */
    size_t column;           /* of the mnemonic */
    size_t end_column;       /* just past the last operand */
    size_t word_count;
    size_t operand_count;
    size_t more_results; /* of a PTX call, beyond the first; they share its parameter */
    draft_word words[DRAFT_MAX_WORDS];
    draft_operand guard; /* its name is NULL if there is none */
    bool is_encoded;     /* `code` is given, and the operands follow from it */
    machine_code code;
    span alias;             /* a modifier that only describes the operands */
    span verbatim;          /* the text to keep, if it has symbols that the code lacks */
    gpusem_insn *halves[2]; /* of a dual instruction, which takes them over */
    draft_operand operands[DRAFT_MAX_OPERANDS];
    char room[DRAFT_ROOM]; /* for text that operands point to */
};

/* Clears no more operands than an encoding has, since a draft is large. */
static inline void begin_draft(draft *written, const gpusem_target *target)
{
    memset(written, 0, offsetof(draft, operands) + TABLE_MAX_FIELDS * sizeof(draft_operand));
    written->target = target;
}

/* The parameter of an operand. */
static inline size_t parameter_index(const draft *written, const gpusem_form *form, size_t operand)
{
    operand -= operand < written->more_results ? operand : written->more_results;
    if (operand <= form->list || form->list == NO_LIST)
        return operand;
    const size_t more = written->operand_count - written->more_results - form->explicit_count;
    return operand - form->list <= more ? form->list : operand - more;
}

/* Appends a modifier or type. */
gpusem_status gpusem_draft_add_word(draft *written, span text, size_t column, gpusem_error *error);

/* Finds the one variant that the words, the operands' punctuation and the target allow. */
gpusem_status gpusem_draft_match(const draft *written, variant *found, gpusem_error *error);

/* Checks the operands and allocates the instruction. */
gpusem_status gpusem_draft_instantiate(draft *written, const variant *chosen, gpusem_insn **insn,
                                       gpusem_error *error);

/* Matches, then instantiates. */
gpusem_status gpusem_draft_finish(draft *written, gpusem_insn **insn, gpusem_error *error);

/* The target that has this among its other names, with or without its instruction set; or NULL. */
const architecture *gpusem_find_alias(const char *name);

/* Turns an error's column in the text into a line and column, given those of the text's start. */
void gpusem_locate(const char *text, size_t line, size_t column, gpusem_error *error);

#endif
