"""Where the language differs on Ascend. These rules hold only while one of our kernels is read."""

import importlib
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

import triton._utils
import triton.language as tl
from triton._C.libtriton import ir
from triton.language import core, semantic

from foothill.triton._standard import FUNCTIONS

_lock = threading.RLock()


class _Semantic(semantic.TritonSemantic):
    def arange(self, start: Any, end: Any, *, ret_ty: Any = None) -> Any:
        if not (isinstance(start, int) and isinstance(end, int) and 0 <= start < end < 2**31):
            return super().arange(start, end, ret_ty=ret_ty)
        result = ret_ty or tl.block_type(tl.int32, [end - start])
        return self.tensor(
            self.builder.create_make_range(result.to_ir(self.builder), start, end), result
        )

    def assume(self, cond: Any) -> None:
        """The compiler makes no use of assumptions."""

    def debug_barrier(self) -> None:
        """A program is one thread here, and the compiler orders its accesses."""

    def _truth(self, value: Any) -> Any:
        return value if value.type.scalar.is_int1() else self.not_equal(value, self.to_tensor(0))

    def logical_and(self, input: Any, other: Any) -> Any:
        return self.and_(self._truth(input), self._truth(other))

    def logical_or(self, input: Any, other: Any) -> Any:
        return self.or_(self._truth(input), self._truth(other))

    def not_(self, input: Any) -> Any:
        """Triton-Ascend's `not` is bitwise on integers."""
        return self.invert(input)

    def _str_to_dot_input_precision(self, input_precision: str) -> Any:
        """Triton's IR has no word for HF32, so it travels as its relative."""
        if input_precision.lower() in ("hf32", "tf32"):
            return ir.INPUT_PRECISION.TF32
        return super()._str_to_dot_input_precision(input_precision)

    def _atomic(self, kind: Any, ptr: Any, val: Any, mask: Any, sem: str, scope: str) -> Any:
        ptr, val, mask = self.atom_red_typechecking_impl(ptr, val, mask, "")
        order, reach = self._str_to_sem(sem), self._str_to_scope(scope)
        old = self.builder.create_atomic_rmw(
            kind, ptr.handle, val.handle, mask.handle, order, reach
        )
        return self.tensor(old, val.type)

    def atomic_max(self, ptr: Any, *rest: Any) -> Any:
        is_unsigned = ptr.type.scalar.element_ty.is_int_unsigned()
        return self._atomic(ir.ATOMIC_OP.UMAX if is_unsigned else ir.ATOMIC_OP.MAX, ptr, *rest)

    def atomic_min(self, ptr: Any, *rest: Any) -> Any:
        is_unsigned = ptr.type.scalar.element_ty.is_int_unsigned()
        return self._atomic(ir.ATOMIC_OP.UMIN if is_unsigned else ir.ATOMIC_OP.MIN, ptr, *rest)

    def atomic_cas(self, ptr: Any, cmp: Any, val: Any, sem: str, scope: str) -> Any:
        cmp, val = (self.atom_red_typechecking_impl(ptr, each, None, "")[1] for each in (cmp, val))
        order, reach = self._str_to_sem(sem), self._str_to_scope(scope)
        old = self.builder.create_atomic_cas(ptr.handle, cmp.handle, val.handle, order, reach)
        return self.tensor(old, val.type)

    def atom_red_typechecking_impl(self, ptr: Any, val: Any, mask: Any, op: str) -> Any:
        """Atomics take numbers of any width."""
        if not ptr.type.scalar.is_ptr() or ptr.type.scalar.is_const():
            raise ValueError(f"an atomic cannot write through a {ptr.type}")
        val = self.cast(val, ptr.type.scalar.element_ty)
        mask = self.to_tensor(True) if mask is None else mask
        if ptr.type.is_block():
            val, mask = (
                self.broadcast_impl_shape(each, ptr.type.get_block_shapes()) for each in (val, mask)
            )
        return ptr, val, mask


@core.builtin
def _refuse_assembly(*arguments: Any, _semantic: Any = None, **keywords: Any) -> None:
    raise NotImplementedError(
        "inline assembly is not supported: the simulator runs no machine code"
    )


def _replacements() -> Iterator[tuple[object, str, object]]:
    yield semantic, "TritonSemantic", _Semantic
    yield triton._utils, "is_power_of_two", lambda extent: True
    # These would insist on powers of two. Foothill verifies the IR as it reads it.
    yield ir.module, "verify", lambda op: True
    yield ir.OpState, "verify", lambda op: True
    yield tl, "inline_asm_elementwise", _refuse_assembly
    for name, function in FUNCTIONS.items():
        for owner in (tl, tl.math, tl.tensor):
            if name in vars(owner):
                yield owner, name, function


@contextmanager
def ascend_rules() -> Iterator[None]:
    # Triton loads this late, and what it defines must not be built on the replacements.
    importlib.import_module("triton.compiler.code_generator")
    with _lock, ExitStack() as stack:
        for owner, name, value in _replacements():
            stack.enter_context(patch.object(owner, name, value))
        yield
