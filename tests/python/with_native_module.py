"""Runs pytest on the native module in another build folder: `with_native_module.py FOLDER ARG...`.

A conftest.py would come too late, as pytest imports Foothill for its plugin. The processes that
tests start use the ordinary build.
"""

import importlib.util
import sys
from pathlib import Path

import pytest

if __name__ == "__main__":
    (path,) = (Path(sys.argv[1]).resolve() / "python" / "native").glob("_core.*")
    spec = importlib.util.spec_from_file_location("foothill._core", path)
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])
    sys.exit(pytest.main(sys.argv[2:]))
