"""Bits of an instruction's encoding."""

import re
from dataclasses import dataclass

from .source import TableError


@dataclass(frozen=True)
class Bits:
    """Values for some of the bits."""

    mask: int = 0
    value: int = 0

    def then(self, later: "Bits") -> "Bits":
        return Bits(self.mask | later.mask, self.value & ~later.mask | later.value)

    def may_equal(self, other: "Bits") -> bool:
        return (self.value ^ other.value) & self.mask & other.mask == 0


def span(place: str, text: str) -> tuple[int, int]:
    """The first bit and the width of `72` or `72-79`."""
    match = re.fullmatch(r"(\d+)(?:-(\d+))?", text)
    if not match or not int(match[1]) <= int(match[2] or match[1]) < 128:
        raise TableError(place, f"malformed bits '{text}'")
    return int(match[1]), int(match[2] or match[1]) - int(match[1]) + 1


def mask_of(place: str, text: str) -> int:
    first, width = span(place, text)
    return (1 << width) - 1 << first


def read_bits(place: str, key: str, text: str) -> Bits:
    """`bits=72:1,78-79:3`, or `opcode=`, whose thirteenth bit is bit 91."""
    if key == "opcode":
        text = f"0-11:{int(text, 0) & 0xFFF},91:{int(text, 0) >> 12}"
    bits = Bits()
    for item in text.split(","):
        where, _, value = item.partition(":")
        first, width = span(place, where)
        if not re.fullmatch(r"0x[0-9a-f]+|\d+", value) or int(value, 0) >> width:
            raise TableError(place, f"'{value}' does not fit bits {where}")
        bits = bits.then(Bits(mask_of(place, where), int(value, 0) << first))
    return bits
