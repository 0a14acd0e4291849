"""The same bytes as a tensor on the CPU and as one on the `npu` device."""

from typing import Any

import torch
from torch import Tensor, UntypedStorage

CPU_KERNEL = torch._C.DispatchKeySet(torch._C.DispatchKey.CPU)
"""Ops that only change how a tensor sees its storage can use the CPU's kernel on any device."""

_SET = torch.ops.aten.set_.source_Storage_storage_offset


def _alias(storage: UntypedStorage, device: str) -> Any:
    """It cannot grow, so its address holds for as long as `owner` lives."""
    alias: Any = torch._C._construct_storage_from_data_pointer(
        storage.data_ptr(), torch.device(device), storage.nbytes()
    )
    alias.owner = storage
    return alias


def storage_on_npu(host: UntypedStorage) -> UntypedStorage:
    storage: Any = _alias(host, "npu:0")
    storage.host = _alias(host, "cpu")
    result: UntypedStorage = storage
    return result


def storage_on_cpu(storage: UntypedStorage) -> UntypedStorage:
    # One that came through DLPack was not made here.
    host: UntypedStorage = storage.host if hasattr(storage, "host") else _alias(storage, "cpu")
    return host


def _laid_out_like(model: Tensor, tensor: Tensor, storage: UntypedStorage) -> Tensor:
    _SET.redispatch(
        CPU_KERNEL, tensor, storage, model.storage_offset(), model.shape, model.stride()
    )
    torch._C._set_conj(tensor, model.is_conj())
    torch._C._set_neg(tensor, model.is_neg())
    return tensor


def on_npu(host: Tensor) -> Tensor:
    return take_over(torch._C._acc.create_empty_tensor((0,), host.dtype), host)


def take_over(tensor: Tensor, host: Tensor) -> Tensor:
    """Makes an `npu` tensor the same as a CPU tensor."""
    return _laid_out_like(host, tensor, storage_on_npu(host.untyped_storage()))


def on_cpu(tensor: Tensor) -> Tensor:
    empty = torch.empty(0, dtype=tensor.dtype, device="cpu")
    return _laid_out_like(tensor, empty, storage_on_cpu(tensor.untyped_storage()))
