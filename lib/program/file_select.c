/* Decides which members run on a target. A member may be for a target that the library lacks, so this works
 * on names. */
#include "file.h"

#include <stdio.h>

enum {
    MINORS = 10,         /* a chip's number is its major version, and one digit of the minor */
    MAX_CHIPS_KEPT = 64, /* of AMD's, whose generation has been looked up */
    MAX_TARGETS_LISTED = 64,
};

typedef struct wanted_target {
    file_member own;                   /* what a member for exactly that target would have */
    char canonical[TARGET_NAME_BYTES]; /* empty if the library lacks it */
    const char *refused[2];            /* the features that a bundle's entry must not have, or NULL */
    struct {
        const char *target;
        bool is_alike;
    } kept[MAX_CHIPS_KEPT];
    size_t kept_count;
} wanted_target;

static gpusem_status find_canonical_name(const char *name, char *canonical, gpusem_error *error)
{
    const gpusem_target_options options = {.size = sizeof options, .sfu_table = ""};
    gpusem_target *target = NULL;
    const gpusem_status status = gpusem_target_open(name, &options, &target, error);
    snprintf(canonical, TARGET_NAME_BYTES, "%s", target ? gpusem_target_name(target) : "");
    gpusem_target_free(target);
    return status;
}

static gpusem_status read_target(const char *name, wanted_target *wanted, gpusem_error *error)
{
    *wanted = (wanted_target){.own.kind = GPUSEM_MEMBER_AMDGPU};
    const gpusem_status status = find_canonical_name(name, wanted->canonical, error);
    char lower[TARGET_NAME_BYTES - sizeof "gcn:"] = "";
    for (size_t i = 0; name[i] && i + 1 < sizeof lower; i++)
        lower[i] = (char)(name[i] >= 'A' && name[i] <= 'Z' ? name[i] - 'A' + 'a' : name[i]);
    const char *ptx = after_prefix(lower, "ptx:sm_");
    const char *number = ptx ? ptx : after_prefix(lower, "sass:sm_");
    char *end = NULL;
    const unsigned long chip = number ? strtoul(number, &end, 10) : 0;
    if (chip && chip < 10000 && (!*end || strcmp(end, "a") == 0 || strcmp(end, "f") == 0)) {
        wanted->own.kind = ptx ? GPUSEM_MEMBER_PTX : GPUSEM_MEMBER_CUBIN;
        gpusem_set_nvidia_target(&wanted->own, (unsigned)chip, *end);
        return GPUSEM_OK;
    }
    const char *amd = after_prefix(lower, "gcn:") ? after_prefix(lower, "gcn:") : lower;
    wanted->refused[0] = strstr(amd, ":xnack+") ? ":xnack-" : strstr(amd, ":xnack-") ? ":xnack+" : NULL;
    wanted->refused[1] = strstr(amd, ":sramecc+")   ? ":sramecc-"
                         : strstr(amd, ":sramecc-") ? ":sramecc+"
                                                    : NULL;
    snprintf(wanted->own.target, sizeof wanted->own.target, "gcn:%.*s", (int)strcspn(amd, ":"), amd);
    return after_prefix(amd, "gfx") ? GPUSEM_OK : status;
}

/* AMD's chips of one generation are one target of the library, or one for each wave size. */
static bool is_same_generation(wanted_target *wanted, const char *target)
{
    for (size_t i = 0; i < wanted->kept_count; i++) {
        if (strcmp(wanted->kept[i].target, target) == 0)
            return wanted->kept[i].is_alike;
    }
    char canonical[TARGET_NAME_BYTES];
    const char *wave_size = find_canonical_name(target, canonical, NULL) == GPUSEM_OK
                                ? after_prefix(wanted->canonical, canonical)
                                : NULL;
    const bool is_alike = wave_size && (!*wave_size || *wave_size == ':');
    if (wanted->kept_count < MAX_CHIPS_KEPT) {
        wanted->kept[wanted->kept_count].target = target;
        wanted->kept[wanted->kept_count++].is_alike = is_alike;
    }
    return is_alike;
}

/* LLVM's generic targets, with the later chips that their code is also for. */
static bool is_generic_for(const char *member, const char *canonical)
{
    static const char *const pairs[][2] = {
        {"gcn:gfx9-generic", "gcn:gfx904"},   {"gcn:gfx9-generic", "gcn:gfx906"},
        {"gcn:gfx9-4-generic", "gcn:gfx950"}, {"gcn:gfx10-1-generic", "gcn:gfx1012"},
        {"gcn:gfx11-generic", "gcn:gfx1151"},
    };
    bool found = false;
    for (size_t i = 0; i < LENGTH(pairs); i++)
        found |= strcmp(member, pairs[i][0]) == 0 && after_prefix(canonical, pairs[i][1]);
    return found;
}

/* NVIDIA's rules: a cubin runs on later chips of its major version, and PTX on any later chip. Code for an
 * `f` target stays within the major version, and for an `a` target on its chip. */
static bool runs_on(const file_member *member, const file_member *target)
{
    const bool is_in_family = member->chip <= target->chip && member->chip / MINORS == target->chip / MINORS;
    if (member->kind == GPUSEM_MEMBER_CUBIN)
        return member->suffix == 'a' ? member->chip == target->chip : is_in_family;
    if (member->suffix == 'a')
        return member->chip == target->chip && target->suffix == 'a';
    return member->suffix == 'f' ? is_in_family && target->suffix : member->chip <= target->chip;
}

/* 0 if the member does not run on the target; otherwise more is better. */
static uint64_t fitness(const file_member *member, wanted_target *wanted)
{
    if (member->kind != wanted->own.kind)
        return 0;
    for (size_t i = 0; i < LENGTH(wanted->refused); i++) {
        if (wanted->refused[i] && strstr(member->name, wanted->refused[i]))
            return 0;
    }
    if (member->chip == wanted->own.chip && strcmp(member->target, wanted->own.target) == 0)
        return UINT64_MAX;
    if (member->kind == GPUSEM_MEMBER_AMDGPU)
        return is_same_generation(wanted, member->target) ? 2
                                                          : is_generic_for(member->target, wanted->canonical);
    return runs_on(member, &wanted->own)
               ? 3 * (uint64_t)member->chip + 1 + (member->suffix != 0) + (member->suffix == 'a')
               : 0;
}

static void list_targets(const gpusem_file *file, gpusem_error *error)
{
    const char *listed[MAX_TARGETS_LISTED];
    size_t count = 0;
    gpusem_say(error, "%s has code for ", file->name);
    for (size_t i = 0; i < file->member_count && count < LENGTH(listed); i++) {
        size_t same = 0;
        for (listed[count] = file->members[i].target; strcmp(listed[same], listed[count]) != 0;)
            same++;
        if (same == count)
            gpusem_say_more(error, "%s%s", count++ ? ", " : "", file->members[i].target);
    }
}

gpusem_status gpusem_check_target(const gpusem_file *file, size_t index, const char *target,
                                  gpusem_error *error)
{
    const file_member *member = &file->members[index];
    wanted_target wanted;
    const gpusem_status status = read_target(target, &wanted, error);
    if (status != GPUSEM_OK || fitness(member, &wanted))
        return status;
    return FAIL(error, GPUSEM_ERROR_TARGET, "%s has code for %s, but the target is %s", member->name,
                member->target, target);
}

static gpusem_status select_all(const gpusem_file *file, size_t *indices, size_t capacity, size_t *count,
                                gpusem_error *error)
{
    for (size_t i = 0; i < file->member_count; i++) {
        if (strcmp(file->members[i].target, file->members[0].target) != 0) {
            list_targets(file, error);
            gpusem_say_more(error, ": name one of these targets");
            return GPUSEM_ERROR_ARGUMENT;
        }
        if (i < capacity)
            indices[i] = i;
    }
    *count = file->member_count;
    return GPUSEM_OK;
}

/* Like the driver, this takes the best that each container has. */
gpusem_status gpusem_file_select(const gpusem_file *file, const char *target, size_t *indices, size_t *count,
                                 gpusem_error *error)
{
    if (!file || !count || (!indices && *count))
        return FAIL_NULL(error);
    const size_t capacity = *count;
    *count = 0;
    if (!target)
        return select_all(file, indices, capacity, count, error);
    wanted_target wanted;
    const gpusem_status status = read_target(target, &wanted, error);
    if (status != GPUSEM_OK)
        return status;
    uint64_t best = 0;
    for (size_t i = 0, before = 0; i < file->member_count; i++) {
        if (i > 0 && file->members[i].container != file->members[i - 1].container) {
            best = 0;
            before = *count;
        }
        const uint64_t fit = fitness(&file->members[i], &wanted);
        if (fit == 0 || fit < best)
            continue;
        *count = fit > best ? before : *count;
        best = fit;
        if (*count < capacity)
            indices[*count] = i;
        ++*count;
    }
    if (*count)
        return GPUSEM_OK;
    list_targets(file, error);
    gpusem_say_more(error, ", but the target is %s", *wanted.canonical ? wanted.canonical : target);
    return GPUSEM_ERROR_TARGET;
}
