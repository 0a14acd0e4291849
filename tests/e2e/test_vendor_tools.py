"""`bishengir-compile` and `bishengir-opt`, as the vendor's users and front ends call them."""

import ctypes
import re
import subprocess
import sys

import pytest
from conftest import ROOT

COMPILE, OPT = "../compat/bishengir-compile", "../compat/bishengir-opt"
DEVICE = "attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>}"
TORCH = f"""
!row = !torch.vtensor<[256],f16>
!rows = !torch.vtensor<[1,56,256],f16>
func.func @scale(%w: !row, %x: !rows) -> !rows {DEVICE} {{
  %0 = torch.aten.mul.Tensor %w, %x : !row, !rows -> !rows
  return %0 : !rows
}}"""
TRITON_FLAGS = [
    "--target=Ascend910B4",
    "--enable-auto-multi-buffer=True",
    "--enable-auto-bind-sub-block=True",
    "--enable-hfusion-compile=true",
    "--enable-hivm-compile=true",
    "--enable-triton-kernel-compile=true",
]
ATTENTION = ROOT / "examples" / "flash_attention.mlir"
ATTENTION_LAUNCH = ["--grid", "4,1,1", "--arg", "4=1", "--threads", "1"]


def succeed(foothill, program, *words):
    done = foothill.call(*words, program=program)
    assert done.returncode == 0, done.stderr
    return done


def same_arrays(one, other):
    assert one.arrays and one.arrays.keys() == other.arrays.keys()
    return all(one.arrays[name].tobytes() == other.arrays[name].tobytes() for name in one.arrays)


def test_torch_in_one_step_or_two(foothill):
    source = foothill.file(TORCH)
    levels = ["-enable-hfusion-compile=true", "-enable-hivm-compile=true", "-target=Ascend910B1"]
    done = succeed(foothill, COMPILE, "-enable-torch-compile=true", *levels, source, "-o", "one.o")
    assert done.stdout + done.stderr == ""
    succeed(foothill, OPT, "-torch-backend-to-named-op-backend-pipeline", source, "-o", "two.mlir")
    succeed(foothill, COMPILE, *levels, "two.mlir", "-o", "two.o")
    expected = foothill.run(source, "--verify").assert_clean()
    for name in ("one.o", "two.o"):
        assert same_arrays(foothill.run(foothill.folder / name).assert_clean(), expected)


def test_block_dim_caps_a_graph(foothill):
    source = foothill.file(TORCH.replace("56,", "4096,"))
    succeed(foothill, COMPILE, "-block-dim=5", source, "-o", "kernel")
    few, all_ = foothill.run(foothill.folder / "kernel.o").assert_clean(), foothill.run(source)
    assert (few.report["blocks"], all_.report["blocks"] > 5) == (5, True)
    assert same_arrays(few, all_)


def test_files_and_callbacks_for_triton(foothill):
    flags = [*TRITON_FLAGS, "--link-aicore-bitcode=a.bc", "--enable-print-memory-allocated-size"]
    done = succeed(foothill, COMPILE, ATTENTION, *flags, "-o", foothill.folder / "kernel")
    assert "--link-aicore-bitcode has no effect here" in done.stderr
    assert 0 < int(re.search(r"UB size = (\d+) bits", done.stdout)[1]) <= 192 * 1024 * 8
    run = foothill.run(foothill.folder / "kernel.o", *ATTENTION_LAUNCH).assert_clean()
    assert run.report["target"] == "Ascend910B4"

    text = succeed(foothill, COMPILE, ATTENTION, *TRITON_FLAGS, "--enable-lir-compile=false").stdout
    answers = re.findall(r"@(\w+_function)\(\).*\n.*arith.constant (\d+)", text)
    assert {name.split("_infer_")[1] for name, _ in answers} == {
        "task_type_function",
        "workspace_shape_function",
    }
    library = ctypes.CDLL(str(foothill.folder / "libkernel.so"))
    for name, answer in answers:
        getattr(library, name).restype = ctypes.c_int64
        assert getattr(library, name)() == int(answer)
    assert not hasattr(library, "absent_function")


@pytest.mark.parametrize(
    "flag",
    [
        "--enable-auto-multi-buffer=False",
        "--limit-auto-multi-buffer-only-for-local-buffer=True",
        "--limit-auto-multi-buffer-buffer=only-cube",
        "--set-workspace-multibuffer=2",
        "--enable-hivm-unit-flag-sync=False",
        "--enable-hivm-inject-barrier-all-sync=True",
        "--enable-hivm-inject-block-all-sync=True",
        "--tile-mix-cube-loop=2",
        "--enable-auto-blockify-loop",
    ],
)
def test_a_tuning_flag_changes_the_code_and_not_the_values(foothill, flag):
    texts = [succeed(foothill, COMPILE, ATTENTION, *flags).stdout for flags in ([], [flag])]
    assert texts[0] != texts[1]
    usual, tuned = (foothill.check(text, *ATTENTION_LAUNCH, "--no-timing") for text in texts)
    assert same_arrays(tuned.assert_clean(), usual)


@pytest.mark.parametrize(
    "flag", ["--disable-hivm-auto-inject-sync=true", "--disable-auto-inject-block-sync=true"]
)
def test_synchronisation_can_be_left_to_the_author(foothill, flag):
    succeed(foothill, COMPILE, ATTENTION, flag, "-o", "kernel")
    assert foothill.run(foothill.folder / "kernel.o", *ATTENTION_LAUNCH).errors


def test_help_as_triton_reads_it(foothill):
    text = succeed(foothill, COMPILE, "--help").stdout
    assert "limit-auto-multi-buffer-buffer" in text and "reg-based" not in text


def test_printing_around_a_pass(foothill):
    flags = ["--bishengir-print-ir-after=hivm-inject-sync", "--bishengir-print-ir-before=nothing"]
    log = succeed(foothill, COMPILE, foothill.file(TORCH), *flags, "-o", "kernel").stderr
    assert "(hivm-inject-sync)" in log and "hivm.hir.set_flag" in log
    assert "printing around nothing has no effect" in log
    source = ROOT / "examples" / "custom-pass" / "input.mlir"
    log = succeed(foothill, OPT, source, "--convert-hfusion-to-hivm", "--print-ir-after-all").stderr
    assert "hivm.hir.vadd" in log.partition("(convert-hfusion-to-hivm)")[2]


@pytest.mark.parametrize(
    "flag",
    ["--target=Ascend1", "--no-such-flag", "--tile-mix-cube-loop=many", "--entry=absent"],
)
def test_a_failure_leaves_old_files_alone(foothill, flag):
    old = foothill.folder / "kernel.o"
    old.write_text("old")
    done = foothill.call(foothill.file(TORCH), flag, "-o", old, program=COMPILE)
    assert (done.returncode, old.read_text()) == (2, "old")
    assert flag.partition("=")[0 if "tile" in flag or "such" in flag else 2] in done.stderr


def test_an_option_of_a_pass_may_say_that_it_does_nothing(foothill):
    pipeline = "builtin.module(func.func(hivm-graph-sync-solver{solver-version=v2 sync-mode=bad}))"
    done = foothill.call(foothill.file(TORCH), f"-pass-pipeline={pipeline}", program=OPT)
    assert "solver-version of -hivm-graph-sync-solver has no effect" in done.stderr
    assert "unknown sync-mode 'bad'" in done.stderr


def test_help_lists_the_published_passes(foothill, shared):
    text = succeed(foothill, OPT, "--help").stdout
    listed = dict(re.findall(r"^ {6}--([\w-]+) .*((?:\n {8}.*|\n {4}=.*)*)", text, re.MULTILINE))
    document = next(shared.glob("spec/002_*")).read_text()
    passes = re.findall(r"^-([\w-]+)¶$(.*?)(?=^-[\w-]+¶$|\Z)", document, re.MULTILINE | re.DOTALL)
    assert len(passes) == 64
    for name, description in passes:
        assert name in listed
        for option in re.findall(r"^-([\w-]+)：", description, re.MULTILINE):
            assert f"--{option}" in listed[name], name


def test_corpus_with_its_own_commands(shared):
    script = ROOT / "tests" / "validation" / "vendor_commands.py"
    done = subprocess.run([sys.executable, script, "--every", "3"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
