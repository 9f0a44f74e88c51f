"""What abidiff does not see: constants, form ids, the headers and the names of symbols. And null pointers."""

import ctypes as c
import hashlib
import json
import re
import shutil
from pathlib import Path

import binaries
import pytest
from support import BUILD, ROOT, Target, gpusem, library, run, tool

HEADERS = sorted((ROOT / "include" / "gpusem").glob("*.h"))
PROGRAM_HEADERS = [
    ROOT / "include" / "gpusem" / "program.h",
    *sorted((ROOT / "include" / "gpusem" / "program").glob("*.h")),
]
HEADERS.remove(PROGRAM_HEADERS[0])
CODE, PROGRAM_CODE = (
    re.sub(r"/\*.*?\*/", "", "".join(path.read_text() for path in paths), flags=re.S)
    for paths in (HEADERS, PROGRAM_HEADERS)
)
FUNCTIONS = dict(re.findall(r"^GPUSEM_API [^(]*?(gpusem_\w+)\((.*?)\);", CODE, re.M | re.S))


def released(name):
    return [line for line in (ROOT / "abi" / name).read_text().splitlines() if not line.startswith("#")]


def test_the_lists_that_drive_these_tests_are_whole():
    assert len(FUNCTIONS) >= 75
    assert len(HEADERS) >= 16
    assert len(released("form-ids.txt")) >= 8
    assert len(released("constants.txt")) >= 217


def test_constants_keep_their_values():
    names = re.findall(r"^\s+(GPUSEM_\w+) =", CODE + PROGRAM_CODE, re.M) + re.findall(
        r"^#define (GPUSEM_\w+) (?:\(?-?\d|UINT|SIZE)", CODE + PROGRAM_CODE, re.M
    )
    prints = "".join(f'printf("{name} %lld\\n", (long long){name});' for name in names)
    Path("all.c").write_text(
        f"#include <gpusem/program.h>\n#include <stdio.h>\nint main(void) {{ {prints} }}"
    )
    run(tool("cc"), f"-I{ROOT}/include", "all.c", "-o", "all")
    assert sorted(run("./all").stdout.splitlines()) == sorted(released("constants.txt"))


@pytest.mark.parametrize("line", released("form-ids.txt"))
def test_form_ids_keep_their_meaning(line):
    target, last, digest = line.split()
    forms = json.loads(gpusem("list", "-t", target, "--json").stdout)
    meanings = sorted(
        (f["id"], f["name"], [p["type"] for p in f["parameters"]]) for f in forms if f["id"] <= int(last)
    )
    assert hashlib.sha256(json.dumps(meanings).encode()).hexdigest()[:16] == digest


@pytest.mark.parametrize(("compiler", "language"), [("cc", "c -std=c11"), ("g++", "c++ -std=c++11")])
def test_each_header_compiles_alone(compiler, language):
    options = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only", f"-I{ROOT}/include"]
    run(tool(compiler), *options, "-x", *language.split(), *HEADERS, *PROGRAM_HEADERS)
    assert all(
        f"<gpusem/program/{path.name}>" in PROGRAM_HEADERS[0].read_text() for path in PROGRAM_HEADERS[1:]
    )
    assert all(f"<gpusem/{path.name}>" in CODE for path in HEADERS if path.name != "gpusem.h")


def test_the_version_script_has_the_headers_functions():
    assert sorted(re.findall(r"gpusem_\w+", (ROOT / "lib" / "libgpusem.map").read_text())) == sorted(
        FUNCTIONS
    )


@pytest.mark.parametrize(("name", "least"), [("libgpusem.a", 1000), ("program/libgpusem-program.a", 100)])
def test_the_static_library_has_only_its_own_names_and_no_mutable_data(name, least):
    if name.startswith("program"):
        binaries.library()
    listing = run("objdump", "-t", BUILD / "lib" / name).stdout
    symbols = re.findall(r"^\w+ (.).....(.) (\S+)\t\w+ (?:\.hidden )?(\S+)$", listing, re.M)
    assert len(symbols) > least
    assert [
        name for scope, _, _, name in symbols if scope == "g" and not name.startswith(("gpusem_", "__odr"))
    ] == []
    assert [
        name
        for _, kind, section, name in symbols
        if kind == "O" and re.match(r"\.t?(bss|data(?!\.rel\.ro))", section) and not name.startswith("_")
    ] == []


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize(
    ("chip", "text"), [("sm_86", "fma.rn.f32"), ("sass:sm_86", "HMMA.16816.F32 R0, R4, R8, R0")]
)
def test_any_one_pointer_may_be_null(name, chip, text):
    """A crash would end the whole run. Other pointers are to zeros, or to structs whose size is too small."""
    target = Target(chip)
    insn = target.parse(text)
    ends_at_once = c.CFUNCTYPE(c.c_size_t)(lambda: 0)
    objects = {
        "const gpusem_target": target.handle,
        "const gpusem_insn": insn.handle,
        "const gpusem_form": c.c_void_p(library().gpusem_insn_form(insn.handle)),
        "const gpusem_type": c.c_void_p(insn.inputs[0].type),
        "gpusem_read_function": ends_at_once,
        "gpusem_probe_function": ends_at_once,
    }
    parameters = [each.strip() for each in FUNCTIONS[name].split(",") if each.strip() != "void"]
    function = c.CDLL(library()._name)[name]

    def argument(declaration):
        kind, star, rest = declaration.partition(" *")
        if not star:
            return c.c_uint64(1)
        if "*" in rest or not re.fullmatch(
            r"(const )?gpusem_(target|insn|form|type|module|reader|\w+_function)", kind
        ):
            return c.create_string_buffer(1 << 14)
        return objects.get(kind)

    for absent in [index for index, each in enumerate(parameters) if "*" in each]:
        status = function(
            *(None if index == absent else argument(each) for index, each in enumerate(parameters))
        )
        if re.search(rf"gpusem_status {name}\(", CODE) and not re.search(
            "error|options|context|accesses", parameters[absent]
        ):
            assert status != 0, parameters[absent]


def test_the_program_library_takes_null_for_every_pointer():
    functions = re.findall(r"^GPUSEM_API ([^(]*?)(gpusem_\w+)\((.*?)\);", PROGRAM_CODE, re.M | re.S)
    assert len(functions) >= 26
    for result, name, parameters in functions:
        status = c.CDLL(binaries.library()._name)[name](*[None] * len(parameters.split(",")))
        assert status != 0 or result != "gpusem_status ", name


RELEASED = """struct fixed { int x; };
struct growing { unsigned long size; int a, b; struct fixed *f; char last; };
int use(struct growing *given) { return given->a; }
void other(void) {}"""


@pytest.mark.parametrize(
    ("old", "new", "is_kept"),
    [
        ("char last;", "char last; long more;", True),
        ("void other", "void added(void) {} void other", True),
        ("char last;", "char last; int in_padding;", False),
        ("int a, b;", "long first; int a, b;", False),
        ("int a, b;", "int b, a;", False),
        ("char last;", "short last; long more;", False),
        ("int x;", "int x, y;", False),
        ("void other", "static void other", False),
    ],
)
def test_the_baseline_allows_growth_at_the_end_and_nothing_else(old, new, is_kept):
    tool("abidiff")
    for name in "check", "opaque.abignore":
        shutil.copy(ROOT / "abi" / name, ".")
    for source, options in (RELEASED, ["--write", "1.0"]), (RELEASED.replace(old, new), []):
        Path("k.c").write_text(source)
        run(tool("cc"), "-g", "-shared", "-fPIC", "k.c", "-o", "libk.so")
        result = run("./check", *options, "libk.so", check=bool(options))
    assert result.stdout.endswith(f"libk-1.0.abi: {'kept' if is_kept else 'BROKEN'}\n")
    assert result.returncode == (0 if is_kept else 1)
