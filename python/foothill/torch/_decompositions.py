"""Ops that the compiler lacks, in terms of those that it has.

A function that returns NotImplemented leaves its op as it is, to run in eager.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._decomp import core_aten_decompositions, get_decompositions
from torch.fx import GraphModule

from foothill.torch._importer import is_lowered

aten = torch.ops.aten
Table = dict[Any, Callable[..., Any]]

_FROM_PYTORCH = [
    aten._native_batch_norm_legit_no_training,
    aten.native_group_norm,
    aten.hardtanh_backward,
    aten.elu,
    aten.isinf,
    aten.linalg_vector_norm,
    aten.native_layer_norm_backward,
    aten.new_full,
    aten.new_empty,
    aten.empty_like,
]
_OWN: Table = {}


def _decomposes(*ops: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        _OWN.update(dict.fromkeys(ops, function))
        return function

    return register


@_decomposes(aten.split_with_sizes.default)
def _split(x: Tensor, sizes: Sequence[int], dim: int = 0) -> list[Tensor]:
    parts, start = [], 0
    for size in sizes:
        parts.append(aten.slice(x, dim, start, start + size))
        start += size
    return parts


@_decomposes(aten.copy.default)
def _copy(destination: Tensor, source: Tensor, non_blocking: bool = False) -> Any:
    if not destination.is_contiguous():
        return NotImplemented
    converted = source.to(destination.device, destination.dtype)
    return converted.expand(destination.shape).clone(memory_format=torch.contiguous_format)


@_decomposes(aten.slice_scatter.default)
def _slice_scatter(
    x: Tensor, part: Tensor, dim: int = 0, start: Any = None, end: Any = None, step: int = 1
) -> Any:
    if step != 1 or not x.is_contiguous():
        return NotImplemented
    before = aten.slice(x, dim, 0, 0 if start is None else start)
    after = aten.slice(x, dim, before.shape[dim] + part.shape[dim], None)
    return _joined([before, part.to(x.dtype), after], dim)


@_decomposes(aten.select_scatter.default)
def _select_scatter(x: Tensor, part: Tensor, dim: int, index: int) -> Any:
    return _slice_scatter(x, part.unsqueeze(dim), dim, index)


def _joined(parts: list[Tensor], dim: int) -> Tensor:
    present = [part for part in parts if not isinstance(part.shape[dim], int) or part.shape[dim]]
    return torch.cat(present or parts, dim).contiguous()


@_decomposes(aten.constant_pad_nd.default)
def _pad(x: Tensor, pads: Sequence[int], value: float = 0) -> Any:
    if not all(isinstance(pad, int) and pad >= 0 for pad in pads) or not pads:
        return NotImplemented
    for pair in range(len(pads) // 2):
        dim = x.dim() - 1 - pair
        before, after = (
            x.new_full([*x.shape[:dim], pad, *x.shape[dim + 1 :]], value)
            for pad in pads[2 * pair : 2 * pair + 2]
        )
        x = _joined([before, x, after], dim)
    return x


@_decomposes(aten.repeat.default)
def _repeat(x: Tensor, counts: Sequence[int]) -> Tensor:
    sizes = [1] * (len(counts) - x.dim()) + list(x.shape)
    pairs = list(zip(counts, sizes, strict=True))
    spread = x.reshape([n for size in sizes for n in (1, size)]).expand(
        [n for p in pairs for n in p]
    )
    whole = spread.clone(memory_format=torch.contiguous_format)
    return whole.view([count * size for count, size in pairs])


@_decomposes(aten.index.Tensor)
def _index(x: Tensor, indices: Sequence[Tensor | None]) -> Any:
    """One tensor of integers, on any axis."""
    given = [(dim, index) for dim, index in enumerate(indices) if index is not None]
    if len(given) != 1 or given[0][1].dtype not in (torch.int32, torch.int64):
        return NotImplemented
    dim, index = given[0]
    if index.device != x.device:
        return NotImplemented
    from_start = torch.where(index < 0, index + x.shape[dim], index)
    rows = x.index_select(dim, from_start.reshape(-1))
    return rows.reshape([*x.shape[:dim], *index.shape, *x.shape[dim + 1 :]])


@_decomposes(aten.sign.default)
def _sign(x: Tensor) -> Tensor:
    return x.clone() if x.dtype == torch.bool else (x > 0).to(x.dtype) - (x < 0).to(x.dtype)


@_decomposes(aten.bitwise_and.Scalar)
def _and(x: Tensor, number: int) -> Tensor:
    return x & torch.full((), number, dtype=torch.result_type(x, number), device=x.device)


def decompositions(base: Mapping[Any, Callable[..., Any]] | None = None) -> Table:
    table = {**(base or core_aten_decompositions()), **get_decompositions(_FROM_PYTORCH), **_OWN}
    return {op: function for op, function in table.items() if not is_lowered(op)}


def _attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Any:
    alike = all(x.dim() == 4 and x.shape[::3] == query.shape[::3] for x in (query, key, value))
    learns = torch.is_grad_enabled() and any(
        x is not None and x.requires_grad for x in (query, key, value, attn_mask)
    )
    if query.device.type != "npu" or not alike or dropout_p or learns:
        return torch.nn.functional.scaled_dot_product_attention(
            query, key, value, attn_mask, dropout_p, is_causal, scale=scale, enable_gqa=enable_gqa
        )
    if attn_mask is not None and attn_mask.dtype == torch.bool:
        attn_mask = torch.where(attn_mask, query.new_zeros(()), float("-inf"))
    return aten._scaled_dot_product_flash_attention_for_cpu(
        query, key, value, 0.0, is_causal, attn_mask=attn_mask, scale=scale
    )[0]


def keep_attention_whole(module: GraphModule) -> None:
    """On a device that it has no kernel for, PyTorch takes attention apart and does it in f32."""
    for node in module.graph.nodes:
        if node.target is torch.nn.functional.scaled_dot_product_attention:
            node.target = _attention
    module.recompile()
