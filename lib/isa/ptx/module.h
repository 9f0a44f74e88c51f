/* A module's storage, which the reader fills in. */
#ifndef LIB_ISA_PTX_MODULE_H
#define LIB_ISA_PTX_MODULE_H

#include "lib/core/insn.h"
#include "lib/util/array.h"

#include <gpusem/module.h>

/* A function's result or parameter. */
typedef struct formal {
    const gpusem_type *type; /* NULL for an array or a texture */
    uint64_t bytes;          /* 0 if the length is open */
    uint32_t alignment;
} formal;

typedef struct signature {
    size_t results, count; /* the results are the first of the formals */
    formal formals[];
} signature;

typedef struct module_symbol {
    gpusem_symbol shown; /* it owns `name` and `initial` */
    uint32_t alignment;
    bool is_parameter; /* of its owner, and not of a call */
    bool is_argument;  /* of a call; until the module is laid out, its address is in the callee's frame */
    bool is_placed;
    uint32_t callee;      /* a function that this list or table names, or GPUSEM_NO_SYMBOL */
    signature *signature; /* of a function or a prototype; owned */
    uint32_t alias;       /* the function that it stands for, or GPUSEM_NO_SYMBOL */
    uint32_t *targets;    /* of a list: `length` labels */
} module_symbol;

/* A part of an initial value that is an address. */
typedef struct relocation {
    uint32_t variable, symbol;
    uint64_t offset, addend;
    uint8_t bytes, shift;
    bool is_generic;
} relocation;

/* A .loc, which holds from its address to the next one or to its function's end. */
typedef struct source_line {
    uint64_t address, file;
    uint32_t function, line;
} source_line;

typedef struct source_file {
    uint64_t number;
    char *path; /* owned */
} source_file;

struct gpusem_module {
    gpusem_module_options options;
    ARRAY_OF(gpusem_insn *) insns;
    ARRAY_OF(module_symbol) symbols;
    ARRAY_OF(relocation) relocations;
    ARRAY_OF(source_line) lines;
    ARRAY_OF(source_file) files;
};

static inline uint64_t round_up(uint64_t value, uint64_t alignment)
{
    return alignment > 1 ? (value + alignment - 1) / alignment * alignment : value;
}

uint64_t gpusem_module_symbol_address(const gpusem_module *module, uint32_t index, uint64_t frame,
                                      uint32_t rank);

/* Gives every variable its address, once the whole file is read. */
void gpusem_module_lay_out(gpusem_module *module);

#endif
