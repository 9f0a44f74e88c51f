"""gfx950's scaled MFMA in a kernel, where Triton decides which lanes hold the scales."""

import importlib

import pytest
from package import gpusem, ml_dtypes, np

triton = pytest.importorskip("triton")
tl = importlib.import_module("triton.language")
importlib.import_module("gpusem.triton")
rng = np.random.default_rng(1)


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "triton"))


@triton.jit
def fp8_by_fp4(a, b, a_scales, b_scales, out):
    """64 x 64 x 256. Both factors have a row for each line."""
    i = tl.arange(0, 64)
    scales = i[:, None] * 8 + tl.arange(0, 8)[None, :]
    left = tl.load(a + i[:, None] * 256 + tl.arange(0, 256)[None, :])
    right = tl.load(b + i[None, :] * 128 + tl.arange(0, 128)[:, None])
    total = tl.dot_scaled(left, tl.load(a_scales + scales), "e4m3", right, tl.load(b_scales + scales), "e2m1")
    tl.store(out + i[:, None] * 64 + i[None, :], total)


def test_dot_scaled_on_gfx950():
    a = rng.standard_normal((64, 256)).astype(ml_dtypes.float8_e4m3fn)
    b = rng.standard_normal((64, 256)).astype(ml_dtypes.float4_e2m1fn)
    scales, out = rng.integers(120, 134, (2, 64, 8), np.uint8), np.zeros((64, 64), np.float32)
    arguments = a, b.view(np.uint8)[:, ::2] | b.view(np.uint8)[:, 1::2] << 4, *scales, out
    assert "v_mfma_scale" in gpusem.triton.compile(fp8_by_fp4, *arguments, chip="mi355x").asm["amdgcn"]
    gpusem.triton.launch(fp8_by_fp4, (1,), *arguments, chip="mi355x")
    left, right = np.array([a.astype(float), b.astype(float)]) * 2.0 ** (scales.repeat(32, -1) - 127.0)
    np.testing.assert_allclose(out, left @ right.T, atol=0.02)
    want = gpusem.matmul(a, b.T, chip="mi355x", scale_a=scales[0], scale_b=scales[1].T)
    np.testing.assert_array_equal(out, want)
