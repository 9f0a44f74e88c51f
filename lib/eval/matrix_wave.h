/* AMD's matrix instructions on a wave's registers. They ignore EXEC. */
#ifndef LIB_EVAL_MATRIX_WAVE_H
#define LIB_EVAL_MATRIX_WAVE_H

#include "lib/core/wave_fragments.h"
#include "lib/eval/eval.h"

compound_function gpusem_multiply_wave;

/* As gpusem_guaranteed_lanes(), onto masks that are zero. */
void gpusem_guarantee_wave(const gpusem_insn *insn, const uint64_t *inputs, uint64_t *masks, unsigned lanes,
                           uint64_t active);

#endif
