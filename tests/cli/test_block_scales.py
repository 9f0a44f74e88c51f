"""MXFP8, MXFP4 and NVFP4 against their rules in exact fractions."""

import functools
import re

import matrices
import pytest
from matrices import SCALE_A, A, B, C, D
from scaled_products import Product
from support import NATIVE, REFERENCE, Target, library, needs_reference

MMA = "mma.sync.aligned"
SPARSE = "mma.sp::ordered_metadata.sync.aligned"
# With the k that share a scale.
FORMS = {
    f"{MMA}.m16n8k32.row.col.kind::mxf8f6f4.block_scale.f32.e4m3.e5m2.f32.ue8m0": 32,
    f"{MMA}.m16n8k32.row.col.kind::mxf8f6f4.block_scale.scale_vec::1X.f32.e2m1.e3m2.f32.ue8m0": 32,
    f"{MMA}.m16n8k64.row.col.kind::mxf4.block_scale.f32.e2m1.e2m1.f32.ue8m0": 32,
    f"{MMA}.m16n8k64.row.col.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue4m3": 16,
    f"{SPARSE}.m16n8k64.row.col.kind::mxf8f6f4.block_scale.f32.e2m3.e4m3.f32.ue8m0": 64,
    f"{SPARSE}.m16n8k128.row.col.kind::mxf4.block_scale.f32.e2m1.e2m1.f32.ue8m0": 64,
    f"{SPARSE}.m16n8k128.row.col.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue4m3": 32,
}
MXFP8, _, MXFP4, NVFP4, *_ = FORMS


@pytest.fixture(params=[NATIVE, REFERENCE], ids=["native", "reference"])
def engine(request):
    if request.param == REFERENCE:
        needs_reference()
    return request.param


@functools.cache
def product_for(spelling, rows, columns, steps, more=0):
    *_, a_type, b_type, _, scale_type = spelling.split(".")
    k = int(re.search(r"n8k(\d+)", spelling)[1])
    types = a_type, b_type, scale_type.replace("ue4", "e4")
    return Product(types, k, FORMS[spelling], ".sp" in spelling, (rows, columns, steps * k + more))


@pytest.mark.parametrize("spelling", FORMS)
def test_plain_matrices(spelling, engine):
    insn, of = Target("sm_120a").parse(spelling), product_for(spelling, 9, 2, 1, 40)
    assert matrices.fragment(insn, SCALE_A).columns == of.k // of.block
    found = matrices.multiply(insn, engine, of.a, of.b, of.c, scales=(of.scale_a, of.scale_b))
    assert found == of.expected


def to_registers(insn, role, values):
    count = matrices.fragment(insn, role).elements
    bits = 32 if role >= C else 4 if "mxf4" in insn.text else 8
    # An e2m1 that has a byte to itself is in the middle of it.
    shift = 2 * (library().gpusem_type_name(matrices.fragment(insn, role).type) == b"e2m1p4x4")
    places = [[matrices.place(insn, role, lane, e)[1:] for e in range(count)] for lane in range(32)]
    lanes = [sum(values[i][j] << e * bits + shift for e, (i, j) in enumerate(own)) for own in places]
    return [[each >> at & 0xFFFFFFFF for each in lanes] for at in range(0, count * bits, 32)]


@pytest.mark.parametrize("spelling", FORMS)
def test_the_selectors_find_the_scales_in_a_warp(spelling, engine):
    """PTX 9.7.14.3: a pair of lanes in each quad has A's, for rows 8 apart, and one lane has B's."""
    insn, of = Target("sm_120a").parse(spelling), product_for(spelling, 16, 8, 1)
    stored = [[row[k] for k in of.kept] for row in of.a]
    registers = [*to_registers(insn, A, stored), *to_registers(insn, B, of.b), *to_registers(insn, C, of.c)]
    registers += [[0x44444444] * 32] * (".sp" in spelling)
    count, expected = of.k // of.block, to_registers(insn, D, of.expected)
    for byte_a, thread_a, byte_b, thread_b in [(0, 0, 4 - count, 3), (4 - count, 1, 0, 1)]:
        words_a, words_b = [0xFFFFFFFF] * 32, [0xFFFFFFFF] * 32
        for row, scales in enumerate(of.scale_a):
            words_a[row % 8 * 4 + 2 * thread_a + row // 8] = int.from_bytes(scales, "little") << 8 * byte_a
        for column, scales in enumerate(zip(*of.scale_b, strict=True)):
            words_b[4 * column + thread_b] = int.from_bytes(scales, "little") << 8 * byte_b
        scales = [words_a, [byte_a] * 32, [thread_a] * 32, words_b, [byte_b] * 32, [thread_b] * 32]
        assert matrices.run_warp(insn, engine, registers + scales) == expected


@pytest.mark.parametrize(
    ("spelling", "factors", "scale_a", "scale_b", "byte", "c", "d", "is_guaranteed"),
    [
        # 32 products of 1 and 0.5, or 64 of 1 and 1.
        (MXFP8, 0x38, 128, 125, 3, 0x3F800000, 0x41100000, True),
        (MXFP8, 0x38, 127, 127, 4, 0, 0x41800000, False),
        (MXFP8, 0x38, 127, 101, 0, 0x3F800000, 0x3F800000, False),  # each product is cut off
        (MXFP8, 0x38, 254, 254, 0, 0, 0x7F800000, False),
        (MXFP8, 0x00, 255, 127, 0, 0, 0x7FFFFFFF, False),
        (MXFP4, 0x22, 0, 254, 2, 0, 0x42800000, True),
        (MXFP4, 0x22, 127, 127, 1, 0, 0x42800000, False),
        (MXFP4, 0x22, 127, 98, 0, 0x3F800000, 0x3F800001, False),  # here they add up first
        (MXFP4, 0x22, 254, 254, 0, 0, 0x7F800000, False),
        (MXFP4, 0x22, 127, 127, 0, 0xFF800000, 0xFF800000, False),
        (NVFP4, 0x22, 0x3C, 0xBC, 0, 0, 0x43100000, True),  # ue4m3 has no sign
        (NVFP4, 0x00, 0x38, 0x7F, 0, 0, 0x7FFFFFFF, False),
    ],
)
def test_special_values_and_what_is_guaranteed(
    engine, spelling, factors, scale_a, scale_b, byte, c, d, is_guaranteed
):
    insn, word = Target("sm_120a").parse(spelling), 0x01010101
    words = [factors * word] * 6 + [c] * 4 + [scale_a * word, byte, 0, scale_b * word, 0, 0]
    registers = [[each] * 32 for each in words]
    assert matrices.run_warp(insn, engine, registers) == [[d] * 32] * 4
    assert matrices.guaranteed(insn, registers) == [[0xFFFFFFFF * is_guaranteed] * 32] * 4


def test_scales_need_a_scaled_instruction():
    insn = Target("sm_120a").parse(f"{MMA}.m16n8k32.row.col.f32.e4m3.e4m3.f32")
    assert matrices.multiply(insn, NATIVE, [[0]], [[0]], [[0]], scales=([[127]], [[127]])) is None


@pytest.mark.parametrize("selectors", ["{1, 0}, t, {0, 0}", "{0, 2}, t, {0, 0}", "{0, 0}, t, {0, 4}"])
def test_an_illegal_selector_is_refused(selectors):
    operands = "{d0, d1, d2, d3}, {a0, a1, a2, a3}, {b0, b1}, {c0, c1, c2, c3}, s"
    assert Target("sm_120a").parse(f"{MXFP4} {operands}, {{2, 1}}, t, {{2, 3}}")
    assert not Target("sm_120a").parse(f"{MXFP4} {operands}, {selectors}")
