"""`tla.arch`: layout tags, pipes, and what a core can ask about itself."""

from typing import Any

from .chip import AddressSpace, get_capacity_in_bytes
from .errors import misuse
from .layout import LayoutTag
from .numeric import Int32, Int64, Numeric
from .params import DcciTarget
from .pointer import Pointer, pointer_of
from .simt import lane_idx, sync_threads, thread_block_dim, thread_idx, warpsize
from .sync import Pipe, sub_block_idx
from .trace import current, effect, on_core

__all__ = [
    "get_capacity_in_bytes",
    "lane_idx",
    "sub_block_idx",
    "sync_threads",
    "thread_block_dim",
    "thread_idx",
    "warpsize",
]

RowMajor, ColumnMajor = LayoutTag.RowMajor, LayoutTag.ColumnMajor
VectorLayout, L0Clayout = LayoutTag.VectorLayout, LayoutTag.L0Clayout
zN, nZ, zZ, nN = LayoutTag.zN, LayoutTag.nZ, LayoutTag.zZ, LayoutTag.nN
zNUnAlign = LayoutTag.zNUnAlign

SCALAR, VECTOR, CUBE, FIX = Pipe.SCALAR, Pipe.VECTOR, Pipe.CUBE, Pipe.FIX
MTE1, MTE2, MTE3 = Pipe.MTE1, Pipe.MTE2, Pipe.MTE3

L1, UB = AddressSpace.l1, AddressSpace.ub
L0A, L0B, L0C = AddressSpace.l0a, AddressSpace.l0b, AddressSpace.l0c


def _ask(name: str) -> Numeric:
    return Int32(Int64(current(f"tla.arch.{name}").shared(f"hivm.hir.get_{name} -> i64", "i64")))


def block_idx() -> Numeric:
    return _ask("block_idx")


def block_num() -> Numeric:
    return _ask("block_num")


block_dim = block_num


def dcci_cachelines(target: Any = DcciTarget.ALL) -> None:
    """Writes back the scalar unit's cache, so that other pipes and cores can see its stores."""
    on_core("tla.arch.dcci_cachelines")
    kind = {DcciTarget.GM_L2: "out", DcciTarget.ST_ATOMIC: "atomic"}.get(target, "all")
    effect(f"hivm.hir.dcci(<all_cache_lines>, <{kind}>)")


def dcci_cacheline(address: Pointer) -> None:
    on_core("tla.arch.dcci_cacheline")
    if pointer_of(address, "tla.arch.dcci_cacheline").memspace.on_chip:
        raise misuse("tla.arch.dcci_cacheline needs a pointer into gm")
    effect(f"hivm.hir.dcci(<single_cache_line>, <out>, {address.view([(1, 1)]).typed})")
