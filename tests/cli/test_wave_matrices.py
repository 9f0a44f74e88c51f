"""MFMA, SMFMAC, WMMA, SWMMAC and the dot products against each chip's rule in exact fractions."""

import functools
import random
import re

import matrices
import matrix_rules as rules
import pytest
import wave_matrices as wave
from matrices import A, B, C, D
from support import NATIVE, REFERENCE, Target, needs_reference
from wave_matrices import FIRST, FIRST_SCALE, RESULT, SECOND, SECOND_SCALE, THIRD

FORMS = {"gfx908": 20, "gfx90a": 27, "gfx942": 46, "gfx950": 68, "gfx1100": 6, "gfx1201": 22}
FORMS |= {"gfx1100:wave64": 6, "gfx1201:wave64": 22}
SMALL_TYPES = ["e4m3", "e5m2", "e2m3", "e3m2", "e2m1"]  # by cbsz and blgp


@pytest.fixture(scope="module")
def engines():
    needs_reference()
    return NATIVE, REFERENCE


def types_of(chip, mnemonic):
    """Of A, B and D."""
    d, factors = re.fullmatch(r"v_\w+?_(b?[fi]\d\d)_\d+x\d+x\d+_?(?:\d+b_)?(\w+?)(?:_1k)?", mnemonic).groups()
    suffix = "fnuz" * (chip == "gfx942")
    names = {"fp8": "e4m3" + suffix, "bf8": "e5m2" + suffix, "xf32": "tf32", "f8f6f4": "e4m3"}
    a, *rest = (names.get(name, name) for name in factors.split("_"))
    return a, rest[0] if rest else a, d


def rule_of(chip, mnemonic, a, d):
    chip, is_fp8 = chip.partition(":")[0], a[0] == "e"
    if a in ("f32", "f64"):
        return rules.in_blocks(1, functools.partial(rules.exact, name=d), d)
    if chip in ("gfx908", "gfx90a"):
        return rules.in_blocks(
            2 if mnemonic.endswith("bf16") else 4, rules.exact if chip == "gfx908" else rules.gfx90a
        )
    return {
        "gfx942": rules.in_blocks(16 if is_fp8 else 4 if a == "tf32" else 8, rules.gfx942),
        "gfx950": rules.in_blocks(128, rules.exact),
        "gfx1100": rules.in_blocks(2, functools.partial(rules.gfx11, name=d), d),
        "gfx1201": rules.in_blocks(4 << is_fp8, functools.partial(rules.gfx12, name=d, group=2 << is_fp8), d),
    }[chip]


def draw(generator, name):
    if name[0] == "i":
        return generator.getrandbits(int(name.lstrip("iu")))
    return rules.random_bits(generator, name, 3 if name == "f16" else 7)


def as_integer(name, bits, is_signed):
    width = int(name.lstrip("iu"))
    return bits - (bits >> width - 1 << width) * is_signed


class Case:
    """Random matrices for an instruction, with the registers that hold them."""

    def __init__(self, target, mnemonic, settings="", types=None, text=None):
        self.insn = Target(target).parse(f"{text or wave.instructions(target)[mnemonic].text} {settings}")
        self.target, self.mnemonic, self.types = target, mnemonic, types or types_of(target, mnemonic)
        self.generator = generator = random.Random(mnemonic)
        shape = matrices.fragment(self.insn, B)
        self.k, self.side, self.lanes, self.products = shape.rows, shape.columns, shape.lanes, shape.products
        self.is_sparse = "mac_" in mnemonic
        self.a, self.b, self.c = (
            functools.cache(lambda *_, name=name: draw(generator, name)) for name in self.types
        )
        self.pair = functools.cache(lambda *_: sorted(generator.sample(range(4), 2)))
        self.operands = {FIRST: wave.spread(self.insn, A, self.a), SECOND: wave.spread(self.insn, B, self.b)}
        self.operands[RESULT] = self.operands[THIRD] = wave.spread(self.insn, C, self.c)
        if self.is_sparse:
            self.use_index_set(0)

    def use_index_set(self, number):
        """Each element of A has its index in its own lane. The other sets are rubbish."""
        self.operands[THIRD] = [
            sum(self.pair(i, k // 2)[k % 2] << 2 * (number * len(own) + e) for e, (_, i, k) in enumerate(own))
            for own in wave.places(self.insn, A)
        ]

    def factors(self, block, i, j):
        for stored in range(self.k >> self.is_sparse):
            k = stored // 2 * 4 + self.pair(i, stored // 2)[stored % 2] if self.is_sparse else stored
            yield self.a(block, i, stored), self.b(block, k, j)

    def expected(self, block, i, j, change=lambda k, a, b: (a, b), change_c=lambda c: c, signs=(None, None)):
        a_type, b_type, d_type = self.types
        pairs, c = (
            [change(k, *pair) for k, pair in enumerate(self.factors(block, i, j))],
            change_c(self.c(block, i, j)),
        )
        if d_type == "i32":
            a_sign, b_sign = (a_type == "i8" if sign is None else sign for sign in signs)
            return (
                c + sum(as_integer(a_type, a, a_sign) * as_integer(b_type, b, b_sign) for a, b in pairs)
            ) % 2**32
        numbers = [(self.number(a_type, a), self.number(b_type, b)) for a, b in pairs]
        return rule_of(self.target, self.mnemonic, a_type, d_type)(numbers, rules.decode(d_type, c))

    @staticmethod
    def number(name, given):
        return given if isinstance(given, rules.Number) else rules.decode(name, given)

    def check(self, engines, expected=None, samples=6, shift=0):
        """The engines agree on all of D, whatever EXEC is. Some elements are compared with the rule."""
        found, *others = (wave.run(self.insn, engine, self.operands, exec_mask=1) for engine in engines)
        assert others == [found] * len(others), self.insn.text
        bits, mask = wave.element_bits(self.insn, D), 2 ** int(self.types[D - 1][-2:]) - 1
        for _ in range(samples):
            lane = self.generator.randrange(self.lanes)
            element = self.generator.randrange(matrices.fragment(self.insn, D).elements)
            place = matrices.place(self.insn, D, lane, element)
            assert found[lane] >> element * bits + shift & mask == (expected or self.expected)(*place), (
                self.insn.text
            )
        return found


@pytest.mark.parametrize("target", FORMS)
def test_every_form_follows_its_chips_rule(target, engines):
    assert len(wave.instructions(target)) == FORMS[target]
    for mnemonic in wave.instructions(target):
        case = Case(target, mnemonic)
        case.operands[FIRST_SCALE] = case.operands[SECOND_SCALE] = [127] * 64
        case.check(engines)


@pytest.mark.parametrize("target", [name for name in FORMS if "wave64" not in name])
def test_so_does_a_chain_of_it_on_plain_matrices(target, engines):
    generator = random.Random(1)
    for mnemonic, insn in wave.instructions(target).items():
        if "_32x32" in mnemonic:
            continue
        a_type, b_type, d_type = types_of(target, mnemonic)
        k = matrices.fragment(insn, B).rows
        kept = [i for i in range(2 * k) if "mac_" not in mnemonic or i % 4 in (1, 2)]
        a = [draw(generator, a_type) * (i in kept) for i in range(2 * k)]
        b, c = [draw(generator, b_type) for _ in a], draw(generator, d_type)
        if d_type == "i32":
            d = c + sum(
                as_integer(a_type, x, a_type == "i8") * as_integer(a_type, y, a_type == "i8")
                for x, y in zip(a, b)
            )
        else:
            d = c
            for part in (kept[: len(kept) // 2], kept[len(kept) // 2 :]):
                pairs = [(rules.decode(a_type, a[i]), rules.decode(b_type, b[i])) for i in part]
                d = rule_of(target, mnemonic, a_type, d_type)(pairs, rules.decode(d_type, d))
        for engine in engines:
            found = matrices.multiply(insn, engine, [a], [[x] for x in b], [[c]])
            assert found == [[d % 2**32 if d_type == "i32" else d]], mnemonic


@pytest.mark.parametrize(
    ("mnemonic", "cbsz", "abid"),
    [
        ("v_mfma_f32_32x32x4_2b_f16", 1, 1),
        ("v_mfma_i32_16x16x4_4b_i8", 1, 0),
        ("v_mfma_f32_4x4x1_16b_f32", 3, 5),
    ],
)
def test_cbsz_and_abid_broadcast_a_block_of_a(mnemonic, cbsz, abid, engines):
    case = Case("gfx942", mnemonic, f"cbsz:{cbsz} abid:{abid}")
    own = case.a
    case.a = lambda block, i, k: own((block >> cbsz << cbsz) + abid, i, k)
    case.check(engines, samples=20)


@pytest.mark.parametrize(
    ("blgp", "source"),
    [
        (1, lambda lane: lane % 32),
        (2, lambda lane: lane % 32 + 32),
        (3, lambda lane: (lane + 16) % 64),
        *((4 + group, lambda lane, group=group: lane % 16 + 16 * group) for group in range(4)),
    ],
)
def test_blgp_permutes_the_lanes_of_b(blgp, source):
    plain, permuting = (Case("gfx90a", "v_mfma_f32_16x16x16f16", each) for each in ("", f"blgp:{blgp}"))
    plain.operands[SECOND] = [plain.operands[SECOND][source(lane)] for lane in range(64)]
    assert wave.run(permuting.insn, NATIVE, permuting.operands) == wave.run(
        plain.insn, NATIVE, plain.operands
    )


@pytest.mark.parametrize(
    ("target", "mnemonic", "setting", "number"),
    [
        ("gfx942", "v_smfmac_f32_16x16x32_f16", "abid:3", 3),
        ("gfx942", "v_smfmac_f32_16x16x32_f16", "cbsz:1 abid:3", 0),
        ("gfx942", "v_smfmac_i32_32x32x32_i8", "abid:1", 1),
        ("gfx950", "v_smfmac_f32_16x16x64_bf16", "abid:1", 1),
        ("gfx950", "v_smfmac_i32_16x16x128_i8", "abid:1", 0),
        ("gfx1201", "v_swmmac_f32_16x16x32_f16", "index_key:1", 1),
        ("gfx1201:wave64", "v_swmmac_f32_16x16x32_fp8_bf8", "index_key:3", 3),
        ("gfx1201:wave64", "v_swmmac_i32_16x16x32_iu4", "index_key:1", 1),
    ],
)
def test_a_setting_picks_the_set_of_indices(target, mnemonic, setting, number, engines):
    case = Case(target, mnemonic, setting)
    case.use_index_set(number)
    case.check(engines)


@pytest.mark.parametrize(
    ("target", "mnemonic", "settings", "even", "odd", "flipped", "cleared"),
    [
        ("gfx942", "v_mfma_f64_16x16x4_f64", "neg:[1,0,1]", 1, 1, 1, 0),
        ("gfx942", "v_mfma_f64_4x4x4_4b_f64", "neg:[1,1,0]", 0, 0, 0, 0),
        ("gfx1100", "v_wmma_f32_16x16x16_f16", "neg_lo:[0,1,1] neg_hi:[0,0,1]", 1, 0, 1, 1),
        ("gfx1201", "v_wmma_bf16_16x16x16_bf16", "neg_lo:[1,1,1] neg_hi:[1,0,0]", 0, 1, 1, 0),
        ("gfx1201", "v_swmmac_f32_16x16x32_f16", "neg_hi:[0,1,0]", 0, 1, 0, 0),
    ],
)
def test_negation(target, mnemonic, settings, even, odd, flipped, cleared, engines):
    case = Case(target, mnemonic, settings)
    factor_sign, sum_sign = (int(case.types[i][-2:]) - 1 for i in (0, 2))
    expected = functools.partial(
        case.expected,
        change=lambda k, a, b: (a ^ (even, odd)[k % 2] << factor_sign, b),
        change_c=lambda c: c & ~(cleared << sum_sign) ^ flipped << sum_sign,
    )
    case.check(engines, expected)


@pytest.mark.parametrize("signs", [(1, 0), (0, 1)])
@pytest.mark.parametrize("mnemonic", ["v_wmma_i32_16x16x16_iu8", "v_swmmac_i32_16x16x64_iu4"])
def test_neg_lo_makes_integers_signed(mnemonic, signs, engines):
    case = Case("gfx1201", mnemonic, "neg_lo:[{},{},0]".format(*signs))
    case.check(engines, functools.partial(case.expected, signs=signs))


@pytest.mark.parametrize("half", [0, 1])
def test_a_16_bit_sum_on_gfx11_leaves_the_other_half(half, engines):
    case = Case("gfx1100", "v_wmma_f16_16x16x16_f16", f"op_sel:[0,0,{half}]")
    others = sum(0xFFFF << 32 * i + 16 * (1 - half) for i in range(8))
    case.operands[THIRD] = [lane << 16 * half | others for lane in case.operands[THIRD]]
    case.operands[RESULT] = [case.generator.getrandbits(256) for _ in range(32)]
    found = case.check(engines, shift=16 * half)
    assert [lane & others for lane in found] == [lane & others for lane in case.operands[RESULT]]


@pytest.mark.parametrize(("shape", "sums"), [("16x16x128", "v[0:3]"), ("32x32x64", "v[0:15]")])
@pytest.mark.parametrize(("cbsz", "blgp"), [(0, 4), (1, 2), (3, 0), (4, 4)])
def test_gfx950_scales_blocks_of_any_small_type(shape, sums, cbsz, blgp, engines):
    mnemonic, words = f"v_mfma_scale_f32_{shape}_f8f6f4", [8, 8, 6, 6, 4]
    text = f"{mnemonic} {sums}, v[16:{15 + words[cbsz]}], v[24:{23 + words[blgp]}], {sums}, v40, v41"
    settings = f"op_sel:[1,0,0] op_sel_hi:[0,1,0] cbsz:{cbsz} blgp:{blgp}"
    case = Case("gfx950", mnemonic, settings, (SMALL_TYPES[cbsz], SMALL_TYPES[blgp], "f32"), text)
    scales = [[rules.random_bits(case.generator, "ue8m0", 20) for _ in range(64)] for _ in range(2)]
    case.operands[FIRST_SCALE] = [scale << 8 | 0xFFFF00FF for scale in scales[0]]
    case.operands[SECOND_SCALE] = [scale << 16 | 0xFF00FFFF for scale in scales[1]]

    def expected(block, i, j):
        def scaled(k, *factors):
            return (
                rules.decode(name, bits) * rules.decode("ue8m0", own[k // 32 * case.side + line])
                for name, bits, own, line in zip(case.types, factors, scales, (i, j), strict=False)
            )

        return case.expected(block, i, j, scaled)

    case.check(engines, expected, samples=4)


# From a lane's group g and the element e. The calculator's sparse layouts, and rocjitsu's for gfx950.
@pytest.mark.parametrize(
    ("target", "mnemonic", "role", "formula"),
    [
        ("gfx942", "v_smfmac_f32_16x16x32_f16", A, lambda g, e: 4 * g + e),
        ("gfx942", "v_smfmac_i32_32x32x32_i8", B, lambda g, e: 16 * g + e),
        ("gfx950", "v_smfmac_f32_16x16x64_f16", A, lambda g, e: 8 * g + e),
        ("gfx950", "v_smfmac_f32_16x16x64_f16", B, lambda g, e: 32 * (e // 8) + 8 * g + e % 8),
        ("gfx950", "v_mfma_f32_32x32x64_f8f6f4", A, lambda g, e: 32 * (e // 16) + 16 * g + e % 16),
        ("gfx1201", "v_swmmac_f32_16x16x32_f16", A, lambda g, e: 8 * (e // 4) + 4 * g + e % 4),
        ("gfx1201", "v_swmmac_f32_16x16x32_f16", B, lambda g, e: 16 * (e // 8) + 8 * g + e % 8),
        ("gfx1201", "v_swmmac_i32_16x16x64_iu4", B, lambda g, e: 32 * g + e),
        ("gfx1201:wave64", "v_swmmac_f32_16x16x32_f16", B, lambda g, e: 8 * g + e),
        ("gfx1201:wave64", "v_swmmac_i32_16x16x32_iu8", A, lambda g, e: 8 * (g % 2) + 4 * (g // 2) + e),
        ("gfx1201:wave64", "v_swmmac_i32_16x16x32_iu4", A, lambda g, e: 8 * (g % 2) + e),
        ("gfx1201:wave64", "v_swmmac_i32_16x16x32_iu4", B, lambda g, e: 16 * (g % 2) + 8 * (g // 2) + e),
    ],
)
def test_where_k_is(target, mnemonic, role, formula):
    insn = wave.instructions(target)[mnemonic]
    side = matrices.fragment(insn, D).rows
    for lane, own in enumerate(wave.places(insn, role)):
        ks = [formula(lane // side, e) for e in range(len(own))]
        assert ks and own == [(0, lane % side, k) if role == A else (0, k, lane % side) for k in ks]


@pytest.mark.parametrize(
    ("target", "mnemonic", "settings", "a", "c", "is_guaranteed"),
    [
        ("gfx942", "v_mfma_f32_16x16x16_f16", "", 0x3C01, 0x4B000001, True),
        ("gfx942", "v_mfma_f32_16x16x16_f16", "", 0x7C00, 0, True),
        ("gfx942", "v_mfma_f32_16x16x16_f16", "blgp:1", 0x3C00, 0, False),
        ("gfx942", "v_mfma_f32_16x16x4_4b_f16", "cbsz:1 abid:2", 0x3C00, 0, False),
        ("gfx950", "v_mfma_f32_16x16x16_f16", "", 0x4200, 0x3F800000, True),
        ("gfx950", "v_mfma_f32_16x16x16_f16", "", 0x3C01, 0x4B000001, False),
        ("gfx950", "v_mfma_f32_16x16x16_f16", "", 0x7C00, 0, False),
        ("gfx908", "v_mfma_f32_16x16x16f16", "", 0x0001, 0, True),
        ("gfx90a", "v_mfma_f32_16x16x16f16", "", 0x0001, 0, False),
        ("gfx1201", "v_wmma_f16_16x16x16_f16", "", 0x3C01, 0, True),
        ("gfx1201", "v_wmma_f16_16x16x16_f16", "", 0x7801, 0, False),
    ],
)
def test_what_is_guaranteed(target, mnemonic, settings, a, c, is_guaranteed):
    insn = Target(target).parse(f"{wave.instructions(target)[mnemonic].text} {settings}")
    values = {FIRST: (A, a), SECOND: (B, 0x3C00), THIRD: (C, c)}
    operands = {key: wave.spread(insn, role, lambda *_, x=x: x) for key, (role, x) in values.items()}
    assert set(wave.guaranteed(insn, operands)) == {is_guaranteed * (2 ** (64 * len(insn.outputs)) - 1)}


@pytest.mark.parametrize(
    ("target", "mnemonic", "operand", "spoilt"),
    [("gfx1100", "v_wmma_f32_16x16x16_f16", SECOND, 32), ("gfx1201", "v_swmmac_f32_16x16x32_f16", THIRD, 16)],
)
def test_nothing_is_of_copies_that_differ_or_indices_that_do_not_ascend(target, mnemonic, operand, spoilt):
    case = Case(target, mnemonic)
    assert set(wave.guaranteed(case.insn, case.operands)) == {2**256 - 1}
    case.operands[operand][16] |= 0xF
    assert sum(mask != 2**256 - 1 for mask in wave.guaranteed(case.insn, case.operands)) == spoilt


def test_gfx12_rounds_the_least_negative_product_down(engines):
    """2^96 - 2^-96 - 2^96, whose second term becomes one unit of 2^72."""
    insn = Target("gfx1201").parse("v_wmma_f32_16x16x16_bf16")
    a, b = [[0x5780, 0xA780, 0xD780]], [[0x5780], [0x2780], [0x5780]]
    for engine in engines:
        assert matrices.multiply(insn, engine, a, b, [[0]]) == [[0xE3800000]]


@pytest.mark.parametrize(
    ("target", "text", "types", "step"),
    [
        ("gfx906", "v_dot2_f32_f16 v0, v1, v2, v3", ("f16", "f16", "f32"), rules.exact),
        ("gfx950", "v_dot2c_f32_bf16 v3, v1, v2", ("bf16", "bf16", "f32"), rules.exact),
        ("gfx1100", "v_dot2acc_f32_f16 v3, v1, v2", ("f16", "f16", "f32"), rules.gfx11),
        ("gfx1100", "v_dot2_f32_bf16 v0, v1, v2, v3", ("bf16", "bf16", "f32"), rules.gfx11),
        (
            "gfx1100",
            "v_dot2_f16_f16 v0.l, v1, v2, v3.l",
            ("f16", "f16", "f16"),
            functools.partial(rules.gfx11, name="f16"),
        ),
        ("gfx1201", "v_dot2_f32_f16 v0, v1, v2, v3", ("f16", "f16", "f32"), rules.gfx12),
        (
            "gfx1201",
            "v_dot2_bf16_bf16 v0.l, v1, v2, v3.l",
            ("bf16",) * 3,
            functools.partial(rules.gfx12, name="bf16"),
        ),
        (
            "gfx1201",
            "v_dot4_f32_bf8_fp8 v0, v1, v2, v3",
            ("e5m2", "e4m3", "f32"),
            functools.partial(rules.gfx12, group=4),
        ),
    ],
)
def test_a_dot_product_is_one_block(target, text, types, step, engines):
    insn, generator, count = Target(target).parse(text), random.Random(1), 4 if "dot4" in text else 2
    for _ in range(100):
        a, b = ([draw(generator, name) for _ in range(count)] for name in types[:2])
        c = draw(generator, types[2])
        words = {b"v1": a, b"v2": b, b"v3": [c], b"v0": [0], b"mode": [0x3F0]}
        case = [sum(x << 32 // count * i for i, x in enumerate(words[slot.name])) for slot in insn.inputs]
        products = [rules.decode(types[0], x) * rules.decode(types[1], y) for x, y in zip(a, b, strict=True)]
        assert [insn.evaluate(case, engine) for engine in engines] == [
            [step(products, rules.decode(types[2], c))]
        ] * 2
