/* What surrounds an operation: operand modifiers, SDWA selections, DPP and other moves between lanes.
 * As with vocabulary.h, this only describes them, and each engine has its own code for them. */
#ifndef SEM_OPERANDS_H
#define SEM_OPERANDS_H

#include "semantics/vocabulary.h"

enum {
    SEM_MAX_LANES = 64,
    SEM_MAX_OPERANDS = 32, /* sources, or results */
};

typedef struct bit_field {
    uint8_t first;
    uint8_t width; /* 0 if there is no such field */
} bit_field;

enum sem_modifier {
    /* Of a source, in the order in which they apply. */
    SEM_MODIFIER_LANES_BELOW = 1 << 0,  /* the mask of the lanes below this one, as for v_mbcnt */
    SEM_MODIFIER_IS_ZERO = 1 << 1,      /* 1 if the register is zero: VCCZ and EXECZ. Then the selection */
    SEM_MODIFIER_SIGN_EXTEND = 1 << 2,  /* of the selected part. A result takes this too */
    SEM_MODIFIER_BOTH_HALVES = 1 << 3,  /* the low half of the selected part goes to both: .H0_H0, .H1_H1 */
    SEM_MODIFIER_SWAP_HALVES = 1 << 15, /* .LO_HI, or op_sel:[1] with op_sel_hi:[0] */
    SEM_MODIFIER_ABSOLUTE = 1 << 4,
    SEM_MODIFIER_NEGATE = 1 << 5,
    SEM_MODIFIER_KEEPS_NAN_SIGN = 1 << 6, /* ABSOLUTE and NEGATE leave an f64 NaN as it is */
    SEM_MODIFIER_NEGATE_HIGH = 1 << 7,    /* negates the high one of two halves: .NP, neg_hi */
    SEM_MODIFIER_INVERT = 1 << 8,         /* every bit. A result takes this too */
    SEM_MODIFIER_PREDICATE_MASK = 1 << 9, /* a true predicate becomes all ones */
    SEM_MODIFIER_ALL_ONES = 1 << 10,      /* all ones, whatever the register holds */

    /* Of a result. */
    SEM_MODIFIER_FROM_SOURCE = 1 << 11,     /* a copy of a source: the old EXEC, or the old memory */
    SEM_MODIFIER_NOT_ZERO = 1 << 12,        /* 1 if the value is not zero, as SCC often is */
    SEM_MODIFIER_PRESERVE = 1 << 13,        /* the old value stays outside the selected part */
    SEM_MODIFIER_CLEARS_INACTIVE = 1 << 14, /* a lane mask gets zeros for the inactive lanes */
};

/* How a register or an immediate becomes a source of the operation, or a result gets to its register. */
typedef struct sem_operand {
    /* Of a source: an immediate, or an offset from a register or a symbol. An offset has no modifiers. */
    uint64_t value;
    uint16_t modifiers; /* sem_modifier */
    bit_field select;   /* the part of the register; with a width of 0, all from its first bit up */
    /* The part of the value. A source that packs several arguments gives one of them, after its modifiers. A
     * result that is wider than its register gives one part. */
    bit_field field;
    uint8_t float_bits; /* of each float that ABSOLUTE and NEGATE apply to; 0 for an integer */
    uint8_t floats;
    uint8_t from; /* of a result: the operation's output, or with FROM_SOURCE the source */
} sem_operand;

/* The width of a half for BOTH_HALVES, SWAP_HALVES and NEGATE_HIGH. */
static inline unsigned sem_half_bits(const sem_operand *operand)
{
    return operand->float_bits == 32 ? 32 : 16;
}

/* How an instruction depends on other lanes. */
enum sem_crossing {
    SEM_CROSSING_NONE,
    SEM_CROSSING_WARP,     /* the operation or the step handles the other lanes, not the operands */
    SEM_CROSSING_POSITION, /* v_mbcnt: the result depends on the lane's number */
    SEM_CROSSING_DPP,      /* one source comes from the lane that a sem_dpp names */
    /* A lane whose sem_dpp names a lower lane swaps its first source with that lane's second. */
    SEM_CROSSING_SWAP,
    SEM_CROSSING_FIRST,   /* v_readfirstlane: reads the first active lane, or else lane 0 */
    SEM_CROSSING_READ,    /* v_readlane: reads a named lane, active or not */
    SEM_CROSSING_WRITE,   /* v_writelane: only a named lane is written, active or not */
    SEM_CROSSING_ACTIVE,  /* the last input has no operand, and is the active lanes of the warp */
    SEM_CROSSING_MEMBERS, /* the last input is the active lanes that its member mask names */
};

/* A row is 16 lanes, and a bank is every fourth quad. */
enum sem_dpp_kind {
    SEM_DPP_QUAD_PERM,
    SEM_DPP_ROW_SHL,
    SEM_DPP_ROW_SHR,
    SEM_DPP_ROW_ROR,
    SEM_DPP_WAVE_SHL,
    SEM_DPP_WAVE_ROL,
    SEM_DPP_WAVE_SHR,
    SEM_DPP_WAVE_ROR,
    SEM_DPP_ROW_MIRROR,
    SEM_DPP_ROW_HALF_MIRROR,
    SEM_DPP_ROW_BCAST15,
    SEM_DPP_ROW_BCAST31,
    SEM_DPP_ROW_SHARE,
    SEM_DPP_ROW_XMASK,
    SEM_DPP_EIGHT,      /* dpp8 */
    SEM_DPP_OTHER_ROW,  /* the same place in the other row of its pair */
    SEM_DPP_OTHER_HALF, /* of a wave of 64 */
    /* The source `lane` has a place in the row. With `high_lanes`, the two have four bits for each lane of a
     * row. */
    SEM_DPP_SELECT_IN_ROW,
    SEM_DPP_SELECT_ACROSS_ROWS,
};

typedef struct sem_dpp {
    uint8_t kind; /* sem_dpp_kind */
    uint8_t row_mask, bank_mask;
    bool fetches_inactive; /* a source lane need not be active */
    bool bound_ctrl; /* a lane with no active source lane reads zero. Without it, that lane is not written */
    /* A row's count or mask, or two bits for each lane of a quad, or three for each of eight. */
    uint32_t argument;
} sem_dpp;

/* An instruction's cross-lane controls and implicit sources. The numbers index its sources. */
typedef struct sem_wave {
    uint8_t lanes; /* of one of AMD's waves. Further lanes are another wave */
    uint8_t moved; /* a bit for each source that comes from another lane */
    /* These come after the operation's inputs. 0 means that there is none. */
    uint8_t old;  /* the first result's former value */
    uint8_t lane; /* for SEM_CROSSING_READ and SEM_CROSSING_WRITE, and the DPP kinds that select */
    uint8_t high_lanes;
    uint8_t mode; /* AMD's MODE register, which is the last */
    sem_dpp dpp;
} sem_wave;

#endif
