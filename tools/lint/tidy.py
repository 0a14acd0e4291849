"""Runs clang-tidy on every source file, or on those under the folders given.

Most of the time goes into parsing the headers of MLIR and the like, so the files of a folder are
checked as one. Groups that passed are remembered by their contents.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
WORK = BUILD / "tidy"
PLUGIN = WORK / "OwnCodeOnly.so"
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "foothill-tidy"

Flags = tuple[str, ...]


def flags_of(command: str) -> Flags:
    """The options that change what a file means. The precompiled header is not among them."""
    words = shlex.split(command)
    kept = [word for word in words if word.startswith(("-I", "-D", "-std=", "-m"))]
    kept += [f"-isystem{words[i + 1]}" for i, word in enumerate(words) if word == "-isystem"]
    for header in (Path(word) for word in words if word.endswith("cmake_pch.hxx")):
        kept += [f"-include{name}" for name in re.findall(r"#include <(.*)>", header.read_text())]
    return tuple(dict.fromkeys(kept))


def groups(folders: list[str]) -> list[tuple[list[Path], Flags]]:
    found: dict[tuple[Path, Flags], set[Path]] = defaultdict(set)
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        path = Path(entry["file"]).resolve()
        wanted = any(path.is_relative_to(ROOT / folder) for folder in folders or ["."])
        is_foreign = path.is_relative_to(BUILD) or "site-packages" in path.parts
        if wanted and not is_foreign and path.parent.name != "cmake":
            found[path.parent, flags_of(entry["command"])].add(path)
    return [(sorted(files), flags) for (_, flags), files in found.items()]


def fingerprint(files: list[Path], flags: Flags) -> str:
    """Of the files, of every file of ours that they include, and of the settings."""
    digest = hashlib.sha256(repr(flags).replace(str(ROOT), "").encode())
    seen = [ROOT / ".clang-tidy", *files]
    for path in seen:
        text = path.read_text()
        digest.update(text.encode())
        for name in re.findall(r'^#include "(.*)"', text, re.MULTILINE):
            places = (ROOT / name, BUILD / "generated" / name)
            seen += [place for place in places if place.exists() and place not in seen]
    return digest.hexdigest()


def check(files: list[Path], flags: Flags) -> str:
    """What clang-tidy has against the files; empty if they pass."""
    stamp = PASSED / fingerprint(files, flags)
    if stamp.exists():
        return ""
    source = files[0]
    if len(files) > 1:
        source = WORK / f"{stamp.name}.cpp"
        source.write_text("".join(f'#include "{path}"\n' for path in files))
    command = ["clang-tidy-19", "--quiet", f"--config-file={ROOT}/.clang-tidy", f"--load={PLUGIN}"]
    command += ["--checks=foothill-*", f"--header-filter=^{re.escape(str(ROOT))}/"]
    done = subprocess.run([*command, source, "--", "-w", *flags], capture_output=True, text=True)
    complaints = (done.stdout or done.stderr) if done.returncode != 0 else ""
    # Local names may clash between files. Such a group does not parse, and is checked in halves.
    if len(files) > 1 and "clang-diagnostic-error" in complaints:
        middle = len(files) // 2
        complaints = check(files[:middle], flags) + check(files[middle:], flags)
    if not complaints:
        stamp.touch()
    return complaints


def build_plugin() -> None:
    source = Path(__file__).with_name("OwnCodeOnly.cpp")
    if not PLUGIN.exists() or PLUGIN.stat().st_mtime < source.stat().st_mtime:
        flags = ["-std=c++20", "-shared", "-fPIC", "-isystem/usr/lib/llvm-19/include"]
        subprocess.run(["clang++-19", *flags, source, "-o", PLUGIN], check=True)


def main() -> int:
    WORK.mkdir(exist_ok=True)
    PASSED.mkdir(parents=True, exist_ok=True)
    build_plugin()
    failures = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for complaints in pool.map(lambda group: check(*group), groups(sys.argv[1:])):
            print(complaints, end="", flush=True)
            failures += bool(complaints)
    print(f"clang-tidy: {failures} folders have findings" if failures else "clang-tidy: clean")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
