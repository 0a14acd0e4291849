"""C = A B for any shapes, in tiles, with two buffers at each level and explicit flags.

foothill python examples/tla/matmul.py
"""

import catlass.tla as tla
import numpy as np
import torch
import torch_npu  # noqa: F401
from catlass.tla.arch import CUBE, FIX, MTE1, MTE2

M, N = 128, 128
K_L1, K_L0 = 256, 64


def pair(elements: int, space: tla.AddressSpace) -> list[tla.Pointer]:
    return [tla.allocate(elements, tla.Float16, space, 512) for _ in range(2)]


@tla.kernel
def matmul(a: tla.Tensor, b: tla.Tensor, c: tla.Tensor) -> None:
    a_l1, b_l1 = pair(M * K_L1, tla.AddressSpace.l1), pair(K_L1 * N, tla.AddressSpace.l1)
    a_l0, b_l0 = pair(M * K_L0, tla.AddressSpace.l0a), pair(K_L0 * N, tla.AddressSpace.l0b)
    sums = tla.allocate(M * N, tla.Float32, tla.AddressSpace.l0c, 512)
    l1_free = [tla.flag(f"l1_free{slot}", MTE1, MTE2) for slot in range(2)]
    l0_free = [tla.flag(f"l0_free{slot}", CUBE, MTE1) for slot in range(2)]
    l1_full, l0_full = tla.flag("l1_full", MTE2, MTE1), tla.flag("l0_full", MTE1, CUBE)
    sums_free, sums_full = tla.flag("sums_free", FIX, CUBE), tla.flag("sums_full", CUBE, FIX)

    down, across = tla.ceil_div(c.origin_shape[0], M), tla.ceil_div(c.origin_shape[1], N)
    with tla.cube():
        for flag in (*l1_free, *l0_free, sums_free):
            tla.set_flag(flag)
        outer, inner = 0, 0
        for tile in tla.range(tla.arch.block_idx(), down * across, tla.arch.block_num()):
            row, column = tile // across, tile % across
            c_gm = tla.tile_view(c, (M, N), (row, column))
            acc = tla.make_tensor_like(sums, c_gm, tla.arch.L0Clayout)
            tla.wait_flag(sums_free)
            for k1 in tla.range(tla.ceil_div(a.origin_shape[1], K_L1)):
                a_gm = tla.tile_view(a, (M, K_L1), (row, k1))
                b_gm = tla.tile_view(b, (K_L1, N), (k1, column))
                a_near = tla.make_tensor_like(a_l1[outer], a_gm)
                b_near = tla.make_tensor_like(b_l1[outer], b_gm)
                tla.wait_flag(l1_free[outer])
                tla.copy(a_near, a_gm)
                tla.copy(b_near, b_gm)
                tla.set_flag(l1_full)
                tla.wait_flag(l1_full)
                for k0 in tla.range(tla.ceil_div(a_gm.origin_shape[1], K_L0)):
                    a_part = tla.tile_view(a_near, (M, K_L0), (0, k0))
                    b_part = tla.tile_view(b_near, (K_L0, N), (k0, 0))
                    lhs = tla.make_tensor_like(a_l0[inner], a_part, tla.arch.zN)
                    rhs = tla.make_tensor_like(b_l0[inner], b_part, tla.arch.nZ)
                    tla.wait_flag(l0_free[inner])
                    tla.copy(lhs, a_part)
                    tla.copy(rhs, b_part)
                    tla.set_flag(l0_full)
                    tla.wait_flag(l0_full)
                    tla.mmad(acc, lhs, rhs, init_c=k1 == 0 and k0 == 0)
                    tla.set_flag(l0_free[inner])
                    inner = 1 - inner
                tla.set_flag(l1_free[outer])
                outer = 1 - outer
            tla.set_flag(sums_full)
            tla.wait_flag(sums_full)
            tla.copy(c_gm, acc)
            tla.set_flag(sums_free)
        for flag in (*l1_free, *l0_free, sums_free):
            tla.wait_flag(flag)


def main() -> None:
    compiled = None
    for m, k, n in ((256, 512, 384), (130, 300, 77)):
        a = torch.randn(m, k, dtype=torch.float16, device="npu")
        b = torch.randn(k, n, dtype=torch.float16, device="npu")
        c = torch.empty(m, n, device="npu")
        tensors = [
            tla.from_dlpack(t, layout_tag=tla.arch.RowMajor).mark_layout_dynamic()
            for t in (a, b, c)
        ]
        compiled = compiled or tla.compile(matmul, *tensors, options="--npu-arch 3510")
        report = compiled(*tensors, block_num=2)
        expected = a.cpu().numpy().astype(np.float64) @ b.cpu().numpy().astype(np.float64)
        np.testing.assert_allclose(c.cpu().numpy(), expected, atol=1e-3)
        print(f"{m} x {k} x {n} agrees with NumPy; {report.time_us:.2f} us simulated")


if __name__ == "__main__":
    main()
