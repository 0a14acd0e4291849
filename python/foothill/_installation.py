"""Where the native parts are: inside an installed package, or in the build folder of a checkout."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
IS_CHECKOUT = not (PACKAGE / "bin").is_dir()
PREFIX = PACKAGE.parents[1] / "build" if IS_CHECKOUT else PACKAGE


def native_folders() -> list[str]:
    """What the package must also search to find `_core`."""
    if not IS_CHECKOUT:
        return []
    folder = PREFIX / "python" / "native"
    if not any(folder.glob("_core.*")):
        raise ImportError(f"Foothill's native module is not in {folder}: run ./dev python")
    return [str(folder)]


def program(name: str = "foothill") -> Path:
    path = PREFIX / "bin" / name
    return path if path.exists() or name == "foothill" else PREFIX / "compat" / name
