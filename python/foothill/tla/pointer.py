"""Pointers, the allocation of memory on the chip, and the memrefs through which ops see memory."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from .chip import BLOCK_BYTES, AddressSpace, get_capacity_in_bytes, space_of, usable_bytes
from .errors import kind_of, misuse, unsupported, user_location
from .indices import as_index, as_static, index_value, known, maximum, require
from .ir import Core, Kind, Value
from .layout import as_tree, leaves
from .numeric import DType, Index, Int8, Int64, Numeric, dtype_of
from .trace import current, is_tracing, shared

MUTEXES = 32


def bytes_type(space: AddressSpace) -> str:
    return f"memref<?xi8, {space.mlir}>"


def owner_of(space: AddressSpace) -> Core:
    return Core.VECTOR if space is AddressSpace.ub else Core.CUBE


@dataclass(frozen=True)
class Pointer:
    dtype: DType
    memspace: AddressSpace
    #: The bytes of the allocation or argument that it points into. On the host, an address.
    buffer: Value | int
    #: In elements.
    offset: Numeric = field(default_factory=Int64)
    #: The mutex that guards the allocation, under `auto_sync`.
    mutex: Numeric | None = None

    def __add__(self, elements: Index) -> Pointer:
        return replace(self, offset=self.offset + Int64(as_index(elements, "a pointer's offset")))

    __radd__ = __add__

    def __sub__(self, elements: Index) -> Pointer:
        return self + -as_index(elements, "a pointer's offset")

    def flat(self, element: str | None = None) -> Value:
        """The whole buffer as a row of elements, which have this pointer's width."""
        if not isinstance(self.buffer, Value):
            raise misuse("a kernel can only reach a host tensor that it takes as an argument")
        buffer, zero = current().visible(self.buffer), index_value(0)
        size = shared(f"memref.dim {buffer}, {zero} : {buffer.type}", "index")
        count = shared(f"arith.divui {size}, {index_value(self.dtype.bytes).typed}", "index")
        type = f"memref<?x{element or self.dtype.mlir}, {self.memspace.mlir}>"
        return shared(f"memref.view {buffer}[{zero}][{count}] : {buffer.type} to {type}", type)

    def view(self, axes: Sequence[tuple[Index, Index]], element: str | None = None) -> Value:
        """A strided memref that starts here, from the extent and the stride of each axis."""
        flat = self.flat(element)
        groups = ([self.offset], [size for size, _ in axes], [stride for _, stride in axes])
        operands = [", ".join(map(_operand, group)) for group in groups]
        offset, sizes, strides = ([_in_type(number) for number in group] for group in groups)
        type = (
            f"memref<{'x'.join(sizes)}x{element or self.dtype.mlir}, "
            f"strided<[{', '.join(strides)}], offset: {offset[0]}>, {self.memspace.mlir}>"
        )
        return shared(
            f"memref.reinterpret_cast {flat} to offset: [{operands[0]}], sizes: [{operands[1]}], "
            f"strides: [{operands[2]}] : {flat.type} to {type}",
            type,
        )


def _in_type(number: Index) -> str:
    """MLIR's types cannot hold a negative number, or tell a stride of 0 from a mistake."""
    return str(known(number)) if (known(number) or 0) > 0 else "?"


def _operand(number: Index) -> str:
    return str(index_value(number)) if _in_type(number) == "?" else _in_type(number)


def pointer_of(value: object, what: str) -> Pointer:
    if not isinstance(value, Pointer):
        raise misuse(f"{what} needs a pointer, not {kind_of(value)}")
    return value


def _buffer_at(address: Index, size: Index, space: AddressSpace) -> Value:
    type = bytes_type(space)
    text = f"hivm.hir.pointer_cast({Int64(address).ir()}) [{index_value(size)}] : {type}"
    # Findings call a buffer by the variable that it was first assigned to.
    variable = re.match(r"\s*(\w+)\s*=[^=]", user_location().source)
    label = variable[1] if variable else f"{space}_{user_location().line}"
    return current().emit(Kind.SHARED, text, [type], label).results[0]


def allocate(shape: Any, dtype: DType, mem_scope: AddressSpace, byte_alignment: int) -> Pointer:
    """Memory on the chip, at an address of its own for the whole kernel."""
    trace = current("tla.allocate")
    dtype, space = dtype_of(dtype), space_of(mem_scope)
    extents = [as_static(n, "the shape of tla.allocate") for n in leaves(as_tree(shape, "a shape"))]
    alignment = as_static(byte_alignment, "byte_alignment")
    if min(extents) < 1 or alignment < 1:
        raise misuse("tla.allocate needs a positive shape and a positive byte_alignment")
    capacity = usable_bytes(space)
    alignment = math.lcm(alignment, BLOCK_BYTES)
    address = -(-trace.used[space] // alignment) * alignment
    size = math.prod(extents) * dtype.bytes
    if address + size > capacity:
        raise unsupported(
            f"{space.name.upper()} overflow: {size} bytes at address {address} pass the "
            f"{capacity} that a kernel can use"
        )
    trace.used[space] = address + size
    mutex = None
    if trace.auto_sync:
        mutex = Int64(trace.used[owner_of(space)])
        trace.used[owner_of(space)] += 1
        if mutex >= MUTEXES:
            raise unsupported(f"auto_sync has {MUTEXES} mutexes a core, one for each allocation")
    return Pointer(dtype, space, _buffer_at(address, size, space), mutex=mutex)


def make_ptr(
    dtype: DType | None,
    value: Index,
    mem_space: AddressSpace = AddressSpace.gm,
    *,
    assumed_align: int | None = None,
) -> Pointer:
    """A pointer from a byte address: on the host that of a tensor, in a kernel one on the chip."""
    dtype, space = dtype_of(dtype or Int8), space_of(mem_space)
    if not is_tracing():
        return Pointer(dtype, space, as_static(value, "an address"))
    if not space.on_chip:
        raise unsupported("the model's GM has no fixed addresses: offset a tensor's .ptr instead")
    address, capacity = as_index(value, "an address"), usable_bytes(space)
    require((address >= 0) & (address < capacity), f"the address is outside {space.name.upper()}")
    return Pointer(dtype, space, _buffer_at(address, maximum(capacity - address, 0), space))


def recast_ptr(ptr: Pointer, *, dtype: DType) -> Pointer:
    dtype = dtype_of(dtype)
    offset = pointer_of(ptr, "tla.recast_ptr").offset * ptr.dtype.bytes
    if dtype.bytes > ptr.dtype.bytes:
        require(offset % dtype.bytes == 0, f"the pointer is not aligned for {dtype.name}")
    return replace(ptr, dtype=dtype, offset=offset // dtype.bytes)


class LocalmemAllocator:
    """The older way to allocate, in bytes."""

    @staticmethod
    def capacity_in_bytes(mem_scope: AddressSpace | None = None) -> int:
        return get_capacity_in_bytes(AddressSpace.l1 if mem_scope is None else mem_scope)

    def allocate(self, size_bytes: int, byte_alignment: int, mem_scope: AddressSpace) -> Pointer:
        return allocate(size_bytes, Int8, mem_scope, byte_alignment)
