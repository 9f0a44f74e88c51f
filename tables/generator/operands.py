"""Operands as the tables write them, and the parameters of a form that they become."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from .lines import NONE, TableError
from .source import Tables, Type

OPERAND = re.compile(
    r"(?P<bar>\|?)(?P<before>[\[(]?)(?P<name>\{[^}]+\}|[\w.*]+)(?P<after>[\])]?)"
    r"(?::(?P<access>[rwx])\b)?(?P<qualifiers>(?::\w+){0,2})(?P<flags>(?:\+\w+)*)(?:\?(?P<traits>[\w,&!]+))?"
)
# Of PTX's operands.
SELECTORS = ("part", "halves", "bytes", "half_mask", "byte_mask", "unified")
SPACES = ("global", "shared", "cluster", "tensor", "generic")
TRAITS = ("table", "loads", "stores", "value", "aside", "braces", "or_predicate", "bits", "any_width")
# The operands whose types `type_d=` and its like give.
ROLES = "dabce"


class Operand(NamedTuple):
    """`NAME:ACCESS:TYPE:FIELD+FLAG?TRAIT`. What is not written is empty."""

    where: str
    name: str
    access: str
    type: str
    field: str
    flags: frozenset[str]
    traits: frozenset[str]
    bar: bool
    before: str  # a bracket or a parenthesis
    after: str
    is_brought: bool = False  # by the format, and not named by the row

    def at(self, position: "Operand") -> "Operand":
        """A row's operand in the position that a format has for it."""
        return self._replace(
            type=self.type or position.type,
            field=self.field or position.field,
            flags=self.flags | position.flags,
            bar=self.bar or position.bar,
        )

    def check_flags(self, *known: str) -> None:
        for flag in sorted(self.flags.difference(known)):
            raise TableError(self.where, f"unknown operand flag '{flag}'")

    def check_plain(self) -> None:
        if self.before or self.after or not re.fullmatch(r"\w+", self.name):
            raise TableError(self.where, f"operand '{self.name}' has a field, and so takes no punctuation")


def read_operand(where: str, text: str, tables: Tables) -> Operand:
    match = OPERAND.fullmatch(text)
    if not match or not (match["access"] or match["qualifiers"]):
        raise TableError(where, f"malformed operand '{text}'")
    rest = match["qualifiers"].split(":")[1:]
    type_name = rest.pop(0) if rest and (rest[0] in tables.types or rest[0] == NONE) else ""
    field = rest.pop(0) if rest and rest[0] in tables.fields else ""
    if rest:
        raise TableError(where, f"unknown type or field '{rest[0]}' in operand '{text}'")
    return Operand(
        where,
        match["name"],
        match["access"] or "",
        type_name,
        field,
        frozenset(match["flags"].split("+")[1:]) - {NONE},
        frozenset(match["traits"].split(",") if match["traits"] else ()),
        bool(match["bar"]),
        match["before"],
        match["after"],
    )


@dataclass(frozen=True)
class Name:
    """As table_name: the spelling of one value of a field, and what that value means."""

    text: str
    members: tuple[tuple[str, str], ...]  # C designators with their values


@dataclass(frozen=True)
class Parameter:
    name: str
    writes: bool
    type: Type
    flags: frozenset[str]
    bar: bool
    opens: bool = False
    closes: bool = False
    before: str = ""  # a bracket or a parenthesis
    after: str = ""
    field: tuple[tuple[str, str], ...] = ()  # in the encoding, if there is one
    names: tuple[Name | None, ...] = ()

    def __hash__(self) -> int:
        """Quicker than one of every member."""
        return hash((self.name, self.type.name, self.field))

    @property
    def spelling(self) -> str:
        return dict(self.field).get("spelling", self.name) + "..." * ("list" in self.flags)

    @property
    def implicit(self) -> bool:
        return "flag" in self.flags

    @property
    def is_address(self) -> bool:
        return self.before == "["

    @property
    def ports(self) -> int:
        """How many of the operation's inputs or outputs it is."""
        return 0 if self.flags & {"table", "aside"} or self.is_address else (self.type.bits + 63) // 64


Signature = tuple[Parameter, ...]


def spell(parameters: Signature, texts: list[str], comma: str) -> str:
    spelled = "".join(
        ((" " if p.field else "|") if p.bar else comma)
        + (p.before + "{" * p.opens + text + "}" * p.closes + p.after)
        for p, text in zip(parameters, texts, strict=True)
    )
    return spelled.removeprefix(comma).lstrip()
