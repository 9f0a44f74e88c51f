/* Runs instructions on a warp that the caller owns, in place. Memory is mapped or goes through the caller's
 * function, as special registers do. Control flow comes back as an outcome: which lanes run next is the
 * caller's to decide. The native engine allocates nothing. examples/scheduler.c is a whole simulator. */
#ifndef GPUSEM_STEP_H
#define GPUSEM_STEP_H

#include <gpusem/async.h>
#include <gpusem/eval.h>
#include <gpusem/module.h>
#include <gpusem/names.h>

enum gpusem_transfer_flags {
    GPUSEM_TRANSFER_STORE = 1 << 0,
    GPUSEM_TRANSFER_ATOMIC = 1 << 1, /* a load, and then a store to the same places */
    GPUSEM_TRANSFER_ASYNC = 1 << 2,  /* part of a copy that a later wait covers */
};

/* Each lane of `mask` loads or stores `bytes` bytes at its address, from or to data + lane * bytes. Where
 * lanes store to one place, any may win. A constant or a scalar access has lane 0 alone, a tile of wmma has a
 * lane for each row, and the asynchronous units have one for each piece that they move. */
typedef struct gpusem_transfer {
    size_t size;
    gpusem_space space; /* never generic. Each lane has a local space of its own */
    uint32_t bank;      /* of SASS's constants */
    uint32_t flags;     /* gpusem_transfer_flags */
    uint32_t bytes;
    uint64_t mask;
    const uint64_t *addresses; /* by lane */
    void *data;
} gpusem_transfer;

/* Returns the lanes that it refuses, which makes the instruction fault. */
typedef uint64_t gpusem_transfer_function(void *context, const gpusem_transfer *transfer);

/* Since 1.1. The `bytes` from `address` in some space are at `host`, with any alignment. This struct will not
 * grow. */
typedef struct gpusem_memory_range {
    uint64_t address, bytes;
    void *host;
    bool is_read_only;
} gpusem_memory_range;

/* Since 1.1. Memory that a step loads and stores directly. Everything else goes to the warp's `transfer`,
 * which may refuse it: a lane whose bytes are not all in one range, a store to a read-only range, and, unless
 * `transfer` is NULL, both halves of every atomic. A range of no bytes maps nothing. */
typedef struct gpusem_memory {
    size_t size;
    const gpusem_memory_range *global; /* in ascending order, and not overlapping */
    size_t global_count;
    const gpusem_memory_range *banks; /* of constants, by number. PTX has bank 0 alone */
    size_t bank_count;
    gpusem_memory_range shared,
        parameters; /* in a cluster, shared addresses start at rank << GPUSEM_RANK_SHIFT */
    /* Each lane has these addresses, which are multiples of 4. The lanes' words are interleaved: word w of
     * lane i is at host + 4 * (w * lanes + i). */
    gpusem_memory_range local;
    /* Other threads use the global ranges too. Each load then acquires and each store releases. */
    bool is_concurrent;
} gpusem_memory;

/* Stores the register's value for each of the warp's lanes, or returns false if it has none. */
typedef bool gpusem_special_function(void *context, const gpusem_special *special, uint64_t *values);

/* Where SASS keeps its state among a warp's uniform words. GCN's are numbered as in access.h. */
enum gpusem_uniform_word {
    GPUSEM_UNIFORM_REGISTER = 0,    /* UR0 to UR62, with room for the larger files of later chips */
    GPUSEM_UNIFORM_PREDICATE = 256, /* UP0 to UP6, each 0 or 1 */
    GPUSEM_UNIFORM_TALLY = 264,     /* what BAR.RED leaves for B2R: a number, then 0 or 1 */
    GPUSEM_UNIFORM_BARRIER = 272,   /* B0 to B15 */
};

/* Enough for any target, in this release and later ones. */
#define GPUSEM_UNIFORM_WORDS 384

/* A warp's state, owned by the caller. Its register files have to hold every register that an instruction's
 * accesses name. */
typedef struct gpusem_warp {
    size_t size;
    uint32_t lanes;   /* up to 32; for AMD, all of the target's */
    uint64_t active;  /* the lanes that are at this instruction. GCN has EXEC instead */
    uint64_t live;    /* those that have not exited */
    uint64_t yielded; /* SASS: lanes that have yielded; BSYNC does not wait for them */
    /* Word r of lane i is at registers + r * register_stride + i * lane_stride. CDNA's a0 is word 256. */
    void *registers;
    ptrdiff_t register_stride;
    ptrdiff_t lane_stride;
    uint32_t *predicates; /* a mask of lanes each; not for GCN */
    uint32_t *uniforms;   /* not for PTX */
    uint64_t frame;       /* PTX: where the function's frame starts in local memory */
    gpusem_windows windows;
    gpusem_transfer_function *transfer; /* either may be NULL, which refuses everything */
    gpusem_special_function *special;
    void *context;
    /* Since 1.1. PTX: each lane's stack pointer, a local address from which alloca takes memory downward. A
     * callee starts with its caller's. Without it, alloca is unsupported. */
    uint32_t *stack;
    const gpusem_memory *memory; /* since 1.1; may be NULL */
    /* Since 1.1, for sm_90 and later. Another block's shared memory is reached by a transfer in the cluster's
     * space. Without tensor memory, what needs it is unsupported. */
    uint32_t number;         /* of the warp in its block */
    uint32_t rank;           /* of the block in its cluster */
    uint32_t cluster_blocks; /* 0 counts as 1 */
    gpusem_tensor_memory *tensor_memory;
    gpusem_tensor_memory *peer_tensor_memory; /* of the block whose rank differs in the lowest bit */
    gpusem_defer_function *defer; /* without it, asynchronous work ends in the step that begins it */
} gpusem_warp;

/* Unless its kind says otherwise, an active lane that is not among the outcome's `lanes` goes on at `next`.
 */
typedef enum gpusem_outcome_kind {
    GPUSEM_OUTCOME_NEXT = 0,
    GPUSEM_OUTCOME_BRANCH = 1, /* the lanes go to `target` */
    /* The lanes call `target`. In PTX the callee is `symbol`: it needs registers of its own and `frame`, and
     * the caller has to remember `next`. A function that is only declared has the target 0. */
    GPUSEM_OUTCOME_CALL = 2,
    GPUSEM_OUTCOME_RETURN = 3, /* to `target`; in PTX to the latest call, or out of the kernel */
    GPUSEM_OUTCOME_EXIT = 4,
    GPUSEM_OUTCOME_TRAP = 5,
    /* The lanes wait at barrier `number` for `count` threads, or with 0 for the whole block. Then call
     * gpusem_step_release(). */
    GPUSEM_OUTCOME_BARRIER = 6,
    GPUSEM_OUTCOME_ARRIVE = 7, /* the lanes arrive at barrier `number`, but do not wait */
    /* Nothing was done: step all the active lanes again when the `awaited` ones have joined them or exited.
     */
    GPUSEM_OUTCOME_CONVERGE = 8,
    /* Like CONVERGE, but the `awaited` lanes may wait at another instruction. When no lane of the warp can
     * run, first step the waiting lanes again with `yielded` set to `live`, which lets any at a BSYNC go on.
     * If all still wait, lanes whose SYNCs await only each other go on at their `next`. */
    GPUSEM_OUTCOME_SYNC = 9,
    /* All lanes go on after these three. Every transfer has been made by then, so they matter only to a
     * caller that delays or reorders them. But a WAIT on GPUSEM_QUEUE_WARPGROUP holds its lanes until the
     * other three warps have committed the groups that it waits for. */
    GPUSEM_OUTCOME_COMMIT = 10,
    GPUSEM_OUTCOME_WAIT = 11, /* until at most `count` groups are pending; in GCN, s_waitcnt's operand */
    GPUSEM_OUTCOME_FENCE = 12,
    /* The lanes go on, but may be spinning on others: let those run first. If they found that an mbarrier's
     * phase has not ended, `space` and `address` say where the first lane's is, and `count` and
     * `pending_bytes` how many arrivals and bytes it lacks. Otherwise `space` is 0. */
    GPUSEM_OUTCOME_YIELD = 13,
    /* The lanes have to run the next instruction before any others get there. Then step this one `again`. */
    GPUSEM_OUTCOME_SPLIT = 14,
    GPUSEM_OUTCOME_FAULT = 15, /* no register has changed */
    /* Since 1.1. The lanes wait until barrier `number` has completed since their latest ARRIVE, which it may
     * have already. This is no arrival. */
    GPUSEM_OUTCOME_BARRIER_WAIT = 16,
    /* Since 1.1. The cluster's barrier opens when each of its threads has arrived or exited. */
    GPUSEM_OUTCOME_CLUSTER_ARRIVE = 17,
    GPUSEM_OUTCOME_CLUSTER_WAIT = 18, /* until the barrier has opened since the lanes arrived */
    GPUSEM_OUTCOME_RETRY = 19,        /* nothing was done: step the lanes again when other warps have run */
} gpusem_outcome_kind;

typedef enum gpusem_fault {
    GPUSEM_FAULT_MISALIGNED = 0,
    GPUSEM_FAULT_REFUSED = 1,
    GPUSEM_FAULT_SPECIAL = 2, /* a special register has no value */
    GPUSEM_FAULT_TARGET = 3,  /* `address` is no function's, or is an index past a list of targets */
    /* Since 1.1: a descriptor, a tensor map, an mbarrier or tensor memory is misused, as `cause` says. */
    GPUSEM_FAULT_INVALID = 4,
} gpusem_fault;

/* Past `next`, only the members that its kind speaks of are set. */
typedef struct gpusem_outcome {
    size_t size;
    gpusem_outcome_kind kind;
    size_t index; /* in the block, of the instruction that this is about */
    uint64_t next;
    uint64_t lanes;
    uint64_t target;
    uint64_t again; /* the lanes with another target or mask: step the instruction again for them */
    uint64_t frame;
    uint32_t symbol;
    uint32_t number;
    uint32_t count;
    uint64_t votes; /* at a barrier, the lanes whose predicate holds */
    uint64_t awaited;
    gpusem_fault fault;
    uint32_t lane; /* the first that faults */
    gpusem_space space;
    uint64_t address;
    /* The rest is since 1.1. Only a prepared block sets these two: the instructions that it ran before the
     * one at `index`, and the branches that it followed. */
    uint64_t steps, branches;
    gpusem_queue queue;    /* of a COMMIT or a WAIT */
    bool commits;          /* this WAIT commits a group first */
    int32_t pending_bytes; /* negative if more have come than were expected */
    /* A sentence that lives always, or NULL: what is invalid, or after GPUSEM_ERROR_UNSUPPORTED which mode.
     */
    const char *cause;
} gpusem_outcome;

/* Applies the instruction under its guard or EXEC. A PTX instruction has to be a module's. What does not step
 * is GPUSEM_ERROR_UNSUPPORTED, and changes nothing. */
GPUSEM_API gpusem_status gpusem_step(const gpusem_insn *insn, gpusem_engine engine, const gpusem_warp *warp,
                                     gpusem_outcome *outcome);

/* Steps one instruction after another, and stops after the last or at the first whose outcome is not NEXT.
 * After an error, too, `index` says where. */
GPUSEM_API gpusem_status gpusem_step_block(const gpusem_insn *const *insns, size_t count,
                                           gpusem_engine engine, const gpusem_warp *warp,
                                           gpusem_outcome *outcome);

/* Ends the wait of the active lanes at a barrier. `threads` is how many threads arrived, and `votes` how many
 * of those had a true predicate. A reducing barrier writes its result in this call. So does
 * s_barrier_signal_isfirst, after its ARRIVE: `threads` is then how many had arrived before it. */
GPUSEM_API gpusem_status gpusem_step_release(const gpusem_insn *insn, const gpusem_warp *warp,
                                             uint32_t threads, uint32_t votes);

/* Does work that the warp's `defer` was given, on that warp's registers and memory as they are now. The
 * outcome is NEXT or FAULT. Since 1.1. */
GPUSEM_API gpusem_status gpusem_step_finish(const gpusem_work *work, gpusem_engine engine,
                                            const gpusem_warp *warp, gpusem_outcome *outcome);

#endif
