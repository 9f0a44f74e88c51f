"""LLVM folds each expression, and also compiles it for a chip. The library steps that code.

llc picks op_sel, halves, and packed, mixed, dual and scalar forms, so this checks what they mean."""

import functools
import random
import re
import struct

import amd_image
import llvm
import pytest
from support import gpusem

CASES = 64
EXPONENT_BITS = {"half": 5, "bfloat": 8, "float": 8, "double": 11}
# What has to be in the code, lest the comparison pass by LLVM's no longer choosing it.
CHIPS = {
    "gfx900": "v_pk_mad_u16 v_pk_fma_f16.*neg_lo v_add3_u32 v_xad_u32 s_pack_",
    "gfx90a": "v_pk_fma_f32.*op_sel v_fma_mix_f32 v_fma_mixhi_f16 v_dot4_u32_u8 v_dot2_i32_i16 v_dot8_i32_i4",
    "gfx950": "v_bitop3_b32 v_cvt_pk_bf16_f32 v_lshl_add_u64 v_pk_minimum3_f16 v_maximum3_f32",
    "gfx1030": "v_xor3_b32 v_add_nc_i32.*clamp v_add_nc_u16 v_pk_sub_u16.*clamp v_add_f16_sdwa",
    "gfx1100": r"v_dual_ v_maxmin_ v_dot4_i32_iu8.*neg_lo v_add_f16\S*.v\d+\.h v_mad_u16.*op_sel",
    "gfx1201": "s_fmac_f32 s_cvt_f16_f32 s_minimum_f16 v_pk_maximum_f16 v_minimummaximum_f32 s_mul_u64",
}


def expression(result, arguments, template):
    return llvm.Expression(template, result, tuple(arguments))


def call(name, kind, *values):
    return f"call {kind} @llvm.{name}({', '.join(f'{kind} {each}' for each in values)})"


def binary(operation, kind, a, b):
    is_instruction = re.fullmatch("f?(add|sub|mul)|shl|.shr|and|x?or", operation)
    return f"{operation} {kind} {a}, {b}" if is_instruction else call(operation, kind, a, b)


def shuffle(kind, a, b, low, high):
    return f"shufflevector {kind} {a}, {kind} {b}, <2 x i32> <i32 {low}, i32 {high}>"


def on_pairs():
    floats = "fadd fsub fmul minimum maximum minimumnum maximumnum".split()
    integers = "add sub mul smin umax sadd.sat ssub.sat uadd.sat usub.sat".split()
    for element in ("half", "bfloat", "float", "i16"):
        pair = f"<2 x {element}>"
        picks = (
            f"%t1 = {shuffle(pair, '{0}', 'poison', 1, 0)}; %t2 = {shuffle(pair, '{1}', 'poison', 1, 1)}; "
        )
        for operation in integers if element == "i16" else floats:
            yield expression(pair, [pair] * 2, binary(operation, pair, "{0}", "{1}"))
            yield expression(pair, [pair] * 2, picks + binary(operation, pair, "%t1", "%t2"))
        if element in ("half", "float"):
            one_sign = f"%t3 = fneg {pair} {{0}}; %t4 = {shuffle(pair, '%t3', '{0}', 1, 2)}; "
            yield expression(pair, [pair] * 2, picks + one_sign + call("fma", pair, "%t4", "{1}", "%t2"))
            yield expression(pair, [pair] * 2, picks + one_sign + call("fma", pair, "%t1", "%t3", "%t4"))
            yield expression(pair, [pair] * 2, shuffle(pair, "{0}", "{1}", 1, 2))
            yield expression(pair, [pair], f"fmul {pair} {{0}}, splat ({element} 2.0)")
            yield expression(pair, [pair], f"fadd {pair} {{0}}, <{element} 1.0, {element} 0.0>")
            yield expression(pair, [pair], f"fadd {pair} {{0}}, <{element} 3.0, {element} -0.5>")
        if element in ("half", "bfloat"):
            yield expression(pair, ["<2 x float>"], f"fptrunc <2 x float> {{0}} to {pair}")
            yield expression("<2 x float>", [pair], f"fpext {pair} {{0}} to <2 x float>")
    pair = "<2 x i16>"
    for shift in ("shl", "lshr", "ashr"):
        yield expression(
            pair, [pair] * 2, f"%t1 = and {pair} {{1}}, splat (i16 15); {shift} {pair} {{0}}, %t1"
        )
    yield expression(pair, [pair] * 3, f"%t1 = mul {pair} {{0}}, {{1}}; add {pair} %t1, {{2}}")
    for constant in ("splat (i16 5)", "splat (i16 -3)", "<i16 0, i16 7>", "<i16 7, i16 0>"):
        yield expression(pair, [pair], f"mul {pair} {{0}}, {constant}")


def on_halves():
    """Operations on chosen halves of three pairs, whose result replaces a half of a fourth."""
    for kind in ("half", "i16"):
        pair = f"<2 x {kind}>"
        simple = (
            "fadd fsub fmul minimum maximumnum copysign"
            if kind == "half"
            else "add sub mul smax ssub.sat xor"
        )
        operations = [binary(each, kind, "%t0", "%t1") for each in simple.split()]
        if kind == "half":
            operations += [call("fma", kind, "%t0", "%t1", "%t2"), call("floor", kind, "%t0")]
            operations += ["%t3 = fcmp olt half %t0, %t1; select i1 %t3, half %t2, half %t0"]
            operations += ["%t3 = bitcast half %t0 to i16; sitofp i16 %t3 to half"]
            wide = "".join(f"%t{i + 3} = fpext half %t{i} to float; " for i in range(3))
            operations += [
                f"{wide}%t6 = {call('fma', 'float', '%t3', '%t4', '%t5')}; fptrunc float %t6 to half"
            ]
        else:
            operations += ["%t3 = mul i16 %t0, %t1; add i16 %t3, %t2"]
            operations += [f"%t3 = {call('umin', kind, '%t0', '%t1')}; {call('umin', kind, '%t3', '%t2')}"]
        for operation in operations:
            for *sources, destination in [(0, 1, 0, 1), (1, 0, 1, 0), (1, 1, 0, 1)]:
                picks = "".join(
                    f"%t{i} = extractelement {pair} {{{i}}}, i32 {n}; " for i, n in enumerate(sources)
                )
                body = re.sub(r"([^;]*)$", r" %t9 = \1", operation, count=1).strip().replace("=  ", "= ")
                yield expression(
                    pair,
                    [pair] * 4,
                    f"{picks}{body}; insertelement {pair} {{3}}, {kind} %t9, i32 {destination}",
                )
    picks = (
        "%t1 = extractelement <2 x half> {0}, i32 1; %t2 = fpext half %t1 to float; %t3 = fneg float %t2; "
    )
    picks += "%t4 = fpext half {2} to float; "
    for order in [("%t3", "{1}", "%t4"), ("{1}", "%t4", "%t2")]:
        yield expression("float", ["<2 x half>", "float", "half"], picks + call("fma", "float", *order))


def chains():
    """Two operations that a chip may have as one."""
    masked = "%t0 = and i32 {1}, 31; "
    pairs = (
        "add add,xor add,or or,xor xor,and or,and xor,mul add,smin smax,umax umin,smax smax,sadd.sat ssub.sat"
    )
    for first, second in map(str.split, pairs.split(",")):
        steps = f"%t1 = {binary(first, 'i32', '{0}', '{1}')}; {binary(second, 'i32', '%t1', '{2}')}"
        yield expression("i32", ["i32"] * 3, steps)
    for second in ("add", "or"):
        yield expression("i32", ["i32"] * 3, f"{masked}%t1 = shl i32 {{0}}, %t0; {second} i32 %t1, {{2}}")
    yield expression("i32", ["i32"] * 3, masked + "%t1 = add i32 {0}, {2}; shl i32 %t1, %t0")
    majority = "%t1 = and i32 {0}, {1}; %t2 = xor i32 {1}, -1; %t3 = or i32 %t2, {2}; xor i32 %t1, %t3"
    yield expression("i32", ["i32"] * 3, majority)
    yield expression("i64", ["i64"] * 2, "%t1 = shl i64 {0}, 3; add i64 %t1, {1}")
    yield from (expression("i64", ["i64"] * 2, f"{each} i64 {{0}}, {{1}}") for each in ("sub", "mul"))
    orders = ["minimum maximum", "maximum maximum", "maximumnum minimumnum", "minimumnum minimumnum"]
    for kind in ("float", "half", "<2 x half>"):
        for first, second in map(str.split, [*orders, "minimum minimum", "fmul fsub"]):
            steps = f"%t1 = {binary(first, kind, '{0}', '{1}')}; {binary(second, kind, '%t1', '{2}')}"
            yield expression(kind, [kind] * 3, steps)
    for kind in ("float", "half"):
        yield expression(kind, [kind] * 3, call("fma", kind, "{0}", "{1}", "{2}"))
        yield from (expression(kind, [kind], call(each, kind, "{0}")) for each in ("ceil", "roundeven"))
    for each in ("fadd", "fmul", "minimum", "maximumnum"):
        yield expression("double", ["double"] * 2, binary(each, "double", "{0}", "{1}"))
    for low, high in [(-128, 127), (0, 255)]:
        steps = "%t0 = and i32 {2}, 31; "
        for i in (0, 1):
            steps += f"%t1{i} = ashr i32 {{{i}}}, %t0; %t2{i} = {call('smax', 'i32', f'%t1{i}', low)}; "
            steps += f"%t3{i} = {call('smin', 'i32', f'%t2{i}', high)}; %t4{i} = trunc i32 %t3{i} to i8; "
        steps += "%t5 = insertelement <2 x i8> poison, i8 %t40, i32 0; "
        steps += "%t6 = insertelement <2 x i8> %t5, i8 %t41, i32 1; bitcast <2 x i8> %t6 to i16"
        yield expression("i16", ["i32"] * 3, steps)


def dot_products(chip):
    """Intrinsics that LLVM does not fold, each with its meaning in plain IR."""
    names = {"gfx90a": "sdot2 udot2 sdot4 udot4 sdot8 udot8", "gfx1100": "sdot4 udot4 sudot4 usdot8 sdot8"}
    for name in names.get(chip, "").split():
        count, signs = int(name[-1]), (name[:-4] * 2)[:2]
        kind = "<2 x i16>" if count == 2 else "i32"
        parts, wide = f"<{count} x i{32 // count}>", f"<{count} x i64>"
        steps = "".join(
            f"%t{i} = bitcast {kind} {{{i}}} to {parts}; "
            f"%t1{i} = {'zs'[sign == 's']}ext {parts} %t{i} to {wide}; "
            for i, sign in enumerate(signs)
        )
        low, high = (0, 2**32 - 1) if signs == "uu" else (-(2**31), 2**31 - 1)
        steps += f"%t2 = mul {wide} %t10, %t11; %t3 = call i64 @llvm.vector.reduce.add({wide} %t2); "
        steps += f"%t4 = {'zs'[low < 0]}ext i32 {{2}} to i64; %t5 = add i64 %t3, %t4; "
        steps += f"%t6 = {call('smax', 'i64', '%t5', low)}; %t7 = {call('smin', 'i64', '%t6', high)}; "
        for clamps, total in enumerate(["%t5", "%t7"]):
            is_mixed = signs[0] != signs[1]
            sources = "".join(
                f"i1 {int(s == 's')}, " * is_mixed + f"{kind} {{{i}}}, " for i, s in enumerate(signs)
            )
            callee = f"sudot{count}" if is_mixed else name
            intrinsic = f"call i32 @llvm.amdgcn.{callee}({sources}i32 {{2}}, i1 {clamps})"
            yield tuple(
                expression("i32", [kind, kind, "i32"], each)
                for each in (intrinsic, f"{steps}trunc i64 {total} to i32")
            )


def elements(kind):
    count, element = re.fullmatch(r"(?:<(\d) x )?(\w+)>?", kind).groups()
    return [element] * int(count or 1)


def some_value(generator, kind):
    value = 0
    for element in elements(kind):
        bits = llvm.bits_of(element)
        fraction = bits - 1 - EXPONENT_BITS.get(element, 5)
        infinity, anything = (1 << bits - 1) - (1 << fraction), generator.getrandbits(bits)
        near_one = (infinity >> 1) - (2 << fraction) + anything % (4 << fraction)
        edge = generator.choice(
            [0, 1, 1 << fraction, infinity - 1, infinity, (1 << bits - 1) - 1, anything % 300]
        )
        value = (
            value << bits
            | generator.choice([anything, near_one, near_one, edge]) ^ generator.getrandbits(1) << bits - 1
        )
    return value


@functools.cache
def folded(expressions):
    generator = random.Random(1)
    cases = [
        [[some_value(generator, t) for t in each.arguments] for _ in range(CASES)] for each in expressions
    ]
    return list(zip(cases, llvm.fold(list(zip(expressions, cases)), "instcombine", [])))


def function(name, each, is_uniform):
    names = [f"%a{i}" for i in range(len(each.arguments))]
    text = f"define {each.result} @{name}({', '.join(map(' '.join, zip(each.arguments, names)))}) {{\n"
    if is_uniform:
        for kind, argument in zip(each.arguments, names):
            text += f"{argument}u = {call('amdgcn.readfirstlane', kind, argument)}\n"
    *steps, last = each.template.format(*(argument + "u" * is_uniform for argument in names)).split("; ")
    return text + "\n".join([*steps, f"%r = {last}", f"ret {each.result} %r", "}\n"])


def lane_words(each, case, entry):
    words = []
    for kind, value in zip(each.arguments, case):
        bits = llvm.bits_of(kind)
        words += [value % 2**32, value >> 32] if bits == 64 else [value | 0x9E370000 * (bits == 16)]
    return struct.pack("<5I", *(words + [0] * 4)[:4], int(entry, 16))


def canonical(kind, value):
    """The elements, with None for any NaN, whose bits LLVM's IR leaves open."""
    for i, element in enumerate(elements(kind)):
        bits = llvm.bits_of(element)
        part = value >> i * bits & (1 << bits) - 1
        infinity = (1 << bits - 1) - (1 << bits - 1 - EXPONENT_BITS.get(element, 0))
        yield None if element in EXPONENT_BITS and part % (1 << bits - 1) > infinity else part


@pytest.mark.parametrize("chip", CHIPS)
def test_compiled_expressions_give_what_they_fold_to(chip):
    common, dots = (*on_pairs(), *on_halves(), *chains()), list(dot_products(chip))
    expressions = [*common, *(intrinsic for intrinsic, _ in dots)]
    expected = folded(common) + folded(tuple(meaning for _, meaning in dots))
    # A uniform function gets scalar instructions, and so one case for each wave.
    kinds = [(i, 0) for i in range(len(expressions))]
    kinds += [(i, 1) for i in range(len(expressions)) if chip in ("gfx900", "gfx1201")]
    entries = amd_image.build(chip, "".join(function(f"f{i}_{u}", expressions[i], u) for i, u in kinds))
    code = gpusem("regs", "-t", chip, "image.so").stdout
    assert [each for each in CHIPS[chip].split() if not re.search(each, code)] == []
    lanes = [(i, u, n // 64 if u else n) for i, u in kinds for n in range(16 * 64 if u else CASES)]
    record = functools.cache(
        lambda i, u, n: lane_words(expressions[i], expected[i][0][n], entries[f"f{i}_{u}"])
    )
    output = amd_image.run_function(chip, stdin=b"".join(record(*lane) for lane in lanes))
    assert len(output) == 8 * len(lanes), output[-100:]
    wrong = {}
    for (i, u, n), (ours,) in dict(zip(lanes, struct.iter_unpack("<Q", output))).items():
        theirs, kind = expected[i][1][n], expressions[i].result
        if list(canonical(kind, ours)) != list(canonical(kind, theirs)):
            wrong[f"f{i}_{u}"] = f"{list(map(hex, expected[i][0][n]))} gives {ours:#x}, not {theirs:#x}"
    assert not wrong, "\n".join(map(str, wrong.items()))
    assert len(expressions) >= 190
