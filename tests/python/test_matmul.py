"""gpusem.matmul against recordings, exact products, and the published rule."""

import math
import pickle
import random
from fractions import Fraction

import matrix_rules as rules
import pytest
from package import gpusem, interrupt, ml_dtypes, np
from scaled_products import Product
from support import outside_data

f16, f32, bf16 = np.float16, np.float32, ml_dtypes.bfloat16
e4m3, e5m2 = ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2
RECORDED = {"fp16": f16, "bf16": bf16, "tf32": f32, "fp32": f32, "E4M3": e4m3, "E5M2": e5m2}
SETS = {"V100": 2, "A100": 4, "A2": 4, "Ada": 8, "L40S": 6, "H100": 6, "H200": 6, "B200": 8}
e2m1, e8m0 = ml_dtypes.float4_e2m1fn, ml_dtypes.float8_e8m0fnu
NAMED = {"f16": f16, "bf16": bf16, "f32": f32, "tf32": f32, "e4m3": e4m3, "e5m2": e5m2, "e2m1": e2m1}
NAMED |= {"e4m3fnuz": ml_dtypes.float8_e4m3fnuz, "e5m2fnuz": ml_dtypes.float8_e5m2fnuz, "ue8m0": e8m0}
NAMED |= {"e2m3": ml_dtypes.float6_e2m3fn, "e3m2": ml_dtypes.float6_e3m2fn}
rng = np.random.default_rng(1)


def read(path, base, dtype):
    words = [[int(word, base) for word in line.split()] for line in path.read_text().splitlines()]
    return np.array(words, np.uint32).view(f32).astype(dtype)


@pytest.mark.parametrize("gpu", SETS)
def test_every_recorded_case(gpu):
    paths = sorted(outside_data(f"tensor-cores/{gpu}").glob("*/d_*.txt"))
    assert len(paths) >= SETS[gpu]
    for path in paths:
        folder, kind, out = path.parent, RECORDED[path.parent.name], RECORDED[path.stem[-4:]]
        a, b = (read(folder / f"{name}_{gpu}_{folder.name}.txt", 16, kind) for name in "ab")
        c, d = read(folder / f"c_{gpu}_fp32.txt", 2, out), read(path, 2, out)
        # fp8 was recorded with mma.sync, but for Hopper's f32 sums: those with wgmma, from zero.
        is_fp8 = kind in (e4m3, e5m2)
        is_wgmma = is_fp8 and gpu in ("H100", "H200") and out is f32
        found = gpusem.matmul(
            a[:, None],
            b[..., None],
            None if is_wgmma else c[..., None],
            chip="sm_89" if gpu == "Ada" else gpu,
            family="mma" if is_fp8 and not is_wgmma else None,
        )
        assert len(d) >= 500 and found.tobytes() == d.tobytes(), path


def by_the_rule(row, column, block, kept, result_bits):
    """docs/tensor-cores.md in fractions, for normal factors."""

    def exponent(x):
        return math.frexp(x)[1] - 1

    def cut(x, place):
        return int(x / Fraction(2) ** place) * Fraction(2) ** place

    total = Fraction(0)
    for first in range(0, len(row), block):
        pairs = [(float(x), float(y)) for x, y in zip(row, column)][first : first + block]
        top = max([exponent(x) + exponent(y) for x, y in pairs] + [exponent(total)] * (total != 0))
        total = sum(cut(term, top - kept) for term in [total, *(Fraction(x * y) for x, y in pairs)])
        total = cut(total, exponent(total) - result_bits)
    return float(total)


@pytest.mark.parametrize(
    ("chip", "dtype", "instruction", "rule"),
    [
        ("v100", f16, "mma.sync.aligned.m8n8k4", (4, 23, 23)),
        ("t4", f16, "mma.sync.aligned.m16n8k8", (8, 24, 23)),
        ("a100", bf16, "mma.sync.aligned.m16n8k16", (8, 24, 23)),
        ("rtx4090", e4m3, "mma.sync.aligned.m16n8k32", (16, 13, 13)),
        ("h100", e4m3, "wgmma", (32, 13, 13)),
        ("sm_90", f32, "wgmma", (8, 25, 23)),
        ("b200", bf16, "tcgen05", (16, 25, 23)),
        ("B200", e5m2, "tcgen05", (32, 25, 23)),
        ("RTX 5090", e5m2, "mma.sync", (32, 25, 23)),
    ],
)
def test_a_long_sum_follows_the_chips_rule(chip, dtype, instruction, rule):
    values = (
        rng.uniform(1, 2, (2, 3, 100))
        * rng.choice([-1, 1], (2, 3, 100))
        * 2.0 ** rng.integers(-6, 7, (2, 3, 100))
    )
    a, b = values.astype(f16).astype(dtype)
    assert gpusem.matmul(a, b.T, chip=chip).tolist() == [[by_the_rule(x, y, *rule) for y in b] for x in a]
    plan = pickle.loads(pickle.dumps(gpusem.matmul_plan(dtype, dtype, chip=chip)))
    assert plan.instruction.startswith(instruction) and plan.k % rule[0] == 0


def from_bits(rows, name):
    return np.array(rows, f"u{np.dtype(NAMED[name]).itemsize}").view(NAMED[name])


@pytest.mark.parametrize(
    ("chip", "family", "types", "block", "step"),
    [
        ("mi100", None, "bf16 bf16 f32", 2, rules.exact),
        ("mi100", None, "f32 f32 f32", 1, rules.exact),
        ("mi250x", None, "bf16 bf16 f32", 4, rules.gfx90a),
        ("mi300x", None, "f16 f16 f32", 8, rules.gfx942),
        ("mi300x", None, "e4m3fnuz e5m2fnuz f32", 16, rules.gfx942),
        ("mi300x", "xf32", "tf32 tf32 f32", 4, rules.gfx942),
        ("mi355x", None, "bf16 bf16 f32", 16, rules.exact),
        ("mi355x", None, "e5m2 e3m2 f32", 64, rules.exact),
        ("rx7900xtx", None, "f16 f16 f32", 2, rules.gfx11),
        ("rx7900xtx", None, "bf16 bf16 bf16", 2, lambda *terms: rules.gfx11(*terms, "bf16")),
        ("rx9070xt", None, "bf16 bf16 f32", 4, rules.gfx12),
        ("rx9070xt", None, "e5m2 e4m3 f32", 8, lambda *terms: rules.gfx12(*terms, group=4)),
    ],
)
def test_so_does_one_on_amd(chip, family, types, block, step):
    (a_type, b_type, d_type), generator = types.split(), random.Random(1)
    a, b = (
        [[rules.random_bits(generator, t, 7) for _ in range(128)] for _ in "ij"] for t in (a_type, b_type)
    )
    pairs = [
        [[(rules.decode(a_type, x), rules.decode(b_type, y)) for x, y in zip(row, column)] for column in b]
        for row in a
    ]
    rule = rules.in_blocks(block, step, d_type)
    expected = from_bits([[rule(each, rules.decode(d_type, 0)) for each in row] for row in pairs], d_type)
    arrays = from_bits(a, a_type), from_bits(b, b_type).T, NAMED[d_type](0)
    assert gpusem.matmul(*arrays, chip=chip, family=family).tobytes() == expected.tobytes()


@pytest.mark.parametrize("chip", ["b200", "b300", "rtx5090"])
@pytest.mark.parametrize(
    ("types", "k", "block"),
    [
        ("e4m3 e5m2 ue8m0", 32, 32),
        ("e2m1 e3m2 ue8m0", 32, 32),
        ("e2m1 e2m1 ue8m0", 64, 32),
        ("e2m1 e2m1 e4m3", 64, 16),
    ],
)
def test_block_scales_follow_their_rule(chip, types, k, block):
    of = Product(types.split(), k, block, False, (3, 2, 300))
    a, b, c = from_bits(of.a, of.a_type), from_bits(of.b, of.b_type), from_bits(of.c, "f32")
    scales = {name: from_bits(getattr(of, name), of.scale_type) for name in ("scale_a", "scale_b")}
    for engine in ("native", "reference"):
        assert gpusem.matmul(a, b, c, chip=chip, engine=engine, **scales).view("u4").tolist() == of.expected


@pytest.mark.parametrize(("chip", "block"), [("b200", 16), ("rtx5090", 32), ("mi355x", 32)])
@pytest.mark.parametrize(
    ("left", "right"), [((40,), (40,)), ((40,), (2, 40, 3)), ((2, 1, 3, 40), (40,)), ((258, 1100), (1100, 2))]
)
def test_scales_have_the_shapes_of_their_factors(chip, block, left, right):
    a, b = rng.integers(-4, 5, left), rng.integers(-4, 5, right)
    k_of_b, blocks = max(b.ndim - 2, 0), np.arange(left[-1]) // block
    scale_a, scale_b = (
        rng.integers(125, 129, x.shape, np.uint8).take(range(blocks[-1] + 1), axis)
        for x, axis in [(a, -1), (b, k_of_b)]
    )
    expected = (a * 2.0 ** (scale_a[..., blocks] - 127.0)) @ (
        b * 2.0 ** (scale_b.take(blocks, k_of_b) - 127.0)
    )
    found = gpusem.matmul(
        a.astype(e2m1), b.astype(e2m1), chip=chip, scale_a=scale_a, scale_b=scale_b.view(e8m0)
    )
    np.testing.assert_array_equal(found, expected.astype(f32), strict=True)


def test_every_row_of_the_table_multiplies():
    a, count = rng.integers(-3, 4, (3, 40)), 0
    plain = [f16, bf16, f32, np.float64, np.int8, e4m3, NAMED["e5m2fnuz"], NAMED["e2m3"]]
    kinds = [(dtype, None) for dtype in plain] + [(e5m2, np.ones((3, 2), e8m0))]
    kinds += [(e2m1, np.ones((3, blocks), scale)) for blocks, scale in [(2, e8m0), (3, e8m0), (3, e4m3)]]
    for chip in (name[4:] for name in gpusem.targets() if name.startswith(("ptx:", "gcn:"))):
        for dtype, scales in kinds:
            options = {} if scales is None else {"scale_a": scales, "scale_b": scales.T}
            for family in ("mma", "wmma", "wgmma", "tcgen05") if chip[0] == "s" else ("mfma", "xf32", "wmma"):
                try:
                    found = gpusem.matmul(
                        a.astype(dtype), a.T.astype(dtype), chip=chip, family=family, **options
                    )
                except gpusem.Error as error:
                    assert " has no " in str(error)
                    continue
                # gfx11 is a few units off where signs differ.
                np.testing.assert_allclose(found, a @ a.T, rtol=0, atol=1e-4 * chip.startswith("gfx11"))
                count += 1
    assert count >= 476


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((5,), (5,)),
        ((5,), (2, 5, 3)),
        ((4, 5), (5,)),
        ((2, 1, 3, 7), (4, 7, 2)),
        ((3, 0), (0, 2)),
        ((0, 3), (3, 2)),
    ],
)
@pytest.mark.parametrize("chip", ["h100", "b200", "rx7900xtx"])
def test_shapes_follow_numpy(left, right, chip):
    a, b = rng.integers(-128, 128, left, np.int8), rng.integers(0, 256, right, np.uint8)
    expected = a.astype(np.int32) @ b + 7
    np.testing.assert_array_equal(gpusem.matmul(a, b, np.int32(7), chip=chip), expected, strict=True)


def test_tiles_threads_and_engines_change_no_bit():
    a, b = rng.standard_normal((258, 2100)).astype(bf16), rng.standard_normal((3, 2100)).astype(bf16).T
    whole = gpusem.matmul(a, b, chip="h100", jobs=3)
    assert whole[255:].tobytes() == gpusem.matmul(a[255:], b, chip="h100", engine="reference").tobytes()
    np.testing.assert_allclose(whole, a.astype(float) @ b.astype(float), atol=2e-3)


ONES = np.ones((2, 2), f16)
SCALES = {"scale_a": np.ones((2, 1), e8m0), "scale_b": np.ones((1, 2), e8m0)}


@pytest.mark.parametrize(
    ("arguments", "options", "error", "message"),
    [
        ([ONES.astype(e4m3)] * 2, {"chip": "a100"}, gpusem.Error, r"a100 \(sm_80\) has no .* float8_e4m3fn;"),
        ([ONES.astype(bf16)] * 2, {"chip": "t4"}, gpusem.Error, "no .* bfloat16;"),
        ([ONES.astype(e4m3)] * 2, {"chip": "mi300x"}, gpusem.Error, r"gfx942\) .*e4m3fn;.*e4m3fnuz"),
        ([ONES.astype(np.uint8)] * 2, {"chip": "mi300x"}, gpusem.Error, "no .* uint8;.* int8"),
        ([ONES] * 3, {"chip": "mi300x"}, TypeError, "c is float16"),
        ([ONES] * 2, {"chip": "fiji"}, gpusem.Error, "none at all"),
        ([ONES] * 2, {"chip": "h1000"}, gpusem.Error, "unknown chip.*h100"),
        ([ONES] * 2, {"family": "tcgen05"}, gpusem.Error, "it has wgmma, mma, wmma"),
        ([ONES] * 2, {"scale_a": ONES}, TypeError, "go together"),
        ([ONES] * 2, {"scale_a": ONES, "scale_b": ONES}, TypeError, "the scales are float16"),
        ([ONES] * 2, SCALES, TypeError, "no instruction multiplies these two with a ue8m0 scale"),
        ([ONES.astype(e4m3)] * 2, SCALES, gpusem.Error, "h100 .* no .* float8_e8m0fnu scales"),
        (
            [ONES.astype(e4m3)] * 2,
            SCALES | {"scale_a": ONES.astype(e4m3)},
            TypeError,
            "scale_b is float8_e8m0",
        ),
        ([ONES.astype(e4m3)] * 2, SCALES | {"scale_a": ONES.astype(e8m0)}, ValueError, r"not \(2, 1\) and"),
        ([ONES, ONES.astype(bf16)], {}, TypeError, "b is bfloat16"),
        ([ONES.astype(int), ONES], {}, TypeError, "a is int64"),
        ([ONES, ONES, np.ones(2)], {}, TypeError, "c is float64"),
        ([ONES, ONES[:1]], {}, ValueError, "b's 1 rows"),
        ([ONES, ONES, np.ones(3, f32)], {}, ValueError, "c has shape"),
    ],
)
def test_refusals(arguments, options, error, message):
    with pytest.raises(error, match=message):
        gpusem.matmul(*arguments, **{"chip": "h100"} | options)


@pytest.mark.parametrize("chip", ["t4", "h100", "b200", "rtx5090", "mi250x", "mi300x", "rx9070xt", "fiji"])
def test_the_listed_dtypes_are_those_that_multiply(chip):
    def multiplies(dtype):
        try:
            return gpusem.matmul(*[np.ones(2).astype(dtype)] * 2, chip=chip) == 2
        except gpusem.Error:
            return False

    every = {each for product in gpusem.products() for each in gpusem.matmul_dtypes(product)}
    assert len(every) == 13 and set(gpusem.matmul_dtypes(chip)) == set(filter(multiplies, every))


@pytest.mark.parametrize("threads", [1, 2])
def test_a_long_product_stops(threads):
    a = np.broadcast_to(f16(1), (512, 1 << 36))
    interrupt(lambda: gpusem.matmul(a, a.T, chip="h100", jobs=threads))
