"""A softmax over the first lengths[i] elements of each row i. The rest of the row becomes 0.

foothill python examples/tla/masked_softmax.py
"""

import catlass.tla as tla
import numpy as np
import torch
import torch_npu  # noqa: F401

LONGEST_ROW = 4096
LANES = 64


def spread(vector: tla.VectorSSA, kind: tla.ReductionOp) -> tla.VectorSSA:
    every_lane = tla.create_mask(pattern=tla.mask.ALL, dtype=tla.Float32)
    return tla.full(vector.reduce(kind, mask=every_lane), tla.Float32)


@tla.jit
def softmax_row(out: tla.Tensor, row: tla.Tensor, length: tla.Numeric) -> None:
    def part(tensor: tla.Tensor, i: tla.Numeric) -> tla.Tensor:
        return tla.tile_view(tensor, tla.make_shape(1, LANES), tla.make_coord(0, i))

    parts = tla.ceil_div(row.origin_shape[1], LANES)
    largest = tla.full(-np.inf, tla.Float32)
    for i in tla.range(parts):
        inside, _ = tla.update_mask(length - i * LANES)
        largest = tla.where(inside, tla.max(largest, part(row, i).load()), largest)
    largest = spread(largest, tla.ReductionOp.MAX)

    total = tla.full(0.0, tla.Float32)
    for i in tla.range(parts):
        inside, _ = tla.update_mask(length - i * LANES)
        weights = tla.exp(part(row, i).load() - largest, mask=inside)
        part(out, i).store(weights)
        total += weights
    total = spread(total, tla.ReductionOp.ADD)

    tla.local_mem_bar(tla.params.MemType.VEC_STORE, tla.params.MemType.VEC_LOAD)
    for i in tla.range(parts):
        part(out, i).store(part(out, i).load() / total)


@tla.kernel(auto_sync="v0")
def masked_softmax(x: tla.Tensor, lengths: tla.Tensor, y: tla.Tensor) -> None:
    rows, columns = x.origin_shape
    inputs = tla.allocate(LONGEST_ROW, tla.Float32, tla.AddressSpace.ub, 256)
    outputs = tla.allocate(LONGEST_ROW, tla.Float32, tla.AddressSpace.ub, 256)
    with tla.vector():
        for row in tla.range(tla.arch.block_idx(), rows, tla.arch.block_num()):
            x_gm, y_gm = (tla.tile_view(t, (1, columns), (row, 0)) for t in (x, y))
            x_ub, y_ub = tla.make_tensor_like(inputs, x_gm), tla.make_tensor_like(outputs, y_gm)
            length = lengths[row]
            tla.copy(x_ub, x_gm)
            with tla.vec.func(mode="simd"):
                softmax_row(y_ub, x_ub, length)
            tla.copy(y_gm, y_ub)


def main() -> None:
    rows, columns = 24, 333
    x = torch.randn(rows, columns, device="npu") * 5
    lengths = torch.randint(1, columns + 1, (rows,), dtype=torch.int32, device="npu")
    y = torch.empty_like(x)
    tensors = [
        tla.from_dlpack(t, layout_tag=tla.arch.RowMajor).mark_layout_dynamic()
        for t in (x, lengths, y)
    ]
    report = tla.compile(masked_softmax, *tensors, options="--npu-arch 3510")(*tensors, block_num=8)

    inside = np.arange(columns) < lengths.cpu().numpy()[:, None]
    scores = np.where(inside, x.cpu().numpy().astype(np.float64), -np.inf)
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    expected = weights / weights.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(y.cpu().numpy(), expected, rtol=1e-5)
    print(f"The softmax agrees with NumPy; {report.time_us:.2f} us simulated")


if __name__ == "__main__":
    main()
