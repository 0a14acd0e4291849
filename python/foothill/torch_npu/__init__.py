"""A stand-in for `torch_npu`: it gives PyTorch an `npu` device whose memory is the host's.

Kernels that are launched on its tensors run on the simulator. PyTorch's own eager ops run on the
CPU, and take no simulated time.
"""

import sys
from typing import Any

import torch
from torch.utils import backend_registration

from foothill.torch_npu import _operators, _patches, npu
from foothill.torch_npu._attention import npu_fusion_attention

__all__ = ["npu", "npu_fusion_attention"]
__version__ = f"{torch.__version__.partition('+')[0]}+foothill"

if (_taken := torch._C._get_privateuse1_backend_name()) != "privateuseone":
    raise ImportError(f"PyTorch has room for one extension device, and '{_taken}' has taken it")
if not hasattr(backend_registration, "_setup_privateuseone_for_python_backend"):
    raise ImportError(f"Foothill's torch_npu needs PyTorch 2.10 or later, not {torch.__version__}")

backend_registration._setup_privateuseone_for_python_backend("npu", backend_module=npu)
sys.modules["torch.npu"] = npu
_LIBRARIES = _operators.register()
_patches.apply()


def __getattr__(name: str) -> Any:
    raise AttributeError(f"torch_npu.{name} is not in Foothill's stand-in for torch_npu")
