"""examples/fp8.py against each chip's rule in exact fractions."""

import functools
import runpy
import sys

import matrix_rules as rules
import pytest
from support import ROOT, run

pytest.importorskip("gpusem", reason="the Python package is not installed")
EXAMPLE = ROOT / "examples" / "fp8.py"


def with_13_bits(products, c):
    return rules.aligned([each.value for each in products], rules.top(products), c, 13) & ~0x3FF


RULES = {
    "rtx4090": (16, with_13_bits),
    "h100": (32, with_13_bits),
    "b200": (32, rules.mxfp8),
    "rtx5090": (32, rules.mxfp8),
    "mi300x": (16, rules.gfx942),
    "mi355x": (64, rules.exact),
    "rx9070xt": (8, functools.partial(rules.gfx12, group=4)),
}


def test_each_chip_follows_its_rule():
    output = run(sys.executable, EXAMPLE).stdout
    assert f"```text\n{output}```" in (ROOT / "docs" / "guides" / "numerics.md").read_text()
    rows = [line.split() for line in output.splitlines()]
    assert [row[0] for row in rows] == list(RULES) and len({row[1] for row in rows}) >= 4
    factors = runpy.run_path(EXAMPLE)["factors"]()
    for chip, bits, ulps, *_ in rows:
        name = "e4m3fnuz" if chip == "mi300x" else "e4m3"
        numbers = {float(each.value): each for each in (rules.decode(name, code) for code in range(127))}
        pairs = [(numbers[a], numbers[b]) for a, b in factors.T]
        expected = rules.in_blocks(*RULES[chip])(pairs, rules.decode("f32", 0))
        assert int(bits, 16) == expected, chip
        exact = sum((a * b).value for a, b in pairs)
        error = (rules.decode("f32", expected).value - exact) / rules.power(rules.leading(exact) - 23)
        assert float(ulps) == pytest.approx(float(error), abs=0.051)
