"""MindSpore's fused graphs: the JSON that its graph-kernel pass hands to a kernel compiler."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from foothill.errors import CompileError

from .builder import Builder, Refusal, Tensor, constant, dtype_of
from .graph import Attributes, Graph, Input, Node, Rule, applying, chaining

_ELEMENTWISE = {
    "RealDiv": "div", "LogicalAnd": "logical_and", "LogicalOr": "logical_or",
    "LogicalNot": "logical_not", "Invert": "bitwise_not", "Equal": "eq", "NotEqual": "ne",
    "Less": "lt", "LessEqual": "le", "Greater": "gt", "GreaterEqual": "ge",
} | {
    name: name.lower()
    for name in (
        "Abs", "Add", "Atan", "Ceil", "Cos", "Div", "Erf", "Exp", "Expm1", "Floor", "IsNan", "Log",
        "Maximum", "Minimum", "Mul", "Neg", "Reciprocal", "ReLU", "Round", "Rsqrt", "Sigmoid",
        "Sin", "Sqrt", "Square", "Sub", "Tanh",
    )
}  # fmt: skip
_PLAIN_LAYOUTS = ("DefaultFormat", "ND", "NCHW")
_HINTS = {
    "IsFeatureMapInputList", "IsFeatureMapOutput", "input_names", "output_names", "is_backend_cast",
    "pri_format", "side_effect_mem", "visited", "dst_type", "shape", "result_dtype", "result_shape",
}  # fmt: skip


def _numbers(a: Attributes, name: str, operand: Tensor | None) -> list[int]:
    """Later versions make it an operand."""
    return operand.numbers() if operand else list(np.ravel(a[name]).astype(int).tolist())


def _reduction(kind: str) -> Rule:
    def rule(b: Builder, a: Attributes, x: Tensor, axes: Tensor | None = None) -> Tensor:
        default = [] if a("skip_mode") else range(x.rank)
        return b.reduce(kind, x, _numbers(a, "axis", axes) or default, bool(a("keep_dims")))

    return rule


def _position(kind: str) -> Rule:
    def rule(
        b: Builder, a: Attributes, x: Tensor, axis: Tensor | None = None, *_: Tensor
    ) -> Tensor:
        a("output_type")
        (along,) = _numbers(a, "axis", axis)
        return b.cast(b.position(kind, x, along, False), a["result_dtype"])

    return rule


def _product(b: Builder, a: Attributes, x: Tensor, y: Tensor, *flags: Tensor) -> Tensor:
    return b.matmul(x, y, [f.number() for f in flags] or [a("transpose_a"), a("transpose_b")])


# An operand that gives a type or a shape may hold an address, so the declared result decides.
_RULES: dict[str, Rule] = {
    **{theirs: applying(ours) for theirs, ours in _ELEMENTWISE.items()},
    **{
        f"Reduce{name}": _reduction(name.lower())
        for name in ("Sum", "Mean", "Prod", "Max", "Min", "Any", "All")
    },
    "AddN": chaining("add"),
    "Pow": lambda b, _, x, y: b.power(x, y),
    "GeLU": lambda b, _, x: b.like("gelu", x, "tanh"),
    "Select": lambda b, _, *operands: b.where(*operands),
    "Cast": lambda b, a, x, *_: b.cast(x, a["result_dtype"]),
    "Argmax": _position("max"),
    "Argmin": _position("min"),
    "MatMul": _product,
    "BatchMatMul": _product,
    "Transpose": lambda b, a, x, order=None: b.permute(x, _numbers(a, "perm", order)),
    "BroadcastTo": lambda b, a, x, *_: b.broadcast(x, a["result_shape"]),
    "Reshape": lambda b, a, x, *_: b.reshape(x, a["result_shape"]),
    "Concat": lambda b, a, *xs: b.concat(xs, a["axis"]),
    "Range": lambda b, _, *xs: constant(np.arange(*(x.number() for x in xs[:3])), xs[0].dtype),
    "Assign": lambda b, _, old, new: [b.broadcast(new, old.shape)] * 2,
}


def _as_declared(rule: Rule) -> Rule:
    """The JSON states each result's type, and writes a scalar's shape as [1]."""

    def checked(b: Builder, a: Attributes, *operands: Tensor) -> list[Tensor]:
        results = rule(b, a, *operands)
        result, *others = [results] if isinstance(results, Tensor) else results
        result = result if result.rank else b.reshape(result, a["result_shape"])
        if (result.dtype, list(result.shape)) != (a["result_dtype"], a["result_shape"]):
            raise Refusal(f"it gives {result.dtype} of shape {list(result.shape)}, not as declared")
        return [result, *others]

    return checked


RULES = {kind: _as_declared(rule) for kind, rule in _RULES.items()}


def _tensor(described: Mapping[str, Any]) -> Input:
    name, layout = described["tensor_name"], described.get("format", "ND")
    if layout not in _PLAIN_LAYOUTS:
        raise Refusal(f"'{name}' has the layout {layout}, which is not supported")
    if min(described["shape"], default=0) < 0:
        raise Refusal(f"'{name}' has a dynamic shape, which is not supported")
    return Input(name, dtype_of(described["data_type"]), list(described["shape"]))


def _node(op: Mapping[str, Any], location: tuple[str, int], graph: Graph) -> Node:
    inputs = []
    for described in (each for group in op["input_desc"] for each in group):
        inputs.append(_tensor(described).name)
        if "value" in described:
            inputs[-1] = f"operand {len(inputs)} of op {location[1]}"
            value = constant(described["value"], _tensor(described).dtype)
            graph.constants[inputs[-1]] = np.asarray(value.data)
    result, *_ = results = [_tensor(each) for each in op["output_desc"]]
    attributes = {each["name"]: each["value"] for each in op.get("attr") or ()}
    attributes |= {"result_dtype": result.dtype, "result_shape": result.shape}
    # What follows an `Assign` sees the new value under the old name too.
    outputs = [each.name for each in results] + (inputs[:1] if op["name"] == "Assign" else [])
    return Node(op["name"], inputs, outputs, attributes, location)


def read(description: Any, file: str) -> tuple[Graph, list[int]]:
    """Also gives the inputs that the graph assigns. Their new values are its last outputs."""
    try:
        inputs = [_tensor(each) for group in description["input_desc"] or () for each in group]
        outputs = [each["tensor_name"] for each in description["output_desc"]]
        graph = Graph(str(description["op"]), RULES, inputs, [], outputs, {}, _HINTS.__contains__)
        for number, op in enumerate(description["op_desc"], 1):
            graph.nodes.append(_node(op, (f"{file}({op['name']})", number), graph))
    except (Refusal, KeyError, TypeError, ValueError, OverflowError) as reason:
        cause = f"it lacks the field {reason}" if isinstance(reason, KeyError) else reason
        raise CompileError(f"{file}: error: cannot read it as a fused graph: {cause}") from reason
    assigned = {name for node in graph.nodes if node.kind == "Assign" for name in node.inputs[:1]}
    positions = [position for position, each in enumerate(inputs) if each.name in assigned]
    graph.outputs += [inputs[position].name for position in positions]
    return graph, positions
