"""D = activation(A B + bias). Each tile goes from L0C straight to the two vector cores' UB.

foothill python examples/tla/matmul_epilogue.py
"""

from collections.abc import Callable

import catlass.tla as tla
import numpy as np
import torch
import torch_npu  # noqa: F401
from catlass.tla.params import CopyL0C2DstParams, L0C2UBMode

M, N, K = 64, 64, 128
Activation = Callable[[tla.VectorSSA], tla.VectorSSA]


def silu(x: tla.VectorSSA) -> tla.VectorSSA:
    return x / (1.0 + tla.exp(-x))


@tla.kernel(auto_sync="v0")
def matmul_epilogue(
    a: tla.Tensor,
    b: tla.Tensor,
    bias: tla.Tensor,
    d: tla.Tensor,
    activation: tla.Constexpr[Activation],
) -> None:
    space = tla.AddressSpace
    a_l1, b_l1 = (tla.allocate((M, K), tla.Float16, space.l1, 512) for _ in range(2))
    a_l0 = tla.allocate((M, K), tla.Float16, space.l0a, 512)
    b_l0 = tla.allocate((K, N), tla.Float16, space.l0b, 512)
    sums = tla.allocate((M, N), tla.Float32, space.l0c, 512)
    products = tla.allocate((M // 2, N), tla.Float32, space.ub, 256)
    results = tla.allocate((M // 2, N), tla.Float32, space.ub, 256)
    biases = tla.allocate(N, tla.Float32, space.ub, 256)
    half_tile = tla.make_layout(tla.make_shape(M // 2, N), tla.make_stride(N, 1))
    product, result = tla.make_tensor(products, half_tile), tla.make_tensor(results, half_tile)
    delivered, consumed = tla.cross_flag("delivered"), tla.cross_flag("consumed")

    down, across = tla.ceil_div(d.origin_shape[0], M), tla.ceil_div(d.origin_shape[1], N)
    for tile in tla.range(tla.arch.block_idx(), down * across, tla.arch.block_num()):
        row, column = tile // across, tile % across
        d_gm = tla.tile_view(d, (M, N), (row, column))

        with tla.cube():
            acc = tla.make_tensor_like(sums, d_gm)
            for k in tla.range(tla.ceil_div(a.origin_shape[1], K)):
                a_gm, b_gm = (
                    tla.tile_view(a, (M, K), (row, k)),
                    tla.tile_view(b, (K, N), (k, column)),
                )
                a_near, b_near = tla.make_tensor_like(a_l1, a_gm), tla.make_tensor_like(b_l1, b_gm)
                lhs, rhs = tla.make_tensor_like(a_l0, a_gm), tla.make_tensor_like(b_l0, b_gm)
                for target, source in (
                    (a_near, a_gm),
                    (b_near, b_gm),
                    (lhs, a_near),
                    (rhs, b_near),
                ):
                    tla.copy(target, source)
                tla.mmad(acc, lhs, rhs, init_c=k == 0)
            if tile != tla.arch.block_idx():
                tla.cross_core_wait_flag(consumed, tla.arch.FIX)
            tla.copy(product, acc, CopyL0C2DstParams(l0c2ub_mode=L0C2UBMode.SPLIT_M))
            tla.cross_core_set_flag(delivered, tla.arch.FIX)

        with tla.vector():
            half = tla.ceil_div(d_gm.origin_shape[0], 2)
            mine = tla.tile_view(d_gm, (half, N), (tla.arch.sub_block_idx(), 0))
            bias_gm = tla.tile_view(bias, (N,), (column,))
            bias_ub = tla.make_tensor_like(biases, bias_gm)
            tla.copy(bias_ub, bias_gm)
            tla.cross_core_wait_flag(delivered, tla.arch.VECTOR)
            with tla.vec.func(mode="simd"):
                shift = bias_ub.load()
                for i in tla.range(mine.origin_shape[0]):
                    source, target = (tla.tile_view(t, (1, N), (i, 0)) for t in (product, result))
                    target.store(activation(source.load() + shift))
            if tile + tla.arch.block_num() < down * across:
                tla.cross_core_set_flag(consumed, tla.arch.VECTOR)
            tla.copy(mine, result)


def main() -> None:
    m, k, n = 151, 200, 100
    a = torch.randn(m, k, dtype=torch.float16, device="npu")
    b = torch.randn(k, n, dtype=torch.float16, device="npu")
    bias, d = torch.randn(n, device="npu"), torch.empty(m, n, device="npu")
    tensors = [tla.from_dlpack(t, layout_tag=tla.arch.RowMajor) for t in (a, b, bias, d)]
    compiled = tla.compile(matmul_epilogue, *tensors, silu, options="--npu-arch 3510")
    report = compiled(*tensors, block_num=2)

    lhs, rhs, shift = (t.cpu().numpy().astype(np.float64) for t in (a, b, bias))
    x = lhs @ rhs + shift
    np.testing.assert_allclose(d.cpu().numpy(), x / (1 + np.exp(-x)), atol=1e-3)
    print(f"silu(A B + bias) agrees with NumPy; {report.time_us:.2f} us simulated")


if __name__ == "__main__":
    main()
