"""The same input and seed give the same files, byte for byte, on any number of threads."""

import pytest
from conftest import ROOT

# Every block writes the same row, or adds to it, and prints.
SHARED_ROW = """!row = memref<64xf32, #hivm.address_space<gm>>
!tile = memref<64xf32, #hivm.address_space<ub>>
func.func @k(%x: !row, %y: !row)
    attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>} {
  %tile = memref.alloc() : !tile
  %block = hivm.hir.get_block_idx -> i64
  hivm.hir.debug {debugtype = "print", hex = false, prefix = "block"} %block : i64
  hivm.hir.load ins(%x : !row) outs(%tile : !tile)
  hivm.hir.store ins(%tile : !tile) outs(%y : !row) HOW
  return
}"""


def workload(name, sizes):
    text = (ROOT / "examples/workloads" / f"{name}.mlir").read_text()
    for large, small in sizes.items():
        assert large in text
        text = text.replace(large, small)
    return text


CASES = {
    "rows": (workload("softmax", {"8192": "300"}), [], 0),
    "split reduction": (workload("column_sum", {"65536": "3000"}), [], 0),
    "mixed": (workload("matmul_gelu", {"4096": "300"}), [], 0),
    "registers": (workload("rms_norm", {"8192": "200"}), ["--target=Ascend950PR_9589"], 0),
    "race": (SHARED_ROW.replace("HOW", ""), ["--blocks=200"], 1),
    "atomics": (SHARED_ROW.replace("HOW", "atomic = <add>"), ["--blocks=200"], 0),
}


@pytest.mark.parametrize("name", CASES)
def test_every_output_is_the_same(foothill, name):
    text, flags, status = CASES[name]
    kernel = foothill.file(text)

    def outputs(threads):
        out = foothill.folder / str(threads)
        files = ["--out", out, "--report", out / "report.json", "--trace", out / "trace.json"]
        done = foothill.call("run", kernel, *flags, *files, "--seed=5", "--threads", threads)
        assert done.returncode == status, done.stderr
        return done.stdout, done.stderr, {path.name: path.read_bytes() for path in out.iterdir()}

    assert outputs(1) == outputs(2) == outputs(7)
