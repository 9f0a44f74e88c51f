/* Runs the kernels of `gpusem hw` for the stand-in driver, and plants its faults. */
#include "interpreter.h"

#include "lib/cli/hw/lockstep.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The register that an instruction's first slot names. */
static bool find_register(const gpusem_insn *insn, gpusem_direction direction, gpusem_operand *found)
{
    gpusem_slot slot = {.size = sizeof slot};
    *found = (gpusem_operand){.size = sizeof *found};
    gpusem_insn_slot(insn, direction, 0, &slot);
    return gpusem_insn_operand(insn, slot.operand, found) == GPUSEM_OK;
}

static uint64_t register_value(const lockstep_warp *of, const gpusem_operand *operand, unsigned lane)
{
    const uint64_t high = operand->bits > 32 ? of->registers[operand->index + 1][lane] : 0;
    return (high << 32 | of->registers[operand->index][lane]) & UINT64_MAX >> (64 - operand->bits);
}

static void plant_fault(lockstep_warp *in, const gpusem_insn *insn)
{
    const char *when = getenv("GPUSEM_DOUBLE_WHEN");
    const char *flip = getenv("GPUSEM_DOUBLE_FLIP");
    const uint32_t flipped = flip ? (uint32_t)strtoul(flip, NULL, 16) : 1;
    const uint64_t trigger = when ? strtoull(when, NULL, 16) : 0;
    gpusem_operand input;
    gpusem_operand output;
    if (!find_register(insn, GPUSEM_INPUT, &input) || !find_register(insn, GPUSEM_OUTPUT, &output))
        return;
    for (unsigned lane = 0; lane < LOCKSTEP_LANES; lane++) {
        if (!when || register_value(in, &input, lane) == trigger)
            in->registers[output.index][lane] ^= flipped;
    }
}

/* The index of the instruction with the planted fault, or the count if there is none. */
static size_t find_faulty(const lockstep *all, const char *text)
{
    const char *fault = getenv("GPUSEM_DOUBLE_FAULT");
    size_t faulty = all->count;
    for (size_t i = 0; fault && i < all->count; i++) {
        char line[1024];
        snprintf(line, sizeof line, " %s; // under test", gpusem_insn_text(all->insns[i]));
        if (strncmp(line + 1, fault, strlen(fault)) == 0 && (strstr(text, line) || strstr(line, "wgmma")))
            faulty = i;
    }
    return faulty;
}

static bool run_cluster(lockstep *all, size_t faulty)
{
    if (faulty == all->count)
        return run_in_lockstep(all, 0, all->count);
    if (!run_in_lockstep(all, 0, faulty + 1))
        return false;
    plant_fault(all->warps, all->insns[faulty]);
    return run_in_lockstep(all, faulty + 1, all->count);
}

bool interpret(const gpusem_target *target, const char *kernel, unsigned blocks, unsigned threads,
               const uint64_t arguments[2])
{
    lockstep *all = open_lockstep(target, kernel, threads);
    if (!all)
        return false;
    memcpy(all->arguments, arguments, sizeof all->arguments);
    const size_t faulty = find_faulty(all, kernel);
    bool is_running = blocks % all->cluster_blocks == 0;
    for (; is_running && all->cluster < blocks / all->cluster_blocks; all->cluster++)
        is_running = run_cluster(all, faulty);
    close_lockstep(all);
    return is_running;
}
