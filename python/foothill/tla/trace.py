"""The state of the kernel that is being traced, and the way ops are added to it."""

from __future__ import annotations

import contextlib
import contextvars
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .errors import TlaIRNotExecutableError, misuse, user_location
from .ir import Block, Core, Kind, Op, Value

if TYPE_CHECKING:
    from .pointer import Pointer
    from .simt import Threads

VALUE_NAME = re.compile(r"%v\d+")


@dataclass
class Trace:
    auto_sync: bool = False
    entry: Block = field(default_factory=Block)
    #: The region that the trace is in, and those that it has seen.
    core: Core | None = None
    cores: set[Core] = field(default_factory=set)
    #: "simd" or "simt", inside `vec.func`.
    mode: str | None = None
    threads: Threads | None = None
    #: Collect the buffers that a `vec.func` touches, and the pipes that a `mutex_guard` covers.
    touched: list[Pointer] = field(default_factory=list)
    guarded_pipes: set[str] | None = None
    #: The local variables at the start of each device loop or branch that is open.
    scopes: list[dict[str, Any]] = field(default_factory=list)
    #: How much of each resource is given out: bytes of a memory, mutexes, flags.
    used: Counter[object] = field(default_factory=Counter)
    flags: dict[str, Any] = field(default_factory=dict)
    #: Runs once the kernel's body has returned.
    finishers: list[Callable[[], None]] = field(default_factory=list)
    values: dict[str, Value] = field(default_factory=dict)
    _shared: dict[str, Value] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.block = self.entry

    def new_value(self, type: str, block: Block, maker: Op | None = None) -> Value:
        value = Value(f"%v{len(self.values)}", type, block, maker)
        self.values[value.name] = value
        return value

    def visible(self, value: Value) -> Value:
        value = value.resolved
        if self.values.get(value.name) is not value:
            raise misuse("this uses a value from the trace of another kernel")
        if not value.block.is_open:
            made = f" at {value.maker.location}" if value.maker else ""
            raise misuse(
                f"this uses a value that was made{made}, inside a device loop, a branch or a "
                "vec.func that has ended. Only a local variable that is set beforehand carries a "
                "value out of a loop or a branch, and only UB out of a vec.func"
            )
        return value

    def add(self, op: Op, block: Block | None = None) -> None:
        op.parent = block or self.block
        op.parent.ops.append(op)
        for result in op.results if not op.blocks else ():
            result.block = op.parent

    def home(self, operands: Sequence[Value]) -> Block:
        """The outermost block that sees all of `operands`."""
        blocks = (operand.resolved.block for operand in operands)
        return max(blocks, key=lambda block: block.depth, default=self.entry)

    def emit(self, kind: Kind, text: str, types: Sequence[str] = (), label: str = "") -> Op:
        operands = [self.visible(self.values[name]) for name in VALUE_NAME.findall(text)]
        op = Op(kind, user_location(), text, operands, label=label)
        op.results = [self.new_value(type, self.block, op) for type in types]
        self.add(op, self.home(operands) if kind is Kind.SHARED else None)
        return op

    def shared(self, text: str, type: str) -> Value:
        known = self._shared.get(text)
        if known is None or not known.block.is_open:
            known = self._shared[text] = self.emit(Kind.SHARED, text, [type]).results[0]
        return known

    def placeholder(self, type: str) -> Op:
        """A constant whose text the caller will give later."""
        return self.emit(Kind.SHARED, "arith.constant", [type])

    def open(self, owner: Op) -> Block:
        self.block = Block(self.block, owner)
        owner.blocks.append(self.block)
        return self.block

    def close(self) -> None:
        assert self.block.parent
        self.block.is_open = False
        self.block = self.block.parent

    @contextlib.contextmanager
    def inside(self, block: Block) -> Iterator[None]:
        """Goes back into a block that has just been closed."""
        outer, self.block, block.is_open = self.block, block, True
        yield
        self.block, block.is_open = outer, False


_current: contextvars.ContextVar[Trace | None] = contextvars.ContextVar("trace", default=None)


@contextlib.contextmanager
def tracing(trace: Trace) -> Iterator[None]:
    token = _current.set(trace)
    try:
        yield
    finally:
        _current.reset(token)


def is_tracing() -> bool:
    return _current.get() is not None


def current(what: str = "this") -> Trace:
    trace = _current.get()
    if trace is None:
        raise TlaIRNotExecutableError(
            f"{user_location()}: {what} can only be used in a @tla.kernel that is being compiled"
        )
    return trace


def on_core(what: str, wanted: Core | None = None) -> Core:
    """Checks that the trace is in a core's region and outside `vec.func`."""
    trace = current(what)
    if trace.core is None or wanted not in (None, trace.core):
        regions = f"tla.{wanted}()" if wanted else "tla.cube() or tla.vector()"
        raise misuse(f"{what} must be inside {regions}")
    if trace.mode:
        raise misuse(f"{what} cannot be inside tla.vec.func()")
    return trace.core


def in_function(what: str, mode: str = "simd") -> Trace:
    trace = current(what)
    if trace.mode != mode:
        raise misuse(f'{what} must be inside tla.vec.func(mode="{mode}")')
    return trace


def shared(text: str, type: str) -> Value:
    return current().shared(text, type)


def compute(text: str, *types: str) -> list[Value]:
    """An op with no effect that must stay in its place."""
    return current().emit(Kind.VALUE, text, types).results


def effect(text: str, *types: str) -> list[Value]:
    """An op that the core of the present region runs, or both cores outside any region."""
    trace = current()
    op = trace.emit(Kind.EFFECT, text, types)
    op.core = trace.core
    return op.results


def observe(text: str, type: str) -> Value:
    """A value that only the core of the present region can know."""
    trace = current()
    op = trace.emit(Kind.VALUE, text, [type])
    op.core = trace.core
    return op.results[0]
