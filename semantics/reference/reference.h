/* The reference engine: MPFR and GMP, lane by lane. Each operation is headed by the instructions that it
 * serves (PTX; SASS; AMD) and the sources of its rule. A name stands for all its types and encodings, and a
 * SASS name for its uniform twin too. SASS has no manual, so its rules are inferred from the code that ptxas
 * 13.0 emits unless another source is named. "PTX" with a number is a section of NVIDIA's PTX ISA 9.1, and
 * "Vega" is AMD's manual for gfx9, and "CDNA3" or "RDNA4" that for a later family. ptxv and ptx_tests hold
 * results from NVIDIA GPUs (docs/semantics.md). rocjitsu is AMD's emulator, measured on later chips, and
 * pantheonsim another, with recordings of gfx1030; ACO is Mesa's compiler, and CLRX an assembler with notes
 * on gfx6 and gfx7 (docs/gcn.md). */
#ifndef SEM_REFERENCE_H
#define SEM_REFERENCE_H

#include "semantics/vocabulary.h"

/* Inputs are zero above their width, and so are outputs. */
typedef struct ref_lane {
    uint64_t in[SEM_MAX_INPUTS];
    uint64_t out[SEM_MAX_OUTPUTS];
} ref_lane;

/* Both functions leave MPFR's flags and exponent range as they found them. A warp-wide operation reads the
 * inputs of whole warps. gpusem_ref_matrix takes the arrays of semantics/matrix.h. */
void gpusem_ref_evaluate(const sem_op *op, ref_lane *lanes, size_t count);
void gpusem_ref_matrix(const sem_op *op, const void *const *in, void *d);

#endif
