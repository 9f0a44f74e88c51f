#include "questions.h"
#include "verdict.h"

#include <inttypes.h>
#include <stdlib.h>

/* A question as it is put to one target. */
typedef struct asking {
    const question *asked;
    gpusem_insn *insn; /* the statement, or else a stand-in that has its operands */
    slot_list inputs, outputs;
} asking;

/* False if the target lacks the instruction. */
static bool begin_asking(const rig *setup, const question *asked, asking *made)
{
    *made = (asking){.asked = asked};
    if (asked->first_chip > strtol(setup->dialect.chip + strlen("sm_"), NULL, 10) ||
        gpusem_insn_parse(setup->target, asked->first_chip ? "prmt.b32 d, a, b, c" : asked->statement,
                          &made->insn, NULL) != GPUSEM_OK)
        return false;
    made->inputs = slots_of(made->insn, GPUSEM_INPUT);
    made->outputs = slots_of(made->insn, GPUSEM_OUTPUT);
    if (gpusem_insn_attribute(made->insn, GPUSEM_ATTRIBUTE_ISA_VERSION) <= setup->dialect.version)
        return true;
    gpusem_insn_free(made->insn);
    return false;
}

static void write_question(FILE *out, size_t number, const asking *current)
{
    const char *statement =
        current->asked->first_chip ? current->asked->statement : gpusem_insn_text(current->insn);
    write_kernel(out, number, statement, &current->inputs, &current->outputs);
}

void write_question_kernels(FILE *out, const rig *setup, size_t first)
{
    for (const question *asked = questions; asked->topic; asked++) {
        asking current;
        if (begin_asking(setup, asked, &current)) {
            write_question(out, first++, &current);
            gpusem_insn_free(current.insn);
        }
    }
}

static bool apply(patch change, unsigned char *cubin, size_t size)
{
    const size_t instruction_bytes = 16;
    for (unsigned char *at = cubin; at + instruction_bytes <= cubin + size; at += instruction_bytes) {
        if (memcmp(at, &change.opcode, 2) == 0 && memcmp(at + 8, &change.modifiers, 4) == 0) {
            change.modifiers ^= change.flipped;
            memcpy(at + 8, &change.modifiers, 4);
            return true;
        }
    }
    return false;
}

static cuda_module load_patched(station *at, char *ptx, patch change)
{
    size_t size = 0;
    unsigned char *cubin = assemble(&at->setup->gpu, ptx, &size, &at->why);
    cuda_module module = NULL;
    if (cubin && apply(change, cubin, size))
        module = load_module(&at->setup->gpu, cubin, &at->why);
    else if (cubin)
        snprintf(at->why.text, sizeof at->why.text, "this ptxas does not emit the instruction to be changed");
    free(cubin);
    return module;
}

/* Each case fills a warp. */
static size_t read_cases(const asking *current, columns *inputs)
{
    const char *text = current->asked->cases;
    size_t count = 1;
    for (const char *comma = text; (comma = strchr(comma, ',')); comma++)
        count++;
    shape_columns(inputs, current->inputs, count * WARP);
    for (size_t i = 0; i < count; i++, text += *text == ',') {
        uint64_t values[MAX_SLOTS];
        for (size_t slot = 0; slot < current->inputs.count; slot++) {
            char *rest = NULL;
            values[slot] = strtoull(text, &rest, 16);
            text = rest;
        }
        for (size_t lane = 0; lane < WARP; lane++)
            set_case(inputs, i * WARP + lane, values);
    }
    return count;
}

static bool run_question(station *at, const asking *current)
{
    char *ptx = NULL;
    size_t length = 0;
    FILE *out = begin_text(&ptx, &length);
    write_module_head(out, at->setup->dialect);
    write_question(out, 0, current);
    end_text(out);
    const patch change = current->asked->change;
    cuda_module module =
        change.opcode ? load_patched(at, ptx, change) : load_module(&at->setup->gpu, ptx, &at->why);
    free(ptx);
    if (!module)
        return false;
    bool has_run = run_on_gpu(at, module, 0, current->outputs);
    at->setup->gpu.cuModuleUnload(module);
    return has_run;
}

/* `worst` is the worst verdict that is still printed. */
static void print_answers(FILE *out, const station *at, const asking *current, size_t count, verdict worst)
{
    const question *asked = current->asked;
    fprintf(out, "# Question: %s\n", asked->topic);
    fprintf(out, asked->first_chip ? "#   %s\n" : "insn %s\n",
            asked->first_chip ? asked->statement : gpusem_insn_text(current->insn));
    for (size_t index = 0; index < count * WARP; index += WARP) {
        if (asked->first_chip)
            fprintf(out, "#   a=0x%08" PRIx64 " b=0x%08" PRIx64 " c=0x%08" PRIx64 " -> d=0x%08" PRIx64 "\n",
                    get_cell(&at->inputs, 0, index), get_cell(&at->inputs, 1, index),
                    get_cell(&at->inputs, 2, index), get_cell(&at->found, 0, index));
        else if (judge_case(at, current->insn, index) <= worst)
            print_case(out, at, current->insn, index);
    }
}

static bool ask(station *at, const asking *current, FILE *recording)
{
    size_t count = read_cases(current, &at->inputs);
    if (!run_question(at, current)) {
        printf("# Question: %s\n#   %s: %s\n", current->asked->topic, verdict_text(VERDICT_NOT_RUN),
               at->why.text);
        return false;
    }
    bool agrees = true;
    if (!current->asked->first_chip) {
        evaluate_columns(current->insn, GPUSEM_ENGINE_NATIVE, &at->inputs, &at->expected);
        for (size_t i = 0; i < count; i++)
            agrees &= judge_case(at, current->insn, i * WARP) != VERDICT_WRONG;
    }
    print_answers(stdout, at, current, count, VERDICT_WRONG);
    if (recording)
        print_answers(recording, at, current, count, VERDICT_IDENTICAL);
    return agrees;
}

size_t ask_questions(const rig *setup, FILE *recording)
{
    station at = {.setup = setup};
    size_t failures = 0;
    for (const question *asked = questions; asked->topic; asked++) {
        asking current;
        if (begin_asking(setup, asked, &current)) {
            failures += !ask(&at, &current, recording);
            gpusem_insn_free(current.insn);
        }
    }
    close_station(&at);
    return failures;
}
