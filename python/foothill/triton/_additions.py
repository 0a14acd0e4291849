"""What Triton-Ascend has and stock Triton lacks, under the names that kernels import."""

import functools
import sys
from types import ModuleType
from typing import Any

import triton.language as tl
import triton.language.extra
import triton.runtime
from triton import testing
from triton.compiler import ASTSource

from foothill.triton import _kernels, _language, _libentry, _timing, cann
from foothill.triton.compiler import Options
from foothill.triton.driver import Driver


def _add_module(parent: ModuleType, name: str, module: ModuleType) -> None:
    sys.modules[f"{parent.__name__}.{name}"] = module
    setattr(parent, name, module)


@functools.cache
def install() -> None:
    """Changes nothing for other back ends, nor in a Triton that has Ascend's modules itself."""
    if not hasattr(tl.extra, "cann"):
        _add_module(tl.extra, "cann", cann)
        _add_module(tl.extra, "kernels", _kernels)
        _add_module(triton.runtime, "libentry", _libentry)
        for name in ("extension", "libdevice"):
            sys.modules[f"triton.language.extra.cann.{name}"] = getattr(cann, name)
        tl.math.tanh = cann.libdevice.tanh

    make_ir, do_bench = ASTSource.make_ir, testing.do_bench

    @functools.wraps(make_ir)
    def make_ir_for_any(source: ASTSource, target: Any, options: Any, *rest: Any) -> Any:
        if not isinstance(options, Options):
            return make_ir(source, target, options, *rest)
        with _language.ascend_rules():
            return make_ir(source, target, options, *rest)

    @functools.wraps(do_bench)
    def do_bench_for_any(*arguments: Any, **keywords: Any) -> Any:
        is_ours = isinstance(triton.runtime.driver.active, Driver)
        return (_timing.do_bench if is_ours else do_bench)(*arguments, **keywords)

    ASTSource.make_ir = make_ir_for_any
    testing.do_bench = do_bench_for_any
