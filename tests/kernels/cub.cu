#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>

extern "C" __global__ void cub_scan(int *values)
{
    using Scan = cub::BlockScan<int, 128>;
    __shared__ Scan::TempStorage storage;
    int own[4];
    for (int i = 0; i < 4; i++)
        own[i] = values[blockIdx.x * 512 + 4 * threadIdx.x + i];
    Scan(storage).ExclusiveSum(own, own);
    for (int i = 0; i < 4; i++)
        values[blockIdx.x * 512 + 4 * threadIdx.x + i] = own[i];
}

extern "C" __global__ void cub_sort(float *keys)
{
    using Sort = cub::BlockRadixSort<float, 128, 4>;
    __shared__ Sort::TempStorage storage;
    float own[4];
    for (int i = 0; i < 4; i++)
        own[i] = keys[blockIdx.x * 512 + 4 * threadIdx.x + i];
    Sort(storage).Sort(own);
    for (int i = 0; i < 4; i++)
        keys[blockIdx.x * 512 + 4 * threadIdx.x + i] = own[i];
}
