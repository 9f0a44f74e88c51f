"""AMD's compiled code from gfx9: a whole library, and code objects with their chips and wave sizes."""

import re
import struct
from pathlib import Path

import pytest
from binaries import File
from containers import bundle, code_object, compressed
from support import LATER_CHIPS, ROOT, gpusem, run, tool


def rocrand():
    folders = [Path("/usr/lib"), ROOT / "build-tools" / "rocrand" / "usr" / "lib"]
    found = (path for folder in folders for path in folder.glob("*/librocrand.so.1"))
    return next(found, None) or pytest.skip("librocrand1 is not installed")


def compare_with_llvm(path):
    """Returns the count of instructions."""
    listing = run(tool("llvm-objdump-22"), "-d", "--no-leading-addr", path).stdout
    # It lists the zeros between functions, where they are few, as instructions.
    theirs = re.findall(r"^\t(\w.*?) *// \w+: (?!00000000)", listing, re.M)
    ours = [line.partition("\t")[0] for line in gpusem("regs", path).stdout.splitlines()]
    assert [(a, b) for a, b in zip(ours, theirs, strict=True) if a != b][:5] == []
    return len(ours)


def test_all_of_rocrand_decodes_as_llvm_has_it():
    file, compared = File(rocrand()), 0
    assert {"gcn:gfx900", "gcn:gfx906", "gcn:gfx908", "gcn:gfx90a", "gcn:gfx1030"} <= set(file.targets)
    for index in range(len(file.members)):
        Path("member.co").write_bytes(file.unpack(index))
        compared += compare_with_llvm("member.co")
    assert compared >= 340000


@pytest.mark.parametrize("chip", ["gfx803", *LATER_CHIPS])
def test_fences_of_every_scope_decode(chip):
    """The compiler sets bits in them that the assembler does not."""
    body = "".join(
        f'__builtin_amdgcn_fence(__ATOMIC_{order}, "{scope}"); __sync_fetch_and_add(out, 1);'
        for order in ("ACQUIRE", "RELEASE", "SEQ_CST")
        for scope in ("", "agent", "workgroup", "wavefront")
    )
    code_object(chip, "-c", source=f"kernel void k(global int *out) {{ {body} }}")
    assert compare_with_llvm("made.co") >= 48


def fill(path, *options):
    """The kernel of `code_object` multiplies the second half of a buffer by the index, into the first."""
    Path("words").write_bytes(struct.pack("<8i", *range(8)))
    result = gpusem("run", *options, path, "fill", "inout:words", "u32:4", check=False)
    return result.stderr or list(struct.unpack("<8i", Path("words").read_bytes()))


FILLED = [0, 5, 12, 21, 4, 5, 6, 7]


@pytest.mark.parametrize(
    ("chip", "options"),
    [
        ("gfx900", ["-mcode-object-version=4"]),
        ("gfx90a", ["-mcode-object-version=5", "-mllvm", "-amdgpu-kernarg-preload-count=2"]),
        ("gfx950", ["-mcode-object-version=6", "-mllvm", "-amdgpu-kernarg-preload-count=2"]),
        ("gfx1031", ["-mwavefrontsize64"]),
        ("gfx11-generic", ["-mcode-object-version=6"]),
        ("gfx1200", ["-mwavefrontsize64", "-O0"]),
    ],
)
def test_a_code_object_runs_as_its_own_chip(chip, options):
    Path("bundle").write_bytes(compressed(bundle({chip: code_object(chip, *options)})))
    assert fill("made.co") == fill("bundle") == FILLED


@pytest.mark.parametrize("chip", ["gfx803", "gfx90a", "gfx1030", "gfx1100", "gfx1201"])
def test_a_kernel_gets_the_ids_that_it_asks_for(chip):
    """Each thread counts itself at the place that its ids give. The grid has all axes, whichever it reads."""
    sides = {"workgroup": (2, 3, 4), "workitem": (3, 2, 2)}
    for axes in ("y", "z", "xz", "xyz"):
        place, count = "0", 1
        for kind, lengths in sides.items():
            for axis in axes:
                place += f" + {count} * __builtin_amdgcn_{kind}_id_{axis}()"
                count *= lengths["xyz".index(axis)]
        source = f"kernel void k(global int *out) {{ __sync_fetch_and_add(&out[{place}], 1); }}"
        code_object(chip, source=source)
        gpusem("run", "--grid", "2,3,4", "--block", "3,2,2", "made.co", "k", f"out:{4 * count}:counts")
        assert struct.unpack(f"<{count}i", Path("counts").read_bytes()) == (24 * 12 // count,) * count, axes


@pytest.mark.parametrize(("block", "dimensions"), [("1", 1), ("1,2", 2), ("1,1,2", 3)])
def test_the_dispatch_packet_has_its_type_and_the_count_of_dimensions(block, dimensions):
    source = "kernel void k(global int *out) { *out = *(constant int *)__builtin_amdgcn_dispatch_ptr(); }"
    code_object("gfx90a", "-mcode-object-version=4", source=source)
    gpusem("run", "--block", block, "made.co", "k", "out:4:start")
    assert struct.unpack("<2H", Path("start").read_bytes()) == (2, dimensions)


def test_relocations_without_addends_are_refused():
    source = "global int x, *global at = &x; kernel void k(global int *out) { *out = *at; }"
    code_object("gfx90a", "-cl-std=CL2.0", "-Wl,-z,rel", source=source)
    assert "outside .rela.dyn" in gpusem("run", "made.co", "k", "out:4:x", check=False).stderr


@pytest.mark.parametrize(("clamps", "square"), [(0, 0x7C00), (1, 0x7BFF)])
def test_the_descriptor_says_whether_f16_overflows(clamps, square):
    source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nkernel void k(global half *x) { *x *= *x; }"
    text = code_object("gfx942", "-S", source=source).decode()
    Path("k.s").write_text(text.replace("fp16_overflow 0", f"fp16_overflow {clamps}"))
    run(tool("clang-22"), "--target=amdgcn-amd-amdhsa", "-mcpu=gfx942", "k.s", "-o", "k.co")
    Path("x").write_bytes(struct.pack("<e", 300))
    gpusem("run", "--block", "1", "k.co", "k", "inout:x")
    assert Path("x").read_bytes() == struct.pack("<H", square)


def test_a_target_has_to_be_the_code_objects_own():
    Path("narrow.co").write_bytes(code_object("gfx1100"))
    Path("wide.co").write_bytes(code_object("gfx1101", "-mwavefrontsize64"))
    assert "exec_hi" in gpusem("regs", "wide.co").stdout
    assert "exec_hi" not in gpusem("regs", "narrow.co").stdout
    assert fill("narrow.co", "-t", "rx7900xtx") == fill("wide.co", "-t", "gfx1100:wave64") == FILLED
    for path, target, message in [
        ("wide.co", "gfx1100", "gcn:gfx1100:wave64, with waves of 64, but the target is gcn:gfx1100\n"),
        ("narrow.co", "gfx1100:wave64", "with waves of 32, but the target is gcn:gfx1100:wave64"),
        ("narrow.co", "gfx1201", "has code for gcn:gfx1100, but the target is gcn:gfx1201"),
    ]:
        assert message in fill(path, "-t", target)
        assert message in gpusem("regs", "-t", target, path, check=False).stderr
    code_object("gfx1100", "-S")
    assert "for waves of 32" in gpusem("regs", "-t", "gfx1100:wave64", "made.co", check=False).stderr


def test_a_bundle_gives_the_member_with_the_named_features_or_a_generic_one():
    chips = ["gfx90a:xnack+", "gfx90a:xnack-", "gfx9-4-generic", "gfx11-generic", "gfx1100"]
    file = File(bundle({chip: code_object(chip) for chip in chips}))
    names = ["gfx90a", "gfx90a:xnack-", "mi355x", "gfx1151", "gfx1100"]
    assert [file.select(name) for name in names] == [[0, 1], [1], [2], [3], [4]]
    Path("bundle").write_bytes(file.source)
    assert fill("bundle", "-t", "gfx90a:xnack-") == fill("bundle", "-t", "gfx1151") == FILLED
