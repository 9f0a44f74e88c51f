"""The operand column of a row."""

import re
from dataclasses import dataclass

from .source import TableError, Tables, Type

SELECTORS = ("part", "halves", "bytes", "half_mask", "byte_mask")
FLAGS = (*SELECTORS, "sink", "special", "symbol", "negate", "widens", "register", "byte", "table", "flag")
OPERAND = re.compile(r"(\|?)(\{[\w,]+\}|[\w.]+):([rw])(?::(\$?\w+))?((?:\+\w+)*)")


@dataclass(frozen=True)
class Parameter:
    name: str
    writes: bool
    type: Type
    flags: frozenset[str]
    opens: bool
    closes: bool
    bar: bool
    place: tuple[tuple[str, str], ...] = ()  # in the encoding, if there is one

    @property
    def spelling(self) -> str:
        return dict(self.place).get("spelling", self.name)

    @property
    def implicit(self) -> bool:
        return "flag" in self.flags

    @property
    def ports(self) -> int:
        """How many of the operation's inputs or outputs it is."""
        return 0 if "table" in self.flags else (self.type.bits + 63) // 64


Signature = tuple[Parameter, ...]


def spell(parameters: Signature, texts: list[str], comma: str) -> str:
    spelled = "".join(
        ((" " if p.place else "|") if p.bar else comma) + "{" * p.opens + text + "}" * p.closes
        for p, text in zip(parameters, texts, strict=True)
    )
    return spelled.removeprefix(comma).lstrip()


def read_signatures(
    place: str, operands: tuple[str, ...], variables: dict[str, str], tables: Tables
) -> list[Signature]:
    """The signature without each optional operand, then with it."""
    signatures: list[Signature] = [()]
    for operand in operands:
        match = OPERAND.fullmatch(operand)
        if not match:
            raise TableError(place, f"malformed operand '{operand}'")
        bar, names, access, type_name, flag_text = match.groups()
        type_name = variables.get(type_name or "$1", type_name)
        if type_name not in tables.types:
            raise TableError(place, f"unknown type in operand '{operand}'")
        flags = frozenset(flag_text.split("+")[1:])
        for flag in flags - {*FLAGS, "optional"}:
            raise TableError(place, f"unknown operand flag '{flag}'")
        elements = names.strip("{}").split(",")
        is_vector = names.startswith("{")
        added = tuple(
            Parameter(
                name,
                access == "w",
                tables.types[type_name],
                flags - {"optional"},
                opens=is_vector and index == 0,
                closes=is_vector and index == len(elements) - 1,
                bar=bool(bar),
            )
            for index, name in enumerate(elements)
        )
        signatures = (signatures if "optional" in flags else []) + [s + added for s in signatures]
    return signatures
