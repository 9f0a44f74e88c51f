"""LLVM 22's NVVM intrinsics, and its constant folder."""

import functools
import json
import re
from dataclasses import dataclass
from pathlib import Path

import pytest
from support import run, tool

PLAIN_TYPES = {"float": "float", "double": "double", "half": "half", "bfloat": "bfloat", "i1": "i1"}
PLAIN_TYPES |= {"i16": "i16", "i32": "i32", "i64": "i64"}
PLAIN_TYPES |= {"v2f16": "<2 x half>", "v2bf16": "<2 x bfloat>", "v4i8": "<4 x i8>", "v4f32": "<4 x float>"}
OVERLOADS = {
    "anyfloat": {"f32": "float", "f64": "double", "f16": "half", "bf16": "bfloat"}
    | {name: PLAIN_TYPES[name] for name in ("v2f16", "v2bf16")},
    "anyint": {"i32": "i32", "i64": "i64"},
}
# The library's suffixes for a false and a true i1 argument.
SELECTING_SUFFIXES = {"idp2a": (".lo", ".hi"), "flo": ("", ".shiftamt")}
NOT_PER_THREAD = re.compile(r"\.(read|tex|tld4|su[lq]|txq|shfl|vote|match|redux|bar|istypep|w?mma|mbarrier)")
OLDER_NAMES = dict.fromkeys(["fabs.f", "fabs.ftz.f", "ex2.approx.f", "ex2.approx.ftz.f"], "float")
OLDER_NAMES |= {"fabs.d": "double", "abs.bf16": "bfloat", "abs.bf16x2": "<2 x bfloat>"}
OLDER_NAMES |= {"ex2.approx.f16x2": "<2 x half>"}
TRIPLE = ["-mtriple=nvptx64", "-mcpu=sm_100a", "-mattr=+ptx90"]


def bits_of(ir_type):
    count, element = re.fullmatch(r"(?:<(\d+) x )?(\w+)>?", ir_type).groups()
    return int(count or 1) * (
        {"half": 16, "bfloat": 16, "float": 32, "double": 64}.get(element) or int(element[1:])
    )


@dataclass(frozen=True)
class Expression:
    """IR that computes one value. In the template, {0}, {1}... are the typed arguments.

    For folding, steps that define %t1, %t2... may come first, each with a semicolon after it."""

    template: str
    result: str
    arguments: tuple


def _call(name, result, parameters, selector):
    arguments = [p for p in parameters if p != "i1"]
    numbers = iter(range(len(arguments)))
    texts = [f"i1 {selector}" if p == "i1" else f"{p} {{{next(numbers)}}}" for p in parameters]
    return Expression(f"call {result} @{name}({', '.join(texts)})", result, tuple(arguments))


def definitions(prefix):
    """The name, the record and the types of each intrinsic that has arguments and one result."""
    include = Path(run(tool("llvm-config-22"), "--includedir").stdout.strip())
    path = include / "llvm/IR/Intrinsics.td"
    if not path.exists():
        pytest.skip("llvm-22-dev is not installed")
    records = json.loads(run(tool("llvm-tblgen-22"), "--dump-json", f"-I{include}", path).stdout)
    for key, record in records.items():
        if key.startswith(prefix) and len(record["RetTypes"]) == 1 and record["ParamTypes"]:
            kinds = [
                re.sub(r"llvm_|_ty", "", each["def"]) for each in record["RetTypes"] + record["ParamTypes"]
            ]
            properties = [records[each["def"]] for each in record["IntrProperties"]]
            record["constants"] = [
                each["ArgNo"] - 1 for each in properties if "ImmArg" in each["!superclasses"]
            ]
            yield record["LLVMName"] or "llvm." + key[4:].replace("_", "."), record, kinds


@functools.cache
def intrinsics():
    """Every per-thread NVVM intrinsic from values to one value, by its name in the library."""
    found = {f"llvm.nvvm.{n}": _call(f"llvm.nvvm.{n}", t, [t], None) for n, t in OLDER_NAMES.items()}
    for name, _, kinds in definitions("int_nvvm"):
        overloads = next((OVERLOADS[kind] for kind in kinds if kind in OVERLOADS), {"": None})
        for suffix, overload in overloads.items():
            # An anonymous record stands for "the overloaded type again".
            types = [
                PLAIN_TYPES.get(k, overload if k in OVERLOADS or "anonymous" in k else None) for k in kinds
            ]
            if None in types or NOT_PER_THREAD.search(name):
                continue
            full = f"{name}.{suffix}".rstrip(".")
            for selector, selecting in enumerate(SELECTING_SUFFIXES.get(name.split(".")[2], [""])):
                found[full + selecting] = _call(full, types[0], types[1:], selector)
    return found


def compile_to_ptx(expressions):
    """Each expression's statements, with its arguments named a, b, c, e, f and all else d; or None."""
    module = ""
    for index, each in enumerate(expressions):
        names = [f"%a{i}" for i in range(len(each.arguments))]
        parameters = ", ".join(f"{t} {name}" for t, name in zip(each.arguments, names))
        module += f"define {each.result} @f{index}({parameters}) {{\n%r = {each.template.format(*names)}\n"
        module += f"ret {each.result} %r\n}}\n"
    result = run(tool("llc-22"), *TRIPLE, "--disable-symbolication", stdin=module, check=False)
    if result.returncode != 0:
        return None
    bodies = []
    for function in result.stdout.split("// -- Begin function")[1:]:
        loads = sorted(re.findall(r"ld.param\S*\s+(.*), \[(\w+)\]", function), key=lambda load: load[1])
        arguments = dict(zip((r for load in loads for r in re.findall(r"%\w+", load[0])), "abcef"))
        statements = re.findall(r"^\s*(?!ld.param|st.param|ret)([a-z][^;\n]*);", function, re.M)
        bodies.append(
            [re.sub(r"%\w+", lambda m, names=arguments: names.get(m[0], "d"), s) for s in statements]
        )
    return bodies


def fold(jobs, passes, triple=TRIPLE):
    """For each (expression, cases), the bits that each case folds to, or None where it does not."""
    lines = []
    for index, (each, cases) in enumerate(jobs):
        integer = f"i{bits_of(each.result)}"
        lines.append(f"define void @f{index}(ptr %p) {{")
        for n, case in enumerate(cases):
            values = [f"bitcast (i{bits_of(t)} {value} to {t})" for t, value in zip(each.arguments, case)]
            *steps, last = each.template.format(*values).replace("%t", f"%t{n}_").split("; ")
            lines += [*steps, f"%r{n} = {last}"]
            lines.append(
                f"%i{n} = bitcast {each.result} %r{n} to {integer}\nstore volatile {integer} %i{n}, ptr %p"
            )
        lines.append("ret void\n}")
    output = run(tool("opt-22"), "-S", *triple, f"-passes={passes}", stdin="\n".join(lines)).stdout
    stored = iter(re.findall(r"store volatile (?:i(\d+) (-?\d+|true|false),)?", output))
    folded = [[_bits(*next(stored)) for _ in cases] for _, cases in jobs]
    assert next(stored, None) is None
    return folded


def _bits(width, text):
    return int({"true": "1", "false": "0"}.get(text, text)) % (1 << int(width)) if text else None
