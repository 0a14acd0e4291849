"""Collects the reports of launches, whichever front end makes them."""

import operator
import os
import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from html import escape

from foothill.report import Finding, KernelTime, Report


def _spell(lines: Iterable[tuple[str, int]]) -> str:
    """As in "model.py:12,14 rope.py:30-41"."""
    by_file: defaultdict[str, list[int]] = defaultdict(list)
    for file, line in lines:
        by_file[os.path.basename(file)].append(line)

    def listed(numbers: list[int]) -> str:
        is_short = len(numbers) <= 3
        return ",".join(map(str, numbers)) if is_short else f"{min(numbers)}-{max(numbers)}"

    return " ".join(f"{file}:{listed(numbers)}" for file, numbers in by_file.items() if file)


class Launches(list[Report]):
    """Reports in the order of their launches. It prints as a table of kernels and times."""

    def __init__(self, reports: Iterable[Report] = ()) -> None:
        super().__init__(reports)
        self.simulated_ops: Counter[str] = Counter()
        """The ops of frameworks' graphs that ran on the simulator, by name."""
        self.eager_ops: Counter[str] = Counter()
        """Those that fell back to their framework."""

    @property
    def cycles(self) -> int:
        return sum(report.cycles for report in self)

    @property
    def time_us(self) -> float:
        return sum(report.time_us for report in self)

    @property
    def findings(self) -> tuple[Finding, ...]:
        return tuple(finding for report in self for finding in report.findings)

    @property
    def simulated_share(self) -> float:
        """Of the ops of frameworks' graphs, the share that ran on the simulator."""
        if not self.eager_ops:
            return 1.0
        return self.simulated_ops.total() / (self.simulated_ops + self.eager_ops).total()

    def _rows(self) -> list[tuple[str, ...]]:
        """A row for each kernel, with its launches summed."""
        alike: defaultdict[tuple[str, str, int, str], list[KernelTime]] = defaultdict(list)
        for report in self:
            for each in report.kernels if report.timing else ():
                alike[each.kernel, each.cores, each.blocks, _spell(each.lines)].append(each)
        everything = [each for launches in alike.values() for each in launches]
        total = sum(each.time_us for each in everything)

        def figures(launches: list[KernelTime]) -> tuple[str, ...]:
            cycles = sum(each.cycles for each in launches)
            time = sum(each.time_us for each in launches)
            return str(len(launches)), f"{cycles:,}", f"{time:.2f}", f"{time / (total or 1):.0%}"

        return [
            ("kernel", "cores", "blocks", "launches", "cycles", "simulated us", "share", "source"),
            *(
                (name, cores, str(blocks), *figures(launches), source)
                for (name, cores, blocks, source), launches in alike.items()
            ),
            ("total", "", "", *figures(everything), ""),
        ]

    def _notes(self) -> list[str]:
        notes = []
        if ops := (self.simulated_ops + self.eager_ops).total():
            eager = ", ".join(f"{name} x{count}" for name, count in self.eager_ops.items())
            notes.append(
                f"{self.simulated_ops.total()} of {ops} ops ({self.simulated_share:.0%}) ran on "
                "the simulator" + (f"; in eager: {eager}" if eager else "")
            )
        if untimed := sum(not report.timing for report in self):
            notes.append(f"not timed: {untimed} of {len(self)} calls")
        kinds = Counter(finding.kind for finding in self.findings)
        if kinds:
            notes.append("findings: " + ", ".join(f"{kind} x{n}" for kind, n in kinds.items()))
        return notes

    def __str__(self) -> str:
        rows = self._rows()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        aligners = [str.ljust] * 2 + [str.rjust] * 5 + [str.ljust]
        lines = ["  ".join(map(operator.call, aligners, row, widths)).rstrip() for row in rows]
        return "\n".join(lines + self._notes())

    def _repr_html_(self) -> str:
        def row(tag: str, cells: tuple[str, ...]) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        head, *rows = self._rows()
        table = row("th", head) + "".join(row("td", cells) for cells in rows)
        notes = "".join(f"<p>{escape(note)}</p>" for note in self._notes())
        findings = "".join(finding._repr_html_() for finding in self.findings)
        return f"<div><table>{table}</table>{notes}{findings}</div>"


_lock = threading.Lock()
_clock_us = 0.0
_everywhere: dict[int, Launches] = {}
_here: ContextVar[tuple[Launches, ...]] = ContextVar("foothill recordings", default=())


@contextmanager
def record() -> Iterator[Launches]:
    """Collects the report of each launch, also of those that raise. Recordings may nest.

    A launch in a thread that has no recording of its own goes to all that are open, so that the
    work of a thread pool is seen.
    """
    launches = Launches()
    token = _here.set((*_here.get(), launches))
    with _lock:
        _everywhere[id(launches)] = launches
    try:
        yield launches
    finally:
        with _lock:
            del _everywhere[id(launches)]
        _here.reset(token)


def _open_recordings() -> list[Launches]:
    own = [launches for launches in _here.get() if id(launches) in _everywhere]
    return own or list(_everywhere.values())


def simulated_time_us() -> float:
    """The time of all the launches of this process so far."""
    return _clock_us


def add_report(report: Report) -> None:
    global _clock_us
    with _lock:
        _clock_us += report.time_us if report.timing else 0
        for launches in _open_recordings():
            launches.append(report)


def add_ops(simulated: Counter[str], eager: Counter[str]) -> None:
    """For a front end to say where the ops of a graph have just run."""
    with _lock:
        for launches in _open_recordings():
            launches.simulated_ops.update(simulated)
            launches.eager_ops.update(eager)
