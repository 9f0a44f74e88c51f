/* Kernels that CUDA and OpenCL C share. The including file says how each language spells things. */

KERNEL void saxpy(GLOBAL float *y, GLOBAL const float *x, float a, int n)
{
    for (int i = GLOBAL_ID; i < n; i += THREADS * BLOCKS)
        y[i] = a * x[i] + y[i];
}

KERNEL void shuffle_sum(GLOBAL int *sums, GLOBAL const int *values)
{
    int sum = values[GLOBAL_ID];
    for (int step = 16; step > 0; step /= 2)
        sum += SHUFFLE_XOR(sum, step);
    if (THREAD % 32 == 0)
        sums[GLOBAL_ID / 32] = sum;
}

KERNEL void shared_sum(GLOBAL float *sums, GLOBAL const float *values)
{
    SHARED float partial[128];
    partial[THREAD] = values[GLOBAL_ID];
    for (int step = THREADS / 2; step > 0; step /= 2) {
        BARRIER();
        if (THREAD < step)
            partial[THREAD] += partial[THREAD + step];
    }
    if (THREAD == 0)
        sums[BLOCK] = partial[0];
}

KERNEL void prefix_sum(GLOBAL u64 *sums, GLOBAL const unsigned *values)
{
    SHARED u64 running[2][128];
    int side = 0;
    running[0][THREAD] = values[GLOBAL_ID];
    for (int step = 1; step < THREADS; step *= 2, side ^= 1) {
        BARRIER();
        running[side ^ 1][THREAD] =
            running[side][THREAD] + (THREAD >= step ? running[side][THREAD - step] : 0);
    }
    sums[GLOBAL_ID] = running[side][THREAD];
}

KERNEL void histogram(GLOBAL unsigned *bins, GLOBAL const unsigned char *values, int n)
{
    SHARED unsigned own[16];
    if (THREAD < 16)
        own[THREAD] = 0;
    BARRIER();
    for (int i = GLOBAL_ID; i < n; i += THREADS * BLOCKS)
        ATOMIC_ADD(&own[values[i] % 16], 1U);
    BARRIER();
    if (THREAD < 16)
        ATOMIC_ADD(&bins[THREAD], own[THREAD]);
}

/* Each thread has a row, of a length of its own. */
KERNEL void insertion_sort(GLOBAL short *rows)
{
    GLOBAL short *row = rows + 24 * GLOBAL_ID;
    for (int i = 1; i < GLOBAL_ID % 24 + 1; i++) {
        const short moved = row[i];
        int k = i;
        for (; k > 0 && row[k - 1] > moved; k--)
            row[k] = row[k - 1];
        row[k] = moved;
    }
}

FUNCTION int greatest_divisor(int a, int b)
{
    return b == 0 ? a : greatest_divisor(b, a % b);
}

FUNCTION int fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

FUNCTION void add_up(int *table, int count)
{
    for (int i = 1; i < count; i++)
        table[i] += table[i - 1];
}

KERNEL void calls(GLOBAL int *results, GLOBAL const int *values)
{
    int table[20];
    const int own = values[GLOBAL_ID];
    for (int i = 0; i < 20; i++)
        table[i] = own % (i + 2);
    add_up(table, 20);
    results[GLOBAL_ID] = table[own % 20] + (own % 3 ? greatest_divisor(own, 360360) : fibonacci(own % 8));
}

KERNEL void divide64(GLOBAL u64 *results, GLOBAL const u64 *a, GLOBAL const u64 *b)
{
    const int i = GLOBAL_ID;
    results[4 * i] = a[i] / b[i];
    results[4 * i + 1] = a[i] % b[i];
    results[4 * i + 2] = (u64)((s64)a[i] / (s64)b[i]);
    results[4 * i + 3] = (u64)((s64)a[i] % (s64)b[i]);
}

KERNEL void ieee32(GLOBAL float *results, GLOBAL const float *a, GLOBAL const float *b)
{
    results[2 * GLOBAL_ID] = a[GLOBAL_ID] / b[GLOBAL_ID];
    results[2 * GLOBAL_ID + 1] = MATH32(sqrt)(a[GLOBAL_ID]);
}

KERNEL void ieee64(GLOBAL double *results, GLOBAL const double *a, GLOBAL const double *b)
{
    results[2 * GLOBAL_ID] = a[GLOBAL_ID] / b[GLOBAL_ID];
    results[2 * GLOBAL_ID + 1] = MATH64(sqrt)(a[GLOBAL_ID]);
}

/* Of four arguments, and a fifth for the exponent. */
KERNEL void math32(GLOBAL float *results, GLOBAL const float *arguments)
{
    GLOBAL const float *x = arguments + 5 * GLOBAL_ID;
    results[4 * GLOBAL_ID] = MATH32(sin)(x[0]);
    results[4 * GLOBAL_ID + 1] = MATH32(exp)(x[1]);
    results[4 * GLOBAL_ID + 2] = MATH32(log)(x[2]);
    results[4 * GLOBAL_ID + 3] = MATH32(pow)(x[3], x[4]);
}

KERNEL void math64(GLOBAL double *results, GLOBAL const double *arguments)
{
    GLOBAL const double *x = arguments + 5 * GLOBAL_ID;
    results[4 * GLOBAL_ID] = MATH64(sin)(x[0]);
    results[4 * GLOBAL_ID + 1] = MATH64(exp)(x[1]);
    results[4 * GLOBAL_ID + 2] = MATH64(log)(x[2]);
    results[4 * GLOBAL_ID + 3] = MATH64(pow)(x[3], x[4]);
}

/* Of each 32 values. */
KERNEL void softmax(GLOBAL float *results, GLOBAL const float *values)
{
    float top = values[GLOBAL_ID];
    for (int step = 16; step > 0; step /= 2)
        top = MATH32(fmax)(top, AS_FLOAT(SHUFFLE_XOR(AS_INT(top), step)));
    const float own = MATH32(exp)(values[GLOBAL_ID] - top);
    float sum = own;
    for (int step = 16; step > 0; step /= 2)
        sum += AS_FLOAT(SHUFFLE_XOR(AS_INT(sum), step));
    results[GLOBAL_ID] = own / sum;
}

KERNEL void narrow_floats(GLOBAL unsigned short *narrow, GLOBAL float *wide, GLOBAL const float *values)
{
    narrow[2 * GLOBAL_ID] = TO_HALF(values[GLOBAL_ID]);
    narrow[2 * GLOBAL_ID + 1] = TO_BFLOAT(values[GLOBAL_ID]);
    wide[GLOBAL_ID] = FROM_HALF((unsigned short)AS_INT(values[GLOBAL_ID]));
}

/* Of 16 x 16 tiles, in a grid and blocks of two dimensions. */
KERNEL void transpose(GLOBAL signed char *to, GLOBAL const signed char *from, int rows, int columns)
{
    SHARED signed char tile[16][17];
    tile[THREAD_Y][THREAD] = from[(16 * BLOCK_Y + THREAD_Y) * columns + 16 * BLOCK + THREAD];
    BARRIER();
    to[(16 * BLOCK + THREAD_Y) * rows + 16 * BLOCK_Y + THREAD] = (signed char)(tile[THREAD][THREAD_Y] >> 1);
}

CONSTANT int primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};

KERNEL void dispatch(GLOBAL int *results, GLOBAL const int *values)
{
    int value = values[GLOBAL_ID];
    for (int turn = 0; turn < 4; turn++) {
        switch (value & 7) {
        case 0:
            value = value / 8 + primes[turn];
            break;
        case 1:
            value = value * 3 % 1000003;
            continue;
        case 2:
            value ^= primes[value >> 3 & 7] << 4;
            break;
        case 3:
            results[GLOBAL_ID] = -value;
            return;
        case 4:
            value = value % 977;
            break;
        case 5:
            value += values[value % 64];
            break;
        default:
            value >>= 1;
        }
        value += 1;
    }
    results[GLOBAL_ID] = value;
}

/* One pointer that may be to any of three spaces. */
FUNCTION int swap_with(int *place, int value)
{
    const int old = *place;
    *place = value;
    return old;
}

#ifndef LACKS_GENERIC_POINTERS
KERNEL void generic_pointers(GLOBAL int *values)
{
    SHARED int near[128];
    int own[2] = {values[GLOBAL_ID] + 1, 7};
    near[THREAD] = own[0] + 1;
    int *places[3] = {&values[GLOBAL_ID], &near[THREAD], &own[0]};
    const int old = swap_with(places[THREAD % 3], 5);
    values[GLOBAL_ID] = old + 3 * values[GLOBAL_ID] + 5 * near[THREAD] + 7 * own[0];
}
#endif
