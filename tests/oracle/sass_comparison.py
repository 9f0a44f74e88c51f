"""Holds the command's text and sets against nvdisasm's, apart from that oracle's known errors."""

import re

from support import gpusem

SYMBOL = re.compile(r"(?:32@(?:lo|hi)\(.*\)|`\(.*?\))")
# nvdisasm has no column for these.
UNMARKED = {f"UR{number}" for number in (*range(4), *range(63, 255))}
# From sm_100, where the handle has no index, it may leave out the last register of a texture's operand.
LATER_TEXTURE = re.compile(r"(@\S+ )?(TEX|TLD4?|TXD)\b.* UR\w+, (?!0x)")


def expected_sets(row):
    """nvdisasm's marks, with its errors mended."""
    reads, writes = set(row.reads), set(row.writes)
    mnemonic = re.match(r"(?:@\S+ )?(\w+)", row.text)[1]
    if mnemonic in ("P2R", "R2P", "UP2UR", "UR2UP"):
        # The predicates behind PR get no mark.
        last = row.text.split()[-1]
        mask, file = int(last, 16) if last.startswith("0x") else 0xFF, "UP" if mnemonic[0] == "U" else "P"
        (reads if mnemonic.endswith("R") else writes).update(f"{file}{i}" for i in range(7) if mask >> i & 1)
    elif mnemonic in ("LDGSTS", "LDG", "LD"):
        # A source predicate at the end is also marked as written.
        writes -= set(re.findall(r"\], (?:0x\w+, )?!?(P\d)$", row.text)) - set(
            re.findall(r"\w (P\d),", row.text)
        )
        # LDGSTS's 32-bit base is marked as a pair.
        for base in re.findall(r"LDGSTS.*\[R(\d+)\.U32", row.text):
            reads -= {f"R{int(base) + 1}"} - set(re.findall(r"\w+", row.text))
    elif mnemonic.endswith("GMMA"):
        # With A in registers, its descriptor is marked too, but ptxas keeps other values there.
        for first in re.findall(r"R\w+, -?R\w+, gdesc\[UR(\d+)", row.text):
            reads -= {f"UR{int(first) + i}" for i in range(2)}
    elif "R2UR.OR" in row.text:
        # Its predicate is only marked as written, but ptxas gathers several registers' differences in it.
        reads |= set(re.findall(r"\.OR\S* (P\d),", row.text))
    elif mnemonic == "CALL":
        # The marks are the calling convention, and not the instruction's.
        pair = re.search(r" R(\d+)\b", row.text)
        reads = {f"R{int(pair[1]) + i}" for i in range(2)} if pair else set()
        reads, writes = reads | set(re.findall(r"\bP\d\b", row.text)), set()
    return reads, writes


def as_nvdisasm_has_it(text):
    """Where its text would read as another instruction, the library's says more."""
    return re.sub(r"(IADD3\S* \w+), U?PT(, U?P\d)", r"\1\2", text)


def has_text(row, text):
    """A cubin's bytes have no symbols, and no list of branch targets."""
    if row.text in (text, as_nvdisasm_has_it(text)):
        return True
    pieces = SYMBOL.split(row.text.split(" (*")[0])
    return re.fullmatch(r"-?0x\w+".join(map(re.escape, pieces)), text) is not None


def _with_hidden(row, reads, expected):
    """From text alone, `UR?` stands for a pair that the text does not name."""
    hidden = {name for name in expected if name.startswith("UR") and not re.search(rf"\b{name}\b", row.text)}
    if re.search(r"LDGSTS\S* \[\w+\+UR\d", row.text) and row.word >> 76 & 1:
        # Here the text does not even show that there is a descriptor.
        return reads | hidden
    return reads - {"UR?"} | hidden if "UR?" in reads and len(hidden) in (0, 2) else reads


def differences(rows, lines, from_text=False):
    """Between rows and the lines that `regs` printed for them."""
    if len(rows) != len(lines):
        return [f"{len(rows)} rows, but {len(lines)} lines"]
    found, seen = [], set()
    for row, line in zip(rows, lines):
        if (key := (row[1], row[3:], line)) in seen:
            continue
        seen.add(key)
        text, reads, writes = line.split("\t")
        ours = expected = (set(reads.split()), set(writes.split()))
        if row.reads is not None:
            expected = expected_sets(row)
            its_reads = _with_hidden(row, ours[0], expected[0]) if from_text else ours[0]
            ours = its_reads - UNMARKED, ours[1] - UNMARKED
            if LATER_TEXTURE.match(row.text):
                ours = tuple(e if e <= o and len(o - e) == 1 else o for o, e in zip(ours, expected))
        if not has_text(row, text) or ours != expected:
            found.append(f"{row.word:032x} {row.text} {row.reads} {row.writes}, but {line}")
    return found


def check_cubin(path, rows, chip="sm_86"):
    """Its bytes, and each of its distinct lines as text alone."""
    rows = [row for row in rows if row.text != "NOP"]
    decoded = gpusem("regs", "-t", f"sass:{chip}", path, check=False)
    distinct = list({row.text: row for row in rows}.values())
    parsed = gpusem("regs", "-t", f"sass:{chip}", stdin="\n".join(row.text for row in distinct), check=False)
    if decoded.stderr or parsed.stderr:
        return (decoded.stderr + parsed.stderr).splitlines()
    lines = [line for line in decoded.stdout.splitlines() if line != "NOP\t\t"]
    assert "UR?" not in decoded.stdout
    return differences(rows, lines) + differences(distinct, parsed.stdout.splitlines(), from_text=True)
