"""A kernel's arguments: what the trace sees in their place, and what a launch passes for them."""

from __future__ import annotations

import dataclasses
import numbers
import re
import typing
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, TypeAlias, TypeVar

from foothill.arrays import ArrayView

from .chip import AddressSpace
from .errors import TlaUnsupportedAbiError, kind_of
from .ir import Value
from .layout import Layout, leaves, nesting, with_leaves
from .numeric import DTYPES, Bool, DType, Float, Float32, Int32, Numeric, as_numeric, is_scalar
from .pointer import Pointer, bytes_type
from .runtime import HostTensor
from .tensor import Tensor
from .trace import current
from .trees import rebuilt

T = TypeVar("T")
#: Marks a parameter or a field whose value is compiled in, and not passed at launch.
Constexpr: TypeAlias = Annotated[T, "Constexpr"]

_SCALARS: dict[str, DType] = {"int": Int32, "float": Float32, "bool": Bool}
_SCALARS |= {dtype.__name__: dtype for dtype in DTYPES.values()}


def is_constexpr(annotation: object) -> bool:
    if isinstance(annotation, str):
        return re.match(r"['\"]?(\w+\.)*Constexpr\b", annotation) is not None
    return "Constexpr" in typing.get_args(annotation)[1:]


def _declared_scalar(annotation: object) -> DType | None:
    name = annotation if isinstance(annotation, str) else getattr(annotation, "__name__", "")
    return _SCALARS.get(name.rpartition(".")[2])


def _refused(name: str, reason: str) -> TlaUnsupportedAbiError:
    return TlaUnsupportedAbiError(f"argument '{name}' {reason}")


def _numbers(tensor: Tensor) -> tuple[Any, ...]:
    return tensor.shape, tensor.stride, tensor.origin_shape, tensor.coord


class Parameter:
    """What a kernel was compiled for, in one place of its signature."""

    name: str

    def traced(self, inputs: list[tuple[str, Value]]) -> Any:
        """What the body gets. Adds the IR function's own parameters to `inputs`."""
        raise NotImplementedError

    def passed(self, argument: Any) -> Iterator[Any]:
        """The values of those parameters for one launch."""
        raise NotImplementedError


def _input(inputs: list[tuple[str, Value]], name: str, type: str) -> Value:
    inputs.append((name, current().new_value(type, current().entry)))
    return inputs[-1][1]


@dataclass
class _Constant(Parameter):
    name: str
    value: Any

    def traced(self, inputs: list[tuple[str, Value]]) -> Any:
        return self.value

    def passed(self, argument: Any) -> Iterator[Any]:
        if self.value is None and argument is not None:
            raise _refused(self.name, "was None when the kernel was compiled")
        return iter(())


@dataclass
class _Scalar(Parameter):
    name: str
    dtype: DType

    def traced(self, inputs: list[tuple[str, Value]]) -> Any:
        return self.dtype(_input(inputs, self.name, self.dtype.mlir))

    def passed(self, argument: Any) -> Iterator[Any]:
        number: Any = argument.constant if isinstance(argument, Numeric) else argument
        if not is_scalar(number):
            raise _refused(self.name, f"must be a scalar, not {kind_of(argument)}")
        value = self.dtype(number)
        is_float = issubclass(self.dtype, Float)
        if not is_float and value.constant != number:
            raise _refused(self.name, f"is {number}, which {self.dtype.__name__} cannot hold")
        # The IR has only signed integers.
        yield (value if is_float else value.bitcast(DTYPES[value.mlir])).constant


@dataclass
class _Tensor(Parameter):
    name: str
    sample: HostTensor

    def traced(self, inputs: list[tuple[str, Value]]) -> Any:
        sample = self.sample
        buffer = _input(inputs, self.name, bytes_type(AddressSpace.gm))
        numbers = [
            Int32(_input(inputs, f"{self.name}_{i}", "i32")) if i in sample.dynamic else number
            for i, number in enumerate(leaves(_numbers(sample)))
        ]
        shape, stride, origin, coord = with_leaves(_numbers(sample), numbers)
        layout = Layout(shape, stride, origin, sample.layout.tag)
        return Tensor(Pointer(sample.ptr.dtype, AddressSpace.gm, buffer), layout, coord)

    def passed(self, argument: Any) -> Iterator[Any]:
        sample = self.sample
        given = leaves(_numbers(_host_tensor(self.name, argument)))
        if (
            (argument.dtype, argument.layout_tag) != (sample.dtype, sample.layout_tag)
            or nesting(_numbers(argument)) != nesting(_numbers(sample))
            or any(
                i not in sample.dynamic and number != given[i]
                for i, number in enumerate(leaves(_numbers(sample)))
            )
        ):
            raise _refused(
                self.name,
                f"is a {replace(argument, dynamic=set())}, but the kernel was compiled for a "
                f"{sample}. Compile it again, or mark the sample's layout dynamic",
            )
        yield _bytes_of(self.name, argument)
        for i in sorted(sample.dynamic):
            yield from _Scalar(f"{self.name}'s layout", Int32).passed(given[i])


def _bytes_of(name: str, tensor: HostTensor) -> ArrayView:
    if tensor.memory is None:
        raise _refused(name, "is a fake tensor, which has no memory: launch with from_dlpack's")
    return replace(
        tensor.memory, dtype="i8", shape=(tensor.memory.shape[0] * tensor.memory.itemsize,)
    )


def _host_tensor(name: str, value: Any) -> HostTensor:
    if not isinstance(value, HostTensor):
        hint = ": convert it with from_dlpack" if hasattr(value, "__dlpack__") else ""
        raise _refused(
            name, f"must be a tla.Tensor, not {type(value).__module__}.{kind_of(value)}{hint}"
        )
    if value.ptr.memspace.on_chip:
        raise _refused(name, f"is in {value.addrspace}, where the host cannot put a tensor")
    return value


@dataclass
class _Structure(Parameter):
    name: str
    sample: Any
    parts: dict[Any, Parameter]

    def traced(self, inputs: list[tuple[str, Value]]) -> Any:
        return rebuilt(self.sample, {key: part.traced(inputs) for key, part in self.parts.items()})

    def passed(self, argument: Any) -> Iterator[Any]:
        is_sequence = isinstance(self.sample, Sequence)
        if type(argument) is not type(self.sample) or (
            is_sequence and len(argument) != len(self.parts)
        ):
            raise _refused(self.name, f"must be a {kind_of(self.sample)} like that of the compile")
        for key, part in self.parts.items():
            yield from part.passed(argument[key] if is_sequence else getattr(argument, key))


def parameter_for(name: str, annotation: object, sample: Any) -> Parameter:
    if is_constexpr(annotation) or sample is None:
        return _Constant(name, sample)
    if is_scalar(sample):
        if annotation is Tensor or str(annotation).endswith("Tensor"):
            _host_tensor(name, sample)
        declared, own = _declared_scalar(annotation), type(as_numeric(sample))
        # Python's `int` says no width, so a typed or a large sample keeps its own.
        is_loose = declared in (Int32, Float32) and (
            isinstance(sample, Numeric)
            or (declared is Int32 and isinstance(sample, numbers.Integral))
        )
        return _Scalar(
            name, own if declared is None or (is_loose and own is not Bool) else declared
        )
    if isinstance(sample, tuple | list):
        items = enumerate(sample)
        return _Structure(
            name, sample, {i: parameter_for(f"{name}_{i}", None, x) for i, x in items}
        )
    if dataclasses.is_dataclass(sample) and not isinstance(sample, Tensor | type):
        parts = {
            field.name: parameter_for(
                f"{name}_{field.name}", field.type, getattr(sample, field.name)
            )
            for field in dataclasses.fields(sample)
        }
        return _Structure(name, sample, parts)
    if not isinstance(sample, Tensor) and not hasattr(sample, "__dlpack__"):
        raise _refused(name, f"is a {kind_of(sample)}: annotate it as tla.Constexpr")
    tensor = _host_tensor(name, sample)
    return _Tensor(name, replace(tensor, memory=None, dynamic=set(tensor.dynamic)))
