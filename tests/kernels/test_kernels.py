"""Compiled kernels give what the host computes."""

import ctypes
import functools
import itertools
import math
import operator
import random
import struct

import mpfr
import pytest
from simulation import Buffer, launch
from support import GENERATIONS, KERNEL_CHIPS

everywhere = pytest.mark.parametrize("machine", ["cuda", *GENERATIONS, *KERNEL_CHIPS])


@pytest.fixture(autouse=True)
def _same_values_every_time():
    random.seed(1)


def single(value):
    return ctypes.c_float(value).value


def signed(value, bits=32):
    return (value + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


def integers(count, lowest, highest):
    return [random.randint(lowest, highest) for _ in range(count)]


def floats(count, reach=4):
    return [single(random.uniform(-reach, reach)) for _ in range(count)]


def groups(values, size):
    return [values[i : i + size] for i in range(0, len(values), size)]


def spelt(values):
    """So that zeros differ by their sign, and NaNs are equal."""
    return [repr(value) for value in values]


@everywhere
def test_saxpy(machine):
    x, y = floats(1000), floats(1003)
    found = launch(machine, "saxpy", Buffer("f", y), Buffer("f", x), 1.75, 1000, grid=3, block=100)[0]
    assert found == [single(single(1.75 * a) + b) for a, b in zip(x, y)] + y[1000:]


@everywhere
def test_shuffle_sum(machine):
    values = integers(256, -(10**6), 10**6)
    found = launch(machine, "shuffle_sum", Buffer("i", [0] * 8), Buffer("i", values), grid=2)[0]
    assert found == [sum(group) for group in groups(values, 32)]


@everywhere
def test_shared_sum(machine):
    def tree(values):
        half = len(values) // 2
        return tree([single(a + b) for a, b in zip(values[:half], values[half:])]) if half else values[0]

    values = floats(384)
    found = launch(machine, "shared_sum", Buffer("f", [0] * 3), Buffer("f", values), grid=3)[0]
    assert found == [tree(group) for group in groups(values, 128)]


@everywhere
def test_prefix_sum(machine):
    values = integers(256, 0, 2**32 - 1)
    found = launch(machine, "prefix_sum", Buffer("Q", [0] * 256), Buffer("I", values), grid=2)[0]
    assert found == [total for group in groups(values, 128) for total in itertools.accumulate(group)]


@everywhere
def test_histogram(machine):
    values = integers(3001, 0, 255)
    found = launch(machine, "histogram", Buffer("I", [0] * 16), Buffer("B", values), 3001, grid=3)[0]
    assert found == [sum(value % 16 == i for value in values) for i in range(16)]


@everywhere
def test_insertion_sort(machine):
    values = integers(24 * 128, -30000, 30000)
    rows = [sorted(row[: i % 24 + 1]) + row[i % 24 + 1 :] for i, row in enumerate(groups(values, 24))]
    assert groups(launch(machine, "insertion_sort", Buffer("h", values))[0], 24) == rows


@everywhere
def test_calls_and_local_arrays(machine):
    values = integers(128, 1, 10**6)
    expected = [
        sum(v % (i + 2) for i in range(v % 20 + 1))
        + (math.gcd(v, 360360) if v % 3 else [0, 1, 1, 2, 3, 5, 8, 13][v % 8])
        for v in values
    ]
    assert launch(machine, "calls", Buffer("i", [0] * 128), Buffer("i", values))[0] == expected


@everywhere
def test_division_of_64_bits(machine):
    def some():
        return random.choice([1, -1]) * random.randint(2, 2 ** random.randint(1, 63)) % 2**64

    def results(a, b):
        x, y = signed(a, 64), signed(b, 64)
        quotient = abs(x) // abs(y) * (1 if x * y > 0 else -1)
        return [a // b, a % b, quotient % 2**64, (x - quotient * y) % 2**64]

    a, b = ([some() for _ in range(256)] for _ in range(2))
    found = launch(machine, "divide64", Buffer("Q", [0] * 1024), Buffer("Q", a), Buffer("Q", b), grid=2)[0]
    assert groups(found, 4) == list(map(results, a, b))


@everywhere
@pytest.mark.parametrize("bits", [32, 64])
def test_ieee_division_and_root(machine, bits):
    def quotient(x, y):
        return x / y if y else math.nan if not x or x != x else x * math.copysign(math.inf, y)

    code, rounded = ("f", single) if bits == 32 else ("d", float)
    tiny, normal, huge = (
        (2**-149, 2**-126, single(3.4028234e38)) if bits == 32 else (5e-324, 2**-1022, 1.7976931348623157e308)
    )
    special = [
        0.0,
        -0.0,
        math.inf,
        -math.inf,
        math.nan,
        1.0,
        -1.0,
        3.0,
        tiny,
        7 * tiny,
        normal,
        normal - tiny,
        huge,
        -huge,
        huge / 4,
        2 - 2**-23,
    ]
    anything = [struct.unpack(code, random.randbytes(bits // 8))[0] for _ in range(512)]
    pairs = [*itertools.product(special, special), *groups([x for x in anything if x == x] * 2, 2)[:256]]
    a, b = zip(*pairs)
    found = launch(
        machine, f"ieee{bits}", Buffer(code, [0] * 1024), Buffer(code, a), Buffer(code, b), grid=4
    )[0]
    expected = [rounded(z) for x, y in pairs for z in (quotient(x, y), math.sqrt(x) if x >= 0 else math.nan)]
    assert spelt(found) == spelt(expected)


# Of sin, exp, log and pow, in ulps: from CUDA's programming guide, and from OpenCL's specification, which
# AMD's library keeps to. CUDA counts from the correctly rounded result, which is half a unit more.
BOUNDS = {("cuda", 32): [2.5, 2.5, 1.5, 4.5], ("cuda", 64): [2.5, 1.5, 1.5, 2.5]}


@everywhere
@pytest.mark.parametrize("bits", [32, 64])
def test_the_vendors_math_library(machine, bits):
    code, rounded, reach = ("f", single, 126) if bits == 32 else ("d", float, 1022)

    def wide(lowest, highest):
        return rounded(math.ldexp(random.uniform(1, 2), random.randint(lowest, highest)))

    rows = [
        [
            random.choice([1, -1]) * wide(-10, [8, reach][i % 2]),
            rounded(random.uniform(-0.8, 0.72) * reach),
            wide(-reach - 10, reach),
            wide(-8, 8),
            rounded(random.uniform(-0.12, 0.12) * reach),
        ]
        for i in range(250)
    ]
    rows += [[x, x, x, x, 3.0] for x in (0.0, -0.0, math.inf, -math.inf, -2.0, 1.0)]
    arguments = Buffer(code, [x for row in rows for x in row])
    found = launch(machine, f"math{bits}", Buffer(code, [0] * 1024), arguments, grid=2)[0]
    for row, results in zip(rows, groups(found, 4)):
        truths = [
            *(mpfr.true_value(name, x) for name, x in zip(["sin", "exp", "log"], row)),
            mpfr.true_value("pow", *row[3:]),
        ]
        errors = [mpfr.ulps(result, truth, bits) for result, truth in zip(results, truths)]
        assert all(map(operator.le, errors, BOUNDS.get((machine, bits), [4, 3, 3, 16]))), (
            row,
            results,
            errors,
        )


@everywhere
def test_softmax(machine):
    values = [single(round(x * 64) / 64 + 1000) for x in floats(128, 10)]
    found = launch(machine, "softmax", Buffer("f", [0] * 128), Buffer("f", values))[0]
    expected = [
        math.exp(x - 1000) / sum(math.exp(y - 1000) for y in row) for row in groups(values, 32) for x in row
    ]
    assert found == pytest.approx(expected, rel=2**-20, abs=0)


@everywhere
def test_half_and_bfloat(machine):
    def half(value):
        return struct.unpack("<H", struct.pack("<e", value if abs(value) < 65520 else value * math.inf))[0]

    def bfloat(word):
        kept, dropped = divmod(word, 2**16)
        return kept + (dropped > 0x8000 or (dropped == 0x8000 and kept % 2))

    words = [
        random.getrandbits(1) << 31
        | random.randint(98, 145) << 23
        | random.getrandbits(23) & random.choice([-1, ~0xFFF, ~0x7FFF])
        for _ in range(256)
    ]
    narrow, wide, _ = launch(
        machine, "narrow_floats", Buffer("H", [0] * 512), Buffer("f", [0] * 256), Buffer("I", words), grid=2
    )
    assert groups(narrow, 2) == [
        [half(struct.unpack("<f", struct.pack("<I", word))[0]), bfloat(word)] for word in words
    ]
    assert spelt(wide) == spelt(struct.unpack("<e", struct.pack("<H", word % 2**16))[0] for word in words)


@everywhere
def test_transpose(machine):
    values = integers(32 * 48, -128, 127)
    found = launch(
        machine,
        "transpose",
        Buffer("b", [0] * len(values)),
        Buffer("b", values),
        32,
        48,
        grid="3,2",
        block="16,16",
    )[0]
    assert found == [value >> 1 for column in zip(*groups(values, 48)) for value in column]


@everywhere
def test_a_switch_and_constants(machine):
    values, primes = integers(128, 0, 10**6), [2, 3, 5, 7, 11, 13, 17, 19]

    def walk(v):
        for turn in range(4):
            if v % 8 == 3:
                return -v
            branches = [
                v // 8 + primes[turn],
                v * 3 % 1000003 - 1,
                v ^ primes[v >> 3 & 7] << 4,
                0,
                v % 977,
                v + values[v % 64],
            ]
            v = [*branches, v >> 1, v >> 1][v % 8] + 1
        return v

    assert launch(machine, "dispatch", Buffer("i", [0] * 128), Buffer("i", values))[0] == list(
        map(walk, values)
    )


@pytest.mark.parametrize("machine", ["cuda", *GENERATIONS[1:], *KERNEL_CHIPS])
def test_generic_pointers(machine):
    def result(i, value):
        places = [value, value + 2, value + 1]
        old, places[i % 3] = places[i % 3], 5
        return old + 3 * places[0] + 5 * places[1] + 7 * places[2]

    values = integers(128, 0, 10**6)
    assert launch(machine, "generic_pointers", Buffer("i", values))[0] == list(
        map(result, range(128), values)
    )


@everywhere
def test_atomics(machine):
    values = integers(128, -(2**31), 2**31 - 1)
    expected = [
        sum(values) << 8,
        min(values) % 2**32,
        max(v % 2**32 for v in values),
        functools.reduce(operator.xor, values),
    ]
    expected += [-sum(values) % 2**32, 1, 127, sum(v & 3 for v in values)]
    assert launch(machine, "atomics", Buffer("q", [0] * 16), Buffer("i", values))[0] == expected * 2


def test_float_atomics():
    sums, counts, _ = launch(
        "cuda", "float_atomics", Buffer("I", [0] * 6), Buffer("I", [0, 0]), Buffer("I", [3] * 128)
    )
    assert struct.unpack("<IIfeed", struct.pack("<6I", *sums)) == (0, 384, 8128, 128, 256, 8128)
    assert counts == [128 % 10, -128 % 10]


def test_votes_and_shuffles():
    def mask(warp, test):
        return sum(test(v) << i for i, v in enumerate(warp))

    values = integers(128, 2, 2**32 - 1)
    expected = [
        [
            sum(x for x in warp if x % 2) % 2**32
            if v % 2
            else min(signed(x) for x in warp if x % 2 == 0) % 2**32,
            mask(warp, lambda x: x % 2),
            mask(warp, lambda x, v=v: x % 5 == v % 5),
            any(x % 32 == 0 for x in warp) + 2 * all(x % 32 != 1 for x in warp),
            warp[i - 3 * (i % 8 >= 3)],
            warp[i + 5 * (i % 16 < 11)] ^ warp[v % 32],
            sum(x & 2 > 0 for x in values),
            2,
        ]
        for warp in groups(values, 32)
        for i, v in enumerate(warp)
    ]
    assert groups(launch("cuda", "votes", Buffer("I", [0] * 1024), Buffer("I", values))[0], 8) == expected


def test_a_lock_within_a_warp():
    assert launch("cuda", "spin_lock", Buffer("i", [0]), block=40)[0] == [1000 + sum(range(40))]


def test_a_named_barrier():
    found = launch("cuda", "producer", Buffer("i", [0] * 32), block=64, shared=128)[0]
    assert found == [i * i for i in reversed(range(32))]


def test_cub_scan():
    values = integers(1024, -1000, 1000)
    found = launch("cuda", "cub_scan", Buffer("i", values), source="cub", grid=2)[0]
    assert found == [
        total for block in groups(values, 512) for total in itertools.accumulate([0, *block[:-1]])
    ]


def test_cub_radix_sort():
    keys = floats(1024, 1e6)
    found = launch("cuda", "cub_sort", Buffer("f", keys), source="cub", grid=2)[0]
    assert groups(found, 512) == [sorted(block) for block in groups(keys, 512)]


def eighths(count):
    """Every type holds these, and their products, exactly."""
    return [value / 8 for value in integers(count, -32, 32)]


def test_tiled_gemm():
    a, b = ([struct.unpack("e", struct.pack("e", x))[0] for x in floats(64 * 80)] for _ in range(2))
    arguments = [Buffer("f", [0] * 64 * 64), Buffer("e", a), Buffer("e", b), 64, 80, 75]
    found = launch("cuda", "tiled_gemm", *arguments, source="tensor", grid="2,2")[0]
    expected = [sum(map(operator.mul, x[:75], y)) for x in groups(a, 80) for y in groups(b, 80)]
    assert found == pytest.approx(expected, rel=0, abs=2e-4)


@pytest.mark.parametrize(
    "kernel",
    [
        "16x16_f16_f32_row_col",
        "32x8_f16_f32_col_row",
        "8x32_f16_f32_row_row",
        "16x16_f16_f16_col_col",
        "8x32_f16_f16_col_col",
        "32x8_bf16_f32_row_col",
        "16x16_tf32_f32_row_row",
        "8x32_s8_s32_row_col",
        "16x16_s8_s32_col_row",
        "8x8_f64_f64_row_col",
    ],
)
def test_wmma_gemm(kernel):
    shape, element, total, *layouts = kernel.split("_")
    codes = {"f16": "e", "bf16": "H", "tf32": "f", "f32": "f", "s8": "b", "s32": "i", "f64": "d"}
    a, b, c = (integers(4096, -128, 127) if element == "s8" else eighths(4096) for _ in range(3))

    def stored(values, layout):
        values = values if layout == "row" else [x for column in zip(*groups(values, 64)) for x in column]
        as_bfloat = [struct.unpack("<I", struct.pack("<f", x))[0] >> 16 for x in values]
        return Buffer(codes[element], as_bfloat if element == "bf16" else values)

    m, n = map(int, shape.split("x"))
    sums = [Buffer(codes[total], c), Buffer(codes[total], [0] * 4096)]
    found = launch(
        "cuda",
        f"wmma_{kernel}",
        *sums,
        *map(stored, (a, b), layouts),
        source="tensor",
        grid=f"{64 // n},{64 // m}",
        block=32,
    )[0]
    products = [
        sum(map(operator.mul, row, column)) for row in groups(a, 64) for column in zip(*groups(b, 64))
    ]
    assert found == pytest.approx(
        list(map(operator.add, products, c)), rel=0, abs=0.5 if total == "f16" else 0
    )


@pytest.mark.parametrize("sync_kind", range(4), ids=["shuffle", "reduce", "syncwarp", "syncthreads"])
def test_lanes_that_yielded_are_waited_for(sync_kind):
    results, queue = launch(
        "cuda", "sync_after_yield", Buffer("i", [0] * 128), Buffer("i", [0] * 67), sync_kind
    )
    sums = [sum(range(thread & ~31, (thread & ~31) + 32)) for thread in range(128)]
    assert results == (sums if sync_kind == 1 else [100 + (thread ^ 1) for thread in range(128)])
    assert queue == [64, 0, *[1] * 65]
