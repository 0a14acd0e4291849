"""Element types, symbolic extents, and functions of scalars."""

from __future__ import annotations

import functools
import math
import operator
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from foothill.tla import numeric
from foothill.tla.errors import kind_of, misuse
from foothill.tla.flow import Conditional
from foothill.tla.indices import as_index, known
from foothill.tla.ir import Value
from foothill.tla.numeric import Bool, DType, Float, Float32, Index, Int32, Numeric
from foothill.tla.trace import shared

from ._trace import active

DTYPES: dict[str, DType] = {
    dtype.numpy.__name__.rstrip("_"): dtype for dtype in numeric.DTYPES.values()
}
_SHORT_NAMES = {"float": "float32", "half": "float16", "int": "int32"}


def dtype_of(name: Any) -> DType:
    if name in DTYPES.values():
        return numeric.dtype_of(name)
    spelled = str(name).removeprefix("torch.")
    if dtype := DTYPES.get(_SHORT_NAMES.get(spelled, spelled)):
        return dtype
    raise misuse(f"there is no element type {name!r}; there are {', '.join(DTYPES)}")


class TypeName(str):
    """Such as `T.float32`, which names a type and also makes a scalar of it."""

    def __call__(self, value: Any) -> Any:
        return cast(float(value) if isinstance(value, str) else value, self)


class Symbolic:
    """An integer that depends on a launch's arguments alone, so the host can compute it too."""

    def __init__(self, function: Callable[..., Any], *operands: Any) -> None:
        self.function, self.operands = function, operands

    def evaluate(self, symbols: Mapping[Symbol, Any]) -> Any:
        return self.function(*(evaluated(operand, symbols) for operand in self.operands))

    def __bool__(self) -> bool:
        raise misuse("Python needs this value now, but only a launch will know it")


class Symbol(Symbolic):
    def __init__(self, name: str, dtype: str = "int32") -> None:
        self.name, self.dtype = name, dtype

    def evaluate(self, symbols: Mapping[Symbol, Any]) -> Any:
        if self not in symbols:
            raise misuse(
                f"'{self.name}' is no whole extent of an input, so a launch cannot know it"
            )
        return symbols[self]


def evaluated(value: Any, symbols: Mapping[Symbol, Any]) -> Any:
    return value.evaluate(symbols) if isinstance(value, Symbolic) else value


def resolved(value: Any) -> Any:
    """As a number of Python or of the device."""
    return value.evaluate(active().symbols) if isinstance(value, Symbolic) else value


def lifted(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, put off for as long as its operands are the host's to know."""

    def call(*operands: Any) -> Any:
        on_device = any(isinstance(each, Numeric) for each in operands)
        if not on_device and any(isinstance(each, Symbolic) for each in operands):
            return Symbolic(function, *operands)
        return function(*map(resolved, operands))

    return call


def _reflected(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, other: function(other, self)


for _name in "add sub mul truediv floordiv mod lshift rshift and or xor".split():  # noqa: SIM905
    _function = lifted(getattr(operator, f"__{_name}__"))
    setattr(Symbolic, f"__{_name}__", _function)
    setattr(Symbolic, f"__r{_name}__", _reflected(_function))
for _name in ("lt", "le", "gt", "ge", "eq", "ne", "neg"):
    setattr(Symbolic, f"__{_name}__", lifted(getattr(operator, _name)))


def scalar(value: Any) -> Any:
    value = resolved(value)
    if not numeric.is_scalar(value):
        raise misuse(f"expected a scalar, got {kind_of(value)}")
    return value


def index(value: Any) -> Index:
    return as_index(resolved(value), "an index or an extent")


def terms(value: Index) -> Counter[Value | None]:
    """`value` as a sum of multiples of values. The multiple of None is the constant."""
    if (constant := known(value)) is not None:
        return Counter({None: constant})
    assert isinstance(value, Numeric)
    return _terms(value.ir())


def _terms(value: Value) -> Counter[Value | None]:
    words = value.maker.text.split() if value.maker and value.type == "i32" else []
    result: Counter[Value | None] = Counter()
    if words[:1] == ["arith.constant"]:
        return Counter({None: int(words[1])})
    if words[:1] in (["arith.addi"], ["arith.subi"], ["arith.muli"]):
        assert value.maker
        result, right = map(_terms, value.maker.operands)
        if words[0] != "arith.muli":
            (result.update if words[0] == "arith.addi" else result.subtract)(right)
            return result
        if set(right) == {None}:
            return Counter({term: count * right[None] for term, count in result.items()})
    return Counter({value: 1})


def total(parts: Mapping[Value | None, int]) -> Index:
    types = {dtype.mlir: dtype for dtype in DTYPES.values() if dtype.signed}
    multiples = (types.get(v.type, Int32)(v) * n for v, n in parts.items() if v is not None and n)
    return index(sum(multiples, parts.get(None, 0)))


def difference(a: Index, b: Index) -> Index:
    """With what cancels taken out, so that `A[i * 64 : (i + 1) * 64]` has a static extent."""
    if any(isinstance(each, Numeric) and type(each) is not Int32 for each in (a, b)):
        return index(a - b)
    parts = terms(a)
    parts.subtract(terms(b))
    return total(parts)


def cast(value: Any, dtype: Any) -> Any:
    return dtype_of(dtype)(scalar(value))


def infinity(dtype: Any) -> Numeric:
    return dtype_of(dtype)(math.inf)


def _extreme(function: Callable[..., Any]) -> Callable[..., Any]:
    def pair(a: Any, b: Any) -> Any:
        on_device = isinstance(a, Numeric) or isinstance(b, Numeric)
        return numeric.binary(function.__name__, a, b) if on_device else function(a, b)

    return lambda *values: functools.reduce(lifted(pair), values)


minimum, maximum = _extreme(min), _extreme(max)


def ceildiv(a: Any, b: Any) -> Any:
    return (a + (b - 1)) // b


def clamp(value: Any, low: Any, high: Any) -> Any:
    return minimum(maximum(value, low), high)


def function_of_floats(name: str) -> Callable[[Any], Numeric]:
    def call(value: Any) -> Numeric:
        value = scalar(value)
        return numeric.unary(name, value if isinstance(value, Float) else Float32(value))

    return call


exp = function_of_floats("exp")


def sigmoid(value: Any) -> Numeric:
    return 1 / (1 + exp(-value))


def truth(value: Any) -> Any:
    """A `Bool` if only the device can know it."""
    value = resolved(value)
    return Bool(value) if isinstance(value, Numeric) and value.constant is None else bool(value)


def select(condition: Any, first: Any, second: Any) -> Any:
    condition, first, second = truth(condition), scalar(first), scalar(second)
    if isinstance(condition, bool):
        return first if condition else second
    dtype = numeric.common_type(first, second)
    operands = f"{condition.ir()}, {dtype(first).ir()}, {dtype(second).ir().typed}"
    return dtype(shared(f"arith.select {operands}", dtype.mlir))


def choose(condition: Any, first: Callable[[], Any], second: Callable[[], Any]) -> Any:
    """Like `select`, but a load in the arm that is not taken may be out of bounds."""
    condition, trace = truth(condition), active()
    if isinstance(condition, bool):
        return first() if condition else second()
    if trace.lanes:
        with trace.lanes.guarded():
            return select(condition, first(), second())
    branch = Conditional(condition)
    arms = [scalar(first())]
    branch.otherwise()
    arms.append(scalar(second()))
    branch.finish()
    dtype = numeric.common_type(*arms)
    for side, block in enumerate(branch.op.blocks):
        with trace.inside(block):
            arms[side] = dtype(arms[side])
    return branch.join(*arms)
