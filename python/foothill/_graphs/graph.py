"""A framework's graph as plain data, its conversion by a table of rules, and its launch."""

import functools
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

import foothill
from foothill import arrays, settings
from foothill.errors import ArgumentError, CompileError

from .builder import Builder, Refusal, Tensor, constant

Target = str | os.PathLike[str] | None


@dataclass
class Node:
    kind: str
    #: The names of tensors. An optional operand that is left out is "".
    inputs: list[str]
    outputs: list[str]
    attributes: dict[str, Any] = field(default_factory=dict)
    #: The user's file and line, or else the node's name and number.
    location: tuple[str, int] = ("<graph>", 1)


@dataclass
class Input:
    name: str
    dtype: str
    #: None is any extent, or any rank.
    shape: Sequence[int | None] | None = None


class Attributes:
    """Remembers what a rule has read, as an attribute that none reads may change the meaning."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values, self.unread = values, set(values)

    def __call__(self, name: str, default: Any = None) -> Any:
        self.unread.discard(name)
        return self._values.get(name, default)

    def __getitem__(self, name: str) -> Any:
        if name not in self._values:
            raise Refusal(f"it lacks the attribute '{name}'")
        return self(name)

    def only(self, name: str, value: Any) -> None:
        if self(name, value) != value:
            raise Refusal(f"{name}={self(name)!r} is not supported")


#: Takes a `Builder`, the `Attributes` and the operands, and gives the result or a list of them.
Rule = Callable[..., Any]


def applying(name: str) -> Rule:
    """The rule for one elementwise op of PyTorch's."""
    return lambda b, _, *operands: b.apply(name, *operands)


def chaining(name: str) -> Rule:
    """The same, for any number of operands."""
    return lambda b, _, *operands: functools.reduce(functools.partial(b.apply, name), operands)


def passing(b: Builder, _: Attributes, *operands: Tensor) -> Sequence[Tensor]:
    return operands


@dataclass
class Graph:
    name: str
    rules: Mapping[str, Rule]
    inputs: list[Input]
    nodes: list[Node]
    outputs: list[str]
    constants: dict[str, NDArray[Any]] = field(default_factory=dict)
    #: Attributes that only repeat what the operands show, or that are hints.
    ignored: Callable[[str], bool] = lambda name: False

    def convert(self, examples: Sequence[Any], embeds_weights: bool) -> "Converted":
        views = self.check(examples)
        builder = Builder(self.name, embeds_weights)
        tensors = {
            each.name: builder.input(each.name, view.shape, view.dtype)
            for each, view in zip(self.inputs, views, strict=True)
        }

        def find(name: str) -> Tensor:
            if name not in tensors:
                if name not in self.constants:
                    raise Refusal(f"nothing defines '{name}'")
                tensors[name] = constant(self.constants[name])
            return tensors[name]

        place = self.name
        try:
            for node in self.nodes:
                builder.function.location = node.location
                place = f"{node.location[0]}:{node.location[1]}: error: {node.kind}"
                results = self._results(
                    builder, node, [find(n) if n else None for n in node.inputs]
                )
                tensors.update(zip(node.outputs, results, strict=False))
            place = f"{self.name}: error: the results"
            outputs = [find(name) for name in self.outputs]
        # A rule that meets a malformed node fails in NumPy, or on its count of operands.
        except (Refusal, ValueError, TypeError, IndexError, AttributeError) as reason:
            raise CompileError(f"{place}: {reason}") from reason
        text = builder.function.text([builder.value(each) for each in outputs])
        return Converted(text, builder.weights, [each.dtype for each in outputs])

    def _results(self, builder: Builder, node: Node, operands: list[Any]) -> Sequence[Tensor]:
        if node.kind not in self.rules:
            raise Refusal("this op is not supported")
        attributes = Attributes(node.attributes)
        results = self.rules[node.kind](builder, attributes, *operands)
        if unread := sorted(name for name in attributes.unread if not self.ignored(name)):
            raise Refusal(f"the attribute '{unread[0]}' is not supported")
        results = [results] if isinstance(results, Tensor) else list(results)
        if any(node.outputs[len(results) :]):
            raise Refusal(f"it can have {len(results)} of its {len(node.outputs)} results")
        return results

    def check(self, arguments: Sequence[Any]) -> list[arrays.ArrayView]:
        if len(arguments) != len(self.inputs):
            names = ", ".join(each.name for each in self.inputs)
            raise ArgumentError(f"{self.name}({names}) was given {len(arguments)} arguments")
        views = [arrays.view_of(each) for each in arguments]
        for wanted, view in zip(self.inputs, views, strict=True):
            shape = view.shape if wanted.shape is None else wanted.shape
            pairs = zip(shape, view.shape, strict=False)
            fits = len(shape) == len(view.shape) and all(a in (None, b) for a, b in pairs)
            if not fits or view.dtype != wanted.dtype:
                raise ArgumentError(
                    f"'{wanted.name}' must be {wanted.dtype} of shape {list(shape)}, "
                    f"not {view.dtype} of shape {list(view.shape)}"
                )
        return views


@dataclass
class Converted:
    text: str
    weights: list[NDArray[Any]]
    result_types: list[str]


class Runner:
    """Runs a graph on NumPy arrays. It compiles once for each target and set of shapes."""

    def __init__(self, graph: Graph, target: Target) -> None:
        self.graph, self.target = graph, target
        self._kernels: dict[Any, tuple[foothill.Kernel, Converted]] = {}

    def __call__(self, arguments: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
        target = self.target or settings.current().target
        key = target, *(view.shape for view in self.graph.check(arguments))
        if key not in self._kernels:
            converted = self.graph.convert(arguments, embeds_weights=False)
            self._kernels[key] = foothill.compile(converted.text, target=target), converted
        kernel, converted = self._kernels[key]
        dense = [np.asarray(each, order="C") for each in arguments]
        results = kernel.run(*dense, *converted.weights).results
        # A kernel's integers have no sign.
        types = map(arrays.numpy_dtype, converted.result_types)
        return [result.view(type) for result, type in zip(results, types, strict=True)]
