import gzip

import numpy as np
import pytest

ADD = """func.func @twice(%x: tensor<8xf32>) -> tensor<8xf32> {
  %y = arith.addf %x, %x : tensor<8xf32>
  return %y : tensor<8xf32>
}
"""
BANNER = "// -----// IR Dump After CSE (cse) //----- //\n"


def save(foothill, data):
    path = foothill.folder / "input.mlir"
    path.write_bytes(data)
    return path


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + ADD,
        ADD.replace("\n", "\r\n"),
        "starting\n" + BANNER + ADD.replace("addf", "subf") + BANNER + ADD + "1 warning.\n",
    ],
    ids=["byte order mark", "crlf", "log of dumps"],
)
def test_text_from_elsewhere_runs(foothill, text):
    outcome = foothill.run(save(foothill, text.encode()), args=[3]).assert_clean()
    assert (outcome.arrays["result0"] == 6).all()


def test_bytecode_runs_and_damaged_bytecode_is_refused(foothill):
    path = foothill.folder / "whole.mlirbc"
    foothill.call(foothill.file(ADD), "--emit-bytecode", "-o", path, program="foothill-opt")
    assert (foothill.run(path, args=[3]).assert_clean().arrays["result0"] == 6).all()
    assert foothill.run(save(foothill, path.read_bytes()[:60])).status == 2


def test_respelling_keeps_lines_and_columns(foothill):
    text = """func.func @f(%m: memref<8xf32>) {
  %t = bufferization.to_tensor %m : memref<8xf32>
      to tensor<8xf32>  nonsense
}"""
    assert "kernel1.mlir:3:25: error" in foothill.run(text).stderr


def test_deep_nesting_is_refused(foothill):
    outcome = foothill.run("module attributes {x.y = " + "[" * 100_000 + "]" * 100_000 + "} {}")
    assert outcome.status == 2
    assert "nested more than" in outcome.stderr


def test_a_failed_pass_driver_leaves_its_output_alone(foothill):
    output = save(foothill, b"precious")
    assert foothill.call(foothill.file("}"), "-o", output, program="foothill-opt").returncode == 1
    assert output.read_bytes() == b"precious"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk"])
def test_chinese_comments_and_paths(foothill, encoding):
    folder = foothill.folder / "我的 算子"
    folder.mkdir()
    (folder / "两倍.mlir").write_bytes(f"// 两倍\r\n{ADD}".encode(encoding))
    (folder / "基础.toml").write_bytes('\ufeffbase = "ascend910b3" # 芯片\r\n'.encode())
    (folder / "芯片.toml").write_bytes('base = "基础.toml"\r\n'.encode())
    np.save(folder / "输入.npy", np.arange(8, dtype=np.float32))
    flags = ["--target", folder / "芯片.toml", "--html", folder / "报告.html"]
    outcome = foothill.run(folder / "两倍.mlir", *flags, args=[folder / "输入.npy"]).assert_clean()
    assert outcome.report["target"] == "芯片"
    np.testing.assert_array_equal(outcome.arrays["result0"], 2 * np.arange(8))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (ADD.encode("utf-16"), "input.mlir: error: it is saved as UTF-16"),
        (gzip.compress(ADD.encode()), "input.mlir: error: this file is compressed"),
        (ADD.replace(":", "：", 1).encode(), "input.mlir:1:20: error: only strings and comments"),
        (ADD.replace("  ", "\u00a0").encode(), "input.mlir:2:1: error: only strings and comments"),
    ],
    ids=["utf-16", "gzip", "full-width colon", "no-break space"],
)
def test_text_that_cannot_be_read_is_refused_with_the_cause(foothill, data, message):
    outcome = foothill.run(save(foothill, data))
    assert outcome.status == 2
    assert message in outcome.stderr


@pytest.mark.parametrize("axes", ["[1, 0>", "[1,]", "1", "[1 0]", "[a]", f"[{2**70}]"])
@pytest.mark.parametrize(
    "op", ["transpose {} permutation", "broadcast {} dimensions", "reduce {} dimensions"]
)
def test_a_mistyped_list_of_axes_is_refused(foothill, op, axes):
    operands = "ins(%x : tensor<8xf32>) outs(%x : tensor<8xf32>)"
    outcome = foothill.run(ADD.replace("arith.addf", f"linalg.{op.format(operands)} = {axes} //"))
    assert outcome.status == 2
    assert ":2:" in outcome.stderr and "a list of axes" in outcome.stderr
