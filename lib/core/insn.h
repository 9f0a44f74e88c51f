/* The instruction object: one allocation that holds the struct, its operands, ports and strings. */
#ifndef LIB_CORE_INSN_H
#define LIB_CORE_INSN_H

#include "lib/core/port.h"
#include "lib/core/variant.h"

#include <gpusem/eval.h>
#include <gpusem/module.h>

/* Parts of an encoding that the instruction's text does not determine. */
enum hidden_bits {
    HIDES_CONTROL = 1,
    HIDES_DESCRIPTOR = 2,
    HIDES_VALUE = 4, /* of a symbol, or a NaN's payload */
};

typedef struct machine_code {
    encoding bits;
    uint32_t fifth_word; /* of an image instruction with more than nine addresses */
    uint8_t size;        /* in bytes; 0 without an encoding */
    uint8_t hidden;      /* hidden_bits */
    uint64_t address;
} machine_code;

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
    MAX_OPERANDS = 256,
    NO_LANE = UINT8_MAX,
    MAX_IN_PLACE_INPUTS = 3,
};

typedef struct lane_batch lane_batch;

typedef void general_function(const gpusem_insn *insn, lane_batch *batch);
typedef void compound_function(const gpusem_insn *insn, gpusem_engine engine, lane_batch *batch);
typedef void one_lane_function(const gpusem_insn *insn, const uint64_t *inputs, uint64_t *outputs);

enum step_path {
    STEP_GENERAL,
    STEP_FAST_LANES, /* by its ports' `access` */
    STEP_FAST_ONCE,  /* on uniform values */
};

struct gpusem_insn {
    native_kernel *kernel; /* computes `simplified`; NULL if the instruction is only described */
    const struct direct_callers *around_direct;
    native_shortcuts shortcuts; /* fast paths, for when the slots need no modifiers */
    general_function *general;
    one_lane_function *one_lane; /* if `is_lanewise` */
    insn_port *inputs, *outputs;
    /* If the kernel can take the slots as they stand, and has one output: its inputs, and each one's bytes.
     */
    uint8_t in_place_inputs;
    uint8_t in_place_bytes[MAX_IN_PLACE_INPUTS + 1]; /* the output's first */
    uint8_t slot_counts[2];                          /* by gpusem_direction */
    uint8_t port_counts[2];
    uint8_t gathered_count;        /* the first inputs, of which the native engine needs every lane */
    uint8_t result_count;          /* the first outputs, which are computed. The others derive from those */
    uint8_t step_path;             /* step_path */
    uint8_t distinct_registers[4]; /* of each matrix */
    bool has_mode_or_finish;
    bool is_lanewise;        /* one kernel call on a lane's own sources gives all of its results */
    bool steps_lanewise;     /* the same in a register file, where a result can be merged into its register */
    bool runs_without_lanes; /* it may write something even if no lane is active */
    uint16_t operand_count;
    sem_wave wave;
    sem_op simplified; /* the operation for the native engine */
    meaning meaning;
    uint8_t *dpp_sources; /* the lane that each lane reads, or NO_LANE. NULL without DPP */
    uint64_t dpp_enabled; /* the lanes that its masks let be written */
    /* Evaluates, on either engine, an instruction that is more than one operation. NULL for most. */
    compound_function *compound;
    gpusem_insn *halves[2]; /* of AMD's dual instructions, which own them */
    variant chosen;
    const gpusem_target *target;
    const gpusem_module *module; /* the module that owns the instruction, or NULL */
    uint32_t function;           /* the symbol of the function that contains it */
    const char *text;
    char *room;         /* for the names of values in memory */
    machine_code code;  /* if its row has an encoding */
    insn_operand guard; /* its name is NULL if there is none */
    insn_operand operands[];
};

/* No name is longer than the text, and neither are the two that a reduction between two places has. */
static inline size_t memory_name_room(const meaning *of, size_t text_length)
{
    return of->atomic_count * (text_length + 1);
}

static inline const architecture *arch_of(const gpusem_insn *insn)
{
    return insn->target->arch;
}

static inline const table_parameter *parameter_behind(const gpusem_insn *insn, size_t operand)
{
    return &form_parameters(insn->chosen.form)[insn->operands[operand].parameter];
}

/* The port behind a slot, or NULL if there is no such slot. */
const insn_port *gpusem_insn_port(const gpusem_insn *insn, gpusem_direction direction, size_t slot);

gpusem_grade gpusem_grade_of(const gpusem_insn *insn);
gpusem_evidence gpusem_evidence_of(const gpusem_insn *insn);

#endif
