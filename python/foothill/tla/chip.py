"""The target that kernels are compiled for, and its memories."""

import enum
import functools
import tomllib
from typing import Any

from foothill import _core, settings

from .errors import misuse

DEFAULT_TARGET = "Ascend950PR_9589"
BLOCK_BYTES = 32
REGISTER_BYTES = 256
#: The part of UB that the vendor's compiler keeps, and that a target's figure leaves out.
RESERVED_UB_BYTES = 8 * 1024


class AddressSpace(enum.IntEnum):
    generic = 0
    gm = 1
    l1 = 2
    l0a = 3
    l0b = 4
    l0c = 5
    ub = 6

    def __str__(self) -> str:
        return self.name

    def __format__(self, format_spec: str) -> str:
        return format(self.name, format_spec)

    @property
    def mlir(self) -> str:
        names = {"generic": "gm", "l1": "cbuf", "l0a": "ca", "l0b": "cb", "l0c": "cc"}
        return f"#hivm.address_space<{names.get(self.name, self.name)}>"

    @property
    def on_chip(self) -> bool:
        return self > AddressSpace.gm


def space_of(space: object) -> AddressSpace:
    if isinstance(space, str) and space in AddressSpace.__members__:
        return AddressSpace[space]
    if not isinstance(space, AddressSpace):
        raise misuse(f"expected a tla.AddressSpace, got {space!r}")
    return space


_parsed = functools.cache(tomllib.loads)


def _description(name: str) -> dict[str, Any]:
    return _parsed(_core.describe_target(name))


def target() -> str:
    """The one that `foothill.options` names, if it has vector registers as the Ascend 950 does."""
    chosen = settings.current().target
    return chosen if chosen and _description(chosen).get("register_based") else DEFAULT_TARGET


def usable_bytes(space: AddressSpace) -> int:
    if not space.on_chip:
        raise misuse(f"expected a memory on the chip (l1, l0a, l0b, l0c or ub), got {space}")
    return int(_description(target())["memory"][space.name.upper()]["kib"] * 1024)


def get_capacity_in_bytes(mem_scope: AddressSpace) -> int:
    """For UB this counts the reserved part, which a kernel cannot allocate."""
    space = space_of(mem_scope)
    return usable_bytes(space) + (RESERVED_UB_BYTES if space is AddressSpace.ub else 0)


def get_aicore_num(device: int = 0) -> int:
    return _core.Target(target()).cube_cores


def get_vector_core_num(device: int = 0) -> int:
    return _core.Target(target()).vector_cores
