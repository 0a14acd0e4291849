"""TileLang for Ascend, which scripts import as `tilelang`. See docs/tilelang.md."""

from types import SimpleNamespace

from . import language
from ._launch import JITKernel, PassConfigKey, compile, jit
from ._scalars import ceildiv as cdiv


def disable_cache() -> None:
    """Does nothing: Foothill's cache is named by content, so it is never stale."""


cache = SimpleNamespace(clear_cache=disable_cache)

__all__ = [
    "JITKernel",
    "PassConfigKey",
    "cache",
    "cdiv",
    "compile",
    "disable_cache",
    "jit",
    "language",
]
