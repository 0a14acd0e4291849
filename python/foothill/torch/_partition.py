"""Decides which nodes of a graph run on the simulator, in as few pieces as their order allows."""

import operator
from collections import defaultdict
from collections.abc import Collection

import torch
from torch._ops import OpOverload
from torch.fx import Graph, Node

from foothill.torch._importer import is_check, is_lowered

aten = torch.ops.aten

# They read a tensor's storage, and not only its values.
_BY_STRIDES = (aten.as_strided, aten.as_strided_copy, aten.as_strided_scatter, aten.sym_stride)


def maker_of(node: Node) -> Node:
    """The op itself, if this node picks one of its results."""
    source = node.args[0] if node.target is operator.getitem else node
    assert isinstance(source, Node)
    return source


def is_view(node: Node) -> bool:
    op = maker_of(node).target
    return isinstance(op, OpOverload) and op.is_view


def _mutates(node: Node) -> bool:
    return isinstance(node.target, OpOverload) and node.target._schema.is_mutable


def is_work(node: Node) -> bool:
    """Whether it computes tensors. Views, extents and the write-back of a buffer do not."""
    if node.op != "call_function" or node.target is operator.getitem or _mutates(node):
        return False
    example = node.meta.get("val")
    examples = example if isinstance(example, tuple | list) else [example]
    return not is_view(node) and any(isinstance(each, torch.Tensor) for each in examples)


def prepare(graph: Graph) -> set[Node]:
    """Drops checks, and returns the views that must stay views of PyTorch's.

    Those are the ones that leave the graph, where they may alias its inputs, or that reach an op
    which reads strides. Each gets a copy of the node, so its other users can still be fused.
    """
    for node in list(filter(is_check, graph.nodes)):
        graph.erase_node(node)
    kept: dict[Node, Node] = {}

    def keep(node: Node) -> Node:
        if node not in kept and is_view(node):
            source = node.args[0]
            assert isinstance(source, Node)
            base = keep(source)
            with graph.inserting_after(node):
                kept[node] = graph.node_copy(node, lambda each: base if each is source else each)
        return kept.get(node, node)

    for node in list(graph.nodes):
        if node.op == "output" or getattr(node.target, "overloadpacket", None) in _BY_STRIDES:
            for source in node.all_input_nodes:
                node.replace_input_with(source, keep(source))
    for node in reversed(list(graph.nodes)):
        if is_view(node) and not node.users:
            graph.erase_node(node)
    return set(kept.values())


def partition(graph: Graph, eager: Collection[Node]) -> list[list[Node]]:
    """The nodes in stages that alternate: PyTorch runs the first, and the simulator the second."""
    on_chip: set[Node] = set()
    for node in graph.nodes:
        maker = maker_of(node)
        if is_lowered(maker.target) and maker not in eager and (is_work(maker) or is_view(maker)):
            on_chip.add(node)
    # A view that only PyTorch needs is free there.
    for node in reversed(graph.nodes):
        if is_view(node) and on_chip.isdisjoint(node.users):
            on_chip.discard(node)

    stage_of: dict[Node, int] = {}
    stages: defaultdict[int, list[Node]] = defaultdict(list)
    latest_eager = 0
    for node in graph.nodes:
        stage = max((stage_of[source] for source in node.all_input_nodes), default=0)
        if node.op == "output" or _mutates(node):
            stage = max(stages, default=0)
        elif node not in on_chip and is_work(node):
            # In their own order, since they may draw random numbers.
            stage = max(stage, latest_eager)
        stage += stage % 2 != (node in on_chip)
        if node not in on_chip and is_work(node):
            latest_eager = stage
        stage_of[node] = stage
        stages[stage].append(node)
    return [stages[stage] for stage in range(max(stages) + 1)]
