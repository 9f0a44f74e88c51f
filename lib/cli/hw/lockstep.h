/* Runs a small straight-line PTX kernel with the core library alone, since a machine with a GPU may lack what
 * libgpusem-program needs. The warps of a cluster take each instruction together and asynchronous work ends
 * at once, so no barrier or wait has anything left to wait for. A global address is the host's pointer. */
#ifndef CLI_HW_LOCKSTEP_H
#define CLI_HW_LOCKSTEP_H

#include <gpusem/gpusem.h>

enum {
    LOCKSTEP_LANES = 32,
    LOCKSTEP_WARPS = 4, /* in a cluster */
    LOCKSTEP_WORDS = 128,
    LOCKSTEP_INSNS = 1024,
    LOCKSTEP_SHARED_BYTES = 10240,
};

typedef struct lockstep_warp {
    gpusem_warp view;
    struct lockstep *all;
    uint32_t registers[LOCKSTEP_WORDS][LOCKSTEP_LANES];
    uint32_t predicates[LOCKSTEP_WORDS];
} lockstep_warp;

typedef struct lockstep {
    /* The caller sets these. */
    uint64_t arguments[2];
    uint32_t cluster; /* its number in the grid */

    gpusem_module *module;
    const gpusem_insn *insns[LOCKSTEP_INSNS];
    size_t count;
    uint32_t cluster_blocks, warp_count;
    lockstep_warp warps[LOCKSTEP_WARPS];
    unsigned char shared[2][LOCKSTEP_SHARED_BYTES];
} lockstep;

/* For a text with one kernel. NULL if it cannot be read, or is too large. */
lockstep *open_lockstep(const gpusem_target *target, const char *ptx, unsigned threads);
void close_lockstep(lockstep *ended);

/* Runs those instructions for one cluster. False if one faults, branches or does not step. */
bool run_in_lockstep(lockstep *all, size_t first, size_t end);

#endif
