"""z = x + y, for any length, with double buffering and flags.

foothill python examples/tla/vector_add.py
"""

import catlass.tla as tla
import numpy as np
import torch
import torch_npu  # noqa: F401

TILE = 4096
LANES = 64


@tla.kernel
def vector_add(x: tla.Tensor, y: tla.Tensor, z: tla.Tensor) -> None:
    xs = [tla.allocate(TILE, tla.Float32, tla.AddressSpace.ub, 256) for _ in range(2)]
    ys = [tla.allocate(TILE, tla.Float32, tla.AddressSpace.ub, 256) for _ in range(2)]
    free = [tla.flag(f"free{slot}", tla.arch.MTE3, tla.arch.MTE2) for slot in range(2)]
    loaded = tla.flag("loaded", tla.arch.MTE2, tla.arch.VECTOR)
    added = tla.flag("added", tla.arch.VECTOR, tla.arch.MTE3)

    with tla.vector():
        for flag in free:
            tla.set_flag(flag)
        slot = 0
        tiles = tla.ceil_div(x.origin_shape[0], TILE)
        for tile in tla.range(tla.arch.block_idx(), tiles, tla.arch.block_num()):
            x_gm, y_gm, z_gm = (tla.tile_view(t, (TILE,), (tile,)) for t in (x, y, z))
            x_ub = tla.make_tensor_like(xs[slot], x_gm)
            y_ub = tla.make_tensor_like(ys[slot], y_gm)

            tla.wait_flag(free[slot])
            tla.copy(x_ub, x_gm)
            tla.copy(y_ub, y_gm)
            tla.set_flag(loaded)
            tla.wait_flag(loaded)
            with tla.vec.func(mode="simd"):
                for i in tla.range(tla.ceil_div(x_gm.origin_shape[0], LANES)):
                    a, b = (tla.tile_view(t, (LANES,), (i,)) for t in (x_ub, y_ub))
                    a.store(a.load() + b.load())
            tla.set_flag(added)
            tla.wait_flag(added)
            tla.copy(z_gm, x_ub)
            tla.set_flag(free[slot])
            slot = 1 - slot
        for flag in free:
            tla.wait_flag(flag)


def main() -> None:
    sample = tla.make_fake_tensor(tla.Float32, (1,), (1,)).mark_compact_shape_dynamic(0)
    compiled = tla.compile(vector_add, sample, sample, sample, options="--npu-arch 3510")
    for length in (1, 1000, 4096, 100_003):
        x, y, z = (torch.rand(length, device="npu") for _ in range(3))
        tensors = (tla.from_dlpack(t, layout_tag=tla.arch.RowMajor) for t in (x, y, z))
        report = compiled(*tensors, block_num=4)
        np.testing.assert_array_equal(z.cpu().numpy(), x.cpu().numpy() + y.cpu().numpy())
        print(f"{length} elements agree with NumPy; {report.time_us:.2f} us simulated")


if __name__ == "__main__":
    main()
