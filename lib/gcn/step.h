/* What GCN's actions share. */
#ifndef LIB_GCN_STEP_H
#define LIB_GCN_STEP_H

#include "lib/gcn/gcn.h"
#include "lib/step/step.h"

static inline gcn_view view_of_step(const stepping *now)
{
    return view_from(now->insn->target, &now->insn->chosen, &now->insn->code.bits);
}

static inline uint32_t setting_of(const stepping *now, const char *name)
{
    const gcn_view view = view_of_step(now);
    return gpusem_gcn_setting(&view, name);
}

/* Its first word or pair, or its constant, and how many registers it has. One that is not there is zero. */
location gpusem_gcn_locate(const stepping *now, const char *name, unsigned *words);

void gpusem_gcn_access_memory(stepping *now);

#endif
