"""Triton-Ascend's extensions, as `triton.language.extra.cann.extension`."""

import enum
import functools
from collections.abc import Sequence
from typing import Any

import triton.language as tl
from triton.language import core
from triton.language.core import _unwrap_if_constexpr as plain

from foothill.settings import current_chip

PIPE = enum.Enum(  # type: ignore[misc]
    "PIPE", [f"PIPE_{name}" for name in ("S", "V", "M", "MTE1", "MTE2", "MTE3", "ALL", "FIX")]
)


def _call(semantic: Any, name: str, result: Any, *operands: Any, pure: bool = True) -> Any:
    builder = semantic.builder
    handles = [semantic.to_tensor(plain(operand)).handle for operand in operands]
    made = builder.create_extern_elementwise(
        "ascend", "", name, handles, result.to_ir(builder), pure
    )
    return core.tensor(made, result)


def _shape(sizes: Sequence[Any]) -> list[int]:
    return [plain(size) for size in sizes]


def _require_one_for_each_axis(tile: Any, **lists: Sequence[Any]) -> None:
    for name, values in lists.items():
        if len(values) != len(tile.shape):
            raise ValueError(f"a tile of {len(tile.shape)} axes was given {len(values)} {name}")


def _axis(tile: Any, dim: Any) -> int:
    axis, rank = -1 if plain(dim) is None else int(plain(dim)), len(tile.shape)
    if not -rank <= axis < rank:
        raise ValueError(f"a tile of {rank} axes has no axis {axis}")
    return axis % rank


@core.builtin
def extract_slice(ful: Any, offsets: Any, sizes: Any, strides: Any, _semantic: Any = None) -> Any:
    _require_one_for_each_axis(ful, offsets=offsets, sizes=sizes, strides=strides)
    result = tl.block_type(ful.type.scalar, _shape(sizes))
    return _call(_semantic, "extract_slice", result, ful, *offsets, *strides)


@core.builtin
def insert_slice(
    ful: Any, sub: Any, offsets: Any, sizes: Any, strides: Any, _semantic: Any = None
) -> Any:
    _require_one_for_each_axis(ful, offsets=offsets, sizes=sizes, strides=strides)
    if _shape(sizes) != _shape(sub.shape) or sub.dtype != ful.dtype:
        raise ValueError(f"a {sub.type} is not a slice of {_shape(sizes)} of a {ful.type}")
    return _call(_semantic, "insert_slice", ful.type, ful, sub, *offsets, *strides)


@core.builtin
def get_element(src: Any, indice: Any, _semantic: Any = None) -> Any:
    _require_one_for_each_axis(src, indices=indice)
    return _call(_semantic, "get_element", src.type.scalar, src, *indice)


@core.builtin
def flip(ptr: Any, dim: Any = -1, _semantic: Any = None) -> Any:
    return _call(_semantic, "flip", ptr.type, ptr, _axis(ptr, dim))


@core.builtin
def sort(ptr: Any, dim: Any = -1, descending: Any = False, _semantic: Any = None) -> Any:
    axis = _axis(ptr, dim)
    if axis != len(ptr.shape) - 1:
        raise ValueError("only the last axis can be sorted")
    if not ptr.dtype.is_int_unsigned():
        return _call(_semantic, "sort", ptr.type, ptr, axis, int(plain(descending)))
    # The IR has no signs. With the top bit flipped, signed order is unsigned order.
    top = _semantic.full([], 1 << (ptr.dtype.int_bitwidth - 1), ptr.dtype)
    ordered = _call(
        _semantic, "sort", ptr.type, _semantic.xor_(ptr, top), axis, int(plain(descending))
    )
    return _semantic.xor_(ordered, top)


@core.builtin
def cast(
    input: Any,
    dtype: Any,
    fp_downcast_rounding: Any = None,
    bitcast: Any = False,
    overflow_mode: Any = None,
    _semantic: Any = None,
) -> Any:
    """With `overflow_mode="saturate"`, an integer that does not fit becomes the nearest one."""
    value, dtype, mode = _semantic.to_tensor(plain(input)), plain(dtype), plain(overflow_mode)
    if mode not in (None, "trunc", "saturate"):
        raise ValueError(f"overflow_mode is {mode!r}, not 'trunc' or 'saturate'")
    if plain(bitcast):
        return _semantic.bitcast(value, dtype)
    source = value.dtype
    if mode == "saturate" and source.is_int() and dtype.is_int() and not dtype.is_bool():
        least = max(source.get_int_min_value(), dtype.get_int_min_value())
        most = min(source.get_int_max_value(), dtype.get_int_max_value())
        value = _semantic.maximum(value, _semantic.full([], least, source), core.PropagateNan.NONE)
        value = _semantic.minimum(value, _semantic.full([], most, source), core.PropagateNan.NONE)
    return _semantic.cast(value, dtype, plain(fp_downcast_rounding))


@core.builtin
def index_select_simd(
    src: Any,
    dim: Any,
    index: Any,
    src_shape: Any,
    src_offset: Any,
    read_shape: Any,
    _semantic: Any = None,
) -> Any:
    """The slices at `index` along `dim` of a row-major array, within a box on its other axes."""
    rank, s = len(src_shape), _semantic
    pointers, masks = src, []
    for axis in range(rank):
        is_indexed = axis == plain(dim)
        places = (
            index
            if is_indexed
            else s.add(s.arange(0, plain(read_shape[axis])), plain(src_offset[axis]), True)
        )
        places = s.reshape(
            places, [plain(places.numel) if other == axis else 1 for other in range(rank)], False
        )
        if not is_indexed:
            masks.append(s.less_than(places, plain(src_shape[axis])))
        for extent in list(src_shape)[axis + 1 :]:
            places = s.mul(places, plain(extent), True)
        pointers = s.add(pointers, places, True)
    mask = functools.reduce(s.and_, masks) if masks else None
    return s.load(pointers, mask, None, (), "", "", "", False)


@core.builtin
def sync_block_all(mode: Any, event_id: Any, _semantic: Any = None) -> None:
    """Waits for `all`, `all_cube` or `all_vector` cores of the grid, which must all be resident."""
    if plain(mode) not in ("all", "all_cube", "all_vector", "all_sub_vector"):
        raise ValueError(f"there is no mode {plain(mode)!r} of sync_block_all")
    _call(_semantic, f"sync_block_{plain(mode)}", tl.int32, event_id, pure=False)


@core.builtin
def sync_block_set(
    sender: Any,
    receiver: Any,
    event_id: Any,
    sender_pipe: Any = None,
    receiver_pipe: Any = None,
    _semantic: Any = None,
) -> None:
    """A program's cube and vector work keep its order: the compiler places flags of its own."""
    if {plain(sender), plain(receiver)} != {"cube", "vector"}:
        raise ValueError("a flag goes from 'cube' to 'vector', or the other way")


sync_block_wait = sync_block_set


@core.builtin
def sub_vec_id(_semantic: Any = None) -> Any:
    """In a kernel with `tl.dot`, each vector core of a block then runs all of the vector work."""
    return _call(_semantic, "sub_vec_id", tl.int64)


@core.builtin
def sub_vec_num(_semantic: Any = None) -> Any:
    chip = current_chip()
    return core.constexpr(chip.vector_cores // chip.cube_cores)


class scope:
    """Names the core for the ops in a `with` statement. The compiler goes by the ops themselves."""

    def __init__(self, core_mode: Any, _semantic: Any = None, **hints: Any) -> None:
        if plain(core_mode) not in ("cube", "vector"):
            raise ValueError(f"core_mode is {plain(core_mode)!r}, not 'cube' or 'vector'")

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        pass


@core.builtin
def compile_hint(ptr: Any, hint_name: Any, hint_val: Any = None, _semantic: Any = None) -> None:
    """Hints about layout and buffering are not needed. Those that change values are refused."""
    if plain(hint_name) in ("overflow_mode", "bitwise_mask"):
        raise NotImplementedError(f"the hint {plain(hint_name)!r} is not supported")


@core.builtin
def multibuffer(src: Any, size: Any, _semantic: Any = None) -> None:
    """The compiler gives every load in a loop two buffers where they fit."""


class parallel(tl.range):
    """A loop of independent iterations. The compiler finds work for both vector cores by itself."""

    def __init__(self, *bounds: Any, bind_sub_block: Any = False, **hints: Any) -> None:
        super().__init__(*bounds, **hints)


# A kernel may name a global class only if that is part of Triton's language.
for _class in (PIPE, parallel, scope):
    _class.__module__ = "triton.language.extra.cann.extension"


def __getattr__(name: str) -> Any:
    if name in ("atan2", "finitef", "isfinited"):
        from foothill.triton.cann import libdevice

        return getattr(libdevice, name)
    raise AttributeError(f"extension.{name} is not in Foothill's Triton back end")
