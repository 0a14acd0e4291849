"""The instruction that converts a register from one element type to another."""

from .chip import REGISTER_BYTES
from .errors import kind_of, misuse, unsupported
from .ir import Value
from .numeric import DType, Float
from .params import CastParams, RegSlot, SatMode


def convert(value: Value, mask: Value, source: DType, target: DType, params: CastParams) -> str:
    if not isinstance(params, CastParams):
        raise misuse(f"a conversion takes CastParams, not {kind_of(params)}")
    ratio = max(source.width, target.width) // min(source.width, target.width)
    slot = list(RegSlot).index(params.reg_slot)
    if slot >= max(ratio, 2):
        raise misuse(f"{source.name} to {target.name} has no {params.reg_slot}")
    rounding = f"<{params.round_mode.value.removeprefix('cast_')}>"
    saturates = str(params.sat_mode is SatMode.SAT).lower()
    part = "<part_odd>" if slot and ratio == 2 else "<part_even>"
    # What an op's syntax has no place for goes among its attributes.
    lanes = [f"pp = #ave.vcvt_pp_type<pp{slot}>"] if ratio == 4 else []
    optional_part = lanes or [f"part = #ave.vcvt_part_type{part}"] * (ratio == 2)
    result = f"vector<{REGISTER_BYTES // target.bytes}x{target.mlir}>"

    def op(name: str, modes: list[str], attributes: list[str], mask_last: bool = True) -> str:
        types = [result, mask.type] if mask_last else [mask.type, result]
        return (
            f"ave.hir.{name} {', '.join([str(value), *modes, str(mask)])} "
            f"{{{', '.join(attributes)}}} : {', '.join([value.type, *types])}"
        )

    from_float, to_float = issubclass(source, Float), issubclass(target, Float)
    has_fp8 = any(dtype.name.startswith("f8") for dtype in (source, target))
    if ratio > 4 or (has_fp8 and not (from_float and to_float and ratio > 1)):
        raise unsupported(f"no instruction converts {source.name} to {target.name}")
    if from_float and source is target:
        return op("vtrc", [rounding], [], mask_last=False)
    if from_float and to_float:
        if target.width > source.width:
            return op("vextf", [part], lanes)
        return op("vtruncf", [rounding, saturates, part], lanes)
    if from_float:
        if target.signed:
            return op("vfptosi", [rounding], [f"sat = {saturates}", *optional_part], False)
        return op("vfptoui", [rounding, saturates, part], lanes, mask_last=False)
    if to_float:
        mode = f"rnd = #hivm.round_mode{rounding}"
        if source.signed:
            return op("vsitofp", [], [mode, *optional_part], mask_last=False)
        return op("vuitofp", [part], [mode, *lanes], mask_last=False)
    if target.width == source.width:
        raise unsupported(f"use bitcast to read {source.name} as {target.name}")
    if target.width > source.width:
        return op("vextsi" if source.signed else "vextui", [], optional_part)
    signs = "2".join("si" if dtype.signed else "ui" for dtype in (source, target))
    return op("vtrunci", [saturates], [f"uni = #hivm.unsigned_mode<{signs}>", *optional_part])
