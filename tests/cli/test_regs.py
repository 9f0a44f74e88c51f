"""`gpusem regs` on loose lines and on modules."""

import pytest
from support import gpusem

MODULE = r"""// A comment; with { a brace
.version 9.0
.target sm_86
.file 1 "a//b;{.cu"
.global .b8 text[3] = {1, 2,
                       3};
.extern .func (.param .b32 out) helper(.param .b32 x);
.visible .entry kernel(
    .param .u64 pointer
) .maxntid 128, 1, 1
{
    .reg .b64 %rd<9>, x;
    .shared .b8 tile[16];
    .loc 1 2 3
start: mov.u64 %rd1, tile+4; mov.u64 %rd2, /* inline */ helper;
    { .reg .b64 text; mov.u64 %rd3, text; }
    mov.u64 %rd4, text;
    mov.u64 %rd5, x;
    .pragma "nounroll; }";
    @!%p1 mad.lo.s64
        %rd6,
        %rd1, %rd1, 4;
}
.section .debug_str { info: .b8 1 }
.func other() { .reg .b64 tile; mov.u64 %rd7, tile; }
"""


def regs(text):
    return gpusem("regs", "-t", "ptx:sm_86", stdin=text, check=False)


@pytest.mark.parametrize(
    "line",
    [
        "madc.hi.u32 d, a, b, c\ta b c CC.CF\td",
        "@!%p1 add.cc.u32 %r1, %r1, %r1\t%p1 %r1\t%r1 CC.CF",
        "setp.lt.and.f32 p|q, a, 0f3F800000, !r\ta r\tp q",
        "mov.b64 {_, hi}, x\tx\thi",
        "mov.u32 %r1, %tid.x\t\t%r1",
        "vadd4.u32.u32.u32 d.b20, a.b7654, b, c\ta b c\td",
        "lop3.b32 _, 1, 2, 3, 4\t\t",
    ],
)
def test_one_line(line):
    assert regs(line.split("\t")[0]).stdout == line + "\n"


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r"])
def test_a_module(line_break):
    result = regs("\ufeff" + MODULE.replace("\n", line_break))
    assert (result.returncode, result.stderr) == (0, "")
    assert [line.split("\t")[1] for line in result.stdout.splitlines()] == [
        "",
        "",
        "text",
        "",
        "x",
        "%p1 %rd1",
        "tile",
    ]


def test_bad_lines_spoil_no_others():
    lines = [
        "add.s32 a, b,",
        "neg.s32 a, b",
        "  mov.b64 {a, b",
        ".rge .b32 a",
        "rat;",
        "\0",
        "x" * 70000,
        "not.b32 c, d /*",
    ]
    result = regs("\n".join(lines))
    assert (result.returncode, result.stdout) == (1, "neg.s32 a, b\tb\ta\nnot.b32 c, d\td\tc\n")
    places = [line.split(": ")[0] for line in result.stderr.splitlines()]
    assert places == ["-:1:14", "-:3:16", "-:4:1", "-:5:1", "-:6:1", "-:7:1", "-:8:14"]


def test_an_error_inside_a_statement_of_several_lines():
    result = regs(".version 9.0\n add.s32 a,\n   b, 1.0;\n neg.s32;")
    assert [line.split(": ")[0] for line in result.stderr.splitlines()] == ["-:3:7", "-:4:9"]
