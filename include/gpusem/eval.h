/* Evaluation on raw bits: one scalar, up to 64 lanes under a mask, or arrays.
 *
 * Results never depend on the host's rounding mode, FTZ/DAZ or trap mask, nor on MPFR's exponent range,
 * and all of that state is left as found, flags included. The native engine never allocates. The guard is
 * not applied: fold it into the lane mask. GCN's EXEC is that mask, and its MODE is a uniform slot named
 * "mode". */
#ifndef GPUSEM_EVAL_H
#define GPUSEM_EVAL_H

#include <gpusem/insn.h>

/* Nearest even, subnormals kept, IEEE and DX10_CLAMP on. */
#define GPUSEM_USUAL_MODE 0x3f0

typedef enum gpusem_engine {
    GPUSEM_ENGINE_NATIVE = 0,
    GPUSEM_ENGINE_REFERENCE = 1, /* MPFR and GMP; GPUSEM_ERROR_UNSUPPORTED in a build without them */
} gpusem_engine;

GPUSEM_API bool gpusem_engine_available(gpusem_engine engine);

typedef enum gpusem_direction {
    GPUSEM_INPUT = 0,
    GPUSEM_OUTPUT = 1,
} gpusem_direction;

typedef enum gpusem_slot_kind {
    GPUSEM_SLOT_PER_LANE = 0,
    GPUSEM_SLOT_UNIFORM = 1,   /* one value for all lanes, such as a constant: give an input stride 0 */
    GPUSEM_SLOT_LANE_MASK = 2, /* one bit per lane: a predicate or a carry */
} gpusem_slot_kind;

/* A value that evaluation takes or gives. Implicit registers have slots. Immediates and sinks have none,
 * and operand modifiers are applied by the instruction. */
typedef struct gpusem_slot {
    size_t size;
    const char *name; /* of the register or symbol; for a value in memory, its address: "[a+4]" */
    const gpusem_type *type;
    gpusem_slot_kind kind;
    uint32_t bits;         /* 1, 8, 16, 32 or 64 */
    uint32_t operand;      /* its index */
    uint32_t element;      /* a value of 128 bits has two slots, from its low bits up */
    const char *high_name; /* if the slot is a pair of 32-bit registers, the second; or NULL */
} gpusem_slot;

GPUSEM_API size_t gpusem_insn_slot_count(const gpusem_insn *insn, gpusem_direction direction);

GPUSEM_API gpusem_status gpusem_insn_slot(const gpusem_insn *insn, gpusem_direction direction, size_t index,
                                          gpusem_slot *slot);

/* Evaluates one lane. The arrays have one value per slot, in its low bits; higher bits are ignored on input
 * and zero on output. Every call in this header answers GPUSEM_ERROR_UNSUPPORTED for an instruction whose
 * grade is `described`. This call also does for a cross-lane instruction. */
GPUSEM_API gpusem_status gpusem_eval(const gpusem_insn *insn, gpusem_engine engine, const uint64_t *inputs,
                                     uint64_t *outputs);

/* For these inputs, the mask of each output's bits that every GPU and compiler must give as gpusem_eval()
 * does. A constant folder should fold only if all are set. */
GPUSEM_API gpusem_status gpusem_guaranteed(const gpusem_insn *insn, const uint64_t *inputs, uint64_t *masks);

/* Like gpusem_guaranteed(), for up to 64 lanes under a mask. NVIDIA's cross-lane instructions need this call.
 * Both arrays have one value per slot, lane after lane. Nothing of an inactive lane is guaranteed. */
GPUSEM_API gpusem_status gpusem_guaranteed_lanes(const gpusem_insn *insn, const uint64_t *inputs,
                                                 uint64_t *masks, unsigned lanes, uint64_t mask);

/* Where a slot's lanes are: lane i has its bits/8 bytes at base + i * stride, in host byte order, at any
 * alignment. Stride 0 gives every lane the same input. If `high` is not NULL, a 64-bit slot is split: its
 * low 32 bits are at `base` and its high 32 bits at `high`, with the same stride. These will not grow. */
typedef struct gpusem_source {
    const void *base;
    ptrdiff_t stride;
    const void *high;
} gpusem_source;

typedef struct gpusem_destination {
    void *base;
    ptrdiff_t stride;
    void *high;
} gpusem_destination;

/* Evaluates those of the first `lanes` lanes (at most 64) whose bit is set in `mask`.
 * - A lane-mask slot is a bit mask at `base`, with lane i in bit i: a uint32_t for up to 32 lanes and a
 *   uint64_t for more. Its stride is not used.
 * - Inactive lanes are read, and keep their value, though it may be stored again. Nothing past the lane
 *   count is touched.
 * - GCN sets the inactive lanes of a lane mask to zero. A uniform output may have stride 0, and a uniform
 *   predicate is a byte.
 * - For NVIDIA's cross-lane instructions, every 32 lanes are a warp, and those past the count are zero.
 * - AMD's matrix instructions ignore the mask, as they ignore EXEC.
 * - A destination may be a source, but may not overlap one in part. */
GPUSEM_API gpusem_status gpusem_eval_lanes(const gpusem_insn *insn, gpusem_engine engine,
                                           const gpusem_source *inputs, const gpusem_destination *outputs,
                                           unsigned lanes, uint64_t mask);

/* Evaluates `count` lanes. Here a lane-mask slot is one byte per lane: any non-zero input is true, and
 * outputs are 0 or 1. For a cross-lane instruction, they are cut into the target's warps or waves. */
GPUSEM_API gpusem_status gpusem_eval_array(const gpusem_insn *insn, gpusem_engine engine,
                                           const gpusem_source *inputs, const gpusem_destination *outputs,
                                           size_t count);

#endif
