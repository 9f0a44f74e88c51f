"""llvm-mc as the oracle of GCN text and bytes."""

import functools
import os
import re

from support import Target, run, tool

SAMPLES = int(os.environ.get("GPUSEM_GCN_SAMPLES", "12"))


def _llvm_mc(chip, lines, *options):
    command = [tool("llvm-mc-22"), "-triple=amdgcn", f"-mcpu={chip}", "-show-encoding", *options]
    result = run(*command, stdin="\n".join(lines) + "\n", check=False)
    printed = re.findall(r"^\t(.*?) *; encoding: \[(.*)\]", result.stdout, re.M)
    return [
        (text, bytes.fromhex(re.sub("0x|,", "", code).replace("A", "00"))) for text, code in printed
    ], result.stderr


def assemble(chip, lines):
    """LLVM's own text and the bytes of each line, or None."""
    printed, errors = _llvm_mc(chip, lines)
    refused = {int(number) - 1 for number in re.findall(r"<stdin>:(\d+):\d+: error", errors)}
    assert len(printed) + len(refused) == len(lines)
    accepted = iter(printed)
    return [None if number in refused else next(accepted) for number in range(len(lines))]


def disassemble(codes):
    """The texts of some of them. It only does gfx8."""
    lines = ["[" + ",".join(map(hex, code)) + "]" for code in codes]
    return [text for text, _ in _llvm_mc("gfx803", lines, "-disassemble")[0] if "/*" not in text]


@functools.cache
def samples(chip):
    """Every form with plain operands, and with varied ones."""
    target = Target(chip)
    return list({insn.text: insn for seed in range(SAMPLES) for insn in target.variants(seed)}.values())


def first_of_each_kind(problems):
    kinds = {re.sub(r"_cmp\w*?_[a-z]+", "", problem.split()[0]): problem for problem in problems}
    return "\n".join([f"{len(problems)} differ", *list(kinds.values())[:60]])
