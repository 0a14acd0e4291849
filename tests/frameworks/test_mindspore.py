import runpy

import mindspore
import numpy as np
import pytest
from mindspore import nn, ops

import foothill
import foothill.mindspore

X, Y = np.random.default_rng(0).uniform(-2, 2, (2, 3, 5, 8)).astype(np.float32)


@pytest.mark.parametrize("target", ["Ascend910B1", "Ascend950PR_9579"])
def test_mlp_with_layer_norm(examples, target):
    with foothill.options(target=target), foothill.record() as launches:
        runpy.run_path(f"{examples}/mindspore_mlp.py")
    assert launches.cycles > 0 and not launches.findings


class Mixture(nn.Cell):
    def construct(self, x, y):
        scores = ops.BatchMatMul()(x, ops.transpose(y, (0, 2, 1)))
        chosen = ops.select(ops.less(x, y), ops.exp(x), ops.sqrt(ops.abs(y)))
        joined = ops.concat((ops.sigmoid(scores), ops.maximum(chosen, y)), 2)
        return ops.ReduceSum()(joined, 1), ops.ReduceMax(True)(ops.tanh(x) / y, 2)


def test_ops():
    """Against NumPy, as MindSpore 2.10 cannot run `transpose` eagerly beside NumPy 2."""
    scores, chosen = X @ Y.transpose(0, 2, 1), np.where(X < Y, np.exp(X), np.sqrt(abs(Y)))
    joined = np.concatenate([1 / (1 + np.exp(-scores)), np.maximum(chosen, Y)], 2)
    expected = joined.sum(1), (np.tanh(X) / Y).max(2, keepdims=True)
    results = foothill.mindspore.compile(Mixture())(mindspore.Tensor(X), mindspore.Tensor(Y))
    for ours, theirs in zip(results, expected, strict=True):
        np.testing.assert_allclose(ours.asnumpy(), theirs, rtol=1e-5, atol=1e-5, strict=True)


def test_training_is_refused():
    with pytest.raises(foothill.CompileError, match="only inference"):
        foothill.mindspore.compile(nn.Dropout(p=0.5).set_train())(X)
