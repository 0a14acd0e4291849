"""The text of a graph, and the random operands that its ops take."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

FLOATS = ["f32", "f32", "f16", "bf16"]
INTEGERS = ["i8", "i16", "i32", "i32", "i64"]
TYPES = [*FLOATS, *FLOATS, *INTEGERS, "i1"]
SMALL_EXTENTS = [1, 1, 2, 3, 4, 5, 7, 8, 13, 16, 17, 31, 32, 33, 64]
LARGE_EXTENTS = [127, 128, 257, 1000, 1021, 4099, 50021, 70001]
MOST_ELEMENTS = 160_000
MOST_RANK = 5


@dataclass(frozen=True)
class Extent:
    size: int
    name: str = ""  # The index value that holds it, if it is dynamic.

    def __str__(self) -> str:
        return self.name or str(self.size)


Shape = tuple[Extent, ...]


def count(shape: Shape) -> int:
    return math.prod(extent.size for extent in shape)


def tensor_type(shape: Shape, element: str) -> str:
    return f"tensor<{''.join('?x' if e.name else f'{e.size}x' for e in shape)}{element}>"


def listed(items: Sequence[object]) -> str:
    return f"[{', '.join(map(str, items))}]"


@dataclass(frozen=True)
class Value:
    name: str
    shape: Shape
    element: str
    bound: float
    exact: bool = True

    @property
    def type(self) -> str:
        return tensor_type(self.shape, self.element)

    @property
    def is_float(self) -> bool:
        return "f" in self.element


class GraphWriter:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.lines: list[str] = []
        self.arguments: list[Value] = []
        self.used: set[str] = set()
        self.values = [self.first_argument()]

    def text(self) -> str:
        results = [value for value in self.values[1:] if value.name not in self.used]
        types = ", ".join(value.type for value in results)
        arguments = ", ".join(f"{value.name}: {value.type}" for value in self.arguments)
        body = [*self.lines, f"return {', '.join(value.name for value in results)} : {types}"]
        header = f"// {' '.join(self.flags())}\nfunc.func @graph({arguments}) -> ({types}) {{\n"
        return header + "".join(f"  {line}\n" for line in body) + "}\n"

    def flags(self) -> list[str]:
        return [
            f"--arg={index}=random:{'x'.join(str(extent.size) for extent in value.shape)}"
            for index, value in enumerate(self.arguments)
            if "?" in value.type
        ]

    def define(self, text: str, results: str = "") -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name}{results} = {text}")
        return name

    def argument(self, shape: Shape, element: str) -> Value:
        bound = 1 if "f" in element or element == "i1" else 7
        self.arguments.append(Value(f"%a{len(self.arguments)}", shape, element, bound))
        return self.arguments[-1]

    def extent(self, room: int) -> Extent:
        choices = LARGE_EXTENTS if self.random.random() < 0.25 else SMALL_EXTENTS
        return Extent(self.random.choice([n for n in choices if n <= room] or [1]))

    def first_argument(self) -> Value:
        extents: list[Extent] = []
        for _ in range(self.random.choice([0, 1, 1, 2, 2, 2, 2, 3, 3, 4, MOST_RANK])):
            extents.append(self.extent(MOST_ELEMENTS // count(tuple(extents))))
        self.random.shuffle(extents)
        if self.random.random() < 0.25:
            for axis, extent in enumerate(extents):
                if self.random.random() < 0.6:
                    extents[axis] = replace(extent, name=f"%n{axis}")
        value = self.argument(tuple(extents), self.random.choice(TYPES))
        for axis, extent in enumerate(extents):
            if extent.name:
                position = self.constant(axis, "index")
                self.lines.append(f"{extent} = tensor.dim {value.name}, {position} : {value.type}")
        return value

    def constant(self, number: float, element: str) -> str:
        return self.define(
            f"arith.constant {float(number) if 'f' in element else int(number)} : {element}"
        )

    def empty(self, shape: Shape, element: str) -> str:
        sizes = ", ".join(extent.name for extent in shape if extent.name)
        return self.define(f"tensor.empty({sizes}) : {tensor_type(shape, element)}")

    def named(self, op: str, inputs: Sequence[Value | float], like: Value, tail: str = "") -> Value:
        """An op in linalg's form, with a result like `like`. Numbers become scalar operands."""
        element = next((x.element for x in inputs[::-1] if isinstance(x, Value)), like.element)
        names = [x.name if isinstance(x, Value) else self.constant(x, element) for x in inputs]
        types = [x.type if isinstance(x, Value) else element for x in inputs]
        init = self.empty(like.shape, like.element)
        name = self.define(
            f"{op} ins({', '.join(names)} : {', '.join(types)}) outs({init} : {like.type}) "
            + (tail or f"-> {like.type}")
        )
        return replace(like, name=name)

    def apply(self, function: str, inputs: Sequence[Value | float], like: Value) -> Value:
        dialect, name = function.split(".")
        kind = "unary" if len(inputs) == 1 else "binary"
        op = f"{dialect}.elemwise_{kind} {{fun = #{dialect}.{kind}_fn<{name}>}}"
        return self.named(op, inputs, like)

    def partner(self, x: Value, exact: bool = False, fresh: bool = False) -> Value:
        """Another value of the same type: an earlier one, a new argument, or a broadcast one."""
        known = [
            y
            for y in self.values
            if (y.shape, y.element) == (x.shape, x.element) and (y.exact or not exact)
        ]
        choice = self.random.random()
        if known and not fresh and choice < 0.3:
            return self.random.choice(known)
        added = [axis for axis in range(len(x.shape)) if self.random.random() < 0.5]
        if choice < 0.65 or not added:
            return self.argument(x.shape, x.element)
        kept = tuple(e for axis, e in enumerate(x.shape) if axis not in added)
        return self.spread(self.argument(kept, x.element), x.shape, added)

    def spread(self, x: Value, shape: Shape, added: Sequence[int]) -> Value:
        like = replace(x, shape=shape)
        return self.named("linalg.broadcast", [x], like, f"dimensions = {listed(added)}")

    def fold(self, x: Value, axes: Sequence[int], sums: bool) -> Value:
        if x.element == "i1":
            combiner, start = self.random.choice([("ori", 0), ("andi", 1)])
        elif sums:
            combiner, start = "addf" if x.is_float else "addi", self.random.choice([0, 0, 1])
        else:
            largest = self.random.random() < 0.5
            combiner = ("max" if largest else "min") + ("imumf" if x.is_float else "si")
            start = -100 if largest else 100
        shape = tuple(e for axis, e in enumerate(x.shape) if axis not in axes)
        bound = x.bound * (count(x.shape) // count(shape)) + 1 if sums else x.bound
        like = Value("", shape, x.element, bound, x.exact and not (sums and x.is_float))
        init = self.named("linalg.fill", [start], like)
        name = self.define(
            f"linalg.reduce {{ arith.{combiner} }} ins({x.name} : {x.type}) "
            f"outs({init.name} : {init.type}) dimensions = {listed(axes)}"
        )
        return replace(like, name=name)

    def some_axes(self, x: Value) -> list[int]:
        rank = len(x.shape)
        return sorted(self.random.sample(range(rank), self.random.choice([1, 1, rank // 2 + 1])))

    def window(self, x: Value) -> tuple[Shape, str]:
        offsets, sizes, steps = [], [], []
        for extent in x.shape:
            whole = extent.name or self.random.random() < 0.4
            step = 1 if whole else self.random.choice([1, 1, 1, 2, 3])
            first = 0 if whole else self.random.randrange(extent.size)
            most = (extent.size - first + step - 1) // step
            offsets.append(first)
            sizes.append(extent if whole else Extent(self.random.randint(1, most)))
            steps.append(step)
        return tuple(sizes), f"{listed(offsets)} {listed(sizes)} {listed(steps)}"
