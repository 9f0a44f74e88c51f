"""Input as people have it gives the clean input's result, or a message that names the cause."""

import json

import pytest
from support import gpusem

CLEAN = {
    "ptx:sm_86": "@p mad.lo.s32 %r1, %r2, 0x1f, %r3;\nld.global.f32 %f1, [%rd1+0xc];\n",
    "sass:sm_86": "@P0 IMAD R1, R2, 0x1f, R3 ;\nLDS R1, [R2+0xc] ;\n",
    "gfx803": "v_add_u32 v1, vcc, 0x1f0, v3\ns_load_dword s1, s[2:3], 0xc\n",
}
VECTORS = "target ptx:sm_86\ninsn add.u32 d, a, b\na=0x1f b=0xc -> d=0x2b\n"
CHANGES = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace(" ", "\t"),
    "spaces": lambda text: "  " + text.replace(" ", "   ").replace(",", " ,").replace("\n", "  \n\n "),
    "upper-case hex": lambda text: text.replace("0x1f", "0X1F").replace("0xc", "0xC"),
    "no semicolon": lambda text: text.replace(";", ""),
    "no last newline": str.rstrip,
}


def regs(target, text, *options):
    return gpusem("regs", "-t", target, *options, stdin=text, check=False)


@pytest.mark.parametrize("change", CHANGES)
def test_the_result_is_the_same(change):
    for target, text in CLEAN.items():
        result = regs(target, CHANGES[change](text))
        assert (result.stdout, result.stderr) == (regs(target, text).stdout, "")
        assert result.stdout.count("\n") == 2
    assert gpusem("check", "-", stdin=CHANGES[change](VECTORS)).stdout == "1 passed, 0 failed\n"


@pytest.mark.parametrize("change", CHANGES)
def test_so_is_that_of_bytes(change):
    line = "0xff 0x06 0x02 0x32 0x1f 0x01 0x00 0x00\n"
    assert regs("gfx803", CHANGES[change](line), "--bytes").stdout.startswith(
        "v_add_u32_e32 v1, vcc, 0x11f, v3\t"
    )


@pytest.mark.parametrize(
    ("target", "pasted", "clean"),
    [
        ("ptx:sm_86", "/* a */ neg.s32 a, b; // b", "neg.s32 a, b"),
        (
            "sass:sm_86",
            "  /*0030*/   MOV R3, c[0x4][0x4] ;   /* 0x0100010000037a02 */",
            "MOV R3, c[0x4][0x4]",
        ),
        ("sass:sm_86", "MOV R3, R4 ; // a note", "MOV R3, R4"),
        ("gfx803", "\tv_mov_b32_e32 v0, 1   // 000000000004: 7E000281", "v_mov_b32_e32 v0, 1"),
        ("gfx803", "v_mov_b32_e32 v0, 1 ; encoding: [0x81,0x02,0x00,0x7e]", "v_mov_b32_e32 v0, 1"),
    ],
)
def test_lines_pasted_from_a_listing(target, pasted, clean):
    assert regs(target, pasted).stdout.split("\t")[0] == clean
    assert json.loads(gpusem("info", "-t", target, "--json", pasted).stdout)["text"] == clean


@pytest.mark.parametrize("target", CLEAN)
def test_utf16_is_named(target):
    result = regs(target, CLEAN[target].encode("utf-16").decode(errors="surrogateescape"))
    assert result.returncode == 2 and "UTF-16" in result.stderr


@pytest.mark.parametrize("odd", ['"', "\\", "\x01", "\x7f", "é", "\udcff", "\udcc3", "\udced\udca0\udc80"])
def test_json_stays_valid(odd):
    for target, text in [("sass:sm_86", f"BRA `(a{odd}b)"), ("gfx803", f"s_branch a{odd}b")]:
        for line in regs(target, text, "--json").stdout.splitlines():
            assert "\ufffd" not in line and json.loads(line)["text"]


@pytest.mark.parametrize(
    ("target", "text", "words"),
    [
        *((target, "x" * 10**7, "65536 bytes") for target in CLEAN),
        ("ptx:sm_86", "add.s32 a, b, " + "(" * 30000, "deep"),
        ("ptx:sm_86", "add.s32 a" + ", b" * 10000, "more than"),
        ("sass:sm_86", "MOV R0" + ", R1" * 10000, "more than"),
        ("gfx803", "v_mov_b32 v0" + ", v1" * 10000, "more than"),
        ("ptx:sm_86", "add" + ".rn" * 10000, "repeated"),
    ],
    ids=lambda value: value[:12],
)
def test_limits_are_named(target, text, words):
    result = regs(target, text)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1) and words in result.stderr
