"""Writes tile kernels in the form that Triton's adapter gives them."""

import numpy as np


class Tile:
    """A tensor value of the kernel being written."""

    def __init__(self, name, shape, element):
        self.name, self.shape, self.element = name, tuple(shape), element
        self.type = "tensor<" + "x".join(map(str, (*shape, element))) + ">"

    def __str__(self):
        return f"{self.name} : {self.type}"


class Kernel:
    """Writes a kernel whose arguments are pointers %p0, %p1, ... and then one index, %n."""

    def __init__(self, *elements):
        self.elements = elements
        self.lines = []

    def add(self, text, shape=(), element="f32"):
        tile = Tile(f"%t{len(self.lines)}", shape, element)
        self.lines.append(f"{tile.name} = " + text.replace("$", tile.type))
        return tile

    def view(self, pointer, shape, offset, strides):
        element = self.elements[pointer]
        strides = strides or [int(np.prod(shape[axis + 1 :])) for axis in range(len(shape))]
        kind = f"memref<{'x'.join(map(str, shape))}x{element}, strided<{strides}, offset: ?>>"
        text = f"to offset: [{offset}], sizes: {list(shape)}, strides: {strides}"
        cast = self.add(
            f"memref.reinterpret_cast %p{pointer} {text} : memref<?x{element}> to {kind}"
        )
        return cast.name, kind

    def first_rows(self, name, kind, shape, layout):
        """A view of the first %n rows."""
        part = f"memref<?x{shape[1]}x{kind.split('x')[2].split(',')[0].rstrip('>')}, {layout}>"
        view = self.add(f"memref.subview {name}[0, 0] [%n, {shape[1]}] [1, 1] : {kind} to {part}")
        return view.name, part

    def load(self, pointer, shape, offset="%c0", strides=None, masked=False):
        element = self.elements[pointer]
        source, source_kind = self.view(pointer, shape, offset, strides)
        kind = f"memref<{'x'.join(map(str, shape))}x{element}>"
        buffer = self.add(f"memref.alloc() : {kind}").name
        target, target_kind = buffer, kind
        if masked:
            zero = self.add(f"arith.constant 0.0 : {element}").name
            self.lines.append(f"linalg.fill ins({zero} : {element}) outs({buffer} : {kind})")
            rows = f"strided<[{shape[1]}, 1]"
            source, source_kind = self.first_rows(source, source_kind, shape, rows + ", offset: ?>")
            target, target_kind = self.first_rows(buffer, kind, shape, rows + ">")
        self.lines.append(f"memref.copy {source}, {target} : {source_kind} to {target_kind}")
        text = f"bufferization.to_tensor {buffer} restrict writable : {kind}"
        return self.add(text, shape, element)

    def store(self, tile, pointer, offset="%c0", masked=False):
        target, kind = self.view(pointer, tile.shape, offset, None)
        if masked:
            columns = tile.shape[1]
            layout = f"strided<[{columns}, 1], offset: ?>"
            target, kind = self.first_rows(target, kind, tile.shape, layout)
            text = (
                f"tensor.extract_slice {tile.name}[0, 0] [%n, {columns}] [1, 1] : {tile.type} to $"
            )
            tile = self.add(text, ("?", columns), tile.element)
        self.lines.append(
            f"bufferization.materialize_in_destination {tile.name} in writable {target}"
            f" : ({tile.type}, {kind}) -> ()"
        )

    def zeros(self, shape, element="f32"):
        return self.add(
            f"arith.constant dense<{0 if element[0] == 'i' else 0.0}> : $", shape, element
        )

    def empty(self, shape, element):
        return self.add("tensor.empty() : $", shape, element)

    def dot(self, a, b, start=None, element="f32"):
        start = start or self.zeros((*a.shape[:-1], b.shape[-1]), element)
        name = "batch_matmul" if len(a.shape) == 3 else "matmul"
        text = f"linalg.{name} ins({a.name}, {b.name} : {a.type}, {b.type}) outs({start}) -> $"
        return self.add(text, start.shape, start.element)

    def apply(self, op, *tiles):
        names = ", ".join(tile.name for tile in tiles)
        return self.add(f"{op} {names} : $", tiles[0].shape, tiles[0].element)

    def narrow(self, tile, element):
        return self.add(f"arith.truncf {tile} to $", tile.shape, element)

    def transpose(self, tile):
        empty = self.empty(tile.shape[::-1], tile.element)
        text = f"linalg.transpose ins({tile}) outs({empty}) permutation = [1, 0]"
        return self.add(text, empty.shape, tile.element)

    def repeat(self, row, rows):
        empty = self.empty((rows, *row.shape), row.element)
        text = f"linalg.broadcast ins({row}) outs({empty}) dimensions = [0]"
        return self.add(text, empty.shape, row.element)

    def sum(self, tile, axis):
        start = self.zeros((tile.shape[1 - axis],))
        text = f"linalg.reduce {{ arith.addf }} ins({tile}) outs({start}) dimensions = [{axis}]"
        return self.add(text, start.shape)

    def times(self, index, factor):
        constant = self.add(f"arith.constant {factor} : index").name
        return self.add(f"arith.muli {index}, {constant} : index").name

    def loop(self, start, body):
        """Runs `body(index, carried)` %n times."""
        index, carried = (
            f"%i{len(self.lines)}",
            Tile(f"%a{len(self.lines)}", start.shape, start.element),
        )
        head = f"scf.for {index} = %c0 to %n step %c1 iter_args({carried.name} = {start.name})"
        result = self.add(head + " -> ($) {", start.shape, start.element)
        self.lines.append(f"scf.yield {body(index, carried)} }}")
        return result

    def if_odd(self, index, otherwise, body):
        odd = self.add(f"arith.index_cast {index} : index to i1").name
        result = self.add(f"scf.if {odd} -> ($) {{", otherwise.shape, otherwise.element)
        self.lines.append(f"scf.yield {body()} }} else {{ scf.yield {otherwise} }}")
        return result

    def text(self):
        pointers = "".join(f"%p{i}: memref<?x{e}>, " for i, e in enumerate(self.elements))
        grid = ", ".join(f"%g{i}: i32" for i in range(6))
        return "\n".join(
            [
                f"func.func @kernel(%lock: memref<?xi8>, %space: memref<?xi8>, {pointers}",
                f"%count: i32, {grid}) attributes {{SyncBlockLockArgIdx = 0, WorkspaceArgIdx = 1,",
                'global_kernel = "local"} {',
                "%c0 = arith.constant 0 : index",
                "%c1 = arith.constant 1 : index",
                "%n = arith.index_cast %count : i32 to index",
                *self.lines,
                "return }",
            ]
        )
