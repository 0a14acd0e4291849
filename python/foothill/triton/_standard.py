"""Functions of `triton.language` that take more on Ascend, or that the chip does another way."""

import inspect
import math
from collections.abc import Callable
from typing import Any

import triton.language as tl
from triton.language import core
from triton.language.core import _unwrap_if_constexpr as plain
from triton.runtime.jit import jit

from foothill.triton.cann import extension

_stock_load, _stock_max = tl.load, tl.max


@core.builtin
def _load(*arguments: Any, care_padding: Any = True, _semantic: Any = None, **keywords: Any) -> Any:
    """What a mask leaves out is always zero, whether or not the kernel cares."""
    return _stock_load(*arguments, _semantic=_semantic, **keywords)


@jit
def _larger_or_nan(a, b):  # type: ignore[no-untyped-def]
    return core.maximum(a, b, propagate_nan=core.PropagateNan.ALL)


@jit
def _max(  # type: ignore[no-untyped-def]
    input,
    axis=None,
    return_indices=False,
    return_indices_tie_break_left=True,
    keep_dims=False,
    propagate_nan=False,
):
    if propagate_nan and not return_indices:
        return core.reduce(input, axis, _larger_or_nan, keep_dims=keep_dims)
    else:
        return _stock_max(input, axis, return_indices, return_indices_tie_break_left, keep_dims)


@core.builtin
def _topk(x: Any, k: Any, dim: Any = None, _semantic: Any = None) -> Any:
    ordered = extension.sort(x, dim, True, _semantic=_semantic)
    rank = len(x.shape)
    return extension.extract_slice(
        ordered, [0] * rank, [*x.shape[:-1], k], [1] * rank, _semantic=_semantic
    )


def _on_all_floats(name: str) -> Callable[..., Any]:
    """Stock Triton has these only for f32 and f64."""
    unchecked = inspect.unwrap(getattr(tl.math, name))

    def call(x: Any, *rest: Any, _semantic: Any = None) -> Any:
        x = _semantic.to_tensor(plain(x))
        if x.dtype.is_int() and name in ("ceil", "floor"):
            return x
        if not x.dtype.is_floating():
            raise ValueError(f"{name} takes floats, and not {x.dtype}")
        return unchecked(x, *rest, _semantic=_semantic)

    builtin: Callable[..., Any] = core.builtin(call)
    return builtin


@core.builtin
def _cdiv(x: Any, div: Any, _semantic: Any = None) -> Any:
    """It takes floats too, and gives a constant for constants."""
    x, div, s = plain(x), plain(div), _semantic
    if isinstance(x, int) and isinstance(div, int):
        return core.constexpr(-(-x // div))
    if not isinstance(x, core.tensor) and not isinstance(div, core.tensor):
        return core.constexpr(math.ceil(x / div))
    x, div = s.binary_op_type_checking_impl(x, div)
    if x.dtype.is_int():
        return s.floordiv(s.add(x, s.sub(div, 1, True), True), div)
    return s.cast(FUNCTIONS["ceil"](s.truediv(x, div), _semantic=s), x.dtype)


@jit
def _powers_of_two(scale):  # type: ignore[no-untyped-def]
    """An unsigned scale is E8M0, as in Triton. A signed one is the exponent, as on Ascend."""
    biased = scale.to(core.int32)
    if scale.dtype.is_int_signed():
        biased += 127
    subnormal = core.where(biased == 0, 1 << 22, 1 << 21)
    power = core.where(biased > 0, biased << 23, subnormal).to(core.float32, bitcast=True)
    return core.where(biased == 255, float("nan"), power)


@jit
def _scaled(factor, scale, FORMAT, RESULT, TRANSPOSED):  # type: ignore[no-untyped-def]
    if FORMAT == "e4m3":
        factor = factor.to(core.float8e4nv, bitcast=True)
    elif FORMAT == "e5m2":
        factor = factor.to(core.float8e5, bitcast=True)
    elif FORMAT == "bf16":
        factor = factor.to(core.bfloat16, bitcast=True)
    else:
        core.static_assert(FORMAT == "fp16", "dot_scaled takes e4m3, e5m2, bf16 and fp16")
        factor = factor.to(core.float16, bitcast=True)
    if scale is not None:
        core.static_assert(scale.dtype.is_int(), "dot_scaled takes scales that are bytes")
        groups = core.broadcast_to(_powers_of_two(scale)[:, :, None], *scale.shape, 32)
        powers = core.reshape(groups, scale.shape[0], scale.shape[1] * 32)
        if TRANSPOSED:
            powers = core.trans(powers)
        factor = factor.to(core.float32) * powers
    return factor.to(RESULT)


@jit
def _dot_scaled(  # type: ignore[no-untyped-def]
    lhs,
    lhs_scale,
    lhs_format,
    rhs,
    rhs_scale,
    rhs_format,
    acc=None,
    fast_math=False,
    lhs_k_pack=True,
    rhs_k_pack=True,
    out_dtype=core.float32,
):
    """The vector unit scales each factor in a 16-bit type, as on a GPU with no such product."""
    core.static_assert(lhs_k_pack and rhs_k_pack, "only e2m1 can be packed along M or N")
    either_is_half: core.constexpr = lhs_format == "fp16" or rhs_format == "fp16"
    common: core.constexpr = core.float16 if either_is_half else core.bfloat16
    left = _scaled(lhs, lhs_scale, lhs_format, common, False)
    right = _scaled(rhs, rhs_scale, rhs_format, common, True)
    return core.dot(left, right, acc, out_dtype=out_dtype)


_ON_ALL_FLOATS = """
    ceil cos div_rn erf exp exp2 floor log log2 rsqrt sin sqrt sqrt_rn
""".split()  # noqa: SIM905

FUNCTIONS: dict[str, Any] = {
    **{name: _on_all_floats(name) for name in _ON_ALL_FLOATS},
    "cast": extension.cast,
    "to": extension.cast,
    "cdiv": _cdiv,
    "dot_scaled": _dot_scaled,
    "load": _load,
    "max": _max,
    # Stock Triton builds these from tiles of a dozen axes. The vector unit has them.
    "flip": extension.flip,
    "sort": extension.sort,
    "topk": _topk,
    # Triton knows a loop by the identity of its class.
    "range": extension.parallel,
}
"""By their names in `tl`, in `tl.math` and among a tensor's methods."""
