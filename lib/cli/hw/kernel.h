/* Writes the PTX around an instruction. A kernel takes the address of its first column and the stride to
 * the next (batch.h), inputs first. Each block is one warp, and each thread one case. */
#ifndef CLI_HW_KERNEL_H
#define CLI_HW_KERNEL_H

#include "../batch.h"

typedef struct ptx_dialect {
    char chip[32]; /* such as "sm_90a" */
    int version;   /* 90 for PTX 9.0 */
} ptx_dialect;

/* The same without an `a` or `f`, for cubins: the linker targets the plain chip unless it is told otherwise.
 */
ptx_dialect plain_dialect(ptx_dialect dialect);

void write_module_head(FILE *out, ptx_dialect dialect);

void write_entry(FILE *out, size_t number, const char *directives);

/* A module whose kernel 0 does nothing, to be freed. */
char *empty_module(ptx_dialect dialect);

/* The kernel is named k and its number. The statement may be a block in braces. */
void write_kernel(FILE *out, size_t number, const char *statement, const slot_list *inputs,
                  const slot_list *outputs);

/* False for the reductions whose end no kernel can wait for. */
bool has_kernel(const gpusem_insn *insn);

/* 2 for a reduction into another block's memory. Both blocks of the cluster then run the same cases. */
unsigned cluster_blocks_of(const gpusem_insn *insn);

void write_instruction_kernel(FILE *out, size_t number, const gpusem_insn *insn);

#endif
