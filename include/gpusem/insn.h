/* Instructions: building, printing and describing them. */
#ifndef GPUSEM_INSN_H
#define GPUSEM_INSN_H

#include <gpusem/form.h>

typedef struct gpusem_insn gpusem_insn;

typedef enum gpusem_operand_kind {
    GPUSEM_OPERAND_REGISTER = 0,
    GPUSEM_OPERAND_IMMEDIATE = 1,
    GPUSEM_OPERAND_SINK = 2,     /* a discarded result: PTX's `_` */
    GPUSEM_OPERAND_SPECIAL = 3,  /* such as %tid.x */
    GPUSEM_OPERAND_SYMBOL = 4,   /* the address of a variable, function or label */
    GPUSEM_OPERAND_CONSTANT = 5, /* in a bank: the name is "c[0x0][0x160]", and the value its offset */
    GPUSEM_OPERAND_ADDRESS = 6,  /* the name is "[R2.64+0x10]", and the value its offset */
    GPUSEM_OPERAND_TARGET = 7,   /* of a branch: the value is its address */
    GPUSEM_OPERAND_KEYWORD = 8,  /* such as "2D", "PR" or "offset:16"; "" for a setting that is left out */
} gpusem_operand_kind;

enum gpusem_operand_flags {
    GPUSEM_OPERAND_NEGATE = 1 << 0,   /* -a */
    GPUSEM_OPERAND_NOT = 1 << 1,      /* !p, or ~a */
    GPUSEM_OPERAND_ABSOLUTE = 1 << 2, /* |a|, before any negation */
    GPUSEM_OPERAND_REUSE = 1 << 3,    /* a.reuse, which changes no result */
    GPUSEM_OPERAND_EXTEND = 1 << 4,   /* sext(a): a selected part keeps its sign */
};

typedef struct gpusem_operand {
    size_t size;
    gpusem_operand_kind kind;
    uint32_t flags;       /* gpusem_operand_flags */
    const char *name;     /* NULL for an immediate, a sink or a target */
    const char *selector; /* a part of the register, without its dot: "b0", "h10". Or NULL */
    uint64_t value;       /* an immediate's bits, in the parameter's type; otherwise an added offset */
    /* gpusem_insn_build() ignores the members from here on. */
    uint32_t parameter; /* its index in the form: the operand's own, unless the form has a list */
    uint32_t index;     /* of a declared PTX register or symbol (module.h), or SASS's guard; otherwise 0 */
    uint32_t bits;      /* the width that a PTX register is declared with; otherwise 0 */
} gpusem_operand;

/* Builds an instruction from one statement, such as "@p fma.rn.f32 %f1, %f2, 0f3F800000, %f3;"
 * or "@P0 FFMA R1, R2, 1, R3 ;". Registers and labels need no declaration. If the operands are left out, as
 * in "fma.rn.f32", each is a register: in PTX named after its parameter, in SASS as in gpusem_insn_sample().
 */
GPUSEM_API gpusem_status gpusem_insn_parse(const gpusem_target *target, const char *text, gpusem_insn **insn,
                                           gpusem_error *error);

/* Builds the instruction that the bytes start with, in memory order. Branch targets count from its `address`.
 * An unknown or reserved encoding is GPUSEM_ERROR_UNKNOWN, and a target without encodings is unsupported. */
GPUSEM_API gpusem_status gpusem_insn_decode(const gpusem_target *target, const void *bytes, size_t size,
                                            uint64_t address, gpusem_insn **insn, gpusem_error *error);

/* Stores the encoding if it fits, and returns its size. 0 if there is none, or if the instruction came from
 * text that hides some of it: a descriptor, a symbol's value or a NaN's payload. SASS that was parsed from
 * text has control fields that wait on no scoreboard: the caller has to schedule it before it can run on a
 * GPU. */
GPUSEM_API size_t gpusem_insn_bytes(const gpusem_insn *insn, void *bytes, size_t capacity);

/* The address that it was decoded at, or that its listing gives; otherwise 0. */
GPUSEM_API uint64_t gpusem_insn_address(const gpusem_insn *insn);

/* Builds the PTX instruction behind an NVVM intrinsic, such as "llvm.nvvm.f2i.rm.ftz". The input slots
 * are the call's arguments in order, named a, b, c, e, f; the result is d. An overloaded intrinsic takes
 * LLVM's type suffix ("llvm.nvvm.fabs.v2f16"); without one it means its 32-bit form. An immediate argument
 * that selects the instruction is no slot but a suffix: "llvm.nvvm.idp2a.s.s.hi".
 *
 * Since 1.1, an AMD target takes names such as "llvm.amdgcn.fmed3.f32". There too the input slots start with
 * the call's arguments in order; "mode" follows if the instruction reads it. */
GPUSEM_API gpusem_status gpusem_insn_from_intrinsic(const gpusem_target *target, const char *name,
                                                    gpusem_insn **insn, gpusem_error *error);

/* The names of all NVVM intrinsics, sorted, by index from 0; NULL past the last. */
GPUSEM_API const char *gpusem_known_intrinsic(size_t index);

/* The same for the target's instruction set. The chip may lack the instructions of some. Since 1.1. */
GPUSEM_API const char *gpusem_target_intrinsic(const gpusem_target *target, size_t index);

typedef struct gpusem_insn_parts {
    size_t size;
    const gpusem_form *form;
    const char *const *modifiers; /* without their dots; layouts and state spaces in the text's order */
    size_t modifier_count;
    const gpusem_operand *operands; /* the explicit ones, or none to leave them out */
    size_t operand_count;
    const gpusem_operand *guard; /* a predicate register, or NULL */
} gpusem_insn_parts;

/* Builds an instruction without text. It copies what it needs from `parts`. */
GPUSEM_API gpusem_status gpusem_insn_build(const gpusem_target *target, const gpusem_insn_parts *parts,
                                           gpusem_insn **insn, gpusem_error *error);

/* Builds variant number `variant` of a form, for tools that walk the tables. Seed 0 gives plain registers
 * that differ from each other. Other seeds also pick selectors, negations and required immediates, which
 * change what is computed without being modifiers. */
GPUSEM_API gpusem_status gpusem_insn_sample(const gpusem_target *target, const gpusem_form *form,
                                            size_t variant, uint64_t seed, gpusem_insn **insn);

/* NULL is allowed. */
GPUSEM_API void gpusem_insn_free(gpusem_insn *insn);

/* The canonical text, without a semicolon. For SASS it is nvdisasm's. Parsing it gives the same instruction,
 * but for what gpusem_insn_bytes() says that text hides. */
GPUSEM_API const char *gpusem_insn_text(const gpusem_insn *insn);

GPUSEM_API const gpusem_form *gpusem_insn_form(const gpusem_insn *insn);

/* The target that it was built for. Since 1.1. */
GPUSEM_API const gpusem_target *gpusem_insn_target(const gpusem_insn *insn);

/* The modifiers, without their dots, by index from 0; NULL past the last. */
GPUSEM_API const char *gpusem_insn_modifier(const gpusem_insn *insn, size_t index);

/* The count includes implicit operands, which come last. */
GPUSEM_API size_t gpusem_insn_operand_count(const gpusem_insn *insn);

GPUSEM_API gpusem_status gpusem_insn_operand(const gpusem_insn *insn, size_t index, gpusem_operand *operand);

/* Whether there is a guard; if so, and `guard` is not NULL, fills it in. */
GPUSEM_API bool gpusem_insn_guard(const gpusem_insn *insn, gpusem_operand *guard);

typedef enum gpusem_rounding {
    GPUSEM_ROUND_NEAREST_EVEN = 0,
    GPUSEM_ROUND_TOWARD_ZERO = 1,
    GPUSEM_ROUND_DOWN = 2,
    GPUSEM_ROUND_UP = 3,
    GPUSEM_ROUND_NEAREST_AWAY = 4,
    GPUSEM_ROUND_STOCHASTIC = 5,
    GPUSEM_ROUND_BY_MODE = 6, /* a register decides */
} gpusem_rounding;

/* The flushing attributes have this value, instead of 0 or 1, where the MODE register decides. */
#define GPUSEM_BY_MODE 2

/* The unit or rate that an instruction takes up, after LLVM's classes for GCN. */
typedef enum gpusem_schedule {
    GPUSEM_SCHEDULE_VECTOR = 0,
    GPUSEM_SCHEDULE_QUARTER_RATE = 1,
    GPUSEM_SCHEDULE_FLOAT_FMA = 2,
    GPUSEM_SCHEDULE_DOUBLE = 3,
    GPUSEM_SCHEDULE_DOUBLE_ADD = 4,
    GPUSEM_SCHEDULE_SCALAR = 5,
    GPUSEM_SCHEDULE_BRANCH = 6,
    GPUSEM_SCHEDULE_BARRIER = 7,
    GPUSEM_SCHEDULE_SCALAR_MEMORY = 8,
    GPUSEM_SCHEDULE_VECTOR_MEMORY = 9,
    GPUSEM_SCHEDULE_SHARED_MEMORY = 10,
    GPUSEM_SCHEDULE_EXPORT = 11,
} gpusem_schedule;

typedef enum gpusem_grade {
    GPUSEM_GRADE_DESCRIBED = 0, /* operands, attributes and access sets only; no evaluation */
    GPUSEM_GRADE_BOUNDED = 1,   /* an approximation whose bits are unknown; evaluation rounds correctly */
    GPUSEM_GRADE_EXACT = 2,     /* the hardware's result, on the bits that gpusem_guaranteed() names */
} gpusem_grade;

typedef enum gpusem_evidence {
    GPUSEM_EVIDENCE_INFERRED = 0,  /* from compiler output, or from another chip */
    GPUSEM_EVIDENCE_SPECIFIED = 1, /* the vendor's manual or IEEE 754 fixes the result */
    GPUSEM_EVIDENCE_MEASURED = 2,  /* matches recordings from hardware */
} gpusem_evidence;

/* Unless a type is named, the answer is 0 or 1. */
typedef enum gpusem_attribute {
    GPUSEM_ATTRIBUTE_GRADE = 0,           /* gpusem_grade */
    GPUSEM_ATTRIBUTE_EVIDENCE = 1,        /* gpusem_evidence */
    GPUSEM_ATTRIBUTE_ISA_VERSION = 2,     /* the version that it needs on this target: 78 is PTX 7.8 */
    GPUSEM_ATTRIBUTE_ROUNDING = 3,        /* gpusem_rounding */
    GPUSEM_ATTRIBUTE_FTZ = 4,             /* it is marked flush-to-zero; the next two say what that does */
    GPUSEM_ATTRIBUTE_FLUSHES_INPUTS = 5,  /* subnormal inputs count as zero */
    GPUSEM_ATTRIBUTE_FLUSHES_RESULT = 6,  /* after rounding with an unbounded exponent */
    GPUSEM_ATTRIBUTE_SATURATES = 7,       /* to the integer range, to [0, 1], or to the finite range */
    GPUSEM_ATTRIBUTE_RELU = 8,            /* negative results become +0 */
    GPUSEM_ATTRIBUTE_SIGNED = 9,          /* of the first integer type in its name */
    GPUSEM_ATTRIBUTE_NAN_GIVES_ZERO = 10, /* float to integer; if not, NaN gives the top bit alone */
    GPUSEM_ATTRIBUTE_PROPAGATES_NAN = 11, /* float min and max: one NaN input makes the result NaN */
    GPUSEM_ATTRIBUTE_XORSIGN_ABS = 12,    /* float min and max: of magnitudes, with the signs' xor */
    GPUSEM_ATTRIBUTE_COMMUTABLE = 13,     /* the first two sources may be swapped, NaN payloads aside */
    GPUSEM_ATTRIBUTE_SIDE_EFFECTS = 14,   /* it matters even if none of its results is used */
    GPUSEM_ATTRIBUTE_MAY_LOAD = 15,       /* from memory, which SASS's constant banks are not */
    GPUSEM_ATTRIBUTE_MAY_STORE = 16,
    GPUSEM_ATTRIBUTE_BRANCH = 17,
    GPUSEM_ATTRIBUTE_CALL = 18,
    GPUSEM_ATTRIBUTE_RETURN = 19,
    GPUSEM_ATTRIBUTE_TERMINATOR = 20,    /* it ends a basic block */
    GPUSEM_ATTRIBUTE_BARRIER = 21,       /* it waits for other threads, or orders memory between them */
    GPUSEM_ATTRIBUTE_FALLS_THROUGH = 22, /* some thread may go on with the next instruction */
    GPUSEM_ATTRIBUTE_OPCODE = 23, /* SASS: bits 0 to 11, and bit 91 above them. GCN: its encoding's field */
    /* SASS's control fields, known only from an encoding. */
    GPUSEM_ATTRIBUTE_STALL = 24, /* 0 to 15 cycles */
    GPUSEM_ATTRIBUTE_YIELD = 25,
    GPUSEM_ATTRIBUTE_WRITE_BARRIER = 26, /* the scoreboard that counts its result, if any */
    GPUSEM_ATTRIBUTE_READ_BARRIER = 27,  /* the scoreboard that counts its sources, if any */
    GPUSEM_ATTRIBUTE_WAIT_MASK = 28,     /* a bit for each of the six scoreboards */
    GPUSEM_ATTRIBUTE_REUSE = 29,         /* a bit for each source */
    GPUSEM_ATTRIBUTE_CROSS_LANE = 30,    /* its result depends on other lanes, or on which lane it is in */
    GPUSEM_ATTRIBUTE_EARLY_CLOBBER = 31, /* GCN: its destination must not overlap a source */
    GPUSEM_ATTRIBUTE_SCHEDULE = 32,      /* GCN: gpusem_schedule */
    GPUSEM_ATTRIBUTE_MOVE = 33,          /* it only copies one register or constant, whole */
    /* It gives the same result wherever in the thread it stands: it has no guard and no effect, and reads
     * only constants, special registers that never change, EXEC and MODE. */
    GPUSEM_ATTRIBUTE_REMATERIALISABLE = 34,
    GPUSEM_ATTRIBUTE_CONVERGENT = 35, /* which threads run it together matters */
    /* Since 1.1. GCN: how many operations a wait leaves pending on that counter, if it waits for it. */
    GPUSEM_ATTRIBUTE_VMCNT = 36, /* gfx12's LOADcnt */
    GPUSEM_ATTRIBUTE_VSCNT = 37, /* gfx12's STOREcnt */
    GPUSEM_ATTRIBUTE_EXPCNT = 38,
    GPUSEM_ATTRIBUTE_LGKMCNT = 39,
    GPUSEM_ATTRIBUTE_SAMPLECNT = 40,
    GPUSEM_ATTRIBUTE_BVHCNT = 41,
    GPUSEM_ATTRIBUTE_DSCNT = 42,
    GPUSEM_ATTRIBUTE_KMCNT = 43,
} gpusem_attribute;

#define GPUSEM_NOT_APPLICABLE (-1)

/* GPUSEM_NOT_APPLICABLE if the question has no meaning for this instruction, or is unknown to this
 * release. */
GPUSEM_API int gpusem_insn_attribute(const gpusem_insn *insn, gpusem_attribute attribute);

#endif
