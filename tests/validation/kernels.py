"""Adds and copies with published tilings. All are on f16 unless noted."""

from collections.abc import Callable
from dataclasses import dataclass

from hivm import Buffer, Index, Kernel, Size

SIDE = 8192
KIB = 1024


def stream_through_vector(
    k: Kernel,
    slot: Index,
    loads: list[tuple[Buffer, Buffer]],
    compute: Callable[[], None],
    store: tuple[Buffer, Buffer],
    bypass_l2: bool = False,
) -> None:
    k.flag("wait", "V MTE2", slot)
    for source, tile in loads:
        k.load(source, tile, bypass_l2)
    k.order("MTE2 V", slot)
    k.flag("wait", "MTE3 V", slot)
    compute()
    k.flag("set", "V MTE2", slot)
    k.order("V MTE3", slot)
    k.op("store", [store[0]], store[1])
    k.flag("set", "MTE3 V", slot)


def add(
    blocks: int,
    tile: int,
    slots: int = 1,
    bypass_l2: bool = False,
    spread_banks: bool = False,
    rows: int = SIDE,
) -> Kernel:
    """Each block adds a band of rows, in tiles."""
    k = Kernel(blocks)
    x, y, z = (k.argument(rows, SIDE) for _ in range(3))
    pitch = max(32 * KIB, 2 * tile)

    def band(block: Index) -> Index:
        return (block * (rows // blocks) + block.at_most(rows % blocks)) * SIDE

    start, stop = band(k.block), band(k.block + 1)
    with k.free_slots("V MTE2", slots), k.free_slots("MTE3 V", slots):  # noqa: SIM117
        with k.loop(start, stop, tile) as at:
            slot = (at - start) // tile % slots
            size = [(stop - at).at_most(tile)]
            addresses = [slot * 3 * pitch + i * pitch for i in range(3)]
            if spread_banks:
                first = slot * 2 * pitch
                addresses = [first, first + 2 * tile, slot * 2 * tile + 4 * pitch]
            a, b, c = (k.view(k.local("ub", where, tile), 0, size, [1]) for where in addresses)
            gx, gy, gz = (k.view(whole, at, size, [1]) for whole in (x, y, z))
            loads = [(gx, a), (gy, b)]
            stream_through_vector(
                k, slot, loads, lambda: k.op("vadd", [a, b], c), (c, gz), bypass_l2
            )
    return k


def scalar_add(rows: int, tile: int = 4096) -> Kernel:
    """One core adds element by element, through f32."""
    k = Kernel(1)
    x, y, z = (k.argument(rows, SIDE) for _ in range(3))
    a, b, c = (k.local("ub", 32 * KIB * i, tile) for i in range(3))
    with k.loop(0, rows * SIDE, tile) as at:
        k.load(k.view(x, at, [tile], [1]), a)
        k.load(k.view(y, at, [tile], [1]), b)
        k.order("MTE2 S")
        with k.loop(0, tile) as i:
            halves = [k.value(f"memref.load {t.name}[{i.name}] : {t.type}") for t in (a, b)]
            p, q = (k.value(f"arith.extf {half} : f16 to f32") for half in halves)
            total = k.value(f"arith.addf {p}, {q} : f32")
            result = k.value(f"arith.truncf {total} : f32 to f16")
            k.lines.append(f"memref.store {result}, {c.name}[{i.name}] : {c.type}")
        k.order("S MTE3")
        k.op("store", [c], k.view(z, at, [tile], [1]))
        k.order("MTE3 MTE2")
    return k


def repeated_vadd(*addresses: int) -> Kernel:
    """1000 dependent adds of 4096 f32 elements, with the operands at these places in UB."""
    k = Kernel(1)
    a, b, c = (k.local("ub", address, 4096, element="f32") for address in addresses)
    with k.loop(0, 1000):
        k.op("vadd", [a, b], c)
        k.barrier("V")
    return k


def shuffle_to_fractals(row_bands: int, block_stride: int) -> Kernel:
    """Lays a matrix out in columns of 16, in UB, whose pitch there is `block_stride` blocks."""
    height, width, column_bands = 144, 128, 8
    k = Kernel(row_bands * column_bands)
    x, z = k.argument(SIDE, SIDE), k.argument(SIDE, SIDE)
    share, extra = divmod(-(-SIDE // height), row_bands)
    band, left = k.block // column_bands, k.block % column_bands * (SIDE // column_bands)
    first, last = ((b * share + b.at_most(extra)) * height for b in (band, band + 1))
    with (
        k.free_slots("V MTE2", 2),
        k.free_slots("MTE3 V", 2),
        k.loop(first, last, height) as row,
        k.loop(left, left + SIDE // column_bands, width) as column,
    ):
        slot = column // width % 2
        rows = (SIDE - row).at_most(height)
        plain = k.local("ub", slot * (2 * height * width), height * width)
        laid = k.local("ub", (slot * block_stride + 2 * height) * 2 * width, block_stride * width)
        source = k.view(x, row * SIDE + column, [rows, width], [SIDE, 1])
        shape: list[Size] = [width // 16, rows, 16]
        before = k.view(plain, 0, shape, [16, width, 1])
        after = k.view(laid, 0, shape, [16 * block_stride, 16, 1])
        target = k.view(z, column * SIDE + row * 16, shape, [16 * SIDE, 16, 1])
        loads = [(source, k.view(plain, 0, [rows, width], [width, 1]))]
        stream_through_vector(
            k, slot, loads, lambda: k.op("copy", [before], after), (after, target)
        )
    return k


@dataclass(frozen=True)
class Reader:
    """Kernels that only load tiles of a matrix, to "ub" or to "cbuf"."""

    space: str
    blocks: int

    def load(
        self,
        k: Kernel,
        source: Buffer,
        tile: tuple[int, int],
        bypass_l2: bool = False,
        columns: Size | None = None,
    ) -> None:
        if self.space == "cbuf":
            local = k.fractal("cbuf", 0, *tile)
        else:
            local = k.view(k.local("ub", 0, *tile), 0, [tile[0], columns or tile[1]], [tile[1], 1])
        k.load(source, local, bypass_l2)

    def bands(
        self, tile: tuple[int, int], width: int = 12288, slices: int = 1, passes: int = 1
    ) -> Kernel:
        """Each block reads its band of rows, one slice of columns after another, `passes` times."""
        k = Kernel(self.blocks)
        matrix = k.argument(12288, width)
        height, top = 12288 // self.blocks, k.block * (12288 // self.blocks)
        with (
            k.loop(0, width, width // slices) as left,
            k.loop(0, passes),
            k.loop(top, top + height, tile[0]) as row,
            k.loop(left, left + width // slices, tile[1]) as column,
        ):
            columns = (width - column).at_most(tile[1])
            source = k.view(matrix, row * width + column, [tile[0], columns], [width, 1])
            self.load(k, source, tile, columns=columns)
        return k

    def everything(self, rows: int, staggered: bool) -> Kernel:
        """Each block reads the whole matrix past L2, from the top or from a band of its own."""
        k = Kernel(self.blocks)
        width, tile = 512, (rows // self.blocks, 64)
        matrix = k.argument(rows, width)
        with k.loop(0, self.blocks) as step, k.loop(0, width, tile[1]) as column:
            band = (step + k.block) % self.blocks if staggered else step
            source = k.view(matrix, band * (tile[0] * width) + column, tile, [width, 1])
            self.load(k, source, tile, bypass_l2=True)
        return k


def stream_to_l1(blocks: int, span: int) -> Kernel:
    """Each block copies 1280 pieces of 256 KiB, going round `span` pieces of its own."""
    k = Kernel(blocks)
    piece = 128 * KIB
    source, tile = k.argument(blocks * span, piece), k.local("cbuf", 0, piece)
    with k.loop(0, 1280) as step:
        k.op("load", [k.view(source, (k.block * span + step % span) * piece, [piece], [1])], tile)
    return k


def stream_both_ways() -> Kernel:
    """One core loads and stores 5120 pieces of 64 KiB. As published, neither waits."""
    k = Kernel(1)
    piece = 32 * KIB
    x, z, tile = k.argument(5120, piece), k.argument(5120, piece), k.local("ub", 0, piece)
    with k.loop(0, 5120 * piece, piece) as at:
        k.load(k.view(x, at, [piece], [1]), tile)
        k.barrier("MTE2")
        k.op("store", [tile], k.view(z, at, [piece], [1]))
        k.barrier("MTE3")
    return k
