"""Compares simulated time with published device measurements, and prints a Markdown table."""

import argparse
import json
import re
import statistics
import subprocess
import tempfile
from pathlib import Path

from rows import ROWS, Row

FOOTHILL = Path(__file__).resolve().parents[2] / "build" / "bin" / "foothill"


def simulate(row: Row, target: str | None = None) -> float:
    """The row's simulated time in microseconds."""
    with tempfile.TemporaryDirectory() as folder:
        source, report = Path(folder, "kernel.mlir"), Path(folder, "report.json")
        source.write_text(str(row.kernel))
        command = [str(FOOTHILL), "check", str(source), "--timing-only", "--report", str(report)]
        command += ["--target", target or row.target, "--blocks", str(row.kernel.blocks)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"row {row.number} failed:\n{done.stdout}{done.stderr}")
        return float(json.loads(report.read_text())["time_us"]) * row.scale


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", metavar="REGEX", help="select by target and title")
    parser.add_argument("--fitting", action="store_true", help="leave out the held-out rows")
    options = parser.parse_args()

    errors: dict[str, list[float]] = {}
    print("| Row | Target | Kernel | Device us | Simulated us | Error | Part |")
    print("|---|---|---|---|---|---|---|")
    for row in ROWS:
        selected = re.search(options.only, f"{row.target} {row.title}")
        if not selected or (options.fitting and row.held_out):
            continue
        time = simulate(row)
        error = time / row.device_us - 1
        part = "held out" if row.held_out else "fitting"
        errors.setdefault(part, []).append(abs(error))
        print(
            f"| {row.number} | {row.target} | {row.title} | {row.device_us:.1f} | {time:.1f} "
            f"| {error:+.1%} | {part} |",
            flush=True,
        )
    for part, sizes in sorted(errors.items()):
        print(
            f"\n{part}: {len(sizes)} rows, mean error {statistics.mean(sizes):.1%}, "
            f"median {statistics.median(sizes):.1%}, worst {max(sizes):.1%}"
        )


if __name__ == "__main__":
    main()
