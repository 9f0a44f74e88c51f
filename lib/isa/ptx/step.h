/* What the files that step PTX share. */
#ifndef LIB_ISA_PTX_STEP_H
#define LIB_ISA_PTX_STEP_H

#include "lib/step/step.h"

/* Where an operand is in the warp. An absent operand reads as zero. */
location gpusem_ptx_locate(const step_state *step, size_t operand);

/* The space of an address operand, where the instruction says `space`. */
unsigned gpusem_ptx_space_at(const step_state *step, size_t operand, unsigned space);

/* Steps the actions from ACTION_MAP_TO_BLOCK to ACTION_TENSOR_MMA. */
void gpusem_ptx_act_async(step_state *step);

#endif
