"""Triton's kernels for Hopper and Blackwell: tensor copies, wgmma, tcgen05 and clusters. Each runs as PTX and
as machine code, with its asynchronous work done at once and done late. All four have to give one result."""

import importlib
import itertools
import re

import pytest
from package import gpusem, ml_dtypes, np

triton = pytest.importorskip("triton")
tl = importlib.import_module("triton.language")
TensorDescriptor = importlib.import_module("triton.tools.tensor_descriptor").TensorDescriptor
importlib.import_module("gpusem.triton")
f16, f32, e4m3 = np.float16, np.float32, ml_dtypes.float8_e4m3fn
rng = np.random.default_rng(19)
UNITS = {"h100": "wgmma.mma_async", "b200": "tcgen05.mma", "rtx5090": "mma.sync"}
on_each_chip = pytest.mark.parametrize("chip", UNITS)


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "triton"))


def described(array, *box, **options):
    return TensorDescriptor.from_tensor(gpusem.triton.tensor(array), list(box), **options)


def every_way(kernel, grid, out, *args, chip, uses, **constants):
    ptx = gpusem.triton.compile(kernel, *args, chip=chip, **constants).asm["ptx"]
    assert [each for each in uses if each not in ptx] == []
    before, results = out.copy(), []
    for code, late in itertools.product(["ptx", "machine"], [False, True]):
        out[...] = before
        gpusem.triton.launch(kernel, grid, *args, chip=chip, code=code, late=late, **constants)
        results.append(out.tobytes())
    assert [each == results[0] for each in results] == [True] * 4
    return out


def factors(m, n, k, dtype=f16):
    return rng.standard_normal((m, k)).astype(dtype), rng.standard_normal((k, n)).astype(dtype)


@triton.jit
def tile_product(
    a, b, row, column, k, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr, TURNED: tl.constexpr
):
    total = tl.zeros((M, N), tl.float32)
    for first in range(0, k, K):
        right = b.load([column, first]).T if TURNED else b.load([first, column])
        total = tl.dot(a.load([row, first]), right, total)
    return total


@triton.jit
def matmul(a, b, out, k, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr, TURNED: tl.constexpr = False):
    row, column = tl.program_id(0) * M, tl.program_id(1) * N
    out.store([row, column], tile_product(a, b, row, column, k, M, N, K, TURNED))


@on_each_chip
def test_descriptors_from_the_host(chip):
    """No size is a multiple of the tile, so loads are filled and stores are cut."""
    (a, b), out = factors(200, 72, 328), np.zeros((200, 72), f32)
    maps = described(a, 128, 64), described(b, 64, 64), described(out, 128, 64)
    every_way(
        matmul, (2, 2), out, *maps, 328, M=128, N=64, K=64, chip=chip, uses=["bulk.tensor", UNITS[chip]]
    )
    np.testing.assert_allclose(out, a.astype(float) @ b, atol=2e-4)
    np.testing.assert_array_equal(out, gpusem.matmul(a, b, chip=chip))


@pytest.mark.parametrize("chip", ["h100", "b200"])
@pytest.mark.parametrize("dtype", [e4m3, f32], ids=["e4m3", "tf32"])
def test_other_types_with_k_major_factors(chip, dtype):
    (a, b), out = factors(64, 64, 128, dtype), np.zeros((64, 64), f32)
    maps = described(a, 64, 32), described(b.T.copy(), 64, 32), described(out, 64, 64)
    every_way(matmul, (1,), out, *maps, 128, M=64, N=64, K=32, TURNED=True, chip=chip, uses=[UNITS[chip]])
    np.testing.assert_allclose(out, a.astype(float) @ b.astype(float), atol=0.1)
    np.testing.assert_array_equal(out, gpusem.matmul(a, b, chip=chip))


@pytest.mark.parametrize("chip", ["h100", "b200"])
def test_a_cluster_shares_a_tile(chip):
    (a, b), out = factors(256, 128, 192), np.zeros((256, 128), f32)
    maps = described(a, 256, 64), described(b, 64, 128), described(out, 256, 128)
    options = {"M": 256, "N": 128, "K": 64, "num_ctas": 2}
    every_way(matmul, (1,), out, *maps, 192, chip=chip, uses=["cluster", UNITS[chip]], **options)
    np.testing.assert_array_equal(out, gpusem.matmul(a, b, chip=chip))


def test_a_chip_without_tensor_maps_gets_their_parts():
    (a, b), out = factors(40, 24, 72), np.zeros((40, 24), f32)
    maps = described(a, 32, 32), described(b, 32, 32), described(out, 32, 32)
    every_way(matmul, (2, 1), out, *maps, 72, M=32, N=32, K=32, chip="a100", uses=["mma.sync"])
    np.testing.assert_array_equal(out, gpusem.matmul(a, b, chip="a100"))


@triton.jit
def persistent(a, b, out, m, n, k, SIDE: tl.constexpr, SPECIALISED: tl.constexpr):
    a = tl.make_tensor_descriptor(a, [m, k], [k, 1], [SIDE, 64])
    b = tl.make_tensor_descriptor(b, [k, n], [n, 1], [64, SIDE])
    out = tl.make_tensor_descriptor(out, [m, n], [n, 1], [SIDE, SIDE])
    across = tl.cdiv(n, SIDE)
    tiles = tl.cdiv(m, SIDE) * across
    for tile in tl.range(
        tl.program_id(0), tiles, tl.num_programs(0), flatten=not SPECIALISED, warp_specialize=SPECIALISED
    ):
        row, column = tile // across * SIDE, tile % across * SIDE
        out.store([row, column], tile_product(a, b, row, column, k, SIDE, SIDE, 64, False))


@on_each_chip
@pytest.mark.parametrize("specialised", [False, True], ids=["plain", "specialised"])
def test_persistent_with_descriptors_made_in_the_kernel(chip, specialised):
    (a, b), out = factors(304, 208, 272), np.zeros((304, 208), f32)
    uses = ["tensormap.replace", UNITS[chip], *(["setmaxnreg"] if specialised else [])]
    options = {"SIDE": 128, "SPECIALISED": specialised, "num_stages": 2}
    every_way(persistent, (2,), out, a, b, out, 304, 208, 272, chip=chip, uses=uses, **options)
    np.testing.assert_array_equal(out, gpusem.matmul(a, b, chip=chip))


@triton.jit
def attention(q, k, v, out, n, scale, ROWS: tl.constexpr, SIDE: tl.constexpr):
    queries = q.load([tl.program_id(0) * ROWS, 0])
    top, weight = tl.full((ROWS,), -float("inf"), tl.float32), tl.zeros((ROWS,), tl.float32)
    total = tl.zeros((ROWS, SIDE), tl.float32)
    for first in range(0, n, SIDE):
        scores = tl.dot(queries, k.load([first, 0]).T)
        new_top = tl.maximum(top, tl.max(scores, 1))
        powers, fade = tl.exp2((scores - new_top[:, None]) * scale), tl.exp2((top - new_top) * scale)
        total = tl.dot(powers.to(tl.float16), v.load([first, 0]), total * fade[:, None])
        top, weight = new_top, tl.fma(weight, fade, tl.sum(powers, 1))
    # Without a special-function table, PTX's div.full is not the machine code's to the bit.
    out.store([tl.program_id(0) * ROWS, 0], tl.div_rn(total, weight[:, None]))


@on_each_chip
def test_attention(chip):
    (q, k, v), out = rng.standard_normal((3, 256, 64)).astype(f16), np.zeros((256, 64), f32)
    maps = described(q, 128, 64), described(k, 64, 64), described(v, 64, 64), described(out, 128, 64)
    every_way(attention, (2,), out, *maps, 256, 0.125, ROWS=128, SIDE=64, chip=chip, uses=[UNITS[chip]])
    powers = np.exp2(q.astype(float) @ k.T * 0.125)
    np.testing.assert_allclose(out, powers / powers.sum(1, keepdims=True) @ v, atol=5e-4)


@triton.jit
def scaled(a, b, a_scales, b_scales, out, FORMAT: tl.constexpr, K: tl.constexpr, BLOCK: tl.constexpr):
    """Both factors have a row for each line. A tile is 128 deep."""
    BYTES: tl.constexpr = 64 if FORMAT == "e2m1" else 128
    lines, total = tl.arange(0, 128)[:, None], tl.zeros((128, 128), tl.float32)
    for tile in range(K // 128):
        scales = lines * (K // BLOCK) + tile * (128 // BLOCK) + tl.arange(0, 128 // BLOCK)[None, :]
        left, right = a.load([0, tile * BYTES]), b.load([0, tile * BYTES]).T
        total = tl.dot_scaled(
            left, tl.load(a_scales + scales), FORMAT, right, tl.load(b_scales + scales), FORMAT, total
        )
    tl.store(out + lines * 128 + tl.arange(0, 128)[None, :], total)


@on_each_chip
@pytest.mark.parametrize("kind", ["mxfp8", "mxfp4", "nvfp4"])
def test_dot_scaled(chip, kind):
    """An H100 has no scaled instruction, so Triton widens the factors there."""
    dtype, block = e4m3 if kind == "mxfp8" else ml_dtypes.float4_e2m1fn, 16 if kind == "nvfp4" else 32
    values = rng.standard_normal((2, 128, 256)).astype(dtype)
    scales = rng.uniform(0.25, 4, (2, 128, 256 // block)).astype(
        e4m3 if block == 16 else ml_dtypes.float8_e8m0fnu
    )
    codes = values.view(np.uint8)
    stored = values if kind == "mxfp8" else codes[..., ::2] | codes[..., 1::2] << 4
    maps = [described(each, 128, each.shape[1] // 2) for each in stored]
    out = np.zeros((128, 128), f32)
    options = {"FORMAT": "e4m3" if kind == "mxfp8" else "e2m1", "K": 256, "BLOCK": block}
    uses = [UNITS[chip], *([] if chip == "h100" else ["block_scale"])]
    given = scales if block == 16 else scales.view(np.uint8)
    every_way(scaled, (1,), out, *maps, *given, out, chip=chip, uses=uses, **options)
    a, b = values.astype(float) * scales.astype(float).repeat(block, -1)
    np.testing.assert_allclose(out, a @ b.T, atol=2e-3)
    if chip != "h100":
        want = gpusem.matmul(values[0], values[1].T, chip=chip, scale_a=scales[0], scale_b=scales[1].T)
        np.testing.assert_array_equal(out, want)


WAITS = {
    "h100": [
        r"wgmma\.wait_group\.sync\.aligned 0",
        r"wgmma\.wait_group\.sync\.aligned 1",
        r"mbarrier\.try_wait",
    ],
    "b200": [r"mbarrier\.try_wait"],
}


def without(ptx, wait):
    """The kernel once for each such wait, with that one taken out."""
    for found in re.finditer(wait + r"(\S*) *([^,;]*)[^;]*;", ptx):
        yield (
            ptx[: found.start()] + (f"setp.eq.u32 {found[2]}, 0, 0;" if found[2] else "") + ptx[found.end() :]
        )


@pytest.mark.parametrize("chip", WAITS)
def test_a_missing_wait_is_caught_when_work_ends_late(chip):
    (a, b), out = factors(128, 64, 512), np.zeros((128, 64), f32)
    descriptors = described(a, 128, 64), described(b, 64, 64), described(out, 128, 64)
    compiled = gpusem.triton.compile(matmul, *descriptors, 512, M=128, N=64, K=64, chip=chip)
    arguments = []
    for array, facts in zip((a, b, out), compiled.metadata.tensordesc_meta, strict=True):
        sizes = *map(np.int32, array.shape), np.int64(array.shape[1]), np.int64(1)
        arguments += [gpusem.TensorMap(array, facts["block_size"], swizzle=128), *sizes]

    def is_right(ptx, late):
        out[...] = 0
        try:
            rest = np.int32(512), np.uint64(0), np.uint64(0)
            program = gpusem.Program(ptx.encode())
            program.launch("matmul", 1, 128, *arguments, *rest, shared=compiled.metadata.shared, late=late)
        except gpusem.Error:
            return False
        return np.array_equal(out, gpusem.matmul(a, b, chip=chip))

    assert is_right(compiled.asm["ptx"], late=True)
    broken = [each for wait in WAITS[chip] for each in without(compiled.asm["ptx"], wait)]
    lucky, caught = [[is_right(each, late) for each in broken] for late in (False, True)]
    assert not any(caught) and any(lucky) and len(broken) >= 3
