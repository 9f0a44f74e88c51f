/* One case of one instruction: its registers by name, their values in each lane, and its evaluation. */
#ifndef CLI_CASE_H
#define CLI_CASE_H

#include "cli.h"

typedef struct wide_value {
    uint64_t words[2];
} wide_value;

typedef struct lane_values {
    unsigned count;    /* 0 if the case does not name the register; 1 stands for every lane */
    uint64_t anything; /* the lanes that are given as '?' */
    wide_value lanes[MAX_LANES];
} lane_values;

typedef struct case_register {
    const char *name;
    const gpusem_type *source_type; /* NULL if it is not read, or only as the guard */
    const gpusem_type *result_type; /* NULL if it is not written */
    struct case_register *high;     /* the second of a pair that this register starts, or NULL */
    bool is_word;     /* 32 bits whatever its type: half of a pair, or a narrower value's register */
    bool is_shared;   /* a scalar register of a GCN wave, with one value for all lanes */
    bool is_optional; /* it has a value even if the command line gives none */
    bool is_guard;
    bool widens;
    lane_values before;
    lane_values expected;
    wide_value after[MAX_LANES];
} case_register;

typedef struct test_case {
    const gpusem_insn *insn;
    bool is_wave; /* its lanes are evaluated together, under EXEC */
    unsigned lanes;
    uint64_t active; /* after evaluation: the lanes whose guard held */
    size_t register_count;
    case_register registers[3 * MAX_SLOTS]; /* those that are written come first */
} test_case;

enum value_role {
    ARGUMENT_VALUE, /* an input that may be written as a number */
    INPUT_BITS,
    EXPECTED_BITS,
};

void begin_case(test_case *made, const gpusem_insn *insn);

case_register *find_register(test_case *current, const char *name);
case_register *add_register(test_case *current, const char *name);

/* For GCN: these add the scalar registers that have no slot, and evaluate the wave. */
void begin_wave_case(test_case *made);
void run_wave_case(test_case *current, gpusem_engine engine);

/* Takes NAME=VALUE[,VALUE]..., and overwrites the text. An error's column counts from the text's start. */
bool assign(test_case *current, char *text, enum value_role role, gpusem_error *error);

/* The width of the value that is written to the register. */
unsigned result_bits(const case_register *result);

wide_value value_in_lane(const lane_values *values, unsigned lane);

/* As value_in_lane() on the old values, but GCN's EXEC and MODE get defaults if the case does not name
 * them. */
wide_value value_before(const test_case *current, const case_register *of, unsigned lane);

/* The value in a slot's registers. For a lane mask in a pair, that is every lane's bit. */
uint64_t value_of_slot(test_case *current, const gpusem_slot *slot, unsigned lane);

/* A lane's inputs, one per slot. */
void inputs_of_lane(test_case *current, unsigned lane, uint64_t *inputs);

/* The inputs of all lanes, lane after lane. Returns the lane count, padded to whole warps for a cross-lane
 * instruction. */
unsigned inputs_of_case(test_case *current, uint64_t *inputs);

/* Fills in `after`. The instruction has to be one that is evaluated. */
void run_case(test_case *current, gpusem_engine engine);

/* As a vector file has it: 0 or 1 for one bit, and otherwise every hex digit. */
void print_bits(FILE *out, wide_value value, unsigned bits);

/* NAME=VALUE for each register, from one value per slot for each of lanes_together(). */
void print_registers(FILE *out, const gpusem_insn *insn, gpusem_direction direction, const uint64_t *values);

#endif
