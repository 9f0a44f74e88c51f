"""What LLVM compiles for GCN: divisions and roots give the exact answer, and AMD's math library is read."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from gcn_sets import differences
from llvm_mc import first_of_each_kind
from support import BUILD, GENERATIONS, gpusem, run, tool

CASES = int(os.environ.get("GPUSEM_SEQUENCE_CASES", "1000000"))
SEQUENCES = {
    "fdiv32": ("float", "fdiv float %a, %b"),
    "fdiv32ftz": ("float", "fdiv float %a, %b"),
    "fdiv64": ("double", "fdiv double %a, %b"),
    "fsqrt32": ("float", "call float @llvm.sqrt.f32(float %a)"),
    "fsqrt64": ("double", "call double @llvm.sqrt.f64(double %a)"),
} | {
    f"{name}{bits}": (f"i{bits}", f"{name} i{bits} %a, %b")
    for name in ("udiv", "sdiv", "urem", "srem")
    for bits in (32, 64)
}


@pytest.mark.parametrize("name", SEQUENCES)
@pytest.mark.parametrize("chip", GENERATIONS)
def test_a_compiled_sequence_is_exact(chip, name):
    kind, operation = SEQUENCES[name]
    subnormals = "preserve-sign" if "ftz" in name else "ieee"
    function = f'define {kind} @f({kind} %a, {kind} %b) "denormal-fp-math-f32"="{subnormals},{subnormals}"'
    source = f"{function} {{\n%r = {operation}\nret {kind} %r\n}}\n"
    run(
        tool("llc-22"),
        "-mtriple=amdgcn--",
        f"-mcpu={chip}",
        "-O2",
        "-filetype=obj",
        "-o",
        "f.o",
        stdin=source,
    )
    run(tool("llvm-objcopy-22"), "--dump-section=.text=f.bin", "f.o")
    command = [BUILD / "tests" / "gcn-sequence", chip, name, str(CASES)]
    output = subprocess.run(command, input=Path("f.bin").read_bytes(), capture_output=True).stdout.decode()
    assert re.fullmatch(r"0 wrong of \d+\n", output) and int(output.split()[-1]) >= CASES, output[-600:]


def compile_math_library(chip):
    """Every function of it, as assembly and as an object."""
    folder = next(Path("/usr/lib").glob("*/amdgcn/bitcode"), None) or pytest.skip(
        "rocm-device-libs is not installed"
    )
    options = [
        "daz_opt_off",
        "finite_only_off",
        "unsafe_math_off",
        "correctly_rounded_sqrt_on",
        "wavefrontsize64_on",
    ]
    controls = [folder / f"oclc_{option}.bc" for option in [f"isa_version_{chip[3:]}", *options]]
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
