"""Task durations measured on devices, and our kernel for each.

The figures are Huawei's, from examples/01_simd_cpp_api/05_best_practices in the asc-devkit
repository at 82b89a15f. It names only the family of each chip; the SKUs here have its cores and
clock. On the 950, the two-buffer add uses a tile of 20480 and not 21760, to fit in 248 KiB of UB.
"""

from dataclasses import dataclass

from hivm import Kernel
from kernels import Reader, add, matmul, repeated_vadd, scalar_add, shuffle_to_fractals


@dataclass(frozen=True)
class Row:
    number: int
    target: str
    title: str
    device_us: float
    kernel: Kernel
    scale: int = 1  # The kernel does one such part of the work, to keep the run short.

    @property
    def held_out(self) -> bool:
        """No figure of a target may be fitted to these rows."""
        return self.number % 3 == 0


def tuned_a2(rounds: int, unit_flag: bool = False) -> Kernel:
    return matmul((2048 // rounds, 1536), (128, 256), (512, 256), 2, rounds, unit_flag)


def tuned_a5(rounds: int, unit_flag: bool = False) -> Kernel:
    return matmul((2048 // rounds, 1024), (256, 256), (256, 256), 2, rounds, unit_flag)


A2, A2_1800, A5 = "Ascend910B1", "Ascend910B2", "Ascend950PR_9589"
UB_A2, UB_A5 = Reader("ub", 48), Reader("ub", 64)
L1_A2, L1_A5 = Reader("cbuf", 24), Reader("cbuf", 32)
WIDE = (64, 1024)
SMALL_TILES = matmul((8192, 1024), (64, 64), columns=1024)

ROWS = [
    Row(1, A2, "add, scalar loop", 1239689.1, scalar_add(rows=8), scale=1024),
    Row(2, A2, "add, one core", 6909.6, add(1, 4096)),
    Row(4, A2, "add, one buffer", 268.5, add(48, 16384)),
    Row(5, A2, "add, two buffers", 264.02, add(48, 16384, 2)),
    Row(6, A2, "add, past L2", 187.68, add(48, 16384, 2, bypass_l2=True)),
    Row(7, A2, "add, banks spread", 184.52, add(48, 16256, 2, True, spread_banks=True)),
    Row(8, A5, "add, scalar loop", 1228475.435, scalar_add(rows=8), scale=1024),
    Row(10, A5, "add, one buffer", 310.489, add(64, 4096)),
    Row(12, A5, "add, two buffers", 247.665, add(64, 20480, 2)),
    Row(13, A5, "add, past L2", 182.04, add(64, 20480, 2, bypass_l2=True)),
    Row(14, A2, "matmul, one core, 64x64", 759363.98, SMALL_TILES, scale=8),
    Row(15, A2, "matmul, one core", 249467.08, matmul((8192, 8192), (128, 256))),
    Row(16, A2, "matmul, one buffer, 2x12", 12541.22, matmul((4096, 683), (128, 256))),
    Row(17, A2, "matmul, one buffer, 4x6", 12283.84, matmul((2048, 1536), (128, 256))),
    Row(20, A2, "matmul, L2 split", 4088.36, tuned_a2(rounds=2)),
    Row(21, A2, "matmul, constant tiling", 4053.44, tuned_a2(rounds=2)),
    Row(22, A2, "matmul, unit flag", 4012.44, tuned_a2(rounds=2, unit_flag=True)),
    Row(23, A5, "matmul, one core, 64x64", 1096626.431, SMALL_TILES, scale=8),
    Row(24, A5, "matmul, one core", 130560.475, matmul((8192, 8192), (256, 256))),
    Row(25, A5, "matmul, one buffer, 2x16", 4294.619, matmul((4096, 512), (256, 256))),
    Row(26, A5, "matmul, one buffer, 4x8", 4332.557, matmul((2048, 1024), (256, 256))),
    Row(29, A5, "matmul, L2 split", 2589.888, tuned_a5(rounds=2)),
    Row(30, A5, "matmul, constant tiling", 2589.09, tuned_a5(rounds=2)),
    Row(31, A5, "matmul, unit flag", 2558.155, tuned_a5(rounds=2, unit_flag=True)),
    Row(32, A2, "matmul, basic API", 4121.16, tuned_a2(rounds=1, unit_flag=True)),
    Row(33, A2, "matmul, basic API, L2 split", 4081.64, tuned_a2(rounds=2, unit_flag=True)),
    Row(34, A5, "matmul, basic API", 2572.047, tuned_a5(rounds=1, unit_flag=True)),
    Row(35, A5, "matmul, basic API, L2 split", 2574.492, tuned_a5(rounds=2, unit_flag=True)),
    Row(49, A2, "shuffle, pitch 144", 151.42, shuffle_to_fractals(6, 144)),
    Row(50, A2, "shuffle, pitch 145", 144.00, shuffle_to_fractals(6, 145)),
    Row(51, A5, "shuffle, pitch 144", 141.691, shuffle_to_fractals(8, 144)),
    Row(52, A5, "shuffle, pitch 145", 140.403, shuffle_to_fractals(8, 145)),
    Row(62, A2, "read to UB, 1x64", 564.84, UB_A2.bands((1, 64))),
    Row(64, A2, "read to UB, 64x1024", 215.82, UB_A2.bands(WIDE)),
    Row(65, A5, "read to UB, 1x64", 884.06, UB_A5.bands((1, 64))),
    Row(67, A5, "read to UB, 64x1024", 188.52, UB_A5.bands(WIDE)),
    Row(68, A2, "read to L1, 64x64", 300.7, L1_A2.bands((64, 64))),
    Row(70, A5, "read to L1, 64x64", 245.1, L1_A5.bands((64, 64))),
    Row(72, A2, "read to UB, odd rows", 275.3, UB_A2.bands(WIDE, width=12287)),
    Row(73, A5, "read to UB, odd rows", 192.07, UB_A5.bands(WIDE, width=12287)),
    Row(74, A2, "read to L1, odd rows", 438.76, L1_A2.bands((64, 256), width=12287)),
    Row(75, A5, "read to L1, odd rows", 206.61, L1_A5.bands((64, 256), width=12287)),
    Row(76, A2, "read to UB, 4 times", 828.06, UB_A2.bands(WIDE, passes=4)),
    Row(77, A2, "read to UB, 4 times in slices", 365.74, UB_A2.bands(WIDE, slices=4, passes=4)),
    Row(78, A5, "read to UB, 4 times", 741.58, UB_A5.bands(WIDE, passes=4)),
    Row(79, A5, "read to UB, 4 times in slices", 354.95, UB_A5.bands(WIDE, slices=4, passes=4)),
    Row(80, A2, "read to L1, 4 times", 899.34, L1_A2.bands(WIDE, passes=4)),
    Row(81, A2, "read to L1, 4 times in slices", 414.96, L1_A2.bands(WIDE, slices=4, passes=4)),
    Row(82, A5, "read to L1, 4 times", 732.809, L1_A5.bands(WIDE, passes=4)),
    Row(83, A5, "read to L1, 4 times in slices", 390.347, L1_A5.bands(WIDE, slices=4, passes=4)),
    Row(84, A2, "read to UB, all in step", 539.42, UB_A2.everything(6144, staggered=False)),
    Row(85, A2, "read to UB, all staggered", 328.88, UB_A2.everything(6144, staggered=True)),
    Row(86, A5, "read to UB, all in step", 342.29, UB_A5.everything(8192, staggered=False)),
    Row(87, A5, "read to UB, all staggered", 335.64, UB_A5.everything(8192, staggered=True)),
    Row(88, A2, "read to L1, all in step", 278.56, L1_A2.everything(6144, staggered=False)),
    Row(89, A2, "read to L1, all staggered", 221.34, L1_A2.everything(6144, staggered=True)),
    Row(90, A5, "read to L1, all in step", 369.99, L1_A5.everything(8192, staggered=False)),
    Row(91, A5, "read to L1, all staggered", 187.35, L1_A5.everything(8192, staggered=True)),
    Row(92, A2_1800, "vadd, no conflict", 47.8, repeated_vadd(0, 0x10100, 0x20000)),
    Row(93, A2_1800, "vadd, inputs in one bank", 83.34, repeated_vadd(0, 0x4000, 0x10000)),
    Row(94, A2_1800, "vadd, inputs in one group", 83.34, repeated_vadd(0, 0x10000, 0x14100)),
    Row(95, A2_1800, "vadd, output lined up", 47.78, repeated_vadd(0, 0x10100, 0x4000)),
    Row(96, A2_1800, "vadd, output off by a block", 75.02, repeated_vadd(0, 0x10100, 0x4020)),
    Row(97, A2_1800, "vadd, in place", 47.8, repeated_vadd(0, 0x10100, 0x10100)),
]
