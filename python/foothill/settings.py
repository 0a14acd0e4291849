"""The options of launches, for the front ends whose calls have no room for them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, fields, replace
from typing import Literal, TypedDict, Unpack

from foothill import _core
from foothill.errors import ArgumentError

Schedule = Literal["in-order", "late", "random"]


class RunOptions(TypedDict, total=False):
    check: bool
    timing: bool
    values: bool
    redundant_sync: bool
    schedule: Schedule
    seed: int
    threads: int
    max_instructions: int
    raise_on_error: bool


@dataclass(frozen=True)
class Settings:
    target: str | None = field(default_factory=lambda: os.environ.get("FOOTHILL_TARGET") or None)
    check: bool = True
    timing: bool = True
    values: bool = True
    redundant_sync: bool = False
    schedule: Schedule = "in-order"
    seed: int = 0
    threads: int = field(default_factory=lambda: len(os.sched_getaffinity(0)))
    max_instructions: int = _core.Options().max_instructions
    raise_on_error: bool = True

    def changed(self, changes: RunOptions) -> "Settings":
        known = [each.name for each in fields(self) if each.name != "target"]
        for name in changes.keys() - known:
            raise TypeError(f"there is no option '{name}'; there are {', '.join(known)}")
        result = replace(self, **changes)
        if result.schedule not in ("in-order", "late", "random"):
            raise ArgumentError(f"schedule is {result.schedule!r}, not in-order, late or random")
        for name, least, most in _RANGES:
            value = getattr(result, name)
            if not isinstance(value, int) or not least <= value <= most:
                raise ArgumentError(f"{name} is {value!r}, not an integer from {least} to {most}")
        return result

    def native(self) -> _core.Options:
        native = _core.Options()
        native.values = bool(self.values)
        native.check = bool(self.check)
        native.timing = bool(self.timing)
        native.redundant_sync = bool(self.redundant_sync)
        native.set_schedule(self.schedule)
        native.seed = self.seed
        native.threads = self.threads
        native.max_instructions = self.max_instructions
        return native


_RANGES = (("seed", 0, 2**64 - 1), ("threads", 1, 1024), ("max_instructions", 1, 2**64 - 1))
_current: ContextVar[Settings | None] = ContextVar("foothill settings", default=None)


def current() -> Settings:
    return _current.get() or Settings()


def current_chip() -> _core.Target:
    return _core.Target(current().target or _core.default_target)


@contextmanager
def options(
    *, target: str | os.PathLike[str] | None = None, **changes: Unpack[RunOptions]
) -> Iterator[None]:
    """Sets the default target of compilations, and the options of launches, in this thread."""
    settings = current().changed(changes)
    if target is not None:
        settings = replace(settings, target=os.fspath(target))
    with using(settings):
        yield


@contextmanager
def using(settings: Settings) -> Iterator[None]:
    token = _current.set(settings)
    try:
        yield
    finally:
        _current.reset(token)


def targets() -> list[str]:
    """The names of the built-in chips."""
    return _core.target_names()
