/* A launch in progress. Jobs take clusters from the grid, their blocks run their warps in turn, and a warp
 * runs the groups of its lanes that are at one instruction. */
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
    MAX_RUNTIME_ARGUMENTS = 9,
    GROUPED_QUEUES = GPUSEM_QUEUE_WARPGROUP + 1,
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
    uint64_t block_count, cluster_count;
    uint32_t cluster_grid[3], cluster_blocks;
    bool has_clusters; /* the launch or the kernel gives their size */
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
    gpusem_memory_range *ranges;     /* the banks and then global memory; NULL if nothing is mapped */
    size_t global_count;
    uint32_t thread_indices[3][MAX_THREADS];

    size_t entry; /* in `code` */
    atomic_uint_fast64_t next_cluster, blocks_done, instructions;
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
typedef struct cluster cluster;
typedef struct pending_work pending_work;

typedef struct warp {
    block *block;
    unsigned number; /* in its block */
    uint64_t live;
    uint64_t at_barrier, votes;
    uint64_t arriving;          /* those at the barrier that wait only for the rest of the warp */
    uint64_t stalled, at_sync;  /* they wait for other lanes */
    bool has_moved;             /* since they began to */
    bool is_stuck;              /* and none could go on when all tried again */
    uint64_t yielded;           /* they run when no others can */
    uint64_t paused;            /* they need other warps to go on, so they sit out the rest of this run */
    uint64_t arrived, released; /* at the cluster's barrier: in this phase; in the last, and yet to wait */
    /* The latest test of an mbarrier in this run, if one failed. */
    bool has_failed_test;
    uint32_t test_insn;
    uint64_t tested;
    uint32_t pending_arrivals;
    int32_t pending_bytes;
    uint32_t commits[GROUPED_QUEUES][32]; /* by lane, how many groups */
    uint64_t alone;                       /* they have the next turn */
    unsigned barrier;
    bool has_signalled; /* at a split barrier that has not completed since */
    uint64_t turns;
    gpusem_event event; /* of the step in progress, for hooks */
    uint32_t stepping;  /* the index of its instruction */
    position turn_start;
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
    cluster *cluster;
    uint32_t rank;
    uint32_t index[3];
    gpusem_tensor_memory *tensor_memory; /* NULL unless the chip has it */
    bool is_running;
    bytes shared;
    bytes local; /* warp by warp, with the lanes' words interleaved, as AMD's buffer accesses expect */
    barrier barriers[BARRIERS];
    warp *warps;
};

struct cluster {
    run *run;
    block *blocks; /* by rank */
    bool is_running;
    uint64_t spinning_rounds, digest;
    pending_work *pending; /* in the order in which it began */
    size_t pending_count, pending_capacity;
    uint64_t rounds; /* that had work pending */
};

/* What came of giving warps their turns. */
enum progress {
    PROGRESS_NONE,
    PROGRESS_SPINNING, /* those that ran ended waiting for others */
    PROGRESS_SOME,
};

/* A call of a function that the device runtime supplies. */
typedef struct runtime_call {
    const char *name; /* a pattern, as for file names */
    uint8_t result_bytes;
    uint8_t argument_bytes[MAX_RUNTIME_ARGUMENTS + 1]; /* ends with 0 */
    /* False once it has stopped the launch. NULL for a bulk load, whose name says more. */
    bool (*serve)(warp *caller, unsigned lane, const uint64_t *arguments, uint64_t *result);
} runtime_call;

/* What the vendor's driver does for each kind of program. */
typedef struct driver {
    gpusem_status (*place_variables)(gpusem_device *device, gpusem_error *error);
    /* Fills in its part of a run that has its parameters. */
    gpusem_status (*prepare)(run *launch, gpusem_error *error);
    /* The rest may be NULL. */
    void (*start_block)(block *started);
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

/* cluster.c. */
bool gpusem_create_cluster(cluster *made, job *owner);
void gpusem_free_cluster(cluster *done);
void gpusem_begin_cluster(cluster *begun, uint64_t number);
void gpusem_advance_cluster(cluster *running);

/* False if the lanes have to wait. */
bool gpusem_pass_cluster_barrier(warp *of, uint64_t lanes);

/* late.c. The context is the warp. */
gpusem_defer_function gpusem_keep_work;
void gpusem_commit_group(warp *of, const gpusem_outcome *outcome);

/* False if the lanes have to wait for the rest of their warpgroup. */
bool gpusem_wait_for_groups(warp *of, const gpusem_outcome *outcome);

/* These finish pending work: after a failed test of the mbarrier; after a round; at the cluster's end. */
void gpusem_finish_work_for(cluster *of, uint64_t mbarrier);
void gpusem_age_work(cluster *of);
void gpusem_finish_all_work(cluster *of);

/* block.c. */
bool gpusem_create_block(block *made, cluster *holder, uint32_t rank, job *owner);
void gpusem_free_block(block *done);
void gpusem_begin_block(block *begun, const uint32_t *index);

/* Gives each warp a run of turns. */
enum progress gpusem_advance_block(block *running);

/* outcomes.c. Every lane has been moved past the instruction at `at`. False if the outcome's lanes have to
 * step it again, after other warps have run. */
bool gpusem_follow_outcome(warp *of, position at, const gpusem_outcome *outcome);

/* warp.c. False if memory runs out. */
bool gpusem_add_depth(warp *of);
void gpusem_begin_warp(warp *begun);

/* For a while, or until none of its lanes can go on. */
enum progress gpusem_run_warp(warp *running);
void gpusem_finish_in_warp(warp *of, position at, const gpusem_work *work);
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

static inline uint64_t shared_base(const block *of)
{
    return (uint64_t)of->rank << GPUSEM_RANK_SHIFT;
}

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

/* bulk_calls.c. */
bool gpusem_serve_bulk_load(warp *caller, unsigned lane, const char *name, const uint64_t *arguments);

/* printf.c. */
bool gpusem_serve_printf(warp *caller, unsigned lane, const uint64_t *arguments, uint64_t *result);

/* Reads up to a NUL, or as much as fits. False once it has stopped the launch. */
bool gpusem_read_string(warp *of, unsigned lane, uint64_t address, char *text, size_t capacity);

/* report.c. Each stops the launch, unless that has stopped already. The place is where the warp is
 * `stepping`. */
void gpusem_stop_at(warp *of, unsigned lane, gpusem_stop why, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
void gpusem_stop_at_access(warp *of, unsigned lane, gpusem_stop why, gpusem_space space, uint64_t address);
void gpusem_stop_at_deadlock(cluster *stuck);
void gpusem_stop_run(run *launch, gpusem_status status, const char *message);

/* Stops the launch, and returns false, if a step has failed or faulted. */
bool gpusem_check_step(warp *of, uint64_t active, gpusem_status status, const gpusem_outcome *outcome);

#endif
