"""Host tensors: what a kernel is compiled for and launched on."""

import contextlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self

from foothill import arrays
from foothill.errors import ArgumentError

from .chip import AddressSpace, space_of
from .errors import RuntimeTensorError, TlaCoreAPIError
from .layout import (
    Layout,
    LayoutTag,
    Tree,
    as_tree,
    check_fractals,
    leaves,
    make_layout,
    nesting,
    packed_layout,
    tag_of,
)
from .numeric import DTYPES, DType, dtype_of
from .pointer import Pointer
from .tensor import Tensor

__all__ = ["RuntimeTensorError", "Tensor", "from_dlpack", "make_fake_tensor"]


@dataclass(eq=False, repr=False)
class HostTensor(Tensor):
    """Its attributes stay concrete when it is marked dynamic; its type, `str()`, shows the `?`."""

    #: The buffer from its first element on. A fake tensor has none.
    memory: arrays.ArrayView | None = None
    #: Positions among `_static_leaves`.
    dynamic: set[int] = field(default_factory=set)

    def _static_leaves(self) -> list[int | None]:
        return [None if i in self.dynamic else n for i, n in enumerate(super()._static_leaves())]

    def _mark(self, modes: list[int], strides: list[int]) -> Self:
        if any(self.coord):
            raise RuntimeTensorError("a tensor whose coord is not 0 cannot be marked dynamic")
        rank = len(leaves(self.shape))
        axes = (mode // 2 if self.layout.tag.is_fractal else mode for mode in modes)
        self.dynamic |= {*modes, *(rank + m for m in strides), *(2 * rank + a for a in axes)}
        return self

    def _mode(self, mode: object, what: str) -> int:
        rank = len(leaves(self.shape))
        if not isinstance(mode, int) or isinstance(mode, bool) or not 0 <= mode < rank:
            raise RuntimeTensorError(f"{what} must be from 0 to {rank - 1}, not {mode!r}")
        return mode

    def _outer_to_inner(self) -> list[int]:
        """Extents of 1 make strides equal, so the tag decides among those."""
        usual = {
            LayoutTag.ColumnMajor: [1, 0],
            LayoutTag.nZ: [1, 3, 2, 0],
            LayoutTag.zZ: [1, 3, 0, 2],
            LayoutTag.nN: [3, 1, 2, 0],
        }.get(self.layout.tag, [3, 1, 0, 2] if self.layout.tag.is_fractal else None)
        strides = leaves(self.stride)
        return sorted(usual or range(len(strides)), key=lambda mode: -strides[mode])

    def mark_layout_dynamic(self, leading_dim: int | None = None) -> Self:
        """Makes all extents dynamic, and all strides but that of `leading_dim` and those of 0."""
        strides = leaves(self.stride)
        if leading_dim is None:
            moving = [mode for mode in self._outer_to_inner() if strides[mode] != 0]
            leading_dim = moving[-1] if moving else 0
        if strides[self._mode(leading_dim, "leading_dim")] != 1:
            raise RuntimeTensorError(
                f"leading_dim {leading_dim} must have stride 1, but the strides are {self.stride}"
            )
        modes = list(range(len(strides)))
        return self._mark(modes, [m for m in modes if m != leading_dim and strides[m] != 0])

    def mark_compact_shape_dynamic(
        self, mode: int, stride_order: tuple[int, ...] | None = None
    ) -> Self:
        """Makes one extent dynamic, and the strides of the modes outside it."""
        order = self._outer_to_inner() if stride_order is None else list(stride_order)
        if sorted(order) != sorted(self._outer_to_inner()):
            raise RuntimeTensorError(f"stride_order {stride_order} is not an order of the modes")
        return self._mark([self._mode(mode, "mode")], order[: order.index(mode)])


@contextlib.contextmanager
def _as_tensor_error() -> Iterator[None]:
    try:
        yield
    except (TlaCoreAPIError, ArgumentError) as error:
        raise RuntimeTensorError(str(error)) from None


@dataclass
class _OnStream:
    """Adds the caller's `stream` to the request for a capsule."""

    source: Any
    stream: int | None

    def __dlpack__(self, **options: Any) -> Any:
        stream = {} if self.stream is None else {"stream": self.stream}
        return self.source.__dlpack__(**options, **stream)


def _npu_view(source: Any, stream: int | None) -> arrays.ArrayView:
    if not hasattr(source, "__dlpack__"):
        raise RuntimeTensorError(f"a {type(source).__name__} does not implement __dlpack__")
    # Asked first, since exporters on the CPU refuse a stream in words of their own.
    device = source.__dlpack_device__()[0] if hasattr(source, "__dlpack_device__") else None
    if device in (None, arrays.DLPACK_NPU):
        view = arrays.view_of(_OnStream(source, stream))
        if view.on_npu:
            return view
    raise RuntimeTensorError(
        "from_dlpack needs a buffer on an Ascend NPU device: CPU and NumPy buffers are not "
        'supported. Use device="npu" or .npu(), or make_fake_tensor to compile only'
    )


def _origin_of_fractals(view: arrays.ArrayView, dtype: DType, tag: LayoutTag) -> Tree:
    """Of a view whose four axes are those of the nested shape."""
    origin = math.prod(view.shape[:2]), math.prod(view.shape[2:])
    layout = packed_layout(origin, dtype, tag)
    axes = zip(view.shape, view.strides, leaves(layout.shape), leaves(layout.stride), strict=True)
    if any(size != extent or (size > 1 and step != stride) for size, step, extent, stride in axes):
        raise RuntimeTensorError(
            f"shape {view.shape} with strides {view.strides} is not the physical layout that "
            f"{tag} needs, which has shape {layout.shape} and stride {layout.stride}"
        )
    return origin


def _origin_of(view: arrays.ArrayView, dtype: DType, tag: LayoutTag) -> Tree:
    if tag.is_fractal and len(view.shape) == 4:
        return _origin_of_fractals(view, dtype, tag)
    if len(view.shape) not in (1, 2):
        raise RuntimeTensorError(f"a tensor of shape {view.shape} needs an origin_shape")
    by_columns = tag is LayoutTag.ColumnMajor
    if not view.is_dense:
        remedy = "tensor.permute(1, 0).contiguous()" if by_columns else "tensor.contiguous()"
        raise RuntimeTensorError(
            f"shape {view.shape} with strides {view.strides} is not the physical layout that "
            f"{tag} needs: pass {remedy}"
        )
    return view.shape[::-1] if by_columns else view.shape


def _element_type(view: arrays.ArrayView, override: DType | None) -> DType:
    if override is not None:
        if dtype_of(override).bytes != view.itemsize:
            raise RuntimeTensorError(f"element_type is not as wide as the tensor's {view.dtype}")
        return dtype_of(override)
    name = view.dtype.replace("e4m3", "e4m3fn")
    if name not in DTYPES:
        raise RuntimeTensorError(f"no kernel takes elements of {name}")
    return DTYPES[name]


def from_dlpack(
    tensor_dlpack: object,
    *,
    layout_tag: Any,
    origin_shape: Any | None = None,
    assumed_align: int | None = None,
    stream: int | None = -1,
    element_type: DType | None = None,
) -> Tensor:
    """A tensor on the memory of an `npu` tensor, which it keeps alive. Nothing is copied."""
    with _as_tensor_error():
        tag = tag_of(layout_tag)
        view = _npu_view(tensor_dlpack, stream)
        dtype = _element_type(view, element_type)
        origin = _origin_of(view, dtype, tag) if origin_shape is None else origin_shape
        origin = as_tree(origin, "origin_shape")
        layout = packed_layout(origin, dtype, tag)
        if min(origin) < 0:
            raise RuntimeTensorError(f"origin_shape {origin} has a negative extent")
        pointer = Pointer(dtype, AddressSpace.gm, view.address)
        return HostTensor(pointer, layout, (0,) * len(origin), view.flat())


def host_tensor(pointer: Pointer, layout: Layout, coord: Any) -> HostTensor:
    with _as_tensor_error():
        check_fractals(layout, pointer.dtype)
        zero = (0,) * len(layout.shape)
        start = zero if coord is None else as_tree(coord, "coord")
        if nesting(start) != zero:
            raise RuntimeTensorError(f"coord must be flat and of rank {len(zero)}, not {start}")
    if pointer.buffer != 0:
        raise RuntimeTensorError(
            "a bare address does not say how long its buffer is: use from_dlpack"
        )
    return HostTensor(pointer, layout, start)


def make_fake_tensor(
    dtype: Any,
    shape: Any,
    stride: Any,
    *,
    layout_tag: Any | None = None,
    addrspace: Any = AddressSpace.gm,
    origin_shape: Any | None = None,
    coord: Any | None = None,
    assumed_align: int | None = None,
) -> Tensor:
    """A tensor with no memory, to compile for. A `stride` of None is that of the packed layout."""
    with _as_tensor_error():
        dtype, tag = dtype_of(dtype), tag_of(layout_tag or LayoutTag.RowMajor)
        if stride is None:
            extents = tuple(math.prod(leaves(axis)) for axis in as_tree(shape, "shape"))
            stride = packed_layout(extents, dtype, tag).stride
        layout = make_layout(shape, stride, origin_shape=origin_shape, layoutTag=tag)
        return host_tensor(Pointer(dtype, space_of(addrspace), 0), layout, coord)
