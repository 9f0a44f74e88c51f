"""The front end for every vendor. It takes a row's line to a pick of its <> groups on one chip, and that to a
draft for each format, with variables and operand lists filled in."""

import functools
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from .chips import Chip, classes
from .lines import NONE, UNSPELT, Attribute, Attributes, Line, TableError, settings_of, without
from .operands import ROLES, Operand, read_operand
from .source import Member, Tables

SYNTAX = re.compile(r"\.?<(?P<each>[\w:|]+)>|\.?(?P<word>[\w:]+)|(?P<slot>[{\[(]\.[\w:|$]+[}\])])")
VARIABLE = re.compile(r"\$\w+")
_operand = functools.cache(read_operand)
_placed = functools.cache(Operand.at)
DEEPEST = 8  # formats within formats, lists within lists, variables within variables


@dataclass(frozen=True)
class Word:
    text: str  # on this chip
    listed: str  # in the list of form ids, which does not follow `spelt=`
    attributes: Attributes


@dataclass(frozen=True)
class Slot:
    bracket: str  # `[`, `{` or `(`
    names: tuple[str, ...]


@dataclass(frozen=True)
class Format:
    """One alternative of each format that a row names, taken together."""

    lines: tuple[Line, ...] = ()
    attributes: Attributes = ()


class Variables:
    def __init__(self, tables: Tables, types: tuple[str, ...], attributes: Attributes) -> None:
        self.usage = tables.usage
        self.known = {f"${number}": Attribute("", name) for number, name in enumerate(types, 1)}
        self.known |= {each.key: each for each in attributes if each.key[0] == "$"}

    def fill(self, where: str, text: str, depth: int = 0) -> str:
        def value(match: re.Match[str]) -> str:
            if match[0] not in self.known or depth == DEEPEST:
                raise TableError(where, f"'{match[0]}' has no value")
            self.usage.use_attribute(self.known[match[0]])
            return self.fill(where, self.known[match[0]].value, depth + 1)

        return VARIABLE.sub(value, text) if "$" in text else text

    def apply(self, attributes: Attributes) -> Attributes:
        """Those that are no variables, with their values filled in."""
        return tuple(
            each._replace(value=self.fill(each.where, each.value)) if "$" in each.value else each
            for each in attributes
            if each.key[0] != "$"
        )


@dataclass(frozen=True)
class Draft:
    """A pick in one format."""

    format: Format
    attributes: Attributes
    operands: tuple[Operand, ...]
    suffixes: tuple[Word | Slot, ...]


def with_types(attributes: Attributes) -> Attributes:
    """`type=` also overrides each earlier `type_d=` and its like."""
    return tuple(
        each._replace(key=key) if key != each.key else each
        for each in attributes
        for key in (("type", *(f"type_{role}" for role in ROLES)) if each.key == "type" else (each.key,))
    )


def word_on(chip: Chip, member: Member) -> Word:
    attributes = chip.select(member.attributes)
    return Word(settings_of(attributes).get("spelt", member.word), member.word, without(attributes, "spelt"))


def _joined(words: list[Word], parts: list[re.Match[str]]) -> tuple[str, str]:
    """The mnemonic on this chip, and in the list of ids. A `_` from a set is not spelt."""
    text, listed = (
        "".join(piece for piece, part in zip(pieces, parts, strict=True) if piece != UNSPELT or part["word"])
        for pieces in ([word.text for word in words], [word.listed for word in words])
    )
    return text, listed


class Pick:
    """A row's line with one member for each <> group, on one chip."""

    def __init__(
        self,
        tables: Tables,
        chip: Chip,
        defaults: Attributes,
        line: Line,
        picked: list[tuple[re.Match[str], Member]],
    ) -> None:
        self.tables, self.chip, self.line, self.where = tables, chip, line, line.where
        parts = [part for part, _ in picked]
        words = [word_on(chip, member) for _, member in picked]
        own = chip.select(line.attributes)
        words[0] = replace(words[0], text=settings_of(own).get("spelt", words[0].text))
        stem = next((i for i, part in enumerate(parts) if part["slot"] or part[0][0] == "."), len(parts))
        self.mnemonic, self.listed = _joined(words[:stem], parts[:stem])
        self.suffixes = [
            Slot(part[0][0], tuple(part[0][2:-1].split("|"))) if part["slot"] else word
            for part, word in zip(parts[stem:], words[stem:], strict=True)
        ]
        self.types = tuple(t for word in words[stem:] for t in word.text.split(".") if t in tables.types)
        self.defaults = chip.select(tables.always + defaults)
        self.own = without(own, "spelt") + tuple(each for word in words for each in word.attributes)
        self.settings = settings_of(self.defaults + self.own)
        self.lacks = set(self.settings.get("no", "").split(","))

    def formats(self) -> list[Format]:
        named = tuple(each for each in self.defaults + self.own if each.key == "as")[-1:]
        return self.chip.remembered(named, lambda: self._formats(named, 0))

    def _formats(self, attributes: Attributes, depth: int) -> list[Format]:
        given = next((each for each in reversed(attributes) if each.key == "as"), Attribute("as", NONE))
        found = [Format()]
        for name in given.value.split(",") if given.value != NONE else ():
            if name not in self.tables.formats or depth == DEEPEST:
                raise TableError(given.where, f"unknown or circular format '{name}'")
            self.tables.usage.use(("format", name))
            alternatives = []
            for line in (line for line in self.tables.formats[name] if self.chip.has(line.attributes)):
                own = self.chip.select(line.attributes)
                inherited = self._formats(own, depth + 1)
                alternatives += [Format((*each.lines, line), each.attributes + own) for each in inherited]
            found = [
                Format(a.lines + b.lines, a.attributes + b.attributes) for a in found for b in alternatives
            ]
        return found

    def _operands(self, line: Line, variables: Variables, depth: int = 0) -> Iterator[Operand]:
        for word in line.words:
            text = variables.fill(line.where, word)
            if text not in self.tables.operand_lists or depth == DEEPEST:
                yield _operand(line.where, text, self.tables)
                continue
            self.tables.usage.use(("operands", text))
            for listed in self.tables.operand_lists[text]:
                if self.chip.has(listed.attributes):
                    yield from self._operands(listed, variables, depth + 1)

    def own_operands(self, chosen: Format) -> list[Operand]:
        operands = list(self._operands(self.line, self._variables(chosen)))
        for operand in operands:
            if not operand.access or operand.traits:
                raise TableError(
                    operand.where, f"operand '{operand.name}' of a row needs r, w or x, and no '?'"
                )
        return operands

    def _variables(self, chosen: Format) -> Variables:
        return Variables(self.tables, self.types, self.defaults + chosen.attributes + self.own)

    def _ask(self, names: frozenset[str] | set[str], traits: set[str]) -> bool:
        self.tables.usage.used.update(("trait", name) for name in names)
        return bool(names & traits)

    def _traits(self, derived: set[str]) -> set[str]:
        for each in self.defaults + self.own:
            for name in each.value.split(",") if each.key in ("is", "no") and each.value != NONE else ():
                self.tables.usage.expect(("trait", name), each.where, f"the trait '{name}'")
        return (derived | set(self.settings.get("is", "").split(","))) - self.lacks

    def _holds(self, where: str, conditions: frozenset[str] | set[str], traits: set[str]) -> bool:
        """Whether any of them does. Each is traits joined by `&`, perhaps with a `!`."""
        terms = [condition.split("&") for condition in conditions]
        for name in (term.removeprefix("!") for each in terms for term in each):
            # A format must not ask for a trait that no row has.
            self.tables.usage.expect(("had", name), where, f"the trait '{name}'")
            if self._ask({name}, traits):
                self.tables.usage.use(("had", name))
        return any(all((t.removeprefix("!") in traits) != t.startswith("!") for t in each) for each in terms)

    def _admits(self, chosen: Format, traits: set[str]) -> bool:
        conditions = (each for each in chosen.attributes if each.key == "if")
        return all(self._holds(each.where, set(each.value.split(",")), traits) for each in conditions)

    def _merged(self, chosen: Format, variables: Variables, traits: set[str]) -> Iterator[Operand]:
        """The format's operands, then those of the row that it has no position for."""
        own = self.own_operands(chosen)
        placed = set()
        for operand in (each for line in chosen.lines for each in self._operands(line, variables)):
            if operand.traits and not self._holds(operand.where, operand.traits, traits):
                continue
            if not operand.access:
                placed.add(operand.name)
                yield from (_placed(each, operand) for each in own if each.name == operand.name)
            elif not self._ask({operand.name}, self.lacks):
                yield operand._replace(is_brought=True)
        yield from (each for each in own if each.name not in placed)

    def drafts(self, derived_traits: set[str]) -> Iterator[Draft]:
        traits = self._traits(derived_traits)
        for chosen in (each for each in self.formats() if self._admits(each, traits)):
            variables = self._variables(chosen)
            attributes = (
                without(self.defaults, "as", "is", "no")
                + without(chosen.attributes, "as", "if")
                + without(self.own, "as", "is", "no")
            )
            suffixes = (
                Slot(each.bracket, tuple(variables.fill(self.where, name) for name in each.names))
                if isinstance(each, Slot)
                else each
                for each in self.suffixes
            )
            operands = (each for each in self._merged(chosen, variables, traits) if each.type != NONE)
            yield Draft(chosen, with_types(variables.apply(attributes)), tuple(operands), tuple(suffixes))


def _split_syntax(line: Line) -> list[re.Match[str]]:
    parts = list(SYNTAX.finditer(line.head))
    if not parts or parts[0]["slot"] or "".join(part[0] for part in parts) != line.head:
        raise TableError(line.where, f"malformed syntax '{line.head}'")
    return parts


def picks_of(tables: Tables, defaults: Attributes, line: Line) -> Iterator[Iterator[Pick]]:
    """For each combination of members, its pick on each class of chips. Finish one before the next."""
    parts = _split_syntax(line)
    groups = [
        tables.members(part["each"].split("|")) if part["each"] else [Member(part["word"] or "")]
        for part in parts
    ]
    of_line = tables.chips.limit(tables.always + defaults + line.attributes)
    for members in itertools.product(*groups):
        among = of_line & tables.chips.limit(tuple(each for member in members for each in member.attributes))
        # A PTX form that no target has keeps its id, and its error message.
        if among or not tables.is_encoded:
            picked = list(zip(parts, members, strict=True))
            yield (Pick(tables, chip, defaults, line, picked) for chip in classes(tables.chips, among))
