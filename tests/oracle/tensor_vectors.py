"""Recorded tensor-core dot products as `mma.sync` cases in the vector format.

Several recorded dot products share one instruction, each on its own row of A and column of B;
the other results are left open. Two kinds of set are skipped, having no m16n8 `mma.sync`
form: the V100's, and the sm_90 fp8 sets with f32 results, which come from `wgmma`.
"""

import math
import random
import struct
from collections.abc import Callable, Iterator
from pathlib import Path

TARGETS = {"A100": 80, "A2": 86, "Ada": 89, "L40S": 89, "H100": 90, "H200": 90, "B200": 100}
TYPES = {"fp16": "f16", "bf16": "bf16", "tf32": "tf32", "E4M3": "e4m3", "E5M2": "e5m2", "fp32": "f32"}
WIDTH = {"f16": 16, "bf16": 16, "tf32": 32, "f32": 32, "e4m3": 8, "e5m2": 8}
Matrix = dict[tuple[int, int], int]
Place = Callable[[int, int, int], tuple[int, int]]


def narrow(word: int, kind: str) -> int:
    """Re-encode a binary32 word; exact for the recorded inputs, nearest even for an f16 accumulator."""
    if kind in ("f32", "tf32"):
        return word
    if kind == "bf16":
        return word >> 16
    (value,) = struct.unpack("<f", word.to_bytes(4, "little"))
    if kind in ("f16", "e5m2"):
        return int.from_bytes(struct.pack("<e", value), "little") >> (16 - WIDTH[kind])
    exponent = max(math.frexp(value)[1] - 1, -6) if value else -6
    return word >> 31 << 7 | ((exponent + 6) << 3) + int(math.ldexp(abs(value), 3 - exponent))


def fragments(
    name: str, count: int, width: int, place: Place, matrix: Matrix, open_: bool = False
) -> list[str]:
    """`place(lane, register, element)` is the matrix position that an element holds."""
    registers = []
    for register in range(count):
        lanes = []
        for lane in range(32):
            cells = [matrix.get(place(lane, register, i)) for i in range(32 // width)]
            word = sum((cell or 0) << (width * i) for i, cell in enumerate(cells))
            lanes.append("?" if open_ and all(cell is None for cell in cells) else hex(word))
        registers.append(f"{name}{register}={','.join(lanes)}")
    return registers


def cases(result_file: Path, first: int, count: int) -> Iterator[str]:
    folder = result_file.parent
    gpu, kind, out = folder.parent.name, TYPES[folder.name], TYPES[result_file.stem[-4:]]
    if gpu not in TARGETS or (TARGETS[gpu] == 90 and WIDTH[kind] == 8 and out == "f32"):
        return

    def read(path: Path, base: int, as_kind: str) -> list[list[int]]:
        lines = path.read_text().splitlines()[first : first + count]
        return [[narrow(int(word, base), as_kind) for word in line.split()] for line in lines]

    a, b = (read(folder / f"{name}_{gpu}_{folder.name}.txt", 16, kind) for name in "ab")
    c, d = read(folder / f"c_{gpu}_fp32.txt", 2, out), read(result_file, 2, out)
    k, per, per_out = len(a[0]), 32 // WIDTH[kind], 32 // WIDTH[out]
    counts = {"d": 4 // per_out, "a": k // per // 2, "b": k // per // 4, "c": 4 // per_out}

    def in_a(lane: int, register: int, i: int) -> tuple[int, int]:
        return lane // 4 + 8 * (register & 1), per * (lane % 4 + 4 * (register >> 1)) + i

    def in_b(lane: int, register: int, i: int) -> tuple[int, int]:
        return per * (lane % 4 + 4 * register) + i, lane // 4

    def in_c(lane: int, register: int, i: int) -> tuple[int, int]:
        element = register * per_out + i
        return lane // 4 + 8 * (element >> 1), 2 * (lane % 4) + (element & 1)

    operands = ", ".join("{" + ", ".join(f"{n}{i}" for i in range(size)) + "}" for n, size in counts.items())
    yield f"# {gpu}, {kind} inputs, {out} result\ntarget ptx:sm_{TARGETS[gpu]}"
    yield f"insn mma.sync.aligned.m16n8k{k}.row.col.{out}.{kind}.{kind}.{out} {operands}"
    rng = random.Random(first)
    for start in range(0, len(d), 8):
        # An f16 result shares its register with the next column's, which must then be known:
        # one row serves two columns, so they take the same recorded case in turn.
        for half in range(per_out):
            ma: Matrix = {}
            mb: Matrix = {}
            mc: Matrix = {}
            md: Matrix = {}
            rows = rng.sample(range(16), 8)
            for column in range(8):
                slot = column // per_out * per_out
                case = min(start + slot + half, len(d) - 1)
                ma.update({(rows[slot], i): x for i, x in enumerate(a[case])})
                mb.update({(i, column): x for i, x in enumerate(b[case])})
                mc[rows[slot], column], md[rows[slot], column] = c[case][0], d[case][0]
            inputs = fragments("a", counts["a"], WIDTH[kind], in_a, ma)
            inputs += fragments("b", counts["b"], WIDTH[kind], in_b, mb)
            inputs += fragments("c", counts["c"], WIDTH[out], in_c, mc)
            yield " ".join([*inputs, "->", *fragments("d", counts["d"], WIDTH[out], in_c, md, open_=True)])
