"""A tensor: a pointer, a layout, and the coordinate at which it starts within that layout."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

from . import access
from .errors import RuntimeTensorError, kind_of, misuse
from .indices import known
from .layout import Layout, Tree, leaves, with_leaves
from .numeric import Numeric, Scalar
from .params import LoadParams, StoreParams
from .pointer import Pointer
from .registers import MaskSSA, VectorSSA


@dataclass(eq=False, repr=False)
class Tensor:
    #: That of the whole layout. A tile starts `coord` further on.
    ptr: Pointer
    layout: Layout
    coord: Tree

    @property
    def shape(self) -> Tree:
        return self.layout.shape

    @property
    def stride(self) -> Tree:
        return self.layout.stride

    @property
    def origin_shape(self) -> Tree:
        return self.layout.origin_shape

    @property
    def layout_tag(self) -> str:
        return self.layout.tag.value

    @property
    def dtype(self) -> str:
        return self.ptr.dtype.name

    @property
    def element_type(self) -> type[Numeric]:
        return self.ptr.dtype

    @property
    def addrspace(self) -> str:
        return self.ptr.memspace.name

    @property
    def data_ptr(self) -> int:
        if not isinstance(self.ptr.buffer, int):
            raise misuse("only a host tensor has a data_ptr: in a kernel, use .ptr")
        return self.ptr.buffer + int(self.ptr.offset) * self.ptr.dtype.bytes

    @property
    def start(self) -> Pointer:
        """Points at the first element."""
        return self.ptr + self.layout.offset_of(self.coord)

    def _static_leaves(self) -> list[int | None]:
        """Of the shape, the stride, the origin and the coordinate. None is known only later."""
        return [known(n) for n in leaves((self.shape, self.stride, self.origin_shape, self.coord))]

    def __str__(self) -> str:
        trees = (self.shape, self.stride, self.origin_shape, self.coord)
        shape, stride, origin, coord = (
            str(tree).replace(" ", "").replace("None", "?")[1:-1].rstrip(",")
            for tree in with_leaves(trees, self._static_leaves())
        )
        return (
            f"!tla.tensor<!tla.layout<!tla.shape<{shape}>, !tla.stride<{stride}>, "
            f"!tla.shape<{origin}>, {self.layout_tag}>, !tla.coord<{coord}>, "
            f"!tla.ptr<{self.dtype}, {self.addrspace}, {self.ptr.dtype.bytes}>>"
        )

    __repr__ = __str__

    def load(self, params: LoadParams | None = None) -> Any:
        """A register from the start of this tile in UB."""
        return access.load(self, params)

    def store(
        self,
        value: VectorSSA | MaskSSA,
        params: StoreParams | None = None,
        *,
        mask: MaskSSA | None = None,
    ) -> Any:
        """Without a mask, it writes no more lanes than the tile has elements."""
        return access.store(self, value, params, mask)

    def __getitem__(self, crd: Any) -> Numeric:
        return access.load_element(self, crd)

    def __setitem__(self, crd: Any, data: Scalar) -> None:
        access.store_element(self, crd, data)

    # Python would otherwise iterate by indexing, without end.
    __iter__ = None

    def mark_layout_dynamic(self, leading_dim: int | None = None) -> Self:
        raise RuntimeTensorError("only a host tensor can be marked dynamic")

    def mark_compact_shape_dynamic(
        self, mode: int, stride_order: tuple[int, ...] | None = None
    ) -> Self:
        raise RuntimeTensorError("only a host tensor can be marked dynamic")


def tensor_of(value: object, what: str) -> Tensor:
    if not isinstance(value, Tensor):
        raise misuse(f"{what} must be a tensor, not {kind_of(value)}")
    return value
