"""The rows of AMD's instruction sets: one for each format that takes the opcode."""

from collections.abc import Iterator
from dataclasses import replace

from .arguments import read_arguments
from .encoding import Bits, as_fixed, fixed_bits, mask_of, span
from .expand import Draft, Format, Pick
from .fields import field_on, has_field, names_on, operand_mask
from .lines import NONE, Attribute, Attributes, TableError, number_of, settings_of, without
from .operands import ROLES, Operand, Parameter, Signature
from .rows import Row, check_rules, effect_of
from .source import Tables, Type
from .vocabulary import Vocabulary

OWN_KEYS = (
    "op",
    "plus",
    "in",
    "out",
    "extras",
    "sources",
    "ignored",
    "type",
    *(f"type_{role}" for role in ROLES),
)
FORMAT_KEYS = ("suffix", "base", "op_bits")
KINDS = ("coded", "number", "target", "setting")
FIELD_KEYS = (
    *("bits", "offset_bits", "count_bits", "enable_bit", "neg_bit", "abs_bit", "sext_bit", "immediate_bit"),
    *("accumulator_bit", "scalar_bit", "half_bit", "opposite_bit"),
    *("off", "allowed", "addresses", "keeps", "signed", "per_source"),
    *(
        "multiple",
        "omitted",
        "register",
        "optional",
        "required",
        "takes",
        "counted",
        "type",
        "names",
        "style",
    ),
)
# What an operand flag takes away from its field.
NARROWING = {
    "vector": {"scalar", "status", "inline", "literal"},
    "scalar": {"vector"},
    "register": {"status", "inline", "literal"},
    "inline": {"literal"},
    "no_lds": {"lds"},
    "no_status": {"status"},
}
FLAGS = (*NARROWING, "indirect", "returns", "partial", "data", "real", "keeps", "whole", "for_gds", "plain")
FIRST_LONG_OPCODE = 0x100
MARK_BITS = 0xFF800000  # which tell the formats apart
PLAIN_ENDINGS = ("", "_e32", "_e64")


def _is_implicit(pick: Pick, operand: Operand) -> bool:
    """It is named like the field of one register, such as `scc`."""
    line = pick.tables.fields.get(operand.name)
    return bool(line and line.words[1] == "coded" and operand.field in ("", operand.name))


def _type_of(pick: Pick, operand: Operand, settings: dict[str, str]) -> Type:
    usual = "b32" if operand.is_brought else settings.get(f"type_{operand.name}", settings.get("type", "b32"))
    if _is_implicit(pick, operand):
        usual = field_on(pick, operand.name, KINDS, FIELD_KEYS).get("type", "")
    if (operand.type or usual) not in pick.tables.types:
        raise TableError(operand.where, f"operand '{operand.name}' has no known type")
    return pick.tables.types[operand.type or usual]


def _traits(pick: Pick) -> set[str]:
    """What formats can ask of a row, besides its `is=`."""
    operands = [each for each in pick.own_operands(Format()) if each.type != NONE]
    typed = [
        (_type_of(pick, o, pick.settings), o.access != "r") for o in operands if not _is_implicit(pick, o)
    ]
    found = {
        "float": any(each.kind == "float" for each, _ in typed),
        "float_result": any(each.kind == "float" and writes for each, writes in typed),
        "halves": any(each.bits == 16 for each, _ in typed),
        "narrow": all(each.bits <= 32 for each, _ in typed),
        "narrow_sources": all(each.bits <= 32 for each, writes in typed if not writes),
    }
    return {name for name, holds in found.items() if holds} | {f"has_{each.name}" for each in operands}


def _parameter(
    pick: Pick, operand: Operand, settings: dict[str, str], sources: int, selects: bool
) -> Parameter:
    operand_type = _type_of(pick, operand, settings)
    question = (operand, operand_type.name, sources, selects)
    return pick.chip.remembered(
        question, lambda: _new_parameter(pick, operand, operand_type, sources, selects)
    )


def _cut_list(where: str, field: dict[str, str], sources: int) -> None:
    """A list such as op_sel has bits for three sources, and perhaps then one for the result."""
    pieces = [span(where, field.pop(key)) for key in ("second", "at") if key in field]
    bits = [first + i for first, width in pieces for i in range(width)]
    del bits[sources:3]
    split = next((i for i in range(1, len(bits)) if bits[i] != bits[i - 1] + 1), 0)
    field["at"] = f"{bits[split]}-{bits[-1]}"
    if split:
        field["second"] = f"{bits[0]}-{bits[split - 1]}"
    if "omitted" in field:
        field["omitted"] = str(int(field["omitted"]) % (1 << len(bits)))


def _new_parameter(
    pick: Pick, operand: Operand, operand_type: Type, sources: int, selects: bool
) -> Parameter:
    """`selects` is whether the form has op_sel's bits, if only as the halves of its registers."""
    operand.check_plain()
    operand.check_flags(*FLAGS)
    is_implicit = _is_implicit(pick, operand)
    field = field_on(pick, operand.field or operand.name, KINDS, FIELD_KEYS) | {"spelling": operand.name}
    if "takes" in field:
        takes = set(field["takes"].split(",")).difference(
            *(NARROWING.get(flag, ()) for flag in operand.flags)
        )
        field["takes"] = ",".join(sorted(takes))
    if field.pop("per_source", None):
        _cut_list(operand.where, field, sources)
    is_in_number = "half" in field and mask_of("", field["half"]) & mask_of("", field["at"])
    unused = {
        "extend": operand_type.kind == "float" or "plain" in operand.flags,
        "neg": operand_type.kind != "float" or "plain" in operand.flags,
        "abs": operand_type.kind != "float" or "plain" in operand.flags,
        "half": operand_type.bits != 16 or not (selects or is_in_number) or "whole" in operand.flags,
        "keeps": operand_type.bits != 16,
        "counted": "whole" in operand.flags,
    }
    field = {key: value for key, value in field.items() if not unused.get(key)}
    return Parameter(
        operand.name,
        operand.access != "r",
        operand_type,
        operand.flags | {*["updates"] * (operand.access == "x"), *["flag"] * is_implicit},
        operand.bar or field["kind"] == "setting",
        field=tuple(sorted(field.items())),
        names=names_on(pick, field.get("names", "")),
    )


def _total(attributes: Attributes, key: str) -> int:
    return sum(number_of(each) for each in attributes if each.key == key)


def _opcode(pick: Pick, draft: Draft) -> int | None:
    """In the draft's format; None if that does not take the row."""
    given = [each for each in draft.attributes if each.key == "op"]
    if not given or not draft.format.lines:
        raise TableError(pick.where, "the row needs a format (as=) and an opcode (op=)")
    opcode = number_of(given[-1]) + _total(draft.attributes, "plus")
    of_format = settings_of(draft.format.attributes)
    ending = of_format.get("suffix", "").lstrip("_")
    pick.tables.usage.use(("trait", ending))
    pieces = {ending, *ending.split("_")}
    if opcode >= FIRST_LONG_OPCODE:
        return opcode if "base" in of_format and not (pieces - {"e64"}) & pick.lacks else None
    return None if ending and pieces & pick.lacks else opcode + _total(draft.format.attributes, "base")


def _bits(pick: Pick, draft: Draft, opcode: int, parameters: Signature) -> Bits:
    """Those that no operand takes. The decoder passes over the `ignored=` ones."""
    at_format, settings = draft.format.lines[-1].where, settings_of(draft.attributes)
    if opcode >> sum(span(at_format, piece)[1] for piece in settings.get("op_bits", "").split(",") if piece):
        raise TableError(pick.where, f"opcode {opcode:#x} does not fit the format at {at_format}")
    if "words" not in settings:
        raise TableError(at_format, "the format needs a length (words=)")
    mask = (1 << 32 * int(settings["words"])) - 1 & ~operand_mask(pick.where, parameters)
    for each in draft.attributes:
        for piece in each.value.split(",") if each.key == "ignored" else ():
            mask &= ~mask_of(each.where, piece)
    placed = (Attribute("fixed", as_fixed(at_format, settings["op_bits"], opcode)),) if opcode else ()
    return Bits(mask, fixed_bits(draft.attributes).value | fixed_bits(placed).value)


def _row(pick: Pick, draft: Draft, opcode: int, derived: Attributes, vocabulary: Vocabulary) -> Row:
    where, settings = pick.where, settings_of(draft.attributes)
    at_format = draft.format.lines[-1].where
    for operand in (each for each in draft.operands if not each.field and not _is_implicit(pick, each)):
        raise TableError(where, f"the format at {at_format} has no operand '{operand.name}'")
    sources = int(settings.get("sources", sum(each.name in ("a", "b", "c") for each in draft.operands)))
    selects = "op_sel" in pick.lacks or any(each.name == "op_sel" for each in draft.operands)
    operands = sorted(draft.operands, key=lambda each: _is_implicit(pick, each))
    listed = [_parameter(pick, operand, settings, sources, selects) for operand in operands]
    parameters = tuple(p for p, o in zip(listed, operands, strict=True) if has_field(pick, o.field or o.name))
    arguments, of_arguments = read_arguments(where, parameters, settings)
    extras = Attribute("extras", str(_total(draft.attributes, "extras")), where)
    # A row that gives a format's key is refused with the unknown ones.
    given = (
        each
        for each in draft.attributes
        if each.key not in FORMAT_KEYS or each not in draft.format.attributes
    )
    effect = effect_of(
        (*of_arguments, *derived, extras, *without(tuple(given), *OWN_KEYS)), pick.tables, vocabulary
    )

    effect = replace(effect, bits=_bits(pick, draft, opcode, parameters))
    # Fields move between generations, and some settings come and go; the id stays.
    names = [p.name for p in listed if len(p.name) == 1 or ("required" in dict(p.field) and p in parameters)]
    key = f"{pick.listed}{settings.get('suffix', '')} {','.join(names)}".strip()
    # The second mnemonic of a dual instruction is its form's suffix.
    mnemonic, colons, second = pick.mnemonic.partition("::")
    suffix = colons + second + settings.get("suffix", "")
    fixed = fixed_bits(draft.format.attributes)
    pieces = [span(at_format, piece) for piece in settings.get("op_bits", "").split(",") if piece]
    low, top, *_ = [*pieces, (0, 0), (0, 0)]
    marks = (Bits(fixed.mask & MARK_BITS, fixed.value & MARK_BITS), low, top)
    return Row(where, key, mnemonic, parameters, effect, suffix=suffix, arguments=arguments, format=marks)


def amd_rows(pick: Pick, vocabulary: Vocabulary) -> Iterator[Row]:
    if pick.suffixes:
        raise TableError(pick.where, "an AMD mnemonic takes no modifiers after a dot")
    drafts = [(draft, _opcode(pick, draft)) for draft in pick.drafts(_traits(pick))]
    taken = [(draft, opcode) for draft, opcode in drafts if opcode is not None]
    if drafts and not taken:
        target = pick.tables.targets[pick.chip.bit.bit_length() - 1]
        raise TableError(pick.where, f"no format of {target} takes this opcode")
    saturates = "saturates" in set(pick.settings.get("is", "").split(",")) - pick.lacks
    endings = [settings_of(draft.attributes).get("suffix", "") for draft, _ in taken]
    for (draft, opcode), ending in zip(taken, endings, strict=True):
        # Text needs no suffix where there is no choice between a short and a long encoding.
        is_alone = ending in PLAIN_ENDINGS and sum(each in PLAIN_ENDINGS for each in endings) == 1
        derived = (
            Attribute("drops_suffix", str(int(is_alone)), pick.where),
            Attribute("saturable", str(int(saturates)), pick.where),
        )
        row = _row(pick, draft, opcode, derived, vocabulary)
        check_rules(row)
        yield row


def check_opcodes(rows: list[Row], _: Tables) -> None:
    """Two mnemonics share an encoding on a target only if one is an alias."""
    seen: dict[int, list[Row]] = {}
    for row in (row for row in rows if dict(row.effect.settings).get("aliases") != "1"):
        rivals = seen.setdefault(row.effect.bits.value, [])
        for rival in rivals:
            if rival.effect.targets & row.effect.targets and rival.mnemonic != row.mnemonic:
                raise TableError(row.where, f"{row.mnemonic} overlaps the encoding at {rival.where}")
        rivals.append(row)
