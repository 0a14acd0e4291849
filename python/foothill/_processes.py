"""Runs programs that do not outlive this process."""

import fcntl
import os
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

_running: dict[subprocess.Popen[bytes], str | None] = {}
_ended: set[str] = set()


def run(
    words: Sequence[str | Path], folder: str | None = None, owner: str | None = None
) -> subprocess.CompletedProcess[bytes]:
    """Waits for the program and gives its output. Another thread may `end` it by its owner."""
    lifeline, held = os.pipe()
    try:
        with subprocess.Popen(
            words,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=[lifeline],
        ) as child:
            try:
                _kill_when_closed(lifeline, child.pid)
                _running[child] = owner
                if owner in _ended:
                    child.kill()
                output, errors = child.communicate()
            finally:
                child.kill()
                _running.pop(child, None)
        return subprocess.CompletedProcess(words, child.returncode, output, errors)
    finally:
        os.close(lifeline)
        os.close(held)


def end(owner: str) -> None:
    """Kills this owner's programs, and any that it has yet to start."""
    _ended.add(owner)
    for child, its_owner in _running.copy().items():
        if its_owner == owner:
            child.kill()


def _kill_when_closed(reader: int, pid: int) -> None:
    """Has Linux kill a process when the other end of its pipe closes, as it does when we die.

    PR_SET_PDEATHSIG would need Python to run between fork and exec, which threads make unsafe.
    """
    fcntl.fcntl(reader, fcntl.F_SETOWN, pid)
    fcntl.fcntl(reader, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(reader, fcntl.F_SETFL, os.O_ASYNC)
