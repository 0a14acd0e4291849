"""Compiles a `@T.prim_func` as TileLang's settings ask, and launches it."""

import enum
import functools
import operator
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

import foothill
from foothill import _compiler, arrays, settings
from foothill.errors import ArgumentError, CompileError
from foothill.tla.errors import TlaCoreAPIError

from ._function import Parameter, PrimFunc
from ._scalars import Symbol, evaluated


class PassConfigKey(enum.StrEnum):
    NPUIR_ENABLE_AUTO_MULTI_BUFFER = "npuir.enable_auto_multi_buffer"
    NPUIR_DISABLE_HIVM_AUTO_INJECT_SYNC = "npuir.disable_hivm_auto_inject_sync"
    #: Has no effect: a tile takes memory only from its first use to its last.
    TL_ENABLE_PLAN_AND_UPDATE_BUFFER_ALLOCATION = "tl.enable_plan_and_update_buffer_allocation"


def _is_developer_mode() -> bool:
    mode = os.environ.get("TILELANG_ASCEND_MODE", "expert")
    return mode.lower().strip() not in ("expert", "exp", "e")


def _compiled(text: str, configs: Mapping[str, Any]) -> foothill.Kernel:
    rotates = bool(configs.get(PassConfigKey.NPUIR_ENABLE_AUTO_MULTI_BUFFER, True))
    if not configs.get(PassConfigKey.NPUIR_DISABLE_HIVM_AUTO_INJECT_SYNC):
        return foothill.compile(text, flags=[f"--multi-buffer={'on' if rotates else 'off'}"])
    flags = ["--disable-hivm-auto-inject-sync", f"--enable-auto-multi-buffer={int(rotates)}"]
    return foothill.compile(_compiler.with_vendor_flags(text, settings.current().target, flags))


class JITKernel:
    """Is called with the arguments that `out_idx` does not name, and returns those that it does."""

    def __init__(self, function: PrimFunc, out_idx: Any, configs: Mapping[str, Any]) -> None:
        count = len(function.parameters)
        positions = [out_idx] if isinstance(out_idx, int) else list(out_idx or ())
        if not all(-count <= i < count and function.parameters[i].shape for i in positions):
            raise CompileError(f"out_idx={out_idx} must name tensors among the {count} parameters")
        if unknown := [key for key in configs if key not in list(PassConfigKey)]:
            raise CompileError(f"pass_configs has {unknown}; it takes {', '.join(PassConfigKey)}")
        self._function = function
        self._outputs = [function.parameters[position] for position in positions]
        self._inputs = [p for p in function.parameters if all(p is not o for o in self._outputs)]
        self._traced = function.trace(_is_developer_mode())
        self.kernel = _compiled(self._traced.text, configs)

    def get_kernel_source(self) -> str:
        """The MLIR that the trace gave."""
        return self._traced.text

    def __call__(self, *arguments: Any) -> Any:
        __tracebackhide__ = True
        if len(arguments) != len(self._inputs):
            names = ", ".join(each.name for each in self._inputs)
            raise ArgumentError(
                f"{self._function.name}({names}) was given {len(arguments)} arguments"
            )
        given = {each.name: value for each, value in zip(self._inputs, arguments, strict=True)}
        try:
            symbols = self._symbols(given)
            example = next(filter(arrays.is_tensor, arguments), None)
            given |= {each.name: _new_tensor(each, symbols, example) for each in self._outputs}
            for each in self._function.parameters:
                _check_shape(each, given[each.name], symbols)
            blocks = evaluated(self._traced.blocks, symbols)
        except TlaCoreAPIError as error:
            raise ArgumentError(str(error)) from None
        values = [given[each.name] for each in self._function.parameters]
        if blocks != 0:
            self.kernel(*values, *(symbols[s] for s in self._function.extents), blocks=blocks)
        results = [given[each.name] for each in self._outputs]
        return results[0] if len(results) == 1 else results or None

    def _symbols(self, given: dict[str, Any]) -> dict[Symbol, int]:
        symbols: dict[Symbol, int] = {}
        for each in self._inputs:
            value = given[each.name]
            if each.shape is not None:
                for size, extent in zip(each.shape, arrays.view_of(value).shape, strict=False):
                    if isinstance(size, Symbol):
                        symbols.setdefault(size, extent)
            elif each.symbol is not None:
                if not hasattr(value, "__index__"):
                    raise ArgumentError(f"'{each.name}' must be an integer, not {value!r}")
                symbols[each.symbol] = operator.index(value)
        return symbols


def _extents(parameter: Parameter, symbols: Mapping[Symbol, int]) -> list[int]:
    return [int(evaluated(size, symbols)) for size in parameter.shape or ()]


def _check_shape(parameter: Parameter, value: Any, symbols: Mapping[Symbol, int]) -> None:
    if parameter.shape is not None:
        wanted, shape = _extents(parameter, symbols), list(arrays.view_of(value).shape)
        if shape != wanted:
            raise ArgumentError(f"'{parameter.name}' must have the shape {wanted}, not {shape}")


def _new_tensor(parameter: Parameter, symbols: Mapping[Symbol, int], example: Any) -> Any:
    """All bits are set, so a float that the kernel does not write shows as NaN."""
    shape, dtype = _extents(parameter, symbols), np.dtype(parameter.dtype.numpy)
    data = np.full(np.prod(shape, dtype=int) * dtype.itemsize, 255 * (dtype.kind != "b"), np.uint8)
    return arrays.tensor_like(example, data, str(arrays.dtype_named(dtype.name)), shape)


def compile(
    func: PrimFunc,
    out_idx: int | Sequence[int] | None = None,
    *,
    target: str = "npuir",
    pass_configs: Mapping[str, Any] | None = None,
) -> JITKernel:
    """`TILELANG_ASCEND_MODE` chooses the mode, and Foothill's default target the chip."""
    if not isinstance(func, PrimFunc):
        raise CompileError(f"expected a @T.prim_func, got a {type(func).__name__}")
    if target != "npuir":
        raise CompileError(f"the target is {target!r}; Foothill's TileLang has only 'npuir'")
    return JITKernel(func, out_idx, pass_configs or {})


def jit(factory: Callable[..., PrimFunc] | None = None, **options: Any) -> Callable[..., Any]:
    """Makes a function that returns a `@T.prim_func` return it compiled."""
    if factory is None:
        return functools.partial(jit, **options)
    return functools.wraps(factory)(lambda *a, **k: compile(factory(*a, **k), **options))
