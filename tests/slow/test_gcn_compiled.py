"""What LLVM compiles for AMD's chips: divisions and roots are exact, and its math is within bounds."""

import itertools
import os
import re
from pathlib import Path

import amd_image
import pytest
from gcn_sets import differences
from llvm_mc import first_of_each_kind
from support import GENERATIONS, gpusem, run, tool

CASES = int(os.environ.get("GPUSEM_SEQUENCE_CASES", "1000000"))
FAMILIES = ["gfx900", "gfx90a", "gfx942", "gfx950", "gfx1010", "gfx1030", "gfx1100", "gfx1151", "gfx1201"]
FLOATS = {16: "half", 32: "float", 64: "double"}
SEQUENCES = {
    **{f"fdiv{bits}": (kind, f"fdiv {kind} %a, %b") for bits, kind in FLOATS.items()},
    **{
        f"fsqrt{bits}": (FLOATS[bits], f"call {FLOATS[bits]} @llvm.sqrt({FLOATS[bits]} %a)")
        for bits in (32, 64)
    },
    "fdiv32ftz": ("float", "fdiv float %a, %b"),
} | {
    f"{name}{bits}": (f"i{bits}", f"{name} i{bits} %a, %b")
    for name in ("udiv", "sdiv", "urem", "srem")
    for bits in (32, 64)
}
OPTIONS = ["daz_opt_off", "finite_only_off", "unsafe_math_off", "correctly_rounded_sqrt_on"]
UNARY = "acos asin asinh atan cbrt cos cosh erf exp expm1 log log1p round sin tan tanh".split()
BINARY = ["atan2", "fmod", "hypot", "pow"]


def function(name, kind, operation):
    subnormals = "preserve-sign" if "ftz" in name else "ieee"
    head = f'define {kind} @f_{name}({kind} %a, {kind} %b) "denormal-fp-math-f32"="{subnormals},{subnormals}"'
    return f"{head} {{\n%r = {operation}\nret {kind} %r\n}}\n"


def failures(chip, source, names, cases):
    entries, failed = amd_image.build(chip, source), {}
    for name in names:
        output = amd_image.run_function(chip, entries[f"f_{name}"], name, str(cases)).decode()
        if not re.fullmatch(r"0 wrong of \d+\n", output) or int(output.split()[-1]) < cases:
            failed[name] = output[-200:]
    return failed


@pytest.mark.parametrize("chip", [*GENERATIONS, *FAMILIES, "gfx1100:wave64"])
def test_compiled_sequences_are_exact(chip):
    # Before gfx8 a half is passed as a float.
    names = [name for name in SEQUENCES if "16" not in name or chip not in GENERATIONS[:2]]
    source = "".join(function(name, *SEQUENCES[name]) for name in names)
    assert failures(chip, source, names, CASES if chip in GENERATIONS else CASES // 32) == {}


def bitcode_folder():
    return next(Path("/usr/lib").glob("*/amdgcn/bitcode"), None) or pytest.skip(
        "rocm-device-libs is not installed"
    )


@pytest.mark.parametrize("chip", ["gfx900", "gfx942", "gfx1030", "gfx1100", "gfx1201"])
def test_the_math_library_is_within_opencls_bounds(chip):
    names, source = [], ""
    for name, (bits, kind) in itertools.product(UNARY + BINARY, FLOATS.items()):
        callee, count = f"{kind} @__ocml_{name}_f{bits}", 1 + (name in BINARY)
        names.append(f"{name}{bits}")
        source += f"declare {callee}({', '.join([kind] * count)})\n"
        source += function(
            names[-1], kind, f"call {callee}({', '.join([f'{kind} %a', f'{kind} %b'][:count])})"
        )
    # Debian's sin of a half tests its argument's class the wrong way round, and gives NaN for every number.
    names.remove("sin16")
    # Its library is older than most of these chips, so it has no file with their number.
    version = int(chip[3:-2]) * 1000 + int(chip[-2]) * 100 + int(chip[-1])
    source += f"@__oclc_ISA_version = linkonce_odr addrspace(4) constant i32 {version}\n"
    files = [bitcode_folder() / f"{name}.bc" for name in ["ocml", *(f"oclc_{each}" for each in OPTIONS)]]
    source = run(
        tool("llvm-link-22"), "-S", "--only-needed", "--internalize", "-", *files, stdin=source
    ).stdout
    source = run(tool("opt-22"), "-S", "-O1", "-inline-threshold=99999", f"-mcpu={chip}", stdin=source).stdout
    assert failures(chip, source, names, CASES // 256) == {}


def compile_math_library(chip):
    """Every function of it, as assembly and as an object."""
    folder = bitcode_folder()
    controls = [
        folder / f"oclc_{each}.bc" for each in [f"isa_version_{chip[3:]}", "wavefrontsize64_on", *OPTIONS]
    ]
    # As they are, the functions would be dropped for having no caller.
    # llc has no code for the native f64 ones, nor before gfx8 for some f16 ones.
    source = run(tool("llvm-dis-22"), folder / "ocml.bc", "-o", "-").stdout
    lacking = r"native_\w+_f64" + ("" if chip == "gfx803" else r"|f16\(")
    source = re.sub(rf"define linkonce_odr(?!.*({lacking}))", "define", source)
    source = run(tool("llvm-link-22"), "-S", "-", *controls, stdin=source).stdout
    source = run(tool("opt-22"), "-S", "-O1", f"-mcpu={chip}", stdin=source).stdout
    run(tool("llc-22"), f"-mcpu={chip}", "-O1", "-o", "ocml.s", stdin=source)
    run(
        tool("llvm-mc-22"),
        "-triple=amdgcn-amd-amdhsa",
        f"-mcpu={chip}",
        "-filetype=obj",
        "ocml.s",
        "-o",
        "ocml.o",
    )


@pytest.mark.parametrize("chip", GENERATIONS)
def test_the_math_library_has_llvms_text_and_sets(chip):
    compile_math_library(chip)
    lines = gpusem("regs", "-t", chip, "ocml.s").stdout.splitlines()
    written = re.findall(r"^\t([a-z]+_\w+.*?)\s*(?:;.*)?$", Path("ocml.s").read_text(), re.M)
    print(f"{chip}: {len(written)} instructions")
    assert [line.split("\t")[0] for line in lines] == written and len(written) > 20000
    wrong = differences(chip, [line for line in lines if not line.startswith(("s_cbranch", "s_branch"))])
    assert not wrong, first_of_each_kind(wrong)

    def sets(lines):
        return [(line.split()[0], line.split("\t")[1:]) for line in lines if not line.startswith("s_nop")]

    assert sets(gpusem("regs", "-t", chip, "ocml.o").stdout.splitlines()) == sets(lines)
    other = gpusem("regs", "-t", "gfx700" if chip == "gfx600" else "gfx600", "ocml.o", check=False)
    assert (other.returncode, other.stdout) == (1, "") and chip in other.stderr
    Path("short.o").write_bytes(Path("ocml.o").read_bytes()[:5000])
    short = gpusem("regs", "-t", chip, "short.o", check=False)
    assert short.returncode == 1 and "short.o" in short.stderr
    if chip == "gfx803":
        listing = run(tool("llvm-objdump-22"), "-d", "ocml.o").stdout
        assert sets(gpusem("regs", "-t", chip, stdin=listing).stdout.splitlines()) == sets(lines)
