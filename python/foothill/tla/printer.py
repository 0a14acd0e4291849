"""Prints a trace as HIVM: for each core, a function with only what that core needs."""

import re
from collections.abc import Iterable, Iterator, Sequence

from foothill._mlir import quoted

from .errors import Location, misuse
from .ir import Block, Core, Kind, Op, Slot, Value
from .trace import VALUE_NAME, Trace


class _Slice:
    """The ops and carried values on which the effects of one core depend."""

    def __init__(self, entry: Block, core: Core) -> None:
        self.live: set[Op | Slot] = set()
        for op in entry.walk():
            if op.kind is Kind.EFFECT and op.core in (None, core):
                self._keep(op, core)

    def _keep(self, root: Op, core: Core) -> None:
        pending: list[Op | Slot] = [root]
        while pending:
            node = pending.pop()
            if node in self.live:
                continue
            self.live.add(node)
            if isinstance(node, Op):
                if node.core not in (None, core):
                    raise misuse(
                        f"the {core} core needs a value here that only the {node.core} core has, "
                        f"from {node.location}",
                        root.location,
                    )
                if node.parent and node.parent.owner:
                    pending.append(node.parent.owner)
            for value in node.operands if isinstance(node, Op) else node.sources:
                pending += filter(None, (value.resolved.maker, value.resolved.slot))


def place(location: Location, label: str = "") -> str:
    where = f"{quoted(location.file)}:{location.line}:{location.column}"
    return f"loc({quoted(label)}({where}))" if label else f"loc({where})"


def _names(values: Iterable[Value]) -> str:
    return ", ".join(map(str, values))


def _types(values: Iterable[Value]) -> str:
    return ", ".join(value.type for value in values)


def _listed(values: Sequence[Value]) -> str:
    return f" {_names(values)} : {_types(values)}" if values else ""


def _indented(lines: Iterable[str]) -> Iterator[str]:
    return ("  " + line for line in lines)


class Printer:
    def __init__(self, trace: Trace, name: str, core: Core) -> None:
        self.trace = trace
        self.name = name
        self.live = _Slice(trace.entry, core).live
        self.functions: list[list[str]] = []

    def block(self, block: Block, yielded: Sequence[Value] = ()) -> Iterator[str]:
        for op in sorted(block.ops, key=lambda op: not op.is_constant):
            if op in self.live:
                yield from _indented(self.op(op))
        if yielded:
            yield f"  scf.yield{_listed(yielded)}"

    def op(self, op: Op) -> Iterator[str]:
        if op.kind is Kind.FUNCTION:
            yield self.call(op)
        elif op.blocks:
            yield from self.control(op, [slot for slot in op.slots if slot in self.live])
        else:
            text = VALUE_NAME.sub(lambda name: str(self.trace.values[name[0]]), op.text)
            results = f"{_names(op.results)} = " if op.results else ""
            yield f"{results}{text} {place(op.location, op.label)}"

    def control(self, op: Op, slots: list[Slot]) -> Iterator[str]:
        results = [slot.result for slot in slots]
        head = f"{_names(results)} = " if slots else ""
        returns = f" -> ({_types(results)})" if slots else ""
        first, second = ([slot.sources[side] for slot in slots] for side in (0, 1))
        if op.kind is Kind.IF:
            yield f"{head}scf.if {op.operands[0]}{returns} {{"
            yield from self.block(op.blocks[0], first)
            if slots or any(inner in self.live for inner in op.blocks[1].ops):
                yield "} else {"
                yield from self.block(op.blocks[1], second)
        else:
            starts = ", ".join(f"{slot.arguments[0]} = {slot.sources[0]}" for slot in slots)
            if op.kind is Kind.FOR:
                lower, upper, step = op.operands
                carried = f" iter_args({starts}){returns}" if slots else ""
                yield f"{head}scf.for {op.results[0]} = {lower} to {upper} step {step}{carried} {{"
                yield from self.block(op.blocks[0], second)
            else:
                yield f"{head}scf.while ({starts}) : ({_types(results)}) -> ({_types(results)}) {{"
                yield from self.block(op.blocks[0])
                tested = [slot.arguments[0] for slot in slots]
                yield f"  scf.condition({op.operands[0]}){_listed(tested)}"
                yield "} do {"
                yield f"^body({', '.join(slot.arguments[1].typed for slot in slots)}):"
                yield from self.block(op.blocks[1])
                yield f"  scf.yield{_listed(second)}"
        yield " ".join(filter(None, ["}", op.text, place(op.location)]))

    def call(self, op: Op) -> str:
        """Outlines a vector function. What it takes from outside becomes its arguments."""
        body = list(self.block(op.blocks[0]))
        mentioned = dict.fromkeys(VALUE_NAME.findall("\n".join(body)))
        depth = op.blocks[0].depth
        outer = [v for v in map(self.trace.values.__getitem__, mentioned) if v.block.depth < depth]
        constants = [value.maker for value in outer if value.maker and value.maker.is_constant]
        arguments = [value for value in outer if value.maker not in constants]
        name = f"@{self.name}_vf{len(self.functions)}"
        self.functions.append(
            [
                f"func.func private {name}({', '.join(value.typed for value in arguments)}) "
                "attributes {hivm.vector_function, no_inline} {",
                *_indented(line for constant in constants for line in self.op(constant)),
                *body,
                "  return",
                f"}} {place(op.location)}",
            ]
        )
        return (
            f"func.call {name}({_names(arguments)}) {{hivm.vector_function}} : "
            f"({_types(arguments)}) -> () {place(op.location)}"
        )


def print_module(
    trace: Trace, name: str, location: Location, parameters: Sequence[tuple[str, Value]]
) -> str:
    name = re.sub(r"[^A-Za-z0-9_]", "_", name)
    signature = ", ".join(f"{v.typed} {place(location, label)}" for label, v in parameters)
    lines: list[str] = []
    for core in sorted(trace.cores) or [Core.VECTOR]:
        kind = "AIC" if core is Core.CUBE else "AIV"
        suffix = f"_mix_{kind.lower()}" if len(trace.cores) > 1 else ""
        printer = Printer(trace, name, core)
        body = list(printer.block(trace.entry))
        lines += [line for function in printer.functions for line in function]
        lines += [
            f"func.func @{name}{suffix}({signature}) attributes {{hacc.entry, "
            "hacc.function_kind = #hacc.function_kind<DEVICE>, "
            f"hivm.func_core_type = #hivm.func_core_type<{kind}>}} {{",
            *body,
            f"  return {place(location)}",
            f"}} {place(location)}",
        ]
    return "\n".join(lines) + "\n"
