/* D = A x B + C on plain matrices, for an operation that is known only at run time. */
#ifndef LIB_EVAL_PRODUCT_H
#define LIB_EVAL_PRODUCT_H

#include "semantics/vocabulary.h"

#include <gpusem/matrix.h>

/* As gpusem_eval_matrix(), whose rules for the elements, for a sparse A and for overlap hold here too. It
 * allocates nothing. These members of `op` count, and `m` and `n` do not:
 * - `code` is SEM_CODE_MATRIX, and `a`, `b`, `c` and `d` are the types. An e2m1 is SEM_TYPE_E2M1, in the low
 *   bits of a byte of its own.
 * - `k` is the depth of one instruction, counting the zeros of a `sparse` A.
 * - `accumulation`, `block`, `kept_bits`, `result_bits`, `floor`, `half_floor` and `nan` say how floats are
 *   summed, and come from the instruction's row and its `tuning` lines. `clamp` and `combine` are for
 * integers.
 * - `scale_type` is SEM_TYPE_NONE, or selects block scaling: SEM_TYPE_UE8M0, or SEM_TYPE_E4M3 for ue4m3.
 *   `scale_block` is then how many consecutive k share a scale, again counting a sparse A's zeros: 16, 32 or
 *   64. Only then are GPUSEM_MATRIX_SCALE_A and GPUSEM_MATRIX_SCALE_B read from `matrices`.
 * GPUSEM_ERROR_UNSUPPORTED means that these do not fit together. */
gpusem_status gpusem_multiply(const gpusem_target *target, const sem_op *op, gpusem_engine engine,
                              const gpusem_matrix *matrices, size_t rows, size_t columns, size_t depth);

#endif
