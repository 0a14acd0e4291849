"""Writes functions in MLIR's `torch` dialect. It knows no framework, so every importer can use it.

>>> function = Function("double")
>>> x = function.argument(TensorType((None, 8), "f32"))
>>> y = function.op("aten.mul.Scalar", [x, 2], x.type)
>>> kernel = foothill.compile(function.text([y]))

`foothill ops` lists the ops. Their operands are those of PyTorch's schemas, with none left out.
"""

import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass

from foothill._mlir import quoted
from foothill.arrays import view_of

DTYPE_CODES = {
    "u8": 0,
    "i8": 1,
    "i16": 2,
    "i32": 3,
    "i64": 4,
    "f16": 5,
    "f32": 6,
    "f64": 7,
    "i1": 11,
    "bf16": 15,
    "f8e5m2": 23,
    "f8e4m3": 24,
    "u16": 27,
    "u32": 28,
    "u64": 29,
}
"""The integer that stands for each type where an op takes one as an operand."""

INT = "!torch.int"
FLOAT = "!torch.float"
BOOL = "!torch.bool"


def _element(dtype: str) -> str:
    if dtype not in DTYPE_CODES:
        raise ValueError(f"there is no element type '{dtype}'")
    if dtype.startswith("f8"):
        return {"f8e4m3": "f8E4M3FN", "f8e5m2": "f8E5M2"}[dtype]
    if dtype[0] in "iu" and dtype != "i1":
        return ("si" if dtype[0] == "i" else "ui") + dtype[1:]
    return dtype


@dataclass(frozen=True)
class TensorType:
    shape: tuple[int | None, ...]
    """None is an extent that each launch gives."""
    dtype: str

    def __str__(self) -> str:
        extents = ",".join("?" if extent is None else str(extent) for extent in self.shape)
        return f"!torch.vtensor<[{extents}],{_element(self.dtype)}>"


Type = TensorType | str


@dataclass(frozen=True)
class Value:
    name: str
    type: Type


Operand = Value | bool | int | float | str | None | Sequence["Operand"]


def _names(values: Sequence[Value]) -> str:
    return ", ".join(value.name for value in values)


def _types(values: Sequence[Value]) -> str:
    return ", ".join(str(value.type) for value in values)


class Function:
    def __init__(self, name: str) -> None:
        self.name = re.sub(r"\W|^(?=\d)|^$", "_", name, flags=re.ASCII)
        self.location: tuple[str, int] | None = None
        """The user's file and line, for the ops that follow."""
        self._arguments: list[Value] = []
        self._lines: list[str] = []
        self._constants: dict[str, Value] = {}
        self._count = 0

    def argument(self, type: Type, name: str = "arg") -> Value:
        name = "%" + re.sub(r"\W|^(?=\d)|^$", "_", name, flags=re.ASCII)
        while any(name == other.name for other in self._arguments):
            name += f"_{len(self._arguments)}"
        self._arguments.append(Value(name, type))
        return self._arguments[-1]

    def op(self, name: str, operands: Sequence[Operand], result: Type) -> Value:
        """Adds an op such as "aten.relu". Numbers, strings, None and lists become constants."""
        return self.op_with_results(name, operands, [result])[0]

    def op_with_results(
        self, name: str, operands: Sequence[Operand], results: Sequence[Type]
    ) -> list[Value]:
        inputs = [self.value(operand) for operand in operands]
        outputs = ", ".join(map(str, results))
        return self._add(f"torch.{name} {_names(inputs)} : {_types(inputs)} -> {outputs}", results)

    def literal(self, tensor: object) -> Value:
        """A NumPy or DLPack tensor as a constant. Large ones are better passed as arguments."""
        view = view_of(tensor)
        array = view.numpy()
        data = f'"0x{array.tobytes().hex().upper()}"' if array.size else ""
        if view.dtype == "i1" and array.size:
            data = str(array.tolist()).lower()
        builtin = "x".join([*map(str, view.shape), _element(view.dtype)])
        type = TensorType(view.shape, view.dtype)
        text = f"torch.vtensor.literal(dense<{data}> : tensor<{builtin}>) : {type}"
        return self._add(text, [type])[0]

    def value(self, operand: Operand) -> Value:
        match operand:
            case Value():
                return operand
            case None:
                return self._constant("torch.constant.none", "!torch.none")
            case bool():
                return self._constant(f"torch.constant.bool {str(operand).lower()}", BOOL)
            case int():
                return self._constant(f"torch.constant.int {operand}", INT)
            case float():
                is_finite = operand - operand == 0
                text = f"{operand:.17e}" if is_finite else f"0x{struct.pack('>d', operand).hex()}"
                return self._constant(f"torch.constant.float {text}", FLOAT)
            case str():
                return self._constant(f"torch.constant.str {quoted(operand)}", "!torch.str")
        items = [self.value(item) for item in operand]
        first = items[0].type if items else INT
        kind = "vtensor" if isinstance(first, TensorType) else first.removeprefix("!torch.")
        type = f"!torch.list<{kind}>"
        text = f"torch.prim.ListConstruct {_names(items)} : ({_types(items)}) -> {type}"
        return self._constant(text, type)

    def text(self, results: Sequence[Value]) -> str:
        arguments = ", ".join(f"{value.name}: {value.type}" for value in self._arguments)
        returned = f"return {_names(results)} : {_types(results)}" if results else "return"
        body = "".join(f"  {line}\n" for line in [*self._lines, returned])
        return f"func.func @{self.name}({arguments}) -> ({_types(results)}) {{\n{body}}}\n"

    def _constant(self, text: str, type: str) -> Value:
        if text not in self._constants:
            self._constants[text] = self._add(text, [type], is_located=False)[0]
        return self._constants[text]

    def _add(self, text: str, types: Sequence[Type], is_located: bool = True) -> list[Value]:
        values = [Value(f"%{self._count + index}", type) for index, type in enumerate(types)]
        self._count += len(values)
        if self.location and is_located:
            text += f" loc({quoted(self.location[0])}:{self.location[1]}:0)"
        self._lines.append(f"{_names(values)} = {text}")
        return values
