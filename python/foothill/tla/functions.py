"""The DSL's functions on registers. Some also take scalars, as the threads of SIMT have."""

from typing import Any

from . import numeric
from .errors import misuse, unsupported
from .expressions import choose
from .numeric import Bool, DType, Integer, Numeric, as_numeric, dtype_of, is_scalar
from .registers import (
    MaskSSA,
    VectorSSA,
    arithmetic,
    bitwise,
    broadcast,
    lane_scalar,
    lanes_of,
    mask_for,
    new_mask,
    new_vector,
    unary,
    vector_of,
    vector_pair,
    vector_type,
)
from .trace import compute, in_function

_Mask = MaskSSA | None


def _binary(name: str, lhs: Any, rhs: Any, mask: _Mask) -> Any:
    if is_scalar(lhs) and is_scalar(rhs) and mask is None:
        return numeric.binary("truediv" if name == "div" else name, lhs, rhs)
    return arithmetic(name, lhs, rhs, mask)


def _unary(name: str, operand: Any, mask: _Mask) -> Any:
    if not is_scalar(operand) or mask is not None:
        return unary(name, operand, mask)
    if name in ("exp", "log"):
        in_function(f"tla.{name} of a scalar", "simt")
    scalar = as_numeric(operand)
    return getattr(scalar, f"__{name}__", lambda: numeric.unary(name, scalar))()


def add(lhs: Any, rhs: Any, *, mask: _Mask = None) -> Any:
    return _binary("add", lhs, rhs, mask)


def sub(lhs: Any, rhs: Any, *, mask: _Mask = None) -> Any:
    return _binary("sub", lhs, rhs, mask)


def mul(lhs: Any, rhs: Any, *, mask: _Mask = None) -> Any:
    return _binary("mul", lhs, rhs, mask)


def div(lhs: Any, rhs: Any, *, mask: _Mask = None) -> Any:
    return _binary("div", lhs, rhs, mask)


def max(lhs: Any, rhs: Any, *, mask: _Mask = None) -> Any:
    return _binary("max", lhs, rhs, mask)


def min(lhs: Any, rhs: Any, *, mask: _Mask = None) -> Any:
    return _binary("min", lhs, rhs, mask)


def exp(operand: Any, *, mask: _Mask = None) -> Any:
    return _unary("exp", operand, mask)


def log(operand: Any, *, mask: _Mask = None) -> Any:
    return _unary("log", operand, mask)


def sqrt(operand: Any, *, mask: _Mask = None) -> Any:
    return _unary("sqrt", operand, mask)


def abs(operand: Any, *, mask: _Mask = None) -> Any:
    return _unary("abs", operand, mask)


def neg(operand: Any, *, mask: _Mask = None) -> Any:
    return _unary("neg", operand, mask)


def bitwise_not(operand: Any, *, mask: _Mask = None) -> Any:
    return bitwise("not", operand, operand, mask)


def bitwise_and(src0_reg: Any, src1_reg: Any, *, mask: _Mask = None) -> Any:
    return bitwise("and", src0_reg, src1_reg, mask)


def bitwise_or(src0_reg: Any, src1_reg: Any, *, mask: _Mask = None) -> Any:
    return bitwise("or", src0_reg, src1_reg, mask)


def bitwise_xor(src0_reg: Any, src1_reg: Any, *, mask: _Mask = None) -> Any:
    return bitwise("xor", src0_reg, src1_reg, mask)


def _shift(name: str, source: VectorSSA, shift: Any, mask: _Mask) -> VectorSSA:
    dtype = vector_of(source, "a shift").dtype
    if not issubclass(dtype, Integer):
        raise misuse(f"a shift needs integers, not {dtype.name}")
    value, lanes, sign = source.value, mask_for(source.lanes, mask), Bool(dtype.signed).ir()
    if isinstance(shift, VectorSSA):
        operands = f"{value}, {shift.bitcast(dtype).value}, {lanes}, {sign}"
        return new_vector(f"ave.hir.v{name} {operands} : {value.type}, {lanes.type}", dtype)
    amount = lane_scalar(shift, dtype)
    types = f"{value.type}, {amount.type}, {lanes.type}"
    return new_vector(f"ave.hir.v{name}s {value}, {amount}, {lanes}, {sign} : {types}", dtype)


def shift_left(source: VectorSSA, shift: Any, *, mask: _Mask = None) -> VectorSSA:
    return _shift("shl", source, shift, mask)


def shift_right(source: VectorSSA, shift: Any, *, mask: _Mask = None) -> VectorSSA:
    return _shift("shr", source, shift, mask)


def cmp(lhs: VectorSSA, rhs: Any, mode: str, *, mask: _Mask = None) -> MaskSSA:
    dtype = vector_of(lhs, "tla.cmp").dtype
    if mode not in ("lt", "le", "gt", "ge", "eq", "ne"):
        raise misuse(f"the mode of tla.cmp must be lt, le, gt, ge, eq or ne, not {mode!r}")
    order = ("U" if not dtype.signed and mode not in ("eq", "ne") else "") + mode.upper()
    value, lanes = lhs.value, mask_for(lhs.lanes, mask)
    if isinstance(rhs, VectorSSA):
        other = vector_pair("tla.cmp", lhs, rhs)[1].value
        text = f"ave.hir.vcmp <{order}> {value}, {other}, {lanes} : {value.type}"
    else:
        other = lane_scalar(rhs, dtype)
        text = f"ave.hir.vcmps <{order}> {value}, {other}, {lanes} : {value.type}, {other.type}"
    return new_mask(f"{text}, {lanes.type} -> {lanes.type}", lhs.lanes)


def where(mask: Any, x: Any, y: Any) -> Any:
    if isinstance(mask, Numeric | bool):
        return choose(mask, lambda: x, lambda: y)
    if isinstance(x, MaskSSA):
        return bitwise("and", x, mask, None) | bitwise("and", y, ~mask, None)
    a, b = vector_pair("tla.where", x, y)
    lanes = mask_for(a.lanes, mask)
    text = f"ave.hir.vsel {lanes}, {a.value}, {b.value} : {lanes.type}, {a.value.type}"
    return new_vector(text, a.dtype)


def full(value: Any, dtype: DType, *, mask: _Mask = None) -> VectorSSA:
    """A scalar, or lane 0 of a vector, in every lane."""
    in_function("tla.full")
    dtype = dtype_of(dtype)
    if mask is None and not isinstance(value, VectorSSA):
        return broadcast(value, dtype)
    lanes, result = mask_for(lanes_of(dtype), mask), vector_type(dtype)
    if not isinstance(value, VectorSSA):
        scalar = lane_scalar(value, dtype)
        text = f"ave.hir.broadcast {scalar}, {lanes} : {scalar.type}"
    elif value.dtype is dtype:
        text = f"ave.hir.vector_broadcast {value.value}, {lanes}, true : {result}"
    else:
        raise misuse(f"tla.full cannot convert a vector of {value.dtype.name} to {dtype.name}")
    return new_vector(f"{text}, {lanes.type} -> {result}", dtype)


def arange(base: Any = 0, *, order: str = "increase", dtype: DType) -> VectorSSA:
    in_function("tla.arange")
    if order not in ("increase", "decrease"):
        raise misuse(f'the order of tla.arange must be "increase" or "decrease", not {order!r}')
    dtype = dtype_of(dtype)
    first = lane_scalar(base, dtype)
    text = f"ave.hir.vci {first}, <{order.upper()}> : {first.type}, {vector_type(dtype)}"
    return new_vector(text, dtype)


def _shuffle(name: str, what: str, src0: Any, src1: Any) -> tuple[VectorSSA, VectorSSA]:
    if isinstance(src0, MaskSSA):
        raise unsupported(f"{what} of masks is not modelled")
    a, b = vector_pair(what, vector_of(src0, what), vector_of(src1, what))
    type = a.value.type
    low, high = compute(f"ave.hir.{name} {a.value}, {b.value} : {type}, {type}", type, type)
    return VectorSSA(low, a.dtype), VectorSSA(high, a.dtype)


def interleave(src0: VectorSSA, src1: VectorSSA) -> tuple[VectorSSA, VectorSSA]:
    return _shuffle("vintlv", "tla.interleave", src0, src1)


def deinterleave(src0: VectorSSA, src1: VectorSSA) -> tuple[VectorSSA, VectorSSA]:
    return _shuffle("vdintlv", "tla.deinterleave", src0, src1)


def squeeze(src: VectorSSA, mask: MaskSSA) -> VectorSSA:
    """Moves the lanes that `mask` keeps to the front."""
    value, lanes = vector_of(src, "tla.squeeze").value, mask_for(src.lanes, mask)
    return new_vector(f"ave.hir.vsqz {value}, {lanes} : {value.type}, {lanes.type}", src.dtype)
