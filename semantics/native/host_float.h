/* The host's floating-point unit, for AVX2: its state and its operations. */
#ifndef SEM_NATIVE_HOST_FLOAT_H
#define SEM_NATIVE_HOST_FLOAT_H

#include "semantics/native/float_bits.h"

#if LANE_BITS == 32
typedef float real_vec __attribute__((vector_size(VECTOR_BYTES)));
#define BY_REAL(intrinsic) intrinsic##_ps
#else
typedef double real_vec __attribute__((vector_size(VECTOR_BYTES)));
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
 * it depends on loads after the first and feeds stores before the second.
 *
 * Zen predicts the loaded value by a 5-bit hash of the code's address, and a miss costs 16 ns. The padding
 * keeps any entry from sharing a hash with any exit. */
INLINE uint32_t enter_host(unsigned rounding, unsigned flush)
{
#define WITH_FLUSHES(bits)                                                                           \
    {                                                                                                \
        MXCSR_MASK_TRAPS | (bits), MXCSR_MASK_TRAPS | (bits) | MXCSR_DAZ,                            \
            MXCSR_MASK_TRAPS | (bits) | MXCSR_FTZ, MXCSR_MASK_TRAPS | (bits) | MXCSR_DAZ | MXCSR_FTZ \
    }
    static const uint32_t controls[][4] = {
        [SEM_ROUNDING_NONE] = WITH_FLUSHES(0),
        [SEM_ROUNDING_RN] = WITH_FLUSHES(0),
        [SEM_ROUNDING_RZ] = WITH_FLUSHES(MXCSR_DOWN | MXCSR_UP),
        [SEM_ROUNDING_RM] = WITH_FLUSHES(MXCSR_DOWN),
        [SEM_ROUNDING_RP] = WITH_FLUSHES(MXCSR_UP),
    };
    uint32_t saved;
    __asm__ volatile("vstmxcsr %0\n\t.p2align 6\n\tvldmxcsr %1"
                     : "=m"(saved)
                     : "m"(controls[rounding][flush])
                     : "memory");
    return saved;
}

INLINE void leave_host(uint32_t saved)
{
    __asm__ volatile(
        ".p2align 6\n\t.byte 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0\n\tvldmxcsr %0"
        :
        : "m"(saved)
        : "memory");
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
