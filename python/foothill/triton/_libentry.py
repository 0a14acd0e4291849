"""Triton-Ascend's `triton.runtime.libentry`. Its caches of launches are not needed here."""

from collections.abc import Callable
from typing import Any, TypeVar

from triton.runtime import autotune

Kernel = TypeVar("Kernel")


def libentry() -> Callable[[Kernel], Kernel]:
    return lambda kernel: kernel


def libtuner(*arguments: Any, **keywords: Any) -> Any:
    return autotune(*arguments, **keywords)
