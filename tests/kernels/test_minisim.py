"""The simulator's command line, on PTX that needs no compiler."""

import struct
from pathlib import Path

import pytest
from simulation import MINISIM, compile_cuda, compile_opencl
from support import run


def minisim(body, *options, arguments=("out:128:out.bin",)):
    Path("k.ptx").write_text(
        ".version 8.0\n.target sm_86\n.entry k(.param .u64 out) {\n"
        f".reg .b32 r; .reg .b64 a; .reg .pred p; mov.u32 r, %tid.x; {body} }}"
    )
    return run(MINISIM, *options, "k.ptx", "k", *arguments, check=False)


STORE = "ld.param.u64 a, [out]; mad.wide.u32 a, r, 4, a; st.global.u32 [a], r;"


def test_a_kernel_fills_its_buffer_and_is_traced():
    result = minisim(STORE, "--trace", "--count")
    assert struct.unpack("<32I", Path("out.bin").read_bytes()) == tuple(range(32))
    lines = result.stdout.splitlines()
    assert lines[2].split("\t")[3:] == [
        "mad.wide.u32 a, r, 4, a",
        " r=0x00000000 a=0x0000000100000000 -> a=0x0000000100000000",
    ]
    assert lines[-1] == "5 warp instructions"


@pytest.mark.parametrize(
    ("body", "options", "words"),
    [
        ("L: bra L;", ["--limit", "1000"], "the limit of 1000 instructions is reached at 'bra L'"),
        ("shr.u32 r, r, 5; bar.sync r;", ["--block", "64"], "deadlock in block 0,0,0"),
        ("setp.eq.u32 p, r, 0; @p bar.sync 0; @!p bar.warp.sync -1;", [], "deadlock"),
        (STORE, ["--block", "33"], "warp 1, lane 0: no memory at 0x100000080"),
        (STORE.replace("r, 4", "r, 2"), [], "lane 1: a misaligned address 0x100000002"),
        ("trap;", [], "traps"),
        ("suq.width.b32 r, [a];", [], "cannot step"),
        ("\n\nneg.s32 r, q;", [], "line 6, column 1: 'q' is not declared"),
    ],
)
def test_what_stops_a_run(body, options, words):
    Path("out.bin").write_text("older")
    result = minisim(body, *options)
    assert result.returncode == 1 and words in result.stderr
    assert Path("out.bin").read_text() == "older"


def test_wrong_usage():
    assert minisim("", "--block", "2000").returncode == minisim("", arguments=["u32:x"]).returncode == 2
    assert minisim("", arguments=[]).returncode == minisim("", arguments=["in:absent"]).returncode == 1


@pytest.mark.parametrize("machine", ["cuda", "gfx803"])
def test_damaged_files_give_a_message(machine):
    whole = (compile_cuda("kernels") if machine == "cuda" else compile_opencl(machine))[-1].read_bytes()
    for length in (10, 100, len(whole) // 2, len(whole) - 1000):
        Path("cut").write_bytes(whole[:length])
        result = run(MINISIM, "cut", "insertion_sort", "u64:0", check=False)
        assert result.returncode == 1 and result.stderr.startswith("minisim: ")
