"""Group rows into forms, check them against each other, and give them their stable ids."""

import itertools
from dataclasses import dataclass, field, replace
from pathlib import Path

from .encoded_rows import check_encodings, expand_encoded_line
from .layouts import check_opcodes, expand_layout_line
from .parameters import Signature, spell
from .rows import Row, expand_line
from .source import TableError, Tables
from .vocabulary import Vocabulary


@dataclass
class Form:
    name: str
    parameters: Signature
    rows: list[Row] = field(default_factory=list)
    id: int = 0

    @property
    def key(self) -> str:
        """What the id list knows the form by."""
        if self.rows and self.rows[0].format:
            # Fields move between generations, and some settings come and go; the id stays.
            operands = [p.name for p in self.parameters if len(p.name) == 1 or "required" in dict(p.place)]
            return f"{self.name} {','.join(operands)}".strip()
        if any(p.place for p in self.parameters) or not self.parameters:
            return f"{self.name} {spell(self.parameters, [p.spelling for p in self.parameters], ',')}".strip()
        texts = [
            ("w:" if p.writes else "r:")
            + (p.name if p.implicit else p.type.name)
            + "..." * ("list" in p.flags)
            for p in self.parameters
        ]
        return f"{self.name} {spell(self.parameters, texts, ',')}"


def _check_overlaps(rows: list[Row], ordered: dict[str, int]) -> None:
    """No spelling may match two rows on one target, whatever the order of its modifiers."""
    seen: dict[object, list[tuple[int, Row]]] = {}
    for row in rows:
        shape = tuple((p.opens, p.closes, p.bar, p.before, p.after) for p in row.parameters if not p.implicit)
        options = [
            [*suffix.choices, *[None] * suffix.optional] for suffix in row.suffixes if not suffix.is_hint
        ]
        for picks in itertools.product(*options):
            words = sorted((pick[0] for pick in picks if pick), key=lambda w: str(ordered.get(w, w)))
            targets = row.effect.targets
            for pick in filter(None, picks):
                targets &= pick[1].targets
            rivals = seen.setdefault((row.mnemonic, row.types, tuple(words), shape), [])
            for rival_targets, rival in rivals:
                if targets & rival_targets:
                    spelling = ".".join([row.mnemonic, *(pick[0] for pick in picks if pick)])
                    raise TableError(row.place, f"{spelling} overlaps the row at {rival.place}")
            rivals.append((targets, row))


def _forms_by_generation(tables: Tables, vocabulary: Vocabulary) -> list[Form]:
    """Generations share a form and a row as far as they are alike."""
    rows = [row for line in tables.lines for row in expand_layout_line(line, tables, vocabulary)]
    check_opcodes(rows)
    endings = [layout.syntax.strip("-") for group in tables.layouts.values() for layout in group]
    forms: dict[tuple[str, Signature], Form] = {}
    for row in sorted(rows, key=lambda row: (row.mnemonic, endings.index(row.suffix))):
        name = row.mnemonic + row.suffix
        kept = forms.setdefault((name, row.parameters), Form(name, row.parameters)).rows
        if kept and replace(kept[-1].effect, targets=row.effect.targets) == row.effect:
            effect = replace(row.effect, targets=row.effect.targets | kept.pop().effect.targets)
            kept.append(replace(row, effect=effect))
        else:
            kept.append(row)
    return list(forms.values())


def build_forms(tables: Tables, vocabulary: Vocabulary) -> list[Form]:
    """Sorted by mnemonic, and within one in the order of the tables."""
    if tables.layouts:
        return _forms_by_generation(tables, vocabulary)
    expand = expand_encoded_line if tables.places else expand_line
    rows = [row for line in tables.lines for row in expand(line, tables, vocabulary)]
    if tables.places:
        check_encodings(rows)
    else:
        _check_overlaps(rows, tables.ordered)
    forms: dict[str, Form] = {}
    for row in sorted(rows, key=lambda row: row.mnemonic):
        name = ".".join([row.mnemonic, *(s.choices[0][0] for s in row.suffixes if s.names_form)])
        new = Form(name, row.parameters)
        form = forms.setdefault(new.key, new)
        if form.parameters != row.parameters:
            raise TableError(row.place, f"the operands differ from those at {form.rows[0].place}")
        form.rows.append(row)
    return list(forms.values())


def _read_ids(path: Path) -> dict[str, tuple[int, str]]:
    ids: dict[str, tuple[int, str]] = {}
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if line.startswith("#") or not line:
            continue
        form_id, _, key = line.partition(" ")
        if form_id != str(len(ids) + 1) or key in ids:
            raise TableError(f"{path}:{number}", f"expected id {len(ids) + 1} and a form that has none yet")
        ids[key] = (len(ids) + 1, f"{path}:{number}")
    return ids


def append_missing_ids(forms: list[Form], path: Path) -> None:
    ids = _read_ids(path)
    missing = dict.fromkeys(form.key for form in forms if form.key not in ids)
    with path.open("a") as file:
        file.writelines(f"{number} {key}\n" for number, key in enumerate(missing, len(ids) + 1))


def assign_ids(forms: list[Form], path: Path) -> None:
    ids = _read_ids(path)
    for form in forms:
        if form.key not in ids:
            raise TableError(form.rows[0].place, f"'{form.key}' has no id; build the target add-form-ids")
        form.id = ids[form.key][0]
    for key in ids.keys() - {form.key for form in forms}:
        raise TableError(ids[key][1], f"no row defines '{key}', but its id may be stored somewhere")
