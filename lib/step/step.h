/* The state of one step, and the register, memory and control-flow helpers that every instruction set
 * uses. */
#ifndef LIB_STEP_H
#define LIB_STEP_H

#include "lib/core/isa.h"
#include "lib/step/mapped.h"
#include "semantics/native/element.h"

#include <gpusem/step.h>

enum {
    MAX_PIECES = 16,
    MAX_TRANSFER_BYTES = 4096, /* of all lanes */
};

struct step_state {
    const gpusem_insn *insn;
    gpusem_engine engine;
    const gpusem_warp *warp;
    gpusem_outcome *outcome;
    uint64_t active; /* the active lanes */
    uint64_t lanes;  /* those of them whose guard holds, which execute */
    gpusem_status status;
    bool is_release; /* a barrier is being released; `threads` arrived, `votes` voted true */
    uint32_t threads, votes;
};

/* Where an operand of up to 64 bits is in the warp. */
typedef struct location {
    uint16_t home; /* none, lanes, mask or uniform */
    uint16_t bits;
    uint32_t number;
    uint64_t value; /* added to what is read; for a predicate, whether it is inverted */
} location;

typedef uint64_t lane_words[SEM_MAX_LANES];

/* NOLINTBEGIN(bugprone-macro-parentheses): `lane` is declared */
#define EACH_LANE(lane, mask)                                                    \
    for (uint64_t lane##_left = (mask), lane = 0;                                \
         lane##_left && ((lane) = (uint64_t)__builtin_ctzll(lane##_left), true); \
         lane##_left &= lane##_left - 1)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline unsigned first_lane(uint64_t mask)
{
    return mask ? (unsigned)__builtin_ctzll(mask) : 0;
}

static inline void unsupported(step_state *step)
{
    step->status = GPUSEM_ERROR_UNSUPPORTED;
}

/* The base of the space's window, or 0. */
static inline uint64_t window_of(const gpusem_windows *windows, unsigned space)
{
    const uint64_t bases[] = {[SPACE_SHARED] = windows->shared,    [SPACE_CLUSTER] = windows->shared,
                              [SPACE_LOCAL] = windows->local,      [SPACE_CONST] = windows->constant,
                              [SPACE_PARAM] = windows->parameters, [SPACE_TENSOR] = 0};
    return bases[space];
}

static inline char *word_at(const gpusem_warp *warp, uint32_t number)
{
    return (char *)warp->registers + (ptrdiff_t)number * warp->register_stride;
}

static inline uint64_t guard_of(const gpusem_insn *insn, const gpusem_warp *warp)
{
    const insn_operand *guard = &insn->guard;
    uint64_t holds = UINT64_MAX;
    if (guard->index < arch_of(insn)->zero_registers[GPUSEM_FILE_PREDICATE])
        holds = insn->meaning.uniform
                    ? -(uint64_t)(warp->uniforms[GPUSEM_UNIFORM_PREDICATE + guard->index] & 1)
                    : warp->predicates[guard->index];
    return guard->flags & GPUSEM_OPERAND_NOT ? ~holds : holds;
}

static inline uint64_t exec_of(const gpusem_warp *warp)
{
    const uint32_t *exec = &warp->uniforms[GPUSEM_SCALAR_EXEC];
    return warp->lanes > 32 ? (uint64_t)exec[1] << 32 | exec[0] : exec[0];
}

/* False if the constant is misaligned or not mapped. */
static inline bool read_mapped_bank(const gpusem_warp *warp, const insn_port *port, uint64_t *value)
{
    const uint64_t address = port->number & 0xffffff;
    const gpusem_memory_range *bank = range_for(warp->memory, SPACE_CONST, port->number >> 24, address);
    if ((address & (port->slot_bytes - 1U)) || !range_holds(bank, address, port->slot_bytes))
        return false;
    *value = element_load(host_address(bank, address), port->slot_bytes);
    return true;
}

/* False if the constant is misaligned or refused. */
static inline bool fetch_from_bank(const gpusem_warp *warp, const insn_port *port, uint64_t *value)
{
    if (read_mapped_bank(warp, port, value))
        return true;
    const uint64_t address = port->number & 0xffffff;
    uint64_t data = 0;
    const gpusem_transfer transfer = {
        sizeof transfer, GPUSEM_SPACE_CONST, port->number >> 24, 0, port->slot_bytes, 1, &address, &data};
    if ((address & (port->slot_bytes - 1U)) || !warp->transfer || warp->transfer(warp->context, &transfer))
        return false;
    *value = element_load(&data, port->slot_bytes);
    return true;
}

/* A scalar or uniform instruction runs once for the whole warp. */
static inline bool runs_once(const meaning *of)
{
    return of->uniform || of->schedule == GPUSEM_SCHEDULE_SCALAR;
}

/* Under s_set_gpr_idx_on, M0 has an index, and a bit for each operand that it displaces. */
enum {
    MODE_INDEXES = 1 << 27,
    INDEX_BITS = 0xff,
    FIRST_INDEXED_OPERAND = 12,
};

/* No fast path may be taken then. For a target that has EXEC. */
static inline bool is_indexing(const gpusem_insn *insn, const gpusem_warp *warp)
{
    return __builtin_expect(warp->uniforms[GPUSEM_SCALAR_MODE] & MODE_INDEXES, 0) &&
           arch_of(insn)->has_gpr_index;
}

/* Whether the action is a barrier's, so that gpusem_step_release() follows. */
static inline bool is_released(unsigned action)
{
    return action == ACTION_BARRIER || action == ACTION_SIGNAL || action == ACTION_AWAIT_SIGNALS;
}

static inline bool is_async_action(unsigned action)
{
    return action >= ACTION_MAP_TO_BLOCK && action <= ACTION_TENSOR_MMA;
}

/* Chooses the step path of an instruction that is bound. */
void gpusem_plan_step(gpusem_insn *insn);

/* Steps up to the first instruction that needs the general step, and returns how many it ran. The warp has to
 * be valid for the first instruction, with lanes that are 32 or 64 consecutive words. There is one function
 * for each CPU level. */
typedef size_t fast_step_function(const gpusem_insn *const *insns, size_t count, const gpusem_warp *warp);
fast_step_function NATIVE_AT_EACH_LEVEL(fast_step);

uint64_t gpusem_read_lane(const step_state *step, location from, unsigned lane);

/* Sets the values of the executing lanes only. */
void gpusem_read_lanes(const step_state *step, location from, uint64_t *values);

/* The lanes where a predicate holds. */
uint64_t gpusem_read_mask(const step_state *step, location from);

void gpusem_write_lane(const step_state *step, location to, unsigned lane, uint64_t value);

/* Writes one value to every executing lane. */
void gpusem_write_all(const step_state *step, location to, uint64_t value);

/* These two return false after a fault. */
bool gpusem_fault_at(step_state *step, gpusem_fault fault, uint64_t lanes, unsigned space, uint64_t address);
bool gpusem_read_special(step_state *step, gpusem_special special, uint64_t *values);

/* A symbol's address, including the frame's base if it is in a frame, and the block's rank if it is shared.
 */
static inline uint64_t symbol_address(const step_state *step, uint32_t index)
{
    return step->insn->target->isa->symbol_address(step->insn->module, index, step->warp->frame,
                                                   step->warp->rank);
}

/* The general step, which sets the outcome or the status. */
void gpusem_step_generally(step_state *step);

void gpusem_step_operation(step_state *step);

/* What the caller is asked for, of a port whose home is HOME_SPECIAL. */
gpusem_special gpusem_special_of(const gpusem_insn *insn, const insn_port *port);

static inline uint64_t address_after(const gpusem_insn *insn)
{
    return insn->code.address + (is_encoded(arch_of(insn)) ? insn->code.size : 1);
}

static inline bool is_valid_warp(const gpusem_insn *insn, const gpusem_warp *warp)
{
    if (!insn || !warp->registers || (warp->memory && !HAS_MEMBER(warp->memory, is_concurrent)))
        return false;
    const architecture *arch = arch_of(insn);
    if (arch->has_exec)
        return warp->lanes == arch->lanes && warp->uniforms;
    /* Only a module gives PTX's registers their numbers. */
    return warp->lanes - 1 < arch->lanes && warp->predicates &&
           (arch->isa == GPUSEM_ISA_PTX ? insn->module != NULL : warp->uniforms != NULL);
}

typedef struct memory_access {
    unsigned space;
    uint32_t bank;
    uint32_t bytes, alignment;
    uint64_t mask; /* an executing lane that is not in it loads zeros, and stores nothing */
    lane_words addresses;
    _Alignas(16) unsigned char data[MAX_TRANSFER_BYTES];
} memory_access;

/* The registers that a memory access loads into or stores from. */
typedef struct pieces {
    location of[MAX_PIECES];
    unsigned count;
    unsigned bytes; /* of each, in memory */
    bool extends;
} pieces;

/* Consecutive words from the first, or one narrow piece. */
pieces gpusem_pieces_from(location first, unsigned words, const meaning *of);

/* A lane's address is (base << shift) + uniform, each with its `value`. */
typedef struct address_form {
    location base, uniform;
    uint8_t shift;
    bool is_32_bit; /* the sum wraps */
} address_form;

/* Sets the addresses of the executing lanes only. */
void gpusem_read_addresses(const step_state *step, const address_form *form, uint64_t *addresses);

enum plain_kind {
    PLAIN_NONE,
    PLAIN_ACCESS, /* a load or a store, as the instruction's effects say */
    PLAIN_COPY,   /* from `address.base` to the first of the `registers` */
    PLAIN_BRANCH,
};

/* An action that does no more than this says, so that a prepared block can do it without the instruction set.
 * A block leaves any access that faults, or that is not mapped, to the general step. */
struct plain_action {
    uint8_t kind; /* plain_kind */

    address_form address;
    pieces registers;
    unsigned space;
    uint32_t bank;
    uint32_t alignment;
    uint32_t second_half; /* if not 0, the second half of the registers is this far past the first */
    bool is_in_frame;     /* the frame's base is added to the address */
    bool ends_at_m0;      /* M0 is the size of the space */
    bool is_high_half;    /* a narrow piece is in the upper 16 bits of its register */
    bool keeps_other_half;

    /* A branch is taken by the lanes where a predicate holds, or by all if a scalar is not zero. */
    location condition;
    bool is_inverted;
    uint64_t target;
};

/* Starts an access that is naturally aligned, for all executing lanes. The caller fills in the addresses. */
static inline void begin_access(const step_state *step, memory_access *access, unsigned space, unsigned bytes)
{
    access->space = space;
    access->bank = 0;
    access->bytes = access->alignment = bytes;
    access->mask = step->lanes;
}

static inline bool is_in_window(uint64_t base, uint64_t address)
{
    return base && address - base <= UINT32_MAX;
}

/* The space that a generic address is in. */
static inline unsigned gpusem_space_at(const gpusem_windows *windows, uint64_t address)
{
    return is_in_window(windows->shared, address)       ? SPACE_SHARED
           : is_in_window(windows->local, address)      ? SPACE_LOCAL
           : is_in_window(windows->constant, address)   ? SPACE_CONST
           : is_in_window(windows->parameters, address) ? SPACE_PARAM
                                                        : SPACE_GLOBAL;
}

/* Whether an address in the shared window is another block's. */
static inline bool is_remote(const gpusem_warp *warp, uint64_t generic)
{
    return warp->cluster_blocks > 1 && (generic - warp->windows.shared) >> GPUSEM_RANK_SHIFT != warp->rank;
}

/* isspacep and QSPC. */
static inline bool is_in_space(const gpusem_warp *warp, uint64_t generic, unsigned space)
{
    const unsigned found = gpusem_space_at(&warp->windows, generic);
    return found == SPACE_SHARED
               ? space == SPACE_CLUSTER || (space == SPACE_SHARED && !is_remote(warp, generic))
               : found == space;
}

/* Moves `data` to or from memory. False after a fault. */
bool gpusem_transfer_data(step_state *step, memory_access *access, uint32_t flags);

/* These two move `data` to and from registers. */
void gpusem_data_to_registers(const step_state *step, const memory_access *access, const pieces *registers);
void gpusem_registers_to_data(const step_state *step, memory_access *access, const pieces *registers);

/* A load or a store, as the instruction's effects say. */
void gpusem_move_data(step_state *step, memory_access *access, const pieces *registers);

/* `op` takes each element in memory and then those of the sources. `result` gets the old value. */
typedef struct update {
    sem_op op;
    pieces sources[2], result;
    unsigned source_count;
} update;

/* Applies the warp's MODE to the operation's attributes. */
void gpusem_step_under_mode(const step_state *step, sem_op *op);

void gpusem_step_update(step_state *step, memory_access *access, const update *what);

/* Replaces the elements of the first array with the operation of them and those of the second. */
struct buffer;
void gpusem_combine(const step_state *step, const sem_op *op, struct buffer *values, unsigned count);

/* An arrival, or another `enum mbarrier`, that an asynchronous unit makes. False after a fault. */
bool gpusem_signal_mbarrier(step_state *step, uint64_t address, unsigned kind, uint32_t count);

/* Does what the instruction's `mbarrier` says to the words at the access's addresses. The operand is its
 * count, state or parity. */
void gpusem_step_mbarrier(step_state *step, memory_access *access, location operand, location result);

/* cp.async: reads lengths[lane] bytes for each lane, and fills the rest with zeros. */
void gpusem_step_copy(step_state *step, memory_access *from, const uint64_t *to, const uint64_t *lengths);

/* A 32-bit register's lanes, if they lie side by side. Otherwise NULL. */
static inline uint32_t *lanes_in_place(const step_state *step, location place)
{
    const gpusem_warp *warp = step->warp;
    return place.home == HOME_LANES && place.bits == 32 && warp->lane_stride == sizeof(uint32_t)
               ? (uint32_t *)word_at(warp, place.number)
               : NULL;
}

/* Gives each of so many packed elements a byte, in place. */
void gpusem_unpack_elements(unsigned char *elements, size_t count, unsigned bits);

/* ldmatrix and stmatrix: 8 rows of 16 bytes for each register. Each lane has the address of a row. */
void gpusem_step_rows(step_state *step, memory_access *access, const pieces *registers);

/* False, with the outcome set, if some of the needed lanes are live but not active. */
bool gpusem_have_converged(step_state *step, uint64_t needed, gpusem_outcome_kind kind);

/* A warp sync. If it is exclusive, the lanes of one mask go on at a time. */
void gpusem_sync_lanes(step_state *step, location mask, bool is_exclusive);

/* Sets an outcome that has only a kind and lanes. If no lane executes, the outcome is NEXT. */
static inline void conclude(step_state *step, gpusem_outcome_kind kind)
{
    step->outcome->kind = step->lanes ? kind : GPUSEM_OUTCOME_NEXT;
    step->outcome->lanes = step->lanes;
}

/* Jumps to the first lane's target. If `targets` is NULL, every lane jumps to `target`. */
void gpusem_jump(step_state *step, gpusem_outcome_kind kind, const uint64_t *targets, uint64_t target);

void gpusem_step_barrier(step_state *step, location number, location threads, location vote);

/* The result of a barrier's reduction, at its release. */
static inline uint32_t tally_of(const step_state *step)
{
    const unsigned reduction = step->insn->meaning.reduction;
    return reduction == TALLY_COUNT ? step->votes
           : reduction == TALLY_ALL ? step->votes == step->threads
                                    : step->votes > 0;
}

#endif
