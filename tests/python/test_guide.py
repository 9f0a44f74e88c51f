"""Each Python sample of the manual is a whole program, and prints the text that follows it."""

import re
import sys
from pathlib import Path

import pytest
from support import ROOT, run

pytest.importorskip("gpusem", reason="the Python package is not installed")
PAGES = "".join(path.read_text() for path in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))])
SAMPLES = re.findall(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", PAGES, re.M | re.S)


def test_the_samples_are_found():
    assert len(SAMPLES) >= 7


@pytest.mark.parametrize(("code", "shown"), SAMPLES, ids=range(len(SAMPLES)))
def test_a_sample_prints_what_is_shown(code, shown):
    for module in {"matplotlib", "triton", "dask"} & set(re.findall(r"\w+", code)):
        pytest.importorskip(module)
    Path("sample.py").write_text(code)
    shown = shown or "".join(re.findall(r"^print.*  # (.*\n)", code, re.M))
    assert run(sys.executable, "sample.py", env={"TRITON_CACHE_DIR": Path("cache").resolve()}).stdout == shown
