import os

import pytest

from ..conftest import ROOT

os.environ["TRITON_CACHE_DIR"] = str(ROOT / "build" / "python" / "triton")
pytest.importorskip("torch")
pytest.importorskip("triton")

import foothill.torch_npu  # noqa: E402
import foothill.triton  # noqa: E402

foothill.triton.activate()
