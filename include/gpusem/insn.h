/* Instructions: building, printing and describing them. */
#ifndef GPUSEM_INSN_H
#define GPUSEM_INSN_H

#include <gpusem/form.h>

typedef struct gpusem_insn gpusem_insn;

typedef enum gpusem_operand_kind {
    GPUSEM_OPERAND_REGISTER = 0,
    GPUSEM_OPERAND_IMMEDIATE = 1,
    GPUSEM_OPERAND_SINK = 2,    /* a discarded result: PTX's `_` */
    GPUSEM_OPERAND_SPECIAL = 3, /* such as %tid.x */
    GPUSEM_OPERAND_SYMBOL = 4,  /* the address of a variable or function */
} gpusem_operand_kind;

enum gpusem_operand_flags {
    GPUSEM_OPERAND_NEGATE = 1 << 0, /* -a */
    GPUSEM_OPERAND_NOT = 1 << 1,    /* !p */
};

typedef struct gpusem_operand {
    size_t size;
    gpusem_operand_kind kind;
    uint32_t flags;       /* gpusem_operand_flags */
    const char *name;     /* of a register or symbol; otherwise NULL */
    const char *selector; /* a part of the register, without its dot: "b0", "h10". Or NULL */
    uint64_t value;       /* an immediate's bits, in the parameter's type; otherwise an added offset */
} gpusem_operand;

/* Builds an instruction from one statement, such as "@p fma.rn.f32 %f1, %f2, 0f3F800000, %f3;".
 * Registers need no declaration. If the operands are left out, as in "fma.rn.f32", each is a register
 * named after its parameter. */
GPUSEM_API gpusem_status gpusem_insn_parse(const gpusem_target *target, const char *text, gpusem_insn **insn,
                                           gpusem_error *error);

/* Builds the PTX instruction behind an NVVM intrinsic, such as "llvm.nvvm.f2i.rm.ftz". The input slots
 * are the call's arguments in order, named a, b, c, e, f; the result is d. An overloaded intrinsic takes
 * LLVM's type suffix ("llvm.nvvm.fabs.v2f16"); without one it means its 32-bit form. An immediate argument
 * that selects the instruction is no slot but a suffix: "llvm.nvvm.idp2a.s.s.hi". */
GPUSEM_API gpusem_status gpusem_insn_from_intrinsic(const gpusem_target *target, const char *name,
                                                    gpusem_insn **insn, gpusem_error *error);

/* The names of all intrinsics, sorted, by index from 0; NULL past the last. */
GPUSEM_API const char *gpusem_known_intrinsic(size_t index);

typedef struct gpusem_insn_parts {
    size_t size;
    const gpusem_form *form;
    const char *const *modifiers; /* without their dots, in any order */
    size_t modifier_count;
    const gpusem_operand *operands; /* one for each explicit parameter, or none to leave them out */
    size_t operand_count;
    const gpusem_operand *guard; /* a predicate register, or NULL */
} gpusem_insn_parts;

/* Builds an instruction without text. It copies what it needs from `parts`. */
GPUSEM_API gpusem_status gpusem_insn_build(const gpusem_target *target, const gpusem_insn_parts *parts,
                                           gpusem_insn **insn, gpusem_error *error);

/* Builds variant number `variant` of a form, for tools that walk the tables. Seed 0 gives plain registers
 * named after the parameters. Other seeds also pick selectors, negations and required immediates, which
 * change what is computed without being modifiers. */
GPUSEM_API gpusem_status gpusem_insn_sample(const gpusem_target *target, const gpusem_form *form,
                                            size_t variant, uint64_t seed, gpusem_insn **insn);

/* NULL is allowed. */
GPUSEM_API void gpusem_insn_free(gpusem_insn *insn);

/* The canonical text, without a semicolon. Parsing it gives the same instruction. */
GPUSEM_API const char *gpusem_insn_text(const gpusem_insn *insn);

GPUSEM_API const gpusem_form *gpusem_insn_form(const gpusem_insn *insn);

/* The modifiers, without their dots, by index from 0; NULL past the last. */
GPUSEM_API const char *gpusem_insn_modifier(const gpusem_insn *insn, size_t index);

/* The operand of the form's parameter `index`. */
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
} gpusem_rounding;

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
} gpusem_attribute;

#define GPUSEM_NOT_APPLICABLE (-1)

/* GPUSEM_NOT_APPLICABLE if the question has no meaning for this instruction, or is unknown to this
 * release. */
GPUSEM_API int gpusem_insn_attribute(const gpusem_insn *insn, gpusem_attribute attribute);

#endif
