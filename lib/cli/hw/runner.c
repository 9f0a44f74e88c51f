/* Opens the GPU for a worker, and compiles and launches its kernels. */
#include "runner.h"

#include <stdlib.h>

bool open_runner(runner *at, const harness *setup, unsigned watchdog)
{
    *at = (runner){.setup = setup};
    if (!open_device(&at->gpu, watchdog, &at->why))
        return false;
    char *text = empty_module(setup->dialect);
    cuda_module module = load_module(&at->gpu, text, &at->why);
    free(text);
    shape_columns(&at->inputs, (slot_list){0}, WARP);
    return module && run_on_gpu(at, module, 0, 1, (slot_list){0});
}

cuda_module compile(runner *at, const gpusem_insn *const *insns, size_t count)
{
    char *text = NULL;
    size_t length = 0;
    FILE *out = begin_text(&text, &length);
    write_module_head(out, at->setup->dialect);
    for (size_t i = 0; i < count; i++)
        write_instruction_kernel(out, i, insns[i]);
    end_text(out);
    cuda_module module = load_module(&at->gpu, text, &at->why);
    free(text);
    return module;
}

bool run_on_gpu(runner *at, cuda_module module, size_t number, unsigned cluster_blocks, slot_list outputs)
{
    shape_columns(&at->found, outputs, at->inputs.cases);
    const launch_shape shape = {(unsigned)(at->inputs.cases / WARP) * cluster_blocks, WARP};
    return run_kernel(&at->gpu, module, number, shape, &at->inputs, &at->found, &at->why);
}
