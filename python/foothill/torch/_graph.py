"""Runs an ATen graph: on the simulator what it can, and in PyTorch the rest."""

import re
import threading
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch.fx import GraphModule, Interpreter, Node

from foothill import arrays, kernel, recording, settings
from foothill.errors import CompileError, FallbackWarning, warn
from foothill.torch._importer import import_nodes, is_lowered, source_line
from foothill.torch._partition import is_work, maker_of, partition, prepare


@dataclass(frozen=True)
class GraphOptions:
    target: str | None = None
    fallback: bool = True


class _Piece:
    """Nodes that are compiled together."""

    def __init__(self, name: str, nodes: Sequence[Node], target: str | None) -> None:
        inside = set(nodes)
        self.nodes = nodes
        self.outputs = [node for node in nodes if not inside.issuperset(node.users)]
        text, self.inputs = import_nodes(name, nodes, self.outputs)
        self.kernel = kernel.compile(text, target=target)

    def run(self, values: dict[Node, Any]) -> None:
        __tracebackhide__ = True
        arguments = [
            arrays.view_of(value.contiguous()) if isinstance(value, torch.Tensor) else value
            for value in (values[node] for node in self.inputs)
        ]
        taken: list[Any] = []
        for node, array in zip(self.outputs, self.kernel.run(*arguments).results, strict=True):
            values[node] = _as_pytorch_expects(node.meta["val"], _unshared(array, taken))


def _unshared(array: Any, taken: list[Any]) -> Any:
    """Results with equal values may come in one buffer, and PyTorch may write to either."""
    import numpy as np

    if any(np.may_share_memory(array, other) for other in taken):
        return array.copy()
    taken.append(array)
    return array


def _as_pytorch_expects(example: torch.Tensor, array: Any) -> torch.Tensor:
    """On its device, with its type's sign, and with its axes in their order in memory."""
    dtype = arrays.dtype_named(str(example.dtype).removeprefix("torch."))
    assert dtype
    model = torch.empty(0, device=example.device)
    tensor: torch.Tensor = arrays.tensor_like(
        model, array.reshape(-1).view("uint8"), dtype, list(array.shape)
    )
    strides = [each if isinstance(each, int) else each.node.hint for each in example.stride()]
    if 0 in strides or None in strides:
        return tensor
    order = sorted(range(tensor.dim()), key=lambda axis: -strides[axis])
    if tensor.permute(order).is_contiguous():
        return tensor
    laid_out = torch.empty_permuted(tensor.shape, order, dtype=tensor.dtype, device=tensor.device)
    return laid_out.copy_(tensor)


def _op_name(node: Node) -> str:
    return str(getattr(node.target, "overloadpacket", node.target))


class _Plan:
    """The steps of a graph for one target."""

    def __init__(self, graph: "Graph", target: str | None) -> None:
        self._name = graph.name
        self._target = target
        self._refusals: dict[Node, str] = {}
        # Each round finds ops that the compiler refuses. Without them, the pieces can be larger.
        known = -1
        while known != len(self._refusals):
            known = len(self._refusals)
            self.steps: list[_Piece | Node] = []
            stages = partition(graph.module.graph, graph.kept_views | self._refusals.keys())
            for index, nodes in enumerate(stages):
                self.steps += self._compile(nodes) if index % 2 else nodes

        pieces = [step for step in self.steps if isinstance(step, _Piece)]
        eager = [step for step in self.steps if isinstance(step, Node) and is_work(step)]
        self.eager_ops = Counter(map(_op_name, eager))
        self.simulated_ops = Counter(
            _op_name(node) for piece in pieces for node in piece.nodes if is_work(node)
        )
        share = 1 - len(eager) / (len(eager) + max(1, self.simulated_ops.total()))
        for piece in pieces:
            piece.kernel._revise = lambda report: replace(report, simulated_share=share)
        for node in {_op_name(node): node for node in reversed(eager)}.values():
            self._announce(node, graph.options.fallback)

    def _compile(self, nodes: Sequence[Node]) -> list[_Piece | Node]:
        """Halves what the compiler refuses, down to the ops that are the cause."""
        if not nodes:
            return []
        earlier = sum(isinstance(step, _Piece) for step in self.steps)
        try:
            return [_Piece(f"{self._name}{earlier or ''}", nodes, self._target)]
        except CompileError as error:
            makers = list(dict.fromkeys(map(maker_of, nodes)))
            if len(makers) == 1:
                self._refusals[makers[0]] = str(error)
                return list(nodes)
        first = set(makers[: len(makers) // 2])
        halves = [[n for n in nodes if (maker_of(n) in first) == side] for side in (True, False)]
        return self._compile(halves[0]) + self._compile(halves[1])

    def _announce(self, node: Node, fallback: bool) -> None:
        reason = "Foothill does not have it"
        if is_lowered(node.target):
            refusal = self._refusals[node]
            reason = match[1] if (match := re.search("error: (.*)", refusal)) else refusal
        place = source_line(node)
        if not fallback:
            where = f"{place[0]}:{place[1]}: " if place else ""
            raise CompileError(f"{where}error: {_op_name(node)} cannot be simulated: {reason}")
        message = f"{_op_name(node)} runs in eager PyTorch, and takes no simulated time: {reason}"
        if place:
            warnings.warn_explicit(message, FallbackWarning, *place)
        else:
            warn(message, FallbackWarning)


class Graph:
    """Called with the graph's flat inputs. It compiles on its first call for each target."""

    def __init__(
        self, module: GraphModule, name: str, options: GraphOptions, forward: "Graph | None" = None
    ) -> None:
        self.module = module
        self.name = name
        self.options = options
        self.kept_views = prepare(module.graph)
        self._forward = forward
        self._settings: settings.Settings | None = None
        self._plans: dict[str | None, _Plan] = {}
        self._lock = threading.Lock()

    def prepare(self) -> _Plan:
        target = self.options.target or settings.current().target
        with self._lock:
            if target not in self._plans:
                # A wrong target is no reason to fall back.
                kernel.require_target(target)
                self._plans[target] = _Plan(self, target)
            return self._plans[target]

    def __call__(self, *inputs: Any) -> Any:
        __tracebackhide__ = True
        # Autograd may run a backward graph in a thread of its own.
        self._settings = (self._forward and self._forward._settings) or settings.current()
        with settings.using(self._settings):
            return self._run(self.prepare(), inputs)

    def _run(self, plan: _Plan, inputs: Sequence[Any]) -> Any:
        __tracebackhide__ = True
        interpreter = Interpreter(self.module, garbage_collect_values=False)
        interpreter.args_iter = iter(inputs)
        values = interpreter.env
        recording.add_ops(plan.simulated_ops, plan.eager_ops)
        for step in plan.steps:
            if isinstance(step, _Piece):
                step.run(values)
            else:
                values[step] = interpreter.run_node(step)
        return values[self.module.graph.output_node()]
