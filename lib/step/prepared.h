/* A prepared block: one record for each instruction, and a pool of what records share. */
#ifndef LIB_STEP_PREPARED_H
#define LIB_STEP_PREPARED_H

#include "lib/step/step.h"

#include <gpusem/prepared.h>

enum {
    RECORD_ROWS = 8, /* a kernel's inputs and outputs together */
    RECORD_STAGES = 4,
    RECORD_RESULTS = 3,
    BASE_SHAPES = 4,
    ACCESS_WORDS_AT_MOST = 4,
    /* The rows of a load, a store or a copy. */
    ROW_BASE_LOW = 0,
    ROW_BASE_HIGH = 1,
    ROW_DATA = 2,
};

enum record_kind {
    RECORD_GENERAL, /* by the general step */
    RECORD_FAST,    /* by the fast step, as if it were not prepared */
    RECORD_IDLE,
    RECORD_ROWS_KERNEL,  /* a native_row_kernel */
    RECORD_OPERATION,    /* a kernel on arrays */
    RECORD_DUAL,         /* two of those */
    RECORD_ONCE_ON_ROWS, /* a scalar or uniform operation, as one lane of a row kernel */
    RECORD_ONCE,         /* any other */
    RECORD_SCALAR,       /* see scalar.h */
    RECORD_LOAD,
    RECORD_STORE,
    RECORD_LOAD_ONCE, /* from one address for all lanes */
    RECORD_COPY,
    RECORD_BRANCH,
    RECORD_EXIT, /* by the general step, unless its guard is false in every lane */
    RECORD_STOP, /* a barrier or an exit whose outcome is known beforehand */
    RECORD_WAIT,
};

/* How a source that is not a row is made into one, before the kernel runs. */
enum stage_kind {
    STAGE_BANK_WORD,    /* a plain word of bank 0. Its row holds the offset of its end */
    STAGE_UNIFORM_WORD, /* the same in the uniform registers */
    STAGE_MASK,         /* a predicate, for a row kernel */
    STAGE_UNIFORM_MASK, /* the same for a uniform predicate */
    STAGE_PORT,         /* by its port's access */
    STAGE_SIGNS,        /* a register under |x|, -x or ~x */
    STAGE_PAIR_SIGNS,   /* two rows, each of which may be negated */
    STAGE_BANK,         /* these two fill one row of words for each 32 bits */
    STAGE_UNIFORM,
    STAGE_SPECIAL, /* its row is the address of a gpusem_special */
};

typedef struct stage {
    uint8_t kind; /* stage_kind */
    uint8_t row, port;
} stage;

typedef struct operation_record {
    union {
        native_kernel *on_arrays; /* its rows are the inputs and then the outputs */
        native_row_kernel *on_rows;
    };
    const sem_op *op;
    uint8_t inputs;   /* rows, for a kernel on arrays */
    uint8_t in_place; /* the first outputs, which are whole registers */
    uint8_t stage_count;
    uint8_t outputs; /* ports, past those in place, that write_output() stores */
    uint8_t flag;    /* 1 + the output port that takes a row kernel's mask, or 0 */
    stage stages[RECORD_STAGES];
} operation_record;

/* As in plain_action. */
typedef struct access_record {
    uint64_t offset;
    uint32_t uniform; /* the word that is added, if it has bits */
    uint32_t bank;
    uint32_t to_uniform; /* RECORD_LOAD_ONCE: the first word that is loaded, or UINT32_MAX for rows */
    uint32_t span;       /* from a lane's first byte to the end of its last */
    uint32_t part_step;  /* from one part to the next. Each part is loaded or stored at once */
    uint32_t kept;       /* the bits of a narrow load that its register has */
    uint8_t parts, part_bytes;
    uint8_t uniform_bits, shift, space, alignment;
    bool extends : 1, is_32_bit : 1, is_in_frame : 1, ends_at_m0 : 1, is_high_half : 1, keeps_other_half : 1;
    uint8_t shape : 2; /* which of the runner's base_shapes it uses */
} access_record;

enum scalar_kind {
    SCALAR_MOVE,
    SCALAR_ADD,        /* and SCC, if `detail` is set */
    SCALAR_SIGNED_ADD, /* or subtract, if `detail` is set */
    SCALAR_MULTIPLY,
    SCALAR_SELECT,
    SCALAR_COMPARE, /* `detail` is the relation */
    SCALAR_LOGIC,   /* `detail` is the table */
    SCALAR_SHIFT_LEFT,
    SCALAR_SHIFT_RIGHT,
};

/* Each operand is a uniform register and a count of words. A source without words is its constant. */
typedef struct scalar_record {
    uint64_t constants[2];
    uint8_t sources[2], source_words[2];
    uint8_t result, result_words;
    uint8_t saved, saved_words; /* gets the second source */
    uint8_t kind;               /* scalar_kind */
    uint8_t detail;
    bool is_signed, sets_scc;
} scalar_record;

typedef struct branch_record {
    size_t target; /* its index, or SIZE_MAX if it is not in the block */
    location condition;
    bool is_inverted;
} branch_record;

typedef struct stop_record {
    uint64_t votes;
    uint32_t number, count;
    gpusem_outcome_kind kind;
} stop_record;

/* What has to hold for the runner's inner loop to take a record: a row kernel, or a regular access. One test
 * covers all of it. */
enum record_needs {
    NEEDS_MORE = 1 << 0, /* never holds */
    NEEDS_ALL_LANES = 1 << 1,
    NEEDS_MODE = 1 << 2, /* `op` is right only under the block's MODE */
    NEEDS_MAPPING = 1 << 3,
    NEEDS_FIRST_SCOPE = 4,
    NEEDS_SCOPE = 0xffff << NEEDS_FIRST_SCOPE, /* a bit for each floating-point state of the host */
};

static inline uint32_t scope_bit(const sem_op *op)
{
    const unsigned rounding =
        op->rounding == SEM_ROUNDING_NONE ? 0U : op->rounding - (unsigned)SEM_ROUNDING_RN;
    return UINT32_C(1) << (NEEDS_FIRST_SCOPE + 4 * rounding + op->flush);
}

typedef struct record {
    /* A row is 32 or 64 lanes of one operand. This is its address, or, with bit 0 set, its offset in the
     * register file. */
    _Alignas(64) uintptr_t rows[RECORD_ROWS];
    const gpusem_insn *insn;
    uint32_t needs; /* record_needs */
    uint32_t guard; /* a predicate's number */
    uint8_t kind;   /* record_kind */
    bool is_guarded, is_guard_inverted;
    union {
        operation_record operation;
        access_record access;
        scalar_record scalar;
        branch_record branch;
        stop_record stop;
        const struct record *halves; /* in the pool, in the order in which they run */
        uint64_t address_before;     /* a gap: that of the last instruction before it, or 0 */
    };
} record;

struct gpusem_prepared {
    const gpusem_insn *example; /* any that is not NULL; all accept the same warps */
    size_t count, bytes;
    ptrdiff_t register_stride, lane_stride;
    uint32_t lanes, mode;
    bool passes_waits, in_clusters;
    bool ascends;     /* by address */
    record records[]; /* the pool follows */
};

/* What runs a block needs. */
typedef struct course {
    size_t first, end;
    uint64_t branches;
} course;

typedef gpusem_status prepared_function(const gpusem_prepared *block, course given, const gpusem_warp *warp,
                                        gpusem_outcome *outcome);
prepared_function NATIVE_AT_EACH_LEVEL(run_prepared);

/* These return false, having changed nothing, unless every executing lane is mapped and aligned. The rows are
 * addresses. */
typedef bool access_function(const access_record *access, void *const *rows, const gpusem_warp *warp,
                             uint64_t active);
access_function NATIVE_AT_EACH_LEVEL(load_lanes), NATIVE_AT_EACH_LEVEL(store_lanes);

enum {
    POOL_CACHE = 512
};

/* A block while it is prepared. */
static inline bool passes_wait(const gpusem_prepared *block, const gpusem_insn *insn)
{
    return block->passes_waits && insn->meaning.queue != GPUSEM_QUEUE_WARPGROUP;
}

typedef struct builder {
    gpusem_prepared *block;
    unsigned char *free, *end;     /* of the pool */
    const void *cache[POOL_CACHE]; /* recent entries of the pool, by their hashes */
    size_t cached_bytes[POOL_CACHE];
} builder;

/* A copy in the pool, or NULL if that is full. */
const void *gpusem_pool_add(builder *to, const void *data, size_t bytes);

/* A row in the pool that has the value's low `bytes` in every lane, or 0 if that is full. */
uintptr_t gpusem_pool_row(builder *to, uint64_t value, size_t bytes);

static inline uintptr_t register_row(const builder *of, uint32_t number)
{
    return (uintptr_t)((ptrdiff_t)number * of->block->register_stride) | 1;
}

static inline bool suits_inner_loop(const record *made)
{
    if (made->kind == RECORD_ROWS_KERNEL)
        return !made->is_guarded && !made->operation.stage_count && !made->operation.flag;
    return !made->is_guarded && (made->kind == RECORD_LOAD || made->kind == RECORD_STORE ||
                                 made->kind == RECORD_LOAD_ONCE || made->kind == RECORD_DUAL);
}

/* A hint, a wait, or a scalar instruction that leaves EXEC and MODE alone. Only these have no needs at all.
 */
static inline bool needs_nothing(const record *made)
{
    if (made->kind == RECORD_SCALAR)
        return made->scalar.result < GPUSEM_SCALAR_EXEC;
    return (made->kind == RECORD_IDLE || made->kind == RECORD_WAIT) && arch_of(made->insn)->has_exec;
}

/* False unless it has made the record a RECORD_SCALAR's. */
bool gpusem_prepare_scalar(record *made);

/* These two fill in a record, and return its kind. */
enum record_kind gpusem_prepare_operation(builder *of, record *made);
enum record_kind gpusem_prepare_action(builder *of, record *made);

#endif
