"""GELU and ReLU on f32, as tile ops and as vector functions."""

from collections.abc import Sequence
from dataclasses import dataclass

from hivm import Buffer, Kernel
from kernels import SIDE, stream_through_vector

# An op and its operands: "x" is the input, and "y" the result of the step before.
Step = tuple[str, *tuple[str | float, ...]]

GELU: list[Step] = [
    ("vmul", "x", "x"),
    ("vmul", "y", "x"),
    ("vmul", "y", 0.044715),
    ("vadd", "x", "y"),
    ("vmul", "y", -1.595769),
    ("vexp", "y"),
    ("vadd", "y", 1.0),
    ("vdiv", "x", "y"),
]
AFTER_GELU: list[Step] = [
    ("vadd", "y", 1.0),
    ("vmul", "y", "y"),
    ("vmul", "y", -0.5),
    ("vadd", "y", 2.0),
    ("vexp", "y"),
]
RELU: list[Step] = [("vrelu", "x")]


@dataclass(frozen=True)
class TileOps:
    steps: Sequence[Step]

    def apply(self, k: Kernel, x: Buffer, y: Buffer) -> None:
        tiles: dict[str | float, Buffer] = {"x": x, "y": y}
        for op, *operands in self.steps:
            k.op(op, [tiles[o] if isinstance(o, str) else o for o in operands], y)
            k.barrier("V")


@dataclass(frozen=True)
class InRegisters:
    """A vector function with a loop for each list of steps. Later loops read the result back."""

    loops: Sequence[Sequence[Step]]
    lanes: int = 64
    unroll: int = 1

    def apply(self, k: Kernel, x: Buffer, y: Buffer) -> None:
        f = Kernel(1)
        f.lines.clear()
        size, tile = int(x.shape), x.type
        mask = f.value(f"ave.hir.pge <{'ALL' if self.lanes == 64 else 'VL32'}> : vector<64xi1>")
        for number, steps in enumerate(self.loops):
            if number > 0:
                f.lines.append(f"ave.hir.membar {f.value('arith.constant 0 : i32')}")
            whole = size - size % (self.lanes * self.unroll)
            for start, stop, copies in ((0, whole, self.unroll), (whole, size, 1)):
                if start == stop:
                    continue
                with f.loop(start, stop, self.lanes * copies) as first:
                    for copy in range(copies):
                        at = (first + copy * self.lanes).name
                        self.write_steps(f, steps, "%y" if number else "%x", at, tile, mask)
        constants = [f"{c.name} = arith.constant {v} : index" for v, c in f.constants.items()]
        body = "\n  ".join([*constants, *f.lines, "return"])
        k.companions.append(
            f"func.func private @activate(%x: {tile}, %y: {tile}) "
            f"attributes {{hivm.vector_function}} {{\n  {body}\n}}\n"
        )
        k.lines.append(f"func.call @activate({x.name}, {y.name}) : ({tile}, {tile}) -> ()")

    @staticmethod
    def write_steps(
        f: Kernel, steps: Sequence[Step], source: str, at: str, tile: str, mask: str
    ) -> None:
        vector, predicate = "vector<64xf32>", "vector<64xi1>"
        loaded = f.value(f"ave.hir.vload <NORM> {source}[{at}] : {tile} into {vector}")
        registers = {"x": loaded, "y": loaded}
        for op, *operands in steps:
            names = [registers[o] if isinstance(o, str) else f.operand(o).name for o in operands]
            types = [vector] if isinstance(operands[-1], str) else [vector, "f32"]
            registers["y"] = f.value(
                f"ave.hir.{op}{'s' if 'f32' in types else ''} {', '.join([*names, mask])} "
                f": {', '.join([*types, predicate])}"
            )
        f.lines.append(
            f"ave.hir.masked_store <NORM_B32> %y[{at}], {mask}, {registers['y']} "
            f": {tile}, {predicate}, {vector}"
        )


Activation = TileOps | InRegisters


def activate(blocks: int, activation: Activation, rows: int = SIDE) -> Kernel:
    """Each block takes half the width of a band of rows, two rows at a time, with two buffers."""
    k = Kernel(blocks)
    x, z = (k.argument(rows, SIDE, element="f32") for _ in range(2))
    bands, width = blocks // 2, SIDE // 2
    first, last = ((k.block % bands + end) * (rows // 2) // bands for end in (0, 1))
    with k.free_slots("V MTE2", 2), k.free_slots("MTE3 V", 2), k.loop(first, last) as pair:
        slot, at = pair % 2, pair * (2 * SIDE) + k.block // bands * width
        a, b = (k.local("ub", (slot + i) * (8 * width), 2 * width, element="f32") for i in (0, 2))
        rows_a, rows_b = (k.view(tile, 0, [2, width], [width, 1]) for tile in (a, b))
        source, target = (k.view(whole, at, [2, width], [SIDE, 1]) for whole in (x, z))
        stream_through_vector(
            k, slot, [(source, rows_a)], lambda: activation.apply(k, a, b), (rows_b, target)
        )
    return k
