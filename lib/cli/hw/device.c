/* Loads the CUDA driver, and compiles and launches kernels under a watchdog. */
#include "device.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

enum {
#define DEFINE_CONSTANT(name, value) name = (value),
    CUDA_CONSTANTS(DEFINE_CONSTANT)
};

/* So that a kernel which stores nothing cannot pass on the last one's results. */
enum {
    UNWRITTEN = 0xa5
};

static bool succeeded(const device *gpu, unsigned result, failure_reason *why)
{
    if (result == 0)
        return true;
    const char *text = NULL;
    gpu->cuGetErrorString(result, &text);
    snprintf(why->text, sizeof why->text, "%s (CUDA error %u)", text ? text : "the driver refuses", result);
    why->is_refusal = result == DRIVER_INVALID_PTX;
    return false;
}

static bool find_call(const device *gpu, const char *symbol, void *pointer, failure_reason *why)
{
    void *found = dlsym(gpu->library, symbol);
    if (!found)
        snprintf(why->text, sizeof why->text, "the driver lacks %s, which those for CUDA 11 or later have",
                 symbol);
    memcpy(pointer, &found, sizeof found);
    return found != NULL;
}

static bool load_driver(device *gpu, failure_reason *why)
{
    /* Every module is compiled once, and the cache on disk makes processes wait for each other. */
    setenv("CUDA_CACHE_DISABLE", "1", 0);
    gpu->library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!gpu->library)
        snprintf(why->text, sizeof why->text, "no driver is installed: %s", dlerror());
#define FIND_CALL(name, suffix, ...) &&find_call(gpu, #name suffix, &gpu->name, why)
    return gpu->library CUDA_CALLS(FIND_CALL);
}

static bool enter_first_gpu(device *gpu, failure_reason *why)
{
    gpu_identity *found = &gpu->identity;
    failure_reason cause;
    cuda_context context = NULL;
    int handle = 0;
    int major = 0;
    int minor = 0;
    const bool is_open =
        succeeded(gpu, gpu->cuInit(0), &cause) && succeeded(gpu, gpu->cuDeviceGet(&handle, 0), &cause) &&
        succeeded(gpu, gpu->cuDriverGetVersion(&found->cuda_version), &cause) &&
        succeeded(gpu, gpu->cuDeviceGetName(found->name, sizeof found->name, handle), &cause) &&
        succeeded(gpu, gpu->cuDeviceGetAttribute(&major, DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, handle),
                  &cause) &&
        succeeded(gpu, gpu->cuDeviceGetAttribute(&minor, DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, handle),
                  &cause) &&
        succeeded(gpu, gpu->cuDevicePrimaryCtxRetain(&context, handle), &cause) &&
        succeeded(gpu, gpu->cuCtxSetCurrent(context), &cause);
    found->chip = 10 * major + minor;
    if (!is_open)
        snprintf(why->text, sizeof why->text, "the driver finds none to use: %.400s", cause.text);
    return is_open;
}

bool open_device(device *gpu, unsigned watchdog, failure_reason *why)
{
    *gpu = (device){.watchdog = watchdog};
    alarm(watchdog + OPENING_SECONDS);
    const bool is_open = load_driver(gpu, why) && enter_first_gpu(gpu, why);
    alarm(0);
    return is_open;
}

/* The options that collect the compiler's errors. */
typedef struct error_log {
    unsigned options[2];
    void *values[2];
    char text[512];
} error_log;

static void begin_log(error_log *log)
{
    /* The driver takes a number in the place of a pointer. */
    const size_t size = sizeof log->text - 1;
    *log = (error_log){{JIT_ERROR_LOG_BUFFER, JIT_ERROR_LOG_BUFFER_SIZE_BYTES}, {log->text}, ""};
    memcpy(&log->values[1], &size, sizeof size);
}

static void prefer_log(const error_log *log, failure_reason *why)
{
    if (log->text[0])
        snprintf(why->text, sizeof why->text, "%.*s", (int)strcspn(log->text, "\r\n"), log->text);
}

cuda_module load_module(const device *gpu, const void *image, failure_reason *why)
{
    error_log log;
    begin_log(&log);
    cuda_module module = NULL;
    alarm(gpu->watchdog);
    const bool is_loaded =
        succeeded(gpu, gpu->cuModuleLoadDataEx(&module, image, 2, log.options, log.values), why);
    alarm(0);
    if (is_loaded)
        return module;
    prefer_log(&log, why);
    return NULL;
}

void unload_module(const device *gpu, cuda_module module)
{
    alarm(gpu->watchdog);
    if (module)
        gpu->cuModuleUnload(module);
    alarm(0);
}

unsigned char *assemble(const device *gpu, char *ptx, size_t *size, failure_reason *why)
{
    error_log log;
    begin_log(&log);
    cuda_link link = NULL;
    void *linked = NULL;
    unsigned char *cubin = NULL;
    alarm(gpu->watchdog);
    if (succeeded(gpu, gpu->cuLinkCreate(2, log.options, log.values, &link), why) &&
        succeeded(gpu, gpu->cuLinkAddData(link, JIT_INPUT_PTX, ptx, strlen(ptx) + 1, "gpusem", 0, NULL, NULL),
                  why) &&
        succeeded(gpu, gpu->cuLinkComplete(link, &linked, size), why))
        cubin = memcpy(resize(NULL, *size, 1), linked, *size);
    else
        prefer_log(&log, why);
    if (link)
        gpu->cuLinkDestroy(link);
    alarm(0);
    return cubin;
}

static bool reserve(device *gpu, size_t size, failure_reason *why)
{
    if (size <= gpu->memory_size)
        return true;
    if (gpu->memory_size)
        gpu->cuMemFree(gpu->memory);
    gpu->memory_size = succeeded(gpu, gpu->cuMemAlloc(&gpu->memory, size), why) ? size : 0;
    return gpu->memory_size > 0;
}

static size_t column_bytes(const columns *table, size_t slot)
{
    return table->cases * slot_bytes(&table->of.slots[slot]);
}

bool run_kernel(device *gpu, cuda_module module, size_t number, launch_shape shape, const columns *inputs,
                const columns *results, failure_reason *why)
{
    char name[32];
    snprintf(name, sizeof name, "k%zu", number);
    cuda_function kernel = NULL;
    cuda_address stride = inputs->stride;
    const size_t input_bytes = inputs->of.count * stride;
    const size_t written_bytes = (results->of.count + SCRATCH_COLUMNS) * stride;
    alarm(gpu->watchdog);
    bool is_good = succeeded(gpu, gpu->cuModuleGetFunction(&kernel, module, name), why) &&
                   reserve(gpu, input_bytes + written_bytes, why);
    const cuda_address outputs = gpu->memory + input_bytes;
    for (size_t i = 0; is_good && i < inputs->of.count; i++)
        is_good = succeeded(
            gpu, gpu->cuMemcpyHtoD(gpu->memory + i * stride, cell(inputs, i, 0), column_bytes(inputs, i)),
            why);

    void *parameters[] = {&gpu->memory, &stride};
    is_good = is_good && succeeded(gpu, gpu->cuMemsetD8(outputs, UNWRITTEN, written_bytes), why) &&
              succeeded(gpu,
                        gpu->cuLaunchKernel(kernel, shape.blocks, 1, 1, shape.threads, 1, 1, 0, NULL,
                                            parameters, NULL),
                        why) &&
              succeeded(gpu, gpu->cuCtxSynchronize(), why);
    for (size_t i = 0; is_good && i < results->of.count; i++)
        is_good = succeeded(
            gpu, gpu->cuMemcpyDtoH(cell(results, i, 0), outputs + i * stride, column_bytes(results, i)), why);
    alarm(0);
    return is_good;
}
