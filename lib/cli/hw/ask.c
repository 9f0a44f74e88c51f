/* Compiles and runs the open questions of questions.c, and prints the GPU's answers. */
#include "units.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    TENSOR_MAP_PTX = 83 /* the first version with tensormap.replace */
};

/* A question as it is put to one target. */
typedef struct asking {
    const question *asked;
    gpusem_insn *insn; /* the statement, or else a stand-in that has its operands */
    slot_list inputs, outputs;
} asking;

/* The instruction is NULL if the target lacks it. */
static asking begin_asking(const harness *setup, const question *asked)
{
    asking made = {.asked = asked};
    if (gpusem_insn_parse(setup->target, asked->first_chip ? "prmt.b32 d, a, b, c" : asked->statement,
                          &made.insn, NULL) == GPUSEM_OK) {
        made.inputs = slots_of(made.insn, GPUSEM_INPUT);
        made.outputs = slots_of(made.insn, GPUSEM_OUTPUT);
    }
    return made;
}

bool can_ask(const harness *setup, const question *asked)
{
    if (!asked->cases)
        return strcmp(setup->dialect.chip, "sm_90a") == 0 && setup->dialect.version >= TENSOR_MAP_PTX;
    const asking current = begin_asking(setup, asked);
    const bool can =
        current.insn && asked->first_chip <= strtol(setup->dialect.chip + strlen("sm_"), NULL, 10) &&
        gpusem_insn_attribute(current.insn, GPUSEM_ATTRIBUTE_ISA_VERSION) <= setup->dialect.version;
    gpusem_insn_free(current.insn);
    return can;
}

void write_question_kernel(FILE *out, const harness *setup, size_t number, const question *asked)
{
    if (!asked->cases) {
        write_unit_kernel(out, number, asked);
        return;
    }
    const asking current = begin_asking(setup, asked);
    write_kernel(out, number, asked->first_chip ? asked->statement : gpusem_insn_text(current.insn),
                 &current.inputs, &current.outputs);
    gpusem_insn_free(current.insn);
}

static cuda_module load_patched(runner *at, char *ptx, patch change)
{
    size_t size = 0;
    unsigned char *cubin = assemble(&at->gpu, ptx, &size, &at->why);
    cuda_module module = NULL;
    if (cubin && apply_patch(change, cubin, size))
        module = load_module(&at->gpu, cubin, &at->why);
    else if (cubin)
        at->why =
            (failure_reason){"this ptxas does not emit the instruction to be changed", .is_refusal = true};
    free(cubin);
    return module;
}

cuda_module compile_question(runner *at, const question *asked)
{
    const bool is_patched = asked->change.opcode != 0;
    char *ptx = NULL;
    size_t length = 0;
    FILE *out = begin_text(&ptx, &length);
    write_module_head(out, is_patched ? plain_dialect(at->setup->dialect) : at->setup->dialect);
    write_question_kernel(out, at->setup, 0, asked);
    end_text(out);
    cuda_module module =
        is_patched ? load_patched(at, ptx, asked->change) : load_module(&at->gpu, ptx, &at->why);
    free(ptx);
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

/* `worst` is the worst verdict that is still printed. */
static void print_answers(FILE *out, const runner *at, const asking *current, size_t count, verdict worst)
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

bool ask(runner *at, const question *asked, cuda_module module, findings *found)
{
    if (!asked->cases)
        return ask_of_unit(at, asked, module, found);
    const asking current = begin_asking(at->setup, asked);
    const size_t count = read_cases(&current, &at->inputs);
    const bool has_run = run_on_gpu(at, module, 0, 1, current.outputs);
    if (has_run && !asked->first_chip) {
        evaluate_columns(current.insn, GPUSEM_ENGINE_NATIVE, &at->inputs, &at->expected);
        for (size_t i = 0; i < count; i++)
            found->counts.of[judge_case(at, current.insn, i * WARP)]++;
    }
    if (has_run) {
        print_answers(found->report, at, &current, count, VERDICT_WRONG);
        print_answers(found->recording, at, &current, count, VERDICT_IDENTICAL);
    }
    gpusem_insn_free(current.insn);
    return has_run;
}
