/* What the commands share. The command uses the library through its public headers only. */
#ifndef CLI_H
#define CLI_H

#include <gpusem/gpusem.h>

#include <stdio.h>
#include <string.h>

enum exit_status {
    EXIT_OK = 0,
    EXIT_BAD_INPUT = 1, /* a mismatch or a bad line */
    EXIT_USAGE = 2,
};

enum {
    MAX_SLOTS = 32,
    MAX_LANES = 64,
};

#define SFU_TABLE_HELP                                                                              \
    "--sfu-table FILE gives the special-function unit's coefficients, which make the approximate\n" \
    "instructions exact; 'none' turns the built-in ones off. The default is $GPUSEM_SFU_TABLE.\n"

typedef struct options {
    const char *target;
    const char *file;
    const char *function;
    const char *record;
    const char *recover;
    const char *resume;
    const char *sfu_source; /* the argument of --sfu-table */
    char *sfu_table;        /* its text, for gpusem_target_options; free it */
    gpusem_cpu cpu;
    gpusem_engine engine;
    bool has_engine;
    bool json;
    bool exhaustive;
    bool bytes;
    bool ptx;
    bool questions;
    bool has_cases;
    bool has_from;
    bool has_count;
    uint64_t cases;
    uint64_t seed;
    uint64_t jobs;     /* 0 for one per processor */
    uint64_t max_time; /* in seconds; 0 for no limit */
    uint64_t watchdog; /* in seconds */
    uint64_t shard;
    uint64_t shard_count;
    uint64_t from;
    uint64_t count;
    char **arguments;
    int argument_count;
} options;

typedef struct command {
    const char *name;
    int (*run)(const options *given);
    const char *option_letters; /* see options.c. NULL if it reads its own */
    int least_arguments;
    int most_arguments;
    const char *summary;
    const char *help;
} command;

extern const command eval_command, check_command, regs_command, contents_command, info_command, list_command,
    diff_command, sweep_command, run_command, hw_command;

enum {
    RUN_COMMAND = -1
};

/* RUN_COMMAND, or the status to exit with. */
int parse_options(const command *chosen, int argc, char **argv, options *parsed);

/* Each prints "gpusem: " and a message on standard error, and returns the exit status. */
int usage_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
int input_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Prints "FILE:LINE:COLUMN: message" on standard error. */
void report_at(const char *path, size_t line, size_t column, const char *message);

/* These three end the program if memory runs out. */
void *resize(void *block, size_t count, size_t size);
FILE *begin_text(char **text, size_t *length);
void end_text(FILE *out);

gpusem_target_options target_options(const options *given);

/* These two report a failure, and return NULL. */
gpusem_target *open_target(const options *given);
FILE *open_input(const char *path);

/* False, after a report, if reading failed at any point. */
bool close_input(FILE *file, const char *path);

typedef int instruction_action(const options *given, const gpusem_target *target, const gpusem_insn *insn);

/* Builds the instruction in the first argument, and returns the exit status of the action or the failure. */
int with_instruction(const options *given, instruction_action *action);

/* From text or from an intrinsic's name. */
gpusem_status build_instruction(const gpusem_target *target, const char *text, gpusem_insn **insn,
                                gpusem_error *error);

/* If the instruction cannot be evaluated, the error says so. */
bool is_evaluated(const gpusem_insn *insn, gpusem_error *error);

gpusem_slot slot_of(const gpusem_insn *insn, gpusem_direction direction, size_t index);

gpusem_parameter parameter_of(const gpusem_form *form, size_t index);

static inline gpusem_architecture architecture_of(const gpusem_target *target)
{
    gpusem_architecture arch = {.size = sizeof arch};
    gpusem_target_architecture(target, &arch);
    return arch;
}

static inline bool runs_under_exec(const gpusem_insn *insn)
{
    return architecture_of(gpusem_insn_target(insn)).has_exec;
}

static inline unsigned wave_lanes(const gpusem_insn *insn)
{
    return architecture_of(gpusem_insn_target(insn)).lanes;
}

/* Whether the last input slot is GCN's MODE, and not a value. */
bool takes_mode(const gpusem_insn *insn);

static inline uint64_t low_bits(unsigned count)
{
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

#endif
