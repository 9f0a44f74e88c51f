/* PTX's special registers, and the values of its enumerated modifiers and immediates. Other instruction sets
 * have none. */
#ifndef GPUSEM_NAMES_H
#define GPUSEM_NAMES_H

#include <gpusem/insn.h>

typedef struct gpusem_special {
    size_t size;
    const char *name; /* such as "%tid.x" or "WARP_SZ" */
    const gpusem_type *type;
    bool changes; /* two reads by one thread may differ */
} gpusem_special;

/* The target's special registers, sorted, by index from 0; GPUSEM_END past the last. */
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
