/* Where kernels come from: each CPU level's descriptor, and the scalar code that all levels share. */
#ifndef SEM_NATIVE_FAMILIES_H
#define SEM_NATIVE_FAMILIES_H

#include "semantics/native/matrix_registers.h"

/* Returns NULL for an operation that it does not take. */
typedef native_kernel *native_binder(const sem_op *op);
typedef native_row_kernel *native_row_binder(const sem_op *op);
typedef native_shortcuts native_shortcut_binder(const sem_op *op);

enum {
    NATIVE_MAX_BINDERS = 12
};

typedef struct native_width {
    native_binder *binders[NATIVE_MAX_BINDERS]; /* the first that takes an operation wins; NULL ends them */
    native_binder *float_parts;        /* if any: replaces gpusem_native_lanewise, and falls back on it */
    native_shortcut_binder *shortcuts; /* if any */
} native_width;

/* One CPU level. level.c fills it in. */
typedef struct native_kernels {
    native_width widths[2]; /* for 32- and 64-bit lanes */
    native_row_binder *row_binders[NATIVE_MAX_BINDERS];
    native_binder
        *matrix; /* takes SEM_CODE_FLOAT_DOT, and SEM_CODE_MATRIX on the arrays of semantics/matrix.h */
    native_register_kernel *matrix_in_registers; /* if any */
    const struct native_panel_kernels *panels;   /* if any */
} native_kernels;

extern const native_kernels NATIVE_AT_EACH_LEVEL(kernels);

/* Scalar code for the operations that have no vector kernel. It is tried before the other families. */
native_binder gpusem_native_lanewise;

native_binder gpusem_native_update, gpusem_native_warp;

/* Float arithmetic in integer code, for whatever no other family takes. */
native_binder gpusem_native_soft_arithmetic;

#endif
