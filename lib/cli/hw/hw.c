/* The command: its steps in order, and its report. */
#include "output.h"
#include "plan.h"
#include "questions.h"
#include "recover.h"

#include <inttypes.h>
#include <limits.h>

typedef struct totals {
    size_t variants[VERDICT_NOT_RUN + 1]; /* by their worst verdict */
    size_t with_all_inputs;               /* of the identical ones */
    uint64_t cases;
} totals;

static void add_trial(totals *sum, const trial *done)
{
    verdict worst = worst_verdict(&done->counts);
    sum->variants[worst]++;
    sum->with_all_inputs += done->takes_all_inputs && worst == VERDICT_IDENTICAL;
    for (verdict each = VERDICT_IDENTICAL; each < VERDICT_NOT_RUN; each++)
        sum->cases += done->counts.of[each];
}

static void print_totals(FILE *out, const totals *sum)
{
    fprintf(out, "%" PRIu64 " cases; variants:", sum->cases);
    const char *separator = " ";
    for (verdict each = VERDICT_IDENTICAL; each <= VERDICT_NOT_RUN; each++) {
        if (sum->variants[each] == 0)
            continue;
        fprintf(out, "%s%zu %s", separator, sum->variants[each], verdict_text(each));
        if (each == VERDICT_IDENTICAL && sum->with_all_inputs)
            fprintf(out, " (%zu on all inputs)", sum->with_all_inputs);
        separator = ", ";
    }
    fputc('\n', out);
}

static const gpusem_form *form_of(const trial *current)
{
    return gpusem_insn_form(current->samples[0]);
}

/* A recording takes only what replays. The digests of the others go with their differences, so that a mended
 * library can be held against them without the GPU. */
static void report_form(trial_list of_form, FILE *recording)
{
    const trial *const end = of_form.items + of_form.count;
    totals sum = {0};
    for (const trial *each = of_form.items; each < end; each++)
        add_trial(&sum, each);
    printf("# %s %s: ", gpusem_form_name(form_of(of_form.items)), gpusem_form_syntax(form_of(of_form.items)));
    print_totals(stdout, &sum);
    for (const trial *each = of_form.items; each < end; each++) {
        if (each->differences)
            fputs(each->differences, stdout);
        if (recording && each->recording)
            fputs(each->recording, worst_verdict(&each->counts) == VERDICT_IDENTICAL ? recording : stdout);
    }
}

static totals report(trial_list done, FILE *recording)
{
    totals sum = {0};
    for (size_t first = 0, i = 0; i < done.count; i++) {
        add_trial(&sum, &done.items[i]);
        if (i + 1 == done.count || form_of(&done.items[i + 1]) != form_of(&done.items[i])) {
            report_form((trial_list){&done.items[first], i + 1 - first}, recording);
            first = i + 1;
        }
    }
    return sum;
}

static bool asks_questions(const options *given)
{
    return given->questions || given->argument_count == 0;
}

static int print_kernels(const options *given, const rig *setup)
{
    trial_list planned;
    if (!plan_trials(given, setup, &planned))
        return EXIT_USAGE;
    size_t number = 0;
    write_module_head(stdout, setup->dialect);
    for (const trial *each = planned.items; each < planned.items + planned.count; each++) {
        for (size_t i = 0; i < each->sample_count; i++)
            write_instruction_kernel(stdout, number++, each->samples[i]);
    }
    if (asks_questions(given))
        write_question_kernels(stdout, setup, number);
    free_plan(&planned);
    return EXIT_OK;
}

static void print_head(FILE *out, const options *given, const rig *setup, bool has_recovered)
{
    const char *table = given->sfu_source ? given->sfu_source : "the built-in one, if any";
    print_origin(out, setup);
    fprintf(out, "# special-function table: %s\ntarget %s\n", has_recovered ? "recovered in this run" : table,
            setup->target_name);
    fflush(out);
}

static int compare(const options *given, rig *setup, output *recording, output *table)
{
    trial_list planned;
    const bool has_recovered = table->file && recover_sfu_table(given, setup, table->file);
    if (!plan_trials(given, setup, &planned))
        return EXIT_USAGE;
    print_head(stdout, given, setup, has_recovered);
    if (recording->file)
        print_head(recording->file, given, setup, has_recovered);
    run_plan(given, setup, planned);
    const totals sum = report(planned, recording->file);
    /* Last, since a patched kernel that faults would spoil the context. */
    const size_t unsettled = asks_questions(given) ? ask_questions(setup, recording->file) : 0;
    const size_t failed = sum.variants[VERDICT_WRONG] + sum.variants[VERDICT_NOT_RUN];

    if (has_recovered) {
        fputs("# Then, with this table: ", table->file);
        print_totals(table->file, &sum);
    }
    bool is_saved = close_output(table, has_recovered ? OUTPUT_WHOLE : OUTPUT_PART);
    is_saved &= close_output(recording, sum.variants[VERDICT_IDENTICAL] ? OUTPUT_WHOLE : OUTPUT_PART);
    if (planned.count) {
        fputs("# In all: ", stdout);
        print_totals(stdout, &sum);
    }
    if (unsettled)
        printf("# %zu questions contradict the library or could not be asked\n", unsettled);
    printf("%zu passed, %zu failed\n", planned.count - failed, failed + unsettled);
    free_plan(&planned);
    return failed + unsettled == 0 && is_saved && has_recovered == (given->recover != NULL) ? EXIT_OK
                                                                                            : EXIT_BAD_INPUT;
}

static int run_hw(const options *given)
{
    if (given->ptx && (given->record || given->recover))
        return usage_error("--ptx runs nothing, so it cannot record or recover");
    if (given->recover && given->sfu_source)
        return usage_error("--recover and --sfu-table exclude each other");
    if (given->recover && given->record && strcmp(given->recover, given->record) == 0)
        return usage_error("--recover and --record need a file each");
    rig setup;
    if (!open_rig(given, &setup))
        return EXIT_USAGE;
    output recording = {0};
    output table = {0};
    int status = EXIT_USAGE;
    if (given->ptx)
        status = print_kernels(given, &setup);
    else if (open_output(given->record, &recording) && open_output(given->recover, &table))
        status = compare(given, &setup, &recording, &table);
    close_output(&recording, OUTPUT_DROPPED);
    close_output(&table, OUTPUT_DROPPED);
    close_rig(&setup);
    return status;
}

const command hw_command = {
    .name = "hw",
    .run = run_hw,
    .option_letters = "tcnxsjTrRqp",
    .least_arguments = 0,
    .most_arguments = INT_MAX,
    .summary = "Compare the library with the NVIDIA GPU in this machine",
    .help =
        "Usage: gpusem hw [PATTERN]... [--cases N] [--exhaustive] [--record FILE] [--recover FILE]\n"
        "                 [--questions] [--seed S] [--jobs N] [--cpu LEVEL] [-t TARGET] [--ptx]\n"
        "Runs every evaluated variant on the first GPU, and compares every bit. It needs only the NVIDIA\n"
        "driver. The report has a line per form, and each difference as a vector with the GPU's result.\n" PATTERN_HELP
            SFU_TABLE_HELP "\n"
        "  --cases N       N edge and random cases per instruction, in place of all that 'diff' takes\n"
        "  --exhaustive    also all inputs of each variant that has at most 32 input bits, or one f64\n"
        "  --record FILE   writes vectors and digests of the variants that agree on every bit\n"
        "  --recover FILE  first reads the special-function table out of the GPU. The run then uses it,\n"
        "                  and verifies it on all 2^32 inputs of each function, unless --cases is given\n"
        "  --questions     only the inputs that settle open questions, and any PATTERN. A run without a\n"
        "                  PATTERN includes them\n"
        "  -t TARGET       in place of the GPU's own\n"
        "  --ptx           prints the kernels for -t TARGET, and needs no GPU\n\n"
        "Examples:\n"
        "  gpusem hw > differences.vec\n"
        "  gpusem hw cvt.rn.f16.f32 --exhaustive\n"
        "  gpusem hw approx full --recover sfu.txt\n",
};
