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
