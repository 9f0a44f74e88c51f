/* Evaluates one of AMD's dual instructions as its two halves, which both read before either writes. */
#include "lib/eval/eval.h"

static void evaluate_half(const gpusem_insn *insn, size_t which, gpusem_engine engine,
                          const lane_batch *batch, gpusem_destination result)
{
    gpusem_source sources[SEM_MAX_INPUTS];
    const gpusem_insn *half = insn->halves[which];
    for (size_t i = 0; i < half->slot_counts[GPUSEM_INPUT]; i++) {
        sources[i] = batch->inputs[slot_in_dual(insn, which, i)];
        sources[i].base = (const char *)sources[i].base + (ptrdiff_t)batch->first * sources[i].stride;
    }
    lane_batch own = *batch;
    own.inputs = sources;
    own.outputs = &result;
    own.first = 0;
    evaluate_batch(half, engine, &own);
}

void gpusem_evaluate_dual(const gpusem_insn *insn, gpusem_engine engine, lane_batch *batch)
{
    uint32_t held[SEM_MAX_LANES] = {0};
    gpusem_destination results[] = {batch->outputs[0], batch->outputs[1]};
    for (size_t i = 0; i < 2; i++)
        results[i].base = (char *)results[i].base + (ptrdiff_t)batch->first * results[i].stride;
    evaluate_half(insn, 0, engine, batch, (gpusem_destination){held, sizeof *held, NULL});
    evaluate_half(insn, 1, engine, batch, results[1]);
    for (uint64_t left = batch->active; left; left &= left - 1) {
        const ptrdiff_t lane = __builtin_ctzll(left);
        element_store((char *)results[0].base + lane * results[0].stride, sizeof *held, held[lane]);
    }
}
