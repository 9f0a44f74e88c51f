"""Warp-wide, tensor and atomic PTX gives, on its guaranteed bits, what ptxas's SASS for it gives."""

import ctypes as c
import re
from pathlib import Path

import pytest
from support import BUILD, GRADE, NATIVE, Lanes, Target, cuda_tool, gpusem, library, run

LANES, WARPS = 32, 4
STRIDE = 8 * LANES * WARPS
SCRATCH_COLUMNS = 2


def expected(insn, cases):
    """For each output of each lane, its value and its guaranteed bits."""
    inputs, outputs = len(insn.inputs), len(insn.outputs)
    words = (c.c_uint64 * (inputs * len(cases) + 1))(*(value for case in cases for value in case))
    values, masks = ((c.c_uint64 * (outputs * len(cases)))() for _ in range(2))

    def places(array, count):
        return (Lanes * count)(*((c.addressof(array) + 8 * i, 8 * count) for i in range(count)))

    sources, destinations = places(words, inputs), places(values, outputs)
    assert library().gpusem_eval_array(insn.handle, NATIVE, sources, destinations, len(cases)) == 0
    for first in range(0, len(cases), LANES):
        arrays = c.addressof(words) + 8 * inputs * first, c.addressof(masks) + 8 * outputs * first
        assert library().gpusem_guaranteed_lanes(insn.handle, *arrays, LANES, 2**LANES - 1) == 0
    return list(zip(values, masks))


def simulated(insn, cubin, kernel, cases):
    sizes = [(slot.bits + 7) // 8 for slot in insn.inputs + insn.outputs]
    columns = [b"".join(v.to_bytes(size, "little") for v in each) for size, each in zip(sizes, zip(*cases))]
    memory = b"".join(column.ljust(STRIDE, b"\0") for column in columns)
    Path("memory").write_bytes(memory.ljust((len(sizes) + SCRATCH_COLUMNS) * STRIDE, b"\0"))
    minisim = BUILD / "examples" / "minisim" / "minisim"
    run(minisim, "--limit", 100000, "--grid", WARPS, cubin, kernel, "inout:memory", f"u64:{STRIDE}")
    memory = Path("memory").read_bytes()
    return [
        int.from_bytes(memory[i * STRIDE + lane * size :][:size], "little")
        for lane in range(len(cases))
        for i, size in list(enumerate(sizes))[len(insn.inputs) :]
    ]


@pytest.mark.parametrize("family", ["shfl vote match redux activemask movmatrix", "mma", "wmma", "atom red"])
def test_lowered_code_gives_the_guaranteed_bits(family):
    head, *kernels = gpusem("hw", "-t", "ptx:sm_86", "--ptx", *family.split()).stdout.split("\n.visible")
    Path("all.ptx").write_text("\n.visible".join([head, *kernels]))
    run(cuda_tool("ptxas"), "-arch=sm_86", "all.ptx", "-o", "all.cubin")
    target, wrong, compared = Target("sm_86"), [], 0
    for kernel in kernels:
        insn = target.parse(re.search(r"(.*); // under test", kernel)[1])
        assert insn.attribute(GRADE)
        cases = insn.cases(LANES * WARPS, first=LANES * 16)
        try:
            theirs = simulated(insn, "all.cubin", re.search(r"k\d+", kernel)[0], cases)
        except AssertionError as refusal:
            wrong.append(f"{insn.text}: {refusal}")
            continue
        pairs = list(zip(expected(insn, cases), theirs, strict=True))
        compared += any(mask for (_, mask), _ in pairs)
        wrong += [f"{insn.text}: {a:#x} as PTX, {b:#x} as SASS" for (a, mask), b in pairs if (a ^ b) & mask][
            :1
        ]
    print(f"{len(kernels)} instructions, {compared} with guaranteed bits")
    assert not wrong, f"{len(wrong)} of {len(kernels)} differ:\n" + "\n".join(wrong[:: 1 + len(wrong) // 25])
    assert compared > len(kernels) // 2
