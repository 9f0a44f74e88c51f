"""Write the forms as the C data that tables.h declares."""

import itertools
from functools import cache, reduce
from operator import or_

from .architectures import facts_of, names_of
from .encoding import Bits, span
from .forms import Form
from .lines import Attributes
from .operands import SELECTORS, SPACES, TRAITS, Name, Parameter, Signature, spell
from .pools import NOWHERE, Link, Pools
from .rows import Effect, Row, Suffix, effect_of
from .source import Special, Tables, Type
from .vocabulary import OPERAND_ROLES, Vocabulary

AMD_MEMBERS = ("extend", "accumulator", "scalar", "half", "opposite", "off", "allowed", "addresses")


def _bits(prefix: str, flags: dict[str, bool]) -> str:
    return " | ".join(prefix + name.upper() for name, present in flags.items() if present) or "0"


def _struct(*members: object) -> str:
    texts = ["true" if m is True else "false" if m is False else str(m) for m in members]
    return "{" + ", ".join(texts) + "}"


def _string(text: str) -> str:
    return f'"{text}"'


def _word(bits: int) -> str:
    return _struct(_struct(hex(bits & (1 << 64) - 1), hex(bits >> 64)))


def _type(value: Type) -> str:
    literals = _bits("LITERAL_", dict.fromkeys(value.literals, True))
    kind, element = f"GPUSEM_TYPE_{value.kind.upper()}", f"SEM_TYPE_{value.element.upper()}"
    return _struct(
        _string(value.name), kind, value.bits, element, value.elements, literals, value.is_lane_mask
    )


class Emitter(Pools):
    def __init__(self, tables: Tables, forms: list[Form], vocabulary: Vocabulary) -> None:
        super().__init__()
        self.tables = tables
        self.vocabulary = vocabulary
        self.signatures: dict[Signature, Link] = {}
        self.parameter_text = cache(self.parameter)
        self.type_array = self.array("gpusem_type", [_type(each) for each in tables.types.values()])
        self.types = {name: self.type_array + index for index, name in enumerate(tables.types)}
        used = {word for f in forms for row in f.rows for s in row.suffixes for word, _ in s.choices}
        self.words = sorted(used if tables.is_encoded else used | set(tables.types))
        self.word_array = self.array("table_word", [self.word(word) for word in self.words])
        for form in sorted(forms, key=lambda form: -len(form.parameters)):
            self.parameters(form.parameters)

    def counted(self, c_type: str, items: list[str]) -> str:
        return f"{self.array(c_type, items)}, {len(items)}"

    def rooted(self, c_type: str, items: list[str]) -> str:
        """For `isa_tables`, which has pointers."""
        return f"{self.array(c_type, items).pointer}, {len(items)}"

    def word(self, text: str) -> str:
        word_type = self.types.get(text, NOWHERE)
        return _struct(
            self.string(text), word_type, text in self.tables.repeatable, self.tables.ordered.get(text, 0)
        )

    def settings(self, effect: Effect) -> list[tuple[str, str | None]]:
        return [(self.vocabulary[k].member, self.vocabulary[k].constant(v)) for k, v in effect.settings]

    def patches(self, effect: Effect) -> str:
        patches = []
        for key, text in effect.settings:
            known = self.vocabulary[key]
            offset, value = f"offsetof(meaning, {known.member})", known.constant(text)
            if known.limit > 0xFF:
                patches += [_struct(offset, f"({value}) & 0xff"), _struct(f"{offset} + 1", f"({value}) >> 8")]
            else:
                patches.append(_struct(offset, value))
        return self.counted("table_patch", patches)

    def effect(self, attributes: Attributes) -> Effect:
        return effect_of(attributes, self.tables, self.vocabulary)

    def values(self, p: Parameter) -> int:
        return next((number for number, name in enumerate(self.tables.values, 1) if name in p.flags), 0)

    def parameters(self, signature: Signature) -> Link:
        """A signature that starts a longer one shares its array."""
        if signature not in self.signatures:
            name = self.array("table_parameter", [self.parameter_text(p) for p in signature])
            self.signatures |= {signature[:length]: name for length in range(len(signature) + 1)}
        return self.signatures[signature]

    def choice(self, word: str, effect: Effect) -> str:
        return _struct(
            hex(effect.targets),
            self.word_array + self.words.index(word),
            self.patches(effect),
            effect.isa_version,
            self.bits(effect.bits),
        )

    def bits(self, bits: Bits) -> Link:
        return self.array("table_bits", [_struct(_word(bits.mask), _word(bits.value))] if bits.mask else [])

    def names(self, names: tuple[Name | None, ...]) -> Link:
        items = [
            _struct(f".text = {self.string(name.text)}", *(f".{k} = {v}" for k, v in name.members))
            if name
            else "{.text = {0}}"
            for name in names
        ]
        return self.array("table_name", items)

    def field(self, p: Parameter) -> Link:
        field = dict(p.field)
        flags = {
            name: name in p.flags
            for name in ("optional", "not", "signed", "idle", "spread", "top", "halves", "real", "terse")
        }
        flags |= {"pair": "pair" in field, "follower": "follows" in field}
        flags |= {name: name in p.flags for name in ("repeated", "false", "outside")}
        flags["descriptor"] = "descriptor" in field
        flags |= {style: field.get("style") == style for style in ("set", "quad")}
        flags |= {name: name in p.flags for name in ("indirect", "returns", "partial", "data", "shown")}
        flags["optional"] |= "optional" in field or field.get("style") == "flag"
        flags["real"] |= "required" in field
        flags["spaced"] = field["kind"] == "constant" and "parts" in field
        flags |= {name: name in p.flags for name in ("keeps", "for_gds")}
        flags |= {name: True for name in ("keeps", "signed") if name in field}
        members = {
            "kind": f"FIELD_{field['kind'].upper()}",
            "flags": _bits("FIELD_IS_", flags),
            "scale": field.get("scale", 1),
            "names": self.names(p.names),
            "name_count": len(p.names),
        }
        members |= {k: _struct(*span("", field[k])) for k in ("at", "offset", "second", "part") if k in field}
        members |= {k: field[k] for k in ("neg", "abs", "reuse", "shown", "inverse", "omitted") if k in field}
        members |= {k: field[k] for k in ("part_top", "skipped") if k in field}
        if field["kind"] == "block":
            members["label"] = self.string(field.get("label", ""))
        if self.tables.is_amd:
            members |= {k: f"{k.upper()}_{field[k].upper()}" for k in ("style", "counted") if k in field}
            members |= {
                "takes": _bits("TAKES_", {name: bool(name) for name in field.get("takes", "").split(",")})
            }
            members |= {k: field[k] for k in AMD_MEMBERS if k in field}
        return self.array("table_field", [_struct(*(f".{key} = {value}" for key, value in members.items()))])

    def ports(self, row: Row, names: tuple[str, ...]) -> Link:
        numbers = {p.name: str(i) for i, p in enumerate(row.parameters)} | {
            "0": "PORT_ZERO",
            "negation": "PORT_NEGATION",
        }
        return self.array(
            "uint8_t",
            [*(numbers[name] for name in names), "PORT_END"]
            if self.tables.is_encoded and not row.format
            else [],
        )

    def suffix(self, suffix: Suffix) -> Link:
        choices = self.counted("table_choice", [self.choice(*choice) for choice in suffix.choices])
        return self.array(
            "table_suffix", [_struct(choices, suffix.optional, suffix.names_form, suffix.is_hint)]
        )

    def row(self, row: Row) -> str:
        meaning = _struct(*(f".{member} = {value}" for member, value in self.settings(row.effect)))
        return _struct(
            hex(row.effect.targets),
            self.array("meaning", [meaning]),
            self.counted("table_link", [str(self.suffix(suffix)) for suffix in row.suffixes]),
            row.effect.isa_version,
            row.joined,
            self.bits(row.effect.bits),
            self.ports(row, row.inputs),
            self.ports(row, row.outputs),
            self.array(
                "table_argument",
                [
                    _struct(
                        w.parameter,
                        f"ARGUMENT_{w.kind.upper()}",
                        _struct(w.first, w.width),
                        w.inverts,
                    )
                    for w in row.arguments
                ],
            ),
        )

    def parameter(self, p: Parameter) -> str:
        selector = next((name for name in SELECTORS if name in p.flags), "none")
        is_source = not p.writes and not p.implicit
        flags = {
            "read": not p.writes or "updates" in p.flags,
            "write": p.writes,
            "implicit": p.implicit,
            "register": not p.flags & {"table", "constant", "label"},
            "immediate": is_source
            and bool(p.type.literals or "bits" in p.flags)
            and not p.flags & {"register", "label"},
            "not": is_source and (p.type.kind == "predicate" or "or_predicate" in p.flags),
            "selector": selector != "none",
            "symbol": bool(p.flags & {"symbol", "label"}) or p.is_address,
            "address": p.is_address,
        } | {name: name in p.flags for name in ("sink", "special", "negate", "widens", "list")}
        layout = {"opens": p.opens, "closes": p.closes, "bar": p.bar}
        layout |= {"opens_address": p.before == "[", "closes_address": p.after == "]"}
        layout |= {"opens_list": p.before == "(", "closes_list": p.after == ")"}
        traits = {name: name in p.flags for name in TRAITS}
        traits["any_width"] |= p.is_address or traits["or_predicate"]
        file = "FLAG" if p.implicit else "PREDICATE" if p.type.kind == "predicate" else "GENERAL"
        field = dict(p.field)
        if self.tables.is_amd:
            takes = field.get("takes", "")
            selector, file = "none", "VECTOR" if takes in ("vector", "accumulator,vector") else "SCALAR"
            flags = {
                "read": not p.writes or "updates" in p.flags,
                "write": p.writes,
                "implicit": p.implicit,
                "register": field["kind"] == "coded",
                "immediate": field["kind"] == "number" or "inline" in takes or "shown" in field,
                "negate": "neg" in field,
                "absolute": "abs" in field,
                "optional": field["kind"] == "setting" and "required" not in field,
            }
        elif field:
            selector, file = "none", field["file"].replace("none", "general").upper()
            flags = {
                "read": not p.writes or "updates" in p.flags,
                "write": p.writes,
                "register": field["kind"] == "register",
                "immediate": field["kind"] == "number",
                "special": field["file"] == "special",
                "negate": "neg" in field and "neg" in p.flags,
                "not": "neg" in field and "neg" not in p.flags,
                "absolute": "abs" in field,
                "selector": "parts" in field,
                "optional": "optional" in p.flags,
            }
        return _struct(
            self.string(p.name),
            self.types[p.type.name],
            _bits("GPUSEM_PARAMETER_", flags),
            _bits("TRAIT_", traits),
            OPERAND_ROLES.get(p.name, "ROLE_NONE") if p.field else "ROLE_NONE",
            _bits("LAYOUT_", layout),
            f"SELECTOR_{selector.upper()}",
            f"GPUSEM_FILE_{file}",
            _bits("SPACE_", {name: name in p.flags for name in SPACES if not self.tables.is_amd}),
            self.values(p),
            self.field(p) if p.field else NOWHERE,
        )

    def form(self, form: Form) -> str:
        explicit = tuple(p for p in form.parameters if not p.implicit)
        types = [str(self.types[name]) for name in form.rows[0].types]
        syntax = spell(explicit, [p.spelling for p in explicit], ", ")
        return f"/* {form.name} {syntax} */ " + _struct(
            self.string(form.rows[0].mnemonic),
            self.string(form.name),
            self.string(syntax),
            self.array("table_link", [*types, str(NOWHERE)]),
            self.parameters(form.parameters),
            self.array("table_row", [self.row(row) for row in form.rows]),
            hex(reduce(or_, (row.effect.targets for row in form.rows))),
            form.id,
            len(form.parameters),
            len(explicit),
            len(form.rows),
            next((i for i, p in enumerate(form.parameters) if "list" in p.flags), "NO_LIST"),
        )


def _limits(tables: Tables, forms: list[Form]) -> list[str]:
    rows = [row for form in forms for row in form.rows]
    needs = {
        "TABLE_MAX_SUFFIXES": max(len(row.suffixes) for row in rows),
        "TABLE_MAX_FIELDS": max(sum(bool(p.field) for p in row.parameters) for row in rows),
        "SEM_MAX_INPUTS": max(int(dict(row.effect.settings).get("inputs", 0)) for row in rows),
        "SEM_MAX_OUTPUTS": max(int(dict(row.effect.settings).get("outputs", 0)) for row in rows),
        "TABLE_ORDERS": max(tables.ordered.values(), default=0) + 1,
        "TABLE_NAME_SIZE": 1 + max(map(len, [*tables.types, *(f"{tables.isa}:{t}" for t in tables.targets)])),
        "UINT8_MAX": max(len(form.rows) for form in forms),
        "UINT16_MAX": len(rows),
        "TABLE_MAX_FORMATS": len({row.format for row in rows}),
    }
    return [
        f'_Static_assert({name} >= {need}, "a row needs a higher {name}");' for name, need in needs.items()
    ]


def _decoding(tables: Tables, forms: list[Form]) -> tuple[list[str], list[str]]:
    """The formats, and the rows in the order of their opcodes."""
    formats: dict[tuple[Bits, tuple[int, int], tuple[int, int]], int] = {}
    opcodes = []
    for number, form in enumerate(forms if tables.is_encoded else []):
        for row_number, row in enumerate(form.rows):
            opcode = row.effect.bits.value & 0xFFF
            if row.format:
                formats[row.format] = formats.get(row.format, 0) | row.effect.targets
                first, width = row.format[1]
                opcode = (
                    list(formats).index(row.format) << 10 | row.effect.bits.value >> first & (1 << width) - 1
                )
            if not row.format or dict(row.effect.settings).get("aliases") != "1":
                # A row that fixes a predicate to PT has to be tried before the one that takes the rest.
                is_general = any("real" in p.flags and p.type.bits == 1 for p in row.parameters)
                # So does any AMD row that fixes more bits than another.
                fixed = row.effect.bits.mask.bit_count() if row.format else 0
                opcodes.append((opcode, (is_general, -fixed), number, row_number))
    return (
        [
            _struct(hex(targets), hex(marks.mask), hex(marks.value), _struct(*field), _struct(*top))
            for (marks, field, top), targets in formats.items()
        ],
        [_struct(opcode, form, row) for opcode, _, form, row in sorted(opcodes)],
    )


def _architectures(out: Emitter) -> str:
    items = []
    for number, attributes in enumerate(out.tables.architectures):
        members = {key: _string(text) for key, text in names_of(out.tables, number).items()}
        members |= facts_of(out.tables.isa, attributes)
        items.append(_struct(*(f".{key} = {value}" for key, value in members.items())))
    return out.rooted("architecture", items)


def _specials(out: Emitter, named: list[tuple[str, Special]]) -> str:
    items = [
        _struct(
            out.string(name),
            out.types[special.type.name],
            hex(out.effect(special.needs).targets),
            special.narrowest,
            special.changes,
            f"GPUSEM_ROLE_{special.role.upper()}",
            special.axis,
            special.offset,
        )
        for name, special in named
    ]
    return out.rooted("table_special", items)


def _values(out: Emitter) -> str:
    items = []
    for name, known in out.tables.values.items():
        runs = [_struct(hex(out.effect(r.needs).targets), r.first, r.last, r.step) for r in known]
        items.append(_struct(out.string(name), out.counted("table_run", runs)))
    return out.array("table_values", items).pointer


def _tunings(out: Emitter) -> str:
    items = []
    for number, lines in enumerate(out.tables.tunings.values(), 1):
        effects = [out.effect(attributes) for attributes in lines]
        items += [_struct(hex(effect.targets), out.patches(effect), number) for effect in effects]
    return out.rooted("table_tuning", items)


def _enumerators(out: Emitter) -> str:
    items = [
        _struct(
            out.string(name),
            out.string(member),
            out.string(word) if word else NOWHERE,
            out.string(known.owner),
            value,
        )
        for name, known in out.tables.enumerations.items()
        for value, (member, word) in enumerate(known.members)
    ]
    return out.rooted("table_enumerator", items)


def emit(isa: str, tables: Tables, forms: list[Form], vocabulary: Vocabulary, picked: int) -> str:
    out = Emitter(tables, forms, vocabulary)
    form_array = out.array("gpusem_form", [out.form(form) for form in forms])
    mnemonics = {}
    for name, group in itertools.groupby(range(len(forms)), lambda index: forms[index].rows[0].mnemonic):
        indices = list(group)
        mnemonics[name] = _struct(out.string(name), form_array + indices[0], len(indices))
    prefix = "llvm.amdgcn." if tables.isa == "gcn" else "llvm.nvvm."
    intrinsics = [
        _struct(out.string(f"{prefix}{n}"), out.string(t)) for n, t in sorted(tables.intrinsics.items())
    ]
    bounds = [
        _struct(number, f"GPUSEM_BOUND_{b.measure.upper()}", b.error.hex(), b.lowest.hex(), b.highest.hex())
        for number, pieces in enumerate(tables.bounds.values(), 1)
        for b in pieces
    ]
    formats, opcodes = _decoding(tables, forms)
    aliases = [_struct(out.string(name), number) for name, number in tables.aliases.items()]
    index = _struct(
        _string(isa),
        _architectures(out),
        f"{form_array.pointer}, {len(forms)}",
        out.rooted("table_mnemonic", [mnemonics[name] for name in sorted(mnemonics)]),
        f"{out.word_array.pointer}, {len(out.words)}",
        _specials(out, sorted(tables.specials.items())),
        _specials(out, [(f"c[0x0][{each.offset:#x}]", each) for each in tables.driver_constants]),
        out.rooted("table_intrinsic", intrinsics),
        out.rooted("table_bound", bounds),
        out.type_array.pointer,
        out.rooted("table_opcode", opcodes),
        out.rooted("table_format", formats),
        out.rooted("table_alias", aliases),
        _values(out),
        _tunings(out),
        _enumerators(out),
    )
    header = ["/* Generated by tables/generate.py. */", '#include "tables/tables.h"', *_limits(tables, forms)]
    roots = [
        f"const isa_tables gpusem_{isa}_tables = {index};",
        f"const target_set gpusem_{isa}_picked = {picked:#x};",
    ]
    return "\n".join([*header, *out.code(), *roots, ""])
