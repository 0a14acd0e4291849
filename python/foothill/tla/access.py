"""Between memory and registers: vector loads and stores, gathers, and single elements."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from . import params as modes
from .chip import AddressSpace
from .errors import kind_of, misuse, unsupported
from .indices import as_index, index_value, known
from .ir import Core, Value
from .layout import as_tree, block_elements, leaves
from .numeric import Bool, Index, Int8, Integer, Numeric, Scalar, is_scalar
from .params import LoadDist, PostMode, StoreDist
from .pointer import Pointer
from .registers import MaskSSA, VectorSSA, first_lanes, lanes_of, mask_for, vector_of, vector_type
from .trace import compute, current, effect, in_function, observe

if TYPE_CHECKING:
    from .tensor import Tensor

_UNALIGNED = " {ave.unaligned_ub_access = #ave.unaligned_ub_access}"


def _place(pointer: Pointer, what: str, element: str | None = None) -> tuple[str, str]:
    """The indexed memref of a register's access, and its type."""
    trace = in_function(what)
    if pointer.memspace is not AddressSpace.ub:
        raise misuse(f"{what} needs a tile in ub, not in {pointer.memspace}: copy it there first")
    trace.touched.append(pointer)
    flat = pointer.flat(element)
    # On the chip, a memref of i1 counts bits.
    offset = pointer.offset * (8 * pointer.dtype.bytes if element == "i1" else 1)
    return f"{flat}[{index_value(offset)}]", flat.type


def _pattern(kind: Any, name: str, tile: Tensor) -> str:
    """The name that the IR gives a distribution."""
    if name not in list(kind):
        raise misuse(f"{name!r} is not a {kind.__name__}")
    pattern = name.upper().replace("UNPACK", "UNPK").replace("PACK", "PK")
    pattern = pattern.replace("FIRST_ELEMENT", "ONEPT")
    family, _, bits = pattern.partition("_B")
    wanted = bits and int(bits) // {"PK": 2, "PK4": 4}.get(family, 1)
    if wanted and wanted != tile.ptr.dtype.width:
        raise misuse(f"{kind(name).name} needs a tile of {wanted}-bit elements, not {tile.dtype}")
    return pattern


def _block_step(tile: Tensor, blocks: Any) -> Index:
    return as_index(blocks, "a stride in blocks") * block_elements(tile.ptr.dtype)


def _start(tile: Tensor, params: Any) -> Pointer:
    if _updates(params):
        return tile.start
    return tile.start + _block_step(tile, getattr(params, "repeat_stride", 0))


def _updates(params: Any) -> bool:
    return PostMode(getattr(params, "post_mode", "norm")) is PostMode.POST_MODE_UPDATE


def _following(tile: Tensor, params: Any) -> Tensor:
    if hasattr(params, "repeat_stride"):
        return replace(tile, ptr=tile.ptr + _block_step(tile, params.repeat_stride))
    if len(tile.coord) != 1:
        raise misuse("POST_MODE_UPDATE needs a tile of rank 1")
    step = as_index(params.post_update_stride, "post_update_stride")
    return replace(tile, ptr=tile.ptr + (tile.origin_shape[0] if known(step) == 0 else step))


def load(tile: Tensor, params: modes.LoadParams | None) -> Any:
    params = params or modes.NormalLoadParams()
    dtype = tile.ptr.dtype
    type = vector_type(dtype)
    if isinstance(params, modes.MaskLoadParams):
        _pattern(modes.MaskLoadDist, params.load_dist, tile)
        place, memref = _place(tile.start, "load", "i1")
        type = f"vector<{lanes_of(dtype)}xi1>"
        return MaskSSA(compute(f"ave.hir.vload <NORM> {place} : {memref} into {type}", type)[0])
    place, memref = _place(_start(tile, params), "load")
    if isinstance(params, modes.BlockLoadParams):
        step = index_value(_block_step(tile, params.block_stride))
        lanes = mask_for(lanes_of(dtype), None)
        text = f"ave.hir.load_with_stride {place}, {step}, {lanes} : {memref}, {lanes.type}"
        values = compute(f"{text} into {type}", type)
    elif isinstance(params, modes.NormalLoadParams):
        pattern = _pattern(LoadDist, params.load_dist, tile)
        types = [type] * (2 if pattern.startswith("DINTLV") else 1)
        text = f"ave.hir.vload <{pattern}> {place} : {memref} into {', '.join(types)}"
        values = compute(text, *types)
    elif isinstance(params, modes.UnalignLoadParams):
        values = compute(f"ave.hir.vload <NORM> {place}{_UNALIGNED} : {memref} into {type}", type)
    else:
        raise misuse(f"load takes LoadParams, not {kind_of(params)}")
    results: list[Any] = [VectorSSA(value, dtype) for value in values]
    if _updates(params):
        results.append(_following(tile, params))
    return results[0] if len(results) == 1 else tuple(results)


def _valid_elements(tile: Tensor) -> Index:
    """A tile that is one row of a matrix counts as that row."""
    is_row = all(known(extent) == 1 for extent in leaves(tile.shape[:-1]))
    return tile.origin_shape[-1] if is_row else math.prod(tile.origin_shape)


def _store_mask(tile: Tensor, value: MaskSSA) -> None:
    place, memref = _place(tile.start, "store", "i1")
    bits, lanes = mask_for(lanes_of(tile.ptr.dtype), value), mask_for(value.lanes, None)
    types = f"{memref}, {lanes.type}, {bits.type}"
    effect(f"ave.hir.masked_store <NORM_B8> {place}, {lanes}, {bits} : {types}")


def store(tile: Tensor, value: Any, params: modes.StoreParams | None, mask: MaskSSA | None) -> Any:
    if isinstance(params, modes.MaskStoreParams):
        if not isinstance(value, MaskSSA) or mask is not None:
            raise misuse("MaskStoreParams stores a mask, and takes no other mask")
        return _store_mask(tile, value)
    params = params or modes.NormalStoreParams()
    if not isinstance(params, modes.StoreParams):
        raise misuse(f"store takes StoreParams, not {kind_of(params)}")
    source = vector_of(value, "store")
    pattern = _pattern(StoreDist, getattr(params, "store_dist", "norm"), tile)
    spread = {"PK": 2, "PK4": 4}.get(pattern.partition("_")[0], 1)
    if spread == 1 and source.dtype is not tile.ptr.dtype:
        raise misuse(f"cannot store {source.dtype.name} in a tile of {tile.dtype}: use .to()")
    if pattern.startswith("ONEPT"):
        if mask is not None:
            raise misuse("a store of the first element takes no mask")
    elif mask is None:
        count = _valid_elements(tile) * (spread * tile.ptr.dtype.bytes // source.dtype.bytes)
        mask = None if (known(count) or 0) >= source.lanes else first_lanes(count, source.lanes)

    lanes = mask_for(source.lanes, mask)
    place, memref = _place(_start(tile, params), "store")
    rest = f"{lanes}, {source.value}{_UNALIGNED * isinstance(params, modes.UnalignStoreParams)}"
    rest += f" : {memref}, {lanes.type}, {source.value.type}"
    if isinstance(params, modes.BlockStoreParams):
        step = index_value(_block_step(tile, params.block_stride))
        effect(f"ave.hir.store_with_stride {place}, {step}, {rest}")
    else:
        pattern = f"NORM_B{source.dtype.width}" if pattern == "NORM" else pattern
        effect(f"ave.hir.masked_store <{pattern}> {place}, {rest}")
    return _following(tile, params) if _updates(params) else None


def gather(x: Any, y: VectorSSA, *, mask: MaskSSA | None = None) -> VectorSSA:
    """Lane i is the element `y[i]` places after the start of the tile `x` in UB."""
    indices = vector_of(y, "tla.gather")
    if isinstance(x, VectorSSA):
        raise unsupported("a gather from a register is not modelled: store it, and gather from UB")
    if not hasattr(x, "layout"):
        raise misuse(f"tla.gather needs a tile, not {kind_of(x)}")
    dtype = x.ptr.dtype
    if not issubclass(indices.dtype, Integer) or indices.lanes != lanes_of(dtype):
        raise unsupported(f"tla.gather of {dtype.name} needs {dtype.width}-bit integer indices")
    place, memref = _place(x.start, "tla.gather")
    lanes, type = mask_for(indices.lanes, mask), vector_type(dtype)
    types = f"{memref}, {indices.value.type}, {lanes.type} into {type}"
    text = f"ave.hir.vgather {place}[{indices.value}], {lanes} : {types}"
    return VectorSSA(compute(text, type)[0], dtype)


def _element(tensor: Tensor, crd: Any) -> tuple[Value, Value]:
    trace, space = current("a tensor's element"), tensor.ptr.memspace
    if space.on_chip and (space is not AddressSpace.ub or trace.core is not Core.VECTOR):
        raise misuse("elements can be read and written in gm, and in ub inside tla.vector()")
    if space.on_chip and trace.auto_sync and not trace.mode:
        raise unsupported("under auto_sync, the elements of ub are only for tla.vec.func()")
    index = as_tree(crd, "an index")
    if tensor.layout.tag.is_fractal or len(leaves(index)) != len(tensor.coord):
        raise misuse(f"indexing needs a plain layout and {len(tensor.coord)} indices")
    if trace.mode:
        trace.touched.append(tensor.ptr)
    pointer = tensor.start + tensor.layout.offset_of(index)
    flat = pointer.flat("i8" if tensor.ptr.dtype is Bool else None)
    return flat, index_value(pointer.offset)


def load_element(tensor: Tensor, crd: Any) -> Numeric:
    flat, offset = _element(tensor, crd)
    stored = Int8 if tensor.ptr.dtype is Bool else tensor.ptr.dtype
    value = observe(f"memref.load {flat}[{offset}] : {flat.type}", stored.mlir)
    return tensor.ptr.dtype(stored(value))


def store_element(tensor: Tensor, crd: Any, data: Scalar) -> None:
    dtype = tensor.ptr.dtype
    if not is_scalar(data) or (isinstance(data, Numeric) and type(data) is not dtype):
        raise misuse(f"cannot store {kind_of(data)} in a tensor of {dtype.name}: use .to()")
    flat, offset = _element(tensor, crd)
    value = Int8(Bool(data)) if dtype is Bool else dtype(data)
    effect(f"memref.store {value.ir()}, {flat}[{offset}] : {flat.type}")
