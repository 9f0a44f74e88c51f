"""Factors for wgmma and tcgen05.mma, and their canonical layouts in shared memory."""

from package import ml_dtypes, np
from small_kernels import rng, swizzle
from support import outside_data
from test_matmul import read

DTYPES = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "tf32": np.float32, "f32": np.float32}
DTYPES |= {"e4m3": ml_dtypes.float8_e4m3fn, "e5m2": ml_dtypes.float8_e5m2, "e2m1": ml_dtypes.float4_e2m1fn}
DTYPES |= {"e2m3": ml_dtypes.float6_e2m3fn, "e3m2": ml_dtypes.float6_e3m2fn}
DTYPES |= {"u8": np.uint8, "s8": np.int8, "s32": np.int32, "b1": np.uint8}
B_START, SHARED_BYTES = 16384, 49152
DESCRIPTORS = "shr.u32 x1, s, 4; and.b32 x1, x1, 0x3fff; add.u32 x2, x1, r0; add.u32 x3, x1, r2;"
DESCRIPTORS += "mov.b64 w0, {x2, r1}; mov.b64 w1, {x3, r3};"


def small(name, *shape):
    """Numbers whose products add up exactly."""
    return rng.integers(0 if name in ("u8", "b1") else -3, 2 if name == "b1" else 4, shape).astype(
        DTYPES[name]
    )


def packed(codes, bits):
    fields = np.unpackbits(codes.view(np.uint8)[..., None], axis=-1, bitorder="little")[..., :bits]
    return np.packbits(fields.reshape(*codes.shape[:-1], -1), axis=-1, bitorder="little")


def offsets(shape, strides):
    """Of one mode of a layout in CuTe's notation, whose first index runs fastest."""
    return np.tensordot(strides[::-1], np.indices(shape[::-1]), 1).ravel()


def lay_out(shared, start, matrix, span, is_transposed=False):
    """Writes a matrix that has a row for each M or N. Returns its descriptor's words.

    The layouts are those of the manual's table in 9.7.15.5.1.2.1.3, in bytes. With 32-byte atoms, CUTLASS's
    has 4 rows in place of 8."""
    rows = np.ascontiguousarray(matrix.T if is_transposed else matrix).view(np.uint8)
    count, length, width = *rows.shape, span or 16
    has_wide_atoms = is_transposed and matrix.itemsize == 4
    height = 4 if has_wide_atoms else 8
    if is_transposed:
        across, down = count * width, height * width
        leading, stride = (across, down) if span else (down, across)
    elif span:
        start += span - length  # the last slice along K
        across, leading = 0, 0
        stride = down = 8 * span
    else:
        leading = across = 128
        stride = down = 8 * length + 16
    where = offsets([height, 256], [width, down])[:count, None] + offsets([width, 64], [1, across])[:length]
    shared[swizzle(start + where, span, 32 if has_wide_atoms else 16)] = rows
    mode = 1 if has_wide_atoms else {0: 0, 128: 2, 64: 4, 32: 6}[span]
    return [start >> 4 | leading << 12, stride >> 4 | mode << 29]


def spread(stored, unit):
    """A sparse matrix as a dense one, and its nibbles of metadata. Each nibble keeps two of four units, and a
    unit is half a 32-bit element, one narrower element, or two of 4 bits."""
    rows, kept = len(stored), int(stored.shape[1] / unit)
    pairs = np.array([[0, 1], [2, 3]] if unit < 1 else [[0, 1], [0, 2], [0, 3], [1, 2], [1, 3], [2, 3]])
    picks = rng.choice(pairs, (rows, kept // 2))
    units = stored.view(np.uint8).reshape(rows, kept // 2, 2, -1)
    dense = np.zeros((rows, kept // 2, 4, units.shape[-1]), np.uint8)
    np.put_along_axis(dense, picks[..., None], units, 2)
    return dense.reshape(rows, -1).view(stored.dtype), (picks[..., 0] | picks[..., 1] << 2).astype(np.uint8)


def recorded(gpu, folder, factor, out):
    """Eight sets of A, B and C, each 64 by 64, with a recorded case at each place of the diagonal. And the
    recorded results."""
    path = outside_data(f"tensor-cores/{gpu}/{folder}")
    depth = 32 // np.dtype(DTYPES[factor]).itemsize
    a, b = (read(path / f"{name}_{gpu}_{folder}.txt", 16, DTYPES[factor]) for name in "ab")
    c, d = (
        read(path / name, 2, DTYPES[out])[:, 0] for name in (f"c_{gpu}_fp32.txt", f"d_{gpu}_fp{out[1:]}.txt")
    )
    assert len(d) == 500
    a, b = (np.pad(each, [(0, 12), (0, depth - each.shape[1])]).reshape(8, 64, depth) for each in (a, b))
    return a, b, np.broadcast_to(np.pad(c, (0, 12)).reshape(8, 64, 1), (8, 64, 64)), d


def diagonals(sums):
    return np.diagonal(sums, axis1=1, axis2=2).ravel()[:500]


RECORDED = [("fp16", "f16", "f32"), ("fp16", "f16", "f16"), ("bf16", "bf16", "f32"), ("tf32", "tf32", "f32")]
