"""Runs tilelang-ascend's own tests, unmodified, with the first parameters of each.

usage: foothill python -q tests/validation/tilelang_suite.py CHECKOUT/testing/npuir [OPTION...]
"""

import signal
import sys
from collections import defaultdict
from pathlib import Path

import pytest

SECONDS_PER_TEST = 60


class Tally:
    def __init__(self) -> None:
        self.failures: defaultdict[str, list[str]] = defaultdict(list)

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = reversed({item.nodeid.partition("[")[0]: item for item in items[::-1]}.values())

    def pytest_runtest_setup(self) -> None:
        signal.signal(signal.SIGALRM, lambda *_: pytest.fail(f"over {SECONDS_PER_TEST} s"))
        signal.alarm(SECONDS_PER_TEST)

    def pytest_runtest_teardown(self) -> None:
        signal.alarm(0)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.pytest_runtest_logreport(report)

    def pytest_runtest_logreport(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        causes = self.failures[report.nodeid.partition("::")[0]]
        if report.failed:
            lines = [line for line in report.longreprtext.splitlines() if line.startswith("E ")]
            causes.append(" ".join(" ".join(line[1:] for line in lines[:3]).split()))


def main() -> None:
    folder, *options = sys.argv[1:]
    tally = Tally()
    # Its authors keep the tests that fail on a device in `broken`.
    options += [f"--ignore={Path(folder, 'broken')}", "--continue-on-collection-errors"]
    pytest.main([folder, "-q", "--no-summary", "--tb=short", *options], [tally])
    for file, causes in tally.failures.items():
        if causes:
            print(f"{file}: {causes[0]}")
    passed = sum(not causes for causes in tally.failures.values())
    print(f"{passed} of {len(tally.failures)} files pass")


if __name__ == "__main__":
    main()
