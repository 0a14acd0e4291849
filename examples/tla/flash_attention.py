"""Flash attention. Scores and weights pass between the cores on the chip, and never through GM.

foothill python examples/tla/flash_attention.py
"""

import catlass.tla as tla
import numpy as np
import torch
import torch_npu  # noqa: F401
from catlass.tla import params
from catlass.tla.arch import FIX, MTE1, MTE3, VECTOR

TILE = 64  # Queries and keys at a time. The length is a multiple of this.
WIDTH = 64
ROWS = TILE // 2  # The queries of one vector core.

SPLIT = params.CopyL0C2DstParams(l0c2ub_mode=params.L0C2UBMode.SPLIT_M)
SPREAD = params.NormalLoadParams(load_dist=params.LoadDist.DIST_BRC_B32)
FIRST = params.NormalStoreParams(store_dist=params.StoreDist.DIST_FIRST_ELEMENT_B32)
PACKED = params.NormalStoreParams(store_dist=params.StoreDist.DIST_PACK_B32)
TO_EVEN = params.CastParams(round_mode=params.RoundMode.CAST_RINT)


def buffer(shape: tuple[int, int], dtype: type[tla.Numeric], space: str, tag: str) -> tla.Tensor:
    pointer = tla.allocate(shape, dtype, tla.AddressSpace[space], 512)
    return tla.make_tensor(pointer, tla.make_layout_with_tag(shape, dtype, getattr(tla.arch, tag)))


def row(matrix: tla.Tensor, i: tla.Numeric) -> tla.Tensor:
    return tla.tile_view(matrix, (1, matrix.shape[1]), (i, 0))


def spread(vector: tla.VectorSSA, kind: tla.ReductionOp) -> tla.VectorSSA:
    return tla.full(vector.reduce(kind, mask=tla.create_mask(pattern=tla.mask.ALL)), tla.Float32)


@tla.kernel(auto_sync="v0")
def flash_attention(
    q: tla.Tensor,
    k_transposed: tla.Tensor,
    v: tla.Tensor,
    out: tla.Tensor,
    length: int,
    causal: tla.Constexpr[bool],
) -> None:
    """The heads lie one after another, `length` rows each. A block takes one tile of queries."""
    half, single = tla.Float16, tla.Float32
    q_l1, v_l1 = (buffer((TILE, WIDTH), half, "l1", "zN") for _ in range(2))
    k_l1, p_l1 = buffer((WIDTH, TILE), half, "l1", "nZ"), buffer((TILE, TILE), half, "l1", "zN")
    q_l0, p_l0 = buffer((TILE, WIDTH), half, "l0a", "zN"), buffer((TILE, TILE), half, "l0a", "zN")
    k_l0, v_l0 = buffer((WIDTH, TILE), half, "l0b", "nZ"), buffer((TILE, WIDTH), half, "l0b", "nZ")
    qk = buffer((TILE, TILE), single, "l0c", "L0Clayout")
    pv = buffer((TILE, WIDTH), single, "l0c", "L0Clayout")
    scores = buffer((ROWS, TILE), single, "ub", "RowMajor")
    weights = buffer((ROWS, TILE), half, "ub", "RowMajor")
    update, sums = (buffer((ROWS, WIDTH), single, "ub", "RowMajor") for _ in range(2))
    peaks, totals, decays = (buffer((ROWS, 8), single, "ub", "RowMajor") for _ in range(3))
    # Each hand-off also shows that the buffers of the one before are free again.
    scored, weighed, updated = map(tla.cross_flag, ("scored", "weighed", "updated"))

    tile = tla.arch.block_idx()
    first = tile - tile % (length // TILE)
    keys = tla.range(first, tile + 1 if causal else first + length // TILE)

    with tla.cube():
        tla.copy(q_l1, tla.tile_view(q, (TILE, WIDTH), (tile, 0)))
        tla.copy(q_l0, q_l1)
        for j in keys:
            tla.copy(k_l1, tla.tile_view(k_transposed, (WIDTH, TILE), (0, j)))
            tla.copy(k_l0, k_l1)
            tla.mmad(qk, q_l0, k_l0, init_c=True)
            tla.copy(scores, qk, SPLIT)
            tla.cross_core_set_flag(scored, FIX)

            tla.copy(v_l1, tla.tile_view(v, (TILE, WIDTH), (j, 0)))
            tla.copy(v_l0, v_l1)
            tla.cross_core_wait_flag(weighed, MTE1)
            tla.copy(p_l0, p_l1)
            tla.mmad(pv, p_l0, v_l0, init_c=True)
            tla.copy(update, pv, SPLIT)
            tla.cross_core_set_flag(updated, FIX)

    with tla.vector():
        side = tla.arch.sub_block_idx()
        with tla.vec.func(mode="simd"):
            for i in tla.range(ROWS):
                row(peaks, i).store(tla.full(-np.inf, single), FIRST)
                row(totals, i).store(tla.full(0.0, single), FIRST)
                row(sums, i).store(tla.full(0.0, single))
        for j in keys:
            tla.cross_core_wait_flag(scored, VECTOR)
            with tla.vec.func(mode="simd"):
                for i in tla.range(ROWS):
                    s = row(scores, i).load() * WIDTH**-0.5
                    if causal:
                        seen, _ = tla.update_mask((tile - j) * TILE + side * ROWS + i + 1)
                        s = tla.where(seen, s, tla.full(-np.inf, single))
                    before = row(peaks, i).load(SPREAD)
                    peak = tla.max(before, spread(s, tla.ReductionOp.MAX))
                    p, decay = tla.exp(s - peak), tla.exp(before - peak)
                    total = row(totals, i).load(SPREAD) * decay + spread(p, tla.ReductionOp.ADD)
                    row(weights, i).store(p.to(half, TO_EVEN), PACKED)
                    for matrix, value in ((peaks, peak), (totals, total), (decays, decay)):
                        row(matrix, i).store(value, FIRST)
            tla.copy(tla.tile_view(p_l1, (ROWS, TILE), (side, 0)), weights)
            tla.cross_core_set_flag(weighed, MTE3)

            tla.cross_core_wait_flag(updated, VECTOR)
            with tla.vec.func(mode="simd"):
                for i in tla.range(ROWS):
                    kept = row(sums, i).load() * row(decays, i).load(SPREAD)
                    row(sums, i).store(kept + row(update, i).load())
        with tla.vec.func(mode="simd"):
            for i in tla.range(ROWS):
                row(sums, i).store(row(sums, i).load() / row(totals, i).load(SPREAD))
        tla.copy(tla.tile_view(out, (ROWS, WIDTH), (2 * tile + side, 0)), sums)


def main() -> None:
    heads, length = 2, 256
    q, k, v = (torch.randn(heads * length, WIDTH, dtype=torch.float16).npu() for _ in range(3))
    out = torch.empty(heads * length, WIDTH, device="npu")
    tags = (tla.arch.RowMajor, tla.arch.ColumnMajor, tla.arch.RowMajor, tla.arch.RowMajor)
    tensors = [tla.from_dlpack(t, layout_tag=g) for t, g in zip((q, k, v, out), tags, strict=True)]
    qs, ks, vs = (t.cpu().numpy().astype(np.float64).reshape(heads, length, -1) for t in (q, k, v))
    for causal in (False, True):
        compiled = tla.compile(flash_attention, *tensors, length, causal, options="--npu-arch 3510")
        report = compiled(*tensors, length, block_num=heads * length // TILE)

        weights = np.exp(qs @ ks.transpose(0, 2, 1) * WIDTH**-0.5)
        weights = np.tril(weights) if causal else weights
        expected = weights / weights.sum(axis=2, keepdims=True) @ vs
        # The weights are rounded to f16, which has 11 bits.
        limit = 2**-11 * np.abs(vs).max()
        np.testing.assert_allclose(out.cpu().numpy().reshape(vs.shape), expected, atol=limit)
        print(f"With causal={causal} it agrees with NumPy; {report.time_us:.2f} us simulated")


if __name__ == "__main__":
    main()
