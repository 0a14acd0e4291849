"""These tests need TensorFlow and MindSpore themselves: `./dev test --all` runs them."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

os.environ["FOOTHILL_CACHE_DIR"] = str(ROOT / "build" / "python" / "cache")
os.environ.pop("FOOTHILL_TARGET", None)


@pytest.fixture
def examples():
    return ROOT / "examples" / "frameworks"
