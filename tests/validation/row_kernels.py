"""Kernels on rows of 2048 f32 elements, in which a reduction passes through the scalar unit."""

from hivm import Buffer, Kernel, Scalar
from kernels import stream_through_vector

WIDTH = 2048
ROW_BYTES = 4 * WIDTH


def tiles(k: Kernel, count: int) -> list[Buffer]:
    return [k.local("ub", i * ROW_BYTES, WIDTH, element="f32") for i in range(count)]


def own_row(k: Kernel) -> Buffer:
    """The block's row of a new argument."""
    return k.view(k.argument(k.blocks, WIDTH, element="f32"), k.block * WIDTH, [WIDTH], [1])


def then(k: Kernel, op: str, inputs: list[Buffer | Scalar | float], output: Buffer) -> None:
    k.op(op, inputs, output)
    k.barrier("V")


def reduce(k: Kernel, kind: str, row: Buffer) -> Scalar:
    total = k.local("ub", 16 * ROW_BYTES, 1, element="f32")
    k.op("vreduce", [row], total, f"<{kind}>", "reduce_dims = [0]")
    k.order("V S")
    value = Scalar(k.value(f"memref.load {total.name}[{k.ssa(0)}] : {total.type}"))
    k.order("S V")
    return value


def softmax_of(k: Kernel, x: Buffer, y: Buffer) -> None:
    then(k, "vadd", [x, k.scalar("arith.negf", reduce(k, "max", x))], y)
    then(k, "vexp", [y], y)
    k.op("vmul", [y, k.scalar("arith.divf", 1.0, reduce(k, "sum", y))], y)


def add_by_rows(rows: int) -> Kernel:
    """This and the next two are as Triton runs them, with a block for each row."""
    k = Kernel(rows)
    a, b = tiles(k, 2)
    k.load(own_row(k), a)
    k.load(own_row(k), b)
    k.order("MTE2 V")
    k.op("vadd", [a, b], a)
    k.order("V MTE3")
    k.op("store", [a], own_row(k))
    return k


def softmax_by_rows(rows: int) -> Kernel:
    k = Kernel(rows)
    x, y = tiles(k, 2)
    k.load(own_row(k), x)
    k.order("MTE2 V")
    softmax_of(k, x, y)
    k.order("V MTE3")
    k.op("store", [y], own_row(k))
    return k


def layer_norm_by_rows(rows: int) -> Kernel:
    k = Kernel(rows)
    x, squares, weight, bias = tiles(k, 4)
    k.load(own_row(k), x)
    k.order("MTE2 V")
    then(k, "vadd", [x, k.scalar("arith.divf", reduce(k, "sum", x), -float(WIDTH))], x)
    # The source also masks the centred row, though no lane is past its end.
    mask = k.local("ub", 17 * ROW_BYTES, WIDTH, element="i1")
    k.lines.append(f"hivm.hir.varange offset[] strides[{k.ssa(1)}] outs({squares})")
    k.barrier("V")
    k.op("vcmp", [squares, float(WIDTH)], mask, after="compare_mode = <lt>")
    k.barrier("V")
    then(k, "vsel", [mask, x, 0.0], x)
    then(k, "vmul", [x, x], squares)
    variance = k.scalar("arith.divf", reduce(k, "sum", squares), float(WIDTH))
    scale = k.scalar("math.rsqrt", k.scalar("arith.addf", variance, 1e-5))
    for tile in (weight, bias):
        k.load(k.argument(WIDTH, element="f32"), tile)
    then(k, "vmul", [x, scale], x)
    k.order("MTE2 V")
    then(k, "vmul", [x, weight], x)
    k.op("vadd", [x, bias], x)
    k.order("V MTE3")
    k.op("store", [x], own_row(k))
    return k


def softmax_in_tiles(blocks: int) -> Kernel:
    """Each block takes 8 rows, two at a time, with two buffers."""
    k = Kernel(blocks)
    x, z = (k.argument(8 * blocks, WIDTH, element="f32") for _ in range(2))
    with k.free_slots("V MTE2", 2), k.free_slots("MTE3 V", 2), k.loop(0, 4) as pair:
        slot, at = pair % 2, (k.block * 4 + pair) * (2 * WIDTH)
        a, b = (k.local("ub", (slot + i) * 2 * ROW_BYTES, 2 * WIDTH, element="f32") for i in (0, 2))
        source, target = (k.view(whole, at, [2 * WIDTH], [1]) for whole in (x, z))

        def both_rows() -> None:
            for start in (0, WIDTH):
                softmax_of(k, k.view(a, start, [WIDTH], [1]), k.view(b, start, [WIDTH], [1]))

        stream_through_vector(k, slot, [(source, a)], both_rows, (b, target))
    return k
