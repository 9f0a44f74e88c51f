"""Fragments and plain matrices against a product of integers, on values that leave nothing to round."""

import random
import re
import struct

import matrices
import pytest
from matrices import A, B, C, D
from support import GRADE, NATIVE, Target, library

FLOATS = {"f16": (5, 10), "bf16": (8, 7), "tf32": (8, 23), "f32": (8, 23), "f64": (11, 52)}
FLOATS |= {"e4m3": (4, 3), "e5m2": (5, 2), "e3m2": (3, 2), "e2m3": (2, 3), "e2m1": (2, 1)}


def element_type(insn, role):
    """Its name, and the bits that it takes in a register."""
    register = matrices.fragment(insn, role).type
    name, count = re.fullmatch(
        r"(\w+?)(?:p4)?(?:x(\d+))?", library().gpusem_type_name(register).decode()
    ).groups()
    return name, library().gpusem_type_bits(register) // int(count or 1)


def encode(name, value):
    if name not in FLOATS:
        return value % 2 ** int(name[1:])
    exponent, fraction = FLOATS[name]
    double = struct.unpack("<Q", struct.pack("<d", abs(value)))[0]
    magnitude = value and (double >> 52 - fraction) - (1023 - 2 ** (exponent - 1) + 1 << fraction)
    return (value < 0) << exponent + fraction | magnitude


def random_matrix(generator, name, rows, columns):
    lowest, highest = {"b": (0, 1), "u": (0, 9), "s": (-8, 7)}.get(name[0] if name != "bf16" else "", (-3, 3))
    return [[generator.randint(lowest, highest) for _ in range(columns)] for _ in range(rows)]


def product(insn, a, b, c):
    times = (lambda x, y: x ^ y) if "xor" in insn.text.lower() else (lambda x, y: x * y)
    return [
        [c[i][j] + sum(times(x, b[k][j]) for k, x in enumerate(a[i])) for j in range(len(b[0]))]
        for i in range(len(a))
    ]


def to_registers(insn, role, values):
    """`values` has a matrix for each product."""
    name, bits = element_type(insn, role)
    packed, shift = max(32 // bits, 1), 2 * (name == "e2m1" and bits == 8)
    registers = [[0] * 32 for _ in range(matrices.fragment(insn, role).elements // packed)]
    for lane in range(32):
        for element in range(len(registers) * packed):
            which, row, column = matrices.place(insn, role, lane, element)
            registers[element // packed][lane] |= (
                encode(name, values[which][row][column]) << shift + element % packed * bits
            )
    return registers


def spread(insn, generator, stored):
    """A sparse A in full, and the metadata that the manual's figures give for it."""
    bits = element_type(insn, A)[1]
    each = {32: 1, 4: 4}.get(bits, 2)
    selector = 0 if "block_scale" in insn.text else int(insn.text.split()[-1], 0)
    metadata, full = [generator.choice([0x44444444, 0xEEEEEEEE]) for _ in range(32)], []
    for row, values in enumerate(stored):
        full.append([])
        for group in range(len(values) // each):
            low, high = (
                generator.choice([(0, 1), (2, 3)]) if bits == 32 else sorted(generator.sample(range(4), 2))
            )
            lane, at = (
                row % 8 * 4 + selector * (len(values) // each // 4) + group // 4,
                row // 8 * 4 + group % 4,
            )
            if bits < 16:
                lane, at = (row % 8 * 4 + 2 * selector + row // 8 + group // 8 * 2, group % 8)
            metadata[lane] = metadata[lane] & ~(15 << 4 * at) | (high << 2 | low) << 4 * at
            own, cells = values[group * each : (group + 1) * each], [0] * 2 * each
            if bits == 32:
                cells[low // 2] = own[0]
            for cell, half in [(low, own[: each // 2]), (high, own[each // 2 :])] * (bits < 32):
                cells[cell * len(half) : (cell + 1) * len(half)] = half
            full[-1] += cells
    return full, metadata


def multiplications(target, most_per_form=2):
    insns = [
        insn
        for insn in Target(target).variants(int(not target.startswith("sass")), most_per_form)
        if matrices.fragment(insn, B)
    ]
    # Rounding down makes a zero negative.
    return [insn for insn in insns if matrices.fragment(insn, D) and ".rm" not in insn.text.lower()]


@pytest.mark.parametrize(
    ("target", "least"),
    [
        ("sm_70", 6),
        ("sm_75", 66),
        ("sm_89", 193),
        ("sm_90", 199),
        ("sm_120a", 299),
        ("sass:sm_80", 67),
        ("sass:sm_86", 67),
        ("sass:sm_89", 67),
    ],
)
def test_fragments_give_the_plain_product(target, least):
    generator = random.Random(1)
    insns = [insn for insn in multiplications(target) if insn.attribute(GRADE)]
    assert len(insns) >= least
    for insn in insns:
        shapes = [matrices.fragment(insn, role) for role in (A, B, C)]
        a, b, c = (
            [
                random_matrix(generator, element_type(insn, role)[0], s.rows, s.columns)
                for _ in range(s.products)
            ]
            for role, s in enumerate(shapes)
        )
        registers = [r for role, values in enumerate((a, b, c)) for r in to_registers(insn, role, values)]
        if shapes[A].columns < shapes[B].rows:
            a[0], metadata = spread(insn, generator, a[0])
            registers.append(metadata)
        if scales := matrices.fragment(insn, matrices.SCALE_A):
            one = 0x01010101 * (127 if library().gpusem_type_name(scales.type) == b"ue8m0x4" else 0x38)
            registers += [[one * (slot.bits == 32)] * 32 for slot in insn.inputs[len(registers) :]]
        expected = [product(insn, *each) for each in zip(a, b, c, strict=True)]
        assert matrices.run_warp(insn, NATIVE, registers) == to_registers(insn, D, expected), insn.text


@pytest.mark.parametrize("target", ["sm_70", "sm_90a", "sm_120a"])
def test_plain_matrices_of_any_size(target):
    generator = random.Random(2)
    insns = multiplications(target, 1)
    assert len(insns) >= {"sm_70": 15, "sm_90a": 178, "sm_120a": 212}[target]
    for insn in insns:
        names = [element_type(insn, role)[0] for role in (A, B, C, D)]
        depth = matrices.fragment(insn, B).rows * 2 + 3
        a, b, c = (
            random_matrix(generator, *each) for each in zip(names, (9, depth, 9), (depth, 3, 3), strict=False)
        )

        def run(*given, insn=insn, names=names):
            return matrices.multiply(
                insn,
                NATIVE,
                *([[encode(n, x) for x in r] for r in m] for n, m in zip(names, given, strict=False)),
            )

        if ".sp" in insn.text:
            assert run([[1] * depth] * 9, b, c) is None
            a = [
                [
                    x * (k % 8 in (i % 8, 7 - i % 2)) * (k % 8 // 2 != 3 or i % 8 < 6 or k % 8 == i % 8)
                    for k, x in enumerate(row)
                ]
                for i, row in enumerate(a)
            ]
        assert run(a, b, c) == [[encode(names[D], x) for x in row] for row in product(insn, a, b, c)], (
            insn.text
        )


@pytest.mark.parametrize("target", ["sm_90a", "sm_120a"])
def test_each_element_has_one_place(target):
    fragments = 0
    for insn in Target(target).variants(0, 1):
        for role in (A, B, C, D):
            shape = matrices.fragment(insn, role)
            if shape and shape.elements:
                fragments += 1
                places = {
                    matrices.place(insn, role, lane, e)
                    for lane in range(shape.lanes)
                    for e in range(shape.elements)
                }
                assert places == {
                    (p, i, j)
                    for p in range(shape.products)
                    for i in range(shape.rows)
                    for j in range(shape.columns)
                }, insn.text
    assert fragments >= {"sm_90a": 733, "sm_120a": 968}[target]


# The manual's formulas, from a lane's group g, its place t in the group, and the element i.
@pytest.mark.parametrize(
    ("spelling", "role", "formula"),
    [
        (
            "m16n8k16.row.col.f32.f16.f16.f32",
            A,
            lambda g, t, i: (g + 8 * (i % 4 >= 2), 2 * t + i % 2 + 8 * (i >= 4)),
        ),
        ("m16n8k16.row.col.f32.f16.f16.f32", B, lambda g, t, i: (2 * t + i % 2 + 8 * (i >= 2), g)),
        ("m16n8k16.row.col.f32.f16.f16.f32", D, lambda g, t, i: (g + 8 * (i >= 2), 2 * t + i % 2)),
        ("m16n8k8.row.col.f32.tf32.tf32.f32", A, lambda g, t, i: (g + 8 * (i % 2), t + 4 * (i >= 2))),
        ("m16n8k16.row.col.f64.f64.f64.f64", A, lambda g, t, i: (g + 8 * (i % 2), 2 * i + t - 2 * (i % 2))),
        ("m16n8k16.row.col.f64.f64.f64.f64", B, lambda g, t, i: (t + 4 * i, g)),
        (
            "m16n8k32.row.col.s32.u8.u8.s32",
            A,
            lambda g, t, i: (g + 8 * (i % 8 >= 4), 4 * t + i % 4 + 16 * (i >= 8)),
        ),
        ("m16n8k64.row.col.s32.u4.u4.s32", B, lambda g, t, i: (8 * t + i % 8 + 32 * (i >= 8), g)),
        ("m8n8k128.row.col.s32.b1.b1.s32.and.popc", A, lambda g, t, i: (g, 32 * t + i)),
    ],
)
def test_the_manuals_layouts(spelling, role, formula):
    insn = Target("sm_90").parse(f"mma.sync.aligned.{spelling}")
    assert matrices.fragment(insn, role).elements >= 4
    for lane in range(32):
        for i in range(matrices.fragment(insn, role).elements):
            assert matrices.place(insn, role, lane, i) == (0, *formula(lane // 4, lane % 4, i))


@pytest.mark.parametrize(
    ("target", "a", "b", "c", "d", "is_guaranteed"),
    [
        ("sm_86", 0x3F80, 0x4000, 0x3F800000, 0x42040000, True),
        ("sm_86", 0x7FC1, 0x3F80, 0, 0x7FFFFFFF, False),
        ("sm_86", 0x7F80, 0, 0, 0x7FFFFFFF, False),
        ("sm_86", 0x7F80, 0x3F80, 0xFF800000, 0x7FFFFFFF, False),
        ("sm_86", 0xFF80, 0x3F80, 0x3F800000, 0xFF800000, False),
        (
            "sm_86",
            0x7F00,
            0x3F80,
            0,
            0x7F800000,
            False,
        ),  # a sum past the range, though each product is within it
        ("sm_86", 0x8000, 0x3F80, 0x80000000, 0, False),
        ("sm_86", 0, 0x4700, 0x00800001, 0x00800001, False),
        ("sm_86", 0x1C80, 0x1C80, 0, 0x2000, False),  # a subnormal result is kept
        ("sm_86", 0x3F81, 0x3F81, 0x4B800000, 0x4B800008, True),  # each product is cut to 1
        ("sm_120a", 0x3F81, 0x3F81, 0x4B800000, 0x4B800008, False),
        ("sm_120a", 0x3F80, 0x4000, 0x3F800000, 0x42040000, True),
    ],
)
def test_special_values_and_what_is_guaranteed(target, a, b, c, d, is_guaranteed):
    insn = Target(target).parse("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32")
    registers = [[a * 0x10001] * 32] * 4 + [[b * 0x10001] * 32] * 2 + [[c] * 32] * 4
    assert matrices.run_warp(insn, NATIVE, registers) == [[d] * 32] * 4
    assert matrices.guaranteed(insn, registers) == [[0xFFFFFFFF * is_guaranteed] * 32] * 4
