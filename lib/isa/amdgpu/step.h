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

/* Its value in lane 0. */
static inline uint64_t gpusem_gcn_scalar(const step_state *step, enum role role)
{
    return gpusem_read_lane(step, gpusem_gcn_locate(step, role, NULL), 0);
}

/* Of a load into shared memory, where it loads from. */
static inline unsigned gpusem_gcn_space(const step_state *step)
{
    if (step->insn->meaning.space != SPACE_GLOBAL_TO_SHARED)
        return step->insn->meaning.space;
    return has_operand(step, ROLE_FLAT_SCRATCH) ? SPACE_LOCAL : SPACE_GLOBAL;
}

/* Where the accesses to shared memory have to end. */
static inline uint64_t gpusem_gcn_shared_limit(const step_state *step)
{
    return arch_of(step->insn)->limits_shared_by_m0 ? step->warp->uniforms[GPUSEM_SCALAR_M0] : UINT64_MAX;
}

/* The address in shared memory that M0 has. */
uint64_t gpusem_gcn_shared_base(const step_state *step);

/* Of a flat, global or scratch access. */
address_form gpusem_gcn_flat_address(const step_state *step);

/* What a scalar access adds to its base. */
uint64_t gpusem_gcn_scalar_offset(const step_state *step);

/* The base and the size of a scalar access's buffer. */
uint64_t gpusem_gcn_scalar_buffer(const step_state *step, uint64_t *bytes);

/* As gpusem_gcn_begin_access(), for an access to a buffer that has begun. */
void gpusem_gcn_address_buffer(const step_state *step, memory_access *access, uint32_t at);

/* Whether a narrow load fills 16 bits, and leaves the other half of its register as it was. */
static inline bool keeps_other_half(const step_state *step)
{
    const table_parameter *result = parameter_in_role(step->insn->chosen.form, ROLE_D);
    return result && (parameter_field(result)->flags & FIELD_IS_KEEPS);
}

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
