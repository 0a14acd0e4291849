"""`torch.npu`. There is one device, and a launch has finished when it returns."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from types import SimpleNamespace
from typing import Any

import torch

from foothill import recording, settings

Device = torch.device | str | int | None


def _require_ours(device: Device) -> None:
    if device is None or device in (0, -1):
        return
    named = torch.device("npu", device) if isinstance(device, int) else torch.device(device)
    if named.type != "npu" or named.index not in (None, 0):
        raise RuntimeError(f"there is no device {named}: Foothill has npu:0 alone")


def is_available() -> bool:
    return True


def is_initialized() -> bool:
    return True


def is_bf16_supported() -> bool:
    return True


def _is_in_bad_fork() -> bool:
    return False


def init() -> None:
    """There is nothing to prepare."""


def empty_cache() -> None:
    """Memory is freed with its tensor."""


def device_count() -> int:
    return 1


def current_device() -> int:
    return 0


def set_device(device: Device) -> None:
    _require_ours(device)


utils = SimpleNamespace(set_device=set_device)
matmul = SimpleNamespace(allow_hf32=False)
"""Eager products keep all of their precision, even where they are allowed not to."""


def synchronize(device: Device = None) -> None:
    _require_ours(device)


class device:
    def __init__(self, device: Device) -> None:
        _require_ours(device)
        self.idx = 0

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        pass


@dataclass(frozen=True)
class DeviceProperties:
    name: str
    total_memory: int
    cube_core_num: int
    vector_core_num: int
    L2_cache_size: int


def get_device_properties(device: Device = None) -> DeviceProperties:
    _require_ours(device)
    chip = settings.current_chip()
    return DeviceProperties(
        chip.name, chip.gm_bytes, chip.cube_cores, chip.vector_cores, chip.l2_bytes
    )


def get_device_name(device: Device = None) -> str:
    return get_device_properties(device).name


def manual_seed(seed: int) -> None:
    """The device draws from the CPU's generator."""
    torch.default_generator.manual_seed(seed)


manual_seed_all = manual_seed


def get_rng_state(device: Device = None) -> torch.Tensor:
    return torch.get_rng_state()


def set_rng_state(state: torch.Tensor, device: Device = None) -> None:
    torch.set_rng_state(state)


class Event:
    """Reads the simulated clock, which only launches advance."""

    def __init__(self, enable_timing: bool = False, **flags: bool) -> None:
        self._time_us: float | None = None

    def record(self, stream: "Stream | None" = None) -> None:
        self._time_us = recording.simulated_time_us()

    def wait(self, stream: "Stream | None" = None) -> None:
        pass

    def synchronize(self) -> None:
        pass

    def query(self) -> bool:
        return True

    def elapsed_time(self, end: "Event") -> float:
        """In simulated milliseconds."""
        if self._time_us is None or end._time_us is None:
            raise RuntimeError("Both events must be recorded before calculating elapsed time.")
        return (end._time_us - self._time_us) / 1000


class Stream:
    _numbers = count()

    def __init__(self, device: Device = None, priority: int = 0, **flags: Any) -> None:
        _require_ours(device)
        self.npu_stream = self.stream_id = next(self._numbers)

    @property
    def device(self) -> torch.device:
        return torch.device("npu", 0)

    def synchronize(self) -> None:
        pass

    def query(self) -> bool:
        return True

    def wait_event(self, event: Event) -> None:
        pass

    def wait_stream(self, stream: "Stream") -> None:
        pass

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record(self)
        return event


_default_stream = _current_stream = Stream()


def default_stream(device: Device = None) -> Stream:
    return _default_stream


def current_stream(device: Device = None) -> Stream:
    return _current_stream


def set_stream(stream: Stream) -> None:
    global _current_stream
    _current_stream = stream


@contextmanager
def stream(stream: Stream | None) -> Iterator[None]:
    previous = _current_stream
    set_stream(stream or previous)
    try:
        yield
    finally:
        set_stream(previous)
