"""Which instruction multiplies arrays of some dtypes on a chip, by tables/matmul.txt."""

import functools
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike

from gpusem._arrays import FLOATS
from gpusem._errors import Error
from gpusem._instruction import Instruction
from gpusem._targets import find_chip, table_rows, targets

DType = np.dtype[Any]

FACTORS: dict[DType, str] = {FLOATS[name]: name for name in ("f16", "bf16", "f32", "f64", "e4m3", "e5m2")}
FACTORS |= {
    np.dtype(ml_dtypes.float8_e4m3fnuz): "e4m3_fnuz",
    np.dtype(ml_dtypes.float8_e5m2fnuz): "e5m2_fnuz",
    np.dtype(ml_dtypes.float6_e2m3fn): "e2m3",
    np.dtype(ml_dtypes.float6_e3m2fn): "e3m2",
    np.dtype(ml_dtypes.float4_e2m1fn): "e2m1",
    np.dtype(np.int8): "s8",
    np.dtype(np.uint8): "u8",
}
# With the k that share a scale, the usual number first. Triton keeps ue8m0 in bytes.
SCALES: dict[DType, tuple[str, tuple[int, ...]]] = {
    np.dtype(ml_dtypes.float8_e8m0fnu): ("ue8m0", (32, 16)),
    np.dtype(np.uint8): ("ue8m0", (32, 16)),
    FLOATS["e4m3"]: ("ue4m3", (16,)),
}
SUMS = FLOATS | {"s32": np.dtype(np.int32)}


@dataclass(frozen=True)
class MatmulPlan:
    """How `matmul` multiplies: each instruction adds `k` products to the sum so far, which starts as c."""

    chip: str
    instruction: str
    """The one that the chip runs."""
    k: int
    order: str
    dtype: DType
    """Of the sums and the result."""
    evaluated_as: Instruction
    """That instruction, with its operands."""
    _types: tuple[str, ...] = field(default=(), repr=False)
    """For tcgen05, what its descriptor says: the types of A, B and D, and of any scales."""


class _Row(NamedTuple):
    inputs: list[str]
    sums: list[str]
    family: str
    instruction: str


@functools.cache
def _lines(keyword: str) -> dict[str, list[str]]:
    return {name: rest for first, name, *rest in table_rows("matmul.txt") if first == keyword}


@functools.cache
def _rows(chip: str) -> list[_Row]:
    names = {chip}
    for name, members in _lines("chips").items():
        names |= {name} if names & set(members) else set()
    return [
        _Row(inputs.split(","), sums.split(","), rest[0], " ".join(rest[1:]))
        for inputs, sums, chips, *rest in table_rows("matmul.txt")
        if inputs not in ("chips", "inputs", "spell") and names & set(chips.split(","))
    ]


def scale_type(dtype: DType) -> tuple[str, tuple[int, ...]]:
    if dtype not in SCALES:
        raise TypeError(f"the scales are {dtype}; they can be {', '.join(map(str, SCALES))}")
    return SCALES[dtype]


def _factor(name: str, dtype: DType) -> str:
    if dtype not in FACTORS:
        raise TypeError(f"{name} is {dtype}; tensor cores multiply {', '.join(map(str, FACTORS))}")
    return FACTORS[dtype]


def _kinds(a: DType, b: DType, scale: DType | None, block: int | None) -> list[str]:
    """The kinds of input that these are."""
    types, scales, detail = {_factor("a", a), _factor("b", b)}, "none", ""
    if scale is not None:
        name, blocks = scale_type(scale)
        block = blocks[0] if block is None else block
        scales, detail = f"{name}/{block}", f" with a {name} scale for each {block} of k"
    elif block is not None:
        raise ValueError("a block needs the dtype of its scales")
    kinds = [kind for kind, line in _lines("inputs").items() if line[0] == scales and types <= set(line[1:])]
    if not kinds:
        raise TypeError(f"a is {a} and b is {b}: no instruction multiplies these two{detail}")
    return kinds


def _without_suffix(chip: str) -> str:
    return re.sub(r"(?<=\d)[af]$", "", chip) if chip.startswith("sm_") else chip.partition(":")[0]


def matmul_dtypes(chip: str) -> list[DType]:
    """The dtypes that `matmul` takes as factors on a chip, without block scales."""
    kinds = [_lines("inputs")[kind] for row in _rows(_without_suffix(find_chip(chip))) for kind in row.inputs]
    names = {name for scales, *types in kinds if scales == "none" for name in types}
    return [dtype for dtype, name in FACTORS.items() if name in names]


def _find_row(chip: str, name: str, kinds: list[str], factors: str, family: str | None) -> _Row:
    rows = [row for row in _rows(chip) if set(kinds) & set(row.inputs)]
    if not rows:
        others = ", ".join(map(str, matmul_dtypes(chip))) or "none at all"
        raise Error(f"{name} has no matrix instruction for {factors}; without scales it has {others}")
    row = next((row for row in rows if family in (None, row.family)), None)
    if row is None:
        families = ", ".join(dict.fromkeys(row.family for row in rows))
        raise Error(f"{name} has no family {family!r} for {factors}; it has {families}")
    return row


def _spell(template: str, types: dict[str, str]) -> str:
    words = dict(types)
    for name, pairs in _lines("spell").items():
        spellings = dict(pair.split("=") for pair in pairs)
        words |= {f"{role}_{name}": spellings[each] for role, each in types.items() if each in spellings}
    return template.format_map(words)


def matmul_plan(
    a: DTypeLike,
    b: DTypeLike,
    c: DTypeLike | None = None,
    *,
    chip: str,
    family: str | None = None,
    scale: DTypeLike | None = None,
    block: int | None = None,
) -> MatmulPlan:
    """The instruction and the order that `matmul` uses for arrays of these dtypes. `scale` is the dtype of
    any block scales, and `block` how many k share one: by default 32, or 16 for float8_e4m3fn."""
    a, b, scale = np.dtype(a), np.dtype(b), None if scale is None else np.dtype(scale)
    found = find_chip(chip)
    plain = _without_suffix(found)
    name = chip if chip == found else f"{chip} ({found})"
    wanted = (f"{a}" if a == b else f"{a} and {b}") + ("" if scale is None else f" with {scale} scales")
    row = _find_row(plain, name, _kinds(a, b, scale, block), wanted, family)
    d = next((each for each in row.sums if c is None or SUMS[each] == np.dtype(c)), None)
    if d is None:
        sums = " or ".join(str(SUMS[each]) for each in row.sums)
        raise TypeError(f"c is {np.dtype(c)}, but {a} products add up in {sums}")
    scales = {} if scale is None else {"s": scale_type(scale)[0]}
    text = _spell(row.instruction, {"a": FACTORS[a], "b": FACTORS[b], "d": d} | scales)
    text, _, described = text.partition(" with ")
    # Only the target with the suffix has all of the chip's instructions.
    target = next(each for each in (f"ptx:{plain}a", f"ptx:{plain}", f"gcn:{plain}") if each in targets())
    insn = Instruction(text, target, sfu_table="none")
    *factors, k = described.split() or [str(insn._insn.matrix_depth())]
    types = (*factors, d, *scales.values()) if factors else ()
    return MatmulPlan(found, text.split()[0], int(k), "ascending k", SUMS[d], insn, types)
