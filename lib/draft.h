/* An instruction as a caller wrote it, before it is checked against the tables. Every way of building one
 * fills in a draft, so that all are checked alike. A column of 0 means that there was no text. */
#ifndef LIB_DRAFT_H
#define LIB_DRAFT_H

#include "lib/variant.h"

enum {
    DRAFT_MAX_WORDS = 16,
    DRAFT_MAX_OPERANDS = 16,
};

typedef struct draft_word {
    const table_word *word;
    size_t column;
} draft_word;

typedef struct draft_operand {
    span name;
    span selector;
    uint64_t value;
    size_t column;
    uint8_t kind;   /* gpusem_operand_kind */
    uint8_t flags;  /* gpusem_operand_flags */
    uint8_t layout; /* layout_flags */
    uint8_t
        literal; /* the literal_kind that an immediate was written as; 0 if it is bits of the right type */
} draft_operand;

typedef struct draft {
    const gpusem_target *target;
    const gpusem_form *forms; /* the candidates */
    size_t form_count;
    bool form_is_given; /* so its name and its punctuation need not be spelt */
    bool slots_by_name; /* input slots are sorted by name, not by operand */
    size_t column;      /* of the mnemonic */
    size_t end_column;  /* just past the last operand */
    size_t word_count;
    size_t operand_count;
    draft_word words[DRAFT_MAX_WORDS];
    draft_operand operands[DRAFT_MAX_OPERANDS];
    draft_operand guard; /* its name is NULL if there is none */
} draft;

/* Appends a modifier or type. */
gpusem_status gpusem_draft_add_word(draft *written, span text, size_t column, gpusem_error *error);

/* Finds the one variant that the words, the operands' punctuation and the target allow. */
gpusem_status gpusem_draft_match(const draft *written, variant *found, gpusem_error *error);

/* Supplies operands that are left out or implicit, checks each against its parameter, converts immediates
 * to its type, and adds to the meaning what the operands decide. */
gpusem_status gpusem_draft_check_operands(draft *written, const variant *chosen, meaning *result,
                                          gpusem_error *error);

/* Checks the operands and allocates the instruction. */
gpusem_status gpusem_draft_instantiate(draft *written, const variant *chosen, gpusem_insn **insn,
                                       gpusem_error *error);

/* Matches, then instantiates. */
gpusem_status gpusem_draft_finish(draft *written, gpusem_insn **insn, gpusem_error *error);

#endif
