import subprocess
import sys
from pathlib import Path

FUZZER = Path(__file__).resolve().parents[1] / "fuzz" / "random_graphs.py"


def test_a_hundred_random_graphs_verify(tmp_path):
    command = [sys.executable, FUZZER, "--cases=100", "--jobs=2", f"--save={tmp_path}"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout == "100 of 100 graphs pass\n", done.stdout + done.stderr
