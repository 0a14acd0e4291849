"""A small writer of final HIVM, with explicit addresses and flags."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from math import prod


@dataclass(frozen=True)
class Index:
    """An SSA value of type index. Arithmetic on it writes ops."""

    kernel: Kernel
    name: str

    def binary(self, op: str, other: Size) -> Index:
        return self.kernel.index(f"arith.{op} {self.name}, {self.kernel.ssa(other)} : index")

    def __add__(self, other: Size) -> Index:
        return self.binary("addi", other)

    def __sub__(self, other: Size) -> Index:
        return self.binary("subi", other)

    def __rsub__(self, other: int) -> Index:
        return self.kernel.constant(other) - self

    def __mul__(self, other: Size) -> Index:
        return self.binary("muli", other)

    def __floordiv__(self, other: Size) -> Index:
        return self.binary("divsi", other)

    def __mod__(self, other: Size) -> Index:
        return self.binary("remsi", other)

    def at_most(self, other: Size) -> Index:
        return self.binary("minsi", other)

    def equals(self, other: Size) -> str:
        return self.binary("cmpi eq,", other).name


Size = Index | int


@dataclass(frozen=True)
class Buffer:
    name: str
    element: str
    space: str
    shape: str
    layout: str = ""

    @property
    def type(self) -> str:
        space = f"#hivm.address_space<{self.space}>"
        return f"memref<{self.shape}x{self.element}, {self.layout}{space}>"

    def __str__(self) -> str:
        return f"{self.name} : {self.type}"


def in_type(size: Size) -> str:
    return "?" if isinstance(size, Index) else str(size)


def in_list(*sizes: Size) -> str:
    return ", ".join(size.name if isinstance(size, Index) else str(size) for size in sizes)


@dataclass(frozen=True)
class Scalar:
    name: str
    type: str = "f32"


class Kernel:
    def __init__(self, blocks: int, half: str = "") -> None:
        """`half` is "AIC" or "AIV" for a part of a mixed kernel."""
        self.blocks = blocks
        self.half = half
        self.companions: list[object] = []  # Further functions of its module.
        self.arguments: list[Buffer] = []
        self.constants: dict[int, Index] = {}
        self.lines: list[str] = []
        block = self.value("hivm.hir.get_block_idx -> i64")
        self.block = self.index(f"arith.index_cast {block} : i64 to index")

    def __str__(self) -> str:
        arguments = ", ".join(map(str, self.arguments))
        attributes = "hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>"
        name = "kernel"
        if self.half:
            name += f"_mix_{self.half.lower()}"
            attributes += f", hivm.func_core_type = #hivm.func_core_type<{self.half}>"
            attributes += ", hivm.part_of_mix"
        constants = [f"{c.name} = arith.constant {v} : index" for v, c in self.constants.items()]
        body = "\n  ".join([*constants, *self.lines, "return"])
        function = f"func.func @{name}({arguments}) attributes {{{attributes}}} {{\n  {body}\n}}\n"
        return "".join([function, *map(str, self.companions)])

    def vector_half(self) -> Kernel:
        """The other part of a mixed kernel, with the arguments that this one has so far."""
        other = Kernel(self.blocks, "AIV")
        other.arguments = self.arguments
        self.companions.append(other)
        return other

    def sub_block(self) -> Index:
        number = self.value("hivm.hir.get_sub_block_idx -> i64")
        return self.index(f"arith.index_cast {number} : i64 to index")

    def scalar(self, op: str, *operands: Scalar | float) -> Scalar:
        names = ", ".join(self.operand(operand).name for operand in operands)
        return Scalar(self.value(f"{op} {names} : f32"))

    def operand(self, value: Buffer | Scalar | float) -> Buffer | Scalar:
        if isinstance(value, Buffer | Scalar):
            return value
        return Scalar(self.value(f"arith.constant {value:e} : f32"))

    def value(self, op: str) -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {op}")
        return name

    def index(self, op: str) -> Index:
        return Index(self, self.value(op))

    def constant(self, value: int) -> Index:
        return self.constants.setdefault(value, Index(self, f"%c{value}"))

    def ssa(self, size: Size) -> str:
        return (size if isinstance(size, Index) else self.constant(size)).name

    def i64(self, size: Size) -> str:
        return self.value(f"arith.index_cast {self.ssa(size)} : index to i64")

    def argument(self, *shape: int, element: str = "f16") -> Buffer:
        self.arguments.append(Buffer(f"%arg{len(self.arguments)}", element, "gm", str(prod(shape))))
        return self.arguments[-1]

    def local(self, space: str, address: Size, *shape: int, element: str = "f16") -> Buffer:
        dims = "x".join(map(str, shape))
        typed = Buffer("", element, space, dims)
        name = self.value(f"hivm.hir.pointer_cast({self.i64(address)}) : {typed.type}")
        return Buffer(name, element, space, dims)

    def fractal(self, space: str, address: Size, rows: int, columns: int) -> Buffer:
        element = "f32" if space == "cc" else "f16"
        return self.local(space, address, columns // 16, rows // 16, 16, 16, element=element)

    def view(
        self, base: Buffer, offset: Size, sizes: Sequence[Size], strides: Sequence[int]
    ) -> Buffer:
        layout = f"strided<[{in_list(*strides)}], offset: {in_type(offset)}>, "
        form = (base.element, base.space, "x".join(map(in_type, sizes)), layout)
        name = self.value(
            f"memref.reinterpret_cast {base.name} to offset: [{in_list(offset)}], "
            f"sizes: [{in_list(*sizes)}], strides: [{in_list(*strides)}] "
            f": {base.type} to {Buffer('', *form).type}"
        )
        return Buffer(name, *form)

    @contextmanager
    def loop(self, start: Size, stop: Size, step: int = 1) -> Iterator[Index]:
        name = f"%i{len(self.lines)}"
        bounds = f"{self.ssa(start)} to {self.ssa(stop)} step {self.ssa(step)}"
        self.lines.append(f"scf.for {name} = {bounds} {{")
        yield Index(self, name)
        self.lines.append("}")

    @contextmanager
    def when(self, condition: str) -> Iterator[None]:
        self.lines.append(f"scf.if {condition} {{")
        yield
        self.lines.append("}")

    def op(
        self,
        name: str,
        inputs: Sequence[Buffer | Scalar | float],
        output: Buffer,
        before: str = "",
        after: str = "",
    ) -> None:
        operands = [self.operand(value) for value in inputs]
        names = ", ".join(operand.name for operand in operands)
        types = ", ".join(operand.type for operand in operands)
        self.lines.append(f"hivm.hir.{name} {before} ins({names} : {types}) outs({output}) {after}")

    def load(self, source: Buffer, tile: Buffer, bypass_l2: bool = False) -> None:
        hints = ["foothill.bypass_l2"] if bypass_l2 else []
        if tile.space == "cbuf":
            self.op("nd2nz", [source], tile, before=f"{{{', '.join(['dst_continuous', *hints])}}}")
        else:
            self.op("load", [source], tile, after=f"{{{', '.join(hints)}}}")

    def barrier(self, pipe: str) -> None:
        self.lines.append(f"hivm.hir.pipe_barrier[<PIPE_{pipe}>]")

    def cross_flag(self, action: str, pipes: str, event: int) -> None:
        """A flag between the cube core and both vector cores."""
        source, sink = pipes.split()
        core = "CUBE" if self.half == "AIC" else "VECTOR"
        self.lines.append(
            f"hivm.hir.sync_block_{action}[<{core}>, <PIPE_{source}>, <PIPE_{sink}>] flag = {event}"
        )

    def flag(self, action: str, pipes: str, event: Size) -> None:
        """`pipes` is as in "MTE2 V"."""
        source, sink = pipes.split()
        name = self.i64(event) if isinstance(event, Index) else f"<EVENT_ID{event}>"
        self.lines.append(f"hivm.hir.{action}_flag[<PIPE_{source}>, <PIPE_{sink}>, {name}]")

    def order(self, pipes: str, event: Size = 0) -> None:
        self.flag("set", pipes, event)
        self.flag("wait", pipes, event)

    @contextmanager
    def free_slots(self, pipes: str, count: int) -> Iterator[None]:
        """Raises the flags that guard some buffers, and lowers them at the end."""
        for event in range(count):
            self.flag("set", pipes, event)
        yield
        for event in range(count):
            self.flag("wait", pipes, event)
