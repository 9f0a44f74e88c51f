"""Every fault in planted/faults.tsv can still be planted."""

from support import ROOT


def test_each_fault_matches_its_file_exactly_once():
    lines = (ROOT / "tests" / "planted" / "faults.tsv").read_text().splitlines()
    faults = [line.split("\t") for line in lines if not line.startswith("#")]
    assert len(faults) >= 73
    assert [
        (path, right) for path, right, _, _ in faults if (ROOT / path).read_text().count(right) != 1
    ] == []
    assert all(right != wrong for _, right, wrong, _ in faults)
