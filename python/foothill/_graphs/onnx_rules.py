"""ONNX's ops, from operator set 11 on. Types are NumPy's names."""

import functools
import math
from typing import Any

import numpy as np

from .builder import Builder, Tensor, constant, dtype_of
from .graph import Attributes, Rule, applying, chaining, passing

OLDEST_OPSET = 11

_ELEMENTWISE = {
    "And": "logical_and", "Or": "logical_or", "Xor": "logical_xor", "Not": "logical_not",
    "BitwiseAnd": "bitwise_and", "BitwiseOr": "bitwise_or", "BitwiseXor": "bitwise_xor",
    "BitwiseNot": "bitwise_not", "Equal": "eq", "Less": "lt", "LessOrEqual": "le",
    "Greater": "gt", "GreaterOrEqual": "ge",
} | {
    name: name.lower()
    for name in (
        "Abs", "Add", "Atan", "Ceil", "Cos", "Erf", "Exp", "Floor", "IsNaN", "Log", "Mul", "Neg",
        "Reciprocal", "Relu", "Round", "Sigmoid", "Sin", "Sqrt", "Sub", "Tan", "Tanh",
    )
}  # fmt: skip


def _axes(a: Attributes, operand: Tensor | None) -> Any:
    """Later operator sets make them an operand."""
    return operand.numbers() if operand else a("axes")


def _reduction(kind: str, before: str | None = None) -> Rule:
    def rule(b: Builder, a: Attributes, x: Tensor, axes: Tensor | None = None) -> Tensor:
        default = [] if a("noop_with_empty_axes") else range(x.rank)
        x = b.apply(before, x) if before else x
        name = {"max": "any", "min": "all"}[kind] if x.dtype == "i1" else kind
        return b.reduce(name, x, _axes(a, axes) or default, bool(a("keepdims", 1)))

    return rule


def _position(kind: str) -> Rule:
    def rule(b: Builder, a: Attributes, x: Tensor) -> Tensor:
        a.only("select_last_index", 0)
        return b.position(kind, x, a("axis", 0), bool(a("keepdims", 1)))

    return rule


def _flatten(b: Builder, a: Attributes, x: Tensor) -> Tensor:
    axis = a("axis", 1)
    return b.reshape(x, [math.prod(x.shape[:axis]), math.prod(x.shape[axis:])])


def _softmax(name: str, opset: int) -> Rule:
    """Before operator set 13, it runs over all axes from `axis` on."""
    if opset >= 13:
        return lambda b, a, x: b.softmax(name, x, a("axis", -1))
    return lambda b, a, x: b.reshape(b.softmax(name, _flatten(b, a, x), 1), x.shape)


def _divide(b: Builder, _: Attributes, x: Tensor, y: Tensor) -> Tensor:
    if x.is_float or x.constant is None or y.constant is None or not y.constant.all():
        return b.apply("div", x, y)
    return constant((x.constant - np.fmod(x.constant, y.constant)) // y.constant)


def _clip(b: Builder, _: Attributes, x: Tensor, low: Any = None, high: Any = None) -> Tensor:
    x = b.apply("maximum", x, low) if low else x
    return b.apply("minimum", x, high) if high else x


def _cast(b: Builder, a: Attributes, x: Tensor) -> Tensor:
    dtype = dtype_of(a["to"])
    # It matters only to fp8, where the default saturates and a kernel's cast does not.
    if a("saturate", 1) and dtype.startswith("f8"):
        raise ValueError("a cast that saturates is not supported")
    return b.cast(x, dtype)


def _gemm(b: Builder, a: Attributes, x: Tensor, y: Tensor, bias: Tensor | None = None) -> Tensor:
    def scaled(term: Tensor, factor: float) -> Tensor:
        return term if factor == 1 else b.apply("mul", term, factor)

    product, beta = scaled(b.matmul(x, y, [a("transA"), a("transB")]), a("alpha", 1)), a("beta", 1)
    return b.apply("add", product, scaled(bias, beta)) if bias else product


def _layer_norm(b: Builder, a: Attributes, x: Tensor, scale: Tensor, bias: Any = None) -> Tensor:
    a.only("stash_type", 1)
    row = list(x.shape[x.axis(a("axis", -1)) :])
    result = b.like("layer_norm", x, row, None, None, a("epsilon", 1e-5), False)
    result = b.apply("mul", result, scale)
    return b.apply("add", result, bias) if bias else result


def _reshape(b: Builder, a: Attributes, x: Tensor, shape: Tensor) -> Tensor:
    copies_zeros = not a("allowzero")
    sizes = enumerate(shape.numbers())
    return b.reshape(x, [x.shape[i] if copies_zeros and not size else size for i, size in sizes])


def _slice(
    b: Builder,
    _: Attributes,
    x: Tensor,
    starts: Any,
    ends: Any,
    axes: Any = None,
    steps: Any = None,
) -> Tensor:
    for i, (start, end) in enumerate(zip(starts.numbers(), ends.numbers(), strict=True)):
        step = steps.numbers()[i] if steps else 1
        x = b.slice(x, axes.numbers()[i] if axes else i, slice(start, end, step))
    return x


def _gather(b: Builder, a: Attributes, x: Tensor, indices: Tensor) -> Tensor:
    axis = a("axis", 0)
    wrapped = b.apply("add", indices, x.shape[axis])
    return b.take(x, b.where(b.apply("lt", indices, 0), wrapped, indices), axis)


def _constant(b: Builder, a: Attributes) -> Tensor:
    for name, dtype in (("int", "i64"), ("ints", "i64"), ("float", "f32"), ("floats", "f32")):
        if (value := a(f"value_{name}")) is not None:
            return constant(value, dtype)
    return constant(a["value"])


def _filled(b: Builder, a: Attributes, shape: Tensor) -> Tensor:
    return b.broadcast(constant(np.reshape(a("value", np.float32(0)), ())), shape.numbers())


_RULES: dict[str, Rule] = {
    **{theirs: applying(ours) for theirs, ours in _ELEMENTWISE.items()},
    **{f"Reduce{name}": _reduction(name.lower()) for name in ("Sum", "Mean", "Prod", "Max", "Min")},
    "ReduceSumSquare": _reduction("sum", "square"),
    "ReduceL1": _reduction("sum", "abs"),
    "Identity": passing,
    "Sum": chaining("add"),
    "Max": chaining("maximum"),
    "Min": chaining("minimum"),
    "Div": _divide,
    "Pow": lambda b, _, x, y: b.power(x, y),
    "Clip": _clip,
    "LeakyRelu": lambda b, a, x: b.like("leaky_relu", x, a("alpha", 0.01)),
    "Gelu": lambda b, a, x: b.like("gelu", x, a("approximate", "none")),
    "Where": lambda b, _, *operands: b.where(*operands),
    "Cast": _cast,
    "ArgMax": _position("max"),
    "ArgMin": _position("min"),
    "LayerNormalization": _layer_norm,
    "MatMul": lambda b, _, x, y: b.matmul(x, y),
    "Gemm": _gemm,
    "Transpose": lambda b, a, x: b.permute(x, a("perm") or range(x.rank)[::-1]),
    "Expand": lambda b, _, x, to: b.broadcast(x, np.broadcast_shapes(x.shape, to.numbers())),
    "Reshape": _reshape,
    "Flatten": _flatten,
    "Squeeze": lambda b, a, x, axes=None: b.squeeze(x, _axes(a, axes)),
    "Unsqueeze": lambda b, a, x, axes=None: b.unsqueeze(x, _axes(a, axes)),
    "Concat": lambda b, a, *xs: b.concat(xs, a["axis"]),
    "Slice": _slice,
    "Gather": _gather,
    "Constant": _constant,
    "ConstantOfShape": _filled,
    "Shape": lambda b, a, x: constant(x.shape[a("start") : a("end")], "i64"),
    "Range": lambda b, _, *xs: constant(np.arange(*(x.number() for x in xs)), xs[0].dtype),
}


@functools.cache
def rules_for(opset: int) -> dict[str, Rule]:
    softmaxes = {"Softmax": "softmax", "LogSoftmax": "log_softmax"}
    return _RULES | {theirs: _softmax(ours, opset) for theirs, ours in softmaxes.items()}
