"""Runs of `gpusem diff` that have to find nothing."""

import json
import re

from support import GENERATIONS, LATER_CHIPS, MAIN_TARGETS, gpusem, needs_reference

TARGETS = [*(f"ptx:{chip}" for chip in MAIN_TARGETS), "sass:sm_86", "sass:sm_89", *GENERATIONS]

# Between them these two have nearly every row of the later chips, so only they get every edge case.
LATEST = ["gfx950", "gfx1201"]
LATER_TARGETS = [*LATER_CHIPS, "gfx1100:wave64"]

# How many variants each target evaluates today, so that a run cannot pass by comparing fewer.
LEAST_VARIANTS = {
    "ptx:sm_86": 6741,
    "ptx:sm_90a": 8365,
    "ptx:sm_100a": 8572,
    "ptx:sm_120a": 8634,
    "sass:sm_86": 6548,
    "sass:sm_89": 6604,
    "sass:sm_100": 6733,
    "sass:sm_120": 7873,
    "gfx600": 773,
    "gfx700": 789,
    "gfx803": 1178,
    "gfx900": 1261,
    "gfx904": 1261,
    "gfx906": 1274,
    "gfx908": 1287,
    "gfx90a": 1305,
    "gfx942": 1324,
    "gfx950": 1397,
    "gfx1010": 1328,
    "gfx1012": 1328,
    "gfx1030": 1330,
    "gfx1100": 2216,
    "gfx1100:wave64": 2037,
    "gfx1151": 2274,
    "gfx1201": 2232,
}


def diff(*arguments):
    """The variants and the cases of a run without a mismatch."""
    output = gpusem("diff", *arguments).stdout
    variants, cases = map(int, re.search(r"(\d+) variants, (\d+) cases", output).groups())
    assert output.splitlines()[-1] == f"{variants} passed, 0 failed"
    return variants, cases


def assert_every_variant_agrees(target, *arguments):
    needs_reference()
    forms = json.loads(gpusem("list", "-t", target, "--json").stdout)
    evaluated = sum(variant["grade"] != "described" for form in forms for variant in form["variants"])
    variants, cases = diff("-t", target, *arguments)
    assert variants == evaluated >= LEAST_VARIANTS[target]
    assert cases // variants >= 256
