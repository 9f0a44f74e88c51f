/* Lets the library's table recovery run its probes on the GPU. */
#include "recover.h"

#include <stdlib.h>

typedef struct prober {
    runner *at;
    cuda_module module;
    char compiled[64]; /* the instruction in the module */
} prober;

static bool probe(void *context, const gpusem_insn *insn, const uint32_t *inputs, uint32_t *results,
                  size_t count)
{
    prober *state = context;
    runner *at = state->at;
    if (strcmp(state->compiled, gpusem_insn_text(insn)) != 0) {
        unload_module(&at->gpu, state->module);
        snprintf(state->compiled, sizeof state->compiled, "%s", gpusem_insn_text(insn));
        state->module = compile(at, &insn, 1);
    }
    shape_columns(&at->inputs, slots_of(insn, GPUSEM_INPUT), count);
    memcpy(cell(&at->inputs, 0, 0), inputs, count * sizeof *inputs);
    if (!state->module || !run_on_gpu(at, state->module, 0, 1, slots_of(insn, GPUSEM_OUTPUT)))
        return false;
    memcpy(results, cell(&at->found, 0, 0), count * sizeof *results);
    return true;
}

bool recover_sfu_table(runner *at, findings *found)
{
    GPUSEM_DECLARE_ERROR(error);
    prober state = {.at = at};
    char *text = resize(NULL, GPUSEM_SFU_TABLE_CAPACITY, 1);
    const gpusem_status status =
        gpusem_sfu_recover(at->setup->target, probe, &state, text, GPUSEM_SFU_TABLE_CAPACITY, &error);
    unload_module(&at->gpu, state.module);
    fputs(text, found->recording);
    free(text);
    if (status != GPUSEM_OK) {
        found->counts.of[VERDICT_NOT_RUN]++;
        fputs(error.message, found->report);
    }
    return status != GPUSEM_END;
}
