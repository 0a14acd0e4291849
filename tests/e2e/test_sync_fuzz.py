"""Random kernels through the memory planner and the synchronisation solver."""

import subprocess

from conftest import ROOT


def fuzz(*flags):
    command = [ROOT / "build" / "tests" / "sync-fuzz", *flags]
    return subprocess.run(command, capture_output=True, text=True, timeout=600)


def test_solved_kernels_are_clean_and_right():
    done = fuzz("--cases", "200", "--seed", "0")
    assert done.stdout == "200 of 200 cases passed\n"
    assert done.returncode == 0


def test_missing_synchronisation_is_noticed():
    done = fuzz("--cases", "20", "--sabotage")
    assert done.returncode == 1
    assert int(done.stdout.splitlines()[-1].split()[0]) < 10
