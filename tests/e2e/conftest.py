import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
SANITIZER = os.environ.get("FOOTHILL_SANITIZER", "")
BIN = ROOT / "build" / SANITIZER / "bin"
SHARED = ROOT.parent / "shared"


@dataclass
class Outcome:
    """What one run of `foothill` gave. `arrays` holds the files of --out by their stems."""

    status: int
    stdout: str
    stderr: str
    report: dict
    arrays: dict

    @property
    def errors(self):
        return {f["kind"] for f in self.report["findings"] if f["severity"] == "error"}

    def assert_clean(self):
        assert self.status == 0, self.stdout + self.stderr
        assert [f for f in self.report["findings"] if f["kind"] != "redundant-sync"] == []
        return self


class Foothill:
    """Runs the built programs in a scratch folder. A source is a Path or MLIR text."""

    def __init__(self, folder):
        self.folder = folder
        self.count = 0

    def file(self, source):
        if isinstance(source, Path):
            return source
        self.count += 1
        path = self.folder / f"kernel{self.count}.mlir"
        path.write_text(source)
        return path

    def call(self, *words, program="foothill"):
        command = [str(word) for word in (BIN / program, *words)]
        return subprocess.run(command, capture_output=True, text=True, cwd=self.folder, timeout=600)

    def launch(self, command, source, *flags, args=(), outputs=True):
        """`args` holds arrays, numbers and --arg strings; None leaves an argument random."""
        path = self.file(source)
        self.count += 1
        folder = self.folder / f"run{self.count}"
        folder.mkdir()
        report = folder / "report.json"
        words = [command, path, *flags, "--report", report]
        if outputs:
            words += ["--out", folder / "out"]
        for index, value in enumerate(args):
            if isinstance(value, np.ndarray):
                np.save(folder / f"in{index}.npy", value)
                value = folder / f"in{index}.npy"
            if value is not None:
                words += ["--arg", f"{index}={value}"]
        done = self.call(*words)
        assert done.returncode in (0, 1, 2), done.stderr
        return Outcome(
            done.returncode,
            done.stdout,
            done.stderr,
            json.loads(report.read_text()) if report.exists() else {},
            {array.stem: np.load(array) for array in folder.glob("out/*.npy")},
        )

    def run(self, source, *flags, **options):
        return self.launch("run", source, *flags, **options)

    def check(self, source, *flags, **options):
        return self.launch("check", source, *flags, **options)

    def emit(self, source, level, *flags):
        output = self.folder / "emitted.txt"
        done = self.call("compile", self.file(source), f"--emit={level}", "-o", output, *flags)
        assert done.returncode == 0, done.stderr
        return output.read_text()


@pytest.fixture
def foothill(tmp_path):
    return Foothill(tmp_path)


@pytest.fixture
def examples():
    return ROOT / "examples"


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("the outside cases in ../shared are not here")
    return SHARED
