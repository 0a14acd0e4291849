"""`cmake --install`, and host programs that are built against what it gives."""

import re
import shutil
import subprocess

import pytest

from .conftest import ROOT


def run(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def prefix(tmp_path):
    run("cmake", "--install", ROOT / "build", "--prefix", tmp_path / "first")
    yield (tmp_path / "first").rename(tmp_path / "moved")
    shutil.rmtree(tmp_path / "moved")


def test_the_host_examples(prefix, tmp_path, examples):
    source, build = examples / "host", tmp_path / "host"
    compilers = "-DCMAKE_C_COMPILER=clang-19", "-DCMAKE_CXX_COMPILER=clang++-19"
    run("cmake", "-GNinja", "-S", source, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}", *compilers)
    run("cmake", "--build", build)
    time = re.fullmatch(r"0 wrong, (.* us) simulated\n", run("./with_acl", cwd=build))[1]
    summary = run("./with_c_api", source / "axpy.mlir", cwd=build)
    assert summary.startswith("0 wrong\naxpy on Ascend910B1, 4 blocks") and time in summary

    # As a build that was written for the vendor's toolkit links.
    home = prefix / "ascend"
    (compiled,) = build.rglob("with_acl.cpp.o")
    flags = f"-L{home}/lib64", "-lruntime", "-lascendcl", f"-Wl,-rpath,{home}/lib64"
    run("clang++-19", compiled, *flags, "-o", build / "by_hand")
    assert run("./by_hand", cwd=build).startswith("0 wrong")
