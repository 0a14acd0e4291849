"""Buffers, and their regions. A tile is a memref in expert mode and a tensor in developer mode."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from foothill.tla.errors import kind_of, misuse
from foothill.tla.indices import index_value, known
from foothill.tla.ir import Kind, Value
from foothill.tla.numeric import DType, Index, Numeric
from foothill.tla.trace import compute, effect

from . import _scalars as scalars
from ._trace import NotVector, active, statement

Axes = Sequence[int]


def spelled(shape: Sequence[Index]) -> str:
    return "x".join(str(size) if isinstance(size, int) else "?" for size in shape) or "1"


def _shaped(kind: str, shape: Sequence[Index], dtype: DType, *rest: str) -> str:
    extents = spelled(shape) + "x" if shape else ""
    return f"{kind}<{', '.join(filter(None, [extents + dtype.mlir, *rest]))}>"


def memref_type(shape: Sequence[Index], dtype: DType, space: str, layout: str = "") -> str:
    return _shaped("memref", shape, dtype, layout, space and f"#hivm.address_space<{space}>")


def _new(op: str, shape: Sequence[Index], type: str) -> Value:
    extents = (str(index_value(size)) for size in shape if not isinstance(size, int))
    return compute(f"{op}({', '.join(extents)}) : {type}", type)[0]


def _empty(shape: Sequence[Index], dtype: DType) -> Value:
    return _new("tensor.empty", shape, _shaped("tensor", shape, dtype))


def _product(*factors: Index | None) -> int | None:
    """As MLIR computes a stride: None is dynamic, but zero times anything is zero."""
    numbers = [factor for factor in factors if isinstance(factor, int)]
    return math.prod(numbers) if len(numbers) == len(factors) or 0 in numbers else None


class Buffer:
    def __init__(self, value: Value, extents: Sequence[Index], element: DType, space: str) -> None:
        self.value, self.extents, self.element, self.space = value, list(extents), element, space
        self.name = ""
        #: Counts the writes that have been traced.
        self.version = 0

    @property
    def shape(self) -> list[Index]:
        return list(self.extents)

    @property
    def dtype(self) -> str:
        return next(name for name, dtype in scalars.DTYPES.items() if dtype is self.element)

    @property
    def is_tensor(self) -> bool:
        return self.value.type.startswith("tensor")

    def call(self, name: str) -> None:
        """Findings name a buffer by the first variable that held it."""
        if not self.name:
            self.name = name
            if self.value.maker and not self.is_tensor:
                self.value.maker.label = name

    def _subscripts(self, key: Any) -> list[Any]:
        keys = list(key) if isinstance(key, tuple | list) else [key]
        if len(keys) != len(self.extents):
            raise misuse(f"'{self.name}' has {len(self.extents)} axes, not {len(keys)}")
        return keys

    def _element(self, indices: Sequence[Index]) -> str:
        subscripts = ", ".join(str(index_value(each)) for each in indices)
        return f"{self.value}[{subscripts}] : {self.value.type}"

    def __getitem__(self, key: Any) -> Region | Numeric:
        keys = self._subscripts(key)
        if any(isinstance(each, slice) for each in keys):
            starts, sizes = zip(*map(_span, keys, self.extents), strict=True)
            return Region(self, starts, sizes)
        trace, indices = active(), [scalars.index(each) for each in keys]
        value = trace.lanes.load(self, indices) if trace.lanes else self.load(indices)
        trace.corners[value] = self, indices
        return self.element(value)

    def __setitem__(self, key: Any, given: Any) -> None:
        keys = self._subscripts(key)
        if any(isinstance(each, slice) for each in keys):
            raise misuse("a slice cannot be assigned: use T.copy or T.fill")
        indices = [scalars.index(each) for each in keys]
        value = self.element(scalars.scalar(given)).ir()
        if lanes := active().lanes:
            return lanes.store(self, indices, value)
        statement("a store")
        self.version += 1
        if self.is_tensor:
            text = f"tensor.insert {value} into {self._element(indices)}"
            (self.value,) = compute(text, self.value.type)
        else:
            effect(f"memref.store {value}, {self._element(indices)}")

    def load(self, indices: Sequence[Index]) -> Value:
        op = "tensor.extract" if self.is_tensor else "memref.load"
        return compute(f"{op} {self._element(indices)}", self.element.mlir)[0]


def _span(key: Any, extent: Index) -> tuple[Index, Index]:
    if not isinstance(key, slice):
        return scalars.index(key), 1
    if key.step is not None and known(scalars.index(key.step)) != 1:
        raise misuse("the step of a slice must be 1")
    start = 0 if key.start is None else scalars.index(key.start)
    return start, scalars.difference(extent if key.stop is None else scalars.index(key.stop), start)


def shape_of(given: Any) -> list[Any]:
    return list(given) if isinstance(given, tuple | list) else [given]


def allocate(space: str, shape: Any, dtype: Any, scope: str | None = None) -> Buffer:
    """With no `space`, the compiler chooses one from the tile's uses."""
    trace = statement("an allocation")
    extents, element = [scalars.index(size) for size in shape_of(shape)], scalars.dtype_of(dtype)
    if any(isinstance(size, int) and size < 1 for size in extents):
        raise misuse(f"a tile cannot have the shape {spelled(extents)}")
    if trace.on_tensors:
        value, space = _empty(extents, element), ""
    else:
        value = _new("memref.alloc", extents, memref_type(extents, element, space))
    trace.tiles.append(Buffer(value, extents, element, space))
    return trace.tiles[-1]


def _same(a: Index, b: Index) -> bool:
    return known(scalars.difference(a, b)) == 0


@dataclass(frozen=True, eq=False)
class Region:
    """A box in a buffer. Methods that take `axes` see only those; the others have extent 1."""

    buffer: Buffer
    starts: Sequence[Index]
    sizes: Sequence[Index]
    steps: Sequence[int] = ()

    @property
    def dtype(self) -> str:
        return self.buffer.dtype

    @property
    def element(self) -> DType:
        return self.buffer.element

    @property
    def axes(self) -> list[int]:
        return list(range(len(self.sizes)))

    @property
    def long_axes(self) -> list[int]:
        return [axis for axis in self.axes if known(self.sizes[axis]) != 1]

    @property
    def is_whole(self) -> bool:
        at_origin = all(known(start) == 0 for start in self.starts)
        return at_origin and all(map(_same, self.sizes, self.buffer.extents))

    def __str__(self) -> str:
        return f"{spelled(self.sizes)} of '{self.buffer.name}'"

    def shape(self, axes: Axes) -> list[Index]:
        return [self.sizes[axis] for axis in axes]

    def resized(self, axes: Axes, sizes: Sequence[Index]) -> Region:
        changed = dict(zip(axes, sizes, strict=True))
        return replace(self, sizes=[changed.get(axis, self.sizes[axis]) for axis in self.axes])

    def overhang(self) -> int | None:
        """An axis on which it is known to leave its buffer."""
        for axis, step in zip(self.axes, self._steps, strict=True):
            start, size = known(self.starts[axis]), known(self.sizes[axis])
            end = (start or 0) + ((size or 1) - 1) * step + 1
            if min(start or 0, size or 0) < 0 or end > (known(self.buffer.extents[axis]) or end):
                return axis
        return None

    @property
    def _steps(self) -> Sequence[int]:
        return self.steps or [1] * len(self.sizes)

    def _slice(self) -> str:
        if (axis := self.overhang()) is not None:
            raise misuse(f"{self} is outside its {spelled(self.buffer.extents)} on axis {axis}")

        def listed(numbers: Sequence[Index]) -> str:
            items = (n if isinstance(n, int) else index_value(n) for n in numbers)
            return f"[{', '.join(map(str, items))}]"

        return f"{self.buffer.value}{' '.join(map(listed, (self.starts, self.sizes, self._steps)))}"

    def _is_buffer(self, axes: Axes) -> bool:
        return self.is_whole and len(axes) == len(self.sizes) and set(self._steps) <= {1}

    def _layout(self, axes: Axes) -> str:
        strides = [_product(*self.buffer.extents[axis + 1 :]) for axis in self.axes]
        parts = list(map(_product, self.starts, strides))
        offset = None if None in parts else sum(filter(None, parts))
        kept = [_product(strides[axis], self._steps[axis]) for axis in axes]
        return f"strided<{kept}, offset: {offset}>".replace("None", "?")

    def view(self, axes: Axes) -> Value:
        """A memref of a memref, or a tensor of a tensor."""
        whole, shape = self.buffer.value, self.shape(axes)
        if self._is_buffer(axes):
            return whole
        if self.buffer.is_tensor:
            op, type = "tensor.extract_slice", _shaped("tensor", shape, self.element)
        else:
            op = "memref.subview"
            type = memref_type(shape, self.element, self.buffer.space, self._layout(axes))
        return compute(f"{op} {self._slice()} : {whole.type} to {type}", type)[0]

    def read(self, axes: Axes) -> Value:
        """As an operand of an op on tiles. In developer mode, that loads what is in GM."""
        view, shape = self.view(axes), self.shape(axes)
        if self.buffer.is_tensor or not active().on_tensors:
            return view
        tile = _new("memref.alloc", shape, memref_type(shape, self.element, ""))
        effect(f"memref.copy {view}, {tile} : {view.type} to {tile.type}")
        text = f"bufferization.to_tensor {tile} restrict writable : {tile.type}"
        return compute(text, _shaped("tensor", shape, self.element))[0]

    def assign(self, axes: Axes, source: Value) -> None:
        """Copies what `read` gave."""
        buffer = self.buffer
        buffer.version += 1
        if not active().on_tensors:
            view = self.view(axes)
            effect(f"memref.copy {source}, {view} : {source.type} to {view.type}")
        elif not buffer.is_tensor:
            view = self.view(axes)
            effect(
                f"bufferization.materialize_in_destination {source} in writable {view} : "
                f"({source.type}, {view.type}) -> ()"
            )
        elif self._is_buffer(axes) and source.type == buffer.value.type:
            buffer.value = source
        else:
            text = f"tensor.insert_slice {source} into {self._slice()} : {source.type}"
            (buffer.value,) = compute(f"{text} into {buffer.value.type}", buffer.value.type)

    def write(self, axes: Axes, op: Callable[[str], str], accumulates: bool = False) -> None:
        """Makes it the destination of an op, whose text `op` builds around its `outs`."""
        trace = active()
        if trace.on_tensors:
            old = self.read(axes) if accumulates else _empty(self.shape(axes), self.element)
            text = f"{op(f'outs({old.typed})')} -> {old.type}"
            self.assign(axes, trace.emit(Kind.VALUE, text, [old.type]).results[0])
        else:
            self.buffer.version += 1
            effect(op(f"outs({self.view(axes).typed})"))


def ins(*values: Value) -> str:
    names, types = ", ".join(map(str, values)), ", ".join(value.type for value in values)
    return f"ins({names} : {types})" if values else ""


def is_region(operand: Any) -> bool:
    return isinstance(operand, Buffer | Region)


def region(operand: Any, size: Sequence[Any] | None = None) -> Region:
    """`size` gives the last extents. An element stands for the region that starts at it."""
    trace = active()
    if trace.lanes:
        raise NotVector("it holds an op on tiles")
    if isinstance(operand, Region):
        return operand
    if isinstance(operand, Buffer):
        buffer, starts = operand, list[Index]([0] * len(operand.extents))
        size = operand.extents if size is None else size
    elif isinstance(operand, Numeric) and operand.value in trace.corners:
        buffer, starts = trace.corners[operand.ir()]
    else:
        raise misuse(f"expected a buffer, a slice of one or an element, got {kind_of(operand)}")
    sizes = [1] * len(starts) + [scalars.index(extent) for extent in size or ()]
    return Region(buffer, starts, sizes[len(sizes) - len(starts) :])


def common_extent(a: Index, b: Index) -> Index | None:
    """What two regions share along an axis. None if their extents are known to differ."""
    if isinstance(a, int) and isinstance(b, int):
        return a if a == b else None
    return a if _same(a, b) else scalars.index(scalars.minimum(a, b))


def paired(source: Region, target: Region) -> tuple[Region, Axes, Region, Axes]:
    """Two regions with one shape but for axes of extent 1, and the axes that correspond."""
    first, second = source.long_axes, target.long_axes
    # An extent that only the device knows may be the 1 that faces it.
    if len(first) != len(second) and len(source.sizes) == len(target.sizes):
        first = second = sorted({*first, *second})
    if not first and not second:
        first, second = source.axes[-1:], target.axes[-1:]
    sizes = list(map(common_extent, source.shape(first), target.shape(second)))
    shared = [size for size in sizes if size is not None]
    if not len(shared) == len(first) == len(second):
        raise misuse(f"{source} does not have the shape of {target}")
    return source.resized(first, shared), first, target.resized(second, shared), second
