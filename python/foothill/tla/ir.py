"""The little IR that a trace builds: lines of MLIR text, nested in loops and branches."""

from __future__ import annotations

import enum
from collections.abc import Iterator
from dataclasses import dataclass, field

from .errors import Location


class Core(enum.StrEnum):
    CUBE = "cube"
    VECTOR = "vector"


@dataclass(eq=False)
class Value:
    """An SSA value. In an f-string it is its name, by which an op's operands are found again."""

    name: str
    type: str
    block: Block
    maker: Op | None = None
    slot: Slot | None = None
    #: What a loop turned out to carry unchanged.
    same_as: Value | None = None

    def __str__(self) -> str:
        return self.resolved.name

    @property
    def resolved(self) -> Value:
        return self.same_as.resolved if self.same_as else self

    @property
    def typed(self) -> str:
        return f"{self} : {self.type}"


@dataclass(eq=False)
class Slot:
    """One value that a loop carries or a branch returns."""

    #: The initial value and the next, or the values of the two arms.
    sources: list[Value]
    #: What stands for it in each block of a loop.
    arguments: list[Value]
    result: Value


@dataclass(eq=False)
class Block:
    parent: Block | None = None
    owner: Op | None = None
    ops: list[Op] = field(default_factory=list)
    is_open: bool = True

    @property
    def depth(self) -> int:
        return self.parent.depth + 1 if self.parent else 0

    def walk(self) -> Iterator[Op]:
        for op in self.ops:
            yield op
            for block in op.blocks:
                yield from block.walk()


class Kind(enum.Enum):
    #: Depends on its operands alone, so it is shared and stands as far out as they allow.
    SHARED = enum.auto()
    #: Stays where it was written, and is dropped if unused.
    VALUE = enum.auto()
    #: Always runs.
    EFFECT = enum.auto()
    FOR = enum.auto()
    WHILE = enum.auto()
    IF = enum.auto()
    #: A vector function, which is printed apart and called.
    FUNCTION = enum.auto()


@dataclass(eq=False)
class Op:
    kind: Kind
    location: Location
    #: The whole op, or the attributes of one that has blocks.
    text: str = ""
    #: For a loop or a branch, its bounds or its condition.
    operands: list[Value] = field(default_factory=list)
    #: For a loop, its counter.
    results: list[Value] = field(default_factory=list)
    #: The only core that can run it.
    core: Core | None = None
    #: What findings call the buffer that it makes.
    label: str = ""
    blocks: list[Block] = field(default_factory=list)
    slots: list[Slot] = field(default_factory=list)
    parent: Block | None = None

    @property
    def is_constant(self) -> bool:
        return self.text.startswith("arith.constant")
