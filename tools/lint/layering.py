"""Checks that each folder includes only what docs/architecture.md lets it use."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MLIR = ("mlir/", "llvm/")
LAYERS = ("models/", "simulator/", "runtime/", "api/", "python/", "compiler/", "tools/", *MLIR)

# The longest prefix of a file's path decides.
ALLOWED: dict[str, tuple[str, ...]] = {
    "models/": ("models/",),
    "simulator/": ("models/", "simulator/"),
    "runtime/": ("models/", "simulator/", "runtime/"),
    "api/": ("models/", "simulator/", "runtime/", "api/"),
    "python/": ("models/", "simulator/", "runtime/"),
    "compiler/": ("models/", "compiler/", *MLIR),
    "compiler/Cost/": ("models/", "compiler/", "simulator/", *MLIR),
    "compiler/Emit/": ("models/", "compiler/", "simulator/program/", *MLIR),
    "compiler/Support/": ("models/", "compiler/Dialect/", "compiler/Support/", *MLIR),
}


def violations(path: Path) -> list[str]:
    name = path.relative_to(ROOT).as_posix()
    allowed = ALLOWED[max((layer for layer in ALLOWED if name.startswith(layer)), key=len)]
    found = []
    for number, line in enumerate(path.read_text().splitlines(), 1):
        match = re.match(r'#include ["<](.*)[">]', line)
        if match and match[1].startswith(LAYERS) and not match[1].startswith(allowed):
            found.append(f"{name}:{number}: this layer may not include {match[1]}")
    return found


def main() -> int:
    files = {path for layer in ALLOWED for path in (ROOT / layer).rglob("*")}
    found = [
        line for path in sorted(files) if path.suffix in (".cpp", ".h") for line in violations(path)
    ]
    print("\n".join(found) or "layering: clean")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
