"""Tensor maps and the copies that they steer, against NumPy's slicing."""

import pytest
from package import gpusem, np
from small_kernels import (
    SYNC,
    WAIT,
    every_way,
    expect,
    listed,
    random_bytes,
    refused,
    rng,
    swizzle,
)
from test_clusters import REDUCTIONS, SIGNALS, operands

DONE = "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
SWIZZLES = {0: (0,), 32: (32,), 64: (64,), 128: (128,), "128_atom_32": (128, 32), "128_atom_64": (128, 64)}
START = 384  # of the box in shared memory, where no swizzle's pattern starts


def load(rank, mode="", count=None, more=""):
    """r0 has the bytes to expect, and the coordinates follow."""
    return f"""{expect("r0")} @first cp.async.bulk.tensor.{rank}d.shared::cluster.global{mode}.{SIGNALS}
        [s + {START}], [map, {listed(1, count or rank)}], [bar] {more}; {WAIT}"""


def store(rank, mode="", count=None, name="cp.async"):
    return f"""@first {name}.bulk.tensor.{rank}d.global.shared::cta{mode}.bulk_group
        [map, {listed(1, count or rank)}], [s + {START}]; {DONE}"""


def places(rows, row_bytes, mode=0):
    """Of each byte of a box. A row takes its swizzle's span."""
    span, *atom = SWIZZLES[mode]
    return swizzle(START + np.arange(rows)[:, None] * (span or row_bytes) + np.arange(row_bytes), span, *atom)


def with_box(before, box, mode=0):
    rows = np.ascontiguousarray(box).view(np.uint8).reshape(-1, box.shape[-1] * box.itemsize)
    after = before.copy()
    after[places(*rows.shape, mode)] = rows
    return after


def window(array, corner, box, steps=None, fill=0):
    """A padded copy of the array, and the box's slice of it."""
    padded = np.pad(array, max(box), constant_values=fill)
    steps = steps or [1] * len(box)
    return padded, tuple(
        slice(at + max(box), at + max(box) + n, step) for at, n, step in zip(corner, box, steps, strict=True)
    )


def random_tile(rank, mode):
    dtype = np.dtype(rng.choice(["u4", "u8"] if rank > 3 else ["u1", "u2", "u4", "u8"]))
    unit = 16 // dtype.itemsize
    most = (SWIZZLES[mode][0] or 48) // 16
    box = [
        *map(int, rng.integers(1, 5, rank - 1)),
        unit * int(rng.integers(1, 1 + (most if rank < 4 else 2))),
    ]
    shape = [*rng.integers(2, 5, rank - 1), unit * 3]
    array = random_bytes(*shape[:-1], shape[-1] * dtype.itemsize).view(dtype)
    return array, box, [*map(int, rng.integers(-1, 3, rank - 1)), unit * int(rng.integers(-1, 3))]


@pytest.mark.parametrize("chip", ["sm_90a", "sm_100a", "sm_120a"])
@pytest.mark.parametrize("rank", range(1, 6))
def test_tiles_come_and_go(chip, rank):
    before = random_bytes(2**15 + 1024 if rank == 5 else 9216)
    for mode in list(SWIZZLES)[: 4 if chip == "sm_90a" else 6]:
        array, box, corner = random_tile(rank, mode)
        steps = [*map(int, rng.integers(1, 3, rank - 1)), 1]
        tensor = gpusem.TensorMap(array, box, swizzle=mode, element_strides=steps)
        padded, part = window(array, corner, box, steps)
        words = [padded[part].nbytes, *corner[::-1]]
        found = every_way(chip, load(rank), shared=before, words=words, map=tensor)[0]
        np.testing.assert_array_equal(found[0], with_box(before, padded[part], mode))

        corner = list(map(abs, corner))
        padded, part = window(array, corner, box, steps)
        shape = padded[part].shape
        padded[part] = (
            before[places(int(np.prod(shape[:-1])), box[-1] * array.itemsize, mode)]
            .view(array.dtype)
            .reshape(shape)
        )
        found = every_way(chip, store(rank), shared=before, words=[0, *corner[::-1]], map=tensor)[2]
        np.testing.assert_array_equal(found, padded[(slice(max(box), -max(box)),) * rank])


def loaded(tensor, byte_count, *corner, chip="sm_100a", length=None):
    found = every_way(
        chip, load(len(corner)), shared=np.zeros(2048, np.uint8), words=[byte_count, *corner], map=tensor
    )
    return found[0][0, START:][: length or byte_count]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_what_is_outside_may_be_nan(dtype):
    found = loaded(gpusem.TensorMap(np.ones(13, dtype), [16], fill="nan"), 16 * dtype().itemsize, 0)
    np.testing.assert_array_equal(found.view(dtype), [1] * 13 + [np.nan] * 3)


def test_tf32_is_rounded_as_it_is_loaded():
    array = np.array([1 + 2**-11, 1 + 3 * 2**-11, 1 + 2**-11 + 2**-20, -np.inf], np.float32)
    found = loaded(gpusem.TensorMap(array, [4], type="tf32"), 16, 0)
    assert found.view(np.float32).tolist() == [1, 1 + 2**-9, 1 + 2**-10, -np.inf]


@pytest.mark.parametrize(
    ("name", "bits", "pitch"), [("b4", 4, 8), ("b4_padded", 4, 16), ("b6_padded", 6, 16)]
)
def test_each_16_packed_elements_may_be_padded(name, bits, pitch):
    array = random_bytes(32 * bits)
    found = loaded(gpusem.TensorMap(array, [128], type=name), 16 * bits, 128, length=8 * pitch)
    np.testing.assert_array_equal(found.reshape(8, pitch)[:, : 2 * bits], array[16 * bits :].reshape(8, -1))


def test_six_bit_elements_are_stored_from_bytes():
    before, tensor = random_bytes(1024), gpusem.TensorMap(np.zeros(96, np.uint8), [128], type="b6_padded")
    bits = np.unpackbits(before[START:][:128, None], axis=1, bitorder="little")[:, :6]
    found = every_way("sm_100a", store(1), shared=before, words=[0, 0], map=tensor)[2]
    np.testing.assert_array_equal(found, np.packbits(bits, bitorder="little"))


def test_four_rows_are_gathered_and_scattered():
    array, before, rows = random_bytes(9, 96), random_bytes(1024), [7, 0, 20, 3]
    options = {
        "shared": before,
        "words": [256, 32, *rows],
        "map": gpusem.TensorMap(array, [1, 64], swizzle=64),
    }
    padded = np.pad(array, [(0, 12), (0, 0)])
    found = every_way("sm_100a", load(2, ".tile::gather4", 5), **options)[0]
    np.testing.assert_array_equal(found[0], with_box(before, padded[rows, 32:], 64))
    padded[rows, 32:] = before[places(4, 64, 64)]
    np.testing.assert_array_equal(
        every_way("sm_100a", store(2, ".tile::scatter4", 5), **options)[2], padded[:9]
    )


@pytest.mark.parametrize("chip", ["sm_90a", "sm_100a"])
@pytest.mark.parametrize("sides", [1, 2, 3])
def test_im2col_gives_a_convolutions_columns(chip, sides):
    """A filter of 3, a padding of 1, and a stride of 2 along the width. The column spans two images."""
    images, before = rng.integers(1, 2**16, (3, *[3, 4, 5][-sides:], 16), np.uint16), random_bytes(2048)
    corners, steps = {"lower_corner": [-1] * sides, "upper_corner": [-1] * sides}, [1] * sides + [2, 1]
    tensor = gpusem.TensorMap(
        images, [5 if sides == 1 else 30, 8], element_strides=steps, swizzle=32, **corners
    )
    tap, count = [1, 0, 2][-sides:], 5 if sides == 1 else 30
    padded = np.pad(images, [(0, 0), *[(1, 1)] * sides, (0, 0)])
    views = np.lib.stride_tricks.sliding_window_view(padded, [3] * sides, range(1, sides + 1))
    pixels = views[(..., slice(None, None, 2), slice(8, 16), *tap)].reshape(-1, 8)
    offsets = "".join(f"mov.b16 h{i}, {each};" for i, each in enumerate(tap[::-1]))
    lines = offsets + load(sides + 2, ".im2col", more=", " + listed(0, sides, "h"))
    words = [16 * count, 8, 1, *[-1] * (sides - 1), 0]
    found = every_way(chip, lines, shared=before, words=words, map=tensor)[0]
    np.testing.assert_array_equal(found[0], with_box(before, pixels[1:][:count], 32))


def test_each_thread_has_its_own_coordinates():
    """The machine code loops over the lanes, and takes those with equal operands together."""
    before, array = random_bytes(1024), np.zeros((8, 64), np.uint8)
    corners = np.stack([np.arange(32), np.arange(32) % 4 * 16, np.arange(32) // 8 * 2], -1)
    found = every_way(
        "sm_90a",
        store(2).replace("@first", ""),
        shared=before,
        words=corners,
        map=gpusem.TensorMap(array, [1, 16]),
    )[2]
    array[::2] = np.tile(before[START:][:16], 4)
    np.testing.assert_array_equal(found, array)


def test_im2col_stores_pixels_in_a_row():
    images, before = np.zeros((2, 3, 4, 16), np.uint8), random_bytes(1024)
    tensor = gpusem.TensorMap(images, [9, 16], lower_corner=[0, 0])
    found = every_way(
        "sm_90a", store(4, ".im2col_no_offs"), shared=before, words=[0, 0, 3, 1, 0], map=tensor
    )[2]
    images.reshape(-1, 16)[7:16] = before[places(9, 16)]
    np.testing.assert_array_equal(found, images)


@pytest.mark.parametrize(
    ("name", "types"),
    [("add", "u32 s32 u64 f16 bf16 f32"), ("min", "u32 s32 u64 s64 f16 bf16"), ("max", "u32 s32 s64 f16")]
    + [(name, "u32") for name in ("inc", "dec")]
    + [(name, "u32 u64") for name in ("and", "or", "xor")],
)
def test_reductions_take_their_type_from_the_map(name, types):
    for each in types.split():
        array, box = operands(each, 2, 3, 8)
        shared, lines = (
            with_box(np.zeros(1024, np.uint8), box, 64),
            store(2, "." + name, name="cp.reduce.async"),
        )
        found = every_way(
            "sm_90a", lines, shared=shared, words=[0, 0, 1], map=gpusem.TensorMap(array, [3, 8], swizzle=64)
        )[2]
        np.testing.assert_array_equal(found, [array[0], *REDUCTIONS[name](array[1:], box[:2])])


@pytest.mark.parametrize(
    ("name", "wanted"), [("f32", [3, 0x800001, 0x800000, 1]), ("f32_ftz", [0, 0x800000, 0, 0])]
)
def test_the_type_says_whether_a_reduction_flushes(name, wanted):
    array = np.uint32([1, 0x800000, 0x400000, 0x800001]).view(np.float32)
    shared = with_box(np.zeros(1024, np.uint8), np.uint32([[2, 1, 0x400000, 0x80800000]]))
    tensor = gpusem.TensorMap(array, [4], type=name)
    found = every_way(
        "sm_90a", store(1, ".add", name="cp.reduce.async"), shared=shared, words=[0, 0], map=tensor
    )[2]
    assert found.view(np.uint32).tolist() == wanted


@pytest.mark.parametrize(("chip", "group"), [("sm_90a", ""), ("sm_100a", ""), ("sm_100a", ".cta_group::2")])
def test_a_multicast_of_a_tile(chip, group):
    """With a pair, only its even block's mbarrier is told, for both."""
    array = random_bytes(4, 32)
    lines = f"""{expect("r0")} setp.eq.and.u32 q, rank, 0, first; mov.b16 h0, 0b0111;
        @q cp.async.bulk.tensor.2d.shared::cluster.global.{SIGNALS}.multicast::cluster{group}
            [s], [map, {{0, 0}}], [bar], h0;
        {WAIT}"""
    words = np.reshape([256, 0, 128, 0] if group else [128, 128, 128, 0], (4, 1, 1))
    found = every_way(
        chip,
        lines,
        shared=np.zeros((4, 128), np.uint8),
        words=words,
        map=gpusem.TensorMap(array, [4, 32]),
        blocks=4,
    )
    np.testing.assert_array_equal(found[0], [array.ravel()] * 3 + [[0] * 128])


@pytest.mark.parametrize("chip", ["sm_90a", "sm_100a"])
def test_the_encoder_agrees_with_what_ptxas_makes_of_replace(chip):
    shape, box, steps = [3, 2**31 + 1, 70000, 5, 64], [3, 256, 2, 7, 8], [8, 1, 3, 2, 1]
    strides = [2**39 + 48, 2**36 + 32, 4096, 512, 4]
    options = {"shape": shape, "strides": strides, "element_strides": steps, "fill": "nan"}
    is_new = chip == "sm_100a"
    tensor = gpusem.TensorMap(
        np.zeros(4, np.float32), box, type="tf32", swizzle="128_atom_64" if is_new else 64, **options
    )
    fields = [
        ("global_address", 64, 0x123456789AB0),
        ("rank", 32, 4),
        ("elemtype", 32, 11),
        ("fill_mode", 32, 1),
    ]
    fields += [("swizzle_mode", 32, 2 + is_new), ("interleave_layout", 32, 0)] + [
        ("swizzle_atomicity", 32, 3)
    ] * is_new
    for name, bits, values in [
        ("global_dim", 32, shape),
        ("box_dim", 32, box),
        ("element_stride", 32, steps),
        ("global_stride", 64, strides[:-1]),
    ]:
        fields += [(name, bits, f"{i}, {value}") for i, value in enumerate(values[::-1])]
    lines = "".join(
        f"tensormap.replace.tile.{name}.shared::cta.b1024.b{bits} [s], {value};"
        for name, bits, value in fields
    )
    lines += f"""{SYNC} tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned
        [g], [s], 128;"""
    found = every_way(chip, lines, shared=np.zeros(128, np.uint8), g=np.ones(128, np.uint8))[2]
    wanted = bytearray(tensor.encode(0x123456789AB0)[:64])
    wanted[10] &= ~0x20  # the driver's hint that the tensor is large
    assert found.tobytes() == wanted + bytes(64)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"box": [4, 257]}, "sides from 1 to 256"),
        ({"box": [0, 8]}, "sides from 1 to 256"),
        ({"box": [4, 4]}, "multiple of 16 bytes"),
        ({"box": [4, 24], "swizzle": 32}, "no longer than its swizzle"),
        ({"strides": [72, 2]}, "strides"),
        ({"strides": [2**40, 2]}, "strides"),
        ({"shape": [2**32 + 1, 8]}, "sizes"),
        ({"element_strides": [9, 1]}, "element strides"),
        ({"fill": "nan"}, "floats"),
        ({"interleave": 16}, "rank of 3"),
        ({"lower_corner": []}, "rank of 3"),
        ({"type": "b4_padded"}, "128"),
    ],
)
def test_the_encoder_refuses_what_the_driver_does(options, message):
    with pytest.raises(gpusem.Error, match=message):
        gpusem.TensorMap(np.zeros((8, 32), np.uint16), **{"box": [4, 8]} | options)


def test_misuse_names_the_instruction_and_the_field():
    array = np.zeros((4, 4, 32), np.uint8)
    flat = gpusem.TensorMap(array[0], [4, 32])
    for lines, tensor, words, message in [
        (load(2), b"\xff" * 128, [128, 0, 0], "tensor map's element type"),
        (load(3), flat, [128, 0, 0, 0], "rank"),
        (load(2), flat, [128, 4, 0], "first coordinate"),
        (store(2), flat, [0, 0, -1], "negative"),
        (
            store(2, ".inc", name="cp.reduce.async"),
            flat,
            [0, 0, 0],
            "element type does not have that reduction",
        ),
        (
            load(3),
            gpusem.TensorMap(array, [2, 2, 16], interleave=16),
            [64, 0, 0, 0],
            "(unsupported|cannot).*interleaved",
        ),
        (load(2), gpusem.TensorMap(array[0], [4, 32], shape=[2**20, 32]), [128, 0, 4000], "no memory at"),
    ]:
        refused(
            "(?=.*(bulk.tensor|UTMA)).*" + message,
            "sm_90a",
            lines,
            shared=np.zeros(1024, np.uint8),
            words=words,
            map=tensor,
        )
