"""`gpusem run` on each kind of build: the device runtime, variables, calls, jobs, and what stops a run."""

import os
import pty
import re
import struct
import subprocess
from pathlib import Path

import containers
import pytest
from simulation import BUILDS, compile_build, compile_opencl
from support import BUILD, cuda_tool, gpusem, run

every_build = pytest.mark.parametrize("build", BUILDS)
both_kinds = pytest.mark.parametrize("build", ["ptx", "cubin"])


def run_kernel(build, *words, check=True):
    return gpusem("run", "--limit", 20000000, compile_build("runtime", build), *words, check=check)


def integers(path="out"):
    data = Path(path).read_bytes()
    return list(struct.unpack(f"<{len(data) // 4}i", data))


def write_integers(path, values):
    Path(path).write_bytes(struct.pack(f"<{len(values)}i", *values))


@every_build
def test_printf(build):
    line = "-2|    2|ff  |1099511627776|q|loc|te|   3.000|1e-10|%|   7|-1|%y\n"
    assert run_kernel(build, "print", "u32:2", "--block", 3).stdout == 3 * line


@every_build
def test_assert(build):
    run_kernel(build, "check", "u32:32")
    result = run_kernel(build, "check", "u32:5", check=False)
    assert result.returncode == 1
    assert re.search(r"thread 5,0,0.*'threadIdx.x < most' of \S*runtime.cu:\d+ fails", result.stderr)


@every_build
def test_malloc_and_free(build):
    # All blocks together need more than the heap has, so memory has to be used again.
    run_kernel(
        build, "--grid", 6, "--block", 8, "--heap", 4096, "--jobs", 2, "linked_list", "out:192:out", "u32:9"
    )
    assert integers() == 6 * [sum(range(9 + thread)) for thread in range(8)]
    run_kernel(build, "--block", 1, "--heap", 128, "linked_list", "out:4:out", "u32:9")
    assert integers() == [0]
    assert (
        "is not allocated" in run_kernel(build, "--block", 1, "free_twice", "out:8:out", check=False).stderr
    )


@every_build
def test_recursion_indirect_calls_and_alloca(build):
    run_kernel(build, "--block", 8, "calls", "out:32:out", "u32:5")
    assert integers() == [5, 35, 8, 56, 13, 84, 21, 120]


@both_kinds
def test_a_stack_that_overflows_is_reported_and_can_be_made_larger(build):
    words = ["--block", 2, "calls", "out:8:out", "u32:12"]
    result = run_kernel(build, "--stack", 256, *words, check=False)
    assert result.returncode == 1 and "the stack" in result.stderr
    run_kernel(build, "--stack", 4096, *words)
    assert integers() == [144, 364]


@every_build
def test_generic_addresses_of_every_space_and_a_struct_by_value(build):
    Path("pair").write_bytes(struct.pack("<b7xdii", 6, 5.5, 0, 77))
    run_kernel(build, "--block", 7, "spaces", "out:28:out", "value:pair")
    assert integers() == [5, 6, 20, 2, 77, 30, 4]
    run_kernel(build, "--block", 7, "spaces", "out:28:out", "u8:9", "f64:8", "u32:0", "u32:1")
    assert integers() == [8, 9, 20, 2, 1, 30, 4]


@every_build
def test_variables_are_set_and_saved(build):
    run_kernel(build, "--block", 4, "weigh", "--global", "counts=out:16:out")
    assert integers() == [10, 40, 90, 160]
    write_integers("counts", [5, 6, 7, 8])
    run_kernel(build, "--block", 4, "weigh", "--global=counts=inout:counts", "--global", "weights=u32:-1")
    assert integers("counts") == [-5, 120, 210, 320]


@every_build
def test_mbarriers(build):
    write_integers("in", range(96))
    run_kernel(build, "--block", 64, "hand_over", "in:in", "out:128:out", "u32:3")
    assert integers() == [3 * (31 - lane) + 96 for lane in range(32)]
    run_kernel(build, "--block", 64, "drop_out", "out:256:out")
    assert integers() == 32 * [64, 96]


def test_late_copies_end_soon_where_a_plain_load_tests_their_mbarrier():
    Path("k.ptx").write_text(""".version 8.0\n.target sm_86\n.entry k(.param .u64 array) {
        .shared .align 8 .b64 full, word; .reg .b64 at, state; .reg .b32 value; .reg .pred done;
        ld.param.u64 at, [array]; mbarrier.init.shared.b64 [full], 1;
        cp.async.ca.shared.global [word], [at], 4; cp.async.mbarrier.arrive.shared.b64 [full];
        mbarrier.arrive.shared.b64 state, [full];
        again: mbarrier.test_wait.shared.b64 done, [full], state; @!done bra again;
        ld.shared.u32 value, [word]; st.global.u32 [at + 4], value; }""")
    run(cuda_tool("ptxas"), "-arch=sm_86", "k.ptx", "-o", "k.cubin")
    write_integers("out", [7, 0])
    gpusem("run", "--late", "--limit", 100000, "--block", 1, "k.cubin", "k", "inout:out")
    assert integers() == [7, 7]


@both_kinds
@pytest.mark.parametrize("jobs", [1, 4])
def test_atomics_and_a_lock_between_jobs(build, jobs):
    run_kernel(build, "--grid", 64, "--jobs", jobs, "contend", "out:12:out", "u32:100")
    assert integers() == [64 * 32 * 100, 64 * 100, 0]


@every_build
def test_a_cooperative_launch(build):
    for jobs in (1, 2):
        run_kernel(build, "--grid", 5, "--cooperative", "--jobs", jobs, "rotate_blocks", "out:20:out")
        assert integers() == [101, 102, 103, 104, 100]
    assert run_kernel(build, "--grid", 5, "rotate_blocks", "out:20:out", check=False).returncode == 1


@every_build
def test_lanes_exchange_values_from_different_depths_of_calls(build):
    run_kernel(build, "exchange_in_calls", "out:128:out")
    sums = [(lane ^ 1) + 100 * 5 + 1000 * 4 + 10000 * sum(range(32)) for lane in range(32)]
    assert integers() == [each if lane % 2 else -each for lane, each in enumerate(sums)]


def run_branches(odd, even):
    """The odd and the even lanes each run their own instruction. `low` holds in lanes 0 to 5."""
    Path("branches.ptx").write_text(f"""
        .version 8.0
        .target sm_86
        .entry branches(.param .u64 out) {{
            .reg .b32 lane, tens, result; .reg .b64 at; .reg .pred odd, low, flag;
            mov.u32 lane, %laneid; mul.lo.u32 tens, lane, 10; setp.lt.u32 low, lane, 6;
            and.b32 result, lane, 1; setp.ne.u32 odd, result, 0;
            @odd bra ODD;
            {even}; bra DONE;
        ODD: {odd};
        DONE: ld.param.u64 at, [out]; mad.wide.u32 at, lane, 4, at; st.global.u32 [at], result;
        }}""")
    return gpusem("run", "--block", 8, "branches.ptx", "branches", "out:32:out", check=False)


@pytest.mark.parametrize(
    ("odd", "even", "expected"),
    [
        (
            "shfl.sync.bfly.b32 result, tens, 1, 31, 255",
            "shfl.sync.bfly.b32 result, lane, 3, 31, 255",
            [30, 0, 10, 2, 70, 4, 50, 6],
        ),
        (
            "shfl.sync.up.b32 result|flag, tens, 3, 0, 255; @!flag mov.u32 result, 99",
            "shfl.sync.up.b32 result, result, 1, 0, 255",
            [0, 99, 10, 0, 30, 0, 50, 0],
        ),
        ("vote.sync.ballot.b32 result, low, 255", "vote.sync.ballot.b32 result, !low, 255", 8 * [0b01101010]),
        ("redux.sync.add.u32 result, tens, 255", "redux.sync.add.u32 result, lane, 255", 8 * [160 + 12]),
        ("redux.sync.add.u32 result, 3, 255", "redux.sync.add.u32 result, 3, 255", 8 * [24]),
        (
            "@low redux.sync.add.u32 result, tens, 63",
            "@low redux.sync.add.u32 result, lane, 63",
            6 * [90 + 6] + [0, 1],
        ),
    ],
)
def test_lanes_exchange_values_between_two_instructions(odd, even, expected):
    assert run_branches(odd, even).returncode == 0 and integers() == expected


@pytest.mark.parametrize(
    ("even", "message"),
    [
        ("redux.sync.max.u32 result, lane, 255", "deadlock"),
        ("redux.sync.add.u32 result, 3, 255", "cannot step"),
    ],
)
def test_an_exchange_that_is_refused(even, message):
    result = run_branches("redux.sync.add.u32 result, lane, 255", even)
    assert result.returncode == 1 and message in result.stderr


def test_votes_of_different_kinds_do_not_meet():
    result = run_branches("vote.sync.any.pred flag, low, 255", "vote.sync.all.pred flag, low, 255")
    assert result.returncode == 1 and "deadlock" in result.stderr
    result = run_branches("vote.sync.any.pred flag, low, 255", "vote.sync.ballot.b32 result, low, 255")
    assert result.returncode == 1 and "deadlock" in result.stderr


@every_build
def test_lanes_meet_among_themselves_before_a_wider_warp_sync(build):
    run_kernel(build, "--block", 3, "nested_syncs", "out:12:out")
    assert integers() == [42, 42, 42]


@every_build
def test_a_warp_that_only_arrives_at_a_barrier_counts_once(build):
    run_kernel(build, "--block", 96, "arrive", "out:8:out")
    assert integers() == [9000, 9000]


@every_build
def test_tiles_wider_than_a_warp_leave_the_kernels_shared_memory_alone(build):
    run_kernel(build, "--grid", 2, "--block", 128, "wide_tiles", "out:512:out")
    assert integers() == [1000 * (thread | 63) + 3 * thread for thread in range(128)]


@both_kinds
def test_special_registers_of_a_launch(build):
    run_kernel(build, "--block", 64, "--shared", 48, "sizes", "out:16:out")
    assert integers() == [48, 0, 1, 32]


@every_build
@pytest.mark.parametrize(
    ("index", "place", "offset"),
    [(32, "block 0,1,0, thread 31,0,0", 256), (-1, "block 0,0,0, thread 0,0,0", -4)],
)
def test_an_access_out_of_range_is_placed_and_leaves_the_output(build, index, place, offset):
    Path("out").write_text("older")
    result = run_kernel(build, "--grid", "1,2", "store_at", "out:256:out", f"u32:{index}", check=False)
    assert result.returncode == 1 and Path("out").read_text() == "older"
    assert place in result.stderr and f"offset {offset} of argument 1, which has 256 bytes" in result.stderr
    assert re.search(r"at '(st|ST).*in the kernel _ZN5plain8store_atEPii", result.stderr)


@both_kinds
@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["nonesuch"], 1, "there is no kernel 'nonesuch'"),
        (["check"], 1, "takes 4 bytes of arguments, not 0"),
        (["check", "u64:1"], 1, "its parameters' sizes are 4"),
        (["weigh", "--global", "absent=u32:1"], 1, "no variable 'absent'"),
        (["weigh", "--global", "counts=out:17:out"], 1, "counts has 16 bytes, not 17"),
        (["weigh", "--stack", 1 << 24], 1, "at most 1 MiB"),
        (["weigh", "--cooperative", "--grid", 1 << 20], 1, "at most 524288 threads"),
        (["weigh", "--jobs", 0], 2, "--jobs"),
        (["weigh", "--global", "counts"], 2, "--global"),
        (["weigh", "--cpu", "z80"], 2, "--cpu"),
        (["weigh", "--grid"], 2, "no value follows"),
        ([], 2, "Usage"),
    ],
)
def test_a_launch_that_is_refused(build, words, status, message):
    result = run_kernel(build, *words, check=False)
    assert result.returncode == status and message in result.stderr and not Path("out").exists()


def test_an_object_that_is_not_linked_says_what_links_it():
    unlinked = f"{compile_opencl('gfx803')[0]}.o"
    assert "ld.lld" in gpusem("run", unlinked, "insertion_sort", "u64:0", check=False).stderr


def test_progress_shows_on_a_terminal_only():
    arguments = [
        "run",
        compile_build("runtime", "cubin"),
        "--grid",
        "3000",
        "contend",
        "out:12:out",
        "u32:10",
    ]
    assert gpusem(*arguments).stderr == ""
    screen, terminal = pty.openpty()
    subprocess.run([BUILD / "gpusem", *arguments], stderr=terminal, check=True)
    assert re.search(rb"\[#* *\] +\d+% ", os.read(screen, 4096))


@pytest.mark.parametrize("option", ["-g", "-lineinfo", None])
def test_a_fault_names_its_source_line(option):
    Path("code").write_bytes(containers.cubin("sm_86", option) if option else containers.JUMPS.read_bytes())
    assert "from /src/jumps.cu:10" in gpusem("run", "code", "jumps", "u64:0", check=False).stderr


def test_a_fault_in_a_code_object_names_its_source_line():
    containers.code_object("gfx803", "-g")
    assert re.search(
        r"from \S*fill.cl:3\b", gpusem("run", "made.co", "fill", "u64:0", "u32:1", check=False).stderr
    )
