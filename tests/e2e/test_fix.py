"""`foothill check --fix` repairs a kernel as written."""

import difflib
import re

import numpy as np
import pytest

DOUBLE = """!gm = memref<256xf32, #hivm.address_space<gm>>
!tile = memref<64xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
!ub = memref<64xf32, #hivm.address_space<ub>>
func.func @double(%x: !gm, %y: !gm)
    attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>} {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c256 = arith.constant 256 : index
  %first = arith.constant 0 : i64
  %second = arith.constant 256 : i64
  %in = hivm.hir.pointer_cast(%first) : !ub
  %out = hivm.hir.pointer_cast(%second) : !ub
  scf.for %i = %c0 to %c256 step %c64 {
    %from = memref.subview %x[%i] [64] [1] : !gm to !tile
    %to = memref.subview %y[%i] [64] [1] : !gm to !tile
    hivm.hir.load ins(%from : !tile) outs(%in : !ub)
    hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID3>]
    hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID3>]
    // Twice the input.
    hivm.hir.vadd ins(%in, %in : !ub, !ub) outs(%out : !ub)
    hivm.hir.store ins(%out : !ub) outs(%to : !tile)
  }
  return
}
"""
X = np.arange(256, dtype=np.float32)
SET = "    hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID3>]\n"
WAIT = SET.replace("set_flag", "wait_flag")


def repair(foothill, source, *flags):
    path = foothill.folder / "fixed.mlir"
    outcome = foothill.check(source, "--fix", path, *flags)
    return outcome, path.read_text()


def changes(before, after):
    lines = difflib.ndiff(before.splitlines(), after.splitlines())
    return [line for line in lines if line[0] in "+-"]


def assert_doubles(foothill, source):
    outcome = foothill.check(source, "--schedule=late", args=[X]).assert_clean()
    np.testing.assert_array_equal(outcome.arrays["arg1"], 2 * X)


def test_only_adds_lines_to_the_users_text(foothill):
    outcome, fixed = repair(foothill, DOUBLE)
    assert outcome.status == 1
    assert outcome.errors == {"race"}
    assert "added 10 ops; it now runs without errors" in outcome.stdout
    added = changes(DOUBLE, fixed)
    assert len(added) == 10
    assert all(re.match(r"\+ +hivm.hir.(set|wait)_flag", line) for line in added)
    assert not any("[<PIPE_MTE2>, <PIPE_V>" in line for line in added)
    assert_doubles(foothill, fixed)
    assert repair(foothill, fixed)[1] == fixed


def test_keeps_the_line_ends_of_the_file(foothill):
    source = foothill.folder / "crlf.mlir"
    source.write_bytes(DOUBLE.replace("\n", "\r\n").encode())
    repair(foothill, source)
    fixed = (foothill.folder / "fixed.mlir").read_bytes()
    assert fixed.count(b"\r\n") == fixed.count(b"\n") == DOUBLE.count("\n") + 10


@pytest.mark.parametrize("flags", [SET + SET + WAIT, WAIT, SET + WAIT + WAIT])
def test_replaces_a_misused_flag(foothill, flags):
    outcome, fixed = repair(foothill, DOUBLE.replace(SET + WAIT, flags))
    assert outcome.errors & {"flag-misuse", "deadlock"}
    assert "EVENT_ID3" not in fixed
    assert_doubles(foothill, fixed)


def test_prints_the_module_when_lines_will_not_do(foothill):
    source = DOUBLE.replace("outs(%out : !ub)\n    hivm", "outs(%out : !ub) hivm")
    assert_doubles(foothill, repair(foothill, source)[1])


def test_plans_allocations_and_rotates_their_flags(foothill):
    source = re.sub(r"  %in = .*\n", "", DOUBLE).replace(
        "    %from =",
        "    %in = memref.alloc() : !ub\n"
        "    annotation.mark %in {hivm.multi_buffer = 2 : i32} : !ub\n    %from =",
    )
    fixed = repair(foothill, source)[1]
    assert "multi_buffer_counter" in fixed
    assert_doubles(foothill, fixed)


def test_says_what_it_cannot_repair(foothill):
    outcome, _ = repair(foothill, DOUBLE, "--blocks", 2)
    assert "it still has errors (race)" in outcome.stdout


def test_never_overwrites_its_input(foothill):
    path = foothill.file(DOUBLE)
    assert foothill.check(path, "--fix", path).status == 2
    assert path.read_text() == DOUBLE


def blocks_of(path):
    return "--blocks", re.search(r"// blocks: (\d+)", path.read_text())[1]


BETWEEN_CORES = ("blocks_", "cube_vector_", "scalar_gm_cache_line")


def test_racy_cases_get_their_twins_values(foothill, shared):
    repaired = 0
    for bad in sorted((shared / "hazards" / "cases").glob("*.bad.mlir")):
        if "// expect: race" not in bad.read_text() or bad.name.startswith(BETWEEN_CORES):
            continue
        good = bad.with_name(bad.name.replace(".bad", ".good"))
        fixed = repair(foothill, bad, *blocks_of(bad))[1]
        assert all(line[0] == "+" for line in changes(bad.read_text(), fixed)), bad.name
        expected = foothill.check(good, *blocks_of(good)).arrays
        found = foothill.check(fixed, "--schedule=late", *blocks_of(bad)).assert_clean().arrays
        assert expected
        np.testing.assert_equal(found, expected, err_msg=bad.name)
        repaired += 1
    assert repaired >= 9


def test_clean_cases_are_left_alone(foothill, shared):
    cases = sorted((shared / "hazards" / "cases").glob("*.good.mlir"))
    assert cases
    for good in cases:
        assert repair(foothill, good, *blocks_of(good))[1] == good.read_text(), good.name
