"""Compiles Ascend NPU kernels and runs them on a model of the chip.

Importing this also lets `torch_npu`, `catlass.tla` and `tilelang` resolve to Foothill's own, unless
the real ones are installed.
"""

from foothill import _installation, vendor_names

__path__ += _installation.native_folders()

from foothill._core import version as __version__  # noqa: E402
from foothill.errors import (  # noqa: E402
    ArgumentError,
    CompileError,
    Error,
    FallbackWarning,
    KernelError,
    KernelWarning,
)
from foothill.kernel import Kernel, Parameter, Run, compile  # noqa: E402
from foothill.recording import Launches, record  # noqa: E402
from foothill.report import Finding, Location, Report, Verification  # noqa: E402
from foothill.settings import options, targets  # noqa: E402
from foothill.tuning import Sweep, sweep  # noqa: E402

__all__ = [
    "ArgumentError",
    "CompileError",
    "Error",
    "FallbackWarning",
    "Finding",
    "Kernel",
    "KernelError",
    "KernelWarning",
    "Launches",
    "Location",
    "Parameter",
    "Report",
    "Run",
    "Sweep",
    "Verification",
    "__version__",
    "compile",
    "options",
    "record",
    "sweep",
    "targets",
]

vendor_names.install()
