"""AMD's conversions of 8-, 6- and 4-bit floats against ml_dtypes: every code, tie and neighbour."""

import pytest
from support import gpusem as command

np = pytest.importorskip("numpy")
ml_dtypes = pytest.importorskip("ml_dtypes")
f32, u32 = np.float32, np.uint32
OLD = 0x89ABCDEF
OCP = {"fp8": ml_dtypes.float8_e4m3fn, "bf8": ml_dtypes.float8_e5m2}
EIGHTS = {
    "gfx942": {"fp8": ml_dtypes.float8_e4m3fnuz, "bf8": ml_dtypes.float8_e5m2fnuz},
    "gfx950": OCP,
    "gfx1201": OCP,
}
SIXES = {"fp6": ml_dtypes.float6_e2m3fn, "bf6": ml_dtypes.float6_e3m2fn}
WIDE = {"f32": f32, "f16": np.float16, "bf16": ml_dtypes.bfloat16}
SCALES = [f32(1), f32(2**-3), f32(-7)]


def factor(scale):
    """Only the exponent of a scale counts."""
    return (scale.view(u32) & u32(0x7F800000)).view(f32)


def bits(values):
    return values.view(f"u{values.itemsize}").astype(u32)


def numbers(kind):
    values = np.arange(1 << ml_dtypes.finfo(kind).bits, dtype=np.uint8).view(kind)
    return values[~np.isnan(values.astype(f32))]


def corners(kind, wide, scale=SCALES[0]):
    """Wide values around each rounding boundary, and what they round to, unless that is a signed NaN."""
    finite = np.unique(numbers(kind).astype(f32))
    finite = finite[np.isfinite(finite)]
    beyond = 2 * finite[-1] - finite[-2]
    ends = np.concatenate([[-beyond], finite, [beyond]])
    with np.errstate(over="ignore"):
        exact = (np.concatenate([ends, (ends[1:] + ends[:-1]) / 2]).astype(f32) * factor(scale)).astype(wide)
    values = np.concatenate([exact, np.nextafter(exact, wide(np.inf)), np.nextafter(exact, wide(-np.inf))])
    rounded = (values.astype(np.float64) / factor(scale)).astype(kind)
    kept = np.isfinite(values.astype(f32)) & (~np.isnan(rounded.astype(f32)) | ("fnuz" in kind.__name__))
    return values[kept], rounded[kept]


def cases(name, inputs, outputs):
    """`inputs` and `outputs` give each register's values, or its one value."""
    count = max(np.size(each) for each in inputs.values())

    def listed(registers, first):
        parts = {n: np.broadcast_to(each, count)[first : first + 64] for n, each in registers.items()}
        return " ".join(f"v{n}={','.join(map(hex, part))}" for n, part in parts.items())

    yield f"insn llvm.amdgcn.cvt.{name}"
    yield from (f"{listed(inputs, first)} -> {listed(outputs, first)}" for first in range(0, count, 64))


def within(value, position, width):
    return value << u32(position) | u32(OLD & ~((1 << width) - 1 << position))


def pair(values, width):
    return bits(values) | bits(values[::-1]) << u32(width)


def plain(chip):
    for name, kind in EIGHTS[chip].items():
        codes, (values, rounded) = numbers(kind), corners(kind, f32)
        wide = bits(codes.astype(f32))
        for n in range(4):
            yield from cases(f"f32.{name}.byte{n}", {2: within(bits(codes), 8 * n, 8)}, {0: wide})
            # A value that needs no rounding does not depend on the random bits.
            exact = np.isfinite(codes.astype(f32))
            result = {6: within(bits(codes[exact]), 8 * n, 8)}
            yield from cases(f"sr.{name}.f32.byte{n}", {2: wide[exact], 4: OLD, 6: OLD}, result)
        for half, at in [("lo", 0), ("hi", 16)]:
            yield from cases(
                f"pk.f32.{name}.{half}", {2: within(pair(codes, 8), at, 16)}, {0: wide, 1: wide[::-1]}
            )
            inputs = {2: bits(values), 4: bits(values[::-1]), 6: OLD}
            yield from cases(f"pk.{name}.f32.{half}", inputs, {6: within(pair(rounded, 8), at, 16)})


def scaled_pairs(wide_name, scale):
    wide = WIDE[wide_name]
    for name, kind in (OCP | {"fp4": ml_dtypes.float4_e2m1fn}).items():
        width, codes, (values, rounded) = (
            ml_dtypes.finfo(kind).bits,
            numbers(kind),
            corners(kind, wide, scale),
        )
        with np.errstate(over="ignore"):
            widened = (codes.astype(f32) * factor(scale)).astype(wide)
        for n, place in enumerate(["lo", "hi"] if width == 8 else [f"byte{n}" for n in range(4)]):
            at = (2 * width * n, 2 * width)
            result = {0: bits(widened), 1: bits(widened[::-1])} if wide is f32 else {0: pair(widened, 16)}
            inputs = {2: within(pair(codes, width), *at), 4: scale.view(u32)}
            yield from cases(f"scalef32.pk.{wide_name}.{name}.{place}", inputs, result)
            sources = [bits(values), bits(values[::-1])] if wide is f32 else [pair(values, 16)]
            inputs = {2 * i: each for i, each in enumerate([OLD, *sources, scale.view(u32)])}
            yield from cases(
                f"scalef32.pk.{name}.{wide_name}.{place}", inputs, {0: within(pair(rounded, width), *at)}
            )


def registers(values, width, first):
    """32 elements for each lane, the lowest first, in consecutive registers."""
    rows = np.resize(bits(values), (-(-len(values) // 32), 32))
    stream = (rows[:, :, None] >> np.arange(width, dtype=u32) & 1).astype(np.uint8).reshape(len(rows), -1)
    return dict(enumerate(np.packbits(stream, axis=1, bitorder="little").view(u32).T, first))


def blocks(wide_name, scale):
    wide = WIDE[wide_name]
    width = 8 * np.dtype(wide).itemsize
    for name, kind in SIXES.items():
        codes, (values, rounded) = numbers(kind), corners(kind, wide, scale)
        widened = registers((codes.astype(f32) * factor(scale)).astype(wide), width, 0)
        yield from cases(
            f"scalef32.pk32.{wide_name}.{name}", registers(codes, 6, 32) | {64: scale.view(u32)}, widened
        )
        inputs = registers(values, width, 32)
        if wide is f32:
            inputs = {32 + n % 2 * 16 + (n - 32) // 2: each for n, each in inputs.items()}
        narrowing = f"2xpk16.{name}.f32" if wide is f32 else f"pk32.{name}.{wide_name}"
        yield from cases(f"scalef32.{narrowing}", inputs | {64: scale.view(u32)}, registers(rounded, 6, 0))


def require_passing(chip, lines, least):
    result = command("check", "-", stdin="\n".join([f"target {chip}", *lines]), check=False)
    assert result.returncode == 0, (result.stdout + result.stderr)[:3000]
    assert int(result.stdout.split()[0]) >= least


@pytest.mark.parametrize("chip", EIGHTS)
def test_plain_conversions(chip):
    require_passing(chip + ":wave64" * (chip == "gfx1201"), plain(chip), 170)


@pytest.mark.parametrize("wide", WIDE)
def test_scaled_conversions(wide):
    lines = [line for scale in SCALES for part in (scaled_pairs, blocks) for line in part(wide, scale)]
    require_passing("gfx950", lines, 350)
