"""Expand one line of a table into rows: one for each mnemonic, type and operand signature."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from .encoding import Bits, read_bits
from .parameters import ABSENT, Signature, read_signatures
from .source import Attributes, Line, Member, TableError, Tables
from .vocabulary import Vocabulary
from .wires import Wire

SYNTAX = re.compile(r"\.?<(?P<each>[\w:|]+)>|\.?(?P<word>[\w:]+)|(?P<slot>[{\[(]\.[\w:|$]+[}\])])")
FLOAT_RULES = ("rounding", "flush", "nan")
BIT_MOVERS = ("move", "select")


@dataclass(frozen=True)
class Effect:
    """What a row or a modifier needs, and the attributes that it sets."""

    targets: int
    isa_version: int
    settings: Attributes
    bits: Bits


@dataclass(frozen=True)
class Suffix:
    choices: tuple[tuple[str, Effect], ...]
    optional: bool
    names_form: bool
    is_hint: bool = False


@dataclass(frozen=True)
class Row:
    place: str
    mnemonic: str
    types: tuple[str, ...]
    suffixes: tuple[Suffix, ...]
    parameters: Signature
    effect: Effect
    joined: int
    inputs: tuple[str, ...] = ()  # of a row with an encoding: the operands behind the operation's
    outputs: tuple[str, ...] = ()
    suffix: str = ""  # of a row with a layout: its ending, its wires, and its marks and opcode field
    wires: tuple[Wire, ...] = ()
    format: tuple[Bits, tuple[int, int]] | None = None


def _target_mask(place: str, names: list[str], tables: Tables) -> int:
    mask = 0
    for member in tables.members([name for name in names if name != ABSENT]):
        if member.word not in tables.targets:
            raise TableError(place, f"unknown target '{member.word}'")
        mask |= 1 << tables.targets.index(member.word)
    return mask


def effect_of(place: str, attributes: Attributes, tables: Tables, vocabulary: Vocabulary) -> Effect:
    targets = (1 << len(tables.targets)) - 1
    isa_version = 10
    settings = {}
    bits = Bits()
    for key, value in attributes:
        if key in ("bits", "opcode"):
            bits = bits.then(read_bits(place, key, value))
        elif key == "since":
            targets &= -_target_mask(place, [value], tables)
        elif key == "only":
            targets &= _target_mask(place, value.split(","), tables)
        elif key == "isa" and re.fullmatch(r"\d\.\d", value):
            isa_version = max(isa_version, int(value.replace(".", "")))
        elif key not in vocabulary:
            raise TableError(place, f"unknown key '{key}'")
        elif vocabulary[key].constant(value) is None:
            raise TableError(place, f"'{key}' has no value '{value}'")
        else:
            settings[key] = value
    return Effect(targets, isa_version, tuple(sorted(settings.items())), bits)


def _operand_attributes(parameters: Signature, has_ports: bool) -> Attributes:
    """What the operands say of the operation, unless the row says otherwise."""
    inputs = [p for p in parameters if not p.writes and p.ports]
    outputs = [p for p in parameters if p.writes]
    if not has_ports:
        # A fragment's name says which matrix it is of.
        first = {p.name[0]: p for p in reversed(parameters) if p.opens and p.name.rstrip("0") in "abcd"}
        return (("evidence", "specified"), *((key, p.type.element) for key, p in first.items()))
    return (
        ("evidence", "specified"),
        ("inputs", str(sum(p.ports for p in inputs))),
        ("outputs", str(sum(p.ports for p in outputs))),
        *(("elements", str(p.type.elements)) for p in inputs[:1]),
        *(("d", p.type.element) for p in outputs[:1]),
        *((key, p.type.element) for key, p in zip("abce", inputs, strict=False)),
    )


def _is_set_by_modifier(row: Row, key: str) -> bool:
    return any(
        not suffix.optional and all(key in dict(effect.settings) for _, effect in suffix.choices)
        for suffix in row.suffixes
    )


def check_rules(row: Row) -> None:
    settings = dict(row.effect.settings)
    if "code" not in settings and not _is_set_by_modifier(row, "code"):
        raise TableError(row.place, "the row names no operation (code=)")
    operands = row.parameters[-1:] if settings.get("code") == "select_sign" else row.parameters
    if row.parameters and not row.parameters[0].place and settings.get("code") == "none":
        return
    if settings.get("code") in BIT_MOVERS or all(p.type.kind != "float" for p in operands):
        return
    for rule in FLOAT_RULES:
        if rule not in settings and not _is_set_by_modifier(row, rule):
            raise TableError(row.place, f"a float form needs a '{rule}' rule")


def split_syntax(line: Line) -> list[re.Match[str]]:
    parts = list(SYNTAX.finditer(line.syntax))
    if not parts or parts[0]["slot"] or "".join(part[0] for part in parts) != line.syntax:
        raise TableError(line.place, f"malformed syntax '{line.syntax}'")
    return parts


def expand_line(line: Line, tables: Tables, vocabulary: Vocabulary) -> Iterator[Row]:
    parts = split_syntax(line)
    anywhere = effect_of(line.place, (), tables, vocabulary)
    alternatives = [
        tables.members(part["each"].split("|")) if part["each"] else [Member(part["word"] or "")]
        for part in parts
    ]
    for picks in itertools.product(*alternatives):
        attributes = line.attributes + tuple(a for pick in picks for a in pick.attributes)
        types = tuple(word for pick in picks[1:] for word in pick.word.split(".") if word in tables.types)
        variables = {f"${number}": name for number, name in enumerate(types, 1)}
        attributes = tuple((key, variables.get(value, value)) for key, value in attributes)
        variables |= {key: value for key, value in attributes if key.startswith("$")}
        joined = int(dict(attributes).get("joined", "0"))
        attributes = tuple(
            (k, variables.get(v, v)) for k, v in attributes if not k.startswith("$") and k != "joined"
        )

        suffixes = []
        for part, pick in zip(parts[1:], picks[1:], strict=True):
            if not part["slot"]:
                words = [] if pick.word == "_" else pick.word.split(".")
                suffixes += [Suffix(((word, anywhere),), optional=False, names_form=True) for word in words]
                continue
            names = [variables.get(name, name) for name in part["slot"][2:-1].split("|")]
            members = tables.members([name for name in names if name != ABSENT])
            choices = tuple(
                (m.word, effect_of(line.place, m.attributes, tables, vocabulary)) for m in members
            )
            if choices:
                suffixes.append(Suffix(choices, part["slot"][0] != "[", False, part["slot"][0] == "("))

        # The ports of a matrix or of an update of memory are counted when an instruction is built.
        has_ports = dict(attributes).get("code") not in ("none", "matrix") and "updates" not in dict(
            attributes
        )
        for parameters in read_signatures(line.place, line.operands, variables, tables):
            settings = _operand_attributes(parameters, has_ports) + attributes
            effect = effect_of(line.place, settings, tables, vocabulary)
            row = Row(line.place, picks[0].word, types, tuple(suffixes), parameters, effect, joined)
            check_rules(row)
            yield row
