"""Targets, chips and products by name, and the special-function table."""

import functools
import os
import re
from importlib import resources
from pathlib import Path

from gpusem import _core
from gpusem._errors import Error, string

FilePath = str | os.PathLike[str]
LONGEST_SFU_TABLE = 1 << 20


def table_rows(name: str) -> list[list[str]]:
    lines = resources.files("gpusem").joinpath(name).read_text().splitlines()
    return [line.split() for line in lines if line and not line.startswith("#")]


def targets() -> list[str]:
    """The names of all targets, such as "ptx:sm_86"."""
    return _core.known_targets()


@functools.cache
def _products() -> dict[str, str]:
    return {product: chip for chip, *names in table_rows("products.txt") for product in names}


def products() -> dict[str, str]:
    """Each product's name with its chip, such as "h100": "sm_90a"."""
    return dict(_products())


@functools.lru_cache(maxsize=64)
def open_target(name: str, sfu_text: str | None = None) -> _core.Target:
    return _core.Target(name, sfu_text)


def find_chip(name: str) -> str:
    """The chip of a product, or the canonical name of a chip: "sm_90a" for "H100", and "gfx803" for
    "fiji"."""
    chip = string("chip", name).strip().lower()
    chip = _products().get(re.sub(r"[ _-]", "", chip), chip)
    try:
        return open_target(f"{'ptx' if chip.startswith('sm_') else 'gcn'}:{chip}").name.partition(":")[2]
    except Error:
        raise Error(
            f"unknown chip '{name}'; name one as in sm_90a or gfx942, or a product: {', '.join(_products())}"
        ) from None


def read_sfu_table(path: FilePath | None) -> str | None:
    """The table's text: empty for no table, and None for the built-in one."""
    path = os.environ.get("GPUSEM_SFU_TABLE") or None if path is None else path
    if path is None or path == "none":
        return path and ""
    try:
        with Path(path).open(encoding="utf-8") as file:
            text = file.read(LONGEST_SFU_TABLE)
        if not 0 < len(text) < LONGEST_SFU_TABLE:
            raise Error("it is empty, or too long for a coefficient table", 1, 1)
        open_target(targets()[0], text)
    except (OSError, UnicodeError) as error:
        raise Error(f"cannot read the special-function table {path}: {error}") from None
    except Error as error:
        raise Error(f"{path}:{error.line}:{error.column}: {error}", error.line, error.column) from None
    return text
