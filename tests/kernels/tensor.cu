#include <cuda_bf16.h>
#include <mma.h>

using namespace nvcuda::wmma;

static __device__ unsigned in_shared(const void *pointer)
{
    return (unsigned)__cvta_generic_to_shared(pointer);
}

/* A tile of 32 rows and 32 of k. What lies past `depth` is zero. */
static __device__ void fetch(half (*tile)[40], const half *rows, int stride, int first, int depth)
{
    const int row = threadIdx.x / 4;
    const int k = threadIdx.x % 4 * 8;
    const int bytes = 2 * max(0, min(8, depth - first - k));
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(in_shared(&tile[row][k])),
                 "l"(rows + row * stride + (bytes ? first + k : 0)), "r"(bytes));
}

/* D = A x transposed B. A block of four warps makes 32 x 32 elements, with the next tiles on their way. */
extern "C" __global__ void tiled_gemm(float *d, const half *a, const half *b, int columns, int stride,
                                      int depth)
{
    __shared__ __align__(16) half tiles[2][2][32][40];
    const int lane = threadIdx.x % 32;
    const int top = threadIdx.x / 64 * 16;
    const int left = threadIdx.x / 32 % 2 * 16;
    float sums[2][4] = {};
    for (int first = -32, side = 1; first < depth; first += 32, side ^= 1) {
        fetch(tiles[side ^ 1][0], a + blockIdx.y * 32 * stride, stride, first + 32, depth);
        fetch(tiles[side ^ 1][1], b + blockIdx.x * 32 * stride, stride, first + 32, depth);
        asm volatile("cp.async.commit_group; cp.async.wait_group 1;" ::: "memory");
        __syncthreads();
        for (int k = 0; first >= 0 && k < 32; k += 16) {
            unsigned x[4], y[4];
            asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                         : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3])
                         : "r"(in_shared(&tiles[side][0][top + lane % 16][k + lane / 16 * 8])));
            asm volatile(
                "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                : "=r"(y[0]), "=r"(y[1]), "=r"(y[2]), "=r"(y[3])
                : "r"(in_shared(&tiles[side][1][left + lane % 8 + lane / 16 * 8][k + lane / 8 % 2 * 8])));
            for (int i = 0; i < 2; i++)
                asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                    : "+f"(sums[i][0]), "+f"(sums[i][1]), "+f"(sums[i][2]), "+f"(sums[i][3])
                    : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[2 * i]), "r"(y[2 * i + 1]));
        }
        __syncthreads();
    }
    for (int i = 0; i < 8; i++)
        d[(blockIdx.y * 32 + top + lane / 4 + i / 2 % 2 * 8) * columns + blockIdx.x * 32 + left + i / 4 * 8 +
          lane % 4 * 2 + i % 2] = sums[i / 4][i % 4];
}

template <typename Layout> __device__ int place(int row, int column)
{
    return std::is_same<Layout, row_major>::value ? row * 64 + column : column * 64 + row;
}

/* D = A x B + D on matrices of 64 x 64, with one tile for each block. `raw` gets the fragments of D as the
 * lanes hold them, so that PTX and SASS have to agree on the layout too. */
template <int M, int N, int K, typename Element, typename Stored, typename Sum, typename ALayout,
          typename BLayout>
__device__ void multiply(Sum *d, Sum *raw, const Stored *a, const Stored *b)
{
    fragment<matrix_a, M, N, K, Element, ALayout> x;
    fragment<matrix_b, M, N, K, Element, BLayout> y;
    fragment<accumulator, M, N, K, Sum> sum;
    const int top = blockIdx.y * M;
    const int left = blockIdx.x * N;
    load_matrix_sync(sum, d + top * 64 + left, 64, mem_row_major);
    for (int k = 0; k < 64; k += K) {
        load_matrix_sync(x, a + place<ALayout>(top, k), 64);
        load_matrix_sync(y, b + place<BLayout>(k, left), 64);
        mma_sync(sum, x, y, sum);
    }
    store_matrix_sync(d + top * 64 + left, sum, 64, mem_row_major);
    for (int i = 0; i < sum.num_elements; i++)
        raw[((blockIdx.y * gridDim.x + blockIdx.x) * 32 + threadIdx.x) * sum.num_elements + i] = sum.x[i];
}

#define GEMM(name, M, N, K, Element, Stored, Sum, ALayout, BLayout)                              \
    extern "C" __global__ void name(Sum *d, Sum *raw, const Stored *a, const Stored *b)          \
    {                                                                                            \
        multiply<M, N, K, Element, Stored, Sum, ALayout##_major, BLayout##_major>(d, raw, a, b); \
    }

GEMM(wmma_16x16_f16_f32_row_col, 16, 16, 16, half, half, float, row, col)
GEMM(wmma_32x8_f16_f32_col_row, 32, 8, 16, half, half, float, col, row)
GEMM(wmma_8x32_f16_f32_row_row, 8, 32, 16, half, half, float, row, row)
GEMM(wmma_16x16_f16_f16_col_col, 16, 16, 16, half, half, half, col, col)
GEMM(wmma_8x32_f16_f16_col_col, 8, 32, 16, half, half, half, col, col)
GEMM(wmma_32x8_bf16_f32_row_col, 32, 8, 16, __nv_bfloat16, __nv_bfloat16, float, row, col)
GEMM(wmma_16x16_tf32_f32_row_row, 16, 16, 8, precision::tf32, float, float, row, row)
GEMM(wmma_8x32_s8_s32_row_col, 8, 32, 16, signed char, signed char, int, row, col)
GEMM(wmma_16x16_s8_s32_col_row, 16, 16, 16, signed char, signed char, int, col, row)
GEMM(wmma_8x8_f64_f64_row_col, 8, 8, 4, double, double, double, row, col)
