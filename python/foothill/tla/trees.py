"""Takes apart the structures that loops carry and branches return, and puts them together again."""

import copy
import dataclasses
from collections.abc import Callable
from typing import Any

from .errors import kind_of
from .ir import Value
from .numeric import Numeric, is_scalar


class Mismatch(Exception):
    """Two values cannot be one variable on the device."""


def _parts(tree: Any) -> dict[Any, Any] | None:
    if isinstance(tree, tuple | list):
        return dict(enumerate(tree))
    if isinstance(tree, dict):
        return tree
    if dataclasses.is_dataclass(tree) and not isinstance(tree, type):
        return {f.name: getattr(tree, f.name) for f in dataclasses.fields(tree) if f.compare}
    return None


def rebuilt(tree: Any, parts: dict[Any, Any]) -> Any:
    """A copy of `tree` with other parts."""
    if isinstance(tree, tuple | list):
        return getattr(type(tree), "_make", type(tree))(parts.values())
    result = copy.copy(tree)
    for key, part in parts.items():
        if isinstance(tree, dict):
            result[key] = part
        else:
            object.__setattr__(result, key, part)
    return result


def _is_variable(leaf: Any) -> bool:
    """Whether a register can hold it. The members of an enumeration are names, not numbers."""
    return isinstance(leaf, Value) or (is_scalar(leaf) and not hasattr(leaf, "_name_"))


def same(a: Any, b: Any) -> bool:
    if a is b:
        return True
    if type(a) is not type(b):
        return False
    if isinstance(a, Numeric):
        return same(a.value, b.value)
    if isinstance(a, Value):
        return a.resolved is b.resolved
    return repr(a) == repr(b) if isinstance(a, float) else isinstance(a, int | str) and a == b


def zip_leaves(combine: Callable[[Any, Any], Any], first: Any, second: Any) -> Any:
    """`first`, with `combine` applied to each pair of leaves that can vary. The rest must agree."""
    if _is_variable(first) and _is_variable(second):
        return combine(first, second)
    ours, theirs = _parts(first), _parts(second)
    if ours is None or theirs is None:
        if not same(first, second):
            raise Mismatch(f"it is {_shown(first)} on one path and {_shown(second)} on the other")
        return first
    if type(first) is not type(second) or ours.keys() != theirs.keys():
        raise Mismatch(
            f"its structure is a {kind_of(first)} of {len(ours)} on one path and a "
            f"{kind_of(second)} of {len(theirs)} on the other"
        )
    return rebuilt(first, {key: zip_leaves(combine, ours[key], theirs[key]) for key in ours})


def map_leaves(function: Callable[[Any], Any], tree: Any) -> Any:
    return zip_leaves(lambda leaf, _: function(leaf), tree, tree)


def _shown(value: Any) -> str:
    return str(value) if isinstance(value, str | int | None) else kind_of(value)
