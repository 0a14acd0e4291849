"""TensorFlow's ops, by the names and attributes of `tf.raw_ops`. Types are NumPy's names."""

from typing import Any

import numpy as np

from .builder import Builder, Refusal, Tensor, constant, dtype_of
from .graph import Attributes, Rule, applying, chaining, passing

_ELEMENTWISE = {
    "Add": "add", "AddV2": "add", "Sub": "sub", "Mul": "mul", "RealDiv": "div", "Div": "div",
    "Maximum": "maximum", "Minimum": "minimum", "LogicalAnd": "logical_and",
    "LogicalOr": "logical_or", "LogicalNot": "logical_not", "BitwiseAnd": "bitwise_and",
    "BitwiseOr": "bitwise_or", "BitwiseXor": "bitwise_xor", "Invert": "bitwise_not",
    "Equal": "eq", "NotEqual": "ne", "Less": "lt", "LessEqual": "le", "Greater": "gt",
    "GreaterEqual": "ge", "IsNan": "isnan", "Inv": "reciprocal", "Rint": "round",
} | {
    name: name.lower()
    for name in (
        "Abs", "Atan", "Ceil", "Cos", "Erf", "Exp", "Expm1", "Floor", "Log", "Log1p", "Neg",
        "Reciprocal", "Relu", "Round", "Rsqrt", "Sigmoid", "Sin", "Sqrt", "Square", "Tan", "Tanh",
    )
}  # fmt: skip


def is_ignored(attribute: str) -> bool:
    """The types and counts of operands, and what matters only to gradients or to errors."""
    is_type = attribute.startswith("T") and attribute != "Truncate"
    hints = ("N", "Index", "index_type", "dtype", "incompatible_shape_error", "validate_indices")
    return is_type or attribute in hints or attribute.startswith(("_", "grad_"))


def _reduction(kind: str) -> Rule:
    return lambda b, a, x, axes: b.reduce(kind, x, axes.numbers(), a("keep_dims", False))


def _position(kind: str) -> Rule:
    return lambda b, a, x, axis: b.cast(
        b.position(kind, x, axis.number(), False), dtype_of(a("output_type", "int64"))
    )


def _product(*flags: str) -> Rule:
    def rule(b: Builder, a: Attributes, x: Tensor, y: Tensor) -> Tensor:
        if a("Tout") and dtype_of(a("Tout")) != x.dtype:
            raise Refusal("its result must have the type of its operands")
        return b.matmul(x, y, [a(flag) for flag in flags])

    return rule


def _bias_add(b: Builder, a: Attributes, x: Tensor, bias: Tensor) -> Tensor:
    after = x.rank - 2 if a("data_format") == "NCHW" else 0
    return b.apply("add", x, b.reshape(bias, [-1] + [1] * after))


def _floor_divide(b: Builder, _: Attributes, x: Tensor, y: Tensor) -> Tensor:
    if x.constant is not None and y.constant is not None and y.constant.all():
        return constant(x.constant // y.constant)
    return b.apply("floor", b.apply("div", x, y))


def _cast(b: Builder, a: Attributes, x: Tensor) -> Tensor:
    a("SrcT")
    a.only("Truncate", False)
    return b.cast(x, dtype_of(a["DstT"]))


def _select_rows(b: Builder, _: Attributes, condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
    rows = b.reshape(condition, [*condition.shape, *[1] * (x.rank - condition.rank)])
    return b.where(rows, x, y)


def _gather(b: Builder, a: Attributes, x: Tensor, indices: Tensor, axis: Any = None) -> Tensor:
    a.only("batch_dims", 0)
    return b.take(x, indices, axis.number() if axis else 0)


def _strided_slice(b: Builder, a: Attributes, x: Tensor, *bounds: Tensor) -> Tensor:
    spans = list(zip(*(each.numbers() for each in bounds), strict=True))
    no_start, no_stop, ellipsis, added, dropped = (
        [bool(a(f"{name}_mask", 0) >> i & 1) for i in range(len(spans))]
        for name in ("begin", "end", "ellipsis", "new_axis", "shrink_axis")
    )
    axis = 0
    for i, (start, stop, step) in enumerate(spans):
        if ellipsis[i]:
            axis = x.rank - added[i + 1 :].count(False)
        elif added[i]:
            x, axis = b.unsqueeze(x, [axis]), axis + 1
        elif dropped[i]:
            x = b.squeeze(b.slice(x, axis, slice(start, start + 1 or None)), [axis])
        else:
            span = slice(None if no_start[i] else start, None if no_stop[i] else stop, step)
            x, axis = b.slice(x, axis, span), axis + 1
    return x


def _split(b: Builder, a: Attributes, axis: Tensor, x: Tensor) -> list[Tensor]:
    size = x.shape[axis.number()] // a["num_split"]
    spans = (slice(i * size, (i + 1) * size) for i in range(a["num_split"]))
    return [b.slice(x, axis.number(), span) for span in spans]


def _unpack(b: Builder, a: Attributes, x: Tensor) -> list[Tensor]:
    axis = a("axis", 0)
    return [b.squeeze(b.slice(x, axis, slice(i, i + 1)), [axis]) for i in range(a["num"])]


RULES: dict[str, Rule] = {
    **{theirs: applying(ours) for theirs, ours in _ELEMENTWISE.items()},
    **{
        name: _reduction(name.lower())
        for name in ("Sum", "Mean", "Prod", "Max", "Min", "Any", "All")
    },
    **dict.fromkeys(("Identity", "IdentityN", "StopGradient", "ReadVariableOp", "NoOp"), passing),
    "AddN": chaining("add"),
    "BiasAdd": _bias_add,
    "Pow": lambda b, _, x, y: b.power(x, y),
    "FloorDiv": _floor_divide,
    "SquaredDifference": lambda b, _, x, y: b.apply("square", b.apply("sub", x, y)),
    "Erfc": lambda b, _, x: b.apply("sub", 1, b.apply("erf", x)),
    "Relu6": lambda b, _, x: b.like("clamp", x, 0, 6),
    "LeakyRelu": lambda b, a, x: b.like("leaky_relu", x, a("alpha", 0.2)),
    "ClipByValue": lambda b, _, x, low, high: b.apply("maximum", b.apply("minimum", x, high), low),
    "Select": _select_rows,
    "SelectV2": lambda b, _, *operands: b.where(*operands),
    "Cast": _cast,
    "ArgMax": _position("max"),
    "ArgMin": _position("min"),
    "Softmax": lambda b, _, x: b.softmax("softmax", x, -1),
    "LogSoftmax": lambda b, _, x: b.softmax("log_softmax", x, -1),
    "MatMul": _product("transpose_a", "transpose_b"),
    **{f"BatchMatMul{version}": _product("adj_x", "adj_y") for version in ("", "V2", "V3")},
    "Transpose": lambda b, _, x, order: b.permute(x, order.numbers()),
    "BroadcastTo": lambda b, _, x, shape: b.broadcast(x, shape.numbers()),
    "Reshape": lambda b, _, x, shape: b.reshape(x, shape.numbers()),
    "ExpandDims": lambda b, _, x, axis: b.unsqueeze(x, axis.numbers()),
    "Squeeze": lambda b, a, x: b.squeeze(x, a("squeeze_dims") or None),
    "ConcatV2": lambda b, _, *xs: b.concat(xs[:-1], xs[-1].number()),
    "Pack": lambda b, a, *xs: b.concat([b.unsqueeze(x, [a("axis", 0)]) for x in xs], a("axis", 0)),
    "Unpack": _unpack,
    "Split": _split,
    "StridedSlice": _strided_slice,
    "GatherV2": _gather,
    "ResourceGather": _gather,
    "Const": lambda b, a: constant(a["value"]),
    "Shape": lambda b, a, x: constant(x.shape, dtype_of(a("out_type", "int32"))),
    "Range": lambda b, _, *xs: constant(np.arange(*(x.number() for x in xs)), xs[0].dtype),
    "Fill": lambda b, _, shape, x: b.broadcast(x, shape.numbers()),
    "ZerosLike": lambda b, _, x: b.broadcast(constant(0, x.dtype), x.shape),
    "OnesLike": lambda b, _, x: b.broadcast(constant(1, x.dtype), x.shape),
}
