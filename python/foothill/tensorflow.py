"""Runs TensorFlow functions on the simulator."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from foothill._graphs.builder import Refusal, dtype_of
from foothill._graphs.graph import Graph, Input, Node, Runner, Target
from foothill._graphs.tensorflow_rules import RULES, is_ignored
from foothill.errors import ArgumentError

__all__ = ["compile", "to_mlir"]

_LIBRARIES = [f"{os.sep}{name}{os.sep}" for name in ("tensorflow", "keras", "tf_keras")]
_CALLS = ("PartitionedCall", "StatefulPartitionedCall")


def _location(op: Any) -> tuple[str, int]:
    """The innermost line of the user's, if the op was traced in this process."""
    for frame in reversed(list(op.traceback or ())):
        is_ours = os.path.dirname(frame.filename) == os.path.dirname(__file__)
        if not is_ours and not any(part in frame.filename for part in _LIBRARIES):
            return frame.filename, frame.lineno
    return op.name, 1


def _attribute(op: Any, name: str) -> Any:
    value = op.get_attr(name)
    if isinstance(value, tf.DType):
        return value.name
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return tf.make_ndarray(value) if (op.type, name) == ("Const", "value") else value


def _nodes(graph: Any, prefix: str = "") -> Iterator[Node]:
    """The graph's ops, with those of the functions that it calls."""

    def names(tensors: Sequence[Any], inner: str = "") -> list[str]:
        return [prefix + inner + tensor.name for tensor in tensors]

    parameters = {tensor.op for tensor in graph.inputs}
    for op in (op for op in graph.get_operations() if op not in parameters):
        if op.type in _CALLS:
            callee, scope = graph._get_function(op.get_attr("f").name).graph, f"{op.name}>"
            yield Node("IdentityN", names(op.inputs), names(callee.inputs, scope))
            yield from _nodes(callee, prefix + scope)
            yield Node("IdentityN", names(callee.outputs, scope), names(op.outputs))
        else:
            attributes = {n: _attribute(op, n) for n in op.node_def.attr if not is_ignored(n)}
            attributes |= {"Tout": _attribute(op, "Tout")} if op.type == "BatchMatMulV3" else {}
            yield Node(op.type, names(op.inputs), names(op.outputs), attributes, _location(op))


def _graph(concrete: Any, name: str, values: Sequence[NDArray[Any]]) -> Graph:
    try:
        pairs = zip(concrete.graph.inputs, values, strict=True)
        inputs = [Input(tensor.name, dtype_of(value.dtype.name)) for tensor, value in pairs]
    except Refusal as reason:
        raise ArgumentError(f"{name}: {reason}") from None
    outputs = [tensor.name for tensor in concrete.graph.outputs]
    return Graph(name, RULES, inputs, list(_nodes(concrete.graph)), outputs, {}, is_ignored)


class _Traced:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.name = getattr(function, "__name__", type(function).__name__)
        # A function of our own has positional tensors of static shape, whatever it calls.
        self.outer = tf.function(lambda *arguments: function(*arguments), autograph=False)

    def on(self, arguments: Sequence[Any]) -> tuple[Any, list[NDArray[Any]]]:
        """The concrete function, and the values of its inputs: the arguments, then captures."""

        def as_tensor(leaf: Any) -> Any:
            return tf.convert_to_tensor(leaf) if hasattr(leaf, "__array__") else leaf

        arguments = tf.nest.map_structure(as_tensor, tuple(arguments))
        concrete = self.outer.get_concrete_function(*arguments)
        variables = {variable.handle.ref(): variable for variable in concrete.variables}
        captured = [variables.get(each.ref(), each) for each in concrete.captured_inputs]
        tensors = [*filter(tf.is_tensor, tf.nest.flatten(arguments)), *captured]
        if any(each.dtype == tf.resource for each in tensors):
            raise ArgumentError(f"{self.name} uses a resource that is not a variable")
        return concrete, [np.asarray(each.numpy()) for each in tensors]


def to_mlir(function: Callable[..., Any], *arguments: Any) -> str:
    """Torch-dialect text for these arguments' shapes. It takes them, and then the variables."""
    traced = _Traced(function)
    concrete, values = traced.on(arguments)
    return _graph(concrete, traced.name, values).convert(values, embeds_weights=True).text


def compile(function: Callable[..., Any], *, target: Target = None) -> Callable[..., Any]:
    """Gives a function that is called, with positional arguments, as this one is.

    `function` is a `tf.function`, a Keras model or whatever else TensorFlow can trace. It is
    compiled on the first call with each set of shapes, which may raise CompileError.
    """
    traced, runners = _Traced(function), dict[Any, Runner]()

    def run(*arguments: Any) -> Any:
        concrete, values = traced.on(arguments)
        if concrete.graph not in runners:
            runners[concrete.graph] = Runner(_graph(concrete, traced.name, values), target)
        results = map(tf.constant, runners[concrete.graph](values))
        return tf.nest.map_structure(
            lambda leaf: None if leaf is None else next(results), concrete.structured_outputs
        )

    return run
