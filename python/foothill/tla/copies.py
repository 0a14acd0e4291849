"""`tla.copy`, on every path between two memories."""

import contextlib
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from . import matrix, mutexes
from .chip import AddressSpace
from .errors import kind_of, misuse, unsupported
from .flow import only_if
from .indices import ceil_div, known
from .ir import Core, Value
from .layout import FRACTAL_ROWS, LayoutTag, Tree, block_elements
from .numeric import Index, Numeric
from .params import AtomicMode, CopyL0C2DstParams, CopyParams, CopyUbToGmParams
from .sync import Pipe
from .tensor import Tensor, tensor_of
from .trace import effect, on_core


@dataclass(frozen=True)
class _Path:
    core: Core
    pipe: Pipe
    #: Each is the source's layout, then the destination's.
    layouts: str
    #: Whose `origin_shape` says how much is copied.
    sized_by_source: bool


_PATHS = {
    "gm l1": _Path(
        Core.CUBE, Pipe.MTE2, "RowMajor zN, ColumnMajor nZ, RowMajor zNUnAlign, zN zN, nZ nZ, "
        "zNUnAlign zNUnAlign", True,
    ),
    "l1 l0a": _Path(Core.CUBE, Pipe.MTE1, "zN zN, nZ zN, zNUnAlign zN", False),
    "l1 l0b": _Path(Core.CUBE, Pipe.MTE1, "zN nZ, nZ nZ, zNUnAlign nZ", False),
    "l1 ub": _Path(Core.CUBE, Pipe.MTE1, "zN RowMajor, zN zN", False),
    "l0c gm": _Path(Core.CUBE, Pipe.FIX, "L0Clayout RowMajor, L0Clayout ColumnMajor", False),
    "l0c l1": _Path(Core.CUBE, Pipe.FIX, "L0Clayout zN", False),
    "l0c ub": _Path(Core.CUBE, Pipe.FIX, "L0Clayout RowMajor, L0Clayout ColumnMajor", False),
    "gm ub": _Path(Core.VECTOR, Pipe.MTE2, "RowMajor RowMajor", True),
    "ub gm": _Path(Core.VECTOR, Pipe.MTE3, "RowMajor RowMajor", False),
    "ub ub": _Path(Core.VECTOR, Pipe.VECTOR, "RowMajor RowMajor, RowMajor ColumnMajor", True),
    "ub l1": _Path(Core.VECTOR, Pipe.MTE3, "RowMajor zN, zN zN, zNUnAlign zN", True),
}  # fmt: skip


def _path(dst: Tensor, src: Tensor) -> _Path:
    path = _PATHS.get(f"{src.addrspace} {dst.addrspace}")
    route = f"tla.copy from {src.addrspace} to {dst.addrspace}"
    if path is None:
        raise unsupported(f"there is no path for {route}")
    on_core(route, path.core)
    pair = f"{src.layout.tag.name} {dst.layout.tag.name}"
    if pair.replace("VectorLayout", "RowMajor") not in path.layouts.split(", "):
        allowed = ", ".join(each.replace(" ", " to ") for each in path.layouts.split(", "))
        raise unsupported(f"{route} takes {allowed}, not {pair.replace(' ', ' to ')}")
    return path


@dataclass(frozen=True)
class _Axis:
    """How a tensor lays out one axis: evenly by `stride`, or in blocks that are `jump` apart."""

    stride: Index
    block: int | None = None
    jump: Index = 0
    #: The memory reaches at least to the next multiple of this.
    padding: int = 1


def _axes(tensor: Tensor, rank: int) -> list[_Axis]:
    tag = tensor.layout.tag
    if not tag.is_fractal:
        return [_Axis(0)] * (rank - len(tensor.stride)) + [_Axis(step) for step in tensor.stride]
    matrix.require_whole_fractals(tensor)
    even, blocked = tensor.stride[:: -1 if tag is LayoutTag.nZ else 1]
    block = block_elements(tensor.ptr.dtype)
    axes = [
        _Axis(even[0], padding=1 if tag is LayoutTag.zNUnAlign else FRACTAL_ROWS),
        _Axis(1, block, blocked[1], block),
    ]
    return axes[:: -1 if tag is LayoutTag.nZ else 1]


def _pieces(extent: Index, sides: tuple[_Axis, _Axis]) -> list[tuple[Index, tuple[Index, ...]]]:
    """Of each part of an axis that one transfer can take: its start, and its extents."""
    block = sides[0].block or sides[1].block
    if block is None:
        return [(0, (extent,))]
    if all(side.padding % block == 0 for side in sides):
        return [(0, (ceil_div(extent, block), block))]
    whole = extent // block
    return [(0, (whole, block)), (whole * block, (1, extent - whole * block))]


def _view(tensor: Tensor, axes: list[_Axis], pieces: Any, block: int) -> Value:
    start, outer, inner = tensor.start, [], []
    for axis, (first, extents) in zip(axes, pieces, strict=True):
        start += first // block * axis.jump if axis.block else first * axis.stride
        inner.append((extents[-1], axis.stride))
        if len(extents) == 2:
            outer.append((extents[0], axis.jump if axis.block else block * axis.stride))
    return start.view(outer + inner)


@contextlib.contextmanager
def _unless_empty(extents: list[Index], is_part: bool) -> Iterator[None]:
    """A part that may be empty should not cost a transfer."""
    condition: Any = True
    for extent in extents if is_part else ():
        condition = condition & (extent > 0) if known(extent) is None else condition
    with only_if(condition) if isinstance(condition, Numeric) else contextlib.nullcontext():
        yield


def _move(op: str, dst: Tensor, src: Tensor, extents: Tree, suffix: str = "") -> None:
    """Copies between any two layouts, as views of equal shape."""
    rank, block = len(extents), block_elements(src.ptr.dtype)
    sides = _axes(src, rank), _axes(dst, rank)
    if dst.layout.tag is LayoutTag.nZ:
        # The destination's contiguous axis goes last.
        sides, extents = (sides[0][::-1], sides[1][::-1]), extents[::-1]
    choices = [_pieces(n, pair) for n, pair in zip(extents, zip(*sides, strict=True), strict=True)]
    is_split = any(len(choice) > 1 for choice in choices)
    for pieces in itertools.product(*choices):
        sizes = [size for _, part in pieces for size in part]
        if 0 not in map(known, sizes):
            with _unless_empty(sizes, is_split):
                source = _view(src, sides[0], pieces, block)
                target = _view(dst, sides[1], pieces, block)
                effect(f"hivm.hir.{op} ins({source.typed}) outs({target.typed}){suffix}")


def _extents(dst: Tensor, src: Tensor, path: _Path) -> Tree:
    rank = max(len(dst.coord), len(src.coord))
    ruler, other = (src, dst) if path.sized_by_source else (dst, src)
    extents, room = ((1,) * (rank - len(t.coord)) + t.origin_shape for t in (ruler, other))
    for extent, given in zip(extents[: rank - len(other.coord)], room, strict=False):
        if known(extent) not in (None, 0, given):
            raise misuse(
                f"cannot copy between the shapes {src.origin_shape} and {dst.origin_shape}"
            )
    if rank != 2 and (src.layout.tag.is_fractal or dst.layout.tag.is_fractal):
        raise unsupported("a copy to or from fractals takes one matrix, not a batch")
    return extents


def _params(params: CopyParams | None, kind: type[Any] | None) -> Any:
    if params is not None and not (kind and isinstance(params, kind)):
        wanted = f"a {kind.__name__}" if kind else "no params"
        raise misuse(f"on this path tla.copy takes {wanted}, not {kind_of(params)}")
    return params or (kind and kind())


def copy(dst: Tensor, src: Tensor, params: CopyParams | None = None, *, scale: None = None) -> None:
    """Between GM and the chip, the `origin_shape` of the tile in GM says how much is copied."""
    path = _path(tensor_of(dst, "'dst'"), tensor_of(src, "'src'"))
    if scale is not None:
        raise unsupported("microscaling (scale=) is not modelled")
    extents = _extents(dst, src, path)
    if src.ptr.memspace is AddressSpace.l0c:
        return matrix.fixpipe(dst, src, extents, _params(params, CopyL0C2DstParams))
    if src.dtype != dst.dtype:
        raise misuse(f"tla.copy cannot convert {src.dtype} to {dst.dtype} on this path")
    stores = dst.ptr.memspace is AddressSpace.gm
    params = _params(params, CopyUbToGmParams if stores else None)
    with mutexes.instruction(path.pipe, [src.ptr, dst.ptr]):
        if isinstance(params, CopyUbToGmParams):
            adds = AtomicMode(params.atomic_mode) is AtomicMode.ADD
            _move("store", dst, src, extents, " atomic = <add>" if adds else "")
        elif src.ptr.memspace is not AddressSpace.gm:
            _move("copy", dst, src, extents)
        elif dst.layout.tag.is_fractal and not src.layout.tag.is_fractal:
            order = -1 if dst.layout.tag is LayoutTag.nZ else 1
            source = src.start.view(list(zip(extents, src.stride, strict=True))[::order])
            target = matrix.fractals(dst, extents)
            effect(f"hivm.hir.nd2nz {{dst_continuous}} ins({source.typed}) outs({target.typed})")
        else:
            _move("load", dst, src, extents)
