"""Shapes, strides and layouts. The same arithmetic serves the host's integers and device values."""

import enum
import math
from dataclasses import dataclass
from typing import Any, TypeAlias

from .chip import BLOCK_BYTES
from .errors import misuse
from .indices import as_index, ceil_div, known, round_up
from .numeric import DType, Index, Int64, Numeric, dtype_of

#: Extents, strides or coordinates: one for each axis, or for a fractal layout a pair for each.
Tree: TypeAlias = tuple[Any, ...]

FRACTAL_ROWS = 16


class LayoutTag(enum.StrEnum):
    RowMajor = "row_major"
    ColumnMajor = "column_major"
    VectorLayout = "vector_layout"
    zN = "zN"
    nZ = "nZ"
    zZ = "zZ"
    nN = "nN"
    L0Clayout = "L0Clayout"
    zNUnAlign = "zNUnAlign"

    @property
    def is_fractal(self) -> bool:
        return self not in (LayoutTag.RowMajor, LayoutTag.ColumnMajor, LayoutTag.VectorLayout)


def tag_of(tag: object) -> LayoutTag:
    if tag not in list(LayoutTag):
        raise misuse(f"expected a layout tag such as tla.arch.RowMajor, got {tag!r}")
    return LayoutTag(str(tag))


def leaves(tree: Any) -> list[Any]:
    return [leaf for part in tree for leaf in leaves(part)] if isinstance(tree, tuple) else [tree]


def with_leaves(tree: Tree, values: list[Any]) -> Tree:
    remaining = iter(values)

    def fill(part: Any) -> Any:
        return tuple(map(fill, part)) if isinstance(part, tuple) else next(remaining)

    return tuple(map(fill, tree))


def nesting(tree: Tree) -> Tree:
    return with_leaves(tree, [0] * len(leaves(tree)))


def as_tree(value: Any, what: str) -> Tree:
    def checked(part: Any) -> Any:
        is_group = isinstance(part, tuple | list) and len(part) > 0
        return tuple(map(checked, part)) if is_group else as_index(part, f"each part of {what}")

    tree = checked(value)
    return tree if isinstance(tree, tuple) else (tree,)


@dataclass(frozen=True)
class Layout:
    shape: Tree
    stride: Tree
    #: The extents of the data, which a padded or cropped layout does not fill.
    origin_shape: Tree
    tag: LayoutTag

    def offset_of(self, coord: Tree) -> Numeric:
        """In elements."""
        offset: Numeric = Int64(0)
        for position, extent, stride in zip(coord, self.shape, self.stride, strict=True):
            wide = Int64(position)
            if not isinstance(extent, tuple):
                offset += wide * stride
            elif self._is_even(extent, stride):
                offset += wide * stride[0]
            else:
                offset += wide % extent[0] * stride[0] + wide // extent[0] * stride[1]
        return offset

    def _is_even(self, extent: Tree, stride: Tree) -> bool:
        """Whether the blocks of an axis follow one another, so that one stride is enough."""
        if self.tag is LayoutTag.zNUnAlign:
            return stride is self.stride[0]
        size, inner, outer = map(known, (extent[0], *stride))
        return size is not None and inner is not None and size * inner == outer

    def transposed(self) -> "Layout":
        pairs = [("row_major", "column_major"), ("zN", "nZ"), ("zZ", "nN")]
        tags = {a: b for pair in pairs for a, b in (pair, pair[::-1])}
        tag = LayoutTag(tags[self.tag])
        return Layout(self.shape[::-1], self.stride[::-1], self.origin_shape[::-1], tag)


def block_elements(dtype: DType) -> int:
    return BLOCK_BYTES // dtype.bytes


def packed_layout(origin: Tree, dtype: DType, tag: LayoutTag, pad_rows: bool = False) -> Layout:
    """The usual layout of that kind. With `pad_rows`, plain rows start on multiples of 32 bytes."""
    ranks = {LayoutTag.RowMajor: (1, 2, 3), LayoutTag.VectorLayout: (1,)}.get(tag, (2,))
    if len(origin) not in ranks or len(leaves(origin)) != len(origin):
        allowed = " or ".join(map(str, ranks))
        raise misuse(f"the layout {tag} needs a flat shape of rank {allowed}, not {origin}")
    mirrored = {LayoutTag.ColumnMajor: "row_major", LayoutTag.nZ: "zN", LayoutTag.nN: "zZ"}
    if tag in mirrored:
        return packed_layout(origin[::-1], dtype, LayoutTag(mirrored[tag]), pad_rows).transposed()
    width = FRACTAL_ROWS if tag is LayoutTag.L0Clayout else block_elements(dtype)
    if not tag.is_fractal:
        extents = (*origin[:-1], round_up(origin[-1], width) if pad_rows else origin[-1])
        strides = tuple(math.prod(extents[axis + 1 :]) for axis in range(len(origin)))
        return Layout(origin, strides, origin, tag)

    rows, columns = origin
    down, across = ceil_div(rows, FRACTAL_ROWS), ceil_div(columns, width)
    fractal = FRACTAL_ROWS * width
    shape: Tree = ((FRACTAL_ROWS, down), (width, across))
    stride: Tree = ((width, fractal), (1, down * fractal))
    if tag is LayoutTag.zZ:
        stride = ((width, across * fractal), (1, fractal))
    elif tag is LayoutTag.zNUnAlign:
        shape = ((rows, 1), (width, across))
        stride = ((width, rows * width), (1, rows * width))
    return Layout(shape, stride, origin, tag)


def check_fractals(layout: Layout, dtype: DType) -> None:
    """The size of a fractal, and the order within it, follow from the tag and the element type."""
    if not layout.tag.is_fractal:
        return
    usual = packed_layout(layout.origin_shape, dtype, layout.tag)
    free_rows = layout.tag is LayoutTag.zNUnAlign
    for axis in (0, 1):
        given = (layout.stride[axis][0], layout.shape[axis][0])
        wanted = (usual.stride[axis][0], usual.shape[axis][0])
        pairs = list(zip(given, wanted, strict=True))[: 1 if free_rows and axis == 0 else 2]
        if any(known(ours) not in (None, theirs) for ours, theirs in pairs):
            raise misuse(
                f"shape {layout.shape} and stride {layout.stride} are not a {layout.tag} layout of "
                f"{dtype.name}, such as shape {usual.shape} and stride {usual.stride}"
            )


def _components(components: tuple[Any, ...], what: str) -> Tree:
    if not components:
        raise misuse(f"{what} needs at least one component")
    return as_tree(components, what)


def make_shape(*components: Any) -> Tree:
    return _components(components, "a shape")


def make_stride(*components: Any) -> Tree:
    return _components(components, "a stride")


def make_coord(*components: Any) -> Tree:
    return _components(components, "a coordinate")


def make_layout(
    shape: Any, stride: Any, *, origin_shape: Any = None, layoutTag: LayoutTag | None = None
) -> Layout:
    tag = tag_of(layoutTag or LayoutTag.RowMajor)
    shape, stride = as_tree(shape, "a shape"), as_tree(stride, "a stride")
    if nesting(shape) != nesting(stride):
        raise misuse(f"the stride {stride} does not have the structure of the shape {shape}")
    if nesting(shape) != (((0, 0), (0, 0)) if tag.is_fractal else (0,) * len(shape)):
        form = "nested as ((m0, m1), (n0, n1))" if tag.is_fractal else "flat"
        raise misuse(f"the shape of a {tag} layout must be {form}, not {shape}")
    whole: list[Index] = [math.prod(leaves(axis)) for axis in shape]
    origin = as_tree(whole if origin_shape is None else origin_shape, "origin_shape")
    if nesting(origin) != (0,) * len(shape):
        raise misuse(f"origin_shape must be flat and of rank {len(shape)}, not {origin}")
    if any((known(extent) or 0) < 0 for extent in leaves((shape, origin))):
        raise misuse(f"the shape {shape} or its origin {origin} has a negative extent")
    return Layout(shape, stride, origin, tag)


def make_layout_with_tag(shape: Any, dtype: Any, layoutTag: LayoutTag | None = None) -> Layout:
    tag = tag_of(layoutTag or LayoutTag.RowMajor)
    return packed_layout(as_tree(shape, "a shape"), dtype_of(dtype), tag, pad_rows=True)
