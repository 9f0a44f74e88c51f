"""The attributes that a table may set, read from the C header that defines them."""

import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Field:
    member: str  # of the C struct `meaning`
    values: dict[str, str] | None  # table spelling to C enumerator; None for a number
    limit: int = 0xFF

    def constant(self, text: str) -> str | None:
        """The C expression for a value, or None if the field has no such value."""
        if self.values is None:
            is_number = re.fullmatch(r"0x[0-9a-f]+|0|[1-9][0-9]*", text)
            return text if is_number and int(text, 0) <= self.limit else None
        parts = [self.values.get(part) for part in text.split(",")]
        return None if None in parts else " | ".join(map(str, parts))


Vocabulary = dict[str, Field]

# Nothing may be `measured` by a table's word alone: that takes a recording.
EVIDENCE = {name: f"GPUSEM_EVIDENCE_{name.upper()}" for name in ("inferred", "specified")}


def read_vocabulary(header: Path, bounds: list[str]) -> Vocabulary:
    text = header.read_text()
    fields = {
        "evidence": Field("evidence", EVIDENCE),
        "commutes": Field("commutes", None, 1),
        "ftz": Field("ftz", None, 1),
        "bound": Field("bound", {name: str(number) for number, name in enumerate(bounds, 1)}),
    }
    body = text[text.index("typedef struct sem_op {") : text.index("} sem_op;")]
    for bits, name, kind in re.findall(r"uint(8|16)_t (\w+); +/\* (\w+)", body):
        enumerators = re.findall(rf"^ +({kind.upper()}_(\w+))\b", text, re.MULTILINE)
        values = None if kind == "number" else {short.lower(): full for full, short in enumerators}
        fields[name] = Field(f"op.{name}", values, (1 << int(bits)) - 1)
    return fields
