"""The attributes that a table may set, read from the C header that defines them."""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .source import Tables

ROOT = Path(__file__).parent.parent.parent
TABLES_HEADER = "".join(
    (ROOT / name).read_text() for name in ("semantics/operands.h", "tables/meaning.h", "tables/tables.h")
)


@dataclass(frozen=True, eq=False)
class Key:
    member: str  # of the C struct `meaning`
    values: dict[str, str] | None  # table spelling to C enumerator; None for a number
    limit: int = 0xFF

    @functools.cache  # noqa: B019
    def constant(self, text: str) -> str | None:
        """The C expression for a value, or None if the field has no such value."""
        if self.values is None:
            is_number = re.fullmatch(r"0x[0-9a-f]+|0|[1-9][0-9]*", text)
            return text if is_number and int(text, 0) <= self.limit else None
        parts = [self.values.get(part) for part in text.split(",")]
        return None if None in parts else " | ".join(map(str, parts))


Vocabulary = dict[str, Key]

# Nothing may be `measured` by a table's word alone: that takes a recording.
EVIDENCE = {name: f"GPUSEM_EVIDENCE_{name.upper()}" for name in ("inferred", "specified")}


def _enumerators(text: str, kind: str) -> dict[str, str]:
    found = re.findall(rf"^ +({kind.removesuffix('_kind').upper()}_(\w+))\b", text, re.MULTILINE)
    return {short.lower(): full for full, short in found}


def _fields(text: str, struct: str, member_prefix: str) -> Vocabulary:
    fields = {}
    body = text[text.index(f"typedef struct {struct} {{") : text.index(f"}} {struct};")]
    for bits, name, kind in re.findall(r"uint(8|16)_t (\w+); +/\* (\w+)", body):
        values = None if kind == "number" else _enumerators(text, kind)
        fields[name] = Key(member_prefix + name, values, (1 << int(bits)) - 1)
    return fields


# The keys of a `names` line, and the words that a `field` line may give to its keys.
NAME_KEYS = _fields(TABLES_HEADER + (ROOT / "semantics" / "vocabulary.h").read_text(), "table_name", "")
FIELD_WORDS = {key: set(_enumerators(TABLES_HEADER, key)) for key in ("takes", "style", "counted")}
FIELD_WORDS["style"] |= {"set", "quad"}  # of SASS, where they are flags


# The keys of a `target` line, the register files in order, and the role that each operand name gives.
ARCHITECTURE_KEYS = _fields((ROOT / "tables" / "architecture.h").read_text(), "architecture", "")
REGISTER_FILES = list(_enumerators((ROOT / "include" / "gpusem" / "access.h").read_text(), "gpusem_file"))
OPERAND_ROLES = {name: role for role, name in re.findall(r"^ +(ROLE_\w+), +/\* (\w+)", TABLES_HEADER, re.M)}


def read_vocabulary(header: Path, tables: Tables) -> Vocabulary:
    def numbered(names: Iterable[str]) -> dict[str, str]:
        return {name: str(number) for number, name in enumerate(names, 1)}

    fields = _fields(header.read_text(), "sem_op", "op.")
    fields |= _fields(TABLES_HEADER, "meaning", "")
    fields |= {
        "evidence": Key("evidence", EVIDENCE),
        "atomic": Key("atomic", fields["code"].values),
        "tuning": Key("tuning", numbered(tables.tunings)),
        "bound": Key("bound", numbered(tables.bounds) | {"none": "0"}),
    }
    schedules = _enumerators((ROOT / "include" / "gpusem" / "insn.h").read_text(), "gpusem_schedule")
    fields["schedule"] = Key("schedule", schedules)
    queues = _enumerators((ROOT / "include" / "gpusem" / "async.h").read_text(), "gpusem_queue")
    fields["queue"] = Key("queue", queues | {"mbarrier": queues.pop("none")})
    # An encoded comparison is its own set of outcomes.
    relations = {str(number): str(number) for number in range(16)} | (fields["relation"].values or {})
    fields["relation"] = Key("op.relation", relations)
    return fields | {f"type_{r}": Key(f"types[{i}]", numbered(tables.types)) for i, r in enumerate("dabce")}
