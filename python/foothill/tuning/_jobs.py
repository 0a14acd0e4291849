"""One call of the `foothill` program. A job holds all its inputs, so that any machine can do it."""

import functools
import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from foothill import _cache, _core, _installation
from foothill.errors import Error

Task = Literal["describe", "time", "check", "verify"]

_TUNING = "tuning.json"
_RUN = ["run", "--threads=1", "--report=-"]
_WORDS: dict[Task, list[str]] = {
    "describe": ["compile", "--emit=tuning"],
    "time": [*_RUN, "--timing-only"],
    "check": [*_RUN, "--no-timing"],
    "verify": [*_RUN, "--no-timing", "--verify"],
}


@dataclass(frozen=True)
class Workload:
    """Files by their names, of which the first is the source, and flags that refer to them."""

    files: tuple[tuple[str, bytes], ...]
    compile_flags: tuple[str, ...]
    run_flags: tuple[str, ...]

    @functools.cached_property
    def key(self) -> str:
        parts = [part for file in self.files for part in file]
        return _cache.key_of(*parts, *self.compile_flags, *self.run_flags)


@dataclass(frozen=True)
class Job:
    workload: Workload
    task: Task
    tuning: str
    version: str = _core.version


@dataclass(frozen=True)
class Outcome:
    status: int
    """The program's exit status."""
    problem: str = ""
    output: str = ""
    """The JSON that the task gives."""


class Died(Error):
    """The program was killed, or crashed."""


def perform(job: Job) -> Outcome:
    if job.version != _core.version:
        raise Error(f"a worker has Foothill {_core.version}, and the search needs {job.version}")
    workload = job.workload
    words = [*_WORDS[job.task], f"--tuning={_TUNING}", *workload.compile_flags]
    words += workload.run_flags if job.task != "describe" else []
    with tempfile.TemporaryDirectory(prefix="foothill-") as folder:
        for name, data in (*workload.files, (_TUNING, job.tuning.encode())):
            Path(folder, name).write_bytes(data)
        done = subprocess.run(
            [_installation.program(), *words, "--", workload.files[0][0]],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    if done.returncode not in (0, 1, 2):
        raise Died(f"error: foothill ended with status {done.returncode}\n{done.stderr}".rstrip())
    if done.returncode != 0:
        return Outcome(done.returncode, done.stderr.replace(f"{_TUNING}: ", "").rstrip())
    # A schedule that was not used must not be credited with the time of the one that was.
    for line in done.stderr.splitlines():
        if line.startswith(prefix := f"{_TUNING}: warning: "):
            return Outcome(0, line.removeprefix(prefix))
    if job.task == "describe":
        return Outcome(0, output=done.stdout)
    report = json.loads(done.stdout)
    return Outcome(0, output=json.dumps({key: report.get(key) for key in ("cycles", "time_us")}))
