"""The search at one point of a grid. It asks for jobs in batches, whoever does them.

It uses a batch only once all of it is done, so the order of finishing does not change the result.
"""

import itertools
import json
from collections.abc import Generator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from foothill.errors import KernelWarning, warn
from foothill.tuning._arguments import made_up
from foothill.tuning._grid import OPTIONS, Place
from foothill.tuning._jobs import BAD_INPUT, Job, Outcome, Task
from foothill.tuning._results import Point, Trial

_FORMAT = 1

_Result = TypeVar("_Result")
Steps = Generator[list[Job], list[Outcome], _Result]
# A value for each option, and a schedule for each kernel.
_Choices = dict[str, Any]
_Axes = Mapping[str, Sequence[Any]]


class Search:
    def __init__(self, place: Place, max_trials: int | None, final_test: Task | None) -> None:
        self._place = place
        self._max_trials = max_trials
        self._final_test = final_test
        self._described: dict[str, Any] = {}
        self._default: _Choices = {}
        self._trials: dict[str, Trial] = {}
        """By the text of their tuning, the compiler's own first."""
        self._status = 0

    def steps(self) -> Steps[Point]:
        held = {name: value for name, value in self._place.values.items() if name in OPTIONS}
        start = json.dumps({"format": _FORMAT, "options": held})
        [described] = yield [Job(self._place.workload, "describe", start)]
        if described.problem:
            return self._failure(described.problem, described.status)
        self._described = json.loads(described.output)
        kernels = self._described["kernels"]
        schedules = {
            f"kernel {index}": [kernel["schedule"], *kernel["alternatives"]]
            for index, kernel in enumerate(kernels)
        }
        options = {name: OPTIONS[name] for name in self._described["options"] if name not in held}
        self._default = self._described["options"] | {k: v[0] for k, v in schedules.items()}

        yield from self._measure([self._default])
        winner = None
        if self._trial(self._default).cycles is not None:
            for message in made_up(json.loads(described.parameters), self._place.arguments):
                warn(message, KernelWarning)
            yield from self._descend([axes for axes in (schedules, options) if axes])
            winner = yield from self._first_that_passes()
        if winner is None:
            return self._failure(self._trial(self._default).problem, self._status)
        trials = tuple(self._trials.values())
        return Point(self._place, trials, winner, tuning=self._tuning(winner.changes))

    def _failure(self, problem: str, status: int) -> Point:
        problem += self._place.hint if status == BAD_INPUT else ""
        return Point(self._place, tuple(self._trials.values()), None, problem, status)

    def _descend(self, groups: list[_Axes]) -> Steps[None]:
        """Takes the groups in turn, until each has been tried around the best."""
        best, settled = self._default, 0
        for axes in itertools.cycle(groups):
            # Each axis has its turn before any has a second, in case `max_trials` cuts this short.
            rows = itertools.zip_longest(*([(a, v) for v in values] for a, values in axes.items()))
            changes = [change for row in rows for change in row if change]
            yield from self._measure([best | {axis: value} for axis, value in changes])
            together = best | {a: self._best_value(best, a, values) for a, values in axes.items()}
            yield from self._measure([together])
            before, best = best, self._default | dict(self._ranking()[0].changes)
            settled = settled + 1 if best == before else 1
            if settled == len(groups):
                return

    def _best_value(self, around: _Choices, axis: str, values: Sequence[Any]) -> Any:
        def cycles(value: Any) -> float:
            trial = self._trials.get(self._tuning(around | {axis: value}))
            return float("inf") if trial is None or trial.cycles is None else trial.cycles

        return min([around[axis], *values], key=cycles)

    def _measure(self, wanted: list[_Choices]) -> Steps[None]:
        fresh = {self._tuning(choices): choices for choices in wanted}
        room = None if self._max_trials is None else self._max_trials - len(self._trials)
        texts = [text for text in fresh if text not in self._trials][:room]
        outcomes = yield [Job(self._place.workload, "time", text) for text in texts]
        for text, outcome in zip(texts, outcomes, strict=True):
            changes = {k: v for k, v in fresh[text].items() if v != self._default[k]}
            time = json.loads(outcome.output or "{}")
            self._trials[text] = Trial(
                changes, time.get("cycles"), time.get("time_us"), outcome.problem
            )
            self._status = self._status if changes else outcome.status

    def _first_that_passes(self) -> Steps[Trial | None]:
        """Nothing slower than the compiler's own choice is taken."""
        failures: list[str] = []
        for trial in self._ranking():
            text = self._tuning(trial.changes)
            outcome = Outcome(0)
            if self._final_test:
                [outcome] = yield [Job(self._place.workload, self._final_test, text)]
            if not outcome.problem:
                for failure in failures:
                    warn(f"a faster trial was passed over: {failure}", KernelWarning)
                return trial
            failures.append(f"{trial.describe()}\n{outcome.problem}")
            self._trials[text] = replace(trial, cycles=None, time_us=None, problem=outcome.problem)
            self._status = outcome.status
            if not trial.changes:
                break
        return None

    def _ranking(self) -> list[Trial]:
        """Of equals, the earliest comes first."""
        timed = [trial for trial in self._trials.values() if trial.cycles is not None]
        return sorted(timed, key=lambda trial: trial.cycles or 0)

    def _trial(self, choices: _Choices) -> Trial:
        return self._trials[self._tuning(choices)]

    def _tuning(self, changes: Mapping[str, Any]) -> str:
        choices = self._default | dict(changes)
        options = {name: choices[name] for name in self._described["options"]}
        kernels = [
            {"kernel": kernel["kernel"], "schedule": choices[f"kernel {index}"]}
            for index, kernel in enumerate(self._described["kernels"])
        ]
        return json.dumps(self._described | {"options": options, "kernels": kernels})
