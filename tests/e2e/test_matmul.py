"""Whole matrix products on the cube cores, against NumPy."""

import re

import numpy as np
import pytest

rng = np.random.default_rng(0)
EXTENTS = [(1, 1, 1), (17, 33, 5), (300, 1025, 130), (16, 48, 9000)]


def random(*shape, dtype=np.float16):
    return rng.uniform(-1, 1, shape).astype(dtype)


def product(left, right):
    return left.astype(np.float64) @ right.astype(np.float64)


def tensor(shape, element):
    return f"tensor<{'x'.join(map(str, shape))}x{element}>"


def matmul(op, left, right, result):
    return f"""func.func @product(%a: {left}, %b: {right}, %c: {result}) -> {result} {{
      %y = linalg.{op} ins(%a, %b : {left}, {right}) outs(%c : {result}) -> {result}
      return %y : {result}
    }}"""


@pytest.mark.parametrize("op", ["matmul", "matmul_transpose_a", "matmul_transpose_b"])
@pytest.mark.parametrize("m,n,k", EXTENTS)
def test_a_product_adds_to_its_destination(foothill, op, m, n, k):
    a, b, c = random(m, k), random(k, n), random(m, n, dtype=np.float32)
    left = a.T.copy() if op.endswith("_a") else a
    right = b.T.copy() if op.endswith("_b") else b
    text = matmul(op, tensor(left.shape, "f16"), tensor(right.shape, "f16"), tensor(c.shape, "f32"))
    outcome = foothill.run(text, "--schedule=random", args=[left, right, c]).assert_clean()
    np.testing.assert_allclose(outcome.arrays["result0"], product(a, b) + c, atol=2e-7 * k + 1e-6)


def test_one_program_multiplies_any_extents(foothill, tmp_path):
    program = tmp_path / "product.o"
    text = matmul("batch_matmul", *(tensor("???", element) for element in ("f16", "f16", "f32")))
    assert foothill.call("compile", foothill.file(text), "-o", program).returncode == 0
    for m, n, k in EXTENTS[:3]:
        a, b, c = random(2, m, k), random(2, k, n), random(2, m, n, dtype=np.float32)
        outcome = foothill.run(program, args=[a, b, c]).assert_clean()
        np.testing.assert_allclose(outcome.arrays["result0"], product(a, b) + c, atol=1e-4)


@pytest.mark.parametrize("element,dtype,pipe", [("i8", np.int8, "M"), ("i32", np.int32, "V")])
def test_integer_products_are_exact_on_whichever_unit_has_the_type(foothill, element, dtype, pipe):
    a, b = rng.integers(-128, 128, (45, 70), dtype), rng.integers(-128, 128, (70, 33), dtype)
    text = matmul("matmul", tensor(a.shape, element), tensor(b.shape, element), "tensor<45x33xi32>")
    outcome = foothill.run(text, args=[a, b, "zeros"]).assert_clean()
    np.testing.assert_array_equal(outcome.arrays["result0"], product(a, b))
    assert outcome.report["pipes"][pipe]["instructions"] > 0


LAYER = """
!x = !torch.vtensor<[{m},{k}],f16>
!w = !torch.vtensor<[{n},{k}],f16>
!b = !torch.vtensor<[{n}],f16>
!y = !torch.vtensor<[{m},{n}],f16>
func.func @layer(%x: !x, %w: !w, %b: !b) -> !y {{
  %linear = torch.aten.linear %x, %w, %b : !x, !w, !b -> !y
  %y = torch.aten.{activation} %linear : !y -> !y
  return %y : !y
}}"""


@pytest.mark.parametrize("m,n,k", EXTENTS)
@pytest.mark.parametrize("activation,function", [("relu", lambda y: y.clip(0)), ("tanh", np.tanh)])
def test_a_linear_layer(foothill, activation, function, m, n, k):
    x, w, b = random(m, k), random(n, k), random(n)
    text = LAYER.format(m=m, n=n, k=k, activation=activation)
    outcome = foothill.run(text, "--schedule=random", args=[x, w, b]).assert_clean()
    expected = function(product(x, w.T) + b)
    np.testing.assert_allclose(outcome.arrays["result0"], expected, rtol=1e-3, atol=2e-3)


def test_bias_relu_and_cast_need_no_vector_core(foothill):
    text = LAYER.format(m=1024, n=1024, k=512, activation="relu")
    report = foothill.run(text, "--timing-only", outputs=False).assert_clean().report
    assert not report["pipes"].get("V", {}).get("instructions")
    assert report["gm"]["written_bytes"] == 1024 * 1024 * 2


def test_a_thin_deep_product_splits_its_depth(foothill):
    text = LAYER.format(m=16, n=48, k=60000, activation="relu")
    outcome = foothill.run(text, "--explain", "--verify").assert_clean()
    chosen = [line for line in (outcome.stdout + outcome.stderr).splitlines() if "* " in line]
    assert "depth split" in chosen[0] and outcome.report["verify"]["ok"]


@pytest.mark.parametrize("target", ["Ascend910B1", "Ascend950PR_9589"])
@pytest.mark.parametrize("m,n,k", EXTENTS[:3])
@pytest.mark.parametrize("workload", ["", "_thin", "_int8", "_batched", "_gelu"])
def test_the_workloads_verify_on_odd_extents(foothill, examples, workload, m, n, k, target):
    text = (examples / "workloads" / f"matmul{workload}.mlir").read_text()
    batch = [2] * (workload == "_batched")
    shapes = {"left|input": [m, k], "right|weights": [k, n], "product|output": [m, n], "bias": [n]}
    for names, shape in shapes.items():
        extents = [str(extent) for extent in batch + shape]
        text = re.sub(rf"(!({names}) = tensor<)(\d+x)+", rf"\g<1>{'x'.join(extents)}x", text)
        text = re.sub(
            rf"(!({names}) = !torch.vtensor<\[)[\d,]+", rf"\g<1>{','.join(extents)}", text
        )
    outcome = foothill.run(text, "--target", target, "--verify", "--schedule=random")
    assert outcome.assert_clean().arrays["result0"].shape == (*batch, m, n)


def test_the_large_product_is_near_peak_and_hides_its_activation(foothill, examples):
    alone, fused = (
        foothill.run(examples / "workloads" / name, "--timing-only", outputs=False).report["cycles"]
        for name in ("matmul.mlir", "matmul_gelu.mlir")
    )
    cycles_at_peak = 4096**3 / (24 * 16**3)
    assert 0.7 <= cycles_at_peak / alone <= 1
    assert fused <= 1.1 * alone


def test_attention_as_plain_products_and_softmax(foothill):
    text = """
    !qkv = !torch.vtensor<[2,150,64],f32>
    !keys = !torch.vtensor<[2,64,150],f32>
    !scores = !torch.vtensor<[2,150,150],f32>
    func.func @attention(%q: !qkv, %k: !qkv, %v: !qkv) -> !qkv {
      %one = torch.constant.int 1
      %two = torch.constant.int 2
      %none = torch.constant.none
      %scale = torch.constant.float 0.125
      %kt = torch.aten.transpose.int %k, %one, %two : !qkv, !torch.int, !torch.int -> !keys
      %raw = torch.aten.bmm %q, %kt : !qkv, !keys -> !scores
      %scaled = torch.aten.mul.Scalar %raw, %scale : !scores, !torch.float -> !scores
      %p = torch.aten.softmax.int %scaled, %two, %none : !scores, !torch.int, !torch.none -> !scores
      %y = torch.aten.bmm %p, %v : !scores, !qkv -> !qkv
      return %y : !qkv
    }"""
    q, k, v = (random(2, 150, 64, dtype=np.float32) for _ in range(3))
    weights = np.exp(product(q, k.transpose(0, 2, 1)) / 8)
    outcome = foothill.run(text, "--schedule=random", args=[q, k, v]).assert_clean()
    expected = weights / weights.sum(2, keepdims=True) @ v
    np.testing.assert_allclose(outcome.arrays["result0"], expected, atol=1e-5)
    assert len(outcome.report["launches"]) == 3
