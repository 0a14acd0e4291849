"""Reads an ONNX model, with the `onnx` package."""

from pathlib import Path
from typing import Any

import onnx
from google.protobuf.message import DecodeError
from onnx import helper, numpy_helper

from foothill.errors import CompileError

from .builder import Refusal, dtype_of
from .graph import Graph, Input, Node
from .onnx_rules import OLDEST_OPSET, rules_for

_STANDARD = ("", "ai.onnx")


def _type_name(code: int) -> str:
    return str(helper.tensor_dtype_to_np_dtype(code).name)


def _attribute(attribute: onnx.AttributeProto) -> Any:
    value = helper.get_attribute_value(attribute)
    if isinstance(value, onnx.TensorProto):
        return numpy_helper.to_array(value)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return _type_name(value) if attribute.name == "to" else value


def _node(node: onnx.NodeProto, file: str, number: int) -> Node:
    kind = node.op_type if node.domain in _STANDARD else f"{node.domain}.{node.op_type}"
    attributes = {each.name: _attribute(each) for each in node.attribute}
    location = f"{file}({node.name or node.op_type})", number
    return Node(kind, list(node.input), list(node.output), attributes, location)


def _input(given: onnx.ValueInfoProto) -> Input:
    type = given.type.tensor_type
    shape = [size.dim_value if size.dim_value > 0 else None for size in type.shape.dim]
    dtype = dtype_of(_type_name(type.elem_type))
    return Input(given.name, dtype, shape if type.HasField("shape") else None)


def read(source: Path | onnx.ModelProto, file: str) -> Graph:
    """Messages call the model `file`, and count its nodes from 1."""
    try:
        model = onnx.load(source, "protobuf") if isinstance(source, Path) else source
        opset = max(
            (use.version for use in model.opset_import if use.domain in _STANDARD), default=0
        )
        if opset < OLDEST_OPSET:
            raise Refusal(f"its operator set is {opset}, and must be at least {OLDEST_OPSET}")
        graph = model.graph
        constants = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
        inputs = [_input(each) for each in graph.input if each.name not in constants]
        nodes = [_node(each, file, number) for number, each in enumerate(graph.node, 1)]
    except (
        Refusal,
        OSError,
        DecodeError,
        KeyError,
        ValueError,
        onnx.checker.ValidationError,
    ) as why:
        raise CompileError(f"{file}: error: cannot read it as ONNX: {why}") from why
    outputs = [each.name for each in graph.output]
    return Graph(Path(file).stem, rules_for(opset), inputs, nodes, outputs, constants)
