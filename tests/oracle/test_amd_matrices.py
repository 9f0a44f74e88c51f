"""rocjitsu's captures from AMD's chips, and the layouts that AMD's matrix instruction calculator gives."""

import struct

import matrices
import matrix_rules as rules
import pytest
import wave_matrices as wave
from matrices import A, B, C, D
from support import NATIVE, REFERENCE, Target, needs_reference, outside_data

BASELINE = 1


def lines_of(name):
    return [line for line in outside_data(name).read_text().splitlines() if not line.startswith("#")]


@pytest.fixture(
    params=[(NATIVE, 0), (NATIVE, BASELINE), (REFERENCE, 0)], ids=["native", "baseline", "reference"]
)
def engine_and_cpu(request):
    if request.param[0] == REFERENCE:
        needs_reference()
    return request.param


def test_every_dense_layout():
    layouts = set()
    for line in lines_of("amd-matrix-layouts/dense.tsv")[1:]:
        chip, name, lanes, matrix, *indices = line.split("\t")
        insn = wave.instructions(chip + ":wave64" * (lanes == "64" and chip[3] == "1"))[name]
        layouts.add((chip, name, lanes))
        for role in {"A": [A], "B": [B], "D": [C, D]}[matrix]:
            shape, bits = matrices.fragment(insn, role), wave.element_bits(insn, role)
            rows, columns, blocks = ([] if each == "-" else each.split() for each in indices)
            assert (shape.rows, shape.columns, shape.products) == tuple(
                2 ** len(x) for x in (rows, columns, blocks)
            )
            for lane, own in enumerate(wave.places(insn, role)):
                for element, place in enumerate(own):
                    have = {"L": lane, "b": element * bits}
                    expected = (
                        sum(bool(have[entry[0]] & int(entry[1:])) << i for i, entry in enumerate(entries))
                        for entries in (blocks, rows, columns)
                    )
                    assert place == tuple(expected), (line, lane, element)
    assert len({each[:2] for each in layouts}) == 96 and len(layouts) == 113


@pytest.mark.parametrize(
    ("chip", "column", "count"), [("gfx1100", 0, 42), ("gfx1151", 0, 42), ("gfx1201", 1, 50)]
)
def test_captured_dot2(chip, column, count, engine_and_cpu):
    engine, cpu = engine_and_cpu
    target = Target(chip, cpu=cpu)
    rows = [line.split() for line in lines_of("amd-dot-products/dot2.txt") if line.split()[4 + column] != "-"]
    assert len(rows) == count
    for kind, *words in rows:
        insn = target.parse(f"v_dot2_f32_{kind} v0, v1, v2, v3")
        case = [int(word, 16) for word in words[:3]] + [0x3F0] * (len(insn.inputs) - 3)
        assert insn.evaluate(case, engine) == [int(words[3 + column], 16)], words
        assert insn.guaranteed(case) == [0xFFFFFFFF]


def narrow(name, digits):
    """From an f32's leading hex digits."""
    (value,) = struct.unpack(">f", bytes.fromhex(digits.ljust(8, "0")))
    if name == "f16":
        return struct.unpack("<H", struct.pack("<e", value))[0]
    if name == "bf16":
        return int(digits.ljust(4, "0"), 16)
    return rules.encode(name, rules.decode("f32", int(digits.ljust(8, "0"), 16)).value)


def every_element(insn, engine, a, b, c):
    """All of D, where each row of A and each column of B is the same."""
    lanes = matrices.fragment(insn, D).lanes
    operands = {wave.FIRST: a, wave.SECOND: b, wave.THIRD: wave.spread(insn, C, lambda *_: c)}
    elements = range(matrices.fragment(insn, D).elements)
    assert wave.guaranteed(insn, operands) == [2 ** (32 * len(elements)) - 1] * lanes
    return {lane >> 32 * i & 0xFFFFFFFF for lane in wave.run(insn, engine, operands) for i in elements}


def test_captured_mfma(engine_and_cpu):
    engine, cpu = engine_and_cpu
    lines = lines_of("amd-dot-products/mfma-gfx942.txt")
    assert len(lines) == 24
    for line in lines:
        (form,), row, column, sums = (part.split() for part in line.split("|"))
        kind, shape = (
            form.rsplit("_", 2 if form.endswith("b") else 1)[0],
            form[form.index("x") - 2 :].lstrip("_"),
        )
        insn = Target("gfx942", cpu=cpu).parse(wave.instructions("gfx942")[f"v_mfma_f32_{shape}_{kind}"].text)
        names = ("e5m2fnuz", "e4m3fnuz") if kind == "bf8_fp8" else (kind, kind)
        a, b = ([narrow(name, x) for x in words] for name, words in zip(names, (row, column), strict=True))
        c, d = (int(word, 16) for word in sums)
        in_a, in_b = (
            wave.spread(insn, A, lambda _, i, k, a=a: a[k]),
            wave.spread(insn, B, lambda _, k, j, b=b: b[k]),
        )
        assert every_element(insn, engine, in_a, in_b, c) == {d}, line
        assert matrices.multiply(insn, engine, [a], [[x] for x in b], [[c]]) == [[d]], line


@pytest.mark.parametrize("lanes", [32, 64])
def test_captured_wmma(lanes, engine_and_cpu):
    engine, cpu = engine_and_cpu
    name, each = "gfx1201" + ":wave64" * (lanes == 64), 256 // lanes
    lines = lines_of("amd-dot-products/wmma-gfx1201.txt")
    assert len(lines) == 7
    for line in lines:
        (kind,), *parts = (part.split() for part in line.split("|"))
        row, column, (c, *results) = ([int(word, 16) for word in part] for part in parts)
        insn = Target(name, cpu=cpu).parse(wave.instructions(name)[f"v_wmma_f32_16x16x16_{kind}"].text)
        a, b = (
            [sum(values[lane // 16 * each + i] << 16 * i for i in range(each)) for lane in range(lanes)]
            for values in (row, column)
        )
        assert every_element(insn, engine, a, b, c) == {results[lanes == 64]}, line
