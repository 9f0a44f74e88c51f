/* Finds a target by name among all instruction sets, and opens it. */
#include "lib/core/sfu_table.h"
#include "lib/isa/draft.h"
#include "tables/measurements.h"
#include "tables/picked.h"

#include <stdlib.h>

/* Generated with the tables: the targets that -Dtargets picks. The others have a record, but may lack rows.
 */
extern const target_set gpusem_ptx_picked, gpusem_sass_picked, gpusem_gcn_picked;

typedef struct built_set {
    const isa *isa;
    const target_set *picked;
} built_set;

static const built_set sets[] = {
#if HAS_PTX
    {&gpusem_ptx_isa, &gpusem_ptx_picked},
#endif
#if HAS_SASS
    {&gpusem_sass_isa, &gpusem_sass_picked},
#endif
#if HAS_GCN
    {&gpusem_gcn_isa, &gpusem_gcn_picked},
#endif
    {NULL, NULL},
};

const char *gpusem_known_target(size_t index)
{
    for (const built_set *set = sets; set->isa; set++) {
        for (target_set left = *set->picked; left; left &= left - 1) {
            if (index-- == 0)
                return set->isa->tables->targets[__builtin_ctzll(left)].name;
        }
    }
    return NULL;
}

static bool starts_with(const char *text, const char *prefix)
{
    for (; *prefix && to_lower(*text) == *prefix; text++)
        prefix++;
    return *prefix == '\0';
}

static gpusem_status refuse_name(const char *name, gpusem_error *error)
{
    span quoted = span_of(name);
    if (starts_with(name, "sm_"))
        return FAIL(error, GPUSEM_ERROR_UNKNOWN, 0,
                    "'%.*s' could be PTX or SASS: write ptx:%.*s or sass:%.*s", SPAN_ARGUMENTS(quoted),
                    SPAN_ARGUMENTS(quoted), SPAN_ARGUMENTS(quoted));
    if (*PICKED_TARGETS)
        return FAIL(error, GPUSEM_ERROR_UNKNOWN, 0, "no target '%.*s' in this build, which has -Dtargets=%s",
                    SPAN_ARGUMENTS(quoted), PICKED_TARGETS);
    writer out = gpusem_error_begin(error, 0);
    gpusem_write(&out, "unknown target '%.*s'; the targets are", SPAN_ARGUMENTS(quoted));
    const isa_tables *tables = sets[0].isa->tables; /* PTX's */
    /* The long list comes last, where it does least harm if the message is cut. */
    for (size_t i = tables->target_count; gpusem_known_target(i); i++)
        gpusem_write(&out, " %s,", gpusem_known_target(i));
    gpusem_write(&out, " other names of AMD's chips, and ptx: followed by one of");
    for (size_t i = 0; i < tables->target_count; i++)
        gpusem_write(&out, " %s", tables->targets[i].chip);
    return GPUSEM_ERROR_UNKNOWN;
}

/* The target as the rest of a name has it, or NULL. An RDNA chip's waves of 64 are the target after it. */
static const architecture *with_wave_size(const isa_tables *tables, size_t index, const char *rest)
{
    const architecture *usual = &tables->targets[index];
    /* LLVM's features, which change no instruction here. */
    static const char *const features[] = {":sramecc+", ":sramecc-", ":xnack+", ":xnack-"};
    for (size_t i = 0; usual->has_exec && i < sizeof features / sizeof *features; i++)
        rest += starts_with(rest, features[i]) ? strlen(features[i]) : 0;
    if (!*rest ||
        (usual->has_exec && gpusem_equal_in_any_case(rest, usual->lanes == 32 ? ":wave32" : ":wave64")))
        return usual;
    return usual->has_exec && gpusem_equal_in_any_case(rest, ":wave64") ? usual + 1 : NULL;
}

const architecture *gpusem_find_alias(const char *name)
{
    for (const built_set *set = sets; set->isa; set++) {
        const isa_tables *tables = set->isa->tables;
        const size_t length = strlen(tables->name);
        const char *chip = starts_with(name, tables->name) && name[length] == ':' ? name + length + 1 : name;
        for (size_t i = 0; i < tables->alias_count; i++) {
            const char *alias = alias_name(&tables->aliases[i]);
            const architecture *found =
                starts_with(chip, alias)
                    ? with_wave_size(tables, tables->aliases[i].target, chip + strlen(alias))
                    : NULL;
            if (found)
                return found;
        }
    }
    return NULL;
}

/* The instruction set of a canonical name, and the target's index in its tables. NULL if the build lacks it.
 */
static const isa *find_target(const char *name, size_t *index)
{
    for (const built_set *set = sets; set->isa; set++) {
        for (target_set left = *set->picked; left; left &= left - 1) {
            *index = (size_t)__builtin_ctzll(left);
            if (gpusem_equal_in_any_case(name, set->isa->tables->targets[*index].name))
                return set->isa;
        }
    }
    return NULL;
}

/* The text is checked even for a chip whose unit is not modelled. */
static gpusem_status load_sfu_table(gpusem_target *target, const char *given, gpusem_error *error)
{
    const char *text = given ? given : gpusem_built_in_sfu_table;
    if (!*text)
        return GPUSEM_OK;
    sem_segment *segments = malloc(SEM_SEGMENTS * sizeof *segments);
    gpusem_status status = segments ? gpusem_read_sfu_table(text, segments, error) : FAIL_MEMORY(error);
    if (status == GPUSEM_OK && target->arch->sfu == SFU_MODELLED) {
        target->segments = segments;
        target->has_built_in_sfu = !given;
    } else {
        free(segments);
    }
    return status;
}

gpusem_status gpusem_target_open(const char *name, const gpusem_target_options *options,
                                 gpusem_target **target, gpusem_error *error)
{
    if (target)
        *target = NULL;
    if (!name || !target)
        return FAIL_NULL(error);
    gpusem_target_options chosen = {.size = sizeof chosen};
    if (options && copy_sized(&chosen, options) != GPUSEM_OK)
        return FAIL(error, GPUSEM_ERROR_ARGUMENT, 0, "the options' size is not set");
    if (!gpusem_cpu_name(chosen.cpu))
        return FAIL(error, GPUSEM_ERROR_ARGUMENT, 0, "unknown CPU level %d", (int)chosen.cpu);
    if (!gpusem_cpu_available(chosen.cpu))
        return FAIL(error, GPUSEM_ERROR_UNSUPPORTED, 0, "this CPU lacks the level %s",
                    gpusem_cpu_name(chosen.cpu));

    const architecture *aliased = gpusem_find_alias(name);
    size_t index = 0;
    const isa *set = find_target(aliased ? aliased->name : name, &index);
    if (!set)
        return refuse_name(name, error);
    const isa_tables *tables = set->tables;

    gpusem_target *opened = malloc(sizeof *opened + tables->form_count * sizeof(const gpusem_form *));
    if (!opened)
        return FAIL_MEMORY(error);
    *opened = (gpusem_target){
        .isa = set, .tables = tables, .arch = &tables->targets[index], .bit = (target_set)1 << index};
    gpusem_set_cpu(opened, chosen.cpu);
    for (size_t i = 0; i < tables->form_count; i++) {
        if (tables->forms[i].targets & opened->bit)
            opened->forms[opened->form_count++] = &tables->forms[i];
    }
    opened->index = gpusem_index_opcodes(tables, opened->bit);
    gpusem_status status =
        opened->index ? load_sfu_table(opened, chosen.sfu_table, error) : FAIL_MEMORY(error);
    if (status == GPUSEM_OK)
        *target = opened;
    else
        gpusem_target_free(opened);
    return status;
}

void gpusem_target_free(gpusem_target *target)
{
    if (!target)
        return;
    free(target->segments);
    free(target->index);
    free(target);
}
