import io
import json
import os
import pty
import signal
import subprocess

import ml_dtypes
import numpy as np
import pytest
from conftest import BIN


def add(shape="33x70", element="f32"):
    tensor = f"tensor<{shape}x{element}>"
    return f"""func.func @add(%x: {tensor}, %y: {tensor}) -> {tensor} {{
  %sum = linalg.add ins(%x, %y : {tensor}, {tensor}) outs(%x : {tensor}) -> {tensor}
  return %sum : {tensor}
}}"""


# Copies %n rows, with nothing to keep one row's load from overtaking the last one's store.
COPY_ROWS = """
#gm = #hivm.address_space<gm>
#ub = #hivm.address_space<ub>
!row = memref<8xf32, strided<[1], offset: ?>, #gm>
func.func @copy(%from: memref<32xf32, #gm>, %to: memref<32xf32, #gm>, %n: index)
    attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %address = arith.constant 0 : i64
  %tile = hivm.hir.pointer_cast(%address) : memref<8xf32, #ub>
  scf.for %i = %c0 to %n step %c1 {
    %start = arith.muli %i, %c8 : index
    %a = memref.subview %from[%start] [8] [1] : memref<32xf32, #gm> to !row
    %b = memref.subview %to[%start] [8] [1] : memref<32xf32, #gm> to !row
    hivm.hir.load ins(%a : !row) outs(%tile : memref<8xf32, #ub>)
    hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID0>]
    hivm.hir.store ins(%tile : memref<8xf32, #ub>) outs(%b : !row)
  }
  return
}"""

SPIN = """
func.func @spin(%out: memref<1xi64, #hivm.address_space<gm>>)
    attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>} {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i64
  %two = arith.constant 2 : i64
  %odd = arith.constant 1 : i64
  %last = scf.while (%i = %zero) : (i64) -> i64 {
    %go = arith.cmpi ne, %i, %odd : i64
    scf.condition(%go) %i : i64
  } do {
  ^body(%i: i64):
    %next = arith.addi %i, %two : i64
    scf.yield %next : i64
  }
  memref.store %last, %out[%c0] : memref<1xi64, #hivm.address_space<gm>>
  return
}"""


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    ("source", "flags", "message"),
    [
        (add().replace("outs", "out"), [], "kernel1.mlir:2:"),
        (add().replace("linalg.add", "linalg.conjure"), [], "kernel1.mlir:2:10: error"),
        ("", [], "kernel1.mlir"),
        (add(), ["--target", "Ascend1"], "Ascend1"),
        (add(), ["--entry", "other"], "other"),
        (add(), ["--arg", "0=wide.npy"], "wide.npy: error: the array holds float64 where f32"),
        (add(), ["--arg", "1=short.npy"], "argument 1 (%y: 33x70xf32) cannot be 3xf32"),
        (add(), ["--arg", "0=absent.npy"], "absent.npy: error: cannot read it"),
        (add(), ["--arg", "2=1"], "has no argument 2"),
        (add(), ["--arg", "0=1", "--arg", "x=2"], "argument 0 is given twice"),
        (add("?"), ["--arg", "0=zeros:99999999999999"], "cannot allocate"),
        (add(), ["--blocks", "-1"], "--blocks: '-1' is not a whole number"),
        (add(), ["--grid", "1,2,3,4"], "at most three"),
        (add(), ["--timing-only"], "excludes"),
        (add(), ["--sarif", "absent/f.sarif"], "absent/f.sarif: error: cannot write it"),
        (add(), ["--sarif", "report.json"], "two outputs have this name"),
        (add(), ["--sarif", "kernel1.mlir"], "it is an input"),
        (SPIN, ["--max-instructions", "100000"], "100,000"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_bad_input_is_named_and_changes_no_file(foothill, source, flags, message):
    folder = foothill.folder
    kernel = foothill.file(source)
    np.save(folder / "wide.npy", np.zeros((33, 70)))
    np.save(folder / "short.npy", np.zeros(3, np.float32))
    for name in ("report.json", "trace.json"):
        (folder / name).write_text("earlier")
    before = contents(folder)
    outputs = ["--report", "report.json", "--trace", "trace.json", "--out", "new/out"]
    done = foothill.call("run", kernel, *outputs, *flags)
    assert done.returncode == 2
    assert message in done.stderr
    assert contents(folder) == before


def test_a_failed_compile_keeps_the_old_program(foothill):
    (foothill.folder / "k.o").write_text("earlier")
    assert foothill.call("compile", foothill.file("func.func"), "-o", "k.o").returncode == 2
    assert (foothill.folder / "k.o").read_text() == "earlier"


@pytest.mark.parametrize("words", [[], ["run"], ["walk"], ["run", "absent"], ["compile", "k.mlir"]])
def test_bad_usage(foothill, words):
    done = foothill.call(*words)
    assert done.returncode == 2
    assert done.stderr and not done.stdout


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        (["rnu", "k.mlir"], "did you mean 'run'?"),
        (["run", "k.mlir", "--traget", "x"], "did you mean '--target'?"),
        (["run", "k.mlir", "--fix=x"], "`run` has no option --fix; `check` has"),
        (["compile", "k.mlir", "--emit=hvim"], "did you mean 'hivm'?"),
        (["targets", "950"], "such as Ascend950"),
        (["run", "kernel.py"], "run it with `foothill python`"),
    ],
)
def test_a_slip_gets_a_suggestion(foothill, words, hint):
    done = foothill.call(*words)
    assert done.returncode == 2 and hint in done.stderr


@pytest.mark.parametrize("words", [["targets"], ["targets", "Ascend910B1"], ["ops"]])
def test_a_full_standard_output_is_an_error(words):
    with open("/dev/full", "w") as full:
        done = subprocess.run([BIN / "foothill", *words], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2 and b"standard output" in done.stderr


def test_a_graph_keeps_to_the_blocks_that_it_is_given(foothill):
    kernel, program = foothill.file(add("512x512")), foothill.folder / "k.o"
    free = foothill.run(kernel).assert_clean().report
    two = foothill.run(kernel, "--blocks=2", "--verify").assert_clean().report
    assert (two["blocks"], two["remarks"]) == (2, []) and two["cycles"] > free["cycles"]
    assert foothill.call("compile", kernel, "--blocks=2", "-o", program).returncode == 0
    stored = foothill.run(program, "--blocks=3", "--target=Ascend910B2").report
    assert stored["blocks"] == 2
    assert "asked for 3 blocks" in stored["remarks"][0]
    assert "compiled for Ascend910B1" in stored["remarks"][1]


def test_a_compiled_kernel_launches_the_blocks_that_it_was_given(foothill):
    program = foothill.folder / "k.o"
    foothill.call("compile", foothill.file(COPY_ROWS), "--blocks=3", "-o", program)
    assert foothill.run(program, args=[None, None, 0]).assert_clean().report["blocks"] == 3


def test_run_says_when_it_has_changed_the_users_synchronisation(foothill, examples):
    (remark,) = foothill.run(examples / "race.mlir").assert_clean().report["remarks"]
    assert "`foothill check` runs it as written" in remark


def test_a_program_runs_as_its_source_does_on_its_own_target(foothill):
    kernel = foothill.file(add())
    program = foothill.folder / "misnamed.mlir"
    target = ["--target", "Ascend910B4"]
    assert foothill.call("compile", kernel, "-o", program, *target).returncode == 0
    direct = foothill.run(kernel, *target).assert_clean()
    stored = foothill.run(program).assert_clean()
    assert stored.report == direct.report
    np.testing.assert_array_equal(stored.arrays["result0"], direct.arrays["result0"])
    assert foothill.emit(program, "asm") == foothill.emit(kernel, "asm", *target)
    assert foothill.run(program, "--target", "Ascend910B2").report["target"] == "Ascend910B2"
    assert "need its source" in foothill.run(program, "--verify").stderr

    program.write_bytes(program.read_bytes()[:-40])
    damaged = foothill.run(program)
    assert damaged.status == 2
    assert "damaged" in damaged.stderr


def test_results_depend_on_the_seed_and_not_on_threads(foothill):
    kernel = add("1500x1501", "f16")
    one, many = (foothill.run(kernel, "--threads", n).assert_clean() for n in (1, 5))
    assert one.report == many.report
    np.testing.assert_array_equal(one.arrays["result0"], many.arrays["result0"])
    other = foothill.run(kernel, "--seed", 1).arrays["result0"]
    assert (other != one.arrays["result0"]).mean() > 0.9


def test_timing_only_gives_the_same_time(foothill):
    timed = foothill.run(add(), "--timing-only", outputs=False)
    assert timed.report["cycles"] == foothill.run(add()).report["cycles"] > 0
    assert "cycles" not in foothill.run(add(), "--no-timing").report


@pytest.mark.parametrize(
    ("element", "dtype"), [("f32", ">f4"), ("bf16", ml_dtypes.bfloat16), ("i16", np.uint16)]
)
def test_arrays_in_any_order_and_type(foothill, element, dtype):
    x = np.arange(12).reshape(3, 4)
    args = [np.asfortranarray(x.astype(dtype)), 2]
    result = foothill.run(add("3x4", element), args=args).assert_clean().arrays["result0"]
    np.testing.assert_array_equal(result.view(dtype) if element == "bf16" else result, x + 2)


@pytest.mark.parametrize(
    ("element", "dtype"),
    [("i1", bool), ("f8E4M3FN", ml_dtypes.float8_e4m3fn), ("f8E5M2", ml_dtypes.float8_e5m2)],
)
def test_one_byte_types_pass_through_as_numpy_saves_them(foothill, element, dtype):
    tensor = f"tensor<5x{element}>"
    kernel = f"func.func @same(%x: {tensor}) -> {tensor} {{ return %x : {tensor} }}"
    x = np.array([0, 1.5, -2, 0, 448]).astype(dtype)
    result = foothill.run(kernel, args=[x]).assert_clean().arrays["result0"]
    np.testing.assert_array_equal(result.view(dtype), x)


def test_only_written_arguments_are_saved(foothill):
    x = np.arange(32, dtype=np.float32)
    arrays = foothill.check(COPY_ROWS, args=[x, -1, 1]).assert_clean().arrays
    assert set(arrays) == {"arg1"}
    np.testing.assert_array_equal(arrays["arg1"], np.where(x < 8, x, -1))


def test_a_sweep_finds_the_trip_counts_that_fail(foothill):
    swept = foothill.check(COPY_ROWS, "--sweep", "2=0,1,2,5", outputs=False)
    assert swept.status == 1
    verdicts = [line for line in swept.stdout.splitlines() if line.startswith("sweep")]
    assert [": ok" in line for line in verdicts] == [True, True, False, False]
    first = {f["kind"]: f["message"].split("first with ")[1] for f in swept.report["findings"]}
    assert first == {"race": "2=2)", "out-of-bounds": "2=5)"}


def test_a_sweep_over_extents_verifies_each(foothill):
    swept = foothill.run(add("?x5"), "--sweep", "0=1,7,4099", "--verify", outputs=False)
    assert swept.assert_clean().report["verify"]["ok"]
    assert swept.stdout.count(": ok") == 3


def test_the_reference_is_skipped_after_an_overrun(foothill):
    overrun = foothill.check(COPY_ROWS, "--verify", args=[None, None, 10**6])
    assert overrun.status == 1
    assert "verify" not in overrun.report
    assert "not verified" in overrun.stderr


def test_standard_streams_and_links(foothill):
    command = [BIN / "foothill", "run", "-", "--report", "-", "--explain", "--trace", os.devnull]
    done = subprocess.run(command, input=add(), capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["schema"] == 1
    assert not os.path.isfile(os.devnull)

    real, link = foothill.folder / "real.json", foothill.folder / "link.json"
    real.touch(0o600)
    link.symlink_to(real)
    assert foothill.call("run", foothill.file(add()), "--report", link).returncode == 0
    assert link.is_symlink()
    assert json.loads(real.read_text())["schema"] == 1
    assert real.stat().st_mode & 0o777 == 0o600


def test_a_long_run_shows_progress_and_an_interrupt_leaves_nothing(foothill):
    kernel = foothill.file(SPIN)
    before = contents(foothill.folder)
    ours, theirs = pty.openpty()
    command = [BIN / "foothill", "check", kernel, "--report", foothill.folder / "report.json"]
    with subprocess.Popen(command, stderr=theirs) as process, io.FileIO(ours) as terminal:
        os.close(theirs)
        shown = terminal.read(200)
        process.send_signal(signal.SIGINT)
    assert b"simulating: 0 of 1 block" in shown
    assert contents(foothill.folder) == before


def test_a_shown_target_can_be_used_as_a_file(foothill):
    assert "Ascend910B1" in foothill.call("targets").stdout
    chip = foothill.folder / "chip.toml"
    chip.write_text(foothill.call("targets", "Ascend910B3").stdout)
    cycles = [foothill.run(add(), "--target", t).report["cycles"] for t in (chip, "Ascend910B3")]
    assert cycles[0] == cycles[1]


def test_verify_gives_no_verdict_when_it_runs_out_of_time(foothill, examples):
    outcome = foothill.run(examples / "softmax.mlir", "--verify", "--verify-seconds", 0)
    assert outcome.status == 2 and "--verify-seconds" in outcome.stderr


def test_verify_ends_where_the_input_does_not(foothill):
    idle = """
    func.func @idle(%again: i1, %x: tensor<8xf32>) -> tensor<8xf32> {
      %y = scf.while (%a = %x) : (tensor<8xf32>) -> tensor<8xf32> {
        scf.condition(%again) %a : tensor<8xf32>
      } do {
      ^bb0(%a: tensor<8xf32>):
        scf.yield %a : tensor<8xf32>
      }
      return %y : tensor<8xf32>
    }"""
    foothill.run(idle, "--verify", args=["false"]).assert_clean()
    outcome = foothill.run(idle, "--verify", "--verify-seconds", 0, args=["true"])
    assert outcome.status == 2 and "end" in outcome.stderr
