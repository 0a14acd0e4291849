"""Runs a lowered kernel as it is written, and compares its sum with NumPy's.

python compare.py lowered.mlir
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

x, y = np.random.default_rng(0).standard_normal((2, 1024)).astype(np.float16)
with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    np.save(folder / "x.npy", x)
    np.save(folder / "y.npy", y)
    arguments = ["--arg", f"0={folder}/x.npy", "--arg", f"1={folder}/y.npy"]
    status = subprocess.call(["foothill", "check", sys.argv[1], *arguments, "--out", name])
    if status != 0:
        sys.exit(status)
    result = np.load(folder / "arg2.npy")

error = np.abs(result.astype(np.float64) - (x + y)).mean()
print(f"mean absolute error: {error:g}")
sys.exit(0 if error < 1e-5 else 1)
