"""Seeds each target from the tables and the test data, and fuzzes it.

Usage: run.py FUZZER SECONDS [TARGET]...
With 0 seconds, each makes a fixed number of runs from a fixed seed.
A corpus and any finding stay beside FUZZER.
"""

import os
import random
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))
import containers
import pytest
from support import ROOT, Target

# With the first byte that picks it.
SETS = {"ptx": (0, "sm_100a"), "sass": (1, "sass:sm_86"), "gcn": (2, "gfx803")}
LATER_CHIPS = {"gcn_text": ["gfx950", "gfx1201"], "gcn_bytes": ["gfx950", "gfx1201", "gfx1030"]}
TARGETS = "ptx_text sass_text gcn_text sass_bytes gcn_bytes listing vectors step binary".split()
SHORT_RUNS = 8000


def in_module(insn):
    names = {
        operand.name.decode(): operand.width
        for operand in insn.operands
        if operand.name and operand.kind == 0
    }
    registers = "".join(
        f".reg .{'pred' if bits == 1 else f'b{bits}'} {name};"
        for name, bits in names.items()
        if name != "CC.CF"
    )
    return f".entry k(){{{registers}\n{insn.text};}}".encode()


def binaries():
    """Each kind of file that the installed tools can make. They work in the current folder."""
    yield containers.JUMPS.read_bytes()
    try:
        linked = containers.code_object("gfx803", "-gdwarf-5")
        plain = containers.bundle({"gfx803": containers.code_object("gfx803", "-c", "-gdwarf-4")})
        yield from (linked, plain, containers.compressed(plain), containers.host_object({".rodata": plain}))
        yield from (containers.cubin("sm_86", "-g"), containers.cubin("sm_86", "-lineinfo"))
        yield containers.with_function_length(containers.cubin(), 6)
        images = {("elf", "86"): containers.cubin(), ("ptx", "86"): containers.JUMPS.read_bytes()}
        yield from (containers.fatbin(images, mode) for mode in ("none", "speed", "size"))
        containers.host_object({".nv_fatbin": containers.fatbin(images, "speed")})
        yield containers.archive("host.o")
    except pytest.skip.Exception as missing:
        print(f"binary: fewer seeds, because {missing}")


def seeds(target):
    if target == "binary":
        yield from (bytes([number]) + image for number, image in enumerate(binaries()))
    elif target == "vectors":
        for path in (ROOT / "tests" / "vectors").glob("*.vec"):
            for part in path.read_text().split("\ntarget ")[1:]:
                chip, *groups = part.split("\ninsn ")
                yield from (
                    f"\0target {chip.split()[0]}\ninsn {group[:300]}".encode() for group in groups[::3]
                )
        yield b"\0insn neg.s32 d, a\ndigest mixed 9 0x1\n"
    elif target == "listing":
        ptx = (ROOT / "tests" / "unit" / "module.c").read_text()
        modules = re.findall(r'must_read\(\s*((?:"(?:[^"\\]|\\.)*"\s*)+)', ptx)
        yield from (b"\0" + re.sub(r'"\s*', "", text).replace("\\n", "\n").encode() for text in modules)
        yield b"\0" + (ROOT / "bench" / "data" / "kernels.ptx").read_bytes().split(b"\n}\n")[0] + b"}"
        yield b"\1" + (ROOT / "tests" / "data" / "loop.sass").read_bytes()[:1500]
        yield b"\2.text\nk:\n\ts_branch k ; back\n\tv_mov_b32_e32 v0, 1 // 000000000004: 7E000281\n"
    else:
        for name, (first, chip) in SETS.items():
            for insn in Target(chip).variants(1, 1) if target == "step" or target.startswith(name) else []:
                if target == "step":
                    yield bytes([first]) + random.randbytes(8) + (insn.bytes or in_module(insn))
                else:
                    yield b"\0" + (insn.bytes if target.endswith("bytes") else insn.text.encode())
        for first, chip in enumerate(LATER_CHIPS.get(target, []), 1):
            for insn in list(Target(chip).variants(1, 1))[::7]:
                yield bytes([first]) + (insn.bytes if target.endswith("bytes") else insn.text.encode())


def fuzz(fuzzer, seconds, target):
    folder = fuzzer.parent / target
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds(target)):
        (folder / "corpus" / f"seed{number}").write_bytes(seed)
    length = [f"-max_total_time={seconds}"] if seconds else [f"-runs={SHORT_RUNS}", "-seed=1"]
    size = f"-max_len={20000 if target == 'binary' else 2000}"
    command = [fuzzer, *length, "-close_fd_mask=3", "-entropic=0", "-timeout=20", size, "corpus"]
    result = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | {"GPUSEM_FUZZ": target},
        capture_output=True,
        text=True,
        errors="replace",
    )
    lines = [line for line in result.stderr.splitlines() if not re.match(r"#\d+\t", line)]
    print(
        f"{target}: {lines[-1]}" if result.returncode == 0 else "\n".join([f"{target} FAILED", *lines[-60:]]),
        flush=True,
    )
    return result.returncode == 0


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    random.seed(1)
    program = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        os.chdir(scratch)
        runs = [pool.submit(fuzz, program, int(sys.argv[2]), name) for name in sys.argv[3:] or TARGETS]
    sys.exit(not all(run.result() for run in runs))
