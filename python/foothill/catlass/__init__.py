"""The package that scripts import as `catlass`: the DSL as `tla`, and its older spellings."""

import sys
from types import ModuleType

from foothill import tla
from foothill.tla import *  # noqa: F403


def initialize(device: int = 0) -> None:
    """The simulator needs no setting up."""


def finalize() -> None:
    """Nor does it hold anything between launches."""


fp16, bf16, fp32 = "f16", "bf16", "f32"

# The older modules each held a part of the same names.
_OLDER_MODULES: dict[str, ModuleType] = {"params": tla.params, "runtime": tla, "types": tla}
_OLDER_MODULES |= {"core_api": tla, "address_space": tla}
for _name, _module in _OLDER_MODULES.items():
    globals()[_name] = sys.modules[f"{__name__}.{_name}"] = _module
