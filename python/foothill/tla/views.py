"""Makes tensors from pointers, and tiles from tensors."""

from dataclasses import replace
from typing import Any

from .chip import AddressSpace
from .errors import kind_of, misuse
from .indices import known, maximum, minimum
from .layout import Layout, LayoutTag, Tree, as_tree, check_fractals, nesting, packed_layout, tag_of
from .numeric import DType
from .pointer import Pointer, pointer_of, recast_ptr
from .runtime import host_tensor
from .tensor import Tensor, tensor_of
from .trace import current, is_tracing


def _flat(tree: Any, rank: int, what: str) -> Tree:
    result = as_tree(tree, what)
    if nesting(result) != (0,) * rank:
        raise misuse(f"{what} must be flat and of the tensor's rank {rank}, not {result}")
    return result


def make_tensor(ptr: Pointer, layout: Layout, coord: Any = None) -> Tensor:
    pointer_of(ptr, "tla.make_tensor")
    if not isinstance(layout, Layout):
        raise misuse(f"tla.make_tensor needs the result of tla.make_layout, not {kind_of(layout)}")
    if not is_tracing():
        return host_tensor(ptr, layout, coord)
    check_fractals(layout, ptr.dtype)
    rank = len(layout.shape)
    return Tensor(ptr, layout, (0,) * rank if coord is None else _flat(coord, rank, "coord"))


def _usual_tag(space: AddressSpace, like: LayoutTag) -> LayoutTag:
    if space is AddressSpace.l1:
        return {LayoutTag.RowMajor: LayoutTag.zN, LayoutTag.ColumnMajor: LayoutTag.nZ}.get(
            like, like
        )
    return {
        AddressSpace.l0a: LayoutTag.zN,
        AddressSpace.l0b: LayoutTag.nZ,
        AddressSpace.l0c: LayoutTag.L0Clayout,
    }.get(space, LayoutTag.RowMajor if like is LayoutTag.L0Clayout else like)


def make_tensor_like(
    ptr: Pointer, like: Tensor, layoutTag: LayoutTag | None = None, dst_dtype: DType | None = None
) -> Tensor:
    """A tensor on the chip with the extents of `like`. Plain rows are padded to 32 bytes."""
    current("tla.make_tensor_like")
    if not pointer_of(ptr, "tla.make_tensor_like").memspace.on_chip:
        raise misuse("tla.make_tensor_like needs a pointer to memory on the chip")
    origin = tensor_of(like, "'like'").origin_shape
    pointer = ptr if dst_dtype is None else recast_ptr(ptr, dtype=dst_dtype)
    tag = _usual_tag(ptr.memspace, like.layout.tag) if layoutTag is None else tag_of(layoutTag)
    layout = packed_layout(origin, pointer.dtype, tag, pad_rows=True)
    return Tensor(pointer, layout, (0,) * len(origin))


def get_tile(tensor: Tensor, coord: Any, shape: Any) -> Tensor:
    """The tile that starts `coord` elements in. Its origin is what the tensor has left of it."""
    current("a tile")
    rank = len(tensor_of(tensor, "the source of a tile").coord)
    first, extents = _flat(coord, rank, "a tile's coord"), _flat(shape, rank, "a tile's shape")
    if any((known(extent) or 0) < 0 for extent in extents):
        raise misuse(f"a tile's shape {extents} has a negative extent")
    origin = tuple(
        maximum(minimum(extent, whole - start), 0)
        for extent, whole, start in zip(extents, tensor.origin_shape, first, strict=True)
    )
    if tensor.layout.tag.is_fractal:
        extents = packed_layout(extents, tensor.ptr.dtype, tensor.layout.tag).shape
    layout = replace(tensor.layout, shape=extents, origin_shape=origin)
    return Tensor(
        tensor.ptr, layout, tuple(a + b for a, b in zip(tensor.coord, first, strict=True))
    )


def tile_view(source: Tensor, shape: Any, coord: Any) -> Tensor:
    """As `get_tile`, but `coord` counts tiles."""
    rank = len(tensor_of(source, "the source of tla.tile_view").coord)
    extents, place = _flat(shape, rank, "a tile's shape"), _flat(coord, rank, "a tile's coord")
    return get_tile(source, tuple(i * n for i, n in zip(place, extents, strict=True)), extents)
