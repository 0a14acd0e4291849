"""Runs the source of a kernel statement by statement, with TileLang's meaning.

Python evaluates expressions and simple statements. `for` and `if` become the device's control flow,
and a name that a block binds ends with the block.
"""

import ast
import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from foothill.errors import CompileError
from foothill.tla.errors import kind_of, misuse
from foothill.tla.numeric import Index, Numeric

from . import _control as control
from . import _scalars as scalars
from ._buffers import Buffer


def _negation(value: Any) -> Any:
    value = scalars.truth(value)
    return ~value if isinstance(value, Numeric) else not value


def _both(first: Any, second: Callable[[], Any]) -> Any:
    return scalars.choose(first, lambda: scalars.truth(second()), lambda: False)


def _either(first: Any, second: Callable[[], Any]) -> Any:
    return scalars.choose(first, lambda: True, lambda: scalars.truth(second()))


_HELPERS: dict[str, Any] = {
    "_tilelang_and": _both,
    "_tilelang_or": _either,
    "_tilelang_not": _negation,
    "_tilelang_choose": scalars.choose,
    "_tilelang_cast": scalars.cast,
}
_BUILTINS = {"range": control.serial, "min": scalars.minimum, "max": scalars.maximum}
_NO_PARAMETERS = ast.arguments([], [], None, [], [], None, [])


def _call(place: ast.AST, name: str, *arguments: ast.expr) -> ast.expr:
    call = ast.Call(ast.Name(name, ast.Load()), list(arguments), [])
    return ast.fix_missing_locations(ast.copy_location(call, place))


def _later(expression: ast.expr) -> ast.expr:
    return ast.Lambda(_NO_PARAMETERS, expression)


class _Expressions(ast.NodeTransformer):
    """Rewrites the operators that Python does not let a value overload."""

    def _chain(self, node: ast.AST, helper: str, operands: Sequence[ast.expr]) -> ast.expr:
        return functools.reduce(lambda a, b: _call(node, helper, a, _later(b)), operands)

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        self.generic_visit(node)
        return self._chain(node, f"_tilelang_{type(node.op).__name__.lower()}", node.values)

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        links = zip([node.left, *node.comparators], node.ops, node.comparators, strict=False)
        tests = [ast.copy_location(ast.Compare(a, [op], [b]), node) for a, op, b in links]
        return self._chain(node, "_tilelang_and", tests)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        self.generic_visit(node)
        return _call(node, "_tilelang_not", node.operand) if isinstance(node.op, ast.Not) else node

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        self.generic_visit(node)
        return _call(node, "_tilelang_choose", node.test, _later(node.body), _later(node.orelse))

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        match node:
            case ast.Call(ast.Attribute(_, "if_then_else"), [condition, first, second], []):
                return _call(node, "_tilelang_choose", condition, _later(first), _later(second))
            case ast.Call(ast.Attribute(value, "astype"), [dtype], []):
                return _call(node, "_tilelang_cast", value, dtype)
        return node


class Script:
    """A function's source, and the values that its free names had when it was defined."""

    def __init__(self, function: Callable[..., Any]) -> None:
        code = function.__code__
        self.file, self.name = code.co_filename, function.__name__
        try:
            lines, first = inspect.getsourcelines(code)
        except OSError:
            raise CompileError(f"the source of '{self.name}' must be in a file") from None
        # Indented code is parsed where it stands, to keep its columns.
        prefix = "if 1:\n" if lines[0][0].isspace() else "\n"
        tree = ast.increment_lineno(ast.parse(prefix + "".join(lines)), first - 2)
        definition = next(node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
        self.definition: ast.FunctionDef = _Expressions().visit(definition)
        self.names = _BUILTINS | function.__globals__ | _HELPERS
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):
                self.names[name] = cell.cell_contents

    def run(self, arguments: dict[str, Any]) -> None:
        _Run(self, self.names | arguments).block(self.definition.body)


def _refuse(message: str) -> None:
    raise misuse(message)


def _iterate(loop: Any, body: control.Body) -> None:
    if not isinstance(loop, control.Loop):
        raise misuse(f"a kernel loops over range, T.serial or their kin, not {kind_of(loop)}")
    loop.run(body)


def _require(condition: Any) -> None:
    if scalars.truth(condition) is not True:
        raise misuse("this assertion does not hold when the kernel is compiled")


class _Run:
    def __init__(self, script: Script, names: dict[str, Any]) -> None:
        self.script, self.names = script, names

    def _python(self, tree: ast.Expression | ast.Module, names: dict[str, Any]) -> Any:
        mode = "eval" if isinstance(tree, ast.Expression) else "exec"
        code = compile(ast.fix_missing_locations(tree), self.script.file, mode, dont_inherit=True)
        return eval(code.replace(co_name=self.script.name), names)

    def value(self, node: ast.expr) -> Any:
        return self._python(ast.Expression(node), self.names)

    def at(self, node: ast.AST, function: Callable[..., Any], *arguments: Any) -> Any:
        """Calls it from the node's line, which its ops and errors then name."""
        action = functools.partial(function, *arguments)
        return self._python(ast.Expression(_call(node, "action")), {"action": action})

    def bind(self, target: ast.expr, value: Any) -> None:
        self.names["_tilelang_value"] = value
        assignment = ast.Assign([target], ast.Name("_tilelang_value", ast.Load()))
        self._python(ast.Module([ast.copy_location(assignment, target)], []), self.names)

    @contextlib.contextmanager
    def scope(self) -> Iterator[None]:
        outer, self.names = self.names, dict(self.names)
        try:
            yield
        finally:
            self.names = outer

    def block(self, statements: Sequence[ast.stmt]) -> None:
        with self.scope():
            for node in statements:
                self.statement(node)

    def statement(self, node: ast.stmt) -> None:
        match node:
            case ast.For(orelse=[]):
                self.at(node, _iterate, self.value(node.iter), functools.partial(self.body, node))
            case ast.If(test, body, orelse):
                arms = (functools.partial(self.block, arm) for arm in (body, orelse))
                self.at(node, control.branch, self.value(test), *arms)
            case ast.With(items, body):
                with self.scope(), contextlib.ExitStack() as stack:
                    for item in items:
                        given = self.at(node, stack.enter_context, self.value(item.context_expr))
                        if item.optional_vars:
                            self.bind(item.optional_vars, given)
                    self.block(body)
            case ast.Assert(test):
                self.at(node, _require, self.value(test))
            case ast.Assign() | ast.AugAssign() | ast.AnnAssign() | ast.Expr() | ast.Pass():
                self._python(ast.Module([node], []), self.names)
                match node:
                    case ast.Assign([ast.Name(name)]) if isinstance(self.names[name], Buffer):
                        self.names[name].call(name)
            case _:
                self.at(
                    node, _refuse, f"a kernel cannot hold this {kind_of(node).lower()} statement"
                )

    def body(self, loop: ast.For, counters: list[Index]) -> None:
        with self.scope():
            is_single = len(counters) == 1 and isinstance(loop.target, ast.Name)
            self.bind(loop.target, counters[0] if is_single else counters)
            self.block(loop.body)


def macro(function: Callable[..., Any]) -> Callable[..., None]:
    """Its body is written out wherever a kernel calls it."""
    script, signature = Script(function), inspect.signature(function)

    def expand(*arguments: Any, **keywords: Any) -> None:
        bound = signature.bind(*arguments, **keywords)
        bound.apply_defaults()
        script.run(bound.arguments)

    return expand
