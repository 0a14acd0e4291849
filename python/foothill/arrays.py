"""Tensors of any framework as addresses, and back. Nothing here copies or imports a framework."""

import math
import sys
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from foothill import _core
from foothill.errors import ArgumentError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# Our name: that of NumPy, ml_dtypes and PyTorch, DLPack's code, and the size in bytes.
_TYPES = {
    "i1": ("bool", 6, 1),
    **{f"i{8 * size}": (f"int{8 * size}", 0, size) for size in (1, 2, 4, 8)},
    **{f"u{8 * size}": (f"uint{8 * size}", 1, size) for size in (1, 2, 4, 8)},
    **{f"f{8 * size}": (f"float{8 * size}", 2, size) for size in (2, 4, 8)},
    "bf16": ("bfloat16", 4, 2),
    "f8e4m3": ("float8_e4m3fn", 10, 1),
    "f8e5m2": ("float8_e5m2", 12, 1),
}
_BY_FRAMEWORK_NAME = {theirs: ours for ours, (theirs, _, _) in _TYPES.items()}
_BY_DLPACK = {(code, 8 * size, 1): ours for ours, (_, code, size) in _TYPES.items()}

_DLPACK_CPU = 1
DLPACK_NPU = 12
"""DLPack's device type for extensions, which is how an `npu` tensor shows."""


@dataclass(frozen=True)
class ArrayView:
    """Strided elements in the host's memory. Kernels take one wherever they take a tensor."""

    address: int
    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    """In elements."""
    on_npu: bool = False
    writable: bool = True
    owner: object = field(default=None, repr=False, compare=False)
    """Keeps the memory alive."""

    @property
    def itemsize(self) -> int:
        return _TYPES[self.dtype][2]

    @property
    def is_dense(self) -> bool:
        """Whether it is row-major with no gaps."""
        return 0 in self.shape or all(
            size == 1 or stride == math.prod(self.shape[axis + 1 :])
            for axis, (size, stride) in enumerate(zip(self.shape, self.strides, strict=True))
        )

    def flat(self) -> "ArrayView":
        """All that lies from its first element to its last, as one row."""
        if 0 in self.shape:
            return replace(self, shape=(0,), strides=(1,))
        reaches = [(n - 1) * stride for n, stride in zip(self.shape, self.strides, strict=True)]
        if min(reaches, default=0) < 0:
            raise ArgumentError("a tensor with a negative stride cannot be passed by its address")
        return replace(self, shape=(sum(reaches) + 1,), strides=(1,))

    def numpy(self) -> "NDArray[Any]":
        """An array on the same bytes."""
        import numpy as np

        return np.asarray(_ArrayInterface(self)).view(numpy_dtype(self.dtype))


class _ArrayInterface:
    def __init__(self, view: ArrayView) -> None:
        self.view = view
        self.__array_interface__ = {
            "version": 3,
            "typestr": f"=u{view.itemsize}",
            "shape": view.shape,
            "strides": tuple(stride * view.itemsize for stride in view.strides),
            # An empty tensor may have no address, and NumPy insists on one.
            "data": (view.address or view.itemsize, not view.writable),
        }


def is_tensor(value: object) -> bool:
    return isinstance(value, ArrayView) or hasattr(value, "__dlpack__")


def view_of(tensor: Any) -> ArrayView:
    """The memory of a NumPy array or of anything with `__dlpack__`. Raises ArgumentError."""
    if isinstance(tensor, ArrayView):
        return tensor
    if is_instance(tensor, "numpy", "ndarray"):
        return _view_of_numpy(tensor)
    if not is_tensor(tensor):
        raise ArgumentError(f"a {type(tensor).__name__} is not a tensor: it has no __dlpack__")
    if is_instance(tensor, "torch", "Tensor"):
        tensor = tensor.detach().resolve_neg()
    try:
        imported = _core.Imported(_capsule_of(tensor))
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise ArgumentError(f"this tensor cannot be shared through DLPack: {error}") from error
    address, device, dtype, shape, strides = imported.describe()
    if device not in (_DLPACK_CPU, DLPACK_NPU):
        raise ArgumentError(f"this tensor is on DLPack device {device}, not in the host's memory")
    # The stand-in takes PyTorch's one extension device, so with it loaded no real one is.
    if device == DLPACK_NPU and "foothill.torch_npu" not in sys.modules:
        raise ArgumentError("this tensor is on a real device: move it to the CPU first")
    if dtype not in _BY_DLPACK:
        raise ArgumentError(f"no kernel takes elements of {getattr(tensor, 'dtype', dtype)}")
    on_npu = device == DLPACK_NPU
    return ArrayView(
        address,
        _BY_DLPACK[dtype],
        tuple(shape),
        tuple(strides),
        on_npu,
        imported.writable,
        imported,
    )


def _capsule_of(tensor: Any) -> object:
    try:
        return tensor.__dlpack__(max_version=(1, 1))
    except TypeError:
        return tensor.__dlpack__()


def is_instance(value: object, module: str, name: str) -> bool:
    """Of a framework's class, without importing the framework."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _view_of_numpy(array: "NDArray[Any]") -> ArrayView:
    """NumPy's own DLPack export refuses the types of ml_dtypes."""
    dtype = _BY_FRAMEWORK_NAME.get(array.dtype.name)
    if dtype is None or not array.dtype.isnative:
        raise ArgumentError(f"no kernel takes elements of {array.dtype}")
    if any(stride % array.itemsize for stride in array.strides):
        raise ArgumentError("the strides of this array are not whole elements")
    strides = tuple(stride // array.itemsize for stride in array.strides)
    address = array.__array_interface__["data"][0]
    return ArrayView(address, dtype, array.shape, strides, False, array.flags.writeable, array)


def dtype_named(name: str) -> str | None:
    """Our name for a type that NumPy or PyTorch calls so, such as "f32" for "float32"."""
    return _BY_FRAMEWORK_NAME.get(name)


def numpy_dtype(dtype: str) -> "np.dtype[Any]":
    import numpy as np

    name = _TYPES[dtype][0]
    if hasattr(np, name):
        return np.dtype(name)
    import ml_dtypes

    scalar: type[np.generic] = getattr(ml_dtypes, name)
    return np.dtype(scalar)


def tensor_like(example: Any, data: "NDArray[np.uint8]", dtype: str, shape: list[int]) -> Any:
    """These bytes as a tensor of the example's framework and device, or else of NumPy."""
    if is_instance(example, "torch", "Tensor"):
        torch = sys.modules["torch"]
        wanted = getattr(torch, _TYPES[dtype][0])
        if data.size == 0:
            return torch.empty(shape, dtype=wanted, device=example.device)
        tensor = torch.from_numpy(data).view(wanted).view(shape)
        if example.device.type == "cpu":
            return tensor
        from foothill.torch_npu._memory import on_npu

        return on_npu(tensor)
    array = data.view(numpy_dtype(dtype)).reshape(shape)
    if hasattr(example, "__array_namespace__"):
        return example.__array_namespace__().asarray(array)
    return array
