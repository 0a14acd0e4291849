"""A Llama-style decoder block and GPT-2's, through torch.compile and against eager PyTorch.

Run it as `foothill python [--target Ascend950PR_9589] examples/python/decoder_blocks.py`.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

import foothill
import foothill.torch


class RMSNorm(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.rand(width) + 0.5)

    def forward(self, x: Tensor) -> Tensor:
        wide = x.float()
        scale = torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + 1e-6)
        return self.weight * (wide * scale).to(x.dtype)


def rotate(x: Tensor) -> Tensor:
    """The rotary position embedding of [batch, head, token, depth]."""
    tokens, depth = x.shape[-2:]
    rates = 10000.0 ** -(torch.arange(0, depth, 2, device=x.device) / depth)
    angles = torch.outer(torch.arange(tokens, device=x.device).float(), rates)
    angles = torch.cat([angles, angles], -1)
    first, second = x.chunk(2, -1)
    return x * angles.cos().to(x.dtype) + torch.cat([-second, first], -1) * angles.sin().to(x.dtype)


class LlamaBlock(nn.Module):
    def __init__(self, width: int = 256, heads: int = 8, shared: int = 2, inner: int = 688) -> None:
        super().__init__()
        self.depth = width // heads
        self.attention_norm, self.mlp_norm = RMSNorm(width), RMSNorm(width)
        self.query, self.out = (nn.Linear(width, width, bias=False) for _ in range(2))
        self.key, self.value = (nn.Linear(width, shared * self.depth, bias=False) for _ in range(2))
        self.gate, self.up = (nn.Linear(width, inner, bias=False) for _ in range(2))
        self.down = nn.Linear(inner, width, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        normed = self.attention_norm(x)
        query, key, value = (
            project(normed).unflatten(-1, (-1, self.depth)).transpose(1, 2)
            for project in (self.query, self.key, self.value)
        )
        mixed = F.scaled_dot_product_attention(
            rotate(query), rotate(key), value, is_causal=True, enable_gqa=True
        )
        x = x + self.out(mixed.transpose(1, 2).flatten(2))
        normed = self.mlp_norm(x)
        return x + self.down(F.silu(self.gate(normed)) * self.up(normed))


class GPT2Block(nn.Module):
    def __init__(self, width: int = 192, heads: int = 3, context: int = 256) -> None:
        super().__init__()
        self.heads = heads
        self.attention_norm, self.mlp_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.up, self.down = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)
        self.visible = nn.Buffer(torch.ones(context, context, dtype=torch.bool).tril())

    def forward(self, x: Tensor) -> Tensor:
        batch, tokens, width = x.shape
        query, key, value = (
            part.view(batch, tokens, self.heads, -1).transpose(1, 2)
            for part in self.qkv(self.attention_norm(x)).split(width, -1)
        )
        scores = query @ key.transpose(-1, -2) / math.sqrt(width // self.heads)
        scores = scores.masked_fill(~self.visible[:tokens, :tokens], float("-inf"))
        mixed = scores.softmax(-1) @ value
        x = x + self.out(mixed.transpose(1, 2).reshape(x.shape))
        return x + self.down(F.gelu(self.up(self.mlp_norm(x)), approximate="tanh"))


if __name__ == "__main__":
    torch.manual_seed(0)
    for block, width in ((LlamaBlock(), 256), (GPT2Block(), 192)):
        x = torch.randn(2, 64, width)
        compiled = torch.compile(block, backend="foothill", options={"fallback": False})
        with torch.no_grad(), foothill.record() as launches:
            result, eager = compiled(x), block(x)
        torch.testing.assert_close(result, eager)
        error = (result - eager).abs().max()
        print(f"{type(block).__name__} on {launches[0].target}, within {error:.1e} of eager")
        print(launches, end="\n\n")
