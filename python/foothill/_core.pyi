from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

version: str
default_target: str

class InputError(Exception): ...

class Imported:
    def __init__(self, capsule: object) -> None: ...
    @property
    def writable(self) -> bool: ...
    def describe(self) -> tuple[int, int, tuple[int, int, int], list[int], list[int]]:
        """The address, the device type, the type's code, bits and lanes, the shape, the strides."""

class Program:
    def __init__(self, data: bytes, file: str) -> None: ...
    @staticmethod
    def is_file(data: bytes) -> bool: ...
    @property
    def name(self) -> str: ...
    @property
    def target(self) -> str: ...
    def parameters(self) -> list[tuple[str, str, list[int], bool, bool]]:
        """Of each: its name, type and shape, and whether it is a buffer and a pointer."""
    def kernels(self) -> dict[str, tuple[str, list[tuple[str, int]]]]:
        """By name: the kind of cores, and the files and lines that the work comes from."""
    def describe_argument(self, index: int) -> str: ...
    def assembly(self) -> str: ...

class Target:
    def __init__(self, name_or_path: str) -> None: ...
    name: str
    cube_cores: int
    vector_cores: int
    l2_bytes: int
    gm_bytes: int

class Options:
    values: bool
    check: bool
    timing: bool
    redundant_sync: bool
    seed: int
    threads: int
    max_instructions: int
    def set_schedule(self, name: str) -> None: ...

def describe_target(name_or_path: str) -> str: ...
def target_names() -> list[str]: ...
def run(
    program: Program,
    target: Target,
    arguments: Sequence[str | tuple[int, str, Sequence[int], bool]],
    grid: Sequence[int],
    options: Options,
    wants_trace: bool,
    page_source: tuple[str, bytes] | None,
) -> tuple[str, list[str], str, list[tuple[NDArray[np.uint8], str, list[int]]], bytes, bytes]:
    """The JSON report, the text of each finding, the summary, the results, the trace, the page."""
