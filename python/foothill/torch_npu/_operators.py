"""PyTorch's ops on the `npu` device: the CPU's kernels, on the same bytes."""

import math
from collections.abc import Callable
from functools import partial
from numbers import Number
from typing import Any

import torch
from torch import Tensor
from torch._ops import OpOverload

from foothill.torch_npu._memory import CPU_KERNEL, on_cpu, on_npu, storage_on_npu, take_over

aten = torch.ops.aten

# PyTorch builds these from other ops or from hooks of a native back end, unless they have a kernel.
_WHOLE = (
    aten.empty.memory_format,
    aten.empty_strided.default,
    aten.convolution.default,
    aten._convolution.default,
    aten.convolution_backward.default,
    aten.native_layer_norm.default,
    aten.native_group_norm.default,
)
# The ops that take tensors of both devices on a real one too.
_MIXING = {"index", "index_put", "index_put_", "_index_put_impl_", "copy_", "_ctc_loss"}


def _map(function: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, list | tuple):
        return type(value)([_map(function, item) for item in value])
    return function(value)


def _require_the_device(device: torch.device) -> None:
    if device.index not in (None, 0):
        raise RuntimeError(f"there is no device {device}: Foothill has npu:0 alone")


def _run_on_cpu(op: OpOverload, *args: Any, **kwargs: Any) -> Any:
    if op.is_view:
        return op.redispatch(CPU_KERNEL, *args, **kwargs)
    aliases: dict[int, tuple[Tensor, Tensor]] = {}

    def to_cpu(value: Any) -> Any:
        if isinstance(value, torch.device) and value.type == "npu":
            _require_the_device(value)
            return torch.device("cpu")
        if not isinstance(value, Tensor):
            return value
        if value.device.type != "npu":
            if value.dim() > 0 and op.overloadpacket.__name__ not in _MIXING:
                raise RuntimeError(
                    "Expected all tensors to be on the same device, but found at least two "
                    f"devices, npu:0 and {value.device}, in {op}"
                )
            return value
        if id(value) not in aliases:
            # An empty output must be able to grow.
            grows = op._schema.is_mutable and value.numel() == 0
            host = torch.empty(value.shape, dtype=value.dtype, device="cpu") if grows else None
            aliases[id(value)] = value, on_cpu(value) if host is None else host
        return aliases[id(value)][1]

    # A number that PyTorch had wrapped as a tensor arrives bare, which few overloads accept.
    has_bare_number = any(
        isinstance(value, Number) and isinstance(parameter.type, torch.TensorType)
        for parameter, value in zip(op._schema.arguments, args, strict=False)
    )
    call = op.overloadpacket if has_bare_number else op
    result = call(*_map(to_cpu, args), **{key: _map(to_cpu, item) for key, item in kwargs.items()})
    if op._schema.is_mutable:
        for tensor, host in aliases.values():
            _follow(tensor, host)
    originals = {id(host): tensor for tensor, host in aliases.values()}

    def to_npu(value: Any) -> Any:
        if not isinstance(value, Tensor):
            return value
        return originals[id(value)] if id(value) in originals else on_npu(value)

    return _map(to_npu, result)


def _follow(tensor: Tensor, host: Tensor) -> None:
    """An op may have resized its output."""
    if host.shape == tensor.shape and host.stride() == tensor.stride():
        return
    if tensor.numel() == 0:
        take_over(tensor, host)
    else:
        aten.as_strided_.default.redispatch(
            CPU_KERNEL, tensor, host.shape, host.stride(), host.storage_offset()
        )


def _copy(source: Tensor, destination: Tensor, non_blocking: bool = False) -> Tensor:
    host, other = (on_cpu(t) if t.device.type == "npu" else t for t in (destination, source))
    with torch.no_grad():
        host.copy_(other)
    return destination


def _fill(tensor: Tensor, value: Any) -> Tensor:
    """Unlike the CPU, the device takes a number that an integer cannot hold, and converts it."""
    is_integer = not (
        tensor.is_floating_point() or tensor.is_complex() or tensor.dtype == torch.bool
    )
    if is_integer and not isinstance(value, complex):
        if isinstance(value, float):
            limits = torch.iinfo(tensor.dtype)
            value = 0 if math.isnan(value) else int(min(max(value, limits.min), limits.max))
        else:
            value = torch.tensor((value + 2**63) % 2**64 - 2**63).to(tensor.dtype).item()
    _run_on_cpu(aten.fill_.Scalar, tensor, value)
    return tensor


def _floor_divide(x: Any, y: Any) -> Any:
    """The device also divides bools."""
    if all(getattr(each, "dtype", None) == torch.bool for each in (x, y)):
        return _floor_divide(x.byte(), y.byte()).bool()
    return _run_on_cpu(aten.floor_divide.default, x, y)


def _draw(op: OpOverload, tensor: Tensor, *parameters: float, generator: Any = None) -> Tensor:
    """For integers, the device draws floats and converts them."""
    if tensor.is_floating_point() or tensor.is_complex():
        _run_on_cpu(op, tensor, *parameters, generator=generator)
        return tensor
    floats = torch.empty(tensor.shape, device="cpu")
    return _copy(op(floats, *parameters, generator=generator), tensor)


def _is_close(x: Tensor, y: Tensor, *tolerances: Any) -> Any:
    """The device has no doubles, so a tensor that was made one still compares with floats."""
    if {x.dtype, y.dtype} == {torch.float32, torch.float64}:
        x, y = x.double(), y.double()
    return _run_on_cpu(aten.isclose.default, x, y, *tolerances)


def _resize(tensor: Tensor, size: list[int], *, memory_format: Any = None) -> Tensor:
    if list(tensor.shape) == list(size) and memory_format is None:
        return tensor
    layout = torch.empty(size, dtype=tensor.dtype, device="meta", memory_format=memory_format)
    storage = tensor.untyped_storage()
    needed = (tensor.storage_offset() + layout.numel()) * tensor.element_size()
    if needed > storage.nbytes():
        old, storage = storage, storage_on_npu(torch.UntypedStorage(needed, device="cpu"))
        if old.nbytes():
            _bytes_of(storage)[: old.nbytes()].copy_(_bytes_of(old))
    return _set(tensor, storage, tensor.storage_offset(), size, layout.stride())


def _bytes_of(storage: torch.UntypedStorage) -> Tensor:
    return _set(torch._C._acc.create_empty_tensor((0,), torch.uint8), storage)


def _set(tensor: Tensor, storage: torch.UntypedStorage, *layout: Any) -> Tensor:
    layout = layout or (0, [storage.nbytes() // tensor.element_size()], [1])
    aten.set_.source_Storage_storage_offset.redispatch(CPU_KERNEL, tensor, storage, *layout)
    return tensor


def _set_to_tensor(tensor: Tensor, source: Tensor) -> Tensor:
    return _set(
        tensor, source.untyped_storage(), source.storage_offset(), source.shape, source.stride()
    )


def register() -> list[torch.library.Library]:
    """The kernels last for as long as the libraries do."""
    everything = torch.library.Library("_", "IMPL")
    everything.fallback(_run_on_cpu, "PrivateUse1")
    library = torch.library.Library("aten", "IMPL", "PrivateUse1")
    for op in _WHOLE:
        library.impl(op, partial(_run_on_cpu, op))
    library.impl("_copy_from", _copy)
    # PyTorch resolves a lazy conjugate or negation by a copy, so the copy must see it as it is.
    lazy = torch.library.Library("aten", "IMPL")
    for key in ("Conjugate", "Negative"):
        lazy.impl("_copy_from", torch.library.fallthrough_kernel, key)
    library.impl("fill_.Scalar", _fill)
    library.impl("floor_divide", _floor_divide)
    library.impl("isclose", _is_close)
    for op in (aten.uniform_.default, aten.normal_.default):
        library.impl(op, partial(_draw, op))
    library.impl("resize_", _resize)
    library.impl("set_", lambda tensor: take_over(tensor, torch.empty(0, device="cpu")))
    library.impl("set_.source_Storage", _set)
    library.impl("set_.source_Storage_storage_offset", _set)
    library.impl("set_.source_Tensor", _set_to_tensor)
    library.impl("record_stream", lambda tensor, stream: None)
    return [everything, library, lazy]
