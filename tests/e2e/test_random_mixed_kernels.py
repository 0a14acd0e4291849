"""Random tile kernels that mix products, vector work, loops, branches and stores.

Set FOOTHILL_MIXED_KERNELS to try more than the usual few.
"""

import os
import random

import pytest
from tile_kernels import Kernel

INPUTS = 2
OUTPUTS = 2


class Writer:
    """All tiles are square and of one size, so that any can follow any other."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.side = self.random.choice([8, 16, 18, 32, 33])
        self.shape = (self.side, self.side)
        self.kernel = Kernel(*["f32"] * (INPUTS + OUTPUTS))

    def place(self, index):
        return self.kernel.times(index, self.side**2)

    def load(self, index):
        pointer = self.random.choice([0, 0, 1, 1, INPUTS])
        if self.random.random() < 0.2:
            return self.kernel.load(pointer, self.shape, self.place(index), [1, self.side])
        masked = self.random.random() < 0.2
        return self.kernel.load(pointer, self.shape, self.place(index), masked=masked)

    def statement(self, tiles, index, depth):
        kernel, choose = self.kernel, self.random.choice

        def tile():
            return choose(tiles[-3:] if self.random.random() < 0.7 else tiles)

        def factor():
            return self.load(index) if self.random.random() < 0.6 else tile()

        def half_product():
            return kernel.dot(
                kernel.narrow(self.load(index), "f16"), kernel.narrow(factor(), "f16")
            )

        def store():
            stored = tile()
            pointer = INPUTS + self.random.randrange(OUTPUTS)
            kernel.store(stored, pointer, self.place(index), masked=self.random.random() < 0.2)
            return stored

        def loop():
            return kernel.loop(tile(), lambda i, last: self.block([*tiles, last], i, depth + 1))

        def branch():
            return kernel.if_odd(
                choose([index, "%n"]), tile(), lambda: self.block(tiles, index, depth + 1)
            )

        kinds = [
            lambda: kernel.dot(factor(), self.load(index)),
            lambda: kernel.dot(self.load(index), factor(), tile()),
            lambda: kernel.dot(self.load(index), self.load(index), tiles[-1]),
            lambda: kernel.apply(choose(["arith.addf", "arith.maximumf"]), tile(), factor()),
            lambda: kernel.apply("arith.maximumf", tile(), kernel.zeros(self.shape)),
            lambda: kernel.apply("math.tanh", tile()),
            lambda: kernel.transpose(tile()),
            lambda: kernel.repeat(kernel.sum(self.load(index), choose([0, 1])), self.side),
            half_product,
            store,
        ]
        return choose(kinds + [loop, loop, branch] * (depth < 2))()

    def block(self, outer, index, depth):
        tiles = list(outer)
        for _ in range(self.random.randint(1, 4 - depth)):
            tiles.append(self.statement(tiles, index, depth))
        return tiles[-1]

    def text(self):
        first = [self.load("%c0"), self.kernel.zeros(self.shape)]
        self.kernel.store(self.block(first, "%c1", 0), INPUTS + OUTPUTS - 1)
        return self.kernel.text()


@pytest.mark.parametrize("seed", range(int(os.environ.get("FOOTHILL_MIXED_KERNELS", "30"))))
def test_a_random_kernel_verifies_with_no_findings(foothill, seed):
    writer = Writer(seed)
    target = writer.random.choice(["Ascend910B1", "Ascend950PR_9589"])
    args = ["random:9000"] * (INPUTS + OUTPUTS) + [writer.random.choice([0, 1, 2, 3, 5, 7])]
    flags = ["--verify", "--target", target, "--schedule=random"]
    foothill.run(writer.text(), *flags, args=args, outputs=False).assert_clean()
