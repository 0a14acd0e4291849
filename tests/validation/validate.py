"""Compares simulated time with published device measurements, and prints Markdown tables."""

import argparse
import itertools
import json
import re
import statistics
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

from plot import scatter
from rows import ROW, ROWS, VARIANTS, Row

ROOT = Path(__file__).resolve().parents[2]
FOOTHILL = ROOT / "build" / "bin" / "foothill"
PAGE = ROOT / "docs" / "validation.md"

Times = dict[str, float]  # Simulated microseconds, by the name of a row.


def simulate(row: Row, target: str | None = None) -> float:
    """The row's simulated time in microseconds."""
    with tempfile.TemporaryDirectory() as folder:
        source, report = Path(folder, "kernel.mlir"), Path(folder, "report.json")
        source.write_text(str(row.kernel))
        command = [str(FOOTHILL), "check", str(source), "--timing-only", "--report", str(report)]
        command += ["--target", target or row.target, "--blocks", str(row.kernel.blocks)]
        command += ["--threads", "1", *["--warm"] * row.warm]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"row {row.name} failed:\n{done.stdout}{done.stderr}")
        return float(json.loads(report.read_text())["time_us"]) * row.scale


def errors(times: Times, held_out: bool, family: str = "") -> list[float]:
    """The sizes of the relative errors in one part."""
    rows = [ROW[name] for name in times if family in ("", ROW[name].family)]
    return [abs(times[row.name] / row.device_us - 1) for row in rows if row.held_out == held_out]


def clear_pairs(times: Times) -> list[tuple[Row, Row]]:
    """Variants of one kernel that differ by over 10% on the device, the faster first."""
    pairs = (pair for group in VARIANTS for pair in itertools.permutations(group, 2))
    return [
        (fast, slow)
        for fast, slow in pairs
        if {fast.name, slow.name} <= times.keys() and slow.device_us > 1.1 * fast.device_us
    ]


def misordered(times: Times) -> list[tuple[str, str]]:
    return [(a.name, b.name) for a, b in clear_pairs(times) if times[a.name] >= times[b.name]]


def table(head: str, lines: Iterable[Iterable[str]]) -> str:
    rows = [head.split(", "), *lines]
    text = ["| " + " | ".join(cells) + " |" for cells in rows]
    return "\n".join([text[0], "|---" * (head.count(", ") + 1) + "|", *text[1:]])


def summary(times: Times) -> str:
    def cells(sizes: list[float]) -> list[str]:
        if not sizes:
            return ["0", "", "", ""]
        figures = (statistics.mean(sizes), statistics.median(sizes), max(sizes))
        return [str(len(sizes)), *(f"{figure:.1%}" for figure in figures)]

    families = [*dict.fromkeys(ROW[name].family for name in times), ""]
    by_family = table(
        "Family, Fitting rows, Mean, Median, Worst, Held-out rows, Mean, Median, Worst",
        (
            [
                name or "**All**",
                *cells(errors(times, False, name)),
                *cells(errors(times, True, name)),
            ]
            for name in families
        ),
    )
    pairs, wrong = clear_pairs(times), misordered(times)
    return (
        f"{by_family}\n\nOf {len(pairs)} pairs of variants that differ by over 10% on the device, "
        f"the model orders {len(pairs) - len(wrong)} the same way."
        + "".join(f" It misses that {fast} is faster than {slow}." for fast, slow in wrong)
    )


def details(times: Times) -> str:
    def cells(row: Row, time: float) -> list[str]:
        figures = [f"{row.device_us:.1f}", f"{time:.1f}", f"{time / row.device_us - 1:+.1%}"]
        chip = row.target.removeprefix("Ascend")
        return [row.name, chip, row.title, *figures, "held out" if row.held_out else "fitting"]

    head = "Row, Chip, Kernel, Device us, Simulated us, Error, Part"
    return table(head, (cells(ROW[name], time) for name, time in times.items()))


def update_page(times: Times) -> None:
    text = PAGE.read_text()
    for name, body in (("summary", summary(times)), ("details", details(times))):
        before, start, rest = text.partition(f"<!-- {name} -->\n")
        text = f"{before}{start}{body}\n{rest[rest.index('<!-- end -->') :]}"
    PAGE.write_text(text)
    points = [(ROW[name].device_us, time, ROW[name].held_out) for name, time in times.items()]
    PAGE.with_suffix(".svg").write_text(scatter(points))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", metavar="REGEX", help="by name, target and title")
    parser.add_argument("--held-out", action="store_true", help="also run the held-out rows")
    parser.add_argument("--write", action="store_true", help=f"run all, and update {PAGE.name}")
    options = parser.parse_args()
    if options.write:
        update_page({row.name: simulate(row) for row in ROWS})
        return
    times = {
        row.name: simulate(row)
        for row in ROWS
        if re.search(options.only, f"{row.name} {row.target} {row.title}")
        and (options.held_out or not row.held_out)
    }
    print(details(times), summary(times), sep="\n\n")


if __name__ == "__main__":
    main()
