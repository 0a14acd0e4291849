"""Task durations that others measured on devices, and our kernel for each.

docs/validation.md names the sources, and says where a kernel departs from the published one.
"""

from dataclasses import dataclass, replace

from activations import AFTER_GELU, GELU, RELU, InRegisters, TileOps, activate
from handoffs import cube_to_vector, products_then_add, tile_products, vector_to_cube
from hivm import Kernel
from kernels import (
    Reader,
    add,
    repeated_vadd,
    scalar_add,
    shuffle_to_fractals,
    stream_both_ways,
    stream_to_l1,
)
from matmuls import Matmul
from row_kernels import add_by_rows, layer_norm_by_rows, softmax_by_rows, softmax_in_tiles


@dataclass(frozen=True)
class Row:
    name: str  # The tag of its source, and its number there.
    target: str
    title: str  # Its family, a comma and what sets it apart.
    device_us: float
    kernel: Kernel
    warm: bool = False  # Whether the device had just run the same kernel.
    scale: int = 1  # The kernel does one such part of the work, to keep the run short.

    @property
    def family(self) -> str:
        return self.title.partition(",")[0]

    @property
    def held_out(self) -> bool:
        """No figure of a target may be fitted to these rows."""
        return int(self.name.partition("-")[2]) % 3 == 0


B1, B2, B3 = "Ascend910B1", "Ascend910B2", "Ascend910B3"
A5, A5_28 = "Ascend950PR_9589", "Ascend950PR_9579"
UB_B1, UB_A5 = Reader("ub", 48), Reader("ub", 64)
L1_B1, L1_A5 = Reader("cbuf", 24), Reader("cbuf", 32)
WIDE = (64, 1024)
IN_REGISTERS, UNROLLED = InRegisters([GELU]), InRegisters([GELU], unroll=6)

SMALL_TILES = Matmul((8192, 64), (64, 64), columns=64).alone()
TUNED = {
    B1: Matmul((2048, 1536), (128, 256), (512, 256), slots=2),
    A5: Matmul((2048, 1024), (256, 256), (256, 256), slots=2),
}
TO_F32 = {chip: replace(tiling, unit_flag=True, result="f32") for chip, tiling in TUNED.items()}
ON_28 = replace(TO_F32[A5], core=(1024, 1024), blocks=28)


def plain(chip: str, rows: int, columns: int) -> Kernel:
    return Matmul((rows, columns), TUNED[chip].base).alone()


def tuned(chip: str, rounds: int, unit_flag: bool = False) -> Kernel:
    core = (2048 // rounds, TUNED[chip].core[1])
    return replace(TUNED[chip], core=core, rounds=rounds, unit_flag=unit_flag).alone()


def large_loads(chip: str) -> Kernel:
    return replace(TUNED[chip], depths=(128, 256)).alone()


def cubic(side: int) -> Kernel:
    core = (side // 4, side // 6)
    return Matmul(core, (128, 256), (256, 256), 2, side=side, result="f32", row_by_row=True).alone()


def gelu_and_more(lanes: int = 64, split: bool = False, unroll: int = 1) -> Kernel:
    loops = [GELU, AFTER_GELU] if split else [GELU + AFTER_GELU]
    return activate(64, InRegisters(loops, lanes, unroll))


def from_ub(tiling: Matmul, activation: TileOps | InRegisters) -> Kernel:
    return tiling.fused(activation, through_gm=False)


ROWS = [
    Row("BP-1", B1, "add, scalar loop", 1239689.1, scalar_add(rows=8), scale=1024),
    Row("BP-2", B1, "add, one core", 6909.6, add(1, 4096)),
    Row("BP-4", B1, "add, one buffer", 268.5, add(48, 16384)),
    Row("BP-5", B1, "add, two buffers", 264.02, add(48, 16384, 2)),
    Row("BP-6", B1, "add, past L2", 187.68, add(48, 16384, 2, bypass_l2=True)),
    Row("BP-7", B1, "add, banks spread", 184.52, add(48, 16256, 2, True, spread_banks=True)),
    Row("BP-8", A5, "add, scalar loop", 1228475.435, scalar_add(rows=8), scale=1024),
    Row("BP-10", A5, "add, one buffer", 310.489, add(64, 4096)),
    Row("BP-12", A5, "add, two buffers", 247.665, add(64, 20480, 2)),
    Row("BP-13", A5, "add, past L2", 182.04, add(64, 20480, 2, bypass_l2=True)),
    Row("BP-14", B1, "matmul, one core, 64x64", 759363.98, SMALL_TILES, warm=True, scale=128),
    Row("BP-15", B1, "matmul, one core", 249467.08, plain(B1, 8192, 8192)),
    Row("BP-16", B1, "matmul, one buffer, 2x12", 12541.22, plain(B1, 4096, 683)),
    Row("BP-17", B1, "matmul, one buffer, 4x6", 12283.84, plain(B1, 2048, 1536)),
    Row("BP-18", B1, "matmul, large loads", 5039.86, large_loads(B1)),
    Row("BP-20", B1, "matmul, L2 split", 4088.36, tuned(B1, rounds=2)),
    Row("BP-21", B1, "matmul, constant tiling", 4053.44, tuned(B1, rounds=2)),
    Row("BP-22", B1, "matmul, unit flag", 4012.44, tuned(B1, rounds=2, unit_flag=True)),
    Row("BP-23", A5, "matmul, one core, 64x64", 1096626.431, SMALL_TILES, warm=True, scale=128),
    Row("BP-24", A5, "matmul, one core", 130560.475, plain(A5, 8192, 8192)),
    Row("BP-25", A5, "matmul, one buffer, 2x16", 4294.619, plain(A5, 4096, 512)),
    Row("BP-26", A5, "matmul, one buffer, 4x8", 4332.557, plain(A5, 2048, 1024)),
    Row("BP-27", A5, "matmul, large loads", 2668.224, large_loads(A5)),
    Row("BP-29", A5, "matmul, L2 split", 2589.888, tuned(A5, rounds=2)),
    Row("BP-30", A5, "matmul, constant tiling", 2589.09, tuned(A5, rounds=2)),
    Row("BP-31", A5, "matmul, unit flag", 2558.155, tuned(A5, rounds=2, unit_flag=True)),
    Row("BP-32", B1, "matmul, basic API", 4121.16, tuned(B1, rounds=1, unit_flag=True)),
    Row("BP-33", B1, "matmul, basic API, L2 split", 4081.64, tuned(B1, rounds=2, unit_flag=True)),
    Row("BP-34", A5, "matmul, basic API", 2572.047, tuned(A5, rounds=1, unit_flag=True)),
    Row("BP-35", A5, "matmul, basic API, L2 split", 2574.492, tuned(A5, rounds=2, unit_flag=True)),
    Row("BP-36", B1, "activation, GELU", 369.827, activate(48, TileOps(GELU))),
    Row("BP-37", B1, "matmul, to f32", 4227.605, TO_F32[B1].alone()),
    Row("BP-38", B1, "fused matmul, GELU", 4236.944, TO_F32[B1].fused(TileOps(GELU))),
    Row("BP-39", A5, "matmul, to f32", 2601.311, TO_F32[A5].alone()),
    Row("BP-40", A5, "fused matmul, GELU", 2606.91, TO_F32[A5].fused(IN_REGISTERS)),
    Row("BP-41", A5, "fused matmul, GELU in UB", 2573.584, from_ub(TO_F32[A5], IN_REGISTERS)),
    Row("BP-42", A5, "activation, GELU", 351.525, activate(64, TileOps(GELU))),
    Row("BP-43", A5, "activation, GELU in registers", 348.868, activate(64, IN_REGISTERS)),
    Row("BP-44", A5, "activation, GELU unrolled", 344.436, activate(64, UNROLLED)),
    Row("BP-45", A5, "activation, longer, half lanes", 334.437, gelu_and_more(lanes=32)),
    Row("BP-46", A5, "activation, longer", 324.862, gelu_and_more()),
    Row("BP-47", A5, "activation, longer, split", 324.039, gelu_and_more(split=True)),
    Row("BP-48", A5, "activation, longer, unrolled", 324.748, gelu_and_more(split=True, unroll=6)),
    Row("BP-49", B1, "banks, shuffle, pitch 144", 151.42, shuffle_to_fractals(6, 144)),
    Row("BP-50", B1, "banks, shuffle, pitch 145", 144.0, shuffle_to_fractals(6, 145)),
    Row("BP-51", A5, "banks, shuffle, pitch 144", 141.691, shuffle_to_fractals(8, 144)),
    Row("BP-52", A5, "banks, shuffle, pitch 145", 140.403, shuffle_to_fractals(8, 145)),
    Row("BP-62", B1, "copy, to UB, 1x64", 564.84, UB_B1.bands((1, 64))),
    Row("BP-64", B1, "copy, to UB, 64x1024", 215.82, UB_B1.bands(WIDE)),
    Row("BP-65", A5, "copy, to UB, 1x64", 884.06, UB_A5.bands((1, 64))),
    Row("BP-67", A5, "copy, to UB, 64x1024", 188.52, UB_A5.bands(WIDE)),
    Row("BP-68", B1, "copy, to L1, 64x64", 300.7, L1_B1.bands((64, 64))),
    Row("BP-70", A5, "copy, to L1, 64x64", 245.1, L1_A5.bands((64, 64))),
    Row("BP-72", B1, "copy, to UB, odd rows", 275.3, UB_B1.bands(WIDE, width=12287)),
    Row("BP-73", A5, "copy, to UB, odd rows", 192.07, UB_A5.bands(WIDE, width=12287)),
    Row("BP-74", B1, "copy, to L1, odd rows", 438.76, L1_B1.bands((64, 256), width=12287)),
    Row("BP-75", A5, "copy, to L1, odd rows", 206.61, L1_A5.bands((64, 256), width=12287)),
    Row("BP-76", B1, "L2 reuse, to UB, whole", 828.06, UB_B1.bands(WIDE, passes=4)),
    Row("BP-77", B1, "L2 reuse, to UB, in slices", 365.74, UB_B1.bands(WIDE, slices=4, passes=4)),
    Row("BP-78", A5, "L2 reuse, to UB, whole", 741.58, UB_A5.bands(WIDE, passes=4)),
    Row("BP-79", A5, "L2 reuse, to UB, in slices", 354.95, UB_A5.bands(WIDE, slices=4, passes=4)),
    Row("BP-80", B1, "L2 reuse, to L1, whole", 899.34, L1_B1.bands(WIDE, passes=4)),
    Row("BP-81", B1, "L2 reuse, to L1, in slices", 414.96, L1_B1.bands(WIDE, slices=4, passes=4)),
    Row("BP-82", A5, "L2 reuse, to L1, whole", 732.809, L1_A5.bands(WIDE, passes=4)),
    Row("BP-83", A5, "L2 reuse, to L1, in slices", 390.347, L1_A5.bands(WIDE, slices=4, passes=4)),
    Row("BP-84", B1, "same address, to UB, in step", 539.42, UB_B1.everything(6144, False)),
    Row("BP-85", B1, "same address, to UB, staggered", 328.88, UB_B1.everything(6144, True)),
    Row("BP-86", A5, "same address, to UB, in step", 342.29, UB_A5.everything(8192, False)),
    Row("BP-87", A5, "same address, to UB, staggered", 335.64, UB_A5.everything(8192, True)),
    Row("BP-88", B1, "same address, to L1, in step", 278.56, L1_B1.everything(6144, False)),
    Row("BP-89", B1, "same address, to L1, staggered", 221.34, L1_B1.everything(6144, True)),
    Row("BP-90", A5, "same address, to L1, in step", 369.99, L1_A5.everything(8192, False)),
    Row("BP-91", A5, "same address, to L1, staggered", 187.35, L1_A5.everything(8192, True)),
    Row("BP-92", B2, "banks, no conflict", 47.8, repeated_vadd(0, 0x10100, 0x20000)),
    Row("BP-93", B2, "banks, inputs in one bank", 83.34, repeated_vadd(0, 0x4000, 0x10000)),
    Row("BP-94", B2, "banks, inputs in one group", 83.34, repeated_vadd(0, 0x10000, 0x14100)),
    Row("BP-95", B2, "banks, output lined up", 47.78, repeated_vadd(0, 0x10100, 0x4000)),
    Row("BP-96", B2, "banks, output off by a block", 75.02, repeated_vadd(0, 0x10100, 0x4020)),
    Row("BP-97", B2, "banks, in place", 47.8, repeated_vadd(0, 0x10100, 0x10100)),
    Row("CS-1", A5, "row kernel, softmax, 256 rows", 10.637, softmax_in_tiles(32)),
    Row("CS-20", A5_28, "matmul, 64 parts", 3891.2, ON_28.alone()),
    Row("CS-21", A5_28, "activation, ReLU in place", 302.0, ON_28.activation_alone(TileOps(RELU))),
    Row("CS-22", A5_28, "fused matmul, ReLU", 3909.7, ON_28.fused(TileOps(RELU))),
    Row("CS-23", A5_28, "fused matmul, ReLU in UB", 3852.0, from_ub(ON_28, TileOps(RELU))),
    Row("PTO-1", B1, "matmul, side 1536", 38.8, cubic(1536)),
    Row("PTO-2", B1, "matmul, side 3072", 206.7, cubic(3072)),
    Row("PTO-3", B1, "matmul, side 6144", 1506.0, cubic(6144)),
    Row("PTO-4", B1, "matmul, side 7680", 3168.0, cubic(7680)),
    Row("VT-7", B3, "copy, to L1, one core", 2382.048, stream_to_l1(1, 1280), warm=True),
    Row("VT-8", B3, "copy, to L1, all cores", 4355.868, stream_to_l1(20, 64), warm=True),
    Row("VT-9", B3, "copy, both ways, one core", 3871.736, stream_both_ways(), warm=True),
    Row("VT-11", B3, "copy, from L0C, one core", 588.052, tile_products(1, stores=1280), warm=True),
    Row("VT-12", B3, "matmul, one core, 960 tiles", 775.756, tile_products(960), warm=True),
    Row("VT-13", B3, "small mixed, 1 tile, then add", 3.82, products_then_add(1), warm=True),
    Row("VT-14", B3, "small mixed, 2 tiles, then add", 4.58, products_then_add(2), warm=True),
    Row("VT-16", B3, "small mixed, 4 tiles, then add", 6.24, products_then_add(4), warm=True),
    Row("VT-18", B3, "small mixed, 16 tiles, then add", 15.96, products_then_add(16), warm=True),
    Row("VT-19", B3, "row kernel, add", 307.028, add_by_rows(8192), warm=True),
    Row("VT-21", B3, "row kernel, softmax", 306.968, softmax_by_rows(8192), warm=True),
    Row("VT-22", B3, "row kernel, layer norm", 612.332, layer_norm_by_rows(8192), warm=True),
    Row("PK-1", B2, "small mixed, to vector 32 times", 53.75, cube_to_vector(32), warm=True),
    Row("PK-2", B2, "small mixed, to vector 64 times", 95.55, cube_to_vector(64), warm=True),
    Row("PK-3", B2, "small mixed, to vector 256 times", 355.84, cube_to_vector(256), warm=True),
    Row("PK-4", B2, "small mixed, to vector 1024 times", 1395.43, cube_to_vector(1024), warm=True),
    Row("PK-5", B2, "small mixed, to cube 32 times", 53.56, vector_to_cube(32), warm=True),
    Row("PK-6", B2, "small mixed, to cube 64 times", 94.63, vector_to_cube(64), warm=True),
    Row("PK-7", B2, "small mixed, to cube 128 times", 182.56, vector_to_cube(128), warm=True),
    Row("PK-8", B2, "small mixed, to cube 1024 times", 1467.76, vector_to_cube(1024), warm=True),
]
ROW = {row.name: row for row in ROWS}

# Rows that are one computation on one chip, written in several ways.
VARIANTS = [
    [ROW[f"{source}-{number}"] for number in numbers if f"{source}-{number}" in ROW]
    for source, numbers in [
        *(("BP", range(first, last + 1)) for first, last in [(1, 7), (8, 13), (40, 41), (42, 44)]),
        *(("BP", range(first, last + 1)) for first, last in [(45, 48), (62, 64), (92, 97)]),
        *(("BP", (first, first + 1)) for first in [49, 51, *range(76, 92, 2)]),
        ("BP", [*range(14, 23), 32, 33]),
        ("BP", [*range(23, 32), 34, 35]),
        ("BP", (64, 72)),
        ("BP", (65, 67, 73)),
        ("BP", (68, 74)),
        ("BP", (70, 75)),
        ("CS", (22, 23)),
    ]
]
