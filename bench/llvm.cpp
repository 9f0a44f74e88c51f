// The contenders from LLVM: APFloat, as a constant folder uses it, and the gfx803 decoder.
#include "contenders.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/MCTargetOptions.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
using namespace llvm;

template <typename Bits>
static APFloat load(const fltSemantics &format, const void *array, size_t i, bool flushes = false)
{
    APFloat value(format, APInt(8 * sizeof(Bits), static_cast<const Bits *>(array)[i]));
    if (flushes && value.isDenormal())
        return APFloat::getZero(format, value.isNegative());
    return value;
}

template <typename Bits> static void store(void *array, size_t i, const APFloat &value, bool flushes = false)
{
    const bool isFlushed = flushes && value.isDenormal();
    static_cast<Bits *>(array)[i] = isFlushed ? Bits(Bits(value.isNegative()) << (8 * sizeof(Bits) - 1))
                                              : Bits(value.bitcastToAPInt().getZExtValue());
}

#define ARITHMETIC(name, type, format, elements, flush, method, rounding, ...)              \
    void apfloat_##name(const void *a, const void *b, const void *c, void *d, size_t count) \
    {                                                                                       \
        auto operand = [](const void *array, size_t i) {                                    \
            return load<type>(APFloat::format(), array, i, flush);                          \
        };                                                                                  \
        for (size_t i = 0; i < (elements)*count; i++) {                                     \
            APFloat x = operand(a, i);                                                      \
            x.method(__VA_ARGS__, APFloat::rounding);                                       \
            store<type>(d, i, x, flush);                                                    \
        }                                                                                   \
        (void)c;                                                                            \
    }
#define BINARY(...) ARITHMETIC(__VA_ARGS__, operand(b, i))
#define TERNARY(...) ARITHMETIC(__VA_ARGS__, operand(b, i), operand(c, i))

TERNARY(fma_rn_f32, uint32_t, IEEEsingle, 1, false, fusedMultiplyAdd, rmNearestTiesToEven)
TERNARY(fma_rz_ftz_f32, uint32_t, IEEEsingle, 1, true, fusedMultiplyAdd, rmTowardZero)
BINARY(add_rn_f32, uint32_t, IEEEsingle, 1, false, add, rmNearestTiesToEven)
BINARY(mul_rp_ftz_f32, uint32_t, IEEEsingle, 1, true, multiply, rmTowardPositive)
BINARY(div_rn_f32, uint32_t, IEEEsingle, 1, false, divide, rmNearestTiesToEven)
BINARY(add_rm_f64, uint64_t, IEEEdouble, 1, false, add, rmTowardNegative)
BINARY(mul_rn_f64, uint64_t, IEEEdouble, 1, false, multiply, rmNearestTiesToEven)
TERNARY(fma_rp_f64, uint64_t, IEEEdouble, 1, false, fusedMultiplyAdd, rmTowardPositive)
BINARY(div_rz_f64, uint64_t, IEEEdouble, 1, false, divide, rmTowardZero)
TERNARY(fma_rn_f16x2, uint16_t, IEEEhalf, 2, false, fusedMultiplyAdd, rmNearestTiesToEven)
TERNARY(fma_rn_bf16, uint16_t, BFloat, 1, false, fusedMultiplyAdd, rmNearestTiesToEven)
BINARY(add_rn_bf16, uint16_t, BFloat, 1, false, add, rmNearestTiesToEven)

static APFloat converted(APFloat value, const fltSemantics &format)
{
    bool isInexact = false;
    value.convert(format, APFloat::rmNearestTiesToEven, &isInexact);
    return value;
}

void apfloat_to_e4m3x2(const void *a, const void *b, const void *, void *d, size_t count)
{
    for (size_t i = 0; i < 2 * count; i++)
        store<uint8_t>(
            d, i,
            converted(load<uint32_t>(APFloat::IEEEsingle(), i % 2 ? a : b, i / 2), APFloat::Float8E4M3FN()));
}

void apfloat_from_e5m2x2(const void *a, const void *, const void *, void *d, size_t count)
{
    for (size_t i = 0; i < 2 * count; i++)
        store<uint16_t>(d, i, converted(load<uint8_t>(APFloat::Float8E5M2(), a, i), APFloat::IEEEhalf()));
}

struct Decoder {
    const MCInstrInfo *instructions;
    const MCDisassembler *disassembler;

    Decoder()
    {
        LLVMInitializeAMDGPUTargetInfo();
        LLVMInitializeAMDGPUTargetMC();
        LLVMInitializeAMDGPUDisassembler();
        const Triple triple("amdgcn--");
        std::string error;
        const Target *target = TargetRegistry::lookupTarget(triple, error);
        auto *registers = target->createMCRegInfo(triple);
        auto *subtarget = target->createMCSubtargetInfo(triple, "gfx803", "");
        auto *assembly = target->createMCAsmInfo(*registers, triple, MCTargetOptions());
        instructions = target->createMCInstrInfo();
        disassembler =
            target->createMCDisassembler(*subtarget, *new MCContext(triple, assembly, registers, subtarget));
    }
};

size_t llvm_decode(const unsigned char *code, size_t size)
{
    static const Decoder decoder;
    size_t count = 0;
    uint64_t length = 0;
    for (size_t at = 0; at < size; at += length, count++) {
        MCInst inst;
        if (!decoder.disassembler->getInstruction(inst, length, {code + at, size - at}, at, nulls()))
            return 0;
        const MCInstrDesc &description = decoder.instructions->get(inst.getOpcode());
        SmallVector<unsigned, 16> used(description.implicit_uses());
        used.append(description.implicit_defs().begin(), description.implicit_defs().end());
        for (const MCOperand &operand : inst) {
            if (operand.isReg())
                used.push_back(operand.getReg().id());
        }
        asm volatile("" : : "r"(used.data()) : "memory");
    }
    return count;
}
