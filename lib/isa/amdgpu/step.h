/* Helpers that the files which step GCN instructions share. */
#ifndef LIB_ISA_AMDGPU_STEP_H
#define LIB_ISA_AMDGPU_STEP_H

#include "lib/isa/amdgpu/gcn.h"
#include "lib/step/step.h"

static inline gcn_view view_of_step(const step_state *step)
{
    return view_of(step->insn);
}

static inline uint32_t setting_of(const step_state *step, enum role role)
{
    const gcn_view view = view_of_step(step);
    return gpusem_gcn_setting(&view, role);
}

static inline bool has_operand(const step_state *step, enum role role)
{
    return parameter_in_role(step->insn->chosen.form, role);
}

static inline void keep_if(memory_access *access, uint64_t lane, bool is_in_range)
{
    access->mask &= ~((uint64_t)!is_in_range << lane);
}

/* Its first word or pair, or its constant, and how many registers it has. One that is not there is zero. */
location gpusem_gcn_locate(const step_state *step, enum role role, unsigned *words);

/* The words of an operand, or its one narrow piece. */
pieces gpusem_gcn_pieces(const step_state *step, enum role role);

/* The registers that a load or a store moves. */
pieces gpusem_gcn_data(const step_state *step);

/* Computes each lane's address and range check, for `bytes` bytes from byte `at` of its data. False after a
 * fault. */
bool gpusem_gcn_begin_access(step_state *step, memory_access *access, unsigned bytes, uint32_t at);

/* Whether it accesses a buffer whose words are swizzled. */
bool gpusem_gcn_is_swizzled(const step_state *step);

/* Fills in the operation of the update from the instruction, and applies it. */
void gpusem_gcn_update(step_state *step, memory_access *access, update *what);

/* ds_append, ds_consume, and the src2 and wrxchg2 forms. */
void gpusem_gcn_update_shared(step_state *step);

void gpusem_gcn_access_memory(step_state *step);

#endif
