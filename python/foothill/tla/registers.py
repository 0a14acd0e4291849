"""Vector and mask registers, and arithmetic on them. Lanes that a mask turns off become zero."""

from __future__ import annotations

import enum
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from . import conversions
from .chip import REGISTER_BYTES
from .errors import kind_of, misuse
from .indices import as_index, index_value, maximum
from .ir import Value
from .numeric import (
    Bool,
    DType,
    Float,
    Float32,
    Index,
    Int32,
    Integer,
    Numeric,
    dtype_of,
    is_scalar,
)
from .params import CastParams
from .trace import compute, current, in_function


class ReductionOp(enum.StrEnum):
    ADD = "add"
    MAX = "max"
    MIN = "min"


class MaskPattern(enum.StrEnum):
    """All lanes, none, the first few, every third or fourth, the first half or quarter."""

    ALL, ALLF, M3, M4, H, Q = "ALL", "ALLF", "M3", "M4", "H", "Q"
    VL1, VL2, VL3, VL4, VL8 = "VL1", "VL2", "VL3", "VL4", "VL8"
    VL16, VL32, VL64, VL128 = "VL16", "VL32", "VL64", "VL128"


def lanes_of(dtype: DType) -> int:
    if dtype is Bool:
        raise misuse("a vector cannot hold Bool: use a mask")
    return REGISTER_BYTES // dtype.bytes


def vector_type(dtype: DType) -> str:
    return f"vector<{lanes_of(dtype)}x{dtype.mlir}>"


def _method(name: str, reflected: bool = False) -> Callable[[Any, Any], Any]:
    def method(self: Any, other: Any) -> Any:
        operands = (other, self) if reflected else (self, other)
        return (bitwise if name in ("and", "or", "xor") else arithmetic)(name, *operands, None)

    return method


class _Register:
    __array_ufunc__ = None
    __and__, __or__, __xor__ = _method("and"), _method("or"), _method("xor")

    def __invert__(self) -> Any:
        return bitwise("not", self, self, None)

    def __bool__(self) -> bool:
        raise misuse("a register is not a condition: select its lanes with tla.where")


@dataclass(frozen=True, eq=False)
class MaskSSA(_Register):
    value: Value

    @property
    def lanes(self) -> int:
        return int(self.value.type.removeprefix("vector<").removesuffix("xi1>"))


@dataclass(frozen=True, eq=False)
class VectorSSA(_Register):
    value: Value
    dtype: DType

    @property
    def lanes(self) -> int:
        return lanes_of(self.dtype)

    __add__, __radd__ = _method("add"), _method("add", True)
    __sub__, __rsub__ = _method("sub"), _method("sub", True)
    __mul__, __rmul__ = _method("mul"), _method("mul", True)
    __truediv__, __rtruediv__ = _method("div"), _method("div", True)

    def __neg__(self) -> VectorSSA:
        return unary("neg", self, None)

    def __abs__(self) -> VectorSSA:
        return unary("abs", self, None)

    def reduce(
        self,
        kind: ReductionOp,
        *,
        mask: MaskSSA | None,
        init_value: None = None,
        reduction_profile: None = None,
    ) -> VectorSSA:
        """The result is in lane 0. `tla.full` spreads it."""
        if kind not in list(ReductionOp) or init_value is not None or reduction_profile is not None:
            raise misuse("reduce takes a tla.ReductionOp, and no init_value or reduction_profile")
        value, lanes = vector_of(self, "reduce").value, mask_for(self.lanes, mask)
        name = kind if self.dtype.signed or kind == "add" else f"u{kind}"
        text = f"ave.hir.reduction <{name}>, {value}, {lanes} : {value.type}, {lanes.type}"
        return new_vector(f"{text} -> {value.type}", self.dtype)

    def to(
        self, dst_type: DType, params: CastParams | None = None, mask: MaskSSA | None = None
    ) -> VectorSSA:
        """The narrow side uses every second or fourth lane, from `params.reg_slot` on."""
        value, target = vector_of(self, "to").value, dtype_of(dst_type)
        lanes = mask_for(self.lanes, mask)
        text = conversions.convert(value, lanes, self.dtype, target, params or CastParams())
        return new_vector(text, target)

    def bitcast(self, dst_type: DType) -> VectorSSA:
        value, target = vector_of(self, "bitcast").value, dtype_of(dst_type)
        if target.width != self.dtype.width:
            raise misuse(
                f"bitcast needs types of one width, not {self.dtype.name} and {target.name}"
            )
        if target.mlir == self.dtype.mlir:
            return VectorSSA(value, target)
        return new_vector(f"arith.bitcast {value.typed} to {vector_type(target)}", target)


def new_vector(text: str, dtype: DType) -> VectorSSA:
    return VectorSSA(compute(text, vector_type(dtype))[0], dtype)


def new_mask(text: str, lanes: int) -> MaskSSA:
    return MaskSSA(compute(text, f"vector<{lanes}xi1>")[0])


def vector_of(value: object, what: str) -> VectorSSA:
    trace = in_function(what)
    if not isinstance(value, VectorSSA):
        raise misuse(f"{what} needs a vector, such as a tile's load(), not {kind_of(value)}")
    trace.visible(value.value)
    return value


def mask_for(lanes: int, mask: object) -> Value:
    """The mask of an op on so many lanes. None is all of them."""
    if mask is None:
        return new_mask(f"ave.hir.pge <ALL> : vector<{lanes}xi1>", lanes).value
    if not isinstance(mask, MaskSSA):
        raise misuse(f"expected a mask from create_mask, update_mask or cmp, not {kind_of(mask)}")
    if mask.lanes != lanes:
        raise misuse(f"this needs a mask of {lanes} lanes, not one of {mask.lanes}")
    return current().visible(mask.value)


def first_lanes(count: Index, lanes: int) -> MaskSSA:
    type = f"vector<{lanes}xi1>"
    return MaskSSA(compute(f"ave.hir.plt {index_value(count)} : {type}, index", type, "index")[0])


def create_mask(*, pattern: MaskPattern | str | None = None, dtype: Any = Float32) -> MaskSSA:
    in_function("tla.create_mask")
    if pattern not in list(MaskPattern):
        raise misuse(f"tla.create_mask needs a pattern such as tla.mask.ALL, not {pattern!r}")
    lanes = lanes_of(dtype_of(dtype))
    return new_mask(f"ave.hir.pge <{pattern}> : vector<{lanes}xi1>", lanes)


def update_mask(true_shape: Index, dtype: Any = Float32) -> tuple[MaskSSA, Numeric]:
    """The mask of the first `true_shape` lanes, and how many elements that leaves."""
    in_function("tla.update_mask")
    count, lanes = as_index(true_shape, "true_shape"), lanes_of(dtype_of(dtype))
    return first_lanes(count, lanes), Int32(maximum(count - lanes, 0))


def lane_scalar(value: Any, dtype: DType) -> Value:
    """A scalar operand, as the type of the lanes."""
    if not is_scalar(value):
        raise misuse(f"expected a vector or a scalar, not {kind_of(value)}")
    if issubclass(dtype, Integer):
        fits = (
            not isinstance(value, Float)
            if isinstance(value, Numeric)
            else dtype(value).constant == value
        )
        if not fits:
            raise misuse(f"{value!r} is not a value of {dtype.name}")
    return dtype(value).ir()


def broadcast(value: Any, dtype: DType) -> VectorSSA:
    scalar = lane_scalar(value, dtype)
    return new_vector(f"ave.hir.scalar_broadcast {scalar.typed} -> {vector_type(dtype)}", dtype)


def vector_pair(what: str, lhs: Any, rhs: Any) -> tuple[VectorSSA, VectorSSA]:
    """Two vectors of one type. One operand may be a scalar."""
    dtype = vector_of(lhs if isinstance(lhs, VectorSSA) else rhs, what).dtype
    a, b = (x if isinstance(x, VectorSSA) else broadcast(x, dtype) for x in (lhs, rhs))
    if a.dtype is not b.dtype:
        raise misuse(f"{what} needs one element type, not {a.dtype.name} and {b.dtype.name}")
    return a, b


def arithmetic(name: str, lhs: Any, rhs: Any, mask: MaskSSA | None) -> VectorSSA:
    commutes = name in ("add", "mul", "max", "min")
    if commutes and not isinstance(lhs, VectorSSA):
        lhs, rhs = rhs, lhs
    dtype = vector_of(lhs if isinstance(lhs, VectorSSA) else rhs, f"tla.{name}").dtype
    lanes = mask_for(lanes_of(dtype), mask)
    is_integer = issubclass(dtype, Integer)
    sign = ("s" if dtype.signed else "u") if is_integer and name in ("max", "min") else ""
    if commutes and not isinstance(rhs, VectorSSA):
        scalar = lane_scalar(rhs, dtype)
        return new_vector(
            f"ave.hir.v{sign}{name}s {lhs.value}, {scalar}, {lanes} : "
            f"{lhs.value.type}, {scalar.type}, {lanes.type}",
            dtype,
        )
    a, b = vector_pair(f"tla.{name}", lhs, rhs)
    reading = " {cast = #hivm.cast<cast_unsigned>}" if name == "div" and not dtype.signed else ""
    operands = f"{a.value}, {b.value}, {lanes}{reading} : {a.value.type}, {lanes.type}"
    return new_vector(f"ave.hir.v{sign}{name} {operands}", dtype)


def unary(name: str, operand: Any, mask: MaskSSA | None) -> VectorSSA:
    source = vector_of(operand, f"tla.{name}")
    if name in ("exp", "log", "sqrt") and source.dtype.name not in ("f16", "f32"):
        raise misuse(f"tla.{name} needs f16 or f32, not {source.dtype.name}")
    if name == "abs" and not source.dtype.signed:
        return arithmetic("add", source, 0, mask)
    value, lanes = source.value, mask_for(source.lanes, mask)
    text = f"ave.hir.v{name.replace('log', 'ln')} {value}, {lanes} : {value.type}, {lanes.type}"
    return new_vector(text, source.dtype)


def bitwise(name: str, lhs: Any, rhs: Any, mask: MaskSSA | None) -> Any:
    """On two masks or two vectors. "not" ignores `rhs`."""
    what = f"tla.bitwise_{name}"
    in_function(what)
    if isinstance(lhs, MaskSSA):
        masks = [lhs, mask] if name == "not" else [lhs, rhs, mask]
        operands = ", ".join(str(mask_for(lhs.lanes, each)) for each in masks)
        width = min(8 * REGISTER_BYTES // lhs.lanes, 32)
        return new_mask(f"ave.hir.preg.{name} <b{width}> {operands} : {lhs.value.type}", lhs.lanes)
    a, b = vector_pair(what, lhs, rhs)
    bits = dtype_of(f"i{a.dtype.width}")
    x, y, lanes = a.bitcast(bits).value, b.bitcast(bits).value, mask_for(a.lanes, mask)
    operands = f"{x}, {lanes}" if name == "not" else f"{x}, {y}, {lanes}"
    return new_vector(f"ave.hir.v{name} {operands} : {x.type}, {lanes.type}", bits).bitcast(a.dtype)
