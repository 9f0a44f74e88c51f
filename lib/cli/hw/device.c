#include "device.h"

#include <dlfcn.h>
#include <stdlib.h>

enum {
#define DEFINE_CONSTANT(name, value) name = (value),
    CUDA_CONSTANTS(DEFINE_CONSTANT)
};

/* So that a kernel which stores nothing cannot pass on the last one's results. */
enum {
    UNWRITTEN = 0xa5
};

static bool succeeded(const device *gpu, unsigned result, complaint *why)
{
    if (result == 0)
        return true;
    const char *text = NULL;
    gpu->cuGetErrorString(result, &text);
    snprintf(why->text, sizeof why->text, "%s (CUDA error %u)", text ? text : "the driver refuses", result);
    return false;
}

static bool find_call(const device *gpu, const char *symbol, void *pointer)
{
    void *found = dlsym(gpu->library, symbol);
    if (!found)
        usage_error("the NVIDIA driver lacks %s; hw needs one for CUDA 11 or later", symbol);
    memcpy(pointer, &found, sizeof found);
    return found != NULL;
}

static bool find_calls(device *gpu)
{
#define FIND_CALL(name, suffix, ...) &&find_call(gpu, #name suffix, &gpu->name)
    return gpu->library CUDA_CALLS(FIND_CALL);
}

bool open_device(device *gpu)
{
    *gpu = (device){.library = dlopen("libcuda.so.1", RTLD_NOW)};
    if (!gpu->library)
        usage_error("hw needs an NVIDIA GPU, but no driver is installed: %s", dlerror());
    if (!find_calls(gpu))
        return false;
    complaint why;
    int major = 0;
    int minor = 0;
    bool is_open =
        succeeded(gpu, gpu->cuInit(0), &why) && succeeded(gpu, gpu->cuDeviceGet(&gpu->handle, 0), &why) &&
        succeeded(gpu, gpu->cuDriverGetVersion(&gpu->cuda_version), &why) &&
        succeeded(gpu, gpu->cuDeviceGetName(gpu->name, sizeof gpu->name, gpu->handle), &why) &&
        succeeded(gpu,
                  gpu->cuDeviceGetAttribute(&major, DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, gpu->handle),
                  &why) &&
        succeeded(gpu,
                  gpu->cuDeviceGetAttribute(&minor, DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, gpu->handle),
                  &why) &&
        succeeded(gpu, gpu->cuDevicePrimaryCtxRetain(&gpu->context, gpu->handle), &why);
    gpu->chip = 10 * major + minor;
    if (!is_open)
        usage_error("hw needs an NVIDIA GPU, but the driver finds none to use: %s", why.text);
    return is_open;
}

/* The driver stays loaded: its threads outlive the context. */
void close_device(device *gpu)
{
    gpu->cuDevicePrimaryCtxRelease(gpu->handle);
}

static bool enter(const device *gpu, complaint *why)
{
    return succeeded(gpu, gpu->cuCtxSetCurrent(gpu->context), why);
}

/* The options that collect the compiler's errors. */
typedef struct error_log {
    unsigned options[2];
    void *values[2];
    char text[sizeof(complaint)];
} error_log;

static void begin_log(error_log *log)
{
    /* The driver takes a number in the place of a pointer. */
    const size_t size = sizeof log->text - 1;
    *log = (error_log){{JIT_ERROR_LOG_BUFFER, JIT_ERROR_LOG_BUFFER_SIZE_BYTES}, {log->text}, ""};
    memcpy(&log->values[1], &size, sizeof size);
}

static void prefer_log(const error_log *log, complaint *why)
{
    if (log->text[0])
        snprintf(why->text, sizeof why->text, "%.*s", (int)strcspn(log->text, "\r\n"), log->text);
}

cuda_module load_module(const device *gpu, const void *image, complaint *why)
{
    error_log log;
    begin_log(&log);
    cuda_module module = NULL;
    if (enter(gpu, why) &&
        succeeded(gpu, gpu->cuModuleLoadDataEx(&module, image, 2, log.options, log.values), why))
        return module;
    prefer_log(&log, why);
    return NULL;
}

unsigned char *assemble(const device *gpu, char *ptx, size_t *size, complaint *why)
{
    error_log log;
    begin_log(&log);
    cuda_link link = NULL;
    if (!enter(gpu, why) || !succeeded(gpu, gpu->cuLinkCreate(2, log.options, log.values, &link), why))
        return NULL;
    void *linked = NULL;
    unsigned char *cubin = NULL;
    if (succeeded(gpu, gpu->cuLinkAddData(link, JIT_INPUT_PTX, ptx, strlen(ptx) + 1, "gpusem", 0, NULL, NULL),
                  why) &&
        succeeded(gpu, gpu->cuLinkComplete(link, &linked, size), why))
        cubin = memcpy(resize(NULL, *size, 1), linked, *size);
    else
        prefer_log(&log, why);
    gpu->cuLinkDestroy(link);
    return cubin;
}

void free_device_memory(const device *gpu, device_memory *memory)
{
    if (memory->size)
        gpu->cuMemFree(memory->address);
    memory->size = 0;
}

static bool reserve(const device *gpu, device_memory *memory, size_t size, complaint *why)
{
    if (size <= memory->size)
        return true;
    free_device_memory(gpu, memory);
    if (succeeded(gpu, gpu->cuMemAlloc(&memory->address, size), why))
        memory->size = size;
    return memory->size > 0;
}

static size_t column_bytes(const columns *table, size_t slot)
{
    return table->cases * slot_bytes(&table->of.slots[slot]);
}

bool run_kernel(const device *gpu, device_memory *memory, cuda_module module, size_t number,
                const columns *inputs, const columns *results, complaint *why)
{
    char name[32];
    snprintf(name, sizeof name, "k%zu", number);
    cuda_function kernel = NULL;
    cuda_address stride = inputs->stride;
    bool is_good =
        enter(gpu, why) && succeeded(gpu, gpu->cuModuleGetFunction(&kernel, module, name), why) &&
        reserve(gpu, memory, (inputs->of.count + results->of.count + SCRATCH_COLUMNS) * stride, why);
    const cuda_address outputs = memory->address + inputs->of.count * stride;
    for (size_t i = 0; is_good && i < inputs->of.count; i++)
        is_good = succeeded(
            gpu, gpu->cuMemcpyHtoD(memory->address + i * stride, cell(inputs, i, 0), column_bytes(inputs, i)),
            why);

    void *parameters[] = {&memory->address, &stride};
    const unsigned warps = (unsigned)(inputs->cases / WARP);
    is_good =
        is_good && succeeded(gpu, gpu->cuMemsetD8(outputs, UNWRITTEN, results->of.count * stride), why) &&
        succeeded(gpu, gpu->cuLaunchKernel(kernel, warps, 1, 1, WARP, 1, 1, 0, NULL, parameters, NULL), why);
    /* The copy waits for the kernel, and reports its faults. */
    for (size_t i = 0; is_good && i < results->of.count; i++)
        is_good = succeeded(
            gpu, gpu->cuMemcpyDtoH(cell(results, i, 0), outputs + i * stride, column_bytes(results, i)), why);
    return is_good;
}
