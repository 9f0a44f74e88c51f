/* The raw and guarded contenders. */
#include "contenders.h"

#include <immintrin.h>
#include <stdbool.h>
#include <stdint.h>

#define INLINE static inline __attribute__((always_inline))
#define FLUSH (_MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON)

INLINE __m256 settle32(__m256 d, bool guarded)
{
    __m256 nan = _mm256_castsi256_ps(_mm256_set1_epi32(INT32_MAX));
    return guarded ? _mm256_blendv_ps(d, nan, _mm256_cmp_ps(d, d, _CMP_UNORD_Q)) : d;
}

INLINE __m256d settle64(__m256d d, bool guarded)
{
    __m256d nan = _mm256_castsi256_pd(_mm256_set1_epi64x(INT64_MAX));
    return guarded ? _mm256_blendv_pd(d, nan, _mm256_cmp_pd(d, d, _CMP_UNORD_Q)) : d;
}

INLINE void fma32(const float *a, const float *b, const float *c, float *d, size_t count, bool guarded)
{
    for (size_t i = 0; i < count; i += 8) {
        __m256 result =
            _mm256_fmadd_ps(_mm256_loadu_ps(a + i), _mm256_loadu_ps(b + i), _mm256_loadu_ps(c + i));
        _mm256_storeu_ps(d + i, settle32(result, guarded));
    }
}

INLINE void div32(const float *a, const float *b, const float *c, float *d, size_t count, bool guarded)
{
    (void)c;
    for (size_t i = 0; i < count; i += 8)
        _mm256_storeu_ps(d + i, settle32(_mm256_loadu_ps(a + i) / _mm256_loadu_ps(b + i), guarded));
}

INLINE void add64(const double *a, const double *b, const double *c, double *d, size_t count, bool guarded)
{
    (void)c;
    for (size_t i = 0; i < count; i += 4)
        _mm256_storeu_pd(d + i, settle64(_mm256_loadu_pd(a + i) + _mm256_loadu_pd(b + i), guarded));
}

INLINE void fma64(const double *a, const double *b, const double *c, double *d, size_t count, bool guarded)
{
    for (size_t i = 0; i < count; i += 4) {
        __m256d result =
            _mm256_fmadd_pd(_mm256_loadu_pd(a + i), _mm256_loadu_pd(b + i), _mm256_loadu_pd(c + i));
        _mm256_storeu_pd(d + i, settle64(result, guarded));
    }
}

INLINE void fma16x2(const __m128i *a, const __m128i *b, const __m128i *c, __m128i *d, size_t count,
                    bool guarded)
{
    for (size_t i = 0; 4 * i < count; i++) {
        __m256 result = _mm256_fmadd_ps(_mm256_cvtph_ps(a[i]), _mm256_cvtph_ps(b[i]), _mm256_cvtph_ps(c[i]));
        d[i] = _mm256_cvtps_ph(settle32(result, guarded), _MM_FROUND_TO_NEAREST_INT);
    }
}

#define CONTENDERS(name, loop, control)                                                        \
    void raw_##name(const void *a, const void *b, const void *c, void *d, size_t count)        \
    {                                                                                          \
        loop(a, b, c, d, count, false);                                                        \
    }                                                                                          \
    void guarded_##name(const void *a, const void *b, const void *c, void *d, size_t count)    \
    {                                                                                          \
        static const unsigned wanted = _MM_MASK_MASK | (control);                              \
        unsigned saved = 0;                                                                    \
        __asm__ volatile("vstmxcsr %0\n\tvldmxcsr %1" : "=m"(saved) : "m"(wanted) : "memory"); \
        loop(a, b, c, d, count, true);                                                         \
        __asm__ volatile("vldmxcsr %0" : : "m"(saved) : "memory");                             \
    }

CONTENDERS(fma_rn_f32, fma32, _MM_ROUND_NEAREST)
CONTENDERS(fma_rz_ftz_f32, fma32, _MM_ROUND_TOWARD_ZERO | FLUSH)
CONTENDERS(add_rm_f64, add64, _MM_ROUND_DOWN)
CONTENDERS(fma_rp_f64, fma64, _MM_ROUND_UP)
CONTENDERS(div_rn_f32, div32, _MM_ROUND_NEAREST)
CONTENDERS(fma_rn_f16x2, fma16x2, _MM_ROUND_NEAREST)
