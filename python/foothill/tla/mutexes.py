"""Mutexes: those that a kernel takes itself, and those that `auto_sync` takes for it."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from .errors import kind_of, misuse, unsupported
from .flow import only_if
from .indices import as_static
from .ir import Value
from .numeric import Bool, Int64, Numeric
from .pointer import MUTEXES, Pointer, owner_of
from .sync import Pipe, pipe_on_core, refuse_under_auto_sync
from .trace import current, effect, on_core


def _take(pipe: str, id: Numeric) -> None:
    effect(f"foothill.get_buf {pipe}, {id.ir()}")


def _release(pipe: str, id: Numeric) -> None:
    effect(f"foothill.rls_buf {pipe}, {id.ir()}")


@dataclass(frozen=True)
class Mutex:
    resource: str = field(compare=False)
    id: Numeric

    def lock(self, *, pipe: Pipe) -> None:
        _take(self._pipe("tla.mutex_lock", pipe), self.id)

    def unlock(self, *, pipe: Pipe) -> None:
        _release(self._pipe("tla.mutex_unlock", pipe), self.id)

    def _pipe(self, what: str, pipe: Pipe) -> Pipe:
        if current(what).guarded_pipes is not None:
            raise misuse(f"{what} cannot be inside tla.mutex_guard")
        return pipe_on_core(what, pipe)


def mutex(resource: str, id: int = -1) -> Mutex:
    refuse_under_auto_sync("tla.mutex")
    if not resource or not isinstance(resource, str):
        raise misuse("a mutex needs the name of its resource")
    if not 0 <= as_static(id, "a mutex's id") < MUTEXES:
        raise misuse(f"a mutex needs an explicit id from 0 to {MUTEXES - 1}")
    return Mutex(resource, Int64(id))


def _mutex(value: object) -> Mutex:
    if not isinstance(value, Mutex):
        raise misuse(f"expected the result of tla.mutex, not {kind_of(value)}")
    return value


def mutex_lock(mutex_value: Mutex, *, pipe: Pipe) -> None:
    _mutex(mutex_value).lock(pipe=pipe)


def mutex_unlock(mutex_value: Mutex, *, pipe: Pipe) -> None:
    _mutex(mutex_value).unlock(pipe=pipe)


def _hold_since(position: int, pipe: str, ids: Sequence[Numeric]) -> None:
    """Holds the mutexes around the ops of the present block from `position` on."""
    ops = current().block.ops
    # A mutex may have been chosen among those ops, and that choice must come before the lock.
    for id in ids:
        if isinstance(id.value, Value) and (maker := id.value.resolved.maker) in ops[position:]:
            position = ops.index(maker) + 1
    held = ops[position:]
    del ops[position:]
    # Two that the device chose may be one, which must not be taken twice.
    firsts = []
    for count, id in enumerate(ids):
        is_first: Numeric = Bool(True)
        for earlier in ids[:count]:
            is_first &= id != earlier
        if is_first.constant is not False:
            firsts.append((id, is_first))

    def when(condition: Numeric) -> contextlib.AbstractContextManager[None]:
        return only_if(condition) if condition.constant is None else contextlib.nullcontext()

    for id, is_first in firsts:
        with when(is_first):
            _take(pipe, id)
    ops += held
    for id, is_first in reversed(firsts):
        with when(is_first):
            _release(pipe, id)


@contextlib.contextmanager
def mutex_guard(*mutexes: Mutex) -> Iterator[None]:
    """Holds the mutexes on the one pipe that the body uses."""
    on_core("tla.mutex_guard")
    trace = current()
    ids = [_mutex(each).id for each in mutexes]
    if not ids:
        raise misuse("tla.mutex_guard needs at least one mutex")
    outer, pipes = trace.guarded_pipes, set[str]()
    position, trace.guarded_pipes = len(trace.block.ops), pipes
    yield
    trace.guarded_pipes = None if outer is None else outer | pipes
    if len(pipes) != 1:
        raise misuse(
            "the body of tla.mutex_guard must copy, multiply or call a vec.func on one pipe, "
            f"but uses {', '.join(sorted(Pipe(pipe).name for pipe in pipes)) or 'none'}"
        )
    _hold_since(position, next(iter(pipes)), ids)


@contextlib.contextmanager
def instruction(pipe: Pipe, buffers: list[Pointer]) -> Iterator[None]:
    """Surrounds one instruction on `pipe`. The body may add to the buffers that it touches."""
    trace = current()
    if trace.guarded_pipes is not None:
        trace.guarded_pipes.add(pipe)
    position = len(trace.block.ops)
    yield
    if not trace.auto_sync:
        return
    ids: dict[object, Numeric] = {}
    for pointer in buffers:
        if pointer.memspace.on_chip and owner_of(pointer.memspace) is trace.core:
            if pointer.mutex is None:
                raise unsupported("auto_sync can only guard memory from tla.allocate")
            if not pointer.mutex.is_visible:
                raise unsupported("under auto_sync, choose among buffers outside tla.vec.func()")
            ids[pointer.mutex.ir()] = pointer.mutex
    _hold_since(position, pipe, list(ids.values()))
