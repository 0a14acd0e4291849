"""Turns arithmetic on the elements of tiles into one `linalg.generic` for each store."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from foothill.tla.indices import known
from foothill.tla.ir import Block, Op, Value
from foothill.tla.numeric import Index, Int32, Numeric
from foothill.tla.printer import place

from . import _scalars as scalars
from ._buffers import Buffer, Region, ins
from ._trace import NotVector, TileTrace, active


@dataclass
class _Access:
    region: Region
    #: The lane that walks each axis of the buffer that has one.
    lanes: dict[int, Value]
    version: int


class Lanes:
    """All iterations of parallel loops at once. What differs between them is in `block`."""

    def __init__(self, trace: TileTrace) -> None:
        self.trace, self.outer, self.block = trace, trace.block, Block(trace.block)
        self.extents: dict[Value, Index] = {}
        self.loads: dict[Value, _Access] = {}
        self.guards = 0

    @contextlib.contextmanager
    def guarded(self) -> Iterator[None]:
        self.guards += 1
        yield
        self.guards -= 1

    @contextlib.contextmanager
    def _outside(self) -> Iterator[None]:
        self.trace.block = self.outer
        yield
        self.trace.block = self.block

    def _varies(self, value: Index) -> bool:
        return isinstance(value, Numeric) and value.ir().block is self.block

    def new_lane(self, extent: Index) -> Index:
        if self._varies(extent):
            raise NotVector("an extent depends on another counter")
        if known(extent) == 1:
            return 0
        lane = self.trace.new_value("i32", self.block)
        self.extents[lane] = extent
        return Int32(lane)

    def _access(self, buffer: Buffer, indices: Sequence[Index]) -> _Access:
        starts, steps, lanes = list(indices), [1] * len(indices), dict[int, Value]()
        for axis in (axis for axis, each in enumerate(indices) if self._varies(each)):
            parts = scalars.terms(indices[axis])
            varying = [v for v, count in parts.items() if v and count and v.block is self.block]
            if varying:
                lane = varying[0]
                is_new = lane in self.extents and lane not in lanes.values()
                if len(varying) > 1 or not is_new or parts[lane] < 0:
                    raise NotVector(f"index {axis} of '{buffer.name}' is not a slice of its own")
                lanes[axis], steps[axis] = lane, parts.pop(lane)
            starts[axis] = scalars.total(parts)
        sizes = [self.extents[lanes[axis]] if axis in lanes else 1 for axis in range(len(starts))]
        return _Access(Region(buffer, starts, sizes, steps), lanes, buffer.version)

    def load(self, buffer: Buffer, indices: Sequence[Index]) -> Value:
        access = self._access(buffer, indices)
        box = access.region
        is_static = all(isinstance(n, int) for n in (*box.starts, *box.sizes, *buffer.extents))
        if self.guards and (box.overhang() is not None or (buffer.space == "gm" and not is_static)):
            raise NotVector(f"a condition may be what keeps it within '{buffer.name}'")
        if not access.lanes:
            with self._outside():
                return buffer.load(box.starts)
        value = self.trace.new_value(buffer.element.mlir, self.block)
        self.loads[value] = access
        return value

    def _needed_for(self, result: Value) -> tuple[list[Value], list[Op]]:
        """The lanes and loads on which a value depends, and the ops in between, in order."""
        seen, pending = set[Value](), [result]
        while pending:
            value = pending.pop()
            if value.block is self.block and value not in seen:
                seen.add(value)
                pending += value.maker.operands if value.maker else []
        leaves = [value for value in (*self.extents, *self.loads) if value in seen]
        return leaves, [op for op in self.block.ops if op.results[0] in seen]

    def store(self, buffer: Buffer, indices: Sequence[Index], result: Value) -> None:
        target = self._access(buffer, indices)
        if len(target.lanes) < len(self.extents):
            raise NotVector(f"several iterations write one element of '{buffer.name}'")
        leaves, ops = self._needed_for(result)
        inputs = {value: self.loads[value] for value in leaves if value in self.loads}
        for access in inputs.values():
            if access.version != access.region.buffer.version:
                raise NotVector(f"it keeps an old element of '{access.region.buffer.name}'")
        # A tile op needs an axis, even for one element.
        axes = list(target.lanes) or target.region.axes[-1:]
        dimension = {lane: number for number, lane in enumerate(target.lanes.values())}
        loops = [f"d{number}" for number in range(len(axes))]
        walks = [[loops[dimension[v]] for v in each.lanes.values()] for each in inputs.values()]
        maps = [f"affine_map<({', '.join(loops)}) -> ({', '.join(w)})>" for w in (*walks, loops)]

        old = self.trace.new_value(buffer.element.mlir, self.block)
        body = [f"^lane({', '.join(value.typed for value in (*inputs, old))}):"]
        for lane in (value for value in leaves if value in self.extents):
            position = self.trace.new_value("index", self.block)
            body.append(f"{position} = linalg.index {dimension[lane]} : index")
            body.append(f"{lane} = arith.index_cast {position.typed} to i32")
        body += [f"{op.results[0]} = {op.text} {place(op.location)}" for op in ops]
        body.append(f"linalg.yield {result.typed}")
        kinds = ", ".join(['"parallel"'] * len(loops))
        traits = f"{{indexing_maps = [{', '.join(maps)}], iterator_types = [{kinds}]}}"
        with self._outside():
            operands = ins(*(each.region.read(list(each.lanes)) for each in inputs.values()))
            target.region.write(
                axes,
                lambda outs: f"linalg.generic {traits} {operands} {outs} {{ {' '.join(body)} }}",
            )


@contextlib.contextmanager
def lanes(extents: Sequence[Index]) -> Iterator[list[Index]]:
    """Gives the counters of parallel loops. Within other such loops, it adds to those."""
    trace = active()
    outer = trace.lanes, trace.block
    ours = trace.lanes = trace.lanes or Lanes(trace)
    before = dict(ours.extents)
    trace.block = ours.block
    try:
        yield [ours.new_lane(extent) for extent in extents]
    finally:
        ours.extents = before
        trace.lanes, trace.block = outer
        ours.block.is_open = trace.lanes is not None
