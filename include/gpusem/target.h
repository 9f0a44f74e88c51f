/* A target is an instruction set on one chip, with the options for evaluating it. */
#ifndef GPUSEM_TARGET_H
#define GPUSEM_TARGET_H

#include <gpusem/base.h>

typedef struct gpusem_target gpusem_target;

/* The host instructions that the native engine may use. Every level gives the same bits. */
typedef enum gpusem_cpu {
    GPUSEM_CPU_BEST = 0,     /* the fastest level that this CPU has */
    GPUSEM_CPU_BASELINE = 1, /* portable integer code */
    GPUSEM_CPU_AVX2 = 2,     /* x86-64 with AVX2, FMA and F16C */
    GPUSEM_CPU_NEON = 3,     /* AArch64. Since 1.1 */
    GPUSEM_CPU_AVX512 = 4,   /* AVX2's, and AVX-512 F, DQ, CD, BW and VL. Since 1.1 */
} gpusem_cpu;

typedef struct gpusem_target_options {
    size_t size;
    gpusem_cpu cpu; /* a level that this CPU lacks is GPUSEM_ERROR_UNSUPPORTED */
    /* The special-function unit's coefficients as text (docs/sfu.md), which make the approximate
     * instructions exact. NULL takes the built-in table, if there is one, and "" takes none. The text is not
     * kept. An error in it has a line and a column. */
    const char *sfu_table;
} gpusem_target_options;

/* Opens a target by name, in any letter case: "ptx:sm_86", "sass:sm_90a", "gfx942" or "gfx1100:wave64".
 * `options` may be NULL. */
GPUSEM_API gpusem_status gpusem_target_open(const char *name, const gpusem_target_options *options,
                                            gpusem_target **target, gpusem_error *error);

/* Free the target's instructions and readers first. NULL is allowed. */
GPUSEM_API void gpusem_target_free(gpusem_target *target);

/* The canonical name. */
GPUSEM_API const char *gpusem_target_name(const gpusem_target *target);

/* Since 1.1. */
typedef enum gpusem_isa {
    GPUSEM_ISA_PTX = 1,
    GPUSEM_ISA_SASS = 2,
    GPUSEM_ISA_AMDGPU = 3, /* the targets whose names start with "gcn:" */
} gpusem_isa;

/* What a program needs to know of a target's chip. Since 1.1. */
typedef struct gpusem_architecture {
    size_t size;
    const char *chip; /* the name without its instruction set, such as "sm_86". It lives always */
    gpusem_isa isa;
    uint32_t lanes;                       /* of a warp or wave */
    uint32_t shortest_insn, longest_insn; /* in bytes; 0 for PTX, which has no encoding */
    /* The numbered registers of each file: not RZ, PT, VCC or their like. 0 if the chip has no such file, and
     * for PTX, where a program declares its own. */
    uint32_t general_registers, predicate_registers;
    uint32_t uniform_registers, uniform_predicate_registers, barrier_registers;
    uint32_t vector_registers, scalar_registers, accumulator_registers;
    /* NVIDIA. */
    bool has_clusters, has_tensor_memory;
    bool is_sfu_modelled; /* a table of coefficients makes its approximate instructions exact */
    /* AMD. */
    bool has_exec;      /* lanes run under EXEC, and not under the warp's `active` and a guard */
    bool has_mode;      /* the MODE register says how to round and flush */
    bool has_ieee_mode; /* MODE has the bits IEEE and DX10_CLAMP */
    /* What an AMD wave finds in its registers at the start of a kernel. */
    bool packs_thread_ids;      /* v0 has 10 bits for each axis; otherwise they are in v0, v1 and v2 */
    bool has_group_ids_in_ttmp; /* ttmp9 has x, and ttmp7 has y and z as its halves */
    bool has_scratch_offset;    /* the last scalar that is set is the wave's offset in scratch memory */
} gpusem_architecture;

/* Since 1.1. */
GPUSEM_API gpusem_status gpusem_target_architecture(const gpusem_target *target,
                                                    gpusem_architecture *described);

/* The level in use: never GPUSEM_CPU_BEST. */
GPUSEM_API gpusem_cpu gpusem_target_cpu(const gpusem_target *target);

/* The canonical names of all targets, by index from 0; NULL past the last. */
GPUSEM_API const char *gpusem_known_target(size_t index);

/* "best", "baseline", "avx2", "neon", "avx512"; NULL past the last level. */
GPUSEM_API const char *gpusem_cpu_name(gpusem_cpu cpu);

GPUSEM_API bool gpusem_cpu_available(gpusem_cpu cpu);

#endif
