"""Fits the shipped targets to the fitting rows with `foothill calibrate`, and rewrites their files.

Build again afterwards, as the targets are built in.
"""

import argparse
import csv
import re
import subprocess
import tempfile
from pathlib import Path

from rows import A5, B1, ROWS
from validate import FOOTHILL, ROOT

# A family's file, and the chip that most of its rows ran on.
FAMILIES = {"Ascend910B": B1, "Ascend950": A5}

# What the vendor documents, or what was measured by itself on a device.
DOCUMENTED = [
    *("cube.depth_8_bit", "cube.depth_16_bit", "cube.depth_f32", "cube.depth_hf32", "cube.latency"),
    *("vector.repeat_cycles", "vector.slow_lanes", "vector.reduce_cycles", "vector.latency"),
    *("port.l1_to_l0a", "port.l1_to_l0b", "port.gm_to_ub", "port.gm_to_l1", "port.to_gm"),
    *("dma.on_chip_latency", "dma.instruction_cycles", "scalar.step_cycles"),
]
# The 950's launch was measured by itself. On the 910B, a few short rows would put all of their cold
# start into starting cube blocks, which whole library kernels of 7 us rule out.
# No row has the 950's vector cores wait on their own misses.
HELD = {
    "Ascend910B": ["launch.cube_block_cycles"],
    "Ascend950": ["launch", "dma.miss_latency", "dma.vector_miss_request_cycles"],
}

# Slow to simulate, and they feel the same costs as a row that is kept.
LEFT_OUT = {
    *(f"BP-{number}" for number in (17, 20, 26, 29, 32, 34, 35, 38, 40, 41, 62, 65)),
    *("CS-22", "CS-23", "PTO-4", "PK-8"),
}

# The last two cells of each row of `skus`. The other chips keep their ratio to the fitted one.
COLUMNS = ["memory_gb_per_s", "l2_gb_per_s"]
SKU_ROW = re.compile(r'^(  \["(.*?)".*, )(\d+), (\d+)(\].*)$', re.MULTILINE)


def fit(family: str) -> dict[str, tuple[str, str]]:
    """The value and the comment of each key that the family's fitting rows determine."""
    with tempfile.TemporaryDirectory() as folder:
        times, fitted = Path(folder, "times.csv"), Path(folder, "fitted.toml")
        with times.open("w", newline="") as file:
            table = csv.writer(file)
            table.writerow(["kernel", "target", "blocks", "cache", "time_us"])
            for row in ROWS:
                if row.target.startswith(family) and not row.held_out and row.name not in LEFT_OUT:
                    Path(folder, f"{row.name}.mlir").write_text(str(row.kernel))
                    cache, time = "warm" if row.warm else "cold", row.device_us / row.scale
                    table.writerow([row.name, row.target, row.kernel.blocks, cache, time])
        command = [str(FOOTHILL), "calibrate", str(times), "--target", FAMILIES[family]]
        command += [f"--hold={key}" for key in DOCUMENTED + HELD[family]]
        subprocess.run([*command, "-o", str(fitted)], check=True)
        return {
            key: (line[2], line[3])
            for key, line in keyed(fitted.read_text().splitlines())
            if line and line[3].startswith("calibrated")
        }


def keyed(lines: list[str]) -> list[tuple[str, re.Match[str] | None]]:
    """For each line, the dotted key that it sets and the line's name, number and comment."""
    section, found = "", []
    for line in lines:
        if line.startswith("["):
            section = line.strip("[]") + "."
        match = re.fullmatch(r"(\w+) = ([\d.]+) # (.*)", line)
        found.append((section + match[1] if match else "", match))
    return found


def rewrite(text: str, chip: str, fitted: dict[str, tuple[str, str]]) -> str:
    lines = text.splitlines()
    for number, (key, line) in enumerate(keyed(lines)):
        if line and key in fitted:
            lines[number] = f"{line[1]} = {fitted[key][0]} # {fitted[key][1]}"
    own = next(row for row in SKU_ROW.finditer(text) if chip in row[2].split())
    factors = [
        float(fitted[key][0]) / int(old) if key in fitted else 1
        for key, old in zip(COLUMNS, own.group(3, 4), strict=True)
    ]

    def scaled(row: re.Match[str]) -> str:
        rates = (round(int(old) * by) for old, by in zip(row.group(3, 4), factors, strict=True))
        return row[1] + ", ".join(map(str, rates)) + row[5]

    return SKU_ROW.sub(scaled, "\n".join(lines)) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=FAMILIES, help="fit one family")
    only = parser.parse_args().only
    for family in [only] if only else FAMILIES:
        path = ROOT / "models" / "targets" / f"{family}.toml"
        path.write_text(rewrite(path.read_text(), FAMILIES[family], fit(family)))


if __name__ == "__main__":
    main()
