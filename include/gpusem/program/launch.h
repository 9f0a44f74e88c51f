/* Runs a kernel on a device. docs/programs.md describes the scheduling and the device runtime. */
#ifndef GPUSEM_PROGRAM_LAUNCH_H
#define GPUSEM_PROGRAM_LAUNCH_H

#include <gpusem/program/device.h>
#include <gpusem/step.h>

typedef enum gpusem_argument_kind {
    GPUSEM_ARGUMENT_VALUE = 0,  /* the kernel gets a copy of the bytes */
    GPUSEM_ARGUMENT_BUFFER = 1, /* it gets their address, and uses them in place */
    GPUSEM_ARGUMENT_READ_ONLY = 2,
} gpusem_argument_kind;

/* This struct will not grow. */
typedef struct gpusem_argument {
    gpusem_argument_kind kind;
    void *bytes;
    size_t length;
} gpusem_argument;

/* Where a warp is, for a hook. It is valid during the call. */
typedef struct gpusem_event {
    size_t size;
    uint32_t block[3];
    uint32_t warp_number; /* in its block */
    uint64_t lanes;       /* that are at the instruction, or in AMD's EXEC */
    const gpusem_warp *warp;
    const gpusem_insn *insn;
} gpusem_event;

/* With several jobs, each job's thread calls them. Either kind stops the launch by returning false. */
typedef bool gpusem_instruction_hook(void *context, const gpusem_event *event);
typedef bool gpusem_access_hook(void *context, const gpusem_event *event, const gpusem_transfer *transfer);

/* One call for each printf of each thread, and never two at once. */
typedef void gpusem_print_function(void *context, const char *text, size_t length);

/* Called many times a second, on the caller's thread. It stops the launch by returning false. */
typedef bool gpusem_progress_function(void *context, uint64_t blocks_done, uint64_t instructions);

/* A member that is zero has its default. */
typedef struct gpusem_launch {
    size_t size;
    size_t kernel;         /* its index among the program's functions */
    uint32_t grid[3];      /* in blocks; each defaults to 1 */
    uint32_t block[3];     /* in threads */
    uint32_t cluster[3];   /* in blocks. The default is the kernel's own, or no clusters */
    uint32_t shared_bytes; /* dynamic */
    /* One for each parameter. Otherwise they are laid end to end, each aligned to its size, and have to fill
     * the parameters exactly: so a struct may be given member by member. */
    const gpusem_argument *arguments;
    size_t argument_count;

    gpusem_engine engine;
    uint32_t jobs;        /* threads that run blocks. The default is 1, which is the caller's own */
    uint64_t limit;       /* of warp instructions. The default is none */
    uint32_t stack_bytes; /* of each thread, beyond what the compiler knows that the kernel needs */
    uint64_t heap_bytes;  /* for malloc, if the device has no heap yet. The default is 8 MiB */
    bool is_cooperative;  /* all blocks run at once, as a grid-wide barrier needs */
    bool is_lane_major;   /* each lane's registers lie together, for a hook that wants that */
    bool is_late;         /* NVIDIA's asynchronous work ends only when something waits for it */

    gpusem_print_function *print; /* without it, printed text is dropped */
    gpusem_progress_function *progress;
    gpusem_instruction_hook *before, *after;
    gpusem_access_hook *on_access; /* after the access, so a load has its data */
    void *context;
} gpusem_launch;

typedef enum gpusem_stop {
    GPUSEM_STOP_NONE = 0,
    GPUSEM_STOP_OUT_OF_RANGE = 1, /* also a store to memory that is read-only, and a stack that overflows */
    GPUSEM_STOP_MISALIGNED = 2,
    GPUSEM_STOP_TRAP = 3,
    GPUSEM_STOP_ASSERT = 4,
    GPUSEM_STOP_DEADLOCK = 5,
    GPUSEM_STOP_LIMIT = 6,
    GPUSEM_STOP_BAD_TARGET = 7,  /* of a branch or a call, or bytes that are no instruction */
    GPUSEM_STOP_BAD_FREE = 8,    /* of what malloc did not give */
    GPUSEM_STOP_UNSUPPORTED = 9, /* an instruction, a special register, or a function that is only declared */
    GPUSEM_STOP_CANCELLED = 10,  /* by a hook or by `progress` */
    GPUSEM_STOP_INVALID = 11,    /* a descriptor, a tensor map, an mbarrier or tensor memory is misused */
} gpusem_stop;

typedef struct gpusem_report {
    size_t size;
    uint64_t instructions; /* that warps ran */
    gpusem_stop stop;
    /* The rest says where it stopped. */
    uint32_t block[3];
    uint32_t thread[3];
    size_t function;
    uint64_t address;        /* of the instruction, as gpusem_function counts */
    const gpusem_insn *insn; /* the device's; NULL for bytes that are none */
    gpusem_space space;      /* these two are of an access */
    uint64_t accessed;
} gpusem_report;

/* Returns when every block has ended. A kernel that stops early gives GPUSEM_ERROR_STOPPED, with the cause
 * and the place in the message and in `report`, which may be NULL. Buffers then keep what had been written.
 */
GPUSEM_API gpusem_status gpusem_device_launch(gpusem_device *device, const gpusem_launch *launch,
                                              gpusem_report *report, gpusem_error *error);

#endif
