// Source for which ptxas picks operand modifiers, records or code that no single PTX instruction leads to.
#include <cuda_fp16.h>

#define KERNEL extern "C" __global__ void

KERNEL complex_halves(half2 *x)
{
    x[0] = __hcmadd(x[0], x[1], x[2]);
    x[1] = __hmax2(x[2], __habs2(x[3]));
}

#if __CUDA_ARCH__ >= 1000
KERNEL signs_in_pairs(float2 *x)
{
    const float2 a = x[threadIdx.x], b = x[threadIdx.x + 1], c = x[threadIdx.x + 2];
    x[0] = __ffma2_rn(make_float2(-a.y, a.x), b, c);
    x[1] = __ffma2_rn(b, c, make_float2(a.y, -a.x));
    x[2] = __fadd2_rn(make_float2(a.x, -a.y), make_float2(-b.x, b.y));
}
#endif

struct table {
    int words[1500];
};

KERNEL large_parameter(int *out, table given)
{
    out[threadIdx.x] = given.words[1499 - threadIdx.x];
}

KERNEL sleeping_lock(int *out)
{
    __shared__ int lock;
    __shared__ volatile int count;
    if (threadIdx.x == 0)
        lock = count = 0;
    __syncthreads();
    while (atomicCAS(&lock, 0, 1))
        __nanosleep(10);
    count = count + 1;
    __threadfence_block();
    atomicExch(&lock, 0);
    __syncthreads();
    *out = count;
}
