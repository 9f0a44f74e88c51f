"""Writes the manual page from the command's own help: man_page.py build/gpusem > docs/gpusem.1"""

import itertools
import re
import subprocess
import sys
from collections.abc import Iterator

HEAD = r""".\" scripts/man_page.py writes this page from gpusem --help.
.TH GPUSEM 1 "" "libgpusem" "User Commands"
.SH NAME
gpusem \- what GPU instructions read, write and compute, to the bit
.SH DESCRIPTION"""


def escaped(text: str) -> str:
    for plain, escape in ("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ("^", r"\(ha"):
        text = text.replace(plain, escape)
    return r"\&" + text if text.startswith(".") else text


def kind_of_line(line: str) -> str:
    return "literal" if line.startswith((" ", "Usage:")) else "prose" if line else "blank"


def tagged(lines: list[str]) -> Iterator[str]:
    """A list of options or commands. A line that is indented further goes on with the one before."""
    for line in lines:
        if entry := re.match(r"  (\w+|-\S+(?: [A-Z]\S*)?) +(.*)", line):
            yield from (".TP", rf"\fB{escaped(entry[1])}\fR", escaped(entry[2]))
        else:
            yield escaped(line.strip())


def section(text: str) -> Iterator[str]:
    before = ""
    for kind, group in itertools.groupby(text.splitlines(), kind_of_line):
        lines = list(group)
        if kind == "prose":
            yield from (".PP", *map(escaped, lines))
        elif lines[0].startswith("  -") or before == "Commands:":
            yield from tagged(lines)
        elif kind == "literal":
            yield from (".PP", ".EX", *map(escaped, lines), ".EE")
        before = lines[-1]


def main(command: str) -> None:
    def help_of(*words: str) -> str:
        return subprocess.run([command, *words, "--help"], check=True, capture_output=True, text=True).stdout

    print(HEAD, *section(help_of()), ".SH COMMANDS", sep="\n")
    for name in re.findall(r"^  (\w+) +[A-Z]", help_of(), re.M):
        print(f".SS {name}", *section(help_of(name)), sep="\n")


if __name__ == "__main__":
    main(sys.argv[1])
