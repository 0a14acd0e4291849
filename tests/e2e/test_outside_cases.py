"""The scores on outside cases, where ../shared has them."""

import subprocess
import sys

import pytest
from conftest import ROOT


@pytest.mark.parametrize(
    "words",
    [
        ["hazards"],
        ["parse", "--need", "99"],
        ["run", "--every", "9", "--need", "85"],
    ],
    ids=lambda words: words[0],
)
def test_score(shared, words):
    command = [sys.executable, shared / "score", *words]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stdout + done.stderr
