"""The tutorial of docs/custom-passes.md: a plug-in, built against the installed package."""

import os
import subprocess
import sys

import pytest
from conftest import ROOT

EXAMPLE = ROOT / "examples" / "custom-pass"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Runs the installed `bishengir-opt` with the example's plug-in."""
    folder = tmp_path_factory.mktemp("plugin")
    prefix, build = folder / "prefix", folder / "build"
    for words in (
        ["--install", ROOT / "build", "--prefix", prefix],
        ["-S", EXAMPLE, "-B", build, "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}"],
        ["--build", build],
    ):
        done = subprocess.run(["cmake", *words], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    path = os.pathsep.join([str(prefix / "bin"), str(prefix / "compat"), os.environ["PATH"]])

    def call(*words):
        environment = {**os.environ, "PATH": path}
        return subprocess.run(words, capture_output=True, text=True, cwd=build, env=environment)

    return call


def test_plugin(installed):
    def lower(*words):
        plugin = "--load-pass-plugin=VectorAddLowering.so"
        return installed("bishengir-opt", plugin, EXAMPLE / "input.mlir", *words, "-o", "out.mlir")

    def compare():
        return installed(sys.executable, EXAMPLE / "compare.py", "out.mlir")

    done = lower("-lower-vector-add", "-hivm-plan-memory", "--verify-each")
    assert (done.returncode, done.stderr) == (0, "")
    done = compare()
    assert done.returncode == 0 and "mean absolute error: 0\n" in done.stdout, done.stderr

    for option, fault in [("subtract", "changes a value"), ("forget-flag", "adds a finding: race")]:
        mistake = f"-lower-vector-add={option}"
        done = lower("-canonicalize", mistake, "-hivm-plan-memory", "--verify-each")
        assert done.returncode == 1
        assert done.stderr.startswith(f"error: pass 'lower-vector-add' {fault}")
        assert lower(mistake).returncode == 0
        assert compare().returncode == 1


def test_a_missing_plugin_is_an_error(foothill):
    done = foothill.call("--load-pass-plugin=absent.so", "-", program="foothill-opt")
    assert done.returncode == 2 and "absent.so" in done.stderr
