#!/usr/bin/env python3
"""Turn an instruction set's .tbl files into C data."""

import argparse
import gc
import sys
from pathlib import Path

sys.dont_write_bytecode = True  # the build must not write into the source tree

from generator.emit import emit  # noqa: E402
from generator.forms import BACK_ENDS, append_missing_ids, assign_ids, build_forms  # noqa: E402
from generator.lines import TableError  # noqa: E402
from generator.picking import forms_on, picked_targets  # noqa: E402
from generator.source import read_tables  # noqa: E402
from generator.vocabulary import read_vocabulary  # noqa: E402


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--isa", required=True, choices=BACK_ENDS, help="the instruction set")
    parser.add_argument("--vocabulary", required=True, type=Path)
    parser.add_argument("--ids", required=True, type=Path, help="the append-only list of form ids")
    parser.add_argument("--add-ids", action="store_true", help="append an id for each form that has none")
    parser.add_argument("--chip", action="append", default=[], help="leave out what no such chip has")
    parser.add_argument("--output", type=Path)
    parser.add_argument("tables", nargs="+", type=Path)
    arguments = parser.parse_args()
    gc.disable()  # it would walk the rows over and over, and free nothing
    try:
        tables = read_tables(arguments.isa, arguments.tables)
        picked = picked_targets(tables, arguments.chip)
        vocabulary = read_vocabulary(arguments.vocabulary, tables)
        forms = build_forms(tables, vocabulary)
        tables.usage.check()
        if arguments.add_ids:
            append_missing_ids(forms, arguments.ids)
        assign_ids(forms, arguments.ids)
        kept = forms_on(forms, picked) if arguments.chip else forms
        code = emit(arguments.isa, tables, kept, vocabulary, picked)
    except TableError as error:
        print(error, file=sys.stderr)
        return 1
    if arguments.output:
        arguments.output.write_text(code)
    return 0


if __name__ == "__main__":
    sys.exit(main())
