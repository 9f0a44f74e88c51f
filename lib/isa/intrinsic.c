/* Maps the names of LLVM's intrinsics to instructions. */
#include "lib/isa/draft.h"
#include "tables/picked.h"

#include <string.h>

static const char *name_at(const isa_tables *tables, size_t index)
{
    return index < tables->intrinsic_count ? intrinsic_name(&tables->intrinsics[index]) : NULL;
}

const char *gpusem_target_intrinsic(const gpusem_target *target, size_t index)
{
    return target ? name_at(target->tables, index) : NULL;
}

const char *gpusem_known_intrinsic(size_t index)
{
#if HAS_PTX
    return name_at(&gpusem_ptx_tables, index);
#else
    (void)index;
    return NULL;
#endif
}

static gpusem_status build(const gpusem_target *target, const char *text, gpusem_insn **insn,
                           gpusem_error *error)
{
    draft written;
    const gpusem_status status = target->isa->parse(target, text, &written, error);
    written.slots_by_name = true;
    return status == GPUSEM_OK ? gpusem_draft_finish(&written, insn, error) : status;
}

/* Of texts with " or " between them, the first that the chip has. The error is that of the last. */
static gpusem_status build_choice(const gpusem_target *target, const char *text, gpusem_insn **insn,
                                  gpusem_error *error)
{
    static const char between[] = " or ";
    for (const char *end = strstr(text, between); end;
         text = end + strlen(between), end = strstr(text, between)) {
        char choice[128] = {0};
        memcpy(choice, text, (size_t)(end - text) < sizeof choice ? (size_t)(end - text) : sizeof choice - 1);
        const gpusem_status status = build(target, choice, insn, NULL);
        if (status == GPUSEM_OK || status == GPUSEM_ERROR_MEMORY)
            return status == GPUSEM_OK ? status : FAIL_MEMORY(error);
    }
    return build(target, text, insn, error);
}

gpusem_status gpusem_insn_from_intrinsic(const gpusem_target *target, const char *name, gpusem_insn **insn,
                                         gpusem_error *error)
{
    if (insn)
        *insn = NULL;
    if (!target || !name || !insn)
        return FAIL_NULL(error);
    const isa_tables *tables = target->tables;
    if (tables->intrinsic_count == 0)
        return FAIL(error, GPUSEM_ERROR_UNKNOWN, 1, "%s has no intrinsics", target->arch->name);
    span wanted = span_of(name);
    const table_intrinsic *intrinsic = FIND_NAMED(wanted, tables->intrinsics, tables->intrinsic_count);
    if (!intrinsic)
        return FAIL(error, GPUSEM_ERROR_UNKNOWN, 1, "unknown intrinsic '%.*s'; the nearest is '%s'",
                    SPAN_ARGUMENTS(wanted),
                    NEAREST_NAMED(wanted, tables->intrinsics, tables->intrinsic_count));
    return build_choice(target, intrinsic_text(intrinsic), insn, error);
}
