/* Access sets: the guard, and the views of what an instruction set lists. */
#include "lib/core/access.h"

#include "lib/core/isa.h"
#include "lib/core/registers.h"

void gpusem_add_space_access(access_list *list, unsigned space, unsigned effects)
{
    static const char *const names[] = {
        [SPACE_GLOBAL] = "global",   [SPACE_SHARED] = "shared",   [SPACE_LOCAL] = "local",
        [SPACE_GENERIC] = "generic", [SPACE_TEXTURE] = "texture", [SPACE_SURFACE] = "surface",
        [SPACE_CONST] = "const",     [SPACE_PARAM] = "param",     [SPACE_CLUSTER] = "shared::cluster",
        [SPACE_TENSOR] = "tensor",
    };
    const uint32_t flags = (effects & EFFECT_LOAD ? GPUSEM_ACCESS_READ : 0) |
                           (effects & EFFECT_STORE ? GPUSEM_ACCESS_WRITE | GPUSEM_ACCESS_PARTIAL : 0);
    if (space != SPACE_NONE && flags)
        add_access(list, names[space], GPUSEM_FILE_MEMORY, space, 1, flags);
}

void gpusem_add_memory_access(access_list *list, const meaning *of, bool is_destination)
{
    if (of->space < SPACE_GLOBAL_TO_SHARED)
        gpusem_add_space_access(list, of->space, of->effects);
    else
        gpusem_add_space_access(
            list, is_destination == (of->space == SPACE_GLOBAL_TO_SHARED) ? SPACE_SHARED : SPACE_GLOBAL,
            is_destination ? EFFECT_STORE : EFFECT_LOAD);
}

static size_t list_guard(const gpusem_insn *insn, gpusem_access *access)
{
    *access = (gpusem_access){insn->guard.name,     GPUSEM_FILE_PREDICATE, insn->guard.index, 1,
                              GPUSEM_GUARD_OPERAND, GPUSEM_ACCESS_READ};
    if (!insn->guard.name || !is_encoded(arch_of(insn)))
        return insn->guard.name != NULL;
    access->file = insn->meaning.uniform ? GPUSEM_FILE_UNIFORM_PREDICATE : GPUSEM_FILE_PREDICATE;
    return gpusem_read_register(arch_of(insn), span_of(access->name), access->file, &access->first) &&
           access->first != arch_of(insn)->zero_registers[access->file];
}

size_t gpusem_insn_accesses(const gpusem_insn *insn, gpusem_access_view view, gpusem_access *accesses,
                            size_t capacity)
{
    if (!insn)
        return 0;
    gpusem_access all[MAX_ACCESSES];
    const size_t guards = list_guard(insn, all);
    const size_t all_count = guards + insn->target->isa->list_accesses(insn, all + guards);

    const uint32_t deciding = GPUSEM_ACCESS_WRITE | GPUSEM_ACCESS_CONDITIONAL | GPUSEM_ACCESS_PARTIAL;
    size_t count = 0;
    for (size_t i = 0; i < all_count; i++) {
        if (i >= guards && insn->guard.name)
            all[i].flags |= GPUSEM_ACCESS_CONDITIONAL;
        if (view == GPUSEM_VIEW_OVERWRITTEN && (all[i].flags & deciding) != GPUSEM_ACCESS_WRITE)
            continue;
        if (accesses && count < capacity)
            accesses[count] = all[i];
        count++;
    }
    return count;
}

const char *gpusem_access_name(const gpusem_access *access, size_t index)
{
    if (!access || index >= access->count)
        return NULL;
    if (index == 0)
        return access->name;
    if (access->file == GPUSEM_FILE_SCALAR && access->name && gpusem_later_scalar_name(access->first) &&
        strcmp(access->name, gpusem_later_scalar_name(access->first)) == 0)
        return gpusem_later_scalar_name(access->first + index);
    return access->flags & GPUSEM_ACCESS_UNKNOWN ? NULL
                                                 : gpusem_register_name(access->file, access->first + index);
}
