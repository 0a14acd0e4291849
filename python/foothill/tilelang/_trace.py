"""The state of the kernel that is being traced. Scalars and control flow are the TLA DSL's."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from foothill.errors import CompileError
from foothill.tla.errors import misuse, user_location
from foothill.tla.ir import Value
from foothill.tla.numeric import Index, Numeric
from foothill.tla.trace import Trace, current, is_tracing

if TYPE_CHECKING:
    from ._buffers import Buffer
    from ._lanes import Lanes
    from ._scalars import Symbol


class NotVector(Exception):
    """Says why the body of a `T.Parallel` must be traced again, as scalar loops."""


@dataclass
class TileTrace(Trace):
    #: Developer mode, in which a tile is a tensor that the compiler places.
    on_tensors: bool = False
    tiles: list[Buffer] = field(default_factory=list)
    symbols: dict[Symbol, Numeric] = field(default_factory=dict)
    #: Where each scalar was loaded from, as `A[i, j]` also names the corner of a region.
    corners: dict[Value, tuple[Buffer, list[Index]]] = field(default_factory=dict)
    blocks: Any = None
    #: What `T.rs` has chosen.
    pipe: str | None = None
    lanes: Lanes | None = None

    def tensors(self) -> list[Buffer]:
        """The tiles in scope whose values must pass through control flow."""
        return [tile for tile in self.tiles if self.on_tensors and tile.value.block.is_open]


def active() -> TileTrace:
    trace = current() if is_tracing() else None
    if not isinstance(trace, TileTrace):
        raise CompileError(f"{user_location()}: this can only be used in a @T.prim_func")
    return trace


def statement(what: str) -> TileTrace:
    """Precedes whatever is more than arithmetic on elements."""
    trace = active()
    if trace.lanes:
        raise NotVector(f"it holds {what}")
    if trace.blocks is None:
        raise misuse(f"{what} must be inside T.Kernel")
    return trace
