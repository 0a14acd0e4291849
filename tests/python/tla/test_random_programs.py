"""Random scalar programs, which run once as plain Python and once on the device."""

import os
import runpy
from random import Random

import numpy as np
import pytest

from .support import run, tla

CASES = int(os.environ.get("FOOTHILL_TLA_CASES", 12))
NAMES = ["a", "b", "c", "d"]
HEAD = """
from foothill import tla

def loop(*bounds):
    return tla.range(*bounds) if tla.trace.is_tracing() else range(*bounds)

@tla.jit
def program(a, b):
    c, d = 1, 0
"""


class Writer:
    """No value leaves the range of an i32, so that Python's integers are a reference."""

    def __init__(self, seed):
        self.random = Random(seed)
        self.counters = []

    def atom(self):
        return self.random.choice([*NAMES, *self.counters, f"({self.random.randint(-3, 9)})"])

    def condition(self, depth=1):
        forms = ["{x} < {y}", "{x} == {y}", "{x} % 2 != 0", "-5 < {x} <= {y}"]
        if not depth:
            return self.random.choice(forms).format(x=self.atom(), y=self.atom())
        form = self.random.choice(["{}", "not {}", "({} and {})", "({} or {})"])
        return form.format(self.condition(0), self.condition(0))

    def expression(self):
        forms = [
            *("{x}", "{x} + {y}", "{x} - {y}", "{x} * {y} % 101", "{x} // 3", "{x} ^ {y}"),
            *("min({x}, {y})", "({x}, {y}, 7)[{z} % 3]", "{x} if {c} else {y}", "{x} or {y}"),
            "{x} // {y} if {y} != 0 else {z}",
        ]
        x, y, z = self.atom(), self.atom(), self.atom()
        text = self.random.choice(forms).format(x=x, y=y, z=z, c=self.condition())
        return text if text == x else f"({text}) % 211 - 100"

    def block(self, depth, counter=None):
        self.counters += [counter] if counter else []
        lines = [line for _ in range(self.random.randint(1, 3)) for line in self.statement(depth)]
        self.counters = [each for each in self.counters if each != counter]
        return ["    " + line for line in lines]

    def statement(self, depth):
        x, y = self.random.sample(NAMES, 2)
        i, bound = f"i{depth}", f"{self.atom()} % 4"
        match self.random.randrange(8 if depth else 2):
            case 0:
                return [f"{x} = {self.expression()}"]
            case 1:
                return [f"{x}, {y} = {y}, {self.expression()}"]
            case 2:
                return [f"if {self.condition()}:", *self.block(depth - 1)]
            case 3:
                first, second = self.block(depth - 1), self.block(depth - 1)
                return [f"if {self.condition()}:", *first, "else:", *second]
            case 4:
                return [f"for {i} in range(2):", *self.block(depth - 1, i)]
            case 5:
                head = [f"{i} = {bound} + a - a", f"while {i} > 0 and {self.condition()}:"]
                return [*head, *self.block(depth - 1, i), f"    {i} -= 1"]
        bounds = self.random.choice([bound, f"{bound}, -2, -2", f"-1, 3, {bound} + 1"])
        return [f"for {i} in loop({bounds}):", *self.block(depth - 1, i)]


@pytest.mark.parametrize("seed", range(CASES))
def test_the_device_agrees_with_python(seed, tmp_path):
    writer, path = Writer(seed), tmp_path / "program.py"
    body = [*writer.block(3), *writer.block(2), "    return a, b, c, d"]
    path.write_text(HEAD + "\n".join(body))
    program = runpy.run_path(str(path))["program"]

    @tla.kernel
    def kernel(pairs, out):
        for row in tla.range(pairs.origin_shape[0]):
            for column, value in enumerate(program(pairs[row, 0], pairs[row, 1])):
                out[row, column] = value

    pairs = np.random.default_rng(seed).integers(-9, 10, (16, 2), np.int32)
    out = np.zeros((16, 4), np.int32)
    run(kernel, pairs, out)
    assert out.tolist() == [list(program(a, b)) for a, b in pairs.tolist()]
