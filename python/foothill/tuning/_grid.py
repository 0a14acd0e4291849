"""Turns a source and a grid into a workload for each combination of values."""

import itertools
import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import foothill.kernel
from foothill import _core, _files, _usage, settings
from foothill.errors import ArgumentError, CompileError
from foothill.tuning._arguments import Spec, names_a_file, specs_of
from foothill.tuning._jobs import Workload

# The options of a tuning file, and the values that a search tries.
OPTIONS: dict[str, tuple[Any, ...]] = {
    "buffers": (1, 2, 3, 4),
    "cv_pipelining": (True, False),
    "vf_fusion": (True, False),
    "vf_unroll": ("auto", 1, 2, 4, 8),
}
_SETTINGS = ("target", "blocks", *OPTIONS)
_MOST_POINTS = 10_000
_PLACEHOLDER = re.compile(r"@([A-Za-z_]\w*)@", re.ASCII)
_COMMENT_OR_STRING = re.compile(r'//.*|"[^"\n]*"')
_SWITCH = {"on": True, "off": False}


@dataclass(frozen=True)
class Input:
    """A file's contents, and what messages call it."""

    label: str
    data: bytes = field(repr=False)


@dataclass(frozen=True)
class Place:
    """One combination of a grid's values."""

    values: Mapping[str, Any]
    workload: Workload
    target: str | None
    entry: str | None
    arguments: Mapping[str, Spec] = field(repr=False)
    hint: str
    """What to add to a refusal."""


def spell(value: Any) -> str:
    return ("on" if value else "off") if isinstance(value, bool) else str(value)


def placeholders_in(text: str) -> list[str]:
    return _PLACEHOLDER.findall(text)


def fill_in(text: str, values: Mapping[str, Any]) -> str:
    return _PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), text)


def expand(
    source: Any,
    grid: Mapping[str, Sequence[Any]],
    args: Any,
    target: str | os.PathLike[str] | None,
    entry: str | None,
    blocks: int | Sequence[int] | None,
) -> list[Place]:
    specs = specs_of(args)
    template = None if callable(source) else _read_source(source)
    if template:
        texts = [template[1], *(spec for spec in specs.values() if isinstance(spec, str))]
        _require_known(grid, [*_SETTINGS, *placeholders_in("\n".join(texts))])
    files: dict[str, bytes] = {}
    places = []
    for values in _combinations(grid):
        own = {name: value for name, value in values.items() if name not in _SETTINGS}
        label, text = template or _read_source(source(**own))
        chip = values.get("target", target) or settings.current().target
        chip = chip and os.path.abspath(chip) if chip and os.path.isfile(chip) else chip
        text = fill_in(text, values)
        filled = {
            key: fill_in(spec, values) if isinstance(spec, str) else spec
            for key, spec in specs.items()
        }
        workload = _workload(
            Input(label, os.fsencode(text)),
            chip and os.fspath(chip),
            entry,
            values.get("blocks", blocks),
            {key: _contents(key, spec, files) for key, spec in filled.items()},
        )
        code = _COMMENT_OR_STRING.sub("", text) if _PLACEHOLDER.search(text) else ""
        hint = _hint(code, *(spec for spec in filled.values() if isinstance(spec, str)))
        arguments = {str(key): spec for key, spec in filled.items()}
        places.append(Place(values, workload, chip and os.fspath(chip), entry, arguments, hint))
    return places


def _combinations(grid: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    for name, values in grid.items():
        if isinstance(values, str) or not hasattr(values, "__len__") or len(values) == 0:
            raise ArgumentError(f"'{name}' needs a list of values, and has {values!r}")
    if math.prod(map(len, grid.values())) > _MOST_POINTS:
        raise ArgumentError(f"the grid has more than {_MOST_POINTS:,} points")
    axes = [[_value_of(name, each) for each in values] for name, values in grid.items()]
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*axes)]


def _value_of(name: str, value: Any) -> Any:
    # NumPy's numbers become Python's, which JSON can hold.
    value = value.item() if hasattr(value, "item") else value
    if not isinstance(value, str) or name not in ("blocks", *OPTIONS):
        return value
    if value in _SWITCH and name in OPTIONS and isinstance(OPTIONS[name][0], bool):
        return _SWITCH[value]
    return int(value) if value.isdecimal() else value


def _require_known(grid: Mapping[str, Any], known: list[str]) -> None:
    for name in grid:
        if name not in known:
            raise ArgumentError(
                f"'{name}' is not one of {', '.join(_SETTINGS)}, and neither the source "
                f"nor an argument has @{name}@{_usage.suggestion(name, known)}"
            )


def _hint(*texts: str) -> str:
    return "".join(
        f"\nnote: @{name}@ has no value: give it with --vary {name}=A,B,..., or in `grid`"
        for name in dict.fromkeys(name for text in texts for name in placeholders_in(text))
    )


def _read_source(source: Any) -> tuple[str, str]:
    """The name for messages, and a text that `os.fsencode` turns back into the same bytes."""
    if not isinstance(source, Input):
        data, path = foothill.kernel.read_source(source)
        source = Input(os.fspath(source) if path else "<text>", data)
    if _core.Program.is_file(source.data):
        raise CompileError(
            f"{source.label}: error: this is a compiled Program, and tuning needs its source"
        )
    return source.label, os.fsdecode(source.data)


def _contents(key: Any, spec: Spec, files: dict[str, bytes]) -> str | Input:
    if isinstance(spec, bytes):
        return Input(f"args[{key!r}]", spec)
    if not names_a_file(spec):
        return spec
    if spec not in files:
        try:
            files[spec] = _files.read(spec, spec, None, ArgumentError)
        except ArgumentError as error:
            raise ArgumentError(f"{error}{_hint(spec)}") from None
    return Input(spec, files[spec])


def _workload(
    source: Input,
    target: str | None,
    entry: str | None,
    blocks: int | Sequence[int] | None,
    specs: Mapping[Any, str | Input],
) -> Workload:
    files: dict[str, Input] = {}

    def add(kind: str, file: Input) -> str:
        """Gives its name in a job's folder, which no message holds by chance."""
        files[name := f"foothill-input-{len(files)}.{kind}"] = file
        return name

    add("mlir", source)
    compile_flags = [f"--entry={entry}"] if entry else []
    if target:
        foothill.kernel.require_target(target)
        if os.path.isfile(target):
            # Without its bases, which another machine may lack.
            target = add("toml", Input(target, _core.describe_target(target).encode()))
        compile_flags.append(f"--target={target}")
    run_flags, blocks_flags = [], []
    if blocks is not None:
        grid = foothill.kernel.grid_of(blocks)
        run_flags.append("--grid=" + ",".join(map(str, grid)))
        blocks_flags.append(f"--blocks={math.prod(grid)}")
    for key, spec in specs.items():
        run_flags.append(f"--arg={key}={spec if isinstance(spec, str) else add('npy', spec)}")
    return Workload(
        tuple((name, file.data) for name, file in files.items()),
        tuple(compile_flags),
        tuple(run_flags),
        tuple(file.label for file in files.values()),
        tuple(blocks_flags),
    )
