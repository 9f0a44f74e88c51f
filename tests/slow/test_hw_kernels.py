"""ptxas assembles every kernel that `gpusem hw` writes, and those that cooperate run as machine code."""

import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from double import hw, variants_with_kernels
from support import cuda_tool, gpusem, run

# ptxas slows down on larger modules.
KERNELS_PER_MODULE = 200


# The optimiser takes two thirds of the time, and the lowering tests already run it on sm_86's variants.
@pytest.mark.parametrize(("chip", "level"), [("sm_86", "-O0"), ("sm_90a", "-O3")])
def test_every_kernel_assembles(chip, level):
    ptxas = cuda_tool("ptxas")
    text = gpusem("hw", "-t", f"ptx:{chip}", "--ptx").stdout
    evaluated = set(variants_with_kernels(chip))
    assert len(evaluated) >= (6741 if chip == "sm_86" else 8365)
    assert evaluated <= {line.strip().split(";")[0] for line in text.splitlines() if "under test" in line}
    head, *kernels = text.split("\n.visible")

    def assemble(first):
        Path(f"{first}.ptx").write_text(
            "\n.visible".join([head, *kernels[first : first + KERNELS_PER_MODULE]])
        )
        said = run(ptxas, level, f"-arch={chip}", f"{first}.ptx", "-o", f"{first}.cubin").stderr
        return "".join(line for line in said.splitlines() if "Advisory: Modifier '.sp::" not in line)

    with ThreadPoolExecutor(2) as pool:
        assert "".join(pool.map(assemble, range(0, len(kernels), KERNELS_PER_MODULE))) == ""


def test_the_asynchronous_kernels_wait_for_what_they_need():
    """The stand-in runs them in lockstep, which would hide a missing wait. A late launch does not."""
    hw(
        "--questions",
        "red.async",
        "cp.reduce.async.bulk.shared::cluster",
        "--cases",
        "32",
        "--jobs",
        "1",
        SAVE=1,
    )
    kernels = {path.read_text(): path for path in Path().glob("*.ptx")}
    kernels = {text: path for text, path in kernels.items() if "fence.proxy.async" in text}
    assert len(kernels) >= 58
    for text, path in kernels.items():
        path.write_text(".version 9.0\n.target sm_90a\n.address_size 64\n" + text)
        run(cuda_tool("ptxas"), "-arch=sm_90a", path, "-o", "k.cubin")
        blocks, threads, stride = struct.unpack("3Q", path.with_suffix(".shape").read_bytes())
        before, after = path.with_suffix(".before"), path.with_suffix(".after")
        options = ["--late", "--grid", blocks, "--block", threads, f"inout:{before}", f"u64:{stride}"]
        gpusem("run", "k.cubin", text.split()[1].split("(")[0], *options)
        assert before.read_bytes()[stride:] == after.read_bytes()[stride:], text
