"""Times whole kernels through `gpusem run`, after checking their results against NumPy's."""

import argparse
import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

SOURCES = Path(__file__).resolve().parent / "kernels"
SIDE, ELEMENTS, TURNS, ROWS, COLUMNS = 256, 1 << 16, 2000, 256, 1024
Floats = NDArray[np.float32]


@dataclass
class Kernel:
    name: str
    words: str
    expected: Callable[[], Floats]


def save(name: str, *shape: int) -> Floats:
    values = np.random.default_rng(list(name.encode())).uniform(-2, 2, shape).astype(np.float32)
    values.tofile(name)
    return values


def loop_sums(threads: int) -> Floats:
    state = np.arange(threads, dtype=np.uint32)
    sums = np.zeros(threads, np.float32)
    for _ in range(TURNS):
        state = state * np.uint32(1664525) + np.uint32(1013904223)
        state ^= state >> 13
        sums = sums * np.float32(0.5) + (state & 0x7FFFFF | 0x3F800000).view(np.float32)
    return sums


def kernels() -> list[Kernel]:
    a, b, x, y = save("a", SIDE, SIDE), save("b", SIDE, SIDE), save("x", ELEMENTS), save("y", ELEMENTS)
    rows = save("rows", ROWS, COLUMNS)
    return [
        Kernel(
            "gemm",
            f"--grid {SIDE // 16},{SIDE // 16},2 --block 16,16 out:{4 * SIDE**2}:out in:a in:b u32:{SIDE}",
            lambda: a @ b,
        ),
        Kernel(
            "saxpy",
            f"--grid {ELEMENTS // 256},128 --block 256 "
            f"out:{4 * ELEMENTS}:out in:x in:y f32:1.5 u32:{ELEMENTS}",
            lambda: np.float32(1.5) * x + y,
        ),
        Kernel("loop", f"--grid 128 --block 256 out:{4 << 15}:out u32:{TURNS}", lambda: loop_sums(1 << 15)),
        Kernel(
            "softmax",
            f"--grid {ROWS},8 --block 128 out:{4 * ROWS * COLUMNS}:out in:rows u32:{COLUMNS}",
            lambda: np.exp(rows) / np.exp(rows).sum(axis=1, keepdims=True),
        ),
    ]


def call(*command: object) -> str:
    return subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, check=True, text=True).stdout


def compile_for(code: str) -> None:
    """Leaves a file of that name: "ptx", or a chip for machine code."""
    if code.startswith("gfx"):
        clang = [
            "clang-22",
            "--target=amdgcn-amd-amdhsa",
            f"-mcpu={code}",
            "-nogpulib",
            "-cl-std=CL2.0",
            "-O2",
            "-w",
        ]
        call(*clang, "-c", SOURCES / "kernels.cl", "-o", "object")
        call("ld.lld-22", "-shared", "object", "-o", code)
    else:
        kind, chip = ("-ptx", "sm_86") if code == "ptx" else ("-cubin", code)
        call("nvcc", kind, f"-arch={chip}", SOURCES / "kernels.cu", "-o", code)


@dataclass
class Timing:
    instructions: int
    cpu: float
    wall: float


def run_once(command: list[object], code: str, kernel: Kernel) -> Timing:
    options, arguments = kernel.words.split()[:4], kernel.words.split()[4:]
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    count = int(call(*command, "--count", *options, code, kernel.name, *arguments).split()[0])
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return Timing(count, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, wall)


def compare(commands: dict[str, list[object]], code: str, kernel: Kernel, runs: int) -> dict[str, Timing]:
    """The least times of each command, whose runs are interleaved. All have to give the same bits."""
    expected = kernel.expected().ravel()
    timings: dict[str, list[Timing]] = {name: [] for name in commands}
    results = set()
    for _ in range(runs):
        for name, command in commands.items():
            timings[name].append(run_once(command, code, kernel))
            results.add(Path("out").read_bytes())
    if len(results) > 1 or not np.allclose(
        np.fromfile("out", np.float32), expected, 1e-4, 1e-4 * abs(expected).mean()
    ):
        raise SystemExit(f"{kernel.name} as {code} gives a wrong result")
    return {
        name: Timing(each[0].instructions, min(t.cpu for t in each), min(t.wall for t in each))
        for name, each in timings.items()
    }


def against_gfx803(command: list[object], code: str, kernel: Kernel, runs: int) -> float:
    """The ratio of the times per lane and instruction. RDNA, from gfx10, is compiled for waves of 32."""
    pairs = [[run_once(command, each, kernel) for each in (code, "gfx803")] for _ in range(runs)]
    own, old = (min(pair[i].cpu / pair[i].instructions for pair in pairs) for i in range(2))
    return own / old * (2 if code.startswith("gfx1") else 1)


def main(options: argparse.Namespace) -> None:
    run: list[object] = [options.build / "gpusem", "run", "--jobs"]
    heads = (
        "instructions",
        "ns each",
        "times as fast as the baseline",
        "two jobs against one",
        "against gfx803",
    )
    print("kernel", "code", *heads, sep="\t")
    if "gfx" in options.codes:
        compile_for("gfx803")
    chosen = [each for each in kernels() if options.kernel in (None, each.name)]
    for code in options.codes.split(","):
        compile_for(code)
        for kernel in chosen:
            commands = {"one": [*run, 1]}
            # The blocks that repeat a row of softmax would race.
            if options.jobs and kernel.name != "softmax":
                commands["two"] = [*run, 2]
            if options.baseline and code in ("ptx", "sm_86", "gfx803"):
                commands["baseline"] = [options.baseline]
            times = compare(commands, code, kernel, options.runs)
            one = times["one"]
            gain = f"{times['baseline'].cpu / one.cpu:.1f}" if "baseline" in times else ""
            scaling = f"{one.wall / times['two'].wall:.2f}" if "two" in times else ""
            each = f"{1e9 * one.cpu / one.instructions:.1f}"
            is_later = code.startswith("gfx") and code != "gfx803"
            per_lane = f"{against_gfx803([*run, 1], code, kernel, options.runs):.2f}" if is_later else ""
            print(kernel.name, code, one.instructions, each, gain, scaling, per_lane, sep="\t", flush=True)


def absolute(word: str) -> Path:
    return Path(word).resolve()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=absolute)
    parser.add_argument("--baseline", type=absolute, help="another release's minisim")
    parser.add_argument("--codes", default="ptx,sm_86,gfx803", help="ptx, or chips for machine code")
    parser.add_argument("--kernel", help="only this one")
    parser.add_argument("--jobs", action="store_true", help="also compare two jobs with one")
    parser.add_argument("--runs", type=int, default=3)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(given)
