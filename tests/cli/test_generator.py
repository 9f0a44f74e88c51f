"""The table generator expands rows for each chip, and stops with file and line on text that it cannot use."""

import re
import sys
from pathlib import Path

import pytest
from support import ROOT, run

COMMON = """target old mid new lanes=32
type b32 bits 32 u32
type s32 signed 32 s32
type f32 float 32 f32
"""
# A small valid table for each instruction set.
BASES = {
    "ptx": "add.s32 d:w a:r b:r code=iadd\n",
    "sass": """always op_bits=0-11,91
file general prefix=R
field Rd register bits=16-23
ONE d:w:Rd op=0x1 code=none
""",
    "gcn": """field sdst coded bits=16-22 takes=scalar
field ssrc coded bits=0-7 takes=scalar
format sop1 d:sdst a:ssrc fixed=23-31:0x17d op_bits=8-15 words=1
always as=sop1 type=b32
s_one d:w a:r op=3 code=move
""",
}


def generate(isa, rows, ids="", options=("--add-ids",), targets=""):
    Path("base.tbl").write_text(COMMON.replace("\n", f"\n{targets}", 1) + BASES[isa])
    Path("new.tbl").write_text(rows.replace("; ", "\n"))
    Path("ids.txt").write_text(ids)
    arguments = ["--isa", isa, "--vocabulary", ROOT / "semantics" / "vocabulary.h", "--ids", "ids.txt"]
    arguments += [*options, "--output", "out.c", "base.tbl", "new.tbl"]
    return run(sys.executable, ROOT / "tables" / "generate.py", *arguments, check=False)


SUB = "sub.s32 d:w a:r b:r code=isub"
S_TWO = "s_two d:w a:r op=4 code=move"
LINES = (ROOT / "tests" / "data" / "faulty-tables.tsv").read_text().splitlines()
FAULTS = [line.split("\t") for line in LINES if not line.startswith("#")]


@pytest.mark.parametrize(("isa", "rows", "message"), FAULTS)
def test_a_faulty_table(isa, rows, message):
    result = generate(isa, rows)
    assert result.returncode == 1 and result.stderr.startswith(f"new.tbl:1: {message}"), result.stderr


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("lanes=48", "a target needs lanes=32 or lanes=64"),
        ("has_wings=1", "unknown key 'has_wings'"),
        ("sfu=perfect", "'sfu' has no value 'perfect'"),
        ("vector_registers=257", "'vector_registers' is at most 256"),
        ("base=oldest", "unknown target 'oldest'"),
    ],
)
def test_a_faulty_target(keys, message):
    result = generate("ptx", "", targets=f"target newest {keys}\n")
    assert (result.returncode, result.stderr) == (1, f"base.tbl:2: {message}\n")


def test_a_target_is_like_the_one_before_but_for_its_base():
    result = generate("gcn", "", targets="target wide lanes=64 has_exec=1 base=new\ntarget narrow lanes=32\n")
    assert result.returncode == 0, result.stderr
    records = re.findall(
        r'\.base = "gcn:(\w+)", .*?\.lanes = (\d+), (\.has_exec = 1)?', Path("out.c").read_text()
    )
    assert [(base, int(lanes), bool(has_exec)) for base, lanes, has_exec in records[2:]] == [
        ("new", 32, False),
        ("new", 64, True),
        ("narrow", 32, True),
    ]


def forms(isa, rows):
    """Of the new rows: each form's name, syntax, targets, id and number of rows."""
    result = generate(isa, rows)
    assert result.returncode == 0, result.stderr
    found = re.findall(
        r"/\* ([\w.]+) (.*?) \*/ .*, 0x(\w+), (\d+), \d+, \d+, (\d+), NO_LIST\}",
        Path("out.c").read_text(),
    )
    return [
        (name, syntax, int(targets, 16), int(number), int(count))
        for name, syntax, targets, number, count in found
        if name not in ("add.s32", "ONE", "s_one")
    ]


@pytest.mark.parametrize(
    ("isa", "rows", "expected"),
    [
        # Chips that agree share a row, even if they are no neighbours.
        ("gcn", f"{S_TWO} op@mid=5", [("s_two", "d, a", 0b111, 2, 2)]),
        ("gcn", f"{S_TWO} op@mid..=4", [("s_two", "d, a", 0b111, 2, 1)]),
        ("gcn", f"chips ends old new; {S_TWO} only=ends", [("s_two", "d, a", 0b101, 2, 1)]),
        ("ptx", f"{SUB} commutes@new=1 since=mid", [("sub.s32", "d, a, b", 0b110, 2, 2)]),
        # A new spelling, a wider field or a lost operand leaves the id as it was.
        (
            "gcn",
            f"{S_TWO} spelt@new=s_zwei",
            [("s_two", "d, a", 0b011, 2, 1), ("s_zwei", "d, a", 0b100, 2, 1)],
        ),
        (
            "sass",
            "set half _ spelt@new=F16; TWO.<half> op=0x2 code=none",
            [("TWO", "", 0b011, 2, 1), ("TWO.F16", "", 0b100, 2, 1)],
        ),
        (
            "sass",
            "field Ra register bits=24-29 bits@new=24-31; TWO a:r:Ra op=0x2 code=none",
            [("TWO", "Ra", 0b011, 2, 1), ("TWO", "Ra", 0b100, 2, 1)],
        ),
        (
            "sass",
            "field Ra register bits=24-31 since=mid; TWO d:w:Rd a:r:Ra op=0x2 code=none",
            [("TWO", "Rd", 0b001, 2, 1), ("TWO", "Rd, Ra", 0b110, 2, 1)],
        ),
        (
            "sass",
            "modifier rnd RZ bits=78 since=mid; modifier rnd RM since=new; TWO[.rnd] op=0x2 code=none",
            [("TWO", "", 0b110, 2, 2)],
        ),
        (
            "ptx",
            "format binary d:w a:r b:r; sub.s32 as=binary code=isub",
            [("sub.s32", "d, a, b", 0b111, 2, 1)],
        ),
    ],
)
def test_rows_are_expanded_for_each_chip(isa, rows, expected):
    assert forms(isa, rows) == expected


def test_a_branch_offset_may_split_on_a_later_chip():
    rows = "field to target offset_bits=34-81 offset_bits@new=16-23,34-81; TWO t:r:to op=0x2 code=none"
    assert forms("sass", rows) == [("TWO", "label", 0b011, 2, 1), ("TWO", "label", 0b100, 2, 1)]
    assert ".offset = {16, 8}, .second = {34, 48}" in Path("out.c").read_text()


def test_a_target_cannot_come_after_a_range_that_would_miss_it():
    result = generate("ptx", f"{SUB} commutes@mid..=1; target newest")
    assert result.stderr.startswith("new.tbl:2: targets come before")


ADD_ID = "add.s32 w:s32,r:s32,r:s32\n"


def test_a_form_needs_an_id():
    result = generate("ptx", SUB, f"1 {ADD_ID}", options=())
    assert result.stderr.startswith("new.tbl:1: 'sub.s32 w:s32,r:s32,r:s32' has no id")


def test_ids_are_only_appended():
    assert generate("ptx", "abs.s32 d:w a:r code=iabs", f"1 {ADD_ID}").returncode == 0
    assert Path("ids.txt").read_text() == f"1 {ADD_ID}2 abs.s32 w:s32,r:s32\n"


def test_a_form_with_an_id_cannot_vanish():
    result = generate("ptx", "", f"1 abs.s32 w:s32,r:s32\n2 {ADD_ID}")
    assert result.stderr.startswith("ids.txt:1: no row defines 'abs.s32 w:s32,r:s32'")


def test_picking_a_chip_keeps_its_forms_and_its_other_targets():
    rows = f"{SUB} only=newer; neg.s32 d:w a:r code=isub only=old"
    options = ("--add-ids", "--chip", "PTX:newer_a")
    assert (
        generate("ptx", rows, options=options, targets="target newer\ntarget newer_a base=newer\n").returncode
        == 0
    )
    code = Path("out.c").read_text()
    assert re.findall(r"/\* (\S+) d,", code) == ["add.s32", "sub.s32"]
    assert "gpusem_ptx_picked = 0x18;" in code


def test_picking_an_unknown_chip_names_the_option():
    result = generate("ptx", "", options=("--add-ids", "--chip", "ptx:newest"))
    assert result.returncode == 1
    assert result.stderr == "-Dtargets: unknown chip 'ptx:newest'; those of ptx are old mid new\n"
