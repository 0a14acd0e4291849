"""Writes nodes of a functional ATen graph as a Torch-dialect function."""

import functools
import operator
import os
import re
from collections.abc import Sequence
from typing import Any

import sympy
import torch
from torch._ops import OpOverload
from torch.fx import Graph, Node
from torch.utils._sympy.functions import FloorDiv

from foothill import _compiler, arrays
from foothill.errors import CompileError
from foothill.torch_dialect import (
    BOOL,
    DTYPE_CODES,
    FLOAT,
    INT,
    Function,
    Operand,
    TensorType,
    Type,
    Value,
)


@functools.cache
def _lowered() -> frozenset[str]:
    return frozenset(name.removeprefix("torch.") for name in _compiler.torch_ops())


def name_of(op: OpOverload) -> str:
    return str(op).removesuffix(".default")


def is_lowered(op: object) -> bool:
    return isinstance(op, OpOverload) and name_of(op) in _lowered()


def is_check(node: Node) -> bool:
    """Whether it only asserts what tracing has established."""
    return node.target is torch.ops.aten._assert_tensor_metadata.default


def source_line(node: Node) -> tuple[str, int] | None:
    """The innermost line of the user's that made this node."""
    frames = re.findall(r'File "(.*)", line (\d+)', node.stack_trace or "")
    pytorch = os.path.dirname(torch.__file__) + os.sep
    own = [frame for frame in frames if not frame[0].startswith(pytorch)] or frames
    return (own[-1][0], int(own[-1][1])) if own else None


def _dtype_name(dtype: torch.dtype) -> str:
    name = arrays.dtype_named(str(dtype).removeprefix("torch."))
    if name is None:
        raise CompileError(f"error: the chip has no {dtype}")
    return name


def _type_of(example: Any) -> Type:
    if isinstance(example, torch.Tensor) and example.layout == torch.strided:
        extents = [_expression(extent) for extent in example.shape]
        shape = tuple(int(extent) if extent.is_number else None for extent in extents)
        return TensorType(shape, _dtype_name(example.dtype))
    for kind, type in ((bool | torch.SymBool, BOOL), (int | torch.SymInt, INT)):
        if isinstance(example, kind):
            return type
    if isinstance(example, float | torch.SymFloat):
        return FLOAT
    raise CompileError("error: only dense tensors and numbers can be simulated")


def _expression(extent: int | torch.SymInt) -> sympy.Expr:
    return extent.node.expr if isinstance(extent, torch.SymInt) else sympy.Integer(extent)


class Importer:
    """`inputs` collects the nodes from outside, in the order of the function's arguments."""

    def __init__(self, name: str) -> None:
        self.function = Function(name)
        self.inputs: list[Node] = []
        self._values: dict[Node, Any] = {}
        self._axes: dict[sympy.Expr, tuple[Value, int]] = {}
        self._integers: dict[sympy.Expr, Value] = {}

    def add_input(self, node: Node) -> Value:
        example = node.meta.get("val")
        value = self._values[node] = self.function.argument(_type_of(example), node.name)
        self.inputs.append(node)
        if isinstance(example, torch.SymInt):
            self._integers.setdefault(_expression(example), value)
        self._learn_extents(value, example)
        return value

    def _learn_extents(self, value: Value, example: Any) -> None:
        if isinstance(example, torch.Tensor):
            for axis, extent in enumerate(example.shape):
                self._axes.setdefault(_expression(extent), (value, axis))

    def add_op(self, node: Node) -> None:
        self.function.location = source_line(node)
        if node.target is operator.getitem:
            source, index = node.args
            assert isinstance(source, Node)
            self._values[node] = self._values[source][index]
            return
        if not isinstance(node.target, OpOverload):
            raise CompileError(f"error: '{node.target}' is not an ATen op")
        operands = [
            self.operand(
                node.args[position]
                if position < len(node.args)
                else node.kwargs.get(parameter.name, parameter.default_value)
            )
            for position, parameter in enumerate(node.target._schema.arguments)
        ]
        name = name_of(node.target)
        # FX keeps the Tensor overload for a number, which torch-mlir would not.
        if name.endswith(".Tensor") and len(operands) > 1 and _is_number(operands[1]):
            for_numbers = name.removesuffix("Tensor") + "Scalar"
            name = for_numbers if for_numbers in _lowered() else name
        example = node.meta.get("val")
        several = isinstance(example, tuple | list)
        types = [_type_of(each) for each in (example if several else [example])]  # type: ignore[union-attr]
        results = self.function.op_with_results(name, operands, types)
        self._values[node] = results if several else results[0]
        self._learn_extents(results[0], example)

    def operand(self, argument: Any) -> Operand:
        if isinstance(argument, Node):
            example = argument.meta.get("val")
            if isinstance(example, int | torch.SymInt) and not isinstance(example, bool):
                known = self._integer(_expression(example))
                if known is not None:
                    return known
            value: Value = self._values.get(argument) or self.add_input(argument)
            return value
        if isinstance(argument, list | tuple):
            return [self.operand(item) for item in argument]
        if isinstance(argument, torch.dtype):
            return DTYPE_CODES[_dtype_name(argument)]
        if isinstance(argument, torch.device | torch.layout | torch.memory_format):
            return None
        if isinstance(argument, bool | int | float | str | None):
            return argument
        raise CompileError(f"error: an operand of type {type(argument).__name__} is not supported")

    def _integer(self, expression: sympy.Expr) -> Value | int | None:
        """From the extents of tensors if it can be, so that the compiler sees what is equal."""
        if expression.is_Integer:
            return int(expression)
        if expression not in self._integers and (value := self._compute(expression)):
            self._integers[expression] = value
        return self._integers.get(expression)

    def _compute(self, expression: sympy.Expr) -> Value | None:
        if expression in self._axes:
            return self.function.op("aten.size.int", self._axes[expression], INT)
        if expression.is_Pow and expression.exp.is_Integer and expression.exp > 0:
            name, parts = "mul", [expression.base] * int(expression.exp)
        elif expression.is_Add or expression.is_Mul:
            name, parts = "add" if expression.is_Add else "mul", expression.args
        elif isinstance(expression, FloorDiv):
            name, parts = "floordiv", expression.args
        else:
            return None
        operands = [self._integer(part) for part in parts]
        if None in operands:
            return None
        total = self.function.value(operands[0])
        for operand in operands[1:]:
            total = self.function.op(f"aten.{name}.int", [total, operand], INT)
        return total

    def text(self, outputs: Sequence[Any]) -> str:
        return self.function.text([self.function.value(self.operand(each)) for each in outputs])


def _is_number(operand: Operand) -> bool:
    if isinstance(operand, Value):
        return operand.type in (INT, FLOAT, BOOL)
    return isinstance(operand, int | float)


def import_nodes(
    name: str, nodes: Sequence[Node], outputs: Sequence[Node]
) -> tuple[str, list[Node]]:
    """The text of a function that computes `outputs`, and the nodes that are its arguments."""
    importer = Importer(name)
    inside = set(nodes)
    sources = {source: None for node in nodes for source in node.all_input_nodes}
    for source in sources:
        if source not in inside and isinstance(source.meta.get("val"), torch.Tensor):
            importer.add_input(source)
    for node in nodes:
        importer.add_op(node)
    return importer.text(outputs), importer.inputs


def import_whole(graph: Graph) -> str:
    importer = Importer("forward")
    placeholders = list(graph.find_nodes(op="placeholder"))
    for node in placeholders:
        importer.add_input(node)
    for node in graph.nodes:
        # Extents are written where they are used.
        has_tensors = isinstance(node.meta.get("val"), torch.Tensor | tuple | list)
        if node.op == "call_function" and has_tensors:
            importer.add_op(node)
    text = importer.text(graph.output_node().args[0])  # type: ignore[arg-type]
    for node in importer.inputs[len(placeholders) :]:
        raise CompileError(f"error: the text cannot compute '{node.name}', a {node.target}")
    return text
