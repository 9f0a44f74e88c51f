/* Inputs that settle what manuals, compilers and published recordings leave open. */
#ifndef CLI_HW_QUESTIONS_H
#define CLI_HW_QUESTIONS_H

#include "rig.h"

/* Changes the first machine instruction that has these bits 0-15 and 64-95, to reach what PTX cannot. */
typedef struct patch {
    uint16_t opcode;
    uint32_t modifiers;
    uint32_t flipped; /* among the modifiers */
} patch;

typedef struct question {
    const char *topic;
    const char *statement;
    const char *cases; /* each case's inputs in hex, with commas between cases */
    /* Not 0 if the library does not evaluate it: then the first chip that can be asked. The statement has
     * the 32-bit inputs a, b and c, alike in every lane, and the result d. */
    int first_chip;
    patch change;
} question;

/* Ends with one that has no topic. */
extern const question questions[];

/* Prints the GPU's answers as vectors, and those that the library shares or cannot judge to `recording`
 * too. Returns how many questions contradict the library or could not be asked. */
size_t ask_questions(const rig *setup, FILE *recording);

/* Their kernels, numbered from `first`. */
void write_question_kernels(FILE *out, const rig *setup, size_t first);

#endif
