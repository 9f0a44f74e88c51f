"""Expand a line that takes its encodings from layouts: a row for each mnemonic, layout and generation."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace

from .encoding import Bits, mask_of, read_bits, span
from .parameters import Parameter, Signature
from .rows import Row, check_rules, effect_of
from .source import Attributes, Line, Member, TableError, Tables
from .vocabulary import Vocabulary
from .wires import read_wires

OPERAND = re.compile(r"(\w+):([rwx])(?::(\$?\w+))?((?:\+\w+)*)")
POSITION = re.compile(r"([|.]?)(\w+):(\w+)(?:\?([\w,]+))?")
OWN_KEYS = (
    "as",
    "op",
    "plus",
    "type",
    "in",
    "out",
    "is",
    "no",
    "if",
    "with",
    "base",
    "bits",
    "opcode",
    "extras",
)
# What an operand flag takes away from its place.
NARROWING = {
    "vector": {"scalar", "status", "inline", "literal"},
    "scalar": {"vector"},
    "register": {"status", "inline", "literal"},
    "inline": {"literal"},
    "no_lds": {"lds"},
}
FLAGS = (*NARROWING, "indirect", "returns", "partial", "data")
BIT_KEYS = ("at", "offset", "second", "part", "neg", "abs", "extend", "shown")
FIRST_LONG_OPCODE = 0x100


def _on_generation(value: str, generation: int) -> str:
    """Of two values, the first is for all generations but the last."""
    values = value.split("/")
    return values[generation if len(values) == 3 else -1 if generation == 2 else 0]


def _restrict(place: dict[str, str], kind: str, flags: set[str]) -> dict[str, str]:
    takes = set(place.get("takes", "").split(",")).difference(*(NARROWING.get(flag, ()) for flag in flags))
    unused = ("extend",) if kind == "float" else ("neg", "abs")
    kept = {key: value for key, value in place.items() if key not in unused}
    return kept | ({"takes": ",".join(sorted(takes))} if "takes" in place else {})


class _Expander:
    """For one mnemonic on one generation."""

    def __init__(self, line: Line, attributes: Attributes, generation: int, tables: Tables) -> None:
        self.where, self.generation, self.tables = line.place, generation, tables
        self.attributes = self.picked(attributes)
        self.settings = dict(self.attributes)
        self.lacks = set(self.settings.get("no", "").split(","))
        self.operands = {}
        for text in line.operands:
            match = OPERAND.fullmatch(text)
            if not match or set(match[4].split("+")[1:]) - set(FLAGS):
                raise TableError(self.where, f"malformed operand '{text}'")
            self.operands[match[1]] = match

    def picked(self, attributes: Attributes) -> Attributes:
        return tuple((key, _on_generation(value, self.generation)) for key, value in attributes)

    def total(self, key: str) -> int:
        return sum(int(value, 0) for name, value in self.attributes if name == key)

    def parameter(self, name: str, place_name: str, mark: str) -> Parameter:
        """The mark is a dot for what the layout brings along, and a bar where no comma goes before."""
        if place_name not in self.tables.places:
            raise TableError(self.where, f"unknown place '{place_name}'")
        place = self.tables.places[place_name]
        _, access, type_name, flag_text = (
            (name, "r", None, "") if mark == "." else self.operands[name].groups()
        )
        is_implicit = name == place_name and place["kind"] == "coded"
        default = place["type"] if is_implicit else "b32" if mark == "." else self.settings.get("type", "b32")
        operand_type = self.tables.types.get(self.settings.get(type_name or "", type_name or default))
        if not operand_type:
            raise TableError(self.where, f"operand {name} has an unknown type")
        flags = {*flag_text.split("+")[1:], *["updates"] * (access == "x"), *["flag"] * is_implicit}
        place = _restrict(place, operand_type.kind, flags) | {"spelling": name}
        is_spaced = mark == "|" or place["kind"] == "setting"
        return Parameter(
            name,
            access != "r",
            operand_type,
            frozenset(flags),
            False,
            False,
            is_spaced,
            tuple(sorted(place.items())),
        )

    def traits(self) -> set[str]:
        typed = [
            self.parameter(name, name if name in self.tables.places else "vdst", "") for name in self.operands
        ]
        explicit = [p for p in typed if not p.implicit]
        found = {
            "float": any(p.type.kind == "float" for p in explicit),
            "float_result": any(p.type.kind == "float" and p.writes for p in explicit),
            "narrow": all(p.type.bits <= 32 for p in explicit),
            "narrow_sources": all(p.type.bits <= 32 for p in explicit if not p.writes),
        }
        traits = {name for name, holds in found.items() if holds} | {f"has_{name}" for name in self.operands}
        return (traits | set(self.settings.get("is", "").split(","))) - self.lacks

    def parameters(self, layout: Line, traits: set[str]) -> Signature:
        found = []
        for member in self.tables.members(list(layout.operands)):
            position = POSITION.fullmatch(_on_generation(member.word, self.generation))
            if not position:
                continue
            mark, name, place, needs = position.groups()
            comes_along = name not in self.lacks and (not needs or traits & set(needs.split(",")))
            if comes_along if mark == "." else name in self.operands:
                found.append(self.parameter(name, place, mark))
        for name in self.operands:
            if name in self.tables.places and self.tables.places[name]["kind"] == "coded":
                found.append(self.parameter(name, name, ""))
            elif all(p.name != name for p in found):
                raise TableError(self.where, f"the layout at {layout.place} has no operand '{name}'")
        return tuple(found)

    def layouts(self, traits: set[str], vocabulary: Vocabulary) -> Iterator[tuple[Line, Attributes, int]]:
        """Those that the row has, each with its attributes and the opcode there."""
        if self.settings.get("as") not in self.tables.layouts or "op" not in self.settings:
            raise TableError(self.where, "the row needs a known group of layouts (as=) and an opcode (op=)")
        opcode = int(self.settings["op"], 0) + self.total("plus")
        for layout in self.tables.layouts[self.settings["as"]]:
            shared = self.tables.members(dict(layout.attributes).get("with", "").split(","))
            attributes = self.picked(
                layout.attributes + tuple(a for member in shared for a in member.attributes)
            )
            own = dict(attributes)
            needs = own.get("if", "")
            limits = tuple((key, value) for key, value in attributes if key in ("only", "since"))
            if needs and (needs.lstrip("!") in traits) == needs.startswith("!"):
                continue
            if not effect_of(layout.place, limits, self.tables, vocabulary).targets >> self.generation & 1:
                continue
            if opcode >= FIRST_LONG_OPCODE and "base" in own:
                yield layout, attributes, opcode
            elif opcode < FIRST_LONG_OPCODE and layout.syntax.lstrip("_") not in self.lacks:
                yield layout, attributes, opcode + int(own.get("base", "0"), 0)

    def rows(self, mnemonic: str, vocabulary: Vocabulary) -> Iterator[Row]:
        traits = self.traits()
        layouts = list(self.layouts(traits, vocabulary))
        if not layouts and int(self.settings["op"], 0) >= FIRST_LONG_OPCODE:
            raise TableError(
                self.where, f"no layout of {self.tables.targets[self.generation]} takes this opcode"
            )
        for layout, of_layout, opcode in layouts:
            parameters = self.parameters(layout, traits)
            own = dict(of_layout)
            wires, of_wires = read_wires(self.where, parameters, self.settings)
            derived = (
                ("drops_suffix", str(int(len(layouts) == 1))),
                ("saturable", str(int("saturates" in traits))),
                ("extras", str(self.total("extras"))),
            )
            given = tuple((k, v) for k, v in of_layout + self.attributes if k not in OWN_KEYS and k[0] != "$")
            effect = effect_of(self.where, of_wires + derived + given, self.tables, vocabulary)

            marks = Bits()
            for text in (value for key, value in of_layout if key == "bits"):
                marks = marks.then(read_bits(layout.place, "bits", text))
            field = span(layout.place, own["opcode"]) if "opcode" in own else (0, 0)
            if opcode >> field[1]:
                raise TableError(self.where, f"opcode {opcode:#x} does not fit the layout at {layout.place}")
            free = 0
            for text in (text for p in parameters for key, text in p.place if key in BIT_KEYS):
                free |= mask_of(self.where, text)
            fixed = Bits((1 << 32 * int(own["words"])) - 1 & ~free, marks.value | opcode << field[0])
            effect = replace(effect, targets=1 << self.generation, bits=fixed)
            suffix = layout.syntax.strip("-")
            row = Row(
                self.where,
                mnemonic,
                (),
                (),
                parameters,
                effect,
                False,
                suffix=suffix,
                wires=wires,
                format=(marks, field),
            )
            if self.settings.get("code") != "none":
                check_rules(row)
            yield row


def expand_layout_line(line: Line, tables: Tables, vocabulary: Vocabulary) -> Iterator[Row]:
    pieces = re.split(r"<(\w+)>", line.syntax)
    choices = [
        tables.members([piece]) if index % 2 else [Member(piece)] for index, piece in enumerate(pieces)
    ]
    for picks in itertools.product(*choices):
        words = [pick.word if pick.word != "_" or index % 2 == 0 else "" for index, pick in enumerate(picks)]
        attributes = line.attributes + tuple(a for pick in picks for a in pick.attributes)
        for generation in range(len(tables.targets)):
            expander = _Expander(line, attributes, generation, tables)
            if expander.settings.get("op") != "-":
                yield from expander.rows("".join(words), vocabulary)


def check_opcodes(rows: list[Row]) -> None:
    """Two mnemonics share an encoding only if one is an alias."""
    seen: dict[tuple[int, int], Row] = {}
    for row in (row for row in rows if dict(row.effect.settings).get("aliases") != "1"):
        rival = seen.setdefault((row.effect.targets, row.effect.bits.value), row)
        if rival.mnemonic != row.mnemonic:
            raise TableError(row.place, f"{row.mnemonic} overlaps the encoding at {rival.place}")
