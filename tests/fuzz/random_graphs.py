#!/usr/bin/env python3
"""Runs random graphs through `foothill run --verify`. Each must be right and have no findings.

A failing graph is cut to its shortest failing prefix and saved, with its flags on the first line.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from graph_generator import Graph

ROOT = Path(__file__).resolve().parents[2]
TIME_LIMIT_S = 120


def fault_of(graph: Graph, flags: Sequence[str]) -> str:
    """What is wrong with a run of the graph; empty if nothing is."""
    with tempfile.TemporaryDirectory() as folder:
        source, report = Path(folder, "graph.mlir"), Path(folder, "report.json")
        source.write_text(graph.text())
        command = [str(ROOT / "build/bin/foothill"), "run", source.name, "--verify"]
        command += ["--report", report.name, *graph.flags(), *flags]
        try:
            done = subprocess.run(
                command, capture_output=True, text=True, cwd=folder, timeout=TIME_LIMIT_S
            )
        except subprocess.TimeoutExpired:
            return f"no answer in {TIME_LIMIT_S} s"
        if done.returncode not in (0, 1):
            errors = [line for line in done.stderr.splitlines() if "error" in line]
            return f"exit {done.returncode}: {errors[0] if errors else done.stderr[:200]}"
        outcome = json.loads(report.read_text())
    for finding in outcome["findings"]:
        if finding["severity"] == "error":
            return f"{finding['kind']}: {finding['message']}"
    return "" if outcome["verify"]["ok"] else f"wrong: {json.dumps(outcome['verify'])}"


def check(seed: int, flags: Sequence[str], folder: Path) -> str:
    whole = Graph(seed)
    fault = fault_of(whole, flags)
    if not fault:
        return ""
    for steps in range(1, whole.steps):
        prefix = Graph(seed, steps)
        if sooner := fault_of(prefix, flags):
            whole, fault = prefix, sooner
            break
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{seed}.mlir").write_text(whole.text())
    return fault


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to foothill.")
    parser.add_argument("--cases", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0, help="of the first case")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--save", type=Path, default=ROOT / "build/failed-graphs")
    options, flags = parser.parse_known_args()
    seeds = range(options.seed, options.seed + options.cases)
    failures = 0
    with ThreadPoolExecutor(options.jobs) as pool:
        faults = pool.map(lambda seed: check(seed, flags, options.save), seeds)
        for seed, fault in zip(seeds, faults, strict=True):
            if fault:
                failures += 1
                print(f"seed {seed}: {fault}", flush=True)
    print(f"{len(seeds) - failures} of {len(seeds)} graphs pass")
    if failures:
        print(f"The others are in {options.save}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
