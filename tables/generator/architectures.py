"""Each target's record, from the keys of its `target` line and of those before it."""

from .lines import Attributes, TableError, number_of
from .source import Tables
from .vocabulary import ARCHITECTURE_KEYS, REGISTER_FILES

ISAS = {"ptx": "GPUSEM_ISA_PTX", "sass": "GPUSEM_ISA_SASS", "gcn": "GPUSEM_ISA_AMDGPU"}
# The registers that lib/core/registers.c has names for.
MOST_REGISTERS = {
    "general": 255,
    "predicate": 7,
    "uniform": 255,
    "uniform_predicate": 7,
    "barrier": 16,
    "vector": 256,
    "scalar": 106,
    "accumulator": 256,
}


def names_of(tables: Tables, number: int) -> dict[str, str]:
    """The members that are strings."""
    base = chip = tables.targets[number]
    for each in tables.architectures[number]:
        if each.key == "base":
            if each.value not in tables.targets:
                raise TableError(each.where, f"unknown target '{each.value}'")
            base = each.value
    return {"name": f"{tables.isa}:{chip}", "chip": chip, "base": f"{tables.isa}:{base}"}


def facts_of(isa: str, attributes: Attributes) -> dict[str, str]:
    """The other members, as C."""
    members = {"isa": ISAS[isa]}
    counts = dict.fromkeys(REGISTER_FILES, "0")
    zeros = dict.fromkeys(REGISTER_FILES, "NO_REGISTER")
    for each in attributes:
        file, _, fact = each.key.rpartition("_")
        if file in MOST_REGISTERS and fact in ("registers", "zero"):
            if number_of(each) > MOST_REGISTERS[file]:
                raise TableError(each.where, f"'{each.key}' is at most {MOST_REGISTERS[file]}")
            (zeros if fact == "zero" else counts)[file] = each.value
        elif each.key in ARCHITECTURE_KEYS:
            value = ARCHITECTURE_KEYS[each.key].constant(each.value)
            if value is None:
                raise TableError(each.where, f"'{each.key}' has no value '{each.value}'")
            members[each.key] = value
        elif each.key != "base" and each.written:
            raise TableError(each.where, f"unknown key '{each.key}'")
    if members.get("lanes") not in ("32", "64"):
        raise TableError(attributes[-1].where, "a target needs lanes=32 or lanes=64")
    arrays = {"registers": counts, "zero_registers": zeros}
    return members | {name: "{" + ", ".join(by_file.values()) + "}" for name, by_file in arrays.items()}
