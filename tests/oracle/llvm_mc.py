"""llvm-mc as the oracle of GCN text and bytes."""

import functools
import os
import re

from support import GENERATIONS, Target, run, tool

SAMPLES = int(os.environ.get("GPUSEM_GCN_SAMPLES", "12"))


class Crash(Exception):
    pass


def cpu_and_features(chip):
    """Without real-true16, LLVM cannot name a high half on gfx12."""
    cpu, _, wave = chip.partition(":")
    features = ["+wavefrontsize64"] * bool(wave) + ["+real-true16"] * bool(re.match("gfx1[12]", cpu))
    return cpu, ",".join(features)


def _llvm_mc(chip, lines, *options):
    cpu, features = cpu_and_features(chip)
    command = [tool("llvm-mc-22"), "-triple=amdgcn", f"-mcpu={cpu}", f"-mattr={features}", "-show-encoding"]
    options += ("-disable-symbolication",)
    result = run(*command, *options, stdin="\n".join(lines) + "\n", check=False)
    if result.returncode < 0:
        raise Crash(result.stderr[-2000:])
    return result


def _listed(output):
    return [
        (" ".join(text.split()), bytes.fromhex(re.sub("0x|,", "", code).replace("A", "00")))
        for text, code in re.findall(r"^\t(.*?) *; encoding: \[(.*)\]", output, re.M)
    ]


def assemble(chip, lines):
    """LLVM's own text and the bytes of each line, or None."""
    result = _llvm_mc(chip, [f"line{number}: {line}" for number, line in enumerate(lines)])
    refused = {int(number) - 1 for number in re.findall(r"<stdin>:(\d+):\d+: error", result.stderr)}
    # After some errors it prints the instruction all the same.
    _, *pieces = re.split(r"^line(\d+):", result.stdout, flags=re.M)
    printed = dict(zip(map(int, pieces[::2]), pieces[1::2]))
    return [None if number in refused else _listed(printed[number])[0] for number in range(len(lines))]


def _may_crash_llvm(code):
    """SDWA with a selector of 7, or with 3 for what is unused."""
    return any(
        code[at] == 0xF9
        and (7 in (code[at + 5] & 7, code[at + 6] & 7, code[at + 7] & 7) or code[at + 5] & 24 == 24)
        for at in range(0, len(code) - 7, 4)
    )


def _disassemble(chip, lines):
    """Other words crash it too, and a few lines around each are given up."""
    try:
        listed = _listed(_llvm_mc(chip, lines, "-disassemble").stdout)
        return [text for text, _ in listed if "/*" not in text]
    except Crash:
        half = len(lines) // 2
        return _disassemble(chip, lines[:half]) + _disassemble(chip, lines[half:]) if half > 16 else []


def disassemble(codes, chip="gfx803"):
    """The texts of some of them. LLVM has no disassembler for gfx6 and gfx7."""
    s_nop = bytes.fromhex("050080bf")  # or the literal, without which it would crash
    lines = ["[" + ",".join(map(hex, code + s_nop)) + "]" for code in codes if not _may_crash_llvm(code)]
    return _disassemble(chip, lines)


@functools.cache
def samples(chip):
    """Every form with plain operands, and with varied ones."""
    target, count = Target(chip), SAMPLES if chip in GENERATIONS else SAMPLES // 4
    return list({insn.text: insn for seed in range(count) for insn in target.variants(seed)}.values())


def first_of_each_kind(problems):
    kinds = {re.sub(r"_cmp\w*?_[a-z]+", "", problem.split()[0]): problem for problem in problems}
    return "\n".join([f"{len(problems)} differ", *list(kinds.values())[:60]])
