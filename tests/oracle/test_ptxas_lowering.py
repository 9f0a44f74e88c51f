"""Integer, bit and video instructions give, on their guaranteed bits, what ptxas's code for them gives."""

import os
import re
from pathlib import Path

import pytest
from integer_sass import Machine
from support import GRADE, Target, cuda_tool, run, tool

CASES = int(os.environ.get("GPUSEM_LOWERING_CASES", "96"))
SEED = int(os.environ.get("GPUSEM_LOWERING_SEED", "3"))
FAMILIES = {
    "arithmetic": r"(add|sub|mul|mad)(c|24)?|sad|abs|neg|min|max|dp[24]a",
    "bits": r"and|or|xor|c?not|lop3|popc|clz|bfind|fns|brev|bf[ei]|szext|bmsk|sh[lrf]|prmt|mov",
    "compare_and_convert": r"setp?|selp|slct|cvt",
    "scalar_video": r"v[a-z]+",
    "simd_video": r"v[a-z]+[24]",
}


def kernel(name, insn):
    """Slot i is the word at offset 8 * i: first the inputs, then the outputs."""
    before, after = [], []
    declared = {}
    for index, slot in enumerate(insn.inputs + insn.outputs):
        register, place, is_input = slot.name.decode(), f"[at+{8 * index}]", index < len(insn.inputs)
        declared[register] = "pred" if slot.bits == 1 else f"b{slot.bits}"
        if register == "CC.CF":
            load, store = "add.cc.u32 t, t, 0xffffffff;", "addc.u32 t, 0, 0;"
        else:
            load, store = f"setp.ne.u32 {register}, t, 0;", f"selp.u32 t, 1, 0, {register};"
        if slot.bits == 1 and is_input:
            before.append(f"ld.volatile.global.u32 t, {place}; {load}")
        elif slot.bits == 1:
            after.append(f"{store} st.volatile.global.u32 {place}, t;")
        elif is_input:
            before.append(f"ld.volatile.global.b{slot.bits} {register}, {place};")
        else:
            after.append(f"st.volatile.global.b{slot.bits} {place}, {register};")
    declarations = " ".join(f".reg .{kind} {register};" for register, kind in declared.items() if register != "CC.CF")
    return (
        f".visible .entry {name}(.param .u64 words) {{ .reg .b64 at; .reg .b32 t; {declarations}\n"
        f"ld.param.u64 at, [words]; {' '.join(before)}\n{insn.text};\n{' '.join(after)} }}\n"
    )


def compile_to_sass(variants):
    kernels = "".join(kernel(f"k{index}", insn) for index, insn in enumerate(variants))
    Path("all.ptx").write_text(".version 9.0\n.target sm_86\n.address_size 64\n" + kernels)
    run(cuda_tool("ptxas"), "-arch=sm_86", "--disable-optimizer-constants", "all.ptx", "-o", "all.cubin")
    sections = re.split(r"^\.text\.k(\d+):", run(tool("nvdisasm"), "-c", "-ndf", "all.cubin").stdout, flags=re.M)
    line = re.compile(r"/\*[0-9a-f]{4}\*/\s+(.*?) ?;|^(\.L_x_\d+:)", re.M)
    return {int(k): ["".join(m) for m in line.findall(text)] for k, text in zip(sections[1::2], sections[2::2])}


def is_integer_only(insn):
    return insn.attribute(GRADE) != 0 and not re.search(r"\.(b?f16|t?f32|f64|b128)", insn.spelling)


@pytest.mark.parametrize("family", FAMILIES)
def test_lowered_code_gives_the_guaranteed_bits(family):
    cuda_tool("ptxas"), tool("nvdisasm")
    samples = {insn.text: insn for seed in (0, SEED) for insn in Target("sm_86").variants(seed)}
    variants = [i for i in samples.values() if re.fullmatch(FAMILIES[family], i.text.split(".")[0]) and is_integer_only(i)]
    programs = compile_to_sass(variants)
    wrong = []
    compared = 0
    for index, insn in enumerate(variants):
        cases = insn.cases(CASES, SEED + index)
        memory = {8 * slot: list(column) for slot, column in enumerate(zip(*cases))}
        Machine(memory, CASES).run(programs[index])
        results = zip(*(memory[8 * (len(insn.inputs) + slot)] for slot in range(len(insn.outputs))))
        for case, theirs in zip(cases, results):
            ours, masks = insn.evaluate(case), insn.guaranteed(case)
            compared += all(masks)
            if any((a ^ b) & mask for a, b, mask in zip(ours, theirs, masks)):
                wrong.append(f"{insn.text}: {list(map(hex, case))} gives {ours[0]:#x} here, {theirs[0]:#x} there")
                break
    print(f"{family}: {len(variants)} instructions, {compared} guaranteed cases")
    assert not wrong, f"{len(wrong)} differ:\n" + "\n".join(wrong[:: 1 + len(wrong) // 30])
    assert compared > len(variants) * CASES // 2
