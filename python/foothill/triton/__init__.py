"""A back end for the stock `triton` package, which finds it through an entry point.

This module is loaded in the middle of `import triton`, so it must not import Triton's language.
"""

import sys

from foothill import vendor_names

__all__ = ["activate"]


def activate() -> None:
    """Sends Triton's launches to the simulator, even on a machine that has a GPU."""
    import triton
    from triton.backends import Backend, backends

    from foothill.triton import compiler, driver

    backends.setdefault("npu", Backend(compiler.Compiler, driver.Driver))
    triton.runtime.driver.set_active(driver.Driver())
    _extend()


def _extend() -> None:
    from foothill.triton import _additions

    _additions.install()


# Triton imports this last.
if "triton.testing" not in sys.modules:
    vendor_names.after_import("triton.testing", _extend)
