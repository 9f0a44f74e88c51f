"""Warp-wide, tensor and atomic PTX gives, on its guaranteed bits, what ptxas's SASS for it gives."""

import ctypes as c
import itertools
import random
import re
from pathlib import Path

import pytest
from immediates import edges, with_constants
from support import BUILD, GRADE, NATIVE, Lanes, Target, cuda_tool, gpusem, library, run

LANES, WARPS = 32, 4
STRIDE = 8 * LANES * WARPS
SCRATCH_COLUMNS = 2
UNDER_TEST = re.compile(r"(\S.*); // under test")
WARP_WIDE = "shfl vote match redux"
WITH_IMMEDIATES = 100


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


def kernels_of(family, chip="sm_86"):
    """The module's head, and each kernel with its instruction."""
    head, *kernels = gpusem("hw", "-t", f"ptx:{chip}", "--ptx", *family.split()).stdout.split("\n.visible")
    target = Target(chip)
    return head, [(kernel, target.parse(UNDER_TEST.search(kernel)[1])) for kernel in kernels]


def count_guaranteed(head, jobs, chip="sm_86"):
    """A job is a kernel, the instruction that it was written for, and the one to put in its place."""
    kernels = [
        re.sub(r"\bk\d+", f"k{index}", UNDER_TEST.sub(f"{form.text};", kernel))
        for index, (kernel, _, form) in enumerate(jobs)
    ]
    Path("all.ptx").write_text("\n.visible".join([head, *kernels]))
    run(cuda_tool("ptxas"), f"-arch={chip}", "all.ptx", "-o", "all.cubin")
    wrong, compared = [], 0
    for index, (_, insn, form) in enumerate(jobs):
        assert form.attribute(GRADE)
        cases = insn.cases(LANES * WARPS, first=LANES * 16)
        try:
            theirs = simulated(insn, "all.cubin", f"k{index}", cases)
        except AssertionError as refusal:
            wrong.append(f"{form.text}: {refusal}")
            continue
        is_read = [slot.name in {each.name for each in form.inputs} for slot in insn.inputs]
        ours = expected(form, [tuple(itertools.compress(case, is_read)) for case in cases])
        pairs = list(zip(ours, theirs, strict=True))
        compared += any(mask for (_, mask), _ in pairs)
        wrong += [f"{form.text}: {a:#x} as PTX, {b:#x} as SASS" for (a, mask), b in pairs if (a ^ b) & mask][
            :1
        ]
    print(f"{len(jobs)} instructions, {compared} with guaranteed bits")
    assert not wrong, f"{len(wrong)} of {len(jobs)} differ:\n" + "\n".join(wrong[:: 1 + len(wrong) // 25])
    return compared


@pytest.mark.parametrize(
    "family, fewest",
    [(WARP_WIDE + " activemask movmatrix", 32), ("mma", 215), ("wmma", 138), ("atom red", 1564)],
)
def test_lowered_code_gives_the_guaranteed_bits(family, fewest):
    head, kernels = kernels_of(family)
    assert count_guaranteed(head, [(kernel, insn, insn) for kernel, insn in kernels]) >= fewest


@pytest.mark.parametrize(
    "chip, pattern, fewest",
    [
        ("sm_80", r"m16n8k16.*f16", 25),
        ("sm_87", r"m16n8k8.*f16", 3),
        ("sm_89", r"e4m3|e5m2", 24),
        ("sm_75", r"m16n8k8|m8n8k16", 10),
        ("sm_90", r"m16n8k(8|16)\S*(f16|tf32|f64)", 30),
        ("sm_100a", r"m16n8k16\S*(f16|s8)", 30),
        ("sm_120a", r"m16n8k32\S*e[23]m|mxf4|sp\S*mxf8\S*e5m2", 90),
    ],
)
def test_so_do_other_tensor_cores(chip, pattern, fewest):
    head, kernels = kernels_of("mma", chip)
    jobs = [(kernel, insn, insn) for kernel, insn in kernels if re.search(pattern, insn.text)]
    assert count_guaranteed(head, jobs, chip) >= fewest


@pytest.mark.parametrize("chip", ["sm_90", "sm_120a"])
def test_so_do_vector_and_128_bit_atomics(chip):
    head, kernels = kernels_of("atom red", chip)
    wide = [(kernel, insn, insn) for kernel, insn in kernels if re.search(r"\.v\d|b128", insn.text)]
    jobs = random.Random(1).sample(wide, 120)
    assert sum("b128" in insn.text for _, insn, _ in jobs) >= 2
    assert count_guaranteed(head, jobs, chip) >= 110


@pytest.mark.parametrize("family", [WARP_WIDE, "atom red"])
def test_so_does_it_with_immediates(family):
    """ptxas has other code for a full member mask, a constant lane, and a sum that all lanes share."""
    generator, target, jobs = random.Random(1), Target("sm_86"), []
    head, kernels = kernels_of(family)
    while len(jobs) < WITH_IMMEDIATES:
        kernel, insn = generator.choice(kernels)
        slots = [s for s in insn.inputs if edges(s) and s.name[:1] != b"[" and generator.random() < 0.6]
        values = [2**LANES - 1 if s.name == b"membermask" else generator.choice(edges(s)) for s in slots]
        if slots and (form := with_constants(target, insn, slots, values)):
            jobs.append((kernel, insn, form))
    assert count_guaranteed(head, jobs) >= 0.9 * WITH_IMMEDIATES
