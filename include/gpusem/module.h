/* A whole PTX file, with its names resolved. A module is immutable, and owns its instructions.
 *
 * An operand's `index` (insn.h) is its symbol's, or its register's within the function. Registers are
 * numbered in words of 32 bits, of which a wide one takes several. Predicates are numbered apart, and CC.CF
 * is the first. */
#ifndef GPUSEM_MODULE_H
#define GPUSEM_MODULE_H

#include <gpusem/access.h>
#include <gpusem/reader.h>

typedef struct gpusem_module gpusem_module;

/* The generic addresses at which other spaces appear, each for 4 GiB; 0 where one does not. Any other generic
 * address is a global one. This struct will not grow. */
typedef struct gpusem_windows {
    uint64_t shared;
    uint64_t local;
    uint64_t constant;
    uint64_t parameters;
} gpusem_windows;

typedef struct gpusem_module_options {
    size_t size;
    uint64_t global_base;   /* the address of the first .global variable */
    gpusem_windows windows; /* for initial values that are generic addresses */
} gpusem_module_options;

/* Stops at the first error, which has the file's line and column. Every name has to be declared. `options`
 * may be NULL. */
GPUSEM_API gpusem_status gpusem_module_read(const gpusem_target *target, const gpusem_module_options *options,
                                            gpusem_read_function *read, void *context, gpusem_module **module,
                                            gpusem_error *error);

/* NULL is allowed. */
GPUSEM_API void gpusem_module_free(gpusem_module *module);

/* Addresses count instructions from 1; NULL past the last. A body that could run off its end gets a `ret`.
 * Registers and constants cross a call by added st.param and ld.param, on added .param variables. */
GPUSEM_API const gpusem_insn *gpusem_module_insn(const gpusem_module *module, uint64_t address);

typedef enum gpusem_symbol_kind {
    GPUSEM_SYMBOL_VARIABLE = 0,
    GPUSEM_SYMBOL_KERNEL = 1,
    GPUSEM_SYMBOL_FUNCTION = 2,
    GPUSEM_SYMBOL_LABEL = 3,
    GPUSEM_SYMBOL_LIST = 4, /* of branch or call targets, or a prototype */
} gpusem_symbol_kind;

#define GPUSEM_NO_SYMBOL UINT32_MAX

/* A variable's address is in its state space. Those of local variables and of a function's parameters count
 * from the start of a frame in local memory. A callee's frame follows its caller's and starts with its
 * results and parameters, which is where the caller's .param variables for that call are. Every array of
 * dynamic shared memory is at the kernel's `shared_bytes`. */
typedef struct gpusem_symbol {
    size_t size;
    const char *name;
    gpusem_symbol_kind kind;
    gpusem_space space;
    uint32_t owner; /* the kernel or function that declares it, or GPUSEM_NO_SYMBOL */
    bool is_defined;
    bool is_in_frame;
    uint64_t address;    /* of a variable, or of an instruction */
    uint64_t length;     /* in bytes, or in instructions */
    const void *initial; /* `length` bytes, or NULL */
    /* Of a kernel or function. */
    uint32_t registers; /* in words */
    uint32_t predicates;
    uint64_t frame_bytes;
    uint64_t parameter_bytes;
    uint64_t shared_bytes;
    /* Since 1.1: a kernel's .reqnctapercluster, or zeros; and its .blocksareclusters. */
    uint32_t cluster[3];
    bool counts_clusters;
} gpusem_symbol;

/* In the order of the file, by index from 0; GPUSEM_END past the last. */
GPUSEM_API gpusem_status gpusem_module_symbol(const gpusem_module *module, size_t index,
                                              gpusem_symbol *symbol);

/* The index of the symbol with this name that has no owner, or GPUSEM_NO_SYMBOL. */
GPUSEM_API uint32_t gpusem_module_find(const gpusem_module *module, const char *name);

/* The address of a label in a .branchtargets list, by index from 0; 0 past the last. Since 1.1. */
GPUSEM_API uint64_t gpusem_module_branch_target(const gpusem_module *module, uint32_t list, size_t index);

/* The source line of an instruction, from .loc and .file. False if they do not say. Since 1.1. */
GPUSEM_API bool gpusem_module_source(const gpusem_module *module, uint64_t address, const char **path,
                                     uint32_t *line);

#endif
