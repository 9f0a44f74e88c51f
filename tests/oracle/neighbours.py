"""Statements that are one word away from a legal one."""

import re
from pathlib import Path

_LINES = [
    line.split(": ")
    for line in (Path(__file__).parent / "other_words.txt").read_text().splitlines()
    if line[0] != "#"
]
INSTRUCTIONS = [name for names, _ in _LINES for name in names.split()]
WORDS = {name.split(".")[0]: words.split() for names, words in _LINES for name in names.split()}
TYPE = re.compile(r"pred|[bsuf]\d+(x2)?|[bt]f\d+(x2)?|u?e\dm\d(x\d)?")
SAME_WIDTH = [
    "b8 u8 s8 e4m3 e5m2",
    "b16 u16 s16 f16 bf16 e4m3x2",
    "b32 u32 s32 f32 f16x2 bf16x2 e4m3x4",
    "b64 u64 s64 f64",
]


def neighbours(statement):
    """With a word added, taken away or replaced; a type is replaced by another of its width."""
    spelling, _, operands = statement.partition(" ")
    mnemonic, *words = spelling.split(".")
    changes = [[*words, new] for new in WORDS[mnemonic] if new not in words]
    for i, word in enumerate(words):
        others = next((group.split() for group in SAME_WIDTH if word in group.split()), [])
        if word in WORDS[mnemonic] and not TYPE.fullmatch(word):
            others = [new for new in WORDS[mnemonic] if new not in words]
        changes += [[*words[:i], *new, *words[i + 1 :]] for new in [[], *([other] for other in others)]]
    return {f"{'.'.join([mnemonic, *each])} {operands}".strip() for each in changes}
