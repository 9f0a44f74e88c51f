/* What a variant means: its operation, its effects and how it steps. The rows of tables.h fill it in. */
#ifndef TABLES_MEANING_H
#define TABLES_MEANING_H

#include "semantics/operands.h"

#include <gpusem/access.h>
#include <gpusem/async.h>
#include <gpusem/grade.h>
#include <gpusem/names.h>

enum {
    TABLE_ROLES = 5, /* the operands d, a, b, c and e */
};

enum effect {
    EFFECT_NONE = 0,
    EFFECT_LOAD = 1,
    EFFECT_STORE = 2,
    EFFECT_BRANCH = 4,
    EFFECT_CALL = 8,
    EFFECT_RETURN = 16,
    EFFECT_END = 32, /* of a basic block */
    EFFECT_BARRIER = 64,
    EFFECT_OTHER = 128,
};

enum space {
    SPACE_NONE,
    SPACE_GLOBAL = GPUSEM_SPACE_GLOBAL,
    SPACE_SHARED = GPUSEM_SPACE_SHARED,
    SPACE_LOCAL = GPUSEM_SPACE_LOCAL,
    SPACE_GENERIC = GPUSEM_SPACE_GENERIC,
    SPACE_TEXTURE = GPUSEM_SPACE_TEXTURE,
    SPACE_SURFACE = GPUSEM_SPACE_SURFACE,
    SPACE_CONST = GPUSEM_SPACE_CONST,
    SPACE_PARAM = GPUSEM_SPACE_PARAM,
    SPACE_CLUSTER = GPUSEM_SPACE_CLUSTER,
    SPACE_TENSOR = GPUSEM_SPACE_TENSOR,
    SPACE_GLOBAL_TO_SHARED,
    SPACE_SHARED_TO_GLOBAL,
};

/* How a texture instruction packs its arguments into the operands a and b. */
enum texture {
    TEXTURE_NONE,
    TEXTURE_PLAIN,    /* the coordinates; the extras */
    TEXTURE_SPLIT,    /* half of all; the other half */
    TEXTURE_GRADIENT, /* coordinates and extras; two gradients */
    TEXTURE_QUERY,    /* all; none */
    TEXTURE_MASKED,   /* no texture: a 256-bit access, with a register for each bit of its mask */
};

/* What a step does. With none, it evaluates the operation if there is one. */
enum action {
    ACTION_NONE,
    ACTION_IDLE,
    ACTION_OPAQUE, /* the result is a handle that changes no value: zero */
    ACTION_LOAD,
    ACTION_STORE,
    ACTION_ATOMIC,
    ACTION_COPY,
    ACTION_ROWS, /* ldmatrix and stmatrix */
    ACTION_TILE, /* wmma.load and wmma.store */
    ACTION_TO_GENERIC,
    ACTION_FROM_GENERIC,
    ACTION_IS_IN_SPACE,
    ACTION_BRANCH,
    ACTION_CALL,
    ACTION_RETURN,
    ACTION_EXIT,
    ACTION_TRAP,
    ACTION_BARRIER,
    ACTION_ARRIVE,
    ACTION_SYNC,
    ACTION_SYNC_APART,
    ACTION_COMMIT,
    ACTION_WAIT,
    ACTION_FENCE,
    ACTION_YIELD,
    ACTION_GET_ADDRESS,
    ACTION_GET_TALLY,
    ACTION_GET_CLOCK,
    ACTION_BEGIN_REGION,
    ACTION_LEAVE_REGION,
    ACTION_END_REGION,
    ACTION_MOVE_REGION,
    ACTION_READ_FIRST,
    ACTION_SWIZZLE,
    ACTION_PULL,
    ACTION_PUSH,
    ACTION_PULL_ANY, /* from inactive lanes too */
    ACTION_SEND,     /* a message, of which only the idle ones step */
    ACTION_SIGNAL,   /* the two halves of a split barrier */
    ACTION_AWAIT_SIGNALS,
    ACTION_INDEX, /* s_set_gpr_idx_on and its kin */
    ACTION_MBARRIER,
    ACTION_GRANT, /* a request that always succeeds */
    ACTION_SAVE_STACK,
    ACTION_RESTORE_STACK,
    ACTION_ALLOCA,
    ACTION_CLUSTER_ARRIVE,
    ACTION_CLUSTER_WAIT,
    /* Clusters and the asynchronous units. They are one range, and docs/asynchronous.md describes them. */
    ACTION_MAP_TO_BLOCK, /* mapa */
    ACTION_GET_RANK,
    ACTION_CANCEL, /* a cluster that has not started */
    ACTION_READ_CANCELLED,
    ACTION_NOTIFY,      /* an mbarrier, when the work before it in its queue has ended */
    ACTION_ASYNC_STORE, /* st.async and red.async */
    ACTION_CLEAR,       /* shared memory */
    ACTION_BULK_COPY,
    ACTION_TENSOR_COPY,
    ACTION_EDIT_MAP,
    ACTION_PUBLISH_MAP,
    ACTION_WARPGROUP_MMA,
    ACTION_ALLOCATE, /* tensor memory */
    ACTION_DEALLOCATE,
    ACTION_RELINQUISH,
    ACTION_MOVE_TENSOR, /* between tensor memory and registers */
    ACTION_FILL_TENSOR, /* from shared memory */
    ACTION_SHIFT_TENSOR,
    ACTION_TENSOR_MMA,
};

/* What a branch asks of the warp, or of its operand. */
enum condition {
    CONDITION_NONE,
    CONDITION_ZERO,
    CONDITION_NOT_ZERO,
    CONDITION_DIVERGED,
    CONDITION_CONVERGED,
    CONDITION_ANY, /* all active lanes go if one does */
};

/* What an instruction does with an mbarrier. */
enum mbarrier {
    MBARRIER_NONE,
    MBARRIER_INIT,
    MBARRIER_ARRIVE,        /* as often as its count says, or once */
    MBARRIER_ARRIVE_EXPECT, /* it expects so many more bytes, and arrives once */
    MBARRIER_EXPECT,
    MBARRIER_COMPLETE, /* so many bytes have come */
    MBARRIER_HOLD,     /* this phase expects so many more arrivals */
    MBARRIER_TEST,     /* whether the phase of an arrival's state has ended */
    MBARRIER_TEST_PARITY,
    MBARRIER_TEST_TOP,      /* with the parity in bit 31 */
    MBARRIER_PENDING_COUNT, /* in an arrival's state */
};

/* What the settings of an AMD instruction say of its sources; see lib/isa/amdgpu/ports.c. */
enum packing {
    PACKING_NONE,
    PACKING_PAIRS, /* op_sel and neg_lo are for the low result, and op_sel_hi and neg_hi for the high one */
    PACKING_MIXED, /* op_sel_hi makes a source an f16, and op_sel picks its half */
    PACKING_WORDS, /* op_sel picks a word of each source */
    PACKING_SIGNS, /* neg_lo makes a source's elements signed */
    PACKING_SMALL, /* op_sel or byte_sel picks the bytes or the half that small floats are in */
    PACKING_SWAPPED_HALVES, /* v_swap_b16: the four halves of two registers, of which two change places */
    PACKING_BLOCK,          /* 32 elements in each lane, over many registers */
    PACKING_DUAL,           /* two instructions in one */
};

/* The addresses of an image instruction that intersects a ray. */
enum ray {
    RAY_NONE,
    RAY_USUAL,    /* a node, an extent, an origin, a direction and its inverse */
    RAY_ONE_NODE, /* a base, an extent and a mask, an origin and a direction that change, and a node */
    RAY_TWO_NODES,
};

/* What AMD's waits count, in the order of GPUSEM_ATTRIBUTE_VMCNT and those after it. */
enum counter {
    COUNTER_NONE,
    COUNTER_VM,
    COUNTER_VS,
    COUNTER_EXP,
    COUNTER_LGKM,
    COUNTER_SAMPLE,
    COUNTER_BVH,
    COUNTER_DS,
    COUNTER_KM,
};

/* Which elements of a tensor a copy moves. */
enum walk {
    WALK_TILE,
    WALK_IM2COL,
    WALK_FOUR_ROWS, /* gather4 and scatter4 */
    WALK_WIDE,      /* im2col::w, whose map no source lays out */
};

/* What tensormap.replace sets. */
enum map_field {
    MAP_FIELD_NONE,
    MAP_FIELD_ADDRESS,
    MAP_FIELD_RANK,
    MAP_FIELD_BOX,
    MAP_FIELD_SIZE,
    MAP_FIELD_ELEMENT_STRIDE,
    MAP_FIELD_STRIDE,
    MAP_FIELD_TYPE,
    MAP_FIELD_INTERLEAVE,
    MAP_FIELD_SWIZZLE,
    MAP_FIELD_ATOM,
    MAP_FIELD_FILL,
};

/* The shape that an instruction moves, by PTX's names. */
enum tile_kind {
    /* ldmatrix and stmatrix. */
    TILE_M8N8,
    TILE_M8N16,
    TILE_M16N16,
    TILE_M16N8,
    /* tcgen05.ld and tcgen05.st. SASS has an instruction for each half of the warp in 16x32bx2. */
    TILE_32X32B,
    TILE_16X64B,
    TILE_16X128B,
    TILE_16X256B,
    TILE_16X32BX2,
    TILE_LOW_HALF,
    TILE_HIGH_HALF,
    /* tcgen05.cp. */
    TILE_128X256B,
    TILE_4X256B,
    TILE_128X128B,
    TILE_64X128B_02_13,
    TILE_64X128B_01_23,
    TILE_32X128B,
};

/* The types that tcgen05.mma's instruction descriptor may name. */
enum mma_kind {
    MMA_NONE,
    MMA_F16,
    MMA_TF32,
    MMA_F16_OR_TF32,
    MMA_F8F6F4, /* with a `scale_block`, mxf8f6f4 */
    MMA_I8,
    MMA_MXF4, /* and mxf4nvf4 */
};

enum tally {
    TALLY_NONE,
    TALLY_COUNT,
    TALLY_ALL,
    TALLY_ANY,
};

/* How a matrix instruction distributes its matrices over the lanes; see lib/core/fragments.c. */
enum fragments {
    FRAGMENTS_NONE,
    FRAGMENTS_UNKNOWN,
    FRAGMENTS_USUAL,
    FRAGMENTS_TRANSPOSED, /* as usual for the product of the transposes */
    FRAGMENTS_QUADS,      /* each pair of quads has a product of its own */
    /* AMD's; see lib/core/wave_fragments.c. */
    FRAGMENTS_BLOCKS,   /* MFMA, which may compute several products side by side */
    FRAGMENTS_REPEATED, /* gfx11's WMMA: each 16 lanes have all of A and B, and a sum has a word to itself */
    FRAGMENTS_SHARED,   /* gfx12's: the wave has each element once */
};

/* What ptxas makes of a PTX instruction's immediates, if that is not what registers with their values give.
 * lib/isa/ptx/folds.c has the details. */
enum fold {
    FOLD_NONE,
    FOLD_DIFFERENCE,
    FOLD_PRODUCT,
    FOLD_SIGN,
    FOLD_EXTREME,
    FOLD_FLUSH,     /* a NaN keeps its payload under .ftz */
    FOLD_NARROWING, /* a NaN loses it under .rn */
    FOLD_CURVE,     /* an approximation is correctly rounded */
    FOLD_CHOICE,
    FOLD_SELECTOR, /* the choice too */
    FOLD_COUNT,
    FOLD_EXTRACT,
    FOLD_INSERT,
};

/* All that a variant's attributes say. The generator reads the comments as it does those of sem_op. */
typedef struct meaning {
    sem_op op;
    uint8_t evidence;      /* gpusem_evidence */
    uint8_t commutes;      /* number */
    uint8_t ftz;           /* number */
    uint8_t bound;         /* number: the `group` of its error bounds, or 0 */
    uint8_t effects;       /* effect */
    uint8_t conditional;   /* number: its effects depend on more than its guard */
    uint8_t space;         /* space */
    uint8_t uniform;       /* number: it runs once for the warp, and its guard is a uniform predicate */
    uint8_t fixed_latency; /* number: its row has the key `reuse` */
    uint8_t aliases;       /* number: some of its operands give it another name, or it is one */
    uint8_t layout;        /* texture */
    uint8_t extras;        /* number: a texture's extra arguments, summed over its modifiers */
    uint8_t handle;        /* number: one of the extras is the texture's handle */
    uint8_t half_texels;   /* number */
    uint8_t repeats;       /* number: how often a `+repeated` operand has the registers of its type */
    uint8_t crossing;      /* sem_crossing */
    uint8_t schedule;      /* gpusem_schedule */
    uint8_t early_clobber; /* number */
    uint8_t words;         /* number: of 32 bits, without a literal */
    uint8_t packing;       /* packing */
    uint8_t lane_pattern;  /* sem_dpp_kind: of an instruction that crosses lanes without a DPP control */
    uint8_t splits_m0;     /* number: M0 has the source's displacement from bit 0, and the result's from 16 */
    uint8_t one_scalar;    /* number: it takes one scalar source, even where others take two */
    uint8_t has_level;     /* number: an image address ends with a level of detail, a clamp or a mip */
    uint8_t half_gradients; /* number */
    uint8_t ray;            /* ray */
    uint8_t high_half;      /* number: the 16 bits of a load, a store or a result are its register's upper */
    uint8_t fills_half;     /* number: a narrow load is extended to 16 bits only */
    uint8_t adds_lane;      /* number: each lane's address is four bytes past that of the lane before */
    uint8_t transposes;     /* number: the bits of each element that a load moves to another lane */
    uint8_t counter;        /* counter: of a wait, whose operand has the count */
    uint8_t high_counter;   /* counter: a second one, whose count is from bit 8 */
    uint8_t tells_first;    /* number: an arrival at a barrier writes whether it is the first */
    uint8_t drops_suffix;   /* number: its text has the mnemonic, and not the form's name */
    uint8_t saturable;      /* number: its clamp saturates an integer */
    uint8_t mode_for_omod;  /* number: it reads MODE only if it has that modifier */
    uint8_t doubt_flush;    /* number: unconfirmed: hardware may flush as MODE says after all */
    uint8_t doubt_rounding; /* number: unconfirmed: hardware may round by MODE's other field */
    uint8_t extra_inputs;   /* number: ports after those of the operation */
    uint8_t extra_outputs;  /* number */
    uint8_t action;         /* action */
    uint8_t atomic;         /* number: the sem_code of an atomic that only a step applies */
    uint8_t reversed;       /* number: the atomic takes its last two sources in the other order */
    uint8_t tells_success;  /* number: it returns whether it swapped */
    uint8_t narrow;         /* number: the bytes in memory, if fewer than a register's */
    uint8_t extends;        /* number: a narrow load extends the sign */
    uint8_t stride;         /* number: the elements that a step of an offset skips, if it has two offsets */
    uint8_t unaligned;      /* number: in global memory it takes any address */
    uint8_t source_words;   /* number: of an atomic's or a copy's source, if that is in memory */
    uint8_t rotates;        /* number: its swizzle has the rotate and FFT modes */
    uint8_t zero_fill;    /* number: the low bits of the source's address count the bytes that are not read */
    uint8_t clears;       /* number: the instruction clears its source */
    uint8_t mbarrier;     /* mbarrier */
    uint8_t once;         /* number: it arrives once, whatever its operand */
    uint8_t drops;        /* number: its arrivals are not expected in later phases */
    uint8_t condition;    /* condition */
    uint8_t reduction;    /* tally */
    uint8_t convergent;   /* number: other threads take part, though no value crosses */
    uint8_t only_sinks;   /* number: a result that may be discarded has to be */
    uint8_t list_unit;    /* number: a list has this many eighths of `list_count` operands; 0 for any */
    uint8_t longest_list; /* number: if it may have more, as any power of two up to this */
    uint8_t tuning;       /* number: the `group` of what the target adds, or 0 */
    uint8_t fold;         /* fold */
    uint8_t atomic_count; /* number: of elements in memory, each of which the operation is applied to */
    uint8_t fragments;    /* fragments */
    uint8_t padded;       /* number: f16 fragments of A and B repeat, so as to fill eight registers */
    uint8_t selector;     /* number: of the lanes whose metadata counts. On AMD, of a part of a register */
    uint8_t blocks;       /* number: an MFMA's products, if it has several */
    uint8_t permutes_b;   /* number: it takes blgp */
    uint8_t cbsz;         /* number: with `selector` as abid */
    uint8_t blgp;         /* number */
    uint8_t negated_products; /* number: bit 0 for the even ones, and bit 1 for the odd ones */
    uint8_t addend_signs;     /* number: the gpusem_operand_flags of C */
    uint8_t a_by_columns;     /* number: for FRAGMENTS_QUADS */
    uint8_t b_by_rows;        /* number */
    uint8_t column_major;     /* number: of a matrix in memory */
    uint8_t tile;             /* tile_kind */
    uint8_t packed_bits;      /* number: 4 or 6, if each 16 bytes hold 16 such elements, which become bytes */
    uint8_t queue;            /* number: the gpusem_queue of its work, or that it commits or waits on */
    uint8_t commits;          /* number: it commits a group, besides what else it does */
    uint8_t multicast;        /* number */
    uint8_t masks_bytes;      /* number */
    uint8_t paired;           /* number: cta_group::2 */
    uint8_t walk;             /* walk */
    uint8_t map_field;        /* map_field */
    uint8_t packs_halves;     /* number: a register has the low halves of two columns of tensor memory */
    uint8_t mma_kind;         /* mma_kind */
    uint8_t stationary;       /* number: tcgen05.mma.ws */
    uint8_t shifts_a;         /* number */
    uint8_t has_k96;          /* number */
    uint16_t list_count;      /* number */
    uint8_t types[TABLE_ROLES]; /* where modifiers can change an operand's type: its index in `types` */
} meaning;

#endif
