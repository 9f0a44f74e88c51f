"""Plants each fault of faults.tsv in a copy of the checkout, and runs the test that is to catch it.

Usage: run.py FOLDER [LINE]...
The folder keeps the copy and its build between runs. The oracles have to be installed. A test named
python:WORDS is those of the Python suite that `pytest -k WORDS` picks. For these, GPUSEM_PYTEST has to name
the pytest of an environment that has the folder as an editable install.
"""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent


def quietly(*command):
    return subprocess.run(list(map(str, command)), capture_output=True).returncode == 0


def passes(folder, *tests):
    assert quietly("ninja", "-C", folder / "build"), "the copy does not build"
    picks = " or ".join(test.removeprefix("python:") for test in tests if test.startswith("python:"))
    os.environ["PYTEST_ADDOPTS"] = "--exitfirst"
    command = "meson", "test", "-C", folder / "build", "--no-rebuild", "--setup", "all"
    others = [test for test in tests if not test.startswith("python:")]
    if others and not quietly(*command, *others):
        return False
    os.environ["PYTEST_ADDOPTS"] += f" -k '{picks}'"
    return not picks or quietly(*command, "python")


def is_caught(folder, path, right, wrong, test):
    file = folder / path
    text = file.read_text()
    assert text.count(right) == 1, f"{path} has '{right}' {text.count(right)} times"
    file.write_text(text.replace(right, wrong))
    try:
        return not passes(folder, test)
    finally:
        file.write_text(text)


def main(folder, chosen):
    os.environ.setdefault("GPUSEM_TEST_DATA", str(ROOT.parent / "shared" / "data"))
    if not folder.exists():
        assert quietly("git", "clone", ROOT, folder)
        assert quietly("meson", "setup", folder / "build", folder, "-Dllvm=disabled", "-Doptimization=1")
    assert quietly("git", "-C", folder, "pull")
    lines = (Path(__file__).parent / "faults.tsv").read_text().splitlines()
    faults = {number: line.split("\t") for number, line in enumerate(lines, 1) if not line.startswith("#")}
    assert passes(folder, *{fault[-1] for fault in faults.values()}), "the tests fail without a fault"
    missed = 0
    for number in sorted(chosen or faults):
        caught = is_caught(folder, *faults[number])
        missed += not caught
        print(f"{number}: {faults[number][0]}: {'caught' if caught else 'MISSED'}", flush=True)
    return missed > 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), set(map(int, sys.argv[2:]))) if sys.argv[1:] else __doc__)
