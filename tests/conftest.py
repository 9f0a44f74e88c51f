"""Reports in TAP when meson runs the tests, so that it counts each case and shows each skip."""

import itertools
import os

import pytest

_numbers = itertools.count(1)
_tap = os.fdopen(os.dup(1), "w", buffering=1) if os.environ.get("GPUSEM_TAP") else None


def _report(report):
    name = report.nodeid.split("::")[-1].replace("#", "")
    if report.skipped:
        print(f"ok {next(_numbers)} {name} # SKIP {report.longrepr[2]}", file=_tap)
        return
    print(f"{'not ok' if report.failed else 'ok'} {next(_numbers)} {name}", file=_tap)
    for line in report.longreprtext.splitlines():
        print("#", line, file=_tap)


def pytest_runtest_logreport(report):
    if _tap and (report.when == "call" or not report.passed):
        _report(report)


def pytest_collectreport(report):
    if _tap and not report.passed:
        _report(report)


def pytest_sessionfinish():
    if _tap:
        print(f"1..{next(_numbers) - 1}", file=_tap)


@pytest.fixture(autouse=True)
def _work_in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
