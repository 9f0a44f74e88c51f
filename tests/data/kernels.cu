// Kernels that make nvcc emit many kinds of arithmetic, and the syntax around it.
#include <cstdio>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

__constant__ float weights[4] = {1.0f, 0.5f, 0.25f, 0.125f};
__device__ const char *names[] = {"a; {b}", "// c"};

__device__ __noinline__ double mix(double x, long long n)
{
    return pow(x, 1.5) / sqrt(x) + sin(x) + (double)(n / 7 + n % 13);
}

__global__ void __launch_bounds__(128) floats(float *f, double *d, int n)
{
    __shared__ float tile[128];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    tile[threadIdx.x] = f[i] * weights[i & 3];
    __syncthreads();
#pragma unroll 1
    for (int k = 0; k < n; k++)
        f[i] = fmaxf(tanhf(f[i]), __saturatef(expf(tile[k]))) + __fdividef(logf(f[k]), rintf(f[i]));
    d[i] = mix(d[i], __float2ll_ru(f[i]));
    if (isnan(d[i]))
        printf("%s\n", names[i & 1]);
}

__global__ void integers(unsigned *u, unsigned long long *w, unsigned __int128 *q)
{
    unsigned a = u[threadIdx.x], b = u[threadIdx.y];
    u[0] = __popc(a) + __clz(b) + __brev(a) + __byte_perm(a, b, 0x5140) + __funnelshift_l(a, b, b) +
           __umulhi(a, b);
    u[1] = __dp4a(a, b, a) + __usad(a, b, 1) + __vabsdiffu4(a, b) + __vaddss2(a, b) + __vsetltu4(a, b) +
           __umul24(a, b);
    w[0] = __umul64hi(w[1], w[2]) >> (a & 63);
    q[0] = q[1] * q[2] + q[3] + clock64();
}

__global__ void halves(__half2 *h, __nv_bfloat162 *b, __nv_fp8x2_e4m3 *e, float2 *f)
{
    h[0] = __hmax2(__hfma2(h[1], h[2], __habs2(h[3])), __hgt2(h[1], h2exp2(h[2])));
    b[0] = __hfma2(b[1], __float22bfloat162_rn(f[0]), __hneg2(b[2]));
    e[0] = __nv_fp8x2_e4m3(__half22float2(h[4]));
}
