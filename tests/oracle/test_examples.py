"""The examples that read compiled files, against the vendors' tools and plain Python."""

import itertools
import re

import binaries
import pytest
from containers import code_object
from life_ranges import drawn
from support import BUILD, ROOT, cuda_tool, run, tool

SOURCE = ROOT / "tests" / "data" / "examples.cu"


def example(name, *arguments, **options):
    binaries.library()
    return run(BUILD / "examples" / name, *arguments, **options)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A folder with a library for three chips, and its cubins."""
    folder = tmp_path_factory.mktemp("examples")
    chips = [f"-gencode=arch=compute_75,code=sm_{number}" for number in (75, 90, 120)]
    options = ["-shared", "-Xcompiler=-fPIC", "-cudart=none", "-lineinfo", "-keep", f"-keep-dir={folder}"]
    run(cuda_tool("nvcc"), *options, *chips, SOURCE, "-o", folder / "libexamples.so")
    return folder


@pytest.mark.parametrize("chip", ["sm_75", "sm_90"])
def test_pressure_is_nvdisasms(built, chip):
    (cubin,) = built.glob(f"*{chip}.cubin")
    lines = example("pressure", built / "libexamples.so", f"sass:{chip}").stdout.splitlines()
    rows = {row[3]: row for row in (line.split("\t") for line in lines)}
    usage = run(tool("cuobjdump"), "-res-usage", cubin).stdout
    assert {name: row[1] for name, row in rows.items()} == dict(
        re.findall(r"Function (\w+):\s+REG:(\d+)", usage)
    )
    pictures = drawn(cubin)
    for count in 5, 70:
        name = f"_Z7reverseILi{count}EEvPVi"
        # Live before an instruction is what it reads or what passes by. nvdisasm always keeps R1.
        live = {
            address: sum(each[0] == "R" and each != "R1" and mark != "^" for each, mark in marks.items())
            for address, (_, marks) in pictures[f".text.{name}"].items()
        }
        peak, _, address, _, line = rows[name]
        assert (int(peak), int(address, 16)) == (max(live.values()), max(live, key=live.get))
        assert (
            int(peak) >= count and "words[i]" in SOURCE.read_text().splitlines()[int(line.split(":")[1]) - 1]
        )


def test_pressure_counts_amds_vector_registers():
    code_object("gfx942")
    notes = run(tool("llvm-readelf-22"), "--notes", "made.co").stdout
    peak, allocated, _, name = example("pressure", "made.co").stdout.split()
    assert name == "fill" and 0 < int(peak) <= int(re.search(r"vgpr_count: +(\d+)", notes)[1]) <= int(
        allocated
    )


def test_pressure_asks_for_a_target(built):
    result = example("pressure", built / "libexamples.so", check=False)
    assert result.returncode == 1 and "sass:sm_120" in result.stderr


def collatz(n):
    steps = 0
    while n > 1:
        n, steps = 3 * n + 1 if n % 2 else n // 2, steps + 1
    return steps


@pytest.mark.parametrize("chip", ["sm_75", "sm_90", "sm_120"])
def test_the_scheduler_runs_a_divergent_kernel(built, chip):
    (cubin,) = built.glob(f"*{chip}.cubin")
    # Some need all 64 bits, and so the subroutine that divides. The last warp is not whole.
    numbers = [*range(1, 140), *range(2**32 - 11, 2**32)]
    steps = [collatz(each) for each in numbers]
    expected = [total << 10 | sum(each > 50 for each in steps) for total in itertools.accumulate(steps)]
    output = example("scheduler", cubin, "collatz", stdin=" ".join(map(str, numbers))).stdout
    assert list(map(int, output.split())) == expected


def test_the_scheduler_reports_a_fault(built):
    (cubin,) = built.glob("*sm_75.cubin")
    result = example("scheduler", cubin, "_Z7reverseILi5EEvPVi", stdin="1 2 3 4", check=False)
    assert result.returncode == 1 and re.match(r"a fault: LDG.*0x10\]", result.stderr)
