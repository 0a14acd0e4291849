"""What a run found and how long it took. docs/report.md explains the fields."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any, Literal


@dataclass(frozen=True)
class Location:
    """A place that a finding points at, and what happens there. A line of 0 is unknown."""

    file: str
    line: int
    column: int
    message: str


@dataclass(frozen=True)
class Finding:
    kind: str
    severity: Literal["error", "warning"]
    message: str
    locations: tuple[Location, ...]
    fix: str
    occurrences: int
    text: str = field(repr=False)

    def __str__(self) -> str:
        """As a compiler would print it, with the source lines quoted."""
        return self.text

    def _repr_html_(self) -> str:
        colour = "#d33" if self.severity == "error" else "#c80"
        style = f"border-left:3px solid {colour};padding-left:.6em"
        return f'<pre style="{style}">{escape(self.text)}</pre>'


@dataclass(frozen=True)
class Pipe:
    """The work of one kind of pipe, summed over the cores that used it."""

    busy_cycles: int
    instructions: int
    cores: int


@dataclass(frozen=True)
class KernelTime:
    kernel: str
    blocks: int
    cycles: int
    time_us: float
    cores: str
    """One of "cube", "vector" and "mixed"."""
    lines: tuple[tuple[str, int], ...]
    """The files and lines that its work comes from."""


Origins = Mapping[str, tuple[str, Sequence[tuple[str, int]]]]


@dataclass(frozen=True)
class Timing:
    cycles: int
    time_us: float
    pipes: Mapping[str, Pipe]
    kernels: tuple[KernelTime, ...]
    gm_read_bytes: int
    gm_written_bytes: int
    bound_us: float
    bound_limit: str


@dataclass(frozen=True)
class Verification:
    """How a run compares with the reference. It is true if they agree."""

    ok: bool
    max_abs_error: float
    reference: str
    mismatch: str

    def __bool__(self) -> bool:
        return self.ok


@dataclass(frozen=True, repr=False)
class Report:
    """One call of a kernel or a graph. All times are simulated."""

    program: str
    target: str
    blocks: int
    checked: bool
    timing: Timing | None
    findings: tuple[Finding, ...]
    prints: tuple[str, ...]
    remarks: tuple[str, ...]
    summary: str
    json: str
    simulated_share: float = 1.0
    """For a framework's graph, the share of its ops that ran on the simulator."""

    @property
    def errors(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity == "error")

    @property
    def cycles(self) -> int:
        return self._timed().cycles

    @property
    def time_us(self) -> float:
        return self._timed().time_us

    @property
    def pipes(self) -> Mapping[str, Pipe]:
        return self._timed().pipes

    @property
    def kernels(self) -> tuple[KernelTime, ...]:
        return self._timed().kernels

    def _timed(self) -> Timing:
        if self.timing is None:
            raise ValueError(f"'{self.program}' ran with timing=False, so it has no time")
        return self.timing

    def __str__(self) -> str:
        lines = [*map(str, self.findings), self.summary]
        if self.simulated_share < 1:
            lines.append(f"  ops     {self.simulated_share:.0%} of the graph ran on the simulator")
        return "\n".join(lines)

    def __repr__(self) -> str:
        time = f"{self.time_us:.2f} us simulated" if self.timing else "not timed"
        return f"<Report of {self.program} on {self.target}: {time}, {self._verdict()}>"

    def _verdict(self) -> str:
        if self.findings:
            return ", ".join(finding.kind for finding in self.findings)
        return "no findings" if self.checked else "not checked"

    def _repr_html_(self) -> str:
        rows = [("check", escape(self._verdict()))]
        rows += [("", escape(remark)) for remark in self.remarks]
        if timing := self.timing:
            rows.append(("time", f"{timing.time_us:.2f} µs simulated, {timing.cycles:,} cycles"))
            for name, pipe in timing.pipes.items():
                if pipe.instructions:
                    busy = pipe.busy_cycles / max(1, pipe.cores * timing.cycles)
                    rows.append((name, f'<meter value="{busy:.3f}"></meter> {busy:.0%} busy'))
            rows.append(("bound", f"{escape(timing.bound_limit)}, {timing.bound_us:.2f} µs"))
        if self.simulated_share < 1:
            rows.append(("ops", f"{self.simulated_share:.0%} of the graph ran on the simulator"))
        left = ' style="text-align:left"'
        body = "".join(f"<tr><th{left}>{key}</th><td{left}>{text}</td></tr>" for key, text in rows)
        title = f"<b>{escape(self.program)}</b> on {escape(self.target)}, blocks: {self.blocks}"
        findings = "".join(finding._repr_html_() for finding in self.findings)
        return f"<div>{title}<table>{body}</table>{findings}</div>"


def read_report(text: str, finding_texts: Sequence[str], summary: str, origins: Origins) -> Report:
    data = json.loads(text)
    return Report(
        program=data["program"],
        target=data["target"],
        blocks=data["blocks"],
        checked=data["checked"],
        timing=_read_timing(data, origins) if "cycles" in data else None,
        findings=tuple(map(_read_finding, data["findings"], finding_texts)),
        prints=tuple(data["prints"]),
        remarks=tuple(data["remarks"]),
        summary=summary.rstrip("\n"),
        json=text,
    )


def _read_finding(data: dict[str, Any], text: str) -> Finding:
    places = tuple(
        Location(place["file"], place["line"], place["column"], place["message"])
        for place in data["locations"]
    )
    return Finding(
        data["kind"],
        data["severity"],
        data["message"],
        places,
        data["fix"],
        data["occurrences"],
        text.rstrip("\n"),
    )


def _read_timing(data: dict[str, Any], origins: Origins) -> Timing:
    us_per_cycle = data["time_us"] / max(1, data["cycles"])

    def kernel_time(row: dict[str, Any]) -> KernelTime:
        name, cycles = row["kernel"], row["cycles"]
        cores, lines = origins[name]
        return KernelTime(name, row["blocks"], cycles, cycles * us_per_cycle, cores, tuple(lines))

    return Timing(
        cycles=data["cycles"],
        time_us=data["time_us"],
        pipes={
            name: Pipe(pipe["busy_cycles"], pipe["instructions"], pipe["cores"])
            for name, pipe in data["pipes"].items()
        },
        kernels=tuple(map(kernel_time, data["launches"])),
        gm_read_bytes=data["gm"]["read_bytes"],
        gm_written_bytes=data["gm"]["written_bytes"],
        bound_us=data["bound"]["time_us"],
        bound_limit=data["bound"]["limit"],
    )
