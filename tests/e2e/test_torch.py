"""Torch ops against NumPy. --verify shares the lowering from torch, so it cannot judge it."""

import math
import struct

import numpy as np
import pytest

DTYPES = {"float16": "f16", "float32": "f32", "bool": "i1", "uint8": "ui8"}
DTYPES |= {f"int{bits}": f"si{bits}" for bits in (8, 16, 32, 64)}
RANDOM = np.random.default_rng(7)


def floats(*shape, dtype=np.float32, low=-2.0, high=2.0):
    return RANDOM.uniform(low, high, shape).astype(dtype)


def integers(*shape, dtype=np.int32, low=-9, high=9):
    return np.asarray(RANDOM.integers(low, high, shape)).astype(dtype)


class Graph:
    """Writes one torch op on Python values. With `dynamic`, types hide extents above 1."""

    def __init__(self, dynamic):
        self.dynamic = dynamic
        self.lines = []
        self.parameters = []
        self.arrays = []

    def type_of(self, array):
        extents = ["?" if self.dynamic and n > 1 else str(n) for n in array.shape]
        return f"!torch.vtensor<[{','.join(extents)}],{DTYPES[array.dtype.name]}>"

    def define(self, text, type_):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}", type_

    def operand(self, value):
        if isinstance(value, np.ndarray):
            self.arrays.append(value.view(np.int8) if value.dtype == np.uint8 else value)
            name = f"%a{len(self.arrays)}"
            self.parameters.append(f"{name}: {self.type_of(value)}")
            return name, self.type_of(value)
        if isinstance(value, list):
            names, types = self.operands(value)
            type_ = f"!torch.list<{'vtensor' if 'vtensor' in types else 'int'}>"
            return self.define(f"torch.prim.ListConstruct {names} : ({types}) -> {type_}", type_)
        if value is None:
            return self.define("torch.constant.none", "!torch.none")
        kind = type(value).__name__
        text = f'"{value}"' if kind == "str" else str(value).lower()
        if kind == "float":
            text = "0x" + struct.pack(">d", value).hex()
        return self.define(f"torch.constant.{kind} {text}", f"!torch.{kind}")

    def operands(self, values):
        pairs = [self.operand(value) for value in values]
        return ", ".join(name for name, _ in pairs), ", ".join(type_ for _, type_ in pairs)

    def text(self, op, operands, results):
        names, types = self.operands(operands)
        outputs = ", ".join(f"%r{i}" for i in range(len(results)))
        returned = ", ".join(self.type_of(result) for result in results)
        return "\n".join(
            [
                f"func.func @graph({', '.join(self.parameters)}) -> ({returned}) {{",
                *self.lines,
                f"{outputs} = torch.aten.{op} {names} : {types} -> {returned}",
                f"return {outputs} : {returned}",
                "}",
            ]
        )


def softmax(x, axis):
    weights = np.exp(x - x.max(axis, keepdims=True))
    return weights / weights.sum(axis, keepdims=True)


def wide(x):
    return x.astype(np.float32)


def erf(x):
    return np.vectorize(math.erf)(x).astype(x.dtype)


X, Y, CUBE, ROW = floats(5, 19), floats(5, 19), floats(3, 5, 7), floats(19)
POSITIVE, HALF = floats(5, 19, low=0.1), floats(5, 19, dtype=np.float16)
N, M, COLUMN = integers(5, 19), integers(5, 19), integers(5, 1, dtype=np.int64)
BYTES = integers(5, 19, dtype=np.uint8, low=0, high=256)
MASK, OTHER_MASK, SPARSE = X > 0, Y > 0, np.maximum(CUBE - 1.5, 0)
WEIGHTS, BIAS = floats(11, 19, dtype=np.float16), floats(11, dtype=np.float16)
TOKENS, TWO = integers(2, 3, dtype=np.int64, low=0, high=5), np.array(2, np.int64)
CENTRED = X - X.mean(1, keepdims=True)
SCALE = 1 / np.sqrt(X.var(1, keepdims=True) + np.float32(1e-5))
NO_OPTIONS = [None] * 4

ELEMENTWISE = [
    ("add.Tensor", [HALF, ROW, 2], HALF + 2 * ROW),
    ("add.Tensor", [N, COLUMN, 1], N + COLUMN),
    ("add.Tensor", [MASK, OTHER_MASK, 1], MASK | OTHER_MASK),
    ("add.Scalar", [N, 0.5, 3], wide(N) + 1.5),
    ("sub.Tensor", [COLUMN, X, 1], wide(COLUMN) - X),
    ("sub.Scalar", [BYTES, 7, 1], BYTES - 7),
    ("rsub.Scalar", [X, 1, 2], 1 - 2 * X),
    ("mul.Tensor", [HALF, TWO], HALF * 2),
    ("mul.Scalar", [HALF / 64, 1e5], (wide(HALF / 64) * 1e5).astype(np.float16)),
    ("div.Tensor", [N, TWO], wide(N) / 2),
    ("div.Scalar", [X, 3], X / 3),
    ("maximum", [X, ROW], np.maximum(X, ROW)),
    ("minimum", [BYTES, BYTES[::-1].copy()], np.minimum(BYTES, BYTES[::-1])),
    ("clamp_min", [N, 0.5], np.maximum(wide(N), 0.5)),
    ("clamp_max.Tensor", [N, TWO], np.minimum(N, 2)),
    ("clamp", [X, -1, 0.5], np.clip(X, -1, 0.5)),
    ("clamp", [N, None, 3], np.minimum(N, 3)),
    ("pow.Tensor_Tensor", [POSITIVE, Y], POSITIVE**Y),
    ("pow.Tensor_Scalar", [X, 3], X**3),
    ("pow.Tensor_Scalar", [N, 2], N**2),
    ("pow.Scalar", [2.5, X], 2.5**X),
    ("logical_and", [N, MASK], (N != 0) & MASK),
    ("logical_or", [MASK, OTHER_MASK], MASK | OTHER_MASK),
    ("logical_not", [N], N == 0),
    ("bitwise_xor.Tensor", [N, M], N ^ M),
    ("bitwise_not", [N], ~N),
    *[(name, [N], getattr(np, name)(wide(N))) for name in ("exp", "sin")],
    *[(name, [X], getattr(np, name)(X)) for name in ("abs", "ceil", "floor", "round", "exp")],
    *[(name, [X], getattr(np, name)(X)) for name in ("tanh", "sin", "cos", "expm1", "square")],
    *[(name, [POSITIVE], getattr(np, name)(POSITIVE)) for name in ("log", "sqrt", "reciprocal")],
    ("abs", [N], np.abs(N)),
    ("neg", [N], -N),
    ("neg", [HALF], -HALF),
    ("relu", [X], np.maximum(X, 0)),
    ("leaky_relu", [X, 0.1], np.where(X > 0, X, X * 0.1)),
    ("rsqrt", [POSITIVE], 1 / np.sqrt(POSITIVE)),
    ("erf", [X], erf(X)),
    ("sigmoid", [HALF], (1 / (1 + np.exp(-wide(HALF)))).astype(np.float16)),
    ("silu", [X], X / (1 + np.exp(-X))),
    ("gelu", [X, "none"], X * (1 + erf(X / math.sqrt(2))) / 2),
    ("gelu", [X, "tanh"], X * (1 + np.tanh(math.sqrt(2 / math.pi) * (X + 0.044715 * X**3))) / 2),
    ("gt.Scalar", [BYTES, 100], BYTES > 100),
    ("lt.Scalar", [N, 0.5], N < 0.5),
    ("ge.Tensor", [N, X], N >= X),
    ("le.Tensor", [BYTES, N.astype(np.int8)], BYTES <= N),
    ("eq.Tensor", [N, COLUMN], N == COLUMN),
    ("ne.Scalar", [N, 3], N != 3),
    ("where.self", [MASK, N, ROW], np.where(MASK, wide(N), ROW)),
    ("masked_fill.Scalar", [X, MASK, -math.inf], np.where(MASK, -np.inf, X)),
    ("to.dtype", [X * 50, 3, False, False, None], (X * 50).astype(np.int32)),
    ("to.dtype", [N * 50, 1, False, False, None], (N * 50).astype(np.int8)),
    ("to.dtype", [BYTES, 6, False, False, None], wide(BYTES)),
    ("to.dtype", [MASK, 4, False, False, None], MASK.astype(np.int64)),
    ("to.dtype", [SPARSE, 11, False, False, None], SPARSE != 0),
]

REDUCTIONS = [
    ("sum", [X, None], X.sum()),
    ("sum", [MASK, None], MASK.sum()),
    ("sum.dim_IntList", [CUBE, [-1, 0], True, None], CUBE.sum((0, 2), keepdims=True)),
    ("sum.dim_IntList", [HALF, [1], False, None], wide(HALF).sum(1).astype(np.float16)),
    ("prod", [ROW, None], ROW.prod()),
    ("prod.dim_int", [N, 0, False, None], N.prod(0)),
    ("max", [X - 5], (X - 5).max()),
    ("min", [BYTES], BYTES.min()),
    ("amax", [CUBE, [1], False], CUBE.max(1)),
    ("max.dim", [N, 1, False], (N.max(1), N.argmax(1))),
    ("min.dim", [CUBE, 1, True], (CUBE.min(1, keepdims=True), CUBE.argmin(1, keepdims=True))),
    ("argmax", [X, None, False], X.argmax()),
    ("any", [SPARSE], SPARSE.any()),
    ("any.dim", [SPARSE, 1, False], SPARSE.any(1)),
    ("any.dims", [SPARSE, [0, 1], True], SPARSE.any((0, 1), keepdims=True)),
    ("all", [MASK], MASK.all()),
    ("all.dim", [N, 0, False], N.all(0)),
    ("cumsum", [X, 1, None], X.cumsum(1)),
    ("mean", [X, None], X.mean()),
    ("mean.dim", [CUBE, [1], True, None], CUBE.mean(1, keepdims=True)),
    ("var", [X, True], X.var(ddof=1)),
    ("var.correction", [X + 100, [1], 0, False], (X + 100).var(1)),
    ("std.dim", [X, [0], True, True], X.std(0, ddof=1, keepdims=True)),
    ("var_mean.correction", [X, [1], None, False], (X.var(1, ddof=1), X.mean(1))),
    ("softmax.int", [X * 60, -1, None], softmax(X * 60, 1)),
    ("_log_softmax", [CUBE, 1, False], np.log(softmax(CUBE, 1))),
    ("layer_norm", [X, [19], ROW, Y[0], 1e-5, False], CENTRED * SCALE * ROW + Y[0]),
    (
        "native_layer_norm",
        [X, [19], None, None, 1e-5],
        (CENTRED * SCALE, X.mean(1, keepdims=True), SCALE),
    ),
    ("rms_norm", [X, [19], ROW, 0.25], X / np.sqrt((X * X).mean(1, keepdims=True) + 0.25) * ROW),
]

LAYOUTS = [
    ("permute", [CUBE, [2, 0, -2]], CUBE.transpose(2, 0, 1)),
    ("transpose.int", [CUBE, 0, -1], CUBE.swapaxes(0, 2)),
    ("t", [N], N.T),
    ("broadcast_to", [COLUMN, [2, -1, 3]], np.broadcast_to(COLUMN, (2, 5, 3))),
    ("view", [CUBE, [7, -1]], CUBE.reshape(7, 15)),
    ("reshape", [CUBE, [1, 15, 7, 1]], CUBE.reshape(1, 15, 7, 1)),
    ("flatten.using_ints", [CUBE, 1, -1], CUBE.reshape(3, 35)),
    ("unflatten.int", [X.reshape(95), 0, [-1, 5]], X.reshape(19, 5)),
    ("squeeze.dim", [COLUMN, 1], COLUMN[:, 0]),
    ("unsqueeze", [X, -2], X[:, None]),
    ("slice.Tensor", [X, 1, -12, 100, 3], X[:, -12:100:3]),
    ("slice.Tensor", [X, 0, None, -1, 1], X[:-1]),
    ("select.int", [CUBE, 1, -2], CUBE[:, -2]),
    ("cat", [[X, COLUMN, HALF], -1], np.concatenate([X, wide(COLUMN), HALF], 1)),
    ("stack", [[X, Y], 1], np.stack([X, Y], 1)),
    ("flip", [X, [0, 1]], X[::-1, ::-1]),
    ("embedding", [X, TOKENS, -1, False, False], X[TOKENS]),
    ("index_select", [X, 1, TOKENS[0]], X[:, TOKENS[0]]),
    ("arange.start_step", [9, -4, -3, *NO_OPTIONS], np.arange(9, -4, -3)),
    ("arange.start_step", [0.5, 3, 0.75, *NO_OPTIONS], wide(np.arange(0.5, 3, 0.75))),
    ("full", [[2, 3], 1.5, *NO_OPTIONS], np.full((2, 3), 1.5, np.float32)),
    ("ones_like", [N, None, *NO_OPTIONS], np.ones_like(N)),
]

PRODUCT = wide(HALF) @ wide(WEIGHTS).T
PRODUCTS = [
    ("mm", [X, Y.T.copy()], X @ Y.T),
    ("bmm", [CUBE, CUBE.swapaxes(1, 2).copy()], CUBE @ CUBE.swapaxes(1, 2)),
    ("matmul", [CUBE, CUBE[0].T.copy()], CUBE @ CUBE[0].T),
    ("matmul", [CUBE[:2, None], CUBE.swapaxes(1, 2).copy()], CUBE[:2, None] @ CUBE.swapaxes(1, 2)),
    ("matmul", [X, ROW], X @ ROW),
    ("linear", [HALF, WEIGHTS, BIAS], (PRODUCT + BIAS).astype(np.float16)),
    ("addmm", [BIAS, HALF, WEIGHTS.T.copy(), 2, 0.5], (PRODUCT / 2 + 2 * BIAS).astype(np.float16)),
]

CASES = ELEMENTWISE + REDUCTIONS + LAYOUTS + PRODUCTS


@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
@pytest.mark.parametrize(("op", "operands", "expected"), CASES, ids=[case[0] for case in CASES])
def test_op_agrees_with_numpy(foothill, op, operands, expected, dynamic):
    results = [np.asarray(r) for r in (expected if isinstance(expected, tuple) else [expected])]
    graph = Graph(dynamic)
    source = graph.text(op, operands, results)
    outcome = foothill.run(source, "--no-timing", args=graph.arrays)
    assert outcome.status == 0, outcome.stdout + outcome.stderr
    for index, wanted in enumerate(results):
        got = outcome.arrays[f"result{index}"]
        assert (got.shape, got.itemsize) == (wanted.shape, wanted.itemsize)
        if wanted.dtype.kind == "f":
            tolerance = 1e-3 if wanted.dtype == np.float16 else 1e-5
            np.testing.assert_allclose(got, wanted, rtol=tolerance, atol=tolerance)
        else:
            np.testing.assert_array_equal(got.view(wanted.dtype), wanted)


def test_literals_and_numbers_from_the_caller(foothill):
    source = """
    func.func @graph(%scale: !torch.float, %rows: !torch.int) -> !torch.vtensor<[?,2],f32> {
      %pair = torch.vtensor.literal(dense_resource<pair> : tensor<2xf32>) : !torch.vtensor<[2],f32>
      %two = torch.constant.int 2
      %shape = torch.prim.ListConstruct %rows, %two : (!torch.int, !torch.int) -> !torch.list<int>
      %0 = torch.aten.broadcast_to %pair, %shape
          : !torch.vtensor<[2],f32>, !torch.list<int> -> !torch.vtensor<[?,2],f32>
      %1 = torch.aten.mul.Scalar %0, %scale
          : !torch.vtensor<[?,2],f32>, !torch.float -> !torch.vtensor<[?,2],f32>
      return %1 : !torch.vtensor<[?,2],f32>
    }
    {-# dialect_resources: {builtin: {pair: "0x040000000000803F000040C0"}} #-}
    """
    outcome = foothill.run(source, args=[0.5, 3]).assert_clean()
    np.testing.assert_array_equal(outcome.arrays["result0"], [[0.5, -1.5]] * 3)


def test_dynamic_extents_that_disagree_are_reported(foothill):
    graph = Graph(dynamic=True)
    source = graph.text("maximum", [X, Y], [X])
    outcome = foothill.run(source, args=[X, floats(6, 19)])
    assert outcome.status != 0
    assert "do not agree" in outcome.stdout + outcome.stderr
