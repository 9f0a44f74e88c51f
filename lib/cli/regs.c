#include "describe.h"

static size_t read_file(void *file, char *buffer, size_t capacity)
{
    return fread(buffer, 1, capacity, file);
}

static void print_sets(const gpusem_insn *insn, size_t line, bool json)
{
    const name_list reads = accessed_names(insn, GPUSEM_ACCESS_READ, false);
    const name_list writes = accessed_names(insn, GPUSEM_ACCESS_WRITE, false);
    if (json) {
        record out = record_begin(true);
        record_text(&out, "text", gpusem_insn_text(insn));
        record_names(&out, "reads", &reads);
        record_names(&out, "writes", &writes);
        record_number(&out, "line", line);
        record_end(&out);
    } else {
        printf("%s\t", gpusem_insn_text(insn));
        print_names(&reads, false);
        putchar('\t');
        print_names(&writes, false);
    }
    putchar('\n');
}

static int print_file(const gpusem_target *target, FILE *file, const char *path, bool json)
{
    gpusem_reader *reader = NULL;
    gpusem_status status = gpusem_reader_open(target, read_file, file, &reader);
    if (status != GPUSEM_OK)
        return input_error("%s", gpusem_status_text(status));
    GPUSEM_DECLARE_ERROR(error);
    int exit_status = EXIT_OK;
    for (gpusem_insn *insn = NULL; (status = gpusem_reader_next(reader, &insn, &error)) != GPUSEM_END;) {
        if (status == GPUSEM_OK) {
            print_sets(insn, error.line, json);
        } else {
            report_at(path, error.line, error.column, error.message);
            exit_status = EXIT_BAD_INPUT;
        }
        gpusem_insn_free(insn);
    }
    gpusem_reader_free(reader);
    return exit_status;
}

static int run_regs(const options *given)
{
    const char *path = given->argument_count ? given->arguments[0] : "-";
    gpusem_target *target = open_target(given);
    FILE *file = target ? open_input(path) : NULL;
    int status = file ? print_file(target, file, path, given->json) : EXIT_USAGE;
    if (file && !close_input(file, path))
        status = EXIT_BAD_INPUT;
    gpusem_target_free(target);
    return status;
}

const command regs_command = {
    .name = "regs",
    .run = run_regs,
    .option_letters = "tJb",
    .least_arguments = 0,
    .most_arguments = 1,
    .summary = "List the registers that each instruction of a file reads and writes",
    .help =
        "Usage: gpusem regs -t TARGET [--json] [FILE]\n"
        "Prints one line per instruction: its text, a tab, its reads, a tab, its writes. FILE holds loose\n"
        "lines or a whole module; without it, or as '-', it is standard input. With --json, each line is an\n"
        "object. An instruction that is not in the tables is reported, and the rest is still read.\n\n"
        "Examples:\n"
        "  echo 'addc.cc.u32 %r1, %r2, 4' | gpusem regs -t ptx:sm_86\n"
        "  nvcc -ptx kernel.cu -o - | gpusem regs -t ptx:sm_86\n",
};
