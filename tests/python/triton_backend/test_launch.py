"""Whole kernels, tuning and benchmarks."""

import runpy
import tomllib

import pytest
import torch
import triton
import triton.language as tl

import foothill

from ..conftest import ROOT

EXAMPLES = runpy.run_path(str(ROOT / "examples" / "triton" / "kernels.py"))


@pytest.mark.parametrize("target", ["Ascend910B1", "Ascend950PR_9589"])
def test_the_examples_are_right_and_clean(target):
    with foothill.record() as launches, foothill.options(target=target, schedule="random"):
        EXAMPLES["main"]()
    assert [report.target for report in launches] == [target] * 4
    assert launches.findings == ()
    assert [report.pipes["M"].instructions > 0 for report in launches] == [False, False, True, True]


@triton.jit
def double(x, y, length, TILE: tl.constexpr):
    for first in range(tl.program_id(0) * TILE, length, tl.num_programs(0) * TILE):
        places = first + tl.arange(0, TILE)
        tl.store(y + places, tl.load(x + places, places < length) * 2, places < length)


def test_the_autotuner_takes_the_fastest_tile_that_fits():
    tiles = [triton.Config({"TILE": tile}) for tile in (64, 4096, 1 << 17)]
    x, y = torch.randn(2, 200_000, device="npu")
    tuned = triton.autotune(tiles, key=["length"])(double)
    with pytest.warns(foothill.KernelWarning, match="(?s)skips a configuration.*UB overflow"):
        tuned[(8,)](x, y, len(x))
    assert tuned.best_config.kwargs == {"TILE": 4096}
    assert torch.equal(y, x * 2)


def test_do_bench_gives_simulated_time_and_sees_multibuffering():
    x, y = torch.randn(2, 200_000, device="npu")
    with foothill.record() as launches:
        double[(2,)](x, y, len(x), 4096)
    times = [
        triton.testing.do_bench(lambda on=on: double[(2,)](x, y, len(x), 4096, multibuffer=on))
        for on in (True, False)
    ]
    assert times[0] == pytest.approx(launches.time_us / 1000)
    assert times[0] < 0.8 * times[1]


def test_bad_launches_are_refused():
    x = torch.randn(64, device="npu")
    with pytest.raises(ValueError, match="cpu tensor"):
        double[(1,)](x, x.cpu(), 64, 64)
    with pytest.raises(foothill.CompileError, match="UB overflow"):
        double[(1,)](x, x, 64, 1 << 17)
    with pytest.warns(foothill.KernelWarning, match="unit_flag has no effect"):
        double[(0,)](x, x, 64, 64, unit_flag=True)


def test_scalar_arguments_of_every_kind_and_none():
    @triton.jit
    def keep(y, flag: tl.int1, byte: tl.uint8, large, fraction):
        tl.store(y, flag.to(tl.int64) + byte.to(tl.int64) + (large >> 60) + fraction * 4)

    @triton.jit
    def idle(length):
        pass

    keep[(1,)](y := torch.zeros(1, device="npu"), True, 200, 2**63, 0.25)
    assert y.item() == 1 + 200 + 8 + 1
    with foothill.record() as launches:
        idle[(3,)](5)
    assert launches[0].blocks == 3


def test_its_ir_runs_from_the_command_line(tmp_path, python):
    x = torch.randn(100, device="npu")
    compiled = double[(2,)](x, torch.empty_like(x), 100, 32)
    (path := tmp_path / "double.ttir").write_text(compiled.asm["ttir"])
    done = python("-m", "foothill", "run", path, "--grid", "2,1,1", "--arg", "2=100", "--verify")
    assert done.returncode == 0, done.stderr


def test_triton_finds_the_back_end_by_its_entry_point(tmp_path, python):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    (folder := tmp_path / "foothill-1.dist-info").mkdir()
    (folder / "METADATA").write_text("Name: foothill\nVersion: 1\n")
    module = project["entry-points"]["triton.backends"]["npu"]
    (folder / "entry_points.txt").write_text(f"[triton.backends]\nnpu = {module}\n")
    (script := tmp_path / "script.py").write_text("""if True:
        import triton, triton.language as tl, torch, torch_npu
        from triton.language.extra.cann import extension

        @triton.jit
        def count_down(y):
            tl.store(y + tl.arange(0, 3), extension.flip(tl.arange(0, 3)))

        count_down[(1,)](y := torch.zeros(3, dtype=torch.int32, device="npu"))
        print(y.tolist())""")
    done = python(script)
    assert done.stdout == "[2, 1, 0]\n", done.stderr
