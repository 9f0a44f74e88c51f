/* The fast step: a run of computing instructions that are not prepared. It is compiled for each CPU level. */
#include "lib/step/fast.h"

INLINE bool step_lanes(register_file file, const gpusem_insn *insn, uint64_t active)
{
    buffer sources[SEM_MAX_INPUTS];
    buffer results[SEM_MAX_OUTPUTS];
    const void *in[SEM_MAX_INPUTS];
    void *out[SEM_MAX_OUTPUTS];
    const bool is_whole = active == sem_ones(file.lanes);
    const insn_port *port = insn->inputs;
    for (unsigned i = 0; i < insn->simplified.inputs; i++) {
        in[i] = read_input(file, port + i, &sources[i]);
        if (!in[i])
            return false;
    }
    port = insn->outputs;
    const bool is_in_place = is_whole && port->access == ACCESS_WORDS;
    out[0] = is_in_place ? (void *)words_of(file, port) : results;
    for (unsigned i = 1; i < insn->simplified.outputs; i++)
        out[i] = &results[i];
    run_kernel(insn, insn->wave.mode ? file.warp->uniforms[GPUSEM_SCALAR_MODE] : 0, in, out, file.lanes);
    for (unsigned i = is_in_place; i < insn->simplified.outputs; i++)
        write_output(file, port + i, active, is_whole, &results[i]);
    return true;
}

INLINE size_t step_some(register_file file, const gpusem_insn *const *insns, size_t count)
{
    const gpusem_warp *warp = file.warp;
    const gpusem_target *target = insns[0]->target;
    const gpusem_module *module = insns[0]->module;
    const bool has_exec = target->arch->has_exec;
    size_t done = 0;
    for (; done < count; done++) {
        const gpusem_insn *insn = insns[done];
        if (!insn || insn->target != target || insn->module != module || insn->step_path == STEP_GENERAL ||
            (has_exec && is_indexing(insn, warp)))
            break;
        uint64_t active = has_exec ? exec_of(warp) : warp->active & sem_ones(file.lanes);
        if (insn->guard.name)
            active &= guard_of(insn, warp);
        if (!active && !has_exec)
            continue;
        if (!(insn->step_path == STEP_FAST_LANES ? step_lanes(file, insn, active) : step_once(warp, insn)))
            break;
    }
    return done;
}

size_t NATIVE_AT_LEVEL(fast_step)(const gpusem_insn *const *insns, size_t count, const gpusem_warp *warp)
{
    if (warp->lanes == SEM_WARP)
        return step_some((register_file){warp->registers, warp->register_stride, warp, SEM_WARP}, insns,
                         count);
    return step_some((register_file){warp->registers, warp->register_stride, warp, SEM_MAX_LANES}, insns,
                     count);
}
