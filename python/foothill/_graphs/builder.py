"""Array operations that write Torch-dialect ops, and know the shapes that those give.

Shapes are static. So a framework's arithmetic on shapes is on constants, and NumPy does it.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foothill import arrays, torch_dialect
from foothill.torch_dialect import DTYPE_CODES, Function, TensorType

Shape = tuple[int, ...]
#: Constants with more elements are better passed to the kernel than written in its text.
_LARGEST_LITERAL = 256


class Refusal(Exception):
    """Says what is wrong with a node, or what it has that is not supported."""


@dataclass(frozen=True, eq=False)
class Tensor:
    shape: Shape
    dtype: str
    data: torch_dialect.Value | NDArray[Any]

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def is_float(self) -> bool:
        return "f" in self.dtype

    @property
    def constant(self) -> NDArray[Any] | None:
        return self.data if isinstance(self.data, np.ndarray) else None

    def numbers(self) -> list[Any]:
        """For an operand that decides a shape."""
        if self.constant is None:
            raise Refusal("its axes, extents and bounds must not depend on an input's values")
        return list(self.constant.ravel().tolist())

    def number(self) -> Any:
        (number,) = self.numbers()
        return number

    def axis(self, axis: int, added: int = 0) -> int:
        if not -self.rank - added <= axis < self.rank + added:
            raise Refusal(f"the shape {list(self.shape)} has no axis {axis}")
        return axis % (self.rank + added)


def dtype_of(name: str) -> str:
    dtype = arrays.dtype_named(name)
    if dtype is None:
        raise Refusal(f"no kernel takes elements of {name}")
    return dtype


def constant(values: Any, dtype: str | None = None) -> Tensor:
    array = np.asarray(values)
    array = array.astype(arrays.numpy_dtype(dtype)) if dtype else array
    return Tensor(array.shape, dtype_of(array.dtype.name), array)


_COMPARISONS = {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}
_ON_INTEGERS: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "neg": np.negative,
    "maximum": np.maximum,
    "minimum": np.minimum,
    **_COMPARISONS,
}
_OVERLOADED = {
    "add",
    "sub",
    "mul",
    "div",
    "bitwise_and",
    "bitwise_or",
    "bitwise_xor",
    *_COMPARISONS,
}
_REDUCTIONS = {"sum": "sum.dim_IntList", "mean": "mean.dim", "max": "amax", "min": "amin"}


class Builder:
    def __init__(self, name: str, embeds_weights: bool) -> None:
        self.function = Function(name)
        self.embeds_weights = embeds_weights
        #: The values of the arguments that follow the graph's inputs.
        self.weights: list[NDArray[Any]] = []
        self._constants: dict[Tensor, torch_dialect.Value] = {}

    def input(self, name: str, shape: Shape, dtype: str) -> Tensor:
        return Tensor(shape, dtype, self.function.argument(TensorType(shape, dtype), name))

    def value(self, tensor: Tensor) -> torch_dialect.Value:
        if not isinstance(tensor.data, np.ndarray):
            return tensor.data
        if tensor not in self._constants:
            self._constants[tensor] = self._materialized(tensor, tensor.data.copy(order="C"))
        return self._constants[tensor]

    def _materialized(self, tensor: Tensor, array: NDArray[Any]) -> torch_dialect.Value:
        type = TensorType(tensor.shape, tensor.dtype)
        if array.size and array.tobytes() == array.flat[0].tobytes() * array.size:
            number = float(array.flat[0]) if tensor.is_float else int(array.flat[0])
            if tensor.is_float or number < 2**63:
                operands = [tensor.shape, number, DTYPE_CODES[tensor.dtype], None, None, None]
                return self.function.op("aten.full", operands, type)
        if self.embeds_weights or array.size <= _LARGEST_LITERAL:
            return self.function.literal(array)
        self.weights.append(array)
        return self.function.argument(type, "weight")

    def _operand(self, operand: Any) -> Any:
        if isinstance(operand, list):
            return [self._operand(each) for each in operand]
        return self.value(operand) if isinstance(operand, Tensor) else operand

    def op(self, name: str, operands: list[Any], shape: Sequence[int], dtype: str) -> Tensor:
        type = TensorType(tuple(shape), dtype)
        result = self.function.op(f"aten.{name}", self._operand(operands), type)
        return Tensor(tuple(shape), dtype, result)

    def like(self, name: str, x: Tensor, *operands: Any) -> Tensor:
        """An op whose result has the type of its first operand."""
        return self.op(name, [x, *operands], x.shape, x.dtype)

    def apply(self, name: str, *operands: Tensor | float) -> Tensor:
        """An elementwise op, such as "exp" or "add", on one type. It broadcasts as NumPy does."""
        dtype = next(each.dtype for each in operands if isinstance(each, Tensor))
        tensors = [x if isinstance(x, Tensor) else constant(x, dtype) for x in operands]
        _require_one_type(tensors)
        shape = np.broadcast_shapes(*(each.shape for each in tensors))
        if not tensors[0].is_float:
            if name in _ON_INTEGERS and _are_constant(tensors):
                return constant(_ON_INTEGERS[name](*(each.data for each in tensors)))
            if name == "div":
                raise Refusal("integers can be divided only if they are constants")
        scale = [1] if name in ("add", "sub") else []
        result = "i1" if name in _COMPARISONS or name == "isnan" else dtype
        return self.op(name + ".Tensor" * (name in _OVERLOADED), tensors + scale, shape, result)

    def power(self, base: Tensor, exponent: Tensor) -> Tensor:
        shape = np.broadcast_shapes(base.shape, exponent.shape)
        if exponent.constant is not None and exponent.constant.size == 1:
            number = (float if base.is_float else int)(exponent.number())
            return self.reshape(self.like("pow.Tensor_Scalar", base, number), shape)
        return self.op("pow.Tensor_Tensor", [base, exponent], shape, base.dtype)

    def where(self, condition: Tensor, first: Tensor, second: Tensor) -> Tensor:
        _require_one_type([first, second])
        operands = [condition, first, second]
        if _are_constant(operands):
            return constant(np.where(*(np.asarray(each.data) for each in operands)))
        shape = np.broadcast_shapes(*(each.shape for each in operands))
        return self.op("where.self", operands, shape, first.dtype)

    def cast(self, x: Tensor, dtype: str) -> Tensor:
        if x.dtype == dtype:
            return x
        if x.constant is not None:
            return constant(x.constant, dtype)
        return self.op("to.dtype", [x, DTYPE_CODES[dtype], False, False, None], x.shape, dtype)

    def reduce(self, kind: str, x: Tensor, axes: Sequence[int], keeps_axes: bool) -> Tensor:
        """`kind` is sum, mean, prod, max, min, any or all. Over no axes, it changes nothing."""
        axes = sorted({x.axis(axis) for axis in axes})
        if kind == "mean" and not x.is_float:
            raise Refusal("the mean of integers is not supported")
        if x.constant is not None and not x.is_float:
            return constant(
                getattr(np, kind)(x.constant, tuple(axes), keepdims=keeps_axes), x.dtype
            )
        no_dtype = [None] if kind in ("sum", "mean", "prod") else []
        # PyTorch's product takes one axis at a time.
        groups = [[axis] for axis in axes] if kind == "prod" else [axes] if axes else []
        for group in groups:
            name = "prod.dim_int" if kind == "prod" else _REDUCTIONS.get(kind, f"{kind}.dims")
            shape = [1 if axis in group else size for axis, size in enumerate(x.shape)]
            named = group[0] if kind == "prod" else group
            x = self.op(name, [x, named, True, *no_dtype], shape, x.dtype)
        return x if keeps_axes else self.squeeze(x, axes)

    def position(self, kind: str, x: Tensor, axis: int, keeps_axis: bool) -> Tensor:
        """Of the first "max" or "min"."""
        axis = x.axis(axis)
        shape = [*x.shape[:axis], *[1] * keeps_axis, *x.shape[axis + 1 :]]
        return self.op(f"arg{kind}", [x, axis, keeps_axis], shape, "i64")

    def softmax(self, name: str, x: Tensor, axis: int) -> Tensor:
        return self.like(f"{name}.int", x, x.axis(axis), None)

    def matmul(self, a: Tensor, b: Tensor, transposed: Sequence[Any] = (False, False)) -> Tensor:
        _require_one_type([a, b])
        a, b = (
            self.permute(x, [*range(x.rank - 2), -1, -2]) if is_transposed else x
            for x, is_transposed in zip((a, b), transposed, strict=True)
        )
        if not a.rank or not b.rank or a.shape[-1] != b.shape[-min(b.rank, 2)]:
            raise Refusal(f"it cannot multiply {list(a.shape)} by {list(b.shape)}")
        batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
        shape = [*batch, *a.shape[-2:-1], *(b.shape[-1:] if b.rank > 1 else ())]
        return self.op("matmul", [a, b], shape, a.dtype)

    def _moved(self, name: str, x: Tensor, move: Callable[[Any], Any], *operands: Any) -> Tensor:
        """An op that only moves elements. NumPy checks it and finds its shape, on no memory."""
        if x.constant is not None:
            return constant(move(x.constant))
        shape = move(np.broadcast_to(False, x.shape)).shape
        is_same = shape == x.shape and name != "permute"
        return x if is_same else self.op(name, [x, *(operands or [list(shape)])], shape, x.dtype)

    def reshape(self, x: Tensor, shape: Sequence[int]) -> Tensor:
        return self._moved("reshape", x, lambda array: array.reshape(shape))

    def squeeze(self, x: Tensor, axes: Sequence[int] | None) -> Tensor:
        named = None if axes is None else tuple(axes)
        return self._moved("reshape", x, lambda array: array.squeeze(named))

    def unsqueeze(self, x: Tensor, axes: Sequence[int]) -> Tensor:
        return self._moved("reshape", x, lambda array: np.expand_dims(array, tuple(axes)))

    def broadcast(self, x: Tensor, shape: Sequence[int]) -> Tensor:
        return self._moved("broadcast_to", x, lambda array: np.broadcast_to(array, shape))

    def permute(self, x: Tensor, order: Sequence[int]) -> Tensor:
        order = [x.axis(axis) for axis in order]
        return self._moved("permute", x, lambda array: array.transpose(order), order)

    def slice(self, x: Tensor, axis: int, span: slice) -> Tensor:
        axis = x.axis(axis)
        picked = range(x.shape[axis])[span]
        if picked.step < 0 and picked and x.constant is None:
            flipped = self.slice(x, axis, slice(picked[-1], picked[0] + 1, -picked.step))
            return self.like("flip", flipped, [axis])
        key = (slice(None),) * axis + (span,)
        bounds = (picked.start, picked.stop, picked.step) if picked else (0, 0, 1)
        return self._moved("slice.Tensor", x, lambda array: array[key], axis, *bounds)

    def concat(self, parts: Sequence[Tensor], axis: int) -> Tensor:
        _require_one_type(parts)
        first, axis = parts[0], parts[0].axis(axis)
        if _are_constant(parts):
            return constant(np.concatenate([np.asarray(each.data) for each in parts], axis))
        shape = list(first.shape)
        shape[axis] = sum(each.shape[axis] for each in parts)
        return self.op("cat", [list(parts), axis], shape, first.dtype)

    def take(self, x: Tensor, indices: Tensor, axis: int) -> Tensor:
        axis = x.axis(axis)
        if x.constant is not None and indices.constant is not None:
            return constant(np.take(x.constant, indices.constant, axis))
        before, after, count = x.shape[:axis], x.shape[axis + 1 :], math.prod(indices.shape)
        operands = [x, axis, self.reshape(indices, [count])]
        rows = self.op("index_select", operands, [*before, count, *after], x.dtype)
        return self.reshape(rows, [*before, *indices.shape, *after])


def _are_constant(tensors: Sequence[Tensor]) -> bool:
    return all(each.constant is not None for each in tensors)


def _require_one_type(tensors: Sequence[Tensor]) -> None:
    if len(types := sorted({each.dtype for each in tensors})) > 1:
        raise Refusal(f"its operands must have one type, not {' and '.join(types)}")
