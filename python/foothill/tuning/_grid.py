"""Turns a source and a grid into a workload for each combination of values."""

import difflib
import io
import itertools
import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import foothill.kernel
from foothill import _core, arrays, settings
from foothill.errors import ArgumentError
from foothill.tuning._jobs import Workload

Arguments = Sequence[Any] | Mapping[Any, Any]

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


@dataclass(frozen=True)
class Place:
    """One combination of a grid's values."""

    values: Mapping[str, Any]
    workload: Workload
    target: str | None
    entry: str | None


def placeholders_in(text: str) -> list[str]:
    return _PLACEHOLDER.findall(text)


def fill_in(text: str, values: Mapping[str, Any]) -> str:
    return _PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), text)


def expand(
    source: Any,
    grid: Mapping[str, Sequence[Any]],
    args: Arguments,
    target: str | os.PathLike[str] | None,
    entry: str | None,
    blocks: int | Sequence[int] | None,
) -> list[Place]:
    given = dict(args.items() if isinstance(args, Mapping) else enumerate(args))
    specs = {key: _spec_of(value) for key, value in given.items() if value is not None}
    template = None if callable(source) else _read_source(source)
    if template:
        texts = [template[1], *(spec for spec in specs.values() if isinstance(spec, str))]
        _require_known(grid, [*_SETTINGS, *placeholders_in("\n".join(texts))])
    files: dict[str, bytes] = {}
    places = []
    for values in _combinations(grid):
        own = {name: value for name, value in values.items() if name not in _SETTINGS}
        name, text = template or _read_source(source(**own))
        chip = values.get("target", target) or settings.current().target
        chip = chip and os.path.abspath(chip) if chip and os.path.isfile(chip) else chip
        filled = {
            key: fill_in(spec, values) if isinstance(spec, str) else spec
            for key, spec in specs.items()
        }
        workload = _workload(
            (name, os.fsencode(fill_in(text, values))),
            chip and os.fspath(chip),
            entry,
            values.get("blocks", blocks),
            {key: _contents(spec, files) for key, spec in filled.items()},
        )
        places.append(Place(values, workload, chip and os.fspath(chip), entry))
    return places


def _combinations(grid: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    for name, values in grid.items():
        if isinstance(values, str) or not hasattr(values, "__len__") or len(values) == 0:
            raise ArgumentError(f"'{name}' needs a list of values, and has {values!r}")
    if math.prod(map(len, grid.values())) > _MOST_POINTS:
        raise ArgumentError(f"the grid has more than {_MOST_POINTS:,} points")
    # NumPy's numbers become Python's, which JSON can hold.
    axes = [[each.item() if hasattr(each, "item") else each for each in v] for v in grid.values()]
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*axes)]


def _require_known(grid: Mapping[str, Any], known: list[str]) -> None:
    for name in grid:
        if name not in known:
            near = difflib.get_close_matches(name, known, 1)
            hint = f"; did you mean '{near[0]}'?" if near else ""
            raise ArgumentError(
                f"'{name}' is not one of {', '.join(_SETTINGS)}, "
                f"and neither the source nor an argument has @{name}@{hint}"
            )


def _read_source(source: Any) -> tuple[str, str]:
    """The name for messages, and a text that `os.fsencode` turns back into the same bytes."""
    data, path = foothill.kernel.read_source(source)
    return f"{path.stem if path else 'kernel'}.mlir", os.fsdecode(data)


def _spec_of(value: Any) -> str | bytes:
    """What --arg takes, or the bytes of a .npy file."""
    if isinstance(value, str | os.PathLike):
        return str(value)
    if not arrays.is_tensor(value):
        return foothill.kernel.spell_number(value)
    import numpy as np

    np.save(file := io.BytesIO(), arrays.view_of(value).numpy())
    return file.getvalue()


def _contents(spec: str | bytes, files: dict[str, bytes]) -> str | bytes:
    if isinstance(spec, bytes) or not spec.lower().endswith(".npy"):
        return spec
    try:
        return files.get(spec) or files.setdefault(spec, Path(spec).read_bytes())
    except OSError as error:
        raise ArgumentError(f"{spec}: error: cannot read it: {error.strerror}") from None


def _workload(
    source: tuple[str, bytes],
    target: str | None,
    entry: str | None,
    blocks: int | Sequence[int] | None,
    specs: Mapping[Any, str | bytes],
) -> Workload:
    files = [source]
    compile_flags = [f"--entry={entry}"] if entry else []
    if target:
        foothill.kernel.require_target(target)
        if os.path.isfile(target):
            # Without its bases, which another machine may lack.
            files.append(("target.toml", _core.describe_target(target).encode()))
            target = files[-1][0]
        compile_flags.append(f"--target={target}")
    run_flags = []
    if blocks is not None:
        run_flags.append("--grid=" + ",".join(map(str, foothill.kernel.grid_of(blocks))))
    for position, (key, spec) in enumerate(specs.items()):
        if isinstance(spec, bytes):
            files.append((f"argument{position}.npy", spec))
            spec = files[-1][0]
        run_flags.append(f"--arg={key}={spec}")
    return Workload(tuple(files), tuple(compile_flags), tuple(run_flags))
