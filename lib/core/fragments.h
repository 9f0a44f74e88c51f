/* Fragment layouts: how an instruction's matrices are distributed over its lanes. */
#ifndef LIB_CORE_FRAGMENTS_H
#define LIB_CORE_FRAGMENTS_H

#include "tables/read.h"

#include <gpusem/matrix.h>

/* A sem_type, or SEM_TYPE_NONE if the instruction has no such matrix. */
static inline unsigned element_type_of(const sem_op *op, gpusem_matrix_role role)
{
    const uint8_t types[] = {op->a, op->b, op->c, op->d, op->scale_type, op->scale_type};
    return types[role];
}

/* Elements in one register, which has 32 bits, or 64 for f64. */
static inline unsigned elements_per_register(const sem_op *op, gpusem_matrix_role role)
{
    const unsigned bits = sem_format_of(element_type_of(op, role))->storage;
    return bits >= 32 || bits == 0 ? 1 : 32 / bits;
}

/* How many registers a lane has of the matrix: without repeated ones, and in all. */
unsigned gpusem_distinct_registers(const meaning *of, gpusem_matrix_role role);
unsigned gpusem_fragment_registers(const meaning *of, gpusem_matrix_role role);

gpusem_place gpusem_fragment_place(const meaning *of, gpusem_matrix_role role, unsigned lane,
                                   unsigned element);

/* How many values the selector of a sparse instruction has. */
unsigned gpusem_selector_count(const sem_op *op);

/* The k of each stored element of a sparse A, from the 32 lanes' metadata. Returns the rows where that is
 * illegal. */
uint32_t gpusem_read_metadata(const meaning *of, const void *metadata, uint8_t *picks);

/* What a block-scaled mma takes for A's scales, and again for B's. They follow any metadata. */
enum scale_port {
    SCALE_DATA,
    SCALE_BYTE,
    SCALE_THREAD,
    SCALE_PORTS
};

/* The scales of A or B, as semantics/matrix.h has them, from the 32 lanes' words and their 16-bit selectors.
 * Returns whether those are legal, and the same in every lane. */
bool gpusem_read_scales(const sem_op *op, gpusem_matrix_role role, const void *const ports[SCALE_PORTS],
                        uint8_t *scales);

/* Counts the registers of A, B, C, any metadata and any scales, and those of D; or none, if they cannot be
 * evaluated. */
void gpusem_plan_matrix_ports(meaning *result);

/* The type of the tables that fills a register with the matrix's elements. */
const gpusem_type *gpusem_fragment_type(const isa_tables *tables, const sem_op *op, gpusem_matrix_role role);

#endif
