/* Evaluation's internal interface. The native engine has three evaluation paths:
 * - in place, where a kernel takes the caller's arrays as they stand (eval.c);
 * - in a block of instructions, on a register file of a known layout (lib/step/block.c);
 * - the general one: gather, permute, compute, scatter (simd/general.c).
 * The reference engine has one of its own (reference.c). */
#ifndef LIB_EVAL_H
#define LIB_EVAL_H

#include "lib/core/insn.h"
#include "lib/eval/modifiers.h"
#include "semantics/native/element.h"

enum {
    MAX_RESULTS = 8 /* computed at once: a matrix's registers, or an atomic's elements */
};

/* Up to SEM_MAX_LANES lanes of a call. */
struct lane_batch {
    const gpusem_source *inputs;
    const gpusem_destination *outputs;
    size_t first;
    unsigned lanes;
    uint64_t active;     /* evaluation may change it */
    bool masks_are_bits; /* otherwise a byte per lane */
    bool has_words;      /* a value narrower than 32 bits still takes up a whole word */
};

typedef struct buffer {
    _Alignas(64) unsigned char bytes[SEM_MAX_LANES * sizeof(uint64_t)];
} buffer;

/* An instruction's lanes as kernels take them. Each array is the caller's own, or else its buffer. */
typedef struct lane_arrays {
    const void *in[SEM_MAX_OPERANDS];
    void *out[MAX_RESULTS];
    uint64_t computed; /* the lanes that get a result, if active; the others keep their old value */
    buffer sources[SEM_MAX_OPERANDS], results[MAX_RESULTS];
} lane_arrays;

/* Chooses the kernel, and works out from the ports which evaluation paths the instruction can take. */
void gpusem_insn_bind(gpusem_insn *insn);

/* The general and one-lane paths of each CPU level, and the reference engine's path. All need an instruction
 * that can be evaluated, and valid arrays. */
general_function NATIVE_AT_EACH_LEVEL(general);
one_lane_function NATIVE_AT_EACH_LEVEL(one_lane);

/* For one warp of an instruction that has a direct kernel (simd/direct.c). */
typedef struct direct_callers {
    gpusem_status (*masked)(const gpusem_insn *insn, const void *a, const void *b, const void *c, void *d,
                            uint32_t mask);
    gpusem_status (*on_pairs)(const gpusem_insn *insn, const gpusem_source *inputs,
                              const gpusem_destination *outputs, uint32_t mask);
} direct_callers;

extern const direct_callers NATIVE_AT_EACH_LEVEL(direct_callers);

general_function gpusem_evaluate_by_reference;

/* For AMD's dual instructions (dual.c), and its conversions of 32 elements in each lane (blocks.c). */
compound_function gpusem_evaluate_dual, gpusem_evaluate_block;

/* The slots of a dual instruction are those of its first half, then those of its second, and last their MODE.
 */
static inline size_t slot_in_dual(const gpusem_insn *insn, size_t which, size_t slot)
{
    const gpusem_insn *first = insn->halves[0];
    const gpusem_insn *half = insn->halves[which];
    if (half->wave.mode && slot + 1 == half->slot_counts[GPUSEM_INPUT])
        return insn->slot_counts[GPUSEM_INPUT] - 1U;
    return which ? slot + first->slot_counts[GPUSEM_INPUT] - (first->wave.mode != 0) : slot;
}

enum {
    BLOCK_ELEMENTS = 32
};

/* One lane of such a conversion: the inputs of SEM_CODE_SMALL_FLOAT for each element, and the results. */
typedef struct element_block {
    sem_op op; /* on one element, before MODE */
    uint32_t mode, scale, seed;
    uint32_t sources[BLOCK_ELEMENTS], results[BLOCK_ELEMENTS];
} element_block;

/* Fills in all but the results, from one value for each slot. */
void gpusem_unpack_block(const gpusem_insn *insn, const uint64_t *slots, element_block *block);

void gpusem_convert_block_by_reference(element_block *block);

static inline void evaluate_batch(const gpusem_insn *insn, gpusem_engine engine, lane_batch *batch)
{
    if (insn->compound) {
        insn->compound(insn, engine, batch);
        return;
    }
#ifdef GPUSEM_WITH_REFERENCE
    if (engine == GPUSEM_ENGINE_REFERENCE) {
        gpusem_evaluate_by_reference(insn, batch);
        return;
    }
#endif
    (void)engine;
    insn->general(insn, batch);
}

/* The argument checks that all evaluation calls share. */
static inline gpusem_status check_call(const gpusem_insn *insn, gpusem_engine engine, const void *inputs,
                                       const void *outputs)
{
    if (!insn || (unsigned)engine > GPUSEM_ENGINE_REFERENCE || (!inputs && insn->slot_counts[GPUSEM_INPUT]) ||
        (!outputs && insn->slot_counts[GPUSEM_OUTPUT]))
        return GPUSEM_ERROR_ARGUMENT;
    return insn->kernel && gpusem_engine_available(engine) ? GPUSEM_OK : GPUSEM_ERROR_UNSUPPORTED;
}

/* The size of a lane mask in the caller's memory. */
static inline size_t mask_bytes(unsigned lanes)
{
    return lanes > 32 ? sizeof(uint64_t) : sizeof(uint32_t);
}

/* The bytes that one lane takes in the caller's memory. In a register file, a narrow value takes a whole
 * word. */
static inline size_t bytes_in_slot(const insn_port *port, const lane_batch *batch, const void *high)
{
    return high || (batch->has_words && port->slot_bytes < 4 && !port->is_uniform) ? 4 : port->slot_bytes;
}

/* The output port that is stored at position `turn`. The order matters where two name one register. Derived
 * results, such as SCC or a saved EXEC, come first and last to first, so a source that one of them copies is
 * not yet overwritten. */
static inline const insn_port *stored_in_turn(const gpusem_insn *insn, unsigned turn)
{
    const unsigned count = insn->port_counts[GPUSEM_OUTPUT];
    const unsigned derived = count - insn->result_count;
    return &insn->outputs[turn < derived ? count - 1 - turn : turn - derived];
}

/* Sets the operation's rounding, flushing and NaN attributes from a value of MODE. */
void gpusem_apply_mode(sem_op *op, uint32_t mode);

/* The same, and also marks the results that are not guaranteed under that MODE. */
void gpusem_apply_mode_with_doubts(const meaning *of, sem_op *op, uint32_t mode);

/* Fills in the instruction's table of DPP's source lanes, and its enabled lanes. */
void gpusem_plan_dpp(gpusem_insn *insn);

/* Moves gathered sources between lanes, and says which lanes are active and computed. */
void gpusem_permute(const gpusem_insn *insn, lane_batch *batch, lane_arrays *arrays);

/* One result as its slot takes it, with the old value in the lanes and bits that keep theirs. */
void gpusem_merge_old(const gpusem_insn *insn, const insn_port *port, const lane_arrays *arrays,
                      unsigned lanes, buffer *merged);

/* The lanes of its own warp that take part with this one, given its mask operand if there is one. */
static inline uint32_t members_of(const meaning *of, uint64_t active, unsigned lane, uint64_t operand)
{
    const uint64_t named = of->crossing == SEM_CROSSING_MEMBERS ? operand : UINT64_MAX;
    return (uint32_t)(named & active >> (lane - lane % SEM_WARP)) | UINT32_C(1) << lane % SEM_WARP;
}

/* Finds each register's place in its matrix. */
void gpusem_plan_tiles(gpusem_insn *insn);

/* Fills in D from the arrays of semantics/matrix.h. */
typedef void matrix_function(const gpusem_insn *insn, const void *const *in, void *d, uint32_t illegal_rows);

/* Assembles each warp's fragments into matrices, calls the function on them, and distributes D to the output
 * arrays, in whole warps. */
void gpusem_multiply_fragments(const gpusem_insn *insn, lane_arrays *arrays, unsigned lanes,
                               matrix_function *function);

#endif
