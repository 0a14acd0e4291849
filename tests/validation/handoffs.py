"""Small kernels on one 128x128 tile, most of which pass it between cube and vector cores."""

from hivm import Buffer, Kernel
from kernels import KIB
from matmuls import fixpipe, mmad

TILE = 128
DEPTH = 4096


def square(k: Kernel, whole: Buffer, rows: int = TILE) -> Buffer:
    """The block's tile of a workspace, or this vector core's half of it."""
    first = k.block * TILE if rows == TILE else k.block * TILE + k.sub_block() * rows
    return k.view(whole, first * TILE, [rows, TILE], [TILE, 1])


def multiply_tiles(k: Kernel, count: int, stores: int = 1, result: str = "f32") -> Buffer:
    """Loads, multiplies and stores `count` pairs of tiles, with one buffer for each step."""
    a, b = k.argument(TILE, DEPTH), k.argument(DEPTH, TILE)
    target = square(k, k.argument(k.blocks * TILE, TILE, element=result))
    left, right = (k.fractal("cbuf", at, TILE, TILE) for at in (0, 32 * KIB))
    product = k.fractal("cc", 0, TILE, TILE)
    with k.loop(0, count * TILE, TILE) as step:
        depth = step % DEPTH
        k.load(k.view(a, depth, [TILE, TILE], [DEPTH, 1]), left)
        k.load(k.view(b, depth * TILE, [TILE, TILE], [TILE, 1]), right)
        k.order("MTE2 MTE1")
        arguments = [k.value("arith.constant true"), *[k.ssa(TILE)] * 3]
        mmad(k, left, right, product, ", ".join(arguments))
        k.order("MTE1 MTE2")
        k.order("M FIX")
        with k.loop(0, stores):
            fixpipe(k, product, target)
            k.barrier("FIX")
        k.order("FIX M")
    return product


def tile_products(count: int, stores: int = 1) -> Kernel:
    k = Kernel(1)
    multiply_tiles(k, count, stores)
    return k


def products_then_add(count: int) -> Kernel:
    """After a barrier over all cores, a vector core doubles the first 512 bytes of the result."""
    cube = Kernel(1, "AIC")
    multiply_tiles(cube, count)
    k = cube.vector_half()
    for half in (cube, k):
        half.lines.append(
            "hivm.hir.sync_block[<ALL>, 1 : i64] tcube_pipe = <PIPE_FIX> tvector_pipe = <PIPE_MTE3>"
        )
    with k.when(k.sub_block().equals(0)):
        start = k.view(k.arguments[2], 0, [TILE], [1])
        x, y, z = (k.local("ub", 512 * i, TILE, element="f32") for i in range(3))
        k.load(start, x)
        k.load(start, y)
        k.order("MTE2 V")
        k.op("vadd", [x, y], z)
        k.order("V MTE3")
        k.op("store", [z], start)
    return cube


def cube_to_vector(rounds: int, blocks: int = 24) -> Kernel:
    """The cube core stores one product again and again, each time once it has been loaded."""
    cube = Kernel(blocks, "AIC")
    product = multiply_tiles(cube, 1, stores=0, result="f16")
    k, workspace = cube.vector_half(), cube.arguments[2]
    k.cross_flag("set", "MTE2 FIX", 1)
    with cube.loop(0, rounds):
        cube.cross_flag("wait", "MTE2 FIX", 1)
        fixpipe(cube, product, square(cube, workspace))
        cube.barrier("ALL")
        cube.cross_flag("set", "FIX MTE2", 0)
    cube.cross_flag("wait", "MTE2 FIX", 1)
    with k.loop(0, rounds):
        k.cross_flag("wait", "FIX MTE2", 0)
        k.load(square(k, workspace, TILE // 2), k.local("ub", 0, TILE // 2, TILE))
        k.cross_flag("set", "MTE2 FIX", 1)
    return cube


def vector_to_cube(rounds: int, blocks: int = 24) -> Kernel:
    """The vector cores add two fresh tiles in each round, and the cube core loads the sum."""
    cube = Kernel(blocks, "AIC")
    x, y = (cube.argument(rounds * blocks * TILE, TILE) for _ in range(2))
    workspace = cube.argument(blocks * TILE, TILE)
    k, half = cube.vector_half(), TILE // 2
    cube.cross_flag("set", "MTE2 MTE3", 0)
    with cube.loop(0, rounds):
        cube.cross_flag("wait", "MTE3 MTE2", 1)
        cube.load(square(cube, workspace), cube.fractal("cbuf", 0, TILE, TILE))
        cube.cross_flag("set", "MTE2 MTE3", 0)
    a, b = (k.local("ub", at, half, TILE) for at in (0, 16 * KIB))
    with k.loop(0, rounds) as step:
        first = ((step * blocks + k.block) * 2 + k.sub_block()) * (half * TILE)
        for source, tile in ((x, a), (y, b)):
            k.load(k.view(source, first, [half, TILE], [TILE, 1]), tile)
        k.order("MTE2 V")
        k.op("vadd", [a, b], a)
        k.order("V MTE3")
        k.cross_flag("wait", "MTE2 MTE3", 0)
        k.op("store", [a], square(k, workspace, half))
        k.barrier("ALL")
        k.cross_flag("set", "MTE3 MTE2", 1)
    k.cross_flag("wait", "MTE2 MTE3", 0)
    return cube
