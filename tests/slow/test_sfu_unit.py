"""The special-function unit against published digests and the manual's error bounds."""

import ctypes as c
import os

import pytest
from sfu import probe
from sfu_digests import CPUS, wrong_digests
from support import NATIVE, Target, outside_data

CASES = int(os.environ.get("GPUSEM_BOUND_CASES", "65536"))


def approximate_variants(target):
    return [insn for insn in target.variants() if ".approx" in insn.text or ".full" in insn.text]


@pytest.mark.parametrize("cpu", CPUS)
def test_the_native_engine_reproduces_every_digest(cpu):
    assert wrong_digests(NATIVE, cpu) == []


def test_results_keep_to_the_manuals_bounds():
    target = Target("sm_90", outside_data("sfu/coefficients.txt").read_text())
    shares = {}
    for insn in approximate_variants(target):
        if insn.inputs[0].bits == 64 or insn.spelling.endswith("x2"):
            continue
        is_narrow = insn.inputs[0].bits == 16
        cases = [(x,) for x in range(65536)] if is_narrow else insn.cases(CASES)
        words = (c.c_uint64 * (len(cases) * len(insn.inputs)))(*(word for case in cases for word in case))
        worst = c.c_size_t()
        share = probe().worst_share_of_bound(insn.handle, words, c.c_size_t(len(cases)), c.byref(worst))
        shares[insn.spelling] = (share, list(map(hex, cases[worst.value])))
    print(*shares.items(), sep="\n")
    assert len(shares) == 23
    # The manual is lax on one and a hair too strict on the other; published digests cover both in full.
    assert 0.01 < shares.pop("tanh.approx.f32")[0] < 0.04
    assert 1 < shares.pop("tanh.approx.bf16")[0] < 1.0001
    # Any other bound that is far too wide would be a slip in the table.
    assert {name: found for name, found in shares.items() if not 0.25 < found[0] <= 1} == {}
