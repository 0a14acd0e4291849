"""The `T` of TileLang's kernels. docs/tilelang.md lists the subset."""

# What is imported here is exported.
# ruff: noqa: F401

import builtins
import functools
import operator
from typing import Any

from foothill.tla.errors import user_location

from . import _scalars, _vector
from ._buffers import allocate
from ._control import (
    Kernel,
    Parallel,
    Pipelined,
    Scope,
    block_barrier,
    grid,
    pipe_barrier,
    rs,
    serial,
    set_flag,
    subblock_barrier,
    sync_block_set,
    sync_block_wait,
    wait_flag,
)
from ._function import PrimFunc as prim_func
from ._function import Tensor
from ._scalars import Symbol as symbolic
from ._scalars import cast, ceildiv, clamp, infinity, sigmoid
from ._scalars import maximum as max
from ._scalars import minimum as min
from ._scalars import select as if_then_else
from ._script import macro
from ._transfers import atomic_add, copy, gemm, load_nd2nz, store_fixpipe
from ._vector import (
    arange,
    clear,
    cumsum,
    fill,
    flip,
    reduce,
    transpose,
    vbrc,
    vcast,
    vclamp,
    vcmp,
    vexp2,
    vlog2,
    vselect,
)

Buffer, dynamic, unroll, atomic_addx4 = Tensor, symbolic, serial, atomic_add

alloc_ub = functools.partial(allocate, "ub")
alloc_L1 = functools.partial(allocate, "cbuf")
alloc_L0C = functools.partial(allocate, "cc")
alloc_shared = alloc_fragment = alloc_local = functools.partial(allocate, "")


def Cast(dtype: Any, value: Any) -> Any:
    return cast(value, dtype)


def abs(value: Any) -> Any:
    return builtins.abs(_scalars.scalar(value))


_FUNCTIONS = {
    name: _scalars.function_of_floats(name)
    for name in "exp exp2 log log2 sqrt rsqrt sin cos tanh erf floor ceil".split()  # noqa: SIM905
}
_UNARY = {
    name: _FUNCTIONS[name] for name in ("exp", "sqrt", "rsqrt", "sin", "cos", "tanh", "erf")
} | {
    "ln": _FUNCTIONS["log"],
    "abs": abs,
    "not": _vector.invert,
    "rec": lambda x: 1 / x,
    "relu": lambda x: max(x, 0),
    "sigmoid": sigmoid,
}
_BINARY = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": _vector.divide,
    "pow": _vector.power,
    "max": max,
    "min": min,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shl": operator.lshift,
}
_REDUCTIONS = ("sum", "max", "min", "abssum", "absmax")

globals().update(
    _FUNCTIONS
    | {name: _scalars.TypeName(name) for name in _scalars.DTYPES}
    | {f"v{name}": _vector.elementwise(function, 1) for name, function in _UNARY.items()}
    | {f"v{name}": _vector.elementwise(function, 2) for name, function in _BINARY.items()}
    | {f"reduce_{mode}": _vector.reduction(mode) for mode in _REDUCTIONS}
)


def __getattr__(name: str) -> Any:
    """Each op also has an older name, such as `npuir_add` for `vadd`."""
    if name.startswith("npuir_"):
        plain = name.removeprefix("npuir_").replace("dot", "gemm")
        if op := globals().get(f"v{plain}") or globals().get(plain):
            return op
    raise AttributeError(f"{user_location()}: T.{name} is not in Foothill's subset of TileLang")
