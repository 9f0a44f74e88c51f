// The host-side conversions of CUDA's own headers, for the tests to load.
#include <cuda_fp4.h>
#include <cuda_fp6.h>
#include <cuda_fp8.h>

#include <cstring>

enum Format {
    E4M3,
    E5M2,
    E2M3,
    E3M2,
    E2M1,
    UE8M0
};

static __nv_fp8_interpretation_t fp8(int format)
{
    return format == E4M3 ? __NV_E4M3 : __NV_E5M2;
}

static __nv_fp6_interpretation_t fp6(int format)
{
    return format == E2M3 ? __NV_E2M3 : __NV_E3M2;
}

extern "C" unsigned narrow(int format, unsigned bits, bool round_up, bool finite)
{
    float value = 0;
    std::memcpy(&value, &bits, sizeof value);
    if (format == UE8M0)
        return __nv_cvt_float_to_e8m0(value, finite ? __NV_SATFINITE : __NV_NOSAT,
                                      round_up ? cudaRoundPosInf : cudaRoundZero);
    if (format == E2M1)
        return __nv_cvt_float_to_fp4(value, __NV_E2M1, cudaRoundNearest);
    if (format >= E2M3)
        return __nv_cvt_float_to_fp6(value, fp6(format), cudaRoundNearest);
    return __nv_cvt_float_to_fp8(value, __NV_SATFINITE, fp8(format));
}

// To f16, but ue8m0 to bf16.
extern "C" unsigned widen(int format, unsigned char code)
{
    if (format == UE8M0)
        return __nv_cvt_e8m0_to_bf16raw(code).x;
    if (format == E2M1)
        return __nv_cvt_fp4_to_halfraw(code, __NV_E2M1).x;
    if (format >= E2M3)
        return __nv_cvt_fp6_to_halfraw(code, fp6(format)).x;
    return __nv_cvt_fp8_to_halfraw(code, fp8(format)).x;
}

extern "C" unsigned half_to_float(unsigned short bits)
{
    __half_raw raw;
    raw.x = bits;
    float value = __half2float(raw);
    unsigned result = 0;
    std::memcpy(&result, &value, sizeof result);
    return result;
}
