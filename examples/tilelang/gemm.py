"""A matrix product in each of TileLang's modes. Run it with `foothill python`."""

import os

import numpy as np
import tilelang
import tilelang.language as T


@tilelang.jit(out_idx=-1, target="npuir")
def expert_gemm(tile_m=128, tile_n=128, tile_k=128):
    """Names its memories, and takes any extents."""
    m, n, k = T.symbolic("m"), T.symbolic("n"), T.symbolic("k")
    across = T.ceildiv(n, tile_n)

    @T.prim_func
    def expert(
        a: T.Tensor((m, k), "float16"),
        b: T.Tensor((k, n), "float16"),
        c: T.Tensor((m, n), "float16"),
    ):
        with T.Kernel(T.ceildiv(m, tile_m) * across, is_npu=True) as (block, _), T.Scope("Cube"):
            top, left = block // across * tile_m, block % across * tile_n
            rows, columns = T.min(tile_m, m - top), T.min(tile_n, n - left)
            total = T.alloc_L0C((tile_m, tile_n), "float32")
            for done in T.serial(0, k, tile_k):
                a_tile = T.alloc_L1((tile_m, tile_k), "float16")
                b_tile = T.alloc_L1((tile_k, tile_n), "float16")
                terms = T.min(tile_k, k - done)
                T.copy(a[top, done], a_tile, size=[rows, terms])
                T.copy(b[done, left], b_tile, size=[terms, columns])
                T.gemm(a_tile, b_tile, total, size=[rows, terms, columns], initC=done == 0)
            T.copy(total, c[top, left], size=[rows, columns])

    return expert


@tilelang.jit(out_idx=-1, target="npuir")
def developer_gemm(m, n, k, tile=128):
    """Leaves memories and cores to the compiler. The extents are multiples of the tile's."""

    @T.prim_func
    def developer(
        a: T.Tensor((m, k), "float16"),
        b: T.Tensor((k, n), "float16"),
        c: T.Tensor((m, n), "float16"),
    ):
        with T.Kernel(m // tile * (n // tile), is_npu=True) as (block, _):
            top, left = block // (n // tile) * tile, block % (n // tile) * tile
            a_tile = T.alloc_shared((tile, tile), "float16")
            b_tile = T.alloc_shared((tile, tile), "float16")
            total = T.alloc_fragment((tile, tile), "float32")
            for step in T.Pipelined(k // tile, num_stages=2):
                T.copy(a[top, step * tile], a_tile)
                T.copy(b[step * tile, left], b_tile)
                T.gemm(a_tile, b_tile, total, initC=step == 0)
            T.copy(total, c[top, left])

    return developer


def check(kernel, m, n, k):
    generator = np.random.default_rng(0)
    # Sums of small integers are exact.
    a, b = (generator.integers(-2, 3, shape).astype(np.float16) for shape in [(m, k), (k, n)])
    np.testing.assert_array_equal(kernel(a, b), a.astype(np.float32) @ b.astype(np.float32))


if __name__ == "__main__":
    os.environ["TILELANG_ASCEND_MODE"] = "Expert"
    check(expert_gemm(), 300, 200, 333)
    os.environ["TILELANG_ASCEND_MODE"] = "Developer"
    check(developer_gemm(256, 384, 512), 256, 384, 512)
