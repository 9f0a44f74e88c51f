/* An AMD kernel's descriptor, as LLVM's AMDGPUUsage has it. */
#ifndef LIB_PROGRAM_DESCRIPTOR_H
#define LIB_PROGRAM_DESCRIPTOR_H

#include <stdint.h>

typedef struct kernel_descriptor {
    uint32_t group_segment_size, private_segment_size, kernarg_size, reserved;
    int64_t entry_offset; /* from the descriptor */
    uint32_t reserved_too[5];
    uint32_t rsrc3, rsrc1, rsrc2;
    uint16_t properties, kernarg_preload;
} kernel_descriptor;

enum {
    PROPERTY_WAVE32 = 1 << 10,
    PRELOAD_LENGTHS =
        128, /* kernarg_preload has a length below this, and an offset above; both count words */
};

#endif
