/* Float arithmetic in scalar integer code: the baseline's, and the slow path of other levels. */
#ifndef SEM_NATIVE_SOFT_H
#define SEM_NATIVE_SOFT_H

#include "semantics/vocabulary.h"

/* One element of FADD, FSUB, FMUL, FMA, FDIV, RCP or SQRT on types with infinities. */
uint64_t gpusem_soft_arithmetic(const sem_op *op, uint64_t a, uint64_t b, uint64_t c);

/* The same on `count` elements of contiguous arrays, from element `first`. */
void gpusem_soft_elements(const sem_op *op, const void *const *in, void *out, size_t first, size_t count);

/* The magnitude code of significand * 2^exponent in type d. The significand is not zero, and has its
 * lowest bit set if it is inexact. */
uint64_t gpusem_soft_round(const sem_op *op, uint64_t significand, int exponent);

#endif
