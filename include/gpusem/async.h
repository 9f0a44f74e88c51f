/* What NVIDIA's asynchronous units need of a caller that steps them: tensor memory, and a way to put their
 * work off. docs/asynchronous.md describes the units. Since 1.1. */
#ifndef GPUSEM_ASYNC_H
#define GPUSEM_ASYNC_H

#include <gpusem/insn.h>

/* A shared address has the rank of its block in the cluster from this bit up. */
#define GPUSEM_RANK_SHIFT 24

#define GPUSEM_TENSOR_LANES 128
#define GPUSEM_TENSOR_COLUMNS 512

/* One block's. Clear `allocated` and `is_relinquished` when the block starts. The words may hold anything,
 * since columns are cleared as they are allocated. */
typedef struct gpusem_tensor_memory {
    size_t size;
    uint32_t allocated; /* bit i stands for the 32 columns from 32 i */
    bool is_relinquished;
    uint32_t words[GPUSEM_TENSOR_LANES][GPUSEM_TENSOR_COLUMNS];
} gpusem_tensor_memory;

/* Work in one queue ends in the order in which it began. */
typedef enum gpusem_queue {
    /* Each thread has these two in PTX. In SASS a warp has the first alone, for both kinds of copy. */
    GPUSEM_QUEUE_COPIES = 0,      /* cp.async */
    GPUSEM_QUEUE_BULK = 1,        /* bulk and tensor copies to global memory */
    GPUSEM_QUEUE_WARPGROUP = 2,   /* each warp's share of wgmma */
    GPUSEM_QUEUE_TENSOR_CORE = 3, /* a block's tcgen05.mma, cp, shift and commit */
    GPUSEM_QUEUE_NONE = 4,        /* only its mbarrier tells when it has ended */
} gpusem_queue;

/* What one thread, or for wgmma one warp, has begun. A copy is as good as the original. This struct will not
 * grow. */
typedef struct gpusem_work {
    const gpusem_insn *insn;
    gpusem_queue queue;
    uint32_t lane;
    bool signals; /* `mbarrier`, when it ends. A multicast signals the one at that offset in several blocks */
    uint32_t mbarrier;
    uint64_t operands[28]; /* private */
} gpusem_work;

/* Keeps the work for a later gpusem_step_finish(). */
typedef void gpusem_defer_function(void *context, const gpusem_work *work);

#endif
