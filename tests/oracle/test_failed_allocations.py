"""The program library under failing allocations, on each kind of file."""

from pathlib import Path

import containers
import pytest
from support import BUILD, ROOT, cuda_tool, run

UNITS = ROOT / "tests" / "data" / "units.ptx"


def fatbin(mode, source=UNITS):
    run(cuda_tool("ptxas"), "-arch=sm_100a", "-lineinfo", source, "-o", "units.cubin")
    return containers.fatbin({("elf", "100a"): Path("units.cubin").read_bytes()}, mode)


def archive():
    Path("empty.ptx").write_text(".version 9.0\n.target sm_100a\n.entry k(.param .u64 p) { ret; }")
    containers.host_object({".nv_fatbin": fatbin("speed", "empty.ptx")})
    return containers.archive("host.o")


FILES = {
    "ptx": UNITS.read_bytes,
    "zstd": lambda: fatbin("size"),
    "archive": archive,
    "bundle": lambda: containers.compressed(
        containers.bundle({"gfx942": containers.code_object("gfx942", "-g")})
    ),
}


@pytest.mark.parametrize("kind", FILES)
def test_each_is_an_error_that_leaks_nothing(kind):
    program = BUILD / "tests" / "stress" / "program-allocations"
    if not program.exists():
        pytest.skip("this build has no libgpusem-program, or has a sanitizer")
    Path("file").write_bytes(FILES[kind]())
    assert int(run(program, "file").stdout) >= 50
