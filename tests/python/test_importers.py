"""The importers' rules against NumPy and ONNX's evaluator. tests/frameworks has the real things."""

import json
import math

import numpy as np
import onnx.parser
import pytest
from onnx.reference import ReferenceEvaluator

import foothill
import foothill.mindspore
from foothill._graphs import tensorflow_rules
from foothill._graphs.graph import Graph, Input, Node, Runner

generator = np.random.default_rng(0)
X, Y = generator.uniform(-2, 2, (2, 3, 5, 8)).astype(np.float32)


def assert_agree(got, expected, names):
    for name, ours, theirs in zip(names, got, expected, strict=True):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), name
        np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-5, err_msg=name)


def onnx_model(opset, body, inputs="float[B, 5, 8] x, float[B, 5, 8] y"):
    """Its outputs are the values that have a capital letter first."""
    model = onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["" : {opset}]> net ({inputs}) => () {{ {body} }}'
    )
    names = [name for node in model.graph.node for name in node.output if name[0].isupper()]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    return model


UNARY = "Abs Atan Ceil Cos Erf Exp Floor Neg Reciprocal Relu Round Sigmoid Sin Tanh Gelu LeakyRelu"
UNARY += " Tan IsNaN Identity Flatten ReduceL1"
BINARY = "Add Sub Mul Div Max Min Sum Equal Less LessOrEqual Greater GreaterOrEqual"
ONNX_GRAPHS = {
    "elementwise": (
        20,
        " ".join(f"{op}_ = {op}(x)" for op in UNARY.split())
        + " ".join(f" {op}_ = {op}(x, y)" for op in BINARY.split())
        + """
        Logarithm = Log(Abs_)  Root = Sqrt(Abs_)  Power = Pow(Abs_, y)  Not_ = Not(Less_)
        three = Constant<value_float = 3.0>()  Cube = Pow(x, three)  Clipped = Clip(Cube, , three)
        Both = And(Less_, LessOrEqual_)  Either = Or(Less_, Equal_)  Chosen = Where(Less_, x, three)
        Whole = Cast<to = 6>(Cube)  Inverted = BitwiseNot(Whole)  One = Xor(Less_, Both)
        bits = Cast<to = 6>(y)  Kept = BitwiseAnd(Whole, bits)  Set = BitwiseOr(Whole, bits)
        Toggled = BitwiseXor(Whole, bits)
        """,
    ),
    "reductions": (
        18,
        """
        last = Constant<value_ints = [-1]>()  outer = Constant<value_ints = [0, 2]>()
        Sum = ReduceSum(x, outer)  Mean = ReduceMean<keepdims = 0>(x, last)  Most = ReduceMax(x)
        Least = ReduceMin(x, last)  Product = ReduceProd<keepdims = 0>(x, outer)
        Same = ReduceSum<noop_with_empty_axes = 1>(x)  Squares = ReduceSumSquare(x, last)
        Best = ArgMax<axis = 1>(x)  Worst = ArgMin<axis = -1, keepdims = 0>(x)
        Shares = Softmax<axis = 1>(x)  Logarithms = LogSoftmax(x)
        Turned = Transpose(x)
        gain = Constant<value_floats = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]>()
        Normal = LayerNormalization<epsilon = 0.01>(x, gain, gain)
        """,
    ),
    "shapes": (
        11,
        """
        zero = Constant<value = int64 {0}>()  two = Constant<value = int64 {2}>()
        rest = Constant<value = int64[1] {-1}>()  far = Constant<value = int64[1] {-99}>()
        shape = Shape(x)  batch = Gather(shape, zero)  rows = Unsqueeze<axes = [0]>(batch)
        target = Concat<axis = 0>(rows, rest)  Flat = Reshape(x, target)
        Gram = Gemm<transB = 1, alpha = 0.5>(Flat, Flat)
        turned = Transpose<perm = [0, 2, 1]>(y)  Products = MatMul(x, turned)
        Backward = Slice(x, rest, far, rest, rest)  Joined = Concat<axis = 1>(x, Backward)
        six = Constant<value = int64 {6}>()  Steps = Range(zero, six, two)
        Picked = Gather<axis = 1>(x, Steps)  Last = Gather<axis = 2>(x, rest)
        Wide = Expand(Last, shape)  Narrow = Squeeze<axes = [2]>(Last)
        Filled = ConstantOfShape<value = float[1] {2.5}>(shape)
        """,
    ),
}


@pytest.mark.parametrize("name", ONNX_GRAPHS)
def test_onnx_ops(name):
    model = onnx_model(*ONNX_GRAPHS[name])
    expected = ReferenceEvaluator(model).run(None, {"x": X, "y": Y})
    got = foothill.mindspore.compile(model)(X, Y)
    assert_agree(got, expected, [each.name for each in model.graph.output])


def test_an_old_softmax_runs_over_all_later_axes():
    got = foothill.mindspore.compile(onnx_model(11, "Z = Softmax<axis = 1>(x)"))(X, Y)
    assert_agree([got], [np.exp(X) / np.exp(X).sum((1, 2), keepdims=True)], ["Z"])


def test_a_file_with_weights_takes_any_batch_and_gives_whole_text(tmp_path):
    model = onnx_model(13, "Z = MatMul(x, w)", "float[B, 5, 8] x")
    weights = generator.uniform(-1, 1, (8, 40)).astype(np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    onnx.save(model, path := tmp_path / "net.onnx")
    network = foothill.mindspore.compile(path)
    from_text = foothill.compile(foothill.mindspore.to_mlir(path, X))
    got = [network(X), network(X[::2]), from_text(X)]
    assert_agree(got, [X @ weights, X[::2] @ weights, X @ weights], ["whole", "strided", "text"])
    with pytest.raises(foothill.ArgumentError, match=r"'x' must be f32 of shape \[None, 5, 8\]"):
        network(X[:, :4])


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("a = Abs(x)  Z = Det(a)", r"\(Det\):2: error: Det: this op is not supported"),
        ("Z = ArgMax<select_last_index = 1>(x)", "select_last_index=1 is not supported"),
        ("Z = Relu<slope = 2>(x)", "the attribute 'slope' is not supported"),
        ("Z = MatMul(x, y)", r"cannot multiply \[3, 5, 8\] by \[3, 5, 8\]"),
        ("s = Cast<to = 7>(y)  Z = Reshape(x, s)", "must not depend on an input's values"),
        ("i = Cast<to = 6>(x)  Z = Div(i, i)", "integers can be divided only"),
        ("Z = Add(x, nothing)", "nothing defines 'nothing'"),
        ("Z, Mean = LayerNormalization(x, y)", "1 of its 2 results"),
    ],
)
def test_refusals_name_the_node(body, message):
    with pytest.raises(foothill.CompileError, match=message):
        foothill.mindspore.compile(onnx_model(17, body))(X, Y)


@pytest.mark.parametrize("contents", [b"", b"\xff\xfe rubbish", b'{"op": 1', b'{"op": "f"}'])
def test_a_damaged_file_is_refused(tmp_path, contents):
    (tmp_path / "net").write_bytes(contents)
    with pytest.raises(foothill.CompileError, match="net: error: cannot read it"):
        foothill.mindspore.compile(tmp_path / "net")


def test_a_fused_graph(examples):
    moment, gradient = X[0].copy(), Y[0].astype(np.float16)
    expected = X[0] * np.float32(0.9) + gradient
    path = examples / "frameworks" / "momentum.json"
    norms = foothill.mindspore.compile(path)(moment, gradient)
    assert_agree([moment, norms], [expected, np.linalg.norm(expected, axis=1)], ["moment", "norms"])

    description = json.loads(path.read_text())
    description["op_desc"][-2]["output_desc"][0]["shape"] = [8]
    with pytest.raises(foothill.CompileError, match=r"\(ReduceSum\):6: .* not as declared"):
        foothill.mindspore.compile(description)(moment, gradient)
    description["input_desc"][0][0]["format"] = "FRACTAL_NZ"
    with pytest.raises(foothill.CompileError, match="layout FRACTAL_NZ"):
        foothill.mindspore.compile(description)


def fused_graph(cases):
    """Each case is an op's name, its operands, its attributes and its expected result."""
    inputs = {}

    def described(value, name):
        shape = list(np.shape(value)) or [1]
        return {"tensor_name": name, "data_type": np.asarray(value).dtype.name, "shape": shape}

    def operand(value):
        if not isinstance(value, np.ndarray):
            return described(value, "constant") | {"value": value}
        return described(inputs.setdefault(f"x{id(value)}", value), f"x{id(value)}")

    ops = [
        {
            "name": name,
            "input_desc": [[operand(each)] for each in operands],
            "attr": [{"name": key, "value": value} for key, value in attributes.items()],
            "output_desc": [described(result, f"y{number}")],
        }
        for number, (name, operands, attributes, result) in enumerate(cases)
    ]
    description = {
        "op": "ops",
        "input_desc": [[described(value, name)] for name, value in inputs.items()],
        "output_desc": [op["output_desc"][0] for op in ops],
        "op_desc": ops,
    }
    return description, inputs.values()


def test_fused_ops():
    size, mask, other, whole = abs(X), X < Y, X > 0, (X * 9).astype(np.int32)
    like_numpy = {
        (0,): {"Abs": np.abs, "Atan": np.arctan, "Ceil": np.ceil, "Cos": np.cos, "Exp": np.exp,
               "Expm1": np.expm1, "Floor": np.floor, "IsNan": np.isnan, "Neg": np.negative,
               "Round": np.round, "Sin": np.sin, "Square": np.square, "Tanh": np.tanh,
               "Erf": np.vectorize(math.erf, "f"), "ReLU": lambda x: x.clip(0),
               "Sigmoid": lambda x: 1 / (1 + np.exp(-x)),
               "GeLU": lambda x: x / (1 + np.exp(-((8 / math.pi) ** 0.5) * (x + 0.044715 * x**3)))},
        (2,): {"Log": np.log, "Reciprocal": np.reciprocal, "Rsqrt": lambda x: x**-0.5},
        (0, 1): {"Sub": np.subtract, "Div": np.divide, "RealDiv": np.divide, "AddN": np.add,
                 "Maximum": np.maximum, "Minimum": np.minimum, "Equal": np.equal, "Less": np.less,
                 "NotEqual": np.not_equal, "LessEqual": np.less_equal, "Greater": np.greater,
                 "GreaterEqual": np.greater_equal},
        (2, 1): {"Pow": np.power},
        (3, 4): {"LogicalAnd": np.logical_and, "LogicalOr": np.logical_or},
        (3,): {"LogicalNot": np.logical_not},
        (5,): {"Invert": np.invert},
        (3, 0, 1): {"Select": np.where},
    }  # fmt: skip
    cases = []
    for positions, table in like_numpy.items():
        operands = [(X, Y, size, mask, other, whole)[position] for position in positions]
        cases += [(name, operands, {}, function(*operands)) for name, function in table.items()]
    for name, x in {"Mean": X, "Prod": X, "Max": X, "Min": X, "Any": mask, "All": mask}.items():
        result = getattr(x, name.lower())(1, keepdims=True)
        cases.append((f"Reduce{name}", [x], {"axis": [1], "keep_dims": True}, result))
    cases += [
        ("ReduceSum", [X, []], {"keep_dims": False}, X.sum().reshape(1)),
        ("Argmax", [X], {"axis": 1}, X.argmax(1).astype(np.int32)),
        ("Argmin", [X, -1], {}, X.argmin(-1)),
        ("MatMul", [X[0], Y[0]], {"transpose_a": True, "transpose_b": False}, X[0].T @ Y[0]),
        ("BatchMatMul", [X, Y, False, True], {}, X @ Y.transpose(0, 2, 1)),
        ("Transpose", [X, [2, 0, 1]], {}, X.transpose(2, 0, 1)),
        ("BroadcastTo", [X, [2, 3, 5, 8]], {}, np.stack([X, X])),
        ("Reshape", [X, [15, 8]], {}, X.reshape(15, 8)),
        ("Concat", [X, Y], {"axis": 1}, np.concatenate([X, Y], 1)),
        ("Range", [1, 9, 3], {}, np.arange(1, 9, 3)),
    ]
    description, inputs = fused_graph(cases)
    got = foothill.mindspore.compile(description)(*inputs)
    assert_agree(got, [case[-1] for case in cases], [case[0] for case in cases])


def test_tensorflow_ops():
    """`relu(x[..., ::-2] @ w + b)`, normalised, as `tf.function` would record it."""
    w, b = Y[0, :4], Y[1, 0]
    integers = {"zeros": [0, 0], "steps": [1, -2], "last": -1}
    constants = {name: np.array(value, np.int32) for name, value in integers.items()}
    masks = {"begin_mask": 2, "end_mask": 2, "ellipsis_mask": 1}
    nodes = [
        Node("StridedSlice", ["x", "zeros", "zeros", "steps"], ["odd"], masks),
        Node("BatchMatMulV2", ["odd", "w"], ["product"], {"T": "float32", "adj_x": False}),
        Node("BiasAdd", ["product", "b"], ["sum"], {"data_format": "NHWC"}),
        Node("Relu", ["sum"], ["h"]),
        Node("Mean", ["h", "last"], ["mean"], {"keep_dims": True}),
        Node("SquaredDifference", ["h", "mean"], ["spread"]),
        Node("ArgMax", ["spread", "last"], ["far"], {"output_type": "int32"}),
    ]
    graph = Graph(
        "f",
        tensorflow_rules.RULES,
        [Input("x", "f32")],
        nodes,
        ["spread", "far"],
        constants | {"w": w, "b": b},
        tensorflow_rules.is_ignored,
    )
    h = np.maximum(X[..., ::-2] @ w + b, 0)
    spread = (h - h.mean(-1, keepdims=True)) ** 2
    expected = [spread, spread.argmax(-1).astype(np.int32)]
    assert_agree(Runner(graph, None)([X]), expected, graph.outputs)
