"""Each limit of docs/limits.md gives a clear refusal, under a cap on memory and CPU time."""

import json
import resource
import subprocess

import pytest
from conftest import BIN, SANITIZER
from test_cli import SPIN, add

GM = "memref<8xf32, #hivm.address_space<gm>>"
UB = "memref<8xf32, #hivm.address_space<ub>>"


def cap():
    # A sanitizer reserves terabytes of address space.
    if SANITIZER:
        return
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def refusal(folder, *words, program="foothill", stdin=None):
    command = [BIN / program, *words]
    done = subprocess.run(
        command, cwd=folder, stdin=stdin, capture_output=True, text=True, preexec_fn=cap
    )
    assert done.returncode == 2, done.stderr[:1000]
    return done.stderr.partition("\n")[0]


def kernel(body):
    return f"""func.func @k(%x: {GM})
    attributes {{hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>}} {{
  {body}
  return
}}"""


def calls(depth, width):
    def function(level):
        body = f"  call @f{level + 1}() : () -> ()\n" * width if level < depth else ""
        return f"func.func {'private' if level else ''} @f{level}() {{\n{body}  return\n}}\n"

    leaf = "  %c = arith.constant 0 : i32\n" + "".join(
        f"  %c{i} = arith.addi %c, %c : i32\n" for i in range(500)
    )
    last = f"func.func private @f{depth}() {{\n{leaf}  return\n}}"
    return "".join(map(function, range(depth))) + last


FOREVER = kernel(f"""%true = arith.constant true
  %tile = memref.alloc() : {UB}
  scf.while : () -> () {{ scf.condition(%true) }} do {{
    hivm.hir.load ins(%x : {GM}) outs(%tile : {UB})
    scf.yield
  }}""")

FOREVER_AROUND_A_LOOP = FOREVER.replace(
    "    hivm.hir.load",
    """    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c9 = arith.constant 999 : index
    scf.for %i = %c0 to %c9 step %c1 { hivm.hir.pipe_barrier[<PIPE_ALL>] }
    hivm.hir.load""",
)

KERNELS = {
    "nesting": (add().replace("%x :", "(" * 999 + "%x :"), [], ":2:", "nested more than 200"),
    "affine map": (f"#m = affine_map<(i) -> ({'-' * 99999}i)>", [], ":1:6:", "within 4096"),
    "axes": (add("x".join("1" * 40)), [], ":1:", "at most 16 axes"),
    "axes of an argument": (add("x".join("2" * 11)), [], ":1:", "more than 10 axes"),
    "elements": (add("4000000000x4000000000"), [], ":1:", "more than 2^56 elements"),
    "tensor bytes": (add("1000000x1000000"), [], "argument 0 (%x", "256 GiB"),
    "host memory": (add("50000x50000"), [], "argument 0 (%x", "cannot allocate"),
    "blocks": (FOREVER, ["--blocks=2000000"], ":1:", "the limit is 1048576"),
    "depth of calls": (calls(300, 1), [], ".mlir:", "more than 256 deep"),
    "inlined ops": (calls(40, 2), [], ".mlir:", "more than 1000000 ops"),
    "repeating loop": (FOREVER, [], ":5:", "never ends"),
    "repeating outer loop": (FOREVER_AROUND_A_LOOP, [], ":5:", "never ends"),
    "instructions": (SPIN, ["--max-instructions=1000000"], ".mlir:", "may be endless"),
}


@pytest.mark.parametrize("name", KERNELS)
def test_a_kernel_past_a_limit(foothill, name):
    if SANITIZER and name == "host memory":
        pytest.skip("it needs the cap on address space")
    text, flags, place, cause = KERNELS[name]
    message = refusal(foothill.folder, "run", foothill.file(text), "--threads=1", *flags)
    assert place in message and cause in message


READERS = {
    "source": (["run", "FILE"], 1024),
    "pass driver": (["FILE"], 1024),
    "target": (["targets", "FILE"], 1),
    "tuning": (["run", "add.mlir", "--tuning", "FILE"], 16),
    "listing": (["vf", "FILE"], 64),
    "report": (["diff", "FILE", "FILE"], 64),
    "measurements": (["calibrate", "--list", "FILE"], 256),
}


@pytest.mark.parametrize("name", READERS)
def test_a_file_that_is_too_large(tmp_path, name):
    words, mebibytes = READERS[name]
    (tmp_path / "add.mlir").write_text(add())
    with open(tmp_path / "FILE", "wb") as sparse:
        sparse.truncate((mebibytes << 20) + 1)
    program = "foothill-opt" if name == "pass driver" else "foothill"
    expected = f"FILE: error: it is larger than the limit of {mebibytes} MiB"
    assert refusal(tmp_path, *words, program=program) == expected


@pytest.mark.skipif(bool(SANITIZER), reason="it cannot start under a cap on address space")
def test_a_source_that_the_host_cannot_hold(tmp_path):
    (tmp_path / "k.mlir").write_bytes(b"//" + b" " * (150 << 20))
    (tmp_path / "k.o").write_text("old")

    def tight():
        resource.setrlimit(resource.RLIMIT_AS, (450 << 20, 450 << 20))

    command = [BIN / "foothill", "compile", "k.mlir", "-o", "k.o"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, preexec_fn=tight)
    assert done.returncode == 2 and "too little memory" in done.stderr
    assert (tmp_path / "k.o").read_text() == "old"


def test_a_stream_that_never_ends(tmp_path):
    with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as endless:
        assert "<stdin>: error: it is larger" in refusal(tmp_path, "vf", "-", stdin=endless.stdout)
        endless.kill()


def repeated(count, body):
    return {"id": "x", "vf": [{"repeat": count, "body": body}]}


@pytest.mark.parametrize(
    ("command", "text", "cause"),
    [
        ("targets", "a" + ".a" * 400_000 + " = 1", "FILE:1: error: a line may not have"),
        ("targets", "a = " + "[" * 100_000, "nested value depth"),
        ("targets", 'base = "./FILE"', "form a cycle"),
        ("vf", "[" * 100_000, "FILE:1:101: error: brackets are nested"),
        ("vf", json.dumps({"cases": [repeated(10**6, [])] * 9999}), "listing longer than"),
    ],
    ids=["dotted key", "TOML lists", "bases", "JSON lists", "copies"],
)
def test_a_small_file_that_stands_for_too_much(tmp_path, command, text, cause):
    (tmp_path / "FILE").write_text(text)
    assert cause in refusal(tmp_path, command, "FILE")
