/* The register pressure of each kernel in a CUDA or HIP library:  pressure libcurand.so sass:sm_86
 * Prints, with tabs between: the most registers that are live at once, how many the compiler allocated, the
 * address of that peak, the kernel, and the source line if the file has it. */
#include <gpusem/program.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void print_peak(const gpusem_program *program, size_t index, const gpusem_function *kernel,
                       const gpusem_flow *flow, const gpusem_liveness *liveness)
{
    gpusem_architecture chip = {.size = sizeof chip};
    gpusem_target_architecture(gpusem_program_target(program), &chip);
    const gpusem_register_file file = chip.vector_registers ? GPUSEM_FILE_VECTOR : GPUSEM_FILE_GENERAL;

    size_t peak = 0;
    uint64_t address = kernel->address;
    gpusem_flow_instruction each = {.size = sizeof each};
    for (size_t i = 0; gpusem_flow_insn(flow, i, &each) == GPUSEM_OK; i++) {
        const size_t live = gpusem_liveness_count(liveness, i, false, file);
        if (live > peak) {
            peak = live;
            address = each.address;
        }
    }
    printf("%zu\t%" PRIu32 "\t0x%" PRIx64 "\t%s", peak, kernel->registers, address, kernel->name);
    const char *path = NULL;
    uint32_t line = 0;
    if (gpusem_program_source(program, index, address, &path, &line))
        printf("\t%s:%" PRIu32, path, line);
    printf("\n");
}

static bool report_kernels(const gpusem_program *program, gpusem_error *error)
{
    bool works = true;
    gpusem_function function = {.size = sizeof function};
    for (size_t i = 0; works && gpusem_program_function(program, i, &function) == GPUSEM_OK; i++) {
        if (!function.is_kernel)
            continue;
        gpusem_flow *flow = NULL;
        gpusem_liveness *liveness = NULL;
        works = gpusem_flow_create(program, i, &flow, error) == GPUSEM_OK &&
                gpusem_liveness_create(flow, &liveness, error) == GPUSEM_OK;
        if (works)
            print_peak(program, i, &function, flow, liveness);
        gpusem_liveness_free(liveness);
        gpusem_flow_free(flow);
    }
    return works;
}

/* One member is loaded at a time, so memory follows the largest and not the library. */
static bool report_members(const gpusem_file *file, const char *target, gpusem_error *error)
{
    size_t count = 0;
    if (gpusem_file_select(file, target, NULL, &count, error) != GPUSEM_OK)
        return false;
    size_t *members = malloc(count * sizeof *members);
    if (!members)
        abort();
    bool works = gpusem_file_select(file, target, members, &count, error) == GPUSEM_OK;
    for (size_t i = 0; works && i < count; i++) {
        gpusem_program *program = NULL;
        works = gpusem_program_load(file, members[i], NULL, &program, error) == GPUSEM_OK &&
                report_kernels(program, error);
        gpusem_program_free(program);
    }
    free(members);
    return works;
}

int main(int argc, char **argv)
{
    if (argc < 2 || argc > 3) {
        fprintf(stderr, "Usage: pressure FILE [TARGET]\n");
        return 2;
    }
    GPUSEM_DECLARE_ERROR(error);
    gpusem_file *file = NULL;
    const bool works =
        gpusem_file_open(argv[1], &file, &error) == GPUSEM_OK && report_members(file, argv[2], &error);
    if (!works)
        fprintf(stderr, "%s\n", error.message);
    gpusem_file_free(file);
    return works ? 0 : 1;
}
