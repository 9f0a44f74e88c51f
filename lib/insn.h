/* The instruction object: one allocation that holds the struct, its operands, ports and strings. */
#ifndef LIB_INSN_H
#define LIB_INSN_H

#include "lib/draft.h"
#include "lib/port.h"

#include <gpusem/eval.h>
#include <gpusem/module.h>

typedef struct insn_operand {
    const char *name;
    const char *selector;
    uint64_t value;
    uint32_t index; /* these three as in gpusem_operand */
    uint8_t bits;
    uint8_t parameter;
    uint8_t kind;  /* gpusem_operand_kind */
    uint8_t flags; /* gpusem_operand_flags */
} insn_operand;

enum {
    WAVE_LANES = 64,
    MAX_PORTS = 32, /* in each direction */
    NO_LANE = UINT8_MAX,
};

/* What wave.c needs besides the ports of the operation. Pointers are NULL for what is not there. */
typedef struct wave_plan {
    const insn_port *mode;
    const insn_port *old;  /* the first output's former value */
    const insn_port *lane; /* for CROSSING_PICK and CROSSING_PUT */
    /* For CROSSING_ROUTE. */
    uint8_t *origins; /* each lane's source, or NO_LANE */
    uint64_t enabled; /* the lanes that may be written */
    bool reads_zero;  /* a lane with no active source takes zero, where else it is not written */
} wave_plan;

typedef struct stage_batch stage_batch;

/* For an instruction and an engine that are known to evaluate, and valid arrays. */
typedef void stage_function(const gpusem_insn *insn, gpusem_engine engine, const stage_batch *batch);

typedef struct stages stages;

/* How a step can take the instruction. */
enum pace {
    PACE_GENERAL,
    PACE_LANES, /* quickly, by its ports' ways */
    PACE_ONCE,  /* quickly, on uniform values */
};

enum {
    MAX_DIRECT_INPUTS = 3
};

struct gpusem_insn {
    native_kernel *kernel;      /* for `lean`; NULL if the instruction is only described */
    native_shortcuts shortcuts; /* where the slots are its operands as they stand */
    stage_function *run;
    const stages *stages;
    insn_port *inputs, *outputs;
    /* If the kernel can take the slots as they stand, and has one output: its inputs, and each one's bytes.
     */
    uint8_t direct_inputs;
    uint8_t direct_bytes[MAX_DIRECT_INPUTS + 1]; /* the output's first */
    uint8_t slot_counts[2];                      /* by gpusem_direction */
    uint8_t port_counts[2];
    uint8_t pace;
    uint8_t distinct_registers[4]; /* of each matrix */
    bool has_mode_or_finish;
    bool is_scalar;          /* one lane needs no stage of its own */
    bool runs_without_lanes; /* it may write something even if none is active */
    uint16_t operand_count;
    sem_op lean; /* the operation for the native engine */
    meaning meaning;
    wave_plan wave;
    variant chosen;
    const gpusem_target *target;
    const gpusem_module *module; /* that owns it, or NULL */
    uint32_t function;           /* the symbol that it is in there */
    const char *text;
    char *room;         /* for the names of values in memory */
    machine_code code;  /* if its row has an encoding */
    insn_operand guard; /* its name is NULL if there is none */
    insn_operand operands[];
};

/* No name is longer than the text, and neither are the two that a reduction between two places has. */
static inline size_t memory_name_room(const meaning *of, size_t text_length)
{
    return of->updates * (text_length + 1);
}

static inline const table_parameter *parameter_behind(const gpusem_insn *insn, size_t operand)
{
    return &insn->chosen.form->parameters[insn->operands[operand].parameter];
}

/* Binds the kernel and the stages, and works out from the ports which short paths there are. */
void gpusem_insn_bind(gpusem_insn *insn);

/* The port behind a slot, or NULL if there is no such slot. */
const insn_port *gpusem_insn_port(const gpusem_insn *insn, gpusem_direction direction, size_t slot);

gpusem_grade gpusem_grade_of(const gpusem_insn *insn);
gpusem_evidence gpusem_evidence_of(const gpusem_insn *insn);

#endif
