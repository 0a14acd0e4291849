"""Random tile ops that overwrite and reuse their buffers, against the same ops in program order."""

import os
import random

import pytest
from vf_kernels import Dynamic, Kernel

SEEDS = range(int(os.environ.get("FIRST_SEED", 0)), int(os.environ.get("LAST_SEED", 40)))


class Writer:
    def __init__(self, seed):
        self.random = rng = random.Random(seed)
        shape = [rng.choice([2, 3, 8, 17, 70]), rng.choice([5, 8, 64, 100, 128, 200, 330])]
        shape = rng.choice(
            [shape, shape, [2, min(shape[0], 17), shape[1]], [shape[0] * shape[1] // 4]]
        )
        self.sizes = []
        for axis, size in enumerate(shape):
            if rng.random() < 0.3:
                shape[axis] = Dynamic(f"%n{axis}", size)
                self.sizes.append(rng.choice([1, size, rng.randint(1, size)]))
        self.shape = tuple(shape)
        self.kernel = Kernel(*(size for size in shape if isinstance(size, Dynamic)))
        self.element = rng.choice(["f32", "f32", "i32", "i16"])
        self.inputs = [self.kernel.load(self.shape, self.element) for _ in range(2)]
        self.tiles = list(self.inputs)
        for _ in range(rng.randint(2, 16)):
            step = rng.choice(
                [self.binary] * 4
                + [self.reduce] * 2
                + [self.select, self.cast, self.move, self.transfer]
            )
            self.tiles.append(step())
        for tile in dict.fromkeys([self.tiles[-1], self.pick()]):
            self.store(tile)

    def store(self, tile):
        # A transfer takes no stride on the last axis.
        self.kernel.store(self.kernel.op("copy", tile) if "offset" in tile.type else tile)

    def transfer(self):
        if self.random.random() < 0.5:
            return self.kernel.load(self.shape, self.element)
        self.store(tile := self.pick())
        return tile

    def pick(self):
        return self.random.choice(self.tiles[-3:] if self.random.random() < 0.7 else self.tiles)

    def number(self):
        value = self.random.choice([-3, 2, 5])
        return self.kernel.scalar(value / 2 if self.element == "f32" else value, self.element)

    def overwritten(self, *sources):
        whole = [tile for tile in self.tiles if tile.shape == self.shape]
        fits = any(source.shape == self.shape for source in sources)
        return self.random.choice(whole) if fits and self.random.random() < 0.3 else None

    def binary(self):
        left, right = self.pick(), self.number() if self.random.random() < 0.3 else self.pick()
        name = self.random.choice(["vadd", "vsub", "vmul", "vmax", "vmin"])
        return self.kernel.op(name, left, right, into=self.overwritten(left, right))

    def reduce(self):
        kinds = ["sum", "max", "min"] + ([] if self.element == "f32" else ["prod", "ori", "andi"])
        axes = self.random.sample(range(len(self.shape)), self.random.randint(1, len(self.shape)))
        axes = axes if self.random.random() < 0.3 else axes[:1]
        return self.kernel.reduce(self.random.choice(kinds), self.pick(), *sorted(axes))

    def select(self):
        mode = f"compare_mode = <{self.random.choice(['lt', 'ge', 'ne'])}>"
        compared = self.random.choice([tile for tile in self.tiles if tile.shape == self.shape])
        condition = self.kernel.op("vcmp", compared, self.number(), element="i1", mode=mode)
        return self.kernel.op("vsel", condition, self.pick(), self.pick())

    def cast(self):
        other = {"f32": "f16", "i32": "i16", "i16": "i32"}[self.element]
        return self.kernel.op(
            "vcast", self.kernel.op("vcast", self.pick(), element=other), element=self.element
        )

    def move(self):
        source = self.pick()
        offset, step = self.random.choice([(0, 1), (3, 1), (0, 2), (8, 1)])
        into = self.kernel.buffer(self.shape, self.element, offset, step)
        return self.kernel.op("copy" if source.shape == self.shape else "vbrc", source, into=into)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_tile_ops_verify(foothill, seed):
    writer = Writer(seed)
    flags = [[], [], [], ["--vf-unroll=3"], ["--vf-fusion=off"]][seed % 5]
    outcome = foothill.run(
        writer.kernel.text(),
        "--verify",
        "--explain",
        "--threads=1",
        *flags,
        args=writer.sizes,
        outputs=False,
    )
    outcome.assert_clean()
    assert "stays a tile op" not in outcome.stdout
