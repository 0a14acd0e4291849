"""Launches Triton's kernels on the simulator."""

import dataclasses
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from triton.backends import driver as base
from triton.backends.compiler import GPUTarget

import foothill
from foothill import arrays, settings
from foothill.triton import _timing


class _Function:
    """A kernel, compiled for each target that it meets."""

    def __init__(self, job: dict[str, Any]) -> None:
        self._job = job
        self._kernels: dict[str | None, foothill.Kernel] = {}

    def for_current_target(self) -> foothill.Kernel:
        from foothill.triton.errors import TileOverflow

        target = settings.current().target
        if target not in self._kernels:
            try:
                self._kernels[target] = foothill.compile(**self._job)
            except foothill.CompileError as error:
                if re.search(r"error: \w+ overflow in @", str(error)):
                    raise TileOverflow(str(error)) from None
                raise
        return self._kernels[target]


def _passed(types: Sequence[Any], values: Sequence[Any]) -> Iterator[Any]:
    """The arguments that are not compiled in, with tuples taken apart."""
    for kind, value in zip(types, values, strict=True):
        if isinstance(kind, tuple):
            yield from _passed(kind, value)
        elif kind != "constexpr":
            yield value


def _bind(index: int, parameter: foothill.Parameter, value: Any) -> Any:
    if parameter.kind == "scalar":
        if parameter.dtype == "i1":
            return bool(value)
        bits = int(parameter.dtype[1:]) if parameter.dtype.startswith("i") else 0
        is_unsigned_only = bits and 1 << (bits - 1) <= value < 1 << bits
        return value - (1 << bits) if is_unsigned_only else value
    tensor = getattr(value, "base", value) if hasattr(value, "data_ptr") else value
    view = arrays.view_of(tensor)
    if not view.on_npu:
        raise foothill.ArgumentError(
            f"Pointer argument (at {index}) cannot be accessed from Triton (cpu tensor?)"
        )
    # A pointer may reach all that follows it in its storage.
    storage = tensor.untyped_storage()
    room = storage.data_ptr() + storage.nbytes() - view.address if view.address else 0
    view = dataclasses.replace(view, dtype=parameter.dtype)
    return dataclasses.replace(view, shape=(room // view.itemsize,), strides=(1,))


class _Launcher:
    def __init__(self, source: Any, metadata: object) -> None:
        self._types = list(source.signature.values())

    def __call__(
        self,
        x: int,
        y: int,
        z: int,
        stream: object,
        function: _Function,
        packed_metadata: object,
        launch_metadata: object,
        on_entry: Any,
        on_exit: Any,
        *values: Any,
    ) -> None:
        __tracebackhide__ = True
        kernel = function.for_current_target()
        pairs = zip(kernel.parameters, _passed(self._types, values), strict=True)
        arguments = [_bind(index, *pair) for index, pair in enumerate(pairs)]
        if on_entry:
            on_entry(launch_metadata)
        if x * y * z != 0:
            kernel.run(*arguments, blocks=(x, y, z))
        if on_exit:
            on_exit(launch_metadata)


class _Utilities:
    def load_binary(
        self, name: str, binary: bytes, shared: int, device: int
    ) -> tuple[str, _Function, int, int, int]:
        function = _Function(json.loads(binary))
        function.for_current_target()
        registers, spills, most_threads = 0, 0, 1 << 30
        return name, function, registers, spills, most_threads

    def get_device_properties(self, device: object = None) -> dict[str, int]:
        chip = settings.current_chip()
        return {
            "max_shared_mem": 1,
            "num_aicore": chip.cube_cores,
            "num_vectorcore": chip.vector_cores,
            "multiprocessor_count": chip.vector_cores,
        }

    def get_arch(self) -> str:
        return settings.current_chip().name

    def get_aicore_num(self) -> int:
        return settings.current_chip().cube_cores

    def get_aivector_core_num(self) -> int:
        return settings.current_chip().vector_cores


class Driver(base.DriverBase):
    utils = _Utilities()
    launcher_cls = _Launcher

    @classmethod
    def is_active(cls) -> bool:
        """Real hardware comes first; `foothill.triton.activate` overrules it."""
        from triton.backends import backends

        return not any(
            other.driver is not cls and other.driver.is_active() for other in backends.values()
        )

    def map_python_to_cpp_type(self, ty: str) -> str:
        raise NotImplementedError("Foothill generates no C++ launcher")

    def get_current_target(self) -> GPUTarget:
        return GPUTarget("npu", settings.current_chip().name, 1)

    def get_active_torch_device(self) -> Any:
        import torch

        import foothill.torch_npu  # noqa: F401

        return torch.device("npu", 0)

    def get_device_interface(self) -> Any:
        from foothill.torch_npu import npu

        return npu

    def get_benchmarker(self) -> Any:
        return _timing.time_configuration

    def get_current_device(self) -> int:
        return 0

    def get_current_stream(self, device: object = None) -> int:
        return 0
