"""Compiles the same kernels with Foothill and with the vendor's compiler, and runs both here.

Prints Markdown tables, and exits 1 if a goal is missed. docs/vendor-comparison.md explains them.
"""

import argparse
import csv
import json
import math
import re
import statistics
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import ml_dtypes
import numpy as np
import numpy.typing as npt
import vendor
from vendor import VendorError, timed

ROOT = Path(__file__).resolve().parents[2]
FOOTHILL = ROOT / "build" / "bin" / "foothill"
CORPUS = ROOT.parent / "shared" / "corpus"
TARGET, VECTOR_CORES = "Ascend910B1", 48
REPEATS = 3
# Of the largest magnitude in a result, by the bytes of an element. Sums differ in their order.
TOLERANCE = {2: 2e-2, 4: 1e-4}


@dataclass
class Case:
    name: str
    path: Path
    entry: str


@dataclass
class Side:
    time_us: float
    synchronisation: int
    peak_ub: int
    compile_ms: float
    results: list[npt.NDArray[np.generic]]
    errors: list[str]


def cases() -> Iterator[Case]:
    for path in sorted((ROOT / "examples" / "workloads").glob("*.mlir")):
        yield Case(path.stem, path, path.stem)
    if not CORPUS.is_dir():
        print("The vendor's own test kernels are not in ../shared, and are skipped.\n")
        return
    with open(CORPUS / "manifest.tsv") as manifest:
        for row in csv.DictReader(manifest, delimiter="\t"):
            if row["runs"] == row["whole_kernel"] == "1" and row["target"] != "950":
                name = row["case"].rsplit("__", 1)[-1].removesuffix(".mlir")
                yield Case(name, CORPUS / row["case"], row["entry"])


def foothill(*words: object) -> vendor.Finished:
    done = timed(FOOTHILL, *words, "--target", TARGET)
    if done.status not in (0, 1):
        raise VendorError(f"Foothill refuses it: {vendor.first_error(done)}")
    return done


def peak_ub(hivm: str) -> int:
    """The end of the highest buffer in UB."""
    peak = 0
    for function in hivm.split("func.func"):
        numbers = dict(re.findall(r"(%\w+) = arith.constant (\d+) : i64", function))
        casts = r"pointer_cast\(([^)]*)\)[^:]*: memref<((?:\d+x)*)[a-z]+(\d+)[^\n]*<ub>"
        for addresses, shape, bits in re.findall(casts, function):
            size = math.prod(map(int, re.findall(r"\d+", shape))) * int(bits) // 8
            peak = max(peak, *(int(numbers.get(a, 0)) + size for a in addresses.split(", ")))
    return peak


def bool_arguments(case: Case, scratch: Path) -> list[str]:
    """The vendor makes them bytes, which would get other random values."""
    signature = re.search(
        rf"@{re.escape(case.entry)}\((.*?)\)\s*(->|attributes|{{)", case.path.read_text(), re.S
    )
    flags = []
    for index, argument in enumerate(signature[1].split("%")[1:] if signature else []):
        if shape := re.search(r"tensor<([\dx]*)i1>", argument):
            extents = [int(extent) for extent in re.findall(r"\d+", shape[1])]
            np.save(
                path := scratch / f"{index}.npy", np.random.default_rng(0).random(extents) < 0.5
            )
            flags.append(f"--arg={index}={path}")
    return flags


def run(case: Case, hivm: str, compile_ms: float, scratch: Path) -> Side:
    """Both sides go through `check`, as written, on the same seeded arguments."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    (folder / "final.mlir").write_text(hivm)
    outputs = ["--out", folder, "--report", folder / "report.json"]
    foothill("check", folder / "final.mlir", *bool_arguments(case, scratch), *outputs)
    report = json.loads((folder / "report.json").read_text())
    files = sorted(folder.glob("*.npy"), key=lambda path: (len(path.name), path.name))
    results = [np.load(path) for path in files]
    for path in files:
        path.unlink()
    return Side(
        time_us=report.get("time_us", math.nan),
        synchronisation=len(re.findall(r"hir\.(?:set_flag|pipe_barrier|sync_block_set)", hivm)),
        peak_ub=peak_ub(hivm),
        compile_ms=compile_ms,
        results=results,
        errors=sorted({f["kind"] for f in report["findings"] if f["severity"] == "error"}),
    )


def our_hivm(case: Case, scratch: Path) -> Path:
    path = scratch / "ours.mlir"
    foothill("compile", case.path, "--entry", case.entry, "--emit=hivm", "-o", path)
    return path


def their_hivm(case: Case, scratch: Path) -> tuple[str, float]:
    source = scratch / "source.mlir"
    source.write_text(vendor.as_kernel(case.path.read_text(), case.entry))
    hivm, milliseconds = vendor.compile_kernel(source, TARGET, VECTOR_CORES, REPEATS)
    if re.search(r"hivm\.hir\.(mix_)?matmul ", hivm):
        raise VendorError("it calls a library matmul, whose schedule is not in the IR")
    return hivm, milliseconds


def agree(ours: npt.NDArray[np.generic], theirs: npt.NDArray[np.generic]) -> bool:
    if ours.dtype.kind == "V":
        ours, theirs = ours.view(ml_dtypes.bfloat16), theirs.view(ml_dtypes.bfloat16)
    elif ours.dtype.kind != "f":
        return np.array_equal(ours.ravel(), theirs.ravel())
    a, b = ours.astype(np.float32).ravel(), theirs.astype(np.float32).ravel()
    largest = float(np.max(np.abs(a), where=np.isfinite(a), initial=0))
    return a.shape == b.shape and np.allclose(
        a, b, rtol=0, atol=TOLERANCE[ours.itemsize] * largest, equal_nan=True
    )


def verdict(ours: Side, theirs: Side) -> str:
    if ours.errors or theirs.errors:
        return ", ".join(
            [f"ours: {e}" for e in ours.errors] + [f"theirs: {e}" for e in theirs.errors]
        )
    same = len(ours.results) == len(theirs.results) and all(
        map(agree, ours.results, theirs.results)
    )
    return "agree" if same else "differ"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", metavar="REGEX", help="select kernels by name")
    options = parser.parse_args()
    if not vendor.folder():
        sys.exit("Install the vendor's tools first: pip install --no-deps ascendnpu-ir==1.2.0")

    times, compiles, left_out, rejected = [], [], [], []
    selected = [case for case in cases() if re.search(options.only, case.name)]
    print("| Kernel | Simulated us | Sets and barriers | Peak UB, KiB | Compile ms | Values |")
    print("|---|---|---|---|---|---|")
    for case in selected:
        with tempfile.TemporaryDirectory() as name:
            scratch = Path(name)
            final = our_hivm(case, scratch)
            try:
                vendor.verify(final, TARGET)
            except VendorError as error:
                rejected.append(f"| {case.name} | {error} |")
            try:
                theirs = run(case, *their_hivm(case, scratch), scratch)
            except VendorError as error:
                left_out.append(f"| {case.name} | {error} |")
                continue
            command = ["compile", case.path, "--entry", case.entry, "-o", scratch / "ours.o"]
            milliseconds = min(foothill(*command).milliseconds for _ in range(REPEATS))
            ours = run(case, final.read_text(), milliseconds, scratch)
        print(
            f"| {case.name} | {ours.time_us:.1f} / {theirs.time_us:.1f}"
            f" | {ours.synchronisation} / {theirs.synchronisation}"
            f" | {ours.peak_ub / 1024:.0f} / {theirs.peak_ub / 1024:.0f}"
            f" | {ours.compile_ms:.0f} / {theirs.compile_ms:.0f} | {verdict(ours, theirs)} |",
            flush=True,
        )
        times.append(ours.time_us / theirs.time_us)
        compiles.append(ours.compile_ms / theirs.compile_ms)

    print("\n| Not compared | Why |\n|---|---|", *left_out, sep="\n")
    print(f"\nTheir tool accepts our HIVM for {len(selected) - len(rejected)} of {len(selected)}.")
    print(*rejected, sep="\n")
    goals = {
        "Simulated time, geometric mean": (statistics.geometric_mean(times or [1]), 0.9),
        "Simulated time, worst": (max(times, default=1), 1.05),
        "Compile time, geometric mean": (statistics.geometric_mean(compiles or [1]), 0.5),
    }
    for goal, (ratio, limit) in goals.items():
        print(f"{goal}: {ratio:.2f} of theirs, at most {limit}{'  MISSED' * (ratio > limit)}")
    return 1 if rejected or any(ratio > limit for ratio, limit in goals.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
