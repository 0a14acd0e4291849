"""A limit on file size stands in for a full disk."""

SCRIPT = """
import resource, sys, numpy as np, foothill
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)
kernel = foothill.compile("k.mlir")
print(kernel(np.ones(8, np.float32)).sum())
kernel.save("k.o")
"""

TWICE = """func.func @twice(%x: tensor<8xf32>) -> tensor<8xf32> {
  %y = arith.addf %x, %x : tensor<8xf32>
  return %y : tensor<8xf32>
}"""


def test_neither_the_cache_nor_a_saved_kernel_is_left_damaged(python, tmp_path):
    (tmp_path / "k.mlir").write_text(TWICE)
    (tmp_path / "k.o").write_text("earlier")
    full = python("-Bc", SCRIPT, 100, FOOTHILL_CACHE_DIR="cache")
    assert full.stdout == "16.0\n"
    assert "File too large: 'k.o'" in full.stderr
    assert {path.name for path in tmp_path.rglob("*") if path.is_file()} == {"k.mlir", "k.o"}
    assert (tmp_path / "k.o").read_text() == "earlier"

    assert python("-c", SCRIPT, 1 << 30, FOOTHILL_CACHE_DIR="cache").returncode == 0
    [entry] = (tmp_path / "cache/kernels").iterdir()
    whole = entry.read_bytes()
    entry.write_bytes(whole[:-50])
    assert python("-c", SCRIPT, 1 << 30, FOOTHILL_CACHE_DIR="cache").stdout == "16.0\n"
    assert entry.read_bytes() == whole
