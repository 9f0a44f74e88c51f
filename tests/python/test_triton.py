"""Triton's usual kinds of kernel against NumPy, as PTX and as each family's machine code."""

import functools
import importlib

import pytest
from package import gpusem, ml_dtypes, np

triton = pytest.importorskip("triton")
tl = importlib.import_module("triton.language")
importlib.import_module("gpusem.triton")
f16, f32 = np.float16, np.float32
rng = np.random.default_rng(1)


CHIPS = ["sm_75", "sm_80", "sm_86", "sm_89", "sm_90a", "sm_100a", "sm_120a"]
CHIPS += ["mi250x", "mi300x", "mi355x", "rx7900xtx", "rx9070xt"]


@pytest.fixture(params=[("sm_86", "ptx"), *((chip, "machine") for chip in CHIPS)], ids="-".join)
def launch(request, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "triton"))
    chip, code = request.param
    return functools.partial(gpusem.triton.launch, chip=chip, code=code)


@triton.jit
def add(x, y, out, n, step, WIDTH: tl.constexpr):
    i = tl.program_id(0) * WIDTH + tl.arange(0, WIDTH)
    tl.store(out + i, tl.load(x + i * step, i < n) + tl.load(y + i, i < n), i < n)


@pytest.mark.parametrize(("n", "step"), [(1000, 2), (1024, 1)])
def test_vector_add(launch, n, step):
    x, y, out = rng.standard_normal(n * step, f32)[::step], rng.standard_normal(n, f32), np.zeros(n, f32)
    launch(add, lambda named: (triton.cdiv(n, named["WIDTH"]),), x, y, out, n, step, WIDTH=512)
    np.testing.assert_array_equal(out, x + y)


@triton.jit
def softmax(x, out, n, WIDTH: tl.constexpr):
    i = tl.arange(0, WIDTH)
    row = tl.load(x + tl.program_id(0) * n + i, i < n, -float("inf"))
    powers = tl.exp(row - tl.max(row))
    tl.store(out + tl.program_id(0) * n + i, powers / tl.sum(powers), i < n)


def softmax_of(x):
    powers = np.exp(x.astype(float))
    return powers / powers.sum(-1, keepdims=True)


def test_softmax(launch):
    x, out = rng.standard_normal((2, 5, 200), f32)
    launch(softmax, (5,), x, out, 200, WIDTH=256)
    np.testing.assert_allclose(out, softmax_of(x), rtol=2e-6)


@triton.jit
def layer_norm(x, gain, bias, out, epsilon, WIDTH: tl.constexpr):
    i = tl.arange(0, WIDTH)
    row = tl.load(x + tl.program_id(0) * WIDTH + i).to(tl.float32)
    centred = row - tl.sum(row) / WIDTH
    scaled = centred / tl.sqrt(tl.sum(centred * centred) / WIDTH + epsilon)
    tl.store(out + tl.program_id(0) * WIDTH + i, scaled * tl.load(gain + i) + tl.load(bias + i))


def test_layer_norm(launch):
    x, out = rng.standard_normal((4, 256)).astype(f16), np.zeros((4, 256), f32)
    gain, bias = rng.standard_normal((2, 256), f32)
    launch(layer_norm, (4,), x, gain, bias, out, 0.25, WIDTH=256, num_warps=2)
    centred = x - x.mean(1, float, keepdims=True)
    np.testing.assert_allclose(
        out, centred / np.sqrt(centred.var(1, keepdims=True) + 0.25) * gain + bias, atol=2e-6
    )


@triton.jit
def matmul(a, b, out, n, k, SIDE: tl.constexpr):
    i = tl.arange(0, SIDE)
    rows, columns = (tl.program_id(0) * SIDE + i)[:, None], (tl.program_id(1) * SIDE + i)[None, :]
    total = tl.zeros((SIDE, SIDE), tl.float32)
    for first in range(0, k, SIDE):
        left, right = (
            tl.load(a + rows * k + first + i[None, :]),
            tl.load(b + (first + i[:, None]) * n + columns),
        )
        total = tl.dot(left, right, total)
    tl.store(out + rows * n + columns, total)


def test_matmul(launch):
    a, b = rng.standard_normal((64, 160)).astype(f16), rng.standard_normal((160, 96)).astype(f16)
    out = np.zeros((64, 96), f32)
    launch(matmul, (2, 3), a, b, out, 96, 160, SIDE=32)
    np.testing.assert_allclose(out, a.astype(float) @ b, atol=1e-4)
    chip, order = launch.keywords["chip"], np.arange(len(b))
    if chip == "rx9070xt":
        # Triton gives a lane eight neighbours, where the instruction takes two runs of four.
        order = order.reshape(-1, 2, 2, 4).swapaxes(1, 2).ravel()
    # Triton does not use sm_75's tensor cores.
    if chip != "sm_75":
        np.testing.assert_array_equal(out, gpusem.matmul(a[:, order], b[order], chip=chip))


@triton.jit
def attention(q, k, v, out, scale, SIDE: tl.constexpr):
    """Causal, with the softmax kept up to date from tile to tile."""
    i = tl.arange(0, SIDE)
    rows = (tl.program_id(0) * SIDE + i)[:, None]
    queries = tl.load(q + rows * SIDE + i[None, :])
    top, weight = tl.full((SIDE,), -float("inf"), tl.float32), tl.zeros((SIDE,), tl.float32)
    total = tl.zeros((SIDE, SIDE), tl.float32)
    for first in range(0, (tl.program_id(0) + 1) * SIDE, SIDE):
        tile = (first + i[:, None]) * SIDE + i[None, :]
        scores = tl.dot(queries, tl.trans(tl.load(k + tile))) * scale
        scores = tl.where(rows >= first + i[None, :], scores, -float("inf"))
        new_top = tl.maximum(top, tl.max(scores, 1))
        powers, fade = tl.exp(scores - new_top[:, None]), tl.exp(top - new_top)
        total = tl.dot(powers.to(tl.float16), tl.load(v + tile), total * fade[:, None])
        top, weight = new_top, weight * fade + tl.sum(powers, 1)
    tl.store(out + rows * SIDE + i[None, :], total / weight[:, None])


def test_attention(launch):
    q, k, v = rng.standard_normal((3, 96, 32)).astype(f16)
    out = np.zeros((96, 32), f32)
    launch(attention, (3,), q, k, v, out, 0.2, SIDE=32)
    scores = np.where(np.tri(96), q.astype(float) @ k.T * 0.2, -np.inf)
    np.testing.assert_allclose(out, softmax_of(scores) @ v, atol=1e-3)


@triton.jit
def scan(x, WIDTH: tl.constexpr):
    at = x + tl.program_id(0) * WIDTH + tl.arange(0, WIDTH)
    tl.store(at, tl.cumsum(tl.load(at)))


def test_scan(launch):
    x = rng.integers(-100, 100, (3, 1024), np.int32)
    expected = x.cumsum(1)
    launch(scan, 3, x, WIDTH=1024)
    np.testing.assert_array_equal(x, expected)


@triton.jit
def histogram(x, counts, sums, most, WIDTH: tl.constexpr):
    values = tl.load(x + tl.program_id(0) * WIDTH + tl.arange(0, WIDTH))
    tl.atomic_add(counts + values % 16, 1)
    tl.atomic_add(sums + values % 16, values.to(tl.float32))
    tl.atomic_max(most, tl.max(values))


def test_atomics(launch):
    x = rng.integers(0, 5000, 2048, np.int32)
    counts, sums, most = np.zeros(16, np.int32), np.zeros(16, f32), np.zeros(1, np.int32)
    launch(histogram, (8,), x, counts, sums, most, WIDTH=256, jobs=2)
    np.testing.assert_array_equal([counts, sums], [np.bincount(x % 16), np.bincount(x % 16, x)])
    assert most == x.max()


@triton.jit
def accumulate(x, total, WIDTH: tl.constexpr):
    at = tl.arange(0, WIDTH)
    tl.atomic_add(total + at, tl.load(x + tl.program_id(0) * WIDTH + at))


@pytest.mark.parametrize("dtype", [f32, np.float16])
def test_atomics_on_consecutive_floats(launch, dtype):
    """From sm_90 Triton makes vectors of them."""
    x, total = rng.integers(-9, 9, (3, 1024)).astype(dtype), np.zeros(1024, dtype)
    launch(accumulate, (3,), x, total, WIDTH=1024)
    np.testing.assert_array_equal(total, x.sum(0))


@triton.jit
def cast(x, out):
    tl.store(out + tl.arange(0, 256), tl.load(x + tl.arange(0, 256)).to(out.dtype.element_ty))


@pytest.mark.parametrize(
    "launch", [("b200", "ptx"), ("b200", "machine"), ("rtx5090", "machine")], indirect=True
)
@pytest.mark.parametrize("narrow", [ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2])
def test_casts_between_fp8_and_bf16(launch, narrow):
    wide = rng.uniform(-400, 400, 256).astype(ml_dtypes.bfloat16)
    rounded, back = np.zeros(256, narrow), np.zeros_like(wide)
    launch(cast, (1,), wide, rounded)
    launch(cast, (1,), rounded, back)
    assert back.tobytes() == wide.astype(narrow).astype(wide.dtype).tobytes()


@triton.jit
def tell_target(out):
    tl.store(out, tl.target_info.is_cuda())
    tl.store(out + 1, tl.target_info.cuda_capability_geq(9, 0))
    tl.store(out + 2, tl.target_info.is_hip())


@pytest.mark.parametrize(
    ("launch", "wanted"),
    [(("a100", "ptx"), [1, 0, 0]), (("h100", "machine"), [1, 1, 0]), (("mi300x", "machine"), [0, 0, 1])],
    indirect=["launch"],
)
def test_a_kernel_may_ask_for_its_target(launch, wanted):
    out = np.zeros(3, np.int32)
    launch(tell_target, (1,), out)
    assert out.tolist() == wanted
    assert triton.runtime.driver._active is None


@triton.jit
def square(x, out, N: tl.constexpr, K: tl.constexpr):
    tile = tl.load(x + tl.arange(0, N)[:, None] * K + tl.arange(0, K))
    other = tl.load(x + tl.arange(0, K)[:, None] * N + tl.arange(0, N))
    tl.store(out + tl.arange(0, N)[:, None] * N + tl.arange(0, N), tl.dot(tile, other))


@pytest.mark.parametrize("launch", [("h100", "machine")], indirect=True)
def test_more_shared_memory_than_any_gpu_has_is_refused(launch):
    """wgmma's descriptors would wrap around."""
    with pytest.raises(gpusem.Error, match="262144 bytes of shared memory"):
        launch(square, (1,), np.zeros(1 << 16, f16), np.zeros(1 << 14, f32), N=128, K=512, num_warps=8)


@pytest.mark.parametrize("launch", [("sm_86", "ptx"), ("sm_86", "machine")], indirect=True)
def test_refusals(launch):
    x = np.zeros(1000, np.int32)
    with pytest.raises(gpusem.Error, match=r"test_triton\.py"):
        launch(scan, 1, x, WIDTH=1024)
    with pytest.raises(TypeError, match=r"scan.*WIDTH"):
        launch(scan, 1, x)
    with pytest.raises(TypeError, match=r"'x'.*complex"):
        launch(scan, 1, x.astype(complex), WIDTH=8)
    with pytest.raises(ValueError, match=r"'x'.*negative"):
        launch(scan, 1, x[::-1], WIDTH=8)
    with pytest.raises(gpusem.Error, match="gfx1030"):
        launch(scan, 1, x, WIDTH=8, chip="rx6900xt")
