/* A stand-in for libcuda.so.1, which tests the plumbing of `gpusem hw` and knows nothing of hardware: it runs
 * each kernel with this library. It fails as the real driver does: a launch returns at once, its fault or
 * hang shows at the next call that waits, after a fault every call of the process fails, and so does every
 * call in a process that was forked after cuInit. The environment sets it up, each name after GPUSEM_DOUBLE_:
 *
 *   CHIP     such as 86; the default is 90
 *   TABLE    a file of special-function coefficients
 *   PTX      the newest version that it compiles, such as 78
 *   REFUSE   a module with this text does not compile
 *   ABORT    a module with this text crashes the compiler
 *   CRASH    a kernel with this text faults
 *   ONCE     the same, but only the first time in this folder, as if another process had upset the GPU
 *   HANG     a kernel with this text never ends
 *   LOST     while this file exists, there is no GPU. A fault creates it
 *   LOG      a file that gets the instruction under test at each launch
 *   SAVE     if set, each launch leaves N.ptx, N.shape, and its memory in N.before and N.after
 *   FAULT    an instruction that starts so has FLIP, in hex, xor-ed into its result
 *   WHEN     but only if its first input is this
 *   LINK     a shell command that makes linked.cubin of linked.ptx. A cubin that is loaded is saved as
 * N.cubin, and its PTX runs in its place */
#include "interpreter.h"
#include "lib/cli/hw/cuda_calls.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DECLARE_CALL(name, suffix, ...) unsigned(name)(__VA_ARGS__) __asm__(#name suffix);
CUDA_CALLS(DECLARE_CALL)

enum {
#define DEFINE_CONSTANT(name, value) name = (value),
    CUDA_CONSTANTS(DEFINE_CONSTANT)
};

enum result {
    SUCCESS,
    INVALID_VALUE,
    NOT_INITIALIZED = 3,
    NO_DEVICE = 100,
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
static size_t last_cubin_size;
static pid_t initialised_in;
static size_t allocated_bytes;
static bool has_faulted;
static bool is_hanging;

static bool has_setting(const char *text, const char *name)
{
    const char *wanted = getenv(name);
    return wanted && strstr(text, wanted);
}

static int chip(void)
{
    const char *named = getenv("GPUSEM_DOUBLE_CHIP");
    return named ? (int)strtol(named, NULL, 10) : 90;
}

/* What each call that needs the context starts with. */
static unsigned wait_for_gpu(void)
{
    if (initialised_in != getpid())
        return NOT_INITIALIZED;
    if (is_hanging) {
        for (;;)
            pause();
    }
    if (has_faulted)
        return LAUNCH_FAILED;
    return current ? SUCCESS : INVALID_CONTEXT;
}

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
    const char *lost = getenv("GPUSEM_DOUBLE_LOST");
    if (lost && access(lost, F_OK) == 0)
        return NO_DEVICE;
    if (initialised_in && initialised_in != getpid())
        return NOT_INITIALIZED;
    initialised_in = getpid();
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
    *value = attribute == DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? chip() / 10 : chip() % 10;
    return device == 7 ? SUCCESS : INVALID_VALUE;
}

unsigned cuDevicePrimaryCtxRetain(cuda_context *context, int device)
{
    if (has_faulted)
        return LAUNCH_FAILED;
    size_t size = 0;
    char *table = read_file(getenv("GPUSEM_DOUBLE_TABLE"), &size);
    const gpusem_target_options options = {.size = sizeof options, .sfu_table = table};
    gpusem_status status = gpusem_target_open("ptx:sm_90a", &options, &primary.target, NULL);
    free(table);
    *context = &primary;
    return device == 7 && status == GPUSEM_OK ? SUCCESS : INVALID_VALUE;
}

unsigned cuCtxSynchronize(void)
{
    return wait_for_gpu();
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
    if (has_setting(text, "GPUSEM_DOUBLE_ABORT"))
        abort();
    const char *version = text + strlen(".version ");
    return !has_setting(text, "GPUSEM_DOUBLE_REFUSE") &&
           (!newest || (version[0] - '0') * 10 + version[2] - '0' <= strtol(newest, NULL, 10));
}

unsigned cuModuleLoadDataEx(cuda_module *module, const void *image, unsigned count, unsigned *options,
                            void **values)
{
    static int saved;
    const char *text = image;
    if (memcmp(image, "\177ELF", 4) == 0) {
        char path[32];
        snprintf(path, sizeof path, "%d.cubin", saved++);
        write_file(path, image, last_cubin_size);
        text = last_linked;
    }
    if (wait_for_gpu() != SUCCESS)
        return wait_for_gpu();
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
    return *function ? wait_for_gpu() : NOT_FOUND;
}

unsigned cuModuleUnload(cuda_module module)
{
    free(module);
    return wait_for_gpu();
}

unsigned cuLinkCreate(unsigned count, unsigned *options, void **values, cuda_link *link)
{
    if (!getenv("GPUSEM_DOUBLE_LINK") || (count && (!options || !values)))
        return INVALID_VALUE;
    *link = calloc(1, sizeof **link);
    return wait_for_gpu();
}

unsigned cuLinkAddData(cuda_link link, unsigned type, void *data, size_t size, const char *name,
                       unsigned count, unsigned *options, void **values)
{
    if (type != JIT_INPUT_PTX || size != strlen(data) + 1 || !name || (count && (!options || !values)))
        return INVALID_VALUE;
    free(last_linked);
    last_linked = strdup(data);
    /* Other workers link in the same folder. */
    FILE *lock = fopen("linked.lock", "w");
    fcntl(fileno(lock), F_SETLKW, &(struct flock){.l_type = F_WRLCK});
    write_file("linked.ptx", data, size - 1);
    const bool is_linked = system("eval \"$GPUSEM_DOUBLE_LINK\"") == 0;
    link->cubin = read_file("linked.cubin", &link->size);
    last_cubin_size = link->size;
    fclose(lock);
    return is_linked ? SUCCESS : INVALID_PTX;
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
    void *block = wait_for_gpu() == SUCCESS ? aligned_alloc(256, (size + 255) / 256 * 256) : NULL;
    memcpy(address, &block, sizeof block);
    allocated_bytes = size;
    return wait_for_gpu();
}

unsigned cuMemFree(cuda_address address)
{
    if (wait_for_gpu() == SUCCESS)
        free(host_pointer(address));
    return wait_for_gpu();
}

unsigned cuMemsetD8(cuda_address to, unsigned char value, size_t size)
{
    if (wait_for_gpu() == SUCCESS)
        memset(host_pointer(to), value, size);
    return wait_for_gpu();
}

unsigned cuMemcpyHtoD(cuda_address to, const void *from, size_t size)
{
    if (wait_for_gpu() == SUCCESS)
        memcpy(host_pointer(to), from, size);
    return wait_for_gpu();
}

unsigned cuMemcpyDtoH(void *to, cuda_address from, size_t size)
{
    if (wait_for_gpu() == SUCCESS)
        memcpy(to, host_pointer(from), size);
    return wait_for_gpu();
}

static void log_launch(const char *kernel)
{
    const char *path = getenv("GPUSEM_DOUBLE_LOG");
    const char *end = strstr(kernel, " // under test");
    FILE *file = path && end ? fopen(path, "a") : NULL;
    if (!file)
        return;
    const char *start = end;
    while (start[-1] != '\n')
        start--;
    start += strspn(start, " ");
    fprintf(file, "%.*s\n", (int)(end - start), start);
    fclose(file);
}

static void save(const char *suffix, const void *bytes, size_t size)
{
    static int saved;
    char path[32];
    snprintf(path, sizeof path, "%d.%s", saved++ / 4, suffix);
    if (getenv("GPUSEM_DOUBLE_SAVE"))
        write_file(path, bytes, size);
}

static bool is_planted_to_fault(const char *kernel)
{
    if (!has_setting(kernel, "GPUSEM_DOUBLE_ONCE") || access("faulted-once", F_OK) == 0)
        return has_setting(kernel, "GPUSEM_DOUBLE_CRASH");
    write_file("faulted-once", "", 0);
    return true;
}

unsigned cuLaunchKernel(cuda_function function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        cuda_stream stream, void **parameters, void **extra)
{
    if (wait_for_gpu() != SUCCESS)
        return wait_for_gpu();
    if (grid_y * grid_z * block_y * block_z != 1 || shared_bytes || stream || extra)
        return INVALID_VALUE;
    const uint64_t arguments[] = {*(cuda_address *)parameters[0], *(cuda_address *)parameters[1]};
    const char *start = (const char *)function;
    char *kernel = strndup(start, (size_t)(strstr(start, "\n}\n") + 3 - start));
    log_launch(kernel);
    const uint64_t shape[] = {grid_x, block_x, arguments[1]};
    save("ptx", kernel, strlen(kernel));
    save("shape", shape, sizeof shape);
    save("before", host_pointer(arguments[0]), allocated_bytes);
    is_hanging = has_setting(kernel, "GPUSEM_DOUBLE_HANG");
    has_faulted =
        is_planted_to_fault(kernel) || !interpret(current->target, kernel, grid_x, block_x, arguments);
    save("after", host_pointer(arguments[0]), allocated_bytes);
    free(kernel);
    const char *lost = getenv("GPUSEM_DOUBLE_LOST");
    if (has_faulted && lost)
        write_file(lost, "", 0);
    return SUCCESS;
}
