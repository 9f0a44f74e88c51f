"""Candidate PTX statements: each mnemonic with every mix of its family's modifiers and of all types.

The vocabulary is the manual's and does not come from the tables. Registers are named by width."""

import itertools
import re

INTEGERS = "u8 u16 u32 u64 s8 s16 s32 s64".split()
FLOATS = "f16 f16x2 bf16 bf16x2 f32 f32x2 f64 tf32".split()
NARROW = "e4m3x2 e5m2x2 e2m1x2 e2m3x2 e3m2x2 ue8m0x2 e4m3x4 e5m2x4 e2m1x4 e2m3x4 e3m2x4".split()
TYPES = INTEGERS + FLOATS + "b8 b16 b32 b64 b128 u16x2 s16x2 pred".split()
ROUNDING = "rn rz rm rp rna rni"
COMPARISONS = "eq ne lt le gt ge lo ls hi hs equ neu ltu leu gtu geu num nan"
REGISTERS = {1: "p", 8: "y", 16: "h", 32: "r", 64: "l", 128: "o"}
DECLARATIONS = ".reg .pred p, q; .reg .b8 y; .reg .b16 h; .reg .b32 r; .reg .b64 l; .reg .b128 o;"
DECLARATIONS += " target: targets: .branchtargets target;"


def width(name):
    if name == "pred":
        return 1
    if name in NARROW:
        return (4 if name.startswith("e2m1") else 8) * int(name[-1])
    bits, packed = re.fullmatch(r"\D+(\d+)(x2)?", name).groups()
    return int(bits) * (2 if packed else 1)


def _statements(mnemonics, groups, type_lists, operands):
    """In `operands`, 0, 1 and 2 are registers of the types, and W one twice as wide as the first."""
    mixes = [
        "".join(f".{word}" for word in mix if word)
        for mix in itertools.product(*(["", *g.split()] for g in groups))
    ]
    for types in itertools.product(*type_lists):
        registers = {str(i): REGISTERS.get(width(name), "r") for i, name in enumerate(types)}
        table = str.maketrans(registers | {"W": REGISTERS.get(2 * width(types[0]), "o")})
        suffix = "." + ".".join(types)
        for mix in mixes:
            for shape in operands(mix, types) if callable(operands) else operands:
                text = f"{mix}{suffix} {shape.translate(table)}"
                yield from (mnemonic + text for mnemonic in mnemonics.split())


def _multiply(tail):
    return lambda mix, _: [("W,0,0" + tail).replace("W", "W" if "wide" in mix else "0")]


def _compare(*shapes):
    return lambda mix, _: [shape + (",p" if re.search("and|or", mix) else "") for shape in shapes]


def _vector(element, count):
    return "{" + ",".join([element] * count) + "}"


def _move(mix, types):
    if mix:
        return [",".join([_vector("0", int(mix[-1]))] * 2)]
    vectors = [_vector(REGISTERS.get(width(types[0]) // count, "y"), count) for count in (1, 2, 4, 8)]
    return [f"{v},0" for v in vectors] + [f"0,{v}" for v in vectors]


def _convert(mix, types):
    random_bits = ",r" if ".rs" in mix else ""
    if types[0].endswith("x4"):
        return ["0,{1,1,1,1}" + random_bits]
    return [("0,1,1" if types[0].endswith("x2") and not types[1].endswith("x2") else "0,1") + random_bits]


def _families():
    arithmetic = [ROUNDING, "ftz", "sat", "relu", "cc"]
    unary = ["approx full", ROUNDING, "ftz", "sat"]
    mixed = [["f16", "bf16", "f32", "f64"], ["f16", "bf16", "f32", "f16x2"]]
    words = ["u32", "s32"]
    converted = INTEGERS + FLOATS + NARROW + ["b32"]
    scalar_video = ["r,r,r", "r,r,r,r"]
    simd_video = " ".join(f"v{name}{n}" for name in "add sub avrg absdiff min max".split() for n in "24")
    return [
        ("add sub addc subc", arithmetic, [TYPES], ["0,0,0"]),
        ("add sub mul", arithmetic, mixed, ["0,1,0"]),
        ("fma mad", arithmetic, mixed, ["0,1,1,0"]),
        ("mul mul24", ["lo hi wide", *arithmetic], [TYPES], _multiply("")),
        ("mad mad24 madc", ["lo hi wide", *arithmetic], [TYPES], _multiply(",W")),
        ("fma", [ROUNDING, "ftz", "sat", "relu", "oob"], [TYPES], ["0,0,0,0"]),
        ("div rem copysign and or xor", unary, [TYPES], ["0,0,0"]),
        ("abs neg rcp sqrt rsqrt sin cos lg2 ex2 tanh not cnot brev mov", unary, [TYPES], ["0,0"]),
        ("sad fns", unary, [TYPES], ["0,0,0,0"]),
        ("min max", ["ftz", "NaN", "xorsign", "abs", "relu", "sat"], [TYPES], ["0,0,0", "0,0,0,0"]),
        ("popc clz bfind", ["shiftamt"], [TYPES], ["r,0"]),
        ("bfe", ["clamp wrap"], [TYPES], ["0,0,r,r"]),
        ("bfi", ["clamp wrap"], [TYPES], ["0,0,0,r,r"]),
        ("szext bmsk shl shr", ["clamp wrap"], [TYPES], ["0,0,r"]),
        ("shf", ["l r", "clamp wrap"], [TYPES], ["0,0,0,r"]),
        ("dp4a dp2a", ["lo hi", "sat"], [[*INTEGERS, "b32"]] * 2, ["r,r,r,r"]),
        ("testp", ["finite infinite number notanumber normal subnormal", "ftz"], [TYPES], ["p,0"]),
        ("set", [COMPARISONS, "and or xor", "ftz"], [TYPES, TYPES], _compare("0,1,1")),
        ("setp", [COMPARISONS, "and or xor", "ftz"], [TYPES], _compare("p,0,0", "p|q,0,0")),
        ("selp", ["ftz"], [TYPES], ["0,0,0,p"]),
        ("slct", ["ftz"], [TYPES, TYPES], ["0,0,0,1"]),
        ("lop3", ["and or xor"], [TYPES], ["0,0,0,0,7", "0|p,0,0,0,7,p"]),
        ("prmt", ["f4e b4e rc8 ecl ecr rc16"], [TYPES], ["0,0,0,0"]),
        ("mov", ["v2 v4 v8"], [TYPES], _move),
        (
            "cvt",
            ["rn rz rm rp rna rs rni rzi rmi rpi", "ftz", "sat", "relu", "satfinite"],
            [converted] * 2,
            _convert,
        ),
        ("cvt.pack", ["sat"], [[*INTEGERS, "u2", "s2", "u4", "s4"], words], scalar_video),
        ("cvt.pack", ["sat"], [[*INTEGERS, "u2", "s2", "u4", "s4"], words, ["b32", *words]], scalar_video),
        (
            f"vadd vsub vabsdiff vmin vmax vshl vshr vmad {simd_video}",
            ["sat", "add min max", "clamp wrap", "po", "shr7 shr15"],
            [words] * 3,
            scalar_video,
        ),
        ("vset vset2 vset4", [COMPARISONS, "sat", "add min max"], [words] * 2, scalar_video),
    ]


FAMILIES = {mnemonic.split(".")[0] for family in _families() for mnemonic in family[0].split()}


def all_statements():
    for family in _families():
        yield from _statements(*family)


def as_statement(insn):
    """The variant's text, with the names that the judged kernel declares."""
    names = {operand.name.decode(): REGISTERS[operand.width] for operand in insn.operands if operand.name}
    if insn.spelling.startswith(("bra", "brx", "call")):
        names |= {name: name for name in ("target", "targets", "prototype")}
        names["function"] = "l" if "prototype" in insn.text else "function"
    spelling, _, operands = insn.text.partition(" ")
    return (spelling + " " + re.sub(r"(?<![.\w])[a-z]\w*", lambda name: names[name[0]], operands)).strip()
