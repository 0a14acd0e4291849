import subprocess
import sys
from pathlib import Path

FUZZER = Path(__file__).resolve().parents[1] / "fuzz" / "random_graphs.py"


def test_a_hundred_random_graphs_verify(tmp_path):
    command = [sys.executable, FUZZER, "--cases=100", "--jobs=2", f"--save={tmp_path}"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout == "100 of 100 graphs pass\n", done.stdout + done.stderr


def test_random_graphs_verify_as_vector_functions(tmp_path):
    flags = ["--cases=40", "--seed=100", "--jobs=2", "--target=Ascend950PR_9589"]
    command = [sys.executable, FUZZER, *flags, f"--save={tmp_path}"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout == "40 of 40 graphs pass\n", done.stdout + done.stderr
