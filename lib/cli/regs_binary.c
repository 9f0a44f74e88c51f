/* `gpusem regs` on the members of a file: walks their code, and says where each instruction is. */
#include "binary.h"

#ifdef WITH_PROGRAM
#include "sets.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>

typedef struct walk {
    const options *given;
    const gpusem_program *program;
    const char *member;
    bool has_match; /* of --function */
} walk;

/* A C++ symbol has each identifier after its length, as in _Z5saxpyifPf. */
static bool matches(const char *pattern, const char *name)
{
    if (fnmatch(pattern, name, 0) == 0)
        return true;
    const size_t wanted = strlen(pattern);
    for (const char *at = strncmp(name, "_Z", 2) == 0 ? name : ""; *(at += strcspn(at, "123456789"));) {
        char *start = NULL;
        const size_t length = strtoul(at, &start, 10);
        if (length == wanted && strncmp(start, pattern, wanted) == 0)
            return true;
        at = start + strnlen(start, length);
    }
    return false;
}

/* Addresses are printed from their section's start. */
static void print_insn(const walk *state, const gpusem_code_range *range, origin from,
                       const gpusem_insn *insn)
{
    const bool json = state->given->json;
    from.target_count =
        json ? gpusem_program_jump_targets(state->program, range->function, insn, NULL, 0) : 0;
    uint64_t *targets = from.target_count ? resize(NULL, from.target_count, sizeof *targets) : NULL;
    if (targets)
        gpusem_program_jump_targets(state->program, range->function, insn, targets, from.target_count);
    for (size_t i = 0; targets && i < from.target_count; i++)
        targets[i] -= range->section_address;
    from.targets = targets;
    from.callee = json ? gpusem_program_callee(state->program, range->function, insn) : NULL;
    print_sets(insn, from, json);
    free(targets);
}

/* Older linkers fill the room between AMD's functions with zeros. */
static bool is_padding(const gpusem_code_range *range, uint64_t at)
{
    const uint32_t zero = 0;
    return range->function == GPUSEM_NO_FUNCTION && range->length - at >= sizeof zero &&
           memcmp((const char *)range->bytes + at, &zero, sizeof zero) == 0;
}

static bool print_range(const walk *state, const gpusem_code_range *range, const char *function)
{
    GPUSEM_DECLARE_ERROR(error);
    const gpusem_target *target = gpusem_program_target(state->program);
    const gpusem_module *module = gpusem_program_module(state->program);
    gpusem_architecture architecture = {.size = sizeof architecture};
    gpusem_target_architecture(target, &architecture);
    origin from = {.member = state->member, .function = function, .section = range->section};
    bool all_good = true;
    for (uint64_t at = 0; at < range->length && !ferror(stdout);) {
        gpusem_insn *insn = NULL;
        from.address = range->address - range->section_address + at;
        if (module) {
            print_insn(state, range, from, gpusem_module_insn(module, range->address + at++));
        } else if (architecture.has_exec && is_padding(range, at)) {
            at += architecture.shortest_insn;
        } else if (gpusem_insn_decode(target, (const char *)range->bytes + at, range->length - at,
                                      range->address + at, &insn, &error) == GPUSEM_OK) {
            print_insn(state, range, from, insn);
            at += gpusem_insn_bytes(insn, NULL, 0);
        } else {
            fprintf(stderr, "%s:%s:0x%" PRIx64 ": %s\n", state->member, range->section, from.address,
                    error.message);
            all_good = false;
            at += architecture.shortest_insn;
        }
        gpusem_insn_free(insn);
    }
    return all_good;
}

static bool print_program(walk *state)
{
    const char *pattern = state->given->function;
    bool all_good = true;
    gpusem_code_range range = {.size = sizeof range};
    for (size_t i = 0; gpusem_program_range(state->program, i, &range) == GPUSEM_OK; i++) {
        gpusem_function function = {.size = sizeof function};
        gpusem_program_function(state->program, range.function, &function);
        if (pattern && !(function.name && matches(pattern, function.name)))
            continue;
        state->has_match = true;
        all_good &= print_range(state, &range, function.name);
    }
    return all_good;
}

static size_t read_stream(void *stream, char *buffer, size_t capacity)
{
    return fread(buffer, 1, capacity, stream);
}

/* As for a file of text, so that a bad line spoils no other, and nothing is added to the instructions. */
static bool stream_ptx(const gpusem_target *target, const gpusem_file *file, size_t index,
                       const gpusem_member *member)
{
    GPUSEM_DECLARE_ERROR(error);
    char *text = resize(NULL, member->length + 1, 1);
    int status = EXIT_OK;
    if (gpusem_file_unpack(file, index, text, &error) != GPUSEM_OK) {
        status = input_error("%s", error.message);
    } else {
        size_t length = member->length;
        while (length && text[length - 1] == '\0')
            length--;
        FILE *stream = fmemopen(text, length, "r");
        status = stream ? print_text_sets(target, read_stream, stream, member->name, false)
                        : input_error("out of memory");
        if (stream)
            fclose(stream);
    }
    free(text);
    return status == EXIT_OK;
}

static bool print_member(walk *state, const gpusem_target *target, const gpusem_file *file, size_t index)
{
    gpusem_member member = {.size = sizeof member};
    gpusem_file_member(file, index, &member);
    if (member.kind == GPUSEM_MEMBER_PTX && !state->given->json && !state->given->function)
        return stream_ptx(target, file, index, &member);
    gpusem_program *program = load_member(state->given, file, index);
    state->program = program;
    state->member = member.name;
    const bool is_good = program && print_program(state);
    gpusem_program_free(program);
    return is_good;
}

static int print_members(const options *given, const gpusem_file *file, const char *path)
{
    GPUSEM_DECLARE_ERROR(error);
    size_t count = 0;
    int status = EXIT_OK;
    size_t *members = select_members(given, file, &count, &status);
    if (!members)
        return status;
    gpusem_member first = {.size = sizeof first};
    gpusem_file_member(file, members[0], &first);
    gpusem_target *target = NULL;
    if (gpusem_target_open(given->target ? given->target : first.target, NULL, &target, &error) != GPUSEM_OK)
        status = input_error("%s has code for %s: %s", path, first.target, error.message);
    walk state = {.given = given};
    for (size_t i = 0; target && i < count && !ferror(stdout); i++)
        status = print_member(&state, target, file, members[i]) ? status : EXIT_BAD_INPUT;
    if (status == EXIT_OK && given->function && !state.has_match)
        status = input_error("no function in %s matches '%s'; 'gpusem contents' lists them", path,
                             given->function);
    gpusem_target_free(target);
    free(members);
    return status;
}

int print_binary_sets(const options *given, const char *path, const char *data, size_t size)
{
    GPUSEM_DECLARE_ERROR(error);
    gpusem_file *file = NULL;
    const gpusem_status opened = data ? gpusem_file_from_memory(data, size, path, &file, &error)
                                      : gpusem_file_open(path, &file, &error);
    if (opened != GPUSEM_OK)
        return input_error("%s", error.message);
    const int status = print_members(given, file, path);
    gpusem_file_free(file);
    return status;
}

bool names_its_target(const char *path, const char *data, size_t size)
{
    gpusem_file *file = NULL;
    const gpusem_status opened =
        data ? gpusem_file_from_memory(data, size, path, &file, NULL) : gpusem_file_open(path, &file, NULL);
    gpusem_file_free(file);
    return opened == GPUSEM_OK;
}
#else
int print_binary_sets(const options *given, const char *path, const char *data, size_t size)
{
    (void)given, (void)data, (void)size;
    return lacks_program_library(path);
}

bool names_its_target(const char *path, const char *data, size_t size)
{
    (void)path, (void)data, (void)size;
    return false;
}
#endif
