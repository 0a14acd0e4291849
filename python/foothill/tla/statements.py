"""What the rewritten `if`, `for` and `while` statements of a kernel call as they run.

On Python's values each behaves as the plain statement. On device values it runs each body once,
inside a block of the IR, and then gives the variables that the bodies assign their joined values.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from .errors import TlaCoreAPIError, bad_syntax, misuse, user_location
from .flow import Carried, Conditional, finish_loop
from .indices import as_index, as_static, ceil_div, from_index, index_value, maximum
from .ir import Block, Kind, Op
from .numeric import Bool, Index, Int32, Int64, Numeric
from .tensor import Tensor
from .trace import current, is_tracing
from .trees import Mismatch


@dataclass(eq=False)
class _Unusable:
    """Stands in a variable that has no value on some path. Only reading it is an error."""

    error: Callable[[], Exception]


@dataclass(eq=False)
class _Watched:
    """Stands in a variable that a loop may carry, to learn whether the old value is ever read."""

    value: Any
    sources: Sequence[Any] = field(default_factory=tuple)
    was_read: bool = False

    def mark(self) -> None:
        if not self.was_read:
            self.was_read = True
            for source in self.sources:
                if isinstance(source, _Watched):
                    source.mark()


def read(variable: Any) -> Any:
    if isinstance(variable, _Unusable):
        raise variable.error()
    if isinstance(variable, _Watched):
        variable.mark()
        return variable.value
    return variable


def _peek(variable: Any) -> Any:
    return variable.value if isinstance(variable, _Watched) else variable


def _unset(name: str, statement: str) -> _Unusable:
    where = user_location()
    message = f"'{name}' must be initialized before the {statement} at line {where.line}"
    return _Unusable(lambda: bad_syntax(message + ", which runs on the device"))


def _conflict(name: str, reason: Exception) -> Callable[[], TlaCoreAPIError]:
    where = user_location()
    return lambda: misuse(
        f"'{name}' cannot pass through the device control flow at line {where.line}: {reason}"
    )


class _Statement:
    word = ""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.on_device = False
        #: What the rewritten code assigns to `names` next.
        self.values: list[Any] = []

    def _begin(self, variables: dict[str, Any]) -> None:
        self.on_device = True
        self.values = self._take(variables)
        current().scopes.append({name: _peek(value) for name, value in variables.items()})

    def _take(self, variables: dict[str, Any]) -> list[Any]:
        return [variables[n] if n in variables else _unset(n, self.word) for n in self.names]


class If(_Statement):
    word = "if"

    def __init__(self, condition: Any, names: Sequence[str], variables: dict[str, Any]) -> None:
        super().__init__(names)
        if isinstance(condition, Numeric) and condition.constant is None:
            self._begin(variables)
            self.conditional = Conditional(condition)
        self.runs_body = self.on_device or bool(condition)
        self.runs_else = self.on_device or not self.runs_body

    def otherwise(self, variables: dict[str, Any]) -> None:
        self.after_body = self._take(variables)
        self.conditional.otherwise()

    def finish(self, variables: dict[str, Any]) -> None:
        self.conditional.finish()
        current().scopes.pop()
        pairs = zip(self.names, self.after_body, self._take(variables), strict=True)
        self.values = [self._join(*each) for each in pairs]

    def _join(self, name: str, first: Any, second: Any) -> Any:
        if first is second or isinstance(first, _Unusable):
            return first
        if isinstance(second, _Unusable):
            return second
        try:
            return _Watched(self.conditional.join(_peek(first), _peek(second)), (first, second))
        except (Mismatch, TlaCoreAPIError) as reason:
            return _Unusable(_conflict(name, reason))


class _Loop(_Statement):
    word = "loop"

    def _open(self, op: Op, variables: dict[str, Any]) -> None:
        self._begin(variables)
        self.op = op
        self.before = self.values
        self.carried = [self._carry(value) for value in self.before]
        self.entered: list[list[Any]] = []
        self._enter()

    def _carry(self, variable: Any) -> Carried | None:
        try:
            return None if isinstance(variable, _Unusable) else Carried(self.op, _peek(variable))
        except TlaCoreAPIError:
            # It is left over from a block that has ended, which any use of it will report.
            return None

    def _enter(self) -> None:
        current().open(self.op)
        self.values = [
            _Watched(carried.enter(), (before,)) if carried else before
            for carried, before in zip(self.carried, self.before, strict=True)
        ]
        self.entered.append(self.values)

    def finish(self, variables: dict[str, Any]) -> None:
        self.values = [self._repeat(i, last) for i, last in enumerate(self._take(variables))]
        finish_loop(self.op)
        current().scopes.pop()

    def _repeat(self, position: int, last: Any) -> Any:
        carried, before = self.carried[position], self.before[position]
        entered = [values[position] for values in self.entered]
        if last is entered[-1]:
            return before
        if carried is None:
            return _unset(self.names[position], self.word)
        if isinstance(last, _Unusable):
            error = last.error
        else:
            try:
                result = carried.repeat_with(_peek(last))
            except (Mismatch, TlaCoreAPIError) as reason:
                error = _conflict(self.names[position], reason)
            else:
                return _Watched(result, (before, last))
        if any(start.was_read for start in entered):
            raise error()
        return _Unusable(error)


class DeviceRange:
    """The iterations of a loop that runs on the device."""

    def __init__(self, start: Index, end: Index | None = None, step: Index | None = None) -> None:
        current("tla.range")
        bounds = (0, start) if end is None else (start, end)
        self.start, self.end = (as_index(bound, "a bound of tla.range") for bound in bounds)
        self.step = 1 if step is None else as_index(step, "the step of tla.range")
        if isinstance(self.step, int) and self.step == 0:
            raise misuse("the step of tla.range must not be zero")

    def __iter__(self) -> Iterator[Numeric]:
        raise bad_syntax(
            "tla.range can only be the iterable of a for statement, in the source of a "
            "@tla.kernel or @tla.jit function"
        )


def range_constexpr(start: int, end: int | None = None, step: int | None = None) -> range:
    """The iterations of a loop that is written out."""
    bounds = (0, start) if end is None else (start, end, 1 if step is None else step)
    return range(*(as_static(bound, "a bound of tla.range_constexpr") for bound in bounds))


def const_expr(value: Any) -> Any:
    """Insists that `value` is known at compile time."""
    if isinstance(value, Numeric) and value.constant is None:
        raise misuse("the value of tla.const_expr must be known at compile time")
    return value.constant if isinstance(value, Numeric) else value


class For(_Loop):
    def __init__(
        self,
        iterable: Iterable[Any],
        target: str | None,
        has_else: bool,
        names: Sequence[str],
        variables: dict[str, Any],
    ) -> None:
        super().__init__(names)
        self.items = iterable
        self.target = target
        if not isinstance(iterable, DeviceRange):
            return
        if target is None:
            raise bad_syntax("a device loop requires a simple local name target")
        if has_else:
            raise bad_syntax("a device loop does not support for-else")
        start, end, step = bounds = iterable.start, iterable.end, iterable.step
        is_wide = any((Int32(0) + bound).width > 32 for bound in bounds)
        counts_up = (isinstance(step, int) and step > 0) or current().mode == "simd"
        if isinstance(step, int) and step < 0:
            counts_up, trips = False, ceil_div(start - end, -step)
        elif not counts_up:
            sign = 1 - 2 * Int32(step < 0)
            trips = ceil_div(maximum((end - start) * sign, 0), step * sign)
        limits = [index_value(limit) for limit in (bounds if counts_up else (0, trips, 1))]
        self._open(Op(Kind.FOR, user_location(), operands=limits), variables)
        self.op.results = [current().new_value("index", current().block, self.op)]
        counter = from_index(self.op.results[0], Int64 if is_wide else Int32)
        self.items = [counter if counts_up else start + counter * step]

    def finish(self, variables: dict[str, Any]) -> None:
        super().finish(variables)
        message = f"'{self.target}': induction variables cannot be used after the loop"
        self.values[self.names.index(self.target)] = _Unusable(lambda: bad_syntax(message))


class While(_Loop):
    def __init__(self, has_else: bool, names: Sequence[str]) -> None:
        super().__init__(names)
        self.has_else = has_else

    def proceeds(self, test: Callable[[], Any], variables: dict[str, Any]) -> bool:
        if self.on_device:
            return False
        if not is_tracing():
            return bool(test())
        # Only the test can tell which kind of loop this is. It runs in a block that is dropped.
        trace = current()
        trace.block = Block(trace.block)
        condition = test()
        trace.close()
        if not isinstance(condition, Numeric):
            return bool(condition)
        if self.has_else:
            raise bad_syntax("a device loop does not support while-else")
        if trace.mode:
            raise misuse("tla.vec.func() cannot hold a while loop: use tla.range")
        self._open(Op(Kind.WHILE, user_location()), variables)
        return True

    def test(self, condition: Any) -> None:
        self.op.operands = [Bool(condition).ir()]
        current().close()
        self._enter()


def leave(*statements: _Statement) -> None:
    """Precedes a statement that jumps out of `statements`."""
    if any(statement.on_device for statement in statements):
        raise bad_syntax(
            "device control flow does not support return, break, continue, or raise: "
            "put the rest under a condition"
        )


def changing(target: Any, name: str, root: Any) -> Any:
    """Precedes an assignment to a part of `target`, which is reached from the variable `name`."""
    scopes = current().scopes if is_tracing() else []
    if scopes and not isinstance(target, Tensor):
        older = scopes[-1].values()
        if not name or any(value is root or value is target for value in older):
            raise bad_syntax(
                "device control flow only supports assignments to local names or tuples/lists of "
                "them, and to a tensor's elements: build a new object and rebind the name"
            )
    return target
