"""A GCN file that cannot be followed says so, and is never listed wrongly in silence."""

import json

import pytest
from support import gpusem


def regs(text, *options):
    result = gpusem("regs", "-t", "gfx803", *options, stdin=text, check=False)
    result.texts = [line.split("\t")[0] for line in result.stdout.splitlines()]
    return result


def test_expressions_and_macros():
    source = r"""base = 2
.macro put n
v_mov_b32 v[base + \n], 1 << \n | 1
.endm
.irp i, 1, 4
put \i
.endr
.rept 2
.if \+
ds_read_b32 v1, v2 offset:base * 8
.endif
.endr"""
    result = regs(source, "--json")
    assert [(found["line"], found["text"]) for found in map(json.loads, result.stdout.splitlines())] == [
        (6, "v_mov_b32_e32 v3, 3"),
        (6, "v_mov_b32_e32 v6, 17"),
        (10, "ds_read_b32 v1, v2 offset:16"),
    ]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('.include "common.inc"', "1:1: .include is not followed"),
        (".altmacro", "1:1: .altmacro is not followed"),
        (".for i = 0, i < 2", "1:1: unknown directive or macro '.for'"),
        ('.error "too few registers"', '1:1: the file stops itself with .error "too few registers"'),
        *(
            (f"{name} 0", f"1:1: {name} puts data among the code")
            for name in [".long", ".byte", ".fill", ".incbin"]
        ),
        (". = . + 4", "1:1: setting '.' puts data"),
        (".data / .long 1 / .previous / .long 1", "4:1: .long puts data"),
        ('.section code,"ax" / .data / .section code / .quad 1', "4:1: .quad puts data"),
        (".pushsection .rodata / .long 1 / .popsection / .long 1", "4:1: .long puts data"),
        (".popsection", "1:1: .popsection has no .pushsection"),
        (".if later / s_nop 1 / .else / s_nop 2 / .endif", "1:1: .if: 'later' has no known value here"),
        ("a: / b: / .rept b - a / s_nop 1 / .endr", "3:1: .rept: 'b' has no known value here"),
        ("a = 1 / a = b / s_nop a", "3:7: operand 1 has a symbol without a known value"),
        ("a = b / .ifdef a / s_nop 1 / .endif", "2:1: 'a' has no known value here"),
        (".set .amdgcn.next_free_vgpr, 0 / v_mov_b32 v[.amdgcn.next_free_vgpr], 0", "2:13: '.amdgcn.next_"),
        (".if .option.machine_version_stepping / .endif", "1:1: .if: '.option.machine_version_stepping' has"),
        ("s_mov_b32 s0, 1/0", "1:15: the expression divides by zero"),
        ("s_mov_b32 s0, 0x10000000000000000", "1:15: the number has more than 64 bits"),
        ("a = 1 2", "1:1: the value of 'a': there is text after"),
        ("a = 1 / .equiv a, 2", "2:1: 'a' is already defined"),
        (".endif", "1:1: .endif has no .if"),
        (".if 0 / .else / .else / s_nop 1 / .endif", "3:1: .else comes after .else"),
        (".endr", "1:1: .endr ends no block"),
        (".exitm", "1:1: .exitm is outside a macro"),
        (".rept -1 / s_nop 1 / .endr", "1:1: .rept has a negative count"),
        (".macro m / .endm / .macro m / s_nop 1 / .endm / m", "3:1: macro 'm' is already defined"),
        (".macro m a / s_nop 1 / .endm / m 1, 2", "4:1: macro 'm' is given too many arguments"),
        (".macro m a:req / s_nop 1 / .endm / m", "4:1: macro 'm' needs a value for 'a'"),
        (".macro m a / s_nop 1 / .endm / m b=1", "4:1: macro 'm' has no parameter 'b'"),
        (".macro m / .rept 2 / .endm / m", "4:1: .rept or .irp has no .endr"),
        (".macro m a / s_nop \\b / .endm /   m 1", "4:3: expected an expression (in macro 'm', line 2)"),
        (".purgem m", "1:1: .purgem: there is no macro 'm'"),
        (
            ".amdgpu_metadata / s_nop 1 / .amdgpu_metadata / .end_amdgpu_metadata",
            "1:1: .amdgpu_metadata has no",
        ),
        # Limits.
        pytest.param(
            ".rept 1 / " * 20000 + "s_nop 0" + " / .endr" * 20000,
            "1:1: macros and repetitions are nested more than 64 deep",
            id="repetitions",
        ),
        (".macro m / m / m / .endm / m", "5:1: macros and repetitions are nested more than 64 deep"),
        (".rept 1 << 62 / s_nop 1 / .endr", "1:1: macros and repetitions expand to more than 16 MiB"),
        (".rept 999 / " * 3 + "a = 1" + " / .endr" * 3, "1:1: macros and repetitions expand to more than"),
        (
            ".macro m n / .if \\n / m (\\n-1) / m (\\n-1) / .endif / .endm / m 50",
            "7:1: macros and repetitions expand",
        ),
        (".macro m a / m \\a\\a\\a\\a / .endm / m x", "4:1: the line is longer than 65536 bytes"),
        (".rept 1 / " * 5000 + "s_nop 1" + " / .endr" * 5000, "1:1: macros and repetitions "),
        (
            ".macro m " + " ".join(f"p{i}" for i in range(257)) + " / .endm",
            "1:1: the macro has more than 256",
        ),
        (".pushsection a / " * 32, "32:1: .pushsection is nested more than 31 deep"),
        *(
            (f"s_nop {start * 15000}1", "1:7: the expression is nested more than 64 deep")
            for start in ["(", "-", "or("]
        ),
        ("a = 1" + " " * 70000 + "+ 1", "1:1: the line is longer than 65536 bytes"),
        (".if 1" + " " * 70000 + "- 1 / s_nop 1 / .endif", "1:1: the line is longer than 65536 bytes"),
        ("s_waitcnt" + " vmcnt(0)" * 200, "1:11: the operands have more than 1024 bytes"),
    ],
    ids=lambda value: value[:40],
)
def test_one_error_names_the_cause_and_the_rest_is_read(source, message):
    result = regs(source.replace(" / ", "\n") + "\ns_endpgm\n")
    assert (result.returncode, result.texts, result.stderr.count("\n")) == (1, ["s_endpgm"], 1)
    assert result.stderr.startswith(f"-:{message}")


@pytest.mark.parametrize(
    ("start", "message"),
    [
        (".if 0", ".if has no .endif"),
        (".macro m", ".macro has no .endm"),
        (".irp a, 1", ".rept or .irp has no .endr"),
        (".amdgpu_metadata", ".amdgpu_metadata has no .end_amdgpu_metadata"),
        (".amd_kernel_code_t", ".amd_kernel_code_t has no .end_amd_kernel_code_t"),
    ],
)
def test_a_block_that_never_ends(start, message):
    result = regs(f"s_nop 0\n  {start}\ns_endpgm\n")
    assert (result.returncode, result.texts) == (1, ["s_nop 0"])
    assert result.stderr.startswith(f"-:2:3: {message}")


def test_deep_conditions_and_long_sums():
    source = ".if 1\n" * 100000 + "s_movk_i32 s0, 0" + "+1" * 30000 + "\n.endif" * 100000
    assert regs(source).stdout == "s_movk_i32 s0, 0x7530\t\ts0\n"


def test_a_symbol_has_no_bytes_and_no_guaranteed_value():
    assert not json.loads(gpusem("info", "-t", "gfx803", "--json", "v_mov_b32 v0, 4+x").stdout).get("bytes")
    assert "not guaranteed" in gpusem("eval", "-t", "gfx803", "v_mov_b32 v0, 4+x").stdout


@pytest.mark.parametrize(
    "line",
    [
        "s_mov_b32 s1, 1 // 00000000: BE800081",
        "s_mov_b32 s0, 2 // 00000000: BE800081",
        "s_mov_b32 s0, 2 // 00000000: be800081",
        "s_mov_b32 s0, 1 // 00000000: BE800081 BF810000",
        "s_mov_b32 s0, x // 00000000: BE800001",
        "s_mov_b32 s0, 0x100 // 00000000: BE8000FF",
        "s_mov_b32 s0, 0x100 // 00000000: BE8000FF 00000101",
        "s_branch 2 // 00000000: BF820001",
        "s_waitcnt vmcnt(1) // 00000000: BF8C0F70",
        "v_add_f32_e64 v0, v1, v2 // 00000000: 02000501",
        "v_add_f32_e64 v0, v1, v2 // 00000000: D1010000 20020501",
        "ds_read_b32 v1, v2 // 00000000: D86C0004 01000002",
    ],
)
def test_text_that_was_edited_beside_its_words(line):
    result = regs(line)
    assert (result.returncode, result.texts) == (1, []) and "not its text" in result.stderr


def test_what_the_text_of_a_listing_may_leave_out():
    listing = """my kernel.o:\tfile format elf64-amdgpu
Disassembly of section .text:
0000000000000000 <k(int, float)>:
\ts_add_u32 s0, s0, 0 // 000000000000: 8000FF00 00000000
\t\t0000000000000004:  R_AMDGPU_REL32_LO\ttable+0x4
<L0>:
\ts_branch L0 // 000000000008: BF82FFFF
\t\t...
"""
    result = regs(listing)
    assert (result.stderr, result.texts) == ("", ["s_add_u32 s0, s0, lit(0x0)", "s_branch 65535"])


def test_xnack_mask_has_sets_but_no_value():
    assert regs("s_mov_b64 s[0:1], xnack_mask").stdout.endswith("\txnack_mask_lo xnack_mask_hi\ts0 s1\n")
    found = json.loads(gpusem("info", "-t", "gfx803", "--json", "s_mov_b32 xnack_mask_hi, 0").stdout)
    assert found["grade"] == "described"
