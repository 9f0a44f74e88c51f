/* Runs an operation on one lane of plain values. Inputs are zero-extended; an output's bits above its width
 * are undefined. */
#ifndef SEM_NATIVE_SCALAR_H
#define SEM_NATIVE_SCALAR_H

#include "semantics/native/native.h"

void gpusem_native_scalar(native_kernel *kernel, const sem_op *op, const uint64_t *in, uint64_t *out);

/* Binds a kernel, runs it once, and returns the first output. */
uint64_t gpusem_native_once(const sem_op *op, const uint64_t *in);

/* The guaranteed bits of the first output. The other outputs are always guaranteed. */
uint64_t gpusem_native_guaranteed(const sem_op *op, const uint64_t *in);

/* Whether these inputs are one of the corner cases in guarantee_corners.c, where nothing is guaranteed. */
bool gpusem_native_is_corner(const sem_op *op, const uint64_t *in);

/* The guaranteed bits of all of D, as masks that are laid out like it. */
void gpusem_native_matrix_guaranteed(const sem_op *op, const void *const *in, void *masks);

/* Of SEM_CODE_FLOAT_DOT. */
bool gpusem_native_dot_is_guaranteed(const sem_op *op, const uint64_t *in);

#endif
