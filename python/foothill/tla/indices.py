"""Arithmetic on extents and offsets, which stay Python integers for as long as they are known."""

import numbers

from foothill._mlir import quoted

from .errors import kind_of, misuse
from .ir import Value
from .numeric import Bool, Index, Int64, Integer, Numeric, Scalar, binary
from .trace import current, effect, shared


def as_index(value: object, what: str) -> Index:
    if isinstance(value, Integer) and not isinstance(value, Bool):
        return value if value.constant is None else int(value.constant)
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        return int(value)
    raise misuse(f"{what} must be an integer, not {kind_of(value)}")


def as_static(value: object, what: str) -> int:
    index = as_index(value, what)
    if not isinstance(index, int):
        raise misuse(f"{what} must be known at compile time")
    return index


def known(value: Index) -> int | None:
    constant = value.constant if isinstance(value, Numeric) else value
    return None if constant is None else int(constant)


def _simplest(value: Numeric) -> Index:
    return value if value.constant is None else int(value.constant)


def minimum(a: Index, b: Index) -> Index:
    return _simplest(binary("min", a, b))


def maximum(a: Index, b: Index) -> Index:
    return _simplest(binary("max", a, b))


def ceil_div(num1: Index, num2: Index) -> Index:
    """Rounds up. A divisor of 0 gives 0."""
    a, b = as_index(num1, "the dividend"), as_index(num2, "the divisor")
    if isinstance(b, int):
        return (a + (b - 1)) // b if b else 0
    divisor = maximum(b, 1)
    return (a + (divisor - 1)) // divisor * minimum(b, 1)


def round_up(value: Index, multiple: Index) -> Index:
    return ceil_div(value, multiple) * multiple


def index_value(value: Index) -> Value:
    """As MLIR's `index`."""
    if (constant := known(value)) is not None:
        return shared(f"arith.constant {constant} : index", "index")
    assert isinstance(value, Numeric)
    narrow = value if value.signed else Int64(value)
    return shared(f"arith.index_cast {narrow.ir().typed} to index", "index")


def from_index(value: Value, dtype: type[Numeric]) -> Numeric:
    return dtype(shared(f"arith.index_cast {value.typed} to {dtype.mlir}", dtype.mlir))


def require(condition: Scalar, message: str) -> None:
    """Refuses the kernel if `condition` is known to be false, or else asserts it at run time."""
    holds = Bool(condition)
    if holds.constant is None:
        # A vector function has no scalar unit to stop it. Its accesses are still checked.
        if current().mode is None:
            effect(f"cf.assert {holds.ir()}, {quoted(message)}")
    elif not holds.constant:
        raise misuse(message)
