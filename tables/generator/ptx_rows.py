"""The rows of PTX, which has no encoding: one for each signature of operands."""

import itertools
from collections.abc import Iterator

from .expand import Draft, Pick, Slot, Word, word_on
from .lines import NONE, UNSPELT, Attribute, Attributes, TableError, number_of, settings_of, without
from .operands import ROLES, SELECTORS, SPACES, TRAITS, Operand, Parameter, Signature, spell
from .rows import Row, Suffix, check_rules, effect_of, listed_name
from .source import Tables
from .vocabulary import Vocabulary

KINDS = ("sink", "special", "symbol", "register", "constant", "label", "flag")
FLAGS = (*SELECTORS, *SPACES, *TRAITS, *KINDS, "negate", "widens", "optional")
OWN_KEYS = ("joined", "type", *(f"type_{role}" for role in ROLES))


def _elements(operand: Operand) -> tuple[list[str], bool, set[str]]:
    """The names, whether they stand in braces, and the flags that follow from that."""
    in_braces = operand.name.startswith("{")
    stem, star, count = operand.name.strip("{}").partition("*")
    if not star:
        return stem.split(","), in_braces, set()
    if not count:
        return [stem], in_braces, {"list"}
    if not count.isdigit():
        raise TableError(operand.where, f"'{operand.name}' has no count")
    if count == "1" and not in_braces:
        return [stem], False, {"braces"}
    return [f"{stem}{i}" for i in range(int(count))], True, set()


def _parameters(pick: Pick, operand: Operand, settings: dict[str, str]) -> Signature:
    tables = pick.tables
    usual = "b64" if operand.before == "[" else settings.get("type", pick.types[0] if pick.types else "")
    type_name = operand.type or settings.get(f"type_{operand.name}", usual)
    if type_name not in tables.types:
        raise TableError(operand.where, f"operand '{operand.name}' has no known type")
    elements, in_braces, implied = _elements(operand)
    names = [each.partition("+")[0] for each in elements]
    own_flags = [set(each.split("+")[1:]) for each in elements]
    all_flags = operand.flags.union(*own_flags)
    operand._replace(flags=all_flags).check_flags(*FLAGS, *tables.values)
    tables.usage.used.update(("values", flag) for flag in all_flags)
    flags = operand.flags - {"optional"} | implied | ({"updates"} if operand.access == "x" else set())
    return tuple(
        Parameter(
            name,
            operand.access != "r",
            tables.types[type_name],
            flags | own_flags[index],
            operand.bar,
            opens=in_braces and index == 0,
            closes=in_braces and index == len(names) - 1,
            before=operand.before * (index == 0),
            after=operand.after * (index == len(names) - 1),
        )
        for index, name in enumerate(names)
    )


def _signatures(pick: Pick, draft: Draft) -> list[Signature]:
    """The signature without each optional operand, then with it."""
    settings = settings_of(draft.attributes)
    signatures: list[Signature] = [()]
    for operand in draft.operands:
        if added := _parameters(pick, operand, settings):
            signatures = (signatures if "optional" in operand.flags else []) + [s + added for s in signatures]
    if any(sum("list" in p.flags for p in signature) > 1 for signature in signatures):
        raise TableError(pick.where, "only one operand can be a list")
    return signatures


def _operand_attributes(where: str, parameters: Signature, has_ports: bool) -> Attributes:
    """What the operands say of the operation, unless the row says otherwise."""
    inputs = [p for p in parameters if not p.writes and p.ports]
    outputs = [p for p in parameters if p.writes]
    if has_ports:
        pairs = [
            ("inputs", str(sum(p.ports for p in inputs))),
            ("outputs", str(sum(p.ports for p in outputs))),
            *(("elements", str(p.type.elements)) for p in inputs[:1]),
            *(("d", p.type.element) for p in outputs[:1]),
            *((key, p.type.element) for key, p in zip("abce", inputs, strict=False)),
        ]
    else:
        # A fragment's name says which matrix it is of.
        first = {p.name[0]: p for p in reversed(parameters) if p.opens and p.name.rstrip("0") in "abcd"}
        pairs = [(key, p.type.element) for key, p in first.items()]
    return tuple(Attribute(key, value, where) for key, value in [("evidence", "specified"), *pairs])


def _suffixes(pick: Pick, written: Word | Slot, vocabulary: Vocabulary) -> list[Suffix]:
    """A modifier's choices keep their own targets, so that an error can say which one it needs."""
    tables = pick.tables
    if isinstance(written, Word):
        words = [] if written.text == UNSPELT else written.text.split(".")
        anywhere = effect_of((), tables, vocabulary)
        return [Suffix(((word, anywhere),), optional=False, names_form=True) for word in words]
    members = tables.members([name for name in written.names if name != NONE])
    picked = [word_on(pick.chip, member) for member in members]
    choices = tuple((word.text, effect_of(word.attributes, tables, vocabulary)) for word in picked)
    return [Suffix(choices, written.bracket != "[", False, written.bracket == "(")] if choices else []


def _key(name: str, parameters: Signature) -> str:
    texts = [
        ("w:" if p.writes else "r:") + (p.name if p.implicit else p.type.name) + "..." * ("list" in p.flags)
        for p in parameters
    ]
    return f"{name} {spell(parameters, texts, ',')}".strip()


def ptx_rows(pick: Pick, vocabulary: Vocabulary) -> Iterator[Row]:
    for draft in pick.drafts(set()):
        settings = settings_of(draft.attributes)
        joined = [0, *(number_of(each) for each in draft.attributes if each.key == "joined")][-1]
        suffixes = tuple(each for written in draft.suffixes for each in _suffixes(pick, written, vocabulary))
        name = listed_name(pick.listed, draft.suffixes)
        # The ports of a matrix or of an atomic are counted when an instruction is built.
        has_ports = settings.get("code") not in (NONE, "matrix") and "atomic_count" not in settings
        for parameters in _signatures(pick, draft):
            derived = _operand_attributes(pick.where, parameters, has_ports)
            effect = effect_of(derived + without(draft.attributes, *OWN_KEYS), pick.tables, vocabulary)
            key = _key(name, parameters)
            row = Row(pick.where, key, pick.mnemonic, parameters, effect, suffixes, pick.types, joined)
            check_rules(row)
            yield row


def check_spellings(rows: list[Row], tables: Tables) -> None:
    """No spelling may match two rows on one target, whatever the order of its modifiers."""
    seen: dict[object, list[tuple[int, Row]]] = {}
    for row in rows:
        shape = tuple((p.opens, p.closes, p.bar, p.before, p.after) for p in row.parameters if not p.implicit)
        options = [
            [*suffix.choices, *[None] * suffix.optional] for suffix in row.suffixes if not suffix.is_hint
        ]
        for picks in itertools.product(*options):
            words = sorted((pick[0] for pick in picks if pick), key=lambda w: str(tables.ordered.get(w, w)))
            targets = row.effect.targets
            for pick in filter(None, picks):
                targets &= pick[1].targets
            rivals = seen.setdefault((row.mnemonic, row.types, tuple(words), shape), [])
            for rival_targets, rival in rivals:
                if targets & rival_targets:
                    spelling = ".".join([row.mnemonic, *(pick[0] for pick in picks if pick)])
                    raise TableError(row.where, f"{spelling} overlaps the row at {rival.where}")
            rivals.append((targets, row))
