"""What a sweep found. All cycles and times are simulated."""

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from foothill import _cache, _files, kernel
from foothill.errors import Error
from foothill.tuning._grid import Place, spell


@dataclass(frozen=True)
class Trial:
    changes: Mapping[str, Any]
    """How it differs from the compiler's own choices: by option, and by "kernel I"."""
    cycles: int | None
    time_us: float | None
    problem: str
    """Why it has no time."""

    def describe(self) -> str:
        changes = [f"{key}: {spell(value)}" for key, value in self.changes.items()]
        return "; ".join(changes) or "the compiler's own choices"


@dataclass(frozen=True)
class Point:
    """The search at one combination of a grid's values."""

    _place: Place = field(repr=False)
    trials: tuple[Trial, ...] = field(repr=False)
    """The compiler's own choices come first."""
    winner: Trial | None
    problem: str = ""
    """Why there is no winner."""
    _status: int = field(default=0, repr=False)
    tuning: str = field(default="", repr=False)
    """The winner, as the text of a tuning file."""

    @property
    def values(self) -> Mapping[str, Any]:
        return self._place.values

    @property
    def source(self) -> bytes:
        """The MLIR, with the values filled in."""
        return self._place.workload.files[0][1]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the winner, for `foothill compile --tuning` and `foothill.compile(tuning=)`."""
        _files.write_whole(path, self._saved())

    def _saved(self) -> bytes:
        notes = {
            "values": self.values,
            "cycles": self._require_winner().cycles,
            "untuned_cycles": self.trials[0].cycles,
        }
        text = json.dumps(json.loads(self.tuning) | {"notes": notes}, indent=2, default=str)
        return f"{text}\n".encode()

    def compile(self) -> kernel.Kernel:
        self._require_winner()
        return kernel.compile(
            self.source,
            target=self._place.target,
            entry=self._place.entry,
            tuning=_cache.file_holding(self.tuning.encode(), ".json"),
            flags=self._place.workload.blocks_flags,
        )

    def _require_winner(self) -> Trial:
        if self.winner is None:
            raise Error(self.problem)
        return self.winner

    def _cells(self) -> list[str]:
        values = [spell(value) for value in self.values.values()]
        if self.winner is None:
            cause = next((line for line in self.problem.splitlines() if "error" in line), "")
            return [*values, "", "", "", "", cause or self.problem.partition("\n")[0]]
        untuned, cycles = self.trials[0].cycles, self.winner.cycles
        gain = f"{untuned / cycles:.3f}x" if untuned and cycles else ""
        time = f"{self.winner.time_us:.2f}"
        return [*values, time, f"{cycles:,}", gain, str(len(self.trials)), self.winner.describe()]


@dataclass(frozen=True, repr=False)
class Sweep:
    points: tuple[Point, ...]
    runs: int = field(compare=False)
    reused: int = field(compare=False)
    """How many of the runs an earlier sweep had done."""

    def __iter__(self) -> Iterator[Point]:
        return iter(self.points)

    @property
    def best(self) -> Point:
        """The point with the least time. Raises Error if none has a winner."""
        timed = [point for point in self.points if point.winner]
        if not timed:
            raise Error(self.points[0].problem)
        return min(timed, key=lambda point: point._require_winner().time_us or 0)

    def __repr__(self) -> str:
        header = [*self.points[0].values, "simulated us", "cycles", "speed-up", "trials", "winner"]
        rows = [header, *(point._cells() for point in self.points)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join([*map(str.rjust, row[:-1], widths), row[-1]]) for row in rows)
