"""A short pass of libFuzzer with a fixed seed. `./dev fuzz` adds coverage, sanitizers and time."""

import runpy

import pytest
from conftest import ROOT

fuzzer = runpy.run_path(str(ROOT / "tests/fuzz/fuzz_readers.py"))


@pytest.mark.parametrize("reader", fuzzer["SEEDS"])
def test_changed_files_are_read_or_refused(reader, tmp_path):
    assert fuzzer["seeds_of"](reader)
    runs = {"target": 500, "mlir": 3000}.get(reader, 10_000)
    done = fuzzer["fuzz"](ROOT / "build", reader, tmp_path / reader, "-seed=1", f"-runs={runs}")
    assert done.returncode == 0, done.stderr[-4000:]
    assert fuzzer["inputs_tried"](done.stderr) >= runs
