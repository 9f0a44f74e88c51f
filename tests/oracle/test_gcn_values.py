"""GCN results against LLVM's constant folder: on the amdgcn intrinsics, and on generic IR."""

import re

import llvm
import pytest
from support import Target

CASES = 120
USUAL_MODE = 0x3F0
FLOATS = {"f16": "half", "f32": "float", "f64": "double"}
IR_TYPES = FLOATS | {"mask": "i1", "bit": "i1", "f16x2": "<2 x half>"}


def call(name, result, *types):
    return f"call {result} @llvm.{name}({', '.join(f'{t} {{{i}}}' for i, t in enumerate(types))})"


def intrinsic_operations():
    for name in ("cubeid", "cubesc", "cubetc", "cubema"):
        yield f"v_{name}_f32", call(f"amdgcn.{name}", "float", *["float"] * 3)
    for name, ir in FLOATS.items():
        integer = "i16" if name == "f16" else "i32"
        yield f"v_fract_{name}", call(f"amdgcn.fract.{name}", ir, ir)
        yield f"v_frexp_mant_{name}", call(f"amdgcn.frexp.mant.{name}", ir, ir)
        yield f"v_frexp_exp_{integer}_{name}", call(f"amdgcn.frexp.exp.{integer}.{name}", integer, ir)
        yield f"v_cmp_class_{name}", call(f"amdgcn.class.{name}", "i1", ir, "i32")
    yield "v_mul_legacy_f32", call("amdgcn.fmul.legacy", "float", "float", "float")
    yield "v_med3_f32", call("amdgcn.fmed3.f32", "float", *["float"] * 3)
    yield "v_perm_b32", call("amdgcn.perm", "i32", *["i32"] * 3)
    yield "v_cvt_off_f32_i4", call("amdgcn.cvt.off.f32.i4", "float", "i32")
    yield "v_cvt_pkrtz_f16_f32", call("amdgcn.cvt.pkrtz", "<2 x half>", "float", "float")
    yield "v_trig_preop_f64", call("amdgcn.trig.preop.f64", "double", "double", "i32")
    for name, sign in [("u32", "u"), ("i32", "s")]:
        masks = "%t1 = and i32 {1}, 31; %t2 = and i32 {2}, 31; "
        yield f"v_bfe_{name}", masks + f"call i32 @llvm.amdgcn.{sign}bfe.i32(i32 {{0}}, i32 %t1, i32 %t2)"
    for bits in (32, 64):
        for name in ("wqm", "quadmask"):
            yield f"s_{name}_b{bits}", call(f"amdgcn.s.{name}.i{bits}", f"i{bits}", f"i{bits}")


def float_operations():
    orders = "false olt oeq ole ogt one oge ord uno ult ueq ule ugt une uge true".split()
    for name, ir in FLOATS.items():
        for operation in ("add", "mul") if name == "f64" else ("add", "sub", "mul"):
            yield f"v_{operation}_{name}", f"f{operation} {ir} {{0}}, {{1}}"
        yield f"v_fma_{name}", call(f"fma.{name}", ir, ir, ir, ir)
        yield f"v_ldexp_{name}", call(f"ldexp.{name}.i32", ir, ir, "i32")
        for gcn, function in [
            ("trunc", "trunc"),
            ("ceil", "ceil"),
            ("floor", "floor"),
            ("rndne", "roundeven"),
        ]:
            yield f"v_{gcn}_{name}", call(f"{function}.{name}", ir, ir)
        for gcn in ("min", "max"):
            yield f"v_{gcn}_{name}", call(f"{gcn}num.{name}", ir, ir, ir)
        for gcn, order in zip("f lt eq le gt lg ge o u nge nlg ngt nle neq nlt tru".split(), orders):
            yield f"v_cmp_{gcn}_{name}", f"fcmp {order} {ir} {{0}}, {{1}}"
        for sign in ("ui", "si"):
            integer = f"{'u' if sign == 'ui' else 'i'}{16 if name == 'f16' else 32}"
            yield f"v_cvt_{name}_{integer}", f"{sign}tofp i{integer[1:]} {{0}} to {ir}"
            yield (
                f"v_cvt_{integer}_{name}",
                call(f"fpto{sign}.sat.i{integer[1:]}.{name}", f"i{integer[1:]}", ir),
            )
    for narrow, wide in [("f16", "f32"), ("f32", "f64")]:
        yield f"v_cvt_{narrow}_{wide}", f"fptrunc {FLOATS[wide]} {{0}} to {FLOATS[narrow]}"
        yield f"v_cvt_{wide}_{narrow}", f"fpext {FLOATS[narrow]} {{0}} to {FLOATS[wide]}"
    yield "v_subrev_f32", "fsub float {1}, {0}"
    yield (
        "v_cvt_flr_i32_f32",
        "%t1 = call float @llvm.floor.f32(float {0}); call i32 @llvm.fptosi.sat.i32.f32(float %t1)",
    )
    yield "v_cvt_f32_ubyte2", "%t1 = lshr i32 {0}, 16; %t2 = and i32 %t1, 255; uitofp i32 %t2 to float"
    yield "v_min_legacy_f32", "%t1 = fcmp olt float {0}, {1}; select i1 %t1, float {0}, float {1}"


def integer_operations():
    for name, ir, sign in [(f"{s}{b}", f"i{b}", "us"[s == "i"]) for s in "ui" for b in (16, 32, 64)]:
        for gcn, order in zip(
            "lt eq le gt ne ge".split(), f"{sign}lt eq {sign}le {sign}gt ne {sign}ge".split()
        ):
            yield f"v_cmp_{gcn}_{name}", f"icmp {order} {ir} {{0}}, {{1}}"
            yield f"s_cmp_{gcn.replace('ne', 'lg')}_{name}", f"icmp {order} {ir} {{0}}, {{1}}"
        for unit in "sv":
            yield from (
                (f"{unit}_{gcn}_{name}", call(f"{sign}{gcn}.{ir}", ir, ir, ir)) for gcn in ("min", "max")
            )
        least, most = (f"call {ir} @llvm.{sign}{gcn}.{ir}" for gcn in ("min", "max"))
        yield f"v_min3_{name}", f"%t1 = {least}({ir} {{0}}, {ir} {{1}}); {least}({ir} %t1, {ir} {{2}})"
        yield f"v_max3_{name}", f"%t1 = {most}({ir} {{0}}, {ir} {{1}}); {most}({ir} %t1, {ir} {{2}})"
        pair = f"%t1 = {least}({ir} {{0}}, {ir} {{1}}); %t2 = {most}({ir} {{0}}, {ir} {{1}}); "
        yield f"v_med3_{name}", f"{pair}%t3 = {least}({ir} %t2, {ir} {{2}}); {most}({ir} %t1, {ir} %t3)"
        for gcn in ("add", "sub"):
            yield from ((f"{unit}_{gcn}_{name}", f"{gcn} {ir} {{0}}, {{1}}") for unit in "sv")
            flag = f"%t1 = {call(f'{sign}{gcn}.with.overflow.{ir}', f'{{{{{ir}, i1}}}}', ir, ir)}; "
            yield from (
                (f"{unit}_{gcn}_{name} flag", f"{flag}extractvalue {{{{{ir}, i1}}}} %t1, 1")
                for unit in "sv"
                if ir == "i32"
            )
        yield f"v_mad_{name}", f"%t1 = mul {ir} {{0}}, {{1}}; add {ir} %t1, {{2}}"
        yield f"v_mul_lo_{name}", f"mul {ir} {{0}}, {{1}}"
    for gcn, extend, shift in [("u", "zext", "lshr"), ("i", "sext", "ashr")]:
        product = (
            f"%t1 = {extend} i32 {{0}} to i64; %t2 = {extend} i32 {{1}} to i64; %t3 = mul i64 %t1, %t2; "
        )
        high = "%t4 = lshr i64 %t3, 32; trunc i64 %t4 to i32"
        yield f"v_mul_hi_{gcn}32", product + high
        yield f"v_mad_{gcn}64_{gcn}32", product + "add i64 %t3, {2}"
        short = "%t5 = trunc i32 {0} to i24; %t6 = trunc i32 {1} to i24; " + product.replace(
            "i32 {0}", "i24 %t5"
        ).replace("i32 {1}", "i24 %t6")
        yield f"v_mul_{gcn}32_{gcn}24", short + "trunc i64 %t3 to i32"
        yield f"v_mul_hi_{gcn}32_{gcn}24", short + high
        for bits in (16, 32, 64):
            yield from shifts(shift, f"{gcn.replace('u', 'b')}{bits}", bits)
    yield "v_add_u16_e64 v0, v1, v2 clamp", call("uadd.sat.i16", "i16", "i16", "i16")
    yield "v_sub_u32_e64 v0, vcc, v1, v2 clamp", call("usub.sat.i32", "i32", "i32", "i32")
    yield "v_subb_u32", "%t1 = zext i1 {2} to i32; %t2 = sub i32 {0}, {1}; sub i32 %t2, %t1"
    yield "v_cndmask_b32", "%t1 = select i1 {2}, float {1}, float {0}; bitcast float %t1 to i32"
    yield "v_alignbit_b32", call("fshr.i32", "i32", "i32", "i32", "i32")
    yield "v_alignbyte_b32", "%t1 = shl i32 {2}, 3; call i32 @llvm.fshr.i32(i32 {0}, i32 {1}, i32 %t1)"
    yield "v_bfi_b32", "%t1 = xor i32 {1}, {2}; %t2 = and i32 %t1, {0}; xor i32 %t2, {2}"
    yield "v_bcnt_u32_b32", "%t1 = call i32 @llvm.ctpop.i32(i32 {0}); add i32 %t1, {1}"


def shifts(operation, name, bits):
    count = "i16" if bits == 16 else "i32"
    for unit, ending, value, amount in [("s", "", 0, 1), ("v", "", 0, 1), ("v", "rev", 1, 0)]:
        cast = "zext" if bits == 64 else "bitcast"
        wrapped = f"%t1 = and {count} {{{amount}}}, {bits - 1}; %t2 = {cast} {count} %t1 to i{bits}; "
        yield f"{unit}_{operation}{ending}_{name}", f"{wrapped}{operation} i{bits} {{{value}}}, %t2"
        yield f"{unit}_lshl{ending}_{name}", f"{wrapped}shl i{bits} {{{value}}}, %t2"


def bit_operations():
    for bits in (32, 64):
        ir = f"i{bits}"
        to_word = f"{'trunc' if bits == 64 else 'bitcast'} {ir} %t2 to i32"
        for gcn in ("and", "or", "xor"):
            yield from ((f"{unit}_{gcn}_b{bits}", f"{gcn} {ir} {{0}}, {{1}}") for unit in "sv")
            yield f"s_{gcn}_b{bits} flag", f"%t1 = {gcn} {ir} {{0}}, {{1}}; icmp ne {ir} %t1, 0"
            yield f"s_{gcn}n2_b{bits}", f"%t1 = xor {ir} {{1}}, -1; {gcn} {ir} {{0}}, %t1"
            yield (
                f"s_{'xnor' if gcn == 'xor' else 'n' + gcn}_b{bits}",
                f"%t1 = {gcn} {ir} {{0}}, {{1}}; xor {ir} %t1, -1",
            )
        yield from ((f"{gcn}_b{bits}", call(f"bitreverse.{ir}", ir, ir)) for gcn in ("s_brev", "v_bfrev"))
        for ones, flip in [(1, 0), (0, -1)]:
            source = f"%t1 = xor {ir} {{0}}, {flip}; %t2 = call {ir} @llvm."
            yield f"s_bcnt{ones}_i32_b{bits}", f"{source}ctpop.{ir}({ir} %t1); {to_word}"
            yield f"s_ff{ones}_i32_b{bits}", f"{source}cttz.{ir}({ir} %t1, i1 1); {to_word}"
        yield f"s_flbit_i32_b{bits}", f"%t2 = call {ir} @llvm.ctlz.{ir}({ir} {{0}}, i1 1); {to_word}"
    yield "v_ffbh_u32", "call i32 @llvm.ctlz.i32(i32 {0}, i1 1)"
    yield "v_ffbl_b32", "call i32 @llvm.cttz.i32(i32 {0}, i1 1)"
    yield "s_abs_i32", "call i32 @llvm.abs.i32(i32 {0}, i1 0)"
    yield "s_sext_i32_i8", "%t1 = trunc i32 {0} to i8; sext i8 %t1 to i32"


def is_subnormal_or_nan(value):
    return 0 < value & 0x7FFFFFFF < 1 << 23 or value & 0x7FFFFFFF > 0x7F800000


def is_known_difference(name, insn, case, ours, theirs):
    bits = llvm.bits_of(ir_type(insn.outputs[0]))
    infinity = {16: 0x7C00, 32: 0x7F800000, 64: 0x7FF << 52}.get(bits, 0)
    is_float = insn.outputs[0].type_name in FLOATS
    # LLVM's IR leaves a NaN's bits open.
    if is_float and min(ours % (1 << bits - 1), theirs % (1 << bits - 1)) > infinity:
        return True
    # It gives the greater of the others for a NaN at the end, where the manuals give the least.
    if name.startswith("v_med3_f"):
        return case[2] % (1 << bits - 1) > infinity
    # Its folder does not take subnormals for zero here.
    return name.startswith("v_cube") and any(map(is_subnormal_or_nan, case))


def ir_type(slot):
    return IR_TYPES.get(slot.type_name) or "i" + slot.type_name[1:]


@pytest.mark.parametrize(
    ("operations", "least"),
    [(intrinsic_operations, 28), (float_operations, 90), (integer_operations, 90), (bit_operations, 40)],
)
def test_results_are_the_folders(operations, least):
    targets, jobs = [Target("gfx803"), Target("gfx700")], []
    for name, template in operations():
        insn = next(filter(None, (target.parse(name.removesuffix(" flag")) for target in targets)), None)
        # gfx7's v_add_i32 has an unsigned carry.
        if insn and not re.match(r"v_\w+_i32 flag", name):
            types = [ir_type(slot) for slot in insn.inputs if slot.name != b"mode"]
            cases = [
                [value % (1 << llvm.bits_of(t)) for value, t in zip(case, types)]
                for case in insn.cases(CASES)
            ]
            output = name.endswith(" flag")
            jobs.append(
                (
                    name,
                    insn,
                    output,
                    llvm.Expression(template, ir_type(insn.outputs[output]), tuple(types)),
                    cases,
                )
            )
    wrong, agreeing = [], 0
    folded = llvm.fold([job[3:] for job in jobs], "instcombine", ["-mtriple=amdgcn", "-mcpu=gfx803"])
    for (name, insn, output, _, cases), results in zip(jobs, folded):
        compared = 0
        for case, theirs in zip(cases, results):
            values = [*case, USUAL_MODE][: len(insn.inputs)]
            if theirs is not None and insn.guaranteed(values)[output]:
                ours = insn.evaluate(values)[output]
                compared += 1
                agreeing += ours == theirs
                if ours != theirs and not is_known_difference(name, insn, case, ours, theirs):
                    wrong.append(f"{name}: {list(map(hex, case))} gives {ours:#x} here, {theirs:#x} there")
                    break
        else:
            assert compared > CASES // 10, name
    print(f"{len(jobs)} operations")
    assert not wrong, "\n".join(wrong)
    assert len(jobs) >= least
    assert agreeing >= 0.9 * len(jobs) * CASES
