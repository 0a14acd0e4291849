"""One call of the `foothill` program. A job holds all its inputs, so that any machine can do it."""

import functools
import json
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from foothill import _cache, _core, _installation, _processes
from foothill.errors import Error

Task = Literal["describe", "time", "check", "verify"]

BAD_INPUT = 2

_TUNING = "tuning.json"
_RUN = ["run", "--threads=1", "--report=-"]
_WORDS: dict[Task, list[str]] = {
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
    labels: tuple[str, ...]
    """What the user calls each file. No result depends on these."""
    blocks_flags: tuple[str, ...] = ()
    """What tells `compile` of the blocks in `run_flags`, which a graph is scheduled for."""

    @functools.cached_property
    def key(self) -> str:
        parts = [part for file in self.files for part in file]
        return _cache.key_of(*parts, *self.compile_flags, *self.run_flags)

    def in_users_names(self, message: str) -> str:
        labels = {name: label for (name, _), label in zip(self.files, self.labels, strict=True)}
        return re.sub("|".join(map(re.escape, labels)), lambda found: labels[found[0]], message)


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
    parameters: str = ""
    """With a description, the kernel's parameters as JSON."""


class Died(Error):
    """The program was killed, or crashed."""


def perform(job: Job, owner: str) -> Outcome:
    """`_processes.end(owner)` stops it, if that is called in the process that does the job."""
    if job.version != _core.version:
        raise Error(f"a worker has Foothill {_core.version}, and the search needs {job.version}")
    workload = job.workload
    with tempfile.TemporaryDirectory(prefix="foothill-") as folder:
        for name, data in (*workload.files, (_TUNING, job.tuning.encode())):
            Path(folder, name).write_bytes(data)

        def call(*words: str) -> tuple[Outcome, bytes]:
            flags = [f"--tuning={_TUNING}", *workload.compile_flags]
            command = [str(_installation.program()), *words, *flags, "--", workload.files[0][0]]
            done = _processes.run(command, folder, owner)
            return _outcome_of(done.returncode, done.stderr.decode(errors="replace")), done.stdout

        if job.task == "describe":
            outcome, choices = call("compile", "--emit=tuning", *workload.blocks_flags)
            if not outcome.problem:
                outcome, program = call("compile", "-o", "-", *workload.blocks_flags)
            if outcome.problem:
                return outcome
            return Outcome(0, "", choices.decode(errors="replace"), _parameters_of(program))
        outcome, output = call(*_WORDS[job.task], *workload.run_flags)
    if outcome.problem:
        return outcome
    report = json.loads(output.decode(errors="replace"))
    return Outcome(0, output=json.dumps({key: report.get(key) for key in ("cycles", "time_us")}))


def _outcome_of(status: int, messages: str) -> Outcome:
    if status not in (0, 1, 2) or (status != 0 and not messages.strip()):
        raise Died(f"error: foothill ended with status {status}\n{messages}".rstrip())
    if status != 0:
        return Outcome(status, messages.replace(f"{_TUNING}: ", "").rstrip())
    # A schedule that was not used must not be credited with the time of the one that was.
    for line in messages.splitlines():
        if line.startswith(prefix := f"{_TUNING}: warning: "):
            return Outcome(0, line.removeprefix(prefix))
    return Outcome(0)


def _parameters_of(binary: bytes) -> str:
    """Of each: what messages call it, and what `Program.parameters` says."""
    program = _core.Program(binary, "<program>")
    rows = enumerate(program.parameters())
    return json.dumps([(program.describe_argument(index), *row) for index, row in rows])
