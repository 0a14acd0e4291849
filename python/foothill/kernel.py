"""Compiles MLIR to a kernel, and launches it."""

import math
import numbers
import operator
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol, Unpack, overload

from foothill import _core, _files, arrays, recording, settings
from foothill._compiler import Source
from foothill.arrays import ArrayView
from foothill.errors import ArgumentError, CompileError, KernelWarning, error_at_its_line, warn
from foothill.report import Report, Verification, read_report
from foothill.settings import RunOptions

Blocks = int | Sequence[int] | None
_MOST_BLOCKS = 2**31 - 1
_LARGEST_SOURCE = 1024 * _files.MEBIBYTE


@dataclass(frozen=True)
class Parameter:
    name: str
    dtype: str
    shape: tuple[int | None, ...]
    """None is an extent that each launch gives."""
    kind: Literal["scalar", "tensor", "pointer"]


@dataclass(frozen=True)
class Run:
    results: tuple[Any, ...]
    """What the function returned, as tensors of the first tensor argument's framework."""
    report: Report

    def _repr_html_(self) -> str:
        return self.report._repr_html_()


class Kernel:
    """A compiled function. `foothill.compile` makes one. Several threads may launch it at once."""

    def __init__(self, binary: bytes, file: str, target: str | None, source: Source | None) -> None:
        self._binary = binary
        self._source = source
        self._program = _core.Program(binary, file)
        self._target = _core.Target(target or self._program.target)
        self._origins = self._program.kernels()
        self._revise: Callable[[Report], Report] = lambda report: report
        """Lets a front end add what it knows to each report, before anyone sees it."""
        self.name: str = self._program.name
        self.target: str = self._target.name
        self.parameters: tuple[Parameter, ...] = tuple(
            Parameter(
                name.removeprefix("%"),
                dtype,
                tuple(None if extent < 0 else extent for extent in shape),
                "pointer" if is_pointer else "tensor" if is_buffer else "scalar",
            )
            for name, dtype, shape, is_buffer, is_pointer in self._program.parameters()
        )

    def __repr__(self) -> str:
        def spell(parameter: Parameter) -> str:
            extents = "".join(f"{'?' if size is None else size}x" for size in parameter.shape)
            return f"{parameter.name}: {extents}{parameter.dtype}".removeprefix(": ")

        return f"<Kernel {self.name}({', '.join(map(spell, self.parameters))}) for {self.target}>"

    def __call__(
        self, *arguments: Any, blocks: Blocks = None, **options: Unpack[RunOptions]
    ) -> Any:
        """Runs it, and returns what the function does: nothing, a tensor or a tuple of them."""
        __tracebackhide__ = True
        results = self.run(*arguments, blocks=blocks, **options).results
        return results[0] if len(results) == 1 else results or None

    def run(
        self,
        *arguments: Any,
        blocks: Blocks = None,
        trace: str | os.PathLike[str] | None = None,
        html: str | os.PathLike[str] | None = None,
        **options: Unpack[RunOptions],
    ) -> Run:
        """Runs it on the arguments' own memory. Raises KernelError if it has an error finding."""
        __tracebackhide__ = True
        chosen = settings.current().changed(options)
        if (trace or html) and not chosen.timing:
            raise ArgumentError("a trace or a page needs timing=True")
        page_source = None
        if html:
            page_source = (
                (str(self._source.file()), self._source.text) if self._source else ("", b"")
            )
        bound = self._bind(arguments)
        borrowed = [
            each if isinstance(each, str) else (each.address, each.dtype, each.shape, each.writable)
            for each in bound
        ]
        try:
            text, findings, summary, results, events, page = _core.run(
                self._program,
                self._target,
                borrowed,
                grid_of(blocks),
                chosen.native(),
                bool(trace),
                page_source,
            )
        except _core.InputError as error:
            raise ArgumentError(str(error).removeprefix("error: ")) from None
        report = self._revise(read_report(text, findings, summary, self._origins))
        recording.add_report(report)
        for path, contents in ((trace, events), (html, page)):
            if path:
                _files.write_whole(path, contents)

        for line in report.prints:
            print(line)
        if chosen.raise_on_error:
            if report.errors:
                raise error_at_its_line(report)
            for finding in report.findings:
                warn(str(finding), KernelWarning)
        example = next(filter(arrays.is_tensor, arguments), None)
        return Run(tuple(arrays.tensor_like(example, *result) for result in results), report)

    def verify(self, *arguments: Any, blocks: Blocks = None) -> Verification:
        """Runs it on copies of the arguments, and compares that with the reference."""
        return self._require_source("verify").verify(self._bind(arguments), grid_of(blocks))

    def ir(self, level: Literal["hfusion", "hivm", "asm"] = "hivm") -> str:
        """The text on the way to the Program, or its listing."""
        if level == "asm":
            return self._program.assembly()
        if level not in ("hfusion", "hivm"):
            raise ValueError(f"the level is {level!r}, not hfusion, hivm or asm")
        return self._require_source("ir").emit(level).decode(errors="replace")

    def explain(self) -> str:
        """What was fused, which tiles were chosen, and what the others would have cost."""
        source = self._require_source("explain")
        return "" if source.as_written else source.explain()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the Program, which `compile`, the command line and the C libraries read."""
        _files.write_whole(path, self._binary)

    def _require_source(self, purpose: str) -> Source:
        if self._source is None:
            raise CompileError(f"'{self.name}' was read as a Program; {purpose} needs its source")
        return self._source

    def _bind(self, arguments: Sequence[Any]) -> list[ArrayView | str]:
        if len(arguments) != len(self.parameters):
            raise ArgumentError(f"{self!r} was given {len(arguments)} arguments")
        bound = []
        for index, (parameter, argument) in enumerate(zip(self.parameters, arguments, strict=True)):
            try:
                bound.append(_bind_one(parameter, argument))
            except ArgumentError as error:
                raise ArgumentError(f"{self._program.describe_argument(index)}: {error}") from None
        return bound


def _bind_one(parameter: Parameter, argument: Any) -> ArrayView | str:
    if not arrays.is_tensor(argument):
        return spell_number(argument)
    view = arrays.view_of(argument)
    if parameter.kind == "pointer":
        return view.flat()
    if not view.is_dense:
        raise ArgumentError(
            f"this tensor has the strides {view.strides}, and must be contiguous. "
            "It is not copied for you, since the kernel may write it"
        )
    return view


def spell_number(value: Any) -> str:
    # The scalars of NumPy and ml_dtypes have this, and not all of them count as numbers.
    number = value.item() if hasattr(value, "item") else value
    if isinstance(number, numbers.Integral):
        return str(int(number))
    if isinstance(number, numbers.Real):
        return repr(float(number))
    raise ArgumentError(f"a {type(value).__name__} is neither a number nor a DLPack tensor")


def grid_of(blocks: Blocks) -> tuple[int, ...]:
    if blocks is None:
        return 0, 0, 0
    try:
        extents = tuple(map(operator.index, blocks if isinstance(blocks, Sequence) else [blocks]))
    except TypeError:
        extents = ()
    if not 1 <= len(extents) <= 3 or min(extents) < 1 or math.prod(extents) > _MOST_BLOCKS:
        raise ArgumentError(f"blocks is {blocks!r}, not a positive count or up to three of them")
    return (*extents, 1, 1)[:3]


def require_target(target: str | None) -> None:
    try:
        _core.Target(target or _core.default_target)
    except _core.InputError as error:
        raise CompileError(str(error)) from None


class _Exported(Protocol):
    @property
    def graph_signature(self) -> Any: ...


@overload
def compile(  # type: ignore[overload-overlap]
    source: _Exported, *, target: str | os.PathLike[str] | None = None, fallback: bool = True
) -> Callable[..., Any]: ...


@overload
def compile(
    source: object,
    *,
    target: str | os.PathLike[str] | None = None,
    entry: str | None = None,
    as_written: bool = False,
    tuning: str | os.PathLike[str] | None = None,
    flags: Sequence[str] = (),
) -> Kernel: ...


def compile(
    source: Any,
    *,
    target: str | os.PathLike[str] | None = None,
    entry: str | None = None,
    as_written: bool = False,
    tuning: str | os.PathLike[str] | None = None,
    flags: Sequence[str] = (),
    fallback: bool = True,
) -> Callable[..., Any]:
    """Compiles MLIR at any level, or loads a Program. Raises CompileError.

    `source` is text, bytes, a path, or a module of MLIR's Python bindings such as torch-mlir's.
    With `as_written`, HIVM keeps its synchronisation as it is, as under `foothill check`.
    `tuning` is a file that `foothill tune` or `foothill.sweep` saved.
    `flags` are further options of `foothill compile`, such as "--multi-buffer=off".

    A program from `torch.export` gives a function that is called as its module is. Without
    `fallback`, an op that cannot be simulated is an error.
    """
    chip = settings.current().target if target is None else os.fspath(target)
    if chip and os.path.isfile(chip):
        chip = os.path.abspath(chip)
    if tuning:
        flags = [*flags, f"--tuning={os.path.abspath(tuning)}"]
    if hasattr(source, "graph_signature"):
        if entry or as_written or flags:
            raise TypeError("an exported program takes only the options target and fallback")
        from foothill.torch import compile_exported

        return compile_exported(source, chip, fallback)

    text, path = read_source(source)
    try:
        if _core.Program.is_file(text):
            kernel = Kernel(text, str(path or "<bytes>"), chip, None)
            if entry not in (None, kernel.name):
                raise CompileError(f"this Program has only the entry '{kernel.name}'")
            return kernel
        recipe = Source(text, path, chip, entry, as_written, tuple(flags))
        return Kernel(recipe.emit("program"), str(path or "<text>"), chip, recipe)
    except _core.InputError as error:
        raise CompileError(str(error)) from None


def read_source(source: object) -> tuple[bytes, Path | None]:
    # Every function has a brace, and hardly any path has.
    if isinstance(source, str) and ("{" in source or "\n" in source) and not os.path.isfile(source):
        text = source.encode()
    elif isinstance(source, str | os.PathLike):
        path = Path(source).absolute()
        return read_source_file(str(path), os.fspath(source)), path
    elif isinstance(source, bytes):
        text = source
    elif operation := getattr(source, "operation", None):
        text = operation.get_asm(enable_debug_info=True).encode()
    else:
        raise TypeError(f"cannot compile a {type(source).__name__}: give MLIR text or a path")
    _files.require_within(_LARGEST_SOURCE, len(text), "<text>", CompileError)
    return text, None


def read_source_file(file: str | int, name: str) -> bytes:
    return _files.read(file, name, _LARGEST_SOURCE, CompileError)
