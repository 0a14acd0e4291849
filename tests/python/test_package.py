"""The cache, the vendor's names, `foothill python` and the pytest plug-in."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import foothill
from foothill import _processes

from .test_kernel import ADD

LAUNCH = f"""
import numpy as np, foothill
x = np.ones(100, np.float32)
def launch():
    assert (foothill.compile({ADD!r})(x, x) == 2).all()
"""


@pytest.fixture
def compilations(tmp_path, monkeypatch):
    """Counts the runs of the compiler, which starts with an empty cache."""
    monkeypatch.setenv("FOOTHILL_CACHE_DIR", str(tmp_path / "cache"))
    calls, run = [], _processes.run
    monkeypatch.setattr(_processes, "run", lambda *a, **k: calls.append(a) or run(*a, **k))
    return calls


def test_the_cache_follows_the_source_and_the_target(tmp_path, compilations):
    source, chip, base = (tmp_path / name for name in ("add.mlir", "chip.toml", "base.toml"))
    source.write_text(ADD)
    chip.write_text('base = "base.toml"')
    base.write_text('base = "Ascend910B4"')
    x = np.full(8, 3, np.float32)
    for _ in range(2):
        assert foothill.compile(source, target=chip)(x, x)[0] == 6
    assert len(compilations) == 1
    source.write_text(ADD.replace("addf", "mulf"))
    assert foothill.compile(source, target=chip)(x, x)[0] == 9
    base.write_text('base = "Ascend910B3"')
    foothill.compile(source, target=chip)
    foothill.compile(source, target=chip, flags=["--multi-buffer=off"])
    assert len(compilations) == 4


def test_a_damaged_cache_is_repaired(tmp_path, compilations):
    foothill.compile(ADD)
    for file in (tmp_path / "cache" / "kernels").iterdir():
        file.write_bytes(file.read_bytes()[:-7])
    x = np.ones(8, np.float32)
    assert foothill.compile(ADD)(x, x)[0] == foothill.compile(ADD)(x, x)[0] == 2
    assert len(compilations) == 2


def test_a_cache_that_cannot_be_written(tmp_path, compilations):
    (tmp_path / "cache").touch()
    with pytest.warns(foothill.KernelWarning, match="cannot write"):
        assert foothill.compile(ADD).name == "add"


def test_processes_share_a_cache(python, tmp_path):
    def run(_):
        return python("-c", LAUNCH + "launch()", FOOTHILL_CACHE_DIR=str(tmp_path / "cache"))

    with ThreadPoolExecutor(3) as pool:
        assert [done.stderr for done in pool.map(run, range(3))] == [""] * 3
    assert len(list((tmp_path / "cache" / "kernels").iterdir())) == 2


def test_a_real_installation_is_shadowed_only_on_request(python, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "torch_npu.py").touch()
    (tmp_path / "which.py").write_text(
        "import importlib.util as u; print(u.find_spec('torch_npu').loader_state or 'real')"
    )

    def which(*flags, path):
        return python("-m", "foothill", "python", *flags, "which.py", path=path).stdout.strip()

    assert which(path=[]) == "foothill.torch_npu"
    assert which(path=[tmp_path / "site"]) == "real"
    assert which("--shadow", path=[tmp_path / "site"]) == "foothill.torch_npu"


def test_a_script_gets_its_words_and_its_status(python, tmp_path):
    (tmp_path / "script.py").write_text(
        LAUNCH
        + f"import sys; launch(); kernel = foothill.compile({ADD!r})\n"
        + "print(sys.argv[1:], kernel.target); sys.exit(7)"
    )
    done = python("-m", "foothill", "python", "--target", "Ascend910B3", "script.py", "-q", "x")
    assert (done.returncode, done.stdout) == (7, "['-q', 'x'] Ascend910B3\n")
    assert "simulated us" in done.stderr
    assert python("-m", "foothill", "python", "missing.py").returncode == 2
    assert "did you mean '--quiet'?" in python("-m", "foothill", "python", "--quite", "x").stderr
    (tmp_path / "fails.py").write_text("1 / 0")
    ours, plain = python("-m", "foothill", "python", "fails.py"), python(tmp_path / "fails.py")
    assert (ours.returncode, ours.stderr) == (plain.returncode, plain.stderr)
    assert "Ascend910B3" in python("-m", "foothill", "targets").stdout


def test_the_fixture(python, tmp_path, examples):
    (tmp_path / "test_user.py").write_text(
        LAUNCH
        + f"""
import pytest
@pytest.mark.cycle_budget(100_000)
def test_within(npu_launches):
    launch()
    assert len(npu_launches) == 1
@pytest.mark.cycle_budget(10)
def test_over():
    launch()
@pytest.mark.cycle_budget(10)
def test_idle():
    pass
def test_race(npu_launches):
    y = np.ones((2, 1024), np.float32)
    foothill.compile({str(examples / "race.mlir")!r}, as_written=True)(*y, raise_on_error=False)
"""
    )
    words = ["-m", "pytest", "-q", "-p", "foothill.pytest_plugin", "--strict-markers"]
    output = python(*words, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1").stdout
    assert "3 failed, 1 passed" in output
    for message in ("pass the budget of 10", "launched nothing", "read-after-write race"):
        assert message in output
