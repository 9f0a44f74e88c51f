"""Seeds each target from the tables and the test data, and fuzzes it.

Usage: run.py FUZZER SECONDS [TARGET]...
With 0 seconds, each makes a fixed number of runs from a fixed seed.
A corpus and any finding stay beside FUZZER.
"""

import os
import random
import re
import struct
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))
import containers
import pytest
from support import ROOT, Target, cuda_tool, gpusem, run

PTX = ["ptx:sm_100a", "ptx:sm_120a", "ptx:sm_90a", "ptx:sm_50"]
SASS = [f"sass:sm_{chip}" for chip in ("86", "75", "90a", "103a", "120a")]
GCN = ["gfx803", "gfx600", "gfx90a", "gfx950", "gfx1030", "gfx1100:wave64", "gfx1201"]
EACH_SET = ["ptx:sm_90a", "sass:sm_86", "gfx803", "gfx1201"]
# The function, and the targets among which an input's first byte picks.
TARGETS = {
    "ptx_text": ("text", PTX),
    "sass_text": ("text", SASS),
    "gcn_text": ("text", GCN),
    "sass_bytes": ("bytes", SASS),
    "gcn_bytes": ("bytes", GCN),
    "listing": ("listing", EACH_SET),
    "vectors": ("vectors", EACH_SET),
    "step": ("step", PTX[:3] + SASS + GCN),
    "binary": ("binary", EACH_SET),
    "launch": ("launch", EACH_SET[:1]),
}
SHORT_RUNS = {"step": 6000, "launch": 1000}
USUAL_SHORT_RUNS = 8000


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


def kernels():
    units = ROOT / "tests" / "data" / "units.ptx"
    head, *asked = gpusem("hw", "-t", "ptx:sm_90a", "--ptx", "--questions").stdout.split("\n.visible")
    texts = [units.read_text(), containers.JUMPS.read_text(), *(head + each for each in asked[-36::4])]
    yield from (text.encode() for text in texts)
    try:
        for text in texts[:4]:
            Path("k.ptx").write_text(text)
            run(cuda_tool("ptxas"), "-arch", re.search(r"sm_\w+", text)[0], "k.ptx", "-o", "k.cubin")
            yield Path("k.cubin").read_bytes()
        yield from (containers.code_object(chip, "-Wl,-s,-N") for chip in ("gfx803", "gfx942", "gfx1201"))
    except pytest.skip.Exception as missing:
        print(f"launch: fewer seeds, because {missing}")


def steering(insn):
    """For the step of an asynchronous instruction: a valid tensor map, and registers that are zero but for
    tcgen05.mma's instruction descriptor."""
    if not re.search("UTMA|UBLK|GMMA|UTC|tmem", insn.text):
        return b""
    rank = int((re.findall(r"\.(\d)D", insn.text) or [2])[0])
    tensor_map = struct.pack(
        "<Q5I4x5I3x5B4x", 0, rank - 1 << 4 | 2 << 7, 4, 32, 256, 2048, *[7] * 6, *[1] * 4
    )
    uniforms = [0] * 32
    for number in re.findall(r"idesc\[UR(\d+)", insn.text):
        uniforms[int(number) % 32] = uniforms[(int(number) + 1) % 32] = 0x08820010 | random.choice(
            [0, 0x480, 0x900]
        )
    return b"\xff" * 16 + tensor_map + struct.pack("<32I", *uniforms)


def instructions(function, chips, stride):
    for first, chip in enumerate(chips):
        every = list(Target(chip).variants(1, 1))
        for insn in every[first % stride :: stride] if first else every:
            code = insn.text.encode() if function == "text" else insn.bytes or in_module(insn)
            if function == "step":
                code = random.randbytes(8) + code + (steering(insn) if insn.bytes else b"")
            yield bytes([first]) + code


def seeds(target, is_short):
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
    elif target == "launch":
        yield from (bytes([0, options]) + image for image in kernels() for options in (1, 7))
    else:
        yield from instructions(*TARGETS[target], 11 if is_short else 1)


def fuzz(fuzzer, seconds, target, all_seeds):
    folder = fuzzer.parent / target
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(all_seeds):
        (folder / "corpus" / f"seed{number}").write_bytes(seed)
    runs = SHORT_RUNS.get(target, USUAL_SHORT_RUNS)
    length = [f"-max_total_time={seconds}"] if seconds else [f"-runs={runs}", "-seed=1"]
    function, chips = TARGETS[target]
    size = f"-max_len={20000 if target in ('binary', 'launch') else 2000}"
    command = [fuzzer, *length, "-close_fd_mask=3", "-entropic=0", "-timeout=20", size, "corpus"]
    # A program's variables may take up to 4 GiB, which nothing touches.
    command += ["-malloc_limit_mb=4200"] * (target == "launch")
    result = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | {"GPUSEM_FUZZ": " ".join([function, *chips])},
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
        seconds = int(sys.argv[2])
        jobs = [
            pool.submit(fuzz, program, seconds, name, list(seeds(name, not seconds)))
            for name in sys.argv[3:] or TARGETS
        ]
    sys.exit(not all(job.result() for job in jobs))
