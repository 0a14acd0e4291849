"""Builds loops and branches of the IR, and passes structures of values through them."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from .errors import user_location
from .ir import Kind, Op, Slot, Value
from .numeric import Bool, Float, Numeric, as_numeric, common_type
from .trace import current, shared
from .trees import Mismatch, map_leaves, same, zip_leaves


def _value(leaf: Any) -> Value:
    return current().visible(leaf) if isinstance(leaf, Value) else as_numeric(leaf).ir()


def _like(leaf: Any, value: Value) -> Any:
    return value if isinstance(leaf, Value) else type(as_numeric(leaf))(value)


def _type_name(leaf: Any) -> str:
    return leaf.type if isinstance(leaf, Value) else as_numeric(leaf).name


def _unified(a: Any, b: Any) -> tuple[Any, Any]:
    """Two leaves as one type. Only Python's numbers are converted."""
    if not isinstance(a, Value) and not isinstance(b, Value):
        dtype = common_type(a, b)
        a, b = (leaf if isinstance(leaf, Numeric) else dtype(leaf) for leaf in (a, b))
    if _type_name(a) != _type_name(b):
        raise Mismatch(f"expected {_type_name(a)} on every path, got {_type_name(b)}")
    return a, b


def _new_slot(op: Op, type: str, sources: list[Value]) -> Slot:
    trace = current()
    slot = Slot(sources, [], trace.new_value(type, trace.block, op))
    slot.result.slot = slot
    op.slots.append(slot)
    return slot


class Conditional:
    """An `scf.if`. Call `otherwise` between the arms, `join` for each result, and then `finish`."""

    def __init__(self, condition: Numeric) -> None:
        self.trace = current()
        self.op = Op(Kind.IF, user_location(), operands=[Bool(condition).ir()])
        self.trace.open(self.op)

    def otherwise(self) -> None:
        self.trace.close()
        self.trace.open(self.op)

    def finish(self) -> None:
        self.trace.close()
        self.trace.add(self.op)

    def join(self, first: Any, second: Any) -> Any:
        """After `finish`: the structure that is `first` if the first arm ran, or else `second`."""
        return first if first is second else zip_leaves(self._join_leaves, first, second)

    def _join_leaves(self, first: Any, second: Any) -> Any:
        if same(first, second):
            return first
        leaves = _unified(first, second)
        sources = []
        for block, leaf in zip(self.op.blocks, leaves, strict=True):
            with self.trace.inside(block):
                sources.append(_value(leaf))
        a, b = sources
        if a.block.is_open and b.block.is_open and not a.type.startswith("vector"):
            chosen = shared(f"arith.select {self.op.operands[0]}, {a}, {b.typed}", a.type)
        else:
            chosen = _new_slot(self.op, a.type, sources).result
        return _like(leaves[0], chosen)


def choose(condition: Any, first: Callable[[], Any], second: Callable[[], Any]) -> Any:
    """`first() if condition else second()`, on the device if need be."""
    if not isinstance(condition, Numeric) or condition.constant is not None:
        return first() if condition else second()
    conditional = Conditional(condition)
    a = first()
    conditional.otherwise()
    b = second()
    conditional.finish()
    return conditional.join(a, b)


@contextlib.contextmanager
def only_if(condition: Numeric) -> Iterator[None]:
    conditional = Conditional(condition)
    yield
    conditional.otherwise()
    conditional.finish()


class Carried:
    """One variable of a loop. It is made before the loop's first block is opened."""

    def __init__(self, loop: Op, initial: Any) -> None:
        self.loop = loop
        self.initial = initial
        self.slots: list[Slot] = []

        def start(leaf: Any) -> Any:
            value = _value(leaf)
            self.slots.append(_new_slot(loop, value.type, [value, value]))
            return _like(leaf, value)

        self.shape = map_leaves(start, initial)

    def _filled(self, values: list[Value]) -> Any:
        remaining = iter(values)
        return map_leaves(lambda leaf: _like(leaf, next(remaining)), self.shape)

    def enter(self) -> Any:
        """The variable at the start of the block that has just been opened."""
        trace = current()
        for slot in self.slots:
            slot.arguments.append(trace.new_value(slot.result.type, trace.block, self.loop))
            slot.arguments[-1].slot = slot
        return self._filled([slot.arguments[-1] for slot in self.slots])

    def repeat_with(self, following: Any) -> Any:
        """Passes `following` to the next iteration, and returns the variable after the loop."""
        values = []

        def check(before: Any, after: Any) -> None:
            if isinstance(before, Float) and not isinstance(after, Numeric | Value):
                after = type(before)(after)
            values.append(_value(_unified(before, after)[1]))

        zip_leaves(check, self.shape, following)
        for slot, value in zip(self.slots, values, strict=True):
            slot.sources[1] = value
        return self._filled([slot.result for slot in self.slots])


def finish_loop(loop: Op) -> None:
    """Closes the body, and takes out of the loop what it turned out never to change."""
    trace = current()
    trace.close()
    for slot in loop.slots:
        initial, following = (source.resolved for source in slot.sources)
        if following is initial or following in slot.arguments:
            for value in (*slot.arguments, slot.result):
                value.same_as = initial
    for block in loop.blocks:
        for op in list(block.walk()):
            if op.kind is Kind.SHARED and (home := trace.home(op.operands)).is_open:
                assert op.parent
                op.parent.ops.remove(op)
                trace.add(op, home)
    trace.add(loop)
