"""Random linalg, hfusion and tensor graphs whose results are well defined.

Rounding may differ between the chip and the reference, so a step function (a comparison, a floor,
a conversion to an integer) only ever takes a value that no rounding has touched, and a bound on
each value's magnitude keeps it from overflowing.
"""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

FLOATS = ["f32", "f32", "f16", "bf16"]
INTEGERS = ["i8", "i16", "i32", "i32", "i64"]
TYPES = [*FLOATS, *FLOATS, *INTEGERS, "i1"]
SMALL_EXTENTS = [1, 1, 2, 3, 4, 5, 7, 8, 13, 16, 17, 31, 32, 33, 64]
LARGE_EXTENTS = [127, 128, 257, 1000, 1021, 4099, 50021, 70001]
MOST_ELEMENTS = 160_000
MOST_RANK = 5
LARGEST_FLOAT = 1000.0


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


class Graph:
    """The graph of a seed. With fewer `steps` it is a prefix of the same graph."""

    def __init__(self, seed: int, steps: int | None = None) -> None:
        self.random = random.Random(seed)
        self.lines: list[str] = []
        self.arguments: list[Value] = []
        self.used: set[str] = set()
        self.steps = self.random.randint(1, 10)
        self.values = [self.first_argument()]
        rules: list[Callable[[Value], Value | None]] = [
            *[self.unary, self.binary, self.binary, self.cast, self.reduce] * 2,
            *[self.select, self.broadcast, self.transpose, self.normalize, self.extreme],
            *[self.concat, self.slice, self.insert, self.collapse, self.expand, self.matmul],
        ]
        while len(self.values) <= (steps or self.steps):
            recent = self.values[-1:] if self.random.random() < 0.7 else self.values
            source = self.random.choice(recent)
            if result := self.random.choice(rules)(source):
                self.used.add(source.name)
                self.values.append(result)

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

    # Writing ops.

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

    def partner(self, x: Value, exact: bool = False) -> Value:
        """Another value of the same type: an earlier one, a new argument, or a broadcast one."""
        known = [
            y
            for y in self.values
            if (y.shape, y.element) == (x.shape, x.element) and (y.exact or not exact)
        ]
        choice = self.random.random()
        if known and choice < 0.3:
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

    # Each rule makes a new value from `x`, or nothing if it does not apply.

    def unary(self, x: Value) -> Value | None:
        if not x.is_float:
            names = ["vnot"] if x.element == "i1" else ["vnot", "absi", "relu"]
            function = "hfusion." + self.random.choice(names)
            return self.apply(function, [x], replace(x, bound=x.bound + 1))
        choice = self.random.random()
        if choice < 0.4:
            functions = ["linalg.abs", "linalg.negf", "hfusion.relu"]
            functions += ["linalg.floor", "linalg.ceil"] if x.exact else []
            return self.apply(self.random.choice(functions), [x], replace(x, bound=x.bound + 1))
        if choice < 0.75 and x.bound <= 4:
            functions = ["linalg.exp", *(f"hfusion.{f}" for f in ("tanh", "erf", "sin", "cos"))]
            like = replace(x, bound=math.exp(x.bound), exact=False)
            return self.apply(self.random.choice(functions), [x], like)
        functions = ["linalg.log", "hfusion.sqrt", "hfusion.rsqrt", "hfusion.rec"]
        above_one = self.above_one(x)
        return self.apply(self.random.choice(functions), [above_one], above_one)

    def above_one(self, x: Value) -> Value:
        like = replace(x, bound=x.bound + 1, exact=False)
        return self.apply("linalg.add", [self.apply("linalg.abs", [x], x), 1], like)

    def binary(self, x: Value) -> Value | None:
        if x.element == "i1" or (not x.is_float and self.random.random() < 0.3):
            y = self.partner(x)
            function = "hfusion." + self.random.choice(["vand", "vor", "vxor"])
            return self.apply(function, [x, y], replace(x, bound=2 * max(x.bound, y.bound)))
        name = self.random.choice(["add", "sub", "mul", "div", "max_signed", "min_signed"])
        other: Value | float = self.random.choice([2, 3, -5])
        y = replace(x, bound=5, exact=True)
        if self.random.random() < 0.75 and (x.is_float or name != "div"):
            other = y = self.above_one(self.partner(x)) if name == "div" else self.partner(x)
        bound = x.bound * y.bound if name == "mul" else x.bound + y.bound
        if x.is_float and bound > LARGEST_FLOAT:
            return None
        exact = not x.is_float or (x.exact and y.exact and "signed" in name)
        operands = [x, other] if name == "div" or self.random.random() < 0.7 else [other, x]
        return self.apply(f"linalg.{name}", operands, replace(x, bound=bound, exact=exact))

    def compare(self, x: Value) -> Value:
        function = self.random.choice(["veq", "vne", "vlt", "vle", "vgt", "vge"])
        other = self.partner(x, exact=True) if self.random.random() < 0.6 else int(not x.is_float)
        op = f"hfusion.compare {{compare_fn = #hfusion.compare_fn<{function}>}}"
        return self.named(op, [x, other], Value("", x.shape, "i1", 1))

    def cast(self, x: Value) -> Value | None:
        like = replace(x, element=self.random.choice(TYPES))
        if like.element == x.element or {like.element, x.element} == {"f16", "bf16"}:
            return None
        if like.element == "i1":
            return self.compare(x) if x.exact else None
        mode = "rint"
        if x.is_float and not like.is_float:
            if not x.exact or x.bound > 100:
                return None
            mode = self.random.choice(["rint", "round", "floor", "ceil", "trunc"])
        elif like.is_float and x.bound > LARGEST_FLOAT:
            return None
        elif not like.is_float and int(like.element[1:]) < int(x.element[1:]):
            mode = "truncwithoverflow"
        return self.named(f"hfusion.cast {{round_mode = #hfusion.round_mode<{mode}>}}", [x], like)

    def select(self, x: Value) -> Value | None:
        if x.element == "i1":
            condition, x = x, self.argument(x.shape, self.random.choice(TYPES))
        else:
            condition = self.compare(x if x.exact else self.argument(x.shape, x.element))
        y = self.partner(x)
        like = replace(x, bound=max(x.bound, y.bound), exact=x.exact and y.exact)
        return self.named("hfusion.select", [condition, x, y], like)

    def reduce(self, x: Value) -> Value | None:
        if not x.shape:
            return None
        axes = self.some_axes(x)
        length = count(tuple(x.shape[axis] for axis in axes))
        can_sum = x.element != "f16" or x.bound * length < 30 * LARGEST_FLOAT
        return self.fold(x, axes, can_sum and self.random.random() < 0.6)

    def normalize(self, x: Value) -> Value | None:
        if not x.shape or x.element == "i1" or (x.is_float and x.bound > LARGEST_FLOAT):
            return None
        axes = self.some_axes(x)
        extreme = self.spread(self.fold(x, axes, sums=False), x.shape, axes)
        like = replace(x, bound=2 * x.bound, exact=not x.is_float)
        return self.apply("linalg.sub", [x, extreme], like)

    def extreme(self, x: Value) -> Value | None:
        if not x.shape or not x.exact or x.element == "i1":
            return None
        axis = self.random.randrange(len(x.shape))
        best = replace(x, shape=x.shape[:axis] + x.shape[axis + 1 :])
        where = replace(best, element="i32", bound=x.shape[axis].size)
        takes_first = self.random.choice(["true", "false"])
        inits = f"{self.empty(best.shape, best.element)}, {self.empty(best.shape, 'i32')}"
        name = self.define(
            f"hfusion.reduce_with_index {{tie_break_left = {takes_first}}} "
            f"<{self.random.choice(['max', 'min'])}> ins({x.name} : {x.type}) "
            f"outs({inits} : {best.type}, {where.type}) dimensions = [{axis}] "
            f"-> {best.type}, {where.type}",
            results=":2",
        )
        return self.random.choice(
            [replace(best, name=f"{name}#0"), replace(where, name=f"{name}#1")]
        )

    def broadcast(self, x: Value) -> Value | None:
        if len(x.shape) == MOST_RANK:
            return None
        axis = self.random.randint(0, len(x.shape))
        extent = self.extent(MOST_ELEMENTS // count(x.shape))
        return self.spread(x, (*x.shape[:axis], extent, *x.shape[axis:]), [axis])

    def transpose(self, x: Value) -> Value | None:
        order = self.random.sample(range(len(x.shape)), len(x.shape))
        if order == sorted(order):
            return None
        like = replace(x, shape=tuple(x.shape[axis] for axis in order))
        return self.named("linalg.transpose", [x], like, f"permutation = {listed(order)}")

    def concat(self, x: Value) -> Value | None:
        axes = [axis for axis, extent in enumerate(x.shape) if not extent.name]
        if not axes or count(x.shape) > MOST_ELEMENTS // 2:
            return None
        axis = self.random.choice(axes)

        def with_length(length: int) -> Shape:
            return (*x.shape[:axis], Extent(length), *x.shape[axis + 1 :])

        parts = [x] + [
            self.partner(replace(x, shape=with_length(self.extent(x.shape[axis].size).size)))
            for _ in range(self.random.randint(1, 2))
        ]
        self.random.shuffle(parts)
        shape = with_length(sum(part.shape[axis].size for part in parts))
        name = self.define(
            f"tensor.concat dim({axis}) {', '.join(part.name for part in parts)} : "
            f"({', '.join(part.type for part in parts)}) -> {tensor_type(shape, x.element)}"
        )
        bound = max(part.bound for part in parts)
        return Value(name, shape, x.element, bound, all(part.exact for part in parts))

    def slice(self, x: Value) -> Value | None:
        if not x.shape:
            return None
        shape, window = self.window(x)
        like = replace(x, shape=shape)
        name = self.define(f"tensor.extract_slice {x.name}{window} : {x.type} to {like.type}")
        return replace(like, name=name)

    def insert(self, x: Value) -> Value | None:
        if not x.shape:
            return None
        shape, window = self.window(x)
        y = self.partner(replace(x, shape=shape))
        name = self.define(
            f"tensor.insert_slice {y.name} into {x.name}{window} : {y.type} into {x.type}"
        )
        return replace(x, name=name, bound=max(x.bound, y.bound), exact=x.exact and y.exact)

    @staticmethod
    def groups(rank: int, axis: int) -> str:
        """Each of `rank` axes alone, but for `axis` and the next."""
        return listed([[a, a + 1] if a == axis else [a] for a in range(rank) if a != axis + 1])

    def collapse(self, x: Value) -> Value | None:
        if len(x.shape) < 2:
            return None
        axis = self.random.randrange(len(x.shape) - 1)
        pair = x.shape[axis : axis + 2]
        merged = Extent(count(pair))
        if any(extent.name for extent in pair):
            a, b = (extent.name or self.constant(extent.size, "index") for extent in pair)
            merged = replace(merged, name=self.define(f"arith.muli {a}, {b} : index"))
        like = replace(x, shape=(*x.shape[:axis], merged, *x.shape[axis + 2 :]))
        groups = self.groups(len(x.shape), axis)
        name = self.define(f"tensor.collapse_shape {x.name} {groups} : {x.type} into {like.type}")
        return replace(like, name=name)

    def expand(self, x: Value) -> Value | None:
        if not 0 < len(x.shape) < MOST_RANK:
            return None
        axis = self.random.randrange(len(x.shape))
        whole = x.shape[axis]
        factor = self.random.choice([n for n in SMALL_EXTENTS if whole.size % n == 0])
        parts = [whole, Extent(1)] if whole.name else [Extent(whole.size // factor), Extent(factor)]
        self.random.shuffle(parts)
        like = replace(x, shape=(*x.shape[:axis], *parts, *x.shape[axis + 1 :]))
        name = self.define(
            f"tensor.expand_shape {x.name} {self.groups(len(like.shape), axis)} "
            f"output_shape {listed(like.shape)} : {x.type} into {like.type}"
        )
        return replace(like, name=name)

    def matmul(self, x: Value) -> Value | None:
        if len(x.shape) not in (2, 3) or not (x.is_float or x.element == "i8") or x.bound > 100:
            return None
        *batch, rows, depth = x.shape
        columns = self.extent(min(300, MOST_ELEMENTS // count((*batch, rows))))
        if count((*batch, depth, columns)) > MOST_ELEMENTS:
            return None
        y = self.argument((*batch, depth, columns), x.element)
        element = "f32" if x.is_float else "i32"
        bound = x.bound * y.bound * depth.size
        like = Value("", (*batch, rows, columns), element, bound, not x.is_float)
        op = "linalg.batch_matmul" if batch else "linalg.matmul"
        zeros = self.named("linalg.fill", [0], like)
        name = self.define(
            f"{op} ins({x.name}, {y.name} : {x.type}, {y.type}) "
            f"outs({zeros.name} : {like.type}) -> {like.type}"
        )
        return replace(like, name=name)
