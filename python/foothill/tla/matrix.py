"""Products on the cube unit, and the way out of its accumulator."""

from typing import Any

from . import mutexes
from .chip import AddressSpace
from .errors import kind_of, misuse, unsupported
from .indices import as_index, ceil_div, index_value, known, maximum, require, round_up
from .ir import Core, Value
from .layout import FRACTAL_ROWS, LayoutTag, Tree, block_elements
from .numeric import Bool, Float32, Index, Int32, Numeric, dtype_of, is_scalar
from .params import AtomicMode, ComputeOrder, CopyL0C2DstParams, HF32Mode, L0C2UBMode, QuantMode
from .sync import Pipe
from .tensor import Tensor, tensor_of
from .trace import effect, on_core

_FP8 = ("f8e4m3fn", "f8e5m2")
_PRODUCTS = {(a, b, "f32") for a in _FP8 for b in _FP8} | {("i8", "i8", "i32")}
_PRODUCTS |= {(factor, factor, "f32") for factor in ("f16", "bf16", "f32")}
_UNIT_FLAGS = {2: "ENABLED_WITHOUT_UPDATE", 3: "ENABLED_WITH_UPDATE"}


def _width(tensor: Tensor) -> int:
    is_accumulator = tensor.layout.tag is LayoutTag.L0Clayout
    return FRACTAL_ROWS if is_accumulator else block_elements(tensor.ptr.dtype)


def require_whole_fractals(tensor: Tensor) -> None:
    axis, name = (0, "row") if tensor.layout.tag is LayoutTag.nZ else (1, "column")
    require(
        tensor.coord[axis] % _width(tensor) == 0,
        f"a {tensor.layout_tag} tile must start at a {name} that is a multiple of {_width(tensor)}",
    )


def fractals(tensor: Tensor, extents: Tree) -> Value:
    """The form of four axes that HIVM takes. An nZ matrix is the zN of its transpose."""
    require_whole_fractals(tensor)
    order = -1 if tensor.layout.tag is LayoutTag.nZ else 1
    (rows, columns), (down, across) = extents[::order], tensor.stride[::order]
    width = _width(tensor)
    height = maximum(rows, 1) if tensor.layout.tag is LayoutTag.zNUnAlign else FRACTAL_ROWS
    bands = 1 if tensor.layout.tag is LayoutTag.zNUnAlign else ceil_div(rows, FRACTAL_ROWS)
    return tensor.start.view(
        [(ceil_div(columns, width), across[1]), (bands, down[1]), (height, width), (width, 1)]
    )


def _unit_flag(unit_flag: Index) -> str:
    if isinstance(unit_flag, Numeric):
        modes = ", ".join(f"#hivm.unit_flag<{mode}>" for mode in _UNIT_FLAGS.values())
        conditions = ", ".join(str((unit_flag == number).ir()) for number in _UNIT_FLAGS)
        return f" unit_flag_mode([{modes}]) unit_flag_cond({conditions})"
    return f" unit_flag_mode([#hivm.unit_flag<{_UNIT_FLAGS[unit_flag]}>])" if unit_flag else ""


def _check_operands(acc: Tensor, lhs: Tensor, rhs: Tensor) -> None:
    places = {"acc": (acc, "l0c L0Clayout"), "lhs": (lhs, "l0a zN"), "rhs": (rhs, "l0b nZ")}
    for name, (tensor, wanted) in places.items():
        given = f"{tensor_of(tensor, repr(name)).addrspace} {tensor.layout_tag}"
        if given != wanted:
            raise unsupported(f"tla.mmad needs '{name}' as an {wanted} tile, not {given}")
    if (lhs.dtype, rhs.dtype, acc.dtype) not in _PRODUCTS:
        raise unsupported(f"tla.mmad cannot multiply {lhs.dtype} by {rhs.dtype} into {acc.dtype}")
    (m, k), (depth, n), (rows, columns) = (t.origin_shape for t in (lhs, rhs, acc))
    for ours, theirs in ((m, rows), (k, depth), (n, columns)):
        if len({known(ours), known(theirs)} - {None}) > 1:
            raise unsupported(
                f"tla.mmad cannot multiply {lhs.origin_shape} by {rhs.origin_shape} into "
                f"{acc.origin_shape}"
            )


def mmad(
    acc: Tensor,
    lhs: Tensor,
    rhs: Tensor,
    init_c: bool | Numeric | None = None,
    unit_flag: Index | None = None,
    compute_order: ComputeOrder = ComputeOrder.M_FIRST,
    hf32_mode: HF32Mode = HF32Mode.HF32_DISABLE,
    bias: None = None,
    acc_type: Any = None,
) -> None:
    """`acc += lhs @ rhs`, or with `init_c`, `acc = lhs @ rhs`."""
    on_core("tla.mmad", Core.CUBE)
    _check_operands(acc, lhs, rhs)
    if bias is not None:
        raise unsupported("the bias table is not modelled: add the bias on the vector core")
    if acc_type is not None and dtype_of(acc_type) is not acc.ptr.dtype:
        raise misuse(f"acc_type is not the accumulator's {acc.dtype}")
    if not isinstance(init_c, bool | Bool | None):
        raise misuse(f"init_c must be a bool, not {kind_of(init_c)}")
    flag = as_index(0 if unit_flag is None else unit_flag, "unit_flag")
    if known(flag) not in (None, 0, 2, 3):
        raise misuse(f"unit_flag must be 0, 2 or 3, not {flag}")

    (m, k), n = lhs.origin_shape, rhs.origin_shape[1]
    a, b, c = fractals(lhs, (m, k)), fractals(rhs, (k, n)), fractals(acc, (m, n))
    inputs = [a, b, Bool(False if init_c is None else init_c).ir(), *map(index_value, (m, k, n))]
    is_hf32 = HF32Mode(hf32_mode) is not HF32Mode.HF32_DISABLE and lhs.dtype == "f32"
    text = (
        f"hivm.hir.mmadL1 {{b_transpose{', enable_HF32' if is_hf32 else ''}}} "
        f"ins({', '.join(map(str, inputs))} : {', '.join(value.type for value in inputs)}) "
        f"outs({c.typed}){_unit_flag(flag)}"
    )
    # Unit flags order the accumulator in place of a mutex.
    with mutexes.instruction(Pipe.CUBE, [lhs.ptr, rhs.ptr, *([acc.ptr] * (known(flag) == 0))]):
        effect(text)


def _scale(dst: Tensor, src: Tensor, params: CopyL0C2DstParams) -> str:
    mode = QuantMode(params.quant_mode)
    if mode is QuantMode.PER_CHANNEL:
        raise unsupported("PER_CHANNEL quantisation is not modelled")
    results = ["f32", "f16", "bf16"] if src.ptr.dtype is Float32 else ["i32"]
    if mode is QuantMode.PER_TENSOR:
        results = ["f32"] * (src.ptr.dtype is not Int32) + ["f16", "bf16", "i8", "u8"]
        if not is_scalar(params.quant_scale):
            raise misuse("PER_TENSOR quantisation needs a number as quant_scale")
    if dst.dtype not in results:
        raise unsupported(
            f"with {mode.name}, {src.dtype} leaves L0C as {', '.join(results)}, not {dst.dtype}"
        )
    return f" quant_scale = {Float32(params.quant_scale).ir().typed}" if mode else ""


def _split(mode: L0C2UBMode, src: Tensor) -> tuple[str, Tree]:
    """The clause that halves an accumulator between the vector cores, and the extents of a half."""
    rows, columns = src.origin_shape
    if mode is L0C2UBMode.SPLIT_M:
        return " dual_dst_mode = <ROW_SPLIT>", (ceil_div(rows, 2), columns)
    return " dual_dst_mode = <COLUMN_SPLIT>", (rows, round_up(columns, 2 * FRACTAL_ROWS) // 2)


def fixpipe(dst: Tensor, src: Tensor, extents: Tree, params: CopyL0C2DstParams) -> None:
    if params.unit_flag not in (0, 3):
        raise misuse(f"the unit_flag of a copy must be 0 or 3, not {params.unit_flag}")
    adds = AtomicMode(params.atomic_mode) is AtomicMode.ADD
    if adds and dst.ptr.memspace is not AddressSpace.gm:
        raise misuse("only a copy to GM can be atomic")
    clauses = _scale(dst, src, params)
    modes = ["pre_relu = #hivm.fixpipe_pre_relu_mode<NORMAL_RELU>"] * bool(params.relu_enable)
    source = fractals(src, extents)
    to_ub = L0C2UBMode(params.l0c2ub_mode if dst.ptr.memspace is AddressSpace.ub else 0)
    if to_ub in (L0C2UBMode.SPLIT_M, L0C2UBMode.SPLIT_N):
        if clauses or modes or dst.dtype != src.dtype or dst.layout.tag is not LayoutTag.RowMajor:
            raise unsupported(f"{to_ub.name} cannot also convert, scale, transpose or apply ReLU")
        clauses, extents = _split(to_ub, src)
        source = fractals(src, src.origin_shape)
    elif to_ub is L0C2UBMode.NO_SPLIT_VEC_1:
        modes.append("sub_block_idx = #hivm.fixpipe_sub_block<sub_block_1>")

    if dst.layout.tag is LayoutTag.zN:
        target = fractals(dst, extents)
    else:
        by_columns = dst.layout.tag is LayoutTag.ColumnMajor
        strides = (0,) * (2 - len(dst.stride)) + dst.stride
        axes = list(zip(extents, strides, strict=True))[:: -1 if by_columns else 1]
        target = dst.start.view(axes, "ui8" if dst.dtype == "u8" else None)
        modes.append(f"dma_mode = #hivm.dma_mode<{'nz2dn' if by_columns else 'nz2nd'}>")
    with mutexes.instruction(Pipe.FIX, [dst.ptr] if params.unit_flag else [src.ptr, dst.ptr]):
        if adds:
            effect(f"hivm.hir.set_atomic kind = <add> [type = {dst.ptr.dtype.mlir}]")
        effect(
            f"hivm.hir.fixpipe {{{', '.join(modes)}}} ins({source.typed}) outs({target.typed})"
            f"{clauses}{_unit_flag(params.unit_flag)}"
        )
        if adds:
            effect("hivm.hir.set_atomic kind = <none>")
