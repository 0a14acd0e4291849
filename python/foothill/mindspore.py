"""Runs MindSpore networks on the simulator, by their ONNX export or their fused-graph JSON."""

import json
import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foothill import arrays
from foothill._graphs import fused
from foothill._graphs.graph import Graph, Runner, Target
from foothill.errors import ArgumentError, CompileError

__all__ = ["compile", "to_mlir"]


def _is_tensor(value: object) -> bool:
    return arrays.is_instance(value, "mindspore", "Tensor")


def _is_cell(value: object) -> bool:
    return arrays.is_instance(value, "mindspore.nn", "Cell")


def _array(tensor: Any) -> NDArray[Any]:
    is_theirs = _is_tensor(tensor)
    return np.asarray(tensor.asnumpy()) if is_theirs else arrays.view_of(tensor).numpy()


def _read_onnx(model: Any, file: str) -> Graph:
    from foothill._graphs import onnx_reader

    return onnx_reader.read(model, file)


def _export(cell: Any, inputs: Sequence[NDArray[Any]]) -> Graph:
    mindspore, name = sys.modules["mindspore"], f"{type(cell).__name__}.onnx"
    if cell.training:
        raise CompileError("MindSpore exports only inference: call set_train(False) first")
    with tempfile.TemporaryDirectory(prefix="foothill-") as folder:
        path = Path(folder, name)
        mindspore.onnx.export(cell, *map(mindspore.Tensor, inputs), file_name=str(path))
        return _read_onnx(path, name)


def _read(source: Any) -> tuple[Graph, list[int]]:
    """Also gives the inputs that the graph assigns."""
    if isinstance(source, dict):
        return fused.read(source, "<fused graph>")
    if hasattr(source, "opset_import"):
        return _read_onnx(source, "<model>"), []
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"cannot compile a {type(source).__name__}: give a Cell, ONNX or JSON")
    try:
        with open(source, "rb") as file:
            if file.read(256).lstrip().startswith(b"{"):
                file.seek(0)
                return fused.read(json.load(file), os.fspath(source))
    except (OSError, ValueError, RecursionError) as error:
        raise CompileError(f"{source}: error: cannot read it: {error}") from None
    return _read_onnx(Path(source), os.fspath(source)), []


def to_mlir(source: Any, *inputs: Any) -> str:
    """Torch-dialect text for the shapes of these inputs. It holds the weights."""
    given = [_array(each) for each in inputs]
    graph = _export(source, given) if _is_cell(source) else _read(source)[0]
    return graph.convert(given, embeds_weights=True).text


def compile(source: Any, *, target: Target = None) -> Callable[..., Any]:
    """Gives a function of the network's inputs. Raises CompileError, at the latest when called.

    `source` is a `Cell`, an ONNX model, a fused graph as a dict, or the path of a file with either.
    A cell is exported, with its weights, on the first call with each set of shapes.
    """
    is_cell = _is_cell(source)
    graph, assigned = (None, []) if is_cell else _read(source)
    runners: dict[Any, Runner] = {}

    def run(*inputs: Any) -> Any:
        given = [_array(each) for each in inputs]
        key = tuple((each.shape, each.dtype) for each in given)
        if key not in runners:
            runners[key] = Runner(graph or _export(source, given), target)
        runners[key].graph.check(given)
        for position in assigned:
            if _is_tensor(inputs[position]) or not given[position].flags.writeable:
                raise ArgumentError(f"the graph assigns input {position}: give a writable array")
        results: list[Any] = runners[key](given)
        for position in reversed(assigned):
            given[position][...] = results.pop()
        if any(_is_tensor(each) for each in inputs):
            results = [sys.modules["mindspore"].Tensor(each) for each in results]
        return results[0] if len(results) == 1 else tuple(results)

    return run
