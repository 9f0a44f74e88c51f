/* A differential test of your own function against the library, on the cases that `gpusem diff` uses.
 * Two f32-to-bf16 conversions are tried: the usual shortcut, which is wrong, and a mended one. */
#include <gpusem/gpusem.h>

#include <inttypes.h>
#include <stdio.h>

enum {
    CASES = 20000
};

static uint16_t shortcut(uint32_t bits)
{
    return (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

static uint16_t mended(uint32_t bits)
{
    return (bits & 0x7fffffff) > 0x7f800000 ? 0x7fff : shortcut(bits);
}

static bool agrees(const gpusem_insn *insn, const char *name, uint16_t (*function)(uint32_t))
{
    static uint64_t inputs[CASES];
    gpusem_cases(insn, 1, 0, CASES, inputs);
    for (size_t i = 0; i < CASES; i++) {
        uint64_t expected = 0;
        uint64_t guaranteed = 0;
        uint16_t found = function((uint32_t)inputs[i]);
        gpusem_eval(insn, GPUSEM_ENGINE_NATIVE, &inputs[i], &expected);
        gpusem_guaranteed(insn, &inputs[i], &guaranteed);
        if ((found ^ expected) & guaranteed) {
            printf("%s: 0x%08" PRIx64 " gives 0x%04x, but a GPU gives 0x%04" PRIx64 "\n", name, inputs[i],
                   found, expected);
            return false;
        }
    }
    printf("%s: %d cases agree\n", name, CASES);
    return true;
}

int main(void)
{
    GPUSEM_DECLARE_ERROR(error);
    gpusem_target *target = NULL;
    gpusem_insn *insn = NULL;
    bool as_expected = false;
    if (gpusem_target_open("ptx:sm_86", NULL, &target, &error) == GPUSEM_OK &&
        gpusem_insn_parse(target, "cvt.rn.bf16.f32", &insn, &error) == GPUSEM_OK)
        as_expected = !agrees(insn, "shortcut", shortcut) && agrees(insn, "mended", mended);
    else
        fprintf(stderr, "%s\n", error.message);
    gpusem_insn_free(insn);
    gpusem_target_free(target);
    return as_expected ? 0 : 1;
}
