"""Compiled files on disk, named by a hash of all that they depend on.

A file appears whole, by a rename, and is never changed. So processes need no lock: at worst two
compile the same thing.
"""

import atexit
import contextlib
import functools
import hashlib
import os
import shutil
import tempfile
from pathlib import Path

from foothill._files import write_whole
from foothill.errors import KernelWarning, warn

_MOST_BYTES = 1 << 30


def key_of(*parts: str | bytes) -> str:
    digest = hashlib.sha256()
    for part in parts:
        data = os.fsencode(part)
        digest.update(b"%d:" % len(data) + data)
    return digest.hexdigest()[:32]


def folder() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    wanted = Path(os.environ.get("FOOTHILL_CACHE_DIR") or Path(home, "foothill")).absolute()
    with contextlib.suppress(OSError):
        (wanted / "kernels").mkdir(parents=True, exist_ok=True)
        if os.access(wanted / "kernels", os.W_OK):
            return wanted / "kernels"
    return _stand_in_for(wanted)


@functools.cache
def _stand_in_for(unwritable: Path) -> Path:
    warn(f"cannot write to {unwritable}, so compiled kernels are not kept", KernelWarning)
    temporary = tempfile.mkdtemp(prefix="foothill-")
    atexit.register(shutil.rmtree, temporary, ignore_errors=True)
    return Path(temporary)


def read(name: str) -> bytes | None:
    """What was written under this name, unless it is gone or damaged."""
    path = folder() / name
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    with contextlib.suppress(OSError):
        os.utime(path)
    checksum, data = stored[:32], stored[32:]
    return data if checksum == hashlib.sha256(data).digest() else None


def write(name: str, data: bytes) -> None:
    """A cache that is full must not fail the compilation."""
    with contextlib.suppress(OSError):
        write_whole(folder() / name, hashlib.sha256(data).digest() + data)
        # Listing the folder costs more than a small compilation, so one write in 16 does it.
        if name.startswith("0") or len(data) > _MOST_BYTES // 256:
            _drop_oldest()


def file_holding(text: bytes, suffix: str = ".mlir") -> Path:
    """A source file with this text, so that diagnostics and findings have lines to quote."""
    path = folder() / f"{key_of(text)[:16]}{suffix}"
    with contextlib.suppress(OSError):
        if path.read_bytes() == text:
            os.utime(path)
            return path
    write_whole(path, text)
    return path


def _drop_oldest() -> None:
    files = []
    for entry in os.scandir(folder()):
        with contextlib.suppress(OSError):
            files.append((entry.stat().st_mtime, entry.stat().st_size, entry.path))
    total = 0
    for _, size, path in sorted(files, reverse=True):
        total += size
        if total > _MOST_BYTES:
            Path(path).unlink(missing_ok=True)
