"""Vector functions in which each thread runs scalar code. The threads are a loop's iterations."""

import contextlib
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .chip import BLOCK_BYTES, AddressSpace
from .errors import misuse, unsupported, user_location
from .indices import as_static, from_index, index_value
from .ir import Block, Kind, Op, Value
from .layout import as_tree
from .numeric import DTYPES, Int32, Numeric
from .pointer import allocate
from .trace import current, in_function

MOST_THREADS = 2048
WARP = 32
_BARRIER = "sync_threads"


@dataclass
class Threads:
    extents: tuple[int, int, int]
    body: Block
    number: Numeric


@contextlib.contextmanager
def threads(thread_block_dim: Any) -> Iterator[None]:
    given = [
        as_static(n, "thread_block_dim") for n in as_tree(thread_block_dim, "thread_block_dim")
    ]
    if len(given) not in (1, 3) or min(given) < 1 or math.prod(given) > MOST_THREADS:
        raise misuse(f"thread_block_dim must be n or (x, y, z), for 1 to {MOST_THREADS} threads")
    trace = current()
    bounds = [index_value(n) for n in (0, math.prod(given), 1)]
    loop = Op(Kind.FOR, user_location(), "{hivm.vf_mode = #hivm.vf_mode<SIMT>}", bounds)
    body = trace.open(loop)
    loop.results = [trace.new_value("index", body, loop)]
    x, y, z = (*given, 1, 1)[:3]
    trace.threads = Threads((x, y, z), body, from_index(loop.results[0], Int32))
    yield
    phases = _phases(body, loop.results[0], math.prod(given))
    trace.close()
    for ops in phases:
        phase = Op(Kind.FOR, loop.location, loop.text, bounds, loop.results)
        phase.blocks = [Block(trace.block, phase, ops, is_open=False)]
        for op in ops:
            op.parent = phase.blocks[0] if op.kind is not Kind.SHARED else op.parent
        trace.add(phase)


def _uses(op: Op) -> Iterator[Value]:
    for each in (op, *(inner for block in op.blocks for inner in block.walk())):
        yield from (value.resolved for value in each.operands)
        yield from (value.resolved for slot in each.slots for value in slot.sources)


def _phases(body: Block, thread: Value, count: int) -> list[list[Op]]:
    """Cuts the body at its barriers. What crosses one is computed again, or else kept in UB."""
    phases: list[list[Op]] = [[]]
    for op in body.ops:
        if op.text == _BARRIER:
            phases.append([])
        else:
            phases[-1].append(op)
    phase_of = {op: phase for phase in phases for op in phase}
    saved: dict[Value, Value] = {}

    def restore(value: Value, phase: list[Op], restored: dict[Value, Op]) -> None:
        maker = value.maker
        if maker not in phase_of or phase_of[maker] is phase or value in restored:
            return
        if maker.kind is Kind.SHARED:
            for operand in _uses(maker):
                restore(operand, phase, restored)
            restored[value] = maker
            return
        if value not in saved:
            saved[value] = _save(value, thread, count, phase_of[maker])
        text = f"memref.load {saved[value]}[{thread}] : {saved[value].type}"
        restored[value] = Op(
            Kind.EFFECT, maker.location, text, [saved[value]], [value], current().core
        )

    for phase in phases[1:]:
        restored: dict[Value, Op] = {}
        for op in phase:
            for value in _uses(op):
                restore(value, phase, restored)
        phase[:0] = restored.values()
    return phases


def _save(value: Value, thread: Value, count: int, phase: list[Op]) -> Value:
    dtype = next((dtype for dtype in DTYPES.values() if dtype.mlir == value.type), None)
    if dtype is None:
        raise unsupported("a choice of buffer cannot be kept across tla.arch.sync_threads()")
    slots = allocate(count, dtype, AddressSpace.ub, BLOCK_BYTES).flat()
    text = f"memref.store {value}, {slots}[{thread}] : {slots.type}"
    phase.append(Op(Kind.EFFECT, user_location(), text, [value, slots], core=current().core))
    return slots


def _threads(what: str) -> Threads:
    found = in_function(f"tla.arch.{what}", "simt").threads
    assert found
    return found


def thread_idx() -> tuple[Numeric, Numeric, Numeric]:
    found = _threads("thread_idx")
    x, y, z = found.extents
    if y == z == 1:
        return found.number, Int32(0), Int32(0)
    return found.number % x, found.number // x % y, found.number // (x * y)


def thread_block_dim() -> tuple[Numeric, ...]:
    return tuple(map(Int32, _threads("thread_block_dim").extents))


def lane_idx() -> Numeric:
    return _threads("lane_idx").number % WARP


def warpsize() -> Numeric:
    _threads("warpsize")
    return Int32(WARP)


def sync_threads() -> None:
    trace = current()
    if _threads("sync_threads").body is not trace.block:
        raise unsupported(
            "tla.arch.sync_threads() cannot be in a device loop or branch: unroll the loop with "
            "tla.range_constexpr"
        )
    trace.add(Op(Kind.VALUE, user_location(), _BARRIER))
