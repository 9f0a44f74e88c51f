"""Per-thread PTX gives, on its guaranteed bits, what the library makes of ptxas's SASS for it."""

import os
import re

import pytest
from library_sass import LANES, LibraryMachine
from lowering import compile_to_words, run_lowered
from sfu import fitted_table
from support import Target, outside_data

BATCHES = int(os.environ.get("GPUSEM_LOWERING_BATCHES", "2"))
SEED = int(os.environ.get("GPUSEM_LOWERING_SEED", "3"))


def check(variants, table, batches):
    machine, wrong, compared = LibraryMachine(Target("sass:sm_86", table)), [], 0
    for index, program in compile_to_words(variants).items():
        insn, cases = variants[index], variants[index].cases(LANES * batches, SEED + index)
        try:
            results = [
                result
                for first in range(0, len(cases), LANES)
                for result in run_lowered(program, insn, cases[first : first + LANES], machine)
            ]
        except AssertionError as refusal:
            wrong.append(f"{insn.text}: {refusal}")
            continue
        for case, theirs in zip(cases, results, strict=True):
            ours, masks = insn.evaluate(case), insn.guaranteed(case)
            compared += all(masks)
            if any((a ^ b) & mask for a, b, mask in zip(ours, theirs, masks)):
                shown = [" ".join(map(hex, values)) for values in (case, ours, theirs)]
                wrong.append("{}: {} gives {} as PTX, {} as SASS".format(insn.text, *shown))
                break
    print(f"{len(variants)} instructions, {compared} guaranteed cases")
    assert not wrong, f"{len(wrong)} differ:\n" + "\n".join(sorted(wrong)[:: 1 + len(wrong) // 60])
    assert compared > len(variants) * LANES * batches // 2


def evaluated(table):
    target = Target("sm_86", table)
    samples = {insn.text: insn for seed in (0, SEED) for insn in target.variants(seed)}
    return [insn for insn in samples.values() if insn.computes_per_thread]


def is_refined(insn):
    """ptxas's refinement of these counts on the real unit's first guess."""
    return re.match(r"(div|rem|rcp|sqrt)\.(?!approx|full)", insn.text)


@pytest.mark.parametrize("first_letters", ["a-c", "d-s", "t-z"])
def test_lowered_code_gives_the_guaranteed_bits(first_letters):
    variants = [i for i in evaluated(fitted_table()) if re.match(f"[{first_letters}]", i.text)]
    check([insn for insn in variants if not is_refined(insn)], fitted_table(), BATCHES)


def test_so_do_divisions_and_roots():
    table = outside_data("sfu/coefficients.txt").read_text()
    check([insn for insn in evaluated(table) if is_refined(insn)], table, 16 * BATCHES)


def test_so_do_approximations_and_their_constant_divisors():
    target = Target("sm_86", fitted_table())
    variants = [insn for insn in target.variants() if ".approx" in insn.text or ".full" in insn.text]
    for divisor in ("0f40400000", "0f00000003", "0fff000003", "0f00000000"):
        for spelling in ("div.approx", "div.approx.ftz", "div.full", "div.full.ftz"):
            variants.append(target.parse(f"{spelling}.f32 d, a, {divisor}"))
    check(variants, fitted_table(), 8 * BATCHES)
