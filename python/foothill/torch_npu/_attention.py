"""The one fused op of `torch_npu` that kernels are commonly compared with. It runs on the CPU."""

from torch import Tensor


def npu_fusion_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    head_num: int,
    input_layout: str,
    *,
    padding_mask: None = None,
    atten_mask: Tensor | None = None,
    scale: float = 1.0,
    keep_prob: float = 1.0,
    pre_tockens: int = 2**31 - 1,
    next_tockens: int = 2**31 - 1,
    sparse_mode: int = 0,
) -> tuple[Tensor]:
    """Gives only the first of the real op's results. `atten_mask` is true where a key is hidden."""
    window = min(pre_tockens, next_tockens)
    is_plain = (input_layout, padding_mask, keep_prob, sparse_mode) == ("BNSD", None, 1.0, 0)
    if (
        not is_plain
        or key.shape[1] != head_num
        or (atten_mask is not None and window < key.shape[2])
    ):
        raise NotImplementedError("Foothill has only dense attention in BNSD, with no dropout")
    scores = query.float() @ key.float().mT * scale
    if atten_mask is not None:
        scores = scores.masked_fill(atten_mask.bool(), float("-inf"))
    return ((scores.softmax(-1) @ value.float()).to(query.dtype),)
