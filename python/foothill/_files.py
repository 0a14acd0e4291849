"""Writes files so that a kill or a full disk leaves either the old contents or the new."""

import contextlib
import os
import shutil
from pathlib import Path


def write_whole(path: str | os.PathLike[str], data: bytes) -> None:
    if os.path.exists(path) and not os.path.isfile(path):
        Path(path).write_bytes(data)  # A device or a pipe cannot be replaced.
        return
    # Through a link, it is the file behind it that is replaced.
    place = Path(os.path.realpath(path))
    temporary = place.with_name(f".foothill-{os.urandom(6).hex()}")
    try:
        temporary.write_bytes(data)
        with contextlib.suppress(OSError):
            shutil.copymode(place, temporary)
        os.replace(temporary, place)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()
