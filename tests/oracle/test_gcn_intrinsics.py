"""The llvm.amdgcn.* intrinsics against llc and LLVM's constant folder."""

import functools
import itertools
import re

import llvm
import pytest
from support import RDNA, Target, library, run, tool, until_null
from test_gcn_values import USUAL_MODE, is_known_difference

# With the least number of intrinsics that each has.
CHIPS = {
    "gfx803": 77,
    "gfx600": 5,
    "gfx942": 116,
    "gfx950": 240,
    "gfx1030": 92,
    "gfx1100": 100,
    "gfx1201": 136,
}
CASES = 120
ELEMENTS = {"i16": "i16", "i32": "i32", "f16": "half", "bf16": "bfloat", "f32": "float"}
TYPES = llvm.PLAIN_TYPES | {
    f"v{n}{e}": f"<{n} x {ir}>" for n in (2, 4, 6, 16, 32) for e, ir in ELEMENTS.items()
}
OVERLOADS = {
    "anyfloat": {"f32": "float", "f64": "double", "f16": "half"},
    "anyint": {"i32": "i32", "i64": "i64"},
}
# Not functions of their arguments, or no more than marks for the compiler.
NOT_VALUES = re.compile(r"\.(interp|lds|s\.get|s\.send|ds|reloc|wqm|softwqm|wwm|strict)\b")
# For gfx1250, or matrices. Each would cost a run of llc that fails. bitop3 would need 256 names.
LEFT_OUT = re.compile(r"mfma|wmma|mfmac|image|add\.m|pk[48]|\.pk16|tanh|e5m3|bitop3")


def constant_choices(name, index, ir):
    """The suffix of the library's name for each value of a constant argument."""
    if ir == "i32":
        return [f".byte{n}" for n in range(4)]
    return (
        [".lo", ".hi"]
        if ".cvt." in name
        else [".u", ".s"]
        if "sudot" in name and index < 3
        else ["", ".clamp"]
    )


def calls(name, result, parameters, constants=()):
    for choice in itertools.product(
        *(enumerate(constant_choices(name, i, parameters[i])) for i in constants)
    ):
        values, numbers = dict(zip(constants, choice)), itertools.count()
        texts = [
            f"{ir} {values[i][0] if i in values else f'{{{next(numbers)}}}'}"
            for i, ir in enumerate(parameters)
        ]
        arguments = tuple(ir for i, ir in enumerate(parameters) if i not in values)
        template = f"call {result} @{name}({', '.join(texts)})"
        yield name + "".join(suffix for _, suffix in choice), llvm.Expression(template, result, arguments)


@functools.cache
def llvm_intrinsics():
    """Every intrinsic from values to a value in one lane, by its name in the library."""
    found = {}
    for name, record, kinds in llvm.definitions("int_amdgcn"):
        properties = {each["def"] for each in record["IntrProperties"]}
        is_per_lane = "IntrConvergent" not in properties or re.search(r"s\.(wqm|quadmask|bitrep)", name)
        if "IntrNoMem" not in properties or not is_per_lane or NOT_VALUES.search(name.replace(".s.wqm", "")):
            continue
        for suffix, overload in next((OVERLOADS[k] for k in kinds if k in OVERLOADS), {"": None}).items():
            types = [TYPES.get(k, overload if k in OVERLOADS or "anonymous" in k else None) for k in kinds]
            if None not in types and not LEFT_OUT.search(name) and name != "llvm.amdgcn.frexp.exp":
                found |= calls(f"{name}.{suffix}".rstrip("."), types[0], types[1:], record["constants"])
    for suffix, ir in OVERLOADS["anyfloat"].items():
        integer = "i16" if ir == "half" else "i32"
        name = f"llvm.amdgcn.frexp.exp.{integer}.{suffix}"
        found |= calls(name, integer, [ir])
        for which, flag in [("denominator", "false"), ("numerator", "true")] * (ir != "half"):
            name, pair = f"llvm.amdgcn.div.scale.{suffix}", f"{{{{{ir}, i1}}}}"
            steps = f"%t = call {pair} @{name}({ir} {{0}}, {ir} {{1}}, i1 {flag}); extractvalue {pair} %t, 0"
            found[f"{name}.{which}"] = llvm.Expression(steps, ir, (ir, ir))
    return found


@functools.cache
def ours():
    """Each name's instruction, on the first chip that has it."""
    targets = [Target(chip) for chip in CHIPS]
    names = [name.decode() for name in until_null(library().gpusem_target_intrinsic, targets[0].handle)]
    built = {name: [(chip, target.intrinsic(name)) for chip, target in zip(CHIPS, targets)] for name in names}
    return {name: next(pair for pair in pairs if pair[1]) for name, pairs in built.items()}


def compiled(chip, expressions):
    """Each expression's instructions, or None. Inline assembly puts the arguments where the table
    has them."""
    module = ""
    mask, vcc = ("i32", "vcc_lo") if chip in RDNA else ("i64", "vcc")
    for index, (each, registers) in enumerate(expressions):
        module += f"define void @f{index}() {{\n"
        for i, (ir, register) in enumerate(zip(each.arguments, registers)):
            if ir == "i1":
                module += f'%mask = call {mask} asm sideeffect "", "={{{vcc}}}"()\n'
                module += f"%a{i} = call i1 @llvm.amdgcn.inverse.ballot({mask} %mask)\n"
            else:
                module += f'%a{i} = call {ir} asm sideeffect "", "={register}"()\n'
        *steps, last = each.template.format(*(f"%a{i}" for i in range(len(each.arguments)))).split("; ")
        module += "".join(f"{step}\n" for step in steps) + f"%r = {last}\n"
        if each.result == "i1":
            module += f"%m = call {mask} @llvm.amdgcn.ballot(i1 %r)\n"
            module += f'call void asm sideeffect "", "s"({mask} %m)\n'
        else:
            module += f'call void asm sideeffect "", "{registers[0].strip("{")[0]}"({each.result} %r)\n'
        # An argument that is still needed keeps llc from choosing mac, which overwrites it, for mad.
        if re.search(r"fmad|fma\.legacy", each.template):
            module += f'call void asm sideeffect "", "v"({each.result} %a2)\n'
        module += "ret void\n}\n"
    options = ["-mtriple=amdgcn", f"-mcpu={chip}", "--disable-symbolication"]
    result = run(tool("llc-22"), *options, stdin=module, check=False)
    assert result.returncode == 0 or len(expressions) == 1, result.stderr[:2000]
    bodies = result.stdout.split("; -- Begin function")[1:]
    # Without waits, saved registers, the return, and what widens an i16 or moves an i1 to or from a mask.
    others = "v_accvgpr|s_wait|s_delay|s_code_end|s_setpc|s_nop|s_mov_b.. vcc|v_cndmask|v_cmp_ne_u32"
    pattern = rf"^\t(?!{others}|v_and.*0xffff,)([sv]_[^;\n]*)"
    return [re.findall(pattern, body, re.M) for body in bodies] if result.returncode == 0 else None


def slot_registers(insn, expression):
    """Constraints that put each argument into the register of the input slot with its number."""
    names = [slot.name.decode() for slot in insn.inputs if not slot.element] or ["v2", "v4", "v6"]
    for name, ir in zip(names, expression.arguments):
        first, more = name[1:], (llvm.bits_of(ir) - 1) // 32
        yield f"{{{name[0]}[{first}:{int(first) + more}]}}" if more else f"{{{name}}}"


def without_destinations(insn):
    mnemonic, operands = insn.text.removesuffix(" src0_sel:BYTE_0").split(" ", 1)
    # llc prefers the dot products that add to their destination.
    if re.match(r"v_dot\d(c|acc)_", mnemonic):
        mnemonic, operands = re.sub("c_|acc_", "_", mnemonic), f"{operands}, {operands.split(',')[0]}"
    skipped = 2 if "div_scale" in mnemonic else 1
    return re.sub("_(e32|e64|sdwa)$", "", mnemonic), operands.split(", ")[skipped:]


@pytest.mark.parametrize("chip", CHIPS)
def test_each_intrinsic_is_what_llc_emits(chip):
    target = Target(chip)
    chosen = {name: target.intrinsic(name) for name in ours().keys() & llvm_intrinsics().keys()}
    chosen = {name: insn for name, insn in sorted(chosen.items()) if insn}
    # Inline assembly has no 16-bit types there.
    chosen = {name: insn for name, insn in chosen.items() if chip != "gfx600" or ours()[name][0] == chip}
    jobs = [
        (llvm_intrinsics()[name], list(slot_registers(insn, llvm_intrinsics()[name])))
        for name, insn in chosen.items()
    ]
    wrong = {}
    for (name, insn), body in zip(chosen.items(), compiled(chip, jobs)):
        theirs = [target.parse(line) for line in body]
        if None in theirs or [without_destinations(insn)] != list(map(without_destinations, theirs)):
            wrong[name] = (insn.text, body)
    assert not wrong, "\n".join(map(str, wrong.items()))

    assert len(chosen) >= CHIPS[chip]


def test_the_other_names_are_overloaded_ones_without_their_suffix():
    names = ours().keys() - llvm_intrinsics().keys()
    assert len(names) >= 20
    for name in names:
        full = {f"{name}.f32", f"{name}.i32", f"{name}.i32.f32"} & llvm_intrinsics().keys()
        assert [ours()[name][1].text] == [ours()[each][1].text for each in full], name


def test_no_intrinsic_with_one_instruction_is_missing():
    others = sorted(llvm_intrinsics().keys() - ours().keys())
    assert len(others) >= 15
    found = {}
    for name, chip in itertools.product(others, ["gfx950", "gfx1201"]):
        bodies = compiled(chip, [(llvm_intrinsics()[name], "vvvvv")])
        if bodies and len(bodies[0]) == 1:
            found[name] = bodies[0]
    assert found == {}


def test_intrinsics_agree_with_the_constant_folder():
    jobs = {name: (insn, llvm_intrinsics().get(name)) for name, (_, insn) in ours().items()}
    jobs = {name: job for name, job in jobs.items() if job[1] and len(job[0].outputs) == 1}
    cases = {
        name: [
            [x % (1 << llvm.bits_of(t)) for x, t in zip(case, each.arguments)] for case in insn.cases(CASES)
        ]
        for name, (insn, each) in jobs.items()
    }
    triple = ["-mtriple=amdgcn", "-mcpu=gfx803"]
    folded = llvm.fold([(each, cases[name]) for name, (_, each) in jobs.items()], "instcombine", triple)
    wrong, agreeing = {}, 0
    for (name, (insn, _)), results in zip(jobs.items(), folded):
        for case, theirs in zip(cases[name], results):
            values = [*case, USUAL_MODE][: len(insn.inputs)]
            if theirs is not None and insn.guaranteed(values)[0]:
                result, mnemonic = insn.evaluate(values)[0], without_destinations(insn)[0]
                agreeing += result == theirs
                # The folder takes the sine of -0 for +0. The manuals keep the sign.
                is_zeros_sign = mnemonic.startswith("v_sin") and theirs == 0 and result == case[0]
                if (
                    result != theirs
                    and not is_zeros_sign
                    and not is_known_difference(mnemonic, insn, case, result, theirs)
                ):
                    wrong[name] = (case, result, theirs)
    assert wrong == {}
    assert agreeing >= 2500
