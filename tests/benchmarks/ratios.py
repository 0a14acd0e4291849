"""Holds Foothill's speed against yardsticks that are measured in the same run.

Times are the least processor time of a few repeats, on one thread. Exits 1 if a ratio passes its
limit. docs/benchmarks.md explains each.
"""

import argparse
import json
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOOTHILL = ROOT / "build" / "bin" / "foothill"
BENCHMARKS = ROOT / "build" / "tests" / "benchmarks"
WORKLOADS = ROOT / "examples" / "workloads"
ATTENTION = ROOT / "examples" / "flash_attention.mlir"
TARGETS = {"910B": "Ascend910B1", "950": "Ascend950PR_9589"}
STREAMING = ["add", "gelu", "swiglu", "scaled_row_dot"]
ROWS = ["softmax", "layer_norm", "rms_norm", "softmax_long", "column_sum"]
MOVEMENT = ["transpose", "concat", "rope"]
CUBE = ["matmul", "matmul_batched", "matmul_int8", "matmul_ragged", "matmul_thin"]
MIXED = ["matmul_gelu", "flash_attention"]
REPEATS = 3
MB = 1e6


@dataclass
class Ratio:
    name: str
    measured: float
    yardstick: float
    unit: str
    limit: float | None

    @property
    def holds(self) -> bool:
        return self.limit is None or self.measured <= self.limit * self.yardstick

    def __str__(self) -> str:
        limit = "no limit" if self.limit is None else f"at most {self.limit:g}"
        return (
            f"{self.name:<58} {self.measured:9.1f} / {self.yardstick:7.1f} {self.unit:<2} ="
            f" {self.measured / self.yardstick:5.2f}  {limit}{'' if self.holds else '  MISSED'}"
        )


@dataclass
class Usage:
    milliseconds: float
    peak_bytes: int
    elapsed_milliseconds: float


def measure(*command: object, repeats: int = REPEATS) -> Usage:
    words = [str(word) for word in command]
    usages = []
    for _ in range(repeats):
        start = time.perf_counter()
        process = subprocess.Popen(words, stdout=subprocess.DEVNULL)
        _, status, used = os.wait4(process.pid, 0)
        elapsed = 1e3 * (time.perf_counter() - start)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            sys.exit(f"{' '.join(words)}: exit status {process.returncode}")
        usages.append(Usage(1e3 * (used.ru_utime + used.ru_stime), 1024 * used.ru_maxrss, elapsed))
    return min(usages, key=lambda usage: usage.milliseconds)


def source_of(name: str) -> Path:
    return ATTENTION if name == "flash_attention" else WORKLOADS / f"{name}.mlir"


def run_workload(
    name: str, target: str, *flags: object, threads: int = 1, program: Path | None = None
) -> Usage:
    source: list[object] = [program or source_of(name)]
    if name == "flash_attention":
        source += ["--grid=16,16,1", "--arg=4=0"]
        source += [f"--arg={index}=random:{16 * 2048 * 128}" for index in range(4)]
    flags = ("--target", TARGETS[target], "--threads", threads, *flags)
    return measure(FOOTHILL, "run", *source, *flags, repeats=2)


def tensor_bytes(workload: Path) -> list[int]:
    """The size of each argument and result of a workload's function."""
    text = workload.read_text()
    aliases = dict(re.findall(r"^(!\w+) = (.*)", text, re.MULTILINE))
    text = re.sub(r"![\w.]+", lambda name: aliases.get(name[0], name[0]), text)
    signature = re.search(r"^\s*func\.func[^{]*", text, re.MULTILINE)
    assert signature, f"{workload} has no function"
    types = re.findall(r"tensor<\[?([\dx,]*)\]?,?(?:bf|f|si|i)(\d+)>", signature[0])
    assert len(types) == signature[0].count("tensor<"), f"{workload} has a type of unknown size"
    return [
        math.prod(int(extent) for extent in re.findall(r"\d+", shape)) * math.ceil(int(bits) / 8)
        for shape, bits in types
    ]


def numpy_milliseconds(workload: str) -> float:
    # In another process, since a child's peak memory starts from its parent's.
    command = [sys.executable, str(Path(__file__).with_name("numpy_workloads.py")), workload]
    return float(subprocess.check_output(command, env=os.environ | {"OMP_NUM_THREADS": "1"}))


def eigen_milliseconds(workload: str) -> float:
    flags = [f"--benchmark_filter=eigenGemm/{workload}$", "--benchmark_repetitions=2"]
    flags += ["--benchmark_min_time=0.05", "--benchmark_format=json"]
    runs = json.loads(subprocess.check_output([str(BENCHMARKS), *flags]))["benchmarks"]
    return float(min(run["cpu_time"] for run in runs if run["run_type"] == "iteration")) / 1e6


def compiled_runs(name: str, target: str, yardstick: float, scratch: Path) -> Iterator[Ratio]:
    """These have no limit. They show how much of a ratio is the compiler's."""
    program, label = scratch / "kernel.o", f"{name}, {target}, compiled:"
    words = ["compile", source_of(name), "--target", TARGETS[target], "-o", program]
    measure(FOOTHILL, *words, repeats=1)
    full = run_workload(name, target, program=program).milliseconds
    yield Ratio(f"{label} full run / yardstick", full, yardstick, "ms", None)
    timed = run_workload(name, target, "--timing-only", program=program).milliseconds
    yield Ratio(f"{label} timing only / full run", timed, full, "ms", None)


def workload_runs(name: str, scratch: Path) -> Iterator[Ratio]:
    library, limit = ("Eigen", 1.5) if name in CUBE else ("NumPy", 3)
    yardstick = eigen_milliseconds(name) if name in CUBE else numpy_milliseconds(name)
    report = scratch / "report.json"
    for target in TARGETS:
        usage = run_workload(name, target, "--report", report)
        full, label = usage.milliseconds, f"{name}, {target}:"
        yield Ratio(f"{label} full run / {library}", full, yardstick, "ms", limit)
        unchecked = run_workload(name, target, "--no-check").milliseconds
        yield Ratio(f"{label} full run / unchecked", full, unchecked, "ms", 1.5)
        timed = run_workload(name, target, "--timing-only").milliseconds
        most = 0.2 if name in STREAMING + CUBE else None
        yield Ratio(f"{label} timing only / full run", timed, full, "ms", most)
        yield from compiled_runs(name, target, yardstick, scratch)
        cycles = json.loads(report.read_text())["cycles"]
        yield Ratio(f"{label} simulated cycles / full run", cycles, full, "ms", None)
        if name not in MIXED:
            allowed = sum(tensor_bytes(WORKLOADS / f"{name}.mlir")) / MB + 300
            yield Ratio(f"{label} peak / tensors + 300 MB", usage.peak_bytes / MB, allowed, "MB", 1)


def vector_runs(scratch: Path) -> Iterator[Ratio]:
    for name in STREAMING + ROWS + MOVEMENT:
        yield from workload_runs(name, scratch)


def matmul_runs(scratch: Path) -> Iterator[Ratio]:
    for name in CUBE + MIXED:
        yield from workload_runs(name, scratch)


def threads(scratch: Path) -> Iterator[Ratio]:
    """The only ratios of elapsed time, so they need two idle cores."""
    for name in ("add", "softmax", "matmul", "flash_attention"):
        for target in TARGETS:
            two, one = (run_workload(name, target, threads=n).elapsed_milliseconds for n in (2, 1))
            yield Ratio(f"{name}, {target}: two threads / one", two, one, "ms", 0.6)


def resized(workload: str, old: str, new: str, scratch: Path) -> Path:
    path = scratch / f"{workload}_{new}.mlir"
    path.write_text((WORKLOADS / f"{workload}.mlir").read_text().replace(old, new))
    return path


def scaling(scratch: Path) -> Iterator[Ratio]:
    def data(scale: int) -> tuple[list[object], int]:
        source = resized("add", "8192x8192", f"{1024 * scale}x8192", scratch)
        return [source], sum(tensor_bytes(source))

    def repeat(blocks: int, times: int) -> tuple[list[object], int]:
        arguments = [f"--blocks={blocks}", f"--arg=0=random:{64 * blocks}", f"--arg=1={times}"]
        return [Path(__file__).with_name("repeat.mlir"), *arguments], 4 * 64 * blocks

    pairs = {
        "data": [data(10), data(1)],
        "blocks": [repeat(60000, 1), repeat(6000, 1)],
        "instructions": [repeat(48, 2000), repeat(48, 200)],
    }
    for target, chip in TARGETS.items():
        for what, pair in pairs.items():
            times, beyond = [], []
            for words, tensors in pair:
                usage = measure(FOOTHILL, "run", *words, "--target", chip, "--threads=1", repeats=2)
                times.append(usage.milliseconds)
                beyond.append((usage.peak_bytes - tensors) / MB)
            label = f"ten times the {what}, {target}:"
            yield Ratio(f"{label} time / once", times[0], times[1], "ms", 11)
            yield Ratio(f"{label} other memory / once", beyond[0], beyond[1], "MB", 1.1)
        huge = resized("matmul", "4096", "16384", scratch)
        peak = measure(
            FOOTHILL, "run", huge, "--target", chip, "--timing-only", repeats=1
        ).peak_bytes
        label = f"timing a 16384^3 matmul, {target}: peak / one tensor"
        yield Ratio(label, peak / MB, tensor_bytes(huge)[0] / MB, "MB", 0.5)


def start_up_milliseconds(scratch: Path) -> float:
    empty = scratch / "empty.mlir"
    empty.touch()
    return measure("mlir-opt-19", empty, repeats=10).milliseconds


def tiny_runs(scratch: Path) -> Iterator[Ratio]:
    start_up = start_up_milliseconds(scratch)
    for name, extents in (("add", "8192x8192"), ("matmul", "4096x4096")):
        source = resized(name, extents, "32x32", scratch)
        for target, chip in TARGETS.items():
            flags = ["--target", chip, "--report", scratch / "report.json"]
            ours = measure(FOOTHILL, "run", source, *flags, repeats=10).milliseconds
            yield Ratio(
                f"32x32 {name}, {target}: full run / empty mlir-opt", ours, start_up, "ms", 2
            )


def compile_milliseconds(source: Path, scratch: Path) -> float:
    return measure(FOOTHILL, "compile", source, "-o", scratch / "kernel.o").milliseconds


def compile_times(scratch: Path) -> Iterator[Ratio]:
    start_up = start_up_milliseconds(scratch)
    for workload in sorted(WORKLOADS.glob("*.mlir")):
        ours = compile_milliseconds(workload, scratch)
        yield Ratio(f"{workload.stem}: compile / empty mlir-opt", ours, start_up, "ms", 10)


def graph_of(ops: int) -> str:
    """Layers of ten ops that each centre their rows, and add a residual."""
    matrix, rows = "tensor<256x512xf32>", "tensor<256xf32>"
    lines = [
        f"func.func @graph(%x0: {matrix}, %w: {matrix}) -> {matrix} {{",
        f"%m = tensor.empty() : {matrix}",
        f"%r = tensor.empty() : {rows}",
    ]

    def elementwise(result: str, op: str, *inputs: str) -> str:
        operands = f"{', '.join(inputs)} : {', '.join([matrix] * len(inputs))}"
        return f"{result} = linalg.{op} ins({operands}) outs(%m : {matrix}) -> {matrix}"

    layers = ops // 10
    for i in range(layers):
        lines += [
            elementwise(f"%a{i}", "mul", f"%x{i}", "%w"),
            elementwise(f"%b{i}", "abs", f"%a{i}"),
            elementwise(f"%c{i}", "sqrt", f"%b{i}"),
            f"%d{i} = linalg.reduce {{ arith.maximumf }} ins(%c{i} : {matrix}) outs(%r : {rows})"
            " dimensions = [1]",
            f"%e{i} = linalg.broadcast ins(%d{i} : {rows}) outs(%m : {matrix}) dimensions = [1]",
            elementwise(f"%f{i}", "sub", f"%c{i}", f"%e{i}"),
            elementwise(f"%g{i}", "exp", f"%f{i}"),
            elementwise(f"%h{i}", "mul", f"%g{i}", f"%a{i}"),
            elementwise(f"%i{i}", "max", f"%h{i}", "%w"),
            elementwise(f"%x{i + 1}", "add", f"%i{i}", f"%x{i}"),
        ]
    return "\n".join([*lines, f"return %x{layers} : {matrix}", "}"])


def compile_growth(scratch: Path) -> Iterator[Ratio]:
    times = []
    for ops in (2000, 200):
        source = scratch / f"graph{ops}.mlir"
        source.write_text(graph_of(ops))
        times.append(compile_milliseconds(source, scratch))
    yield Ratio("graph: compile 2,000 ops / 200 ops", times[0], times[1], "ms", 15)


def code_quality(scratch: Path) -> Iterator[Ratio]:
    """Of the workloads that use no cube core. These figures are simulated, and do not vary."""
    path = scratch / "report.json"
    for workload in sorted(WORKLOADS.glob("*.mlir")):
        measure(FOOTHILL, "run", workload, "--timing-only", "--report", path, repeats=1)
        report = json.loads(path.read_text())
        if report["pipes"]["M"]["instructions"] > 0:
            continue
        name = workload.stem
        moved = report["gm"]["read_bytes"] + report["gm"]["written_bytes"]
        least = sum(tensor_bytes(workload))
        limit = None if name in ROWS_BEYOND_UB else 1.05
        yield Ratio(f"{name}: GM bytes / least", moved / MB, least / MB, "MB", limit)
        bound = report["bound"]["time_us"]
        yield Ratio(f"{name}: simulated time / bound", report["time_us"], bound, "us", 1.15)


def vf_timing(scratch: Path) -> Iterator[Ratio]:
    flags = [
        "--benchmark_filter=vfTiming",
        "--benchmark_repetitions=5",
        "--benchmark_min_time=0.02",
    ]
    output = subprocess.check_output([str(BENCHMARKS), "--benchmark_format=json", *flags])
    runs = [run for run in json.loads(output)["benchmarks"] if run["run_type"] == "iteration"]
    least = {run["name"]: run for run in sorted(runs, key=lambda run: -run["cpu_time"])}
    names = list(dict.fromkeys(run["name"] for run in runs))
    for few, many in zip(names[::2], names[1::2], strict=True):
        name = few.split("/")[1]
        times = [least[each]["cpu_time"] / 1e3 for each in (many, few)]
        yield Ratio(f"{name}: timing ten times the trips / once", times[0], times[1], "us", 1.2)
        error = max(least[each]["error"] for each in (many, few))
        yield Ratio(f"{name}: error of extrapolating / 1%", 100 * error, 1, "%", 1)


def triton_runs(scratch: Path) -> Iterator[Ratio]:
    def launch(name: str, **variables: str) -> float:
        command = [sys.executable, str(Path(__file__).with_name("triton_kernel.py")), name]
        variables |= {"PYTHONPATH": str(ROOT / "python"), "OMP_NUM_THREADS": "1"}
        return float(subprocess.check_output(command, env=os.environ | variables))

    for name in ("add", "softmax", "matmul"):
        ours, interpreted = launch(name), launch(name, TRITON_INTERPRET="1")
        yield Ratio(f"{name}: Triton launch / its interpreter", ours, interpreted, "ms", 0.2)


def vf_quality(scratch: Path) -> Iterator[Ratio]:
    """The vector pipe's simulated cycles on the 950, in thousands."""
    path = scratch / "report.json"

    def cycles(source: Path, *flags: str) -> float:
        if source == ATTENTION:
            flags += (
                "--grid=16,16,1",
                "--arg=4=0",
                *(f"--arg={i}=zeros:{1 << 22}" for i in range(4)),
            )
        flags += ("--target=Ascend950PR_9589", "--timing-only")
        measure(FOOTHILL, "run", source, *flags, "--report", path, repeats=1)
        return float(json.loads(path.read_text())["pipes"]["V"]["busy_cycles"]) / 1e3

    for source in [*sorted(WORKLOADS.glob("*.mlir")), ATTENTION]:
        name, ours = source.stem, cycles(source)
        if ours == 0:
            continue
        limit = 1 / 2.2 if name in ("gelu", "softmax") else None
        yield Ratio(f"{name}: fused / apart", ours, cycles(source, "--vf-fusion=off"), "k", limit)
        fixed = min(cycles(source, f"--vf-unroll={factor}") for factor in (1, 2, 3, 4, 6, 8, 16))
        yield Ratio(f"{name}: automatic unrolling / best fixed", ours, fixed, "k", 1.02)


# A row that does not fit on chip has to be read more than once.
ROWS_BEYOND_UB = {"softmax_long"}

GROUPS = {
    "run": vector_runs,
    "matmul": matmul_runs,
    "threads": threads,
    "scale": scaling,
    "tiny": tiny_runs,
    "compile": compile_times,
    "growth": compile_growth,
    "quality": code_quality,
    "vf-timing": vf_timing,
    "triton": triton_runs,
    "vf-quality": vf_quality,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=GROUPS, help="default: all groups")
    missed = 0
    with tempfile.TemporaryDirectory() as scratch:
        for group in parser.parse_args().only or GROUPS:
            for ratio in GROUPS[group](Path(scratch)):
                print(ratio, flush=True)
                missed += not ratio.holds
    print(f"{missed} missed" if missed else "All ratios hold.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
