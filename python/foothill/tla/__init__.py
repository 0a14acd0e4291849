"""The TLA DSL, which scripts import as `catlass.tla`. See docs/tla.md."""

from types import SimpleNamespace

from . import arch, params, runtime
from .access import gather
from .arguments import Constexpr
from .chip import AddressSpace, get_aicore_num, get_vector_core_num
from .copies import copy
from .debug import print
from .errors import (
    RuntimeTensorError,
    TlaCoreAPIError,
    TlaExecutionError,
    TlaIRNotExecutableError,
    TlaKernelCompileError,
    TlaLoweringError,
    TlaUnsupportedAbiError,
)
from .functions import (
    abs,
    add,
    arange,
    bitwise_and,
    bitwise_not,
    bitwise_or,
    bitwise_xor,
    cmp,
    deinterleave,
    div,
    exp,
    full,
    interleave,
    log,
    max,
    min,
    mul,
    neg,
    shift_left,
    shift_right,
    sqrt,
    squeeze,
    sub,
    where,
)
from .indices import ceil_div
from .kernels import JitCompiledFunction, TlaJitFunction, compile, jit, kernel
from .layout import make_coord, make_layout, make_layout_with_tag, make_shape, make_stride
from .matrix import mmad
from .mutexes import mutex, mutex_guard, mutex_lock, mutex_unlock
from .numeric import (
    BFloat16,
    Bool,
    Float,
    Float8E4M3FN,
    Float8E5M2,
    Float16,
    Float32,
    Int8,
    Int16,
    Int32,
    Int64,
    Integer,
    Numeric,
    UInt8,
    UInt16,
    UInt32,
    UInt64,
    as_numeric,
    cast,
)
from .pointer import LocalmemAllocator, Pointer, allocate, make_ptr, recast_ptr
from .regions import cube, vec, vector
from .registers import MaskPattern as mask
from .registers import MaskSSA, ReductionOp, VectorSSA, create_mask, update_mask
from .runtime import from_dlpack, make_fake_tensor
from .statements import DeviceRange as range
from .statements import const_expr, range_constexpr
from .sync import Pipe as pipes
from .sync import (
    cross_core_set_flag,
    cross_core_wait_flag,
    cross_flag,
    flag,
    local_mem_bar,
    pipe_barrier,
    set_flag,
    wait_flag,
)
from .tensor import Tensor
from .views import get_tile, make_tensor, make_tensor_like, tile_view

utils = SimpleNamespace(LocalmemAllocator=LocalmemAllocator)

__all__ = [
    "AddressSpace", "BFloat16", "Bool", "Constexpr", "Float", "Float16", "Float32", "Float8E4M3FN",
    "Float8E5M2", "Int16", "Int32", "Int64", "Int8", "Integer", "JitCompiledFunction",
    "LocalmemAllocator", "MaskSSA", "Numeric", "Pointer", "ReductionOp", "RuntimeTensorError",
    "Tensor", "TlaCoreAPIError", "TlaExecutionError", "TlaIRNotExecutableError", "TlaJitFunction",
    "TlaKernelCompileError", "TlaLoweringError", "TlaUnsupportedAbiError", "UInt16", "UInt32",
    "UInt64", "UInt8", "VectorSSA", "abs", "add", "allocate", "arange", "arch", "as_numeric",
    "bitwise_and", "bitwise_not", "bitwise_or", "bitwise_xor", "cast", "ceil_div", "cmp", "compile",
    "const_expr", "copy", "create_mask", "cross_core_set_flag", "cross_core_wait_flag",
    "cross_flag", "cube", "deinterleave", "div", "exp", "flag", "from_dlpack", "full", "gather",
    "get_aicore_num", "get_tile", "get_vector_core_num", "interleave", "jit", "kernel",
    "local_mem_bar", "log", "make_coord", "make_fake_tensor", "make_layout", "make_layout_with_tag",
    "make_ptr", "make_shape", "make_stride", "make_tensor", "make_tensor_like", "mask", "max",
    "min", "mmad", "mul", "mutex", "mutex_guard", "mutex_lock", "mutex_unlock", "neg", "params",
    "pipe_barrier", "pipes", "print", "range", "range_constexpr", "recast_ptr", "runtime",
    "set_flag", "shift_left", "shift_right", "sqrt", "squeeze", "sub", "tile_view", "update_mask",
    "utils", "vec", "vector", "wait_flag", "where",
]  # fmt: skip
