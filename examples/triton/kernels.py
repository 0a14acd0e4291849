"""Four ordinary Triton kernels. Run it with: foothill python examples/triton/kernels.py"""

import torch
import triton
import triton.language as tl


@triton.jit
def add_kernel(a, b, total, length, TILE: tl.constexpr):
    places = tl.program_id(0) * TILE + tl.arange(0, TILE)
    inside = places < length
    tl.store(total + places, tl.load(a + places, inside) + tl.load(b + places, inside), inside)


def add(a, b):
    total = torch.empty_like(a)
    add_kernel[(triton.cdiv(a.numel(), 16384),)](a, b, total, a.numel(), TILE=16384)
    return total


@triton.jit
def softmax_kernel(x, y, rows, columns, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    column = tl.arange(0, COLUMNS)[None, :]
    for first in range(tl.program_id(0) * ROWS, rows, tl.num_programs(0) * ROWS):
        row = first + tl.arange(0, ROWS)[:, None]
        inside = (row < rows) & (column < columns)
        scores = tl.load(x + row * columns + column, inside, other=-float("inf"))
        weights = tl.exp(scores - tl.max(scores, 1, keep_dims=True))
        tl.store(y + row * columns + column, weights / tl.sum(weights, 1, keep_dims=True), inside)


def softmax(x):
    y = torch.empty_like(x)
    softmax_kernel[(48,)](x, y, *x.shape, ROWS=2, COLUMNS=triton.next_power_of_2(x.shape[1]))
    return y


@triton.jit
def matmul_kernel(a, b, c, m, n, k, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr):
    row = tl.program_id(0) * M + tl.arange(0, M)[:, None]
    column = tl.program_id(1) * N + tl.arange(0, N)[None, :]
    depth = tl.arange(0, K)
    left = a + row * k + depth[None, :]
    right = b + depth[:, None] * n + column
    total = tl.zeros((M, N), tl.float32)
    for done in range(0, k, K):
        x = tl.load(left, (row < m) & (depth[None, :] < k - done), other=0.0)
        y = tl.load(right, (depth[:, None] < k - done) & (column < n), other=0.0)
        total = tl.dot(x, y, total)
        left += K
        right += K * n
    tl.store(c + row * n + column, total.to(tl.float16), (row < m) & (column < n))


def matmul(a, b, tile=(128, 256, 256)):
    (m, k), n = a.shape, b.shape[1]
    c = torch.empty(m, n, dtype=torch.float16, device=a.device)
    matmul_kernel[triton.cdiv(m, tile[0]), triton.cdiv(n, tile[1])](a, b, c, m, n, k, *tile)
    return c


@triton.jit
def attention_kernel(
    q, k, v, out, scale, LENGTH: tl.constexpr, WIDTH: tl.constexpr, TILE: tl.constexpr
):
    head = tl.program_id(1) * LENGTH * WIDTH
    shape, strides = (LENGTH, WIDTH), (WIDTH, 1)
    mine = tl.program_id(0) * TILE
    queries = tl.load(tl.make_block_ptr(q + head, shape, strides, (mine, 0), (TILE, WIDTH), (1, 0)))
    keys = tl.make_block_ptr(k + head, shape, strides, (0, 0), (TILE, WIDTH), (1, 0))
    values = tl.make_block_ptr(v + head, shape, strides, (0, 0), (TILE, WIDTH), (1, 0))
    top = tl.full((TILE,), -float("inf"), tl.float32)
    total = tl.zeros((TILE,), tl.float32)
    mixed = tl.zeros((TILE, WIDTH), tl.float32)
    for _ in range(0, LENGTH, TILE):
        scores = tl.dot(queries, tl.trans(tl.load(keys))) * scale
        new_top = tl.maximum(top, tl.max(scores, 1))
        weights, fade = tl.exp(scores - new_top[:, None]), tl.exp(top - new_top)
        total = total * fade + tl.sum(weights, 1)
        mixed = mixed * fade[:, None] + tl.dot(weights.to(tl.float16), tl.load(values))
        top = new_top
        keys, values = tl.advance(keys, (TILE, 0)), tl.advance(values, (TILE, 0))
    result = tl.make_block_ptr(out + head, shape, strides, (mine, 0), (TILE, WIDTH), (1, 0))
    tl.store(result, (mixed / total[:, None]).to(tl.float16))


def attention(q, k, v):
    heads, length, width = q.shape
    out = torch.empty_like(q)
    attention_kernel[length // 64, heads](q, k, v, out, width**-0.5, length, width, TILE=64)
    return out


def main():
    a, b = torch.randn(2, 300, 300, device="npu")
    torch.testing.assert_close(add(a, b), a + b)
    torch.testing.assert_close(softmax(a), a.softmax(1))
    a, b = a.half(), b.half()
    torch.testing.assert_close(matmul(a, b), (a.float() @ b.float()).half(), atol=1e-3, rtol=2e-3)
    q, k, v = torch.randn(3, 2, 256, 64, dtype=torch.float16, device="npu")
    expected = (q.float() @ k.float().mT / 8).softmax(-1) @ v.float()
    torch.testing.assert_close(attention(q, k, v).float(), expected, atol=2e-3, rtol=0)


if __name__ == "__main__":
    main()
