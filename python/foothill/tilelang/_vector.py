"""The ops on tiles that the vector core runs."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from foothill.tla.errors import misuse
from foothill.tla.indices import known
from foothill.tla.numeric import Bool, Float, Index, Numeric, binary
from foothill.tla.trace import shared

from . import _scalars as scalars
from ._buffers import Region, allocate, common_extent, ins, is_region, paired, region
from ._lanes import lanes
from ._trace import statement


def _walk(source: Region, target: Region) -> dict[int, int]:
    """The target's axis for each long axis of the source, which is repeated along the others."""
    shift = len(target.sizes) - len(source.sizes)
    by_position = {axis: axis + shift for axis in source.long_axes}
    in_order = dict(zip(source.long_axes, target.long_axes, strict=False))
    is_complete = len(source.long_axes) == len(target.long_axes)
    for walk in [in_order] if is_complete else [by_position]:
        pairs = ((source.sizes[a], target.sizes[b]) for a, b in walk.items())
        if min(walk.values(), default=0) >= 0 and all(common_extent(*p) is not None for p in pairs):
            return walk
    raise misuse(f"{source} cannot be broadcast to {target}")


def _at(tile: Region, offsets: dict[int, Index]) -> list[Index]:
    return [start + offsets.get(axis, 0) for axis, start in enumerate(tile.starts)]


def map_elements(function: Callable[..., Any], sources: Sequence[Any], dst: Any) -> None:
    """Sets each element of `dst` to `function` of those of `sources`, which may be scalars."""
    statement("an op on tiles")
    target = region(dst)
    operands = [region(each) if is_region(each) else scalars.scalar(each) for each in sources]
    walks = [_walk(each, target) if isinstance(each, Region) else {} for each in operands]
    with lanes(target.sizes) as counters:
        elements = [
            each.buffer[_at(each, {a: counters[b] for a, b in walk.items()})]
            if isinstance(each, Region)
            else each
            for each, walk in zip(operands, walks, strict=True)
        ]
        target.buffer[_at(target, dict(enumerate(counters)))] = function(*elements)


def elementwise(function: Callable[..., Any], count: int) -> Callable[..., None]:
    """The op that takes `count` sources of the destination's type, and then the destination."""

    def op(*operands: Any) -> None:
        if len(operands) != count + 1:
            raise misuse(
                f"this takes {count} sources and a destination, not {len(operands)} operands"
            )
        *sources, target = operands
        element = region(target).element
        for source in map(region, filter(is_region, sources)):
            if source.element is not element:
                raise misuse(
                    f"{source} is {source.dtype}, but the result is {region(target).dtype}"
                )
        map_elements(lambda *xs: function(*map(element, xs)), sources, target)

    return op


def divide(a: Numeric, b: Numeric) -> Numeric:
    """Integers round toward zero."""
    if isinstance(a, Float):
        return a / b
    return type(a)(scalars.select((a < 0) ^ (b < 0), -(abs(a) // abs(b)), abs(a) // abs(b)))


def power(a: Numeric, b: Numeric) -> Numeric:
    if isinstance(a, Float):
        return a**b
    return type(a)(shared(f"math.ipowi {a.ir()}, {b.ir().typed}", a.mlir))


def invert(x: Numeric) -> Numeric:
    """Of a float too, it inverts the bits."""
    if isinstance(x, Float):
        return (~x.bitcast(scalars.dtype_of(f"int{x.width}"))).bitcast(type(x))
    return ~x


def vexp2(src: Any, dst: Any, scratch: Any = None) -> None:
    elementwise(lambda x: scalars.exp(x * math.log(2)), 1)(src, dst)


def vlog2(src: Any, dst: Any, scratch: Any = None) -> None:
    elementwise(scalars.function_of_floats("log2"), 1)(src, dst)


def vclamp(src: Any, dst: Any, min_val: Any, max_val: Any) -> None:
    elementwise(scalars.clamp, 3)(src, min_val, max_val, dst)


def vbrc(src: Any, dst: Any) -> None:
    elementwise(lambda x: x, 1)(src, dst)


def fill(buffer: Any, value: Any) -> None:
    vbrc(scalars.scalar(value), buffer)


def clear(buffer: Any) -> None:
    vbrc(0, buffer)


def vcmp(A: Any, B: Any, C: Any, cmp_mod: str) -> None:
    if cmp_mod not in ("eq", "ne", "lt", "le", "gt", "ge") or region(C).element is not Bool:
        raise misuse("T.vcmp takes eq, ne, lt, le, gt or ge, and its result is a tile of bool")
    map_elements(lambda a, b: binary(cmp_mod, a, b), [A, B], C)


def vselect(Cond: Any, A: Any, B: Any, Out: Any) -> None:
    map_elements(scalars.select, [Cond, A, B], Out)


def arange(dst: Any, strides: Sequence[Any], offset: Any = 0) -> None:
    target = region(dst)
    if len(strides) != len(target.sizes):
        raise misuse(f"{target} needs a stride for each axis")
    with lanes(target.sizes) as counters:
        value = sum((c * stride for c, stride in zip(counters, strides, strict=True)), offset)
        target.buffer[_at(target, dict(enumerate(counters)))] = value


def _apply(op: str, sources: Sequence[Region], target: Region, modes: str) -> None:
    """An op of HIVM, whose verifier checks the shapes."""
    operands = ins(*(each.read(each.axes) for each in sources))
    target.write(target.axes, lambda outs: f"hivm.hir.{op} {operands} {outs} {modes}")


def _axis(tile: Region, axis: int) -> int:
    if not -len(tile.sizes) <= axis < len(tile.sizes):
        raise misuse(f"{tile} has no axis {axis}")
    return axis % len(tile.sizes)


def vcast(src: Any, dst: Any, size: Any = None, round_mode: str = "rint") -> None:
    if round_mode not in ("rint", "round", "floor", "ceil", "trunc", "odd"):
        raise misuse(f"there is no rounding mode {round_mode!r}")
    source, source_axes, target, target_axes = paired(region(src, size), region(dst, size))
    types = source.element, target.element
    sign = "" if all(each.signed or each is Bool for each in types) else "cast = <cast_unsigned>"
    operand = ins(source.read(source_axes))
    modes = f"round_mode = <{round_mode}> {sign}"
    target.write(target_axes, lambda outs: f"hivm.hir.vcast {operand} {outs} {modes}")


_COMBINERS = {"sum": "add", "prod": "mul", "max": "max", "min": "min"}


def _scratch(like: Region, dtype: str) -> Region:
    bounds = [known(n) or whole for n, whole in zip(like.sizes, like.buffer.extents, strict=True)]
    return region(allocate("", bounds, dtype), like.sizes)


def reduce(
    src: Any, dst: Any, dims: Any, reduce_mode: str, size: Any = None, clear: bool = True
) -> None:
    source = region(src, size)
    axes = sorted(_axis(source, axis) for axis in ([dims] if isinstance(dims, int) else dims))
    kept = [1 if axis in axes else source.sizes[axis] for axis in source.axes]
    target = region(dst, None if size is None else kept)
    is_alike = len(kept) == len(target.sizes)
    if not is_alike or any(common_extent(*p) is None for p in zip(kept, target.sizes, strict=True)):
        raise misuse(f"{target} must have the shape of {source}, but extent 1 on axes {axes}")
    if reduce_mode in ("abssum", "absmax"):
        # TileLang leaves the magnitudes in the source.
        elementwise(abs, 1)(source, source)
        reduce_mode = reduce_mode.removeprefix("abs")
    if reduce_mode not in _COMBINERS:
        raise misuse(f"a reduction is abssum, absmax, {', '.join(_COMBINERS)}, not {reduce_mode!r}")
    target = target.resized(target.axes, kept)
    if source.element is not target.element:
        converted = _scratch(source, target.dtype)
        map_elements(lambda x: x, [source], converted)
        source = converted
    result = target if clear else _scratch(target, target.dtype)
    modes = f"unsigned_src = {str(not source.element.signed).lower()} reduce_dims = {axes}"
    _apply(f"vreduce <{reduce_mode}>", [source], result, modes)
    if not clear:
        map_elements(lambda a, b: binary(_COMBINERS[reduce_mode], a, b), [target, result], target)


def reduction(mode: str) -> Callable[..., None]:
    def op(buffer: Any, out: Any, dim: int = -1, size: Any = None, clear: bool = True) -> None:
        reduce(buffer, out, dim, mode, size, clear)

    return op


def cumsum(src: Any, dst: Any = None, dim: int = 0, reverse: bool = False) -> None:
    source = region(src)
    modes = f"cum_dims = [{_axis(source, dim)}] reverse = {str(bool(reverse)).lower()}"
    _apply("vcumsum", [source], source if dst is None else region(dst), modes)


def transpose(src: Any, dst: Any, permutation: Sequence[int]) -> None:
    _apply("vtranspose", [region(src)], region(dst), f"permutation = {list(permutation)}")


def flip(src: Any, dst: Any, axis: int) -> None:
    _apply("vflip", [region(src)], region(dst), f"flip_axis = {_axis(region(src), axis)}")
