"""The device library: `triton.language.extra.cann.libdevice`, and Triton's own `libdevice`."""

from typing import Any

from triton.language import core, math
from triton.runtime.jit import jit

from foothill.triton.cann import extension


def _function(symbol: str, result: Any = None, integers: bool = False) -> Any:
    """One that the compiler has. Two operands are broadcast and promoted as in a sum."""

    def call(*given: Any, _semantic: Any = None) -> Any:
        operands = [core._unwrap_if_constexpr(each) for each in given]
        if len(operands) == 2:
            operands = _semantic.binary_op_type_checking_impl(*operands)
        operands = [_semantic.to_tensor(each) for each in operands]
        kind = operands[0].type
        if not integers and not kind.scalar.is_floating():
            raise ValueError(f"{symbol}: Expected dtype fp16/fp32/bf16, but got {kind.scalar}")
        if result:
            kind = kind.with_element_ty(result) if kind.is_block() else result
        builder, handles = _semantic.builder, [each.handle for each in operands]
        made = builder.create_extern_elementwise(
            "", "", f"__hmf_{symbol}", handles, kind.to_ir(builder), True
        )
        return core.tensor(made, kind)

    return core.builtin(call)


_NATIVE = """
    acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh cyl_bessel_i0 div_rn erf
    erfinv exp exp2 expm1 floor fmod hypot ilogb ldexp lgamma log log10 log1p log2 logb nearbyint
    nextafter reciprocal rint round rsqrt sin sinh sqrt sqrt_rn tan tanh trunc
""".split()  # noqa: SIM905
globals().update({name: _function(name) for name in _NATIVE})
tanh = _function("tanh")
_lgamma = _function("lgamma")

pow = _function("pow", integers=True)
relu = _function("relu", integers=True)
isnan = _function("isnan", core.int1)
isinf = _function("isinf", core.int1)
isfinited = finitef = _function("isfinite", core.int1)
signbit = _function("signbit", core.int1)
fast_dividef = _function("div")
fast_expf = _function("exp")
fast_logf = _function("log")
abs, fdiv, fma, umulhi = math.abs, math.fdiv, math.fma, math.umulhi
flip = extension.flip


@jit
def float_as_int(x):  # type: ignore[no-untyped-def]
    return x.to(core.int32, bitcast=True)


@jit
def int_as_float(x):  # type: ignore[no-untyped-def]
    return x.to(core.float32, bitcast=True)


@jit
def gamma(x):  # type: ignore[no-untyped-def]
    """It is negative between an odd negative integer and the next."""
    wide = x.to(core.float32)
    below = math.floor(wide)
    is_negative = (wide < 0) & (below != 2 * math.floor(below / 2))
    size = math.exp(_lgamma(wide))
    signed = core.where(is_negative | (signbit(wide) & (wide == 0)), -size, size)
    return core.where((wide < 0) & (wide == below), float("nan"), signed).to(x.dtype)


tgamma = gamma
