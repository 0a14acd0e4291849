"""Loops, branches, the kernel's grid and scopes, and synchronisation."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from foothill.errors import KernelWarning, warn
from foothill.tla.errors import misuse, user_location
from foothill.tla.flow import Carried, Conditional, finish_loop
from foothill.tla.indices import from_index, index_value, known
from foothill.tla.ir import Core, Kind, Op
from foothill.tla.numeric import Index, Int32, Int64, Numeric
from foothill.tla.trace import compute, effect

from . import _scalars as scalars
from ._lanes import lanes
from ._trace import NotVector, active, statement

Body = Callable[[list[Index]], None]


@contextlib.contextmanager
def _device_loop(start: Index, stop: Index, step: int) -> Iterator[Index]:
    trace = statement("a loop")
    trips = scalars.ceildiv(start - stop, -step) if step < 0 else None
    bounds = (start, stop, step) if trips is None else (0, trips, 1)
    op = Op(Kind.FOR, user_location(), operands=[index_value(bound) for bound in bounds])
    carried = {tile: Carried(op, tile.value) for tile in trace.tensors()}
    op.results = [trace.new_value("index", trace.open(op), op)]
    for tile, variable in carried.items():
        tile.value = variable.enter()
    is_wide = any((Int32(0) + bound).width > 32 for bound in bounds)
    counter = from_index(op.results[0], Int64 if is_wide else Int32)
    yield counter if trips is None else start + counter * step
    for tile, variable in carried.items():
        tile.value = variable.repeat_with(tile.value)
    finish_loop(op)
    for tile in carried:
        tile.value = tile.value.resolved


@dataclass
class Loop:
    """What a `for` statement can iterate over: a start, a stop and a step for each counter."""

    ranges: Sequence[tuple[Index, Index, int]]

    def __iter__(self) -> Iterator[int]:
        """For comprehensions, which Python runs."""
        ((start, stop, step),) = self.ranges
        return iter(range(start, stop, step))

    def run(self, body: Body) -> None:
        with contextlib.ExitStack() as loops:
            body([loops.enter_context(_device_loop(*each)) for each in self.ranges])


class _ParallelLoop(Loop):
    def run(self, body: Body) -> None:
        trace, extents = active(), [stop for _, stop, _ in self.ranges]
        is_inner, count = trace.lanes is not None, len(trace.block.ops)
        before = {tile: tile.value for tile in trace.tiles}
        try:
            with lanes(extents) as counters:
                return body(counters)
        except NotVector as reason:
            if is_inner:
                raise
            warn(f"{user_location()}: T.Parallel runs as scalar loops, as {reason}", KernelWarning)
        # Shared ops have no effect, and the trace may hand them out again.
        trace.block.ops[count:] = [op for op in trace.block.ops[count:] if op.kind is Kind.SHARED]
        for tile, value in before.items():
            tile.value = value
        super().run(body)


def serial(start: Any, stop: Any = None, step: Any = 1) -> Loop:
    start, stop = (0, start) if stop is None else (start, stop)
    stride = known(scalars.index(step))
    if not stride:
        raise misuse("the step of a loop must be a constant other than zero")
    return Loop([(scalars.index(start), scalars.index(stop), stride)])


def Pipelined(start: Any, stop: Any = None, num_stages: int = 0) -> Loop:
    """The compiler chooses the stages."""
    return serial(start, stop)


def grid(*extents: Any) -> Loop:
    return Loop([(0, scalars.index(extent), 1) for extent in extents])


def Parallel(*extents: Any) -> Loop:
    return _ParallelLoop(grid(*extents).ranges)


def branch(condition: Any, first: Callable[[], None], second: Callable[[], None]) -> None:
    condition = scalars.truth(condition)
    if isinstance(condition, bool):
        return first() if condition else second()
    before = {tile: tile.value for tile in statement("a branch").tensors()}
    conditional = Conditional(condition)
    first()
    after_first = {tile: tile.value for tile in before}
    for tile, value in before.items():
        tile.value = value
    conditional.otherwise()
    second()
    conditional.finish()
    for tile, value in after_first.items():
        tile.value = conditional.join(value, tile.value)


def _position(op: str) -> Numeric:
    return Int32(Int64(compute(f"hivm.hir.{op} -> i64", "i64")[0]))


@contextlib.contextmanager
def Kernel(*extents: Any, is_npu: bool = False, threads: Any = None) -> Iterator[Any]:
    """The first extent counts blocks. Each block loops over the second, as in TileLang."""
    trace = active()
    if trace.blocks is not None or trace.block is not trace.entry:
        raise misuse("a function can have one T.Kernel, outside all loops and branches")
    if len(extents) not in (1, 2):
        raise misuse(f"T.Kernel takes one or two extents, not {len(extents)}")
    count = extents[0] if isinstance(extents[0], scalars.Symbolic) else scalars.index(extents[0])
    if isinstance(count, Numeric):
        raise misuse("the number of blocks must follow from constants, extents and int32 arguments")
    trace.blocks = count
    with contextlib.ExitStack() as loops:
        positions: list[Index] = [_position("get_block_idx")]
        positions += [
            loops.enter_context(_device_loop(0, scalars.index(n), 1)) for n in extents[1:]
        ]
        positions += [_position("get_sub_block_idx")] if is_npu else []
        yield positions if len(positions) > 1 else positions[0]


@contextlib.contextmanager
def Scope(name: str) -> Iterator[None]:
    trace = statement("T.Scope")
    if name not in ("Cube", "Vector") or trace.core:
        raise misuse('T.Scope takes "Cube" or "Vector", and cannot be inside another')
    trace.core = Core(name.lower())
    trace.cores.add(trace.core)
    yield
    trace.core = None


_PIPES = [f"PIPE_{name}" for name in ("S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX", "ALL")]


def _pipe(name: str) -> str:
    if name not in _PIPES:
        raise misuse(f"there is no pipe {name!r}; there are {', '.join(_PIPES)}")
    return f"<{name}>"


@contextlib.contextmanager
def rs(pipe: str) -> Iterator[None]:
    """Chooses the pipe that sets or waits for the flags within."""
    trace = statement("T.rs")
    outer, trace.pipe = trace.pipe, _pipe(pipe)
    yield
    trace.pipe = outer


def _own_pipe() -> str:
    pipe = statement("a flag").pipe
    if pipe is None:
        raise misuse("a flag must be inside T.rs, which names its pipe")
    return pipe


def _event(number: Any) -> str:
    number = scalars.index(number)
    return f"<EVENT_ID{number}>" if isinstance(number, int) else str(Int64(number).ir())


def set_flag(other: str, event_id: Any = 0) -> None:
    effect(f"hivm.hir.set_flag[{_own_pipe()}, {_pipe(other)}, {_event(event_id)}]")


def wait_flag(other: str, event_id: Any = 0) -> None:
    effect(f"hivm.hir.wait_flag[{_pipe(other)}, {_own_pipe()}, {_event(event_id)}]")


def pipe_barrier(pipe: str) -> None:
    statement("a barrier")
    effect(f"hivm.hir.pipe_barrier[{_pipe(pipe)}]")


def _between_cores(op: str, pipes: str, flag: Any, rest: str = "") -> None:
    core, number = active().core, scalars.index(flag)
    if core is None:
        raise misuse("a flag between cores must be inside T.Scope")
    name = number if isinstance(number, int) else Int64(number).ir()
    effect(f"hivm.hir.{op}[<{core.upper()}>, {pipes}] flag = {name}{rest}")


def _signal(flag: Any, mode: str) -> None:
    rest = f" sync_instr_mode = <{mode}_SYNCHRONIZATION>"
    _between_cores("sync_block_set", f"{_own_pipe()}, <PIPE_S>", flag, rest)


def sync_block_set(id: Any) -> None:
    _signal(id, "INTRA_BLOCK")


def sync_block_wait(id: Any) -> None:
    _between_cores("sync_block_wait", f"<PIPE_S>, {_own_pipe()}", id)


def block_barrier(id: Any) -> None:
    _signal(id, "INTER_BLOCK")
    sync_block_wait(id)


def subblock_barrier(id: Any) -> None:
    _signal(id, "INTER_SUBBLOCK")
    sync_block_wait(id)
