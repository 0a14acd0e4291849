"""Copies between memories, and the product on the cube core."""

from collections.abc import Sequence
from typing import Any

from foothill.tla.errors import misuse
from foothill.tla.indices import index_value, known
from foothill.tla.ir import Value
from foothill.tla.numeric import Bool
from foothill.tla.trace import effect

from . import _scalars as scalars
from ._buffers import Buffer, Region, common_extent, ins, is_region, paired, region
from ._trace import active, statement
from ._vector import map_elements


def _regions(src: Any, dst: Any, size: Sequence[Any] | None) -> tuple[Region, Region]:
    """An element, or a whole buffer that faces a slice, takes its extents from the other side."""
    statement("a copy")
    if size and any(isinstance(side, Region) for side in (src, dst)):
        raise misuse("give either slices or a size")
    if not size and not is_region(src) and not is_region(dst):
        raise misuse("a copy between two elements needs a size")

    def sized(side: Any, other: Any) -> Region:
        if size or not is_region(other):
            return region(side, size or None)
        facing = region(other).sizes
        fits = isinstance(other, Region) and len(facing) == len(region(side).sizes)
        return region(side, facing if fits or not isinstance(side, Buffer) else None)

    return sized(src, dst), sized(dst, src)


def _matrix_axes(tile: Region) -> list[int]:
    """Its long axes, and as many of the last ones as make two."""
    others = [axis for axis in reversed(tile.axes) if axis not in tile.long_axes]
    axes = sorted(tile.long_axes + others[: max(2 - len(tile.long_axes), 0)])
    if len(axes) != 2:
        raise misuse(f"{tile} is not a matrix")
    return axes


def _matrices(source: Region, target: Region) -> str:
    source, _, target, _ = paired(source, target)
    views = [tile.view(_matrix_axes(tile)) for tile in (source, target)]
    return f"{ins(views[0])} outs({views[1].typed})"


_CONVERSIONS = {("f32", "f16"): "F322F16", ("f32", "bf16"): "F322BF16", ("i32", "i8"): "S322I8"}


def _fixpipe(source: Region, target: Region, attributes: list[str]) -> None:
    types = source.element.name, target.element.name
    if types in _CONVERSIONS:
        attributes.append(f"pre_quant = #hivm.fixpipe_pre_quant_mode<{_CONVERSIONS[types]}>")
    elif source.element is not target.element:
        raise misuse(f"a store from L0C cannot convert {source.dtype} to {target.dtype}")
    effect(f"hivm.hir.fixpipe {{{', '.join(attributes)}}} {_matrices(source, target)}")


def _copy(source: Region, target: Region) -> None:
    if source.buffer.space == "cc":
        return _fixpipe(source, target, ["enable_nz2nd"])
    converts = source.element is not target.element
    if converts and not active().on_tensors:
        raise misuse(f"in expert mode a copy cannot convert {source.dtype} to {target.dtype}")
    if (source.buffer.space, target.buffer.space) == ("gm", "cbuf"):
        effect(f"hivm.hir.nd2nz {{dst_continuous}} {_matrices(source, target)}")
        return
    source, source_axes, target, target_axes = paired(source, target)
    if converts:
        map_elements(lambda x: x, [source], target)
    else:
        target.assign(target_axes, source.read(source_axes))


def copy(src: Any, dst: Any, coalesced_width: Any = None, size: Any = None) -> None:
    _copy(*_regions(src, dst, size))


def load_nd2nz(src: Any, dst: Any, size: Any = None) -> None:
    _copy(*_regions(src, dst, size))


def store_fixpipe(
    src: Any,
    dst: Any,
    size: Any = None,
    enable_nz2nd: bool = False,
    channel_split: bool = False,
    pre_relu_mode: str = "",
) -> None:
    source, target = _regions(src, dst, size)
    if not enable_nz2nd or channel_split or pre_relu_mode not in ("", "relu"):
        raise misuse(
            "T.store_fixpipe needs enable_nz2nd, no channel_split, and at most a plain relu"
        )
    if active().on_tensors:
        raise misuse("T.store_fixpipe is for expert mode: use T.copy")
    relu = ["pre_relu = #hivm.fixpipe_pre_relu_mode<NORMAL_RELU>"] if pre_relu_mode else []
    _fixpipe(source, target, ["enable_nz2nd", *relu])


def atomic_add(dst: Any, src: Any, size: Any = None) -> None:
    source, source_axes, target, target_axes = paired(*_regions(src, dst, size))
    if target.buffer.space != "gm" or source.element is not target.element:
        raise misuse("T.atomic_add adds a tile to a part of an argument that has its type")
    operands = f"{ins(source.read(source_axes))} outs({target.view(target_axes).typed})"
    effect(f"hivm.hir.store {operands} atomic = <add>")


def _factor(tile: Region) -> tuple[Region, list[int]]:
    """On buffers the product has extents of its own, so it can take the whole matrix."""
    axes = _matrix_axes(tile)
    if active().on_tensors or any(known(tile.starts[axis]) != 0 for axis in axes):
        return tile, axes
    return tile.resized(axes, [tile.buffer.extents[axis] for axis in axes]), axes


def gemm(
    A: Any,
    B: Any,
    C: Any,
    size: Sequence[Any] | None = None,
    initC: Any = False,
    a_transpose: bool = False,
    b_transpose: bool = False,
) -> None:
    statement("T.gemm")
    if size is not None and len(size) != 3:
        raise misuse("the size of T.gemm is [m, k, n]")
    a_order, b_order = (-1 if a_transpose else 1), (-1 if b_transpose else 1)
    a = region(A, size and size[:2][::a_order])
    b = region(B, size and size[1:][::b_order])
    c = region(C, size and size[::2])
    (m, k), (terms, n) = a.shape(_matrix_axes(a))[::a_order], b.shape(_matrix_axes(b))[::b_order]
    pairs = zip((k, m, n), (terms, *c.shape(_matrix_axes(c))), strict=True)
    if any(common_extent(*pair) is None for pair in pairs):
        raise misuse(f"the product of {a} and {b} does not have the shape of {c}")
    operands: list[Value] = [tile.read(axes) for tile, axes in map(_factor, (a, b))]
    operands += [Bool(scalars.scalar(initC)).ir(), *map(index_value, (m, k, n))]
    flags = ", ".join(["a_transpose"] * bool(a_transpose) + ["b_transpose"] * bool(b_transpose))
    target, axes = _factor(c)
    target.write(
        axes,
        lambda outs: f"hivm.hir.mmadL1 {{{flags}}} {ins(*operands)} {outs}",
        accumulates=scalars.truth(initC) is not True,
    )
