"""Writes docs/coverage.md from the tables, on standard output. Usage: coverage.py GPUSEM"""

import json
import subprocess
import sys
import textwrap

TARGETS = {
    "PTX": "ptx:sm_100a ptx:sm_90a ptx:sm_120a ptx:sm_86",
    "SASS": " ".join(f"sass:sm_{chip}" for chip in (120, 110, 103, 100, 90, 89, 86, 80, 75)),
    "GCN": " ".join(
        f"gcn:gfx{chip}" for chip in "1201 1151 1100 1030 1010 950 942 90a 908 906 900 803 700 600".split()
    ),
}
GRADES = ["exact", "bounded", "described"]
HEAD = """# Coverage

`scripts/coverage.py` writes this page from the tables. [semantics.md](semantics.md) explains the grades.
With a [special-function table](sfu.md), NVIDIA's `bounded` variants are `exact`. Many that are only
`described` do [step](stepping.md). A mnemonic stands under each grade that a variant of it has.

| Target | Forms | Exact variants | Bounded | Described |
|---|---|---|---|---|"""


def write_page(gpusem: str) -> None:
    print(HEAD)
    sections = []
    for name, targets in TARGETS.items():
        mnemonics: dict[str, set[str]] = {grade: set() for grade in GRADES}
        for target in targets.split():
            command = [gpusem, "list", "-t", target, "--json", "--sfu-table", "none"]
            forms = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
            variants = [(form["mnemonic"], each["grade"]) for form in forms for each in form["variants"]]
            counts = [len(forms), *(sum(own == grade for _, own in variants) for grade in GRADES)]
            print(f"| {target} | " + " | ".join(f"{count:,}" for count in counts) + " |")
            for mnemonic, grade in variants:
                mnemonics[grade].add(mnemonic)
        sections.append(f"\n## {name}")
        sections += [
            f"\n**{grade}:**\n" + textwrap.fill(" ".join(sorted(mnemonics[grade])), 125) for grade in GRADES
        ]
    print("\n".join(sections))


if __name__ == "__main__":
    write_page(sys.argv[1])
