/* The instruction object: one allocation that holds the struct, its operands and its strings. */
#ifndef LIB_INSN_H
#define LIB_INSN_H

#include "lib/variant.h"

#include <gpusem/eval.h>

typedef struct insn_operand {
    const char *name;
    const char *selector;
    uint64_t value;
    uint8_t kind;  /* gpusem_operand_kind */
    uint8_t flags; /* gpusem_operand_flags */
} insn_operand;

enum {
    NO_SLOT = UINT8_MAX
};

/* One input or output of the operation. An input is its slot's value, or zero if it has no slot, plus
 * `addend`, in `bits` bits. That one rule gives immediates, offsets and inverted predicates. */
typedef struct insn_port {
    uint64_t addend;
    uint8_t slot;
    uint8_t bits;
    uint8_t bytes;
    uint8_t parameter;
    uint8_t element;
} insn_port;

struct gpusem_insn {
    native_kernel *kernel;  /* NULL if the instruction is only described */
    bool direct;            /* the ports are the slots as they stand, and none is a lane mask */
    uint8_t slot_counts[2]; /* by gpusem_direction */
    meaning meaning;
    insn_port inputs[SEM_MAX_INPUTS];
    insn_port outputs[SEM_MAX_OUTPUTS];
    variant chosen;
    const gpusem_target *target;
    const char *text;
    insn_operand guard; /* its name is NULL if there is none */
    insn_operand operands[];
};

/* Derives the ports and slots from the form and the operands. */
void gpusem_insn_connect(gpusem_insn *insn, bool slots_by_name);

/* The port behind a slot, or NULL if there is no such slot. */
const insn_port *gpusem_insn_port(const gpusem_insn *insn, gpusem_direction direction, size_t slot);

gpusem_grade gpusem_grade_of(const gpusem_insn *insn);
gpusem_evidence gpusem_evidence_of(const gpusem_insn *insn);

#endif
