/* The host's floating-point unit, for AVX2: its state and its operations. */
#ifndef SEM_NATIVE_HOST_FLOAT_H
#define SEM_NATIVE_HOST_FLOAT_H

#include "semantics/native/float_bits.h"

#if LANE_BITS == 32
typedef __m256 real_vec;
#define BY_REAL(intrinsic) intrinsic##_ps
#else
typedef __m256d real_vec;
#define BY_REAL(intrinsic) intrinsic##_pd
#endif

enum {
    MXCSR_DAZ = 0x0040,
    MXCSR_MASK_TRAPS = 0x1f80,
    MXCSR_DOWN = 0x2000,
    MXCSR_UP = 0x4000,
    MXCSR_FTZ = 0x8000,
};

/* Sets the rounding and flushing, masks every trap, and returns the caller's state. x86 flushes after
 * rounding with an unbounded exponent, as sem_flush does.
 *
 * The compiler knows nothing of MXCSR. The memory clobbers keep arithmetic between the two calls because
 * it depends on loads after the first and feeds stores before the second. */
INLINE uint32_t enter_host(unsigned rounding, unsigned flush)
{
    static const uint16_t by_rounding[SEM_ROUNDING_RP + 1] = {
        [SEM_ROUNDING_RZ] = MXCSR_DOWN | MXCSR_UP,
        [SEM_ROUNDING_RM] = MXCSR_DOWN,
        [SEM_ROUNDING_RP] = MXCSR_UP,
    };
    static const uint16_t by_flush[] = {0, MXCSR_DAZ, MXCSR_FTZ, MXCSR_DAZ | MXCSR_FTZ};
    uint32_t control = (uint32_t)MXCSR_MASK_TRAPS | by_rounding[rounding] | by_flush[flush];
    uint32_t saved = 0;
    __asm__ volatile("vstmxcsr %0\n\tvldmxcsr %1" : "=m"(saved) : "m"(control) : "memory");
    return saved;
}

INLINE void leave_host(uint32_t saved)
{
    __asm__ volatile("vldmxcsr %0" : : "m"(saved) : "memory");
}

INLINE real_vec host_arithmetic(unsigned code, real_vec a, real_vec b, real_vec c)
{
    switch (code) {
    case SEM_CODE_FADD:
        return a + b;
    case SEM_CODE_FSUB:
        return a - b;
    case SEM_CODE_FMUL:
        return a * b;
    case SEM_CODE_FMA:
        return BY_REAL(_mm256_fmadd)(a, b, c);
    case SEM_CODE_FDIV:
        return a / b;
    case SEM_CODE_RCP:
        return 1 / a;
    default:
        return BY_REAL(_mm256_sqrt)(a);
    }
}

INLINE vec host_is_nan(real_vec a)
{
    return (vec)BY_REAL(_mm256_cmp)(a, a, _CMP_UNORD_Q);
}

#if LANE_BITS == 32
/* f16 or bf16 elements as f32 bits. */
INLINE vec load_widened(const void *array, size_t index, unsigned type)
{
    if (type == SEM_TYPE_BF16)
        return load_at(array, index, 2) << 16;
    return (vec)_mm256_cvtph_ps(_mm_loadu_si128((const void *)((const char *)array + 2 * index)));
}

/* To nearest even. A NaN keeps the top of its payload. */
INLINE void store_f16(void *array, size_t index, vec a)
{
    _mm_storeu_si128((void *)((char *)array + 2 * index),
                     _mm256_cvtps_ph((__m256)a, _MM_FROUND_TO_NEAREST_INT));
}
#endif

#endif
