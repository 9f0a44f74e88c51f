/* A stand-in for libcuda.so.1, which tests the plumbing of `gpusem hw` and knows nothing of hardware: it runs
 * each kernel with this library. The environment sets it up, each name after GPUSEM_DOUBLE_:
 *
 *   TABLE    a file of special-function coefficients
 *   PTX      the newest version that it compiles, such as 78
 *   REFUSE   a module with this text does not compile
 *   CRASH    a kernel with this text does not run
 *   FAULT    an instruction that starts so has FLIP, in hex, xor-ed into its result
 *   WHEN     but only if its first input is this
 *   PTXAS    makes the cubins. One that is loaded is saved as N.cubin, and its PTX runs in its place */
#include "interpreter.h"
#include "lib/cli/hw/cuda_calls.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DECLARE_CALL(name, suffix, ...) unsigned(name)(__VA_ARGS__) __asm__(#name suffix);
CUDA_CALLS(DECLARE_CALL)

enum {
#define DEFINE_CONSTANT(name, value) name = (value),
    CUDA_CONSTANTS(DEFINE_CONSTANT)
};

enum result {
    SUCCESS,
    INVALID_VALUE,
    INVALID_CONTEXT = 201,
    INVALID_PTX = 218,
    NOT_FOUND = 500,
    LAUNCH_FAILED = 719,
};

struct CUctx_st {
    gpusem_target *target;
};

struct CUlinkState_st {
    char *cubin;
    size_t size;
};

static struct CUctx_st primary;
static _Thread_local cuda_context current;
static char *last_linked;

static char *read_file(const char *path, size_t *size)
{
    const size_t most = 1 << 20;
    FILE *file = path ? fopen(path, "rb") : NULL;
    char *bytes = calloc(most + 1, 1);
    *size = file ? fread(bytes, 1, most, file) : 0;
    if (file)
        fclose(file);
    return bytes;
}

static void write_file(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    fwrite(bytes, 1, size, file);
    fclose(file);
}

static void *host_pointer(cuda_address address)
{
    void *pointer = NULL;
    memcpy(&pointer, &address, sizeof pointer);
    return pointer;
}

unsigned cuInit(unsigned flags)
{
    return flags ? INVALID_VALUE : SUCCESS;
}

unsigned cuGetErrorString(unsigned error, const char **text)
{
    *text = error == LAUNCH_FAILED ? "the launch failed" : "the call failed";
    return SUCCESS;
}

unsigned cuDriverGetVersion(int *version)
{
    *version = 13000;
    return SUCCESS;
}

unsigned cuDeviceGet(int *device, int ordinal)
{
    *device = 7;
    return ordinal ? INVALID_VALUE : SUCCESS;
}

unsigned cuDeviceGetName(char *name, int size, int device)
{
    snprintf(name, (size_t)size, "test double");
    return device == 7 ? SUCCESS : INVALID_VALUE;
}

unsigned cuDeviceGetAttribute(int *value, unsigned attribute, int device)
{
    *value = attribute == DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 : 0;
    return device == 7 ? SUCCESS : INVALID_VALUE;
}

unsigned cuDevicePrimaryCtxRetain(cuda_context *context, int device)
{
    size_t size = 0;
    char *table = read_file(getenv("GPUSEM_DOUBLE_TABLE"), &size);
    const gpusem_target_options options = {.size = sizeof options, .sfu_table = table};
    gpusem_status status = gpusem_target_open("ptx:sm_90a", &options, &primary.target, NULL);
    free(table);
    *context = &primary;
    return device == 7 && status == GPUSEM_OK ? SUCCESS : INVALID_VALUE;
}

unsigned cuDevicePrimaryCtxRelease(int device)
{
    gpusem_target_free(primary.target);
    free(last_linked);
    return device == 7 ? SUCCESS : INVALID_VALUE;
}

unsigned cuCtxSetCurrent(cuda_context context)
{
    current = context;
    return SUCCESS;
}

/* The signatures are the driver's. NOLINTBEGIN(readability-non-const-parameter) */

static bool compiles(const char *text)
{
    const char *newest = getenv("GPUSEM_DOUBLE_PTX");
    const char *refused = getenv("GPUSEM_DOUBLE_REFUSE");
    const char *version = text + strlen(".version ");
    return (!refused || !strstr(text, refused)) &&
           (!newest || (version[0] - '0') * 10 + version[2] - '0' <= strtol(newest, NULL, 10));
}

unsigned cuModuleLoadDataEx(cuda_module *module, const void *image, unsigned count, unsigned *options,
                            void **values)
{
    static int saved;
    const char *text = image;
    if (memcmp(image, "\177ELF", 4) == 0) {
        char path[32];
        size_t size = 0;
        free(read_file("linked.cubin", &size));
        snprintf(path, sizeof path, "%d.cubin", saved++);
        write_file(path, image, size);
        text = last_linked;
    }
    if (!current)
        return INVALID_CONTEXT;
    if (compiles(text)) {
        *module = (cuda_module)strdup(text);
        return SUCCESS;
    }
    if (count == 2 && options[0] == JIT_ERROR_LOG_BUFFER && options[1] == JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
        snprintf(values[0], (size_t)values[1], "the double refuses this module\nand says more");
    return INVALID_PTX;
}

/* A function is its text, in the module's. */
unsigned cuModuleGetFunction(cuda_function *function, cuda_module module, const char *name)
{
    char head[64];
    snprintf(head, sizeof head, ".entry %s(", name);
    *function = (cuda_function)strstr((char *)module, head);
    return *function ? SUCCESS : NOT_FOUND;
}

unsigned cuModuleUnload(cuda_module module)
{
    free(module);
    return SUCCESS;
}

unsigned cuLinkCreate(unsigned count, unsigned *options, void **values, cuda_link *link)
{
    if (!getenv("GPUSEM_DOUBLE_PTXAS") || (count && (!options || !values)))
        return INVALID_VALUE;
    *link = calloc(1, sizeof **link);
    return SUCCESS;
}

unsigned cuLinkAddData(cuda_link link, unsigned type, void *data, size_t size, const char *name,
                       unsigned count, unsigned *options, void **values)
{
    if (type != JIT_INPUT_PTX || size != strlen(data) + 1 || !name || (count && (!options || !values)))
        return INVALID_VALUE;
    free(last_linked);
    last_linked = strdup(data);
    write_file("linked.ptx", data, size - 1);
    if (system("\"$GPUSEM_DOUBLE_PTXAS\" -arch=sm_90a linked.ptx -o linked.cubin") != 0)
        return INVALID_PTX;
    link->cubin = read_file("linked.cubin", &link->size);
    return SUCCESS;
}

/* NOLINTEND(readability-non-const-parameter) */

unsigned cuLinkComplete(cuda_link link, void **cubin, size_t *size)
{
    *cubin = link->cubin;
    *size = link->size;
    return SUCCESS;
}

unsigned cuLinkDestroy(cuda_link link)
{
    free(link->cubin);
    free(link);
    return SUCCESS;
}

unsigned cuMemAlloc(cuda_address *address, size_t size)
{
    void *block = malloc(size);
    memcpy(address, &block, sizeof block);
    return current ? SUCCESS : INVALID_CONTEXT;
}

unsigned cuMemFree(cuda_address address)
{
    free(host_pointer(address));
    return SUCCESS;
}

unsigned cuMemsetD8(cuda_address to, unsigned char value, size_t size)
{
    memset(host_pointer(to), value, size);
    return SUCCESS;
}

unsigned cuMemcpyHtoD(cuda_address to, const void *from, size_t size)
{
    memcpy(host_pointer(to), from, size);
    return SUCCESS;
}

unsigned cuMemcpyDtoH(void *to, cuda_address from, size_t size)
{
    memcpy(to, host_pointer(from), size);
    return SUCCESS;
}

unsigned cuLaunchKernel(cuda_function function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        cuda_stream stream, void **parameters, void **extra)
{
    if (!current || grid_y * grid_z * block_y * block_z != 1 || shared_bytes || stream || extra)
        return INVALID_VALUE;
    const uint64_t arguments[] = {*(cuda_address *)parameters[0], *(cuda_address *)parameters[1]};
    return interpret(current->target, (const char *)function, grid_x, block_x, arguments) ? SUCCESS
                                                                                          : LAUNCH_FAILED;
}
