"""Random linalg, hfusion and tensor graphs whose results are well defined.

Rounding may differ between the chip and the reference, so a step function (a comparison, a floor,
a conversion to an integer) only ever takes a value that no rounding has touched, and a bound on
each value's magnitude keeps it from overflowing.
"""

import math
from collections.abc import Callable
from dataclasses import replace

from graph_writer import (
    MOST_ELEMENTS,
    MOST_RANK,
    SMALL_EXTENTS,
    TYPES,
    Extent,
    GraphWriter,
    Shape,
    Value,
    count,
    listed,
    tensor_type,
)

LARGEST_FLOAT = 1000.0


class Graph(GraphWriter):
    """The graph of a seed. With fewer `steps` it is a prefix of the same graph."""

    def __init__(self, seed: int, steps: int | None = None) -> None:
        super().__init__(seed)
        self.steps = self.random.randint(1, 10)
        rules: list[Callable[[Value], Value | None]] = [
            *[self.unary, self.binary, self.binary, self.cast, self.reduce] * 2,
            *[self.select, self.broadcast, self.transpose, self.normalize, self.extreme],
            *[self.concat, self.slice, self.insert, self.collapse, self.expand, self.matmul],
            *[self.divide, self.scan, self.flip, self.pad, self.gather, self.generic],
        ]
        while len(self.values) <= (steps or self.steps):
            recent = self.values[-1:] if self.random.random() < 0.7 else self.values
            source = self.random.choice(recent)
            if result := self.random.choice(rules)(source):
                self.used.add(source.name)
                self.values.append(result)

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

    def divide(self, x: Value) -> Value | None:
        if x.is_float or x.element == "i1":
            return None
        name = self.random.choice(["mod", "floordivsi", "ceildivsi", "shli", "shrsi", "shrui"])
        amount: Value | float = self.random.choice([1, 3, 4, 7])
        if self.random.random() < 0.5:
            amount = self.apply("hfusion.vor", [self.argument(x.shape, x.element), 1], x)
        bound = math.inf if name == "shrui" else x.bound * 128
        return self.apply(f"hfusion.{name}", [x, amount], replace(x, bound=bound))

    def scan(self, x: Value) -> Value | None:
        if not x.shape or x.element == "i1":
            return None
        axis = self.random.randrange(len(x.shape))
        bound = x.bound * x.shape[axis].size
        if x.is_float and bound > LARGEST_FLOAT:
            return None
        reverse = self.random.choice(["false", "true"])
        name = self.define(
            f"hfusion.cumsum {x.name} : {x.type} cum_dims = [{axis}] reverse = {reverse} "
            f"-> {x.type}"
        )
        return replace(x, name=name, bound=bound, exact=not x.is_float)

    def flip(self, x: Value) -> Value | None:
        if not x.shape:
            return None
        axis = self.random.randrange(len(x.shape))
        name = self.define(f"hfusion.flip {x.name} : {x.type} flip_axis = {axis} -> {x.type}")
        return replace(x, name=name)

    def pad(self, x: Value) -> Value | None:
        low, high = (
            [0 if extent.name else self.random.choice([0, 0, 1, 5]) for extent in x.shape]
            for _ in range(2)
        )
        sides = zip(x.shape, low, high, strict=True)
        shape = tuple(replace(e, size=a + e.size + b) for e, a, b in sides)
        if shape == x.shape or count(shape) > MOST_ELEMENTS:
            return None
        like = replace(x, shape=shape, bound=x.bound + 1)
        indices = ", ".join(f"%i{axis}: index" for axis in range(len(shape)))
        name = self.define(
            f"tensor.pad {x.name} low{listed(low)} high{listed(high)} {{ ^at({indices}): "
            f"tensor.yield {self.constant(1, x.element)} : {x.element} }} : {x.type} to {like.type}"
        )
        return replace(like, name=name)

    def gather(self, x: Value) -> Value | None:
        # Random integers are below 8.
        axes = [axis for axis, extent in enumerate(x.shape) if extent.size >= 8]
        if not axes:
            return None
        axis = self.random.choice(axes)
        picks = self.extent(x.shape[axis].size)
        like = replace(x, shape=(*x.shape[:axis], picks, *x.shape[axis + 1 :]))
        indices = self.partner(replace(like, element="i32"), fresh=True)
        return self.named("hfusion.gather", [x, indices], like, f"axis = {axis} -> {like.type}")

    def generic(self, x: Value) -> Value | None:
        """Adds to each element one of a transposed argument, where its position is odd."""
        if not x.shape or x.element == "i1":
            return None
        rank, t = len(x.shape), x.element
        order = self.random.sample(range(rank), self.random.randint(1, rank))
        y = self.argument(tuple(x.shape[axis] for axis in order), t)
        loops = ", ".join(f"d{axis}" for axis in range(rank))
        picked = ", ".join(f"d{axis}" for axis in order)
        maps = [f"affine_map<({loops}) -> ({axes})>" for axes in (loops, picked, loops)]
        kinds = listed(['"parallel"'] * rank)
        body = (
            f"{{ ^at(%x: {t}, %y: {t}, %old: {t}): "
            f"%i = linalg.index {self.random.randrange(rank)} : index "
            "%odd = arith.index_cast %i : index to i1 "
            f"%sum = arith.add{'f' if x.is_float else 'i'} %x, %y : {t} "
            f"%new = arith.select %odd, %sum, %x : {t} linalg.yield %new : {t} }} -> {x.type}"
        )
        op = f"linalg.generic {{indexing_maps = {listed(maps)}, iterator_types = {kinds}}}"
        like = replace(x, bound=x.bound + y.bound, exact=not x.is_float)
        return self.named(op, [x, y], like, body)
