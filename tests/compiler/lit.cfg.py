import os
from pathlib import Path

import lit.formats

config = globals()["config"]
build = Path(__file__).resolve().parents[2] / "build"

config.name = "Foothill"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.test_exec_root = str(build / "lit")
config.environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), "/usr/lib/llvm-19/bin", os.environ["PATH"]]
)
