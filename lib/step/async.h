/* The asynchronous units. An instruction set reads an instruction's operands into a `work`, which is then
 * done at once, or handed to the caller for later. */
#ifndef LIB_STEP_ASYNC_H
#define LIB_STEP_ASYNC_H

#include "lib/step/step.h"

#include <gpusem/matrix.h>
#include <gpusem/tensor_map.h>

enum {
    CHUNK = 16, /* the bytes that these units move, align and swizzle by */
};

/* Up to 128 registers: consecutive ones from `first`, or in PTX the operands from that one. */
typedef struct register_list {
    uint32_t first;
    uint16_t home; /* lanes, or none for zeros */
    uint16_t is_of_operands;
} register_list;

/* cp.async, a bulk copy or a bulk reduction. */
typedef struct copy_work {
    uint64_t to, from;
    uint32_t bytes;
    uint32_t read_bytes; /* of cp.async, which fills the rest with zeros */
    uint16_t byte_mask;  /* of each chunk, if the instruction masks bytes */
    uint8_t to_space, from_space;
    uint32_t unused;
} copy_work;

typedef struct send_work {
    uint32_t to;
    uint8_t bytes;
    uint8_t reduced; /* the sem_type of a reduction, or none for a store */
    unsigned char data[CHUNK];
    uint16_t unused;
} send_work;

typedef struct tensor_copy_work {
    uint64_t map; /* a generic address */
    uint32_t shared;
    int32_t coordinates[GPUSEM_TENSOR_MAX_RANK];
    uint16_t offsets; /* of im2col, packed */
    uint8_t coordinate_count;
    bool is_store;
    uint32_t unused;
} tensor_copy_work;

/* The pairs are indexed by gpusem_matrix_role, for A and B. */
typedef struct warpgroup_work {
    uint64_t descriptors[2];
    location metadata;
    register_list a, c, d;
    bool is_transposed[2], is_negated[2];
    bool has_a_in_registers;
    uint8_t selector;
    uint16_t columns;
} warpgroup_work;

typedef struct tensor_mma_work {
    uint64_t descriptors[2];
    uint64_t zero_columns;
    uint32_t a, d, metadata, scales[2]; /* addresses in tensor memory */
    uint32_t instruction;               /* the instruction descriptor */
    uint32_t disabled_lanes[2 * GPUSEM_TENSOR_LANES / 32];
    uint16_t has_a_in_tensor_memory, accumulates;
    uint32_t input_shift; /* D is divided by that power of two first */
} tensor_mma_work;

/* tcgen05.cp and tcgen05.shift. */
typedef struct fill_work {
    uint64_t descriptor;
    uint32_t address, unused;
} fill_work;

/* The caller gets these bytes in a gpusem_work, and must not find the stack's contents among them. So no part
 * has padding, and a member of the union is assigned after all of it has been cleared. */
typedef struct work {
    uint32_t mbarrier;
    uint16_t ranks; /* the blocks that a multicast reaches */
    bool signals, unused;
    union {
        copy_work copy;
        send_work sent;
        tensor_copy_work tensor;
        warpgroup_work warpgroup;
        tensor_mma_work mma;
        fill_work fill;
    };
} work;

static inline uint32_t rank_of(uint64_t address)
{
    return (uint32_t)address >> GPUSEM_RANK_SHIFT;
}

static inline uint32_t in_block(uint64_t address, uint64_t rank)
{
    return (uint32_t)(rank << GPUSEM_RANK_SHIFT | (address & sem_ones(GPUSEM_RANK_SHIFT)));
}

/* Both return false. */
static inline bool invalid(step_state *step, const char *cause)
{
    step->outcome->cause = cause;
    return gpusem_fault_at(step, GPUSEM_FAULT_INVALID, step->lanes, SPACE_NONE, 0);
}

static inline bool unsupported_mode(step_state *step, const char *cause)
{
    step->outcome->cause = cause;
    unsupported(step);
    return false;
}

static inline bool check_alignment(step_state *step, unsigned space, uint64_t address, unsigned alignment)
{
    return address % alignment == 0 ||
           gpusem_fault_at(step, GPUSEM_FAULT_MISALIGNED, step->lanes, space, address);
}

static inline location register_in(const step_state *step, register_list list, unsigned index)
{
    if (!list.is_of_operands)
        return (location){list.home, 32, list.first + index, 0};
    const insn_operand *operand = &step->insn->operands[list.first + index];
    return (location){operand->kind == GPUSEM_OPERAND_REGISTER ? HOME_LANES : HOME_NONE, 32, operand->index,
                      operand->value};
}

/* Every function below that returns a bool returns false after a fault, or where a mode is unsupported. */

/* async.c. */
bool gpusem_start_work(step_state *step, unsigned lane, const work *begun);

bool gpusem_transfer_bytes(step_state *step, unsigned space, uint64_t address, void *data, size_t bytes,
                           uint32_t flags);

/* Loads or stores consecutive bytes. The space may be generic. */
static inline bool move_bytes(step_state *step, unsigned space, uint64_t address, void *data, size_t bytes,
                              bool is_store)
{
    const gpusem_memory *memory = step->warp->memory;
    const bool is_direct =
        space == SPACE_SHARED || space == SPACE_CLUSTER || (space == SPACE_GLOBAL && !is_store);
    const gpusem_memory_range *range = range_for(memory, space, 0, address);
    if (!is_direct || !memory || !range_holds(range, address, bytes) || (is_store && range->is_read_only))
        return gpusem_transfer_bytes(step, space, address, data, bytes,
                                     GPUSEM_TRANSFER_ASYNC | (is_store ? GPUSEM_TRANSFER_STORE : 0));
    memcpy(is_store ? host_address(range, address) : data, is_store ? data : host_address(range, address),
           bytes);
    after_loading(memory);
    return true;
}

/* A bit for each block that the work reaches, and an address of the work's in the block of one such bit. */
static inline uint64_t receivers_of(const step_state *step, const work *of)
{
    return step->insn->meaning.multicast ? of->ranks : 1;
}

static inline uint64_t at_receiver(const step_state *step, uint64_t address, uint64_t bit)
{
    return step->insn->meaning.multicast ? in_block(address, bit) : address;
}

/* Tells each receiver's mbarrier, if the work has one, that so many bytes have come. */
bool gpusem_complete_bytes(step_state *step, const work *done, uint32_t bytes);

/* The operation of a reduction on elements of a sem_type. Its code is none if there is no such reduction. */
sem_op gpusem_reduction_of(const meaning *of, unsigned element);

/* Replaces each element in memory with the operation of it and of the one in `data`. */
bool gpusem_reduce_bytes(step_state *step, const sem_op *op, unsigned space, uint64_t address,
                         const unsigned char *data, size_t bytes);

/* bulk.c. */
bool gpusem_finish_copy(step_state *step, const work *begun);
bool gpusem_finish_bulk_copy(step_state *step, const work *begun);
bool gpusem_finish_send(step_state *step, const work *begun);
bool gpusem_clear_shared(step_state *step, uint64_t address, uint64_t bytes);

/* A request to cancel a cluster may fail, and here it always does, so that every cluster starts. */
bool gpusem_refuse_to_cancel(step_state *step, unsigned lane, uint32_t response, uint32_t mbarrier);

/* tensor_copy.c. */
bool gpusem_finish_tensor_copy(step_state *step, const work *begun);

/* Where a byte of shared memory goes under a swizzle whose pattern starts `phase` lines of 128 bytes in. */
static inline uint32_t swizzled(uint32_t address, gpusem_swizzle swizzle, uint32_t phase)
{
    /* The manual's tables, 5.5.7. It only draws which lines have their halves flipped; the odd ones are
     * taken. The last entry is for 96 bytes. */
    static const struct {
        uint8_t lines, shift, flip;
    } patterns[] = {{0, 0, 0}, {1, 4, 0}, {3, 4, 0}, {7, 4, 0}, {3, 5, 0}, {3, 5, 8}, {1, 6, 0}, {1, 4, 0}};
    const uint32_t line = (address >> 7) - phase;
    return address ^ (line & patterns[swizzle].lines) << patterns[swizzle].shift ^
           (line & 1) * patterns[swizzle].flip;
}

/* warpgroup.c. */
void gpusem_step_warpgroup(step_state *step, const work *begun);
bool gpusem_finish_warpgroup(step_state *step, const work *begun);

/* tensor_memory.c. Columns are counted in units of 32. */
bool gpusem_allocate_columns(step_state *step, uint32_t units, uint32_t *first_unit);
bool gpusem_free_columns(step_state *step, uint32_t units_mask);
void gpusem_relinquish(step_state *step);

/* tcgen05.ld and tcgen05.st. `offset` is that of 16x32bx2's second half. `reduced` gets the result of .red.
 */
void gpusem_move_tensor(step_state *step, uint32_t address, uint32_t offset, register_list registers,
                        unsigned count, location reduced);
bool gpusem_finish_fill(step_state *step, const work *begun);
bool gpusem_finish_shift(step_state *step, const work *begun);

/* A block of the instruction's CTA group, which is the warp's own or either of its pair. */
typedef struct group_member {
    uint32_t rank;
    gpusem_tensor_memory *memory;
} group_member;

/* Returns how many there are, in the order of their ranks; 0 if one has no tensor memory. */
unsigned gpusem_find_group(step_state *step, group_member *members);

/* The word of an address's column in one lane. NULL after a fault, unless so many columns are allocated. */
uint32_t *gpusem_find_columns(step_state *step, gpusem_tensor_memory *memory, unsigned lane, uint32_t address,
                              unsigned columns);

/* tensor_mma.c. */
bool gpusem_finish_tensor_mma(step_state *step, const work *begun);

#endif
