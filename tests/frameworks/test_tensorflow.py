import inspect
import runpy

import numpy as np
import pytest
import tensorflow as tf

import foothill
import foothill.tensorflow

X, Y = np.random.default_rng(0).uniform(-2, 2, (2, 3, 5, 8)).astype(np.float32)


def assert_agrees(function, *arguments):
    got = foothill.tensorflow.compile(function)(*arguments)
    expected = function(*tf.nest.map_structure(tf.constant, arguments))
    tf.nest.assert_same_structure(got, expected)
    for number, (ours, theirs) in enumerate(
        zip(*map(tf.nest.flatten, (got, expected)), strict=True)
    ):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), number
        np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-5, err_msg=f"result {number}")


@pytest.mark.parametrize("target", ["Ascend910B1", "Ascend950PR_9579"])
def test_mlp_with_layer_norm(examples, target):
    with foothill.options(target=target), foothill.record() as launches:
        runpy.run_path(f"{examples}/tensorflow_mlp.py")
    assert launches.cycles > 0 and not launches.findings


def unary(x, y):
    m, nn = tf.math, tf.nn
    anywhere = [m.abs, m.ceil, m.floor, m.round, m.negative, m.exp, m.expm1, m.reciprocal, m.erf]
    anywhere += [m.tanh, m.sin, m.cos, m.tan, m.atan, m.square, m.sigmoid, m.is_nan, m.erfc]
    anywhere += [nn.relu, nn.relu6, nn.leaky_relu, nn.gelu, nn.silu, lambda x: nn.gelu(x, True)]
    return [f(x * 4) for f in anywhere], [f(abs(y)) for f in (m.log, m.log1p, m.sqrt, m.rsqrt)]


def binary(x, y):
    y, whole = y[0, :, :1], tf.cast(x * 50, tf.int32)
    bits = tf.bitwise
    return (
        [x + y, x - y, x * y, x / y, x // y, abs(x) ** y, x**3, 2**x, tf.add_n([x, x, x])],
        [
            tf.maximum(x, y),
            tf.minimum(x, y),
            tf.raw_ops.ClipByValue(t=x, clip_value_min=-1.0, clip_value_max=0.5),
        ],
        [x < y, x <= y, x > 0.5, x >= y, whole == 3, whole != 3],
        [(x < y) & (x > 0), (x < y) | ~(x > 0), tf.where(x < y, x, y)],
        [tf.raw_ops.Select(condition=x[:, 0, 0] > 0, x=x, y=-x)],
        [bits.invert(whole), bits.bitwise_and(whole, 12), bits.bitwise_xor(whole, 5)],
        [tf.cast(x, tf.float16), tf.cast(abs(whole), tf.uint8), tf.cast(whole, tf.bool)],
    )


def reductions(x, y):
    folds = [tf.reduce_sum, tf.reduce_mean, tf.reduce_prod, tf.reduce_max, tf.reduce_min]
    return (
        [f(x) for f in folds] + [f(x, [0, -1], keepdims=True) for f in folds],
        [tf.reduce_any(x > 1.8, 1), tf.reduce_all(x > -1.8, [0, 2]), tf.reduce_sum(x, [])],
        [tf.argmax(x, 1), tf.argmin(x, -1, tf.int32), tf.nn.softmax(x, 1), tf.nn.log_softmax(x)],
    )


def movement(x, y):
    rows = tf.shape(x)[0] * tf.shape(x)[1]
    return (
        [tf.transpose(x), tf.transpose(x, [1, 0, 2]), tf.broadcast_to(x[0], [2, 5, 8])],
        [tf.reshape(x, [rows, -1]), tf.squeeze(x[:1]), tf.expand_dims(x, -2)],
        [x[-1, None, ..., 6:1:-2], x[:, 1:4, ::3], tf.concat([x, y], 1), tf.stack([x, y], -1)],
        [tf.split(x, 2, -1), tf.unstack(x), tf.gather(x, tf.argmax(y[0], 0), axis=1)],
        [tf.range(2, 20, 3), x + tf.range(8.0), tf.fill([2, 3], x[0, 0, 0]), tf.ones_like(x), x],
    )


def products(x, y):
    return {
        "plain": tf.matmul(x[0], y[0], transpose_a=True),
        "batched": tf.matmul(x, y, transpose_b=True),
        "shared": x @ tf.transpose(y[0]),
        "contracted": tf.tensordot(x, y, [[0, 2], [0, 2]]),
        "biased": tf.nn.bias_add(x, y[0, :, 0], "NCW"),
    }


@pytest.mark.parametrize("function", [unary, binary, reductions, movement, products])
def test_ops(function):
    assert_agrees(function, X, Y)


class Affine(tf.Module):
    def __init__(self):
        self.gain, self.offset = tf.Variable(Y[0]), tf.constant(Y[1])

    @tf.function(input_signature=[tf.TensorSpec([None, 5, 8])])
    def __call__(self, x):
        return tf.reshape(x * self.gain + self.offset, [tf.shape(x)[0], -1])


def test_variables_are_read_at_each_call_and_any_batch_will_do():
    module = Affine()
    compiled = foothill.tensorflow.compile(module)
    for x in (X, X, X[:2]):
        np.testing.assert_allclose(compiled(x), module(x), atol=1e-6)
        module.gain.assign_add(Y[2])
    from_text = foothill.compile(foothill.tensorflow.to_mlir(lambda x: x * 2, X))
    np.testing.assert_array_equal(from_text(X), X * 2)


def test_a_saved_model(tmp_path):
    tf.saved_model.save(Affine(), tmp_path)
    assert_agrees(tf.saved_model.load(tmp_path), X)


def test_refusals_name_the_line():
    counter = tf.Variable(0.0)

    @tf.function
    def counts(x):
        counter.assign_add(1.0)
        return x

    line = inspect.getsourcelines(counts.python_function)[1] + 2
    with pytest.raises(foothill.CompileError, match=f"py:{line}: error: AssignAddVariableOp: this"):
        foothill.tensorflow.compile(counts)(X)
    with pytest.raises(foothill.ArgumentError, match="complex64"):
        foothill.tensorflow.compile(tf.abs)(X.astype(np.complex64))
