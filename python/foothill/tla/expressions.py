"""What the rewritten expressions of a kernel call: Python's meaning, extended to device values."""

import builtins
import functools
import operator
from collections.abc import Callable, Iterable
from typing import Any

from . import flow
from .errors import misuse
from .indices import require
from .numeric import Bool, Float32, Int32, Numeric, binary
from .trees import Mismatch


def _on_device(value: object) -> bool:
    return isinstance(value, Numeric) and value.constant is None


def choose(condition: Any, first: Callable[[], Any], second: Callable[[], Any]) -> Any:
    try:
        return flow.choose(condition, first, second)
    except Mismatch as reason:
        raise misuse(f"the device cannot choose between these values: {reason}") from None


def both(first: Any, second: Callable[[], Any]) -> Any:
    return choose(first, second, lambda: first)


def either(first: Any, second: Callable[[], Any]) -> Any:
    return choose(first, lambda: first, second)


def truth(value: Any = False) -> Any:
    return Bool(value) if isinstance(value, Numeric) else bool(value)


def negation(value: Any) -> Any:
    return ~Bool(value) if isinstance(value, Numeric) else not value


_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "Eq": operator.eq,
    "NotEq": operator.ne,
    "Lt": operator.lt,
    "LtE": operator.le,
    "Gt": operator.gt,
    "GtE": operator.ge,
    "Is": operator.is_,
    "IsNot": operator.is_not,
    "In": lambda item, items: item in items,
    "NotIn": lambda item, items: item not in items,
}


def chain(left: Any, *links: tuple[str, Callable[[], Any]]) -> Any:
    """`a < b <= c`."""
    (comparison, operand), *rest = links
    right = operand()
    holds = _COMPARISONS[comparison](left, right)
    return both(holds, lambda: chain(right, *rest)) if rest else holds


def item(container: Any, index: Any) -> Any:
    """`container[index]`. The device can pick from a tuple of buffers, flags or scalars."""
    if not (isinstance(container, tuple | list) and _on_device(index)):
        return container[index]
    count = len(container)
    require((index >= 0) & (index < count), f"the index must be from 0 to {count - 1}")

    def pick(position: int) -> Any:
        if position == count - 1:
            return container[position]
        return choose(index == position, lambda: container[position], lambda: pick(position + 1))

    return pick(0)


def _extreme(function: Callable[..., Any], *values: Any, **options: Any) -> Any:
    candidates = list(values[0]) if len(values) == 1 else values
    if options or not any(isinstance(value, Numeric) for value in candidates):
        return function(candidates, **options)
    return functools.reduce(functools.partial(binary, function.__name__), candidates)


def _reduction(join: Callable[..., Any], start: bool, values: Iterable[Any]) -> Any:
    result: Any = start
    for value in values:
        result = join(result, functools.partial(truth, value))
        if result is (not start):
            break
    return result


_BUILTINS: dict[object, Callable[..., Any]] = {
    builtins.min: functools.partial(_extreme, min),
    builtins.max: functools.partial(_extreme, max),
    builtins.all: functools.partial(_reduction, both, True),
    builtins.any: functools.partial(_reduction, either, False),
    builtins.bool: truth,
    builtins.int: lambda *args, **kw: (
        Int32(*args) if any(map(_on_device, args)) else int(*args, **kw)
    ),
    builtins.float: lambda *args: Float32(*args) if any(map(_on_device, args)) else float(*args),
}
BUILTIN_NAMES = frozenset(("min", "max", "all", "any", "bool", "int", "float"))


def builtin(function: Any) -> Any:
    """The form of a built-in function that also takes device values."""
    return next((ours for theirs, ours in _BUILTINS.items() if theirs is function), function)
