"""On the Ascend 950 the compiler hands tiles between the cores of a block without GM."""

import numpy as np
import pytest
from test_tile_matmul import expect, product, whole_numbers
from tile_kernels import Kernel

CHIP = "Ascend950PR_9589"
FLAGS = ["--target", CHIP, "--schedule=random"]


@pytest.fixture
def without_paths(tmp_path):
    path = tmp_path / "indirect.toml"
    head = f'format = 1\nbase = "{CHIP}"\nname = "Indirect"\n'
    path.write_text(head + '[paths]\nUB = "GM UB"\nL0C = "GM L1"\n')
    return path


def two_products(m, k, n, between):
    kernel = Kernel("f32", "f32", "f32", "f32")
    first = kernel.dot(kernel.load(0, (m, k)), kernel.load(1, (k, n)))
    second = between(kernel, first)
    kernel.store(kernel.dot(second, kernel.load(2, (second.shape[1], k))), 3)
    return kernel


@pytest.mark.parametrize("m, k, n", [(64, 32, 48), (18, 7, 21), (33, 16, 3), (2, 1, 1)])
@pytest.mark.parametrize("transposes", [False, True])
def test_only_the_result_is_written_to_gm(foothill, m, k, n, transposes):
    def between(kernel, tile):
        tile = kernel.transpose(tile) if transposes else tile
        return kernel.apply("math.absf", tile)

    a, b = whole_numbers((m, k), "f32"), whole_numbers((k, n), "f32", 1)
    middle = abs(product(a, b).T if transposes else product(a, b))
    c = whole_numbers((middle.shape[1], k), "f32", 2)
    expected = product(middle, c)
    report = expect(foothill, two_products(m, k, n, between), [a, b, c], expected, flags=FLAGS)
    assert report["gm"]["written_bytes"] == 4 * expected.size


def test_both_vector_cores_get_a_product_that_each_needs_whole(foothill):
    kernel = Kernel("f32", "f32", "f32")
    square = kernel.dot(kernel.load(0, (32, 32)), kernel.load(1, (32, 32)))
    totals = kernel.repeat(kernel.sum(square, 0), 32)
    kernel.store(kernel.apply("arith.addf", totals, kernel.load(0, (32, 32))), 2)
    assert "sub_block_1" in foothill.emit(kernel.text(), "hivm", "--target", CHIP)
    a, b = whole_numbers((32, 32), "f32"), whole_numbers((32, 32), "f32", 1)
    expect(foothill, kernel, [a, b], product(a, b).sum(0) + a, flags=FLAGS)


def test_a_tile_that_overflows_goes_through_the_workspace_in_bands(foothill):
    kernel = Kernel("f16", "f16", "f32")
    tile = kernel.dot(kernel.load(0, (512, 16)), kernel.load(1, (16, 256)))
    kernel.store(kernel.apply("math.absf", tile), 2)
    a, b = whole_numbers((512, 16)), whole_numbers((16, 256), seed=1)
    report = expect(foothill, kernel, [a, b], abs(product(a, b)), flags=FLAGS)
    assert report["gm"]["written_bytes"] == 2 * 4 * 512 * 256


def timed(foothill, source, target, *flags, args=()):
    flags = ["--target", target, "--timing-only", *flags]
    return foothill.run(source, *flags, args=args, outputs=False).assert_clean().report


@pytest.mark.parametrize("causal", [0, 1])
def test_flash_attention_is_no_slower_for_them(foothill, examples, without_paths, causal):
    source, size = examples / "flash_attention.mlir", 4 * 2048 * 128
    args = [f"zeros:{size}"] * 4 + [causal]
    direct, indirect = (
        timed(foothill, source, target, "--grid", "16,4,1", args=args)
        for target in (CHIP, without_paths)
    )
    assert direct["gm"]["written_bytes"] == 2 * size < indirect["gm"]["written_bytes"]
    assert direct["cycles"] <= indirect["cycles"]
    flags = [*FLAGS, "--verify", "--grid", "7,1,1"]
    foothill.run(source, *flags, args=[f"random:{7 * 128 * 128}"] * 4 + [causal]).assert_clean()


def test_a_linear_layer_is_no_slower_for_them(foothill, examples, without_paths):
    source = examples / "workloads" / "matmul_gelu.mlir"
    direct, indirect = (timed(foothill, source, target) for target in (CHIP, without_paths))
    assert direct["gm"]["written_bytes"] == 2 * 4096**2 < indirect["gm"]["written_bytes"]
    assert direct["cycles"] <= indirect["cycles"]


@pytest.mark.parametrize("m, k, n", [(17, 33, 5), (300, 130, 1025), (1024, 64, 1024)])
def test_an_epilogue_works_where_the_product_arrives(foothill, m, k, n):
    left, right, result = f"tensor<{m}x{k}xf16>", f"tensor<{k}x{n}xf16>", f"tensor<{m}x{n}xf32>"
    text = f"""func.func @f(%a: {left}, %b: {right}, %c: {result}) -> {result} {{
      %y = linalg.matmul ins(%a, %b : {left}, {right}) outs(%c : {result}) -> {result}
      return %y : {result} }}"""
    a, b, c = whole_numbers((m, k)), whole_numbers((k, n), seed=1), whole_numbers((m, n), "f32")
    outcome = foothill.run(text, *FLAGS, args=[a, b, c]).assert_clean()
    np.testing.assert_array_equal(outcome.arrays["result0"], product(a, b) + c)
    assert outcome.report["gm"]["written_bytes"] == c.nbytes
