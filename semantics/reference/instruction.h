/* A whole instruction on the reference engine: from its registers as they are, to what it writes. */
#ifndef SEM_REFERENCE_INSTRUCTION_H
#define SEM_REFERENCE_INSTRUCTION_H

#include "semantics/operands.h"

/* One operand in every lane. A predicate is 0 or 1. */
typedef struct ref_register {
    const sem_operand *operand;
    unsigned register_bits; /* an immediate has a register of zeros */
    unsigned value_bits;    /* of the operation's input or output */
    uint64_t written;       /* of a result: the lanes that the caller has to store */
    uint64_t lanes[SEM_MAX_LANES];
} ref_register;

typedef struct ref_instruction {
    const sem_op *op;
    const sem_wave *wave;
    unsigned crossing; /* sem_crossing */
    /* An atomic on a vector applies the operation to each element, with inputs and outputs of its own. */
    unsigned repeats;
    unsigned lane_count;
    uint64_t active;
    unsigned result_count;
    ref_register sources[SEM_MAX_OPERANDS], results[SEM_MAX_OPERANDS];
} ref_instruction;

/* Fills in the results. Not for matrices, whose layouts are the caller's. */
void gpusem_ref_execute(ref_instruction *insn);

/* A source with its modifiers, from this lane's own register. */
uint64_t gpusem_ref_own_source(const ref_instruction *insn, unsigned index, unsigned lane);

/* What the operation takes in this lane, where the source's register holds `content`. */
uint64_t gpusem_ref_source(const ref_register *source, uint64_t content, unsigned lane);

/* What the result's register gets, where it held `old`. */
uint64_t gpusem_ref_result(const ref_register *result, uint64_t value, uint64_t old);

/* The lane that DPP reads for this one, or -1 if that is outside the row or the wave. `selected` is the place
 * in a row, for the kinds that select. */
int gpusem_ref_dpp_source(const sem_dpp *dpp, int lane, int selected);

/* Whether the row and bank masks let this lane be written. */
bool gpusem_ref_dpp_enables(const sem_dpp *dpp, unsigned lane);

/* The operation, with all that MODE decides filled in. */
sem_op gpusem_ref_under_mode(const sem_op *op, uint64_t mode);

#endif
