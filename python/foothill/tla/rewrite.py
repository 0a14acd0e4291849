"""Rewrites a function's source so that its control flow can depend on device values.

Statements stay in their function and on their lines, so `return`, `break` and tracebacks work as
written wherever the condition is Python's own. `if c: A` with `else: B` becomes:

    s = If(c, names, locals())
    if s.runs_body: A
    if s.on_device: s.otherwise(locals()); names = s.values
    if s.runs_else: B
    if s.on_device: s.finish(locals()); names = s.values
"""

import ast
import functools
import inspect
import itertools
import types
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from . import expressions, statements

_HELPERS = {"_tla_s": statements, "_tla_e": expressions, "_tla_locals": locals}
_SCOPES = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda
Node = TypeVar("Node", bound=ast.AST)


def _assigned(node: ast.AST) -> Iterator[str]:
    """The names that `node` binds in the scope where it stands."""
    if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
        yield node.id
    elif isinstance(node, ast.comprehension):
        for part in (node.iter, *node.ifs):
            yield from _assigned(part)
    elif not isinstance(node, _SCOPES):
        for child in ast.iter_child_nodes(node):
            yield from _assigned(child)


def _declared_outer(node: ast.AST) -> Iterator[str]:
    """The names that `node` declares `global` or `nonlocal` in the scope where it stands."""
    if isinstance(node, ast.Global | ast.Nonlocal):
        yield from node.names
    elif not isinstance(node, _SCOPES):
        for child in ast.iter_child_nodes(node):
            yield from _declared_outer(child)


def _binds(node: ast.AST) -> bool:
    """Such an expression cannot move into a lambda."""
    return any(isinstance(part, ast.NamedExpr | ast.Yield) for part in ast.walk(node))


def _filled(source: str, place: ast.AST, parts: dict[str, Any]) -> list[ast.stmt]:
    """The statements in `source`, located at `place`, with `parts` for the names in capitals."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if hasattr(node, "lineno"):
            ast.copy_location(node, place)
            node.end_lineno, node.end_col_offset = node.lineno, node.col_offset  # type: ignore[attr-defined]

    class Filler(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> Any:
            return parts.get(node.id, node)

        def visit_Expr(self, node: ast.Expr) -> Any:
            if isinstance(node.value, ast.Name):
                return parts[node.value.id] or ast.copy_location(ast.Pass(), node)
            return self.generic_visit(node)

    Filler().visit(tree)
    return tree.body


def _expression(source: str, place: ast.AST, **parts: Any) -> ast.expr:
    (statement,) = _filled(source, place, parts)
    assert isinstance(statement, ast.Expr)
    return statement.value


class _Rewriter(ast.NodeTransformer):
    def __init__(self, variables: set[str]) -> None:
        #: The names that may hold a stand-in, and so are read through `statements.read`.
        self.variables = variables
        #: Of the function being rewritten: its own names, and the statements that are open.
        self.local_names: set[str] = set()
        self.open: list[tuple[str, bool]] = []
        self.numbers = itertools.count()

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        outer = self.local_names, self.open
        self.local_names = {name for part in node.body for name in _assigned(part)}
        self.local_names |= {n.arg for n in ast.walk(node.args) if isinstance(n, ast.arg)}
        self.local_names -= {name for part in node.body for name in _declared_outer(part)}
        self.open = []
        self.generic_visit(node)
        self.local_names, self.open = outer
        return node

    def _block(self, body: list[ast.stmt]) -> list[ast.stmt]:
        holder = ast.Module(body, [])
        self.generic_visit(holder)
        return holder.body

    def _control(self, node: ast.If | ast.For | ast.While, source: str, **parts: Any) -> Any:
        handle = f"_tla_{next(self.numbers)}"
        names = sorted(self.local_names.intersection(_assigned(node)))
        head = self.visit(node.iter if isinstance(node, ast.For) else node.test)
        self.open.append((handle, not isinstance(node, ast.If)))
        body = self._block(node.body)
        # A `break` in the `else` of a loop belongs to the loop around it.
        self.open[-1] = (handle, False)
        orelse = self._block(node.orelse)
        self.open.pop()
        source = source.format(
            s=handle,
            names=names,
            has_else=bool(orelse),
            restore=f"[{', '.join(names)}] = {handle}.values",
        )
        source += f"\nif {handle}.on_device: {handle}.finish(_tla_locals()); "
        source += f"[{', '.join(names)}] = {handle}.values"
        return _filled(source, node, {"HEAD": head, "BODY": body, "ELSE": orelse, **parts})

    def visit_If(self, node: ast.If) -> Any:
        return self._control(
            node,
            "{s} = _tla_s.If(HEAD, {names}, _tla_locals())\n"
            "if {s}.runs_body: BODY\n"
            "if {s}.on_device: {s}.otherwise(_tla_locals()); {restore}\n"
            "if {s}.runs_else: ELSE",
        )

    def visit_For(self, node: ast.For) -> Any:
        name = getattr(node.target, "id", None)
        target = name if name in self.local_names else None
        return self._control(
            node,
            f"{{s}} = _tla_s.For(HEAD, {target!r}, {{has_else}}, {{names}}, _tla_locals())\n"
            "if {s}.on_device: {restore}\n"
            "for TARGET in {s}.items: BODY\n"
            "else: ELSE",
            TARGET=node.target,
        )

    def visit_While(self, node: ast.While) -> Any:
        if _binds(node.test):
            self.open.append(("", True))
            self.generic_visit(node)
            self.open.pop()
            return node
        return self._control(
            node,
            "{s} = _tla_s.While({has_else}, {names})\n"
            "while {s}.proceeds(lambda: HEAD, _tla_locals()):\n"
            "    if {s}.on_device: {restore}; {s}.test(HEAD); {restore}\n"
            "    BODY\n"
            "else: ELSE",
        )

    def _jump(self, node: ast.Return | ast.Raise | ast.Break | ast.Continue) -> Any:
        left = []
        for handle, is_loop in reversed(self.open):
            left.append(handle)
            if is_loop and isinstance(node, ast.Break | ast.Continue):
                break
        check = _filled(f"_tla_s.leave({', '.join(filter(None, left))})", node, {})
        return [*check, self.generic_visit(node)]

    visit_Return = visit_Raise = visit_Break = visit_Continue = _jump

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if isinstance(node.ctx, ast.Load) and node.id in self.variables:
            return _expression("_tla_s.read(NAME)", node, NAME=node)
        return node

    def visit_Assign(self, node: ast.Assign | ast.AugAssign) -> list[ast.stmt]:
        is_local = self.local_names.issuperset(_assigned(node))
        self.generic_visit(node)
        return [node] if is_local else [*_filled("_tla_s.changing(None, '', None)", node, {}), node]

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.stmt]:
        name = getattr(node.target, "id", None)
        unwrap = _filled(f"{name} = _tla_s.read({name})", node, {}) if name else []
        return unwrap + self.visit_Assign(node)

    def _assigning(self, node: ast.Attribute | ast.Subscript) -> ast.AST:
        root = node.value
        while isinstance(root, ast.Attribute | ast.Subscript):
            root = root.value
        name = root.id if isinstance(root, ast.Name) and root.id in self.local_names else ""
        self.generic_visit(node)
        source = f"_tla_s.changing(TARGET, {name!r}, _tla_s.read({name or None}))"
        node.value = _expression(source, node, TARGET=node.value)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        return self.generic_visit(node) if isinstance(node.ctx, ast.Load) else self._assigning(node)

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        if not isinstance(node.ctx, ast.Load):
            return self._assigning(node)
        self.generic_visit(node)
        if isinstance(node.slice, ast.Slice | ast.Tuple | ast.Constant):
            return node
        return _expression("_tla_e.item(A, B)", node, A=node.value, B=node.slice)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = getattr(node.func, "id", None)
        self.generic_visit(node)
        if name in expressions.BUILTIN_NAMES:
            node.func = _expression("_tla_e.builtin(F)", node, F=node.func)
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        self.generic_visit(node)
        if _binds(node):
            return node
        source = f"_tla_e.{'both' if isinstance(node.op, ast.And) else 'either'}(A, lambda: B)"
        return functools.reduce(lambda b, a: _expression(source, node, A=a, B=b), node.values[::-1])

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Not):
            return _expression("_tla_e.negation(A)", node, A=node.operand)
        return node

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        self.generic_visit(node)
        if _binds(node):
            return node
        source = "_tla_e.choose(C, lambda: A, lambda: B)"
        return _expression(source, node, C=node.test, A=node.body, B=node.orelse)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if len(node.ops) == 1 or _binds(node):
            return node
        links = (f"({type(op).__name__!r}, lambda: B{i})" for i, op in enumerate(node.ops))
        parts = {f"B{i}": operand for i, operand in enumerate(node.comparators)}
        return _expression(f"_tla_e.chain(A, {', '.join(links)})", node, A=node.left, **parts)


def _definition(code: types.CodeType) -> ast.FunctionDef | None:
    try:
        lines, first = inspect.getsourcelines(code)
        # Indented code is parsed where it stands, to keep its columns.
        prefix = "if 1:\n" if lines[0][0].isspace() else "\n"
        tree = ast.increment_lineno(ast.parse(prefix + "".join(lines)), first - 2)
    except (OSError, SyntaxError):
        return None
    found = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    return next((node for node in found if node.name == code.co_name), None)


def _inner_code(code: types.CodeType, name: str) -> types.CodeType:
    return next(c for c in code.co_consts if isinstance(c, types.CodeType) and c.co_name == name)


def rewritten(function: Callable[..., Any]) -> Callable[..., Any]:
    """Without its source a function stays as it is, and control flow on the device is refused."""
    if not isinstance(function, types.FunctionType):
        return function
    code = function.__code__
    definition = _definition(code)
    if definition is None:
        return function
    definition.decorator_list = []
    stored = (n for n in ast.walk(definition) if isinstance(n, ast.Name))
    variables = {n.id for n in stored if not isinstance(n.ctx, ast.Load)} | set(code.co_freevars)
    _Rewriter(variables - {"__class__"}).visit(definition)

    # The outer function makes the same names free, and the class mangles private ones alike.
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    cells |= {name: types.CellType(helper) for name, helper in _HELPERS.items()}
    *owners, _ = code.co_qualname.split(".")
    owner = owners[-1] if owners and owners[-1].isidentifier() else "_"
    source = f"def outer({', '.join(cells)}):\n  class {owner}: DEFINITION"
    if owner not in cells:
        source = source.replace("\n", f"\n  global {owner}\n")
    module = ast.Module(_filled(source, definition, {"DEFINITION": definition}), [])
    compiled = compile(module, code.co_filename, "exec", dont_inherit=True)
    for name in ("outer", owner, code.co_name):
        compiled = _inner_code(compiled, name)
    closure = tuple(cells[name] for name in compiled.co_freevars)
    result = types.FunctionType(
        compiled, function.__globals__, code.co_name, function.__defaults__, closure
    )
    result.__kwdefaults__ = function.__kwdefaults__
    return result
