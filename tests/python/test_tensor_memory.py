"""tcgen05: moves to and from tensor memory, and its multiplications, against NumPy and against recordings.

The manual only draws most layouts. Those here are written as CUTLASS's traits have them."""

import pytest
from factors import (
    B_START,
    DESCRIPTORS,
    DTYPES,
    RECORDED,
    SHARED_BYTES,
    diagonals,
    lay_out,
    offsets,
    packed,
    recorded,
    small,
    spread,
)
from package import ml_dtypes, np
from small_kernels import SYNC, WAIT, WAYS, every_way, listed, random_bytes, refused, rng

COLUMNS, FIRST = 128, 16  # the words before FIRST are the test's own
A_COLUMN, METADATA_COLUMN, SCALE_COLUMNS = 64, 80, (96, 112)
FENCED = f"tcgen05.fence::before_thread_sync; {SYNC} tcgen05.fence::after_thread_sync;"


def framed(lines, group=1):
    """`base` is the address of 128 columns, which the words from FIRST fill. `own` has the warp's lanes."""
    return f""".reg .b32 base, own; .reg .pred leads; .shared .b32 slot; setp.lt.u32 leads, t, 32;
        @leads tcgen05.alloc.cta_group::{group}.sync.aligned.shared::cta.b32 [slot], {COLUMNS};
        {FENCED} ld.shared.u32 base, [slot]; and.b32 own, t, 96; mad.lo.u32 own, own, 0x10000, base;
        tcgen05.st.sync.aligned.32x32b.x{COLUMNS}.b32 [own], {listed(FIRST, COLUMNS)};
        tcgen05.wait::st.sync.aligned; {FENCED}
        {lines}
        {FENCED} tcgen05.ld.sync.aligned.32x32b.x{COLUMNS}.b32 {listed(FIRST, COLUMNS)}, [own];
        tcgen05.wait::ld.sync.aligned; {FENCED}
        @leads tcgen05.dealloc.cta_group::{group}.sync.aligned.b32 base, {COLUMNS};
        @leads tcgen05.relinquish_alloc_permit.cta_group::{group}.sync.aligned;"""


def issued(line, group=1, before=""):
    """One thread of the CTA group issues it, and all wait for it."""
    commit = f"tcgen05.commit.cta_group::{group}.mbarrier::arrive::one.shared::cluster"
    commit += ".b64 [bar]" if group == 1 else ".multicast::cluster.b64 [bar], h0"
    return f"""{DESCRIPTORS} add.u32 x4, base, {A_COLUMN}; add.u32 x5, base, {METADATA_COLUMN};
        add.u32 x6, base, {SCALE_COLUMNS[0]}; add.u32 x7, base, {SCALE_COLUMNS[1]}; mov.b64 w2, {{r6, r7}};
        mov.b16 h0, 3; setp.ne.u32 p, r5, 0; setp.eq.and.u32 q, rank, 0, first;
        {before} @q {line}; @q {commit}; {WAIT}"""


def words_of(memory, own):
    own = np.pad(np.asarray(own, np.uint32), [(0, 0)] * (np.ndim(own) - 1) + [(0, FIRST - np.shape(own)[-1])])
    return np.concatenate([np.broadcast_to(own, (len(memory), 128, FIRST)), memory], -1)


def run(lines, memory, own=(0,), group=1, chip="sm_100a", **options):
    """Returns tensor memory, and the test's own words."""
    found = every_way(
        chip,
        framed(lines, group),
        words=words_of(memory, own),
        blocks=len(memory),
        threads=128,
        cluster=group,
        **options,
    )[1]
    return found[..., FIRST:], found[..., :FIRST]


def random_memory(blocks=1):
    return rng.integers(0, 2**32, (blocks, 128, COLUMNS), np.uint32)


# For the threads and then for four registers, in words, as a lane is 128 of them.
SHAPES = {
    "32x32b.x4": (([32], [128]), ([4], [1])),
    "16x64b.x4": (([2, 2, 8], [1024, 1, 128]), ([4], [2])),
    "16x128b.x2": (([4, 8], [1, 128]), ([2, 2], [1024, 4])),
    "16x256b.x1": (([4, 8], [2, 128]), ([2, 2], [1, 1024])),
    "16x32bx2.x4": (([16, 2], [128, 10]), ([4], [1])),
}


@pytest.mark.parametrize("packs", [False, True], ids=["words", "halves"])
@pytest.mark.parametrize("shape", SHAPES)
def test_loads_and_stores(shape, packs):
    lane, half = 16 * shape.startswith("16"), f", {10 << packs}" * ("bx2" in shape)
    lines = f"""add.u32 x1, own, {lane << 16 | 3}; add.u32 x2, own, 64;
        tcgen05.ld.sync.aligned.{shape}{".pack::16b" * packs}.b32 {listed(0, 4)}, [x1]{half};
        tcgen05.st.sync.aligned.{shape}{".unpack::16b" * packs}.b32 [x2]{half}, {listed(4, 4)};
        tcgen05.wait::ld.sync.aligned; tcgen05.wait::st.sync.aligned;"""
    memory, own = random_memory(), rng.integers(0, 2**32, (128, 8), np.uint32)
    after, found = run(lines, memory, own)
    threads, registers = (offsets(*mode) for mode in SHAPES[shape])
    lanes, columns = np.divmod((np.arange(4)[:, None] * 32 * 128 + threads).reshape(128, 1) + registers, 128)
    halves = memory[0].view(np.uint16)
    for part in range(2):
        where = 4 * columns + 2 * part if packs else 2 * columns + part
        np.testing.assert_array_equal(
            found[0, :, :4] >> 16 * part & 0xFFFF, halves[lanes + lane, where + 2 * 3]
        )
        halves[lanes, where + 2 * 64] = own[:, 4:] >> 16 * part
        if packs:
            halves[lanes, where + 2 * 64 + 1] = 0
    np.testing.assert_array_equal(after, memory)


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("max.s32", lambda x: x.view(np.int32).max(-1)),
        ("min.u32", lambda x: x.min(-1)),
        ("min.abs.f32", lambda x: abs(x.view(np.float32)).min(-1)),
    ],
)
def test_a_load_may_reduce(name, wanted):
    memory = rng.standard_normal((1, 128, COLUMNS), np.float32).view(np.uint32)
    lines = f"tcgen05.ld.red.sync.aligned.32x32b.x8.{name} {listed(0, 8)}, r8, [own];"
    lines += "tcgen05.wait::ld.sync.aligned;"
    found = run(lines, memory, chip="sm_103a")[1]
    assert (
        found[..., :8].tobytes() + found[..., 8].tobytes()
        == memory[..., :8].tobytes() + wanted(memory[..., :8]).tobytes()
    )


LANES = np.arange(128)
COPIES = {
    "128x256b": (LANES, LANES),
    "128x128b": (LANES, LANES),
    "4x256b": (LANES[::32], LANES[:4]),
    "32x128b.warpx4": (LANES, LANES % 32),
    "64x128b.warpx2::02_13": (LANES, LANES % 64),
    "64x128b.warpx2::01_23": (LANES, LANES // 64 * 32 + LANES % 32),
}


@pytest.mark.parametrize(
    ("shape", "group", "bits"),
    [(shape, 1, 8) for shape in COPIES] + [("128x256b", 2, 8), ("128x256b", 1, 6), ("32x128b.warpx4", 1, 4)],
)
def test_copies_from_shared_memory(shape, group, bits):
    (lanes, lines), length = COPIES[shape], 32 if "256b" in shape else 16
    memory, shared, codes = (
        random_memory(group),
        random_bytes(group, B_START),
        random_bytes(group, 128, length) >> 8 - bits,
    )
    for block in range(group):
        words = lay_out(shared[block], 0, padded(codes[block], bits), 64)
    unpacks = {8: "", 6: ".b8x16.b6x16_p32", 4: ".b8x16.b4x16_p64"}[bits]
    line = f"tcgen05.cp.cta_group::{group}.{shape}{unpacks} [x4], w0"
    after = run(issued(line, group), memory, words, group, shared=shared)[0]
    memory[:, lanes, A_COLUMN : A_COLUMN + length // 4] = (
        (codes[:, lines] << 2 * (bits == 4)).copy().view(np.uint32)
    )
    np.testing.assert_array_equal(after, memory)


def shift(memory):
    quarters = memory.reshape(4, 32, COLUMNS)[..., A_COLUMN : A_COLUMN + 8]
    quarters[:, :31] = quarters[:, 1:].copy()


def test_a_shift():
    memory = random_memory()
    after = run(issued("tcgen05.shift.cta_group::1.down [x4]"), memory)[0]
    shift(memory)
    np.testing.assert_array_equal(after, memory)


def padded(codes, bits):
    """Each 16 elements are packed at the start of 16 bytes."""
    groups = packed(codes.reshape(len(codes), -1, 16), bits)
    return np.pad(groups, [(0, 0), (0, 0), (0, 16 - 2 * bits)]).reshape(len(codes), -1)


CODES = {
    "f16": 0,
    "bf16": 1,
    "tf32": 2,
    "e4m3": 0,
    "e5m2": 1,
    "e2m3": 3,
    "e3m2": 4,
    "e2m1": 5,
    "u8": 0,
    "s8": 1,
}
BITS = {"e2m3": 6, "e3m2": 6, "e2m1": 4}


def descriptor(out, left, right, m, n):
    return (
        ["f16", "f32", "s32"].index(out) << 4
        | CODES[left] << 7
        | CODES[right] << 10
        | n >> 3 << 17
        | m >> 4 << 24
    )


def sum_places(m, n, group, shares_columns):
    """The block, lane and column of each element of D."""
    (blocks, rows), columns = np.divmod(np.arange(m)[:, None], m // group), np.arange(n)
    if m // group == 64 and not shares_columns:
        return np.broadcast_arrays(blocks, rows // 16 * 32 + rows % 16, columns)
    parts, columns = np.divmod(columns, n * m // group // 128)
    return np.broadcast_arrays(blocks, rows + parts * m // group, columns)


def as_words(sums):
    return sums.view(f"u{sums.itemsize}").astype(np.uint32)


def write_metadata(memory, blocks, lanes, nibbles, column):
    halves = packed(nibbles, 4).view(np.uint16)
    if halves.shape[1] == 2:
        halves = halves.reshape(-1, 2, 8, 2).transpose(0, 3, 2, 1).reshape(-1, 2).copy()
    words = halves.view(np.uint32)
    memory[blocks, lanes, column : column + words.shape[1]] = words[:, None]


def write_scales(memory, column, scales, first_byte):
    """Every quarter has all lines."""
    lines, places = np.arange(len(scales))[:, None], first_byte + np.arange(scales.shape[1])
    columns = column + lines // 32 + places // 4 * 4
    memory.view(np.uint8).reshape(4, 32, COLUMNS, 4)[:, lines % 32, columns, places % 4] = scales.view(
        np.uint8
    )


def lay_out_wrapped(shared, start, rows):
    """Rows of 48 bytes, of which 32 end one tile's lines and 16 begin another's. The descriptor has the
    second tile's address (the manual's 9.7.16.3.1.2)."""
    second = start + 4096
    words = lay_out(shared, start, rows[:, :32], 128)
    lay_out(shared, second, np.pad(rows[:, 32:], [(0, 0), (0, 112)]), 128)
    return [words[0] | second << 12, words[1] | 1 << 20]


@pytest.mark.parametrize(
    ("kind", "types", "m", "n", "features"),
    [
        ("f16", "f32.f16.f16", 128, 64, ""),
        ("f16", "f16.f16.f16", 64, 24, "negated"),
        ("f16", "f32.bf16.bf16", 128, 8, "transposed fresh"),
        ("f16", "f32.f16.f16", 128, 16, "masked halved"),
        ("f16", "f32.f16.f16", 128, 16, "a_tmem ashift"),
        ("f16", "f32.f16.f16", 64, 16, "a_tmem sparse"),
        ("f16", "f32.bf16.bf16", 128, 16, "sparse transposed"),
        ("f16", "f32.f16.f16", 128, 16, "sparse second"),
        ("f16", "f32.f16.f16", 64, 16, "upper"),
        ("f16", "f32.f16.f16", 64, 16, "upper a_tmem sparse"),
        ("tf32", "f32.tf32.tf32", 128, 32, "transposed negated"),
        ("tf32", "f32.tf32.tf32", 64, 8, "sparse"),
        ("f8f6f4", "f32.e4m3.e5m2", 128, 32, "transposed"),
        ("f8f6f4", "f16.e2m3.e2m1", 64, 16, "negated"),
        ("f8f6f4", "f32.e2m1.e3m2", 128, 16, "a_tmem negated"),
        ("f8f6f4", "f32.e5m2.e2m1", 128, 16, "sparse"),
        ("i8", "s32.u8.s8", 128, 48, ""),
        ("i8", "s32.s8.u8", 64, 8, "sparse a_tmem"),
        ("f16", "f32.f16.f16", 256, 32, "pair"),
        ("f16", "f32.f16.f16", 256, 32, "pair masked"),
        ("f16", "f32.f16.f16", 128, 64, "pair a_tmem"),
        ("f8f6f4", "f32.e4m3.e4m3", 128, 32, "pair sparse"),
        ("f16", "f32.f16.f16", 128, 64, "ws zeroed"),
        ("tf32", "f32.tf32.tf32", 64, 64, "ws a_tmem"),
        ("i8", "s32.s8.s8", 32, 128, "ws zeroed"),
        ("f16", "f32.f16.f16", 32, 64, "ws sparse"),
        ("mxf8f6f4.block_scale.scale_vec::1X", "f32.e4m3.e2m1", 128, 64, ""),
        ("mxf8f6f4.block_scale", "f32.e3m2.e5m2", 256, 64, "pair"),
        ("mxf8f6f4.block_scale", "f32.e4m3.e4m3", 128, 16, "sparse a_tmem"),
        ("mxf4.block_scale", "f32.e2m1.e2m1", 128, 40, "negated"),
        ("mxf4.block_scale", "f32.e2m1.e2m1", 128, 16, "sparse"),
        ("mxf4nvf4.block_scale.block16", "f32.e2m1.e2m1", 128, 16, "a_tmem"),
        ("mxf4nvf4.block_scale.scale_vec::4X", "f32.e2m1.e2m1", 256, 32, "pair ue4m3"),
        ("mxf4nvf4.block_scale.block16", "f32.e2m1.e2m1", 128, 16, "k96 ue4m3"),
        ("mxf4nvf4.block_scale.block16", "f32.e2m1.e2m1", 128, 16, "k96 wrapped"),
    ],
)
def test_multiplications(kind, types, m, n, features):
    has, (out, left, right) = features.split().__contains__, types.split(".")
    group, is_fp4, width = 1 + has("pair"), kind.startswith("mxf4"), np.dtype(DTYPES[left]).itemsize
    k = (96 if has("k96") else 64 if is_fp4 else 32 // width) << has("sparse")
    memory, shared = random_memory(group), random_bytes(group, SHARED_BYTES)
    blocks, lanes, columns = sum_places(m, n, group, has("ws") or (has("pair") and not has("sparse")))
    lanes = lanes + 16 * has("upper")
    stored, b, c = (
        small(left, m, k >> has("sparse")),
        small(right, n + 2 * has("zeroed"), k),
        small(out, m, n),
    )
    memory[blocks, lanes, columns] = as_words(c)
    a = stored
    if has("sparse"):
        a, nibbles = spread(stored, 2 if is_fp4 else 0.5 if width == 4 else 1)
        write_metadata(memory, blocks, lanes, nibbles, METADATA_COLUMN + has("second"))

    def in_shared(matrix, name):
        return packed(matrix, 4) if is_fp4 else padded(matrix, BITS[name]) if name in BITS else matrix

    for block, (rows, lines) in enumerate(zip(np.split(stored, group), np.split(b, group), strict=True)):
        span = 128 if has("transposed") else [0, 64, 128][n % 3]
        words = lay_out(shared[block], 0, in_shared(rows, left), span, has("transposed"))
        words += lay_out(shared[block], B_START, in_shared(lines, right), span, has("transposed"))
    if has("wrapped"):
        words[2:] = lay_out_wrapped(shared[0], B_START, packed(b, 4))
    if has("a_tmem"):
        rows = packed(stored, 4) if is_fp4 else stored.view(np.uint8) << 2 * (left == "e2m1")
        memory[blocks, lanes, A_COLUMN : A_COLUMN + 8] = rows.view(np.uint32)[:, None]
    words[1] |= 1 << 14
    words[3] |= 1 << 14
    a, b = a.astype(float), b.astype(float)

    bits = descriptor(out, left, right, m, n)
    d_at, a_at, metadata_at = (f"[{name} + {has('upper') << 20}]" for name in ("base", "x4", "x5"))
    operands = [d_at, a_at if has("a_tmem") else "w0", "w1", *[metadata_at] * has("sparse"), "r4"]
    if "block_scale" in kind:
        size = (16 if "16" in kind or "4X" in kind else 32) << has("sparse")
        dtype = ml_dtypes.float8_e4m3fn if has("ue4m3") else ml_dtypes.float8_e8m0fnu
        scales = [rng.uniform(0.5, 4, (count, k // size)).astype(dtype) for count in (m, n)]
        ids = {1: (3, 1), 2: (0, 2), 4: (0, 0), 6: (2, 0)}[k // size]
        for block in range(group):
            write_scales(memory[block], SCALE_COLUMNS[0], np.split(scales[0], group)[block], ids[0])
            write_scales(memory[block], SCALE_COLUMNS[1], scales[1], ids[1])
        a, b = (x * scale.astype(float).repeat(size, 1) for x, scale in zip((a, b), scales, strict=True))
        bits = (1 << 7 | 1 << 10 if is_fp4 else bits & 0x1F80) | n >> 3 << 17 | m >> 7 << 27
        bits |= ids[0] << 29 | ids[1] << 4 | (not has("ue4m3")) << 23 | has("k96") << 31
        operands += ["[x6]", "[x7]"]
    bits |= has("second") | has("sparse") << 2 | has("negated") << 13 | has("transposed") * 3 << 15
    if has("zeroed"):
        # The manual's fourth example, whose first mask also serves M = 128.
        masks = ["1110000", "1100001", "0011100", "0001110"][: 128 // m]
        b = b[2:] * np.array(
            [np.resize([each == "0" for each in mask], n // len(masks)) for mask in masks]
        ).reshape(n, 1)
    disabled = rng.integers(0, 2, m) * has("masked")
    operands += (
        [listed(8, 4 * group)] * has("masked") + ["p"] + ["2"] * has("halved") + ["w2"] * has("zeroed")
    )
    words += [bits, not has("fresh"), 0x01020100, 2 << 24 | 3 << 16 | 2 << 8 | 0x83]
    words += list(np.packbits(disabled, bitorder="little").view(np.uint32))
    line = f"tcgen05.mma{'.ws' * has('ws')}{'.sp' * has('sparse')}.cta_group::{group}"
    line += f".kind::{kind}{'.ashift' * has('ashift')} "
    chip = "sm_103a" if has("k96") else "sm_100a"
    to_absolute = "mad.lo.u32 x3, x1, 0x10000, x3; mov.b64 w1, {x3, r3};" * has("wrapped")
    after = run(
        issued(line + ", ".join(operands), group, to_absolute), memory, words, group, chip, shared=shared
    )[0]

    d = a @ b.T * (-1 if has("negated") else 1) + c / (4 if has("halved") else 1) * (not has("fresh"))
    memory[blocks, lanes, columns] = as_words(np.where(disabled[:, None], c, d + 0.0).astype(c.dtype))
    if has("ashift"):
        shift(memory)
    np.testing.assert_array_equal(after, memory)


PLAIN = issued("tcgen05.mma.cta_group::1.kind::f16 [base], w0, w1, r4, p")


def added(c, bits, line=PLAIN, factor=0):
    """D of 128 by 8, where every byte of A and B is `factor`."""
    memory, shared = random_memory(), np.full((1, SHARED_BYTES), factor, np.uint8)
    memory[0, :, :8] = c
    words = lay_out(shared[0], 0, np.full((128, 32), factor, np.uint8), 32) * 2
    return run(line, memory, [*words, bits, 1], shared=shared)[0][0, :, :8]


def test_the_descriptor_says_whether_integers_saturate():
    line, bits = PLAIN.replace("kind::f16", "kind::i8"), descriptor("s32", "u8", "u8", 128, 8)
    assert (added(2**31 - 5, bits | 1 << 3, line, 255) == 2**31 - 1).all()
    assert (added(2**31 - 5, bits, line, 255) == 2**31 - 5 + 255 * 255 * 32).all()


def test_scaling_d_may_give_subnormals():
    c = np.ldexp(np.float32([1, -1.5, 1.25, 1, -1, 1, 1, 0]), [-126, -126, -125, -124, -123, -127, -140, 0])
    found = added(as_words(c), descriptor("f32", "f16", "f16", 128, 8), PLAIN.replace("r4, p", "r4, p, 3"))
    assert (found == as_words(c / 8)).all()


@pytest.mark.parametrize(("folder", "factor", "out"), RECORDED)
def test_recordings(folder, factor, out):
    """fp8 was recorded with mma.sync, which on a B200 widens it to f16 first."""
    a, b, c, d = recorded("B200", folder, factor, out)
    memory, shared = random_memory(8), np.zeros((8, SHARED_BYTES), np.uint8)
    _, lanes, columns = sum_places(64, 64, 1, False)
    memory[:, lanes, columns] = as_words(c.copy())
    for block in range(8):
        words = lay_out(shared[block], 0, a[block], 32) + lay_out(shared[block], B_START, b[block], 32)
    lines = PLAIN.replace("kind::f16", "kind::tf32") if factor == "tf32" else PLAIN
    after = run(
        lines, memory, [*words, descriptor(out, factor, factor, 64, 64), 1], shared=shared, ways=WAYS[::2]
    )[0]
    assert diagonals(after[:, lanes, columns]).tolist() == as_words(d.copy()).tolist()


@pytest.mark.parametrize(
    ("high", "bits", "message"),
    [
        (0, descriptor("f32", "f16", "f16", 96, 8), "descriptor's M"),
        (0, descriptor("f32", "f16", "f16", 128, 0), "descriptor's N"),
        (0, descriptor("f32", "f16", "bf16", 128, 8), "types of A, B and D"),
        (0, descriptor("f32", "f16", "f16", 128, 136), "not allocated"),
        (3 << 29, descriptor("f32", "f16", "f16", 128, 8), "swizzle mode is reserved"),
        (1 << 29, descriptor("f32", "f16", "f16", 128, 8), "unsupported.*K-major"),
    ],
)
def test_a_bad_descriptor_is_named(high, bits, message):
    words = words_of(random_memory(), [0, high, 0, 0, bits])
    options = {"shared": np.zeros(1024, np.uint8), "words": words, "threads": 128}
    refused("(?=.*(tcgen05.mma|UTCHMMA)).*" + message, "sm_100a", framed(PLAIN), **options)


def test_tensor_memory_has_to_be_allocated_and_freed():
    load = "tcgen05.ld.sync.aligned.32x32b.x1.b32 {r0}, [r0]; tcgen05.wait::ld.sync.aligned;"
    refused("not allocated.*(tcgen05.ld|LDTM)", "sm_100a", load)
    allocate = "tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [s], 512;"
    refused("tensor memory", "sm_100a", allocate, ways=WAYS[:2])
    refused("deadlock.*tcgen05.alloc", "sm_100a", allocate * 2, ways=WAYS[:2])
    relinquish = "tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned;"
    refused("relinquished", "sm_100a", relinquish + allocate, ways=WAYS[:2])


def test_allocations_are_aligned_to_their_sizes():
    """ptxas's code asks for the first aligned place that is free, and the PTX has to get the same."""
    sizes = [32, 128, 64, 32, 256]
    lines = "".join(
        f"""tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [s], {size};
        {FENCED} ld.shared.u32 r{i}, [s]; {SYNC}"""
        for i, size in enumerate(sizes)
    )
    lines += "".join(
        f"tcgen05.dealloc.cta_group::1.sync.aligned.b32 r{i}, {size};" for i, size in enumerate(sizes)
    )
    assert (every_way("sm_100a", lines, words=[0] * 5)[1] == [0, 128, 64, 32, 256]).all()


@pytest.mark.parametrize("chip", ["sm_100a", "sm_120a"])
def test_matrices_of_bytes(chip):
    """Each lane names a row of 16 bytes."""
    lines = """mad.lo.u32 x1, t, 16, s;
        ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8 {r0, r1}, [x1];
        ldmatrix.sync.aligned.m8n16.x1.shared.b8x16.b4x16_p64 {r2}, [x1];
        ldmatrix.sync.aligned.m8n16.x1.shared.b8x16.b6x16_p32 {r3}, [x1];
        stmatrix.sync.aligned.m16n8.x1.trans.shared.b8 [x1 + 256], {r0};"""
    rows = random_bytes(24, 16)
    shared, words, _ = every_way(chip, lines, shared=rows, words=[0] * 4)
    found = [words[0, :, i].copy().view(np.uint8).reshape(8, 16) for i in range(4)]
    np.testing.assert_array_equal(np.vstack(found[:2]), rows[:16].T)
    np.testing.assert_array_equal(packed(found[2], 4), rows[:8, :8])
    np.testing.assert_array_equal(packed(found[3], 6), rows[:8, :12])
    np.testing.assert_array_equal(
        shared[0, 256:].reshape(4, 2, 2, 8), found[0].reshape(8, 4, 2, 2).transpose(1, 3, 2, 0)
    )
