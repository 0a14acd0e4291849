"""Large products of f16 matrices with published tilings, alone and with an activation."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from activations import Activation
from hivm import Buffer, Index, Kernel
from kernels import KIB, SIDE


def mmad(k: Kernel, a: Buffer, b: Buffer, c: Buffer, arguments: str, mode: str = "") -> None:
    """`arguments` names whether to start from zero, and then m, k and n."""
    k.lines.append(
        f"hivm.hir.mmadL1 {{b_transpose}} ins({a.name}, {b.name}, {arguments} : "
        f"{a.type}, {b.type}, i1, index, index, index) outs({c}) {mode}"
    )


def fixpipe(k: Kernel, result: Buffer, target: Buffer, mode: str = "") -> None:
    modes = ["dma_mode = #hivm.dma_mode<nz2nd>"]
    if target.element == "f16":
        modes.append("pre_quant = #hivm.fixpipe_pre_quant_mode<F322F16>")
    k.op("fixpipe", [result], target, f"{{{', '.join(modes)}}}", mode)


@dataclass(frozen=True)
class Matmul:
    """A times B transposed. A block makes one `core` of the result at a time, in `base` tiles."""

    core: tuple[int, int]
    base: tuple[int, int]
    depths: tuple[int, int] = (64, 64)  # How far along k one load of A and one of B reach.
    slots: int = 1  # Buffers for each factor in L1.
    rounds: int = 1  # Bands of rows that all blocks finish one after another.
    unit_flag: bool = False
    side: int = SIDE
    columns: int = 0  # Of the result, if fewer than `side`.
    blocks: int = 0  # If fewer than the cores of one round.
    result: str = "f16"
    row_by_row: bool = False

    def alone(self) -> Kernel:
        k = self.start()
        self.cube_work(k)
        return k

    def fused(self, activation: Activation, through_gm: bool = True) -> Kernel:
        """Each vector core activates half the rows of each tile."""
        cube = self.start("AIC")
        self.cube_work(cube, through_gm)
        self.vector_work(cube.vector_half(), activation, through_gm)
        return cube

    def activation_alone(self, activation: Activation) -> Kernel:
        cube = self.start("AIC")
        self.vector_work(cube.vector_half(), activation, through_gm=True, waits=False)
        return cube

    @property
    def grid(self) -> tuple[int, int]:
        width = self.columns or self.side
        return self.side // self.rounds // self.core[0], -(-width // self.core[1])

    def start(self, half: str = "") -> Kernel:
        k = Kernel(self.blocks or self.grid[0] * self.grid[1], half)
        for element in ("f16", "f16", self.result):
            k.argument(self.side, self.side, element=element)
        return k

    @contextmanager
    def tiles(self, k: Kernel) -> Iterator[tuple[Index, Index, Index]]:
        """Loops over a block's tiles, giving the first row, the first column and the width."""
        bands, in_round = self.grid[0], self.grid[0] * self.grid[1]
        with ExitStack() as loops:
            part = loops.enter_context(k.loop(k.block, in_round * self.rounds, k.blocks))
            top = (part // in_round * bands + part % bands) * self.core[0]
            left = part % in_round // bands * self.core[1]
            bottom = top + self.core[0]
            right = (left + self.core[1]).at_most(self.columns or self.side)
            rows, columns = k.loop(top, bottom, self.base[0]), k.loop(left, right, self.base[1])
            if self.row_by_row:
                row, column = loops.enter_context(rows), loops.enter_context(columns)
            else:
                column, row = loops.enter_context(columns), loops.enter_context(rows)
            yield row, column, (right - column).at_most(self.base[1])

    def cube_work(self, k: Kernel, through_gm: bool = True) -> None:
        result = k.fractal("cc", 0, *self.base)
        mode = "unit_flag_mode([#hivm.unit_flag<ENABLED_WITH_UPDATE>])" if self.unit_flag else ""
        step = min(self.depths)
        with k.free_slots("MTE1 MTE2", 2 * self.slots), self.tiles(k) as (row, column, n):
            with k.loop(0, self.side, step) as depth, ExitStack() as held:
                a = held.enter_context(self.factor(k, 0, row, k.constant(self.base[0]), depth))
                b = held.enter_context(self.factor(k, 1, column, n, depth))
                extents = f"{k.ssa(self.base[0])}, {k.ssa(step)}, {n.name}"
                mmad(k, a, b, result, f"{depth.equals(0)}, {extents}", mode)
            if not self.unit_flag:
                k.order("M FIX")
            if through_gm:
                at, shape = row * self.side + column, [k.constant(self.base[0]), n]
                fixpipe(k, result, k.view(k.arguments[2], at, shape, [self.side, 1]), mode)
            else:
                half = k.local("ub", 0, self.base[0] // 2, self.base[1], element="f32")
                fixpipe(k, result, half, f"dual_dst_mode = <ROW_SPLIT> {mode}")
            if not self.unit_flag:
                k.order("FIX M")
            if k.half:
                k.cross_flag("set", "FIX MTE2" if through_gm else "FIX V", 8)

    @contextmanager
    def factor(
        self, k: Kernel, which: int, first: Index, rows: Index, depth: Index
    ) -> Iterator[Buffer]:
        """Gives the part of A or B in L1 at `depth`, loading and freeing buffers as it goes."""
        height, reach, step = self.base[which], self.depths[which], min(self.depths)
        slot = depth // reach % self.slots
        event, start = slot + which * self.slots, slot * (2 * height * reach) + which * 256 * KIB
        with k.when((depth % reach).equals(0)):
            k.flag("wait", "MTE1 MTE2", event)
            at = first * self.side + depth
            source = k.view(k.arguments[which], at, [rows, reach], [self.side, 1])
            k.load(source, k.fractal("cbuf", start, height, reach))
            k.order("MTE2 MTE1", event)
        yield k.fractal("cbuf", start + depth % reach * (2 * height), height, step)
        with k.when(((depth + step) % reach).equals(0)):
            k.flag("set", "MTE1 MTE2", event)

    def vector_work(
        self, k: Kernel, activation: Activation, through_gm: bool, waits: bool = True
    ) -> None:
        height, width = self.base[0] // 2, self.base[1]
        size = height * width
        # Two halves of a 256x256 tile take all of UB, of which the targets offer only 248 KiB.
        x, y = (k.local("ub", at, size, element="f32") for at in (0, 4 * size % (128 * KIB)))
        with self.tiles(k) as (row, column, _):
            at = (row + k.sub_block() * height) * self.side + column
            in_gm = k.view(k.arguments[2], at, [height, width], [self.side, 1])
            if waits:
                k.cross_flag("wait", "FIX MTE2" if through_gm else "FIX V", 8)
            if through_gm:
                k.load(in_gm, k.view(x, 0, [height, width], [width, 1]))
                k.order("MTE2 V")
            activation.apply(k, x, y)
            k.order("V MTE3")
            k.op("store", [k.view(y, 0, [height, width], [width, 1])], in_gm)
            k.order("MTE3 MTE2" if through_gm else "MTE3 V")
