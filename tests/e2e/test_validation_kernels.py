"""The kernels of the validation suite compute what their rows say, at small sizes."""

import sys
from pathlib import Path

import numpy as np
import pytest

sys.path.append(str(Path(__file__).parents[1] / "validation"))

import handoffs
import row_kernels
from activations import AFTER_GELU, GELU, RELU, InRegisters, TileOps, activate
from matmuls import Matmul
from rows import ROWS

A5 = "Ascend950PR_9589"


def gelu(x):
    return x / (1 + np.exp(-1.595769 * (x + 0.044715 * x**3)))


def softmax(x):
    return np.exp(x) / np.exp(x).sum(axis=1, keepdims=True)


def random(*shape, dtype=np.float32):
    return np.random.default_rng(shape).uniform(-1, 1, shape).astype(dtype)


def last_argument(foothill, kernel, inputs, target="Ascend910B1"):
    flags = ("--blocks", kernel.blocks, "--target", target)
    outcome = foothill.check(str(kernel), *flags, args=[x.ravel() for x in inputs])
    return outcome.assert_clean().arrays[f"arg{len(kernel.arguments) - 1}"]


def test_about_a_third_is_held_out():
    assert len({row.name for row in ROWS}) == len(ROWS) >= 60
    assert 0.25 < sum(row.held_out for row in ROWS) / len(ROWS) < 0.4


@pytest.mark.parametrize(
    ("activation", "function"),
    [
        (TileOps(GELU), gelu),
        (InRegisters([GELU], lanes=32), gelu),
        (InRegisters([GELU, AFTER_GELU], unroll=6), lambda x: np.exp(2 - (gelu(x) + 1) ** 2 / 2)),
    ],
)
def test_activations(foothill, activation, function):
    x = random(12, 8192)
    result = last_argument(foothill, activate(4, activation, rows=12), [x], A5)
    np.testing.assert_allclose(result, function(x).ravel(), atol=1e-4)


@pytest.mark.parametrize("depths", [(128, 64), (64, 128)])
@pytest.mark.parametrize("fused", [False, True])
def test_matmuls(foothill, depths, fused):
    tiling = Matmul((64, 128), (32, 64), depths, slots=2, rounds=2, side=256, result="f32")
    a, b = random(2, 256, 256, dtype=np.float16)
    product = a.astype(np.float32) @ b.astype(np.float32).T
    result = last_argument(
        foothill, tiling.fused(TileOps(RELU)) if fused else tiling.alone(), [a, b]
    )
    np.testing.assert_allclose(result, (product.clip(0) if fused else product).ravel(), atol=1e-3)


def test_row_kernels(foothill):
    x, (weight, bias) = random(8, 2048), random(2, 2048)
    normal = (x - x.mean(axis=1, keepdims=True)) / np.sqrt(x.var(axis=1, keepdims=True) + 1e-5)
    for kernel, inputs, expected in [
        (row_kernels.add_by_rows(8), [x, x], 2 * x),
        (row_kernels.softmax_by_rows(8), [x], softmax(x)),
        (row_kernels.softmax_in_tiles(1), [x], softmax(x)),
        (row_kernels.layer_norm_by_rows(8), [x, weight, bias], normal * weight + bias),
    ]:
        result = last_argument(foothill, kernel, inputs)
        np.testing.assert_allclose(result, expected.ravel(), rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize(
    "kernel",
    [handoffs.products_then_add(2), handoffs.cube_to_vector(3, 2), handoffs.vector_to_cube(3, 2)],
)
def test_handoffs_are_free_of_races(foothill, kernel):
    foothill.check(str(kernel), "--blocks", kernel.blocks).assert_clean()
