"""A `@T.prim_func`: its parameters, and the HIVM that a trace of it gives."""

import inspect
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from foothill.errors import CompileError
from foothill.tla.errors import Location, TlaCoreAPIError, misuse
from foothill.tla.ir import Core, Value
from foothill.tla.numeric import DType, Int32, Numeric
from foothill.tla.printer import Printer, place
from foothill.tla.trace import tracing

from . import _scalars as scalars
from ._buffers import Buffer, memref_type, shape_of
from ._scalars import Symbol
from ._script import Script
from ._trace import TileTrace


class Tensor:
    """The annotation of a parameter in GM."""

    def __init__(self, shape: Any, dtype: Any = "float32") -> None:
        self.shape, self.dtype = shape_of(shape), dtype

    def __class_getitem__(cls, key: Any) -> "Tensor":
        return cls(*key)


@dataclass(frozen=True)
class Parameter:
    name: str
    dtype: DType
    #: None for a scalar.
    shape: list[Any] | None = None
    #: Stands for an int32, on which the number of blocks may depend.
    symbol: Symbol | None = None


@dataclass(frozen=True)
class Traced:
    text: str
    #: An integer, or a `Symbolic`.
    blocks: Any


# TileLang's calling convention: these come first, and the grid's sizes and positions last.
_SUPPLIED = [
    f"%{role}: {type} {{hacc.arg_type = #hacc.arg_type<{role}>}}"
    for role, type in [
        ("ffts_base_address", "i64"),
        ("sync_block_lock", "memref<?xi8>"),
        ("workspace", "memref<?xi8>"),
    ]
]
_GRID = [f"%{what}_{axis}: i32" for what in ("size", "position") for axis in "xyz"]
_ATTRIBUTES = (
    "SyncBlockLockArgIdx = 0, WorkspaceArgIdx = 1, hacc.entry, "
    "hacc.function_kind = #hacc.function_kind<DEVICE>"
)


class PrimFunc:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.script, self.name = Script(function), function.__name__
        self.location = Location(self.script.file, self.script.definition.lineno)
        # Annotations that are still strings may name any variable of the function around.
        names = function.__globals__ | sys._getframe(1).f_locals
        kinds = {
            name: eval(kind, names) if type(kind) is str else kind
            for name, kind in function.__annotations__.items()
        }
        try:
            self.parameters = [
                self._parameter(name, kinds.get(name))
                for name in inspect.signature(function).parameters
            ]
        except TlaCoreAPIError as error:
            raise CompileError(str(error)) from None
        extents = (size for each in self.parameters for size in each.shape or ())
        #: Follow the parameters, as arguments of their own.
        self.extents = list(dict.fromkeys(size for size in extents if isinstance(size, Symbol)))

    def _parameter(self, name: str, kind: Any) -> Parameter:
        if isinstance(kind, Tensor):
            return Parameter(name, scalars.dtype_of(kind.dtype), kind.shape)
        if not isinstance(kind, scalars.TypeName):
            raise misuse(f"'{name}' must be a T.Tensor, or a scalar such as T.int32", self.location)
        dtype = scalars.dtype_of(kind)
        return Parameter(name, dtype, symbol=Symbol(name) if dtype is Int32 else None)

    def trace(self, on_tensors: bool) -> Traced:
        trace = TileTrace(on_tensors=on_tensors)
        try:
            with tracing(trace):
                signature, arguments = self._bind(trace)
                self.script.run(arguments)
            if trace.blocks is None:
                raise misuse(f"'{self.name}' has no T.Kernel", self.location)
            return Traced("\n".join(self._lines(trace, signature)) + "\n", trace.blocks)
        except TlaCoreAPIError as error:
            raise CompileError(str(error)).with_traceback(error.__traceback__) from None

    def _bind(self, trace: TileTrace) -> tuple[list[tuple[str, Value]], dict[str, Any]]:
        def new(dtype: DType) -> Numeric:
            return dtype(trace.new_value(dtype.mlir, trace.entry))

        trace.symbols = {symbol: new(scalars.dtype_of(symbol.dtype)) for symbol in self.extents}
        signature, arguments = [], dict[str, Any]()
        for each in self.parameters:
            if each.shape is None:
                number = new(each.dtype)
                value, arguments[each.name] = number.ir(), number
                if each.symbol is not None:
                    trace.symbols[each.symbol], arguments[each.name] = number, each.symbol
            else:
                extents = [scalars.index(size) for size in each.shape]
                value = trace.new_value(memref_type(extents, each.dtype, "gm"), trace.entry)
                arguments[each.name] = Buffer(value, extents, each.dtype, "gm")
                arguments[each.name].call(each.name)
            signature.append((each.name, value))
        return signature + [(s.name, trace.symbols[s].ir()) for s in self.extents], arguments

    def _lines(self, trace: TileTrace, signature: list[tuple[str, Value]]) -> Iterator[str]:
        """A function for each core that has a scope. With no scopes, the compiler assigns cores."""
        name = re.sub(r"\W", "_", self.name, flags=re.ASCII)
        own = [f"{value.typed} {place(self.location, label)}" for label, value in signature]
        for core in sorted(trace.cores) or [Core.VECTOR]:
            kind = "AIC" if core is Core.CUBE else "AIV"
            suffix, attributes = "", _ATTRIBUTES
            if len(trace.cores) > 1:
                suffix = f"_mix_{kind.lower()}"
                attributes += (
                    f", hivm.func_core_type = #hivm.func_core_type<{kind}>, hivm.part_of_mix"
                )
            parameters = ", ".join(_SUPPLIED + own + _GRID)
            yield f"func.func @{name}{suffix}({parameters}) attributes {{{attributes}}} {{"
            yield from Printer(trace, name, core).block(trace.entry)
            yield f"  return {place(self.location)}"
            yield f"}} {place(self.location)}"
