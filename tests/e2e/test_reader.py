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
        "\033[32m[INFO]\033[0m\n\033[1m" + BANNER + ADD.replace("%y", "\033[1;34m%y\033[m\033[K"),
        "".join(f"2026-01-31T12:00:00.1234567Z {line}\n" for line in (BANNER + ADD).split("\n")),
        f"# Bug\n\nIt's this:\n\n```mlir\n{ADD}```\n\n```sh\nfoothill run k.mlir\n```\n",
        f"```\n{ADD}```",
    ],
    ids=["byte order mark", "crlf", "log", "colours", "timestamps", "bug report", "fences"],
)
def test_text_from_elsewhere_runs(foothill, text):
    outcome = foothill.run(save(foothill, text.encode()), args=[3]).assert_clean()
    assert (outcome.arrays["result0"] == 6).all()


def test_a_log_of_two_kernels_says_which_is_read(foothill):
    log = BANNER + ADD + "a message\n" + BANNER.replace("CSE", "DCE")
    log += ADD.replace("twice", "square").replace("addf", "mulf")
    last = foothill.run(log, args=[3]).assert_clean()
    assert (last.arrays["result0"] == 9).all()
    assert "earlier ones have twice, which --entry can name" in last.stderr
    first = foothill.run(log, "--entry", "twice", args=[3]).assert_clean()
    assert (first.arrays["result0"] == 6).all() and not first.stderr


@pytest.mark.parametrize(
    "encode",
    [lambda line: line, lambda line: f"2026-01-31T12:00:00Z \033[1m{line}"],
    ids=["utf-16", "from a log"],
)
def test_findings_name_and_quote_what_was_read(foothill, examples, encode):
    lines = (examples / "race.mlir").read_text().splitlines(keepends=True)
    text = "".join(map(encode, lines))
    outcome = foothill.check(save(foothill, text.encode("utf-8" if "\033" in text else "utf-16")))
    assert "race on UB buffer %output" in outcome.stderr
    assert "13 |   hivm.hir.store ins(%output" in outcome.stderr


@pytest.mark.parametrize(
    ("count", "value"), [(20_000, "tuple<!t{0}>"), (60, "tuple<!t{0},\n !t{0}>")]
)
def test_aliases_that_stand_for_too_much_are_refused(foothill, count, value):
    def aliases(count):
        return "!t0 = i32\n" + "".join(f"!t{i + 1} = {value.format(i)}\n" for i in range(count))

    outcome = foothill.run(aliases(count) + f"func.func @f(%a: !t{count}) {{ return }}")
    assert outcome.status == 2 and "spelt out, this alias" in outcome.stderr
    many_uses = "func.func private @g(" + ", ".join(["!t10"] * 100) + ")\n"
    foothill.run(aliases(10) + many_uses + ADD).assert_clean()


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


@pytest.mark.parametrize(
    "op",
    [
        "%r = scf.for %i = %n to %n step %n iter_args(%a = %in) -> index { INNER }",
        "scf.for %i = %n to %in step %n { scf.for %j = %n to %n step %n { %in = FIVE } }",
        "scf.if %in { } else { %low, %in = arith.addui_extended %n, %n : index, i1 }",
        "%r = scf.while (%a = %in) : (index) -> index { scf.condition(%c) %a : index }"
        " do { ^bb0(%in: index): scf.yield %in : index }",
    ],
)
def test_an_operand_that_the_ops_own_region_defines_is_refused(foothill, op):
    op = op.replace("INNER", "%in = FIVE scf.yield %in : index")
    op = op.replace("FIVE", "arith.constant 5 : index")
    outcome = foothill.run(f"func.func @f(%n: index, %c: i1) {{\n{op}\nreturn }}")
    assert outcome.status == 2
    assert f":2:{op.index('%in') + 1}: error: a value of this name is defined" in outcome.stderr


def test_padding_that_overflows_is_refused(foothill):
    outcome = foothill.run(f"""func.func @f(%x: tensor<8xf32>, %p: f32) {{
  %y = hivm.hir.vpad ins(%x : tensor<8xf32>) outs(%x : tensor<8xf32>)
      low[{2**63 - 1}] high[{2**63 - 1}] pad_value %p : f32 -> tensor<8xf32>
  return
}}""")
    assert outcome.status == 2 and "whose sum overflows" in outcome.stderr


@pytest.mark.parametrize("axis", [2, 7, -1])
def test_a_transpose_of_a_missing_axis_is_refused(foothill, axis):
    outcome = foothill.run(f"""func.func @f(%x: tensor<4x4xf32>) {{
  %y = linalg.transpose ins(%x : tensor<4x4xf32>) outs(%x : tensor<4x4xf32>)
      permutation = [1, {axis}]
  return
}}""")
    assert outcome.status == 2
    assert f":2:8: error: 'linalg.transpose' op axis {axis} of the permutation" in outcome.stderr


def test_deep_nesting_is_refused(foothill):
    outcome = foothill.run("module attributes {x.y = " + "[" * 100_000 + "]" * 100_000 + "} {}")
    assert outcome.status == 2
    assert "nested more than" in outcome.stderr


def test_a_failed_pass_driver_leaves_its_output_alone(foothill):
    output = save(foothill, b"precious")
    assert foothill.call(foothill.file("}"), "-o", output, program="foothill-opt").returncode == 1
    assert output.read_bytes() == b"precious"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
def test_chinese_comments_and_paths(foothill, encoding):
    folder = foothill.folder / "我的 算子"
    folder.mkdir()
    (folder / "两倍.mlir").write_bytes(f"// 两倍\r\n{ADD}".encode(encoding))
    (folder / "基础.toml").write_bytes('base = "ascend910b3" # 芯片\r\n'.encode(encoding))
    (folder / "芯片.toml").write_bytes('base = "基础.toml"\r\n'.encode(encoding))
    np.save(folder / "输入.npy", np.arange(8, dtype=np.float32))
    flags = ["--target", folder / "芯片.toml", "--html", folder / "报告.html"]
    outcome = foothill.run(folder / "两倍.mlir", *flags, args=[folder / "输入.npy"]).assert_clean()
    assert outcome.report["target"] == "芯片"
    np.testing.assert_array_equal(outcome.arrays["result0"], 2 * np.arange(8))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (ADD.encode("utf-16")[:-1], "input.mlir: error: it starts as UTF-16"),
        (b"\x93NUMPY\x01\x00", "input.mlir: error: this is an array, not a kernel"),
        (b"\x7fELF\x02\x01\x01\x00", "input.mlir: error: this is not MLIR text"),
        (gzip.compress(ADD.encode()), "input.mlir: error: this file is compressed"),
        (ADD.replace(":", "：", 1).encode(), "input.mlir:1:20: error: only strings and comments"),
        (ADD.replace("  ", "\u00a0").encode(), "input.mlir:2:1: error: only strings and comments"),
    ],
    ids=["cut utf-16", "npy", "binary", "gzip", "full-width colon", "no-break space"],
)
def test_text_that_cannot_be_read_is_refused_with_the_cause(foothill, data, message):
    outcome = foothill.run(save(foothill, data))
    assert outcome.status == 2
    assert message in outcome.stderr


@pytest.mark.parametrize(
    "axes", ["[1, 0>", "[1,]", "1", "[1 0]", "[a]", f"[{2**70}]", "\f[0]", "[0\v]"]
)
@pytest.mark.parametrize(
    "op", ["transpose {} permutation", "broadcast {} dimensions", "reduce {} dimensions"]
)
def test_a_mistyped_list_of_axes_is_refused(foothill, op, axes):
    operands = "ins(%x : tensor<8xf32>) outs(%x : tensor<8xf32>)"
    outcome = foothill.run(ADD.replace("arith.addf", f"linalg.{op.format(operands)} = {axes} //"))
    assert outcome.status == 2
    assert ":2:" in outcome.stderr and "a list of axes" in outcome.stderr
