"""Benchmarks in simulated time. A simulation repeats exactly, so one run is enough."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import foothill
from foothill.errors import KernelWarning, warn


def _milliseconds(work: Callable[[], object]) -> float:
    with foothill.record() as launches:
        work()
    if launches:
        return launches.time_us / 1000
    warn("this launched no kernel, and PyTorch's eager ops have no simulated time", KernelWarning)
    return math.nan


def do_bench(
    fn: Callable[[], object],
    warmup: float = 25,
    rep: float = 100,
    grad_to_none: Sequence[Any] | None = None,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
) -> float | list[float]:
    # The first call may tune.
    with foothill.options(timing=False):
        fn()
    for tensor in grad_to_none or ():
        tensor.grad = None
    with foothill.options(timing=True, check=False):
        time = _milliseconds(fn)
    if quantiles is not None:
        return time if len(quantiles) == 1 else [time] * len(quantiles)
    return [time] if return_mode == "all" else time


def time_configuration(
    kernel_call: Callable[[], object], *, quantiles: Sequence[float], **_: object
) -> list[float]:
    """For the autotuner. The launch of the winner computes the values and is checked."""
    from foothill.triton.errors import TileOverflow

    try:
        with foothill.options(timing=True, values=False, check=False):
            return [_milliseconds(kernel_call)] * len(quantiles)
    except TileOverflow as error:
        warn(f"the autotuner skips a configuration: {error}", KernelWarning)
        raise
