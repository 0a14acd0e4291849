"""Runs the `foothill` program. Its LLVM stays out of this process, which may hold another."""

import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from foothill import _cache, _core, _files, _installation, _processes
from foothill.arrays import ArrayView
from foothill.errors import CompileError, Error, KernelWarning, warn
from foothill.report import Verification

_BAD_INPUT = 2
_LARGEST_TUNING = 16 * _files.MEBIBYTE


def _call(
    words: Sequence[str | Path], error: type[Error], name: str = "foothill"
) -> subprocess.CompletedProcess[bytes]:
    program = _installation.program(name)
    done = _processes.run([program, *words])
    diagnostics = done.stderr.decode(errors="replace").rstrip()
    if done.returncode == _BAD_INPUT:
        raise error(diagnostics)
    if done.returncode not in (0, 1):
        raise Error(f"{program} ended with status {done.returncode}\n{diagnostics}".rstrip())
    return done


def identity() -> str:
    """Changes when the compiler does."""
    compiler = os.stat(_installation.program())
    return f"{_core.version} {compiler.st_size} {compiler.st_mtime_ns}"


def _files_named(flags: Sequence[str]) -> list[bytes]:
    """The contents of each. A tuning is the largest that an option may name."""
    values = [flag.split("=", 1)[-1] if flag.startswith("-") else flag for flag in flags]
    return [
        _files.read(path, path, _LARGEST_TUNING, CompileError)
        for path in filter(os.path.isfile, values)
    ]


def torch_ops() -> list[str]:
    return _call(["ops"], Error).stdout.decode().split()


def with_vendor_flags(text: str, target: str | None, flags: Sequence[str]) -> bytes:
    """The Program that `bishengir-compile` writes, for the flags that only it has."""
    with tempfile.TemporaryDirectory(prefix="foothill-") as folder:
        output = Path(folder, "kernel.o")
        words: list[str | Path] = [_cache.file_holding(text.encode()), *flags, "-o", output]
        words += [f"--target={target}"] if target else []
        if warnings := _call(words, CompileError, "bishengir-compile").stderr:
            warn(warnings.decode(errors="replace").rstrip(), KernelWarning)
        return output.read_bytes()


@dataclass(frozen=True)
class Source:
    """MLIR, and how to compile it."""

    text: bytes
    path: Path | None
    """Where the text was read, if it was."""
    target: str | None
    entry: str | None
    as_written: bool
    flags: tuple[str, ...]

    def file(self) -> Path:
        """The user's own file, so that messages name it, as long as it still has this text."""
        try:
            if self.path and self.path.is_file() and self.path.read_bytes() == self.text:
                return self.path
        except OSError:
            pass
        return _cache.file_holding(self.text)

    def _flags(self) -> list[str]:
        flags = [f"--target={self.target}"] if self.target else []
        flags += [f"--entry={self.entry}"] if self.entry else []
        return [*flags, *self.flags]

    def emit(self, level: str) -> bytes:
        """What `foothill compile --emit=LEVEL` writes, from the cache if it is there."""
        file = self.file()
        words = ["compile", str(file), f"--emit={level}", "-o", "-", *self._flags()]
        words += ["--as-written"] if self.as_written else []
        name = _cache.key_of(
            identity(),
            _core.describe_target(self.target)
            if self.target and os.path.isfile(self.target)
            else "",
            self.text,
            *words,
            *_files_named(self.flags),
        )
        entry = _cache.read(name)
        if entry is None:
            done = _call(words, CompileError)
            entry = done.stderr.replace(b"\0", b"") + b"\0" + done.stdout
            if self.file() == file:
                _cache.write(name, entry)
        warnings, _, output = entry.partition(b"\0")
        if warnings:
            warn(warnings.decode(errors="replace").rstrip(), KernelWarning)
        return output

    def explain(self) -> str:
        words = ["compile", str(self.file()), "--explain", "-o", "-", *self._flags()]
        return _call(words, CompileError).stderr.decode(errors="replace")

    def verify(self, arguments: Sequence[ArrayView | str], grid: Sequence[int]) -> Verification:
        import numpy as np

        command = "check" if self.as_written else "run"
        words: list[str | Path] = [command, self.file(), *self._flags()]
        words += ["--verify", "--no-timing", "--report", "-"]
        words += ["--grid", ",".join(map(str, grid))] if any(grid) else []
        with tempfile.TemporaryDirectory(prefix="foothill-") as folder:
            for index, argument in enumerate(arguments):
                if isinstance(argument, ArrayView):
                    np.save(path := f"{folder}/{index}.npy", argument.numpy())
                    argument = path
                words += ["--arg", f"{index}={argument}"]
            done = _call(words, Error)
        verdict = json.loads(done.stdout).get("verify")
        if verdict is None:
            raise Error(done.stderr.decode(errors="replace").rstrip())
        # JSON has no infinity.
        largest = float("inf") if verdict["max_abs_error"] is None else verdict["max_abs_error"]
        return Verification(verdict["ok"], largest, verdict["reference"], verdict["mismatch"])
