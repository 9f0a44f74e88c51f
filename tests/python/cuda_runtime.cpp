// As much of the CUDA runtime as CUTLASS's examples call, on libgpusem-program. The kernels are those of the
// program that it is linked into. TARGET in the environment picks their code, and LATE makes launches late.
// Each buffer is saved as it is freed, as N.bin in the order of allocation.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <gpusem/program.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <string>
#include <vector>

namespace
{
char message[1024];
gpusem_error error = {sizeof error, message, sizeof message};

void require(gpusem_status status)
{
    if (status != GPUSEM_OK) {
        fprintf(stderr, "%s: %s\n", gpusem_status_text(status), error.message);
        exit(1);
    }
}

struct gpu {
    gpusem_program *program = nullptr;
    gpusem_device *device = nullptr;
    int chip = atoi(strchr(getenv("TARGET"), '_') + 1);
    std::map<const void *, const char *> kernels;
    std::map<const void *, size_t> numbers;
    std::vector<std::vector<char>> buffers;
    cudaLaunchConfig_t pushed = {};

    gpu()
    {
        gpusem_file *file = nullptr;
        gpusem_program_options options = {sizeof options, getenv("TARGET")};
        require(gpusem_file_open("/proc/self/exe", &file, &error));
        size_t member = 0;
        size_t count = 1;
        require(gpusem_file_select(file, options.target, &member, &count, &error));
        require(gpusem_program_load(file, member, &options, &program, &error));
        require(gpusem_device_create(program, &device, &error));
        gpusem_file_free(file);
    }
};

// Kernels are registered before main, and so perhaps before this file's variables are made.
gpu &the()
{
    static gpu one;
    return one;
}

CUresult encode_tiled(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank, void *address,
                      const cuuint64_t *sizes, const cuuint64_t *strides, const cuuint32_t *box,
                      const cuuint32_t *element_strides, CUtensorMapInterleave interleave,
                      CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
                      CUtensorMapFloatOOBfill fill)
{
    gpusem_tensor tensor = {sizeof tensor, gpusem_tensor_type(type), rank, uint64_t(address)};
    std::copy_n(sizes, rank, tensor.sizes);
    std::copy_n(strides, rank - 1, tensor.strides);
    std::copy_n(box, rank, tensor.box);
    std::copy_n(element_strides, rank, tensor.element_strides);
    tensor.interleave = gpusem_interleave(interleave);
    tensor.swizzle = gpusem_swizzle(swizzle);
    tensor.l2_promotion = promotion;
    tensor.fills_with_nan = fill;
    require(gpusem_tensor_map_encode(&tensor, map, &error));
    return CUDA_SUCCESS;
}

static_assert(int(GPUSEM_TENSOR_BF16) == CU_TENSOR_MAP_DATA_TYPE_BFLOAT16 &&
              int(GPUSEM_TENSOR_F32_FTZ) == CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ &&
              int(GPUSEM_TENSOR_B6_PADDED) == CU_TENSOR_MAP_DATA_TYPE_16U6_ALIGN16B &&
              int(GPUSEM_SWIZZLE_128B_ATOM_64B) == CU_TENSOR_MAP_SWIZZLE_128B_ATOM_64B &&
              int(GPUSEM_INTERLEAVE_32B) == CU_TENSOR_MAP_INTERLEAVE_32B);

void *on_host(const void *address, size_t bytes, bool is_on_device)
{
    return is_on_device ? gpusem_device_memory(the().device, uint64_t(address), bytes)
                        : const_cast<void *>(address);
}
} // namespace

extern "C" {
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *function, void **values)
{
    gpusem_launch launch = {sizeof launch};
    require(gpusem_program_find_kernel(the().program, the().kernels.at(function), &launch.kernel, &error));
    std::copy_n(&config->gridDim.x, 3, launch.grid);
    std::copy_n(&config->blockDim.x, 3, launch.block);
    for (unsigned i = 0; i < config->numAttrs; i++) {
        if (config->attrs[i].id == cudaLaunchAttributeClusterDimension)
            std::copy_n(&config->attrs[i].val.clusterDim.x, 3, launch.cluster);
    }
    std::vector<gpusem_argument> arguments;
    gpusem_kernel_parameter each = {sizeof each};
    while (gpusem_program_parameter(the().program, launch.kernel, arguments.size(), &each) == GPUSEM_OK)
        arguments.push_back({GPUSEM_ARGUMENT_VALUE, values[arguments.size()], each.length});
    launch.arguments = arguments.data();
    launch.argument_count = arguments.size();
    launch.shared_bytes = uint32_t(config->dynamicSmemBytes);
    launch.is_late = getenv("LATE");
    require(gpusem_device_launch(the().device, &launch, nullptr, &error));
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **address, size_t bytes)
{
    std::vector<char> &made = the().buffers.emplace_back(bytes, char(0xff));
    require(
        gpusem_device_map(the().device, made.data(), bytes, false, reinterpret_cast<uint64_t *>(address)));
    the().numbers[*address] = the().buffers.size() - 1;
    return cudaSuccess;
}

cudaError_t cudaFree(void *address)
{
    const size_t number = the().numbers.at(address);
    const std::vector<char> &freed = the().buffers[number];
    std::ofstream(std::to_string(number) + ".bin").write(freed.data(), std::streamsize(freed.size()));
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind, cudaStream_t)
{
    memcpy(on_host(to, bytes, kind != cudaMemcpyDeviceToHost),
           on_host(from, bytes, kind != cudaMemcpyHostToDevice), bytes);
    return cudaSuccess;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned, unsigned long long,
                                             cudaDriverEntryPointQueryResult *result)
{
    *function =
        strcmp(name, "cuTensorMapEncodeTiled") == 0 ? reinterpret_cast<void *>(encode_tiled) : nullptr;
    *result = *function ? cudaDriverEntryPointSuccess : cudaDriverEntryPointSymbolNotFound;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int)
{
    *properties = {};
    properties->major = the().chip / 10;
    properties->minor = the().chip % 10;
    return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, const void *)
{
    *attributes = {};
    attributes->ptxVersion = attributes->binaryVersion = the().chip;
    return cudaSuccess;
}

// What nvcc's host code calls.
void __cudaRegisterFunction(void **, const char *function, char *, const char *name)
{
    the().kernels[function] = name;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t)
{
    the().pushed = {grid, block, shared};
    return 0;
}

cudaError_t __cudaGetKernel(const void **kernel, const void *function)
{
    return *kernel = function, cudaSuccess;
}
cudaError_t __cudaLaunchKernel(const void *kernel, dim3, dim3, void **values, size_t, cudaStream_t)
{
    return cudaLaunchKernelExC(&the().pushed, kernel, values);
}
cudaError_t __cudaPopCallConfiguration()
{
    return cudaSuccess;
}
void **__cudaRegisterFatBinary(void *)
{
    return nullptr;
}
void __cudaRegisterFatBinaryEnd()
{
}
void __cudaUnregisterFatBinary()
{
}
void __cudaRegisterVar()
{
}
char __cudaInitModule()
{
    return 1;
}

// There is one device, and each call has ended when it returns.
cudaError_t cudaGetDevice(int *device)
{
    return *device = 0, cudaSuccess;
}
cudaError_t cudaGetDeviceCount(int *count)
{
    return *count = 1, cudaSuccess;
}
cudaError_t cudaEventElapsedTime(float *time, cudaEvent_t, cudaEvent_t)
{
    return *time = 1, cudaSuccess;
}
const char *cudaGetErrorName(cudaError_t)
{
    return "an error";
}
const char *cudaGetErrorString(cudaError_t)
{
    return "an error";
}
#define SUCCEEDS(name, ...)       \
    cudaError_t name(__VA_ARGS__) \
    {                             \
        return cudaSuccess;       \
    }
SUCCEEDS(cudaDeviceSynchronize)
SUCCEEDS(cudaEventCreate, cudaEvent_t *)
SUCCEEDS(cudaEventDestroy, cudaEvent_t)
SUCCEEDS(cudaEventRecord, cudaEvent_t, cudaStream_t)
SUCCEEDS(cudaEventSynchronize, cudaEvent_t)
SUCCEEDS(cudaFuncSetAttribute, const void *, cudaFuncAttribute, int)
SUCCEEDS(cudaGetLastError)
SUCCEEDS(cudaMemGetInfo, size_t *, size_t *)
SUCCEEDS(cudaPeekAtLastError)
SUCCEEDS(cudaSetDevice, int)
SUCCEEDS(cudaStreamSynchronize, cudaStream_t)
}
