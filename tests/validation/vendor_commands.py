"""Runs each case of the vendor's corpus with the vendor's own commands for it.

A case counts if every command of it names only passes and options that `bishengir-opt --help`
lists. All commands of `bishengir-compile` count.
"""

import argparse
import csv
import itertools
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMPAT = ROOT / "build" / "compat"
TOOLS = ("bishengir-opt", "bishengir-compile")


def offered_names() -> set[str]:
    text = subprocess.check_output([COMPAT / "bishengir-opt", "--help-hidden"], text=True)
    return set(re.findall(r"^ {2,6}--?([\w-]+)", text, re.MULTILINE))


def names_in(words: list[str]) -> set[str]:
    names = set()
    for word in words:
        if word.startswith("-"):
            names.add(word.lstrip("-").partition("=")[0])
        if "builtin.module(" in word:
            pipeline = re.sub(r"\{[^}]*\}|[\w.]+\(", " ", word.partition("builtin.module")[2])
            names.update(re.findall(r"[\w-]+", pipeline))
    return names


def commands_of(flags: str) -> list[list[str]]:
    """The first program of each shell command, with what it reads as an argument."""
    commands = []
    for text in flags.split(";"):
        words = [word for word in shlex.split(text.replace("<%s", "%s")) if word != "<"]
        commands.append(list(itertools.takewhile(lambda w: not re.match(r"2?>|[|&]", w), words)))
    return commands


def counts(command: list[str], offered: set[str]) -> bool:
    if not command or command[0] not in TOOLS or "%s" not in command:
        return False
    return command[0] == "bishengir-compile" or names_in(command[1:]) <= offered


def run(command: list[str], case: Path, folder: str) -> tuple[str, str]:
    """The outcome, and the first error."""
    words = [word.replace("%s", str(case)).replace("%t", "out") for word in command[1:]]
    try:
        done = subprocess.run(
            [COMPAT / command[0], *words], capture_output=True, cwd=folder, timeout=120
        )
    except subprocess.TimeoutExpired:
        return "crashed", "no answer"
    errors = re.findall(r"error: .*|Unknown.*", done.stderr.decode(errors="replace"))
    outcome = {0: "succeeded", 1: "refused", 2: "refused"}.get(done.returncode, "crashed")
    return outcome, errors[0] if errors else ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, default=ROOT.parent / "shared" / "corpus")
    parser.add_argument("--every", type=int, default=1, help="Take only every n-th case")
    parser.add_argument("--only", default="", help="Take only commands that match this pattern")
    options = parser.parse_args()

    offered = offered_names()
    with (options.corpus / "manifest.tsv").open() as manifest:
        rows = csv.DictReader(manifest, delimiter="\t")
        cases = [
            (row["case"], commands_of(row["run_flags"]))
            for row in rows
            if re.search(options.only, row["run_flags"])
        ]
    cases = [case for case in cases if all(counts(command, offered) for command in case[1])]

    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for case, commands in cases[:: options.every]:
            results = (run(command, options.corpus / case, folder) for command in commands)
            outcome, error = next((r for r in results if r[0] != "succeeded"), ("succeeded", ""))
            tally[outcome] += 1
            if outcome != "succeeded":
                print(f"{outcome}\t{case}\t{error[:160]}")
    share = 100 * tally["succeeded"] / max(tally.total(), 1)
    print(
        f"{tally['succeeded']} of {tally.total()} succeed ({share:.1f}%), {tally['crashed']} crash"
    )
    return 0 if share >= 95 and not tally["crashed"] else 1


if __name__ == "__main__":
    sys.exit(main())
