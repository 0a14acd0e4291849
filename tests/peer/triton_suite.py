"""Runs Triton-Ascend's own tests, unmodified, from a checkout of triton-lang/triton-ascend.

Prints a line for each file: its processor time, and `passed` if all of its tests that ran did, or
else its first failure. The suite also needs pytest-xdist, SciPy and einops.
"""

import argparse
import gc
import os
import resource
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch
import triton.compiler.code_generator  # noqa: F401
from triton.runtime.cache import triton_key

import foothill.torch_npu
import foothill.triton

TESTS = "third_party/ascend/unittest/pytest_ut"


class Verdict:
    """A plug-in of pytest."""

    def __init__(self, most_cases: int | None) -> None:
        self.most_cases = most_cases
        self.passes = 0
        self.failure = ""

    def pytest_collection_modifyitems(self, items: list[pytest.Function]) -> None:
        by_test: dict[str, list[pytest.Function]] = {}
        for item in items:
            by_test.setdefault(item.originalname, []).append(item)
        items.clear()
        for cases in by_test.values():
            count = min(len(cases), self.most_cases or len(cases))
            items += [
                cases[index * (len(cases) - 1) // max(count - 1, 1)] for index in range(count)
            ]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.passes += report.passed and report.when == "call"
        self.pytest_collectreport(report)

    def pytest_collectreport(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        if report.failed and not self.failure:
            lines = [
                line[1:].strip() for line in report.longreprtext.splitlines() if line[:1] == "E"
            ]
            errors = [line for line in lines if "error: " in line] or lines[:3] + lines[3:][-1:]
            self.failure = f"{report.nodeid.partition('::')[2]}: {' '.join(errors[:4])}"[:600]

    def __str__(self) -> str:
        if self.failure:
            return f"failed\t{self.failure}"
        return f"passed\t{self.passes} cases" if self.passes else "skipped\tno test of it runs"


def run_file(path: Path, most_cases: int | None, seconds: int) -> tuple[str, float]:
    """In a process of its own, which starts with PyTorch loaded."""
    reader, writer = os.pipe()
    with tempfile.TemporaryDirectory() as scratch:
        if (child := os.fork()) == 0:
            os.chdir(scratch)
            for stream in (sys.stdout, sys.stderr):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
            verdict = Verdict(most_cases)
            torch.manual_seed(0)
            np.random.seed(0)
            flags = ["-x", "--tb=short", "--assert=plain", f"--rootdir={scratch}", "-W", "ignore"]
            pytest.main([str(path), *flags], plugins=[verdict])
            os.write(writer, str(verdict).encode())
            os._exit(0)
        os.close(writer)
        with os.fdopen(reader) as pipe:
            text = pipe.read()
        _, status, used = os.wait4(child, 0)
    outcome = text or f"failed\tended with status {os.waitstatus_to_exitcode(status)}"
    return outcome, used.ru_utime + used.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("files", nargs="*", help="default: all of them")
    parser.add_argument("--cases", type=int, help="at most this many, evenly spread, of each test")
    parser.add_argument("--seconds", type=int, default=600, help="processor time for each file")
    parser.add_argument("--warn", action="store_true", help="findings do not fail a test")
    options = parser.parse_intermixed_args()
    foothill.triton.activate()
    # It hashes all of Triton, which each process would otherwise do again.
    triton_key()
    gc.freeze()
    folder = options.checkout.resolve() / TESTS
    names = options.files or sorted(path.name for path in folder.glob("test_*.py"))
    totals: Counter[str] = Counter()
    for name in names:
        with foothill.options(raise_on_error=not options.warn):
            outcome, seconds = run_file(folder / name, options.cases, options.seconds)
        totals[outcome.split("\t")[0]] += 1
        print(f"{name}\t{seconds:.1f} s\t{outcome}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in totals.most_common()))


if __name__ == "__main__":
    main()
