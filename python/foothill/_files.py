"""Reads the user's files up to a limit, and writes them whole or not at all."""

import contextlib
import io
import os
import shutil
from pathlib import Path

from foothill.errors import Error

MEBIBYTE = 1 << 20


def require_within(limit: int | None, size: int, name: str, error: type[Error]) -> None:
    if limit is not None and size > limit:
        raise error(f"{name}: error: it is larger than the limit of {limit // MEBIBYTE} MiB")


def read(file: str | int, name: str, limit: int | None, error: type[Error]) -> bytes:
    """`file` is a path or a descriptor. The limit also ends a pipe or a device that never does."""
    try:
        with open(file, "rb", closefd=isinstance(file, str)) as stream, io.BytesIO() as data:
            require_within(limit, size := os.fstat(stream.fileno()).st_size, name, error)
            first = stream.read(size)
            while chunk := stream.read(MEBIBYTE):
                require_within(limit, len(first) + data.tell() + len(chunk), name, error)
                data.write(chunk)
            return first + data.getvalue()
    except OSError as cause:
        raise error(f"{name}: error: cannot read it: {cause.strerror}") from None
    except MemoryError:
        raise error(f"{name}: error: this host has too little memory to read it") from None


def write_whole(path: str | os.PathLike[str], data: bytes) -> None:
    """A kill or a full disk leaves either the old contents or the new. An OSError names `path`."""
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            Path(path).write_bytes(data)  # A device or a pipe cannot be replaced.
        else:
            _replace(path, data)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def _replace(path: str | os.PathLike[str], data: bytes) -> None:
    # Through a link, it is the file behind it that is replaced.
    place = Path(os.path.realpath(path))
    temporary = place.with_name(f".foothill-{os.urandom(6).hex()}")
    try:
        temporary.write_bytes(data)
        with contextlib.suppress(OSError):
            shutil.copymode(place, temporary)
        os.replace(temporary, place)
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()
