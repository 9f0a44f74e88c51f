/* Converts between inline constants' operand codes and their values. */
#include "lib/isa/amdgpu/gcn.h"

static const struct {
    const char *text;
    uint16_t f16;
    uint32_t f32;
    uint64_t f64;
} floats[] = {
    {"0.5", 0x3800, 0x3f000000, 0x3fe0000000000000},        {"-0.5", 0xb800, 0xbf000000, 0xbfe0000000000000},
    {"1.0", 0x3c00, 0x3f800000, 0x3ff0000000000000},        {"-1.0", 0xbc00, 0xbf800000, 0xbff0000000000000},
    {"2.0", 0x4000, 0x40000000, 0x4000000000000000},        {"-2.0", 0xc000, 0xc0000000, 0xc000000000000000},
    {"4.0", 0x4400, 0x40800000, 0x4010000000000000},        {"-4.0", 0xc400, 0xc0800000, 0xc010000000000000},
    {"0.15915494", 0x3118, 0x3e22f983, 0x3fc45f306dc9c882},
};

static int64_t inline_integer(uint32_t code)
{
    return code <= CODE_ZERO + 64 ? code - CODE_ZERO : CODE_ZERO + 64 - (int64_t)code;
}

const gpusem_type *gpusem_gcn_constant_type(const gpusem_type *type)
{
    if (type->elements == 1 || type->bits <= 32)
        return type;
    const unsigned element = type->element;
    return gpusem_gcn_type(element == SEM_TYPE_F64    ? "f64"
                           : element == SEM_TYPE_F16  ? "f16x2"
                           : element == SEM_TYPE_BF16 ? "bf16x2"
                           : element == SEM_TYPE_F32  ? "f32"
                                                      : "i32");
}

/* A pair of 16-bit floats gets a float constant in its low half, and an integer one in all 32 bits. */
uint64_t gpusem_gcn_constant(const gpusem_type *given, uint32_t code, uint32_t literal)
{
    const gpusem_type *type = gpusem_gcn_constant_type(given);
    const bool is_float = type->kind == GPUSEM_TYPE_FLOAT;
    uint64_t value = (uint64_t)inline_integer(code);
    if (code == CODE_LITERAL)
        value = type->kind == GPUSEM_TYPE_SIGNED
                    ? (uint64_t)(int32_t)literal
                    : (uint64_t)literal << (is_float && type->bits == 64 ? 32 : 0);
    else if (code >= CODE_FIRST_FLOAT && type->bits == 64)
        value = floats[code - CODE_FIRST_FLOAT].f64;
    else if (code >= CODE_FIRST_FLOAT)
        value = type->element == SEM_TYPE_F16
                    ? floats[code - CODE_FIRST_FLOAT].f16
                    : floats[code - CODE_FIRST_FLOAT].f32 >> (type->element == SEM_TYPE_BF16 ? 16 : 0);
    return value & sem_ones(type->bits);
}

uint32_t gpusem_gcn_inline_code(const architecture *arch, const gpusem_type *given, uint64_t value)
{
    /* As in LLVM, the 16 bits of an integer are not taken for a negative number or a float. */
    const gpusem_type *type = gpusem_gcn_constant_type(given);
    const bool is_short_integer = type->bits == 16 && type->kind != GPUSEM_TYPE_FLOAT;
    const uint64_t sign = is_short_integer ? 0 : sem_ones(type->bits) / 2 + 1;
    const int64_t number = (int64_t)((value ^ sign) - sign);
    if (number >= -16 && number <= 64)
        return (uint32_t)(CODE_ZERO + (number < 0 ? 64 - number : number));
    if (type->bits == 16 && !arch->has_inline_halves)
        return NO_CODE;
    for (uint32_t code = CODE_FIRST_FLOAT;
         !is_short_integer && code < CODE_INVERSE_TWO_PI + (uint32_t)arch->has_inverse_two_pi; code++) {
        if (gpusem_gcn_constant(type, code, 0) == value)
            return code;
    }
    return NO_CODE;
}

void gpusem_gcn_write_inline(writer *out, const gpusem_type *type, uint32_t code)
{
    if (code < CODE_FIRST_FLOAT)
        gpusem_write(out, "%d", (int)inline_integer(code));
    else
        put(out, code == CODE_INVERSE_TWO_PI && gpusem_gcn_constant_type(type)->bits == 64
                     ? "0.15915494309189532"
                     : floats[code - CODE_FIRST_FLOAT].text);
}
