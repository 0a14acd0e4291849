"""`foothill tune`."""

import argparse
import contextlib
import errno
import os
import signal
import stat
import sys
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from foothill import _files, _usage
from foothill.errors import ArgumentError, Error, KernelWarning
from foothill.kernel import read_source_file
from foothill.tuning import Point, Sweep, sweep
from foothill.tuning._grid import OPTIONS, Input, fill_in, placeholders_in, spell

_STDIN, _STDOUT = 0, 1


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number of 1 or more")
    return int(text)


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals and value):
        raise argparse.ArgumentTypeError(f"'{text}' is not of the form NAME=VALUE")
    return name, value


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "foothill tune",
        description="Searches tile sizes, buffer counts and unrolls for the fewest simulated "
        "cycles. Run it again to go on after an interruption.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("file", metavar="FILE", help="MLIR at any level; - is standard input")
    add("-o", "--output", metavar="OUT", help="Save the winner for `foothill compile --tuning`")
    add("--save-source", metavar="OUT", help="Save the winner's MLIR, with each @NAME@ filled in")
    add("--target", metavar="NAME|FILE.toml")
    add("--entry", metavar="F")
    repeated: dict[str, Any] = {"type": _assignment, "action": "append", "default": []}
    add("--arg", metavar="I=VALUE", help="As in `foothill run`", **repeated)
    add(
        "--vary",
        metavar="NAME=A,B,...",
        help=f"Tune at each value of target, blocks, {', '.join(OPTIONS)}, "
        "or a name that FILE or an argument spells as @NAME@",
        **repeated,
    )
    launch = parser.add_mutually_exclusive_group().add_argument
    launch("--blocks", metavar="N", type=_count)
    launch(
        "--grid",
        metavar="X,Y,Z",
        dest="blocks",
        type=lambda text: tuple(map(_count, text.split(","))),
    )
    add("--max-trials", metavar="N", type=_count, help="At each point; 1 only times it")
    test = parser.add_mutually_exclusive_group().add_argument
    test("--no-check", action="store_true", help="Do not run the winner under the checker")
    test("--verify", action="store_true", help="Also compare the winner with the reference")
    where = parser.add_mutually_exclusive_group().add_argument
    where("-j", "--jobs", metavar="N", type=_count, help="Default: one for each processor")
    where("--cluster", metavar="ADDRESS", help="Run on the workers of this Dask scheduler")
    return parser


def _unique(pairs: list[tuple[str, str]], option: str) -> dict[str, str]:
    names = [name for name, _ in pairs]
    for name in names:
        if names.count(name) > 1:
            raise ArgumentError(f"{option} {name} is given twice")
    return dict(pairs)


def _require_writable(pattern: str, grid: dict[str, Any], inputs: list[str | None]) -> None:
    """Before the search, so that a wrong path does not cost one."""
    if pattern == "-":
        return
    if not pattern:
        raise ArgumentError("the name of a file is empty")
    for name in set(placeholders_in(pattern)) - grid.keys():
        raise ArgumentError(f"{pattern} has @{name}@, but there is no --vary {name}")
    if placeholders_in(os.path.dirname(pattern)):
        raise ArgumentError(f"{pattern} may have @NAME@ only in the name of the file")
    if cause := _why_unwritable(pattern):
        raise _cannot_write(pattern, cause)
    if os.path.realpath(pattern) in [os.path.realpath(p) for p in inputs if p and p != "-"]:
        raise _cannot_write(pattern, "this command already uses that file")


def _why_unwritable(path: str) -> str | None:
    if os.path.isdir(path):
        return "it is a folder"
    # A device or a pipe is written in place, and a file is replaced in its folder.
    changed = path
    if os.path.isfile(path) or not os.path.exists(path):
        changed = os.path.dirname(os.path.realpath(path) if os.path.islink(path) else path) or "."
        try:
            if not stat.S_ISDIR(os.stat(changed).st_mode):
                return os.strerror(errno.ENOTDIR)
        except OSError as error:
            return error.strerror
    return None if os.access(changed, os.W_OK) else os.strerror(errno.EACCES)


def _cannot_write(name: str, cause: str | None) -> Error:
    return Error(f"{name}: error: cannot write it: {cause}")


def _write(path: str, data: bytes) -> None:
    try:
        if path != "-":
            _files.write_whole(path, data)
            return
        # A reader that leaves early, as `head` does, must not keep the files from being written.
        with contextlib.suppress(BrokenPipeError), open(_STDOUT, "wb", closefd=False) as stream:
            stream.write(data)
    except OSError as error:
        raise _cannot_write("<stdout>" if path == "-" else path, error.strerror) from None


@contextlib.contextmanager
def _executor(jobs: int | None, cluster: str | None) -> Iterator[Executor | None]:
    if not cluster:
        with ThreadPoolExecutor(jobs) if jobs else contextlib.nullcontext() as pool:
            yield pool
        return
    try:
        from distributed import Client
    except ImportError:
        raise ArgumentError("--cluster needs Dask: pip install 'foothill[dask]'") from None
    try:
        client = Client(cluster)
    except (OSError, ValueError) as error:
        raise ArgumentError(f"cannot reach the cluster {cluster}: {error}") from None
    with client:
        yield client.get_executor(pure=False)


def _winners(found: Sweep, pattern: str) -> dict[str, Point]:
    """The points that give a pattern the same name compete for that file."""
    rivals = defaultdict(list)
    for point in found:
        if point.winner:
            names = {name: os.path.basename(spell(value)) for name, value in point.values.items()}
            rivals[fill_in(pattern, names)].append(point)
    return {path: replace(found, points=tuple(points)).best for path, points in rivals.items()}


def _name_of(file: str) -> str:
    return "<stdin>" if file == "-" else file


def _tune(given: argparse.Namespace) -> int:
    def say(line: object) -> None:
        if "-" in (given.output, given.save_source):
            print(line, file=sys.stderr)
        else:
            _write("-", os.fsencode(f"{line}\n"))

    grid = {
        name: [word.strip() for word in words.split(",")]
        for name, words in _unique(given.vary, "--vary").items()
    }
    arguments = _unique(given.arg, "--arg")
    inputs = [given.file, given.target, *arguments.values(), *grid.get("target", [])]
    if given.output == given.save_source == "-":
        raise ArgumentError("-o and --save-source cannot both be standard output")
    for pattern, other in ((given.output, given.save_source), (given.save_source, None)):
        if pattern is not None:
            _require_writable(pattern, grid, [*inputs, other])
    name = _name_of(given.file)
    source = Input(name, read_source_file(_STDIN if given.file == "-" else given.file, name))
    with _executor(given.jobs, given.cluster) as executor:
        found = sweep(
            source,
            grid,
            args=arguments,
            target=given.target,
            entry=given.entry,
            blocks=given.blocks,
            max_trials=given.max_trials,
            check=not given.no_check,
            verify=given.verify,
            executor=executor,
        )
    failed = [point for point in found if not point.winner]
    faulty = [point for point in failed if point._status == 1]
    if len(failed) == len(found.points):
        print((faulty or failed)[0].problem, file=sys.stderr)
        return 1 if faulty else 2
    say(found)
    say(f"{found.runs} runs, {found.reused} of them from the cache")
    if faulty:
        print(faulty[0].problem, file=sys.stderr)
    outputs: list[tuple[str | None, Callable[[Point], bytes]]] = [
        (given.output, Point._saved),
        (given.save_source, lambda point: point.source),
    ]
    for pattern, contents in outputs:
        for path, point in _winners(found, pattern).items() if pattern else ():
            _write(path, contents(point))
            if path != "-":
                say(f"saved {path}")
    return 1 if faulty else 0


class _Stopped(KeyboardInterrupt):
    """By the signal that is its argument."""


def _stop_on_signals() -> None:
    """Each unwinds as Ctrl-C does. One that we were told to ignore, as by `nohup`, stays so."""
    numbers = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
    stopping = False

    def stop(number: int, frame: object) -> None:
        nonlocal stopping
        # `timeout` signals both us and our group, and the second must not cut the clean-up short.
        if not stopping:
            stopping = True
            raise _Stopped(number)

    for number in numbers:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)


def main(words: list[str]) -> int:
    given = _usage.parse(_parser(), words)
    _stop_on_signals()
    warnings.simplefilter("default", KernelWarning)
    warnings.showwarning = lambda message, *_, **__: print(f"warning: {message}", file=sys.stderr)
    try:
        return _tune(given)
    except (Error, OSError) as error:
        print(error if "error: " in str(error) else f"error: {error}", file=sys.stderr)
    except MemoryError:
        message = "error: this host has too little memory for the search"
        print(f"{_name_of(given.file)}: {message}", file=sys.stderr)
    except _Stopped as stopped:
        print("interrupted; the same command goes on from here", file=sys.stderr)
        return 128 + int(stopped.args[0])
    return 2
