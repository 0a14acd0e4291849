"""The arguments of a search, as `foothill run --arg` takes them."""

import io
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import foothill.kernel
from foothill import arrays

Spec = str | bytes
"""What --arg takes, or the bytes of a .npy file."""

_FILL = re.compile(r"random|zeros|true|false|[-+]?(0x[\da-f]+|[\d.]+(e[-+]?\d+)?|inf|nan)", re.I)
_SHAPED = ("random:", "zeros:")


def specs_of(args: Any) -> dict[Any, Spec]:
    """By position or name."""
    if not isinstance(args, Mapping):
        is_one = arrays.is_tensor(args) or isinstance(args, str) or not isinstance(args, Iterable)
        args = dict(enumerate([args] if is_one else args))
    return {key: _spec_of(value) for key, value in args.items() if value is not None}


def _spec_of(value: Any) -> Spec:
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    if not arrays.is_tensor(value):
        return foothill.kernel.spell_number(value)
    import numpy as np

    np.save(file := io.BytesIO(), arrays.view_of(value).numpy())
    return file.getvalue()


def names_a_file(spec: str) -> bool:
    if _FILL.fullmatch(spec) or spec.startswith(_SHAPED):
        return False
    return spec.lower().endswith(".npy") or os.path.exists(spec)


def has_shape(spec: Spec) -> bool:
    return isinstance(spec, bytes) or spec.startswith(_SHAPED) or names_a_file(spec)


def made_up(parameters: Sequence[Sequence[Any]], given: Mapping[str, Spec]) -> Iterator[str]:
    """A warning for each size or count that the user left to `foothill run` to invent."""
    specs = [
        next((given[key] for key in (str(index), name, name[1:]) if key in given), "random")
        for index, (_, name, *_) in enumerate(parameters)
    ]
    # An argument takes the shape that was given to another which is declared alike.
    shaped = [
        shape
        for (*_, shape, _, is_pointer), spec in zip(parameters, specs, strict=True)
        if has_shape(spec) and not is_pointer
    ]
    for index, (label, _, dtype, shape, is_buffer, is_pointer) in enumerate(parameters):
        if is_pointer:
            lacks_shape = not has_shape(specs[index])
        else:
            lacks_shape = min(shape, default=0) < 0 and shape not in shaped
        if lacks_shape:
            yield (
                f"{label} is tuned at a made-up shape: give the real one with "
                f"--arg {index}=random:SHAPE, or in `args`"
            )
        elif not is_buffer and dtype[0] in "iu" and specs[index] == "random":
            yield (
                f"{label} is tuned at a made-up value: give the real one with "
                f"--arg {index}=N, or in `args`"
            )
