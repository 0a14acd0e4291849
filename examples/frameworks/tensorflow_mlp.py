"""A Keras MLP with layer norm, on the simulator and on the CPU."""

import numpy as np
import tensorflow as tf

import foothill
import foothill.tensorflow

tf.keras.utils.set_random_seed(0)
layers, normal = tf.keras.layers, tf.keras.initializers.RandomNormal(stddev=1)
model = tf.keras.Sequential(
    [
        layers.Dense(256, bias_initializer=normal),
        layers.LayerNormalization(gamma_initializer=normal, beta_initializer="ones"),
        layers.Activation("gelu"),
        layers.Dense(10),
    ]
)
x = tf.random.normal((33, 100))
expected = model(x)

with foothill.record() as launches:
    y = foothill.tensorflow.compile(model)(x)
print(launches)
print("largest difference:", np.abs(y - expected).max())
np.testing.assert_allclose(y, expected, rtol=1e-5, atol=1e-5)
