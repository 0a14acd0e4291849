"""Triton-Ascend's ready-made kernels, as `triton.language.extra.kernels`."""

import triton.language as tl
from triton.runtime.jit import jit


@jit
def gather_2d_simd(  # type: ignore[no-untyped-def]
    src_ptr,
    idx_ptr,
    out_ptr,
    M: tl.constexpr,
    N: tl.constexpr,
    K: tl.constexpr,
    XBLOCK: tl.constexpr,
    XBLOCK_SUB: tl.constexpr,
):
    """out[m, k] = src[m, idx[m, k]]. A program takes XBLOCK rows, XBLOCK_SUB at a time."""
    end = tl.minimum((tl.program_id(0) + 1) * XBLOCK, M)
    for first in range(tl.program_id(0) * XBLOCK, end, XBLOCK_SUB):
        row = first + tl.arange(0, XBLOCK_SUB)[:, None]
        places = row * K + tl.arange(0, K)
        table = tl.load(src_ptr + row * N + tl.arange(0, N), row < end)
        chosen = tl.gather(table, tl.load(idx_ptr + places, row < end), 1)
        tl.store(out_ptr + places, chosen, row < end)
