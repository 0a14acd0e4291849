"""What PyTorch does for its own devices by name, or with an allocator that Python cannot give."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, UntypedStorage

from foothill.arrays import DLPACK_NPU
from foothill.torch_npu._memory import storage_on_cpu, storage_on_npu


def _restore_storage(storage: Any, location: str) -> UntypedStorage | None:
    return storage_on_npu(storage) if location.partition(":")[0] == "npu" else None


def apply() -> None:
    dlpack_device = Tensor.__dlpack_device__
    clone: Callable[[UntypedStorage], UntypedStorage] = UntypedStorage.clone

    def dlpack_device_of(tensor: Tensor) -> Any:
        return (DLPACK_NPU, 0) if tensor.device.type == "npu" else dlpack_device(tensor)

    def clone_of(storage: UntypedStorage) -> Any:
        if storage.device.type == "npu":
            return storage_on_npu(clone(storage_on_cpu(storage)))
        return clone(storage)

    setattr(Tensor, "__dlpack_device__", dlpack_device_of)  # noqa: B010
    setattr(UntypedStorage, "clone", clone_of)  # noqa: B010
    before_the_default = 15
    torch.serialization.register_package(before_the_default, lambda _: None, _restore_storage)
