import os
from pathlib import Path

import lit.formats

config = globals()["config"]
tests = Path(__file__).resolve().parent
build = tests.parents[1] / "build" / os.environ.get("FOOTHILL_SANITIZER", "")

config.name = "Foothill"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.test_exec_root = str(build / "lit")
folders = [build / "bin", build / "compat", tests / "bin", "/usr/lib/llvm-19/bin"]
config.environment["PATH"] = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
config.environment |= {name: text for name, text in os.environ.items() if "SAN_OPTIONS" in name}
