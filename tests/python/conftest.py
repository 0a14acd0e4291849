import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

# Tests leave the user's own cache and settings alone.
os.environ["FOOTHILL_CACHE_DIR"] = str(ROOT / "build" / "python" / "cache")
os.environ.pop("FOOTHILL_TARGET", None)
os.environ.pop("FOOTHILL_VENDOR_NAMES", None)


@pytest.fixture
def examples():
    return ROOT / "examples"


@pytest.fixture
def python(tmp_path):
    """Runs another Python with these words, in a scratch folder, with this checkout's package."""

    def run(*words, path=(), **variables):
        folders = os.pathsep.join(map(str, [ROOT / "python", *path]))
        return subprocess.run(
            [sys.executable, *map(str, words)],
            env=os.environ | {"PYTHONPATH": folders} | variables,
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=300,
        )

    return run
