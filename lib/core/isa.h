/* What differs between instruction sets. The rest of the library reaches them through this alone. */
#ifndef LIB_CORE_ISA_H
#define LIB_CORE_ISA_H

#include "lib/core/insn.h"

#include <gpusem/operand.h>
#include <gpusem/reader.h>

enum {
    MAX_ACCESSES = MAX_OPERANDS + 16,
    MAX_SCANNED = 2 * TABLE_MAX_FIELDS,
    PLAIN_TABLE = 0xe8, /* for samples: the majority of three */
};

/* The start of each instruction set's reader. */
struct gpusem_reader {
    const gpusem_target *target;
};

/* Where a draft's operands stop fitting a variant. */
typedef struct misfit {
    size_t operand;     /* the first that does not fit; the operand count if some are missing */
    const char *why;    /* NULL if it is of the wrong kind */
    bool is_only_fault; /* every operand is of the right kind */
} misfit;

/* lib/isa/draft.h and lib/step/step.h have these. */
typedef struct draft draft;
typedef struct draft_operand draft_operand;
typedef struct step_state step_state;
typedef struct plain_action plain_action;

struct isa {
    const isa_tables *tables;
    bool words_may_recur; /* a repeated modifier fills another place, as in F64.F64 */

    /* The draft's spans point into the text. Columns count from the text's start, across line breaks. */
    gpusem_status (*parse)(const gpusem_target *target, const char *text, draft *written,
                           gpusem_error *error);
    /* For an operand that a caller gave as parts. */
    gpusem_status (*check_part)(const gpusem_target *target, const draft_operand *operand,
                                gpusem_error *error);
    /* These two are NULL if there are no encodings. */
    gpusem_status (*decode)(const void *bytes, size_t size, draft *written, variant *found,
                            gpusem_error *error);
    /* Decodes, and stores all accesses. Their count is SIZE_MAX if the bytes are refused. */
    size_t (*scan)(const gpusem_target *target, const void *bytes, size_t size, size_t *length,
                   gpusem_access *accesses);
    /* Fills in the operands, with any text in the draft's own room. */
    void (*sample)(draft *written, const variant *chosen, uint64_t seed);

    bool (*fits)(const draft *written, const variant *chosen, misfit *where);
    /* Leaves one checked operand for each parameter, and adds to the meaning what they decide. */
    gpusem_status (*complete)(draft *written, const variant *chosen, meaning *result, gpusem_error *error);
    void (*print)(writer *out, const draft *written, const variant *chosen);
    /* Derives the ports and slots, and may still change the meaning. */
    void (*connect)(gpusem_insn *insn, const draft *written);
    /* Stores all but the guard's, and counts them. */
    size_t (*list_accesses)(const gpusem_insn *insn, gpusem_access *accesses);
    /* Adds what only the instruction set knows of an operand: the parts of an address or a symbol. */
    void (*take_apart)(const gpusem_insn *insn, size_t index, gpusem_operand_parts *parts);

    /* Answers the attributes that are fields of the encoding. NULL if there is none. */
    int (*field)(const gpusem_insn *insn, gpusem_attribute attribute);

    /* Steps an instruction that has an action. */
    void (*act)(step_state *step);
    /* Describes the action if it is plain, and otherwise leaves its kind at PLAIN_NONE. The step has only an
     * instruction, and a warp of zeros. */
    void (*describe_action)(const step_state *step, plain_action *plain);

    /* Of a module's symbol, in a function whose frame starts there. NULL without modules. */
    uint64_t (*symbol_address)(const gpusem_module *module, uint32_t index, uint64_t frame, uint32_t rank);

    /* NULL if memory runs out. */
    gpusem_reader *(*open_reader)(gpusem_read_function *read, void *context);
    gpusem_status (*read_next)(gpusem_reader *reader, gpusem_insn **insn, gpusem_error *error);
    void (*free_reader)(gpusem_reader *reader);
};

extern const isa gpusem_ptx_isa, gpusem_sass_isa, gpusem_gcn_isa;

#endif
