"""Does the jobs of many searches at once on an executor, and remembers their outcomes."""

import json
import os
import queue
import sys
import time
from collections import deque
from concurrent.futures import BrokenExecutor, Executor, Future
from dataclasses import asdict, dataclass, replace
from typing import Self

from foothill import _cache, _compiler, _processes
from foothill.errors import Error
from foothill.tuning._jobs import BAD_INPUT, Died, Job, Outcome, perform
from foothill.tuning._results import Point
from foothill.tuning._search import Steps

_MOST_ATTEMPTS = 3


class Progress:
    """One line that is redrawn on a terminal; elsewhere, a new line every few seconds."""

    def __init__(self, points: int, shown: bool) -> None:
        self.points = points
        self.finished = self.asked = self.done = self.reused = 0
        self._shown = shown
        self._redraws = shown and sys.stderr.isatty()
        self._last = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        if self._redraws:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    def show(self) -> None:
        if not self._shown or time.monotonic() - self._last < (0.1 if self._redraws else 5):
            return
        self._last = time.monotonic()
        line = f"tuning: {self.done} of {self.asked} runs so far"
        line += f", {self.finished} of {self.points} points" if self.points > 1 else ""
        print(
            f"\r{line}\x1b[K" if self._redraws else f"{line}\n", end="", file=sys.stderr, flush=True
        )


@dataclass
class _Batch:
    search: int
    outcomes: list[Outcome | None]


@dataclass
class _Ticket:
    job: Job
    key: str
    batch: _Batch
    slot: int
    attempts: int = 0


def drive(searches: list[Steps[Point]], executor: Executor, progress: Progress) -> list[Point]:
    driver = _Driver(searches, executor, progress)
    try:
        return driver.run()
    except BrokenExecutor as error:
        raise Error(f"the executor broke; run again to go on from here: {error}") from error
    finally:
        driver.stop()


class _Driver:
    def __init__(self, searches: list[Steps[Point]], executor: Executor, progress: Progress):
        self._running: dict[Future[Outcome], _Ticket] = {}
        self._owner = os.urandom(8).hex()
        self._searches = searches
        self._executor = executor
        self._progress = progress
        self._compiler = _compiler.identity()
        self._points: dict[int, Point] = {}
        self._complete: deque[_Batch] = deque()
        self._arrivals: queue.SimpleQueue[Future[Outcome]] = queue.SimpleQueue()

    def run(self) -> list[Point]:
        for index, search in enumerate(self._searches):
            self._start(index, next(search))
        while self._complete or self._running:
            if self._complete:
                self._advance(self._complete.popleft())
            else:
                self._receive(self._arrivals.get())
            self._progress.show()
        return [self._points[index] for index in range(len(self._searches))]

    def stop(self) -> None:
        if len(self._points) < len(self._searches):
            for future in self._running:
                future.cancel()
            _processes.end(self._owner)

    def _advance(self, batch: _Batch) -> None:
        try:
            jobs = self._searches[batch.search].send([each for each in batch.outcomes if each])
        except StopIteration as end:
            self._points[batch.search] = end.value
            self._progress.finished += 1
        else:
            self._start(batch.search, jobs)

    def _start(self, search: int, jobs: list[Job]) -> None:
        batch = _Batch(search, [None] * len(jobs))
        self._progress.asked += len(jobs)
        if not jobs:
            self._complete.append(batch)
        for slot, job in enumerate(jobs):
            key = _cache.key_of(self._compiler, job.workload.key, job.task, job.tuning)
            ticket = _Ticket(job, f"{key}.trial", batch, slot)
            if stored := _cache.read(ticket.key):
                self._progress.reused += 1
                self._settle(ticket, Outcome(**json.loads(stored)))
            else:
                self._submit(ticket)

    def _submit(self, ticket: _Ticket) -> None:
        ticket.attempts += 1
        future = self._executor.submit(perform, ticket.job, self._owner)
        self._running[future] = ticket
        future.add_done_callback(self._arrivals.put)

    def _receive(self, future: Future[Outcome]) -> None:
        ticket = self._running.pop(future)
        error = future.exception()
        if error and ticket.attempts < _MOST_ATTEMPTS:
            self._submit(ticket)
            return
        outcome = Outcome(BAD_INPUT, str(error)) if isinstance(error, Died) else future.result()
        # A refusal may be the machine's, as when it was short of memory.
        if outcome.status != BAD_INPUT:
            _cache.write(ticket.key, json.dumps(asdict(outcome)).encode())
        self._settle(ticket, outcome)

    def _settle(self, ticket: _Ticket, outcome: Outcome) -> None:
        self._progress.done += 1
        problem = ticket.job.workload.in_users_names(outcome.problem)
        ticket.batch.outcomes[ticket.slot] = replace(outcome, problem=problem)
        if all(ticket.batch.outcomes):
            self._complete.append(ticket.batch)
