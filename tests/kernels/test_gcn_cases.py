"""Compiled OpenCL C of many kinds is read, and steps to what the same source gives on the host."""

import ctypes
import os
import random
import re
import struct

import pytest
from simulation import HERE, Buffer, simulate
from support import GENERATIONS, RDNA, clang_for, gpusem, run, tool

LANES, WORDS = 64, 16
PARTS = {"ALIGNMENTS": 46, "OTHERS": 50}


def clang(part, *options):
    run(
        tool("clang-22"),
        "-w",
        "-fno-strict-aliasing",
        f"-D{part}",
        "-cl-fp32-correctly-rounded-divide-sqrt",
        *options,
    )


def host_results(part, inputs):
    """The output of each case, by its name."""
    clang(part, "-cl-std=CL2.0", "-O1", "-shared", "-fPIC", HERE / "gcn_cases.cl", "-lm", "-o", f"{part}.so")
    library, results = ctypes.CDLL(f"./{part}.so"), {}
    given = (ctypes.c_uint32 * len(inputs))(*inputs)
    symbols = run(tool("nm"), "-D", "--defined-only", f"{part}.so").stdout
    for name in re.findall(r" T (\w+)", symbols):
        out, near = ((ctypes.c_uint32 * (LANES * WORDS))() for _ in range(2))
        for lane in range(LANES):
            library[name](ctypes.byref(out, 4 * WORDS * lane), given, given, near, lane)
        results[name] = list(out)
    return results


# At -O0, LLVM 22 leaves whole some unaligned accesses that it otherwise splits because the chip needs that.
BUILDS = [("ALIGNMENTS", "-O2"), ("OTHERS", "-O0"), ("OTHERS", "-O2")]
# GPUSEM_GCN_CHIPS names chips that get all builds. The later ones share them out.
CHIPS = os.environ.get("GPUSEM_GCN_CHIPS", " ".join(GENERATIONS)).split()
SHARED_OUT = [("gfx942", *BUILDS[2]), ("gfx1201", *BUILDS[0])]


@pytest.mark.parametrize(
    ("chip", "part", "level"), [(chip, *build) for chip in CHIPS for build in BUILDS] + SHARED_OUT
)
def test_compiled_cases_give_the_hosts_results(part, chip, level):
    chance = random.Random(1)
    inputs = [chance.getrandbits(32) for _ in range(LANES * WORDS)]
    # From version 5, a function that LLVM 22 has not inlined reads the apertures through a null pointer.
    options = [*clang_for(chip)[1:], "-mcode-object-version=4"]
    # gfx6 has no flat addresses.
    standard = "-cl-std=CL1.2" if chip == "gfx600" else "-cl-std=CL2.0"
    clang(part, *options, standard, level, "-S", HERE / "gcn_cases.cl", "-o", "cases.s")
    run(*clang_for(chip), "-c", "cases.s", "-o", "cases.o")
    run(tool("ld.lld-22"), "-shared", "cases.o", "-o", "cases.co")
    with open("cases.s") as assembly:
        instructions = re.findall(r"^\t(?:[sv]|ds|buffer|flat|global|scratch)_\w+", assembly.read(), re.M)
    assert gpusem("regs", "-t", chip, "cases.s").stdout.count("\n") == len(instructions)

    least_unoptimised = 40000 if chip in GENERATIONS[1:] else 30000
    assert len(instructions) >= (
        least_unoptimised if level == "-O0" else 5000 if chip in GENERATIONS else 2000
    )
    expected, wrong = host_results(part, inputs), []
    for name, words in expected.items():
        buffers = [Buffer("I", [0] * len(words)), Buffer("I", inputs), Buffer("I", inputs)]
        try:
            out = simulate("cases.co", name, buffers, "--block", LANES)[0]
        except AssertionError as error:
            wrong.append(f"{name}: {error}")
            continue
        places = [i for i, word in enumerate(struct.unpack(f"<{len(words)}I", out)) if word != words[i]]
        if name.startswith("generic") and chip == "gfx600":
            # On the host, some lanes work in their output and leave more there; gfx6 has no such pointer.
            places = [i for i in places if i % WORDS < 8]
        if name == "bits" and level == "-O0" and chip.startswith("gfx11"):
            # LLVM 22 copies only the low half of each word whose bytes it then swaps.
            places = [i for i in places if i % WORDS not in (2, 3)]
        # These two take the block for one wave.
        if places and not (name in ("wave", "counters") and chip in RDNA):
            wrong.append(f"{name}: lane and word {[divmod(i, WORDS) for i in places[:4]]}")
    assert not wrong, "\n".join(wrong)
    assert len(expected) == PARTS[part]
