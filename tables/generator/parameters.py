"""The operand column of a row."""

import re
from dataclasses import dataclass

from .source import TableError, Tables, Type

SELECTORS = ("part", "halves", "bytes", "half_mask", "byte_mask", "unified")
SPACES = ("global", "shared", "cluster", "tensor", "generic")
TRAITS = ("table", "loads", "stores", "value", "aside", "braces", "or_predicate", "bits", "any_width")
KINDS = ("sink", "special", "symbol", "register", "constant", "label", "flag")
FLAGS = (*SELECTORS, *SPACES, *TRAITS, *KINDS, "negate", "widens", "optional")
OPERAND = re.compile(
    r"(?P<bar>\|?)(?P<before>[\[(]?)(?P<names>\{[^}]+\}|[\w.*$]+)(?P<after>[\])]?)"
    r":(?P<access>[rwx])(?::(?P<type>\$?\w+))?(?P<flags>(?:\+\$?\w+)*)"
)
ABSENT = "-"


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
    before: str = ""  # a bracket or a parenthesis
    after: str = ""

    @property
    def spelling(self) -> str:
        return dict(self.place).get("spelling", self.name) + "..." * ("list" in self.flags)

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
        ((" " if p.place else "|") if p.bar else comma)
        + (p.before + "{" * p.opens + text + "}" * p.closes + p.after)
        for p, text in zip(parameters, texts, strict=True)
    )
    return spelled.removeprefix(comma).lstrip()


def _elements(place: str, names: str, variables: dict[str, str]) -> tuple[list[str], bool, set[str]]:
    """The names, whether they stand in braces, and the flags that follow from that."""
    in_braces = names.startswith("{")
    stem, star, count = names.strip("{}").partition("*")
    count = variables.get(count, count)
    if not star:
        return stem.split(","), in_braces, set()
    if not count:
        return [stem], in_braces, {"list"}
    if not count.isdigit():
        raise TableError(place, f"'{names}' has no count")
    if count == "1" and not in_braces:
        return [stem], False, {"braces"}
    return [f"{stem}{i}" for i in range(int(count))], True, set()


def _read_operand(place: str, operand: str, variables: dict[str, str], tables: Tables) -> Signature:
    match = OPERAND.fullmatch(operand)
    if not match:
        raise TableError(place, f"malformed operand '{operand}'")
    usual_type = "b64" if match["before"] == "[" else "$1"
    type_name = variables.get(match["type"] or usual_type, match["type"] or usual_type)
    if type_name == ABSENT:
        return ()
    if type_name not in tables.types:
        raise TableError(place, f"unknown type in operand '{operand}'")
    flags = {variables.get(flag, flag) for flag in match["flags"].split("+")[1:]} - {ABSENT}
    for flag in flags - {*FLAGS, *tables.values}:
        raise TableError(place, f"unknown operand flag '{flag}'")
    names, in_braces, implied = _elements(place, match["names"], variables)
    flags |= implied | ({"updates"} if match["access"] == "x" else set())
    return tuple(
        Parameter(
            name,
            match["access"] != "r",
            tables.types[type_name],
            frozenset(flags - {"optional"}),
            opens=in_braces and index == 0,
            closes=in_braces and index == len(names) - 1,
            bar=bool(match["bar"]),
            before=match["before"] * (index == 0),
            after=match["after"] * (index == len(names) - 1),
        )
        for index, name in enumerate(names)
    )


def read_signatures(
    place: str, operands: tuple[str, ...], variables: dict[str, str], tables: Tables
) -> list[Signature]:
    """The signature without each optional operand, then with it."""
    signatures: list[Signature] = [()]
    for operand in operands:
        if added := _read_operand(place, operand, variables, tables):
            signatures = (signatures if "+optional" in operand else []) + [s + added for s in signatures]
    if any(sum("list" in p.flags for p in signature) > 1 for signature in signatures):
        raise TableError(place, "only one operand can be a list")
    return signatures
