/* The data that the generator emits from the .tbl files. docs/tables.md describes their language. */
#ifndef TABLES_TABLES_H
#define TABLES_TABLES_H

#include "tables/architecture.h"
#include "tables/link.h"
#include "tables/meaning.h"

enum {
    TABLE_MAX_SUFFIXES = 16,
    TABLE_MAX_FIELDS = 16,
    TABLE_MAX_FORMATS = 64,
    TABLE_ORDERS = 4,
    NO_LIST = UINT8_MAX,
};

/* Bit i stands for target i of the instruction set. */
typedef uint64_t target_set;

enum literal_kind {
    LITERAL_INTEGER = 1,
    LITERAL_SINGLE = 2,
    LITERAL_DOUBLE = 4,
};

struct gpusem_type {
    char name[TABLE_NAME_SIZE];
    uint8_t kind; /* gpusem_type_kind */
    uint16_t bits;
    uint8_t element; /* sem_type */
    uint8_t elements;
    uint8_t literals;  /* literal_kind */
    bool is_lane_mask; /* a predicate that takes a bit for each lane in scalar registers */
};

/* The 128 bits of an instruction, low word first. */
typedef struct encoding {
    uint64_t words[2];
} encoding;

typedef struct table_bits {
    encoding mask, value;
} table_bits;

/* One value of a field, and what it means. The generator reads the comments as it does those of sem_op. */
typedef struct table_name {
    table_link text;      /* none if the value is refused */
    bit_field bits;       /* the part of a register that it selects, or a counter's bits in s_waitcnt */
    bit_field top_bits;   /* more of that counter's, which are above those */
    uint8_t gradients;    /* number: of an image: the coordinates that have them */
    uint8_t is_idle;      /* number: setting this register or sending this message changes nothing here */
    uint8_t clock_word;   /* number: this register or answer is a clock, from its first or its second word */
    uint8_t counter;      /* counter */
    uint8_t fills_both;   /* number: that part stands for both halves */
    uint8_t negates_high; /* number: the high half is negated, after any swap */
    uint8_t negates_low;  /* number */
    uint8_t swaps;        /* number: the halves change places */
    uint8_t is_unknown;   /* number: what it does to a value is not known */
    uint8_t needs_base;   /* number: it cannot be that of RZ beside a uniform register */
    uint8_t shows_zero;   /* number: it is printed with RZ beside a uniform register */
    uint8_t shift;        /* number: of an address's base register, to the left */
    uint8_t changes;      /* number: a special register changes by itself */
    uint8_t dimensions;   /* number: of a texture */
    uint8_t is_array;     /* number: a texture takes an array index */
    uint8_t has_stream;   /* number: a message takes a stream's number */
    uint8_t power;        /* sem_power: of an output modifier */
    uint8_t dpp;          /* sem_dpp_kind */
    uint8_t transposes_a; /* number: of the matrices behind descriptors */
    uint8_t transposes_b; /* number */
    uint8_t negates_a;    /* number */
    uint8_t negates_b;    /* number */
} table_name;

enum field_kind {
    FIELD_REGISTER,
    FIELD_NUMBER,   /* `at` with `second` above it, or else the signed `offset` */
    FIELD_KEYWORD,  /* the name of `at` */
    FIELD_TARGET,   /* `offset` from the next instruction */
    FIELD_CONSTANT, /* bank `second`, at register `at` + `offset` */
    FIELD_ADDRESS,  /* register `at` + uniform register `second` + `offset` */
    FIELD_BLOCK,    /* uniform registers from `at`, and an `offset`, in brackets after a `label` */
    FIELD_CODED,    /* a register or a constant by its code in `at`; with no bits, the register `omitted` */
    FIELD_SETTING,  /* a named field after the operands */
};

enum field_flags {
    FIELD_IS_OPTIONAL = 1 << 0, /* not printed if it is the constant register, or the number `omitted` */
    FIELD_IS_NOT = 1 << 1,      /* the bit `neg` inverts an integer */
    FIELD_IS_SIGNED = 1 << 2,
    FIELD_IS_IDLE = 1 << 3,   /* the result is known only if it has the value that would be left out */
    FIELD_IS_SPREAD = 1 << 4, /* a predicate that the operation takes as a word of ones or zeros */
    FIELD_IS_TOP = 1 << 5,    /* it gets the high word of the result */
    FIELD_IS_HALVES = 1 << 6,
    FIELD_IS_PAIR = 1 << 7,      /* `second` is two registers */
    FIELD_IS_SET = 1 << 8,       /* printed as the numbers of its set bits */
    FIELD_IS_QUAD = 1 << 9,      /* printed as four names */
    FIELD_IS_REAL = 1 << 10,     /* if it has registers, it may not be the constant one */
    FIELD_IS_TERSE = 1 << 11,    /* an address that is printed without a URZ */
    FIELD_IS_SPACED = 1 << 12,   /* a constant that is printed with a blank between its brackets */
    FIELD_IS_INDIRECT = 1 << 13, /* M0 is added to the register's number */
    FIELD_IS_RETURNS = 1 << 14,  /* it is written only under glc */
    FIELD_IS_PARTIAL = 1 << 15,
    FIELD_IS_DATA = 1 << 16, /* of scalar memory, so neither M0 nor EXEC */
    FIELD_IS_FOLLOWER =
        1 << 17,                /* its descriptor is the register after `second`, which another operand has */
    FIELD_IS_KEEPS = 1 << 26,   /* a result that leaves the rest of its register as it was */
    FIELD_IS_FOR_GDS = 1 << 27, /* it is read only under gds */
    FIELD_IS_SHOWN = 1 << 18,   /* optional in text, but always printed */
    FIELD_IS_DESCRIPTOR = 1 << 19, /* `second` is a descriptor */
    FIELD_IS_REPEATED = 1 << 20,
    FIELD_IS_FALSE = 1 << 21,   /* a predicate that is idle as !PT */
    FIELD_IS_OUTSIDE = 1 << 22, /* its part is printed after the bars of a magnitude */
};

/* What a coded operand may be. */
enum takes {
    TAKES_VECTOR = 1,
    TAKES_SCALAR = 2,
    TAKES_STATUS = 4, /* VCCZ, EXECZ or SCC */
    TAKES_INLINE = 8,
    TAKES_LITERAL = 16,
    TAKES_LDS = 32,
    TAKES_ACCUMULATOR = 64, /* its vector registers are always the accumulators */
    TAKES_M0 = 128,         /* and no other scalar register */
    TAKES_NULL = 256,       /* only as a kind: a field takes it where it takes scalar registers */
};

/* How a number or a setting is spelt. A setting starts with its name and a colon, unless it is bare or a
 * flag. */
enum style {
    STYLE_HEX,
    STYLE_DECIMAL,
    STYLE_SMALL,   /* like an inline constant where one would do, and else in hex */
    STYLE_LITERAL, /* in hex, in the word after the instruction */
    STYLE_SMALL_LITERAL,
    STYLE_FLAG,
    STYLE_NAMED,
    STYLE_BARE,
    STYLE_DPP,
    STYLE_WAITS,
    STYLE_HWREG,
    STYLE_MESSAGE,
    STYLE_INDEX_MODE,
    STYLE_ATTRIBUTE,
    STYLE_SWIZZLE,
    STYLE_FORMAT,
    STYLE_UNIFIED_FORMAT,
    STYLE_LIST,         /* a 0 or 1 for each bit, as of op_sel */
    STYLE_LANES,        /* of dpp8 */
    STYLE_TRUTH_TABLE,  /* in decimal up to 10, and then in hex */
    STYLE_DEPENDENCIES, /* counters, as of s_waitcnt */
    STYLE_DELAY,
    STYLE_VERSION,
    STYLE_MESSAGE_ID, /* a message without an operation or a stream */
    STYLE_HINT,       /* named, and under a scope perhaps otherwise: those names are at 8 times the scope */
};

/* What decides an operand's register count, besides its type. */
enum counted {
    COUNTED_BY_TYPE,
    COUNTED_BUFFER_DATA,
    COUNTED_BUFFER_ADDRESS,
    COUNTED_IMAGE_DATA,
    COUNTED_IMAGE_ADDRESS,
    COUNTED_BY_LANES,
    COUNTED_BY_DIMENSION,    /* an image address from gfx10 */
    COUNTED_IMAGE_LIST,      /* the same, in registers that need not be neighbours */
    COUNTED_GLOBAL_ADDRESS,  /* a pair, unless there is a scalar base */
    COUNTED_SCRATCH_ADDRESS, /* one, unless there is a scalar base */
    COUNTED_BY_CBSZ,         /* 32 elements of the type that this setting names */
    COUNTED_BY_BLGP,
};

/* Where an operand sits in the encoding. A single bit is 0 if there is none. */
typedef struct table_field {
    table_link names; /* by value: of a keyword, or of a register's parts */
    table_link label; /* of a block, such as gdesc */
    uint32_t name_count;
    uint32_t flags; /* field_flags */
    uint8_t kind;   /* field_kind */
    bit_field at, offset, second, part;
    uint8_t scale; /* of a number or an offset */
    uint8_t neg, abs, reuse;
    uint8_t part_top; /* a further bit of `part`, above the others */
    uint8_t skipped;  /* added to the number of its first access */
    uint8_t shown;    /* a descriptor is printed only if this bit is set */
    uint8_t inverse;  /* xor-ed into a register's number */
    uint8_t omitted;
    uint8_t extend;      /* the bit that extends a selected part with its sign */
    uint8_t takes;       /* takes */
    uint8_t style;       /* style */
    uint8_t counted;     /* counted */
    uint8_t accumulator; /* the bit that makes a vector register an accumulator */
    uint8_t scalar;      /* with this bit the code is a scalar's; without, a vector register's or else VCC */
    uint8_t half;        /* the bit that picks the high half. It may be the top one of a register's number */
    uint8_t opposite;    /* the inverse of this bit is the lowest one of the register's number */
    uint8_t off;         /* the code that stands for `off` */
    uint8_t allowed;     /* of a list: the entries that may be 1, if not all */
    uint8_t addresses;   /* of an image's list: the most that it has */
} table_field;

enum argument_kind {
    ARGUMENT_PLAIN,
    ARGUMENT_CONSTANT,    /* the number `part.first`; an output goes nowhere */
    ARGUMENT_LANES_BELOW, /* a part of the mask of the lanes below this one */
    ARGUMENT_SIZE,        /* of the field that a hardware register's operand names */
    /* Outputs that the operation does not have. */
    ARGUMENT_ANY,   /* whether the first output is not zero */
    ARGUMENT_AGAIN, /* the first output */
    ARGUMENT_SECOND_INPUT,
};

/* Ties an operand, or a part of it, to an input or output of the operation. */
typedef struct table_argument {
    uint8_t parameter;
    uint8_t kind; /* argument_kind */
    bit_field part;
    bool inverts;
} table_argument;

/* A row's inputs and outputs are its parameters' indices, or these. */
enum port_source {
    PORT_ZERO = 0xfd,
    PORT_NEGATION = 0xfe, /* 1 for a negated integer source that has only been inverted so far */
    PORT_END = 0xff,
};

/* A word that can follow a mnemonic. */
typedef struct table_word {
    table_link text;
    table_link type; /* none for a modifier */
    bool repeatable;
    uint8_t ordered; /* from 1, a class of words that keep their order and may stand twice */
} table_word;

/* Sets one byte of a meaning. */
typedef struct table_patch {
    uint8_t offset;
    uint8_t value;
} table_patch;

typedef struct table_choice {
    target_set targets;
    table_link word;
    table_link patches;
    uint8_t patch_count;
    uint8_t isa_version;
    table_link bits; /* none if it has none of its own */
} table_choice;

/* One position in a row's spelling. */
typedef struct table_suffix {
    table_link choices;
    uint8_t choice_count;
    bool optional;
    bool names_form; /* one fixed word, which is part of the form's name */
    bool is_hint;    /* it changes no result and no access, so it makes no further variants */
} table_suffix;

/* A set of a form's variants: every combination of one choice per suffix. */
typedef struct table_row {
    target_set targets;
    table_link meaning;
    table_link suffixes; /* to links */
    uint8_t suffix_count;
    uint8_t isa_version;
    uint8_t joined; /* how many suffixes have to be written first, and in order */
    /* These lead nowhere without an encoding. The mask has the bits that no operand or modifier takes; the
     * value also has those of each modifier that is left out. */
    table_link bits;
    table_link inputs; /* port_source */
    table_link outputs;
    table_link arguments; /* of an AMD row, in their place: the inputs, then the outputs */
} table_row;

/* The punctuation around an operand. */
enum layout_flags {
    LAYOUT_OPENS = 1,  /* `{` before it */
    LAYOUT_CLOSES = 2, /* `}` after it */
    LAYOUT_BAR = 4,    /* `|` before it, or in SASS a space, in place of a comma */
    LAYOUT_OPENS_ADDRESS = 8,
    LAYOUT_CLOSES_ADDRESS = 16,
    LAYOUT_OPENS_LIST = 32, /* `(` */
    LAYOUT_CLOSES_LIST = 64,
};

enum selector_class {
    SELECTOR_NONE,
    SELECTOR_PART,      /* b0 to b3, h0, h1 */
    SELECTOR_HALVES,    /* h00 to h33 */
    SELECTOR_BYTES,     /* b0000 to b7777 */
    SELECTOR_HALF_MASK, /* h0, h1, h10 */
    SELECTOR_BYTE_MASK, /* b0, b1, b10 ... b3210 */
    SELECTOR_UNIFIED,   /* after an address */
};

enum trait {
    TRAIT_LOADS = EFFECT_LOAD, /* an address with neither of these has the effects of its row */
    TRAIT_STORES = EFFECT_STORE,
    TRAIT_TABLE = 4,   /* the immediate is the operation's `table`, not an input */
    TRAIT_VALUE = 8,   /* what is at the address is an input */
    TRAIT_ASIDE = 16,  /* it is no input */
    TRAIT_BRACES = 32, /* it may stand with or without braces */
    TRAIT_OR_PREDICATE = 64,
    TRAIT_BITS = 128, /* an integer constant stands for its bits */
    TRAIT_ANY_WIDTH = 256,
};

typedef struct table_run {
    target_set targets;
    int64_t first, last, step;
} table_run;

/* What an operand may be as a constant. */
typedef struct table_values {
    table_link name;
    table_link runs;
    size_t run_count;
} table_values;

/* What an operand is to the code that looks for it. Each comment starts with its name in the tables. The
 * first TABLE_ROLES are in the order of a meaning's `types`. */
enum role {
    ROLE_NONE,
    ROLE_D,                /* d: the result */
    ROLE_A,                /* a: the first source, or an address */
    ROLE_B,                /* b */
    ROLE_C,                /* c */
    ROLE_E,                /* e: a fourth source, or a second result or address */
    ROLE_PREDICATE,        /* p: a predicate that is read */
    ROLE_PREDICATE_RESULT, /* u */
    ROLE_TARGET,           /* t: of a branch */
    ROLE_LANE,             /* n: the one that is read or written */
    ROLE_RESOURCE,         /* r: a buffer's descriptor */
    ROLE_SCALAR_OFFSET,    /* o */
    ROLE_WAITS,            /* w: s_waitcnt's counters */
    ROLE_EXEC,             /* exec */
    ROLE_MODE,             /* mode */
    ROLE_SCC,              /* scc */
    ROLE_VCC,              /* vcc */
    ROLE_ADDR64,           /* addr64 */
    ROLE_BANK_MASK,        /* bank_mask */
    ROLE_BOUND_CTRL,       /* bound_ctrl */
    ROLE_CLAMP,            /* clamp */
    ROLE_DMASK,            /* dmask */
    ROLE_DST_SEL,          /* dst_sel */
    ROLE_DST_UNUSED,       /* dst_unused */
    ROLE_GDS,              /* gds */
    ROLE_GLC,              /* glc */
    ROLE_IDXEN,            /* idxen */
    ROLE_OFFEN,            /* offen */
    ROLE_OFFSET,           /* offset */
    ROLE_OFFSET0,          /* offset0 */
    ROLE_OFFSET1,          /* offset1 */
    ROLE_OMOD,             /* omod */
    ROLE_ROUTE,            /* route */
    ROLE_ROW_MASK,         /* row_mask */
    ROLE_SRC0_SEL,         /* src0_sel */
    ROLE_SRC1_SEL,         /* src1_sel */
    ROLE_TFE,              /* tfe */
    ROLE_F,                /* f: a, b and c of a dual instruction's second half, whose result is e */
    ROLE_G,                /* g */
    ROLE_H,                /* h */
    ROLE_IMMEDIATE,        /* i: a scalar load's offset, or a truth table */
    ROLE_A16,              /* a16 */
    ROLE_ABID,             /* abid */
    ROLE_INDEX_KEY,        /* index_key */
    ROLE_NEG,              /* neg */
    ROLE_BITOP3,           /* bitop3 */
    ROLE_BLGP,             /* blgp */
    ROLE_BYTE_SEL,         /* byte_sel */
    ROLE_CBSZ,             /* cbsz */
    ROLE_D16,              /* d16 */
    ROLE_DIM,              /* dim */
    ROLE_DPP8,             /* dpp8 */
    ROLE_FI,               /* fi */
    ROLE_FLAT_SCRATCH,     /* flat_scratch */
    ROLE_LIST,             /* l: an image's addresses, or a literal */
    ROLE_LWE,              /* lwe */
    ROLE_NEG_HI,           /* neg_hi */
    ROLE_NEG_LO,           /* neg_lo */
    ROLE_OP_SEL,           /* op_sel */
    ROLE_OP_SEL_HI,        /* op_sel_hi */
    ROLE_SC0,              /* sc0 */
    ROLE_SCOPE,            /* scope */
    ROLE_TH,               /* th */
};

typedef struct table_parameter {
    table_link name;
    table_link type;
    uint16_t flags;        /* gpusem_parameter_flags */
    uint16_t traits;       /* trait */
    uint8_t role;          /* role */
    uint8_t layout;        /* layout_flags */
    unsigned selector : 4; /* selector_class */
    unsigned file : 4;     /* gpusem_register_file */
    uint8_t space;         /* of an address, unless it is that of the row */
    uint8_t values;        /* from 1, what it may be as a constant; 0 for anything */
    table_link field;      /* none without an encoding */
} table_parameter;

struct gpusem_form {
    table_link mnemonic;
    table_link name;
    table_link syntax;
    table_link types; /* to links, of which the last is none */
    table_link parameters;
    table_link rows;
    target_set targets;
    uint32_t id;
    uint8_t parameter_count;
    uint8_t explicit_count;
    uint8_t row_count;
    uint8_t list; /* the parameter that takes several operands, or NO_LIST */
};

/* The structs that are looked up by name lead with its link, and their arrays are sorted by it. */
typedef struct table_mnemonic {
    table_link text;
    table_link forms;
    uint16_t form_count;
} table_mnemonic;

typedef struct table_special {
    table_link name;
    table_link type;
    target_set targets;
    uint8_t narrowest; /* in bits */
    bool changes;      /* by itself */
    uint8_t role;      /* gpusem_special_role */
    uint8_t axis;
    uint16_t offset; /* of a driver's constant, in bank 0 */
} table_special;

typedef struct table_tuning {
    target_set targets;
    table_link patches;
    uint8_t patch_count;
    uint8_t group;
} table_tuning;

typedef struct table_enumerator {
    table_link enumeration;
    table_link name;
    table_link modifier; /* or a piece of one between `::`; none if it has none */
    table_link owner;    /* what the names of the forms with those modifiers start with */
    uint32_t value;
} table_enumerator;

typedef struct table_intrinsic {
    table_link name;
    table_link text;
} table_intrinsic;

typedef struct table_bound {
    uint8_t group;
    uint8_t measure; /* gpusem_bound_measure */
    double error, from, to;
} table_bound;

/* The rows in the order of their opcodes, which are the low 12 bits, or a format's with its index above them.
 */
typedef struct table_opcode {
    uint16_t opcode;
    uint16_t form;
    uint16_t row;
} table_opcode;

enum {
    FORMAT_OPCODE_BITS = 10
};

/* The fixed bits of a format in the first word. */
typedef struct table_format {
    target_set targets;
    uint32_t mask, value;
    bit_field opcode;
    bit_field opcode_top; /* more of it, which the index of opcodes does not use */
} table_format;

/* Another name of a target, without its instruction set. */
typedef struct table_alias {
    table_link name;
    size_t target;
} table_alias;

typedef struct isa_tables {
    const char *name; /* such as "ptx" */
    const architecture *targets;
    size_t target_count;
    const gpusem_form *forms;
    size_t form_count;
    const table_mnemonic *mnemonics;
    size_t mnemonic_count;
    const table_word *words;
    size_t word_count;
    const table_special *specials;
    size_t special_count;
    const table_special *driver_constants;
    size_t driver_constant_count;
    const table_intrinsic *intrinsics;
    size_t intrinsic_count;
    const table_bound *bounds;
    size_t bound_count;
    const gpusem_type *types;
    const table_opcode *opcodes;
    size_t opcode_count;
    const table_format *formats;
    size_t format_count;
    const table_alias *aliases;
    size_t alias_count;
    const table_values *values;
    const table_tuning *tunings;
    size_t tuning_count;
    const table_enumerator *enumerators;
    size_t enumerator_count;
} isa_tables;

extern const isa_tables gpusem_ptx_tables, gpusem_sass_tables, gpusem_gcn_tables;

#endif
