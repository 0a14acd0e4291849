"""PyTorch's graphs on the simulator, from `torch.compile` and `torch.export`."""

import os
from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import entry_points
from typing import Any

import torch
from torch._dynamo.backends.common import aot_autograd
from torch._functorch._aot_autograd.utils import make_boxed_func
from torch.export import ExportedProgram
from torch.fx import GraphModule
from torch.utils import _pytree

from foothill.torch._decompositions import decompositions, keep_attention_whole
from foothill.torch._graph import Graph, GraphOptions
from foothill.torch._importer import import_whole

__all__ = ["backend", "to_mlir"]


def backend(
    module: GraphModule, inputs: Sequence[Any], *, options: Mapping[str, Any] | None = None
) -> Callable[..., Any]:
    """The back end of `torch.compile`. Its options are `target` and `fallback`."""
    options = dict(options or {})
    if unknown := options.keys() - {"target", "fallback"}:
        raise TypeError(f"there is no option '{unknown.pop()}'; there are target and fallback")
    target = options.get("target")
    chosen = GraphOptions(target and os.fspath(target), options.get("fallback", True))
    forwards: list[Graph] = []

    def compile_forward(graph: GraphModule, _: object) -> Any:
        forwards.append(Graph(graph, "forward", chosen))
        return make_boxed_func(forwards[-1])

    def compile_backward(graph: GraphModule, _: object) -> Any:
        return make_boxed_func(Graph(graph, "backward", chosen, forwards[-1]))

    keep_attention_whole(module)
    compiler = aot_autograd(
        fw_compiler=compile_forward, bw_compiler=compile_backward, decompositions=decompositions()
    )
    compiled: Callable[..., Any] = compiler(module, inputs)
    return compiled


def _decomposed(program: ExportedProgram) -> ExportedProgram:
    table = decompositions(torch.export.default_decompositions().materialize())
    decomposed: ExportedProgram = program.run_decompositions(table)
    return decomposed


def compile_exported(
    program: ExportedProgram, target: str | None, fallback: bool
) -> Callable[..., Any]:
    """Behind `foothill.compile`. The result is called as `program.module()` is."""
    module = _decomposed(program).module()
    graph = Graph(module, "forward", GraphOptions(target, fallback))
    graph.prepare()
    inputs, outputs = program.call_spec

    def run(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        with torch.no_grad():
            flat = graph(*inputs.flatten_up_to((args, kwargs)))
        return _pytree.tree_unflatten(flat, outputs)

    return run


def to_mlir(program: ExportedProgram) -> str:
    """The program as Torch-dialect text. Its parameters and buffers are the first arguments."""
    return import_whole(_decomposed(program).graph)


# An installed package is found through its entry point, and may not be registered twice.
if not entry_points(group="torch_dynamo_backends", name="foothill"):
    torch._dynamo.register_backend(backend, name="foothill")
