"""A MindSpore MLP with layer norm, on the simulator and on the CPU."""

import mindspore
import numpy as np
from mindspore import nn
from mindspore.common.initializer import Normal

import foothill
import foothill.mindspore

mindspore.set_device("CPU")
mindspore.set_seed(0)
network = nn.SequentialCell(
    nn.Dense(100, 256),
    nn.LayerNorm((256,), gamma_init=Normal(1), beta_init="ones"),
    nn.GELU(),
    nn.Dense(256, 10),
)
x = mindspore.Tensor(np.random.default_rng(0).standard_normal((33, 100), np.float32))
expected = network(x).asnumpy()

with foothill.record() as launches:
    y = foothill.mindspore.compile(network)(x).asnumpy()
print(launches)
print("largest difference:", np.abs(y - expected).max())
np.testing.assert_allclose(y, expected, rtol=1e-5, atol=1e-5)
