"""A row of the emitted tables: some variants of one form, on some targets."""

import re
from dataclasses import dataclass

from .arguments import Argument
from .chips import LIMITS
from .encoding import Bits, fixed_bits
from .expand import Word
from .lines import UNSPELT, Attributes, TableError
from .operands import Signature
from .source import Tables
from .vocabulary import Vocabulary

FLOAT_RULES = ("rounding", "flush", "nan")
BIT_MOVERS = ("move", "select")


@dataclass(frozen=True)
class Effect:
    """What a row or a modifier needs, and the attributes that it sets."""

    targets: int
    isa_version: int
    settings: tuple[tuple[str, str], ...]
    bits: Bits


@dataclass(frozen=True)
class Suffix:
    choices: tuple[tuple[str, Effect], ...]
    optional: bool
    names_form: bool
    is_hint: bool = False


@dataclass(frozen=True)
class Row:
    where: str
    key: str  # what the list of ids knows its form by
    mnemonic: str
    parameters: Signature
    effect: Effect
    suffixes: tuple[Suffix, ...] = ()
    types: tuple[str, ...] = ()  # PTX
    joined: int = 0
    inputs: tuple[str, ...] = ()  # SASS: the operands behind the operation's
    outputs: tuple[str, ...] = ()
    suffix: str = ""  # AMD: its ending, its arguments, and its format's marks and the pieces of its opcode
    arguments: tuple[Argument, ...] = ()
    format: tuple[Bits, tuple[int, int], tuple[int, int]] | None = None

    @property
    def name(self) -> str:
        return ".".join(
            [self.mnemonic + self.suffix, *(s.choices[0][0] for s in self.suffixes if s.names_form)]
        )


def listed_name(mnemonic: str, suffixes: tuple[object, ...]) -> str:
    words = (each.listed for each in suffixes if isinstance(each, Word) and each.listed != UNSPELT)
    return ".".join([mnemonic, *words])


def effect_of(attributes: Attributes, tables: Tables, vocabulary: Vocabulary) -> Effect:
    """This is where a key that nothing else has taken is refused."""
    isa_version = 10
    settings = {}
    for key, value, where, *_ in attributes:
        if key in LIMITS or (key == "fixed" and tables.is_encoded):
            continue
        if key == "isa" and re.fullmatch(r"\d\.\d", value):
            isa_version = max(isa_version, int(value.replace(".", "")))
        elif key not in vocabulary:
            raise TableError(where, f"unknown key '{key}'")
        elif vocabulary[key].constant(value) is None:
            raise TableError(where, f"'{key}' has no value '{value}'")
        else:
            settings[key] = value
    tables.usage.used.update((key, settings[key]) for key in ("tuning", "bound") if key in settings)
    targets = tables.chips.limit(attributes)
    return Effect(targets, isa_version, tuple(sorted(settings.items())), fixed_bits(attributes))


def _is_set_by_modifier(row: Row, key: str) -> bool:
    return any(
        not suffix.optional and all(key in dict(effect.settings) for _, effect in suffix.choices)
        for suffix in row.suffixes
    )


def check_rules(row: Row) -> None:
    settings = dict(row.effect.settings)
    if "code" not in settings and not _is_set_by_modifier(row, "code"):
        raise TableError(row.where, "the row names no operation (code=)")
    operands = row.parameters[-1:] if settings.get("code") == "select_sign" else row.parameters
    if settings.get("code") in ("none", *BIT_MOVERS) or all(p.type.kind != "float" for p in operands):
        return
    for rule in FLOAT_RULES:
        if rule not in settings and not _is_set_by_modifier(row, rule):
            raise TableError(row.where, f"a float form needs a '{rule}' rule")
