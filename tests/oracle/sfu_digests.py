"""Recomputes the published digests of the special-function unit. Their file says what each hashes."""

import ctypes as c
import hashlib
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

from sfu import counting, probe, unit
from support import BUILD, NATIVE, Target, outside_data

CPUS = ["best", "baseline"]


def _results(table, engine, cpu, function, first, count):
    target = Target("sm_90", table.read_text(), CPUS.index(cpu))
    if "." in function:
        spelling = function.replace(".", ".approx.").replace("ex2.approx.bf16", "ex2.approx.ftz.bf16")
        options = [
            "--engine",
            "native" if engine == NATIVE else "reference",
            "--cpu",
            cpu,
            "--sfu-table",
            table,
        ]
        command = [BUILD / "gpusem", "sweep", "-t", "ptx:sm_90", spelling, "--from", "0", "--count", "65536"]
        halves = subprocess.run(command + options, capture_output=True, check=True).stdout
        return struct.pack("<65536I", *struct.unpack("<65536H", halves))
    if function == "ex2":
        fractions = struct.pack(f"<{count}f", *(j / count for j in range(count)))
        return unit(target, engine, function, (c.c_uint32 * count).from_buffer_copy(fractions))
    if function == "tanh":
        start, end = 0x3B800001, 0x41000000
        results = bytes(unit(target, engine, function, counting(start - 1, end - start + 1)))[4:]
        before_wrap = 4 * (count - start % count)
        return results[before_wrap:].ljust(4 * (start % count), b"\0") + results[:before_wrap]
    return unit(target, engine, function, counting(int(first, 16), count))


def wrong_digests(engine, cpu):
    table = outside_data("sfu/coefficients.txt")
    rows = [row.split() for row in outside_data("sfu/digests.txt").read_text().splitlines() if row[0] != "#"]
    assert len(rows) == 20

    def is_right(row):
        _, function, first, count, method, digest = row
        results = bytes(_results(table, engine, cpu, function, first, int(count)))
        if method == "sha256":
            return hashlib.sha256(results).hexdigest() == digest
        return probe().fnv1a64(results, c.c_size_t(len(results))) == int(digest, 16)

    probe()
    with ThreadPoolExecutor(2) as pool:
        return [row[:3] for row, right in zip(rows, pool.map(is_right, rows)) if not right]
