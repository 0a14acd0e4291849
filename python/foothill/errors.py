"""What Foothill raises and warns of."""

import os
import sys
import warnings
from types import TracebackType
from typing import Any

from foothill._installation import PACKAGE
from foothill.report import Finding, Location, Report


class Error(Exception):
    """Bad, unsupported or oversized input. Every other exception of Foothill derives from it."""


class CompileError(Error):
    """The compiler refused the source. The message holds its diagnostics."""


class ArgumentError(Error, ValueError):
    """A launch was refused: its arguments do not fit the kernel, or it passes a limit."""


class KernelError(Error):
    """A run had an error finding, such as a race."""

    def __init__(self, report: Report) -> None:
        super().__init__("\n" + "\n".join(str(finding) for finding in report.errors))
        self.report = report

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.report.errors

    def __reduce__(self) -> tuple[Any, ...]:
        return KernelError, (self.report,)


class KernelWarning(UserWarning):
    """A warning of the compiler, or a finding that is not an error."""


class FallbackWarning(UserWarning):
    """An op of a graph runs in its framework, and not on the simulator."""


def error_at_its_line(report: Report) -> KernelError:
    """The error of a run. If the kernel is Python, its traceback ends at the kernel's line."""
    error = KernelError(report)
    places = report.errors[0].locations
    if places and places[0].line > 0 and _is_python(places[0].file):
        return error.with_traceback(_traceback_at(places[0], report.program))
    return error


def _is_python(file: str) -> bool:
    """A notebook's cell may have a name in angle brackets."""
    return file.endswith(".py") or file.startswith("<ipython-")


def _traceback_at(place: Location, function: str) -> TracebackType | None:
    code = compile("1 / 0", place.file, "eval").replace(
        co_name=function, co_firstlineno=place.line, co_linetable=_one_line_table()
    )
    try:
        eval(code, {})
    except ZeroDivisionError as raised:
        return raised.__traceback__ and raised.__traceback__.tb_next
    return None


def _one_line_table() -> bytes:
    """Puts every instruction on the first line with no columns, so that nothing is underlined."""
    eight_instructions_without_columns = 0x80 | 13 << 3 | 7
    return bytes([eight_instructions_without_columns, 0]) * 4


def warn(message: str, category: type[Warning]) -> None:
    """Warns at the innermost line that is neither Foothill's nor a framework's."""
    ours = [str(PACKAGE), os.path.dirname(os.__file__) + os.sep + "contextlib.py"]
    if torch_file := getattr(sys.modules.get("torch"), "__file__", None):
        ours.append(os.path.dirname(torch_file) + os.sep)
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(tuple(ours)):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
