"""GCN on the command line, without LLVM."""

import csv
import json
import re

import pytest
from support import GENERATIONS, ROOT, gpusem

DATA = ROOT / "tests" / "data"
SCHEDULES = {
    "default": "vector",
    "WriteQuarterRate32": "quarter_rate",
    "WriteFloatFMA": "float_fma",
    "WriteDouble": "double",
    "WriteDoubleAdd": "double_add",
}


def regs(text, *options, chip="gfx803"):
    return gpusem("regs", "-t", chip, *options, stdin=text, check=False)


def info(chip, text):
    return json.loads(gpusem("info", "-t", chip, "--json", text).stdout)


@pytest.mark.parametrize(("chip", "count"), zip(GENERATIONS, [815, 880, 942]))
def test_a_generation_has_its_mnemonics_and_no_others(chip, count):
    rows = [line.split("\t") for line in (DATA / "gcn-mnemonics.tsv").read_text().splitlines()]
    expected = {mnemonic for mnemonic, generations in rows if chip[3] in generations}
    assert {form["mnemonic"] for form in json.loads(gpusem("list", "-t", chip, "--json").stdout)} == expected
    assert len(expected) == count


def test_the_vop3_rows():
    rows = list(csv.DictReader((DATA / "gcn-vop3.tsv").read_text().splitlines(), delimiter="\t"))
    for row in rows:
        found = info(row["target"], row["sample"])
        implicit = {re.sub("_lo|_hi", "", name) for name in found["reads"] if not re.match(r"[vs]\d", name)}
        assert (found["bytes"], found["opcode"], found["commutable"], found["schedule"], implicit) == (
            row["bytes"],
            int(row["opcode"], 16),
            row["commutable"] == "1",
            SCHEDULES[row["schedule_class"].split(",")[0]],
            set(row["implicit_reads"].split()),
        ), row["sample"]
    assert len(rows) == 166


@pytest.mark.parametrize(
    ("text", "reads", "writes"),
    [
        ("s_getpc_b64 s[6:7]", "", "s6 s7"),
        ("s_cmpk_eq_u32 s5, 0x8001", "s5", "scc"),
        ("v_mov_b32_dpp v4, v7 row_shr:1 row_mask:0x3 bank_mask:0xf", "v4 v7 exec_lo exec_hi", "v4"),
        ("v_mov_b32_sdwa v4, v7 dst_sel:BYTE_1 dst_unused:UNUSED_PAD", "v7 exec_lo exec_hi", "v4"),
        ("v_mov_b32_sdwa v4, v7 dst_sel:BYTE_1", "v4 v7 exec_lo exec_hi", "v4"),
        ("v_writelane_b32 v1, s2, m0", "v1 s2 m0", "v1"),
        ("s_bitset1_b64 vcc, 3", "vcc_lo vcc_hi", "vcc_lo vcc_hi"),
        ("flat_load_dword v1, v[2:3]", "v2 v3 exec_lo exec_hi flat_scratch_lo flat_scratch_hi", "v1"),
        ("ds_add_f32 v1, v2", "v1 v2 m0 exec_lo exec_hi mode", ""),
        ("ds_write_b32 v1, v2", "v1 v2 m0 exec_lo exec_hi", ""),
    ],
)
def test_sets(text, reads, writes):
    _, *found = regs(text).stdout.rstrip("\n").split("\t")
    assert [set(names.split()) for names in found] == [set(reads.split()), set(writes.split())]


def test_attributes():
    assert info("gfx803", "v_movrels_b32 v0, v1")["indirect"] == ["v1"]
    assert info("gfx803", "v_qsad_pk_u16_u8")["early_clobber"]
    add, mad, root = (info("gfx600", name) for name in ("v_add_f32", "v_mad_f32", "v_sqrt_f32"))
    assert [(found["rounding"], found["ftz"]) for found in (add, mad)] == [("mode", "mode"), ("mode", True)]
    assert (root["grade"], root["evidence"]) == ("bounded", "inferred")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("v_add_f16 v0, v1, v2", "1: v_add_f16 is not on gfx700, only on gfx803"),
        ("s_mov_b64 s[1:2], 0", "11: operand 1 is a pair, which has to start at an even register"),
        ("v_add_f32 v0, s0, s1", "15: operand 2 is one scalar source too many"),
        ("v_add_f32 s0, v1, v2", "11: wrong operands"),
        ("v_mov_b32 v0, |-v4|", "15: "),
        ("v_mov_b32 v256, 0", "11: operand 1 is a register that this generation lacks"),
        ("v_mad_f32 v0, v1, v2, 3.3", "23: operand 4 would be a literal"),
        ("image_sample_c v0, v5, s[8:15], s[4:7]", "20: operand 2 has the wrong number of registers"),
        ("s_lshr_b32 s0, 1, lit(", "23: expected an expression"),
        ("s_lshr_b32 s0, 1, lit(12", "25: expected ')'"),
        ("v_add_f32 v0, v1, v2 loud", "22: operand 4 is no modifier"),
    ],
)
def test_a_refusal_names_its_cause(line, message):
    result = regs(f"{line}\ns_nop 0", chip="gfx700")
    assert (result.returncode, result.stdout) == (1, "s_nop 0\t\t\n")
    assert result.stderr.startswith(f"-:1:{message}")


@pytest.mark.parametrize(
    ("name", "chip"), [("Tahiti", "gfx600"), ("gcn:gfx701", "gfx700"), ("FIJI", "gfx803")]
)
def test_other_names_of_a_generation(name, chip):
    assert info(name, "s_nop 0")["target"] == f"gcn:{chip}"


def test_an_assembly_file():
    source = """\t.amdgcn_target "amdgcn-amd-amdhsa--gfx803"
size = 4
kernel: ; a comment
\ts_mov_b32 s0, 1 // another
/* s_nop 1
*/ .L1: s_cbranch_scc0 .L1
\t.amdgpu_metadata
amdhsa.kernels: []
amdhsa.printf: ['1:1:4:/* %d']
\t.end_amdgpu_metadata
"""
    assert regs(source).stdout == "s_mov_b32 s0, 1\t\ts0\ns_cbranch_scc0 .L1\tscc\t\n"
    elsewhere = regs(source, chip="gfx600")
    assert (elsewhere.returncode, elsewhere.stdout, elsewhere.stderr.count("\n")) == (1, "", 1)


def test_a_listing_of_another_generation_is_refused():
    line = "\ts_mov_b32 s0, 1    // 000000001000: BE800081\n"
    assert regs(line).stdout == "s_mov_b32 s0, 1\t\ts0\n"
    assert "not its text on gfx600" in regs(line, chip="gfx600").stderr


def test_bytes():
    result = regs("ff0080be\nff0080be78563412\nffffffff\n810080be810080be", "--bytes")
    assert result.stdout == "s_mov_b32 s0, 0x12345678\t\ts0\n"
    assert re.findall(r"^-:(\d)", result.stderr, re.M) == ["1", "3", "4"]


def test_eval():
    output = gpusem("eval", "-t", "gfx803", "v_add_u32 v0, vcc, v1, v2", "v1=0xffffffff,1", "v2=2").stdout
    assert re.findall(r"\w+=0x\w+", output) == [
        "v0=0x00000001",
        "v0=0x00000003",
        "vcc_lo=0x00000001",
        "vcc_hi=0x00000000",
    ]
    output = gpusem("eval", "-t", "gfx600", "v_fma_f64 v[0:1], v[2:3], 2.0, -v[4:5]", "v2=1.5", "v4=2").stdout
    assert output == "v0=0x00000000 v1=0x3ff00000  1  exact (inferred)\n"


@pytest.mark.parametrize(
    ("chip", "case"),
    [
        ("gfx803", ["v_mad_i64_i32 v[0:1], s[0:1], v2, v3, 0", "v2=-1", "v3=1"]),
        ("gfx600", ["v_fract_f64 v[0:1], v[2:3]", "v2=1.5"]),
        ("gfx600", ["v_div_scale_f64 v[0:1], vcc, v[2:3], v[2:3], 1.0", "v2=3"]),
        ("gfx600", ["v_mullit_f32 v0, v1, v1, v1", "v1=2"]),
        ("gfx803", ["v_med3_f32 v0, v1, v2, v3", "v1=1", "v2=2", "v3=nan", "mode=0x1f0"]),
        ("gfx803", ["v_rcp_f32 v0, v1", "v1=3"]),
    ],
)
def test_an_unresolved_corner_is_not_guaranteed(chip, case):
    assert re.search("not guaranteed|hardware is within", gpusem("eval", "-t", chip, *case).stdout)
