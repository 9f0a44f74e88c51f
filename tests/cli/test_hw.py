"""`gpusem hw` against a test double of the driver. That tests its plumbing, and says nothing of a GPU."""

import re
from pathlib import Path

import pytest
from double import closing, hw, outputs_are_the_same
from sfu import altered, fitted_table
from support import BUILD, gpusem, run


@pytest.fixture
def table():
    Path("unit.txt").write_text(fitted_table())
    return "unit.txt"


def test_without_a_driver_it_says_so():
    Path("libcuda.so.1").write_text("not a library")
    result = run(BUILD / "gpusem", "hw", check=False, env={"LD_LIBRARY_PATH": "."})
    assert (result.returncode, result.stdout) == (2, "")
    assert "needs an NVIDIA GPU, but no driver is installed" in result.stderr


def test_each_kind_of_operand_reaches_the_device_and_comes_back():
    result = hw(
        "addc.cc.u64", "mov.b128", "setp.lt.and.f16x2", "cvt.s8.u8", "lop3.or.b32", "vadd4.s32.u32.s32.sat"
    )
    assert closing(result) == (0, "11 passed, 0 failed")
    assert "# chip: test double (sm_90)\n# driver: CUDA 13.0\n" in re.sub(
        r"[\d.]+, CUDA", "CUDA", result.stdout
    )
    assert "\n# cvt.s8.u8 d, a: " in result.stdout and "insn" not in result.stdout


def test_a_planted_difference_is_a_vector_and_the_run_goes_on():
    result = hw("fma.f64", "add.f32", FAULT="fma.rp.f64", WHEN="3ff0000000000000")
    assert closing(result) == (1, "4 passed, 1 failed")
    assert re.findall(r"^insn (\S+)", result.stdout, re.M) == ["fma.rp.f64"]
    assert re.search(
        r"^# fma.f64 d, a, b, c: \d+ cases; variants: 3 identical, 1 WRONG$", result.stdout, re.M
    )
    replayed = gpusem("check", "-", stdin=result.stdout, check=False)
    assert re.fullmatch(r"0 passed, [1-6] failed", replayed.stdout.splitlines()[-1])


@pytest.mark.parametrize("options", [[], ["--cases", "1", "--exhaustive"]])
def test_one_input_in_65536_is_found(options):
    result = hw("cvt.f32.f16", *options, FAULT="cvt", WHEN="1357")
    assert "\na=0x1357 -> d=0x3a6ae001  # WRONG: the library gives d=0x3a6ae000\n" in result.stdout


def test_a_difference_that_is_not_guaranteed_is_shown_and_passes():
    result = hw("abs.f32", FAULT="abs", WHEN="7fffffff")
    assert closing(result) == (0, "1 passed, 0 failed")
    assert "a=0x7fffffff -> d=0x7ffffffe  # different where not guaranteed" in result.stdout


@pytest.mark.parametrize(
    ("setting", "words"),
    [("REFUSE", "compile: the double refuses this module\n"), ("CRASH", "run: the launch failed")],
)
def test_a_kernel_that_fails_takes_no_other_along(setting, words):
    result = hw("fma.f64", **{setting: "fma.rz.f64"})
    assert closing(result) == (1, "3 passed, 1 failed")
    assert re.search(rf"^insn fma.rz.f64 .*\n# It fails to {words}", result.stdout, re.M)


def test_an_older_driver_gets_the_variants_that_it_has():
    result = hw("mov.b128", "mov.b16", PTX="80")
    assert "# Left out: 5 variants" in result.stdout and "for PTX 8.0" in result.stdout
    assert closing(result) == (0, "3 passed, 0 failed")
    assert "the driver compiles no PTX for sm_90a" in hw(PTX="10").stderr


@pytest.mark.parametrize(
    ("spelling", "when", "near", "far"),
    [
        ("rcp.approx.f32", "3f800000", "1", "2"),
        ("sqrt.approx.f32", "3f800000", "1", "2"),
        ("cos.approx.f32", "3f800000", "8", "10"),
        ("tanh.approx.f16x2", "3d18bf9e", "10000", "20000"),
    ],
)
def test_without_a_table_the_bounds_decide(spelling, when, near, far):
    def verdict(flip):
        result = hw(spelling, "--sfu-table", "none", "--cases", "40000", FAULT=spelling, WHEN=when, FLIP=flip)
        return result.stdout.splitlines()[-2].split("variants: ")[1]

    assert (verdict(near), verdict(far)) == ("1 within bounds", "1 WRONG")


def test_with_a_table_every_bit_counts(table):
    Path("other.txt").write_text(altered(fitted_table()))
    assert closing(hw("approx", "--sfu-table", table, TABLE=table)) == (0, "28 passed, 0 failed")
    assert closing(hw("lg2", "--sfu-table", "other.txt", TABLE=table)) == (1, "0 passed, 2 failed")


def test_a_recording_has_what_agreed_and_replays():
    result = hw("add.f64", "sub.rn.f64", "setp.eq.u16", "--record", "run.vec", FAULT="sub", WHEN="0")
    recording = Path("run.vec").read_text()
    assert re.match(r"# chip: test double \(sm_90\)\n# driver: .*\n# ptxas: ", recording)
    assert "sub" not in recording and "\ndigest mixed 1024 0x" in result.stdout
    assert gpusem("check", "run.vec").stdout == "9 passed, 0 failed\n"
    assert "the digest is 0x" in gpusem("check", "-", stdin=result.stdout, check=False).stdout


def test_recovery_reproduces_every_output(table):
    Path(table).write_text(altered(fitted_table()))
    result = hw("approx", "full", "--recover", "found.txt", "--cases", "5000", TABLE=table)
    assert closing(result) == (0, "30 passed, 0 failed")
    assert outputs_are_the_same(table, "found.txt")
    assert Path("found.txt").read_text().endswith("variants: 30 identical\n")


def test_a_failed_run_leaves_older_files_alone(table):
    for name in ("old.vec", "old.txt"):
        Path(name).write_text("precious")
    result = hw("not.pred", "--record", "old.vec", "--recover", "old.txt", TABLE=table, REFUSE="mad")
    assert result.returncode == 1 and "cannot recover the table: the double refuses" in result.stderr
    assert hw("nonesuch", "--record", "old.vec").returncode == 2
    assert Path("old.vec").read_text() == Path("old.txt").read_text() == "precious"
    assert "cannot write" in hw("not.pred", "--record", "no/such/folder").stderr


def test_an_answer_that_contradicts_the_library_fails():
    plain = hw("--questions")
    result = hw("--questions", FAULT="mul.rn.ftz.f32", WHEN="3f7fffff", FLIP="800000")
    assert "\na=0x3f7fffff b=0x00800000 -> d=0x00000000\n" in plain.stdout
    assert "\na=0x3f7fffff b=0x00800000 -> d=0x00800000  # WRONG" in result.stdout
    # The three that need a cubin cannot be asked of this double.
    assert (closing(plain), closing(result)) == ((1, "0 passed, 3 failed"), (1, "0 passed, 4 failed"))


def test_wgmma_and_tensor_copies_are_compared_word_by_word():
    result = hw("--questions", FAULT="wgmma.mma_async.sync.aligned.m64n16k8")
    answers = re.findall(
        r"^#   of the words that changed, ([1-9]\d+) are identical and (.*)", result.stdout, re.M
    )
    assert sorted(rest for _, rest in answers) == ["0 differ"] * 35 + ["512 are WRONG"]
    assert "# Question: wgmma of tf32\n#   round 0, r0 of thread 0: 0x" in result.stdout
    assert closing(result) == (1, "0 passed, 4 failed")
    assert "wgmma" not in hw("--questions", CHIP=86).stdout
