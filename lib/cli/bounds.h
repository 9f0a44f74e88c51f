/* The error bounds of approximate instructions: which one holds, and whether a result keeps to it. */
#ifndef CLI_BOUNDS_H
#define CLI_BOUNDS_H

#include "cli.h"

/* The bound for one element of these inputs. False if the manual gives none. */
bool bound_for(const gpusem_insn *insn, const uint64_t *inputs, unsigned element, gpusem_bound *bound);

/* Whether the bounds allow `found`, where the correctly rounded result is `rounded`. */
bool is_within_bounds(const gpusem_insn *insn, const uint64_t *inputs, uint64_t rounded, uint64_t found);

const char *measure_name(gpusem_bound_measure measure);

/* Such as "2 ulp" or "2^-22 relative". */
void print_bound(const gpusem_bound *bound);

#endif
