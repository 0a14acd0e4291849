"""The vendor's real tools, from its `ascendnpu-ir` package. Foothill never needs them to run."""

import importlib.util
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

ENTRY = "hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>"
# After this pass every op is a call into the vendor's device library.
LAST_PASS = "convert-hivm-to-std"


class VendorError(Exception):
    pass


@dataclass
class Finished:
    status: int
    output: str
    milliseconds: float


def timed(*command: object) -> Finished:
    """Runs a command, and measures its processor time."""
    words = [str(word) for word in command]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        assert process.stdout
        output = process.stdout.read().decode(errors="replace")
        _, status, used = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    return Finished(process.returncode, output, 1e3 * (used.ru_utime + used.ru_stime))


def folder() -> Path | None:
    package = importlib.util.find_spec("ascendnpuir")
    return Path(package.origin).parent / "bin" if package and package.origin else None


def tool(name: str, target: str) -> Path:
    found = folder()
    if not found:
        raise VendorError("the package ascendnpu-ir is not installed")
    return found / (f"{name}-a5" if "950" in target else name)


def first_error(done: Finished) -> str:
    if done.status < 0:
        return "crashed"
    errors = re.findall(r"error: (?!Failed to run|External hivmc)([^\n(!]*)", done.output)
    return str(errors[0]).strip() if errors else f"exit status {done.status}"


def verify(path: Path, target: str) -> None:
    done = timed(tool("bishengir-opt", target), path, "-o", os.devnull)
    if done.status != 0:
        raise VendorError(first_error(done))


def as_kernel(text: str, entry: str) -> str:
    """Marks a function as the one kernel. The vendor's host functions need its closed compiler."""
    head = re.search(rf"func\.func @{re.escape(entry)}\((?s:.*?)\{{\s*\n(?!\s*hacc)", text)
    if not head:
        raise VendorError(f"there is no function {entry}")
    old = head[0]
    new = re.sub(r"hacc\.entry\b,?|hacc\.function_kind = #hacc\.function_kind<\w+>,?", "", old)
    new = re.sub(r",\s*\}", "}", new)
    if re.search(r"attributes\s*\{", new):
        new = re.sub(
            r"attributes\s*\{\s*(\})?", lambda m: f"attributes {{{ENTRY}{m[1] or ', '}", new
        )
    else:
        new = f"{new.rstrip()[:-1]} attributes {{{ENTRY}}} {{\n"
    return text.replace(old, new)


def compile_kernel(path: Path, target: str, blocks: int, repeats: int) -> tuple[str, float]:
    """Its final HIVM, and the least milliseconds that it takes to get there and stop."""
    command: list[object] = [tool("bishengir-compile", target), path, f"--target={target}"]
    command += ["--enable-hivm-compile", "--enable-auto-multi-buffer"]
    command += [f"--block-dim={blocks}", "--mlir-disable-threading", "-o", path.with_suffix(".o")]
    text = path.read_text()
    command += ["--enable-torch-compile"] if "!torch." in text else []
    command += ["--enable-hfusion-compile"] if "tensor<" in text else []
    # It always fails at its closed last stage, so the exit status says nothing.
    done = timed(*command, f"--mlir-print-ir-before={LAST_PASS}")
    dump = re.search(rf"\({LAST_PASS}\) //----- //\n(.*?\n\}})\n", done.output, re.DOTALL)
    if not dump:
        raise VendorError(first_error(done))
    return dump[1], min(timed(*command).milliseconds for _ in range(repeats))
