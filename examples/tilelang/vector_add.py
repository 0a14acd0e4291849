"""Adds two vectors of any length, in expert mode. Run it with `foothill python`."""

import numpy as np
import tilelang
import tilelang.language as T


@tilelang.jit(out_idx=-1, target="npuir")
def vector_add(tile=4096, blocks=8, dtype="float32"):
    length = T.symbolic("length")

    @T.prim_func
    def add(x: T.Tensor(length, dtype), y: T.Tensor(length, dtype), z: T.Tensor(length, dtype)):
        with T.Kernel(blocks, is_npu=True) as (block, _):
            for start in T.serial(block * tile, length, blocks * tile):
                left = T.alloc_ub(tile, dtype)
                right = T.alloc_ub(tile, dtype)
                count = T.min(tile, length - start)
                T.copy(x[start : start + count], left)
                T.copy(y[start : start + count], right)
                T.vadd(left, right, left)
                T.copy(left, z[start : start + count])

    return add


if __name__ == "__main__":
    x, y = np.random.default_rng(0).random((2, 100_003), np.float32)
    np.testing.assert_array_equal(vector_add()(x, y), x + y)
