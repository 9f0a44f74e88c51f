"""Reports in TAP when meson runs the tests, so that it counts each case and shows each skip."""

import itertools
import os

import pytest

_numbers = itertools.count(1)
_tap = os.environ.get("GPUSEM_TAP")


def _report(report):
    name = report.nodeid.split("::")[-1].replace("#", "")
    if report.skipped:
        print(f"ok {next(_numbers)} {name} # SKIP {report.longrepr[2]}")
        return
    print(f"{'not ok' if report.failed else 'ok'} {next(_numbers)} {name}")
    for line in report.longreprtext.splitlines():
        print("#", line)


def pytest_configure(config):
    if _tap:
        config.option.verbose = (
            0  # assertions ask for it, but it belongs to the terminal plugin, which is off
        )


def pytest_runtest_logreport(report):
    if _tap and (report.when == "call" or not report.passed):
        _report(report)


def pytest_collectreport(report):
    if _tap and not report.passed:
        _report(report)


def pytest_sessionfinish():
    if _tap:
        print(f"1..{next(_numbers) - 1}")


@pytest.fixture(autouse=True)
def _work_in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
