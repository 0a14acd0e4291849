"""Searches the compiler's choices, over a grid of shapes and targets. See docs/tuning.md."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any

from foothill.errors import ArgumentError
from foothill.tuning._driver import Progress, drive
from foothill.tuning._grid import expand
from foothill.tuning._results import Point, Sweep, Trial
from foothill.tuning._search import Search

__all__ = ["Point", "Sweep", "Trial", "sweep"]


def sweep(
    source: Any,
    grid: Mapping[str, Sequence[Any]] | None = None,
    *,
    args: Any = (),
    target: str | os.PathLike[str] | None = None,
    entry: str | None = None,
    blocks: int | Sequence[int] | None = None,
    max_trials: int | None = None,
    check: bool = True,
    verify: bool = False,
    executor: Executor | None = None,
    progress: bool = True,
) -> Sweep:
    """Finds the tile sizes, buffer counts and unrolls that take the fewest simulated cycles.

    `source` is MLIR as text or a path. It is tuned at each combination of the values in `grid`,
    whose keys are "target", "blocks", options of the compiler to hold fixed, and names that the
    source or `args` spell as @NAME@. `source` may also be a function that takes those names and
    gives MLIR. With `max_trials=1`, each point is only timed as the compiler would build it.

    `args` is a list or a dict of arrays, numbers and what `--arg` takes, or one of these alone.

    A winner must pass the checker, unless `check` is off, and with `verify` match the reference.
    Every result is cached as it arrives, so a second call goes on where the first one stopped.
    """
    if max_trials is not None and max_trials < 1:
        raise ArgumentError(f"max_trials is {max_trials}, and must be at least 1")
    searches = [
        Search(place, max_trials, "verify" if verify else "check" if check else None)
        for place in expand(source, grid or {}, args, target, entry, blocks)
    ]
    # Each job is a process of `foothill`, so a thread has only to wait for it.
    pool = executor or ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    try:
        with Progress(len(searches), shown=progress) as counts:
            points = drive([search.steps() for search in searches], pool, counts)
    finally:
        if pool is not executor:
            pool.shutdown()
    return Sweep(tuple(points), counts.done, counts.reused)
