/* The target object: an instruction set, one of its chips, and the options for evaluation. */
#ifndef LIB_CORE_TARGET_H
#define LIB_CORE_TARGET_H

#include "lib/core/opcodes.h"
#include "lib/util/text.h"
#include "semantics/native/native.h"
#include "semantics/sfu.h"
#include "tables/read.h"

typedef struct isa isa;

struct gpusem_target {
    const isa *isa;
    const isa_tables *tables;
    const architecture *arch;
    target_set bit;
    gpusem_cpu cpu;
    enum native_level level;
    sem_segment *segments; /* the special-function unit's coefficients, or NULL */
    opcode_index *index;
    bool has_built_in_sfu;
    size_t form_count;
    const gpusem_form *forms[];
};

/* Sets the target's CPU level, which has to be available or GPUSEM_CPU_BEST. */
void gpusem_set_cpu(gpusem_target *target, gpusem_cpu wanted);

/* "sm_80 or later", or the list of the set's chips. */
void gpusem_write_targets(writer *out, const isa_tables *tables, target_set targets);

/* Each after a blank. A chip that is there with both its wave sizes is named once. */
void gpusem_write_chips(writer *out, const isa_tables *tables, target_set targets);

/* Programs written for 1.0 know a register of any later role by its name. */
static inline gpusem_special describe_special(const table_special *known)
{
    const gpusem_special_role role = known->role;
    return (gpusem_special){.size = sizeof(gpusem_special),
                            .name = special_name(known),
                            .type = special_type(known),
                            .changes = known->changes,
                            .role = role <= GPUSEM_ROLE_LANES_GE ? role : GPUSEM_ROLE_OTHER,
                            .axis = known->axis,
                            .full_role = role};
}

static inline bool is_form_of(const gpusem_target *target, const gpusem_form *form)
{
    return (uintptr_t)form - (uintptr_t)target->tables->forms < target->tables->form_count * sizeof *form;
}

#endif
