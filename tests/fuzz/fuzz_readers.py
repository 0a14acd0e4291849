"""Runs libFuzzer on each reader of users' files. `./dev fuzz` builds the targets and calls this."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SEEDS = {
    "program": ["tests/formats/*.fhp", "tests/simulator/program/*.fhp"],
    "npy": ["tests/fuzz/seeds/*.npy"],
    "csv": ["tests/fuzz/seeds/*.csv"],
    "target": ["tests/formats/target-*.toml", "tests/fuzz/seeds/*.toml"],
    "listing": ["tests/formats/listing-*.json"],
    "report": ["tests/formats/report-*.json"],
    "tuning": ["tests/formats/tuning-*.json"],
    "mlir": ["tests/compiler/Dialect/*/*.mlir", "examples/*.mlir"],
}


def pieces_of(text: str) -> list[str]:
    """Each function of an MLIR file alone, with the aliases that stand before it."""
    pieces = []
    for part in text.split("// -----"):
        part = re.sub(r"^\s*//.*\n", "", part, flags=re.MULTILINE)
        aliases = "".join(re.findall(r"^[#!].*\n", part, flags=re.MULTILINE))
        functions = re.findall(r"^(?:func\.func|module) .*?^}\n", part, re.MULTILINE | re.DOTALL)
        pieces += [aliases + function for function in functions] or [part]
    return pieces


def seeds_of(reader: str) -> list[bytes]:
    paths = sorted(path for pattern in SEEDS[reader] for path in ROOT.glob(pattern))
    if reader == "mlir":
        return [piece.encode() for path in paths for piece in pieces_of(path.read_text())]
    return [path.read_bytes() for path in paths]


def fuzz(build: Path, reader: str, corpus: Path, *flags: str) -> subprocess.CompletedProcess[str]:
    """An input that fails is left beside the corpus."""
    corpus.mkdir(parents=True, exist_ok=True)
    program = build / "tests" / ("mlir-fuzz" if reader == "mlir" else "files-fuzz")
    # MLIR's libraries have no sanitizer, and would not unpoison what its headers poison.
    settings = {"ASAN_OPTIONS": "allow_user_poisoning=0"} | dict(os.environ)
    with tempfile.TemporaryDirectory() as seeds:
        for index, seed in enumerate(seeds_of(reader)):
            Path(seeds, str(index)).write_bytes(seed)
        words = [f"--reader={reader}", "-keep_seed=1", "-timeout=60", "-print_final_stats=1"]
        words += [f"-artifact_prefix={corpus}-", *flags, str(corpus), seeds]
        return subprocess.run(
            [program, *words], env=settings, capture_output=True, text=True, errors="replace"
        )


def inputs_tried(log: str) -> int:
    return sum(map(int, re.findall(r"number_of_executed_units: (\d+)", log)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readers", nargs="*", help=f"Default: {', '.join(SEEDS)}")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--seconds", type=int, default=600, help="For each reader")
    given = parser.parse_args()
    for reader in set(given.readers) - SEEDS.keys():
        parser.error(f"'{reader}' is not one of {', '.join(SEEDS)}")
    failures = 0
    for reader in given.readers or SEEDS:
        corpus = given.build / "corpus" / reader
        done = fuzz(given.build, reader, corpus, f"-max_total_time={given.seconds}")
        if done.returncode != 0:
            failures += 1
            print(*done.stderr.splitlines()[-80:], sep="\n")
        verdict = "FAILED" if done.returncode != 0 else "clean"
        print(f"{reader}: {verdict} after {inputs_tried(done.stderr):,} inputs", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
