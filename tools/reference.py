"""Writes docs/reference from the TableGen files. With --check, says whether it is up to date."""

import argparse
import re
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LLVM = Path("/usr/lib/llvm-19")
NOTICE = "`./dev reference` generates this page from the TableGen files."


def generate(backend: str, table: Path) -> str:
    words = [f"{LLVM}/bin/mlir-tblgen", backend, f"-I{ROOT}", f"-I{LLVM}/include", str(table)]
    return subprocess.check_output(words, text=True)


def sections(text: str) -> dict[str, str]:
    """What stands under each heading that is a name in backquotes."""
    parts = re.split(r"^### `([^`]+)`.*\n", text, flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def tidy(text: str) -> str:
    return re.sub(r"\n{3,}", "\n\n", re.sub(r" +$", "", text, flags=re.MULTILINE)).strip()


def pass_entry(name: str, text: str) -> str:
    prose, _, options = text.partition("#### Options")
    rows = [
        "| `{}` | {} |".format(*map(str.strip, line[1:].split(":", 1)))
        for line in options.splitlines()
        if line.startswith("-")
    ]
    table = "\n".join(["| Option | Meaning |", "|---|---|", *rows]) if rows else ""
    return tidy(f"## `{name}`\n\n{prose}\n\n{table}")


def op_entry(name: str, text: str) -> str:
    """Keeps the prose and the syntax, and lists the rest in a line each."""
    prose, *tables = re.split(r"^#### ", text, flags=re.MULTILINE)
    prose = re.sub(r"^(Traits|Interfaces|Effects|Syntax):.*", "", prose, flags=re.MULTILINE)
    prose = re.sub(
        r"```\noperation ::= (.*?)```",
        lambda found: "```\n" + textwrap.fill(" ".join(found[1].split()), 100) + "\n```",
        prose,
        flags=re.DOTALL,
    )
    lines = []
    for table in tables:
        kinds = re.findall(r"^\| `(\w+)` \| (.*)", table, flags=re.MULTILINE)
        kinds += re.findall(r"<td><code>(\w+)</code></td><td>(?:\S*::)?([^<]*)<", table)
        if kinds:
            listed = "; ".join(f"`{name}`: {kind.strip()}" for name, kind in kinds)
            lines.append(f"- {table.partition(':')[0]}: {listed}")
    return tidy(f"### `{name}`\n\n{prose}\n\n" + "\n".join(lines))


def passes_page() -> str:
    found: dict[str, str] = {}
    for table in ROOT.glob("compiler/**/Passes.td"):
        found |= sections(generate("-gen-pass-doc", table))
    entries = [pass_entry(name, text) for name, text in sorted(found.items())]
    return "\n\n".join(["# Passes", NOTICE, *entries]) + "\n"


def ops_page() -> str:
    found: dict[str, str] = {}
    for table in ROOT.glob("compiler/Dialect/*/*.td"):
        text = table.read_text()
        # A file that includes nothing is part of another.
        if "include" in text and re.search(r"def [^:\n]*Op\b", text):
            found |= sections(generate("-gen-op-doc", table))
    parts = ["# Ops", NOTICE]
    for dialect in sorted({name.partition(".")[0] for name in found}):
        parts.append(f"## {dialect}")
        parts += [op_entry(*op) for op in sorted(found.items()) if op[0].startswith(f"{dialect}.")]
    return "\n\n".join(parts) + "\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    for name, text in {"passes.md": passes_page(), "ops.md": ops_page()}.items():
        page = ROOT / "docs" / "reference" / name
        if not check:
            page.write_text(text)
        elif page.read_text() != text:
            print(f"{page.relative_to(ROOT)} is out of date: run ./dev reference")
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
