/* Matrix instructions: where their elements are, and their arithmetic on plain matrices. Every call answers
 * GPUSEM_ERROR_UNSUPPORTED for an instruction that has no such thing, or where it is not known. */
#ifndef GPUSEM_MATRIX_H
#define GPUSEM_MATRIX_H

#include <gpusem/eval.h>

typedef enum gpusem_matrix_role {
    GPUSEM_MATRIX_A = 0,
    GPUSEM_MATRIX_B = 1,
    GPUSEM_MATRIX_C = 2,
    GPUSEM_MATRIX_D = 3,
    /* Block scales, of a byte each. A's are rows x depth / block, and B's depth / block x columns. Since 1.1.
     */
    GPUSEM_MATRIX_SCALE_A = 4,
    GPUSEM_MATRIX_SCALE_B = 5,
} gpusem_matrix_role;

/* One matrix of a multiplication, of wmma.load or of wmma.store, and each lane's share of it. */
typedef struct gpusem_fragment {
    size_t size;
    const gpusem_type *type; /* of a register: it packs one element or several. Of three for AMD's fp6 */
    uint32_t rows;
    uint32_t columns;  /* of a sparse A, only the half that is stored */
    uint32_t products; /* that the instruction computes side by side: 4 for m8n8k4 on f16, an MFMA's blocks,
                          or 1 */
    uint32_t lanes;    /* of a warp or a wave, or 128 for wgmma */
    uint32_t elements; /* in each lane; 0 if the matrix is not in registers, or its layout is not known */
} gpusem_fragment;

GPUSEM_API gpusem_status gpusem_insn_fragment(const gpusem_insn *insn, gpusem_matrix_role role,
                                              gpusem_fragment *fragment);

/* This struct will not grow. */
typedef struct gpusem_place {
    uint32_t product;
    uint32_t row;
    uint32_t column;
} gpusem_place;

/* Where an element of a lane's fragment belongs. Elements count from the low bits of the first register.
 * wmma's f16 fragments hold some of them more than once, and its multiplication reads only the first.
 * gfx11's WMMA has all of A and B in each 16 lanes. */
GPUSEM_API gpusem_status gpusem_insn_place(const gpusem_insn *insn, gpusem_matrix_role role, unsigned lane,
                                           unsigned element, gpusem_place *place);

/* Element (i, j) is at base + i * row_stride + j * column_stride, at any alignment. It has the bytes of its
 * type; one narrower than a byte has a byte to itself, and sits in its low bits. This will not grow. */
typedef struct gpusem_matrix {
    void *base; /* only D's is written to */
    ptrdiff_t row_stride;
    ptrdiff_t column_stride;
} gpusem_matrix;

/* D = A x B + C as a chain of this instruction computes it on its target, in ascending k. A is rows x depth
 * and B is depth x columns, whatever the instruction's shape: zeros fill the last step. `matrices` has A, B,
 * C and D, and D may be C. Any block scales are 1. This also serves wgmma and wmma on sm_70. wgmma's scale
 * operands are ignored, and so are AMD's modifiers that negate or move elements. For a sparse instruction,
 * pass A in full: it is GPUSEM_ERROR_ARGUMENT if A does not have the sparsity pattern's zeros. D must not
 * overlap A or B. It allocates nothing, and takes up to 64 kB of stack.
 */
GPUSEM_API gpusem_status gpusem_eval_matrix(const gpusem_insn *insn, gpusem_engine engine,
                                            const gpusem_matrix *matrices, size_t rows, size_t columns,
                                            size_t depth);

/* Since 1.1. */
typedef struct gpusem_matrix_options {
    size_t size;
    size_t jobs; /* the most threads that compute, the caller's included; 0 counts as 1 */
    /* For a block-scaled instruction. Without a base, all of those scales are 1. A last block that the depth
     * does not fill has a scale too. */
    gpusem_matrix scale_a, scale_b;
    /* What tcgen05.mma reads from its instruction descriptor; NULL and 0 for any other instruction. Types
     * have PTX's names, such as "bf16", "e2m1", "s8" or "ue4m3". What the instruction's kind does not allow
     * is GPUSEM_ERROR_ARGUMENT. */
    const char *a_type, *b_type;
    const char *d_type;     /* of C too. NULL is f32, or s32 for integers */
    const char *scale_type; /* NULL is ue8m0 */
    uint32_t k;             /* 0 is the usual one. Twice the dense k makes A sparse; sm_103a also has 96 */
    bool saturates;         /* integer sums */
} gpusem_matrix_options;

/* The same bits as gpusem_eval_matrix(), sooner for large matrices, and also with block scales and for
 * tcgen05.mma. Each job allocates up to 1.6 MB, so that it unpacks its operands once. The threads have ended
 * when the call returns, and a small product starts none. Without the memory or the threads the call is
 * slower, and does not fail. `options` may be NULL. Since 1.1. */
GPUSEM_API gpusem_status gpusem_eval_matrix_with(const gpusem_insn *insn, gpusem_engine engine,
                                                 const gpusem_matrix *matrices, size_t rows, size_t columns,
                                                 size_t depth, const gpusem_matrix_options *options,
                                                 gpusem_error *error);

#endif
