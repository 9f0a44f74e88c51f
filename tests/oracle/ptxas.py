"""ptxas as a judge of statements."""

import re
from pathlib import Path

from spellings import DECLARATIONS
from support import cuda_tool, run

# Always refused, so that ptxas stops before it generates code, and so that we see that it read to the end.
SENTINEL = "add.f32.f32 r, r, r"
FIRST_LINE = 5
BATCH = 20000


def has_sampler(statement):
    """Such statements cannot share a file with other texture instructions."""
    return "[l, l," in statement


def _messages(statements, chip, version):
    mode = ", texmode_independent" if any(map(has_sampler, statements)) else ""
    header = f".version {version}\n.target {chip}{mode}\n.address_size 64\n.entry k() {{ {DECLARATIONS}\n"
    Path("judged.ptx").write_text(header + "".join(f"{s};\n" for s in statements) + "}\n")
    number = int(re.sub(r"\D", "", chip))
    architecture = "sm_75" if number < 75 else chip.replace("101", "110")
    errors = run(
        cuda_tool("ptxas"), f"-arch={architecture}", "judged.ptx", "-o", "judged.cubin", check=False
    ).stderr
    for match in re.finditer(r"line (\d+); (error|fatal) *: (.*)", errors):
        yield int(match[1]) - FIRST_LINE, match[2] == "fatal", match[3]


def complaints(statements, chip, version="9.0"):
    """The first pass's messages, by the index of the statement."""
    found = {}
    start, most = 0, BATCH
    while start < len(statements):
        batch = statements[start : start + most]
        resume = 0
        for index, _, message in _messages([*batch, SENTINEL], chip, version):
            if 0 <= index < len(batch):
                found.setdefault(start + index, []).append(message)
            resume = max(resume, min(index + 1, len(batch)))
        # ptxas crashes on some illegal shapes of matrices and textures, now and then without a word.
        if not resume and len(batch) == 1:
            assert statements[start].startswith(("mma", "wmma", "tex", "tld4")), (
                f"ptxas crashes on {statements[start]}"
            )
            found[start], resume = ["crash"], 1
        most = min(2 * resume + 200, BATCH) if resume else len(batch) // 2
        start += resume
    return found


def accepted(statements, chip):
    refused = complaints(statements, chip)
    survivors = [s for index, s in enumerate(statements) if index not in refused]
    # ptxas expands the video instructions only once a file has no other error, and may fail then, with
    # line numbers of its own making. That happens to vset with an unsigned comparison: try one of each.
    doubtful = {s for s in survivors if re.match(r"vset.*\.(lo|ls|hi|hs)\b", s)}
    kind = {s: re.match(r"vset\d?", s)[0] + re.search(r"\.(lo|ls|hi|hs)\b", s)[0] for s in doubtful}
    examples = {kind[s]: s for s in sorted(doubtful)}
    failing = {name for name, s in examples.items() if list(_messages([s], chip, "9.0"))}
    return {s for s in survivors if kind.get(s) not in failing}


def errors_in_full_compile(statements, chip):
    return [(statements[index], message) for index, _, message in _messages(statements, chip, "9.0")]
