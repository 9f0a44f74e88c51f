"""`gpusem regs` reads what nvcc and llc emit, and gives the registers of all its arithmetic."""

import json
import re
from pathlib import Path

import pytest
from support import ROOT, cuda_tool, gpusem, run, tool

DATA = ROOT / "tests" / "data"
NOT_ARITHMETIC = {"ld", "st", "cvta", "bra", "bar", "call", "ret"}
REGISTER = re.compile(r"%[a-z]+\d+\b(?<!%clock64)")


def assert_all_arithmetic_is_read(path, chip, least):
    source = Path(path).read_text()
    result = gpusem("regs", "-t", f"ptx:{chip}", "--json", path)

    # Found without the library: in these files, every statement with a typed mnemonic is on one line.
    statement = re.compile(r"(?:^|[{;:])[ \t]*(@!?%\w+\s+)?([a-z0-9]+)(\.\S+)[ \t]+([^;\n]*)(?=;)", re.M)
    expected = [m for m in statement.finditer(re.sub(r"//.*", "", source)) if m[2] not in NOT_ARITHMETIC]
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    rows = [row for row in rows if re.match(r"(@\S+ )?(\w+)", row["text"])[2] not in NOT_ARITHMETIC]
    assert len(rows) == len(expected) >= least
    for row, match in zip(rows, expected):
        written, read = re.fullmatch(r"(\{.*?\}|[^,]*),(.*)", match[4]).groups()
        assert match[2] + match[3] in source.splitlines()[row["line"] - 1]
        assert set(filter(REGISTER.fullmatch, row["writes"])) == set(REGISTER.findall(written)), match[0]
        assert set(filter(REGISTER.fullmatch, row["reads"])) == set(
            REGISTER.findall(read + (match[1] or ""))
        ), match[0]
        # Variables, functions and special registers are in neither list.
        assert not [name for name in row["reads"] if re.search(r"^_Z|depot|table|weights|\.[xyz]$|^\$", name)]


@pytest.mark.parametrize(("chip", "options"), [("sm_86", []), ("sm_100a", ["-lineinfo"]), ("sm_90a", ["-G"])])
def test_nvcc(chip, options):
    run(cuda_tool("nvcc"), "-ptx", f"-arch={chip}", *options, DATA / "kernels.cu", "-o", "out.ptx")
    assert_all_arithmetic_is_read("out.ptx", chip, 500)


@pytest.mark.parametrize("chip", ["sm_60", "sm_90a"])
def test_llc(chip):
    run(tool("llc-22"), "-mtriple=nvptx64", f"-mcpu={chip}", DATA / "kernels.ll", "-o", "out.ptx")
    assert_all_arithmetic_is_read("out.ptx", chip, 30)
