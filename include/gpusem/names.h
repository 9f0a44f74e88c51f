/* Special registers, and the values of PTX's enumerated modifiers and immediates. */
#ifndef GPUSEM_NAMES_H
#define GPUSEM_NAMES_H

#include <gpusem/insn.h>

/* What a special register means, in any instruction set. */
typedef enum gpusem_special_role {
    GPUSEM_ROLE_OTHER = 0,
    GPUSEM_ROLE_THREAD = 1, /* its index in the block */
    GPUSEM_ROLE_BLOCK_SIZE = 2,
    GPUSEM_ROLE_BLOCK = 3,
    GPUSEM_ROLE_GRID_SIZE = 4,
    GPUSEM_ROLE_WARP = 5,
    GPUSEM_ROLE_CLOCK = 6,
    /* A step answers these by itself. */
    GPUSEM_ROLE_LANE = 7,
    GPUSEM_ROLE_LANES_EQ = 8,
    GPUSEM_ROLE_LANES_LT = 9,
    GPUSEM_ROLE_LANES_LE = 10,
    GPUSEM_ROLE_LANES_GT = 11,
    GPUSEM_ROLE_LANES_GE = 12,
    /* Since 1.1, and only as a `full_role`. */
    GPUSEM_ROLE_ZERO = 13,
    GPUSEM_ROLE_WARP_SIZE = 14,
    GPUSEM_ROLE_WARP_SLOTS = 15, /* how many numbers a multiprocessor has for warps */
    GPUSEM_ROLE_VIRTUAL_ID = 16, /* has the warp's number in bits 8 to 14 */
    GPUSEM_ROLE_PROCESSOR = 17,  /* the multiprocessor's number */
    GPUSEM_ROLE_PROCESSOR_COUNT = 18,
    GPUSEM_ROLE_GRID_ID = 19,
    GPUSEM_ROLE_CLOCK_HIGH = 20, /* the high word of the clock */
    GPUSEM_ROLE_TIMER = 21,      /* in nanoseconds */
    GPUSEM_ROLE_TIMER_HIGH = 22,
    GPUSEM_ROLE_SHARED_SIZE = 23, /* the block's, static and dynamic */
    GPUSEM_ROLE_DYNAMIC_SHARED_SIZE = 24,
    /* The address of the words that a grid-wide barrier uses, or 0 unless the launch is cooperative. */
    GPUSEM_ROLE_WORKSPACE_LOW = 25,
    GPUSEM_ROLE_WORKSPACE_HIGH = 26,
    GPUSEM_ROLE_STACK_TOP = 27, /* in local memory. The stack grows down */
    GPUSEM_ROLE_STACK_LIMIT = 28,
    /* Generic addresses. */
    GPUSEM_ROLE_SHARED_WINDOW = 29,
    GPUSEM_ROLE_LOCAL_WINDOW = 30,
    GPUSEM_ROLE_PARAMETER_BANK = 31, /* of constant bank 0 */
    GPUSEM_ROLE_CONSTANT_BANK = 32,  /* of the bank that has the program's constant variables */
    /* The offset in shared memory of 288 bytes that the driver reserves, where cooperative groups keep the
     * barriers of tiles wider than a warp. */
    GPUSEM_ROLE_GROUP_SCRATCH = 33,
    GPUSEM_ROLE_SHARED_WINDOW_HIGH = 34,   /* its high word */
    GPUSEM_ROLE_RESERVED_SHARED_SIZE = 35, /* the driver's part of the block's shared memory */
    GPUSEM_ROLE_CLUSTER_SIZE = 36,         /* in blocks */
    GPUSEM_ROLE_CLUSTER_SIZE_INVERSE = 37, /* as an f32 */
    GPUSEM_ROLE_CLUSTER_COUNT = 38,
    GPUSEM_ROLE_CLUSTER_BLOCKS = 39, /* the product of the cluster's sizes */
    GPUSEM_ROLE_CLUSTER_RANK = 40,   /* of the block in its cluster */
    GPUSEM_ROLE_CLUSTER = 41,        /* its index in the grid */
    GPUSEM_ROLE_BLOCK_IN_CLUSTER = 42,
    GPUSEM_ROLE_HAS_CLUSTERS = 43, /* 1 if the launch or the kernel gives the cluster's size */
    /* The generic addresses of a kernel's parameters, and their end as an offset in bank 0. */
    GPUSEM_ROLE_PARAMETERS_START = 44,
    GPUSEM_ROLE_PARAMETERS_END = 45,
    GPUSEM_ROLE_PARAMETER_BANK_SIZE = 46,
} gpusem_special_role;

typedef struct gpusem_special {
    size_t size;
    const char *name; /* such as "%tid.x" or "WARP_SZ" */
    const gpusem_type *type;
    bool changes; /* two reads by one thread may differ */
    gpusem_special_role role;
    uint32_t axis; /* 0 for x, 1 for y and 2 for z */
    /* Since 1.1, and the one to use. `role` stays OTHER for the roles that 1.0 lacked. */
    gpusem_special_role full_role;
} gpusem_special;

/* All of PTX's, or those of SASS that have a role; sorted, by index from 0. GPUSEM_END past the last. */
GPUSEM_API gpusem_status gpusem_target_special(const gpusem_target *target, size_t index,
                                               gpusem_special *special);

/* What the driver puts in constant bank 0 for compiled SASS to read, and at which offset, by index from 0;
 * GPUSEM_END past the last. The name is that of the constant, such as "c[0x0][0x28]". Since 1.1. */
GPUSEM_API gpusem_status gpusem_target_driver_constant(const gpusem_target *target, size_t index,
                                                       gpusem_special *constant, uint32_t *offset);

/* Names and numbers are those of LLVM's NVVM intrinsics. */
typedef struct gpusem_enumerator {
    size_t size;
    const char *enumeration; /* such as "TMAReductionOp" */
    const char *name;        /* such as "MIN" */
    const char *modifier;    /* that spells it, or the piece of one between `::`. NULL if there is none */
    uint32_t value;
} gpusem_enumerator;

/* Every enumeration's values, by index from 0; GPUSEM_END past the last. */
GPUSEM_API gpusem_status gpusem_target_enumerator(const gpusem_target *target, size_t index,
                                                  gpusem_enumerator *enumerator);

/* The value that the instruction has of each enumeration that applies to it, by index from 0; GPUSEM_END past
 * the last. */
GPUSEM_API gpusem_status gpusem_insn_enumerator(const gpusem_insn *insn, size_t index,
                                                gpusem_enumerator *enumerator);

#endif
