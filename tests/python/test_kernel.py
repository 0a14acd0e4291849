"""foothill.compile, launches and their reports."""

import os
import pickle
import signal
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest

import foothill

RANDOM = np.random.default_rng(0)

ADD = """
func.func @add(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %sum = arith.addf %x, %y : tensor<?xf32>
  return %sum : tensor<?xf32>
}"""

COPY = """
!global = memref<64xf32, #hivm.address_space<gm>>
!local = memref<64xf32, #hivm.address_space<ub>>
func.func @copy(%x: !global, %y: !global) attributes {hacc.entry} {
  %tile = memref.alloc() : !local
  hivm.hir.load ins(%x : !global) outs(%tile : !local)
  hivm.hir.store ins(%tile : !local) outs(%y : !global)
  return
}"""

LONG = """
!local = memref<64xf32, #hivm.address_space<ub>>
func.func @long(%trips: i64) attributes {hacc.entry} {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %one = arith.constant 1.0 : f32
  %tile = memref.alloc() : !local
  scf.for %i = %c0 to %trips step %c1 : i64 {
    hivm.hir.vbrc ins(%one : f32) outs(%tile : !local)
    hivm.hir.pipe_barrier[<PIPE_V>]
  }
  return
}"""


def floats(*shape):
    return RANDOM.uniform(-1, 1, shape).astype(np.float32)


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


def test_one_compilation_serves_every_shape():
    add = foothill.compile(ADD)
    assert repr(add) == "<Kernel add(x: ?xf32, y: ?xf32) for Ascend910B1>"
    assert add.parameters[0] == foothill.Parameter("x", "f32", (None,), "tensor")
    for size in (0, 1, 1000, 70_001):
        x, y = floats(size), floats(size)
        np.testing.assert_array_equal(add(x, y), x + y)


def test_a_file_on_another_target(examples):
    softmax = foothill.compile(examples / "softmax.mlir", target="Ascend950PR_9589")
    x = floats(33, 1025)
    run = softmax.run(x)
    np.testing.assert_allclose(run.results[0], np.exp(x) / np.exp(x).sum(1)[:, None], rtol=1e-5)
    report = run.report
    assert (report.target, report.findings, report.checked) == ("Ascend950PR_9589", (), True)
    assert report.cycles == sum(kernel.cycles for kernel in report.kernels) > 0
    assert report.timing.gm_read_bytes >= x.nbytes
    assert report.pipes["V"].instructions > 0
    assert f"{report.cycles:,} cycles" in str(report)
    assert f"{report.cycles:,} cycles" in report._repr_html_()
    assert softmax.verify(x).ok
    assert "hivm.hir.load" in softmax.ir() and "move" in softmax.ir("asm")
    assert softmax.explain()


@pytest.mark.parametrize("wrap", [lambda array: array, OnlyDLPack])
def test_arguments_are_written_in_place(wrap):
    x, whole = floats(64), np.zeros(200, np.float32)
    x.flags.writeable = False
    assert foothill.compile(COPY)(wrap(x), wrap(whole[100:164])) is None
    np.testing.assert_array_equal(whole, np.pad(x, (100, 36)))
    with pytest.raises(foothill.ArgumentError, match=r"\.mlir:7:3: .*read-only"):
        foothill.compile(COPY)(wrap(whole[:64]), wrap(x))


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("bf16", ml_dtypes.bfloat16), ("f16", np.float16), ("i32", np.int32), ("i1", np.bool_)],
)
def test_element_types(name, dtype):
    add = "arith.addf" if "f" in name else "arith.addi" if name == "i32" else "arith.ori"
    x, y = ((floats(300) * 2).astype(int).astype(dtype) for _ in range(2))
    result = foothill.compile(ADD.replace("f32", name).replace("arith.addf", add))(x, y)
    assert result.dtype == dtype
    np.testing.assert_array_equal(result, x + y)


def test_overlapping_arguments_can_race():
    text = """
    !global = memref<64xf32, #hivm.address_space<gm>>
    !local = memref<64xf32, #hivm.address_space<ub>>
    func.func @both(%x: !global, %y: !global) attributes {hacc.entry} {
      %a = memref.alloc() : !local
      %b = memref.alloc() : !local
      %one = arith.constant 1.0 : f32
      hivm.hir.vbrc ins(%one : f32) outs(%b : !local)
      hivm.hir.pipe_barrier[<PIPE_ALL>]
      hivm.hir.load ins(%x : !global) outs(%a : !local)
      hivm.hir.store ins(%b : !local) outs(%y : !global)
      return
    }"""
    kernel, whole = foothill.compile(text, as_written=True), floats(128)
    kernel(whole[:64], whole[64:])
    with pytest.raises(foothill.KernelError, match="race on GM"):
        kernel(whole[:64], whole[32:96])


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((floats(64),), {}, "was given 1 arguments"),
        ((floats(64), floats(65)), {}, r"argument 1 \(%y: 64xf32\) cannot be 65xf32"),
        ((np.zeros(64), floats(64)), {}, "cannot be 64xf64"),
        ((floats(128)[::2], floats(64)), {}, "argument 0 .*contiguous"),
        ((floats(64).astype(">f4"), floats(64)), {}, "elements of >f4"),
        ((OnlyDLPack(np.zeros(64, np.complex64)), floats(64)), {}, "no kernel takes"),
        ((np.zeros(257, np.uint8)[1:].view(np.float32), floats(64)), {}, "no multiple"),
        ((3, floats(64)), {}, "needs a tensor"),
        (([1.0] * 64, floats(64)), {}, "a list is neither"),
        ((floats(64), floats(64)), {"blocks": 0}, "blocks is 0"),
        ((floats(64), floats(64)), {"blocks": 1.5}, "blocks is 1.5"),
        ((floats(64), floats(64)), {"threads": 0}, "threads is 0"),
        ((floats(64), floats(64)), {"schedule": "soon"}, "schedule is 'soon'"),
    ],
)
def test_bad_arguments(arguments, options, message):
    with pytest.raises(foothill.ArgumentError, match=message):
        foothill.compile(COPY)(*arguments, **options)


def test_numbers():
    kernel = foothill.compile(LONG)
    counts = [kernel.run(n).report.pipes["V"].instructions for n in (3, np.int8(3), np.array(3), 6)]
    assert counts[0] == counts[1] == counts[2] < counts[3]
    for number in (2.5, 2**64):
        with pytest.raises(foothill.ArgumentError, match="cannot hold"):
            kernel(number)


def test_bad_sources(tmp_path):
    with pytest.raises(foothill.CompileError, match=r"\.mlir:3:\d+: error: .*\n.*arith.addg"):
        foothill.compile(ADD.replace("addf", "addg"))
    with pytest.raises(foothill.CompileError, match="missing.mlir: error: cannot read"):
        foothill.compile(tmp_path / "missing.mlir")
    with pytest.raises(foothill.CompileError, match="Ascend910B1"):
        foothill.compile(ADD, target="Ascend910B11")
    foothill.compile(ADD).save(tmp_path / "add.o")
    with pytest.raises(foothill.CompileError):
        foothill.compile((tmp_path / "add.o").read_bytes()[:100])


def test_a_saved_program(tmp_path):
    foothill.compile(ADD, target="Ascend910B4").save(tmp_path / "add.o")
    add, x = foothill.compile(tmp_path / "add.o"), floats(9)
    assert add.target == "Ascend910B4"
    np.testing.assert_array_equal(add(x, x), 2 * x)
    with pytest.raises(foothill.CompileError, match="needs its source"):
        add.ir()


def test_a_race_raises_and_is_recorded(examples):
    square = foothill.compile(examples / "race.mlir", as_written=True)
    x, y = floats(1024), floats(1024)
    with foothill.record() as launches, pytest.raises(foothill.KernelError) as raised:
        square(x, y)
    (race,) = raised.value.findings
    assert race.kind == "race" and [place.line for place in race.locations] == [13, 12]
    assert "hivm.hir.store ins(%output" in str(raised.value)
    assert launches.findings == (race,) == pickle.loads(pickle.dumps(raised.value)).findings
    assert square.run(x, y, raise_on_error=False).report.errors == (race,)
    with foothill.options(check=False):
        assert not square.run(x, y).report.checked


def test_the_traceback_ends_in_a_python_kernel(tmp_path):
    script = tmp_path / "kernel.py"
    script.write_text("load(x)\nstore(y)\n")
    text = COPY.replace("(%y : !global)", f'(%y : !global) loc("{script}":2:1)')
    with pytest.raises(foothill.KernelError) as raised:
        foothill.compile(text, as_written=True)(floats(64), floats(64))
    last = traceback.extract_tb(raised.value.__traceback__)[-1]
    assert (last.filename, last.lineno, last.name, last.line) == (
        str(script),
        2,
        "copy",
        "store(y)",
    )


def test_recordings_nest_and_keep_to_their_threads():
    add, x = foothill.compile(ADD), floats(5000)

    def own(count):
        with foothill.record() as launches:
            for _ in range(count):
                np.testing.assert_array_equal(add(x, x), 2 * x)
        return len(launches), {report.cycles for report in launches}

    with foothill.record() as outer, ThreadPoolExecutor(4) as pool:
        with foothill.record() as inner:
            add(x, x)
        assert list(pool.map(own, range(1, 9))) == [(n, {inner.cycles}) for n in range(1, 9)]
        list(pool.map(lambda _: add(x, x), range(3)))
    assert (len(inner), len(outer), outer.cycles) == (1, 4, 4 * inner.cycles)
    assert f"{outer.cycles:,}" in str(outer).splitlines()[-1]


def test_an_untimed_run_has_no_cycles(tmp_path):
    add, x = foothill.compile(ADD), floats(5)
    with pytest.raises(ValueError, match="timing=False"):
        _ = add.run(x, x, timing=False).report.cycles
    add.run(x, x, trace=tmp_path / "trace.json", html=tmp_path / "page.html")
    assert "MTE2" in (tmp_path / "trace.json").read_text()
    assert "arith.addf" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize("timing", [True, False])
def test_ctrl_c_stops_a_run(timing):
    """The thread that sends the signal can only run if the GIL was released."""
    kernel = foothill.compile(LONG)

    def interrupt():
        time.sleep(0.2)
        os.kill(os.getpid(), signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Thread(target=interrupt).start()
            kernel(2**60, timing=timing, max_instructions=10**9)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert kernel.run(2).report.cycles > 0
