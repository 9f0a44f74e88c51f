/* Hands gathered arrays to an engine. */
#include "lib/stage.h"
#include "semantics/native/element.h"

#ifdef GPUSEM_WITH_REFERENCE
#include "semantics/reference/reference.h"
#endif

#ifdef GPUSEM_WITH_REFERENCE
static void run_reference(const gpusem_insn *insn, const sem_op *op, const void *const *in, void *const *out,
                          unsigned count)
{
    ref_lane lanes[STAGE_LANES];
    for (unsigned i = 0; i < op->inputs; i++) {
        size_t bytes = insn->inputs[i].bytes;
        for (size_t lane = 0; lane < count; lane++)
            lanes[lane].in[i] = element_load((const char *)in[i] + lane * bytes, bytes);
        for (size_t lane = count; sem_is_warp_wide(op) && lane < STAGE_LANES; lane++)
            lanes[lane].in[i] = 0;
    }
    gpusem_ref_evaluate(op, lanes, count);
    for (unsigned i = 0; i < op->outputs; i++) {
        size_t bytes = insn->outputs[i].bytes;
        for (size_t lane = 0; lane < (count + NATIVE_BLOCK - 1) / NATIVE_BLOCK * (size_t)NATIVE_BLOCK; lane++)
            element_store((char *)out[i] + lane * bytes, bytes, lane < count ? lanes[lane].out[i] : 0);
    }
}
#endif

void gpusem_stage_compute(const gpusem_insn *insn, const sem_op *op, gpusem_engine engine,
                          const void *const *in, void *const *out, unsigned count)
{
#ifdef GPUSEM_WITH_REFERENCE
    if (engine == GPUSEM_ENGINE_REFERENCE) {
        run_reference(insn, op, in, out, count);
        return;
    }
#endif
    (void)engine;
    insn->kernel(op, in, out, count);
    if (sem_has_finish(op))
        gpusem_native_finish(op, out[0], count);
}
