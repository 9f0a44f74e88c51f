// For examples/scheduler.c: a divergent loop with a call of a subroutine, a scan across the block, and a
// vote.
extern "C" __global__ void collatz(unsigned *numbers)
{
    __shared__ unsigned sums[1024];
    const unsigned i = threadIdx.x;
    unsigned steps = 0;
    for (unsigned long long n = numbers[i]; n > 1; steps++)
        n = n % 2 ? 3 * n + 1 : n / (blockDim.y + 1);
    sums[i] = steps;
    const unsigned long_ones = __syncthreads_count(steps > 50);
    for (unsigned distance = 1; distance < blockDim.x; distance *= 2) {
        const unsigned before = i >= distance ? sums[i - distance] : 0;
        __syncthreads();
        sums[i] += before;
        __syncthreads();
    }
    numbers[i] = sums[i] << 10 | long_ones;
}

// For examples/pressure.c: the loads cannot pass the stores, so all N values are live at once.
template <int N> __global__ void reverse(volatile int *words)
{
    int held[N];
#pragma unroll
    for (int i = 0; i < N; i++)
        held[i] = words[i];
#pragma unroll
    for (int i = 0; i < N; i++)
        words[i] = held[N - 1 - i];
}

template __global__ void reverse<5>(volatile int *);
template __global__ void reverse<70>(volatile int *);
