/* Inputs that settle what manuals, compilers and published recordings leave open. */
#ifndef CLI_HW_QUESTIONS_H
#define CLI_HW_QUESTIONS_H

#include "patch.h"
#include "verdict.h"

typedef struct question {
    const char *topic;
    const char *statement;
    const char *cases; /* each case's inputs in hex, with commas between cases */
    /* Not 0 if the library does not evaluate it: then the first chip that can be asked. The statement has
     * the 32-bit inputs a, b and c, alike in every lane, and the result d. */
    int first_chip;
    patch change;
    /* For a question of units.h, which has no cases: how each word of its memory is filled, and its tensor.
     */
    uint32_t random_bits, set_bits;
    gpusem_tensor tensor;
} question;

/* Ends with one that has no topic. */
extern const question questions[];

/* False if the target or the driver lacks the instruction. */
bool can_ask(const harness *setup, const question *asked);

void write_question_kernel(FILE *out, const harness *setup, size_t number, const question *asked);

/* NULL on failure. */
cuda_module compile_question(runner *at, const question *asked);

/* Reports the GPU's answers as vectors, and records those that the library shares or cannot judge. */
bool ask(runner *at, const question *asked, cuda_module module, findings *found);

#endif
