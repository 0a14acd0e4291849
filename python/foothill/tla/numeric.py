"""Typed scalars. Each is a constant, which folds as the chip would compute it, or an IR value."""

from __future__ import annotations

import math
import numbers
import operator
from collections.abc import Callable
from typing import Any, ClassVar, Self, TypeAlias, TypeVar

import ml_dtypes
import numpy as np

from .errors import kind_of, misuse
from .ir import Value
from .trace import compute, current, shared

N = TypeVar("N", bound="Numeric")


def _operator(name: str, reflected: bool = False) -> Callable[[Numeric, Any], Numeric]:
    def method(self: Numeric, other: Any) -> Numeric:
        if not is_scalar(other):
            return NotImplemented  # type: ignore[no-any-return]
        return binary(name, other, self) if reflected else binary(name, self, other)

    return method


class Numeric:
    """A scalar of a kernel. The subclasses also name element types."""

    name: ClassVar[str]
    mlir: ClassVar[str]
    width: ClassVar[int]
    bytes: ClassVar[int]
    signed: ClassVar[bool] = True
    numpy: ClassVar[Any]
    value: Value | int | float
    #: Keeps NumPy's scalars from treating this as an array of objects.
    __array_ufunc__ = None

    def __init_subclass__(cls, name: str = "", numpy: Any = None, mlir: str = "") -> None:
        if name:
            cls.name, cls.numpy, cls.bytes = name, numpy, np.dtype(numpy).itemsize
            cls.width = 1 if name == "i1" else 8 * cls.bytes
            cls.signed = not name.startswith("u") and name != "i1"
            cls.mlir = mlir or name.replace("u", "i")
            DTYPES[name] = cls

    def __init__(self, value: Scalar | Value = 0) -> None:
        if not hasattr(self, "name"):
            raise TypeError(f"{type(self).__name__} is abstract: use a type such as tla.Int32")
        if isinstance(value, Numeric):
            value = _converted(value, type(self)) if value.constant is None else value.constant
        if isinstance(value, Value):
            self.value = value
        elif is_scalar(value):
            self.value = self._rounded(value)
        else:
            raise TypeError(f"cannot make a {type(self).__name__} from {kind_of(value)}")

    @classmethod
    def _rounded(cls, number: Any) -> int | float:
        if issubclass(cls, Float):
            with np.errstate(over="ignore"):
                return float(np.array(float(number)).astype(cls.numpy))
        if cls is Bool:
            return bool(number)
        lowest = -(1 << cls.width - 1) if cls.signed else 0
        return (int(number) - lowest) % (1 << cls.width) + lowest

    @property
    def dtype(self) -> type[Self]:
        return type(self)

    @property
    def constant(self) -> int | float | None:
        return None if isinstance(self.value, Value) else self.value

    @property
    def is_visible(self) -> bool:
        return not isinstance(self.value, Value) or self.value.resolved.block.is_open

    def ir(self) -> Value:
        number = self.value
        if isinstance(number, Value):
            return current().visible(number)
        if isinstance(number, bool):
            return shared(f"arith.constant {str(number).lower()}", "i1")
        literal = str(number)
        if isinstance(number, float):
            bits = np.array(number).astype(self.numpy).view(f"u{self.bytes}")
            literal = f"{number:.9e}" if math.isfinite(number) else f"0x{int(bits):X}"
        return shared(f"arith.constant {literal} : {self.mlir}", self.mlir)

    def to(self, dtype: Any, *, round_mode: Any = None) -> Any:
        if dtype in (int, float, bool):
            return dtype(self._known())
        target = dtype_of(dtype)
        if round_mode is None:
            return target(self)
        function = _ROUNDINGS.get(getattr(round_mode, "name", ""))
        if not (function and isinstance(self, Float) and issubclass(target, Integer)):
            raise misuse("round_mode must be a ScalarRoundMode, on a float that becomes an integer")
        return target(unary(function, self))

    def bitcast(self, dtype: type[N]) -> N:
        if dtype_of(dtype).width != self.width:
            raise misuse(f"bitcast needs types of one width, not {self.name} and {dtype.name}")
        if self.constant is not None:
            return dtype(np.array(self.constant).astype(self.numpy).view(dtype.numpy).item())
        if dtype.mlir == self.mlir:
            return dtype(self.value)
        return dtype(shared(f"arith.bitcast {self.ir().typed} to {dtype.mlir}", dtype.mlir))

    def sqrt(self) -> Numeric:
        return unary("sqrt", self)

    def _known(self) -> int | float:
        if self.constant is None:
            raise misuse(
                "Python needs this value now, but only the device will know it. Loop with "
                "tla.range, and keep branches in the source of a @tla.kernel or @tla.jit function"
            )
        return self.constant

    def __bool__(self) -> bool:
        return bool(self._known())

    def __index__(self) -> int:
        return operator.index(self._known())  # type: ignore[arg-type]

    def __int__(self) -> int:
        return int(self._known())

    def __float__(self) -> float:
        return float(self._known())

    def __hash__(self) -> int:
        return hash(self.value)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({'?' if self.constant is None else self.constant})"

    def __pos__(self) -> Numeric:
        return self

    def __neg__(self) -> Numeric:
        return binary("mul", self, -1.0) if isinstance(self, Float) else binary("sub", 0, self)

    def __abs__(self) -> Numeric:
        return unary("absf", self) if isinstance(self, Float) else self._magnitude()

    def _magnitude(self) -> Numeric:
        return binary("max", self, -self) if self.signed else self

    def __invert__(self) -> Numeric:
        return binary("xor", self, type(self)(-1))

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", True)
    __truediv__, __rtruediv__ = _operator("truediv"), _operator("truediv", True)
    __floordiv__, __rfloordiv__ = _operator("floordiv"), _operator("floordiv", True)
    __mod__, __rmod__ = _operator("mod"), _operator("mod", True)
    __pow__, __rpow__ = _operator("pow"), _operator("pow", True)
    __and__, __rand__ = _operator("and"), _operator("and", True)
    __or__, __ror__ = _operator("or"), _operator("or", True)
    __xor__, __rxor__ = _operator("xor"), _operator("xor", True)
    __lshift__, __rlshift__ = _operator("lshift"), _operator("lshift", True)
    __rshift__, __rrshift__ = _operator("rshift"), _operator("rshift", True)
    __lt__, __le__ = _operator("lt"), _operator("le")
    __gt__, __ge__ = _operator("gt"), _operator("ge")
    __eq__ = _operator("eq")  # type: ignore[assignment]
    __ne__ = _operator("ne")  # type: ignore[assignment]


Scalar: TypeAlias = Numeric | bool | int | float
Index: TypeAlias = Numeric | int
DType: TypeAlias = type[Numeric]
DTYPES: dict[str, DType] = {}


# fmt: off
class Integer(Numeric): ...
class Float(Numeric): ...
class Bool(Integer, name="i1", numpy=np.bool_): ...
class Int8(Integer, name="i8", numpy=np.int8): ...
class Int16(Integer, name="i16", numpy=np.int16): ...
class Int32(Integer, name="i32", numpy=np.int32): ...
class Int64(Integer, name="i64", numpy=np.int64): ...
class UInt8(Integer, name="u8", numpy=np.uint8): ...
class UInt16(Integer, name="u16", numpy=np.uint16): ...
class UInt32(Integer, name="u32", numpy=np.uint32): ...
class UInt64(Integer, name="u64", numpy=np.uint64): ...
class Float16(Float, name="f16", numpy=np.float16): ...
class BFloat16(Float, name="bf16", numpy=ml_dtypes.bfloat16): ...
class Float32(Float, name="f32", numpy=np.float32): ...
class Float8E4M3FN(Float, name="f8e4m3fn", numpy=ml_dtypes.float8_e4m3fn, mlir="f8E4M3FN"): ...
class Float8E5M2(Float, name="f8e5m2", numpy=ml_dtypes.float8_e5m2, mlir="f8E5M2"): ...
# fmt: on

_ROUNDINGS = {
    "NEAREST_EVEN": "roundeven",
    "NEAREST_AWAY": "round",
    "FLOOR": "floor",
    "CEIL": "ceil",
    "TRUNC": "trunc",
}


def dtype_of(dtype: object) -> DType:
    """An element type, from its class or from its name as a tensor's `dtype` gives it."""
    if isinstance(dtype, str) and dtype in DTYPES:
        return DTYPES[dtype]
    if isinstance(dtype, type) and issubclass(dtype, Numeric) and hasattr(dtype, "name"):
        return dtype
    raise misuse(f"expected an element type such as tla.Float32, got {dtype!r}")


def is_scalar(value: object) -> bool:
    return isinstance(value, Numeric | numbers.Real | np.bool_)


def as_numeric(obj: Any) -> Numeric:
    if isinstance(obj, Numeric):
        return obj
    if isinstance(obj, bool | np.bool_):
        return Bool(bool(obj))
    if isinstance(obj, numbers.Integral):
        number = int(obj)
        for dtype in (Int32, Int64, UInt64):
            if dtype(number).constant == number:
                return dtype(number)
    elif isinstance(obj, numbers.Real):
        return Float32(float(obj))
    raise ValueError(f"{obj!r} cannot be a scalar of a kernel")


def cast(obj: Any, type_: type[N]) -> N:
    return obj if isinstance(obj, type_) else type_(obj)


def _converted(source: Numeric, target: DType) -> Value:
    if target is Bool and not isinstance(source, Bool):
        return binary("ne", source, 0).ir()
    if source.mlir == target.mlir:
        return source.ir()
    grows = target.width > source.width
    if isinstance(source, Float) and issubclass(target, Float):
        if target.width == source.width:
            return _converted(Float32(source), target)
        name = "extf" if grows else "truncf"
    elif isinstance(source, Float):
        name = "fptosi" if target.signed else "fptoui"
    elif issubclass(target, Float):
        name = "sitofp" if source.signed else "uitofp"
    else:
        name = ("extsi" if source.signed else "extui") if grows else "trunci"
    return shared(f"arith.{name} {source.ir().typed} to {target.mlir}", target.mlir)


def common_type(a: Scalar, b: Scalar) -> DType:
    """The wider type, floats before integers. A Python number takes the other's type if it fits."""
    for typed, plain in ((a, b), (b, a)):
        if isinstance(typed, Numeric) and not isinstance(plain, Numeric):
            is_whole = isinstance(plain, numbers.Integral) and not isinstance(typed, Bool)
            if isinstance(typed, Float) or (is_whole and type(typed)(plain).constant == plain):
                return type(typed)
    types = {type(as_numeric(a)), type(as_numeric(b))}
    if types == {Float16, BFloat16}:
        return Float32
    return max(types, key=lambda dtype: (issubclass(dtype, Float), dtype.width, not dtype.signed))


#: The op for signed integers, for unsigned ones and for floats.
_INSTRUCTIONS: dict[str, tuple[str | None, str | None, str | None]] = {
    "add": ("arith.addi", "arith.addi", "arith.addf"),
    "sub": ("arith.subi", "arith.subi", "arith.subf"),
    "mul": ("arith.muli", "arith.muli", "arith.mulf"),
    "truediv": (None, None, "arith.divf"),
    "floordiv": ("arith.floordivsi", "arith.divui", None),
    "pow": (None, None, "math.powf"),
    "and": ("arith.andi", "arith.andi", None),
    "or": ("arith.ori", "arith.ori", None),
    "xor": ("arith.xori", "arith.xori", None),
    "lshift": ("arith.shli", "arith.shli", None),
    "rshift": ("arith.shrsi", "arith.shrui", None),
    "min": ("arith.minsi", "arith.minui", "arith.minimumf"),
    "max": ("arith.maxsi", "arith.maxui", "arith.maximumf"),
    "eq": ("arith.cmpi eq,", "arith.cmpi eq,", "arith.cmpf oeq,"),
    "ne": ("arith.cmpi ne,", "arith.cmpi ne,", "arith.cmpf une,"),
} | {
    order: (f"arith.cmpi s{order},", f"arith.cmpi u{order},", f"arith.cmpf o{order},")
    for order in ("lt", "le", "gt", "ge")
}
_IDENTITIES = {"add": 0, "sub": 0, "mul": 1, "floordiv": 1, "lshift": 0, "rshift": 0}


def _fold(name: str, a: Any, b: Any) -> Any:
    if isinstance(a, float):
        function = {"min": np.minimum, "max": np.maximum}.get(name)
        with np.errstate(all="ignore"):
            return (function or getattr(operator, f"__{name}__"))(np.float64(a), b).item()
    return ({"min": min, "max": max}.get(name) or getattr(operator, f"__{name}__"))(a, b)


def _rewritten(name: str, a: Numeric, b: Numeric) -> Numeric | None:
    """The operations that are cheaper as others, or have no instruction of their own."""
    if isinstance(a, Float):
        if name == "floordiv":
            return unary("floor", a / b)
    elif (known := b.constant) is not None:
        if known == 0 and name in ("floordiv", "mod"):
            raise misuse("division by zero")
        if known == _IDENTITIES.get(name):
            return a
        if known == 0 and name == "mul":
            return b
        if name in ("floordiv", "mod") and known > 0 and int(known).bit_count() == 1:
            return a & int(known) - 1 if name == "mod" else a >> int(known).bit_length() - 1
    elif a.constant is not None and name in ("add", "mul"):
        return binary(name, b, a)
    return a - a // b * b if name == "mod" else None


def binary(name: str, lhs: Scalar, rhs: Scalar) -> Numeric:
    """`//` and `%` round down, as Python's do."""
    dtype = common_type(lhs, rhs)
    if name == "truediv" and not issubclass(dtype, Float):
        dtype = Float32
    elif dtype is Bool and name not in ("and", "or", "xor", "min", "max"):
        dtype = Int32
    a, b = dtype(lhs), dtype(rhs)
    if (simpler := _rewritten(name, a, b)) is not None:
        return simpler
    instruction = _INSTRUCTIONS[name][2 if isinstance(a, Float) else 0 if a.signed else 1]
    if instruction is None:
        kind = "integer" if isinstance(a, Float) else "float"
        symbol = "**" if name == "pow" else name
        raise misuse(f"'{symbol}' is only supported for {kind} types, not {dtype.name}")
    result = Bool if "cmp" in instruction else dtype
    if a.constant is not None and b.constant is not None:
        return result(_fold(name, a.constant, b.constant))
    text = f"{instruction} {a.ir()}, {b.ir().typed}"
    # A division stays behind whatever test of its divisor guards it.
    if name == "floordiv" and b.constant is None:
        return result(compute(text, result.mlir)[0])
    return result(shared(text, result.mlir))


def unary(function: str, operand: Numeric) -> Numeric:
    """A function of the `math` dialect."""
    if not isinstance(operand, Float):
        raise misuse(f"{function} needs a float, not {operand.name}")
    exact = {"absf": np.abs, "floor": np.floor, "ceil": np.ceil, "sqrt": np.sqrt}.get(function)
    if exact and operand.constant is not None:
        with np.errstate(invalid="ignore"):
            return type(operand)(exact(operand.constant).item())
    return type(operand)(shared(f"math.{function} {operand.ir().typed}", operand.mlir))
