"""`tla.print`."""

import math
import string
from typing import Any

from foothill._mlir import quoted

from .chip import AddressSpace
from .errors import kind_of, misuse, unsupported
from .indices import as_index, known, maximum, minimum
from .ir import Core, Value
from .numeric import Bool, Int64, Integer, as_numeric, is_scalar
from .tensor import Tensor
from .trace import current, effect, on_core


def _line(pieces: list[str], values: list[Value]) -> None:
    """Prints `values` between `pieces`, as one line."""
    shown = values or [Bool(False).ir()]
    for position, value in enumerate(shown, 1):
        joined = ", ".join(map(quoted, pieces)) if position == len(shown) else ""
        effect(
            f'hivm.hir.debug {{debugtype = "print", hex = false, '
            f"prefix = {quoted(pieces[position - 1])}, foothill.line = [{joined}]}} {value.typed}"
        )


def _scalar(value: Any) -> Value:
    if not is_scalar(value):
        raise misuse(f"tla.print takes a tensor, a scalar, or a format, not {kind_of(value)}")
    scalar = as_numeric(value)
    # The IR's integers have no sign of their own.
    return (Int64(scalar) if isinstance(scalar, Integer) else scalar).ir()


def _pieces(format: str) -> list[str]:
    pieces = [""]
    try:
        for literal, name, specifier, conversion in string.Formatter().parse(format):
            if name or specifier or conversion:
                raise misuse("unsupported format field: tla.print takes only {}")
            pieces[-1] += literal
            pieces += [""] * (name is not None)
    except ValueError as error:
        raise misuse(f"malformed format string: {error}") from None
    return pieces


def _tensor(tensor: Tensor, length: Any = None) -> None:
    space = tensor.ptr.memspace
    if space.on_chip and (space is not AddressSpace.ub or current().core is not Core.VECTOR):
        raise unsupported("tla.print shows tensors in gm, and in ub inside tla.vector()")
    whole = math.prod(tensor.origin_shape)
    count = whole if length is None else as_index(length, "the length to print")
    if known(count) is not None and not 0 < count <= (known(whole) or count):
        raise misuse(f"the length to print must be from 1 to the tensor's size, not {count}")
    element = f"ui{tensor.ptr.dtype.width}" if tensor.dtype.startswith("u") else None
    prefix = tensor.start.view([(maximum(minimum(count, whole), 0), 1)], element)
    _line([f"{tensor.dtype} in {space} ", ""], [prefix])


def print(*args: Any) -> None:
    """Prints a scalar, a format with a `{}` for each scalar, or a tensor's first elements."""
    if current("tla.print").mode != "simt":
        on_core("tla.print")
    first, *rest = args or (None,)
    if isinstance(first, str):
        pieces = _pieces(first)
        if len(pieces) != len(args):
            raise misuse(f"the format has {len(pieces) - 1} fields for {len(rest)} values")
        _line(pieces, [_scalar(value) for value in rest])
    elif isinstance(first, Tensor) and len(rest) <= 1:
        _tensor(first, *rest)
    elif rest:
        raise misuse("to print several values, put a format before them")
    else:
        _line(["", ""], [_scalar(first)])
