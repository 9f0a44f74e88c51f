/* The instruction object: one allocation that holds the struct, its operands, ports and strings. */
#ifndef LIB_INSN_H
#define LIB_INSN_H

#include "lib/draft.h"
#include "lib/port.h"

#include <gpusem/eval.h>

typedef struct insn_operand {
    const char *name;
    const char *selector;
    uint64_t value;
    uint8_t kind;  /* gpusem_operand_kind */
    uint8_t flags; /* gpusem_operand_flags */
} insn_operand;

struct gpusem_insn {
    native_kernel *kernel;  /* NULL if the instruction is only described */
    bool direct;            /* the ports are the slots as they stand, and none is a lane mask */
    uint8_t slot_counts[2]; /* by gpusem_direction */
    meaning meaning;
    insn_port *inputs, *outputs;
    variant chosen;
    const gpusem_target *target;
    const char *text;
    machine_code code;  /* if its row has an encoding */
    insn_operand guard; /* its name is NULL if there is none */
    insn_operand operands[];
};

/* Works out, from the ports and the kernel, which short paths evaluation can take. */
void gpusem_insn_find_short_paths(gpusem_insn *insn);

/* The port behind a slot, or NULL if there is no such slot. */
const insn_port *gpusem_insn_port(const gpusem_insn *insn, gpusem_direction direction, size_t slot);

gpusem_grade gpusem_grade_of(const gpusem_insn *insn);
gpusem_evidence gpusem_evidence_of(const gpusem_insn *insn);

#endif
