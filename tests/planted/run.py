"""Plants each fault of faults.tsv in a copy of the checkout, and runs the test that is to catch it.

Usage: run.py FOLDER [LINE]...
The folder keeps the copy and its build between runs. The oracles have to be installed.
"""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent


def quietly(*command):
    return subprocess.run(list(map(str, command)), capture_output=True).returncode == 0


def is_caught(folder, path, right, wrong, test):
    file = folder / path
    text = file.read_text()
    assert text.count(right) == 1, f"{path} has '{right}' {text.count(right)} times"
    file.write_text(text.replace(right, wrong))
    try:
        assert quietly("ninja", "-C", folder / "build"), f"'{wrong}' does not build"
        return not quietly("meson", "test", "-C", folder / "build", "--no-rebuild", "--setup", "all", test)
    finally:
        file.write_text(text)


def main(folder, chosen):
    os.environ.setdefault("GPUSEM_TEST_DATA", str(ROOT.parent / "shared" / "data"))
    os.environ["PYTEST_ADDOPTS"] = "--exitfirst"
    if not folder.exists():
        assert quietly("git", "clone", ROOT, folder)
        assert quietly("meson", "setup", folder / "build", folder, "-Dllvm=disabled", "-Doptimization=1")
    assert quietly("git", "-C", folder, "pull")
    missed = 0
    for number, line in enumerate((Path(__file__).parent / "faults.tsv").read_text().splitlines(), 1):
        if not line.startswith("#") and (not chosen or number in chosen):
            path, right, wrong, test = line.split("\t")
            caught = is_caught(folder, path, right, wrong, test)
            missed += not caught
            print(f"{number}: {path}: {'caught' if caught else 'MISSED'} by {test}", flush=True)
    return missed > 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), set(map(int, sys.argv[2:]))) if sys.argv[1:] else __doc__)
