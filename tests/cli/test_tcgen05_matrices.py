"""tcgen05.mma in the matrix call, whose options stand for its instruction descriptor."""

import random

import matrices
import matrix_rules as rules
import pytest
from scaled_products import Product
from support import NATIVE, REFERENCE, Target, needs_reference

MMA = "tcgen05.mma.cta_group::1.kind::"
SPARSE = "tcgen05.mma.sp.cta_group::1.kind::"


@pytest.fixture(params=[NATIVE, REFERENCE], ids=["native", "reference"])
def engine(request):
    if request.param == REFERENCE:
        needs_reference()
    return request.param


@pytest.mark.parametrize(
    ("target", "text", "a_type", "b_type", "k"),
    [
        ("sm_100a", MMA + "f16", "f16", "f16", 16),
        ("sm_110a", "tcgen05.mma.cta_group::2.kind::f16", "bf16", "bf16", 16),
        ("sm_100a", "tcgen05.mma.ws.cta_group::1.kind::tf32", "tf32", "tf32", 8),
        ("sm_103a", MMA + "f8f6f4", "e5m2", "e4m3", 32),
        ("sm_100a", MMA + "f8f6f4", "e2m1", "e3m2", 32),
        ("sm_100a", SPARSE + "f16", "bf16", "bf16", 32),
        ("sass:sm_100a", "UTCHMMA", "bf16", "bf16", 16),
        ("sass:sm_100a", "UTCHMMA", "tf32", "tf32", 8),
    ],
)
def test_floats_follow_the_rule(engine, target, text, a_type, b_type, k):
    generator, kept = random.Random(1), 2 if ".sp" in text else 4
    a = [[rules.random_bits(generator, a_type, 7) * (i % 4 < kept) for i in range(72)] for _ in range(3)]
    b = [[rules.random_bits(generator, b_type, 7) for _ in range(2)] for _ in range(72)]

    def element(row, j):
        pairs = [(rules.decode(a_type, x), rules.decode(b_type, y[j])) for x, y in zip(row, b, strict=True)]
        return rules.in_blocks(k, rules.mxfp8)(pairs, rules.decode("f32", 0))

    found = matrices.multiply(
        Target(target).parse(text), engine, a, b, [[0, 0]] * 3, a_type=a_type, b_type=b_type
    )
    assert found == [[element(row, j) for j in range(2)] for row in a]


@pytest.mark.parametrize(
    ("text", "types", "k", "block"),
    [
        (MMA + "mxf8f6f4.block_scale", "e4m3 e2m1 ue8m0", 32, 32),
        (MMA + "mxf4.block_scale", "e2m1 e2m1 ue8m0", 64, 32),
        (MMA + "mxf4.block_scale.block32", "e2m1 e2m1 ue8m0", 96, 32),
        (MMA + "mxf4nvf4.block_scale.scale_vec::4X", "e2m1 e2m1 ue8m0", 64, 16),
        (MMA + "mxf4nvf4.block_scale.block16", "e2m1 e2m1 e4m3", 64, 16),
        (MMA + "mxf4nvf4.block_scale.block16", "e2m1 e2m1 e4m3", 96, 16),
        (SPARSE + "mxf8f6f4.block_scale", "e5m2 e2m3 ue8m0", 64, 64),
        (SPARSE + "mxf4nvf4.block_scale.block16", "e2m1 e2m1 e4m3", 128, 32),
    ],
)
def test_block_scales_follow_theirs(engine, text, types, k, block):
    of = Product(types.split(), k, block, ".sp" in text, (9, 2, k + 104))
    names = {"a_type": of.a_type, "b_type": of.b_type, "scale_type": of.scale_type.replace("e4", "ue4")}
    insn, scales = Target("sm_103a").parse(text), (of.scale_a, of.scale_b)
    assert matrices.multiply(insn, engine, of.a, of.b, of.c, scales, k=k, **names) == of.expected


@pytest.mark.parametrize(
    ("kind", "options", "factor", "c", "d"),
    [
        ("f16", {"a_type": "f16", "b_type": "f16", "d_type": "f16"}, 0x4200, 0x3C00, 0x4900),  # 3 * 3 + 1
        ("i8", {"a_type": "s8", "b_type": "u8"}, 0xFF, 1000, 745),
        ("i8", {"a_type": "s8", "b_type": "s8"}, 2, 0x7FFFFFFF, 0x80000003),
        ("i8", {"a_type": "s8", "b_type": "s8", "saturates": True}, 2, 0x7FFFFFFF, 0x7FFFFFFF),
    ],
)
def test_other_sums(engine, kind, options, factor, c, d):
    insn = Target("sm_100a").parse(MMA + kind)
    assert matrices.multiply(insn, engine, [[factor]], [[factor]], [[c]], **options) == [[d]]


@pytest.mark.parametrize(
    ("text", "legal", "change"),
    [
        (MMA + "f16", "f16", {"a_type": None}),
        (MMA + "f16", "f16", {"a_type": "half"}),
        (MMA + "f16", "f16", {"a_type": "bf16"}),
        (MMA + "f16", "bf16", {"d_type": "f16"}),
        (MMA + "f16", "f16", {"scale_type": "ue8m0"}),
        (MMA + "f16", "f16", {"saturates": True}),
        (MMA + "f16", "f16", {"k": 8}),
        (SPARSE + "f16", "f16", {"k": 16}),
        (MMA + "tf32", "tf32", {"a_type": "f16", "b_type": "f16"}),
        (MMA + "i8", "u8", {"d_type": "f32"}),
        (MMA + "mxf8f6f4.block_scale", "e4m3", {"d_type": "f16"}),
        (MMA + "mxf4.block_scale", "e2m1", {"scale_type": "ue4m3"}),
        (MMA + "mxf4.block_scale", "e2m1", {"k": 96}),
        ("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", None, {"a_type": "bf16"}),
    ],
)
def test_what_no_descriptor_can_say_is_refused(text, legal, change):
    arguments = Target("sm_100a").parse(text), NATIVE, [[0]], [[0]], [[0]]
    options = {"a_type": legal, "b_type": legal}
    assert matrices.multiply(*arguments, **options) == [[0]]
    assert matrices.multiply(*arguments, **options | change) is None
