/* Chooses a kernel for an operation. */
#include "semantics/native/families.h"

enum {
    MAX_BINDERS = 12
};

/* By level, then by whether the lanes are 64 bits wide. The first binder that takes the operation wins. */
static native_binder *const binders[][2][MAX_BINDERS] = {
    [NATIVE_BASELINE] = {{NATIVE_PORTABLE_BINDERS(baseline_32), gpusem_native_carries_baseline_32},
                         {NATIVE_PORTABLE_BINDERS(baseline_64)}},
#ifdef __x86_64__
    [NATIVE_AVX2] = {{gpusem_native_fp8_avx2_32, NATIVE_PORTABLE_BINDERS(avx2_32),
                      gpusem_native_carries_avx2_32, gpusem_native_arithmetic_avx2_32,
                      gpusem_native_half_avx2_32},
                     {NATIVE_PORTABLE_BINDERS(avx2_64), gpusem_native_arithmetic_avx2_64}},
#endif
};

#ifdef __x86_64__
#include <cpuid.h>

static bool has_avx2(void)
{
    const unsigned needed = bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C;
    const unsigned xmm_and_ymm_saved = 0x6;
    unsigned eax = 0;
    unsigned ebx = 0;
    unsigned ecx = 0;
    unsigned edx = 0;
    if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || (ecx & needed) != needed)
        return false;
    __asm__("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0));
    if ((eax & xmm_and_ymm_saved) != xmm_and_ymm_saved)
        return false;
    return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && (ebx & bit_AVX2);
}
#else
static bool has_avx2(void)
{
    return false;
}
#endif

bool gpusem_native_has_level(enum native_level level)
{
    return level == NATIVE_BASELINE || has_avx2();
}

static bool needs_wide_lanes(const sem_op *op)
{
    if (op->code == SEM_CODE_VIDEO || op->code == SEM_CODE_VIDEO_MAD)
        return true;
    if (op->code == SEM_CODE_IMAD && op->part == SEM_PART_HIGH)
        return sem_format_of(op->a)->bits > 16;
    return sem_format_of(op->d)->storage == 64 || sem_format_of(op->a)->storage == 64;
}

native_kernel *gpusem_native_bind(const sem_op *op, enum native_level level)
{
#ifdef __x86_64__
    if (op->code == SEM_CODE_MATRIX && level == NATIVE_AVX2)
        return gpusem_native_matrix_avx2(op);
#endif
    if (op->code == SEM_CODE_MATRIX)
        return gpusem_native_matrix_baseline(op);
    if (op->code >= SEM_CODE_INCREMENT)
        return sem_is_warp_wide(op) ? gpusem_native_warp(op) : gpusem_native_update(op);
    native_kernel *const lanewise = gpusem_native_lanewise(op);
#ifdef __x86_64__
    native_binder *const parts =
        needs_wide_lanes(op) ? gpusem_native_float_parts_avx2_64 : gpusem_native_float_parts_avx2_32;
    if (lanewise && level == NATIVE_AVX2 && parts(op))
        return parts(op);
#endif
    if (lanewise)
        return lanewise;
    for (native_binder *const *binder = binders[level][needs_wide_lanes(op)]; *binder; binder++) {
        native_kernel *kernel = (*binder)(op);
        if (kernel)
            return kernel;
    }
    return gpusem_native_soft_arithmetic(op);
}

native_shortcuts gpusem_native_shortcuts(const sem_op *op, enum native_level level)
{
#ifdef __x86_64__
    if (level == NATIVE_AVX2)
        return (needs_wide_lanes(op) ? gpusem_native_shortcuts_avx2_64 : gpusem_native_shortcuts_avx2_32)(op);
#endif
    (void)op, (void)level;
    return (native_shortcuts){0};
}
