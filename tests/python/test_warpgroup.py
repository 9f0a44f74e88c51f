"""wgmma in every type and layout, against NumPy and against recordings."""

import pytest
from factors import (
    B_START,
    DESCRIPTORS,
    DTYPES,
    RECORDED,
    SHARED_BYTES,
    diagonals,
    lay_out,
    packed,
    recorded,
    small,
    spread,
)
from package import np
from small_kernels import WAYS, every_way, listed, random_bytes, refused

THREADS = np.arange(128)[:, None]
ROWS = THREADS // 32 * 16 + THREADS % 32 // 4
FIRST_D = 9  # after the descriptors, A and the metadata


def sum_places(columns):
    """The manual's figure of the accumulator's fragment, for each thread."""
    i = np.arange(columns // 2)
    return ROWS + i // 2 % 2 * 8, i // 4 * 8 + THREADS % 4 * 2 + i % 2


def as_words(elements):
    return np.ascontiguousarray(elements).view(np.uint32)


def multiply(name, operands, shared, words, c, **options):
    """`words` has each block's nine words."""
    rows, columns = sum_places(c.shape[-1])
    sums = as_words(c[:, rows, columns])
    lines = f"""{DESCRIPTORS} setp.lt.u32 p, t, 128; setp.gt.u32 q, t, 128; wgmma.fence.sync.aligned;
        wgmma.mma_async.{name} {listed(FIRST_D, sums.shape[-1])}, {operands};
        wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"""
    words = np.concatenate(
        [np.broadcast_to(words, (len(c), 128, FIRST_D)), sums], -1, dtype=np.uint32, casting="unsafe"
    )
    found = every_way(
        "sm_90a", lines, shared=shared, words=words, blocks=len(c), threads=128, cluster=1, **options
    )[1]
    d = np.empty_like(c)
    d[:, rows, columns] = found[..., FIRST_D:].copy().view(c.dtype)
    return d


def metadata_words(nibbles, selector):
    """As for mma.sp. The threads that the selector leaves out get rubbish."""
    halves, thread, row = packed(nibbles, 4).view(np.uint16).astype(np.uint32), THREADS % 4, ROWS
    if halves.shape[1] == 4:
        row = row + thread % 2 * 8
        return halves[row, thread // 2 * 2] | halves[row, thread // 2 * 2 + 1] << 16
    return np.where(
        thread // 2 == selector, halves[row, thread % 2] | halves[row + 8, thread % 2] << 16, 0x44444444
    )


@pytest.mark.parametrize("a_from", ["shared", "registers"])
@pytest.mark.parametrize(
    ("types", "n", "features"),
    [
        ("f32.f16.f16", 256, ""),
        ("f16.f16.f16", 40, "transposed negated"),
        ("f32.bf16.bf16", 136, "transposed"),
        ("f32.bf16.bf16", 8, "fresh"),
        ("f32.tf32.tf32", 24, "negated"),
        ("f32.e4m3.e5m2", 32, "negated"),
        ("f16.e5m2.e4m3", 16, ""),
        ("s32.u8.s8", 48, ""),
        ("s32.s8.s8", 8, "fresh"),
        ("s32.b1.b1", 16, ""),
        ("f32.f16.f16", 16, "sparse"),
        ("f32.bf16.bf16", 64, "sparse transposed second"),
        ("f32.tf32.tf32", 8, "sparse second"),
        ("f32.e4m3.e4m3", 24, "sparse"),
        ("s32.s8.u8", 32, "sparse"),
    ],
)
def test_types_and_layouts(types, n, features, a_from):
    out, left, right = types.split(".")
    is_sparse, turned, selector = (
        ("sparse" in features),
        ("transposed" in features),
        int("second" in features),
    )
    width = np.dtype(DTYPES[left]).itemsize
    k = (256 if left == "b1" else 32 // width) << is_sparse
    name = f"{'sp.' * is_sparse}sync.aligned.m64n{n}k{k}.{types}{'.and.popc' * (left == 'b1')}"
    signs = [-1, 1] if a_from == "shared" else [1, -1]
    operands = ["w0" if a_from == "shared" else listed(4, 4), "w1", *["r8", selector] * is_sparse]
    operands += ["q" if "fresh" in features else "p"] + (signs if "negated" in features else [1, 1]) * (
        out != "s32"
    )
    operands += [int(turned)] * (2 if a_from == "shared" else 1) * (width == 2)
    spans = [span for span in (0, 32, 64, 128) if turned or span != 32 or not is_sparse]
    shared, words = random_bytes(len(spans), SHARED_BYTES), np.zeros((len(spans), 128, FIRST_D), np.uint32)
    c, wanted = small(out, len(spans), 64, n), []
    for block, span in enumerate(spans):
        stored, b = small(left, 64, k >> is_sparse), small(right, n, k)
        a, nibbles = spread(stored, 0.5 if width == 4 else 1) if is_sparse else (stored, None)
        product = a.astype(float) @ b.astype(float).T * (-1 if "negated" in features else 1)
        wanted.append(product + c[block] * ("fresh" not in features))
        stored, b = (packed(each, 1) if left == "b1" else each for each in (stored, b))
        words[block, :, :4] = lay_out(shared[block], 0, stored, span, turned) + lay_out(
            shared[block], B_START, b, span, turned
        )
        words[block, :, 4:8] = as_words(stored)[
            ROWS + np.arange(4) % 2 * 8, THREADS % 4 + np.arange(4) // 2 * 4
        ]
        if is_sparse:
            words[block, :, 8:] = metadata_words(nibbles, selector)
    ways = WAYS if n <= 64 else [way for way in WAYS if "engine" not in way[1]]
    np.testing.assert_array_equal(
        multiply(name, ", ".join(map(str, operands)), shared, words, c, ways=ways), wanted
    )


def test_integers_may_saturate():
    shared, full = np.zeros((1, SHARED_BYTES), np.uint8), np.full((64, 32), 255, np.uint8)
    words = lay_out(shared[0], 0, full, 0) + lay_out(shared[0], B_START, full[:8], 0) + [0] * 5
    c = np.full((1, 64, 8), 2**31 - 5, np.int32)
    for clamp, wanted in [(".satfinite", 2**31 - 1), ("", 255 * 255 * 32 - 5 - 2**31)]:
        assert (
            multiply(f"sync.aligned.m64n8k32{clamp}.s32.u8.u8", "w0, w1, p", shared, words, c) == wanted
        ).all()


@pytest.mark.parametrize("lines", [1, 6])
def test_a_swizzle_may_start_within_its_period(lines):
    """The descriptor's base offset has bits 7 to 9 of the address at which the pattern starts."""
    a, b, c = small("f16", 64, 16), small("f16", 8, 16), small("f32", 1, 64, 8)
    shared = np.zeros((1, SHARED_BYTES), np.uint8)
    words = np.array(lay_out(shared[0], 0, a, 128) + lay_out(shared[0], B_START, b, 128) + [0] * 5)
    words[:4] += [8 * lines, lines << 17] * 2
    shared = np.roll(shared, 128 * lines)
    found = multiply("sync.aligned.m64n8k16.f32.f16.f16", "w0, w1, p, 1, 1, 0, 0", shared, words, c)
    np.testing.assert_array_equal(found, a.astype(float) @ b.T + c)


def test_a_wait_covers_the_whole_warpgroup():
    """The last warp comes late, and the first overwrites B as soon as its own wait is over."""
    shared, ones = np.zeros((1, SHARED_BYTES), np.uint8), np.ones((64, 16), np.float16)
    words = lay_out(shared[0], 0, ones, 0) + lay_out(shared[0], B_START, ones[:8], 0) + [0] * 4
    lines = f"""{DESCRIPTORS} setp.lt.u32 p, t, 96; selp.u32 x4, 1, 3000, p;
        dawdle: ld.volatile.shared.u32 x5, [s]; sub.u32 x4, x4, 1; setp.ne.u32 p, x4, 0; @p bra dawdle;
        wgmma.fence.sync.aligned;
        wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {listed(4, 4)}, w0, w1, 1, 1, 1, 0, 0;
        wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;
        @first st.shared.u32 [s + {B_START}], 0;"""
    found = every_way("sm_90a", lines, shared=shared, words=words, threads=128)[1]
    assert (found[..., 4:].view(np.float32) == 16).all()


@pytest.mark.parametrize("gpu", ["H100", "H200"])
@pytest.mark.parametrize(
    ("folder", "factor", "out"), [*RECORDED, ("E4M3", "e4m3", "f32"), ("E5M2", "e5m2", "f32")]
)
def test_recordings(gpu, folder, factor, out):
    """fp8 was recorded from zero. Its f16 sums were recorded with mma.sync, which takes another path."""
    a, b, c, d = recorded(gpu, folder, factor, out)
    shared = np.zeros((8, SHARED_BYTES), np.uint8)
    for block in range(8):
        words = (
            lay_out(shared[block], 0, a[block], 32) + lay_out(shared[block], B_START, b[block], 32) + [0] * 5
        )
    operands = f"w0, w1, {'q' if a.itemsize == 1 else 'p'}, 1, 1" + ", 0, 0" * (a.itemsize == 2)
    name = f"sync.aligned.m64n64k{a.shape[-1]}.{out}.{factor}.{factor}"
    assert diagonals(multiply(name, operands, shared, words, c, ways=WAYS[::2])).tobytes() == d.tobytes()


def test_a_descriptor_beyond_shared_memory_is_a_fault():
    lines = f"""{DESCRIPTORS} wgmma.fence.sync.aligned;
        wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {listed(4, 4)}, w0, w1, 1, 1, 1, 0, 0;
        wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"""
    refused("shared.*(wgmma.mma_async|HGMMA)", "sm_90a", lines, words=[0, 64, 0, 0, 0, 0, 0, 0], threads=128)
