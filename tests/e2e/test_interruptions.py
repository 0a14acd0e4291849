"""A full disk or a kill leaves each output as it was. `ulimit -f` stands in for the disk."""

import resource
import signal
import subprocess
import time

import pytest
from conftest import BIN
from test_cli import SPIN, add, contents

COMMANDS = {
    "program": ["foothill", "compile", "k.mlir", "-o", "old"],
    "text": ["foothill", "compile", "k.mlir", "--emit=hivm", "-o", "old"],
    "report": ["foothill", "run", "k.mlir", "--report", "old"],
    "arrays": ["foothill", "run", "k.mlir", "--out", ".", "--sarif", "old"],
    "trace": ["foothill", "run", "k.mlir", "--trace", "old"],
    "page": ["foothill", "run", "k.mlir", "--html", "old"],
    "profile": ["foothill", "run", "k.mlir", "--msprof", "new/folder"],
    "pass driver": ["foothill-opt", "k.mlir", "--cse", "-o", "old"],
    "vendor's compiler": ["../compat/bishengir-compile", "k.mlir", "-o", "old"],
}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_full_disk(tmp_path, name):
    program, *words = COMMANDS[name]
    (tmp_path / "k.mlir").write_text(add())
    for old in ("old", "old.o", "result0.npy"):
        (tmp_path / old).write_text("earlier")
    before = contents(tmp_path)
    room = 4000 if name == "arrays" else 100
    done = subprocess.run(
        [BIN / program, *words],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert done.returncode == 2, done.stderr
    assert "error: cannot write it: File too large" in done.stderr
    assert contents(tmp_path) == before


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_kill(tmp_path, number):
    (tmp_path / "k.mlir").write_text(SPIN)
    (tmp_path / "old").write_text("earlier")
    before = contents(tmp_path)
    command = [BIN / "foothill", "check", "k.mlir", "--report", "old", "--trace", "new"]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        while process.poll() is None and len(list(tmp_path.glob(".foothill-*"))) < 2:
            time.sleep(0.002)
        process.send_signal(number)
    assert process.returncode == -number
    if number == signal.SIGKILL:
        for temporary in tmp_path.glob(".foothill-*"):
            temporary.unlink()
    assert contents(tmp_path) == before
