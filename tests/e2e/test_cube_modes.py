"""fp8, HF32, atomic fixpipes, unit flags and the vendor's fused products."""

import ml_dtypes
import numpy as np
import pytest
from test_tile_matmul import TARGETS, product, uses_vector_core, whole_numbers
from tile_kernels import Kernel

FP8 = {"f8E4M3FN": ml_dtypes.float8_e4m3fn, "f8E5M2": ml_dtypes.float8_e5m2}
ON_950 = ("--target", "Ascend950PR_9589")


def graph(left, right, result, mode="", m=48, k=96, n=40):
    a, b, c = f"tensor<{m}x{k}x{left}>", f"tensor<{k}x{n}x{right}>", f"tensor<{m}x{n}x{result}>"
    return f"""func.func @f(%a: {a}, %b: {b}) -> {c} {{
      %zeros = arith.constant dense<0.0> : {c}
      %y = linalg.matmul {mode} ins(%a, %b : {a}, {b}) outs(%zeros : {c}) -> {c}
      return %y : {c} }}"""


def tile_kernel(left, right, result, mode=""):
    kernel = Kernel(left, right, result)
    kernel.store(kernel.dot(kernel.load(0, (48, 96)), kernel.load(1, (96, 40)), element=result), 2)
    return kernel.text().replace("linalg.matmul", f"linalg.matmul {mode}")


def multiply(foothill, write, types, a, b, *flags, mode=""):
    args = [a, b] if write is graph else [a, b, "zeros:48x40", 0]
    outcome = foothill.run(write(*types, mode), "--verify", *flags, args=args).assert_clean()
    assert not uses_vector_core(outcome.report)
    return outcome.arrays["result0" if write is graph else "arg2"], outcome.report


@pytest.mark.parametrize("write", [graph, tile_kernel])
@pytest.mark.parametrize(
    "types",
    [("f8E4M3FN", "f8E4M3FN", "f32"), ("f8E5M2", "f8E4M3FN", "f32"), ("f8E5M2", "f8E5M2", "f16")],
)
def test_the_950_multiplies_fp8_on_the_cube(foothill, write, types):
    a, b = whole_numbers((48, 96), "f32") * 1.5, whole_numbers((96, 40), "f32", 1) / 4
    a, b = a.astype(FP8[types[0]]), b.astype(FP8[types[1]])
    result, _ = multiply(foothill, write, types, a, b, *ON_950)
    np.testing.assert_array_equal(result, product(a, b))


def test_fp8_is_about_twice_as_fast_as_f16(foothill):
    def cycles(element):
        text = graph(element, element, "f16", m=4096, k=4096, n=4096)
        return foothill.run(text, *ON_950, "--timing-only", outputs=False).report["cycles"]

    assert 1.7 < cycles("f16") / cycles("f8E4M3FN") < 2.1


@pytest.mark.parametrize("write", [graph, tile_kernel])
@pytest.mark.parametrize("target", TARGETS)
def test_hf32_is_used_where_it_is_asked_for(foothill, write, target):
    whole = whole_numbers((48, 96), "f32")
    a, b = whole * np.float32(1 + 2**-14), np.eye(96, 40, dtype=np.float32)
    types, flags = ["f32"] * 3, ["--target", target]
    exact, slow = multiply(foothill, write, types, a, b, *flags)
    rounded, fast = multiply(
        foothill, write, types, a, b, *flags, mode='{input_precision = "hf32"}'
    )
    np.testing.assert_array_equal(exact, a[:, :40])
    np.testing.assert_array_equal(rounded, whole[:, :40])
    assert fast["pipes"]["M"]["busy_cycles"] < slow["pipes"]["M"]["busy_cycles"]


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(("kind", "combine"), [("add", np.add), ("max", np.maximum)])
def test_blocks_combine_their_products_by_an_atomic_fixpipe(foothill, target, kind, combine):
    kernel = Kernel("f16", "f16", "f32", "f32")
    block = kernel.add("arith.index_cast %g3 : i32 to index").name
    left = kernel.load(0, (32, 16), kernel.times(block, 32 * 16))
    tile = kernel.dot(left, kernel.load(1, (16, 24)))
    view, view_type = kernel.view(2, (32, 24), "%c0", None)
    kernel.lines.append(f"hivm.hir.store ins({tile}) outs({view} : {view_type}) atomic = <{kind}>")
    kernel.store(kernel.dot(left, kernel.load(1, (16, 24))), 3, kernel.times(block, 32 * 24))
    a, b, start = (
        whole_numbers((3, 32, 16)),
        whole_numbers((16, 24)),
        whole_numbers((32, 24), "f32"),
    )
    args = [a, b, start, np.ones((3, 32, 24), np.float32), 0]
    flags = ["--target", target, "--grid", "3,1,1", "--verify"]
    outcome = foothill.run(kernel.text(), *flags, args=args).assert_clean()
    assert outcome.report["pipes"].get("MTE3", {}).get("instructions", 0) == 0
    parts = product(a, b)
    np.testing.assert_array_equal(outcome.arrays["arg2"], combine(start, combine.reduce(parts)))
    np.testing.assert_array_equal(outcome.arrays["arg3"], parts)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("count", [0, 1, 3])
def test_a_sum_in_a_loop_of_any_length_takes_unit_flags(foothill, target, count):
    kernel = Kernel("f16", "f16", "f32")

    def step(index, total):
        left = kernel.load(0, (32, 16), kernel.times(index, 32 * 16))
        return kernel.dot(left, kernel.load(1, (16, 24)), total)

    kernel.store(kernel.loop(kernel.zeros((32, 24)), step), 2)
    text = foothill.emit(kernel.text(), "hivm", "--target", target)
    assert "unit_flag_cond" in text
    assert "set_flag[<PIPE_M>, <PIPE_FIX>" not in text
    a, b = whole_numbers((3, 32, 16)), whole_numbers((16, 24))
    flags = ["--target", target, "--schedule=late"]
    outcome = foothill.run(kernel.text(), *flags, args=[a, b, "random:32x24", count]).assert_clean()
    np.testing.assert_array_equal(outcome.arrays["arg2"], product(a[:count], b).sum(0))


A, B, C = "tensor<40x24xf16>", "tensor<24x56xf16>", "tensor<40x56xf32>"
EPILOGUE = f"""func.func private @scale(%product: {C}, %factor: {C}) -> {C} {{
  %y = arith.mulf %product, %factor : {C}
  return %y : {C} }}"""
FUSED = f"""func.func @f(%a: {A}, %b: {B}, %factor: {C}) -> {C} {{
  %empty = tensor.empty() : {C}
  %y = hivm.hir.mix_matmul {{post_vector_func = "scale"}} ins(%a, %b : {A}, {B})
      post_vector_func_ins(%factor : {C}) outs(%empty : {C}) -> {C}
  return %y : {C} }}"""


@pytest.mark.parametrize("target", TARGETS)
def test_a_fused_product_runs_its_epilogue(foothill, target):
    a, b, factor = whole_numbers((40, 24)), whole_numbers((24, 56)), whole_numbers((40, 56), "f32")
    outcome = foothill.run(EPILOGUE + FUSED, "--target", target, "--verify", args=[a, b, factor])
    np.testing.assert_array_equal(outcome.assert_clean().arrays["result0"], product(a, b) * factor)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (FUSED, "needs the body of its post_vector_func @scale"),
        (EPILOGUE.replace("f32", "f16") + FUSED, "needs a post_vector_func on tensors"),
        (EPILOGUE + FUSED.replace(f") -> {C}\n", f") comm_params = %a : {A} -> {C}\n"), "chips"),
    ],
    ids=["missing", "mistyped", "distributed"],
)
def test_a_fused_product_says_what_it_lacks(foothill, text, words):
    outcome = foothill.run(text)
    assert outcome.status == 2
    assert words in outcome.stderr


@pytest.mark.parametrize("counts", [[10, 13, 17], [0, 40, 0], [5, 0, 20], [30, 30, 30]])
def test_each_expert_multiplies_its_own_tokens(foothill, counts):
    weights = "tensor<3x24x56xf16>"
    text = f"""func.func @f(%w: {weights}, %x: {A}, %counts: tensor<3xi64>, %factor: {C}) -> {C} {{
      %empty = tensor.empty() : {C}
      %y = hivm.hir.mix_group_matmul {{post_vector_func = "scale"}}
          ins(%w, %x, %counts : {weights}, {A}, tensor<3xi64>)
          post_vector_func_ins(%factor : {C}) outs(%empty : {C}) -> {C}
      return %y : {C} }}"""
    w, x, factor = (
        whole_numbers((3, 24, 56)),
        whole_numbers((40, 24)),
        whole_numbers((40, 56), "f32"),
    )
    outcome = foothill.run(EPILOGUE + text, "--verify", args=[w, x, np.array(counts), factor])
    expected = np.zeros((40, 56))
    for row, expert in enumerate(np.repeat(range(3), counts)[:40]):
        expected[row] = product(x[row], w[expert])
    np.testing.assert_array_equal(outcome.assert_clean().arrays["result0"], expected * factor)
