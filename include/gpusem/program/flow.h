/* A program's code for binary tools: where instructions jump, each function's basic blocks, and its live
 * registers. Addresses are as gpusem_function counts them. Flows and liveness are immutable. */
#ifndef GPUSEM_PROGRAM_FLOW_H
#define GPUSEM_PROGRAM_FLOW_H

#include <gpusem/program/code.h>

#define GPUSEM_NO_FUNCTION SIZE_MAX

/* A stretch of code within one function, or between functions. A cubin's kernel contains its subroutines, but
 * each of those has a range of its own. */
typedef struct gpusem_code_range {
    size_t size;
    size_t function;     /* its index, or GPUSEM_NO_FUNCTION */
    const char *section; /* this and the rest are as in gpusem_function */
    uint64_t address;
    uint64_t length;
    const void *bytes;
    uint64_t section_address;
} gpusem_code_range;

/* All code in the order of the file, by index from 0; GPUSEM_END past the last. */
GPUSEM_API gpusem_status gpusem_program_range(const gpusem_program *program, size_t index,
                                              gpusem_code_range *range);

/* Where a branch or a call of the function may go, from its operand or its jump table. The instruction has to
 * be the module's, or decoded at its address. Stores up to `capacity` addresses and returns how many there
 * are: 0 if the file does not say, or if a relocation does. */
GPUSEM_API size_t gpusem_program_jump_targets(const gpusem_program *program, size_t function,
                                              const gpusem_insn *insn, uint64_t *targets, size_t capacity);

/* The name of the function that such an instruction calls. NULL unless it is a direct call of one. */
GPUSEM_API const char *gpusem_program_callee(const gpusem_program *program, size_t function,
                                             const gpusem_insn *insn);

typedef struct gpusem_flow gpusem_flow;

/* Decodes a function as the file has it, without relocations, and finds its blocks. The flow owns the
 * instructions, and the program has to outlive it. */
GPUSEM_API gpusem_status gpusem_flow_create(const gpusem_program *program, size_t function,
                                            gpusem_flow **flow, gpusem_error *error);

/* NULL is allowed. */
GPUSEM_API void gpusem_flow_free(gpusem_flow *flow);

typedef struct gpusem_flow_instruction {
    size_t size;
    uint64_t address;
    const gpusem_insn *insn; /* NULL for bytes that are no instruction, which leave their block open */
    size_t block;            /* its index */
    const char *callee;      /* as gpusem_program_callee() gives it */
} gpusem_flow_instruction;

/* In the order of their addresses, by index from 0; GPUSEM_END past the last. */
GPUSEM_API gpusem_status gpusem_flow_insn(const gpusem_flow *flow, size_t index,
                                          gpusem_flow_instruction *instruction);

/* A call ends a block too. One that stays within the function has an edge to its target. A return has no
 * edge. */
typedef struct gpusem_basic_block {
    size_t size;
    size_t first, count;      /* of the flow's instructions */
    const size_t *successors; /* blocks, each once and in order; the flow owns them */
    size_t successor_count;
    bool is_open; /* it may also go somewhere unknown or outside the function, other than by a call or a
                     return */
} gpusem_basic_block;

/* By index from 0, which is the entry; GPUSEM_END past the last. */
GPUSEM_API gpusem_status gpusem_flow_block(const gpusem_flow *flow, size_t index, gpusem_basic_block *block);

typedef struct gpusem_liveness gpusem_liveness;

/* A register is live where it holds a value that may still be read; docs/binaries.md has the rules. The flow
 * has to outlive the result. A table of more than 1 GiB is GPUSEM_ERROR_LIMIT. */
GPUSEM_API gpusem_status gpusem_liveness_create(const gpusem_flow *flow, gpusem_liveness **liveness,
                                                gpusem_error *error);

/* NULL is allowed. */
GPUSEM_API void gpusem_liveness_free(gpusem_liveness *liveness);

/* As in gpusem_access. This struct will not grow. */
typedef struct gpusem_live_register {
    const char *name;
    gpusem_register_file file;
    uint32_t number;
} gpusem_live_register;

/* Those that are live just before the flow's instruction `index`, or just after it, by file and number.
 * Stores up to `capacity`, and returns how many there are. */
GPUSEM_API size_t gpusem_liveness_registers(const gpusem_liveness *liveness, size_t index, bool is_after,
                                            gpusem_live_register *registers, size_t capacity);

/* How many of them are of one file: the register pressure. */
GPUSEM_API size_t gpusem_liveness_count(const gpusem_liveness *liveness, size_t index, bool is_after,
                                        gpusem_register_file file);

#endif
