/* A launch in progress. Jobs take blocks from the grid, blocks run their warps in turn, and a warp runs the
 * groups of its lanes that are at one instruction. */
#ifndef LIB_PROGRAM_RUN_H
#define LIB_PROGRAM_RUN_H

#include "device.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    MAX_LANES = 64,
    MAX_THREADS = 1024,
    BANKS = 32,
    BARRIERS = 16,
    MAX_CALL_DEPTH = 1024,
    MAX_RUNTIME_ARGUMENTS = 5,
    MAX_ATOMIC_BYTES = 16,
    /* Its address is far from the rest of shared memory, so that an overrun does not find it. Its bytes
     * follow a block's `shared`. */
    GROUP_SCRATCH = 0x0fff0000,
    GROUP_SCRATCH_BYTES = 288,
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `lane` is declared */
#define EACH_LANE(lane, mask)                                                                              \
    for (uint64_t lane##_left = (mask), lane = 0; lane##_left && ((lane) = first_lane(lane##_left), true); \
         lane##_left &= lane##_left - 1)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline unsigned first_lane(uint64_t lanes)
{
    return (unsigned)__builtin_ctzll(lanes);
}

typedef struct run {
    gpusem_device *device;
    gpusem_launch given; /* with its defaults filled in */
    const loaded_function *kernel;
    gpusem_architecture chip;
    uint32_t threads, warp_count; /* of a block */
    uint64_t block_count;
    bytes parameters;
    uint64_t *buffers; /* by argument: where it is mapped, or 0 */

    /* The driver fills in these. */
    code *code;
    uint32_t register_words, predicate_count;
    uint64_t shared_bytes; /* of a block, static and dynamic */
    uint64_t local_bytes;  /* of a thread */
    gpusem_windows windows;
    uint32_t mode; /* AMD's MODE at the start */
    bytes banks[BANKS];
    bool owns_bank[BANKS];
    /* Slots of global memory that last as long as the launch, or 0. */
    uint64_t packet;    /* AMD's dispatch packet, queue and arguments; or SASS's bank 0 */
    uint64_t scratch;   /* AMD's view of a block's local memory */
    uint64_t workspace; /* of a cooperative launch's barrier */

    /* speed.c fills in these. */
    const gpusem_prepared *prepared; /* NULL for the reference engine */
    gpusem_range *ranges;            /* the banks and then global memory; NULL if nothing is mapped */
    size_t global_count;
    uint32_t thread_indices[3][MAX_THREADS];

    size_t entry; /* in `code` */
    atomic_uint_fast64_t next_block, blocks_done, instructions;
    atomic_bool is_stopped;
    pthread_mutex_t atomic_lock; /* held from an atomic's load to its store */
    pthread_mutex_t lock;        /* guards the heap, printing, and all that follows */
    pthread_cond_t job_ended;
    unsigned running_jobs;
    gpusem_status status;
    gpusem_report report;
    gpusem_error *error;
} run;

typedef struct job {
    run *run;
    pthread_t thread;
    unsigned number;
    uint64_t clock;       /* the instructions that it has run */
    uint64_t counted;     /* of those, the ones that the launch's total has */
    uint64_t others;      /* what the other jobs had run by then */
    double next_progress; /* in seconds */
    bool holds_atomic_lock;
    unsigned char loaded[MAX_LANES][MAX_ATOMIC_BYTES]; /* what the atomic in progress read */
} job;

/* A lane's place in the program. */
typedef struct position {
    uint32_t insn; /* its index in the code */
    uint32_t depth;
    uint64_t frame;
} position;

typedef struct group {
    uint64_t lanes;
    position at;
} group;

/* PTX's functions have registers of their own, so a warp has these for each depth of calls. Machine code has
 * only the first. */
typedef struct activation {
    uint32_t *registers, *predicates;
    uint32_t stack[MAX_LANES]; /* the lowest address that alloca has given */
    position callers[];        /* by lane */
} activation;

typedef struct block block;

typedef struct warp {
    block *block;
    unsigned number; /* in its block */
    uint64_t live;
    uint64_t at_barrier, votes;
    uint64_t arriving;         /* those at the barrier that wait only for the rest of the warp */
    uint64_t stalled, at_sync; /* they wait for other lanes */
    bool has_moved;            /* since they began to */
    bool is_stuck;             /* and none could go on when all tried again */
    uint64_t yielded;          /* they run when no others can */
    bool waits_on_memory;      /* the latest of them tested an mbarrier */
    uint64_t alone;            /* they have the next turn */
    unsigned barrier;
    bool has_signalled; /* at a split barrier that has not completed since */
    uint64_t turns;
    gpusem_event event; /* of the step in progress, for hooks */
    uint32_t stepping;  /* the index of its instruction */
    gpusem_memory memory;
    activation **activations;
    unsigned depths;
    unsigned group_count;
    group groups[MAX_LANES]; /* of the live lanes; no two are at one position */
    uint64_t awaited[MAX_LANES];
    uint64_t met;      /* they are in an exchange between places, and have yet to take their results */
    uint64_t offering; /* all lanes that execute that exchange */
    uint64_t offers[MAX_LANES];
    uint32_t uniforms[GPUSEM_UNIFORM_WORDS];
} warp;

typedef struct barrier {
    unsigned arrivals; /* of warps that do not wait */
    unsigned threads;  /* that it waits for; 0 for all */
} barrier;

struct block {
    run *run;
    job *job;
    uint32_t index[3];
    bool is_running;
    bytes shared;
    bytes local; /* warp by warp, with the lanes' words interleaved, as AMD's buffer accesses expect */
    barrier barriers[BARRIERS];
    warp *warps;
};

/* A call of a function that the device runtime supplies. */
typedef struct runtime_call {
    const char *name;
    uint8_t result_bytes;
    uint8_t argument_bytes[MAX_RUNTIME_ARGUMENTS + 1]; /* ends with 0 */
    /* False once it has stopped the launch. */
    bool (*serve)(warp *caller, unsigned lane, const uint64_t *arguments, uint64_t *result);
} runtime_call;

/* What the vendor's driver does for each kind of program. */
typedef struct driver {
    gpusem_status (*place_variables)(gpusem_device *device, gpusem_error *error);
    /* Fills in its part of a run that has its parameters. */
    gpusem_status (*prepare)(run *launch, gpusem_error *error);
    /* The rest may be NULL. */
    void (*start_warp)(warp *started);
    /* The name of what a call goes to, if the program does not define it. */
    const char *(*undefined_callee)(const run *launch, const gpusem_outcome *call);
    /* Reads a lane's argument of a runtime call, or with -1 writes its result. False if it is out of range.
     */
    bool (*pass)(warp *caller, const gpusem_outcome *call, const runtime_call *callee, unsigned lane,
                 int argument, uint64_t *value);
} driver;

extern const driver gpusem_ptx_driver, gpusem_cubin_driver, gpusem_amdgpu_driver;

static inline const driver *driver_of(const gpusem_program *program)
{
    return program->kind == GPUSEM_MEMBER_PTX     ? &gpusem_ptx_driver
           : program->kind == GPUSEM_MEMBER_CUBIN ? &gpusem_cubin_driver
                                                  : &gpusem_amdgpu_driver;
}

/* arguments.c: maps the buffers, and fills in the run's parameters. */
gpusem_status gpusem_pack_arguments(run *launch, gpusem_error *error);

/* speed.c: prepares the code, maps memory, and lists the threads' indices. */
gpusem_status gpusem_speed_up(run *launch, gpusem_error *error);
void gpusem_map_memory(warp *of);

/* grid.c: runs all blocks, and leaves the status in the run. */
void gpusem_run_grid(run *launch);

/* block.c. */
bool gpusem_create_block(block *made, job *owner);
void gpusem_free_block(block *done);
void gpusem_begin_block(block *begun, uint64_t number);

/* Gives each warp a run of turns. */
void gpusem_advance_block(block *running);

/* warp.c. False if memory runs out. */
bool gpusem_add_depth(warp *of);
void gpusem_begin_warp(warp *begun);

/* For a while, or until none of its lanes can go on. False if none could. */
bool gpusem_run_warp(warp *running);
void gpusem_release_warp(warp *waiting, uint32_t threads, uint32_t votes);

static inline ptrdiff_t register_stride_of(const run *launch)
{
    return (ptrdiff_t)sizeof(uint32_t) * (launch->given.is_lane_major ? 1 : launch->chip.lanes);
}

static inline ptrdiff_t lane_stride_of(const run *launch)
{
    return (ptrdiff_t)sizeof(uint32_t) * (launch->given.is_lane_major ? launch->register_words : 1);
}

/* The register file of a position, as the core takes it. */
gpusem_warp gpusem_view_of(warp *of, position at, uint64_t active);

static inline uint32_t *register_of(const gpusem_warp *view, unsigned number, unsigned lane)
{
    return (uint32_t *)view->registers + (number * view->register_stride + lane * view->lane_stride) / 4;
}

static inline uint32_t thread_index(const warp *of, unsigned lane, unsigned axis)
{
    const run *launch = of->block->run;
    return launch->thread_indices[axis][of->number * launch->chip.lanes + lane];
}

/* meet.c. The fewest of the waiting lanes that wait only for each other, or 0. */
uint64_t gpusem_find_meeting(const warp *of, uint64_t waiting);

/* False unless stalled lanes wait for each other at PTX instructions that can exchange values. Each group of
 * them then takes one step by the second function. */
bool gpusem_begin_exchange(warp *of);
gpusem_status gpusem_step_exchange(warp *of, const gpusem_insn *insn, const gpusem_warp *view);

/* The interleaved words of the warp's lanes. */
static inline unsigned char *local_memory_of(const warp *of)
{
    const run *launch = of->block->run;
    return of->block->local.data + (size_t)of->number * launch->chip.lanes * launch->local_bytes;
}

/* memory.c: the context is the warp. */
gpusem_transfer_function gpusem_transfer_memory;

/* One lane's bytes, for the runtime. The space may be generic. False if they are not all there. */
bool gpusem_access_memory(warp *of, unsigned lane, gpusem_space space, uint64_t address, void *data,
                          uint32_t size, bool is_store);

/* Returns the space of a generic address, and leaves its address there. */
gpusem_space gpusem_resolve_generic(const gpusem_windows *windows, uint64_t *address);

/* After a step, in case an atomic faulted between its load and its store. */
static inline void end_atomic(job *of)
{
    if (of->holds_atomic_lock)
        pthread_mutex_unlock(&of->run->atomic_lock);
    of->holds_atomic_lock = false;
}

/* specials.c: the context is the warp. */
gpusem_special_function gpusem_read_special_register;

/* Of a role that is the same in the whole launch. False if it is not one. */
bool gpusem_launch_value(const run *launch, const gpusem_special *special, uint64_t *value);

/* runtime.c: serves a call of a function that the program does not define, for the call's lanes. */
void gpusem_call_runtime(warp *caller, const char *name, const gpusem_outcome *call);

/* printf.c. */
bool gpusem_serve_printf(warp *caller, unsigned lane, const uint64_t *arguments, uint64_t *result);

/* Reads up to a NUL, or as much as fits. False once it has stopped the launch. */
bool gpusem_read_string(warp *of, unsigned lane, uint64_t address, char *text, size_t capacity);

/* report.c. Each stops the launch, unless that has stopped already. The place is where the warp is
 * `stepping`. */
void gpusem_stop_at(warp *of, unsigned lane, gpusem_stop why, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
void gpusem_stop_at_access(warp *of, unsigned lane, gpusem_stop why, gpusem_space space, uint64_t address);
void gpusem_stop_at_deadlock(block *stuck);
void gpusem_stop_run(run *launch, gpusem_status status, const char *message);

#endif
