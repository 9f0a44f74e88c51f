/* The reference engine: MPFR and GMP, lane by lane. It is written to be read. */
#ifndef SEM_REFERENCE_H
#define SEM_REFERENCE_H

#include "semantics/vocabulary.h"

/* Inputs are zero above their width, and so are outputs. */
typedef struct ref_lane {
    uint64_t in[SEM_MAX_INPUTS];
    uint64_t out[SEM_MAX_OUTPUTS];
} ref_lane;

/* Both leave MPFR's flags and exponent range as they found them. A warp-wide operation reads the inputs of
 * whole warps, and the second takes the arrays of semantics/matrix.h. */
void gpusem_ref_evaluate(const sem_op *op, ref_lane *lanes, size_t count);
void gpusem_ref_matrix(const sem_op *op, const void *const *in, void *d);

#endif
