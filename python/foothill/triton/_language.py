"""Where the language differs on Ascend. These rules hold only while one of our kernels is read."""

import inspect
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

import triton._utils
import triton.language as tl
from triton._C.libtriton import ir
from triton.language import core, semantic
from triton.runtime.jit import jit

from foothill.triton.cann import extension

# Stock Triton has these only for f32 and f64.
_ON_ALL_FLOATS = """
    ceil cos div_rn erf exp exp2 floor log log2 rsqrt sin sqrt sqrt_rn
""".split()  # noqa: SIM905
_lock = threading.RLock()
_stock_load, _stock_max = tl.load, tl.max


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
        return super()._str_to_dot_input_precision(input_precision.lower().replace("hf32", "tf32"))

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
def _load(*arguments: Any, care_padding: Any = True, _semantic: Any = None, **keywords: Any) -> Any:
    """What a mask leaves out is always zero, whether or not the kernel cares."""
    return _stock_load(*arguments, _semantic=_semantic, **keywords)


@jit
def _larger_or_nan(a, b):  # type: ignore[no-untyped-def]
    return core.maximum(a, b, propagate_nan=core.PropagateNan.ALL)


@jit
def _max(  # type: ignore[no-untyped-def]
    input,
    axis=None,
    return_indices=False,
    return_indices_tie_break_left=True,
    keep_dims=False,
    propagate_nan=False,
):
    if propagate_nan and not return_indices:
        return core.reduce(input, axis, _larger_or_nan, keep_dims=keep_dims)
    else:
        return _stock_max(input, axis, return_indices, return_indices_tie_break_left, keep_dims)


@core.builtin
def _topk(x: Any, k: Any, dim: Any = None, _semantic: Any = None) -> Any:
    ordered = extension.sort(x, dim, True, _semantic=_semantic)
    rank = len(x.shape)
    return extension.extract_slice(
        ordered, [0] * rank, [*x.shape[:-1], k], [1] * rank, _semantic=_semantic
    )


def _replacements() -> Iterator[tuple[object, str, object]]:
    yield semantic, "TritonSemantic", _Semantic
    yield triton._utils, "is_power_of_two", lambda extent: True
    # These would insist on powers of two. Foothill verifies the IR as it reads it.
    yield ir.module, "verify", lambda op: True
    yield ir.OpState, "verify", lambda op: True
    for name in _ON_ALL_FLOATS:
        unchecked = core.builtin(inspect.unwrap(getattr(tl.math, name)))
        for owner in (tl, tl.math, tl.tensor):
            if hasattr(owner, name):
                yield owner, name, unchecked
    # Stock Triton builds these from tiles of a dozen axes. The vector unit has them.
    for name, native in (("sort", extension.sort), ("flip", extension.flip), ("topk", _topk)):
        yield tl, name, native
    yield tl.tensor, "flip", extension.flip
    # Triton knows a loop by the identity of its class.
    yield tl, "range", extension.parallel
    yield tl, "cast", extension.cast
    yield tl, "load", _load
    yield tl, "max", _max


@contextmanager
def ascend_rules() -> Iterator[None]:
    with _lock, ExitStack() as stack:
        for owner, name, value in _replacements():
            stack.enter_context(patch.object(owner, name, value))
        yield
