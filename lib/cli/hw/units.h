/* Questions about wgmma and tensor copies. Each is a whole kernel of 128 threads, which the GPU and the
 * library run on the same random memory. */
#ifndef CLI_HW_UNITS_H
#define CLI_HW_UNITS_H

#include "questions.h"

/* A statement finds random words in r0 to r15, in 8 KiB of shared memory from s, and in a tensor of 4 KiB
 * behind `map`. All of these are compared afterwards. `first` holds in thread 0, and the mbarrier `bar`
 * expects one arrival. x, y, p, h0 and h1 are free. */
enum {
    UNIT_THREADS = 128,
    UNIT_REGISTERS = 16,
    UNIT_SHARED_BYTES = 8192,
    UNIT_TENSOR_BYTES = 4096,
};

/* Ends with one that has no topic. */
extern const question unit_questions[];

void write_unit_kernel(FILE *out, size_t number, const question *asked);

/* Reports how many words differ, and the first few. */
bool ask_of_unit(runner *at, const question *asked, cuda_module module, findings *found);

#endif
