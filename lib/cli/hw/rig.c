#include "rig.h"

#include <stdlib.h>

enum {
    NEWEST_PTX = 90,
    OLDEST_PTX = 60,
};

static bool is_known(const char *name)
{
    size_t i = 0;
    while (gpusem_known_target(i) && strcmp(gpusem_known_target(i), name) != 0)
        i++;
    return gpusem_known_target(i) != NULL;
}

/* A module with an empty kernel, to be freed. */
static char *empty_module(ptx_dialect dialect)
{
    char *text = NULL;
    size_t length = 0;
    FILE *out = begin_text(&text, &length);
    write_module_head(out, dialect);
    fputs(".visible .entry k0()\n{\n    ret;\n}\n", out);
    end_text(out);
    return text;
}

/* The newest version that the driver takes for the dialect's chip. Asking it needs no table of releases. */
static bool find_version(rig *made, complaint *why)
{
    for (made->dialect.version = NEWEST_PTX; made->dialect.version >= OLDEST_PTX; made->dialect.version--) {
        complaint later;
        char *text = empty_module(made->dialect);
        cuda_module module =
            load_module(&made->gpu, text, made->dialect.version == NEWEST_PTX ? why : &later);
        free(text);
        if (module) {
            made->gpu.cuModuleUnload(module);
            return true;
        }
    }
    return false;
}

static bool name_target(rig *made)
{
    /* The `a` target has every instruction of the chip. */
    snprintf(made->target_name, sizeof made->target_name, "ptx:sm_%da", made->gpu.chip);
    if (!is_known(made->target_name))
        made->target_name[strlen(made->target_name) - 1] = '\0';
    if (is_known(made->target_name))
        return true;
    usage_error("%s is sm_%d, which the tables lack; name an older target with -t", made->gpu.name,
                made->gpu.chip);
    return false;
}

static bool open_ptx_target(const options *given, rig *made)
{
    options chosen = *given;
    if (!given->target && !given->ptx) {
        if (!name_target(made))
            return false;
        chosen.target = made->target_name;
    }
    made->target = open_target(&chosen);
    if (!made->target)
        return false;
    snprintf(made->target_name, sizeof made->target_name, "%s", gpusem_target_name(made->target));
    if (strncmp(made->target_name, "ptx:", strlen("ptx:")) != 0) {
        usage_error("hw runs PTX, so it needs a ptx: target");
        return false;
    }
    made->dialect = (ptx_dialect){strchr(made->target_name, ':') + 1, NEWEST_PTX};
    complaint why;
    if (given->ptx || find_version(made, &why))
        return true;
    usage_error("the driver compiles no PTX for %s on %s: %s", made->dialect.chip, made->gpu.name, why.text);
    return false;
}

bool open_rig(const options *given, rig *made)
{
    *made = (rig){0};
    if (!given->ptx && !open_device(&made->gpu))
        return false;
    if (open_ptx_target(given, made))
        return true;
    close_rig(made);
    return false;
}

void close_rig(rig *made)
{
    gpusem_target_free(made->target);
    if (made->gpu.context)
        close_device(&made->gpu);
}

/* The kernel module's own version, which the driver API does not tell. */
static void print_driver_release(FILE *out)
{
    char word[64];
    FILE *file = fopen("/proc/driver/nvidia/version", "r");
    while (file && fscanf(file, "%63s", word) == 1) {
        if (strchr(word, '.') && word[strspn(word, "0123456789.")] == '\0') {
            fprintf(out, "%s, ", word);
            break;
        }
    }
    if (file)
        fclose(file);
}

/* ptxas leaves its release in each cubin. */
static void print_ptxas_release(FILE *out, const rig *setup)
{
    static const char mark[] = "Cuda compilation tools, ";
    complaint why;
    size_t size = 0;
    char *text = empty_module(setup->dialect);
    unsigned char *cubin = assemble(&setup->gpu, text, &size, &why);
    for (size_t at = 0; cubin && at + sizeof mark < size; at++) {
        if (memcmp(cubin + at, mark, sizeof mark - 1) == 0) {
            at += sizeof mark - 1;
            fprintf(out, ", %.*s", size - at < 40 ? (int)(size - at) : 40, (const char *)cubin + at);
            break;
        }
    }
    free(cubin);
    free(text);
}

void print_origin(FILE *out, const rig *setup)
{
    fprintf(out, "# chip: %s (sm_%d)\n# driver: ", setup->gpu.name, setup->gpu.chip);
    print_driver_release(out);
    fprintf(out, "CUDA %d.%d\n# ptxas: the driver's, for PTX %d.%d", setup->gpu.cuda_version / 1000,
            setup->gpu.cuda_version % 1000 / 10, setup->dialect.version / 10, setup->dialect.version % 10);
    print_ptxas_release(out, setup);
    fprintf(out, "\n# library: %s, semantics revision %u\n", gpusem_version(), gpusem_semantics_revision());
}

cuda_module compile(const rig *setup, const gpusem_insn *const *insns, size_t count, complaint *why)
{
    char *text = NULL;
    size_t length = 0;
    FILE *out = begin_text(&text, &length);
    write_module_head(out, setup->dialect);
    for (size_t i = 0; i < count; i++)
        write_instruction_kernel(out, i, insns[i]);
    end_text(out);
    cuda_module module = load_module(&setup->gpu, text, why);
    free(text);
    return module;
}

void close_station(station *at)
{
    free_device_memory(&at->setup->gpu, &at->memory);
    free(at->inputs.bytes);
    free(at->found.bytes);
    free(at->expected.bytes);
}

bool run_on_gpu(station *at, cuda_module module, size_t number, slot_list outputs)
{
    shape_columns(&at->found, outputs, at->inputs.cases);
    return run_kernel(&at->setup->gpu, &at->memory, module, number, &at->inputs, &at->found, &at->why);
}
