"""Causal attention with a running softmax, in developer mode. Run it with `foothill python`."""

import os

import numpy as np
import tilelang
import tilelang.language as T


@tilelang.jit(out_idx=-1, target="npuir")
def causal_attention(length, width, tile=64):
    Rows = T.Tensor((length, width), "float16")

    @T.prim_func
    def attention(q: Rows, k: Rows, v: Rows, out: Rows):
        with T.Kernel(length // tile, is_npu=True) as (block, _):
            queries = T.alloc_shared((tile, width), "float16")
            keys = T.alloc_shared((tile, width), "float16")
            values = T.alloc_shared((tile, width), "float16")
            scores = T.alloc_fragment((tile, tile), "float32")
            weights = T.alloc_fragment((tile, tile), "float16")
            mixed = T.alloc_fragment((tile, width), "float32")
            peak = T.alloc_fragment((tile, 1), "float32")
            decay = T.alloc_fragment((tile, 1), "float32")
            total = T.alloc_fragment((tile, 1), "float32")

            T.copy(q[block * tile, 0], queries)
            T.fill(peak, -T.infinity("float32"))
            T.clear(total)
            T.clear(mixed)
            for step in T.Pipelined(block + 1):
                T.copy(k[step * tile, 0], keys)
                T.gemm(queries, keys, scores, initC=True, b_transpose=True)
                for i, j in T.Parallel(tile, tile):
                    is_past = step * tile + j <= block * tile + i
                    scaled = scores[i, j] * width**-0.5
                    scores[i, j] = T.if_then_else(is_past, scaled, -T.infinity("float32"))

                T.copy(peak, decay)
                T.reduce_max(scores, peak, clear=False)
                for i in T.Parallel(tile):
                    decay[i, 0] = T.exp(decay[i, 0] - peak[i, 0])
                    total[i, 0] *= decay[i, 0]
                T.vsub(scores, peak, scores)
                T.vexp(scores, scores)
                T.reduce_sum(scores, total, clear=False)

                T.vcast(scores, weights)
                T.vmul(mixed, decay, mixed)
                T.copy(v[step * tile, 0], values)
                T.gemm(weights, values, mixed)
            T.vdiv(mixed, total, mixed)
            T.copy(mixed, out[block * tile, 0])

    return attention


if __name__ == "__main__":
    os.environ["TILELANG_ASCEND_MODE"] = "Developer"
    length, width = 256, 64
    inputs = np.random.default_rng(0).uniform(-1, 1, (3, length, width)).astype(np.float16)
    q, k, v = inputs.astype(np.float64)
    weights = np.tril(np.exp(q @ k.T * width**-0.5))
    expected = weights @ v / weights.sum(1, keepdims=True)
    # The weights and the result are each rounded to f16, and no value passes 1.
    np.testing.assert_allclose(causal_attention(length, width)(*inputs), expected, atol=2**-10)
