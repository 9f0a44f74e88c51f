"""Group rows into forms, check them against each other, and give them their stable ids."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from .amd_rows import amd_rows, check_opcodes
from .expand import Pick, picks_of
from .lines import Attributes, Line, TableError, settings_of
from .operands import Signature
from .ptx_rows import check_spellings, ptx_rows
from .rows import Row
from .sass_rows import check_encodings, sass_rows
from .source import Tables
from .vocabulary import Vocabulary

# For each instruction set: what makes a pick's rows, and what checks all rows for overlaps.
BACK_ENDS: dict[
    str, tuple[Callable[[Pick, Vocabulary], Iterator[Row]], Callable[[list[Row], Tables], None]]
] = {
    "ptx": (ptx_rows, check_spellings),
    "sass": (sass_rows, check_encodings),
    "gcn": (amd_rows, check_opcodes),
}


@dataclass
class Form:
    """Forms that differ by chip in their spelling or their fields share a key, and so an id."""

    key: str
    name: str
    parameters: Signature
    rows: list[Row] = field(default_factory=list)
    id: int = 0


def _on_targets(row: Row, targets: int) -> Row:
    return row if row.effect.targets == targets else replace(row, effect=replace(row.effect, targets=targets))


def _expand(tables: Tables, vocabulary: Vocabulary, defaults: Attributes, line: Line) -> list[Row]:
    """Rows that come out equal on several classes of chips are merged."""
    rows = []
    for picks in picks_of(tables, defaults, line):
        by_class = [(list(BACK_ENDS[tables.isa][0](pick, vocabulary)), pick.chip.alike) for pick in picks]
        if len(by_class) == 1:
            rows += [_on_targets(row, by_class[0][1]) for row in by_class[0][0]]
            continue
        merged: dict[Row, int] = {}
        for row, targets in ((_on_targets(row, 0), alike) for found, alike in by_class for row in found):
            merged[row] = merged.get(row, 0) | targets
        rows += [_on_targets(row, targets) for row, targets in merged.items()]
    if not any(row.effect.targets for row in rows):
        raise TableError(line.where, "no target has this row")
    return rows


def build_forms(tables: Tables, vocabulary: Vocabulary) -> list[Form]:
    """Sorted by mnemonic, and within one in the order of the formats' suffixes and then of the tables."""
    rows = [row for defaults, line in tables.rows for row in _expand(tables, vocabulary, defaults, line)]
    BACK_ENDS[tables.isa][1](rows, tables)
    lines = [line for alternatives in tables.formats.values() for line in alternatives]
    suffixes = dict.fromkeys(["", *(settings_of(line.attributes).get("suffix", "") for line in lines)])
    # Text without a suffix takes the first form that fits, so the short DPP comes before the long one.
    endings = {suffix: rank for rank, suffix in enumerate(sorted(suffixes, key=lambda s: s.count("_")))}
    forms: list[Form] = []
    by_key: dict[str, list[Form]] = {}
    for row in sorted(rows, key=lambda row: (row.mnemonic, endings.get(row.suffix, len(endings)))):
        tables.usage.used.update(("word", word) for suffix in row.suffixes for word, _ in suffix.choices)
        siblings = by_key.setdefault(row.key, [])
        form = next((f for f in siblings if (f.name, f.parameters) == (row.name, row.parameters)), None)
        for rival in (each for sibling in siblings if sibling is not form for each in sibling.rows):
            if rival.effect.targets & row.effect.targets:
                raise TableError(row.where, f"the operands differ from those at {rival.where}")
        if not form:
            form = Form(row.key, row.name, row.parameters)
            siblings.append(form)
            forms.append(form)
        form.rows.append(row)
    return forms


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
            raise TableError(form.rows[0].where, f"'{form.key}' has no id; build the target add-form-ids")
        form.id = ids[form.key][0]
    for key in ids.keys() - {form.key for form in forms}:
        raise TableError(ids[key][1], f"no row defines '{key}', but its id may be stored somewhere")
