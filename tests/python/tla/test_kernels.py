"""Compiling and launching, arguments, printing, and the examples."""

import dataclasses
import importlib.util
import re
import runpy
from pathlib import Path

import numpy as np
import pytest

import foothill

from .support import fake, random, run, tensor, tla, trace

ROOT = Path(__file__).resolve().parents[3]
EXAMPLES = ROOT / "examples" / "tla"
MANUAL = ROOT / "docs" / "tla.md"


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.stem)
def test_an_example_agrees_with_numpy(path, capsys):
    with foothill.record() as launches:
        runpy.run_path(str(path), run_name="__main__")
    assert capsys.readouterr().out.count("with NumPy") == len(launches) > 0
    assert all(report.cycles > 0 and not report.findings for report in launches)


@pytest.mark.parametrize(
    "name, flag, starts",
    [
        ("vector_add", "added", ("tla.copy(z_gm", "with tla.vec.func", "a.store(")),
        ("vector_add", "loaded", ("with tla.vec.func", "tla.copy(x_ub", "a.store(")),
        ("matmul", "sums_full", ("tla.copy(c_gm", "tla.mmad(")),
    ],
)
def test_removing_a_flag_reports_both_lines(name, flag, starts, tmp_path):
    source = (EXAMPLES / f"{name}.py").read_text()
    damaged = tmp_path / "damaged.py"
    damaged.write_text(re.sub(rf"tla\.(set|wait)_flag\({flag}\)", "pass", source))
    with pytest.raises(foothill.KernelError) as raised:
        runpy.run_path(str(damaged), run_name="__main__")
    race = raised.value.findings[0]
    lines = source.splitlines()
    assert race.kind == "race"
    assert {place.file for place in race.locations} == {str(damaged)}
    for place, start in zip(race.locations, starts, strict=True):
        assert lines[place.line - 1].strip().startswith(start)
    assert race.fix == (
        f"insert `tla.set_flag` and then `tla.wait_flag` of the flag '{flag}' before line "
        f"{race.locations[0].line}"
    )


@pytest.mark.parametrize("name", ["vector_add", "matmul", "matmul_epilogue", "flash_attention"])
def test_no_flag_of_an_example_can_be_lost_unnoticed(name, tmp_path):
    """Each line that sets a flag or waits for one is left out in turn."""
    source = (EXAMPLES / f"{name}.py").read_text()
    signals = list(re.finditer(r"tla\.\w*(set|wait)_flag\(.*", source))
    assert signals
    for number, signal in enumerate(signals):
        damaged = tmp_path / f"damaged{number}.py"
        damaged.write_text(source[: signal.start()] + "pass" + source[signal.end() :])
        with pytest.raises(foothill.KernelError) as raised:
            runpy.run_path(str(damaged), run_name="__main__")
        for finding in raised.value.findings:
            assert {place.file for place in finding.locations} == {str(damaged)}
            assert not re.search(r"hivm|ave\.|func\.call|foothill\.", finding.message + finding.fix)


BODY = """
    with tla.vector():
        staged = tla.make_tensor_like(tla.allocate(1024, "f32", tla.AddressSpace.ub, 32), src)
        tla.copy(staged, src)
        tla.pipe_barrier(tla.pipes.ALL)
        tla.copy(dst, staged)
"""


def test_the_vendors_document_runs_as_written(tmp_path, capsys):
    documents = list((ROOT.parent / "shared" / "spec").glob("003*"))
    if not documents:
        pytest.skip("the vendor's document is not at ../shared")
    text = documents[0].read_text()
    programs = re.findall(r"^import (?:torch|catlass).*?(?=^[\u4e00-\u9fff]|\Z)", text, re.M | re.S)
    assert len(programs) == 3
    scopes = []
    for number, program in enumerate(programs):
        script = tmp_path / f"example{number}.py"
        script.write_text(re.sub(r"    # \.\.\..*", BODY, program))
        scopes.append(runpy.run_path(str(script)))
    np.testing.assert_array_equal(scopes[0]["y"].cpu().numpy(), scopes[0]["x"].cpu().numpy())
    assert "(30, 20)\n(20, 1)\n(30, 20)\nrow_major\nf32\ngm\n" in capsys.readouterr().out
    assert scopes[2]["zn"].origin_shape == (32, 64)


def test_the_manuals_script_runs(tmp_path):
    script = tmp_path / "double.py"
    script.write_text(re.search(r"```python\n(.*?)```", MANUAL.read_text(), re.S)[1])
    assert (runpy.run_path(str(script))["x"].memory.numpy() == 2).all()


def test_both_spellings_of_the_package():
    import catlass
    import catlass.tla.runtime
    from catlass.params import CastParams
    from catlass.runtime import from_dlpack

    assert catlass.tla is tla and from_dlpack is catlass.tla.runtime.from_dlpack
    assert CastParams is tla.params.CastParams
    assert importlib.util.find_spec("catlass.tla.missing") is None

    @catlass.kernel
    def kernel(out: catlass.Tensor):
        raw = catlass.utils.LocalmemAllocator().allocate(64, 32, catlass.AddressSpace.ub)
        with catlass.vector():
            kept = catlass.make_tensor_like(catlass.recast_ptr(raw, dtype=catlass.Int32), out)
            kept[1] = catlass.arch.block_dim()
            if catlass.arch.block_idx() == 0:
                out[0] = kept[1]

    catlass.initialize(device=0)
    out = tensor(np.zeros(2, np.int32))
    catlass.compile(kernel, out, arch_scope="aiv.c310")(out, block_dim=3)
    catlass.finalize()
    assert out.memory.numpy()[0] == 3


@dataclasses.dataclass(frozen=True)
class Settings:
    repeats: tla.Constexpr[int]
    table: tla.Tensor
    scale: float


def test_scalars_structures_and_constants():
    @tla.kernel
    def kernel(
        out: "tla.Tensor",
        big: tla.UInt32,
        negate: bool,
        settings: Settings,
        function: "tla.Constexpr[object]",
    ):
        out[0] = (big >> 31).to(tla.Float32)
        for i in tla.range_constexpr(settings.repeats):
            value = function(settings.table[i] * settings.scale)
            out[1 + i] = -value if negate else value

    out = tensor(np.zeros(3, np.float32))
    settings = Settings(2, tensor(np.array([1, 2], np.float32)), 1.0)
    compiled = tla.compile(kernel, out, 0, False, settings, lambda x: x + 1)
    compiled(args=(out, 2**32 - 1, True, dataclasses.replace(settings, scale=0.5)))
    assert out.memory.numpy().tolist() == [1, -1.5, -2]
    for arguments, message in (
        ((out, -1, True, settings), "UInt32 cannot hold"),
        ((out, out, True, settings), "must be a scalar"),
        ((out, 1, True, settings, abs), "Constexpr arguments are not passed"),
    ):
        with pytest.raises(tla.TlaUnsupportedAbiError, match=message):
            compiled(*arguments)
    with pytest.raises(tla.TlaUnsupportedAbiError, match="block_num"):
        compiled(out, 1, True, settings, block_num=0)


class Filler:
    def __init__(self, value):
        self.__value = value

    @tla.jit
    def choose(self, i):
        return self.__value if i > 0 else Filler.__name__.count("l")

    @tla.kernel
    def kernel(self, out):
        for i in tla.range(2):
            out[i] = self.choose(i)


def test_a_method_is_a_kernel():
    for kernel, value in ((Filler(7), 7), (Filler(8).kernel, 8)):
        out = np.zeros(2, np.int32)
        run(kernel, out)
        assert out.tolist() == [2, value]


def test_bad_calls():
    empty = tla.kernel(lambda x: None)
    with pytest.raises(TypeError, match="tla.compile"):
        empty(1)
    with pytest.raises(TypeError, match="@tla.kernel"):
        tla.compile(abs)
    with pytest.raises(tla.TlaKernelCompileError, match="3510"):
        tla.compile(empty, 1, options="--npu-arch 2201")
    with pytest.raises(tla.TlaKernelCompileError, match="--fast"):
        tla.compile(empty, 1, options="--fast")
    with pytest.raises(tla.TlaUnsupportedAbiError, match="missing"):
        tla.compile(empty)
    with pytest.raises(tla.TlaIRNotExecutableError, match="tla.allocate"):
        tla.allocate(4, tla.Int8, tla.AddressSpace.ub, 32)
    with pytest.raises(ValueError, match="v0"):
        tla.kernel(auto_sync="v1")


def test_the_target_can_be_another_950():
    empty = tla.kernel(lambda: None)
    for asked, used in (("Ascend950DT_9596",) * 2, ("Ascend910B1", "Ascend950PR_9589")):
        with foothill.options(target=asked):
            assert tla.compile(empty)().target == used


def test_printing():
    @tla.kernel
    def kernel(x: tla.Tensor, n: tla.UInt8):
        with tla.vector():
            tla.print("100%v1 {{plain}}")
            tla.print(n)
            tla.print("n={}, half of x[1] is {}!", n, x[1] / 2)
            tla.print(x, 3)

    report = run(kernel, np.arange(8, dtype=np.float32), 200)
    assert [line.partition("] ")[2] for line in report.prints] == [
        "100%v1 {plain}",
        "200",
        "n=200, half of x[1] is 0.5!",
        "f32 in gm [0, 1, 2]",
    ]


def test_an_overrun_names_the_buffer_and_the_line():
    @tla.kernel
    def kernel(x: tla.Tensor):
        small = tla.allocate(8, tla.Float32, tla.AddressSpace.ub, 32)
        with tla.vector():
            tla.copy(tla.make_tensor_like(small, x), x)

    with pytest.raises(foothill.KernelError, match=r"(?s)test_kernels\.py:\d+.*%small.*tla\.copy"):
        run(kernel, random(64))


def test_the_text_is_hivm_that_the_compiler_takes():
    def kernel(x):
        x[0] = 1.0

    x = np.zeros(4, np.float32)
    foothill.compile(trace(kernel, fake(4)), target="Ascend950PR_9589")(x.view(np.int8))
    assert x.tolist() == [1, 0, 0, 0]
