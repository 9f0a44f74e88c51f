#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL FP_CONTRACT OFF

typedef unsigned long u64;
typedef long s64;

#define KERNEL kernel
#define FUNCTION static __attribute__((noinline))
#define GLOBAL global
#define SHARED local
#define CONSTANT constant
#define THREAD ((int)__builtin_amdgcn_workitem_id_x())
#define THREAD_Y ((int)__builtin_amdgcn_workitem_id_y())
#define BLOCK ((int)__builtin_amdgcn_workgroup_id_x())
#define BLOCK_Y ((int)__builtin_amdgcn_workgroup_id_y())
#define THREADS ((int)__builtin_amdgcn_workgroup_size_x())
#define BLOCKS ((int)__builtin_amdgcn_grid_size_x() / THREADS)
#define GLOBAL_ID (BLOCK * THREADS + THREAD)
#define BARRIER() \
    (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(), \
     __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
#define ATOMIC_ADD(place, value) __atomic_fetch_add(place, value, __ATOMIC_RELAXED)
#define AS_INT(value) __builtin_astype(value, int)
#define AS_FLOAT(value) __builtin_astype(value, float)
#define TO_HALF(value) __builtin_astype((half)(value), unsigned short)
#define FROM_HALF(bits) (float)__builtin_astype(bits, half)
#define TO_BFLOAT(value) to_bfloat(value)
#define SHUFFLE_XOR(value, step) shuffle_xor(value, step)
#define MATH32(name) __ocml_##name##_f32
#define MATH64(name) __ocml_##name##_f64
#if __OPENCL_C_VERSION__ < 200
#define LACKS_GENERIC_POINTERS
#endif

float MATH32(sqrt)(float), MATH32(sin)(float), MATH32(exp)(float), MATH32(log)(float);
float MATH32(pow)(float, float), MATH32(fmax)(float, float);
double MATH64(sqrt)(double), MATH64(sin)(double), MATH64(exp)(double), MATH64(log)(double), MATH64(pow)(double, double);

static unsigned short to_bfloat(float value)
{
    const unsigned bits = AS_INT(value);
    return value != value ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

static int shuffle_xor(int value, int step)
{
#ifdef __GFX8__
    if (step > 2)
        return __builtin_amdgcn_ds_bpermute(4 * (THREAD % 64 ^ step), value);
    if (step == 2)
        return __builtin_amdgcn_update_dpp(0, value, 0x4e, 15, 15, false);
#endif
#define SWIZZLE(by) step == by ? __builtin_amdgcn_ds_swizzle(value, by << 10 | 31)
    return SWIZZLE(16) : SWIZZLE(8) : SWIZZLE(4) : SWIZZLE(2) : __builtin_amdgcn_ds_swizzle(value, 0x80b1);
}

#include "common.h"

/* The same updates in global and in shared memory, of 32 and of 64 bits. */
kernel void atomics(global long *results, global const int *values)
{
    local long near[8];
    const int value = values[GLOBAL_ID];
    if (THREAD < 8)
        near[THREAD] = 0;
    BARRIER();
#define UPDATE(space, words) \
    __atomic_fetch_add(&words[0], (long)value << 8, __ATOMIC_RELAXED); \
    __atomic_fetch_min((space int *)&words[1], value, __ATOMIC_RELAXED); \
    __atomic_fetch_max((space unsigned *)&words[2], value, __ATOMIC_RELAXED); \
    __atomic_fetch_xor(&words[3], (long)value, __ATOMIC_RELAXED); \
    __atomic_fetch_sub((space int *)&words[4], value, __ATOMIC_RELAXED); \
    __atomic_fetch_add(&words[6], __atomic_exchange_n((space int *)&words[5], 1, __ATOMIC_RELAXED), __ATOMIC_RELAXED); \
    for (long old = 0; !__atomic_compare_exchange_n(&words[7], &old, old + (value & 3), false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);) \
        ;
    UPDATE(global, results)
    UPDATE(local, near)
    BARRIER();
    if (THREAD < 8)
        results[8 + THREAD] = near[THREAD];
}
