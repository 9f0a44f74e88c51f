"""The `in=` and `out=` of an AMD row: how its operands reach its operation."""

import re
from typing import NamedTuple

from .encoding import span
from .lines import NONE, Attribute, Attributes, TableError
from .operands import Parameter, Signature

ARGUMENT = re.compile(r"(~?)(\w+)(?:\[([\d-]+)\])?(?:\+(size|any|again|second_input))?")
EXTRA_OUTPUTS = ("any", "again", "second_input")


class Argument(NamedTuple):
    """As table_argument."""

    parameter: int
    kind: str
    first: int
    width: int
    inverts: bool = False


def _read_argument(where: str, text: str, candidates: dict[str, int]) -> Argument:
    match = ARGUMENT.fullmatch(text)
    if not match:
        raise TableError(where, f"malformed argument '{text}'")
    first, width = span(where, match[3]) if match[3] else (0, 0)
    if match[2].isdigit() or match[2] == NONE:
        return Argument(0, "constant", 0 if match[2] == NONE else int(match[2]), 0)
    if match[2] == "below":
        return Argument(0, "lanes_below", first, width)
    if match[2] not in candidates:
        raise TableError(where, f"there is no operand '{match[2]}' for this argument")
    return Argument(candidates[match[2]], match[4] or "plain", first, width, match[1] == "~")


def _is_data(parameter: Parameter) -> bool:
    return dict(parameter.field)["kind"] != "setting"


def read_arguments(
    where: str, parameters: Signature, settings: dict[str, str]
) -> tuple[tuple[Argument, ...], Attributes]:
    """The inputs and then the outputs, and what they say of the operation."""
    if settings.get("code") == NONE:
        if "in" in settings or "out" in settings:
            raise TableError(where, "a row without an operation takes no in= or out=")
        return (), ()
    reads = {
        p.name: i for i, p in enumerate(parameters) if _is_data(p) and (not p.writes or "updates" in p.flags)
    }
    writes = {p.name: i for i, p in enumerate(parameters) if p.writes}
    # The mask of active lanes and MODE reach an operation by other ways.
    usual = [name for name, i in reads.items() if name not in ("exec", "mode") or parameters[i].writes]
    inputs = [_read_argument(where, text, reads) for text in settings.get("in", ",".join(usual)).split(",")]
    outputs = [
        _read_argument(where, text, writes) for text in settings.get("out", ",".join(writes)).split(",")
    ]
    extra_count = sum(argument.kind in EXTRA_OUTPUTS for argument in outputs)

    def element(argument: Argument) -> str:
        return parameters[argument.parameter].type.element if argument.kind == "plain" else "u32"

    first = inputs[0]
    elements = parameters[first.parameter].type.elements if first.kind == "plain" and not first.width else 1
    attributes = (
        ("elements", str(elements)),
        ("inputs", str(len(inputs))),
        ("outputs", str(len(outputs) - extra_count)),
        ("extra_outputs", str(extra_count)),
        ("d", element(outputs[0])),
        *((key, element(argument)) for key, argument in zip("abce", inputs, strict=False)),
    )
    return (*inputs, *outputs), tuple(Attribute(key, value, where) for key, value in attributes)
