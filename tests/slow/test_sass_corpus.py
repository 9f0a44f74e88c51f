"""Compiled SASS has nvdisasm's text and sets: that of the CUDA libraries, and ptxas's for the rest of PTX."""

import os
import random
import re
from pathlib import Path

import nvdisasm
import other_ptx
import pytest
from sass_comparison import check_cubin
from support import cuda_tool, run, tool

SEED = int(os.environ.get("GPUSEM_CORPUS_SEED", "1"))
# Of each library. With 0, every cubin is checked, which takes hours.
MOST_BYTES = int(os.environ.get("GPUSEM_CORPUS_BYTES", "500000"))
LIBRARIES = ["cublas", "cublasLt", "curand", "cusolver", "cusparse", "cudnn_adv", "cudnn_engines_precompiled"]
LIBRARIES += [] if MOST_BYTES else ["cusolverMg", "cudnn_cnn", "cudnn_engines_runtime_compiled"]


def check(cubins):
    """Returns how many instructions had sets."""
    count = 0
    for cubin in cubins:
        rows = nvdisasm.disassemble(tool("nvdisasm"), cubin)
        assert check_cubin(cubin, rows)[:20] == [], cubin
        count += sum(row.reads is not None for row in rows)
    print(f"{len(cubins)} cubins, {count} instructions with sets")
    return count


def sample(cubins):
    chosen, room = [], MOST_BYTES
    for cubin in random.Random(SEED).sample(cubins, len(cubins)):
        if 8000 < cubin.stat().st_size <= room:
            chosen.append(cubin)
            room -= cubin.stat().st_size
    return chosen


@pytest.mark.parametrize("name", LIBRARIES)
def test_a_cuda_library(name):
    path = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "lib64" / f"lib{name}.so"
    if not path.exists():
        pytest.skip(f"{path.name} is not installed")
    run(tool("cuobjdump"), "-xelf", ".sm_86.cubin", path)
    cubins = sorted(Path().glob("*.cubin"))
    assert check(sample(cubins) if MOST_BYTES else cubins) > 2000
    for cubin in cubins:
        cubin.unlink()


def test_the_rest_of_ptx():
    Path("other.ptx").write_text(other_ptx.module())
    run(cuda_tool("ptxas"), "-arch=sm_86", "other.ptx", "-o", "other.cubin")
    assert check(["other.cubin"]) > 10000
    text = run(tool("nvdisasm"), "-c", "other.cubin").stdout
    assert {"DMMA", "BMMA", "ATOM", "TEX", "TLD4", "TXD", "SULD", "SUST", "SURED"} <= set(
        re.findall(r"\w+", text)
    )
