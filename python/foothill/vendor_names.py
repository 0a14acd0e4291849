"""Lets scripts that import the vendor's packages find Foothill's in their place."""

import importlib
import importlib.util
import os
import sys
from collections.abc import Callable, Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

# The first whose name is a prefix decides.
_ALIASES = {
    "torch_npu": "foothill.torch_npu",
    "catlass.tla": "foothill.tla",
    "catlass": "foothill.catlass",
    "tilelang": "foothill.tilelang",
}
_MODES = ("auto", "always", "never")


def _mode() -> str:
    mode = os.environ.get("FOOTHILL_VENDOR_NAMES") or "auto"
    if mode not in _MODES:
        raise ImportError(f"FOOTHILL_VENDOR_NAMES is '{mode}', not one of {', '.join(_MODES)}")
    return mode


def _our_name_for(name: str) -> str | None:
    for theirs, ours in _ALIASES.items():
        if name == theirs or name.startswith(theirs + "."):
            return ours + name.removeprefix(theirs)
    return None


def _is_installed(package: str) -> bool:
    """A bare folder of that name, such as a checkout of C++ sources, is no installation."""
    finders = [each for each in sys.meta_path if not isinstance(each, _Aliases)]
    specs = (each.find_spec(package, None) for each in finders if hasattr(each, "find_spec"))
    return any(spec and spec.origin for spec in specs)


def resolves_to_ours(package: str) -> bool:
    """Whether importing one of the vendor's packages gives Foothill's."""
    if module := sys.modules.get(package):
        return module.__name__.startswith("foothill.")
    mode = _mode()
    return mode == "always" or (mode == "auto" and not _is_installed(package))


class _Aliases(MetaPathFinder, Loader):
    """Gives the very module of ours, so that each exists once under both names."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        ours = _our_name_for(name)
        if ours is None or not resolves_to_ours(name.partition(".")[0]):
            return None
        found = ours in sys.modules or importlib.util.find_spec(ours)
        return ModuleSpec(name, self, loader_state=ours) if found else None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        sys.modules[module.__name__] = importlib.import_module(module.__spec__.loader_state)


def install() -> None:
    # First, or the usual search would load `catlass.tla.x` a second time from our folder.
    if not any(isinstance(finder, _Aliases) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Aliases())


class _AfterImport(MetaPathFinder):
    def __init__(self, name: str, action: Callable[[], None]) -> None:
        self.name, self.action = name, action

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != self.name:
            return None
        others = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (each.find_spec(name, path) for each in others)), None)
        if spec is None or spec.loader is None:
            return spec
        load = spec.loader.exec_module

        def load_and_act(module: ModuleType) -> None:
            load(module)
            self.action()

        spec.loader.exec_module = load_and_act  # type: ignore[method-assign]
        return spec


def after_import(name: str, action: Callable[[], None]) -> None:
    sys.meta_path.insert(0, _AfterImport(name, action))


def load_with_torch() -> None:
    """The real `torch_npu` loads with PyTorch, so scripts need not import it."""

    def load() -> None:
        if resolves_to_ours("torch_npu"):
            importlib.import_module("foothill.torch_npu")

    if _mode() == "always":
        os.environ["TORCH_DEVICE_BACKEND_AUTOLOAD"] = "0"
    after_import("torch", load)
