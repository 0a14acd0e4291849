import contextlib
import json
import multiprocessing
import os
import resource
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import foothill

ROOT = Path(__file__).resolve().parents[2]

SCALE = """!t = tensor<@M@x@N@xf32>
func.func @scale(%x: !t, %y: !t) -> !t {
  %square = arith.mulf %x, %x : !t
  %sum = arith.addf %square, %y : !t
  return %sum : !t
}
"""
SMALL = SCALE.replace("@M@", "700").replace("@N@", "900")

MATMUL = """!a = tensor<200x600xf16>
!b = tensor<600x330xf16>
!c = tensor<200x330xf32>
func.func @product(%a: !a, %b: !b) -> !c {
  %empty = tensor.empty() : !c
  %c = linalg.matmul ins(%a, %b : !a, !b) outs(%empty : !c) -> !c
  return %c : !c
}
"""

# A tile kernel whose author chooses the tile. It is wrong unless the tile divides 65536.
TILED_COPY = """#gm = #hivm.address_space<gm>
!all = memref<65536xf32, #gm>
!part = memref<@TILE@xf32, strided<[1], offset: ?>, #gm>
!tile = memref<@TILE@xf32, #hivm.address_space<ub>>
func.func @copy(%from: !all, %to: !all)
    attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>} {
  %c0 = arith.constant 0 : index
  %step = arith.constant @TILE@ : index
  %end = arith.constant 65536 : index
  scf.for %i = %c0 to %end step %step {
    %tile = memref.alloc() : !tile
    %a = memref.subview %from[%i] [@TILE@] [1] : !all to !part
    %b = memref.subview %to[%i] [@TILE@] [1] : !all to !part
    hivm.hir.load ins(%a : !part) outs(%tile : !tile)
    hivm.hir.store ins(%tile : !tile) outs(%b : !part)
  }
  return
}
"""

DYNAMIC = SCALE.replace("@M@", "?").replace("@N@", "64")

# Runs for minutes, until the limit on instructions.
ENDLESS = TILED_COPY.replace("@TILE@", "8").replace(
    "  scf.for %i = %c0 to %end step %step {",
    "  %far = arith.constant 1000000000000 : index\n"
    "  scf.for %j = %c0 to %far step %step {\n"
    "    %i = arith.remui %j, %end : index",
)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FOOTHILL_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python"))


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FOOTHILL_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        return foothill.sweep(SMALL)


def random(*shape, dtype=np.float32):
    return np.random.default_rng(shape).uniform(-1, 1, shape).astype(dtype)


def test_the_saved_winner_compiles_to_the_cycles_that_were_found(undisturbed, tmp_path):
    point = undisturbed.best
    x, y = random(700, 900), random(700, 900) + 1
    assert foothill.compile(SMALL).run(x, y).report.cycles == point.trials[0].cycles
    assert point.winner.cycles == min(trial.cycles for trial in point.trials if trial.cycles)
    assert len({trial.cycles for trial in point.trials}) > 5

    point.save(path := tmp_path / "tuning.json")
    run = foothill.compile(SMALL, tuning=path).run(x, y)
    assert run.report.cycles == point.winner.cycles
    np.testing.assert_array_equal(run.results[0], x * x + y)

    # The cache of kernels must see that the file has changed.
    path.write_text('{"format": 1, "options": {"buffers": 1}}')
    single = foothill.compile(SMALL, flags=["--multi-buffer=off"]).run(x, y).report.cycles
    assert foothill.compile(SMALL, tuning=path).run(x, y).report.cycles == single
    assert single != point.winner.cycles


@pytest.mark.parametrize(
    ("source", "target"), [(SMALL, "Ascend950PR_9589"), (MATMUL, "Ascend910B1")], ids=["v", "cube"]
)
def test_every_choice_on_offer_gives_the_right_values(source, target, tmp_path):
    if source is SMALL:
        arguments = x, y = random(700, 900), random(700, 900) + 1
        expected = x * x + y
    else:
        arguments = a, b = random(200, 600, dtype=np.float16), random(600, 330, dtype=np.float16)
        expected = a.astype(np.float32) @ b.astype(np.float32)
    (file := tmp_path / "kernel.mlir").write_text(source)
    words = [ROOT / "build/bin/foothill", "compile", file, "--target", target, "--emit=tuning"]
    [kernel] = json.loads(subprocess.check_output(words))["kernels"]
    assert len(kernel["alternatives"]) > 5
    tunings = [{"kernels": [kernel | {"schedule": each}]} for each in kernel["alternatives"]]
    tunings += [{"options": {"buffers": count}} for count in (1, 3, 4)]
    for tuning in tunings:
        (path := tmp_path / "tuning.json").write_text(json.dumps({"format": 1} | tuning))
        result = foothill.compile(source, target=target, tuning=path)(*arguments, timing=False)
        np.testing.assert_allclose(result, expected, atol=1e-4, err_msg=str(tuning))


def test_a_tuning_for_something_else_is_named_and_not_used(undisturbed, tmp_path):
    undisturbed.best.save(path := tmp_path / "tuning.json")
    other = SCALE.replace("@M@", "3").replace("@N@", "5")
    with pytest.warns(foothill.KernelWarning, match="(?s)for Ascend910B1.*is no vector kernel"):
        kernel = foothill.compile(other, target="Ascend910B4", tuning=path)
    x = random(3, 5)
    np.testing.assert_array_equal(kernel(x, x), x * x + x)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": 2}', "has format 2"),
        ('{"schema": 1}', "not a file of `foothill tune`"),
        ('{"format": 1, "options": {"bufers": 2}}', "did you mean 'buffers'"),
        ('{"format": 1, "options": {"buffers": 9}}', "'options.buffers' is not a whole number"),
        ('{"format": 1, "options": {"vf_unroll": "all"}}', "auto"),
    ],
)
def test_a_bad_tuning_is_refused(tmp_path, text, message):
    (path := tmp_path / "tuning.json").write_text(text)
    with pytest.raises(foothill.CompileError, match=message):
        foothill.compile(SMALL, tuning=path)


def test_a_grid_of_shapes_and_targets(tmp_path):
    (tmp_path / "base.toml").write_text('base = "Ascend910B1"')
    (slow := tmp_path / "slow.toml").write_text('base = "base.toml"\nclock_mhz = 100')
    grid = {"M": np.array([400, 40]), "N": [512], "target": [slow, "ascend910b1"]}
    found = foothill.sweep(SCALE, grid, max_trials=1)
    assert found.best.values == {"M": 40, "N": 512, "target": "ascend910b1"}
    assert len(found.points) == 4
    for point in found:
        x = random(point.values["M"], 512)
        assert point.compile().run(x, x.copy()).report.time_us == point.winner.time_us


def test_a_graph_is_tuned_and_compiled_for_each_number_of_blocks():
    x = random(700, 900)
    for point in foothill.sweep(SMALL, {"blocks": [1, 4]}, max_trials=3):
        report = point.compile().run(x, x.copy()).report
        assert (report.blocks, report.time_us) == (point.values["blocks"], point.winner.time_us)


def test_a_function_as_the_source_and_arrays_as_arguments():
    def source(N):
        return SCALE.replace("@M@", "?").replace("@N@", str(N))

    x = random(300, 64)
    found = foothill.sweep(source, {"N": [64, 65]}, args=[x], max_trials=1)
    assert found.best.winner.cycles == foothill.compile(source(64)).run(x, x.copy()).report.cycles
    assert "cannot be 300x64xf32" in found.points[1].problem


def test_an_option_in_the_grid_is_held_and_the_others_are_searched():
    grid = {"M": [8], "N": [512], "buffers": [3]}
    [point] = foothill.sweep(SCALE, grid, target="Ascend950PR_9589")
    assert json.loads(point.tuning)["options"]["buffers"] == 3
    changed = {name for trial in point.trials for name in trial.changes}
    assert changed == {"kernel 0", "vf_fusion", "vf_unroll"}


class Flaky(Executor):
    """Does each job at once, unless `trouble` gives an exception for that call's number."""

    def __init__(self, trouble):
        self.trouble = trouble
        self.calls = 0

    def submit(self, function, /, *arguments):
        self.calls += 1
        future = Future()
        if error := self.trouble(self.calls):
            future.set_exception(error)
        else:
            future.set_result(function(*arguments))
        return future


def test_a_lost_job_is_done_again(undisturbed):
    executor = Flaky(lambda call: call in (2, 5, 6) and OSError("lost"))
    assert foothill.sweep(SMALL, executor=executor) == undisturbed
    assert executor.calls == undisturbed.runs + 3


def test_a_search_goes_on_where_it_stopped(undisturbed):
    with pytest.raises(OSError, match="gone"):
        foothill.sweep(SMALL, executor=Flaky(lambda call: call > 7 and OSError("gone")))
    resumed = foothill.sweep(SMALL, executor=(executor := Flaky(lambda call: None)))
    assert resumed == undisturbed
    assert (resumed.reused, executor.calls) == (7, undisturbed.runs - 7)


def test_a_pool_of_processes(undisturbed):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert foothill.sweep(SMALL, executor=pool) == undisturbed


def test_a_dask_cluster_that_loses_a_worker(undisturbed, tmp_path):
    distributed = pytest.importorskip("distributed")
    settings = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path)}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        distributed.Client(cluster) as client,
    ):
        workers = client.run(os.getpid)
        executor = client.get_executor(pure=False)
        futures, killed = [], threading.Event()

        def kill_a_busy_worker(_):
            # The first batch is still under way.
            if sum(future.done() for future in futures) >= 4 and not killed.is_set():
                killed.set()
                assert not all(future.done() for future in futures)
                os.kill(min(workers.values()), signal.SIGKILL)

        class Watched(Executor):
            def submit(self, *call):
                futures.append(executor.submit(*call))
                futures[-1].add_done_callback(kill_a_busy_worker)
                return futures[-1]

        assert foothill.sweep(SMALL, executor=Watched()) == undisturbed
        assert min(workers.values()) not in client.run(os.getpid).values()

        (tmp_path / "k.mlir").write_text(SMALL)
        done = tune(tmp_path, "k.mlir", "--max-trials=2", "--cluster", cluster.scheduler_address)
        assert done.returncode == 0, done.stderr


def tune(folder, *words, **options):
    command = [sys.executable, "-m", "foothill", "tune", *words]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run(command, cwd=folder, text=True, timeout=300, **options)


def test_the_command_resumes_after_a_kill(undisturbed, tmp_path):
    (tmp_path / "k.mlir").write_text(SMALL)
    words = ["k.mlir", "-j1", "-o", "best.json"]
    command = [sys.executable, "-m", "foothill", "tune", *words]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | {"TMPDIR": "."}) as first:
        while first.poll() is None and len(list(tmp_path.glob("cache/*/*.trial"))) < 3:
            time.sleep(0.002)
        first.kill()
    kept = len(list(tmp_path.glob("cache/*/*.trial")))
    assert 3 <= kept < undisturbed.runs
    assert not (tmp_path / "best.json").exists()
    assert (
        f"{undisturbed.runs} runs, {kept} of them from the cache" in tune(tmp_path, *words).stdout
    )
    notes = json.loads((tmp_path / "best.json").read_text())["notes"]
    assert notes["cycles"] == undisturbed.best.winner.cycles


def test_the_command_passes_over_tiles_that_are_wrong_or_too_large(tmp_path):
    (tmp_path / "k.mlir").write_text(TILED_COPY)
    words = ["--vary", "TILE=256,4096,10000,65536", "--vary", "buffers=1,2", "--max-trials=1"]
    done = tune(tmp_path, "k.mlir", *words, "-o", "@buffers@.json", "--save-source", "best.mlir")
    assert done.returncode == 1
    assert "out-of-bounds" in done.stderr and "UB overflow" in done.stdout
    assert (tmp_path / "best.mlir").read_text() == TILED_COPY.replace("@TILE@", "4096")
    for count in (1, 2):
        notes = json.loads((tmp_path / f"{count}.json").read_text())["notes"]
        assert notes["values"] == {"TILE": "4096", "buffers": count}
        kernel = foothill.compile(tmp_path / "best.mlir", tuning=tmp_path / f"{count}.json")
        x, y = random(65536), np.zeros(65536, np.float32)
        assert kernel.run(x, y).report.cycles == notes["cycles"]
        np.testing.assert_array_equal(y, x)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--vary", "bufers=1,2"], "did you mean 'buffers'"),
        (["--vary", "buffers=9"], "from 1 to 4"),
        (["--target", "910b4"], "did you mean 'Ascend910B4'"),
        (["--arg", "7=1"], "has no argument 7"),
        (["-o", "absent/best.json"], "absent/best.json: error: cannot write it: No such file"),
        (["--save-source", "k.mlir/x"], "k.mlir/x: error: cannot write it: Not a directory"),
        (["-o", "."], ".: error: cannot write it: it is a folder"),
        (["-o", ""], "the name of a file is empty"),
        (["-o", "k.mlir"], "cannot write it"),
        (["-o", "-", "--save-source", "-"], "cannot both be standard output"),
        (["--verfy"], "did you mean '--verify'?"),
        (["--max-trails=3"], "did you mean '--max-trials'?"),
        (["--taget", "Ascend910B1"], "did you mean '--target'?"),
        (["--arg", "x=random:@R@x900"], "@R@ has no value: give it with --vary R="),
        (["--arg", "x=@R@.npy"], "@R@ has no value: give it with --vary R="),
    ],
)
def test_the_command_names_bad_input(tmp_path, words, message):
    (tmp_path / "k.mlir").write_text(SMALL)
    done = tune(tmp_path, "k.mlir", *words)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert (tmp_path / "k.mlir").read_text() == SMALL


def sparse_file(path, size):
    with open(path, "wb") as file:
        file.truncate(size)
    return path


def with_little_memory():
    resource.setrlimit(resource.RLIMIT_AS, (800 << 20,) * 2)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["over.mlir"], "over.mlir: error: it is larger than the limit of 1024 MiB"),
        (["-"], "<stdin>: error: it is larger than the limit of 1024 MiB"),
        (["under.mlir"], "under.mlir: error: this host has too little memory to read it"),
        (["k.mlir", "--arg=x=a.npy"], "a.npy: error: this host has too little memory to read it"),
        (["half.mlir"], "half.mlir: error: this host has too little memory for the search"),
    ],
)
def test_the_command_refuses_what_is_too_large(tmp_path, words, message):
    (tmp_path / "k.mlir").write_text(SMALL)
    sizes = {"over.mlir": 2**30 + 1, "under.mlir": 2**30, "half.mlir": 2**29, "a.npy": 2**31}
    for name, size in sizes.items():
        sparse_file(tmp_path / name, size)
    with open(tmp_path / "over.mlir") as stdin:
        done = tune(tmp_path, *words, stdin=stdin, preexec_fn=with_little_memory)
    assert (done.returncode, done.stderr) == (2, f"{message}\n")


@pytest.mark.parametrize(
    ("call", "limit"),
    [("compile('huge')", 1024), ("sweep('huge')", 1024), ("compile('k.mlir', tuning='huge')", 16)],
)
def test_a_file_over_its_limit_is_not_read(python, tmp_path, call, limit):
    (tmp_path / "k.mlir").write_text(SMALL)
    sparse_file(tmp_path / "huge", 2**32)
    script = "import foothill, resource; resource.setrlimit(resource.RLIMIT_AS, (2**31,) * 2)"
    last = python("-c", f"{script}; foothill.{call}").stderr.splitlines()[-1]
    assert last.startswith("foothill.errors.CompileError")
    assert last.endswith(f"huge: error: it is larger than the limit of {limit} MiB")


def test_a_source_that_never_ends_is_refused(monkeypatch):
    monkeypatch.setattr(foothill.kernel, "_LARGEST_SOURCE", 3 << 20)
    for source in ("/dev/zero", bytes(4 << 20)):
        with pytest.raises(foothill.CompileError, match="larger than the limit of 3 MiB"):
            foothill.compile(source)


def live_processes(session):
    """The words of each."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            state, _, _, its_session, *_ = (folder / "stat").read_text().rpartition(")")[2].split()
            if int(its_session) == session and state != "Z":
                found.append((folder / "cmdline").read_bytes().split(b"\0"))
    return found


def soon(condition):
    deadline = time.monotonic() + 20
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


@pytest.mark.parametrize(
    ("script", "number", "status"),
    [
        (None, signal.SIGINT, 130),
        (None, signal.SIGTERM, 143),
        (None, signal.SIGHUP, 129),
        (None, signal.SIGKILL, -9),
        ("foothill.sweep('k.mlir')", signal.SIGINT, -2),
        ("foothill.compile('k.mlir').verify(*np.zeros((2, 65536), 'f4'))", signal.SIGKILL, -9),
    ],
)
def test_children_end_with_their_parent(tmp_path, script, number, status):
    def with_default_signals():
        for each in (signal.SIGINT, signal.SIGHUP):
            signal.signal(each, signal.SIG_DFL)

    (tmp_path / "k.mlir").write_text(ENDLESS)
    (scratch := tmp_path / "scratch").mkdir()
    words = ["-m", "foothill", "tune", "k.mlir", "--vary=buffers=1,2,3", "-j2"]
    parent = subprocess.Popen(
        [sys.executable, *(["-c", f"import foothill, numpy as np; {script}"] if script else words)],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(scratch)},
        start_new_session=True,
        preexec_fn=with_default_signals,
    )
    try:
        assert soon(lambda: any(b"run" in words for words in live_processes(parent.pid)))
        time.sleep(0.3)
        parent.send_signal(number)
        assert parent.wait(20) == status
        assert soon(lambda: not live_processes(parent.pid))
        assert number == signal.SIGKILL or not list(scratch.iterdir())
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(parent.pid, signal.SIGKILL)
        parent.wait()


def test_a_dash_is_standard_output(tmp_path):
    words = ["-", "--vary=M=700", "--vary=N=900", "--max-trials=1"]
    done = tune(tmp_path, *words, "-o", "-", input=SCALE)
    (path := tmp_path / "tuning.json").write_text(done.stdout)
    x = random(700, 900)
    cycles = foothill.compile(SMALL, tuning=path).run(x, x.copy()).report.cycles
    assert json.loads(done.stdout)["notes"]["cycles"] == cycles
    assert f"{cycles:,}" in done.stderr
    assert tune(tmp_path, *words, "--save-source", "-", input=SCALE).stdout == SMALL
    assert not (tmp_path / "-").exists()


@pytest.mark.parametrize(
    ("words", "name"),
    [(["-o", "/dev/full"], "/dev/full"), (["-o", "-"], "<stdout>"), ([], "<stdout>")],
)
def test_a_full_disk_is_named(tmp_path, words, name):
    with open("/dev/full" if name == "<stdout>" else os.devnull, "w") as stdout:
        done = tune(tmp_path, "-", "--max-trials=1", *words, input=SMALL, stdout=stdout)
    assert done.returncode == 2
    assert done.stderr.endswith(f"{name}: error: cannot write it: No space left on device\n")


def test_a_reader_that_leaves_does_not_cost_the_file(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    done = tune(tmp_path, "-", "--max-trials=1", "-o", "best.json", input=SMALL, stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads((tmp_path / "best.json").read_text())["entry"] == "scale"


def test_messages_name_the_files_that_were_given(tmp_path):
    (folder := tmp_path / "in").mkdir()
    (folder / "k.mlir").write_text(SMALL)
    foothill.compile(SMALL).save(folder / "k.o")
    np.save(folder / "wide.npy", np.zeros((700, 900)))
    (folder / "wide.bin").write_bytes((folder / "wide.npy").read_bytes())
    # The second has the first one's finding from the cache.
    for name in ("first.txt", "second.ir"):
        (folder / name).write_text(TILED_COPY.replace("@TILE@", "10000"))
    for words, start in [
        (["in/k.mlir", "--arg=y=in/wide.npy"], "in/wide.npy: error: the array holds float64"),
        (["in/k.mlir", "--arg=y=in/wide.bin"], "in/wide.bin: error: the array holds float64"),
        (["in/k.o"], "in/k.o: error: this is a compiled Program, and tuning needs its source"),
        (["in/first.txt"], "in/first.txt:"),
        (["in/second.ir"], "in/second.ir:"),
        (["-"], "<stdin>:1:"),
    ]:
        assert tune(tmp_path, *words, "--max-trials=1", input="{").stderr.startswith(start)

    [point] = foothill.sweep(SMALL, args={"y": np.zeros((700, 900))})
    assert point.problem.startswith("args['y']: error: the array holds float64")
    assert foothill.sweep("{").points[0].problem.startswith("<text>:1:")


def test_a_grid_takes_the_words_of_the_command_line(tmp_path):
    def sweep(**grid):
        return foothill.sweep(SMALL, grid, target="Ascend950PR_9589", max_trials=1, check=False)

    spelled = sweep(vf_fusion=["on", "off"], buffers=["3"], vf_unroll=["2"])
    assert spelled == sweep(vf_fusion=[True, False], buffers=[3], vf_unroll=[2])
    assert len({point.winner.cycles for point in spelled}) == 2

    words = ["--vary=cv_pipelining=on,off", "--vary=blocks=2", "--vary=TILE=4096", "--no-check"]
    tune(tmp_path, "-", *words, "--max-trials=1", "-o", "@cv_pipelining@.json", input=TILED_COPY)
    assert {path.name for path in tmp_path.glob("*.json")} == {"on.json", "off.json"}


def test_one_argument_needs_no_list(tmp_path):
    np.save(path := tmp_path / "x.npy", x := random(300, 64))
    cycles = foothill.compile(DYNAMIC).run(x, x.copy()).report.cycles
    for args in (x, path, str(path), "random:300x64"):
        assert foothill.sweep(DYNAMIC, args=args, max_trials=1).best.winner.cycles == cycles


COUNTED_COPY = (
    TILED_COPY.replace("@TILE@", "8")
    .replace("%to: !all", "%to: !all, %end: index")
    .replace("  %end = arith.constant 65536 : index\n", "")
)


@pytest.mark.parametrize(
    ("source", "words", "made_up"),
    [
        (DYNAMIC, [], ["0", "1"]),
        (DYNAMIC, ["--arg=x=zeros", "--vary=buffers=1,2"], ["0", "1"]),
        (DYNAMIC, ["--arg=y=random:9x64"], []),
        (SMALL, [], []),
        (COUNTED_COPY, [], ["2"]),
        (COUNTED_COPY, ["--arg=%end=64"], []),
    ],
    ids=["dynamic", "no shape", "twin", "static", "count", "given count"],
)
def test_made_up_arguments_are_named(tmp_path, source, words, made_up):
    for _ in ("fresh", "from the cache"):
        done = tune(tmp_path, "-", "--max-trials=1", *words, input=source)
        assert done.returncode == 0
        lines = [line.split()[:3] for line in done.stderr.splitlines()]
        assert lines == [["warning:", "argument", index] for index in made_up]


def test_a_sweep_warns_of_a_made_up_shape():
    with pytest.warns(foothill.KernelWarning, match=r"argument \d \(%.: \?x64xf32\).*made-up"):
        foothill.sweep(DYNAMIC, max_trials=1)


def test_a_placeholder_with_no_value_is_named():
    [point] = foothill.sweep(f"// Not @THIS@.\n{SCALE}", {"N": [8]})
    assert "@M@ has no value: give it with --vary M=" in point.problem
    assert point.problem.count("has no value") == 1
