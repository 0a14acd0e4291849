"""Writes kernels of HIVM tile ops on buffers, for the tests of vector functions."""

from dataclasses import dataclass
from itertools import count

TARGET = "Ascend950PR_9589"


@dataclass(frozen=True)
class Dynamic:
    """An extent that the kernel takes as an argument."""

    name: str
    bound: int


@dataclass(frozen=True)
class Tile:
    name: str
    type: str
    shape: tuple
    element: str


def bound(extent):
    return extent.bound if isinstance(extent, Dynamic) else extent


class Kernel:
    """Its arguments are the dynamic extents, and then one for each load and store, in order."""

    def __init__(self, *extents):
        self.arguments = [f"{extent.name}: index" for extent in extents]
        self.lines = []
        self.names = (f"%v{number}" for number in count())

    def text(self):
        body = "\n    ".join(self.lines)
        return f"""module attributes {{hacc.target = #hacc.target<"{TARGET}">}} {{
  func.func @kernel({", ".join(self.arguments)})
      attributes {{hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>}} {{
    {body}
    return
  }}
}}
"""

    def view(self, name, room, shape, element, space, offset=0, step=1):
        """`shape` of a buffer of `room`, taking every `step`th column from `offset` on."""

        def memref(extents, layout=""):
            sizes = "".join("?x" if isinstance(size, Dynamic) else f"{size}x" for size in extents)
            return f"memref<{sizes}{element}, {layout}#hivm.address_space<{space}>>"

        if space == "gm":
            self.arguments.append(f"{name}: {memref(room)}")
        else:
            self.lines.append(f"{name} = memref.alloc() : {memref(room)}")
        if tuple(room) == tuple(shape):
            return Tile(name, memref(room), tuple(shape), element)
        strides = [1]
        for size in reversed(room[1:]):
            strides.insert(0, strides[0] * size)
        strides[-1] = step
        typed = memref(shape, f"strided<{strides}, offset: {offset}>, ")
        sizes = ", ".join(size.name if isinstance(size, Dynamic) else str(size) for size in shape)
        outer = len(shape) - 1
        self.lines.append(
            f"{name}s = memref.subview {name}{[0] * outer + [offset]} [{sizes}] "
            f"{[1] * outer + [step]} : {memref(room)} to {typed}"
        )
        return Tile(f"{name}s", typed, tuple(shape), element)

    def buffer(self, shape, element="f32", offset=0, step=1):
        room = [bound(extent) for extent in shape]
        room[-1] = room[-1] * step + offset
        return self.view(next(self.names), room, shape, element, "ub", offset, step)

    def in_gm(self, shape, element):
        return self.view(next(self.names), [bound(size) for size in shape], shape, element, "gm")

    def write(self, op, sources, result, suffix=""):
        names = ", ".join(source.name for source in sources)
        types = ", ".join(source.type for source in sources)
        self.lines.append(
            f"hivm.hir.{op} ins({names} : {types}) outs({result.name} : {result.type}) {suffix}"
        )
        return result

    def load(self, shape, element="f32"):
        return self.write("load", [self.in_gm(shape, element)], self.buffer(shape, element))

    def store(self, tile):
        self.write("store", [tile], self.in_gm(tile.shape, tile.element))
        return self

    def scalar(self, value, element="f32"):
        name = next(self.names)
        self.lines.append(f"{name} = arith.constant {value} : {element}")
        return Tile(name, element, (), element)

    def op(self, name, *sources, element=None, into=None, mode=""):
        shapes = [source.shape for source in sources if source.shape]
        shape = [max(sizes, key=bound) for sizes in zip(*shapes, strict=True)]
        into = into or self.buffer(shape, element or sources[-1].element)
        axes = [
            axis for axis, size in enumerate(into.shape) if any(own[axis] != size for own in shapes)
        ]
        keyword = "broadcast_dims" if name == "vbrc" else "broadcast"
        return self.write(name, sources, into, f"{mode} {keyword} = {axes}" if axes else mode)

    def reduce(self, kind, source, *axes):
        shape = [1 if axis in axes else size for axis, size in enumerate(source.shape)]
        result = self.buffer(shape, source.element)
        return self.write(f"vreduce <{kind}>", [source], result, f"reduce_dims = {list(axes)}")
