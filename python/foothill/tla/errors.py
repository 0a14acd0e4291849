"""The DSL's exceptions, and the place in the user's code that they and the IR point at."""

import functools
import itertools
import linecache
import os
import sys
from types import CodeType, FrameType
from typing import NamedTuple


class TlaCoreAPIError(RuntimeError):
    """A call in a kernel has wrong arguments, or stands in the wrong region."""


class TlaIRNotExecutableError(TlaCoreAPIError):
    """Something that only a kernel can do was called on the host."""


class TlaLoweringError(RuntimeError):
    """The kernel asks for what the chip, or the model of it, does not have."""


class RuntimeTensorError(RuntimeError):
    """A host tensor cannot be made or marked as asked."""


class TlaExecutionError(RuntimeError):
    """Compiling or launching failed."""


class TlaKernelCompileError(TlaExecutionError):
    """The compiler refused the kernel or its options."""


class TlaUnsupportedAbiError(TlaExecutionError):
    """The arguments are not those that the kernel takes."""


class Location(NamedTuple):
    file: str
    line: int
    column: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def source(self) -> str:
        return linecache.getline(self.file, self.line)


_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


@functools.lru_cache(maxsize=4096)
def _location(code: CodeType, file: str, instruction: int) -> Location:
    # Code objects from different files can be equal, so the file is part of the key.
    line, _, column, _ = next(itertools.islice(code.co_positions(), instruction // 2, None))
    return Location(file, line or code.co_firstlineno, (column or 0) + 1)


def user_location() -> Location:
    """The innermost call that is not Foothill's own."""
    frame: FrameType = sys._getframe(1)
    while frame.f_back and (
        frame.f_code.co_filename.startswith(_PACKAGE)
        or frame.f_globals.get("__name__") in ("contextlib", "dataclasses")
    ):
        frame = frame.f_back
    return _location(frame.f_code, frame.f_code.co_filename, frame.f_lasti)


def misuse(message: str, where: Location | None = None) -> TlaCoreAPIError:
    return TlaCoreAPIError(f"{where or user_location()}: {message}")


def unsupported(message: str, where: Location | None = None) -> TlaLoweringError:
    return TlaLoweringError(f"{where or user_location()}: {message}")


def bad_syntax(message: str) -> SyntaxError:
    where = user_location()
    return SyntaxError(message, (where.file, where.line, where.column, where.source))


def kind_of(value: object) -> str:
    return f"the type {value.__name__}" if isinstance(value, type) else type(value).__name__
