/* The first NVIDIA GPU, through a driver that is loaded at run time. Any thread may use it. */
#ifndef CLI_HW_DEVICE_H
#define CLI_HW_DEVICE_H

#include "../batch.h"
#include "cuda_calls.h"

typedef struct device {
    void *library;
#define DECLARE_CALL(name, suffix, ...) unsigned (*(name))(__VA_ARGS__);
    CUDA_CALLS(DECLARE_CALL)
#undef DECLARE_CALL
    cuda_context context;
    int handle;
    char name[128];
    int chip;         /* 90 for sm_90 */
    int cuda_version; /* 13000 for 13.0 */
} device;

/* Why a call failed, in one line. */
typedef struct complaint {
    char text[512];
} complaint;

/* False, after a report, if there is no driver or no GPU. */
bool open_device(device *gpu);
void close_device(device *gpu);

/* From PTX text or a cubin. NULL on failure. */
cuda_module load_module(const device *gpu, const void *image, complaint *why);

/* The cubin, to be freed. NULL on failure. */
unsigned char *assemble(const device *gpu, char *ptx, size_t *size, complaint *why);

/* A thread's memory on the device. Start from all zeros. */
typedef struct device_memory {
    cuda_address address;
    size_t size;
} device_memory;

void free_device_memory(const device *gpu, device_memory *memory);

/* Runs the module's kernel of that number (kernel.h), and fills in the shaped results. */
bool run_kernel(const device *gpu, device_memory *memory, cuda_module module, size_t number,
                const columns *inputs, const columns *results, complaint *why);

#endif
