"""The regions of a kernel: the cube core, the vector cores, and their vector functions."""

import contextlib
from collections.abc import Iterator
from typing import Any

from . import mutexes, simt
from .errors import misuse, user_location
from .ir import Core, Kind, Op
from .sync import Pipe
from .trace import current, on_core


@contextlib.contextmanager
def _region(core: Core) -> Iterator[None]:
    trace = current(f"tla.{core}()")
    if trace.core:
        raise misuse(f"tla.{core}() cannot be inside tla.{trace.core}()")
    trace.core = core
    trace.cores.add(core)
    yield
    trace.core = None


def cube() -> contextlib.AbstractContextManager[None]:
    return _region(Core.CUBE)


def vector() -> contextlib.AbstractContextManager[None]:
    """In a kernel that also has a cube region, both vector cores of each block run this."""
    return _region(Core.VECTOR)


@contextlib.contextmanager
def _registers() -> Iterator[None]:
    trace = current()
    function = Op(Kind.FUNCTION, user_location())
    trace.open(function)
    yield
    trace.close()
    trace.add(function)


@contextlib.contextmanager
def func(*, mode: str = "simd", thread_block_dim: Any = None) -> Iterator[None]:
    """One instruction of the vector pipe: code on registers, or with "simt" that of each thread."""
    on_core("tla.vec.func()", Core.VECTOR)
    if mode not in ("simd", "simt"):
        raise misuse(f'the mode of tla.vec.func must be "simd" or "simt", not {mode!r}')
    if (mode == "simt") != (thread_block_dim is not None):
        raise misuse('thread_block_dim is required with mode="simt", and only there')
    trace = current()
    trace.touched = []
    with mutexes.instruction(Pipe.VECTOR, trace.touched):
        trace.mode = mode
        with _registers() if mode == "simd" else simt.threads(thread_block_dim):
            yield
        trace.mode = None


class vec:
    """The namespace of `tla.vec.func`."""

    func = staticmethod(func)
