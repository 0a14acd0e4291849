"""`@kernel` and `@jit`, and the way from a kernel to a launch."""

from __future__ import annotations

import functools
import inspect
import shlex
import types
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar, overload

import foothill

from . import chip
from .arguments import Parameter, is_constexpr, parameter_for
from .errors import Location, TlaKernelCompileError, TlaUnsupportedAbiError, misuse
from .ir import Value
from .printer import print_module
from .rewrite import rewritten
from .trace import Trace, is_tracing, tracing
from .wording import Wording

P = ParamSpec("P")
R = TypeVar("R")

_RESERVE_SWITCHES = ("--cce-disable-asc-reserved-ubuf", "--cce-disable-vf-stack-reserved-ubuf")


def _check_options(options: str, arch_scope: str | None) -> None:
    words = iter(shlex.split(options.replace("=", " ")))
    for word in words:
        if word == "--npu-arch":
            if (arch := next(words, "")) != "3510":
                raise TlaKernelCompileError(
                    f"--npu-arch must be 3510, the Ascend 950, not {arch!r}"
                )
        elif word not in _RESERVE_SWITCHES:
            raise TlaKernelCompileError(f"there is no compile option {word!r}")
    if arch_scope not in (None, "aiv.c310", "aic.c310"):
        raise TlaKernelCompileError(f"arch_scope must be aiv.c310 or aic.c310, not {arch_scope!r}")


def _plain_function(function: Any) -> None:
    if not callable(function) or inspect.iscoroutinefunction(function):
        raise TypeError("a kernel or a helper must be a function, and not an async one")


@dataclass(frozen=True)
class Artifacts:
    #: HIVM, which `foothill check` also takes.
    MLIR: str


class JitCompiledFunction:
    """A kernel that is compiled for the types of some samples. Call it to launch."""

    def __init__(self, text: str, parameters: list[Parameter], wording: Wording) -> None:
        self.artifacts = Artifacts(text)
        self._parameters = parameters
        try:
            self.kernel = foothill.compile(text, target=chip.target(), as_written=True)
        except foothill.CompileError as error:
            raise TlaKernelCompileError(str(error)) from None
        self.kernel._revise = wording

    def __call__(
        self,
        *launch_args: Any,
        block_num: int | None = None,
        args: Sequence[Any] | None = None,
        stream: Any = None,
        block_dim: int | None = None,
    ) -> foothill.Report:
        """Runs to the end, on any stream. Raises `foothill.KernelError` at an error finding."""
        __tracebackhide__ = True
        if launch_args and args:
            raise TlaUnsupportedAbiError("give the arguments by position or as args=, not both")
        blocks = next((count for count in (block_num, block_dim) if count is not None), 1)
        if not hasattr(blocks, "__index__") or isinstance(blocks, bool) or blocks < 1:
            raise TlaUnsupportedAbiError(f"block_num must be a positive int, not {blocks!r}")
        given = list(args or launch_args)
        if len(given) != len(self._parameters):
            names = ", ".join(parameter.name for parameter in self._parameters)
            raise TlaUnsupportedAbiError(
                f"{self.kernel.name}({names}) was given {len(given)} arguments. "
                "Constexpr arguments are not passed at launch"
            )
        pairs = zip(self._parameters, given, strict=True)
        values = [value for parameter, argument in pairs for value in parameter.passed(argument)]
        return self.kernel.run(*values, blocks=blocks).report


class TlaJitFunction:
    """A function that `@tla.kernel` marks."""

    def __init__(self, function: Callable[..., Any], auto_sync: str | None) -> None:
        self._function = function
        self._auto_sync = auto_sync
        functools.update_wrapper(self, function)

    def __get__(self, instance: object, owner: type | None = None) -> TlaJitFunction:
        if instance is None:
            return self
        return TlaJitFunction(types.MethodType(self._function, instance), self._auto_sync)

    def __call__(self, *args: Any, **kwargs: Any) -> None:
        name = self._function.__name__
        raise TypeError(f"a kernel cannot be called: launch the result of tla.compile({name}, ...)")

    def _trace(
        self, args: Sequence[Any], kwargs: dict[str, Any]
    ) -> tuple[str, list[Parameter], Wording]:
        if is_tracing():
            raise misuse("a kernel cannot compile another")
        function, signature = self._function, inspect.signature(self._function)
        try:
            bound = signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TlaUnsupportedAbiError(f"{function.__name__}{signature}: {error}") from None
        bound.apply_defaults()
        trace = Trace(auto_sync=self._auto_sync is not None)
        inputs: list[tuple[str, Value]] = []
        passed = []
        with tracing(trace):
            for name, sample in bound.arguments.items():
                declared = signature.parameters[name]
                if declared.kind is declared.VAR_KEYWORD:
                    continue
                is_variadic = declared.kind is declared.VAR_POSITIONAL
                parameters = [
                    parameter_for(f"{name}_{i}" if is_variadic else name, declared.annotation, each)
                    for i, each in enumerate(sample if is_variadic else [sample])
                ]
                traced = tuple(parameter.traced(inputs) for parameter in parameters)
                bound.arguments[name] = traced if is_variadic else traced[0]
                passed += [] if is_constexpr(declared.annotation) else parameters
            if _rewritten_method(function)(*bound.args, **bound.kwargs) is not None:
                raise TlaUnsupportedAbiError(f"{function.__name__} returns a value: write a tensor")
            for finish in trace.finishers:
                finish()
        code = function.__code__
        place = Location(code.co_filename, code.co_firstlineno)
        return print_module(trace, function.__name__, place, inputs), passed, Wording(trace)

    def dump_mlir(self, *, type_args: Sequence[Any] | None = None) -> str:
        return self._trace(type_args or (), {})[0]

    def compile(self, *, type_args: Sequence[Any] | None = None, **kwargs: Any) -> Any:
        return compile(self, *(type_args or ()), **kwargs)


def _rewritten_method(function: Callable[..., Any]) -> Callable[..., Any]:
    if isinstance(function, types.MethodType):
        return types.MethodType(rewritten(function.__func__), function.__self__)
    return rewritten(function)


@overload
def kernel(fn: Callable[..., None]) -> TlaJitFunction: ...
@overload
def kernel(*, auto_sync: str | None = None) -> Callable[[Callable[..., None]], TlaJitFunction]: ...
def kernel(fn: Callable[..., None] | None = None, *, auto_sync: str | None = None) -> Any:
    """With `auto_sync="v0"`, mutexes order each core's pipes; else the body's own flags must."""
    if auto_sync not in (None, "v0"):
        raise ValueError(f'auto_sync must be "v0" or None, not {auto_sync!r}')
    if fn is None:
        return functools.partial(kernel, auto_sync=auto_sync)
    _plain_function(fn)
    return TlaJitFunction(fn, auto_sync)


@overload
def jit(fn: Callable[P, R]) -> Callable[P, R]: ...
@overload
def jit() -> Callable[[Callable[P, R]], Callable[P, R]]: ...
def jit(fn: Callable[..., Any] | None = None) -> Any:
    """A helper whose control flow may depend on device values. On the host it is plain Python."""
    if fn is None:
        return jit
    _plain_function(fn)
    for_device = functools.cache(lambda: rewritten(fn))

    @functools.wraps(fn)
    def helper(*args: Any, **kwargs: Any) -> Any:
        return (for_device() if is_tracing() else fn)(*args, **kwargs)

    return helper


def _kernel_of(func: Any) -> TlaJitFunction:
    """`func`, or the one kernel among the methods of an object."""
    if isinstance(func, TlaJitFunction):
        return func
    found = inspect.getmembers_static(type(func), lambda each: isinstance(each, TlaJitFunction))
    if len(found) != 1:
        raise TypeError("tla.compile needs a @tla.kernel function, or an object with exactly one")
    return found[0][1].__get__(func)  # type: ignore[no-any-return]


def compile(
    func: Any, *args: Any, options: str = "", arch_scope: str | None = None, **kwargs: Any
) -> JitCompiledFunction:
    """Compiles a kernel for arguments like these. They may be fake tensors."""
    _check_options(options or "", arch_scope)
    return JitCompiledFunction(*_kernel_of(func)._trace(args, kwargs))
