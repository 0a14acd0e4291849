"""What Triton-Ascend's adapter really emits, against what each kernel is meant to compute."""

import ml_dtypes
import numpy as np
import pytest

import foothill

from ..conftest import ROOT

DUMPS = ROOT.parent / "shared" / "dumps" / "ttadapter"
pytestmark = pytest.mark.skipif(not DUMPS.is_dir(), reason="../shared is not here")


def run(name, *arguments, blocks):
    assert foothill.compile(DUMPS / name).run(*arguments, blocks=blocks).report.errors == ()


def random(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def test_masked_add():
    x, y, total = random(3, 3000)
    tail = total[2500:].copy()
    run("debug_kernel.mlir", x, y, total, 2500, blocks=3)
    np.testing.assert_array_equal(total, np.concatenate([(x + y)[:2500], tail]))


def test_add_with_assertions():
    x, y, total = random(3, 2 * 32768)
    run("test-assert.mlir", x, y, total, blocks=2)
    np.testing.assert_array_equal(total, x + y)


def test_two_chains():
    a, b, c, d, first, second = random(6, 2 * 16384)
    run("compile-triton-two-chain-ub-aware.mlir", a, b, c, d, first, second, 16384, blocks=2)
    np.testing.assert_array_equal([first, second], [a * b, c * d])


@pytest.mark.parametrize("name", ["seeded_on_ttadapter.mlir", "seeded_off_ttadapter.mlir"])
def test_a_copy_and_a_recurrence(name):
    source, copy, start, end = random(4, 3000)
    run(name, source, copy, start, end, 3000, 3000, blocks=2)
    for _ in range(512):
        start = start * np.float32(1.0001) + np.float32(1e-4)
    np.testing.assert_array_equal([copy, end], [source, start])


def test_exchange():
    new, memory, out = random(3, 2 * 24576).astype(ml_dtypes.float8_e4m3fn)
    given, old = new.copy(), memory.copy()
    run("compile-triton-atomic-xchg-5d.mlir", new, memory, out, blocks=2)
    np.testing.assert_array_equal(
        [memory.view(np.uint8), out.view(np.uint8)], [given.view(np.uint8), old.view(np.uint8)]
    )


def test_rope():
    tokens = 70
    x, out = random(2, tokens, 8, 64)
    positions, frequencies = np.arange(tokens, dtype=np.int64) * 3, random(32)
    run("compile-triton-rope-ub-aware.mlir", x, out, positions, frequencies, 1.0, tokens, blocks=1)
    angles = (positions.astype(np.float32)[:, None] * frequencies)[:, None]
    turned = (x[..., :32] + 1j * x[..., 32:]) * np.exp(1j * angles.astype(np.float64))
    np.testing.assert_allclose(out, np.concatenate([turned.real, turned.imag], -1), atol=2e-6)
