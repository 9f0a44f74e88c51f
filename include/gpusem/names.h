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
} gpusem_special_role;

typedef struct gpusem_special {
    size_t size;
    const char *name; /* such as "%tid.x" or "WARP_SZ" */
    const gpusem_type *type;
    bool changes; /* two reads by one thread may differ */
    gpusem_special_role role;
    uint32_t axis; /* 0 for x, 1 for y and 2 for z */
} gpusem_special;

/* All of PTX's, or those of SASS that have a role; sorted, by index from 0. GPUSEM_END past the last. */
GPUSEM_API gpusem_status gpusem_target_special(const gpusem_target *target, size_t index,
                                               gpusem_special *special);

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
