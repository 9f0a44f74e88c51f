/* The `gpusem` command: help, version, and dispatch to a subcommand. */
#include "cli.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

static const command *const commands[] = {
    &eval_command, &check_command, &regs_command, &contents_command, &info_command, &list_command,
    &diff_command, &sweep_command, &run_command,  &hw_command,       NULL,
};

static void print_help(FILE *out)
{
    fputs("Usage: gpusem COMMAND [OPTION]... [ARGUMENT]...\n"
          "What GPU instructions read, write and compute, to the bit.\n\nCommands:\n",
          out);
    for (const command *const *each = commands; *each; each++)
        fprintf(out, "  %-8s %s\n", (*each)->name, (*each)->summary);
    fputs(
        "\nA TARGET is PTX for a chip (ptx:sm_90a), NVIDIA's machine code (sass:sm_90a), or an AMD chip\n"
        "(gfx942, gfx1100:wave64). An INSN is text, with or without operands, or an LLVM intrinsic's name.\n"
        "A file named '-' is standard input. A bad line is reported as FILE:LINE:COLUMN: message, and the\n"
        "remaining lines are still processed. --engine is native or reference, and --cpu is baseline, avx2,\n"
        "avx512, neon or best. All of these give the same bits.\n"
        "\nExamples:\n"
        "  gpusem eval -t ptx:sm_86 'fma.rz.f32 d, a, b, c' a=1.5 b=0x40490fdb c=-0.1\n"
        "  gpusem info -t ptx:sm_86 llvm.nvvm.f2i.rm.ftz\n"
        "  gpusem regs -t ptx:sm_90a kernel.ptx\n"
        "  gpusem diff -t ptx:sm_100a cvt\n\n"
        "'gpusem COMMAND --help' describes a command, and 'gpusem --version' the library.\n"
        "Exit status: 0 success, 1 a mismatch or a bad line, 2 wrong usage, 3 hw is out of time.\n",
        out);
}

static void print_version(void)
{
    printf("gpusem %s\nsemantics revision %u\nengines: native%s\nCPU levels:", gpusem_version(),
           gpusem_semantics_revision(), gpusem_engine_available(GPUSEM_ENGINE_REFERENCE) ? " reference" : "");
    for (gpusem_cpu cpu = GPUSEM_CPU_BASELINE; gpusem_cpu_name(cpu); cpu++) {
        if (gpusem_cpu_available(cpu))
            printf(" %s", gpusem_cpu_name(cpu));
    }
    putchar('\n');
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0) {
        print_help(stdout);
        return EXIT_OK;
    }
    if (strcmp(argv[1], "--version") == 0) {
        print_version();
        return EXIT_OK;
    }
    for (const command *const *each = commands; *each; each++) {
        if (strcmp(argv[1], (*each)->name) == 0) {
            options given = {.arguments = argv + 2, .argument_count = argc - 2};
            int status =
                (*each)->option_letters ? parse_options(*each, argc - 1, argv + 1, &given) : RUN_COMMAND;
            if (status == RUN_COMMAND)
                status = (*each)->run(&given);
            free(given.sfu_table);
            return status;
        }
    }
    return usage_error("unknown command '%s'; see 'gpusem --help'", argv[1]);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8"); /* input is UTF-8, whatever the user's locale */
    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        return input_error("cannot write the output: %s", strerror(errno));
    return status;
}
