/* What the files that step SASS share. */
#ifndef LIB_ISA_SASS_STEP_H
#define LIB_ISA_SASS_STEP_H

#include "lib/isa/sass/sass.h"
#include "lib/step/step.h"

/* The parameter with this role, or NULL. */
static inline const table_parameter *in_role(const step_state *step, enum role role)
{
    return parameter_in_role(step->insn->chosen.form, role);
}

static inline unsigned words_of(const step_state *step, const table_parameter *parameter)
{
    const sass_view view = view_of(step->insn);
    return parameter ? gpusem_sass_register_count(&view, parameter) : 0;
}

/* Where an operand is in the warp: a register, a pair, the base of an address, or a number. An absent operand
 * reads as zero. */
location gpusem_sass_locate(const step_state *step, const table_parameter *parameter);

/* Sets the addresses of the executing lanes. A far one may have 64 bits. */
void gpusem_sass_read_address(const step_state *step, const table_parameter *parameter, bool is_far,
                              uint64_t *addresses);

/* Steps the actions from ACTION_MAP_TO_BLOCK to ACTION_TENSOR_MMA. */
void gpusem_sass_act_async(step_state *step);

#endif
