"""`foothill tune`."""

import argparse
import contextlib
import os
import signal
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from foothill import _files
from foothill.errors import ArgumentError, Error
from foothill.tuning import Point, Sweep, sweep
from foothill.tuning._grid import OPTIONS, fill_in, placeholders_in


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


def _value_of(name: str, word: str) -> Any:
    if name != "blocks" and name not in OPTIONS:
        return word
    return int(word) if word.isdecimal() else {"on": True, "off": False}.get(word, word)


def _unique(pairs: list[tuple[str, str]], option: str) -> dict[str, str]:
    names = [name for name, _ in pairs]
    for name in names:
        if names.count(name) > 1:
            raise ArgumentError(f"{option} {name} is given twice")
    return dict(pairs)


def _require_writable(pattern: str, grid: dict[str, Any], inputs: list[str | None]) -> None:
    """Before the search, so that a wrong path does not cost one."""
    for name in set(placeholders_in(pattern)) - grid.keys():
        raise ArgumentError(f"{pattern} has @{name}@, but there is no --vary {name}")
    if placeholders_in(os.path.dirname(pattern)):
        raise ArgumentError(f"{pattern} may have @NAME@ only in the name of the file")
    if os.path.isdir(pattern) or not os.access(os.path.dirname(pattern) or ".", os.W_OK):
        raise Error(f"{pattern}: error: cannot write it")
    if os.path.realpath(pattern) in [os.path.realpath(path) for path in inputs if path]:
        raise Error(f"{pattern}: error: cannot write it: this command already uses that file")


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


def _save(found: Sweep, pattern: str, write: Callable[[Point, str], None]) -> None:
    """The points that give a pattern the same name compete for that file."""
    rivals = defaultdict(list)
    for point in found:
        if point.winner:
            names = {name: os.path.basename(str(value)) for name, value in point.values.items()}
            rivals[fill_in(pattern, names)].append(point)
    for path, points in rivals.items():
        write(replace(found, points=tuple(points)).best, path)
        print(f"saved {path}")


def _tune(given: argparse.Namespace) -> int:
    grid = {
        name: [_value_of(name, word.strip()) for word in words.split(",")]
        for name, words in _unique(given.vary, "--vary").items()
    }
    arguments = _unique(given.arg, "--arg")
    inputs = [given.file, given.target, *arguments.values(), *grid.get("target", [])]
    for pattern, other in ((given.output, given.save_source), (given.save_source, None)):
        if pattern:
            _require_writable(pattern, grid, [*inputs, other])
    with _executor(given.jobs, given.cluster) as executor:
        found = sweep(
            sys.stdin.buffer.read() if given.file == "-" else Path(given.file),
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
    print(found)
    print(f"{found.runs} runs, {found.reused} of them from the cache")
    if faulty:
        print(faulty[0].problem, file=sys.stderr)
    if given.output:
        _save(found, given.output, Point.save)
    if given.save_source:
        _save(found, given.save_source, lambda point, path: _files.write_whole(path, point.source))
    return 1 if faulty else 0


def main(words: list[str]) -> int:
    try:
        return _tune(_parser().parse_args(words))
    except (Error, OSError) as error:
        print(error if "error: " in str(error) else f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("interrupted; the same command goes on from here", file=sys.stderr)
        return 128 + signal.SIGINT
