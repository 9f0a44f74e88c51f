"""The committed vectors, and the vector format."""

import pytest
from support import ROOT, gpusem

FILES = sorted((ROOT / "tests" / "vectors").glob("*.vec"))
LEVELS = gpusem("--version").stdout.partition("CPU levels:")[2].splitlines()[0].split()
HEAD = "target ptx:sm_86\ninsn add.u16 d, a, b\n"


def check(text):
    return gpusem("check", "-", stdin=text, check=False)


@pytest.mark.parametrize("cpu", LEVELS)
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_committed_vectors(path, cpu):
    cases = path.read_text().count(" -> ")
    assert gpusem("check", "--cpu", cpu, path).stdout == f"{cases} passed, 0 failed\n"


def test_no_committed_vectors_are_lost():
    counts = [path.read_text().count(" -> ") for path in FILES]
    assert all(counts)
    assert len(counts) >= 9
    assert sum(counts) >= 832


def test_a_mismatch_names_line_lane_and_both_values():
    result = gpusem(
        "check", "--engine", "native", "-", stdin=HEAD + "a=0x1,0x2 b=0x1 -> d=?,0x4\n", check=False
    )
    assert result.returncode == 1
    assert result.stdout == (
        "-:3: add.u16 d, a, b: d in lane 1 is 0x0003 on the native engine, expected 0x0004\n"
        "0 passed, 1 failed\n"
    )


@pytest.mark.parametrize(
    "text",
    [
        HEAD + "a=0x5 -> d=0x5\n",
        HEAD + "a=0x1 b=0x1->d=0x2,0x2 # a comment",
        "\ufeff" + (HEAD + "\n\ta=0XA\tb=0x0000000b  ->  d=0x15 \n").replace("\n", "\r\n"),
        "insn add.bf16\ntarget PTX:SM_90\na=0x3f80 -> d=0x3f80\n",
        "target ptx:sm_86\ninsn @!p add.u32 a, a, a\na=0x2 p=0,1 -> a=0x4,0x2\n",
        "target ptx:sm_86\ninsn @p neg.s32 d, a\nd=0x7 a=0x1 -> d=0x7\n",
        "target ptx:sm_86\ninsn cvt.s16.s8 d, a\na=0x12345680 -> d=0xffffff80\n",
        "target ptx:sm_86\ninsn setp.lt.s32 p|q, a, 0\na=0xffffffff -> q=0\n",
    ],
)
def test_well_formed_files(text):
    assert check(text).stdout == "1 passed, 0 failed\n"


@pytest.mark.parametrize(
    ("line", "column", "words"),
    [
        ("a=0x1 x=0x1 -> d=0x1", 7, "neither reads nor writes 'x'"),
        ("a=0x1 -> a=0x1", 10, "does not write 'a'"),
        ("a=0x1 a=0x1 -> d=0x1", 7, "given twice"),
        ("a=0x1,0x10000 -> d=0x1", 7, "does not fit"),
        ("a=10 -> d=0xa", 3, "0x hex"),
        ("a=? -> d=0x1", 3, "0x hex"),
        ("a=0x1,0x2 b=0x1,0x2,0x3 -> d=?", 11, "an earlier list has 2"),
        ("a=" + "0," * 64 + "0 -> d=0", 131, "more than 64 lanes"),
        ("a 0x1 -> d=0x1", 1, "NAME=VALUE"),
        ("a=0x1 d=0x1", 1, "'->'"),
        ("a=0x1 ->", 7, "expects nothing"),
        ("a=0x1\0 -> d=0x1", 6, "NUL"),
    ],
)
def test_a_bad_case_is_reported_and_the_rest_still_runs(line, column, words):
    result = check(f"{HEAD}{line}\na=0x1 -> d=0x1\n")
    assert (result.returncode, result.stdout) == (1, "1 passed, 1 failed\n")
    assert result.stderr.startswith(f"-:3:{column}: ") and words in result.stderr


def test_cases_never_run_on_an_earlier_instruction_or_target():
    result = check(HEAD + "insn add.sat.u16\na=0x1 -> d=0x1\n" + HEAD + "target ptx:sm_1\na=0x1 -> d=0x1\n")
    assert result.stdout == "0 passed, 4 failed\n"
    assert [line.split(": ")[0] for line in result.stderr.splitlines()] == [
        "-:3:9",
        "-:4:1",
        "-:7:8",
        "-:8:1",
    ]


def test_eval_fills_in_a_file():
    head = "# carry\ntarget ptx:sm_86\n\ninsn add.cc.u32\n"
    result = gpusem(
        "eval", "--file", "-", stdin=head + "a=0x1,0xffffffff b=0x1 -> # why\nx\n-> d=0x9\n", check=False
    )
    filled = (
        head + "a=0x1,0xffffffff b=0x1 -> d=0x00000002,0x00000000 CC.CF=0,1  # why\n-> d=0x00000000 CC.CF=0\n"
    )
    assert (result.returncode, result.stdout) == (1, filled)
    assert check(filled).stdout == "2 passed, 0 failed\n"
