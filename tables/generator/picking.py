"""Keep only what some chips have, for the build option `targets`."""

from dataclasses import replace

from .architectures import names_of
from .forms import Form
from .lines import TableError
from .source import Tables


def picked_targets(tables: Tables, chips: list[str]) -> int:
    """A chip brings all targets of its hardware: sm_90 and sm_90a, or both wave sizes. None means all."""
    hardware = [
        names_of(tables, number)["base"].removesuffix(":wave64") for number in range(len(tables.targets))
    ]
    numbers = {name: number for number, name in enumerate(tables.targets)} | tables.aliases
    wanted = set()
    for chip in chips:
        name = chip.lower().removeprefix(f"{tables.isa}:")
        if name not in numbers:
            known = " ".join(tables.targets)
            raise TableError("-Dtargets", f"unknown chip '{chip}'; those of {tables.isa} are {known}")
        wanted.add(hardware[numbers[name]])
    return sum(1 << number for number, each in enumerate(hardware) if each in wanted or not chips)


def forms_on(forms: list[Form], targets: int) -> list[Form]:
    """Rows keep their order and their other targets, so that text matches as it does in a whole build."""
    cut = (replace(form, rows=[row for row in form.rows if row.effect.targets & targets]) for form in forms)
    return [form for form in cut if form.rows]
