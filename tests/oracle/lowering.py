"""Compiles PTX instructions with ptxas, and runs the resulting code."""

import re
from pathlib import Path

from integer_sass import Machine
from nvdisasm import code_sections
from support import GRADE, cuda_tool, run, tool


def kernel(name, insn):
    """Slot i is the word at offset 8 * i: first the inputs, then the outputs."""
    before, after = [], []
    declared = {}
    for index, slot in enumerate(insn.inputs + insn.outputs):
        register, place, is_input = slot.name.decode(), f"[at+{8 * index}]", index < len(insn.inputs)
        if slot.element:
            continue
        declared[register] = (
            "pred" if slot.bits == 1 else "b128" if slot.type_name == "b128" else f"b{slot.bits}"
        )
        if register == "CC.CF":
            load, store = "add.cc.u32 t, t, 0xffffffff;", "addc.u32 t, 0, 0;"
        else:
            load, store = f"setp.ne.u32 {register}, t, 0;", f"selp.u32 t, 1, 0, {register};"
        if slot.bits == 1 and is_input:
            before.append(f"ld.volatile.global.u32 t, {place}; {load}")
        elif slot.bits == 1:
            after.append(f"{store} st.volatile.global.u32 {place}, t;")
        elif is_input:
            before.append(f"ld.volatile.global.{declared[register]} {register}, {place};")
        else:
            after.append(f"st.volatile.global.{declared[register]} {place}, {register};")
    declarations = " ".join(
        f".reg .{kind} {register};" for register, kind in declared.items() if register != "CC.CF"
    )
    return (
        f".visible .entry {name}(.param .u64 words) {{ .reg .b64 at; .reg .b32 t; {declarations}\n"
        f"ld.param.u64 at, [words]; {' '.join(before)}\n{insn.text};\n{' '.join(after)} }}\n"
    )


def assemble(variants):
    kernels = "".join(kernel(f"k{index}", insn) for index, insn in enumerate(variants))
    Path("all.ptx").write_text(".version 9.0\n.target sm_86\n.address_size 64\n" + kernels)
    run(cuda_tool("ptxas"), "-arch=sm_86", "--disable-optimizer-constants", "all.ptx", "-o", "all.cubin")


def compile_to_words(variants):
    assemble(variants)
    image = Path("all.cubin").read_bytes()
    return {
        int(name.removeprefix(".text.k")): [
            int.from_bytes(image[at : at + 16], "little") for at in range(offset, offset + size, 16)
        ]
        for name, _, offset, size in code_sections(image)
    }


def compile_to_sass(variants):
    assemble(variants)
    sections = re.split(
        r"^\.text\.k(\d+):", run(tool("nvdisasm"), "-c", "-ndf", "all.cubin").stdout, flags=re.M
    )
    line = re.compile(r"/\*[0-9a-f]{4}\*/\s+(.*?) ?;|^((?:\.L_x_|\$)\S+:)", re.M)
    return {
        int(k): ["".join(m) for m in line.findall(text)] for k, text in zip(sections[1::2], sections[2::2])
    }


def is_integer_only(insn):
    return insn.attribute(GRADE) != 0 and not re.search(r"\.(b?f16|t?f32|f64|b128)", insn.spelling)


def run_lowered(program, insn, cases, machine=None):
    """Each case's outputs, from the given machine or else the one that is written in Python."""
    memory = {8 * slot: list(column) for slot, column in enumerate(zip(*cases))}
    if machine:
        machine.run(program, memory)
    else:
        Machine(memory, len(cases)).run(program)
    return zip(*(memory[8 * (len(insn.inputs) + slot)] for slot in range(len(insn.outputs))))
