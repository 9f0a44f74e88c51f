"""Where an operand sits in the encoding on one chip, and the names of its values there."""

from .chips import LIMITS
from .encoding import mask_of, span
from .expand import Pick, word_on
from .lines import UNSPELT, Attribute, TableError, number_of, without
from .operands import Name, Signature
from .vocabulary import FIELD_WORDS, NAME_KEYS

# From a key of a `field` line to the member of table_field, or the flag, that it becomes.
RANGES = {
    "bits": "at",
    "offset_bits": "offset",
    "bank_bits": "second",
    "uniform_bits": "second",
    "count_bits": "second",
    "part_bits": "part",
    "enable_bit": "part",
}
SINGLE_BITS = {
    "neg_bit": "neg",
    "abs_bit": "abs",
    "half_neg_bit": "half_neg",
    "half_abs_bit": "half_abs",
    "sext_bit": "extend",
    "reuse_bit": "reuse",
    "ignored_bit": "ignored",
    "top_part_bit": "part_top",
    "descriptor_bit": "shown",
    "immediate_bit": "shown",
    "accumulator_bit": "accumulator",
    "scalar_bit": "scalar",
    "half_bit": "half",
    "opposite_bit": "opposite",
}
NUMBERS = {
    "multiple": "scale",
    "xor": "inverse",
    "omitted": "omitted",
    "register": "omitted",
    "skipped": "skipped",
    "off": "off",
    "allowed": "allowed",
    "addresses": "addresses",
}
SWITCHES = {
    "uniform_pair": "pair",
    "descriptor": "descriptor",
    "uniform_follows": "follows",
    "optional": "optional",
    "required": "required",
    "keeps": "keeps",
    "signed": "signed",
    "per_source": "per_source",
}
# The kinds of field whose key may have two pieces, as in `bits=64-66,72-76`. The upper one is `second`.
SPLIT_KINDS = {
    "bits": ("number", "register", "setting", "coded"),
    "offset_bits": ("number", "target", "block"),
}
BIT_MEMBERS = (
    "at",
    "offset",
    "second",
    "part",
    "part_top",
    "ignored",
    "neg",
    "abs",
    "extend",
    "reuse",
    "shown",
)
AMD_BIT_MEMBERS = ("accumulator", "scalar", "half")


def _members(attribute: Attribute) -> dict[str, str]:
    key, value, where, *_ = attribute
    if key in RANGES:
        pieces = value.split(",", 2) if key in SPLIT_KINDS else [value]
        for piece in pieces:
            span(where, piece)
        return dict(zip((RANGES[key], "second", "part"), pieces, strict=False))
    if key in SINGLE_BITS and span(where, value)[1] != 1:
        raise TableError(where, f"'{key}' is one bit")
    if key in SINGLE_BITS or key in NUMBERS:
        return {(SINGLE_BITS | NUMBERS)[key]: str(number_of(attribute))}
    if key in SWITCHES:
        return {SWITCHES[key]: "1"} if number_of(attribute) else {}
    if key in FIELD_WORDS and not set(value.split(",")) <= FIELD_WORDS[key]:
        raise TableError(where, f"'{key}' has no value '{value}'")
    return {key: value}


def field_on(pick: Pick, name: str, kinds: tuple[str, ...], keys: tuple[str, ...]) -> dict[str, str]:
    """The members of a field on the pick's chip. `kinds` and `keys` are those that the vendor's C reads."""
    return dict(pick.chip.remembered(("field", name), lambda: _read_field(pick, name, kinds, keys)))


def _read_field(pick: Pick, name: str, kinds: tuple[str, ...], keys: tuple[str, ...]) -> dict[str, str]:
    line = pick.tables.fields[name]
    pick.tables.usage.use(("field", name))
    field = {"kind": line.words[1]}
    if field["kind"] not in kinds:
        raise TableError(line.where, f"unknown kind of field '{field['kind']}'")
    for each in without(pick.chip.select(line.attributes), *LIMITS):
        if each.key not in keys:
            raise TableError(each.where, f"unknown key '{each.key}'")
        if each.key == "names" and each.value not in pick.tables.names:
            raise TableError(each.where, f"unknown names '{each.value}'")
        members = _members(each)
        if members.keys() & field.keys():
            raise TableError(each.where, f"'{each.key}' cannot stand with an earlier key of this field")
        if len(members) > 1 and field["kind"] not in SPLIT_KINDS[each.key]:
            raise TableError(each.where, f"'{each.key}' of this kind of field has one piece")
        field |= members
    return field


def has_field(pick: Pick, name: str) -> bool:
    """An operand is left out on a chip that lacks its field."""
    return pick.chip.has(pick.tables.fields[name].attributes)


def _name_member(attribute: Attribute) -> tuple[str, str]:
    key, value, where, *_ = attribute
    if key in ("bits", "top_bits"):
        return key, "{{{}, {}}}".format(*span(where, value))
    if key not in NAME_KEYS:
        raise TableError(where, f"unknown key '{key}'")
    constant = NAME_KEYS[key].constant(value)
    if constant is None:
        raise TableError(where, f"'{key}' has no value '{value}'")
    return key, constant


def names_on(pick: Pick, name: str) -> tuple[Name | None, ...]:
    """By value; None for one that is refused."""
    if not name:
        return ()
    pick.tables.usage.use(("names", name))

    def read() -> tuple[Name | None, ...]:
        found: dict[int, Name] = {}
        for member in (each for each in pick.tables.names[name] if pick.chip.has(each.attributes)):
            word = word_on(pick.chip, member)
            value = next(each for each in word.attributes if each.key == "value")
            if number_of(value) in found:
                raise TableError(value.where, f"the value {value.value} of '{name}' has a name already")
            members = tuple(map(_name_member, without(word.attributes, "value", *LIMITS)))
            found[number_of(value)] = Name("" if word.text == UNSPELT else word.text, members)
        return tuple(found.get(number) for number in range(max(found, default=-1) + 1))

    return pick.chip.remembered(("names", name), read)


def operand_mask(where: str, parameters: Signature) -> int:
    """The bits that the operands take up."""
    mask = 0
    for text in {text for p in parameters for key, text in p.field if key in BIT_MEMBERS + AMD_BIT_MEMBERS}:
        mask |= mask_of(where, text)
    return mask
