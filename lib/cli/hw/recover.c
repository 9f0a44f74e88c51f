#include "recover.h"

#include <stdlib.h>

typedef struct prober {
    station at;
    cuda_module module;
    char compiled[64]; /* the instruction in the module */
} prober;

static bool probe(void *context, const gpusem_insn *insn, const uint32_t *inputs, uint32_t *results,
                  size_t count)
{
    prober *state = context;
    station *at = &state->at;
    if (strcmp(state->compiled, gpusem_insn_text(insn)) != 0) {
        if (state->module)
            at->setup->gpu.cuModuleUnload(state->module);
        snprintf(state->compiled, sizeof state->compiled, "%s", gpusem_insn_text(insn));
        state->module = compile(at->setup, &insn, 1, &at->why);
    }
    shape_columns(&at->inputs, slots_of(insn, GPUSEM_INPUT), count);
    memcpy(cell(&at->inputs, 0, 0), inputs, count * sizeof *inputs);
    if (!state->module || !run_on_gpu(at, state->module, 0, slots_of(insn, GPUSEM_OUTPUT)))
        return false;
    memcpy(results, cell(&at->found, 0, 0), count * sizeof *results);
    return true;
}

bool recover_sfu_table(const options *given, rig *setup, FILE *file)
{
    GPUSEM_DECLARE_ERROR(error);
    prober state = {.at = {.setup = setup}};
    char *text = resize(NULL, GPUSEM_SFU_TABLE_CAPACITY, 1);
    gpusem_status status =
        gpusem_sfu_recover(setup->target, probe, &state, text, GPUSEM_SFU_TABLE_CAPACITY, &error);
    if (state.module)
        setup->gpu.cuModuleUnload(state.module);
    close_station(&state.at);

    fputs("# Coefficients of the special-function unit: function, segment, C0, C1, C2.\n", file);
    print_origin(file, setup);
    fputs(text, file);
    fflush(file);
    gpusem_target *exact = NULL;
    const gpusem_target_options wanted = {sizeof wanted, given->cpu, text};
    if (status == GPUSEM_OK)
        status = gpusem_target_open(setup->target_name, &wanted, &exact, &error);
    free(text);
    if (status != GPUSEM_OK) {
        input_error("cannot recover the table: %s; %s.part has what was found",
                    status == GPUSEM_END ? state.at.why.text : error.message, given->recover);
        return false;
    }
    gpusem_target_free(setup->target);
    setup->target = exact;
    return true;
}
