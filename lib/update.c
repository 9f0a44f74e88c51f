/* The stage for an update of memory. Each element has the operation's inputs, the value in memory first. The
 * outputs are every element's new value, and then its old one if that is returned. */
#include "lib/stage.h"

void gpusem_update_run(const gpusem_insn *insn, gpusem_engine engine, const stage_batch *batch)
{
    const sem_op *op = &insn->meaning.op;
    const unsigned updated = (unsigned)insn->meaning.updates * op->outputs;
    buffer sources[MAX_PORTS / 2];
    buffer results[MAX_PORTS / 4];
    const void *in[MAX_PORTS / 2];
    void *out[MAX_PORTS / 4];
    /* Copies, since an old value is stored after the new one has replaced it. */
    for (unsigned i = 0; i < insn->port_counts[GPUSEM_INPUT]; i++) {
        const void *lanes = insn->stages->gather(&insn->inputs[i], batch, &sources[i]);
        in[i] = lanes == &sources[i]
                    ? lanes
                    : memcpy(&sources[i], lanes, (size_t)batch->lanes * insn->inputs[i].bytes);
    }
    for (unsigned i = 0; i < updated; i++)
        out[i] = &results[i];
    for (size_t i = 0; i < insn->meaning.updates; i++)
        gpusem_stage_compute(insn, op, engine, in + i * op->inputs, out + i * op->outputs, batch->lanes);
    for (unsigned i = 0; i < insn->port_counts[GPUSEM_OUTPUT]; i++) {
        const insn_port *port = &insn->outputs[i];
        if (port->slot != NO_SLOT)
            insn->stages->scatter(port, batch, i < updated ? &results[i] : &sources[port->source]);
    }
}
