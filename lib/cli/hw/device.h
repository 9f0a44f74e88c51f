/* The first NVIDIA GPU, through a driver that is loaded at run time.
 *
 * Only a child process (child.h) opens it: after a kernel's fault the driver fails every call of the process,
 * nothing but the end of the process stops a kernel that hangs, and the driver does not survive a fork. So
 * there is no call to close it. A call that outlasts the watchdog ends the process with SIGALRM. */
#ifndef CLI_HW_DEVICE_H
#define CLI_HW_DEVICE_H

#include "../batch.h"
#include "cuda_calls.h"

enum {
    /* Added to the watchdog while opening: contexts are made one after another, and a cold GPU is slow. */
    OPENING_SECONDS = 60
};

typedef struct gpu_identity {
    char name[128];
    int chip;         /* 90 for sm_90 */
    int cuda_version; /* 13000 for 13.0 */
} gpu_identity;

typedef struct device {
    void *library;
#define DECLARE_CALL(name, suffix, ...) unsigned (*(name))(__VA_ARGS__);
    CUDA_CALLS(DECLARE_CALL)
#undef DECLARE_CALL
    gpu_identity identity;
    unsigned watchdog; /* in seconds */
    cuda_address memory;
    size_t memory_size;
} device;

/* Why a call failed, in one line. */
typedef struct failure_reason {
    char text[512];
    bool is_refusal; /* the compiler refused the code. After any other failure the process is unusable */
} failure_reason;

bool open_device(device *gpu, unsigned watchdog, failure_reason *why);

/* From PTX text or a cubin. NULL on failure. */
cuda_module load_module(const device *gpu, const void *image, failure_reason *why);
void unload_module(const device *gpu, cuda_module module);

/* The cubin, to be freed. NULL on failure. The driver compiles as `nvcc -rdc` does, and then links. */
unsigned char *assemble(const device *gpu, char *ptx, size_t *size, failure_reason *why);

typedef struct launch_shape {
    unsigned blocks, threads;
} launch_shape;

/* Runs the module's kernel of that number (kernel.h), and fills in the shaped results. */
bool run_kernel(device *gpu, cuda_module module, size_t number, launch_shape shape, const columns *inputs,
                const columns *results, failure_reason *why);

#endif
