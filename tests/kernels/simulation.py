"""Compiles the kernels, and runs them on the example simulator."""

import functools
import re
import struct
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from support import BUILD, KERNEL_CHIPS, RDNA, clang_for, cuda_tool, needs_reference, outside_data, run, tool

HERE = Path(__file__).parent
MINISIM = BUILD / "examples" / "minisim" / "minisim"
_compiled = tempfile.TemporaryDirectory()
# If a test sets it, CUDA kernels run as that chip's cubin alone.
other_chip = None


# What nvcc is asked for. The plain cubin is made of the plain PTX.
BUILDS = {
    "ptx": ["-ptx"],
    "cubin": [],
    "debug.ptx": ["-G", "-ptx"],
    "debug.cubin": ["-G", "-cubin"],
    "lineinfo.cubin": ["-lineinfo", "-cubin"],
    "linked.cubin": ["-rdc=true", "-dlink", "-cubin"],
    # From sm_90 a call has another relocation.
    "sm_90.debug.cubin": ["-G", "-cubin"],
    "sm_120.linked.cubin": ["-rdc=true", "-dlink", "-cubin"],
}


@functools.cache
def compile_build(source, build):
    output = Path(_compiled.name) / f"{source}.{build}"
    if build == "cubin":
        run(cuda_tool("ptxas"), "-arch=sm_86", "-fmad=false", compile_build(source, "ptx"), "-o", output)
    else:
        run(
            cuda_tool("nvcc"),
            "-w",
            "-arch=" + (build.split(".")[0] if build.startswith("sm_") else "sm_86"),
            "-fmad=false",
            *BUILDS[build],
            HERE / f"{source}.cu",
            "-o",
            output,
        )
    return output


@functools.cache
def compile_for(source, chip):
    """Later chips take the PTX for sm_86."""
    output = Path(_compiled.name) / f"{source}.{chip}.cubin"
    if int(chip[3:]) > 86:
        run(cuda_tool("ptxas"), f"-arch={chip}", "-fmad=false", compile_build(source, "ptx"), "-o", output)
    else:
        run(
            cuda_tool("nvcc"),
            "-w",
            "-cubin",
            f"-arch={chip}",
            "-fmad=false",
            HERE / f"{source}.cu",
            "-o",
            output,
        )
    return output


def compile_cuda(source):
    """The PTX, and the cubin that ptxas makes of it."""
    return [compile_build(source, "ptx"), compile_build(source, "cubin")]


@functools.cache
def compile_opencl(chip):
    folder = next(Path("/usr/lib").glob("*/amdgcn/bitcode"), None) or pytest.skip(
        "rocm-device-libs is not installed"
    )
    options = [
        "daz_opt_off",
        "finite_only_off",
        "unsafe_math_off",
        "correctly_rounded_sqrt_on",
        "wavefrontsize64_off" if chip in RDNA else "wavefrontsize64_on",
    ]
    libraries = ["ocml", *(f"oclc_{option}" for option in options)]
    linked = [
        word
        for name in libraries
        for word in ("-Xclang", "-mlink-builtin-bitcode", "-Xclang", folder / f"{name}.bc")
    ]
    # gfx6 has no flat addresses.
    flags = [
        "-cl-std=CL1.2" if chip == "gfx600" else "-cl-std=CL2.0",
        "-cl-fp32-correctly-rounded-divide-sqrt",
        "-O2",
        "-w",
    ]
    flags += ["-Xclang", "-fdenormal-fp-math-f32=ieee"]
    output = Path(_compiled.name) / f"{chip}.co"
    # Debian's libraries have this constant only for the chips of 2022.
    major, minor, stepping = re.match(r"gfx(\d+)(\d)(\w)\b", chip).groups()
    version = 1000 * int(major) + 100 * int(minor) + int(stepping, 16)
    output.with_suffix(".h").write_text(f"__constant int __oclc_ISA_version = {version};\n")
    run(
        *clang_for(chip),
        "-include",
        output.with_suffix(".h"),
        *flags,
        *linked,
        "-c",
        HERE / "kernels.cl",
        "-o",
        f"{output}.o",
    )
    run(tool("ld.lld-22"), "-shared", f"{output}.o", "-o", output)
    return [output]


@dataclass
class Buffer:
    """Its format is a letter of `struct`."""

    format: str
    values: list

    @property
    def contents(self):
        return struct.pack(f"<{len(self.values)}{self.format}", *self.values)


def simulate(path, kernel, arguments, *options):
    """The contents of each buffer afterwards. A number is an int or a float of 32 bits."""
    words, buffers = [], []
    for argument in arguments:
        if isinstance(argument, Buffer):
            buffers.append(Path(f"{len(buffers)}.bin"))
            buffers[-1].write_bytes(argument.contents)
        kind = "inout" if isinstance(argument, Buffer) else "u32" if isinstance(argument, int) else "f32"
        words.append(f"{kind}:{buffers[-1] if kind == 'inout' else argument}")
    run(MINISIM, "--limit", 20000000, *options, path, kernel, *words)
    return [buffer.read_bytes() for buffer in buffers]


def launch(machine, kernel, *arguments, source="kernels", grid=1, block=128, shared=0, is_ordered=False):
    """The values of each buffer afterwards, once PTX and SASS, both engines, both layouts and a debug build
    have agreed. So have one job and two, unless the result depends on the order of the blocks."""
    needs_reference()
    options = ["--grid", grid, "--block", block, "--shared", shared]
    if machine == "cuda":
        options += ["--sfu-table", outside_data("sfu/coefficients.txt")]
    if other_chip:
        paths, setups = [compile_for(source, other_chip)], [[]]
    else:
        paths = compile_cuda(source) if machine == "cuda" else compile_opencl(machine)
        setups = [[], ["--lane-major"], ["--engine", "reference"]]
        # AMD's later chips take one of the other two each.
        setups = [[], setups[1 + KERNEL_CHIPS.index(machine) % 2]] if machine in KERNEL_CHIPS else setups
    results = [simulate(path, kernel, arguments, *options, *setup) for path in paths for setup in setups]
    if machine == "cuda" and not other_chip:
        results.append(simulate(compile_build(source, "debug.cubin"), kernel, arguments, *options))
    if not is_ordered and not other_chip:
        results += [simulate(path, kernel, arguments, *options, "--jobs", 2) for path in paths]
    buffers = [each for each in arguments if isinstance(each, Buffer)]

    def values(result, as_bits=False):
        formats = [
            {"f": "I", "d": "Q", "e": "H"}.get(b.format, b.format) if as_bits else b.format for b in buffers
        ]
        return [
            list(struct.unpack(f"<{len(b.values)}{f}", data)) for b, f, data in zip(buffers, formats, result)
        ]

    for result in results:
        assert values(result, as_bits=True) == values(results[0], as_bits=True)
    return values(results[0])
