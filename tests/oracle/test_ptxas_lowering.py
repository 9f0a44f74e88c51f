"""Integer, bit and video instructions give, on their guaranteed bits, what ptxas's code for them gives."""

import os
import re

import pytest
from lowering import compile_to_sass, is_integer_only, run_lowered
from support import Target

CASES = int(os.environ.get("GPUSEM_LOWERING_CASES", "96"))
SEED = int(os.environ.get("GPUSEM_LOWERING_SEED", "3"))
FAMILIES = {
    "arithmetic": r"(add|sub|mul|mad)(c|24)?|sad|abs|neg|min|max|dp[24]a",
    "bits": r"and|or|xor|c?not|lop3|popc|clz|bfind|fns|brev|bf[ei]|szext|bmsk|sh[lrf]|prmt|mov",
    "compare_and_convert": r"setp?|selp|slct|cvt",
    "scalar_video": r"v(?!ote)[a-z]+",
    "simd_video": r"v[a-z]+[24]",
}


@pytest.mark.parametrize("family", FAMILIES)
def test_lowered_code_gives_the_guaranteed_bits(family):
    samples = {insn.text: insn for seed in (0, SEED) for insn in Target("sm_86").variants(seed)}
    variants = [
        i
        for i in samples.values()
        if re.fullmatch(FAMILIES[family], i.text.split(".")[0]) and is_integer_only(i)
    ]
    programs = compile_to_sass(variants)
    wrong = []
    compared = 0
    for index, insn in enumerate(variants):
        cases = insn.cases(CASES, SEED + index)
        for case, theirs in zip(cases, run_lowered(programs[index], insn, cases)):
            ours, masks = insn.evaluate(case), insn.guaranteed(case)
            compared += all(masks)
            if any((a ^ b) & mask for a, b, mask in zip(ours, theirs, masks)):
                wrong.append(
                    f"{insn.text}: {list(map(hex, case))} gives {ours[0]:#x} here, {theirs[0]:#x} there"
                )
                break
    print(f"{family}: {len(variants)} instructions, {compared} guaranteed cases")
    assert not wrong, f"{len(wrong)} differ:\n" + "\n".join(wrong[:: 1 + len(wrong) // 30])
    assert compared > len(variants) * CASES // 2
